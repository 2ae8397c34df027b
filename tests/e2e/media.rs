//! The media proxy and its signed links.

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::{Home, Mcp, assert_contains, prompts};
use reqwest::{Client, Method};
use serde_json::{Value, json};

const NAME: &str = "结果 a&b #1.mp4";

#[tokio::test]
async fn a_signed_link_opens_its_one_file_in_ranges_and_after_a_restart() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let served = home.serve().await;
    let answer = Mcp::over_http(&served, true).await.run(prompts::file(NAME, 100_000)).await.ok();
    let link = answer.media("url");
    assert!(answer.structured["media"][0].get("path").is_none());
    assert_contains!(answer.text, format!("video: {}/comfyui/media?file=", served.origin));

    let whole = reqwest::get(link).await.unwrap();
    let expected = [
        ("content-type", "video/mp4"),
        ("accept-ranges", "bytes"),
        ("cache-control", "private, max-age=3600"),
        ("x-content-type-options", "nosniff"),
    ];
    expected.iter().for_each(|(name, value)| assert_eq!(whole.headers()[*name], value));
    assert_contains!(whole.headers()["content-security-policy"].to_str().unwrap(), "sandbox");
    assert_eq!(
        whole.bytes().await.unwrap(),
        std::fs::read(comfy.path("output").join(NAME)).unwrap()
    );

    let range = async |range| Client::new().get(link).header("range", range).send().await.unwrap();
    let part = range("bytes=257-259").await;
    assert_eq!(
        (part.status().as_u16(), part.headers()["content-range"].to_str().unwrap()),
        (206, "bytes 257-259/100000")
    );
    assert_eq!(part.bytes().await.unwrap(), [1, 2, 3][..]);
    assert_eq!(range("bytes=200000-").await.status(), 416);
    assert_eq!(
        Client::new().head(link).send().await.unwrap().headers()["content-length"],
        "100000"
    );

    let others = [
        link.replace(".mp4", ".png"),
        link.replace("/media", "/config"),
        format!("{link}&file=b.png"),
        link[..link.len() - 2].into(),
    ];
    for other in others {
        assert_eq!(reqwest::get(other).await.unwrap().status(), 401);
    }
    assert_eq!(Client::new().post(link).send().await.unwrap().status(), 401);

    let old_origin = served.origin.clone();
    drop(served);
    home.until_no_process().await;
    let served = home.serve().await;
    assert_eq!(
        reqwest::get(link.replace(&old_origin, &served.origin)).await.unwrap().status(),
        200
    );
}

#[tokio::test]
async fn the_proxy_tells_missing_large_and_wrong_apart() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    home.set("comfyui.maxMediaBytes", "65536").await;
    let (served, mcp) = (home.serve().await, home.mcp().await);
    let large = mcp.run(prompts::file("large.mp4", 70_000)).await;
    let status = async |path: &str| served.get(path).await.status().as_u16();

    assert_eq!(status("/comfyui/media?file=large.mp4").await, 413);
    let ranged =
        served.request(Method::GET, "/comfyui/media?file=large.mp4").header("range", "bytes=0-");
    assert_eq!(ranged.send().await.unwrap().bytes().await.unwrap().len(), 70_000);
    home.run(&["comfyui", "job", "status", "--prompt-id", large.prompt_id(), "--out", "."])
        .await
        .ok();
    assert_eq!(home.workspace().join("large.mp4").metadata().unwrap().len(), 70_000);
    assert_contains!(large.error(), "comfyui.maxMediaBytes", "--out");

    assert_eq!(status("/comfyui/media?file=absent.png").await, 404);
    assert_eq!(status("/comfyui/media?file=a.png&type=models").await, 400);
    assert_eq!(status("/comfyui/media").await, 400);
    assert_eq!(status("/comfyui/test").await, 405);

    // The older form of link works from history, and then from our record.
    let picture = mcp.run(prompts::picture()).await.ok();
    let old = format!("/comfyui/media?prompt={}&node=2&index=", picture.prompt_id());
    assert_eq!(served.get(&format!("{old}0")).await.bytes().await.unwrap(), picture.images[0]);
    comfy.post("/history", json!({"clear": true})).await;
    assert_eq!((status(&format!("{old}0")).await, status(&format!("{old}1")).await), (200, 404));

    let tested: Value =
        served.request(Method::POST, "/comfyui/test").send().await.unwrap().json().await.unwrap();
    assert_eq!((&tested["ok"], &tested["version"]), (&json!(true), &json!("0.30.0")));
}

#[tokio::test]
async fn links_take_the_origin_that_the_user_set() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    let (_served, mcp) = (home.serve().await, home.mcp().await);
    for (key, origin) in [
        ("harness.publicUrl", "https://gateway.example"),
        ("comfyui.mediaHost", "https://media.example:8443"),
    ] {
        home.set(key, origin).await;
        assert!(
            mcp.run(prompts::picture())
                .await
                .ok()
                .media("url")
                .starts_with(&format!("{origin}/comfyui/media?"))
        );
    }
}
