//! The commands, as a person or a script uses them.

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::{Finished, Home, assert_contains, component, prompts};
use serde_json::json;
use tokio::io::AsyncWriteExt;

#[tokio::test]
async fn a_derived_command_saves_every_file_and_replaces_none() {
    let comfy = Comfy::take().await;
    let home = Home::warm();
    home.write("flow.json", prompts::picture().to_string());
    let set = format!("comfyui.baseUrl={}", comfy.url);
    let run = [
        "comfyui",
        "run",
        "--file",
        "flow.json",
        "--inputs",
        "1.batch_size=14",
        "2.filename_prefix=007",
        "--out",
        "新 folder",
        "--set",
        &set,
    ];

    assert_contains!(
        home.run(&run).await.ok(),
        "14 images",
        "新 folder/007_00001_.png",
        "007_00014_.png"
    );
    assert_contains!(home.run(&run).await.ok(), "007_00001_ (1).png");
    assert_eq!(std::fs::read_dir(home.workspace().join("新 folder")).unwrap().count(), 28);
    assert_eq!(
        home.run(&["--set", &set, "comfyui", "job", "queue", "--json"]).await.json()["total"],
        0
    );
    assert_contains!(
        home.run(&["comfyui", "run", "--template=txt2img", "--out", "flow.json"]).await.failed(2),
        "Cannot save into"
    );
}

#[tokio::test]
async fn ctrl_c_cancels_the_job() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let child = home
        .command(&["comfyui", "run", "--workflow", &prompts::slow(60.0).to_string()])
        .spawn()
        .unwrap();
    let running = comfy.running().await;
    Home::signal(child.id().unwrap(), "INT");

    let finished = Finished::of(child).await;
    assert_contains!(finished.out, "interrupted");
    finished.failed(130);
    assert_eq!(comfy.outcome(&running).await, "execution_interrupted");
    home.until_no_process().await;
}

#[tokio::test]
async fn help_comes_from_the_schemas_and_bad_usage_exits_with_2() {
    let home = Home::warm();
    assert_contains!(home.run(&["comfyui", "--help"]).await.ok(), "object-info", "Run a workflow");
    assert_contains!(
        home.run(&["comfyui", "job", "--help"]).await.ok(),
        "<ACTION>",
        "--prompt-id",
        "status, wait, cancel"
    );
    let cases: [(&[&str], &str); 8] = [
        (&["call", "comfyui_walk"], "The tools are comfyui_run"),
        (&["call", "comfyui_run", "{"], "must be a JSON object"),
        (&["call", "comfyui_run", "@absent.json"], "absent.json"),
        (&["comfy", "run"], "neither a command nor a plugin (comfyui)"),
        (&["comfyui", "run", "--mode", "later"], "async"),
        (&["comfyui", "run", "--inputs", "text"], "expected key=value"),
        (&["config", "get", "comfyui.nothing"], "config list"),
        (&["config", "set", "comfyui.baseUrl", "127.0.0.1:8188"], "expected an address such as"),
    ];
    for (arguments, message) in cases {
        assert_contains!(home.run(arguments).await.failed(2), message);
    }
}

#[tokio::test]
async fn the_example_plugin_keeps_notes() {
    let home = Home::warm().with(&["--plugin", &component("example")]);
    home.run(&["notes", "add", "--text", "Foxes are red"]).await.ok();
    home.write("note.json", format!("\u{feff}{}\r\n", json!({"text": "猫 are not"})));
    assert_eq!(
        home.run(&["call", "notes_add", "@note.json"]).await.json(),
        json!({"text": "Saved as note 2."})
    );

    let mut child = home.command(&["call", "notes_find", "-"]).spawn().unwrap();
    child.stdin.take().unwrap().write_all(br#"{"query": "FOX"}"#).await.unwrap();
    assert_eq!(Finished::of(child).await.json(), json!({"text": "Foxes are red\n"}));

    let other = Home::warm();
    assert_contains!(
        other.run(&["--plugin", &other.write("a.wasm", "text"), "tools"]).await.failed(1),
        "a.wasm",
        "not a WebAssembly component"
    );
    assert_contains!(
        home.run(&["--plugin", &component("example"), "tools"]).await.failed(1),
        "plugin name notes is taken"
    );
}
