//! What differs between two templates.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::document::semantic_hash;
use crate::json;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    pub semantic_changed: bool,
    pub layout_changed: bool,
    pub nodes: Changes,
    pub edges: Changes,
    pub requires: Changes,
    /// Those of the other parts that differ, such as `outputs`.
    pub others: Vec<&'static str>,
}

/// Ids, or `kind:uses` for requirements.
#[derive(Default, Serialize, JsonSchema)]
pub struct Changes {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub changed: Vec<String>,
}

pub fn between(before: &Value, after: &Value) -> Diff {
    let differs = |pointer: &str| {
        let [before, after] = [before, after].map(|it| it.pointer(pointer).unwrap_or(&Value::Null));
        !json::equal(before, after)
    };
    let changes = |list: &str, keys| compare(&before["spec"][list], &after["spec"][list], keys);
    let others =
        ["/metadata", "/spec/inputSchema", "/spec/outputSchema", "/spec/outputs", "/spec/policies"];
    Diff {
        semantic_changed: semantic_hash(before) != semantic_hash(after),
        layout_changed: differs("/layout"),
        nodes: changes("nodes", &["id"]),
        edges: changes("edges", &["id"]),
        requires: changes("requires", &["kind", "uses"]),
        others: others
            .into_iter()
            .filter(|it| differs(it))
            .filter_map(|it| it.rsplit('/').next())
            .collect(),
    }
}

fn compare(before: &Value, after: &Value, keys: &[&str]) -> Changes {
    let name = |item: &Value| {
        keys.iter().filter_map(|key| item[key].as_str()).collect::<Vec<_>>().join(":")
    };
    let mut earlier: HashMap<_, _> = json::parts(before).map(|item| (name(item), item)).collect();
    let mut changes = Changes::default();
    for item in json::parts(after) {
        match earlier.remove(&name(item)) {
            None => changes.added.push(name(item)),
            Some(old) if !json::equal(old, item) => changes.changed.push(name(item)),
            Some(_) => {}
        }
    }
    changes.removed = json::parts(before).map(name).filter(|it| earlier.contains_key(it)).collect();
    changes
}
