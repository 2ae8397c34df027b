//! Installing and verifying components.

use std::fs;

use dsh_wasm_tests::studio::{column, failure};
use dsh_wasm_tests::{Finished, Home, assert_contains, component, eventually};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

/// A component with each `from` replaced by a text of the same length, in the home's workspace.
fn altered(home: &Home, name: &str, from: &str, to: &str) -> String {
    let mut bytes = fs::read(component(name)).unwrap();
    let places = 0..bytes.len() - from.len();
    let places: Vec<_> = places.filter(|at| bytes[*at..].starts_with(from.as_bytes())).collect();
    assert!(!places.is_empty(), "{name} has no {from}");
    places.into_iter().for_each(|at| bytes[at..at + to.len()].copy_from_slice(to.as_bytes()));
    home.write(format!("{name} {}.WASM", to.replace(['/', ':'], "")), bytes)
}

async fn install(home: &Home, file: &str, answer: &str) -> Finished {
    let mut child = home.command(&["plugin", "install", file]).spawn().unwrap();
    child.stdin.take().unwrap().write_all(answer.as_bytes()).await.unwrap();
    Finished::of(child).await
}

async fn listed(home: &Home) -> Value {
    home.run(&["plugin", "list", "--json"]).await.json()
}

#[tokio::test]
async fn a_plugin_needs_consent_and_keeps_its_data_when_removed() {
    let (home, notes) = (Home::warm(), component("example"));
    let mcp = home.mcp().await;
    for answer in ["", "n\n"] {
        assert_contains!(install(&home, &notes, answer).await.failed(1), "Nothing was installed");
    }
    assert_eq!(
        column(&listed(&home).await, "name"),
        json!(["comfyui", "flow", "notebook", "wb-chat"])
    );
    assert_contains!(
        install(&home, &notes, "Y\r\n").await.ok(),
        "notes_add",
        "data/dsh-notes",
        "SHA-256"
    );
    eventually("the client is told", async || mcp.tool_list_changes() > 0).await;
    mcp.call("notes_add", json!({"text": "Foxes"})).await.ok();

    home.run(&["plugin", "disable", "notes"]).await.ok();
    assert_contains!(
        home.call("notes_find", json!({})).await.failed(2),
        "There is no tool notes_find"
    );
    home.run(&["plugin", "enable", "notes"]).await.ok();
    home.run(&["plugin", "remove", "notes"]).await.ok();
    assert_contains!(install(&home, &notes, "y\n").await.ok(), "which has files already");
    assert_eq!(mcp.call("notes_find", json!({})).await.text, "Foxes\n");
    home.run(&["plugin", "remove", "notes", "--with-data"]).await.ok();
    assert!(!home.path().join("data/dsh-notes").exists());

    assert_contains!(home.run(&["plugin", "remove", "comfyui"]).await.failed(2), "built in");
    assert_contains!(home.run(&["plugin", "enable", "notes"]).await.failed(2), "not installed");
    home.run(&["plugin", "disable", "comfyui"]).await.ok();
    assert_eq!(mcp.client.list_all_tools().await.unwrap(), []);
}

#[tokio::test]
async fn an_update_needs_consent_only_if_it_asks_for_more() {
    let home = Home::warm();
    install(&home, &component("probe"), "y\n").await.ok();
    let same = altered(&home, "probe", "the sandbox's walls", "the sandbox's doors");
    assert_contains!(install(&home, &same, "").await.ok(), "Updated probe");
    home.set("probe.scratch", "").await;
    let before = listed(&home).await;
    assert_contains!(before, "doors");

    // Its folder is then another setting's.
    let more = altered(&home, "probe", "scratch", "secrets");
    let refused = install(&home, &more, "").await;
    assert_contains!(
        refused.out,
        "setting library\n",
        "delete in the folder that you name in the setting secrets (NEW)"
    );
    refused.failed(1);
    assert_eq!(listed(&home).await, before);
    install(&home, &more, "yes\n").await.ok();
    assert_eq!(fs::read_dir(home.path().join("dsh-wasm/plugins")).unwrap().count(), 1);

    // The setting that it no longer has does not stop it.
    home.call("probe_act", json!({"action": "calls"})).await.ok();
    home.run(&["plugin", "disable", "comfyui"]).await.ok();
    assert_contains!(home.run(&["doctor"]).await.out, "config unset probe.scratch");
    home.run(&["config", "unset", "probe.scratch"]).await.ok();
    home.run(&["doctor"]).await.ok();
}

