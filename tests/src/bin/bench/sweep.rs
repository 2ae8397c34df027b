//! Every other tool action and route through each interface, at a usual size and at ten times that.

use std::fs;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::studio::{Studio, png};
use dsh_wasm_tests::{Served, prompts};
use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{convert, dsh, library, median, timed};

const TIMES: usize = 5;

/// What the calls name.
struct Things {
    id: String,
    job: String,
    workflow: Value,
    canvas: String,
    text: String,
    zip: Vec<u8>,
}

/// At size 1: 100 workflows, 2,000 assets, and 50 each of canvases, inputs, past jobs, nodes and pack files.
async fn furnish(comfy: &Comfy, size: usize, random: &mut Rng) -> (Studio, Things) {
    let studio = Studio::on(library::filled(comfy, 100 * size, 2000 * size).await).await;
    let canvas = serde_json::from_str(include_str!("../../../canvases/subgraph.json")).unwrap();
    let mut workflow = prompts::picture();
    comfy.post("/history", json!({"clear": true})).await;
    for number in 10..10 + 50 * size {
        comfy.save_canvas(&format!("sweep/{number}.json"), &canvas);
        fs::write(comfy.path(&format!("input/sweep{number}.png")), png(8, 8, 1)).unwrap();
        comfy.submit(prompts::picture()).await;
        workflow[number.to_string()] = prompts::node("ImageInvert", json!({"image": ["1", 0]}));
    }
    let canvas = convert::repeated(&canvas, 5 * size as u64);
    comfy.save_canvas("large.json", &serde_json::from_str(&canvas).unwrap());
    let id = studio.add("Sweep", workflow.clone()).await;
    let folder = studio.pack(&id, json!({"action": "enable"})).await["dir"].take();
    for number in 0..50 * size {
        studio.home.write(
            format!("{}/notes/{number}.md", folder.as_str().unwrap()),
            library::text(random, 300),
        );
    }
    let job = studio.run(&id, json!({})).await.ok().prompt_id().to_owned();
    studio.home.write("picture.png", png(400 * size as u32, 400, 1));
    let zip = studio
        .send(Method::POST, "workflows/export", format!("ids={id}"))
        .await
        .bytes()
        .await
        .unwrap()
        .into();
    (studio, Things { id, job, workflow, canvas, text: library::text(random, 100 * size), zip })
}

fn calls(Things { id, job, workflow, text, .. }: &Things) -> Vec<(&'static str, Value)> {
    let pack = |action: &str| {
        ("skill", json!({"action": action, "workflow_id": id, "path": "notes/1.md"}))
    };
    let write = |action: &str| {
        (
            "skill",
            json!({"action": action, "workflow_id": id, "path": "notes/2.md", "content": text}),
        )
    };
    let follow = |action: &str| ("job", json!({"action": action, "promptId": job}));
    let keep = |action: &str| ("workflow", json!({"action": action, "id": id}));
    vec![
        ("run", json!({"canvas": "large.json", "dry_run": true})),
        ("workflow", json!({"action": "list"})),
        keep("get"),
        keep("run"),
        keep("refresh"),
        keep("skill"),
        ("workflow", json!({"action": "save", "id": "1", "name": "Saved", "workflow": workflow})),
        ("workflow", json!({"action": "extract", "canvas": "large.json", "mode": "all"})),
        follow("status"),
        follow("wait"),
        follow("cancel"),
        follow("rerun"),
        ("job", json!({"action": "queue"})),
        ("media", json!({"action": "list"})),
        ("media", json!({"action": "view", "name": "sweep10.png"})),
        ("media", json!({"action": "upload", "file": "picture.png"})),
        ("media", json!({"action": "save", "name": "sweep10.png", "to": "saved"})),
        ("skill", json!({"action": "list", "workflow_id": id})),
        pack("read"),
        write("write"),
        write("append"),
        ("object_info", json!({"search": "sampler"})),
        ("object_info", json!({"filter": "LoadImage"})),
    ]
}

