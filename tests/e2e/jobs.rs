//! Progress, cancelling, waiting, and jobs that outlive their callers.

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::{Answer, Home, Mcp, assert_contains, eventually, prompts};
use serde_json::json;

#[tokio::test]
async fn progress_rises_and_a_cancel_interrupts_on_every_transport() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let served = home.serve().await;
    for mcp in [
        home.mcp().await,
        Mcp::over_http(&served, true).await,
        Mcp::over_http(&served, false).await,
    ] {
        let call = mcp.begin("comfyui_run", json!({"workflow": prompts::slow(20.0)})).await;
        eventually("steps", async || {
            mcp.progress().iter().filter(|it| it.total.is_some()).count() > 2
        })
        .await;
        let progress = mcp.progress();
        assert!(progress.is_sorted_by(|a, b| a.progress < b.progress), "{progress:?}");
        assert_contains!(
            progress.last().unwrap().message.as_ref().unwrap(),
            "TestSleep (node 3), step"
        );

        let running = comfy.running().await;
        call.cancel(None).await.unwrap();
        assert_eq!(comfy.outcome(&running).await, "execution_interrupted");
        assert_eq!(mcp.job("wait", &running).await.ok().status(), "interrupted");
    }
}

#[tokio::test]
async fn a_caller_that_goes_away_leaves_its_job_running() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let _call = mcp.begin("comfyui_run", json!({"workflow": prompts::slow(7.0)})).await;
    let running = comfy.running().await;
    drop(mcp);

    assert_eq!(comfy.outcome(&running).await, "execution_success");
    home.until_no_process().await;
    // With the server's history gone, only the owner's record can answer.
    comfy.post("/history", json!({"clear": true})).await;
    assert_eq!(home.mcp().await.job("status", &running).await.ok().images.len(), 1);
}

#[tokio::test]
async fn a_killed_harness_collects_its_runs_at_the_next_start() {
    let comfy = Comfy::take().await;
    // The answer never arrives, so only a record from before the submission can help.
    let gateway = Gateway::http(&comfy.url, |head| {
        if head.uri.path() == "/prompt" { Action::LoseAnswer } else { Action::Pass }
    })
    .await;
    let home = Home::at(&gateway.url).await;
    let mcp = home.mcp().await;
    let _call = mcp.begin("comfyui_run", json!({"workflow": prompts::slow(2.0)})).await;
    let running = comfy.running().await;
    home.signal_owner("KILL");
    home.until_no_process().await;

    home.run(&["tools"]).await.ok();
    home.until_no_process().await;
    comfy.post("/history", json!({"clear": true})).await;
    assert_eq!(home.mcp().await.job("status", &running).await.ok().images.len(), 1);
}

#[tokio::test]
async fn a_long_wait_answers_running_and_the_job_goes_on() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let call = mcp.begin("comfyui_run", json!({"workflow": prompts::slow(47.0)})).await;
    let running = comfy.running().await;

    let timed_out = mcp
        .call("comfyui_job", json!({"action": "wait", "promptId": running, "timeout_ms": 5000}))
        .await;
    assert_eq!((timed_out.status(), timed_out.prompt_id()), ("running", running.as_str()));
    assert_contains!(timed_out.error(), "did not end within 5s", "goes on");
    mcp.begin("comfyui_job", json!({"action": "wait", "promptId": running}))
        .await
        .cancel(None)
        .await
        .unwrap();

    let answer = Answer::of(call).await.ok();
    assert_eq!((answer.status(), answer.prompt_id()), ("running", running.as_str()));
    assert_eq!(mcp.job("wait", &running).await.ok().images.len(), 1);
}

#[tokio::test]
async fn other_peoples_jobs_are_listed_and_followed_but_not_cancelled() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let foreign = comfy.submit(prompts::slow(3.0)).await;
    comfy.running().await;
    let queued = mcp
        .call("comfyui_run", json!({"workflow": prompts::picture(), "mode": "async"}))
        .await
        .ok();
    assert_eq!(
        (&queued.structured["kind"], &queued.structured["label"]),
        (&json!("background"), &json!("comfyui custom workflow"))
    );
    assert!(queued.structured["jobId"].is_string());

    let queue = mcp.call("comfyui_job", json!({"action": "queue"})).await.ok().structured;
    assert_eq!(
        queue["running"],
        json!([{"promptId": foreign, "ours": false, "workflowName": null, "progress": null}])
    );
    assert_eq!(
        (&queue["pending"][0]["promptId"], &queue["pending"][0]["ours"]),
        (&json!(queued.prompt_id()), &json!(true))
    );
    assert_contains!(mcp.job("status", queued.prompt_id()).await.ok().text, "queued behind 1");

    assert_contains!(mcp.job("cancel", &foreign).await.error(), "not started from here");
    assert_eq!(mcp.job("wait", &foreign).await.ok().images.len(), 1);
    assert_eq!(mcp.job("wait", queued.prompt_id()).await.ok().status(), "completed");
    assert_eq!(mcp.job("cancel", queued.prompt_id()).await.ok().status(), "completed");

    let rerun = json!({"action": "rerun", "promptId": foreign, "inputs": {"3": {"seconds": 0}}});
    assert_eq!(mcp.call("comfyui_job", rerun).await.ok().images.len(), 1);
    assert_contains!(mcp.job("status", "no/such id").await.error(), "There is no job no/such id");
    assert_contains!(
        mcp.call("comfyui_job", json!({"action": "wait"})).await.error(),
        "needs a promptId"
    );
}

#[tokio::test]
async fn many_runs_at_once_each_get_their_own_result() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let runs = (0..40).map(async |_| {
        let prompt = prompts::picture();
        let [_, red, green, blue] =
            (prompt["1"]["inputs"]["color"].as_u64().unwrap() as u32).to_be_bytes();
        let picture = image::load_from_memory(&mcp.run(prompt).await.ok().images[0]).unwrap();
        assert_eq!(picture.into_rgb8()[(0, 0)].0, [red, green, blue]);
    });
    futures::future::join_all(runs).await;
}
