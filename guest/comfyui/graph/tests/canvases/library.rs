//! A library workflow's parameters, written back into its prompt.

use comfyui_graph::{Class, LocalTime, Parameter, Plan, Prompt, Request, Slot, Source};
use serde_json::{Value, json};

use crate::Last;

fn parameter(name: &str, input: &str, default: Value, more: Value) -> Value {
    let kind = if default.is_number() { "number" } else { "string" };
    let mut parameter =
        json!({"name": name, "type": kind, "nodeId": "1", "inputKey": input, "default": default});
    more.as_object().into_iter().flatten().for_each(|(key, value)| parameter[key] = value.clone());
    parameter
}

fn plan(parameters: &[Value], passed: Value, slots: &[Slot]) -> Plan {
    let sizes = |sizes: Value| json!({"required": {"size": ["COMBO", {"options": sizes, "default": sizes[1]}]}});
    let ratios = json!([{"key": "wide", "inputs": sizes(json!(["any", "w1", "w2"]))}, {"key": "tall", "inputs": sizes(json!(["any", "t1"]))}]);
    let class = json!({"output_node": true, "input": {"required": {
        "seed": ["INT", {"min": 10, "max": 99}], "ratio": ["COMFY_DYNAMICCOMBO_V3", {"options": ratios}],
    }}});
    let inputs = json!({"seed": 10, "ratio": "wide", "ratio.size": "any", "linked": ["2", 0], "first": "a.wav", "second": "b.wav"});
    let prompt = Prompt::from_value(json!({"1": {"class_type": "A", "inputs": inputs}})).unwrap();
    let parameters: Vec<_> = parameters.iter().map(|it| Parameter::read(it).unwrap()).collect();
    let request = Request {
        parameters: passed.as_object().unwrap(),
        overrides: &Default::default(),
        flow: None,
        purpose: Default::default(),
        repeat: None,
        earlier_runs: 0,
        slots,
        files: &Default::default(),
        now: LocalTime::default(),
    };
    let definitions = [("A".into(), Class::from_value(class).into())].into_iter().collect();
    Source::from_library(prompt, &parameters, None).plan(&definitions, &request, &mut Last).unwrap()
}

fn input(parameters: &[Value], passed: Value, name: &str) -> Value {
    plan(parameters, passed, &[]).prompt.nodes["1"].inputs[name].clone()
}

#[test]
fn a_random_seed_stays_within_the_declared_range() {
    let seed = [parameter("seed", "seed", json!(10), json!({"random": true}))];
    assert_eq!(
        [input(&seed, json!({}), "seed"), input(&seed, json!({"seed": "500"}), "seed")],
        [99, 500]
    );
}

#[test]
fn an_empty_default_cuts_nothing_but_an_empty_value_does() {
    let parameters = [
        parameter("linked", "linked", json!(""), json!({})),
        parameter("first", "first", json!(""), json!({"upload": "audio"})),
    ];
    assert_eq!(
        [input(&parameters, json!({}), "linked"), input(&parameters, json!({}), "first")],
        [json!(["2", 0]), json!("a.wav")]
    );
    assert_eq!(input(&parameters, json!({"linked": ""}), "linked"), "");
}

#[test]
fn a_parameter_whose_node_is_gone_is_skipped() {
    let plan = plan(
        &[parameter("old", "text", json!("a"), json!({"nodeId": "9"}))],
        json!({"old": "b"}),
        &[],
    );
    assert_eq!((plan.mistakes.len(), plan.prompt.nodes.len()), (0, 1));
}

#[test]
fn a_dynamic_combos_child_follows_its_parent() {
    let parameters = |ratio: &str, size: &str| {
        [
            parameter("ratio", "ratio", json!(ratio), json!({})),
            parameter("size", "ratio.size", json!(size), json!({"options": ["w2"]})),
        ]
    };
    let size = |ratio, size, passed| input(&parameters(ratio, size), passed, "ratio.size");
    assert_eq!(size("wide", "w2", json!({})), "w2");
    assert_eq!(size("wide", "any", json!({"ratio": "tall"})), "t1");
    assert_eq!(size("wide", "w2", json!({"ratio": "tall", "size": "any"})), "any");
    assert_eq!(size("tall", "w2", json!({})), "t1");
}

#[test]
fn loaders_take_slots_in_order_and_sound_may_come_from_a_video() {
    let loaders = ["first", "second"]
        .map(|name| parameter(name, name, json!("default.wav"), json!({"upload": "audio"})));
    let slots = [("p.png", "image"), ("v.mp4", "video"), ("s.wav", "audio")]
        .map(|(name, kind)| Slot { name: name.into(), kind });
    let files = |passed| plan(&loaders, passed, &slots).values().into_values().collect::<Vec<_>>();
    assert_eq!(files(json!({})), ["s.wav", "v.mp4"]);
    assert_eq!(files(json!({"first": "own.wav"})), ["own.wav", "s.wav"]);
    assert_eq!(files(json!({"1.first": "own.wav"})), ["own.wav", "s.wav"]);
}

#[test]
fn a_list_of_media_becomes_one_parameter_for_each_item() {
    let state = json!([{"file": "refs/a.png [input]", "name": "a.png"}, {"file": "refs/b.mp4 [input]", "name": "b.mp4"}]).to_string();
    let prompt =
        Prompt::from_value(json!({"1": {"class_type": "A", "inputs": {"state": state}}})).unwrap();
    let mut parameters = Vec::new();
    comfyui_graph::expose(&mut parameters, &prompt, &Default::default(), ("1", "state"), None)
        .unwrap();
    let facts: Vec<_> = parameters
        .iter()
        .map(|it| json!([it.name, it.default, it.upload, it.rest["subfolder"]]))
        .collect();
    assert_eq!(
        facts,
        [
            json!(["media_1", "a.png", "media", "refs"]),
            json!(["media_2", "b.mp4", "media", "refs"])
        ]
    );
}

#[test]
fn a_number_saved_as_text_and_an_odd_type_still_give_a_number() {
    let prompt = json!({"1": {"class_type": "Sampler", "inputs": {"seed": "7"}}});
    let found =
        comfyui_graph::recognise_in(&Prompt::from_value(prompt).unwrap(), &crate::definitions());
    assert_eq!(
        json!([found[0].name, found[0].kind, found[0].default]),
        json!(["seed", "number", 7])
    );
    let odd = parameter("a", "a", json!(1), json!({"type": "Number"}));
    assert!(Parameter::read(&odd).is_none() && Parameter::salvage(&odd).unwrap().kind == "number");
}
