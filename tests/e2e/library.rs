//! Saving, extracting and running the library's workflows.

use std::fs;

use dsh_wasm_tests::assert_contains;
use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::prompts::{self, node};
use dsh_wasm_tests::studio::{Studio, column, encoded, png};
use serde_json::{Value, json};

/// Two flows that save a picture, the first in a group, and one that saves nothing.
fn three_flows() -> Value {
    let source = |id: u8, link: u8| json!({"id": id, "type": "EmptyImage", "pos": [id as u32 * 100, 0], "outputs": [{"links": [link]}], "widgets_values": [8, 8, 1, id]});
    let sink = |id: u8, class: &str, input: &str, link: u8| json!({"id": id, "type": class, "pos": [id as u32 * 100, 0], "inputs": [{"name": input, "link": link}], "widgets_values": (class == "SaveImage").then_some(["flows"])});
    json!({
        "nodes": [source(1, 1), sink(2, "SaveImage", "images", 1), source(3, 2), sink(4, "ImageInvert", "image", 2), source(5, 3), sink(6, "SaveImage", "images", 3), source(7, 9)],
        "links": [[1, 1, 0, 2, 0, "IMAGE"], [2, 3, 0, 4, 0, "IMAGE"], [3, 5, 0, 6, 0, "IMAGE"]],
        "groups": [{"title": "夜", "bounding": [50, -50, 100, 100]}],
    })
}

#[tokio::test]
async fn a_canvas_in_a_folder_is_listed_with_its_date_and_split_around_a_bad_flow() {
    let comfy = Comfy::take().await;
    let name = "人像/夜景 1.json";
    comfy.save_canvas(name, &three_flows());
    let old = Gateway::http(&comfy.url, |head| {
        if head.uri.path().contains("/v2/") {
            Action::Answer(404, String::new())
        } else {
            Action::Pass
        }
    })
    .await;
    let studio = Studio::at(&old.url).await;
    let listed = async || {
        studio.get("comfy-workflows").await["workflows"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == name)
            .unwrap()
            .clone()
    };
    let age = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
        - listed().await["modified"].as_f64().unwrap();
    assert!((-1.0..3600.0).contains(&age), "{age}");
    let analysis =
        studio.get(&format!("comfy-workflows/analyze?file={}", encoded(name))).await["analysis"]
            .take();
    assert_eq!((&analysis["mode"], &analysis["isolated"][0]["id"]), (&json!("multi"), &json!("7")));

    assert_contains!(
        studio.tool("workflow", json!({"action": "extract", "canvas": name})).await.error(),
        "Ask the user",
        "flow 3"
    );
    let split =
        studio.post("comfy-workflows/extract", json!({"file": name, "mode": "split"})).await;
    assert_eq!(column(&split["saved"], "name"), json!(["夜景 1 · 分量1（夜）", "夜景 1 · 分量3"]));
    assert_contains!(split["warnings"], "分量2 was not extracted", "no output node");
    let all = studio
        .post("comfy-workflows/extract?lang=en", json!({"file": name, "mode": "all"}))
        .await["saved"][0]
        .take();
    assert_eq!(
        (all["workflow"].as_object().unwrap().len(), &all["parameters"][0]["label"]),
        (6, &json!("Width"))
    );
    assert_eq!(listed().await["derived"].as_array().unwrap().len(), 3);
    assert_eq!(studio.run("夜景 1 · 分量3", json!({})).await.ok().structured["summary"], "1 image");

    let mut idle = three_flows();
    idle["nodes"].as_array_mut().unwrap().retain(|node| node["type"] != "SaveImage");
    comfy.save_canvas("idle.json", &idle);
    studio
        .refused(422, "comfy-workflows/extract", json!({"file": "idle.json", "mode": "all"}))
        .await;
}

#[tokio::test]
async fn the_library_works_while_the_canvases_cannot_be_listed() {
    let comfy = Comfy::take().await;
    let broken = Gateway::http(&comfy.url, |head| {
        if head.uri.path().contains("userdata") {
            Action::Answer(500, String::new())
        } else {
            Action::Pass
        }
    })
    .await;
    let studio = Studio::at(&broken.url).await;
    assert_contains!(studio.refused(200, "comfy-workflows", None).await, "500");
    let id = studio.add("a", prompts::picture()).await;
    let listed = studio.tool("workflow", json!({"action": "list"})).await.ok().structured;
    assert_eq!(
        (&listed["workflows"][0]["id"], &listed["comfyuiWorkflows"]),
        (&json!(id), &json!([]))
    );
    studio.run(&id, json!({})).await.ok();
    assert_eq!(studio.get("assets").await["total"], 1);
}