/// An empty body stands for a GET.
fn routes(Things { id, job, workflow, canvas, text, zip }: &Things) -> Vec<(String, Vec<u8>)> {
    let gets = format!(
        "config workflows workflows/summaries workflows/item?id={id} workflows/versions?id={id} workflows/skill?id={id} \
         workflows/skill/raw?id={id}&path=notes/1.md comfy-workflows comfy-workflows?file=large.json \
         comfy-workflows/analyze?file=large.json loadarea assets queue jobs jobs/media?promptId={job} \
         media?file=sweep10.png&type=input thumbnail?file=sweep10.png&type=input"
    );
    let posts = [
        ("test", json!({})),
        ("workflows", json!({"name": "Posted", "workflow": workflow})),
        ("workflows/recognize", json!({ "workflow": workflow })),
        ("workflows/input-options", json!({"classType": "LoadImage", "inputKey": "image"})),
        ("workflows/check", json!({ "id": id })),
        ("workflows/refresh-params", json!({ "id": id })),
        ("workflows/run", json!({ "id": id })),
        (
            "workflows/skill",
            json!({"id": id, "action": "write", "path": "notes/3.md", "content": text}),
        ),
        ("workflows/export", json!({ "ids": [id] })),
        ("comfy-workflows/extract", json!({"file": "large.json", "mode": "split"})),
        ("current-image", json!({"name": "sweep10.png"})),
    ];
    let raw = [
        ("convert", format!("{{\"workflow\": {canvas}}}").into_bytes()),
        ("workflows/import/file?name=a.json", canvas.clone().into()),
        ("workflows/import/analyze", zip.clone()),
        ("workflows/import/apply?select=0", zip.clone()),
    ];
    let posts =
        posts.into_iter().map(|(route, body)| (route, body.to_string().into_bytes())).chain(raw);
    gets.split(' ')
        .map(|route| (route, Vec::new()))
        .chain(posts)
        .map(|(route, body)| (route.into(), body))
        .collect()
}

async fn typical(mut work: impl AsyncFnMut() -> f64) -> f64 {
    let mut times = Vec::new();
    for _ in 0..TIMES {
        times.push(work().await);
    }
    median(times)
}

async fn request(server: &Served, route: &str, body: &[u8]) -> f64 {
    let method = if body.is_empty() { Method::GET } else { Method::POST };
    let request = server.request(method, &format!("/comfyui/{route}")).body(body.to_vec());
    timed(async { request.send().await.unwrap().error_for_status().unwrap().bytes().await }).await.0
}

pub async fn measure(comfy: &Comfy) {
    let (mut random, mut rows) = (Rng::with_seed(4), Vec::<Vec<String>>::new());
    for size in [1, 10] {
        let (studio, things) = furnish(comfy, size, &mut random).await;
        let (dsh, mut figures) = (dsh::start(&studio.home).await, Vec::new());
        for (name, arguments) in calls(&things) {
            let tool = format!("comfyui_{name}");
            let mcp = typical(async || {
                timed(async { studio.mcp.call(&tool, arguments.clone()).await.ok() }).await.0
            })
            .await;
            let terminal =
                typical(async || timed(studio.home.call(&tool, arguments.clone())).await.0).await;
            // A call outside a conversation has no workspace.
            let bridged = match arguments.get("file").or(arguments.get("to")) {
                Some(_) => "-".into(),
                None => format!(
                    "{:.1}",
                    typical(async || dsh::call(&dsh, &tool, &arguments).await).await
                ),
            };
            let action = arguments["action"].as_str().or(arguments
                .as_object()
                .unwrap()
                .keys()
                .next()
                .map(String::as_str));
            figures.push((
                format!("{tool} {}", action.unwrap()),
                format!("{mcp:.1} / {terminal:.1} / {bridged}"),
            ));
        }
        for (route, body) in routes(&things) {
            let direct = typical(async || request(&studio.served, &route, &body).await).await;
            let bridged = typical(async || request(&dsh, &route, &body).await).await;
            let name = format!(
                "{} {}",
                if body.is_empty() { "GET" } else { "POST" },
                route.split('=').next().unwrap()
            );
            figures.push((name, format!("{direct:.1} / {bridged:.1}")));
        }
        rows.resize(figures.len(), Vec::new());
        for (row, (name, figure)) in rows.iter_mut().zip(figures) {
            row.extend((size == 1).then_some(name).into_iter().chain([figure]));
        }
    }
    println!(
        "\n| In ms: MCP / terminal / DSH, or `serve` / DSH | Usual | Ten times that |\n| --- | --- | --- |"
    );
    rows.iter().for_each(|row| println!("| {} |", row.join(" | ")));
}
