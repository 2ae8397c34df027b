//! WorkBuddy's stored conversations.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, SystemTime};

use dsh_wasm_tests::assert_contains;
use dsh_wasm_tests::chat::{Chats, conversation, event};
use serde_json::{Value, json};

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

#[tokio::test]
async fn they_are_listed_and_read_by_their_two_ends() {
    let chats = Chats::new().await;
    let store = |name: &str, age: u64, text: String| {
        let path = chats.home.write(format!(".workbuddy/projects/项目/{name}"), text);
        fs::File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(age))
            .unwrap();
    };
    let title = |text: &str| format!("{}\n", json!({"type": "ai-title", "aiTitle": text}));
    let question =
        "<system-reminder>Rules</system-reminder><user_query>你好 token=abcdefgh</user_query>";
    let call = json!({"type": "function_call", "name": "Bash", "arguments": "x".repeat(500)});
    let short = format!("\u{feff}{}not JSON\n{call}\n", conversation("/a", &[question, "Hello"]));
    store("short.JSONL", 10, short.replace('\n', "\r\n"));
    let filler = conversation("/b", &["Again", &"y".repeat(100_000)]).repeat(60);
    store("long.jsonl", 20, [title("Old"), filler, title("Newer"), title("Newest")].concat());
    store("lost.jsonl", 0, title("No folder"));
    store("notes.txt", 0, String::new());

    let list = chats.get("chat/wb-sessions").await;
    assert_eq!(
        json!([list["total"], list["resumableTotal"], list["skippedNoCwd"]]),
        json!([3, 2, 1])
    );
    assert_eq!(column(&list["sessions"], "title"), json!(["你好 token=[REDACTED]", "Newest"]));
    assert_eq!(
        column(&chats.get("chat/wb-sessions?limit=1").await["sessions"], "cwd"),
        json!(["/a"])
    );

    let short = chats
        .get(&format!("chat/wb-transcript?path={}", list["sessions"][0]["path"].as_str().unwrap()))
        .await;
    assert_eq!(column(&short["messages"], "text"), json!(["你好 token=[REDACTED]", "Hello"]));
    assert_eq!(
        json!([short["skippedLines"], short["tailOnly"], short["redactions"]]),
        json!([1, false, 1])
    );
    let with_tools = chats.get("chat/wb-transcript?sessionId=short&tools=1&limit=1").await;
    assert_eq!(
        column(&with_tools["messages"], "text"),
        json!([format!("Bash {}…", "x".repeat(119))])
    );
    let long = chats.get("chat/wb-transcript?sessionId=long").await;
    assert_eq!(
        json!([
            long["tailOnly"],
            long["readBytes"],
            long["skippedLines"],
            long["total"],
            long["returned"]
        ]),
        json!([true, 4 << 20, 0, 82, 40])
    );

    let outside = chats.home.write(".workbuddy/memory.jsonl", conversation("/a", &["Private"]));
    symlink(&outside, chats.path(".workbuddy/projects/项目/link.jsonl")).unwrap();
    let inside = |inner: &str| chats.path(&format!(".workbuddy/projects/{inner}"));
    for path in [
        outside,
        inside("../memory.jsonl"),
        inside("../cliProjectsDir/a.jsonl"),
        inside("项目/link.jsonl"),
        inside("项目/notes.txt"),
    ] {
        assert_contains!(
            chats.refused(&format!("chat/wb-transcript?path={path}"), None).await,
            "404"
        );
    }
}

#[tokio::test]
async fn one_continues_with_its_history_in_a_copy_that_is_never_overwritten() {
    let chats = Chats::new().await;
    let cwd = chats.path("项目 a--b");
    fs::create_dir(&cwd).unwrap();
    let first =
        format!("\u{feff}{}", conversation(&cwd, &["Remember the pear", "I will"]).trim_end());
    let original = chats.home.write(".workbuddy/projects/elsewhere/past.jsonl", &first);
    let go_on = async |task: &str| {
        chats.turn(json!({"task": task, "wbSession": {"sessionId": "past"}})).await
    };

    let events = go_on("And the plum").await;
    assert_eq!(
        json!([events[0]["cwd"], events[0]["importedAnew"], event(&events, "done")["sessionId"]]),
        json!([cwd, false, "past"])
    );
    assert_contains!(chats.model.last_request(), "Remember the pear", "I will", "And the plum");
    chats.turn(json!({"task": "And the fig", "sessionId": "past", "cwd": cwd})).await;
    assert_contains!(chats.model.last_request(), "Remember the pear", "And the plum");
    assert_eq!(fs::read_to_string(&original).unwrap(), first);

    let folder = chats.get(&format!("chat/info?cwd={cwd}")).await["sessionDir"].take();
    let copy = |id: &str| format!("{}/{id}.jsonl", folder.as_str().unwrap());
    assert_eq!(fs::metadata(copy("past")).unwrap().permissions().mode() & 0o077, 0);
    let with_own_turns = fs::read_to_string(copy("past")).unwrap();
    let grown =
        |more: &[&str]| conversation(&cwd, &[&["Remember the pear", "I will"], more].concat());
    fs::write(&original, grown(&["And the quince", "Yes"])).unwrap();
    let events = go_on("Which?").await;
    assert_eq!(
        json!([events[0]["importedAnew"], event(&events, "done")["sessionId"]]),
        json!([true, "past-2"])
    );
    assert_contains!(chats.model.last_request(), "And the quince");

    // This engine adds no turns.
    chats.fake_engine("true").await;
    assert_contains!(go_on("Again").await[0]["argvEcho"], "past-2");
    assert_contains!(fs::read_to_string(copy("past-2")).unwrap(), "Which?");
    for more in [&["a", "b"][..], &["a", "b", "c", "d"]] {
        fs::write(&original, grown(more)).unwrap();
        assert_contains!(go_on("Again").await[0]["argvEcho"], "past-3");
        assert_eq!(fs::read_to_string(copy("past-3")).unwrap(), grown(more));
    }
    assert_eq!(fs::read_to_string(copy("past")).unwrap(), with_own_turns);
}
