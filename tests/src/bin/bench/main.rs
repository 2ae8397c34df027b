//! The benchmarks. Each figure is taken beside its floor in the same run, on a real ComfyUI.

mod chat;
mod convert;
mod dsh;
mod flow;
mod jobs;
mod library;
mod notebook;
mod ping;
mod proxy;
mod rivals;
mod start;
mod sweep;

use std::time::{Duration, Instant};

use dsh_wasm_tests::comfy::Comfy;
use futures::FutureExt;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let filters: Vec<_> = std::env::args().skip(1).collect();
    let is_wanted = |name: &str| filters.is_empty() || filters.iter().any(|filter| filter == name);
    let comfy = &Comfy::take().await;
    let benchmarks = [
        ("jobs", jobs::measure(comfy).boxed_local()),
        ("start", start::measure(comfy).boxed_local()),
        ("convert", convert::measure(comfy).boxed_local()),
        ("proxy", proxy::measure(comfy).boxed_local()),
        ("ping", ping::measure(comfy).boxed_local()),
        ("dsh", dsh::measure(comfy).boxed_local()),
        ("library", library::measure(comfy).boxed_local()),
        ("flow", flow::measure().boxed_local()),
        ("notebook", notebook::measure().boxed_local()),
        ("chat", chat::measure().boxed_local()),
        ("sweep", sweep::measure(comfy).boxed_local()),
    ];
    println!("| Measure | Figure | Beside it | Target |\n| --- | --- | --- | --- |");
    for (_, benchmark) in benchmarks.into_iter().filter(|(name, _)| is_wanted(name)) {
        benchmark.await;
    }
}

/// The sum of one field of the processes' status, such as `VmRSS`.
fn mib(processes: impl IntoIterator<Item = u32>, field: &str) -> f64 {
    let kib = |process| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap()
    };
    processes.into_iter().map(kib).sum::<f64>() / 1024.0
}

/// Prints one row. `target` is an upper bound, in the figure's unit.
fn row(measure: &str, figure: f64, unit: &str, beside: &str, target: Option<f64>) {
    let verdict = |target| {
        format!("at most {target:.2} {unit}: {}", if figure <= target { "met" } else { "MISSED" })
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
