//! Canvases that are broken, endless or too large.

use comfyui_graph::Source;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{Canvas, definitions, pipeline, two_instances};

fn error(canvas: &Canvas) -> String {
    canvas.convert().err().unwrap()
}

/// `depth` subgraphs inside each other, each with `width` instances of the next.
fn nested(depth: usize, width: i64) -> Canvas {
    let holding =
        |class: &str| (1..=width).fold(Canvas::new(), |graph, id| graph.node(id, class, json!([])));
    let inner =
        |level| if level + 1 == depth { "Number".into() } else { format!("level {}", level + 1) };
    (0..depth).fold(holding("level 0"), |canvas, level| {
        canvas.subgraph(&format!("level {level}"), json!([]), json!([]), holding(&inner(level)))
    })
}

#[test]
fn endless_canvases_are_refused_with_the_reason() {
    let own = Canvas::new().node(1, "loop", json!([]));
    assert!(
        error(&own.clone().subgraph("loop", json!([]), json!([]), own))
            .contains(r#""loop" contains itself"#)
    );
    let circle = pipeline(Canvas::new(), 0)
        .node(6, "Reroute", json!([]))
        .node(7, "Reroute", json!([]))
        .link(6, 0, 7, "")
        .link(7, 0, 6, "")
        .link(7, 0, 3, "clip");
    assert!(error(&circle).contains("input clip of node 3 runs in a circle"));
    assert!(Source::from_json("{\n  \"nodes\": [,").err().unwrap().contains("line 2 column 13"));
    assert!(Source::from_json(r#"{"nodes": [{"inputs": 5}]}"#).err().unwrap().contains("damaged"));
}

#[test]
fn the_limits_hold_just_above_and_not_below() {
    assert_eq!(nested(64, 1).convert().unwrap().prompt.nodes.len(), 1);
    assert!(error(&nested(65, 1)).contains("more than 64 deep"));
    assert_eq!(nested(2, 36).convert().unwrap().prompt.nodes.len(), 36 * 36 * 36);
    assert!(error(&nested(2, 37)).contains("more than 50000 nodes"));
    assert!(error(&nested(40, 10)).contains("more than 50000 nodes"));
}

/// One canvas with everything that has rules of its own.
fn rich() -> Value {
    let canvas = pipeline(two_instances(), 10)
        .with(1, "properties", json!({"proxyWidgets": [["9", "text"], ["-1", "text"]], "proxyWidgetErrorQuarantine": [{"originalEntry": ["-1", "text"], "hostValue": "x"}]}))
        .node(20, "Lora", json!([]))
        .node(21, "SetNode", json!(["m"]))
        .node(22, "GetNode", json!(["m"]))
        .node(23, "PrimitiveNode", json!([5, "increment"]))
        .node(24, "Anything Everywhere", json!([".*", "m"]))
        .node(25, "Service", json!(["m", 7, false, true, "%Sampler.seed%"]))
        .node(26, "VHS_VideoCombine", json!({"format": "video/h264-mp4", "force_size": "1x?"}))
        .node(27, "workflow>G", json!(["a"]))
        .node(28, "Power Lora Loader (rgthree)", json!([{"lora": "a", "on": true}]));
    let mut canvas = canvas
        .with(20, "mode", json!(4))
        .link(11, 0, 20, "model")
        .link(20, 0, 21, "in")
        .link(22, 0, 14, "model")
        .link(23, 0, 14, "seed")
        .link(11, 1, 24, "a")
        .link(27, 0, 3, "value");
    canvas.0["extra"] = json!({"groupNodes": {"G": {"nodes": [{"type": "CLIPTextEncode"}, {"type": "Reroute", "inputs": [{}]}], "links": [[0, 0, 1, 0]], "external": [[0, 0]]}}});
    canvas.0
}

fn pointers(value: &Value, path: String, found: &mut Vec<String>) {
    value
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, inner)| pointers(inner, format!("{path}/{key}"), found));
    value
        .as_array()
        .into_iter()
        .flatten()
        .zip(0..)
        .for_each(|(inner, index)| pointers(inner, format!("{path}/{index}"), found));
    found.push(path);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 3000, ..Config::default() })]

    #[test]
    fn a_damaged_canvas_never_panics_and_every_link_resolves(
        damages in prop::collection::vec((any::<Index>(), select(vec![
            json!(null), json!(0), json!(1), json!(2), json!(4), json!(9), json!(14), json!(22), json!(-10), json!(u64::MAX), json!(-0.5), json!(true), json!(""),
            json!("m"), json!("encoder"), json!("Reroute"), json!("PrimitiveNode"), json!("Missing"), json!("1:9"), json!("{%"), json!([]), json!([[]]), json!(["1", 0]), json!({}),
        ])), 1..8),
    ) {
        let (mut canvas, mut paths) = (Canvas(rich()), Vec::new());
        pointers(&canvas.0, String::new(), &mut paths);
        for (index, value) in damages {
            canvas.0.pointer_mut(&paths[index.index(paths.len())]).into_iter().for_each(|place| *place = value.clone());
        }
        let planned = canvas.plan_with(json!({"prompt": "a", "seed": 1, "25.model": "other", "1.text": "b"}), None, 1).map(|plan| plan.prompt);
        for prompt in [canvas.convert().map(|it| it.prompt), planned].into_iter().flatten() {
            comfyui_graph::check(&prompt, &definitions());
            for link in prompt.nodes.values().flat_map(|node| node.inputs.values()).filter(|value| value.is_array()) {
                prop_assert!(prompt.nodes.contains_key(link[0].as_str().unwrap()), "{} in {}", link, canvas.0);
            }
        }
    }
}
