//! Our prompts beside those of ComfyUI's real frontend.

use std::fs;
use std::path::{Path, PathBuf};

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::Gateway;
use dsh_wasm_tests::{Home, Served, assert_contains, compare, scratch, shared};
use serde_json::{Value, json};

fn read(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Each canvas below `folder`, with the frontend's prompt for it.
fn cases(folder: &Path) -> Vec<(PathBuf, PathBuf)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let case = |path: PathBuf| match path.to_str().unwrap().strip_suffix(".graph.json") {
        Some(stem) => vec![(path.clone(), format!("{stem}.prompt.json").into())],
        None if path.is_dir() => cases(&path),
        None => Vec::new(),
    };
    paths.flat_map(case).collect()
}

async fn prompt_of(served: &Served, canvas: &Path) -> Value {
    let mut answer: Value =
        served.convert(&fs::read_to_string(canvas).unwrap()).await.json().await.unwrap();
    assert_eq!(answer["ok"], true, "{}: {answer}", canvas.display());
    answer["prompt"].take()
}

#[tokio::test]
async fn the_corpus_is_equal_under_its_own_comparison() {
    const COMPARE: &str = "import compare, json, sys
info = json.load(open('object_info.json', encoding='utf-8'))
for name, expected, actual in json.load(open(sys.argv[1], encoding='utf-8')):
    for line in compare.differences(info, expected, actual): print(name, line)";
    let Some(corpus) = shared("corpus") else { return };
    let server = Gateway::definitions(read(&corpus.join("object_info.json"))).await;
    let home = Home::at(&server.url).await;
    let (served, mut results) = (home.serve().await, Vec::new());
    for (canvas, expected) in cases(&corpus.join("cases")) {
        results.push(json!([canvas, read(&expected), prompt_of(&served, &canvas).await]));
    }
    assert_eq!(results.len(), 1126);

    let results = home.write("results.json", json!(results).to_string());
    let compared = xtask::comfyui::python()
        .args(["-B", "-c", COMPARE, &results])
        .current_dir(corpus)
        .output()
        .unwrap();
    assert!(compared.status.success(), "{}", String::from_utf8_lossy(&compared.stderr));
    assert_eq!(String::from_utf8_lossy(&compared.stdout), "");
}

/// `FRONTEND_SEED` and `FRONTEND_CASES` make a longer run.
#[tokio::test]
async fn templates_edited_at_random_in_the_real_frontend_convert_alike() {
    let comfy = Comfy::take().await;
    let setting = |name, default: &str| std::env::var(name).unwrap_or(default.into());
    let (folder, count) = (scratch(), setting("FRONTEND_CASES", "60"));
    let mut editing = xtask::npm(
        xtask::BROWSER_TESTS,
        &[
            "run",
            "--silent",
            "cases",
            "--",
            "--url",
            &comfy.url,
            "--seed",
            &setting("FRONTEND_SEED", "2"),
            "--count",
            &count,
        ],
    );
    xtask::run(
        editing
            .arg("--templates")
            .arg(xtask::comfyui::templates().unwrap())
            .arg("--out")
            .arg(folder.path()),
    )
    .unwrap();

    let home = Home::at(&comfy.url).await;
    let (served, object_info, cases) =
        (home.serve().await, comfy.get("/object_info").await, cases(folder.path()));
    assert_eq!(cases.len().to_string(), count);
    let mut found = Vec::new();
    for (canvas, expected) in cases {
        let differences = compare::differences(
            &object_info,
            &read(&expected),
            &prompt_of(&served, &canvas).await,
        );
        found.extend(
            differences
                .into_iter()
                .map(|line| format!("{}: {line}", canvas.file_name().unwrap().display())),
        );
    }
    assert!(
        found.is_empty(),
        "the cases are in {}:\n{}",
        folder.keep().display(),
        found.join("\n")
    );
}

