//! Preset packages, and the data that the original plugin leaves.

use std::fs;
use std::io::{Cursor, Write};

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::studio::{Studio, column, failure, png, tree};
use dsh_wasm_tests::{Home, assert_contains, prompts, shared};
use reqwest::Method;
use serde_json::{Value, json};

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn manifest(workflows: Value) -> Vec<u8> {
    json!({"format": "dsh-comfyui-workflow-preset", "version": 1, "workflows": workflows})
        .to_string()
        .into()
}

fn listing(paths: &[&str]) -> Value {
    json!({"files": paths.iter().map(|path| json!({"path": path, "size": 1})).collect::<Value>()})
}

#[tokio::test]
async fn a_full_pack_comes_back_identical_under_a_name_that_keeps_its_suffix() {
    let studio = Studio::offline().await;
    let name = "长".repeat(80);
    let id = studio.add(&name, prompts::picture()).await;
    studio.pack(&id, json!({"action": "enable"})).await;
    let pack = studio.pack(&id, json!({"action": "require", "required": true})).await;
    let folder = std::path::PathBuf::from(pack["dir"].as_str().unwrap());
    (0..1998).for_each(|n| {
        _ = studio.home.write(folder.join(format!("风格{}/第{n}.md", n % 7)), format!("{n}\r\n"))
    });
    studio.home.write(folder.join("assets/a.png"), png(30, 30, 5));
    fs::create_dir(folder.join("empty")).unwrap();
    let one_more = json!({"id": id, "action": "write", "path": "a/b.md", "content": ""});
    assert_contains!(studio.refused(200, "workflows/skill", one_more).await, "2000 files");

    let package = studio
        .send(Method::POST, "workflows/export", json!({"ids": [id]}).to_string())
        .await
        .bytes()
        .await
        .unwrap();
    for suffix in ["（导入）", "（导入 2）"] {
        let result =
            studio.post_bytes("workflows/import/apply?select=0", package.clone()).await["results"]
                [0]
            .take();
        let new_name = result["newName"].as_str().unwrap();
        assert!(new_name.ends_with(suffix) && new_name.chars().count() == 80);
        let copy = studio
            .get(&format!("workflows/skill?id={}", result["newId"].as_str().unwrap()))
            .await["pack"]
            .take();
        assert_eq!((&copy["required"], &result["warnings"]), (&json!(true), &json!([])));
        assert!(tree(copy["dir"].as_str().unwrap().as_ref()) == tree(&folder));
    }
}

#[tokio::test]
async fn a_bad_package_is_refused_with_nothing_written() {
    let studio = Studio::offline().await;
    let item = json!([{"id": "a", "name": "a", "workflow": prompts::picture(), "skill": listing(&["SKILL.md"])}]);
    let good = zip(&[("preset.json", &manifest(item.clone())), ("skills/a/SKILL.md", b"a")]);
    let mut bomb =
        zip(&[("skills/a/SKILL.md", &vec![0; (64 << 20) + 1]), ("preset.json", &manifest(item))]);
    let honest = bomb.clone();
    while let Some(at) = bomb.windows(4).position(|it| it == ((64u32 << 20) + 1).to_le_bytes()) {
        bomb[at..at + 4].copy_from_slice(&10u32.to_le_bytes());
    }
    let versioned = |version: Value| {
        json!({"format": "dsh-comfyui-workflow-preset", "version": version}).to_string()
    };
    let cases = [
        (Vec::new(), "cannot be read"),
        (good[..good.len() - 30].to_vec(), "cannot be read"),
        (zip(&[("a.txt", b"a")]), "no preset.json"),
        (zip(&[("preset.json", b"{")]), "not valid JSON"),
        (zip(&[("preset.json", b"{}")]), "format"),
        (zip(&[("preset.json", versioned(json!(2)).as_bytes())]), "Upgrade"),
        (zip(&[("preset.json", versioned(json!(0.5)).as_bytes())]), "whole number"),
        (zip(&[("preset.json", &manifest(json!([{"id": "a"}])))]), "no workflow"),
        (zip(&[("preset.json", &manifest(vec![0; 501].into()))]), "more than 500"),
        (honest, "64 MiB"),
        (bomb, "The "),
    ];
    for (package, reason) in cases {
        for route in ["workflows/import/analyze", "workflows/import/apply?select=0"] {
            assert_contains!(
                failure(400, studio.send(Method::POST, route, package.clone()).await).await,
                reason
            );
        }
    }
    failure(400, studio.send(Method::POST, "workflows/import/apply?select=", good).await).await;
    studio.refused(400, "workflows/export", json!({"ids": ["absent"]})).await;
    studio.refused(400, "workflows/export/other.zip?ids=a", None).await;
    assert!(!studio.home.data("workflows.json").exists() && !studio.home.data("skills").exists());
}

