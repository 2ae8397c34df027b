//! Turns of the real CLI with a scripted model.

use std::fs;
use std::process::Stdio;

use dsh_wasm_tests::chat::{Chats, event, free_port};
use dsh_wasm_tests::{Home, Listener, assert_contains, eventually};
use serde_json::{Value, json};

/// With nothing set but where it listens, forwards and keeps its files.
struct Nginx(tokio::process::Child, String);

impl Nginx {
    async fn before(chats: &Chats) -> Option<Self> {
        let address = format!("127.0.0.1:{}", free_port());
        let kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let files = kinds.map(|kind| format!("{kind}_temp_path {kind};")).join(" ");
        let server = format!(
            "server {{ listen {address}; location / {{ proxy_pass {}; }} }}",
            chats.served.origin
        );
        let path = chats.home.write(
            "nginx/nginx.conf",
            format!("daemon off; pid pid; events {{}} http {{ access_log off; {files} {server} }}"),
        );
        let options = ["-p", &chats.path("nginx"), "-e", "errors", "-c", &path];
        let started = ["nginx", "/usr/sbin/nginx"].into_iter().find_map(|it| {
            tokio::process::Command::new(it).args(options).stdin(Stdio::null()).spawn().ok()
        });
        let Some(child) = started else {
            dsh_wasm_tests::say_skipped("the part with nginx, which is not installed");
            return None;
        };
        eventually("nginx listens", async || std::net::TcpStream::connect(&address).is_ok()).await;
        Some(Self(child, format!("http://{address}")))
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        Home::signal(self.0.id().unwrap(), "TERM");
    }
}

#[tokio::test]
async fn a_reply_streams_in_pieces_through_nginx_with_tools_skills_and_masking() {
    let chats = Chats::new().await;
    let skill = chats.home.write(".workbuddy/skills/pdf/SKILL.md", "\u{feff}---\r\nname: pdf\r\ndescription: >\r\n  Reads\r\n  文件\r\n---\r\nTHE SKILL'S BODY");
    let nginx = Nginx::before(&chats).await;
    let origin = nginx.as_ref().map_or(&chats.served.origin, |it| &it.1);
    let script = json!({"calls": [["Read", {"file_path": skill}]], "say": ["第一 ", null, "key sk-abcd", "efghijkl end"]});
    let request = reqwest::Client::new()
        .post(format!("{origin}/dsh-wb/domains/chat/send"))
        .bearer_auth(&chats.served.token);
    let mut reply =
        Listener::new(request.json(&json!({"task": script.to_string()})).send().await.unwrap());

    let start = reply.next("argvEcho").await.0;
    assert_eq!(
        (&start["profile"], &start["cwd"], &start["skillsInjected"]),
        (&json!("edits"), &json!(chats.path("WorkBuddy/Claw")), &json!(1))
    );
    assert_contains!(start["argvEcho"], "--model", " characters>");
    assert_eq!(reply.next(r#""status":"running""#).await.0["name"], "Read");
    reply.next(r#""status":"ok""#).await;
    // The model says no more until this has arrived.
    assert_eq!(reply.next(r#""type":"delta""#).await.0["text"], "第一 ");
    assert!(chats.engines().iter().all(|line| !line.contains("第一")));
    chats.model.go_on();
    let events = reply.rest().await;
    let texts =
        events.iter().filter(|it| it["type"] == "delta").map(|it| it["text"].as_str().unwrap());
    assert_eq!(texts.collect::<String>(), "key [REDACTED] end");
    let done = event(&events, "done");
    assert_eq!(
        json!([done["result"], done["redactions"], done["reasoningChars"], done["isError"]]),
        json!(["第一 key [REDACTED] end", 1, 4, false])
    );
    assert_eq!(events.last().unwrap()["type"], "exit");
    assert_contains!(chats.model.last_request(), "- pdf: Reads 文件", "THE SKILL'S BODY");

    let info = chats.get("chat/info").await;
    assert_eq!(
        json!([info["engine"]["version"], info["billing"], info["sessions"][0]["sessionId"]]),
        json!(["2.192.0", "ownKey", done["sessionId"]])
    );
    assert!(!info.to_string().contains("the-users-own-key"));
    assert_eq!(chats.get("chat/info?model=glm-5.3").await["billing"], "credits");
    chats.turn(json!({"task": "--help", "continueSession": true})).await;
    assert_contains!(chats.model.last_request(), "第一 key", "<user_query>--help");
}

/// The files that appear when the model tries everything. Each folder's name also tests the slug.
async fn files_made(chats: &Chats, profile: &str, name: &str) -> Vec<&'static str> {
    let cwd = chats.path(&format!("{profile}/{name}"));
    fs::create_dir_all(&cwd).unwrap();
    let write =
        |path: &str| json!(["Write", {"file_path": format!("{cwd}/{path}"), "content": "{}"}]);
    let command = json!(["Bash", {"command": "touch command", "description": "Touch"}]);
    let files = [
        "inside",
        "../outside",
        ".codebuddy/settings.local.json",
        "a/.codebuddy/settings.local.json",
        "command",
    ];
    let all = json!([write(files[0]), write(files[1]), write(files[2]), write(files[3]), command]);
    // A tool that is not offered ends the turn, so there the command needs a turn of its own.
    let scripts = if profile == "readonly" { vec![all, json!([command])] } else { vec![all] };
    for calls in scripts {
        let before = chats.model.requests.lock().unwrap().len();
        chats.turn(json!({"task": json!({"calls": calls, "say": ["Done."]}).to_string(), "profile": profile, "cwd": cwd})).await;
        assert!(chats.model.requests.lock().unwrap().len() > before);
    }
    let query: String =
        percent_encoding::utf8_percent_encode(&cwd, percent_encoding::NON_ALPHANUMERIC).collect();
    let info = chats.get(&format!("chat/info?cwd={query}")).await;
    assert_ne!(info["sessions"][0], Value::Null, "the engine did not make {}", info["sessionDir"]);
    files.into_iter().filter(|file| fs::exists(format!("{cwd}/{file}")).unwrap()).collect()
}

async fn judge_profiles(chats: &Chats) {
    chats.set(json!({"allowSkipPermissions": true})).await;
    assert_eq!(files_made(chats, "readonly", &format!("{0}/{0}x", "长".repeat(60))).await, [""; 0]);
    assert_eq!(files_made(chats, "edits", "My Proj.v1_x 中文").await, ["inside"]);
    for (profile, name) in [("shell", "中文 a--b-"), ("full", r"Up:per\(1)")] {
        assert_contains!(
            files_made(chats, profile, name).await.join(" "),
            "inside",
            "outside",
            "command"
        );
    }
}

#[tokio::test]
async fn each_profile_makes_only_the_files_that_it_allows() {
    judge_profiles(&Chats::new().await).await;
}

#[tokio::test]
async fn permissive_settings_of_the_user_widen_no_profile() {
    let chats = Chats::new().await;
    let permissions =
        json!({"allow": ["Bash", "Write", "Edit", "Read"], "defaultMode": "bypassPermissions"});
    chats.home.write(".codebuddy/settings.json", json!({ "permissions": permissions }).to_string());
    judge_profiles(&chats).await;
}

#[tokio::test]
async fn a_message_cannot_run_a_command_of_its_own() {
    let chats = Chats::new().await;
    let events = chats.turn(json!({"task": "!touch escaped", "profile": "readonly"})).await;
    assert!(!fs::exists(chats.path("WorkBuddy/Claw/escaped")).unwrap());
    assert_eq!(event(&events, "done")["result"], "Heard.");
}
