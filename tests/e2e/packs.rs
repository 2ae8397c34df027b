//! Skill packs.

use std::fs;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::studio::{Studio, column, failure, png, tree};
use dsh_wasm_tests::{Mcp, assert_contains, prompts};
use reqwest::Method;
use serde_json::{Value, json};

async fn with_pack(studio: &Studio) -> (String, std::path::PathBuf) {
    let id = studio.add("My pack", prompts::picture()).await;
    let folder =
        studio.pack(&id, json!({"action": "enable"})).await["dir"].as_str().unwrap().into();
    (id, folder)
}

#[tokio::test]
async fn the_gate_opens_for_one_conversation_and_one_workflow() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let ((id, _), (other, _)) = (with_pack(&studio).await, with_pack(&studio).await);
    for id in [&id, &other] {
        studio.pack(id, json!({"action": "require", "required": true})).await;
    }
    let run = |id: &str| json!({"action": "run", "id": id});
    let readings = [
        ("comfyui_workflow", json!({"action": "skill", "id": id})),
        ("comfyui_skill", json!({"action": "read", "workflow_id": id, "path": "SKILL.md"})),
    ];
    let clients = [
        studio.home.mcp().await,
        Mcp::over_http(&studio.served, true).await,
        Mcp::over_http(&studio.served, false).await,
    ];
    for (mcp, (tool, reading)) in clients.iter().zip(readings.iter().cycle()) {
        assert_contains!(mcp.call("comfyui_workflow", run(&id)).await.error(), "action skill", id);
        mcp.call(tool, reading.clone()).await.ok();
        mcp.call("comfyui_workflow", run(&id)).await.ok();
        mcp.call("comfyui_workflow", run(&other)).await.error();
    }
    studio.home.call("comfyui_workflow", run(&other)).await.ok();
    studio.post("workflows/run", json!({ "id": other })).await;
}

#[tokio::test]
async fn no_path_leaves_its_pack_or_touches_skill_md() {
    let studio = Studio::offline().await;
    let (id, folder) = with_pack(&studio).await;
    fs::create_dir(folder.join("docs")).unwrap();
    std::os::unix::fs::symlink("../../../workflows.json", folder.join("docs/link.json")).unwrap();
    std::os::unix::fs::symlink("../..", folder.join("out")).unwrap();
    let before = fs::read(studio.home.data("workflows.json")).unwrap();
    let refused = async |mut action: Value| {
        action["id"] = id.as_str().into();
        studio.refused(200, "workflows/skill", action).await
    };
    for path in [
        "../../workflows.json",
        "a/../../x.md",
        "docs/link.json",
        "out/workflows.json",
        "x.md",
        "a/b/c.md",
        "a/b.exe",
    ] {
        refused(json!({"action": "write", "path": path, "content": "x"})).await;
        refused(json!({"action": "delete", "path": path})).await;
        studio.refused(404, &format!("workflows/skill/raw?id={id}&path={path}"), None).await;
    }
    for path in ["/SKILL.md", " SKILL.md", r".\SKILL.md"] {
        assert_contains!(
            refused(json!({"action": "delete", "path": path})).await,
            "cannot be deleted"
        );
        assert_contains!(
            refused(json!({"action": "rename", "path": path, "to": "docs/a.md"})).await,
            "cannot be renamed"
        );
    }
    assert_contains!(
        refused(
            json!({"action": "write", "path": "docs/a.md", "content": "x".repeat((256 << 10) + 1)})
        )
        .await,
        "256 KiB"
    );
    studio.refused(400, "workflows/skill", json!({"id": id, "action": "burn"})).await;
    failure(
        413,
        studio
            .send(
                Method::POST,
                &format!("workflows/skill/import?id={id}&name=a.png"),
                vec![1; (4 << 20) + 1],
            )
            .await,
    )
    .await;
    assert_eq!(
        column(&studio.get(&format!("workflows/skill?id={id}")).await["pack"]["files"], "path"),
        json!(["SKILL.md"])
    );
    assert_eq!(fs::read(studio.home.data("workflows.json")).unwrap(), before);

    studio.home.write_data(
        "workflows.json",
        json!([{"id": "a", "name": "a", "skillDir": ".."}]).to_string(),
    );
    assert_contains!(
        studio.refused(200, "workflows/skill", json!({"id": "a", "action": "destroy"})).await,
        "skillDir"
    );
    assert!(folder.exists());
}

