//! The sandbox's walls, tried by the probe component on files and servers that are set up here.

use std::fs;

use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::{Answer, Home, Mcp, assert_contains, component, eventually};
use futures::{SinkExt, StreamExt};
use reqwest::Method;
use serde_json::json;

const KEY: &str = "sk-the-real-key";

fn probe() -> Home {
    Home::warm().with(&["--plugin", &component("probe")])
}

async fn act(mcp: &Mcp, action: &str, target: &str) -> Answer {
    mcp.call("probe_act", json!({"action": action, "target": target})).await
}

async fn server() -> Gateway {
    Gateway::http("", |_| Action::Answer(200, "reached".into())).await
}

#[tokio::test]
async fn files_outside_the_granted_folders_are_out_of_reach() {
    let home = probe();
    let (secret, mcp) = (home.write("secret.txt", "secret"), home.mcp().await);
    act(&mcp, "write", "/data/own").await.ok();
    let data = home.path().join("data/dsh-probe");
    assert_eq!(fs::read_to_string(data.join("own")).unwrap(), "written");
    std::os::unix::fs::symlink(&secret, data.join("link")).unwrap();

    for path in [
        secret.as_str(),
        "/data/../../../workspace/secret.txt",
        "/data/link",
        "/data/../dsh-comfyui/store.redb",
        "secret.txt",
    ] {
        act(&mcp, "read", path).await.error();
        act(&mcp, "write", path).await.error();
    }
    assert_eq!(fs::read_to_string(&secret).unwrap(), "secret");
    assert_eq!(act(&mcp, "read", "/data/own").await.ok().text, "written");

    let workspace = home.workspace().display().to_string();
    home.set("probe.library", &workspace).await;
    assert_eq!(act(&mcp, "read", "/granted/library/secret.txt").await.ok().text, "secret");
    act(&mcp, "write", "/granted/library/new").await.error();
    home.set("probe.scratch", &workspace).await;
    act(&mcp, "write", "/granted/scratch/new").await.ok();
    home.set("probe.library", "").await;
    act(&mcp, "read", "/granted/library/secret.txt").await.error();

    let refused =
        home.run(&["config", "set", "probe.scratch", &home.path().display().to_string()]).await;
    assert_contains!(refused.failed(2), "the harness's own files");
}

#[tokio::test]
async fn a_call_reads_only_the_workspace_files_that_it_names() {
    let home = probe();
    let (inside, outside) =
        (home.write("project/猫 1.txt", "inside"), home.write("outside.txt", "outside"));
    let project = home.workspace().join("project");
    std::os::unix::fs::symlink(&outside, project.join("link.txt")).unwrap();
    home.write("project/large.txt", [b'a'; 1001]);

    assert_contains!(act(&home.mcp().await, "named", &inside).await.error(), "--workspace");
    let with_roots =
        Mcp::over_stdio(home.command(&["mcp", "--workspace", "."]), vec![project]).await;
    for mcp in [
        with_roots,
        Mcp::over_stdio(home.command(&["mcp", "--workspace", "project"]), Vec::new()).await,
    ] {
        assert_eq!(act(&mcp, "named", "猫 1.txt").await.ok().text, "inside");
        assert_eq!(act(&mcp, "named", &inside).await.ok().text, "inside");
        for path in [outside.as_str(), "../outside.txt", "link.txt"] {
            assert_contains!(act(&mcp, "named", path).await.error(), "in the workspace");
        }
        assert_contains!(
            act(&mcp, "unnamed", "猫 1").await.error(),
            "not named in the call's arguments"
        );
        assert_contains!(act(&mcp, "named", "large.txt").await.error(), "the limit is 1000");
    }
    assert_eq!(
        home.run(&["probe", "act", "--action", "named", "--target", &outside]).await.ok(),
        "outside\n"
    );
    home.set("probe.scheme", "Bearer").await;
    let config = home.path().join("dsh-wasm/config.json");
    assert_contains!(
        home.call("probe_act", json!({"action": "named", "target": config})).await.failed(1),
        "the harness's home"
    );
}

