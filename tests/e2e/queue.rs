//! The queue as the page sees it, its events, and batches.

use std::time::Duration;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::prompts::{self, node};
use dsh_wasm_tests::studio::{Studio, column};
use dsh_wasm_tests::{assert_contains, eventually};
use reqwest::Method;
use serde_json::{Value, json};

/// Reads a stream of events until it holds `wanted`.
async fn until(stream: &mut reqwest::Response, wanted: &str) -> String {
    let mut text = Vec::new();
    while !(text.ends_with(b"\n\n") && String::from_utf8_lossy(&text).contains(wanted)) {
        let chunk = tokio::time::timeout(Duration::from_secs(60), stream.chunk()).await;
        text.extend(chunk.unwrap().unwrap().unwrap());
    }
    String::from_utf8(text).unwrap()
}

#[tokio::test]
async fn a_page_hears_of_everything_and_resumes_where_it_was() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let mut stream = studio.send(Method::GET, "events", "").await;
    assert_contains!(until(&mut stream, r#""connected":true"#).await, "event: reset");
    comfy.submit(prompts::slow(0.3)).await;
    until(&mut stream, r#""remaining":1}"#).await;

    let id = studio.add("a", prompts::sampled("a listening fox")).await;
    let job = studio.run(&id, json!({"steps": 4})).await.ok().prompt_id().to_owned();
    let heard = until(&mut stream, "event: assets").await;
    let preview = format!(
        "event: preview\ndata: {{\"kind\":\"preview\",\"promptId\":\"{job}\",\"url\":\"data:image/jpeg;base64,/9j/"
    );
    assert_contains!(
        heard,
        "event: library",
        r#""status":"running""#,
        r#""max":4"#,
        preview,
        r#""status":"completed""#
    );
    drop(stream);

    studio.pack(&id, json!({"action": "enable"})).await;
    let last = heard.lines().rev().find_map(|line| line.strip_prefix("id: ")).unwrap();
    let resuming =
        studio.served.request(Method::GET, "/comfyui/events").header("last-event-id", last);
    let missed = until(&mut resuming.send().await.unwrap(), "event: library").await;
    assert!(
        missed.contains("event: pack")
            && !missed.contains("event: reset")
            && !missed.contains("event: assets"),
        "{missed}"
    );
}

#[tokio::test]
async fn jobs_are_listed_alike_with_and_without_the_servers_own_list() {
    let comfy = Comfy::take().await;
    comfy.post("/history", json!({"clear": true})).await;
    let old = Gateway::http(&comfy.url, |head| {
        if head.uri.path().starts_with("/api/jobs") {
            Action::Answer(404, String::new())
        } else {
            Action::Pass
        }
    })
    .await;
    let studio = Studio::at(&old.url).await;
    let done = studio.mcp.run(prompts::picture()).await.ok();
    let failing = json!({"1": node("ComfyMathExpression", json!({"expression": "1 / a", "values.a": ["3", 0]})), "2": node("PreviewAny", json!({"source": ["1", 0]})), "3": node("PrimitiveInt", json!({"value": 0}))});
    let failed = studio.mcp.run(failing).await;
    let running = studio.mcp.queue(prompts::slow(60.0)).await;
    let waiting = comfy.submit(prompts::picture()).await;
    eventually("it has progress", async || {
        studio.get("queue").await["running"][0]["progress"]["max"] == 1201
    })
    .await;

    let status =
        async |id: &str| studio.get(&format!("jobs/media?promptId={id}")).await["status"].take();
    for (id, expected) in [
        (done.prompt_id(), "completed"),
        (failed.prompt_id(), "failed"),
        (&running, "running"),
        (&waiting, "queued"),
        ("absent", "unknown"),
    ] {
        assert_eq!(status(id).await, expected);
    }
    for url in [&old.url, &comfy.url] {
        studio.post("config", json!({"patch": {"baseUrl": url}})).await;
        let jobs = studio.get("jobs").await["jobs"].take();
        assert_eq!(
            column(&jobs, "id"),
            json!([waiting, running, failed.prompt_id(), done.prompt_id()])
        );
        assert_eq!(
            column(&jobs, "status"),
            json!(["pending", "in_progress", "failed", "completed"])
        );
        assert_eq!(column(&jobs, "ours"), json!([false, true, true, true]));
        assert_eq!(
            (&jobs[2]["workflowName"], &jobs[3]["previewOutput"]["filename"]),
            (&json!("comfyui custom workflow"), &json!(done.media("filename")))
        );
        assert_contains!(jobs[2]["executionError"], "division by zero");
        assert!(jobs[3]["executionEndTime"].as_u64().unwrap() > 1_700_000_000_000);
        let page = studio.get("jobs?status=failed,completed&limit=1").await;
        assert_eq!((&page["total"], &page["hasMore"]), (&json!(2), &json!(true)));
    }
    assert_eq!(studio.get("assets").await["total"], 1);
}

#[tokio::test]
async fn each_action_touches_only_the_jobs_that_it_names() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let act = async |action| studio.post("jobs/actions", action).await;
    let mut jobs = Vec::new();
    for _ in 0..22 {
        jobs.push(studio.mcp.queue(prompts::slow(60.0)).await);
    }
    assert_eq!(
        column(&studio.get("queue").await["tracked"], "promptId"),
        jobs.iter().rev().take(20).cloned().collect::<Value>()
    );
    act(json!({"action": "delete", "ids": [jobs[1]]})).await;
    act(json!({"action": "cancel", "jobId": jobs[2]})).await;
    act(json!({"action": "cancelBatch", "ids": [jobs[3], jobs[4]]})).await;
    act(json!({"action": "interrupt", "promptId": jobs[5]})).await;
    assert_eq!((comfy.queue().await.len(), comfy.running().await), (18, jobs[0].clone()));
    act(json!({"action": "clear"})).await;
    assert_eq!(comfy.queue().await, jobs[..1]);
    act(json!({"action": "interrupt"})).await;
    for job in &jobs {
        assert_eq!(studio.mcp.job("wait", job).await.ok().status(), "interrupted");
    }

    let theirs = comfy.submit(prompts::picture()).await;
    let graph = comfy.ended(&theirs).await["prompt"][2].take();
    let again = act(json!({"action": "rerun", "jobId": theirs})).await["promptId"].take();
    assert_eq!(comfy.ended(again.as_str().unwrap()).await["prompt"][2], graph);
    act(json!({"action": "deleteHistory", "ids": [theirs]})).await;
    studio.refused(404, "jobs/actions", json!({"action": "rerun", "jobId": theirs})).await;
    act(json!({"action": "clearHistory"})).await;
    assert_eq!(
        (comfy.get("/history").await, &studio.get("assets").await["assets"][0]["promptId"]),
        (json!({}), &again)
    );
    studio.refused(400, "jobs/actions", json!({"action": "burn"})).await;
}

#[tokio::test]
async fn a_batch_has_one_wait_and_one_labelled_sheet() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let colours = json!({"workflow": prompts::picture(), "parameters": {"1.color": [0xff0000, 0x00ff00], "width": [200, 100], "2.images": ["1", 0]}});
    let batch = studio.tool("run", colours).await.ok();
    let labels = [
        "1.color=16711680, width=200",
        "1.color=16711680, width=100",
        "1.color=65280, width=200",
        "1.color=65280, width=100",
    ];
    assert_eq!(
        (column(&batch.structured["runs"], "label"), batch.status(), batch.images.len()),
        (json!(labels), "completed", 1)
    );
    let sheet = image::load_from_memory(&batch.images[0]).unwrap().into_rgb8();
    let (width, height) = (sheet.width() / 2, sheet.height() / 2);
    let strongest = |x, y| {
        (0..3)
            .max_by_key(|channel: &usize| sheet[(x * width + 50, y * height + 60)][*channel])
            .unwrap()
    };
    assert_eq!([strongest(0, 0), strongest(1, 0), strongest(0, 1), strongest(1, 1)], [0, 0, 1, 1]);
    assert!((0..width).any(|x| sheet[(x, 10)][2] > 200), "the label is drawn");

    let seeds = async |arguments| {
        let answer = studio.tool("run", arguments).await.ok();
        column(&answer.structured["runs"], "seeds")
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it[0]["value"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    let drawn = seeds(
        json!({"workflow": prompts::sampled("a"), "count": 2, "parameters": {"steps": [1, 2]}}),
    )
    .await;
    assert!(drawn[0] == drawn[1] && drawn[2] == drawn[3] && drawn[0] != drawn[2], "{drawn:?}");
    assert_eq!(
        seeds(json!({"workflow": prompts::sampled("a"), "count": 2, "parameters": {"seed": 7}}))
            .await,
        [7, 8]
    );

    let history = comfy.get("/history").await;
    assert_contains!(
        studio.tool("run", json!({"workflow": prompts::picture(), "count": 65})).await.error(),
        "65 runs"
    );
    studio.tool("run", json!({"workflow": prompts::through("TestBlock", json!({"block": false})), "parameters": {"3.block": [false, "maybe"]}})).await.error();
    assert_eq!(comfy.get("/history").await, history);
    let partly = studio
        .tool("run", json!({"workflow": prompts::picture(), "parameters": {"width": [9, 0]}}))
        .await;
    assert!(
        partly.failed && partly.status() == "partial" && partly.text.contains("input width"),
        "{}",
        partly.text
    );
}

#[tokio::test]
async fn a_batch_is_followed_and_cancelled_by_its_id() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let queued = studio.tool("run", json!({"workflow": prompts::slow(0.0), "parameters": {"3.seconds": [0, 60, 61]}, "mode": "async"})).await.ok();
    let statuses = async |action| {
        column(&studio.mcp.job(action, queued.prompt_id()).await.ok().structured["runs"], "status")
    };
    eventually("the second runs", async || {
        statuses("status").await == json!(["completed", "running", "queued"])
    })
    .await;
    assert_eq!(statuses("cancel").await, json!(["completed", "interrupted", "interrupted"]));
    let studio = Studio::on(studio.close().await).await;
    assert_contains!(
        studio.mcp.job("wait", queued.prompt_id()).await.ok().text,
        "1 of 3 runs completed"
    );
}
