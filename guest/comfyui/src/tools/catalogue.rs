//! Node classes as the model sees them: searched, and cut to size.

use std::collections::BTreeMap;
use std::fmt;

use comfyui_graph::{Class, Input, Object};
use dsh_wasm_sdk::text::cut;
use dsh_wasm_sdk::{Offload, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// Offloaded, because all definitions together can take 100 MiB.
pub const SEARCH: Offload<Query, Page> = Offload::new("search-classes", search);

/// How much of a class is shown.
#[derive(Clone, Copy)]
pub struct Detail {
    description_chars: usize,
    fields: usize,
    options: usize,
    /// With ranges, tooltips, outputs and the inputs of dynamic combos.
    full: bool,
}

const BRIEF: Detail = Detail { description_chars: 200, fields: 14, options: 6, full: false };
pub const FULL: Detail = Detail { description_chars: 2000, fields: 200, options: 50, full: true };

/// A list by name has room for a node pack; a search puts its best first.
const FILTER_PAGE: usize = 60;
const SEARCH_PAGE: usize = 12;

#[derive(Deserialize, Serialize)]
pub struct Query {
    pub filter: Option<String>,
    pub words: Option<String>,
    pub offset: usize,
}

#[derive(Deserialize, Serialize)]
pub struct Page {
    pub total: usize,
    pub matched: usize,
    pub nodes: Vec<Described>,
}

#[derive(Deserialize, Serialize)]
pub struct Described {
    class_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    display_name: Option<String>,
    description: String,
    required: Vec<Field>,
    optional: Vec<Field>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outputs: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct Field {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    options: Option<Vec<Value>>,
    /// Set where `options` is cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    options_total: Option<usize>,
    /// `default`, and in full also `min`, `max`, `when` and the like.
    #[serde(flatten)]
    facts: Object,
}

fn search(query: Query, bytes: Vec<u8>) -> Result<(Page, Vec<u8>)> {
    let text = comfyui_graph::json::text(bytes).unwrap_or_default();
    let Ok(classes) = serde_json::from_str::<BTreeMap<String, &RawValue>>(&text) else {
        bail!("The answer to /object_info is not ComfyUI's. Check the setting comfyui.baseUrl.");
    };
    let filter = query.filter.unwrap_or_default().to_lowercase();
    let mut found: Vec<_> =
        classes.iter().filter(|(name, _)| name.to_lowercase().contains(&filter)).collect();
    let mut page = FILTER_PAGE;
    if let Some(words) = query.words.map(|words| words.to_lowercase()) {
        let mut scored: Vec<_> = found
            .into_iter()
            .filter_map(|class| Some((score(&words, class.0, class.1)?, class)))
            .collect();
        scored.sort_by_key(|(score, (name, _))| (std::cmp::Reverse(*score), name.len()));
        (found, page) = (scored.into_iter().map(|(_, class)| class).collect(), SEARCH_PAGE);
    }
    let shown = found.iter().skip(query.offset).take(page).map(|(name, class)| {
        let class = Class::from_value(serde_json::from_str(class.get()).unwrap_or_default());
        Described::new(name, &class, BRIEF)
    });
    Ok((Page { total: classes.len(), matched: found.len(), nodes: shown.collect() }, Vec::new()))
}

/// `None` unless each word is somewhere. A word counts most in a name.
fn score(words: &str, name: &str, class: &RawValue) -> Option<usize> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Labels {
        display_name: Value,
        search_aliases: Value,
        category: Value,
        description: Value,
    }
    let labels: Labels = serde_json::from_str(class.get()).unwrap_or_default();
    let places = [
        (&name.into(), 4),
        (&labels.display_name, 4),
        (&labels.search_aliases, 3),
        (&labels.category, 2),
        (&labels.description, 1),
    ];
    let places = places.map(|(text, weight)| {
        (if text.is_null() { String::new() } else { text.to_string().to_lowercase() }, weight)
    });
    words
        .split_whitespace()
        .map(|word| places.iter().find(|(text, _)| text.contains(word)).map(|(_, weight)| weight))
        .sum()
}

impl Described {
    pub fn new(name: &str, class: &Class, detail: Detail) -> Self {
        let group = |required| {
            let mut fields = Vec::new();
            class
                .inputs
                .iter()
                .filter(|it| it.required == required)
                .for_each(|it| add(&mut fields, it, "", None, detail));
            fields.truncate(detail.fields);
            fields
        };
        let outputs = class.outputs.iter().filter(|_| detail.full);
        Self {
            class_type: name.into(),
            display_name: class.display_name.clone().filter(|it| it != name),
            description: cut(&class.description, detail.description_chars),
            required: group(true),
            optional: group(false),
            outputs: outputs
                .map(
                    |(name, kind)| {
                        if name == kind { kind.clone() } else { format!("{kind} ({name})") }
                    },
                )
                .collect(),
        }
    }

    pub fn has_cut_options(&self) -> bool {
        self.required.iter().chain(&self.optional).any(|field| field.options_total.is_some())
    }
}

/// `when` says which choice of a dynamic combo brings this input.
fn add(fields: &mut Vec<Field>, input: &Input, prefix: &str, when: Option<String>, detail: Detail) {
    let name = format!("{prefix}{}", input.name);
    let keys: &[_] =
        if detail.full { &["default", "min", "max", "step", "tooltip"] } else { &["default"] };
    let facts = keys.iter().filter_map(|key| match input.config.get(*key)? {
        Value::String(text) => {
            Some((key.to_string(), cut(text, detail.description_chars.min(300)).into()))
        }
        value => Some((key.to_string(), value.clone())),
    });
    let mut facts: Object = facts.chain(when.map(|when| ("when".into(), when.into()))).collect();
    let first = input.grown_names().next().filter(|_| detail.full);
    facts.extend(first.map(|first| ("grows_from".into(), format!("{name}.{first}").into())));
    fields.push(Field {
        name: name.clone(),
        kind: if input.options.is_some() { "enum".into() } else { input.kind.clone() },
        required: input.required,
        options: input
            .options
            .as_ref()
            .map(|options| options.iter().take(detail.options).cloned().collect()),
        options_total: input.options.as_ref().map(Vec::len).filter(|total| *total > detail.options),
        facts,
    });
    for (key, branch) in input.option_names().zip(&input.branches).filter(|_| detail.full) {
        branch.iter().for_each(|child| {
            add(fields, child, &format!("{name}."), Some(format!("{name}={key}")), detail)
        });
    }
}

impl fmt::Display for Described {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.class_type)?;
        self.display_name.iter().try_for_each(|name| write!(formatter, " ({name})"))?;
        if !self.description.is_empty() {
            write!(formatter, ": {}", self.description)?;
        }
        for field in self.required.iter().chain(&self.optional) {
            write!(
                formatter,
                "\n  {}{}: {}",
                field.name,
                if field.required { "" } else { "?" },
                field.kind
            )?;
            field
                .options
                .iter()
                .try_for_each(|options| write!(formatter, " {}", Value::from(options.clone())))?;
            field.options_total.iter().try_for_each(|total| write!(formatter, " of {total}"))?;
            field.facts.iter().try_for_each(|(key, value)| write!(formatter, ", {key} {value}"))?;
        }
        self.outputs
            .iter()
            .enumerate()
            .try_for_each(|(slot, output)| write!(formatter, "\n  output {slot}: {output}"))
    }
}