#[tokio::test]
async fn one_bad_item_or_file_does_not_stop_the_rest() {
    let studio = Studio::offline().await;
    let skill = listing(&["SKILL.md", "../../evil.md", "a/absent.md", "a/large.md"]);
    let parameters = json!([{"id": "p", "name": "p", "nodeId": "1", "inputKey": "color", "type": "number", "default": 1, "theirs": true}, {"name": "q"}]);
    let workflows = json!([{"name": "dropped"}, {"id": "b", "name": "broken", "workflow": {}}, {"id": "a", "name": "good", "workflow": prompts::picture(), "skill": skill, "parameters": parameters}]);
    // As it is after unpacking and zipping the folder on Windows.
    let package = zip(&[
        (r"p\preset.json", &manifest(workflows)),
        (r"p\skills\a\SKILL.md", b"a"),
        ("p/skills/a/../../evil.md", b"a"),
        ("p/skills/a/a/unlisted.md", b"a"),
        ("p/skills/a/a/large.md", &vec![b'a'; 300 << 10]),
    ]);
    let imported = studio.post_bytes("workflows/import/apply?select=0,1,2", package).await;
    assert_eq!(
        (&imported["imported"], column(&imported["results"], "ok")),
        (&json!(1), json!([false, true, false]))
    );
    assert_contains!(
        imported["results"][1]["warnings"],
        "evil.md",
        "a/absent.md is listed",
        "256 KiB",
        "1 parameters"
    );
    assert_eq!(studio.get("workflows").await["workflows"][0]["parameters"], json!([parameters[0]]));
    assert_eq!(tree(&studio.home.data("skills")).len(), 1);
}

