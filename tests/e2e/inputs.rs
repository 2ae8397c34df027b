//! Uploads, the load area, and files that go from one run into the next.

use std::fs;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::studio::{Studio, column, encoded, png};
use dsh_wasm_tests::{Answer, assert_contains, prompts};
use serde_json::json;

fn size(answer: &Answer) -> (u32, u32) {
    image::image_dimensions(answer.media("path")).unwrap()
}

#[tokio::test]
async fn a_file_is_uploaded_once_for_as_long_as_the_server_has_it() {
    let comfy = Comfy::take().await;
    let gateway = Gateway::http(&comfy.url, |_| Action::Pass).await;
    let studio = Studio::at(&gateway.url).await;
    studio.home.write("照片/a..b.PNG", png(8, 8, 10));
    let upload = async || {
        studio
            .tool("media", json!({"action": "upload", "file": "照片/a..b.PNG"}))
            .await
            .ok()
            .structured["name"]
            .take()
    };
    let name = upload().await;
    assert!(
        name.as_str().unwrap().starts_with("a_b_")
            && name.as_str().unwrap().len() == "a_b_0123456789.PNG".len()
    );
    assert_eq!(
        [upload().await, studio.upload("other.png", "", &png(8, 8, 10)).await["name"].take()],
        [name.clone(), name.clone()]
    );
    assert_eq!(gateway.count("POST /upload"), 1);

    let stored = comfy.path("input").join(name.as_str().unwrap());
    fs::remove_file(&stored).unwrap();
    assert_eq!((upload().await, fs::read(&stored).unwrap()), (name.clone(), png(8, 8, 10)));
    fs::write(&stored, png(9, 9, 11)).unwrap();
    assert_ne!(upload().await, name);

    let into =
        |subfolder| json!({"action": "upload", "file": "照片/a..b.PNG", "subfolder": subfolder});
    assert_eq!(
        studio.tool("media", into("参考/一")).await.ok().structured["name"],
        "参考/一/a_b.PNG"
    );
    studio.tool("media", into("../out")).await.error();
    studio.refused(400, "upload", json!({})).await;
}

#[tokio::test]
async fn odd_names_list_load_upload_and_download() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    assert_eq!(studio.upload("猫 #1.png", "", &png(8, 8, 12)).await["name"], "猫 #1.png");
    let mut workflow = prompts::scaled();
    workflow["2"]["inputs"]["filename_prefix"] = "结果 a&b".into();
    let id = studio.add("odd", workflow).await;
    let made = studio.run(&id, json!({"image": "猫 #1.png"})).await.ok();
    assert_eq!(made.media("name"), "结果 a&b_00001_.png [output]");

    let files = studio.get("loadarea").await["files"].take();
    for (name, bytes) in
        [("猫 #1.png", png(8, 8, 12)), (made.media("name"), fs::read(made.media("path")).unwrap())]
    {
        let file = files.as_array().unwrap().iter().find(|file| file["name"] == name).unwrap();
        assert_eq!(studio.bytes(&file["url"].as_str().unwrap()["/comfyui/".len()..]).await, bytes);
        let saved = studio
            .tool("media", json!({"action": "save", "name": name, "to": "."}))
            .await
            .ok()
            .structured;
        assert!(saved["path"].as_str().unwrap().ends_with(name.trim_end_matches(" [output]")));
    }
    assert_eq!(studio.get(&format!("assets?query={}", encoded("结果"))).await["total"], 1);
}

