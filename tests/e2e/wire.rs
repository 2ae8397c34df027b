//! ComfyUI's traps on the wire, each met for real.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::prompts::{self, node};
use dsh_wasm_tests::{Home, assert_contains, eventually};
use serde_json::json;

/// A gateway that treats the first `POST /prompt` with `action`.
async fn spoil_first_submission(comfy: &Comfy, action: fn() -> Action) -> Gateway {
    let done = AtomicBool::new(false);
    let rule = move |head: &mut axum::http::request::Parts| match head.uri.path() {
        "/prompt" if !done.swap(true, Ordering::Relaxed) => action(),
        _ => Action::Pass,
    };
    Gateway::http(&comfy.url, rule).await
}

#[tokio::test]
async fn history_is_read_once_when_the_socket_says_that_it_is_ready() {
    let comfy = Comfy::take().await;
    let gateway = Gateway::http(&comfy.url, |_| Action::Pass).await;
    let home = Home::at(&gateway.url).await;
    home.set("comfyui.pollIntervalMs", "10000").await;
    let mcp = home.mcp().await;
    mcp.run(prompts::slow(0.3)).await.ok();

    let before = gateway.count("GET /history");
    for _ in 0..100 {
        assert_eq!(mcp.run(prompts::picture()).await.ok().images.len(), 1);
    }
    // A read before history is ready would need a second one. A rare poll adds one too.
    assert!((100..=102).contains(&(gateway.count("GET /history") - before)));
    assert_eq!(gateway.count("GET /ws"), 1);
}

#[tokio::test]
async fn a_socket_whose_id_is_taken_is_replaced() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let first = mcp.run(prompts::slow(0.3)).await.ok();
    assert!(mcp.saw_steps());

    let client_id =
        comfy.ended(first.prompt_id()).await["prompt"][3]["client_id"].as_str().unwrap().to_owned();
    let stream = tokio::net::TcpStream::connect(&comfy.url["http://".len()..]).await.unwrap();
    let url = format!("{}/ws?clientId={client_id}", comfy.url.replace("http", "ws"));
    let (mut intruder, _) = tokio_tungstenite::client_async(url, stream).await.unwrap();
    futures::StreamExt::next(&mut intruder).await.unwrap().unwrap();

    assert_eq!(mcp.run(prompts::slow(0.3)).await.ok().status(), "completed");
    assert!(!mcp.saw_steps());
    drop(intruder);
    mcp.run(prompts::slow(0.5)).await.ok();
    assert!(mcp.saw_steps());
}

#[tokio::test]
async fn a_silent_socket_costs_one_poll_and_is_replaced() {
    let comfy = Comfy::take().await;
    let gateway = Gateway::http(&comfy.url, |_| Action::Pass).await;
    let home = Home::at(&gateway.url).await;
    let mcp = home.mcp().await;
    mcp.run(prompts::slow(0.3)).await.ok();

    gateway.silence_socket();
    let polls = gateway.count("GET /queue");
    assert_eq!(mcp.run(prompts::picture()).await.ok().images.len(), 1);
    assert!(gateway.count("GET /queue") - polls <= 2);
    mcp.saw_steps();
    mcp.run(prompts::slow(0.5)).await.ok();
    assert!(mcp.saw_steps());
    assert_eq!(gateway.count("GET /ws"), 2);
}

#[tokio::test]
async fn a_submission_has_a_client_id_and_no_null_canvas() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let run = mcp.run(prompts::picture()).await.ok();
    for answer in [mcp.job("rerun", run.prompt_id()).await.ok(), run] {
        let extra = comfy.ended(answer.prompt_id()).await["prompt"][3].clone();
        assert!(extra["client_id"].is_string() && extra.get("extra_pnginfo").is_none(), "{extra}");
    }
    assert!(comfy.get("/api/jobs").await["jobs"].is_array());
}

