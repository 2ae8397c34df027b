//! What the end-to-end tests and the benchmarks drive the binary with.

pub mod browser;
pub mod chat;
pub mod comfy;
pub mod compare;
pub mod flow;
pub mod gateway;
mod home;
mod listener;
mod mcp;
pub mod model;
pub mod notebook;
pub mod prompts;
pub mod saboteur;
pub mod studio;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use home::{Finished, Home, Served};
pub use listener::Listener;
pub use mcp::{Answer, Mcp};

/// A folder inside the target folder, where hard links to the installed ComfyUI's files work.
pub fn scratch() -> tempfile::TempDir {
    let parent = xtask::target().join("tmp");
    std::fs::create_dir_all(&parent).unwrap();
    tempfile::tempdir_in(parent).unwrap()
}

/// The `dsh-wasm` that was built with the same profile as this program.
pub fn binary() -> PathBuf {
    let program = std::env::current_exe().unwrap();
    let profile = program.ancestors().skip(1).find(|folder| !folder.ends_with("deps")).unwrap();
    profile.join("dsh-wasm")
}

/// Where homes share their compiled components.
fn compiled() -> PathBuf {
    xtask::target().join("tmp/compiled")
}

/// A component that is not built in, by its package's last word.
pub fn component(name: &str) -> String {
    xtask::component(name).display().to_string()
}

/// Outside test data in `../shared`. Where that is absent, this says so, and the test returns.
pub fn shared(path: &str) -> Option<PathBuf> {
    let path = xtask::root().join("../shared").join(path);
    if !path.exists() {
        say_skipped(&format!("{} is absent", path.display()));
    }
    path.canonicalize().ok()
}

/// Unlike `eprintln!`, this is shown for a test that passes.
pub fn say_skipped(why: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::stderr().write_all(format!("skipped {test}: {why}\n").as_bytes()).unwrap();
}

/// Waits for something that is bound to happen. The limit only keeps a broken test from hanging.
pub async fn eventually(what: &str, mut happened: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !happened().await {
        assert!(started.elapsed() < Duration::from_secs(60), "never happened: {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[macro_export]
macro_rules! assert_contains {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(text.contains(&$part.to_string()), "{:?} is not in:\n{text}", $part.to_string());)+
    }};
}
