//! The ways in which a workflow comes to `comfyui_run`.

use std::fs;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::prompts::{self, node};
use dsh_wasm_tests::{Home, assert_contains};
use serde_json::{Value, json};

const CANVAS: &str = include_str!("../canvases/subgraph.json");

fn canvas() -> Value {
    serde_json::from_str(CANVAS).unwrap()
}

#[tokio::test]
async fn a_picture_runs_again_with_a_new_prompt_and_then_gives_the_same_pixels() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let run = async |file: &str, more: &[&str]| {
        let result = home
            .run(&[&["comfyui", "run", "--json", "--out", ".", "--file", file], more].concat())
            .await
            .json();
        (result["media"][0]["path"].as_str().unwrap().to_owned(), result)
    };
    let (first, result) = run(&home.write("canvas.json", CANVAS), &[]).await;
    assert!(result["media"][0]["filename"].as_str().unwrap().starts_with("20"), "{result}");
    let (second, again) = run(&first, &["--parameters", "prompt=a {hen} 母鸡"]).await;
    assert_eq!(again["seeds"], result["seeds"]);

    let sent = comfy.ended(again["promptId"].as_str().unwrap()).await["prompt"].take();
    assert_eq!(sent[2]["10:6"]["inputs"]["text"], "a {hen} 母鸡");
    assert_eq!(
        sent[3]["extra_pnginfo"]["workflow"]["nodes"][2]["widgets_values"],
        json!(["a {hen} 母鸡", result["seeds"][0]["value"]])
    );
    assert_eq!(String::from_utf8_lossy(&fs::read(&second).unwrap()).matches("a {hen}").count(), 2);

    // Another seed first, so that the server cannot answer from its cache.
    run(&second, &["--parameters", "seed=1"]).await;
    let (third, unchanged) = run(&second, &[]).await;
    let pixels = |path: &str| image::open(path).unwrap();
    assert!(
        unchanged["cached"].is_null()
            && pixels(&third) == pixels(&second)
            && pixels(&first) != pixels(&second)
    );
}

#[tokio::test]
async fn every_kind_of_file_that_comfyui_saves_gives_its_workflow_back() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let audio = |format: Value| {
        let save = node(
            "SaveAudioAdvanced",
            json!({"audio": ["1", 0], "filename_prefix": "kinds", "format": format}),
        );
        json!({"1": node("EmptyAudio", json!({"duration": 0.2, "sample_rate": 48000, "channels": 1})), "2": save})
    };
    let frames = |class: &str, mut inputs: Value| {
        let mut prompt = prompts::picture();
        (inputs["images"], inputs["filename_prefix"], inputs["fps"]) =
            (json!(["1", 0]), json!("kinds"), json!(8));
        (prompt["1"]["inputs"]["batch_size"], prompt["2"]) = (2.into(), node(class, inputs));
        prompt
    };
    let mut mp4 = frames("CreateVideo", json!({}));
    mp4["3"] = node(
        "SaveVideo",
        json!({"video": ["2", 0], "filename_prefix": "kinds", "format": "mp4", "codec": "auto"}),
    );
    let lossy = |key| audio(json!({"key": key, "inputs": {"quality": "128k"}}));
    let workflows = [
        frames("SaveAnimatedPNG", json!({"compress_level": 1})),
        frames("SaveAnimatedWEBP", json!({"lossless": true, "quality": 80, "method": "fastest"})),
        frames("SaveWEBM", json!({"codec": "vp9", "crf": 32})),
        mp4,
        audio(json!("flac")),
        lossy("mp3"),
        lossy("opus"),
    ];
    for workflow in workflows {
        let made = home
            .run(&[
                "call",
                "comfyui_run",
                &json!({ "workflow": workflow }).to_string(),
                "--out",
                ".",
            ])
            .await
            .json();
        let (file, sent) = (
            made["media"][0]["path"].as_str().unwrap(),
            comfy.ended(made["promptId"].as_str().unwrap()).await["prompt"][2].take(),
        );
        let converted = home.run(&["comfyui", "run", "--convert", "--file", file]).await.json();
        assert_eq!(
            dsh_wasm_tests::compare::differences(&Value::Null, &sent, &converted),
            Vec::<String>::new(),
            "{file}"
        );
        assert_eq!(converted["2"]["inputs"]["format"], sent["2"]["inputs"]["format"], "{file}");
    }

    image::RgbImage::new(8, 8).save(home.workspace().join("plain.PNG")).unwrap();
    assert_contains!(
        home.call("comfyui_run", json!({"file": "plain.PNG"})).await.failed(1),
        "plain.PNG: It holds no workflow"
    );
    assert_contains!(
        home.call("comfyui_run", json!({"file": home.write("a.bin", [0x80; 20])})).await.failed(1),
        "neither JSON"
    );
}

#[tokio::test]
async fn a_saved_canvas_is_listed_and_run_by_name_with_a_new_seed_each_time() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    fs::create_dir_all(comfy.path("user/default/workflows/人像")).unwrap();
    fs::write(
        comfy.path("user/default/workflows/人像/夜景 100%25.json"),
        format!("\u{feff}{}", CANVAS.replace('\n', "\r\n")),
    )
    .unwrap();
    fs::write(
        comfy.path("user/default/workflows/counting.json"),
        CANVAS.replace("randomize", "increment"),
    )
    .unwrap();

    assert_contains!(
        mcp.call("comfyui_object_info", json!({"workflows": "saved"})).await.ok().text,
        "人像/夜景 100%25.json"
    );
    let seed = async |name| {
        mcp.call("comfyui_run", json!({"canvas": name, "parameters": {"steps": 1}}))
            .await
            .ok()
            .structured["seeds"][0]["value"]
            .take()
    };
    assert_ne!(seed("人像/夜景 100%25.json").await, seed("夜景 100%25").await);
    assert_eq!([seed("counting").await, seed("counting").await], [5, 6]);
    assert_contains!(
        mcp.call("comfyui_run", json!({"canvas": "夜"})).await.error(),
        "no saved canvas",
        "counting.json"
    );
}

