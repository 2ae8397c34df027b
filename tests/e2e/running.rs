//! `comfyui_run`: results, and what it says about bad input.

use std::fs;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::prompts::{self, node};
use dsh_wasm_tests::{Home, assert_contains, eventually, shared};
use serde_json::{Value, json};

fn small_txt2img(seed: Value) -> Value {
    let inputs = json!({"6": {"text": "a fox"}, "5": {"width": 64, "height": 64}, "3": {"steps": 2, "seed": seed}});
    json!({"template": "txt2img", "inputs": inputs})
}

#[tokio::test]
async fn txt2img_samples_with_the_largest_seed() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;

    let answer = mcp.call("comfyui_run", small_txt2img(u64::MAX.into())).await.ok();
    assert_eq!((answer.status(), &answer.structured["summary"]), ("completed", &json!("1 image")));
    assert_contains!(
        answer.text,
        "seed: 18446744073709551615 (node 3, input seed)",
        "so it uses noise.safetensors",
        answer.media("path")
    );
    assert_eq!(fs::read(answer.media("path")).unwrap(), answer.images[0]);
    assert_eq!(comfy.ended(answer.prompt_id()).await["prompt"][2]["3"]["inputs"]["seed"], u64::MAX);
    assert!(mcp.saw_steps());

    // As text, which is how a client without 64-bit integers sends it.
    for seed in [json!(u64::MAX), json!(u64::MAX.to_string())] {
        let result = home.call("comfyui_run", small_txt2img(seed)).await.json();
        assert_eq!(result["seeds"], json!([{"node": "3", "input": "seed", "value": u64::MAX}]));
        assert_eq!(
            comfy.ended(result["promptId"].as_str().unwrap()).await["prompt"][2]["3"]["inputs"]["seed"],
            u64::MAX
        );
    }
    let other = home.call("comfyui_run", small_txt2img(1.into())).await.json();
    let pixels = |bytes: &[u8]| image::load_from_memory(bytes).unwrap();
    assert_ne!(
        pixels(&fs::read(other["media"][0]["path"].as_str().unwrap()).unwrap()),
        pixels(&answer.images[0])
    );
}

#[tokio::test]
async fn the_other_templates_fit_the_server_and_draw_their_seeds() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;

    let img2img = json!({"template": "img2img", "inputs": {"3": {"steps": 1}}});
    assert_contains!(
        mcp.call("comfyui_run", img2img.clone()).await.error(),
        "node 10 (LoadImage), input image",
        "example.png"
    );
    image::RgbImage::new(64, 64).save(comfy.path("input/example.png")).unwrap();
    let (first, second) = (
        mcp.call("comfyui_run", img2img.clone()).await.ok(),
        mcp.call("comfyui_run", img2img).await.ok(),
    );
    assert_ne!(first.structured["seeds"], second.structured["seeds"]);

    let video = || mcp.call("comfyui_run", json!({"template": "video"}));
    assert_contains!(
        video().await.error(),
        "node 10 (UNETLoader)",
        "Install a Wan 2.1 text-to-video model",
        "node 12 (VAELoader)"
    );
    for path in [
        "diffusion_models/Wan2_1-T2V-14B.safetensors",
        "text_encoders/umt5_xxl_fp16.safetensors",
        "vae/wan_2.1_vae.safetensors",
    ] {
        let path = comfy.path("models").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    // The server accepts the graph, and fails only on loading the empty files.
    let answer = video().await;
    assert_eq!(answer.status(), "failed");
    assert_contains!(answer.text, "so it uses Wan2_1-T2V-14B.safetensors", "Loader) raised");
}

#[tokio::test]
async fn the_shared_prompts_give_their_outputs_or_their_error() {
    let Some(folder) = shared("facts/prompts") else { return };
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let path = |name: &str| folder.join(format!("{name}.json"));
    let read =
        |name: &str| serde_json::from_slice::<Value>(&fs::read(path(name)).unwrap()).unwrap();

    let expected = [
        ("png", "image", "PNG"),
        ("webp", "image", "WEBP"),
        ("mp4", "video", "ftyp"),
        ("flac", "audio", "fLaC"),
        ("mp3", "audio", "ID3"),
        ("text", "other", "hello"),
        ("slow", "image", "PNG"),
    ];
    for (name, kind, magic) in expected {
        let answer = mcp.run(read(name)).await.ok();
        assert_eq!(answer.images.len(), usize::from(kind == "image"), "{name}");
        assert!(name != "slow" || mcp.saw_steps());
        for result in
            [answer.structured, home.call("comfyui_run", json!({"file": path(name)})).await.json()]
        {
            assert_eq!(
                (&result["status"], &result["media"][0]["kind"]),
                (&json!("completed"), &json!(kind)),
                "{name}"
            );
            let bytes = fs::read(result["media"][0]["path"].as_str().unwrap()).unwrap();
            assert_contains!(String::from_utf8_lossy(&bytes[..bytes.len().min(16)]), magic);
            assert!(name != "text" || result["texts"][0]["text"] == "hello");
        }
    }
    let failing = "fail-after-preview";
    for error in [
        mcp.run(read(failing)).await.error(),
        home.call("comfyui_run", json!({"file": path(failing)})).await.failed(1),
    ] {
        assert_contains!(
            error,
            "node 4 (ComfyMathExpression) raised ZeroDivisionError: division by zero"
        );
    }

    let call = mcp
        .begin("comfyui_run", json!({"workflow": read("slow"), "inputs": {"1": {"color": 1}}}))
        .await;
    eventually("a step", async || mcp.saw_steps()).await;
    let running = comfy.running().await;
    call.cancel(None).await.unwrap();
    assert_eq!(comfy.outcome(&running).await, "execution_interrupted");
}

