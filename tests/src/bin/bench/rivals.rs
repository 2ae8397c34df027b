//! The rivals' MCP servers, and the quickest way to run a job with each.

use std::process::Stdio;
use std::time::Duration;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::{Mcp, scratch};
use serde_json::{Value, json};
use tokio::process::Command;
use xtask::rivals::Rival;

pub async fn start(rival: Rival, comfy: &Comfy) -> Mcp {
    let mut command = Command::from(rival.server(&comfy.url));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    Mcp::over_stdio(command, Vec::new()).await
}

/// Neither fetches the picture. `pause` is between polls, for the one that is quickest if polled.
pub async fn run(rival: Rival, mcp: &Mcp, workflow: Value, pause: Duration) {
    if rival == Rival::Pypi {
        let folder = scratch();
        let path = folder.path().join("workflow.json");
        std::fs::write(&path, workflow.to_string()).unwrap();
        return assert!(
            mcp.call("run_workflow", json!({ "workflow_path": path }))
                .await
                .ok()
                .text
                .contains("completed")
        );
    }
    let queued =
        mcp.call("enqueue_workflow", json!({"action": "enqueue", "workflow": workflow})).await.ok();
    let asked = json!({"action": "list", "prompt_id": serde_json::from_str::<Value>(&queued.text).unwrap()["prompt_id"]});
    while !mcp.call("get_history", asked.clone()).await.text.contains("Completed: true") {
        tokio::time::sleep(pause).await;
    }
}

/// Each rival's figure as text, and the best of them.
pub fn beside(figures: &[(Rival, f64)], unit: &str) -> (String, f64) {
    let texts: Vec<_> = figures
        .iter()
        .map(|(rival, figure)| format!("{}: {figure:.2} {unit}", rival.name()))
        .collect();
    (texts.join(", "), figures.iter().map(|it| it.1).fold(f64::INFINITY, f64::min))
}
