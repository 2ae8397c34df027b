//! Bad requests, refused before any process starts.

use dsh_wasm_tests::assert_contains;
use dsh_wasm_tests::chat::{Chats, conversation};
use serde_json::json;

#[tokio::test]
async fn a_bad_message_starts_nothing() {
    let chats = Chats::new().await;
    chats.fake_engine("touch ~/started").await;
    ["WorkBuddy/a (1)/x", "WorkBuddy2/x"].into_iter().for_each(|it| drop(chats.home.write(it, "")));
    std::os::unix::fs::symlink(chats.path("WorkBuddy2"), chats.path("WorkBuddy/link")).unwrap();
    chats
        .home
        .write(".workbuddy/projects/p/far.jsonl", conversation(&chats.path("WorkBuddy2"), &["Hi"]));
    chats.set(json!({"allowedCwds": ["~/WorkBuddy"]})).await;
    for (mut body, status, cause) in [
        (json!({"task": " \n"}), "400", "empty"),
        (json!({"task": "猫".repeat(8001)}), "400", "8001"),
        (json!({"task": "x".repeat(2 << 20)}), "413", "MiB"),
        (json!({"args": ["-y"]}), "400", "unknown field"),
        (json!({"profile": "-y"}), "400", "readonly, edits, shell, full"),
        (json!({"profile": "full"}), "400", "allowSkipPermissions"),
        (json!({"model": " -y"}), "400", "model"),
        (json!({"sessionId": "../a"}), "400", "id"),
        (json!({"sessionId": "-y"}), "400", "id"),
        (json!({"cwd": "WorkBuddy"}), "400", "absolute"),
        (json!({"cwd": "~/WorkBuddy/absent"}), "400", "no folder"),
        (json!({"cwd": "~/WorkBuddy2"}), "400", "allowedCwds"),
        (json!({"cwd": "~/WorkBuddy/.."}), "400", "allowedCwds"),
        (json!({"cwd": "~/WorkBuddy/link"}), "400", "allowedCwds"),
        (json!({"cwd": "~/WorkBuddy/a (1)"}), "400", "confined"),
        (json!({"wbSession": {"sessionId": "absent"}}), "404", "no such"),
        (json!({"wbSession": {"sessionId": "far"}, "cwd": "~/WorkBuddy"}), "400", "allowedCwds"),
    ] {
        body.as_object_mut().unwrap().entry("task").or_insert("Hi".into());
        assert_contains!(chats.refused("chat/send", Some(body)).await, status, cause);
    }
    let garbled =
        chats.served.request(reqwest::Method::POST, "/dsh-wb/domains/chat/send").body("{");
    assert_eq!(garbled.send().await.unwrap().status(), 400);
    assert_contains!(chats.refused("chat/send", None).await, "405");
    assert_contains!(chats.refused("chat/events?turn=x", None).await, "404");
    let message = || Some(json!({"task": "猫".repeat(8000)}));
    chats.set(json!({"enabled": false})).await;
    assert_contains!(chats.refused("chat/send", message()).await, "503", "wb-chat.enabled");
    assert!(!chats.user.join("started").exists());
    assert_eq!(std::fs::read_dir(chats.path(".codebuddy/projects")).unwrap().count(), 0);

    chats.set(json!({"enabled": true})).await;
    chats.turn(message().unwrap()).await;
    assert!(chats.user.join("started").exists());
    chats.set(json!({"codebuddyPath": "no-such-engine"})).await;
    assert_contains!(chats.refused("chat/send", message()).await, "503", "npm install");
    assert_contains!(chats.refused("gui/state", None).await, "503", "--remote-debugging-port");
    assert_contains!(chats.refused("gui/send", Some(json!({"text": "Hi"}))).await, "503");
}