#[tokio::test]
async fn frontmatter_stays_one_block_with_its_other_keys() {
    let studio = Studio::offline().await;
    let (id, folder) = with_pack(&studio).await;
    let main = folder.join("SKILL.md");
    fs::write(&main, "\u{feff}---\r\nsummary: 'old'\r\nauthor: 小林\r\n---\r\n\r\nFirst\r\n")
        .unwrap();
    let append = json!({"action": "append", "workflow_id": id, "path": "SKILL.md", "content": "Second", "summary": "new"});
    assert_eq!(studio.tool("skill", append).await.ok().structured["summary"], "new");
    assert_eq!(
        fs::read_to_string(&main).unwrap(),
        "---\nsummary: new\nauthor: 小林\n---\n\nFirst\n\nSecond"
    );
    studio
        .pack(
            &id,
            json!({"action": "write", "path": "SKILL.md", "content": "Third", "summary": "newer"}),
        )
        .await;
    assert_eq!(
        fs::read_to_string(&main).unwrap(),
        "---\nsummary: newer\nauthor: 小林\n---\n\nThird"
    );
    let read = studio.get(&format!("workflows/skill?id={id}&path=SKILL.md")).await;
    assert_eq!([&read["summary"], &read["body"]], ["newer", "Third"]);
}

#[tokio::test]
async fn a_remote_agent_reads_every_file_and_none_can_run_script() {
    let studio = Studio::offline().await;
    let (id, _) = with_pack(&studio).await;
    let import = async |name: &str, bytes: &[u8]| {
        studio
            .post_bytes(&format!("workflows/skill/import?id={id}&name={name}"), bytes.to_vec())
            .await["path"]
            .take()
    };
    let (long, svg) = (
        "长".repeat(50_000),
        "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>",
    );
    import("long.MD", long.as_bytes()).await;
    import("a.svg", svg.as_bytes()).await;
    import("a.png", &png(8, 8, 0)).await;
    assert_eq!(import("a.png", &png(8, 8, 1)).await, "assets/a-2.png");

    let remote = Mcp::over_http(&studio.served, true).await;
    let read = async |path: &str, offset: usize| {
        remote
            .call(
                "comfyui_skill",
                json!({"action": "read", "workflow_id": id, "path": path, "offset": offset}),
            )
            .await
            .ok()
    };
    let (first, rest) =
        (read("references/long.MD", 0).await, read("references/long.MD", 40_000).await);
    assert_contains!(first.text, "pass offset 40000");
    assert_eq!([first.structured["content"].as_str().unwrap(), &rest.text].concat(), long);
    assert_eq!(read("assets/a.svg", 0).await.text, svg);
    let picture = read("assets/a.png", 0).await;
    let linked = reqwest::get(picture.structured["location"].as_str().unwrap()).await.unwrap();
    assert_eq!(
        (picture.images, linked.bytes().await.unwrap().to_vec()),
        (vec![png(8, 8, 0)], png(8, 8, 0))
    );

    let served = studio
        .send(Method::GET, &format!("workflows/skill/raw?id={id}&path=assets/a.svg"), "")
        .await;
    let policy = served.headers()["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("sandbox") && !policy.contains("allow-scripts"));
}

#[tokio::test]
async fn a_pack_outlives_disabling_and_its_workflow_until_it_is_destroyed() {
    let studio = Studio::offline().await;
    let (id, folder) = with_pack(&studio).await;
    let content = tree(&folder);
    assert_eq!(studio.pack(&id, json!({"action": "disable"})).await, Value::Null);
    studio.tool("workflow", json!({"action": "save", "id": id, "name": "Renamed"})).await.ok();
    assert_eq!(
        studio.pack(&id, json!({"action": "enable"})).await["dir"],
        folder.to_str().unwrap()
    );
    studio.post("workflows/delete", json!({ "id": id })).await;
    assert_eq!(tree(&folder), content);
    studio.post("workflows/restore", json!({ "id": id })).await;
    studio.post("workflows/delete", json!({"id": id, "deleteSkill": true})).await;
    assert!(!folder.exists());

    let elsewhere = studio.home.workspace().join("packs");
    let root = async |setting: &str| {
        studio.post("config", json!({"patch": {"skillsDir": setting}})).await["config"]["skillsRoot"].take()
    };
    assert_eq!(root("relative").await, studio.home.data("skills").to_str().unwrap());
    assert_eq!(root(elsewhere.to_str().unwrap()).await, elsewhere.to_str().unwrap());
    let (id, folder) = with_pack(&studio).await;
    assert!(folder.starts_with(&elsewhere) && folder.join("SKILL.md").exists());
    studio.pack(&id, json!({"action": "destroy"})).await;
    assert!(!folder.exists());

    root(&format!("{}/below", studio.home.write("a-file", ""))).await;
    assert_contains!(
        studio.refused(200, "workflows/skill", json!({"id": id, "action": "enable"})).await,
        "comfyui.skillsDir"
    );
}