#[tokio::test]
async fn a_wrong_file_is_refused_and_changes_nothing() {
    let home = Home::warm();
    install(&home, &component("example"), "y\n").await.ok();
    let before = listed(&home).await;
    for (file, reason) in [
        (home.write("a.wasm", "text"), "not a WebAssembly component"),
        (home.write("module.wasm", b"\0asm\x01\0\0\0"), "not a WebAssembly component"),
        (home.write("empty.wasm", b"\0asm\x0d\0\x01\0"), "it is no dsh-wasm plugin"),
        (
            altered(&home, "example", "manifest@0.1.0", "manifest@0.7.0"),
            "built for dsh-wasm:plugin@0.7.0",
        ),
        (
            altered(&home, "probe", "probe_act", "notes_add"),
            "tool name notes_add is taken by notes",
        ),
        (altered(&home, "probe", "probe", "tools"), "plugin name tools is taken by the harness"),
        (component("comfyui"), "plugin name comfyui is taken"),
        ("absent.wasm".into(), "Cannot read"),
    ] {
        assert_contains!(home.run(&["plugin", "install", "-y", &file]).await.failed(1), reason);
    }

    let file = home.write("swapped.wasm", fs::read(component("example")).unwrap());
    let mut child = home
        .command(&["plugin", "install", &altered(&home, "probe", "walls", "doors")])
        .spawn()
        .unwrap();
    let mut shown = BufReader::new(child.stdout.take().unwrap()).lines();
    while !shown.next_line().await.unwrap().unwrap().starts_with("Beyond that") {}
    fs::rename(&file, home.workspace().join("probe doors.WASM")).unwrap();
    child.stdin.take().unwrap().write_all(b"y\n").await.unwrap();
    assert_contains!(Finished::of(child).await.failed(1), "has changed since you consented");
    let served = home.serve().await;
    let request = served.request(Method::POST, "/dsh-wasm/api/install?sha256=00");
    let response = request.body(fs::read(component("probe")).unwrap()).send().await.unwrap();
    assert_contains!(failure(400, response).await, "has changed since you consented");
    assert_eq!(listed(&home).await, before);
}

#[tokio::test]
async fn an_installed_file_that_changes_is_not_loaded() {
    let home = Home::warm();
    install(&home, &component("example"), "y\n").await.ok();
    home.until_no_process().await;
    let stored =
        fs::read_dir(home.path().join("dsh-wasm/plugins")).unwrap().next().unwrap().unwrap();
    fs::copy(component("probe"), stored.path()).unwrap();
    assert_contains!(
        home.call("notes_find", json!({})).await.failed(2),
        "comfyui_run",
        "has changed since you consented"
    );
    install(&home, &component("example"), "").await.ok();
    home.call("notes_find", json!({})).await.ok();
}

#[tokio::test]
async fn verify_names_what_a_component_gets_wrong() {
    let home = Home::cold();
    let failed = async |file: &str| {
        let report: Value =
            serde_json::from_str(&home.run(&["verify", "--json", file]).await.out).unwrap();
        let rules = report["rules"].as_array().unwrap().iter().filter(|rule| rule["pass"] == false);
        rules.map(|rule| format!("{}: {}\n", rule["name"], rule["detail"])).collect::<String>()
    };
    assert_contains!(
        home.run(&["verify", &component("example")]).await.ok(),
        "ok    Stop",
        "Passed."
    );
    for built_in in ["comfyui", "flow", "notebook", "wb_chat"] {
        assert_eq!(failed(&component(built_in)).await, "");
    }
    assert_contains!(failed(&component("probe")).await, "Imports", "wasi:sockets/tcp", "secrets@");
    for (from, to, fault) in [
        ("probe_act", "Probe act", "a tool's name"),
        ("probe", "tools", "\"Names\""),
        ("verified:none", "verified:open", "it cannot start"),
        ("verified:none", "verified:keep", "still holds a job"),
        ("verified:none", "verified:hang", "`stop` took more than"),
    ] {
        assert_contains!(failed(&altered(&home, "probe", from, to)).await, fault);
    }
    assert!(!home.path().exists());
}
