//! Each limit in `docs/limits.md` that no other test meets, at its value and just above.

use std::io::{Cursor, Write};

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::studio::Studio;
use dsh_wasm_tests::{assert_contains, eventually, prompts};
use reqwest::Method;
use serde_json::{Value, json};

const MIB: usize = 1 << 20;

/// `attempt` gives the answer as text. Only the one above the limit may have `refusal`.
async fn holds(limit: usize, refusal: &str, mut attempt: impl AsyncFnMut(usize) -> String) {
    let at = attempt(limit).await;
    assert!(!at.contains(refusal) && !at.contains("was stopped"), "at {limit}: {at:.300}");
    assert_contains!(attempt(limit + 1).await, refusal);
}

async fn post(studio: &Studio, route: &str, body: impl Into<reqwest::Body>) -> String {
    studio.send(Method::POST, route, body).await.text().await.unwrap()
}

fn padded(json: Value, bytes: usize) -> Vec<u8> {
    let mut text = json.to_string().into_bytes();
    text.resize(bytes, b' ');
    text
}

fn package(workflows: usize, files: &[(String, usize)]) -> Vec<u8> {
    let listed = (0..workflows).map(|number| {
        let canvas = files.get(number).map(|_| number.to_string());
        json!({"id": number.to_string(), "name": "a", "workflow": prompts::picture(), "canvasHash": canvas})
    });
    let manifest = json!({"format": "dsh-comfyui-workflow-preset", "version": 1, "workflows": listed.collect::<Value>()});
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
    zip.start_file("preset.json", options).unwrap();
    zip.write_all(&padded(manifest, MIB)).unwrap();
    for (name, bytes) in files {
        zip.start_file(name, options).unwrap();
        zip.write_all(&vec![b' '; *bytes]).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[tokio::test]
async fn the_limits_of_the_library_hold() {
    let studio = Studio::offline().await;
    let save = async |field: &str, value: Value| {
        let mut entry = json!({"name": "a", "workflow": prompts::picture()});
        entry[field] = value;
        post(&studio, "workflows", entry.to_string()).await
    };
    for (limit, field) in [(80, "name"), (2000, "description")] {
        holds(limit, "\"error\"", async |length| save(field, "猫".repeat(length).into()).await)
            .await;
    }
    holds(24, "\"error\"", async |length| save("tags", json!(["猫".repeat(length)])).await).await;
    holds(100, "100 tags", async |count| {
        save("tags", (0..count).map(|it| it.to_string()).collect()).await
    })
    .await;
    holds(16 * MIB, "16 MiB", async |bytes| {
        post(&studio, "workflows/delete", padded(json!({"id": "a"}), bytes)).await
    })
    .await;
    holds(MIB, "1 MiB", async |bytes| {
        post(&studio, "config", padded(json!({"patch": {}}), bytes)).await
    })
    .await;
    holds(32, "32 words", async |count| {
        let words: Vec<_> = (0..count).map(|it| format!("word{it}")).collect();
        studio.tool("media", json!({"action": "list", "query": words.join(" ")})).await.text
    })
    .await;

    for _ in 1..1000 {
        studio.post("current-image", json!({"action": "addSlot"})).await;
    }
    holds(1000, "1000 slots", async |_| {
        post(&studio, "current-image", r#"{"action": "addSlot"}"#).await
    })
    .await;

    let mut streams = Vec::new();
    holds(256, "429", async |count| {
        while streams.len() < count {
            streams.push(studio.send(Method::GET, "events", "").await);
        }
        streams[count - 1].status().to_string()
    })
    .await;
}

#[tokio::test]
async fn the_limits_of_packs_and_presets_hold() {
    let studio = Studio::offline().await;
    let pack = async |files: usize, bytes: usize| {
        let id = studio
            .post("workflows", json!({"name": "a", "workflow": prompts::picture()}))
            .await["workflow"]["id"]
            .take();
        let pack = studio.pack(id.as_str().unwrap(), json!({"action": "enable"})).await;
        studio.home.write(format!("{}/SKILL.md", pack["dir"].as_str().unwrap()), "");
        for number in 1..files {
            studio
                .home
                .write(format!("{}/a/{number}.png", pack["dir"].as_str().unwrap()), vec![0; bytes]);
        }
        format!("workflows/skill/import?id={}", id.as_str().unwrap())
    };
    let add = async |route: String, name: &str, bytes: usize| {
        post(&studio, &format!("{route}&name={name}"), vec![b'a'; bytes]).await
    };
    let error = "\"error\"";
    holds(256 << 10, "256 KiB", async |bytes| add(pack(1, 0).await, "a.md", bytes).await).await;
    holds(4 * MIB, "4 MiB", async |bytes| add(pack(1, 0).await, "a.png", bytes).await).await;
    holds(2000, error, async |files| add(pack(files - 1, 1).await, "a.md", 1).await).await;
    holds(20 * MIB, error, async |bytes| {
        add(pack(7, 3 * MIB).await, "a.png", bytes - 18 * MIB).await
    })
    .await;
    holds(64, error, async |length| {
        add(pack(1, 0).await, &format!("{}.md", "a".repeat(length - 3)), 1).await
    })
    .await;
    holds(40, error, async |length| {
        add(pack(1, 0).await, &format!("a.md&bucket={}", "a".repeat(length)), 1).await
    })
    .await;

    let analyse = async |zip| post(&studio, "workflows/import/analyze", zip).await;
    let canvases = |sizes: &[usize]| {
        let files: Vec<_> = sizes
            .iter()
            .enumerate()
            .map(|(number, size)| (format!("canvases/{number}.json"), *size))
            .collect();
        package(sizes.len(), &files)
    };
    holds(500, "500 workflows", async |count| analyse(package(count, &[])).await).await;
    holds(64 * MIB, "unpacks to", async |bytes| analyse(canvases(&[bytes])).await).await;
    holds(256 * MIB, "unpacks to", async |bytes| {
        analyse(canvases(&[64 * MIB, 64 * MIB, 64 * MIB, bytes - 193 * MIB])).await
    })
    .await;
    holds(256 * MIB, "256 MiB at most", async |bytes| analyse(vec![0; bytes]).await).await;
}

#[tokio::test]
async fn the_limits_of_workflows_and_files_hold() {
    let server =
        Gateway::definitions(json!({"In": {"input": {}, "output": ["ANY"]}, "Out": {"input": {"optional": {"value": ["ANY"]}}, "output": [], "output_node": true}}))
            .await;
    let studio = Studio::at(&server.url).await;
    let run = async |arguments: Value| studio.tool("run", arguments).await.text;
    let small = json!({"1": prompts::node("Out", json!({}))});
    let file = |start: &[u8], bytes: usize| {
        let path = studio.home.write("file", start);
        std::fs::File::options().write(true).open(&path).unwrap().set_len(bytes as u64).unwrap();
        path
    };
    holds(80 * MIB, "80 MiB", async |bytes| {
        run(json!({"file": file(&padded(small.clone(), bytes), bytes), "dry_run": true})).await
    })
    .await;
    holds(512 * MIB, "the limit is", async |bytes| {
        run(json!({"file": file(b"\x89PNG\r\n\x1a\n", bytes)})).await
    })
    .await;
    holds(256 * MIB, "the limit is", async |bytes| {
        studio.tool("media", json!({"action": "upload", "file": file(b"", bytes)})).await.text
    })
    .await;
    holds(5000, "5000 different", async |count| {
        let nodes =
            (0..count).map(|it| (it.to_string(), prompts::node(&format!("Class{it}"), json!({}))));
        run(json!({"workflow": nodes.collect::<Value>(), "dry_run": true})).await
    })
    .await;
    holds(100, "100 flows", async |count| {
        let output =
            |id| json!({"id": id, "type": "Out", "inputs": [{"name": "value", "link": id}]});
        let source = |id| json!({"id": id + 1000, "type": "In", "outputs": [{"links": [id]}]});
        let nodes: Value = (1..=count).flat_map(|id| [output(id), source(id)]).collect();
        let links: Value = (1..=count).map(|id| json!([id, id + 1000, 0, id, 0, "ANY"])).collect();
        let canvas = json!({"version": 0.4, "links": links, "nodes": nodes});
        post(&studio, "workflows/import/file?name=a.json&mode=split", canvas.to_string()).await
    })
    .await;
    holds(128 * MIB, "above 128 MiB", async |bytes| {
        studio.home.run(&["plugin", "install", &file(b"", bytes)]).await.error
    })
    .await;

    holds(256 * MIB, "larger than", async |bytes| {
        let all = bytes::Bytes::from(padded(json!({}), bytes));
        let server = Gateway::http("", move |_| Action::Json(all.clone())).await;
        Studio::at(&server.url).await.tool("object_info", json!({"search": "a"})).await.text
    })
    .await;
}

#[tokio::test]
async fn a_full_batch_runs_and_one_that_cannot_be_sent_is_cancelled_at_once() {
    let comfy = Comfy::take().await;
    let batch = |count: usize| json!({"workflow": prompts::picture(), "parameters": {"1.color": (0..count).collect::<Value>()}});
    let studio = Studio::at(&comfy.url).await;
    holds(64, "one call takes 64", async |count| studio.tool("run", batch(count)).await.text).await;

    let gateway = Gateway::http(&comfy.url, |head| {
        if head.uri.path() == "/prompt" { Action::Drop } else { Action::Pass }
    })
    .await;
    let studio = Studio::at(&gateway.url).await;
    let call = studio.mcp.begin("comfyui_run", batch(64)).await;
    eventually("the first is sent", async || gateway.count("POST /prompt") > 0).await;
    call.cancel(None).await.unwrap();
    studio.close().await;
    assert_eq!(gateway.count("POST /prompt"), 1);
}
