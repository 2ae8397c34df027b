//! A home with the wb-chat plugin, the real CodeBuddy CLI, and a user's folder of its own.

mod model;

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use reqwest::Method;
use serde_json::{Value, json};

pub use self::model::Puppet;
use crate::{Home, Listener, Served};

pub struct Chats {
    pub served: Served,
    pub model: Puppet,
    /// `~`.
    pub user: PathBuf,
    pub home: Home,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// The lines of a stored conversation in which the user speaks first.
pub fn conversation(cwd: &str, texts: &[&str]) -> String {
    let line = |(at, text): (usize, &&str)| {
        let (role, kind) = [("user", "input_text"), ("assistant", "output_text")][at % 2];
        let parent = at.checked_sub(1).map(|it| format!("m{it}"));
        let content = json!([{"type": kind, "text": text}]);
        let line = json!({"id": format!("m{at}"), "parentId": parent, "timestamp": 1_700_000_000_000 + at, "type": "message", "role": role, "content": content, "cwd": cwd});
        format!("{line}\n")
    };
    texts.iter().enumerate().map(line).collect()
}

/// The line in which the engine prints a piece of text.
pub fn delta(text: &str) -> Value {
    json!({"type": "stream_event", "event": {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}})
}

impl Chats {
    pub async fn new() -> Self {
        let (home, model) = (Home::warm(), Puppet::serve().await);
        let user = home.workspace().canonicalize().unwrap();
        let entry = json!({
            "id": "mock", "name": "Mock", "vendor": "OpenAI", "apiKey": "the-users-own-key", "url": model.url,
            "maxInputTokens": 128_000, "maxOutputTokens": 4096, "supportsToolCall": true, "supportsReasoning": true,
        });
        home.write(
            ".codebuddy/models.json",
            json!({"models": [entry], "availableModels": ["mock"]}).to_string(),
        );
        home.write(".workbuddy/projects/.keep", "");
        let home = home.with_variable("HOME", user.to_str().unwrap());
        let home =
            home.with_variable("CODEBUDDY_API_KEY", "given").with_variable("OTHER_API_KEY", "kept");
        let served = home.serve().await;
        home.run(&["plugin", "enable", "wb-chat", "--yes"]).await.ok();
        let chats = Self { served, model, user, home };
        chats.set(json!({"codebuddyPath": xtask::codebuddy::launcher(), "defaultModel": "mock", "cdpPort": free_port()})).await;
        chats
    }

    pub fn path(&self, inner: &str) -> String {
        self.user.join(inner).display().to_string()
    }

    pub async fn set(&self, patch: Value) {
        let answer = self
            .served
            .request(Method::POST, "/dsh-wb/config")
            .json(&json!({ "patch": patch }))
            .send()
            .await
            .unwrap();
        assert!(answer.status().is_success(), "{}", answer.text().await.unwrap());
    }

    /// Puts a shell script in the engine's place.
    pub async fn fake_engine(&self, script: &str) {
        let path = self.home.write("fake-engine", format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        self.set(json!({"codebuddyPath": path})).await;
    }

    /// With a body it is a POST. `route` is such as `chat/info`.
    pub async fn send(&self, route: &str, body: Option<Value>) -> reqwest::Response {
        let request = self.served.request(
            if body.is_some() { Method::POST } else { Method::GET },
            &format!("/dsh-wb/domains/{route}"),
        );
        request.body(body.map(|it| it.to_string()).unwrap_or_default()).send().await.unwrap()
    }

    pub async fn get(&self, route: &str) -> Value {
        self.listen(route, None).await.json().await
    }

    pub async fn post(&self, route: &str, body: Value) -> Value {
        self.listen(route, Some(body)).await.json().await
    }

    pub async fn listen(&self, route: &str, body: Option<Value>) -> Listener {
        let response = self.send(route, body).await;
        assert!(response.status().is_success(), "{}", response.text().await.unwrap());
        Listener::new(response)
    }

    /// The status, and then the message.
    pub async fn refused(&self, route: &str, body: Option<Value>) -> String {
        let response = self.send(route, body).await;
        format!("{} {}", response.status().as_u16(), response.text().await.unwrap())
    }

    /// All events of a headless turn.
    pub async fn turn(&self, body: Value) -> Vec<Value> {
        self.listen("chat/send", Some(body)).await.rest().await
    }

    /// The command lines of the processes that work in the default folder.
    pub fn engines(&self) -> Vec<String> {
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path());
        let ours = processes.filter(|it| {
            fs::read_link(it.join("cwd"))
                .is_ok_and(|cwd| cwd.starts_with(self.user.join("WorkBuddy")))
        });
        ours.filter_map(|it| fs::read_to_string(it.join("cmdline")).ok())
            .map(|it| it.replace('\0', " "))
            .collect()
    }
}

/// The first event of a type.
#[track_caller]
pub fn event<'e>(events: &'e [Value], kind: &str) -> &'e Value {
    let found = events.iter().find(|it| it["type"] == kind);
    found.unwrap_or_else(|| panic!("no {kind} in {}", json!(events)))
}