#[tokio::test]
async fn a_refusal_names_each_node_and_input_with_what_is_allowed() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;

    let inputs = json!({"4": {"ckpt_name": "absent.ckpt"}, "5": {"width": 1}, "3": {"sampler_name": "eular"}});
    assert_contains!(
        mcp.call("comfyui_run", json!({"template": "txt2img", "inputs": inputs})).await.error(),
        r#"node 4 (CheckpointLoaderSimple), input ckpt_name: "absent.ckpt" is not one of the allowed options: noise.safetensors"#,
        "node 5 (EmptyLatentImage), input width: 1 is outside the allowed range, 16 to 16384",
        r#"input sampler_name: "eular" is not one of the allowed options: euler"#,
    );
    let unknown = json!({"1": node("NoSuchA", json!({})), "2": node("NoSuchB", json!({}))});
    assert_contains!(
        mcp.run(unknown).await.error(),
        "(NoSuchA): the server has no such class",
        "(NoSuchB)"
    );
    assert_contains!(
        mcp.run(json!({"1": prompts::picture()["1"]})).await.error(),
        "no output node"
    );
    mcp.close().await;
    home.until_no_process().await;
}

#[tokio::test]
async fn wrong_arguments_queue_nothing() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let (mcp, before) = (home.mcp().await, comfy.get("/history?max_items=1").await);
    let broken = home.write("broken.json", "{\n  \"1\": ");
    let cases = [
        (json!({}), "exactly one of template, canvas, file and workflow"),
        (json!({"template": "txt2img", "workflow": prompts::picture()}), "exactly one of"),
        (
            json!({"template": "txt2img", "mode": "later"}),
            r#"`mode`: "later" is not one of ["sync","async"]"#,
        ),
        (
            json!({"template": "txt2img", "timeout_ms": 1}),
            "`timeout_ms`: 1 is less than the minimum of 5000",
        ),
        (json!({"template": "txt2img", "input": {}}), "unknown `input` (known: template,"),
        (
            json!({"template": "txt2img", "inputs": {"66": {"text": "a"}}}),
            "node 66: there is no such node. The nodes are 4 (Check",
        ),
        (
            json!({"template": "txt2img", "inputs": {"6": {"txt": "a"}}}),
            "no such input. The inputs are text, clip",
        ),
        (json!({"workflow": {"1": {"inputs": {}}}}), "has no class_type"),
    ];
    for (arguments, message) in cases {
        assert_contains!(mcp.call("comfyui_run", arguments).await.error(), message);
    }
    assert_contains!(
        home.call("comfyui_run", json!({"file": broken})).await.failed(1),
        "broken.json",
        "line 2 column 7"
    );
    assert_eq!((comfy.queue().await.len(), comfy.get("/history?max_items=1").await), (0, before));
}

#[tokio::test]
async fn an_unreachable_server_is_named() {
    // Bound, so that no other test gets the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let home = Home::at(&url).await;
    let expected = format!(
        "Cannot reach ComfyUI at {url}: the connection was refused. Start it, or change the setting comfyui.baseUrl."
    );
    assert_eq!(
        home.call("comfyui_run", json!({"template": "txt2img"})).await.failed(1).trim(),
        expected
    );
    let doctor = home.run(&["doctor"]).await;
    assert_contains!(doctor.out, format!("FAIL  comfyui: {expected}"));
    doctor.failed(1);
    home.until_no_process().await;
}

#[tokio::test]
async fn a_failing_or_blocked_node_is_no_success() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;

    let mut failing = prompts::picture();
    failing["3"] =
        node("ComfyMathExpression", json!({"expression": "a / 0", "values.a": ["4", 0]}));
    failing["4"] = node("GetImageSize", json!({"image": ["2", 0]}));
    failing["5"] = node("PreviewAny", json!({"source": ["3", 0]}));
    let answer = mcp.run(failing).await;
    assert_eq!((answer.status(), answer.images.len()), ("failed", 1));
    assert_contains!(answer.error(), "node 3 (ComfyMathExpression) raised ZeroDivisionError");

    let blocked = mcp.run(prompts::through("TestBlock", json!({"block": true}))).await;
    assert_eq!(blocked.status(), "partial");
    assert_contains!(blocked.error(), "switched off");
    // The server would take this text for true.
    mcp.run(prompts::through("TestBlock", json!({"block": "false"}))).await.ok();
}

#[tokio::test]
async fn the_model_sees_four_pictures_at_most_scaled_down() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    home.set("comfyui.maxMediaItems", "5").await;
    let mcp = home.mcp().await;
    let inputs = json!({"1": {"width": 2048, "height": 512, "batch_size": 7}});
    let answer = mcp
        .call("comfyui_run", json!({"workflow": prompts::picture(), "inputs": inputs}))
        .await
        .ok();

    let size = |bytes: &Vec<u8>| {
        image::load_from_memory(bytes).map(|it| (it.width(), it.height())).unwrap()
    };
    assert_eq!(answer.images.iter().map(size).collect::<Vec<_>>(), [(1024, 256); 4]);
    assert_eq!(size(&fs::read(answer.media("path")).unwrap()), (2048, 512));
    assert_contains!(answer.text, "7 images", "2 more files", "offset 5");
    let rest = mcp
        .call(
            "comfyui_job",
            json!({"action": "status", "promptId": answer.prompt_id(), "offset": 5}),
        )
        .await
        .ok();
    assert_eq!((rest.images.len(), &rest.structured["media"][0]["index"]), (2, &json!(5)));
}
