//! The library, the gallery and packs at a large size, beside an empty home.

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::studio::Studio;
use dsh_wasm_tests::{Home, prompts};
use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{median, row, timed};

const WORKFLOWS: usize = 1000;
const ASSETS: usize = 100_000;
const VOCABULARY: f64 = 20_000.0;
const TIMES: usize = 21;

/// Made-up words, of which a few are in most texts and most are in few.
fn word(rank: u64) -> String {
    let mut letters = Rng::with_seed(rank);
    (0..letters.usize(3..10)).map(|_| letters.lowercase()).collect()
}

pub fn text(random: &mut Rng, words: usize) -> String {
    (0..words).map(|_| word(VOCABULARY.powf(random.f64()) as u64)).collect::<Vec<_>>().join(" ")
}

/// Its assets are imported at its next start.
pub async fn filled(comfy: &Comfy, workflow_count: usize, asset_count: usize) -> Home {
    let (studio, mut random) = (Studio::at(&comfy.url).await, Rng::with_seed(1));
    studio.add("first", prompts::sampled("a fox")).await;
    let first = studio.get("workflows").await["workflows"][0].take();
    let home = studio.close().await;
    let workflows = (0..workflow_count).map(|number| {
        let mut workflow = first.clone();
        (workflow["id"], workflow["name"]) =
            (number.to_string().into(), format!("Flow {number}").into());
        workflow["description"] = text(&mut random, 20).into();
        workflow
    });
    home.write_data("workflows.json", format!("{:#}", workflows.collect::<Value>()));
    let assets = (0..asset_count).rev().map(|number| {
        let media = json!({"filename": format!("out_{number:05}_.png"), "subfolder": "", "type": "output", "node": "9", "index": 0, "kind": "image"});
        json!({
            "promptId": format!("{:032x}", random.u128(..)), "ts": format!("2026-{:02}-15T12:00:00.000Z", 1 + number * 12 / asset_count),
            "workflowName": format!("Flow {}", random.usize(..workflow_count)), "source": "panel", "media": [media],
            "parameters": {"prompt": text(&mut random, 40), "seed": random.u32(..), "steps": 20},
        })
        .to_string()
    });
    home.write_data("assets.json", format!("[{}]", assets.collect::<Vec<_>>().join(",")));
    home
}

async fn imported(home: Home) -> Home {
    let (time, studio) = timed(async {
        let studio = Studio::on(home).await;
        assert_eq!(studio.get("assets").await["total"], ASSETS);
        studio
    })
    .await;
    row("Importing 100,000 assets, once", time / 1000.0, "s", "", None);
    studio.close().await
}

/// From starting `mcp` until the plugin has answered a call.
async fn start(home: &Home) -> f64 {
    home.until_no_process().await;
    let (time, mcp) = timed(async {
        let mcp = home.mcp().await;
        mcp.call("comfyui_job", json!({"action": "queue"})).await.ok();
        mcp
    })
    .await;
    mcp.close().await;
    time
}

