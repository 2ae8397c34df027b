//! The gallery: indexing, searching, thumbnails and deleting.

use std::fs;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::studio::{Studio, column, encoded, nowhere, png};
use dsh_wasm_tests::{Home, assert_contains, prompts};
use serde_json::{Value, json};

fn counts(deletion: &Value) -> [u64; 3] {
    ["deleted", "missing", "skipped"].map(|key| deletion[key].as_u64().unwrap())
}

async fn with_records(url: &str, records: Value) -> Studio {
    let home = Home::warm();
    home.write_data("assets.json", records.to_string());
    home.set("comfyui.baseUrl", url).await;
    Studio::on(home).await
}

#[tokio::test]
async fn every_record_is_kept_paged_and_found() {
    let records = (0..5000).rev().map(|number| {
        let ts = format!("2026-0{}-15T12:00:00.000Z", 1 + number / 1000);
        json!({"promptId": number.to_string(), "ts": ts, "workflowName": (["人像写真", "Night city"][number % 2]), "source": "tool", "media": [], "theirs": 1})
    });
    let studio = with_records(&nowhere().await, records.collect()).await;
    let page = studio.get("assets?offset=850").await;
    assert_eq!(
        column(&page["assets"], "promptId"),
        (3950..4150).rev().map(|it| it.to_string()).collect::<Value>()
    );
    assert_eq!([&page["total"], &page["assets"][0]["theirs"]], [5000, 1]);
    for (search, total) in [
        ("query=nig+CITY".into(), 2500),
        (format!("query={}", encoded("像写")), 2500),
        (format!("query={}", encoded("写像")), 0),
        ("workflow=Night".into(), 0),
        ("workflow=Night+city&since=2026-02-01&until=2026-03-31".into(), 1000),
        ("since=2026-06-01&until=2026-01-01".into(), 0),
    ] {
        assert_eq!(studio.get(&format!("assets?{search}")).await["total"], total, "{search}");
    }
    studio.refused(400, "assets?since=yesterday", None).await;
    assert_contains!(
        studio.tool("media", json!({"action": "list", "offset": 20})).await.ok().text,
        "job 4979",
        "pass offset 40"
    );
}

#[tokio::test]
async fn a_run_is_indexed_unwatched_and_can_be_run_again_after_comfyui_forgets_it() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let id = studio.add("portrait", prompts::sampled("")).await;
    let job = studio
        .post(
            "workflows/run",
            json!({"id": id, "parameters": {"prompt": "窗边的女孩 in sunlight"}}),
        )
        .await["promptId"]
        .take();
    let home = studio.close().await;
    comfy.post("/history", json!({"clear": true})).await;

    let studio = Studio::on(home).await;
    let asset =
        studio.get(&format!("assets?workflow={id}&query={}", encoded("sun 女孩"))).await["assets"]
            [0]
        .take();
    assert_eq!(
        (&asset["promptId"], &asset["source"], &asset["parameters"]["seed"]),
        (&job, &json!("panel"), &asset["seeds"][0]["value"])
    );
    assert_eq!(studio.get("assets?query=blurry").await["total"], 0);
    let again = async |mut more: Value| {
        (more["action"], more["jobId"]) = (json!("rerun"), job.clone());
        comfy.ended(studio.post("jobs/actions", more).await["promptId"].as_str().unwrap()).await["prompt"][2]["3"]["inputs"].take()
    };
    let (same, varied) =
        (again(json!({"parameters": {"steps": 1}})).await, again(json!({"vary": true})).await);
    assert_eq!((&same["seed"], &same["steps"]), (&asset["parameters"]["seed"], &json!(1)));
    assert_ne!(varied["seed"], same["seed"]);
    assert_eq!(studio.get("assets?workflow=portrait").await["total"], 3);
}

