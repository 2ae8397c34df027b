//! The benchmarks. Each figure is taken beside its floor in the same run, on a real ComfyUI.

mod convert;
mod jobs;
mod library;
mod proxy;
mod start;

use std::time::{Duration, Instant};

use dsh_wasm_tests::comfy::Comfy;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let comfy = Comfy::take().await;
    println!("| Measure | Figure | Beside it | Target |\n| --- | --- | --- | --- |");
    if "start".contains(&filter) {
        start::measure(&comfy).await;
    }
    if "jobs".contains(&filter) {
        jobs::measure(&comfy).await;
    }
    if "convert".contains(&filter) {
        convert::measure(&comfy).await;
    }
    if "library".contains(&filter) {
        library::measure(&comfy).await;
    }
    if "proxy".contains(&filter) {
        proxy::measure(&comfy).await;
    }
}

/// Prints one row. `target` is an upper bound, in the figure's unit.
fn row(measure: &str, figure: f64, unit: &str, beside: &str, target: Option<f64>) {
    let verdict = |target| {
        format!("at most {target} {unit}: {}", if figure <= target { "met" } else { "MISSED" })
    };
    println!(
        "| {measure} | {figure:.2} {unit} | {beside} | {} |",
        target.map(verdict).unwrap_or_default()
    );
}

async fn timed<T>(work: impl Future<Output = T>) -> (f64, T) {
    let started = Instant::now();
    let value = work.await;
    (started.elapsed().div_duration_f64(Duration::from_millis(1)), value)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