#[tokio::test]
async fn a_dry_run_lists_parameters_and_problems_and_a_refusal_lists_them_all() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let (mcp, before) = (home.mcp().await, comfy.get("/history?max_items=1").await);

    let planned =
        mcp.call("comfyui_run", json!({"workflow": canvas(), "dry_run": true})).await.ok();
    assert_contains!(
        planned.text,
        r#"- prompt = "a fox" (string, 10:6.text)"#,
        "- seed = 5 (int, 10:8.seed, random unless given)",
        "No problem"
    );

    let asked = json!({"workflow": canvas(), "dry_run": true, "parameters": {"prompt": "a cat", "seed": 9}});
    assert_contains!(
        mcp.call("comfyui_run", asked).await.ok().text,
        r#"- prompt = "a cat" (string, 10:6.text, by default "a fox")"#,
        "- seed = 9 ("
    );

    let mut broken = canvas();
    broken["nodes"][1]["mode"] = 0.into();
    (broken["nodes"][3]["type"], broken["nodes"][3]["properties"]) =
        (json!("FancyDecode"), json!({"aux_id": "some/pack"}));
    for dry_run in [true, false] {
        let answer = mcp
            .call(
                "comfyui_run",
                json!({"workflow": broken, "dry_run": dry_run, "parameters": {"width": 1}}),
            )
            .await;
        assert_contains!(
            answer.text,
            "node 3 (FancyDecode): the server has no such class",
            "some/pack",
            "absent.safetensors",
            "range, 16 to 16384"
        );
        assert_eq!(answer.failed, !dry_run);
    }
    assert_contains!(
        mcp.call("comfyui_run", json!({"workflow": canvas(), "parameters": {"promt": ""}}))
            .await
            .error(),
        "The parameters are prompt"
    );
    assert_eq!(comfy.get("/history?max_items=1").await, before);
}

#[tokio::test]
async fn what_only_the_server_can_judge_is_not_refused() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let first = mcp.run(prompts::picture()).await.ok();
    let earlier = format!("{}/{} [output]", first.media("subfolder"), first.media("filename"));
    // The server rewrites this class, and the loader's list lacks that file.
    let batch = node("ImageBatch", json!({"image1": ["1", 0], "image2": ["1", 0]}));
    let workflow = json!({"1": node("LoadImage", json!({"image": earlier})), "2": batch, "3": prompts::save("2")});
    assert_eq!(
        mcp.call("comfyui_run", json!({"workflow": workflow, "dry_run": true}))
            .await
            .ok()
            .structured["problems"],
        json!([])
    );
    assert_eq!(mcp.run(workflow).await.ok().images.len(), 2);
}

#[tokio::test]
async fn official_templates_are_searched_and_paid_ones_need_a_key_and_consent() {
    let comfy = Comfy::take().await;
    let sent_key = |body: &mut Value| *body = json!({"prompt": {"1": node("PreviewAny", json!({"source": body["extra_data"]["api_key_comfy_org"].to_string()}))}, "prompt_id": body["prompt_id"], "client_id": body["client_id"]});
    let gateway = Gateway::http(&comfy.url, move |head| {
        if head.uri.path() == "/prompt" { Action::EditRequest(sent_key) } else { Action::Pass }
    })
    .await;
    let home = Home::at(&gateway.url).await;
    let mcp = home.mcp().await;

    let found = mcp
        .call("comfyui_object_info", json!({"workflows": "templates", "search": "text to image"}))
        .await
        .ok()
        .structured;
    assert_eq!((&found["shown"], &found["templates"][0]["paid"]), (&json!(15), &json!(false)));
    let free = mcp
        .call("comfyui_run", json!({"template": found["templates"][0]["name"], "dry_run": true}))
        .await
        .ok();
    assert_contains!(free.text, "- prompt = ", "not one of the allowed options");
    assert_contains!(
        mcp.call("comfyui_run", json!({"template": "api_recraft_image_gen"})).await.error(),
        "no template",
        "api_recraft"
    );

    let paid = |allow: bool| json!({"template": "api_bfl_flux_pro_t2i", "allow_paid": allow});
    assert_contains!(
        mcp.call("comfyui_run", paid(true)).await.error(),
        "cost money",
        "FluxProUltraImageNode",
        "COMFY_ORG_API_KEY"
    );
    let home = home.with_variable("COMFY_ORG_API_KEY", "org-key");
    let mcp = home.mcp().await;
    assert_contains!(
        mcp.call("comfyui_run", paid(false)).await.error(),
        "cost money",
        "Ask the user"
    );
    assert_eq!(gateway.count("POST /prompt"), 0);
    // The gateway turns the job into one that only shows the key that came with it.
    assert_contains!(mcp.call("comfyui_run", paid(true)).await.text, "org-key");
    assert!(
        !mcp.call("comfyui_run", json!({"workflow": prompts::picture(), "allow_paid": true}))
            .await
            .text
            .contains("org-key")
    );
}
