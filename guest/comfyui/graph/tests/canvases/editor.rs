//! The editor's own rules.

use serde_json::json;

use crate::{Canvas, definitions, lines, pipeline, two_instances};

#[test]
fn a_link_beats_an_instances_value_which_beats_the_definitions() {
    let canvas = two_instances();
    assert_eq!(
        (&canvas.inputs("1:9")["text"], &canvas.inputs("2:9")["text"]),
        (&json!("a fox"), &json!("a hen"))
    );
    assert_eq!(
        canvas.clone().with(1, "widgets_values", json!([])).inputs("1:9")["text"],
        "placeholder"
    );
    // The editor writes a `PrimitiveNode` into the instance, and then reads the definition's value.
    let primitive =
        canvas.clone().node(5, "PrimitiveNode", json!(["an owl"])).link(5, 0, 1, "text");
    assert_eq!(primitive.inputs("1:9")["text"], "placeholder");
    assert_eq!(
        canvas.node(5, "Number", json!([1])).link(5, 0, 2, "text").inputs("2:9")["text"],
        json!(["5", 0])
    );
}

#[test]
fn an_id_may_be_a_whole_number_a_decimal_or_a_string() {
    for id in [json!(1), json!(1.0), json!("1")] {
        let canvas = Canvas::new()
            .node(1, "Number", json!([1]))
            .node(2, "SaveImage", json!(["a"]))
            .link(1, 0, 2, "value");
        assert_eq!(canvas.with(1, "id", id).inputs("2")["value"], json!(["1", 0]));
    }
}

#[test]
fn a_primitive_fits_all_its_targets_and_file_names_can_quote_it() {
    for (saved, sent) in [(31, 32), (-5, 0), (900, 512), (64, 64)] {
        let canvas = Canvas::new()
            .node(1, "PrimitiveNode", json!([saved, "fixed"]))
            .node(2, "Number", json!([1]))
            .node(3, "Pad", json!([0]))
            .node(4, "SaveImage", json!(["%Primitive.value%_%Primitive.control_after_generate%"]))
            .link(1, 0, 2, "value")
            .link(1, 0, 3, "left");
        assert_eq!([&canvas.inputs("2")["value"], &canvas.inputs("3")["left"]], [sent; 2]);
        assert_eq!(canvas.inputs("4")["filename_prefix"], format!("{sent}_fixed"));
    }
}

#[test]
fn a_union_of_numbers_is_a_widget() {
    assert_eq!(
        Canvas::new().node(1, "Video", json!([49, 30, 2])).inputs("1"),
        json!({"frames": 49, "rate": 30, "batch": 2})
    );
}

#[test]
fn only_a_control_word_after_a_seed_is_discarded() {
    let expected = json!({"model": "m", "model.seed": 7, "model.stamp": false, "model.sound": true, "note": "fixed"});
    for values in
        [json!(["m", 7, false, true, "fixed"]), json!(["m", 7, "randomize", false, true, "fixed"])]
    {
        assert_eq!(Canvas::new().node(1, "Service", values).inputs("1"), expected);
    }
    assert_eq!(
        Canvas::new().node(1, "Sampler", json!([7, 20])).inputs("1"),
        json!({"seed": 7, "steps": 20})
    );
}

#[test]
fn linked_children_of_a_dynamic_combo_keep_their_positions() {
    let canvas = Canvas::new().node(1, "Resize", json!(["size", 640, 480, "center", "area"])).node(
        2,
        "Number",
        json!([1]),
    );
    let expected = json!({"resize": "size", "resize.width": ["2", 0], "resize.height": ["2", 0], "resize.crop": "center", "method": "area"});
    assert_eq!(
        canvas.link(2, 0, 1, "resize.width").link(2, 0, 1, "resize.height").inputs("1"),
        expected
    );
}

#[test]
fn a_bypassed_node_hands_on_by_type_and_a_muted_one_hands_on_nothing() {
    let canvas = pipeline(Canvas::new(), 0)
        .node(6, "Lora", json!([]))
        .link(1, 1, 6, "clip")
        .link(1, 0, 6, "model")
        .link(6, 1, 3, "clip");
    assert_eq!(canvas.clone().with(6, "mode", json!(4)).inputs("3")["clip"], json!(["1", 1]));
    assert_eq!(canvas.with(6, "mode", json!(2)).inputs("3"), json!({"text": "a fox"}));
}

#[test]
fn a_wholly_bypassed_canvas_is_an_error() {
    let bypass = |canvas: Canvas, ids: std::ops::Range<i64>| {
        ids.fold(canvas, |canvas, id| canvas.with(id, "mode", json!(4)))
    };
    let canvas = bypass(
        pipeline(pipeline(Canvas::new(), 0), 10).node(20, "Bookmark (rgthree)", json!([])),
        1..6,
    );
    assert_eq!(
        canvas.plan(json!({})).prompt.nodes.keys().collect::<Vec<_>>(),
        ["11", "12", "13", "14", "15"]
    );
    assert!(
        bypass(canvas, 11..16)
            .plan_with(json!({}), None, 0)
            .err()
            .unwrap()
            .contains("10 nodes are bypassed")
    );
}

#[test]
fn names_take_over_when_the_definition_has_changed() {
    let canvas = Canvas::new().node(1, "Video", json!([2, 49])).with(
        1,
        "widgets_values_named",
        json!({"batch": 2, "frames": 49}),
    );
    let inputs = canvas.inputs("1");
    assert_eq!((&inputs["frames"], &inputs["batch"]), (&json!(49), &json!(2)));
    // With the same definition the list counts, as it does in the editor.
    let edited = Canvas::new().node(1, "Number", json!([5])).with(
        1,
        "widgets_values_named",
        json!({"value": 4}),
    );
    assert_eq!(edited.inputs("1")["value"], 5);
}

