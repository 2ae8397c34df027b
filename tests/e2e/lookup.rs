//! `comfyui_object_info`.

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::Gateway;
use dsh_wasm_tests::{Home, assert_contains};
use serde_json::json;

#[tokio::test]
async fn classes_are_found_by_name_and_by_words() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let look = async |arguments| mcp.call("comfyui_object_info", arguments).await;

    let all = look(json!({})).await.ok().structured;
    assert_eq!(all["total"], comfy.get("/object_info").await.as_object().unwrap().len());
    assert_eq!((&all["shown"], &all["filter"]), (&json!(60), &json!(null)));
    assert_contains!(all["hint"], "offset 60");
    assert_ne!(look(json!({"offset": 60})).await.ok().structured["nodes"][0], all["nodes"][0]);

    let filtered = look(json!({"filter": " kSAMPLERadv "})).await.ok();
    let fields = filtered.structured["nodes"][0]["required"].as_array().unwrap();
    let sampler = fields.iter().find(|field| field["name"] == "sampler_name").unwrap();
    assert_eq!(
        (&sampler["type"], sampler["options"].as_array().unwrap().len()),
        (&json!("enum"), 6)
    );
    assert_contains!(filtered.text, "KSamplerAdvanced", "steps: INT, default 20");

    assert_eq!(
        look(json!({"search": "load LoRA"})).await.ok().structured["nodes"][0]["class_type"],
        "LoraLoader"
    );
    assert_contains!(
        look(json!({"class_type": "KSampler"})).await.ok().text,
        "max 18446744073709551615",
        "output 0: LATENT"
    );
    assert_contains!(
        look(json!({"class_type": "SaveAudioAdvanced"})).await.ok().text,
        "format.quality",
        "format=mp3"
    );
    assert_contains!(
        look(json!({"class_type": "ComfyMathExpression"})).await.ok().text,
        "values.a"
    );
    assert_contains!(
        look(json!({"class_type": "ksampler"})).await.error(),
        "no class ksampler",
        "search"
    );
}

#[tokio::test]
async fn long_lists_of_options_and_models_come_in_pages() {
    let comfy = Comfy::take().await;
    let folder = comfy.path("models/hypernetworks");
    std::fs::create_dir_all(&folder).unwrap();
    (0..5000).for_each(|n| std::fs::write(folder.join(format!("风格 {n:04}.pt")), "").unwrap());
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let look = async |arguments| {
        let answer = mcp.call("comfyui_object_info", arguments).await.ok();
        assert!(answer.text.len() < 4000, "{}", answer.text);
        answer
    };

    assert_contains!(
        look(json!({"class_type": "HypernetworkLoader"})).await.text,
        "of 5000",
        "pass input"
    );
    let page = look(
        json!({"class_type": "HypernetworkLoader", "input": "hypernetwork_name", "offset": 4950}),
    )
    .await
    .structured;
    assert_eq!(
        (&page["total"], &page["shown"], &page["options"][0]),
        (&json!(5000), &json!(50), &json!("风格 4950.pt"))
    );
    assert_eq!(
        look(json!({"models": "hypernetworks", "filter": "1234"})).await.structured["models"],
        json!(["风格 1234.pt"])
    );
    assert_contains!(
        look(json!({"models": "all"})).await.text,
        "checkpoints (1): noise.safetensors",
        "hypernetworks (5000)"
    );
    assert_contains!(
        mcp.call("comfyui_object_info", json!({"models": "lora"})).await.error(),
        "loras"
    );
    std::fs::remove_dir_all(folder).unwrap();
}

#[tokio::test]
async fn searches_share_one_download_until_one_finds_nothing() {
    let server = Gateway::definitions(json!({"Blur": {"input": {}, "output": []}})).await;
    let home = Home::at(&server.url).await;
    let mcp = home.mcp().await;
    for (words, downloads) in [("blur", 1), ("blu", 1), ("sharpen", 2)] {
        mcp.call("comfyui_object_info", json!({ "search": words })).await.ok();
        assert_eq!(server.count("GET /object_info"), downloads);
    }
}
