//! The transport over CDP, on a stand-in for the app in real Chromium.

use std::process::Stdio;

use dsh_wasm_tests::chat::{Chats, event};
use dsh_wasm_tests::{Mcp, assert_contains, eventually};
use serde_json::{Value, json};
use tokio::process::{Child, Command};

async fn open_stand_in(chats: &Chats) -> Child {
    let flags = "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --no-proxy-server \
        --disable-background-networking --disable-component-update --disable-sync --window-size=1100,800 --remote-debugging-port=0";
    let mut browser = Command::new(dsh_wasm_tests::browser::chromium());
    browser.args(flags.split(' ')).arg("--host-resolver-rules=MAP * ~NOTFOUND");
    browser
        .arg(format!("--user-data-dir={}", chats.path("browser")))
        .arg(xtask::root().join("tests/peers/workbuddy.html"));
    let browser =
        browser.stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    let port = || {
        std::fs::read_to_string(chats.path("browser/DevToolsActivePort"))
            .ok()?
            .lines()
            .next()?
            .parse::<u16>()
            .ok()
    };
    eventually("Chromium listens", async || port().is_some()).await;
    chats.set(json!({"cdpPort": port()})).await;
    eventually("the page is drawn", async || {
        chats.refused("gui/state", None).await.contains("Topic 1")
    })
    .await;
    browser
}

async fn say(chats: &Chats, mut body: Value) -> Vec<Value> {
    body["pollMs"] = 300.into();
    chats.listen("gui/send", Some(body)).await.rest().await
}

fn kinds(events: &[Value]) -> String {
    let mut kinds: Vec<_> = events.iter().map(|it| it["type"].as_str().unwrap()).collect();
    kinds.dedup();
    kinds.join(" ")
}

#[tokio::test]
async fn it_sends_reads_and_switches_conversation_and_model() {
    let chats = Chats::new().await;
    let _browser = open_stand_in(&chats).await;
    let sessions = chats.get("gui/sessions").await["sessions"].take();
    assert_eq!(
        (sessions.as_array().unwrap().len(), &sessions[29]),
        (30, &json!({"index": 29, "title": "Topic 30", "selected": false}))
    );
    chats.post("gui/open", json!({"index": 27})).await;
    let read = chats.get("gui/read").await;
    assert_eq!(
        read["messages"],
        json!([{"role": "user", "text": "Question 28"}, {"role": "assistant", "text": "Answer 28"}])
    );
    assert_contains!(
        chats.refused("gui/open", Some(json!({"title": "opic 2"}))).await,
        "400",
        "several"
    );
    assert_contains!(chats.refused("gui/open", Some(json!({"title": "Absent"}))).await, "404");

    let models = chats.get("gui/models").await;
    assert_eq!(
        (&models["current"], models["models"].as_array().unwrap().len()),
        (&json!("Deepseek-V4.1-Flash"), 4)
    );
    assert_eq!(
        models["models"][0],
        json!({"name": "Deepseek-V4.1-Flash", "multiplier": 0.11, "badge": "夜间折扣"})
    );
    assert_eq!(chats.post("gui/model", json!({"name": "hy"})).await["name"], "Hy3");
    assert_contains!(
        chats.refused("gui/model", Some(json!({"name": "Max"}))).await,
        "404",
        "GLM-5.3"
    );

    let text = "你好 \"); <b> sk-abcdefghijk";
    let events =
        say(&chats, json!({"text": text, "openTitle": "Topic 2", "model": "GLM-5.3"})).await;
    assert_eq!(kinds(&events), "start window opened model sent anchor delta done");
    let expected = "[GLM-5.3] You said: 你好 \"); <b> [REDACTED]. That is all.";
    let pieces: Vec<_> = events
        .iter()
        .filter(|it| it["type"] == "delta")
        .map(|it| it["text"].as_str().unwrap())
        .collect();
    assert_eq!((pieces.len() > 1, pieces.concat().as_str()), (true, expected));
    let done = event(&events, "done");
    assert_eq!(json!([done["ok"], done["text"], done["stopped"]]), json!([true, expected, "idle"]));
    assert!(!json!([events, chats.get("gui/rich").await]).to_string().contains("abcdefghijk"));
    assert_eq!(chats.get("gui/state").await["conversation"], "Topic 2");

    // The same words again must not be answered with the last reply.
    let events = say(&chats, json!({"text": text, "model": "Hy3"})).await;
    assert!(!json!(events).to_string().contains("GLM"));

    let events = say(&chats, json!({"text": "rich", "newTask": true})).await;
    let html = event(&events, "done")["html"].as_str().unwrap();
    assert_contains!(html, "<li>", "<td>", "<code>", "<a href=\"https://");
    assert!(
        !["javascript:", "<img", "<script", "style=", "共消耗"].iter().any(|it| html.contains(it)),
        "{html}"
    );
    assert_eq!(chats.get("gui/read").await["total"], 2);
}

#[tokio::test]
async fn it_says_what_went_wrong_and_spares_a_draft() {
    let chats = Chats::new().await;
    let mut browser = open_stand_in(&chats).await;
    let events = say(&chats, json!({"text": "rewrite", "idlePolls": 8})).await;
    assert_eq!(event(&events, "done")["text"], "Second thought");
    assert_contains!(
        event(&say(&chats, json!({"text": "swallow"})).await, "error"),
        ".cr-self-message"
    );

    let mut reply = chats.listen("gui/send", Some(json!({"text": "endless", "pollMs": 300}))).await;
    let turn = reply.next(r#""turn""#).await.0["turn"].take();
    reply.next(r#""type":"delta""#).await;
    assert_contains!(chats.refused("gui/send", Some(json!({"text": "Hi"}))).await, "409");
    assert_contains!(chats.refused("gui/new-task", Some(json!({}))).await, "409");
    chats.post("chat/stop", json!({ "turn": turn })).await;
    assert_eq!(event(&reply.rest().await, "done")["stopped"], "stop");

    chats.set(json!({"selectors": {"modelButton": ".renamed"}, "exposeTools": true})).await;
    assert_contains!(chats.refused("gui/models", None).await, ".renamed", "modelButton");
    let mcp = Mcp::with_user(
        &chats.served,
        true,
        vec![json!({"action": "accept", "content": {"approve": true}})],
    )
    .await;
    assert_eq!(
        mcp.call_asking("wb_gui_send", json!({"text": "A draft", "dryRun": true})).await["submitted"],
        false
    );
    assert_contains!(event(&say(&chats, json!({"text": "Hi"})).await, "error"), "draft");
    assert_eq!(mcp.call("wb_gui_status", json!({})).await.ok().structured["hasDraft"], true);

    browser.kill().await.unwrap();
    assert_contains!(chats.refused("gui/state", None).await, "503", "--remote-debugging-port");
}
