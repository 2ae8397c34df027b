//! A real DSH with our package on a home, and the time that the bridge adds to a call.

use std::process::Stdio;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::studio::Studio;
use dsh_wasm_tests::{Home, Served, binary, prompts};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use xtask::{dist, dsh};

use crate::{median, row, timed};

/// It is the older host, which needs no login.
pub async fn start(home: &Home) -> Served {
    let stopwatch = xtask::root().join(xtask::BROWSER_TESTS).join("support/stopwatch.js");
    let patch = json!([{"insert": [{"id": "stopwatch", "name": stopwatch}]}]);
    home.write(home.path().join("cordis.patch.yml"), patch.to_string());
    let command = |words: &[&str]| {
        let mut command = Command::new(dsh::host(dsh::OLD));
        command.args(words).env("DSH_HOME", home.path()).env("DSH_TELEMETRY_DISABLED", "1");
        command.stdout(Stdio::piped()).kill_on_drop(true);
        command
    };
    let package = dist::package(&binary(), &home.workspace()).unwrap();
    assert!(
        command(&["plugin", "--profile", "web", "add"])
            .arg(package)
            .output()
            .await
            .unwrap()
            .status
            .success()
    );
    let mut child = command(&["web", "--no-open", "--port", "0"]).spawn().unwrap();
    let line =
        BufReader::new(child.stdout.as_mut().unwrap()).lines().next_line().await.unwrap().unwrap();
    let origin = line
        .split_whitespace()
        .find(|word| word.starts_with("http://"))
        .unwrap()
        .trim_end_matches('/');
    Served::new(origin, "", child)
}

/// Inside DSH, from its call of the tool to its having the result.
pub async fn call(dsh: &Served, tool: &str, arguments: &Value) -> f64 {
    let request = dsh
        .request(Method::POST, "/stopwatch")
        .json(&json!({"name": tool, "arguments": arguments}));
    let answer: Value = request.send().await.unwrap().json().await.unwrap();
    answer.as_f64().unwrap_or_else(|| panic!("{tool}: {answer}"))
}

pub async fn measure(comfy: &Comfy) {
    let studio = Studio::at(&comfy.url).await;
    let dsh = start(&studio.home).await;
    let listing: fn() -> Value = || json!({"action": "list"});
    let calls = [
        ("A call through the DSH bridge, above MCP", "comfyui_media", listing),
        (
            "A tiny job with its picture, above MCP",
            "comfyui_run",
            || json!({"workflow": prompts::picture()}),
        ),
    ];
    for (index, (measure, tool, arguments)) in calls.into_iter().enumerate() {
        let (mut direct, mut bridged) = (Vec::new(), Vec::new());
        for _ in 0..101 {
            direct.push(timed(studio.mcp.call(tool, arguments())).await.0);
            tokio::time::sleep(std::time::Duration::from_millis(40)).await;
            bridged.push(call(&dsh, tool, &arguments()).await);
            tokio::time::sleep(std::time::Duration::from_millis(40)).await;
        }
        let direct = median(direct);
        row(
            measure,
            median(bridged) - direct,
            "ms",
            &format!("MCP: {direct:.2} ms"),
            (index == 0).then_some(2.0),
        );
    }
}
