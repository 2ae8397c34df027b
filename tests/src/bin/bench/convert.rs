//! Converting canvases, timed inside the component and inside each rival's own converter.

use std::fs;

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::{Home, Served};
use serde_json::Value;
use xtask::rivals::Rival;

use crate::{median, rivals, row};

/// The median of five, from the route's `Server-Timing`. `None` for a file that is no canvas.
async fn inside(served: &Served, canvas: &str) -> Option<f64> {
    let mut times = Vec::new();
    for _ in 0..5 {
        let response = served.convert(canvas).await.error_for_status().ok()?;
        let timing = response.headers()["server-timing"].to_str().unwrap();
        times.push(
            timing
                .split(',')
                .map(|part| part.rsplit('=').next().unwrap().parse::<f64>().unwrap())
                .sum(),
        );
    }
    Some(median(times))
}

/// `copies` unconnected copies of a canvas's root.
pub fn repeated(canvas: &Value, copies: u64) -> String {
    let mut all = canvas.clone();
    for offset in (1..copies).map(|copy| copy * 1000) {
        let shift = |id: &mut Value| *id = (id.as_u64().unwrap() + offset).into();
        for mut node in canvas["nodes"].as_array().unwrap().clone() {
            shift(&mut node["id"]);
            node["inputs"]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .for_each(|input| shift(&mut input["link"]));
            all["nodes"].as_array_mut().unwrap().push(node);
        }
        for mut link in canvas["links"].as_array().unwrap().clone() {
            [0, 1, 3].into_iter().for_each(|field| shift(&mut link[field]));
            all["links"].as_array_mut().unwrap().push(link);
        }
    }
    all.to_string()
}

pub async fn measure(comfy: &Comfy) {
    let home = Home::at(&comfy.url).await;
    let served = home.serve().await;
    let (mut ours, mut canvases) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(xtask::comfyui::templates().unwrap()).unwrap() {
        let text = fs::read_to_string(entry.unwrap().path()).unwrap_or_default();
        if let Some(canvas) =
            serde_json::from_str::<Value>(&text).ok().filter(|it| it["nodes"].is_array())
        {
            canvases.push(canvas.to_string());
            ours.extend(inside(&served, &canvas.to_string()).await);
        }
    }
    let files = [
        home.write("definitions.json", comfy.get("/object_info").await.to_string()),
        home.write("canvases", canvases.join("\n")),
    ];
    let theirs = Rival::ALL.map(|rival| {
        let printed = rival.converter().args(&files).output().unwrap().stdout;
        (rival, String::from_utf8(printed).unwrap().trim().parse().unwrap())
    });
    let (beside, best) = rivals::beside(&theirs, "ms");
    let measure = format!("Parsing and converting the median of {} official templates", ours.len());
    row(&measure, median(ours), "ms", &beside, Some(best / 2.0));

    let canvas: Value =
        serde_json::from_str(include_str!("../../../canvases/subgraph.json")).unwrap();
    let mut last = inside(&served, &repeated(&canvas, 25)).await.unwrap();
    for copies in [250, 2500] {
        let time = inside(&served, &repeated(&canvas, copies)).await.unwrap();
        row(
            &format!("A canvas of {} nodes, subgraphs expanded", copies * 9),
            time,
            "ms",
            &format!("{:.1} times a tenth of it", time / last),
            None,
        );
        last = time;
    }
}
