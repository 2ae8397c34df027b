//! The gallery: one record for each run that succeeded.

pub mod delete;
mod index;

use std::ops::Range;
use std::rc::Rc;

use comfyui_graph::{Object, Seed};
use dsh_wasm_sdk::store::{Changes, Table, starting};
use dsh_wasm_sdk::{Error, Result, stamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::index::SHARD;
use crate::data::Data;
use crate::events::Event;
use crate::media::{File, Media};

/// By number, which rises with time.
const ASSETS: Table<Asset> = Table::new("assets");
/// By prompt id.
const NUMBERS: Table<u32> = Table::new("asset-numbers");
/// The `ETag` of each output file for each asset that has it, by [`file_key`] and prompt id.
const FILES: Table<Option<String>> = Table::new("asset-files");
/// The next number of each [`Series`].
const COUNTERS: Table<u32> = Table::new("asset-counters");

/// How much of an asset's texts a search finds it by.
const MAX_INDEXED_CHARS: usize = 4000;
const MAX_QUERY_WORDS: usize = 32;

/// Imported assets have the lower numbers, so they are listed as the older ones.
#[derive(Clone, Copy)]
pub enum Series {
    Imported = 0,
    Own = 1 << 24,
}

#[derive(Clone, Default, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Asset {
    pub prompt_id: String,
    pub ts: String,
    pub workflow_name: Option<String>,
    pub source: String,
    pub media: Vec<Media>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow_id: Option<String>,
    /// The value of each parameter in that run.
    pub parameters: Object,
    /// Which of those the caller set.
    pub passed: Vec<String>,
    pub seeds: Vec<Seed>,
    /// The address of the ComfyUI that has its files. Empty for an imported one.
    pub server: String,
    /// The user's date at `ts`.
    pub day: String,
    pub indexed_at_ms: u64,
    #[serde(flatten)]
    pub rest: Object,
}

#[derive(Default, Deserialize)]
pub struct Search {
    /// Each word must start a word of an asset's texts, its workflow's name or a file's name.
    pub query: Option<String>,
    /// A workflow's name or id.
    pub workflow: Option<String>,
    /// The first and the last day.
    pub since: Option<String>,
    pub until: Option<String>,
}

pub struct Assets(Rc<Data>);

impl Assets {
    pub fn new(data: Rc<Data>) -> Self {
        Self(data)
    }

    /// Adds those that are new, oldest first. Call it once in a transaction.
    pub fn add(
        &self,
        changes: &Changes,
        series: Series,
        assets: impl IntoIterator<Item = Asset>,
    ) -> Result<()> {
        let (store, mut number) = (&self.0.store, self.next(series)?);
        let (offset, now, mut entries) = (stamp::offset_ms(), stamp::now_ms(), Vec::new());
        for mut asset in assets {
            if store.get(&NUMBERS, &asset.prompt_id)?.is_some() {
                continue;
            }
            asset.day =
                stamp::local(stamp::from_iso(&asset.ts).unwrap_or(now), offset)[..10].into();
            asset.indexed_at_ms = now;
            changes.put(&ASSETS, &row_key(number), &asset)?;
            changes.put(&NUMBERS, &asset.prompt_id, &number)?;
            for (key, etag) in asset.file_rows() {
                changes.put(&FILES, &key, &etag.map(Into::into))?;
            }
            entries.push((number, asset.terms()));
            number += 1;
            if number % SHARD == 0 {
                index::change(store, changes, &std::mem::take(&mut entries), true)?;
            }
        }
        index::change(store, changes, &entries, true)?;
        changes.put(&COUNTERS, &row_key(series as u32), &number)
    }

    pub fn announce(&self, change: &'static str, prompt_id: &str) {
        self.0.events.send(Event::Assets { change, prompt_id: prompt_id.into() });
    }

    pub fn get(&self, prompt_id: &str) -> Result<Option<Asset>> {
        let Some(number) = self.0.store.get(&NUMBERS, prompt_id)? else { return Ok(None) };
        self.0.store.get(&ASSETS, &row_key(number))
    }

    /// One page, newest first, and how many match in all.
    pub fn find(
        &self,
        search: &Search,
        offset: usize,
        limit: usize,
    ) -> Result<(Vec<Asset>, usize)> {
        let shards =
            |series| Ok::<_, Error>(series as u32 / SHARD..self.next(series)?.div_ceil(SHARD));
        let shards = shards(Series::Imported)?.chain(shards(Series::Own)?).rev();
        let (numbers, total) = index::find(
            &self.0.store,
            shards,
            &search.ranges()?,
            offset..offset.saturating_add(limit),
        )?;
        let assets = numbers
            .into_iter()
            .filter_map(|it| self.0.store.get(&ASSETS, &row_key(it)).transpose());
        Ok((assets.collect::<Result<_>>()?, total))
    }