#[tokio::test]
async fn only_the_granted_origin_is_reached() {
    let (home, granted, other) = (probe(), server().await, server().await);
    let mcp = home.mcp().await;
    assert_contains!(act(&mcp, "GET", &granted.url).await.error(), "not granted");
    home.set("probe.url", &granted.url).await;

    let port = granted.url.rsplit(':').next().unwrap();
    let denied = [
        other.url.clone(),
        format!("http://localhost:{port}"),
        format!("https://127.0.0.1:{port}"),
    ];
    for url in &denied {
        assert_contains!(act(&mcp, "GET", url).await.error(), "not granted");
        assert_contains!(act(&mcp, "socket", url).await.error(), "denied");
    }
    act(&mcp, "GET", &format!("{}@{}", granted.url, &other.url["http://".len()..])).await.error();
    act(&mcp, "TRACE", &granted.url).await.error();
    act(&mcp, "tcp", &format!("127.0.0.1:{port}")).await.error();
    mcp.call("probe_act", json!({"action": "read", "target": "/data", "offloaded": true}))
        .await
        .error();
    assert_eq!((granted.count(""), other.count("")), (0, 0));

    assert_contains!(act(&mcp, "GET", &granted.url).await.ok().text, "reached");
    home.set("probe.url", &other.url).await;
    act(&mcp, "GET", &granted.url).await.error();
    assert_contains!(act(&mcp, "settings", "").await.ok().text, other.url);
}

#[tokio::test]
async fn a_granted_socket_carries_messages_both_ways() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (home, url) = (probe(), format!("http://{}/", listener.local_addr().unwrap()));
    home.set("probe.url", &url).await;
    let echo = async {
        let mut socket =
            tokio_tungstenite::accept_async(listener.accept().await.unwrap().0).await.unwrap();
        let message = socket.next().await.unwrap().unwrap();
        socket.send(message).await.unwrap();
    };
    let mcp = home.mcp().await;
    assert_contains!(tokio::join!(act(&mcp, "socket", &url), echo).0.ok().text, "hello");
}

#[tokio::test]
async fn runaway_code_is_stopped_and_the_next_call_works() {
    let home = probe().with(&["--set", "harness.runawaySeconds=2"]);
    let mcp = home.mcp().await;
    act(&mcp, "write", "/data/kept").await.ok();
    let faults = [
        ("spin", "2s"),
        ("block", "2s"),
        ("hoard", "more than its 1024 MiB of memory"),
        ("panic", "on purpose"),
    ];

    for (action, reason) in faults {
        let bystander = mcp.begin("probe_act", json!({"action": "sleep", "target": "40000"})).await;
        act(&mcp, "calls", "").await.ok();
        assert_contains!(
            act(&mcp, action, "on purpose").await.error(),
            "probe plugin was stopped",
            reason
        );
        assert_contains!(Answer::of(bystander).await.error(), reason);
        assert_eq!(act(&mcp, "calls", "").await.ok().text, "1");
        assert_eq!(act(&mcp, "read", "/data/kept").await.ok().text, "written");
    }
    // In an offloaded task the same faults leave the instance alone.
    for (action, reason) in faults {
        let offloaded = mcp.call(
            "probe_act",
            json!({"action": action, "target": "on purpose", "offloaded": true}),
        );
        assert_contains!(offloaded.await.error(), "offloaded task was stopped", reason);
    }
    assert_contains!(act(&mcp, "pile", "").await.error(), "would exceed 1024 MiB");
    assert_eq!(act(&mcp, "calls", "").await.ok().text, "8");
    mcp.call("probe_act", json!({"action": "read", "target": "/data/kept", "offloaded": true}))
        .await
        .error();
}