#[tokio::test]
async fn a_saved_canvas_keeps_its_braces_and_goes_along_with_each_runs_values() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let mut canvas: Value =
        serde_json::from_str(include_str!("../canvases/subgraph.json")).unwrap();
    canvas["definitions"]["subgraphs"][0]["nodes"][0]["widgets_values"][0] =
        "{dull|dull} colours".into();
    let parameters = json!({"prompt": "a hen", "KSampler.cfg": 3});
    let saved = studio
        .tool(
            "workflow",
            json!({"action": "save", "name": "Hen", "workflow": canvas, "parameters": parameters}),
        )
        .await
        .ok();
    assert_contains!(
        saved.text,
        r#"negative_prompt = "{dull|dull} colours""#,
        "cfg = 3 (float",
        "random unless given"
    );
    assert_contains!(
        studio
            .tool("workflow", json!({"action": "save", "name": "Hen", "workflow": canvas}))
            .await
            .error(),
        "pass id"
    );

    let sent = async |parameters| {
        comfy.ended(studio.run("hen", parameters).await.ok().prompt_id()).await["prompt"].take()
    };
    let (first, second) = (sent(json!({})).await, sent(json!({"cfg": "4.5"})).await);
    assert_eq!(first[2]["10:5"]["inputs"]["text"], "dull colours");
    assert!(first[2]["4"]["inputs"]["filename_prefix"].as_str().unwrap().starts_with("canvas/20"));
    assert_ne!(first[2]["10:8"]["inputs"]["seed"], second[2]["10:8"]["inputs"]["seed"]);

    // What ComfyUI would make of the canvas inside the picture is what ran.
    studio
        .tool(
            "workflow",
            json!({"action": "save", "id": "Hen", "parameters": {"negative_prompt": "grey"}}),
        )
        .await
        .ok();
    let third = sent(json!({"cfg": 5})).await;
    let reopened = studio
        .post("convert", json!({"workflow": third[3]["extra_pnginfo"]["workflow"]}))
        .await["prompt"]
        .take();
    assert_eq!(reopened["10:5"]["inputs"]["text"], "grey");
    for (id, input) in [("10:6", "text"), ("10:8", "seed")] {
        assert_eq!(reopened[id]["inputs"][input], third[2][id]["inputs"][input]);
    }
    assert_eq!(reopened["10:8"]["inputs"]["cfg"].as_f64(), Some(5.0));
}

#[tokio::test]
async fn values_are_converted_or_refused_and_a_seed_keeps_all_its_bits() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let mut workflow = prompts::sampled("a fox");
    workflow["3"]["inputs"]["seed"] = (u64::MAX - 1).into();
    let expose = json!([{"nodeId": "3", "inputKey": "sampler_name"}]);
    let own = studio
        .post("workflows/recognize", json!({"workflow": workflow, "expose": expose}))
        .await["parameters"]
        .take();
    let mut parameters = studio
        .post("workflows/recognize", json!({"workflow": workflow, "parameters": own}))
        .await["parameters"]
        .take();
    assert_eq!(
        column(&parameters, "name"),
        json!(["sampler_name", "prompt", "negative_prompt", "seed", "width", "height", "steps"])
    );
    assert_eq!(
        (&parameters[0], &parameters[1]["label"], &parameters[1]["default"]),
        (&own[0], &json!("提示词"), &json!("a fox"))
    );
    parameters[3]["random"] = false.into();
    let saved = json!({"name": "fox", "workflow": workflow, "parameters": parameters, "tags": ["文生图", " ", "文生图"]});
    let id = studio.post("workflows", saved).await["workflow"]["id"].take();
    assert_contains!(
        studio.tool("workflow", json!({"action": "list"})).await.ok().text,
        "[文生图]",
        "steps = 2 (int"
    );

    let zip = studio
        .bytes(&format!("workflows/export/dsh-comfyui-presets-1.zip?ids={}", id.as_str().unwrap()))
        .await;
    studio.post_bytes("workflows/import/apply?select=0&lang=en", zip).await;
    let answer = studio.run("fox (imported)", json!({"steps": "1", "width": 63.6})).await.ok();
    let sent = comfy.ended(answer.prompt_id()).await["prompt"][2].take();
    assert_eq!(
        [
            &sent["3"]["inputs"]["seed"],
            &sent["3"]["inputs"]["steps"],
            &sent["5"]["inputs"]["width"]
        ],
        [u64::MAX - 1, 1, 64]
    );

    let history = comfy.get("/history").await;
    assert_contains!(
        studio
            .run("fox", json!({"steps": "many", "promt": "a", "sampler_name": "eular"}))
            .await
            .error(),
        r#"steps: "many" is not a number"#,
        "no parameter promt. The parameters are sampler_name, prompt",
        "not one of the allowed options",
        "refresh",
    );
    studio.tool("workflow", json!({"action": "run", "id": "fox", "mode": "split"})).await.error();
    studio.refused(400, "workflows/run", json!({"id": id, "parameters": {"promt": "a"}})).await;
    assert_contains!(
        studio.refused(502, "workflows/run", json!({"id": id, "parameters": {"width": 1}})).await,
        "input width"
    );
    studio.refused(404, "workflows/run", json!({"id": "absent"})).await;
    assert_eq!((comfy.queue().await.len(), comfy.get("/history").await), (0, history));
}