#[tokio::test]
async fn a_partly_rejected_prompt_is_no_success_even_if_the_answer_is_lost() {
    let comfy = Comfy::take().await;
    let gateway = spoil_first_submission(&comfy, || Action::LoseAnswer).await;
    let home = Home::at(&gateway.url).await;
    let mcp = home.mcp().await;
    let partly = || {
        let mut prompt = prompts::picture();
        (prompt["3"], prompt["4"]) =
            (node("LoadImage", json!({"image": "absent.png"})), prompts::save("3"));
        prompt
    };

    for detail in ["refused output node 4", "node 3 (LoadImage), input image"] {
        let answer = mcp.run(partly()).await;
        assert_eq!((answer.status(), answer.images.len()), ("partial", 1));
        assert_contains!(answer.error(), detail);
    }
    let queued = mcp.call("comfyui_run", json!({"workflow": partly(), "mode": "async"})).await;
    assert_eq!(mcp.job("wait", queued.prompt_id()).await.status(), "partial");
    assert_contains!(queued.error(), "absent.png");
    home.call("comfyui_run", json!({"workflow": partly()})).await.failed(1);
}

#[tokio::test]
async fn a_prompt_is_sent_again_only_if_it_did_not_arrive() {
    let comfy = Comfy::take().await;
    let faults: [(fn() -> Action, usize); 3] = [
        (|| Action::LoseAnswer, 1),
        (|| Action::Drop, 2),
        (|| Action::Answer(502, String::new()), 2),
    ];
    for (fault, submissions) in faults {
        let gateway = spoil_first_submission(&comfy, fault).await;
        let home = Home::at(&gateway.url).await;
        let answer = home.mcp().await.run(prompts::picture()).await.ok();
        assert_eq!((answer.images.len(), gateway.count("POST /prompt")), (1, submissions));
        assert!(answer.structured["cached"].is_null());
    }
}

#[tokio::test]
async fn a_job_that_leaves_the_queue_without_a_trace_is_cancelled_or_lost() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let foreign = comfy.submit(prompts::slow(60.0)).await;
    let (cancelled, removed) =
        (mcp.queue(prompts::picture()).await, mcp.queue(prompts::picture()).await);

    assert_eq!(mcp.job("cancel", &cancelled).await.ok().status(), "interrupted");
    comfy.post("/queue", json!({"delete": [removed]})).await;
    let answer = mcp.job("wait", &removed).await;
    assert_eq!((answer.status(), answer.failed), ("lost", true));
    assert_eq!(comfy.queue().await, [foreign]);
}

#[tokio::test]
async fn a_wrong_dynamic_combo_key_is_caught_before_queueing() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let audio = |mut inputs: serde_json::Value| {
        (inputs["audio"], inputs["filename_prefix"]) = (json!(["1", 0]), json!("test/audio"));
        json!({"1": node("EmptyAudio", json!({"duration": 0.1, "sample_rate": 44100, "channels": 1})), "2": node("SaveAudioAdvanced", inputs)})
    };
    assert_contains!(
        mcp.run(audio(json!({"format": "wav"}))).await.error(),
        "Nothing was queued",
        "input format",
        "flac, mp3, opus"
    );
    assert_contains!(
        mcp.run(audio(json!({}))).await.error(),
        "Nothing was queued",
        "input format: it is missing"
    );
    let nested = json!({"format": {"key": "mp3", "inputs": {"quality": "128k"}}});
    assert_contains!(mcp.run(audio(nested)).await.ok().media("filename"), ".mp3");
}

#[tokio::test]
async fn a_cached_run_says_so_and_notices_a_deleted_file() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    for prompt in [prompts::picture(), prompts::file("cached.mp4", 10)] {
        let (first, second) =
            (mcp.run(prompt.clone()).await.ok(), mcp.run(prompt.clone()).await.ok());
        assert_eq!(
            (first.structured.get("cached"), &second.structured["cached"]),
            (None, &json!(true))
        );
        assert_eq!(first.media("filename"), second.media("filename"));
        assert_contains!(second.text, "ComfyUI's cache");

        fs::remove_file(
            comfy.path("output").join(first.media("subfolder")).join(first.media("filename")),
        )
        .unwrap();
        let gone = mcp.run(prompt).await;
        let prompt_id = gone.prompt_id().to_owned();
        assert_contains!(gone.error(), "no longer on the server", "action free, then rerun");
        mcp.call("comfyui_job", json!({"action": "free"})).await.ok();
        eventually("the advice works", async || !mcp.job("rerun", &prompt_id).await.failed).await;
    }
}

