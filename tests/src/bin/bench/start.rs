//! From starting `dsh-wasm mcp` to its list of tools, and the memory that it then holds.

use std::time::Duration;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::{Home, Mcp, prompts};

use crate::{median, row, timed};

const STARTS: usize = 21;
const RUNS: usize = 300;

async fn start(home: &Home) -> (f64, Mcp) {
    home.until_no_process().await;
    timed(async {
        let mcp = home.mcp().await;
        assert!(!mcp.client.list_all_tools().await.unwrap().is_empty());
        mcp
    })
    .await
}

async fn resident_mib(home: &Home) -> f64 {
    // The plugin starts in the background.
    tokio::time::sleep(Duration::from_millis(500)).await;
    home.processes().iter().map(|process| process.1 as f64 / 1024.0).sum()
}

pub async fn measure(comfy: &Comfy) {
    let home = Home::cold().with(&["--set", &format!("comfyui.baseUrl={}", comfy.url)]);
    let (first, mcp) = start(&home).await;
    row("First start until `tools/list`, which compiles", first, "ms", "", None);
    row(
        "Resident after the first start, all processes",
        resident_mib(&home).await,
        "MiB",
        "",
        Some(38.0),
    );
    mcp.close().await;

    let mut times = Vec::new();
    for _ in 0..STARTS {
        let (time, mcp) = start(&home).await;
        times.push(time);
        mcp.close().await;
    }
    row(
        "Warm start until `tools/list`, with no owner running",
        median(times),
        "ms",
        "",
        Some(75.0),
    );

    let (_, mcp) = start(&home).await;
    row(
        "Resident after a warm start, all processes",
        resident_mib(&home).await,
        "MiB",
        "",
        Some(38.0),
    );
    for _ in 0..RUNS {
        mcp.run(prompts::picture()).await.ok();
    }
    row(
        &format!("Resident after {RUNS} runs, all processes"),
        resident_mib(&home).await,
        "MiB",
        "",
        Some(38.0),
    );
}