#[tokio::test]
async fn a_loader_takes_a_workspace_file_or_an_earlier_output_by_any_of_its_names() {
    let comfy = Comfy::take().await;
    let gateway = Gateway::http(&comfy.url, |_| Action::Pass).await;
    let studio = Studio::at(&gateway.url).await;
    let run = async |image: &str| {
        studio
            .tool("run", json!({"workflow": prompts::scaled(), "parameters": {"image": image}}))
            .await
    };
    studio.home.write("in/source.png", png(8, 8, 13));
    let first = run("in/source.png").await.ok();
    assert_eq!(image::open(first.media("path")).unwrap().into_rgb8()[(0, 0)].0, [13, 90, 160]);

    for name in [
        first.media("path"),
        first.media("url"),
        first.media("name"),
        first.media("filename"),
        first.prompt_id(),
    ] {
        let sent = comfy.ended(run(name).await.ok().prompt_id()).await["prompt"][2].take();
        assert_eq!(sent["1"]["inputs"]["image"], first.media("name"), "{name}");
    }
    assert_eq!(gateway.count("POST /upload"), 1);
    let mistaken = json!({"workflow": prompts::scaled(), "parameters": {"image": first.prompt_id(), "scale": 3}});
    assert!(!studio.tool("run", mistaken).await.error().contains("input image"));
    assert_eq!(
        studio
            .tool("media", json!({"action": "view", "name": "in/source.png"}))
            .await
            .ok()
            .images
            .len(),
        1
    );
    assert_contains!(
        studio.tool("media", json!({"action": "list"})).await.ok().text,
        format!("image=\"{}\"", first.media("name"))
    );
    assert_contains!(
        run("in/absent.png").await.error(),
        "ComfyUI refused",
        "no file in/absent.png in the workspace"
    );

    // A new harness has not seen the copy being made.
    let home = studio.close().await;
    let again = home
        .call(
            "comfyui_run",
            json!({"workflow": prompts::scaled(), "parameters": {"image": first.media("path")}}),
        )
        .await;
    assert_eq!(again.json()["status"], "completed");
}

#[tokio::test]
async fn saving_stays_in_the_workspace_and_replaces_nothing() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let made = studio.mcp.run(prompts::picture()).await.ok();
    let save = async |to: &str| {
        studio.tool("media", json!({"action": "save", "name": made.prompt_id(), "to": to})).await
    };
    let mine = studio.home.write("mine.png", "mine");
    assert_contains!(
        save("mine.png").await.ok().text,
        "under another name",
        "workspace/mine (1).png"
    );
    assert_eq!(fs::read(mine).unwrap(), b"mine");
    std::os::unix::fs::symlink("..", studio.home.workspace().join("out")).unwrap();
    for to in
        ["../a.png", "out/a.png", "new/../../a.png", studio.home.data("a.png").to_str().unwrap()]
    {
        assert_contains!(save(to).await.error(), "not in the workspace");
    }
}

#[tokio::test]
async fn the_load_area_fills_unset_loaders_and_sizes_the_result() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let id = studio.add("scaled", prompts::scaled()).await;
    let change = async |change| studio.post("current-image", change).await;
    let small = studio.upload("small.png", "", &png(40, 20, 14)).await["name"].take();
    let large = studio.upload("large.png", "", &png(100, 400, 15)).await["name"].take();
    change(json!({"action": "addSlot"})).await;
    change(json!({"name": "sound.wav", "kind": "image", "index": 1})).await;
    change(json!({"name": small, "kind": "image", "source": "imported"})).await;
    assert_eq!(
        change(json!({ "name": large })).await,
        json!({"slots": 3, "loaded": 3, "ok": true})
    );
    assert_eq!(
        column(&studio.get("loadarea").await["slots"], "kind"),
        json!(["image", "audio", "image"])
    );
    studio.refused(400, "current-image", json!({"action": "clear", "index": 3})).await;

    let filled = studio.run(&id, json!({})).await.ok();
    assert_contains!(filled.text, "image is small.png, from the load area");
    assert_eq!(size(&filled), (40, 20));
    change(json!({"action": "clear", "index": 0})).await;
    assert_eq!(size(&studio.run(&id, json!({})).await.ok()), (32, 128));
    assert_eq!(size(&studio.run(&id, json!({"image": small, "width": 9})).await.ok()), (9, 20));

    change(json!({"action": "removeSlot", "index": 2})).await;
    change(json!({"name": filled.media("name"), "source": "generated"})).await;
    let chained = studio.run(&id, json!({})).await.ok();
    assert_eq!(size(&chained), (40, 20));
    assert_eq!(
        comfy.ended(chained.prompt_id()).await["prompt"][2]["1"]["inputs"]["image"],
        filled.media("name")
    );
}
