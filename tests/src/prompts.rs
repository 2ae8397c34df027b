//! API prompts that need no model.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

pub fn node(class: &str, inputs: Value) -> Value {
    json!({"class_type": class, "inputs": inputs})
}

pub fn save(source: &str) -> Value {
    node("SaveImage", json!({"images": [source, 0], "filename_prefix": "test/picture"}))
}

/// Node 1 makes a small picture and node 2 saves it. Each has a new colour, so none is cached.
pub fn picture() -> Value {
    static COLOUR: AtomicU32 = AtomicU32::new(1);
    let inputs = json!({"width": 64, "height": 64, "batch_size": 1, "color": COLOUR.fetch_add(1, Ordering::Relaxed)});
    json!({"1": node("EmptyImage", inputs), "2": save("1")})
}

/// Like [`picture`], with node 3 of `class` in between.
pub fn through(class: &str, mut inputs: Value) -> Value {
    let mut prompt = picture();
    inputs["image"] = json!(["1", 0]);
    (prompt["3"], prompt["2"]) = (node(class, inputs), save("3"));
    prompt
}

pub fn slow(seconds: f64) -> Value {
    through("TestSleep", json!({ "seconds": seconds }))
}

/// A file whose byte `n` is `n % 256`.
pub fn file(name: &str, size: usize) -> Value {
    json!({"9": node("TestSaveGifs", json!({"name": name, "size": size}))})
}

/// Definitions of 2,700 loaders with 1,000 files each: over 100 MiB.
pub fn huge_object_info() -> Value {
    let files: Vec<_> =
        (0..1000).map(|number| format!("models/a rather long file name {number:03}.sft")).collect();
    let class =
        json!({"input": {"required": {"name": [files]}}, "output": [], "output_node": true});
    (0..2700).map(|number| (format!("Loader{number}"), class.clone())).collect()
}