#[tokio::test]
async fn only_a_file_that_is_provably_its_own_goes_with_an_asset() {
    let comfy = Comfy::take().await;
    let studio = Studio::at(&comfy.url).await;
    let make = async |prompt: Value| {
        let made = studio.mcp.run(prompt).await.ok();
        studio.get("assets").await;
        (made.prompt_id().to_owned(), comfy.path("output/test").join(made.media("filename")))
    };
    let delete = async |id: &str| studio.post("assets/delete", json!({ "promptId": id })).await;

    let (id, file) = make(prompts::picture()).await;
    let ungranted = delete(&id).await;
    assert!(counts(&ungranted) == [0, 0, 1] && ungranted["outputDir"].is_null() && file.exists());
    studio.post("config", json!({"patch": {"outputDir": ungranted["proposedOutputDir"]}})).await;

    let repeated = prompts::picture();
    let ((first, file), (cached, shared)) = (make(repeated.clone()).await, make(repeated).await);
    assert!(file == shared && counts(&delete(&first).await) == [0, 0, 1] && file.exists());
    assert!(counts(&delete(&cached).await) == [1, 0, 0] && !file.exists());

    let (id, file) = make(prompts::picture()).await;
    fs::write(&file, "somebody else's").unwrap();
    assert!(counts(&delete(&id).await) == [0, 0, 1] && file.exists());
    let (id, file) = make(prompts::picture()).await;
    fs::remove_file(file).unwrap();
    assert_eq!(counts(&delete(&id).await), [0, 1, 0]);
    studio.refused(404, "assets/delete", json!({ "promptId": id })).await;
    assert_eq!(Studio::on(studio.close().await).await.get("assets").await["total"], 0);
}

#[tokio::test]
async fn no_name_from_a_server_reaches_outside_the_output_folder() {
    let outside = Home::cold();
    let (output, secret) =
        (outside.workspace().join("output"), outside.write("secret.png", "secret"));
    let (own, kept) =
        (outside.write("output/sub/own.png", "own"), outside.write("output/kept.png", "kept"));
    std::os::unix::fs::symlink("..", output.join("up")).unwrap();
    std::os::unix::fs::symlink("kept.png", output.join("link.png")).unwrap();
    let file = |subfolder: &str, name: &str, area: &str| json!({"filename": name, "subfolder": subfolder, "type": area, "node": "1", "index": 0, "kind": "image", "fullpath": own});
    let media = [
        file("sub", "own.png", "output"),
        file("..", "secret.png", "output"),
        file("", "../secret.png", "output"),
        file("", &secret, "output"),
        file("up", "secret.png", "output"),
        file("", "link.png", "output"),
        file("", "kept.png", "temp"),
    ];
    let records = json!([{"promptId": "a", "media": media}, {"promptId": "b", "media": []}, {"promptId": "c", "media": []}]);
    let url = nowhere().await;
    let studio = with_records(&url, records).await;
    let proposal = async |id: &str| {
        studio.post("assets/delete", json!({ "promptId": id })).await["proposedOutputDir"].take()
    };
    assert_eq!(proposal("b").await, output.to_str().unwrap());
    // The same listener, under an address that does not say that it is on this machine.
    studio.post("config", json!({"patch": {"baseUrl": url.replace("127.0.0.1", "0.0.0.0")}})).await;
    assert_eq!(proposal("c").await, Value::Null);

    studio.post("config", json!({"patch": {"outputDir": output}})).await;
    assert_eq!(counts(&studio.post("assets/delete", json!({"promptId": "a"})).await), [1, 0, 6]);
    assert_eq!([own, secret, kept].map(|path| fs::exists(path).unwrap()), [false, true, true]);
}

#[tokio::test]
async fn a_thumbnail_is_made_once_and_never_shows_another_file() {
    let comfy = Comfy::take().await;
    let gateway = Gateway::http(&comfy.url, |_| Action::Pass).await;
    let studio = Studio::at(&gateway.url).await;
    let mut large = prompts::picture();
    (large["1"]["inputs"]["width"], large["1"]["inputs"]["height"]) = (1536.into(), 768.into());
    studio.mcp.run(large).await.ok();
    let media = studio.get("assets").await["assets"][0]["media"][0].take();
    let route = &media["thumbnail"].as_str().unwrap()["/comfyui/".len()..];
    let size = async |route: &str| {
        image::load_from_memory(&studio.bytes(route).await).unwrap().into_rgb8().dimensions()
    };
    let fetched = gateway.count("GET /view");
    assert_eq!([size(route).await, size(route).await], [(384, 192); 2]);
    assert_eq!(gateway.count("GET /view"), fetched + 1);

    fs::write(comfy.path("output/test").join(media["filename"].as_str().unwrap()), png(9, 9, 0))
        .unwrap();
    assert_eq!(size(route.split("&v=").next().unwrap()).await, (9, 9));
    fs::remove_dir_all(studio.home.data("thumbnails")).unwrap();
    assert_contains!(studio.refused(404, route, None).await, "replaced");
    studio.refused(404, "thumbnail?file=absent.png", None).await;
    studio.refused(415, "thumbnail?file=a.mp4", None).await;
}
