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

/// Samples a tiny picture with the test checkpoint. Node 3 is the sampler, and node 6 the prompt.
pub fn sampled(text: &str) -> Value {
    let encode = |text| node("CLIPTextEncode", json!({"text": text, "clip": ["4", 1]}));
    let sampler = json!({
        "model": ["4", 0], "positive": ["6", 0], "negative": ["2", 0], "latent_image": ["5", 0],
        "seed": 1, "steps": 2, "cfg": 8, "sampler_name": "euler", "scheduler": "normal", "denoise": 1,
    });
    json!({
        "2": encode("blurry"),
        "3": node("KSampler", sampler),
        "4": node("CheckpointLoaderSimple", json!({"ckpt_name": "noise.safetensors"})),
        "5": node("EmptyLatentImage", json!({"width": 64, "height": 64, "batch_size": 1})),
        "6": encode(text),
        "8": node("VAEDecode", json!({"samples": ["3", 0], "vae": ["4", 2]})),
        "9": save("8"),
    })
}

/// Node 1 loads a picture, and node 3 scales it to its `width` and `height`.
pub fn scaled() -> Value {
    let inputs = json!({"image": ["1", 0], "upscale_method": "area", "width": 64, "height": 64, "crop": "disabled"});
    json!({"1": node("LoadImage", json!({"image": "unset.png"})), "3": node("ImageScale", inputs), "2": save("3")})
}