#[test]
fn misfits_and_unknown_classes_are_named_with_their_packs() {
    let pack = json!({"cnr_id": "some-pack", "ver": "1.2"});
    let canvas = pipeline(Canvas::new(), 0)
        .with(4, "widgets_values", json!([7, "fixed", "euler", 20]))
        .with(4, "properties", pack.clone());
    let canvas = canvas
        .node(6, "Fancy", json!([]))
        .node(7, "FancySaver", json!([]))
        .with(6, "properties", pack)
        .link(6, 0, 3, "clip");
    let converted = canvas.convert().unwrap();
    let warnings = lines(&converted.warnings);
    assert!(warnings.contains(r#"node 4 (Sampler): its saved values do not fit the server's version of it (saved by some-pack 1.2): steps would get "euler""#), "{warnings}");
    assert!(
        warnings.contains("node 7 (FancySaver): the server has no such class, so it was left out"),
        "{warnings}"
    );
    let problems =
        lines(&converted.packs.name_in(comfyui_graph::check(&converted.prompt, &definitions())));
    assert!(problems.contains("node 6 (Fancy): the server has no such class. Check the name, or install its node pack, some-pack 1.2"), "{problems}");
}

#[test]
fn every_problem_is_found_in_one_pass() {
    let canvas = pipeline(Canvas::new(), 0)
        .with(1, "widgets_values", json!(["othr.safetensors"]))
        .with(4, "widgets_values", json!([7, "fixed", 0]));
    let canvas = canvas.with(2, "inputs", json!([])).link(1, 2, 3, "clip").link(4, 0, 4, "model");
    let problems = lines(&comfyui_graph::check(&canvas.convert().unwrap().prompt, &definitions()));
    let expected = [
        "not one of the allowed options: other.safetensors",
        "input clip: it is missing",
        "it needs CLIP, and output 2 of node 1 (Loader) is VAE",
        "range, 1 to 100",
        "closes a circle",
    ];
    expected.iter().for_each(|part| assert!(problems.contains(part), "{part} in {problems}"));
}

#[test]
fn a_legacy_group_node_gives_its_inner_nodes_its_values_and_links() {
    let encoder = json!({"type": "CLIPTextEncode", "inputs": [{"name": "clip", "type": "CLIP"}], "widgets_values": ["old"]});
    let sockets = ["model", "positive", "negative"].map(|name| json!({ "name": name }));
    let sampler = json!({"type": "Sampler", "inputs": sockets, "widgets_values": [1, "fixed", 1]});
    let mut canvas = Canvas::new()
        .node(1, "Loader", json!([]))
        .node(2, "workflow>Core", json!(["a fox", 7, "fixed", 20]))
        .node(3, "SaveImage", json!(["a"]));
    canvas.0["extra"] = json!({"groupNodes": {"Core": {"nodes": [encoder, sampler], "links": [[null, 1, 0, 0, 1, "CLIP"], [0, 0, 1, 1, 5, "CONDITIONING"]], "external": []}}});
    let canvas = canvas.link(1, 1, 2, "clip").link(1, 0, 2, "model").link(2, 0, 3, "value");

    assert_eq!(canvas.inputs("2:0"), json!({"text": "a fox", "clip": ["1", 1]}));
    assert_eq!(
        canvas.inputs("2:1"),
        json!({"seed": 7, "steps": 20, "model": ["1", 0], "positive": ["2:0", 0]})
    );
    assert_eq!(canvas.inputs("3")["value"], json!(["2:1", 0]));
    assert!(
        canvas
            .plan(json!({"prompt": "a hen"}))
            .canvas
            .unwrap()
            .contains(r#"["a hen",7,"fixed",20]"#)
    );
    assert_eq!(canvas.with(2, "mode", json!(2)).convert().unwrap().prompt.nodes.len(), 2);
}

#[test]
fn nested_values_that_the_editor_drops_are_dropped_with_a_warning() {
    let flat = two_instances();
    let encoder = flat.0["definitions"]["subgraphs"][0].clone();
    let mut outer = flat.clone();
    outer.0["definitions"].take();
    let mut canvas =
        Canvas::new().subgraph("outer", json!([]), json!([]), outer).node(7, "outer", json!([]));
    let mut inner_first = canvas.clone();
    inner_first.0["definitions"]["subgraphs"].as_array_mut().unwrap().insert(0, encoder.clone());
    assert_eq!(inner_first.inputs("7:1:9")["text"], "a fox");

    canvas.0["definitions"]["subgraphs"].as_array_mut().unwrap().push(encoder);
    assert_eq!(canvas.inputs("7:1:9")["text"], "placeholder");
    let warnings = lines(&canvas.convert().unwrap().warnings);
    assert!(warnings.contains("node 7:2 (encoder): ComfyUI's editor drops"), "{warnings}");
}

#[test]
fn the_child_of_a_dynamic_combo_does_not_narrow_a_primitive() {
    let canvas = Canvas::new()
        .node(1, "PrimitiveNode", json!([99, "fixed"]))
        .node(2, "Number", json!([1]))
        .node(3, "Service", json!(["other", 3, ""]))
        .link(1, 0, 2, "value")
        .link(1, 0, 3, "model.level");
    assert_eq!(canvas.inputs("2")["value"], 99);
}
