//! The tools for agents.

use dsh_wasm_tests::chat::{Chats, conversation, free_port};
use dsh_wasm_tests::{Home, Mcp, assert_contains, eventually};
use serde_json::json;

#[tokio::test]
async fn they_are_off_until_exposed_and_a_person_approves_each_message() {
    let chats = Chats::new().await;
    let unattended = chats.home.mcp().await;
    let count = async || {
        unattended
            .client
            .list_all_tools()
            .await
            .unwrap()
            .iter()
            .filter(|it| it.name.starts_with("wb_"))
            .count()
    };
    assert_eq!(count().await, 0);
    assert_contains!(
        chats.home.call("wb_chat_info", json!({})).await.failed(2),
        "wb-chat.exposeTools"
    );
    chats.set(json!({"exposeTools": true})).await;
    eventually("clients are told", async || unattended.tool_list_changes() == 1).await;
    assert_eq!(count().await, 14);

    chats.home.write(".workbuddy/projects/p/past.jsonl", conversation("/a", &["Hi", "Hello"]));
    assert_eq!(unattended.call("wb_chat_sessions", json!({})).await.ok().structured["total"], 1);
    assert_contains!(
        unattended.call("wb_chat_transcript", json!({"sessionId": "past"})).await.ok().text,
        "Hello"
    );

    chats
        .fake_engine(r#"touch ~/started; echo "{\"type\":\"result\",\"result\":\"$(cat)\"}""#)
        .await;
    let message = json!({"task": "Echo"});
    for (tool, arguments) in [
        ("wb_chat_send", &message),
        ("wb_gui_send", &json!({"text": "Hi"})),
        ("wb_gui_new_task", &json!({})),
    ] {
        assert_contains!(
            unattended.call(tool, arguments.clone()).await.structured["reason"],
            "approval"
        );
    }
    let answers = [false, true, true]
        .map(|approve| json!({"action": "accept", "content": {"approve": approve}}));
    let attended = Mcp::with_user(&chats.served, true, answers.into()).await;
    assert_contains!(attended.call_asking("wb_chat_send", message.clone()).await, "not allowed");
    assert!(!chats.user.join("started").exists());
    let done = attended.call_asking("wb_chat_send", message.clone()).await;
    assert_eq!(
        json!([done["ok"], done["result"], done["profile"]]),
        json!([true, "Echo", "readonly"])
    );
    assert_contains!(attended.questions()[1], "readonly", "Echo");

    chats.fake_engine("sleep 600").await;
    let call = attended.begin("wb_chat_send", message).await;
    eventually("it runs", async || !chats.engines().is_empty()).await;
    call.cancel(None).await.unwrap();
    eventually("it is stopped", async || chats.engines().is_empty()).await;
}

#[tokio::test]
async fn a_plugin_that_is_off_says_so_and_can_be_set_up_before_consent() {
    let home = Home::warm();
    let user = home.workspace().display().to_string();
    let (home, port) = (home.with_variable("HOME", &user), free_port().to_string());
    for words in [
        &["wb-chat", "--help"][..],
        &["config", "get", "wb-chat.cdpPort"],
        &["call", "wb_chat_info", "{}"],
    ] {
        assert_contains!(home.run(words).await.failed(2), "plugin enable", "wb-chat");
    }
    assert_contains!(
        home.run(&["config", "set", "wb-chat.cdpPort", "none"]).await.failed(2),
        "cdpPort"
    );
    home.set("wb-chat.cdpPort", &port).await;
    home.set("wb-chat.selectors", r#"{"send": ".new"}"#).await;
    home.set("wb-chat.defaultProfile", "nope").await;
    assert!(!home.workspace().join(".codebuddy").exists());

    assert_contains!(home.run(&["plugin", "enable", "wb-chat", "--yes"]).await.ok(), port);
    let selectors = home.run(&["config", "get", "wb-chat.selectors"]).await.json();
    assert_eq!(
        json!([selectors["send"], selectors["editor"]]),
        json!([".new", "[contenteditable]"])
    );
    home.run(&["plugin", "disable", "comfyui"]).await.ok();
    assert_contains!(home.run(&["doctor"]).await.out, "FAIL  wb-chat: wb-chat.defaultProfile");
    assert_contains!(home.run(&["wb-chat", "--help"]).await.failed(2), "wb-chat.exposeTools true");
    home.set("wb-chat.exposeTools", "true").await;
    assert_contains!(home.run(&["wb-chat", "--help"]).await.ok(), "chat-send", "gui-send");
}