#[tokio::test]
async fn the_original_plugins_folder_opens_whole_and_its_package_imports() {
    let Some(legacy) = shared("legacy") else { return };
    let comfy = Comfy::take().await;
    let (home, files) = (Home::warm(), tree(&legacy.join("data-dir")));
    files.iter().for_each(|(path, content)| home.write_data(path, content.as_ref().unwrap()));
    let sent = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let gateway = Gateway::http(&comfy.url, {
        let sent = sent.clone();
        move |head| {
            if head.uri.path() == "/prompt" { Action::Record(sent.clone()) } else { Action::Pass }
        }
    })
    .await;
    home.set("comfyui.baseUrl", &gateway.url).await;
    let studio = Studio::on(home).await;
    let original = |name: &str| {
        serde_json::from_slice::<Value>(&fs::read(legacy.join(name)).unwrap()).unwrap()
    };

    assert_eq!(studio.get("workflows").await["workflows"], original("data-dir/workflows.json"));
    let listed = studio.tool("workflow", json!({"action": "list"})).await.ok();
    assert_contains!(
        listed.text,
        "has 6 workflows",
        "(5 files, must be read before a run): 竖幅人像",
        "(2 files, worth reading): 配音要点"
    );
    assert_eq!(
        [&listed.structured["loadArea"]["slots"], &listed.structured["loadArea"]["loaded"]],
        [4, 3]
    );
    let assets = studio.get("assets").await["assets"].take();
    assert_eq!(column(&assets, "promptId"), column(&original("data-dir/assets.json"), "promptId"));
    assert_eq!(
        assets[2]["media"][0]["url"],
        "/comfyui/media?file=ref_00003.mp4&subfolder=&type=output"
    );
    studio.home.write(comfy.path("output/ref_00003.mp4"), "video");
    assert_eq!(
        studio
            .bytes(&format!(
                "media?prompt={}&node=3&index=0",
                assets[2]["promptId"].as_str().unwrap()
            ))
            .await,
        b"video"
    );
    let slots = studio.get("loadarea").await["slots"].take();
    assert_eq!((&slots[0]["width"], &slots[1]), (&json!(768), &Value::Null));
    assert_contains!(slots[2]["url"], "ink_00007_.png", "type=output");
    assert_eq!(studio.get("queue").await["tracked"][1]["workflowName"], "夜景短片");
    assert!(files.iter().all(|(path, content)| fs::read(studio.home.data(path)).ok() == *content));

    // The server lacks their classes and models, so only what is sent can be judged.
    let submitted = async |name: &str, parameters| {
        assert_contains!(studio.run(name, parameters).await.error(), "ComfyUI refused");
        sent.lock().unwrap().pop().unwrap()["prompt"].take()
    };
    let ink = submitted("水墨重绘 · 主流程", json!({"steps": "8.4"})).await;
    assert_eq!(
        (&ink["6"]["inputs"]["steps"], &ink["6"]["inputs"]["latent_image"]),
        (&json!(8), &json!(["5", 0]))
    );
    assert_eq!(
        submitted("夜景短片", json!({})).await["11"]["inputs"]["resolution.size"],
        "1280×720"
    );
    let speech = submitted("旁白配音", json!({})).await;
    assert_eq!(
        (&speech["2"]["inputs"]["normalize"], &speech["1"]["inputs"]["audio"]),
        (&json!(true), &json!("示范录音_9db189ed46.wav"))
    );
    let state = submitted("多参考视频 v2", json!({"media_1": "", "media_2": "新.png"})).await["1"]
        ["inputs"]["media_state"]
        .take();
    let expected = json!([{"kind": "picture", "file": "refs/新.png [input]", "name": "新.png", "duration": 3.2, "width": 1024, "height": 576}]);
    assert_eq!(serde_json::from_str::<Value>(state.as_str().unwrap()).unwrap(), expected);

    let enabled = studio
        .tool("skill", json!({"action": "enable", "workflow_id": "水墨重绘 · 主流程"}))
        .await
        .ok();
    assert_eq!(enabled.structured["summary"], "重绘幅度 0.5 到 0.6 最稳");
    let imported = studio
        .post_bytes(
            "workflows/import/apply?select=0,1,2,3",
            fs::read(legacy.join("presets.zip")).unwrap(),
        )
        .await;
    assert_eq!(
        (&imported["imported"], &imported["results"][0]["newName"]),
        (&json!(4), &json!("SDXL 人像写真（导入）"))
    );
    let copy = studio
        .get(&format!("workflows/skill?id={}", imported["results"][0]["newId"].as_str().unwrap()))
        .await["pack"]
        .take();
    fs::remove_file(studio.home.data("skills/sdxl-16924a21/templates/.gitkeep")).unwrap();
    assert_eq!(
        tree(copy["dir"].as_str().unwrap().as_ref()),
        tree(&studio.home.data("skills/sdxl-16924a21"))
    );

    studio.post("assets/delete", json!({"promptId": assets[0]["promptId"]})).await;
    studio
        .home
        .write_data("current-image.json", original("current-image.single-slot.json").to_string());
    let studio = Studio::on(studio.close().await).await;
    assert_eq!(studio.get("assets").await["total"], 5);
    assert_eq!(
        studio.get("loadarea").await["current"]["name"],
        original("current-image.single-slot.json")["name"]
    );
}
