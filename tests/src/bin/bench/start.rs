//! From starting `dsh-wasm mcp` to its list of tools, and the memory that it then holds.

use std::time::Duration;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::{Home, Mcp, prompts};
use serde_json::json;
use tokio::time::sleep;
use xtask::rivals::Rival;

use crate::{median, mib, rivals, row, timed};

const STARTS: usize = 21;
const RIVAL_STARTS: usize = 5;
/// Long enough for anybody's start-up or last job to have settled.
const IDLE: Duration = Duration::from_secs(6);

async fn listed(starting: impl Future<Output = Mcp>) -> (f64, Mcp) {
    timed(async {
        let mcp = starting.await;
        assert!(!mcp.client.list_all_tools().await.unwrap().is_empty());
        mcp
    })
    .await
}

async fn start(home: &Home) -> (f64, Mcp) {
    home.until_no_process().await;
    listed(home.mcp()).await
}

pub async fn measure(comfy: &Comfy) {
    let (mut times, mut memories, mut privates) = (Vec::new(), Vec::new(), Vec::new());
    for rival in Rival::ALL {
        let mut starts = Vec::new();
        for _ in 0..RIVAL_STARTS {
            starts.push(listed(rivals::start(rival, comfy)).await.0);
        }
        times.push((rival, median(starts)));
        let (_, mcp) = listed(rivals::start(rival, comfy)).await;
        sleep(IDLE).await;
        memories.push((rival, mib([mcp.process()], "VmRSS")));
        privates.push((rival, mib([mcp.process()], "RssAnon")));
    }
    let [(time_text, time), (memory_text, memory), (private_text, private)] =
        [(times, "ms"), (memories, "MiB"), (privates, "MiB")]
            .map(|(it, unit)| rivals::beside(&it, unit));

    let home = Home::cold().with(&["--set", &format!("comfyui.baseUrl={}", comfy.url)]);
    let ours = |field| mib(home.processes().iter().map(|process| process.0), field);
    let (first, mcp) = start(&home).await;
    row("The first start until `tools/list`, which compiles", first, "ms", "", Some(10_000.0));
    mcp.close().await;
    let mut starts = Vec::new();
    for _ in 0..STARTS {
        let (time, mcp) = start(&home).await;
        starts.push(time);
        mcp.close().await;
    }
    row(
        "Start until `tools/list`, with no owner running",
        median(starts),
        "ms",
        &time_text,
        Some(time / 10.0),
    );

    let (_, mcp) = start(&home).await;
    sleep(IDLE).await;
    row(
        "Resident, idle, all our processes",
        ours("VmRSS"),
        "MiB",
        &memory_text,
        Some(memory / 2.0),
    );
    row(
        "Of that, not backed by a file",
        ours("RssAnon"),
        "MiB",
        &private_text,
        Some(private / 2.0),
    );
    for run in 1..=10_000 {
        // ComfyUI lists its folder for each file that it saves.
        let mut prompt = prompts::picture();
        prompt["2"]["inputs"]["filename_prefix"] = format!("many/{}/picture", run / 100).into();
        mcp.run(prompt).await.ok();
        if [2000, 5000, 10_000].contains(&run) {
            let busy = ours("VmRSS");
            sleep(IDLE).await;
            let beside =
                format!("{:.1} not backed by a file; {busy:.1} while busy", ours("RssAnon"));
            row(
                &format!("Resident after {run} runs, idle"),
                ours("VmRSS"),
                "MiB",
                &beside,
                Some(memory / 2.0),
            );
        }
    }
    let (after_idle, _) = timed(mcp.run(prompts::picture())).await;
    sleep(Duration::from_millis(50)).await;
    let (next, _) = timed(mcp.run(prompts::picture())).await;
    row(
        "A tiny job after that idle time",
        after_idle,
        "ms",
        &format!("the next: {next:.1} ms"),
        None,
    );
    comfy.post("/history", json!({"clear": true})).await;
}