#[tokio::test]
async fn a_cached_run_without_outputs_says_that_nothing_ran() {
    let comfy = Comfy::take().await;
    let no_outputs = |history: &mut serde_json::Value| {
        history.as_object_mut().unwrap().values_mut().for_each(|it| it["outputs"] = json!({}))
    };
    let gateway = Gateway::http(&comfy.url, move |head| {
        if head.uri.path().starts_with("/history") {
            Action::EditAnswer(no_outputs)
        } else {
            Action::Pass
        }
    })
    .await;
    let home = Home::at(&gateway.url).await;
    let (mcp, prompt) = (home.mcp().await, prompts::picture());
    mcp.run(prompt.clone()).await.ok();
    assert_contains!(mcp.run(prompt).await.text, "Nothing ran", "A new seed");
}

#[tokio::test]
async fn a_file_is_judged_by_its_name_and_not_by_its_list() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;

    let gifs = mcp.run(prompts::file("a.mp4", 10)).await.ok();
    assert_eq!(
        (&gifs.structured["summary"], gifs.media("kind"), gifs.media("format")),
        (&json!("1 video"), "video", "video/h264-mp4")
    );

    let mut video = prompts::picture();
    video["2"] = node("CreateVideo", json!({"images": ["1", 0], "fps": 8}));
    video["3"] = node(
        "SaveVideo",
        json!({"video": ["2", 0], "filename_prefix": "test/video", "format": "auto", "codec": "auto"}),
    );
    let video = mcp.run(video).await.ok();
    assert_eq!((video.media("kind"), video.images.len()), ("video", 0));

    fs::create_dir_all(comfy.path("output/3d")).unwrap();
    fs::write(comfy.path("output/3d/mesh.glb"), "glTF").unwrap();
    let mesh =
        mcp.run(json!({"1": node("Preview3D", json!({"model_file": "3d/mesh.glb"}))})).await.ok();
    assert_eq!(
        (mesh.media("kind"), fs::read_to_string(mesh.media("path")).unwrap().as_str()),
        ("other", "glTF")
    );
}

#[tokio::test]
async fn a_prompt_copied_out_of_a_picture_runs_despite_its_nan() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let png = home
        .mcp()
        .await
        .run(prompts::through("TestBlock", json!({"block": false})))
        .await
        .ok()
        .images
        .remove(0);
    let start = png.windows(11).position(|it| it == b"tEXtprompt\0").unwrap();
    let length = u32::from_be_bytes(png[start - 4..start].try_into().unwrap()) as usize;
    let embedded = str::from_utf8(&png[start + 11..start + 4 + length]).unwrap();
    assert_contains!(embedded, "[NaN]");

    let result = home
        .call(
            "comfyui_run",
            json!({"file": home.write("copied.JSON", format!("\u{feff}{embedded}\r\n"))}),
        )
        .await
        .json();
    assert_eq!(result["summary"], "1 image");
    assert!(
        comfy.ended(result["promptId"].as_str().unwrap()).await["prompt"][2]["3"]
            .get("is_changed")
            .is_none()
    );
}

#[tokio::test]
async fn a_restart_of_comfyui_loses_the_running_job_but_no_finished_one() {
    let mut comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let finished = mcp.run(prompts::picture()).await.ok();
    let running = mcp.queue(prompts::slow(60.0)).await;
    comfy.restart().await;

    assert_contains!(mcp.job("wait", &running).await.error(), "lost", "neither queue nor history");
    assert_eq!(mcp.job("status", finished.prompt_id()).await.ok().images, finished.images);
    let again = json!({"action": "rerun", "promptId": running, "inputs": {"3": {"seconds": 0.3}}});
    assert_eq!(mcp.call("comfyui_job", again).await.ok().images.len(), 1);
}