#[tokio::test]
async fn the_route_gives_a_prompt_with_its_problems_and_refuses_what_is_no_workflow() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let served = home.serve().await;
    let canvas =
        include_str!("../canvases/subgraph.json").replace("noise.safetensors", "noize.safetensors");

    let answer: Value =
        served.convert(&format!("{canvas}, \"mode\": \"split\"")).await.json().await.unwrap();
    assert_eq!(
        (&answer["prompt"]["10:6"]["inputs"]["text"], &answer["warnings"]),
        (&json!("a fox"), &json!([]))
    );
    assert_contains!(answer["problems"][0]["message"], "allowed options: noise.safetensors");
    assert_eq!(
        (&answer["extracted"][0]["prompt"], &answer["analysis"]["bypassedCount"]),
        (&answer["prompt"], &json!(1))
    );

    for (workflow, message) in [
        ("{\"nodes\": [\n{]}", "line 2 column 2"),
        ("[]", "has no nodes"),
        ("{\"nodes\": [{\"inputs\": 1}]}", "damaged"),
    ] {
        let refused = served.convert(workflow).await;
        assert_eq!(refused.status(), 400);
        assert_contains!(refused.text().await.unwrap(), message);
    }
}

#[tokio::test]
async fn a_hundred_megabytes_of_definitions_fit_the_memory_cap() {
    let server = Gateway::definitions(dsh_wasm_tests::prompts::huge_object_info()).await;
    let home = Home::at(&server.url).await;
    let mcp = home.mcp().await;
    assert_eq!(
        mcp.call("comfyui_object_info", json!({"search": "loader 2699"})).await.ok().structured["total"],
        2700
    );
    assert_contains!(
        mcp.call("comfyui_object_info", json!({"class_type": "Loader7"})).await.ok().text,
        "of 1000"
    );
    let canvas = json!({"nodes": [{"id": 1, "type": "Loader7", "widgets_values": [r"models\a rather long file name 999.sft"]}]});
    let planned = mcp.call("comfyui_run", json!({"workflow": canvas, "dry_run": true})).await.ok();
    assert_eq!(planned.structured["ok"], true, "{}", planned.text);
}

#[tokio::test]
async fn file_names_find_a_node_by_the_title_that_the_editor_shows() {
    let comfy = Comfy::take().await;
    let prefix = async |locale: Value, title: &str| {
        comfy.post("/settings/Comfy.Locale", locale).await;
        let canvas = json!({"links": [], "nodes": [
            {"id": 1, "type": "KSampler", "widgets_values": [7, "fixed"]},
            {"id": 2, "type": "SaveImage", "widgets_values": [format!("%{title}.seed%")]},
        ]});
        let home = Home::at(&comfy.url).await;
        let converted: Value =
            home.serve().await.convert(&canvas.to_string()).await.json().await.unwrap();
        converted["prompt"]["2"]["inputs"]["filename_prefix"].clone()
    };
    assert_eq!(prefix(json!("zh"), "K采样器").await, "7");
    assert_eq!(prefix(json!("en"), "K采样器").await, "%K采样器.seed%");
}

#[tokio::test]
async fn a_viewport_sends_the_camera_that_the_canvas_keeps() {
    let comfy = Comfy::take().await;
    let camera =
        json!({"Camera Config": {"fov": 50, "state": {"position": {"x": 1, "y": 2, "z": 3}}}});
    let node = json!({"id": 1, "type": "Preview3DAdvanced", "properties": camera, "widgets_values": ["", 8, 8]});
    let home = Home::at(&comfy.url).await;
    let canvas = json!({"links": [], "nodes": [node]}).to_string();
    let converted: Value = home.serve().await.convert(&canvas).await.json().await.unwrap();
    let sent = &converted["prompt"]["1"]["inputs"]["viewport_state"]["camera_info"];
    assert_eq!([&sent["fov"], &sent["position"]["z"], &sent["zoom"]], [50, 3, 1]);
}