#[tokio::test]
async fn calls_share_one_instance_and_a_long_wait_is_no_runaway() {
    let home = probe().with(&["--set", "harness.runawaySeconds=1"]);
    let (mcp, other) = (home.mcp().await, home.mcp().await);
    let waiting = mcp.begin("probe_act", json!({"action": "sleep", "target": 3000})).await;
    // What a guest prints must not get into the MCP stream.
    act(&mcp, "print", "not JSON").await.ok();
    assert_eq!(act(&other, "calls", "").await.ok().text, "3");
    assert_eq!(Answer::of(waiting).await.ok().text, "slept");
    other.close().await;
    eventually("the conversation ends", async || act(&mcp, "ended", "").await.text == "1").await;
}

#[tokio::test]
async fn a_guest_sees_neither_the_key_nor_the_token() {
    let echo_key = |head: &mut axum::http::request::Parts| {
        let key = head.headers["authorization"].to_str().unwrap();
        Action::Answer(if key.ends_with(KEY) { 401 } else { 500 }, format!("invalid key: {key}"))
    };
    let gateway = Gateway::http("", echo_key).await;
    let token = "the-pages-own-token";
    let home = probe()
        .with_variable("PROBE_KEY", KEY)
        .with_variable("DSH_WASM_TOKEN", token)
        .with_variable("DSH_WASM_LOG", "trace");
    home.set("probe.url", &gateway.url).await;
    home.set("probe.variable", "PROBE_KEY").await;
    let (served, mcp) = (home.serve().await, home.mcp().await);

    let answered = act(&mcp, "GET", &gateway.url).await.ok().text;
    assert_contains!(answered, "401", "invalid key: Bearer ***");
    assert_eq!(act(&mcp, "secret", "variable").await.ok().text, "None");
    assert_eq!(act(&mcp, "environment", "").await.ok().text, "[] Args { inner: [] }");

    let request =
        served.request(Method::POST, &format!("/probe/echo?a=1&token={token}")).body("the body");
    let request = request
        .header("cookie", format!("dsh-wasm-1={token}; login=private"))
        .header("x-forwarded-uri", format!("/?token={token}"));
    let echoed = request
        .header("referer", format!("{}/?token={token}", served.origin))
        .send()
        .await
        .unwrap();
    assert!(
        !echoed.headers().contains_key("set-cookie")
            && !echoed.headers().contains_key("access-control-allow-origin")
    );
    let echoed = echoed.text().await.unwrap();
    assert_contains!(echoed, "/echo?a=1", "the body");

    let config = served.get("/probe/config").await.text().await.unwrap();
    assert_contains!(config, r#""hasKey":true"#);
    assert_contains!(home.log(), "invalid key", "the body");
    let shown = [
        answered,
        echoed,
        config,
        act(&mcp, "settings", "").await.text,
        home.run(&["config", "list"]).await.ok(),
        home.log(),
    ];
    for text in shown {
        assert!(!text.contains(KEY) && !text.contains(token) && !text.contains("login="), "{text}");
    }
    assert_contains!(
        home.run(&["config", "set", "probe.url", "http://user:password@127.0.0.1:1"])
            .await
            .failed(2),
        "Basic"
    );
}

#[tokio::test]
async fn a_plugin_shares_only_its_own_routes() {
    let home = probe();
    let path = home
        .run(&["probe", "act", "--action", "share", "--target", "/echo", "--out", "out"])
        .await
        .ok();
    assert_eq!(path.trim(), home.workspace().join("out/shared").display().to_string());
    let served = home.serve().await;
    let mcp = Mcp::over_http(&served, true).await;
    assert_eq!(
        reqwest::get(act(&mcp, "share", "/echo").await.ok().text).await.unwrap().status(),
        200
    );
    act(&mcp, "share", "/config").await.error();
    let escaping = act(&mcp, "share", "/../comfyui/config").await.ok().text;
    assert_eq!(reqwest::get(escaping).await.unwrap().status(), 401);
}
