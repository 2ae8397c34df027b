//! What node packs do in the browser.

use serde_json::json;

use crate::{Canvas, definitions, lines, pipeline};

#[test]
fn a_getter_yields_what_feeds_its_setter_and_a_missing_model_keeps_its_name() {
    for (setter, getter) in [("SetNode", "GetNode"), ("easy setNode", "easy getNode")] {
        let canvas =
            pipeline(Canvas::new(), 0).with(1, "widgets_values", json!(["wan.safetensors"]));
        let canvas = canvas
            .node(6, setter, json!(["m"]))
            .node(7, getter, json!(["m"]))
            .with(6, "mode", json!(2))
            .link(1, 0, 6, "in")
            .link(7, 0, 4, "model");
        assert_eq!(
            (&canvas.inputs("4")["model"], &canvas.inputs("1")["name"]),
            (&json!(["1", 0]), &json!("wan.safetensors"))
        );
        assert!(
            lines(&comfyui_graph::check(&canvas.convert().unwrap().prompt, &definitions()))
                .contains("wan.safetensors")
        );

        let unset = canvas
            .with(7, "widgets_values", json!(["other"]))
            .convert()
            .map(|it| it.prompt.nodes["4"].inputs.contains_key("model"));
        assert_eq!(
            unset.map_err(|error| error.contains("no easy setNode")),
            if getter == "GetNode" { Ok(false) } else { Err(true) }
        );
    }
}

fn broadcasting() -> Canvas {
    let canvas = Canvas::new()
        .node(1, "Loader", json!([]))
        .node(2, "Anything Everywhere3", json!([]))
        .node(3, "Lora", json!([]));
    canvas
        .node(4, "Loader", json!([]))
        .node(5, "Lora", json!([]))
        .link(1, 0, 2, "anything")
        .link(1, 1, 2, "anything2")
        .link(4, 0, 5, "model")
}

#[test]
fn a_broadcast_reaches_free_inputs_whatever_the_file_lists() {
    let mut stale = broadcasting();
    stale.0["extra"] = json!({"ue_links": [{"downstream": 3, "downstream_slot": 0, "upstream": "4", "upstream_slot": 0}]});
    for canvas in [broadcasting(), stale] {
        assert_eq!(canvas.inputs("3"), json!({"model": ["1", 0], "clip": ["1", 1]}));
        assert_eq!(canvas.inputs("5"), json!({"model": ["4", 0], "clip": ["1", 1]}));
    }
}

#[test]
fn a_tie_gives_no_link_and_a_pattern_breaks_it() {
    let tied = broadcasting().node(6, "Anything Everywhere", json!([])).link(4, 0, 6, "anything");
    assert_eq!(tied.inputs("3"), json!({"clip": ["1", 1]}));
    let settings = json!({"ue_properties": {"version": "7.8", "title_regex": "^(?!Other)"}});
    let patterned = tied.with(6, "properties", settings);
    assert_eq!(patterned.inputs("3")["model"], json!(["4", 0]));
    assert_eq!(patterned.with(3, "title", json!("Other")).inputs("3")["model"], json!(["1", 0]));
}

#[test]
fn lora_rows_are_sent_in_the_servers_spelling() {
    let row = |on, name| json!({"on": on, "lora": name, "strength": 1, "strengthTwo": null});
    let values = json!([{}, {"type": "Header"}, row(true, r"styles\ink.safetensors"), row(false, "b.safetensors"), row(true, "gone.safetensors"), ""]);
    let mut prompt =
        Canvas::new().node(1, "Power Lora Loader (rgthree)", values).convert().unwrap().prompt;
    let warnings = comfyui_graph::mend_loras(&mut prompt, &["styles/ink.safetensors".into()]);

    let inputs = &prompt.nodes["1"].inputs;
    assert_eq!(
        inputs["lora_1"],
        json!({"on": true, "lora": "styles/ink.safetensors", "strength": 1})
    );
    assert_eq!((&inputs["lora_2"]["on"], inputs.len()), (&json!(false), 3));
    assert_eq!(
        warnings.iter().map(|it| it.input.as_deref().unwrap()).collect::<Vec<_>>(),
        ["lora_3"]
    );
}

#[test]
fn a_special_seed_is_drawn_so_that_the_run_can_report_it() {
    let canvas = pipeline(Canvas::new(), 0)
        .node(6, "Seed (rgthree)", json!([-1, "", ""]))
        .link(6, 0, 4, "seed");
    assert_eq!(canvas.plan(json!({})).prompt.nodes["6"].inputs["seed"], 100);
    assert_eq!(
        canvas.with(6, "widgets_values", json!([5])).plan(json!({})).prompt.nodes["6"].inputs["seed"],
        5
    );
}

#[test]
fn a_video_format_brings_inputs_of_its_own() {
    let combine = |values| Canvas::new().node(1, "VHS_VideoCombine", values).inputs("1");
    assert_eq!(
        combine(json!({"format": "video/h264-mp4", "crf": 22, "videopreview": {}})),
        json!({"format": "video/h264-mp4", "crf": 22})
    );
    assert_eq!(combine(json!([8, 0, "a", "video/h264-mp4"]))["crf"], 19);
    assert_eq!(combine(json!({"format": "image/gif", "crf": 22})), json!({"format": "image/gif"}));
}
