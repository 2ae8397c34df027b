//! A large file through the media proxy, beside a direct download.

use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::{Home, prompts};
use reqwest::{Client, Method, RequestBuilder};

use crate::{median, mib, row, timed};

const BYTES: usize = 256 << 20;

async fn download(request: RequestBuilder) -> f64 {
    let reading = async {
        let (mut response, mut length) =
            (request.header("range", "bytes=0-").send().await.unwrap(), 0);
        while let Some(chunk) = response.chunk().await.unwrap() {
            length += chunk.len();
        }
        assert_eq!(length, BYTES);
    };
    timed(reading).await.0
}

pub async fn measure(comfy: &Comfy) {
    comfy.ended(&comfy.submit(prompts::file("large.mp4", BYTES)).await).await;
    let home = Home::at(&comfy.url).await;
    let served = home.serve().await;
    let peak = || mib(home.processes().iter().map(|process| process.0), "VmHWM");
    served.get("/comfyui/media?file=large.mp4").await;
    let before = peak();
    let (mut direct, mut proxied) = (Vec::new(), Vec::new());
    for _ in 0..7 {
        direct.push(
            download(Client::new().get(format!("{}/view?filename=large.mp4", comfy.url))).await,
        );
        proxied.push(download(served.request(Method::GET, "/comfyui/media?file=large.mp4")).await);
    }
    let direct = median(direct);
    row(
        "256 MiB through the media proxy",
        median(proxied),
        "ms",
        &format!("direct: {direct:.0} ms"),
        Some(2.0 * direct),
    );
    row("Its rise of our peak memory", peak() - before, "MiB", "", None);
}