#[tokio::test]
async fn refresh_takes_new_options_and_reports_a_server_that_is_away() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let id = studio.add("scaled", prompts::scaled()).await;
    studio.upload("refreshed.png", "", &png(8, 8, 3)).await;
    let refreshed = studio.post("workflows/refresh-params", json!({ "id": id })).await;
    assert_eq!(
        (&refreshed["changed"], &refreshed["parameters"][2]["default"]),
        (&json!(["image"]), &json!("unset.png"))
    );
    assert_contains!(refreshed["parameters"][2]["options"], "refreshed.png");

    studio
        .post("config", json!({"patch": {"baseUrl": dsh_wasm_tests::studio::nowhere().await}}))
        .await;
    studio.refused(502, "workflows/refresh-params", json!({ "id": id })).await;
    assert_contains!(
        studio.tool("workflow", json!({"action": "refresh", "id": id})).await.error(),
        "ComfyUI at"
    );
    let offline = studio.post("workflows/recognize", json!({"workflow": prompts::scaled()})).await;
    assert_eq!(column(&offline["parameters"], "upload"), json!([null, null, "image"]));
}

#[tokio::test]
async fn a_save_keeps_what_it_does_not_name_and_can_be_undone() {
    let studio = Studio::offline().await;
    let stored = json!([{"id": "a", "name": "one", "workflow": prompts::picture(), "tags": ["t"], "theirs": 1, "skillDir": "one-a", "requireSkill": true}, 7]);
    studio.home.write_data("workflows.json", format!("\u{feff}{stored:#}").replace('\n', "\r\n"));
    let mut second = prompts::picture();
    second["1"]["_meta"] = json!({"title": "t", "colour": "red"});
    let saved = studio.post("workflows", json!({"id": "a", "name": " ", "workflow": second})).await
        ["workflow"]
        .take();
    assert_eq!(saved["name"], "unnamed-workflow");
    assert!(
        ["tags", "theirs", "skillDir", "requireSkill"]
            .iter()
            .all(|key| saved[key] == stored[0][key])
    );
    let text = fs::read_to_string(studio.home.data("workflows.json")).unwrap();
    assert_eq!(text, format!("{:#}\n", json!([saved, 7])));
    assert_contains!(studio.get("workflows").await["problems"], "Item 2 of", "workflows.json");

    assert_eq!(studio.post("workflows/restore", json!({"id": "a"})).await["workflow"], stored[0]);
    assert_eq!(
        studio.post("workflows/restore", json!({"id": "a", "version": 2})).await["workflow"]["workflow"],
        second
    );
    for (wrong, reason) in [
        (json!({"id": "b", "workflow": second}), "no workflow with the id b"),
        (json!({"workflow": {"1": node("", json!({}))}}), "class_type"),
        (json!({"name": "猫".repeat(81), "workflow": second}), "81 characters"),
        (json!({"workflow": second, "parameters": [{"name": "a"}]}), "Parameter 1"),
    ] {
        assert_contains!(studio.refused(400, "workflows", wrong).await, reason);
    }
    studio.add("unnamed-workflow", second).await;
    assert_contains!(
        studio.tool("workflow", json!({"action": "get", "id": "unnamed-workflow"})).await.error(),
        "Use an id: a, "
    );
}

#[tokio::test]
async fn every_answer_about_a_large_library_is_bounded_and_can_be_paged() {
    let studio = Studio::offline().await;
    let options: Vec<_> = (0..5000).map(|number| format!("voice {number}.wav")).collect();
    let parameter = json!({"id": "p", "name": "voice", "type": "string", "nodeId": "1", "inputKey": "v", "default": "长".repeat(5000), "options": options});
    let workflows = (0..60).map(|number| json!({"id": format!("id{number}"), "name": format!("Flow {number}"), "description": "说明".repeat(1000), "workflow": prompts::picture(), "parameters": [parameter]}));
    studio.home.write_data("workflows.json", workflows.collect::<Value>().to_string());
    let (mut offset, mut names) = (0, Vec::new());
    while offset < 60 {
        let page = studio.tool("workflow", json!({"action": "list", "offset": offset})).await.ok();
        assert!(page.text.len() < 16_000 && page.structured.to_string().len() < 24_000);
        names.extend(column(&page.structured["workflows"], "name").as_array().cloned().unwrap());
        offset = names.len();
        assert_eq!(page.text.contains(&format!("pass offset {offset}.")), offset < 60);
    }
    names.dedup();
    assert_eq!(names.len(), 60);
    assert_eq!(
        studio
            .tool("workflow", json!({"action": "list", "query": "flow 59"}))
            .await
            .ok()
            .structured["total"],
        1
    );

    let mut whole = String::new();
    for offset in (0..120_000).step_by(40_000) {
        whole += studio
            .tool("workflow", json!({"action": "get", "id": "id1", "offset": offset}))
            .await
            .ok()
            .structured["part"]
            .as_str()
            .unwrap();
    }
    assert_eq!(serde_json::from_str::<Value>(&whole).unwrap()["parameters"][0], parameter);
}
