//! Canvases as people have them, on small stand-ins for the real definitions.

mod damage;
mod editor;
mod library;
mod packs;
mod runs;

use comfyui_graph::{Chance, Class, Converted, Definitions, LocalTime, Plan, Request, Source};
use serde_json::{Value, json};

/// Always takes the last choice.
struct Last;

impl Chance for Last {
    fn below(&mut self, bound: u64) -> u64 {
        bound - 1
    }
}

fn definitions() -> Definitions {
    let class =
        |inputs: Value, outputs: Value| json!({"input": {"required": inputs}, "output": outputs});
    let mut sink = class(json!({"value": ["*"], "filename_prefix": ["STRING"]}), json!([]));
    sink["output_node"] = true.into();
    let dynamic = |key: &str, inputs: Value| json!(["COMFY_DYNAMICCOMBO_V3", {"options": [{"key": key, "inputs": {"required": inputs}}, {"key": "other", "inputs": {"required": {"level": ["INT", {"default": 3, "max": 9}]}}}]}]);
    let sampler = json!({
        "model": ["MODEL"], "seed": ["INT", {"min": 0, "max": 1000}], "steps": ["INT", {"min": 1, "max": 100}],
        "positive": ["CONDITIONING"], "negative": ["CONDITIONING"],
    });
    let classes = json!({
        "Loader": class(json!({"name": [["other.safetensors", "SDXL/base.safetensors"]]}), json!(["MODEL", "CLIP", "VAE"])),
        "Lora": class(json!({"model": ["MODEL"], "clip": ["CLIP"]}), json!(["MODEL", "CLIP"])),
        "CLIPTextEncode": class(json!({"text": ["STRING", {"dynamicPrompts": true}], "clip": ["CLIP"]}), json!(["CONDITIONING"])),
        "Sampler": class(sampler, json!(["LATENT"])),
        "Pad": class(json!({"left": ["INT", {"min": 0, "max": 512, "step": 8}]}), json!([])),
        "Number": class(json!({"value": ["INT"]}), json!(["INT"])),
        "SaveImage": sink,
        "Video": class(json!({"frames": ["INT"], "rate": ["FLOAT,INT"], "batch": ["INT"]}), json!([])),
        "Service": class(json!({"model": dynamic("m", json!({"seed": ["INT"], "stamp": ["BOOLEAN"], "sound": ["BOOLEAN"]})), "note": ["STRING"]}), json!(["IMAGE"])),
        "Resize": class(json!({"resize": dynamic("size", json!({"width": ["INT"], "height": ["INT"], "crop": [["center"]]})), "method": [["area"]]}), json!([])),
        "Power Lora Loader (rgthree)": class(json!({"model": ["MODEL"], "clip": ["CLIP"]}), json!(["MODEL", "CLIP"])),
        "Seed (rgthree)": class(json!({"seed": ["INT", {"min": -10, "max": 100}]}), json!(["INT"])),
        "VHS_VideoCombine": class(json!({"format": [["image/gif", ["video/h264-mp4", [["crf", "INT", {"default": 19}]]]]]}), json!([])),
    });
    classes
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, class)| (name.clone(), Class::from_value(class.clone()).into()))
        .collect()
}

/// A canvas or a subgraph under construction.
#[derive(Clone)]
struct Canvas(Value);

impl Canvas {
    fn new() -> Self {
        Self(json!({"nodes": [], "links": []}))
    }

    fn node(mut self, id: i64, class: &str, values: Value) -> Self {
        let node = json!({"id": id, "type": class, "inputs": [], "widgets_values": values});
        self.0["nodes"].as_array_mut().unwrap().push(node);
        self
    }

    /// Sets a field of a node.
    fn with(mut self, id: i64, field: &str, value: Value) -> Self {
        self.get(id)[field] = value;
        self
    }

