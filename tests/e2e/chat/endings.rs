//! However a turn ends, no process is left.

use dsh_wasm_tests::chat::{Chats, delta, event};
use dsh_wasm_tests::{Listener, assert_contains, eventually};
use serde_json::{Value, json};

/// The real CLI, inside a command that has a child in a session of its own.
async fn busy(chats: &Chats) -> (Listener, Value) {
    let command = json!({"command": "setsid sleep 601 & sleep 602", "description": "Wait"});
    let task = json!({"calls": [["Bash", command]]}).to_string();
    let mut reply =
        chats.listen("chat/send", Some(json!({"task": task, "profile": "shell"}))).await;
    let turn = reply.next("argvEcho").await.0["turn"].take();
    eventually("the command runs", async || chats.engines().contains(&"sleep 601 ".into())).await;
    (reply, turn)
}

#[tokio::test]
async fn a_disconnect_a_stop_a_timeout_and_an_unload_leave_no_process() {
    let chats = Chats::new().await;
    let ended = async |reply: Listener, why: &str| {
        let events = reply.rest().await;
        assert_eq!(events.last().unwrap()["stopped"], why);
        assert_eq!(chats.engines(), [""; 0]);
        events
    };
    let (reply, turn) = busy(&chats).await;
    drop(reply);
    eventually("the engine ends", async || chats.engines().is_empty()).await;
    ended(
        chats.listen(&format!("chat/events?turn={}", turn.as_str().unwrap()), None).await,
        "disconnect",
    )
    .await;

    let (reply, turn) = busy(&chats).await;
    chats.post("chat/stop", json!({ "turn": turn })).await;
    ended(reply, "stop").await;

    chats.set(json!({"requestTimeoutMs": 3000})).await;
    let reply = chats.listen("chat/send", Some(json!({"task": r#"{"say": [null]}"#}))).await;
    assert_contains!(event(&ended(reply, "timeout").await, "error"), "requestTimeoutMs");

    chats.set(json!({"requestTimeoutMs": 900_000})).await;
    let _reply = busy(&chats).await;
    chats.home.run(&["plugin", "disable", "wb-chat"]).await.ok();
    assert_eq!(chats.engines(), [""; 0]);
}

#[tokio::test]
async fn a_reader_rejoins_within_the_grace_and_misses_nothing() {
    let chats = Chats::new().await;
    let wait = |file: &str| format!("until [ -e {file} ]; do sleep 0.05; done");
    let script = format!(
        "echo '{}'; {}; echo '{}'; touch said; {}; echo '{{\"type\":\"result\"}}'",
        delta("one"),
        wait("go"),
        delta("two"),
        wait("end")
    );
    chats.fake_engine(&script).await;
    chats.set(json!({"detachGraceMs": 600_000, "maxConcurrentTurns": 2})).await;
    let message = |id: &str| Some(json!({"task": "Hi", "sessionId": id}));
    let mut reply = chats.listen("chat/send", message("a")).await;
    let turn = reply.next("argvEcho").await.0["turn"].take();
    reply.next("one").await;
    drop(reply);
    assert_contains!(chats.refused("chat/send", message("a")).await, "409", turn.as_str().unwrap());
    let _other = chats.listen("chat/send", message("b")).await;
    assert_contains!(chats.refused("chat/send", message("c")).await, "429", "maxConcurrentTurns");

    chats.home.write("WorkBuddy/Claw/go", "");
    eventually("it goes on", async || chats.user.join("WorkBuddy/Claw/said").exists()).await;
    let route = format!("/dsh-wb/domains/chat/events?turn={}", turn.as_str().unwrap());
    let rejoined = chats
        .served
        .request(reqwest::Method::GET, &route)
        .header("last-event-id", "2")
        .send()
        .await
        .unwrap();
    chats.home.write("WorkBuddy/Claw/end", "");
    let events = Listener::new(rejoined).rest().await;
    assert_eq!(
        json!([events[0]["text"], events[1]["type"], events[2]["stopped"]]),
        json!(["two", "done", null])
    );

    chats.fake_engine("sleep 600").await;
    chats.set(json!({"detachGraceMs": 200})).await;
    drop(chats.listen("chat/send", message("a")).await);
    eventually("the grace ends", async || chats.engines().is_empty()).await;
}

#[tokio::test]
async fn an_engine_that_fails_is_believed_by_its_lines_and_not_its_code() {
    let chats = Chats::new().await;
    chats
        .fake_engine("echo \"$CODEBUDDY_API_KEY$OTHER_API_KEY token=abcdefgh\" >&2; echo garbage")
        .await;
    let events = chats.turn(json!({"task": "Hi"})).await;
    assert_eq!(event(&events, "stderr")["text"], "given token=[REDACTED]\n");
    assert_contains!(event(&events, "error"), "without a result");
    assert_eq!(event(&events, "exit")["code"], 0);

    let Some(recording) = dsh_wasm_tests::shared("facts/codebuddy-stream.ndjson") else { return };
    chats.fake_engine(&format!("cat '{}'", recording.display())).await;
    let events = chats.turn(json!({"task": "Hi"})).await;
    let told = events.iter().map(|it| it.get("status").unwrap_or(&it["type"]).as_str().unwrap());
    assert_eq!(
        told.collect::<Vec<_>>().join(" "),
        "start session running ok running error thinking delta delta delta done exit"
    );
}
