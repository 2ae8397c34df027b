//! Drafts, which change by compare-and-swap, and published revisions, which never change.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use dsh_wasm_sdk::events::Events;
use dsh_wasm_sdk::store::{Store, Table, starting};
use dsh_wasm_sdk::{Error, Result, stamp};
use flow_engine::kinds::Registry;
use flow_engine::{Object, Plan, document, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::catalogue::Catalogue;
use crate::refusal;
use crate::settings::Settings;
use crate::views::News;

const MAX_CACHED_PLANS: usize = 256;

const DRAFTS: Table<Saved> = Table::new("drafts");
/// By id and revision.
const PUBLISHED: Table<Saved> = Table::new("published");
/// By id. Listing reads no template.
const ENTRIES: Table<Entry> = Table::new("entries");

/// A draft, or a published revision.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Saved {
    #[serde(flatten)]
    pub stamp: Stamp,
    #[schemars(with = "Object")]
    pub template: Value,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stamp {
    pub id: String,
    pub revision: u32,
    semantic_hash: String,
    pub content_hash: String,
    created_at: String,
    updated_at: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Entry {
    id: String,
    name: String,
    description: String,
    draft: Stamp,
    /// The oldest first.
    pub published: Vec<Stamp>,
}

/// The draft that a change was made from.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub revision: u32,
    pub hash: Option<&'a str>,
}

pub struct Library {
    pub store: Store,
    pub registry: Registry,
    pub news: Events<News>,
    settings: RefCell<Rc<Settings>>,
    plans: RefCell<HashMap<String, Rc<Plan>>>,
}

impl Library {
    pub fn new(store: Store, settings: Settings) -> Self {
        let (registry, plans) = Default::default();
        Self { store, registry, news: Events::new(&[]), settings: Rc::new(settings).into(), plans }
    }

    pub fn settings(&self) -> Rc<Settings> {
        self.settings.borrow().clone()
    }

    pub fn change_settings(&self, settings: Settings) {
        self.settings.replace(settings.into());
        self.plans.take();
    }

    pub fn list(&self, query: Option<&str>) -> Result<Vec<Entry>> {
        let query = query.unwrap_or_default().to_lowercase();
        let entries = self.store.range(&ENTRIES, starting(""))?.into_iter().map(|(_, entry)| entry);
        Ok(entries
            .filter(|it| {
                [&it.id, &it.name, &it.description]
                    .iter()
                    .any(|it| it.to_lowercase().contains(&query))
            })
            .collect())
    }

    pub fn entry(&self, id: &str) -> Result<Entry> {
        self.store.get(&ENTRIES, id)?.ok_or_else(|| unknown(id))
    }

    pub fn draft(&self, id: &str) -> Result<Saved> {
        self.store.get(&DRAFTS, id)?.ok_or_else(|| unknown(id))
    }

    pub fn revision(&self, id: &str, revision: u32) -> Result<Saved> {
        let unknown = || {
            Error::not_found(format!(
                "{id} has no published revision {revision}. workflow_list has those that there are."
            ))
        };
        self.store.get(&PUBLISHED, &key(id, revision))?.ok_or_else(unknown)
    }

    pub fn plan(&self, id: &str, revision: u32) -> Result<Rc<Plan>> {
        if let Some(plan) = self.plans.borrow().get(&key(id, revision)) {
            return Ok(plan.clone());
        }
        let plan = self.plan_of(&self.revision(id, revision)?.template)?;
        let mut plans = self.plans.borrow_mut();
        if plans.len() == MAX_CACHED_PLANS {
            plans.clear();
        }
        plans.insert(key(id, revision), plan.clone());
        Ok(plan)
    }

    /// Of a template that has been checked before.
    pub fn plan_of(&self, template: &Value) -> Result<Rc<Plan>> {
        let compiled = Catalogue::unchecked(self).compile(template);
        compiled.plan.ok_or_else(|| refusal::template(&compiled.diagnostics))
    }

    /// Without `expected` it makes a new draft. The template may be invalid, if it has an id.
    pub fn save(
        &self,
        template: Value,
        id: Option<&str>,
        expected: Option<Expected>,
    ) -> Result<Saved> {
        let text = |key: &str| template["metadata"][key].as_str().unwrap_or_default().to_owned();
        let own_id = text("id");
        let is_part = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-';
        if !own_id.starts_with(|it: char| it.is_ascii_lowercase())
            || !own_id.chars().all(is_part)
            || own_id.len() > 128
        {
            return Err(Error::invalid(
                "metadata.id must be up to 128 lower-case letters, digits and hyphens, starting with a letter.",
            ));
        }
        if let Some(id) = id.filter(|id| *id != own_id) {
            return Err(Error::invalid(format!(
                "metadata.id must stay {id}. For another id, create a new draft."
            )));
        }
        let before = match expected {
            Some(expected) => Some(self.unchanged(&own_id, expected)?),
            None => match self.store.get(&ENTRIES, &own_id)? {
                None => None,
                Some(Entry { draft, .. }) => {
                    let message = format!(
                        "The draft {own_id} exists, at revision {}. Update it, or choose another id.",
                        draft.revision
                    );
                    return Err(refusal::coded("DRAFT_EXISTS", message)
                        .with(json!({"revision": draft.revision})));
                }
            },
        };
        let now = stamp::iso(stamp::now_ms());
        let draft = Stamp {
            id: own_id.clone(),
            revision: before.as_ref().map_or(1, |it| it.draft.revision + 1),
            semantic_hash: document::semantic_hash(&template),
            content_hash: json::hash(&template),
            created_at: before.as_ref().map_or(now.clone(), |it| it.draft.created_at.clone()),
            updated_at: now,
        };
        let published = before.map(|it| it.published).unwrap_or_default();
        let entry = Entry {
            id: own_id,
            name: text("name"),
            description: text("description"),
            draft: draft.clone(),
            published,
        };
        let saved = Saved { stamp: draft, template };
        self.write(&entry, &DRAFTS, &entry.id, &saved).map(|()| saved)
    }

    /// Content that is published already keeps its revision.
    pub fn publish(&self, id: &str, expected: Expected, catalogue: &Catalogue) -> Result<Stamp> {
        let (mut entry, Saved { stamp, template }) =
            (self.unchanged(id, expected)?, self.draft(id)?);
        let compiled = catalogue.compile(&template);
        compiled.plan.ok_or_else(|| refusal::template(&compiled.diagnostics))?;
        if let Some(same) = entry.published.iter().find(|it| it.content_hash == stamp.content_hash)
        {
            return Ok(same.clone());
        }
        let (revision, now) = (entry.published.len() as u32 + 1, stamp::iso(stamp::now_ms()));
        let saved = Saved {
            stamp: Stamp { revision, created_at: now.clone(), updated_at: now, ..stamp },
            template,
        };
        entry.published.push(saved.stamp.clone());
        self.write(&entry, &PUBLISHED, &key(id, revision), &saved).map(|()| saved.stamp)
    }

    fn unchanged(&self, id: &str, expected: Expected) -> Result<Entry> {
        let entry = self.entry(id)?;
        let Stamp { revision, content_hash, .. } = &entry.draft;
        if *revision != expected.revision || expected.hash.is_some_and(|hash| hash != content_hash)
        {
            let message = format!(
                "The draft {id} has changed, and is at revision {revision}. Nothing was saved. Read it again."
            );
            return Err(refusal::coded("REVISION_CONFLICT", message)
                .with(json!({"revision": revision, "contentHash": content_hash})));
        }
        Ok(entry)
    }

    fn write(&self, entry: &Entry, table: &Table<Saved>, key: &str, saved: &Saved) -> Result<()> {
        self.store.write(|changes| {
            changes.put(table, key, saved).and_then(|()| changes.put(&ENTRIES, &entry.id, entry))
        })?;
        self.news.send(News::Draft { id: entry.id.clone(), revision: entry.draft.revision });
        Ok(())
    }
}

/// A template from JSON or YAML, unless reading it would lose something.
pub fn read(text: &str) -> Result<Value> {
    let document::Document { value, losses } = document::read(text).map_err(refusal::unreadable)?;
    if losses.is_empty() { Ok(value) } else { Err(refusal::template(&losses)) }
}

fn key(id: &str, revision: u32) -> String {
    format!("{id}@{revision}")
}

fn unknown(id: &str) -> Error {
    Error::not_found(format!("There is no draft {id}. workflow_list has those that there are."))
}