pub async fn measure(comfy: &Comfy) {
    let (empty, full) =
        (Home::at(&comfy.url).await, imported(filled(comfy, WORKFLOWS, ASSETS).await).await);
    let mut starts = [Vec::new(), Vec::new()];
    for _ in 0..TIMES {
        starts[0].push(start(&empty).await);
        starts[1].push(start(&full).await);
    }
    let [none, all] = starts.map(median);
    row(
        "Start until the first answer, with 1,000 workflows and 100,000 assets",
        all,
        "ms",
        &format!("{none:.2} ms with none"),
        None,
    );

    let studios = [Studio::on(empty).await, Studio::on(full).await];
    let (first, _) = timed(studios[1].tool("workflow", json!({"action": "list"}))).await;
    row("The first list after a start, which reads the library's file", first, "ms", "", None);
    let mut random = Rng::with_seed(2);
    let (common, rare) = (format!("{} {} {}", word(1), word(2), word(3)), word(15_000));
    let routes = [
        ("All 1,000 workflows, by route", "workflows".to_owned()),
        ("200 assets, by route", "assets".into()),
        ("200 assets from offset 90,000", "assets?offset=90000".into()),
        ("Assets with three common words", format!("assets?query={common}")),
        ("Assets with a rare word", format!("assets?query={rare}")),
        ("Assets with a word that starts with one letter", "assets?query=s".into()),
        (
            "Assets of one workflow in six months",
            "assets?workflow=Flow 7&since=2026-03-01&until=2026-08-31".into(),
        ),
    ];
    let tools = [
        ("Listing workflows over MCP", "workflow", json!({"action": "list"})),
        ("Searching workflows over MCP", "workflow", json!({"action": "list", "query": word(40)})),
        (
            "Searching assets over MCP",
            "media",
            json!({"action": "list", "query": text(&mut random, 2)}),
        ),
    ];
    for (name, route) in routes {
        compare(name, &studios, async |studio| timed(studio.bytes(&route)).await.0).await;
    }
    for (name, tool, arguments) in tools {
        compare(name, &studios, async |studio| timed(studio.tool(tool, arguments.clone())).await.0)
            .await;
    }
    // A list waits for the run that has just ended to be recorded.
    compare("Recording a run with a 40-word prompt, and listing it", &studios, async |studio| {
        studio.mcp.run(prompts::sampled(&text(&mut random, 40))).await.ok();
        timed(studio.bytes("assets?limit=1")).await.0
    })
    .await;
    compare("Saving a workflow", &studios, async |studio| {
        timed(studio.post("workflows", json!({"name": "new", "workflow": prompts::picture()})))
            .await
            .0
    })
    .await;
    page(&studios);
    packs(&studios[0], &mut random).await;
}

/// The first studio has a few workflows and assets by now.
fn page(studios: &[Studio; 2]) {
    let [few, all] = studios.each_ref().map(|Studio { served, .. }| {
        let url = format!("{}/?token={}", served.origin, served.token);
        let mut timing = xtask::npm(xtask::BROWSER_TESTS, &["run", "--silent", "timing", &url]);
        serde_json::from_slice::<Vec<Value>>(&timing.output().unwrap().stdout).unwrap()
    });
    for (key, name, unit, target) in [
        ("library", "The page, from its address to the first workflow", "ms", Some(500.0)),
        ("gallery", "From the Assets tab to the first tile", "ms", Some(500.0)),
        ("elements", "In the page, halfway down the gallery", "elements", None),
    ] {
        let [few, all] =
            [&few, &all].map(|it| median(it.iter().map(|it| it[key].as_f64().unwrap()).collect()));
        row(name, all, unit, &format!("{few:.0} with 21 of each"), target);
    }
}

/// `work` gives its own time.
async fn compare(name: &str, studios: &[Studio; 2], mut work: impl AsyncFnMut(&Studio) -> f64) {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..TIMES {
        times[0].push(work(&studios[0]).await);
        times[1].push(work(&studios[1]).await);
    }
    let [none, all] = times.map(median);
    row(name, all, "ms", &format!("{none:.2} ms with none"), Some(20.0));
}

/// Gives its workflow's id.
pub async fn large_pack(studio: &Studio, random: &mut Rng) -> String {
    let id = studio.add("pack", prompts::picture()).await;
    let folder = studio.pack(&id, json!({"action": "enable"})).await["dir"].take();
    for number in 1..2000 {
        studio.home.write(
            format!("{}/d{}/{number}.md", folder.as_str().unwrap(), number % 10),
            text(random, 1000),
        );
    }
    id
}

async fn packs(studio: &Studio, random: &mut Rng) {
    let id = large_pack(studio, random).await;
    let exporting = async {
        studio.send(Method::POST, "workflows/export", format!("ids={id}")).await.bytes().await
    };
    let (time, zip) = timed(exporting).await;
    row("Exporting a pack of 2,000 files and 14 MB", time, "ms", "", Some(2000.0));
    let (time, imported) =
        timed(studio.post_bytes("workflows/import/apply?select=0", zip.unwrap())).await;
    assert_eq!(
        (&imported["imported"], &imported["results"][0]["warnings"]),
        (&json!(1), &json!([]))
    );
    row("Importing it", time, "ms", "", Some(2000.0));
}
