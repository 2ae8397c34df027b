//! One user's way through every route and every action of every tool.

use std::fs;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::studio::{Studio, column, encoded, png};
use dsh_wasm_tests::{Home, assert_contains, eventually, prompts, shared};
use reqwest::Method;
use serde_json::{Value, json};

/// Such as `GET assets`, for each row of the tables of routes in a page.
fn routes_in(page: &str) -> Vec<String> {
    let rows = page.lines().filter_map(|line| line.strip_prefix("| ")?.split_once('`'));
    let rows =
        rows.filter(|(methods, _)| methods.starts_with("GET") || methods.starts_with("POST"));
    let routes = rows.flat_map(|(methods, rest)| {
        let route = rest.split('`').next().unwrap().replace("<name>", "dsh-comfyui-presets-1.zip");
        methods.split(',').map(move |method| format!("{} {route}", method.trim()))
    });
    routes.collect()
}

#[tokio::test]
async fn every_route_and_every_action_works() {
    let comfy = Comfy::take().await;
    let home = Home::warm();
    let opener = home.write("bin/xdg-open", "#!/bin/sh\nprintf %s \"$1\" > \"$0.log\"\n");
    fs::set_permissions(&opener, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let path =
        format!("{}:{}", home.workspace().join("bin").display(), std::env::var("PATH").unwrap());
    let home = home.with_variable("PATH", &path);
    home.set("comfyui.baseUrl", &comfy.url).await;
    let studio = Studio::on(home).await;

    studio.get("ping").await;
    let output = studio.post("test", json!({})).await["proposedOutputDir"].take();
    assert_eq!(output, comfy.path("output").to_str().unwrap());
    studio
        .post("config", json!({"patch": {"outputDir": output, "comfyuiDirs": ["/opt/ComfyUI"]}}))
        .await;
    assert_eq!(
        studio.get("config").await["skillsRoot"],
        studio.home.data("skills").to_str().unwrap()
    );
    let mut events = studio.send(Method::GET, "events", "").await;
    assert_contains!(
        String::from_utf8_lossy(&events.chunk().await.unwrap().unwrap()),
        "event: reset"
    );

    let id = canvases(&studio, &comfy).await;
    editing(&studio, &id).await;
    let job = library(&studio, &id).await;
    packs(&studio, &id).await;
    eventually("the folder is opened", async || {
        fs::read_to_string(format!("{opener}.log")).is_ok_and(|it| it.contains("/skills/walk-"))
    })
    .await;
    presets(&studio, &id).await;
    inputs(&studio).await;
    jobs(&studio, &job).await;

    let mut expected = routes_in(include_str!("../../docs/routes.md"));
    assert!(expected.len() > 40);
    expected.extend(
        shared("specs/comfyui.md")
            .iter()
            .flat_map(|spec| routes_in(&fs::read_to_string(spec).unwrap())),
    );
    for tool in studio.mcp.client.list_all_tools().await.unwrap() {
        let actions = tool.input_schema["properties"]["action"]["enum"]
            .as_array()
            .cloned()
            .unwrap_or(vec!["".into()]);
        expected.extend(
            actions
                .iter()
                .map(|it| format!("{} {}", &tool.name["comfyui_".len()..], it.as_str().unwrap())),
        );
    }
    expected.retain(|it| !studio.used.lock().unwrap().contains(it));
    assert_eq!(expected, [""; 0]);
}

async fn canvases(studio: &Studio, comfy: &Comfy) -> String {
    let canvas: Value = serde_json::from_str(include_str!("../canvases/subgraph.json")).unwrap();
    comfy.save_canvas("walk.json", &canvas);
    assert_contains!(
        column(&studio.get("comfy-workflows").await["workflows"], "name"),
        "walk.json"
    );
    assert_eq!(studio.get("comfy-workflows?file=walk.json").await["workflow"], canvas);
    assert_eq!(
        studio.get("comfy-workflows/analyze?file=walk.json").await["analysis"]["bypassedCount"],
        1
    );
    assert_eq!(studio.post("convert", json!({ "workflow": canvas })).await["problems"], json!([]));
    let extracted = studio
        .tool("workflow", json!({"action": "extract", "canvas": "walk", "mode": "main"}))
        .await
        .ok();
    assert_eq!(extracted.structured["name"], "walk · main flow");
    let saved = studio
        .post("comfy-workflows/extract", json!({"file": "walk.json", "mode": "all"}))
        .await["saved"]
        .take();
    assert_contains!(
        studio.tool("object_info", json!({"workflows": "saved"})).await.ok().text,
        "walk.json"
    );
    saved[0]["id"].as_str().unwrap().into()
}

async fn editing(studio: &Studio, id: &str) {
    assert_eq!(column(&studio.get("workflows/summaries").await["workflows"], "id")[0], id);
    let item = studio.get(&format!("workflows/item?id={id}")).await;
    assert_contains!(column(&item["parameters"], "name"), "prompt", "steps");
    let asked = json!({"id": id, "parameters": {"steps": 0}});
    assert_contains!(studio.post("workflows/check", asked).await["problems"]["steps"], "range");
    let canvas = include_str!("../canvases/subgraph.json");
    let brought = studio.post_bytes("workflows/import/file?name=a.json", canvas).await;
    assert_eq!(
        column(&brought["drawing"]["nodes"], "active"),
        json!([true, false, true, true, true])
    );
}

async fn library(studio: &Studio, id: &str) -> String {
    let act = async |action: &str, id: &str| {
        studio.tool("workflow", json!({"action": action, "id": id})).await.ok()
    };
    let listed =
        studio.tool("workflow", json!({"action": "list", "query": "WALK"})).await.ok().structured;
    assert_eq!(column(&listed["workflows"], "name"), json!(["walk", "walk · main flow"]));
    assert_eq!(listed["env"]["comfyuiDirs"], json!(["/opt/ComfyUI"]));
    assert_eq!(listed["comfyuiWorkflows"][0]["derived"][1]["libraryId"], id);
    assert_eq!(act("get", "walk").await.structured["workflow"]["10:6"]["inputs"]["text"], "a fox");
    assert_eq!(act("refresh", id).await.structured["changed"], json!([]));
    assert_eq!(
        studio.post("workflows/refresh-params", json!({ "id": id })).await["changed"],
        json!([])
    );
    let asked =
        json!({"classType": "SaveAudioAdvanced", "inputKey": "format", "parentValue": "mp3"});
    assert_eq!(
        studio.post("workflows/input-options", asked).await["child"]["childInputKey"],
        "format.quality"
    );

    let other = studio.add("other", prompts::picture()).await;
    studio.post("workflows/delete", json!({ "id": other })).await;
    assert_eq!(studio.get("workflows/versions").await["versions"][0]["name"], "other");
    studio.post("workflows/restore", json!({ "id": other })).await;
    studio.tool("workflow", json!({"action": "save", "id": other, "name": "renamed"})).await.ok();
    act("delete", "renamed").await;
    assert_eq!(act("versions", &other).await.structured["total"], 3);
    assert_eq!(act("restore", &other).await.structured["name"], "renamed");
    assert_eq!(studio.get("workflows").await["total"], 3);

    let queued = studio.post("workflows/run", json!({ "id": other })).await;
    assert_eq!(
        studio
            .tool("job", json!({"action": "wait", "promptId": queued["promptId"]}))
            .await
            .ok()
            .status(),
        "completed"
    );
    studio.run(id, json!({"prompt": "a walking fox"})).await.ok().prompt_id().into()
}

async fn packs(studio: &Studio, id: &str) {
    let act = async |mut arguments: Value| {
        arguments["workflow_id"] = id.into();
        studio.tool("skill", arguments).await.ok().structured
    };
    assert_eq!(studio.get(&format!("workflows/skill?id={id}")).await["enabled"], false);
    act(json!({"action": "enable"})).await;
    act(json!({"action": "write", "path": "notes/a.md", "content": "one\n\n"})).await;
    act(json!({"action": "append", "path": "notes/a.md", "content": "two"})).await;
    assert_eq!(
        act(json!({"action": "rename", "path": "notes/a.md", "to": "b.md"})).await["path"],
        "notes/b.md"
    );
    assert_eq!(act(json!({"action": "read", "path": "notes/b.md"})).await["content"], "one\n\ntwo");
    assert_eq!(act(json!({"action": "mkdir", "name": "空"})).await["path"], "空/");
    act(json!({"action": "delete", "path": "notes/b.md"})).await;
    act(json!({"action": "require", "required": true})).await;
    assert_eq!(act(json!({"action": "list"})).await["dirs"], json!(["notes", "空"]));
    assert_contains!(
        studio.tool("workflow", json!({"action": "skill", "id": id})).await.ok().text,
        "<skill_instructions>",
        "- `prompt`"
    );

    studio.pack(id, json!({"action": "mkdir", "name": "docs"})).await;
    studio.pack(id, json!({"action": "write", "path": "docs/a.md", "content": "a"})).await;
    studio.pack(id, json!({"action": "rename", "path": "docs/a.md", "to": "notes/a.md"})).await;
    studio.pack(id, json!({"action": "delete", "path": "notes/a.md"})).await;
    assert_eq!(
        studio.pack(id, json!({"action": "require", "required": false})).await["required"],
        false
    );
    let imported = studio
        .post_bytes(&format!("workflows/skill/import?id={id}&name=a.png"), png(8, 8, 0))
        .await;
    assert_eq!(imported["path"], "assets/a.png");
    let raw = format!("workflows/skill/raw?id={id}&path=assets/a.png");
    assert_eq!(studio.bytes(&raw).await, png(8, 8, 0));
    assert_eq!(studio.send(Method::HEAD, &raw, "").await.headers()["content-type"], "image/png");
    studio.post("workflows/skill/reveal", json!({ "id": id })).await;
}

async fn presets(studio: &Studio, id: &str) {
    assert_eq!(studio.get("workflows/export/last").await["last"], Value::Null);
    let response = studio
        .send(Method::POST, "workflows/export", format!("ids={id}&ids={id}&ids=absent"))
        .await;
    let last = studio.get("workflows/export/last").await["last"].take();
    assert_eq!(
        (&last["names"], &last["warnings"]),
        (&json!(["walk"]), &json!(["There is no workflow absent."]))
    );
    assert_contains!(
        response.headers()["content-disposition"].to_str().unwrap(),
        last["filename"].as_str().unwrap()
    );
    assert_eq!(
        last["filename"].as_str().unwrap().len(),
        "dsh-comfyui-presets-YYYYMMDD-HHMMSS-mmm.zip".len()
    );
    let download = format!("workflows/export/dsh-comfyui-presets-1.zip?ids={id}");
    let zip = studio.bytes(&download).await;
    assert_eq!(zip, studio.bytes(&download).await);
    let analysis =
        studio.post_bytes("workflows/import/analyze", zip.clone()).await["analysis"].take();
    assert_eq!(analysis["workflows"][0]["skill"]["fileCount"], 2);
    let imported = studio.post_bytes("workflows/import/apply?select=0", zip).await;
    assert_eq!(imported["results"][0]["newName"], "walk（导入）");
}

async fn inputs(studio: &Studio) {
    let name = studio.upload("walk.png", "", &png(9, 9, 1)).await["name"].take();
    let hash = "ab".repeat(32);
    studio.post("media-hash", json!({"hash": hash, "name": name})).await;
    assert_eq!(studio.post("media-lookup", json!({ "hash": hash })).await["name"], name);
    studio.post("media-size", json!({"name": name, "width": 9.6, "height": 7})).await;
    studio
        .post("current-image", json!({"name": name, "kind": "image", "source": "imported"}))
        .await;
    assert_eq!(studio.get("loadarea").await["current"]["width"], 10);
    studio.home.write("in.png", png(9, 9, 2));
    let uploaded =
        studio.tool("media", json!({"action": "upload", "file": "in.png"})).await.ok().structured;
    let listed =
        studio.tool("media", json!({"action": "list", "inputs": true, "query": "in_"})).await.ok();
    assert_contains!(listed.text, uploaded["name"].as_str().unwrap());
}

async fn jobs(studio: &Studio, job: &str) {
    let act = async |action: &str, id: &str| {
        studio.tool("job", json!({"action": action, "promptId": id})).await.ok()
    };
    let media = studio.get(&format!("jobs/media?promptId={job}")).await["media"][0].take();
    let file = media["url"].as_str().unwrap().strip_prefix("/comfyui/").unwrap();
    assert!(studio.send(Method::HEAD, file, "").await.status().is_success());
    let thumbnail =
        studio.bytes(media["thumbnail"].as_str().unwrap().strip_prefix("/comfyui/").unwrap()).await;
    assert_eq!(image::load_from_memory(&thumbnail).unwrap().width(), 64);
    assert_eq!(
        studio.tool("media", json!({"action": "view", "name": job})).await.ok().images.len(),
        1
    );
    studio
        .tool("media", json!({"action": "save", "name": media["name"], "to": "out/fox.png"}))
        .await
        .ok();
    assert_eq!(
        fs::read(studio.home.workspace().join("out/fox.png")).unwrap(),
        studio.bytes(file).await
    );

    assert_eq!(act("status", job).await.status(), "completed");
    assert_eq!(
        studio.get("jobs?status=completed&limit=1").await["jobs"][0]["workflowName"],
        "walk"
    );
    assert_eq!(studio.get("queue").await["tracked"][0]["promptId"], job);
    assert_eq!(studio.get(&format!("assets?query={}", encoded("walk fox"))).await["total"], 1);
    assert_eq!(studio.post("assets/delete", json!({ "promptId": job })).await["deleted"], 1);

    let slow =
        studio.tool("run", json!({"workflow": prompts::slow(60.0), "mode": "async"})).await.ok();
    assert_contains!(act("queue", "").await.text, slow.prompt_id());
    assert_eq!(act("cancel", slow.prompt_id()).await.status(), "interrupted");
    let rerun =
        json!({"action": "rerun", "promptId": slow.prompt_id(), "parameters": {"3.seconds": 0}});
    assert_eq!(studio.tool("job", rerun).await.ok().status(), "completed");
    act("free", "").await;
    studio
        .post("jobs/actions", json!({"action": "free", "unloadModels": false, "freeMemory": false}))
        .await;
}
