//! What heavy work does to the plugin's other calls.

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::Gateway;
use dsh_wasm_tests::prompts;
use dsh_wasm_tests::studio::Studio;
use fastrand::Rng;
use reqwest::Method;
use serde_json::json;

use crate::{library, row, timed};

async fn during(what: &str, studio: &Studio, work: impl Future) {
    let mut times = Vec::new();
    let pinging = async {
        loop {
            times.push(timed(studio.bytes("ping")).await.0);
            // At an even pace, so that the quick ones do not outnumber the slow.
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    };
    let (whole, _) = tokio::select! {
        done = timed(work) => done,
        never = pinging => never,
    };
    times.sort_by(f64::total_cmp);
    let beside = format!(
        "the longest of {}: {:.1} ms; the work: {whole:.0} ms",
        times.len(),
        times[times.len() - 1]
    );
    row(
        &format!("`ping` at the 99th percentile, during {what}"),
        times[times.len() * 99 / 100],
        "ms",
        &beside,
        Some(50.0),
    );
}

pub async fn measure(comfy: &Comfy) {
    let (studio, mut random) = (Studio::at(&comfy.url).await, Rng::with_seed(3));
    let noise =
        image::RgbImage::from_fn(2048, 2048, |_, _| image::Rgb([0; 3].map(|_| random.u8(..))));
    noise.save(comfy.path("output/noise0.png")).unwrap();
    let routes = (1..=24).map(|number| {
        std::fs::hard_link(
            comfy.path("output/noise0.png"),
            comfy.path(&format!("output/noise{number}.png")),
        )
        .unwrap();
        format!("thumbnail?file=noise{number}.png")
    });
    let routes: Vec<_> = routes.collect();
    let thumbnails = futures::future::join_all(routes.iter().map(|route| studio.bytes(route)));
    during("24 thumbnails of 12 MB pictures", &studio, thumbnails).await;

    let id = library::large_pack(&studio, &mut random).await;
    let exports = async {
        for _ in 0..4 {
            studio
                .send(Method::POST, "workflows/export", format!("ids={id}"))
                .await
                .bytes()
                .await
                .unwrap();
        }
    };
    during("four exports of 2,000 files", &studio, exports).await;

    let server = Gateway::definitions(prompts::huge_object_info()).await;
    let studio = Studio::at(&server.url).await;
    let searching = async { studio.tool("object_info", json!({"search": "loader 7"})).await.ok() };
    during("a search of a 100 MiB `object_info`", &studio, searching).await;
}
