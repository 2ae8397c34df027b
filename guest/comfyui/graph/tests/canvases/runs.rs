//! Parameters, seeds, flows, and the canvas that goes along with a run.

use comfyui_graph::{Extraction, Plan};
use serde_json::json;

use crate::{Canvas, lines, pipeline, two_instances};

/// The canvas of a plan must give the plan's own prompt.
fn assert_reopens(plan: &Plan) {
    let reopened = Canvas(serde_json::from_str(plan.canvas.as_ref().unwrap()).unwrap());
    assert_eq!(
        (&reopened.convert().unwrap().prompt, lines(&plan.warnings)),
        (&plan.prompt, String::new())
    );
}

#[test]
fn parameters_follow_the_wiring() {
    let canvas = pipeline(Canvas::new(), 0)
        .node(6, "Number", json!([30]))
        .with(6, "title", json!("步数"))
        .link(6, 0, 4, "steps");
    let found = canvas.plan(json!({})).parameters;
    let found: Vec<_> = found
        .iter()
        .map(|it| format!("{} {}.{} {}", it.name, it.node_id, it.input_key, it.random))
        .collect();
    assert_eq!(
        found,
        [
            "prompt 3.text false",
            "negative_prompt 2.text false",
            "seed 4.seed true",
            "steps 6.value false"
        ]
    );
}

#[test]
fn any_input_is_set_by_title_id_or_class_and_mistakes_are_listed() {
    let canvas = pipeline(Canvas::new(), 0).with(2, "title", json!("v1.2 bad"));
    let plan = canvas.plan(json!({"V1.2 bad.text": "dark", "4.steps": "8", "Loader.name": r"SDXL\base.safetensors", "prompt": r"a\b {c|d}"}));
    let value = |id: &str, input: &str| plan.prompt.nodes[id].inputs[input].clone();
    assert_eq!(
        [value("2", "text"), value("4", "steps"), value("1", "name"), value("3", "text")],
        [json!("dark"), json!(8), json!("SDXL/base.safetensors"), json!(r"a\b {c|d}")]
    );
    assert_reopens(&plan);

    let mistakes = canvas
        .plan(json!({"promt": 1, "CLIPTextEncode.clip": 1, "Nothing.x": 1, "4.step": 1}))
        .mistakes
        .join("\n");
    for part in [
        "no parameter promt. The parameters are prompt, negative_prompt",
        "names no active node",
        "no such input",
    ] {
        assert!(mistakes.contains(part), "{part} in {mistakes}");
    }
}

#[test]
fn each_seed_follows_its_own_control() {
    let seed = |control: &str, parameters, runs| {
        let plan = pipeline(Canvas::new(), 0)
            .with(4, "widgets_values", json!([7, control, 20]))
            .plan_with(parameters, None, runs)
            .unwrap();
        assert_reopens(&plan);
        plan.prompt.nodes["4"].inputs["seed"].as_u64().unwrap()
    };
    assert_eq!(
        ["fixed", "randomize", "increment", "decrement"].map(|control| seed(control, json!({}), 9)),
        [7, 1000, 16, 0]
    );
    assert_eq!(seed("randomize", json!({"seed": 2.6}), 0), 3);
}

#[test]
fn a_dynamic_prompt_is_chosen_for_the_run_and_shown() {
    let canvas = pipeline(Canvas::new(), 0)
        .with(3, "widgets_values", json!(["a {red|blue} car"]))
        .with(5, "widgets_values", json!(["{a|b}_%Sampler.seed%"]));
    let plan = canvas.plan(json!({}));
    assert_eq!(
        (&plan.prompt.nodes["3"].inputs["text"], &plan.prompt.nodes["5"].inputs["filename_prefix"]),
        (&json!("a blue car"), &json!("{a|b}_1000"))
    );
    assert_eq!(plan.choices, ["node 3, input text: a blue car"]);
    assert!(plan.canvas.as_ref().unwrap().contains("%Sampler.seed%"));
    assert_reopens(&plan);
}