    /// The output files with this name, in any folder.
    pub fn files_named(&self, filename: &str) -> Result<Vec<File>> {
        let rows = self.0.store.range(&FILES, starting(&format!("{filename}\0")))?;
        let folders = rows.iter().filter_map(|(key, _)| key.split('\0').nth(1));
        let mut files: Vec<_> =
            folders.map(|folder| File::within(folder, filename, "output")).collect();
        files.dedup();
        Ok(files)
    }

    /// Whether any asset has this very file, and not just another of its name.
    fn is_used(&self, file: &File, etag: Option<&str>) -> Result<bool> {
        let rows = self.0.store.range(&FILES, starting(&file_key(file)))?;
        Ok(rows.iter().any(|(_, theirs)| theirs.as_deref().zip(etag).is_none_or(|(a, b)| a == b)))
    }

    fn remove(&self, changes: &Changes, asset: &Asset) -> Result<()> {
        let Some(number) = self.0.store.get(&NUMBERS, &asset.prompt_id)? else { return Ok(()) };
        changes.remove(&ASSETS, &row_key(number))?;
        changes.remove(&NUMBERS, &asset.prompt_id)?;
        asset.file_rows().try_for_each(|(key, _)| changes.remove(&FILES, &key))?;
        index::change(&self.0.store, changes, &[(number, asset.terms())], false)
    }

    fn next(&self, series: Series) -> Result<u32> {
        Ok(self.0.store.get(&COUNTERS, &row_key(series as u32))?.unwrap_or(series as u32))
    }
}

fn row_key(number: u32) -> String {
    format!("{number:08x}")
}

fn file_key(file: &File) -> String {
    format!("{}\0{}\0", file.filename, file.subfolder)
}

impl Asset {
    /// With a link to each file, and to each picture's thumbnail.
    pub fn linked(mut self) -> Self {
        self.media.iter_mut().for_each(Media::link);
        self
    }

    fn file_rows(&self) -> impl Iterator<Item = (String, Option<&str>)> {
        let outputs = self.media.iter().filter(|media| media.file.area == "output");
        outputs.map(|media| (file_key(&media.file) + &self.prompt_id, media.etag.as_deref()))
    }

    /// A term's first letter says what it is: a day, a workflow's name or id, or a word. They must
    /// come out the same when the asset is removed.
    fn terms(&self) -> Vec<String> {
        let names = || self.workflow_name.iter().map(String::as_str);
        let values = self.parameters.iter().filter(|(name, _)| !name.starts_with("negative"));
        let texts = names()
            .chain(values.filter_map(|(_, value)| Value::as_str(value)))
            .chain(self.media.iter().map(|media| media.file.filename.as_str()));
        let text: String =
            texts.flat_map(|text| text.chars().chain([' '])).take(MAX_INDEXED_CHARS).collect();
        let words = index::words(&text).into_iter().map(|word| format!("w{word}"));
        let workflows = names().chain(self.workflow_id.as_deref()).map(|name| format!("n{name}"));
        [format!("d{}", self.day)].into_iter().chain(workflows).chain(words).collect()
    }
}

impl Search {
    fn ranges(&self) -> Result<Vec<Range<String>>> {
        let given = |text: &Option<String>| {
            Some(text.as_deref()?.trim().to_owned()).filter(|it| !it.is_empty())
        };
        let day = |text| match given(text) {
            Some(day) if stamp::from_iso(&format!("{day}T00:00:00Z")).is_none() => {
                Err(Error::invalid(format!("{day:?} is not a day. Write it as 2026-08-21.")))
            }
            day => Ok(format!("d{}", day.unwrap_or_default())),
        };
        let days = day(&self.since)?..starting(&day(&self.until)?).end;
        let workflow = given(&self.workflow).map(|name| format!("n{name}")..format!("n{name}\0"));
        let words = index::words(self.query.as_deref().unwrap_or_default());
        if words.len() > MAX_QUERY_WORDS {
            return Err(Error::invalid(format!(
                "A search has {MAX_QUERY_WORDS} words at most. Use fewer."
            )));
        }
        // A word that starts a longer one adds nothing, and the longest are likely to rule out the most.
        let mut words: Vec<_> =
            words.iter().filter(|a| !words.iter().any(|b| b != *a && b.starts_with(*a))).collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        let mut ranges: Vec<_> = workflow
            .into_iter()
            .chain(words.iter().map(|word| starting(&format!("w{word}"))))
            .collect();
        if ranges.is_empty() || days != starting("d") {
            ranges.insert(0, days);
        }
        Ok(ranges)
    }
}