    /// Link ids count from 1.
    fn link(mut self, from: i64, slot: usize, to: i64, input: &str) -> Self {
        let links = self.0["links"].as_array_mut().unwrap();
        let id = links.len() + 1;
        links.push(json!([id, from, slot, to, 0, "*"]));
        if to >= 0 {
            self.get(to)["inputs"].as_array_mut().unwrap().push(json!({"name": input, "link": id}));
        }
        self
    }

    fn subgraph(mut self, id: &str, inputs: Value, outputs: Value, Self(mut inner): Self) -> Self {
        (inner["id"], inner["name"], inner["inputs"], inner["outputs"]) =
            (id.into(), id.into(), inputs, outputs);
        let mut all = self.0["definitions"]["subgraphs"].as_array().cloned().unwrap_or_default();
        all.push(inner);
        self.0["definitions"] = json!({ "subgraphs": all });
        self
    }

    fn get(&mut self, id: i64) -> &mut Value {
        self.0["nodes"].as_array_mut().unwrap().iter_mut().find(|node| node["id"] == id).unwrap()
    }

    fn convert(&self) -> Result<Converted, String> {
        Source::from_json(&self.0.to_string())?.convert(
            &definitions(),
            LocalTime::default(),
            &mut Last,
        )
    }

    fn inputs(&self, id: &str) -> Value {
        self.convert().unwrap().prompt.nodes[id].inputs.clone().into()
    }

    fn plan_with(
        &self,
        parameters: Value,
        flow: Option<usize>,
        earlier_runs: u64,
    ) -> Result<Plan, String> {
        let (parameters, overrides) = (parameters.as_object().unwrap(), &Default::default());
        let request = Request {
            parameters,
            overrides,
            flow,
            purpose: Default::default(),
            repeat: None,
            slots: &[],
            files: &Default::default(),
            earlier_runs,
            now: LocalTime::default(),
        };
        Source::from_json(&self.0.to_string())?.plan(&definitions(), &request, &mut Last)
    }

    fn plan(&self, parameters: Value) -> Plan {
        self.plan_with(parameters, None, 0).unwrap()
    }
}

/// Text to picture, whose negative text has the lower id. The ids run from `base + 1` to `base + 5`.
fn pipeline(canvas: Canvas, base: i64) -> Canvas {
    let [loader, negative, positive, sampler, save] = [1, 2, 3, 4, 5].map(|id| base + id);
    canvas
        .node(loader, "Loader", json!(["other.safetensors"]))
        .node(negative, "CLIPTextEncode", json!(["blurry"]))
        .node(positive, "CLIPTextEncode", json!(["a fox"]))
        .node(sampler, "Sampler", json!([7, "randomize", 20]))
        .node(save, "SaveImage", json!(["out"]))
        .link(loader, 0, sampler, "model")
        .link(loader, 1, negative, "clip")
        .link(loader, 1, positive, "clip")
        .link(positive, 0, sampler, "positive")
        .link(negative, 0, sampler, "negative")
        .link(sampler, 0, save, "value")
}

/// Instances 1 and 2 of an encoder whose text is promoted, saved by nodes 3 and 4.
fn two_instances() -> Canvas {
    let inner = Canvas::new()
        .node(9, "CLIPTextEncode", json!(["placeholder"]))
        .link(-10, 0, 9, "text")
        .link(9, 0, -20, "");
    let ports =
        |name: &str, kind: &str, link: u8| json!([{"name": name, "type": kind, "linkIds": [link]}]);
    Canvas::new()
        .subgraph("encoder", ports("text", "STRING", 1), ports("out", "CONDITIONING", 2), inner)
        .node(1, "encoder", json!(["a fox"]))
        .node(2, "encoder", json!(["a hen"]))
        .node(3, "SaveImage", json!(["a"]))
        .node(4, "SaveImage", json!(["b"]))
        .link(1, 0, 3, "value")
        .link(2, 0, 4, "value")
}

fn lines(problems: &[comfyui_graph::Problem]) -> String {
    problems.iter().map(|problem| format!("{problem}\n")).collect()
}