#[test]
fn values_are_written_into_instances_primitives_and_dynamic_combos() {
    let plan = two_instances().plan(json!({"2.text": "an owl"}));
    assert_eq!(
        (&plan.prompt.nodes["1:9"].inputs["text"], &plan.prompt.nodes["2:9"].inputs["text"]),
        (&json!("a fox"), &json!("an owl"))
    );
    assert_reopens(&plan);
    assert!(
        two_instances().plan(json!({"encoder.text": ""})).mistakes[0]
            .contains("Use one of 1.text, 2.text")
    );

    let shared = pipeline(pipeline(Canvas::new(), 0), 10)
        .node(20, "PrimitiveNode", json!([5, "fixed"]))
        .link(20, 0, 4, "seed")
        .link(20, 0, 14, "seed");
    let plan = shared.plan(json!({"seed": 9}));
    assert_eq!(plan.prompt.nodes["14"].inputs["seed"], 9);
    assert_reopens(&plan);
    assert!(lines(&shared.plan(json!({"4.seed": 9})).warnings).contains("cannot show it"));

    let service = Canvas::new().node(1, "Service", json!(["m", 7, false, true, "note"]));
    for (given, level) in
        [(json!({"1.model": "other"}), 3), (json!({"1.model": "other", "1.model.level": "5"}), 5)]
    {
        let plan = service.plan(given);
        assert_eq!(
            json!(plan.prompt.nodes["1"].inputs),
            json!({"model": "other", "model.level": level, "note": "note"})
        );
        assert_reopens(&plan);
    }
}

#[test]
fn flows_are_told_apart_by_data_links_and_labelled_by_groups() {
    let canvas = pipeline(pipeline(Canvas::new(), 0), 10)
        .node(16, "Number", json!([1]))
        .link(16, 0, 14, "steps")
        .node(17, "Number", json!([1]));
    let mut canvas = canvas
        .node(18, "Fast Muter (rgthree)", json!([]))
        .link(1, 0, 18, "a")
        .link(11, 0, 18, "b")
        .with(3, "pos", json!([150, 150]));
    canvas.0["groups"] = json!([{"title": "Small", "bounding": [100, 100, 100, 100]}]);
    let analysis = canvas.plan(json!({})).analysis.unwrap();
    let flows: Vec<_> = analysis
        .components
        .iter()
        .map(|flow| (flow.index, flow.size, flow.groups.join("")))
        .collect();
    assert_eq!(
        (flows, analysis.isolated[0].id.as_str(), analysis.mode),
        (vec![(1, 6, "".into()), (2, 5, "Small".into())], "17", "multi")
    );
    let sizes = |mode| analysis.extract(mode).iter().map(|flows| flows.len()).collect::<Vec<_>>();
    assert_eq!(
        [Extraction::All, Extraction::Split, Extraction::Main].map(sizes),
        [vec![2], vec![1, 1], vec![1]]
    );
    assert_eq!(
        canvas.plan_with(json!({}), Some(2), 0).unwrap().prompt.nodes.keys().collect::<Vec<_>>(),
        ["1", "2", "3", "4", "5"]
    );
}

#[test]
fn an_input_that_only_one_node_has_needs_no_node() {
    let canvas = pipeline(Canvas::new(), 0);
    let plan = canvas.plan(json!({"filename_prefix": "new"}));
    assert_eq!(
        (&plan.values()["5.filename_prefix"], plan.passed()),
        (&json!("new"), vec!["5.filename_prefix".into()])
    );
    assert!(
        canvas.plan(json!({"prefix": "new"})).mistakes[0]
            .ends_with("the other inputs are 1.name, 5.filename_prefix")
    );
    let twice = pipeline(canvas, 10).plan(json!({"filename_prefix": "new"}));
    assert!(twice.mistakes[0].ends_with("Use one of 5.filename_prefix, 15.filename_prefix"));
}
