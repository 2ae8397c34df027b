//! The background owner of a home, and what it keeps there.

use std::fs;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::{Home, assert_contains, prompts};
use futures::future::join_all;
use serde_json::json;

#[tokio::test]
async fn two_clients_share_one_owner_which_leaves_with_the_last() {
    let comfy = Comfy::take().await;
    let home = Home::at(&comfy.url).await;
    home.until_no_process().await;
    let (first, second) = (home.mcp().await, home.mcp().await);
    assert_eq!(home.processes().len(), 3);

    let queued = first.queue(prompts::slow(0.5)).await;
    second.run(prompts::picture()).await.ok();
    first.close().await;
    assert_eq!(second.job("wait", &queued).await.ok().images.len(), 1);
    second.run(prompts::picture()).await.ok();
    second.close().await;
    home.until_no_process().await;
}

#[tokio::test]
async fn commands_that_race_to_start_and_stop_the_owner_all_work() {
    let home = Home::warm();
    let settings =
        ["timeoutMs", "connectTimeoutMs", "pollIntervalMs"].map(|key| format!("comfyui.{key}"));
    for round in 5000..5008 {
        let value = round.to_string();
        join_all(settings.iter().map(|key| home.set(key, &value))).await;
        join_all(settings.iter().map(async |key| {
            assert_eq!(home.run(&["config", "get", key]).await.ok().trim(), value)
        }))
        .await;
    }
    home.until_no_process().await;
}

#[tokio::test]
async fn a_set_lasts_for_one_run_and_is_refused_by_a_busy_owner() {
    let home = Home::warm();
    let get = ["config", "get", "comfyui.timeoutMs"];
    let get_with = async |set| home.run(&[&["--set", set], &get[..]].concat()).await;
    assert_eq!(get_with("comfyui.timeoutMs=6000").await.ok(), "6000\n");
    assert_eq!(home.run(&get).await.ok(), "900000\n");
    assert_contains!(get_with("comfyui.timeout=1").await.failed(2), "unknown `comfyui.timeout`");

    let mcp = home.mcp().await;
    assert_contains!(
        get_with("comfyui.timeoutMs=6000").await.failed(1),
        "no --set",
        "busy with dsh-wasm mcp (process"
    );
    get_with("comfyui.timeoutMs=900000").await.ok();
    mcp.close().await;
    get_with("comfyui.timeoutMs=6000").await.ok();
}

#[tokio::test]
async fn another_version_is_refused_with_the_reason() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let home = Home::warm();
    let _mcp = home.mcp().await;
    // Through a link, because a socket's path must be short.
    let short = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(home.path().join("dsh-wasm"), short.path().join("a")).unwrap();
    let mut socket =
        tokio::net::UnixStream::connect(short.path().join("a/owner.sock")).await.unwrap();
    socket.write_all(b"{\"build\": \"9.9.9\", \"more\": 1}\n").await.unwrap();
    let mut reply = String::new();
    socket.read_to_string(&mut reply).await.unwrap();
    assert_contains!(reply, "not 9.9.9", "busy with");
}

#[tokio::test]
async fn damaged_files_are_named_and_kept_and_a_damaged_cache_is_made_again() {
    let home = Home::cold();
    home.run(&["tools"]).await.ok();
    home.until_no_process().await;
    for compiled in fs::read_dir(home.path().join("dsh-wasm/compiled")).unwrap() {
        fs::write(compiled.unwrap().path(), "damaged").unwrap();
    }
    let (config, store) =
        (home.path().join("dsh-wasm/config.json"), home.path().join("data/dsh-comfyui/store.redb"));
    fs::write(&store, "damaged").unwrap();
    assert_contains!(
        home.call("comfyui_job", json!({"action": "status", "promptId": "a"})).await.failed(1),
        "store.redb",
        "move it away"
    );

    fs::write(&config, "{\"version\": 1, ").unwrap();
    assert_contains!(
        home.run(&["config", "set", "comfyui.timeoutMs", "6000"]).await.failed(1),
        config.display(),
        "line 1"
    );
    assert_eq!((fs::read(&config).unwrap().len(), fs::read(&store).unwrap().len()), (15, 7));

    let wrong =
        json!({"version": 1, "settings": {"comfyui": {"timeoutMs": 1}, "absent": {"a": 1}}});
    fs::write(&config, format!("\u{feff}{wrong}\r\n")).unwrap();
    assert_contains!(
        home.call("comfyui_job", json!({"action": "queue"})).await.failed(1),
        "comfyui.timeoutMs",
        "config set"
    );
    home.set("comfyui.timeoutMs", "6000").await;
    assert_contains!(fs::read_to_string(&config).unwrap(), "6000", "absent");
}
