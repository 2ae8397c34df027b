//! Runs libFuzzer on one of the parsers in `guest/comfyui/src/fuzz.rs`. It needs a C++ compiler.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use xtask::comfyui::{self, Server};
use xtask::{root, target};

const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";
/// The memory is a plugin's own cap.
const LIMITS: [&str; 4] =
    ["-max_total_time=600", "-rss_limit_mb=1024", "-timeout=10", "-max_len=30000"];

const MANIFEST: &str = r#"{"format": "dsh-comfyui-workflow-preset", "version": 1, "workflows": [{"id": "a",
    "name": "a", "workflow": {"1": {"class_type": "A", "inputs": {}}}, "canvasHash": "c",
    "skill": {"dirs": ["b"], "files": [{"path": "SKILL.md"}, {"path": "b/c.md"}]}}]}"#;

/// Files in `target/fuzzing/<parser>` are where it starts, so put real media or zips there.
/// `FUZZ_TARGET` names another target, such as `i686-unknown-linux-gnu` for a component's 32 bits.
pub fn run(parser: &str) -> Result<()> {
    ensure!(
        ["canvas", "embedded", "path", "preset"].contains(&parser),
        "There is no parser {parser}."
    );
    let host = Command::new("rustc").args(["--print", "host-tuple"]).output()?.stdout;
    let tuple = std::env::var("FUZZ_TARGET").unwrap_or(String::from_utf8(host)?.trim().into());
    let mut build =
        crate::cargo(&["rustc", "--locked", "--profile=fuzz", "-p", "dsh-wasm-comfyui", "--lib"]);
    xtask::run(
        build
            .args(["--crate-type=bin", "--features=fuzz", "--target", &tuple])
            .env("RUSTFLAGS", COVERAGE),
    )?;

    let folder = target().join("fuzzing");
    let (corpus, definitions) = (folder.join(parser), folder.join("object_info.json"));
    fs::create_dir_all(&corpus)?;
    if parser == "preset" {
        fs::write(corpus.join("preset.json"), MANIFEST)?;
    }
    if parser == "canvas" && !definitions.exists() {
        comfyui::install()?;
        for template in fs::read_dir(comfyui::templates()?)?.flatten() {
            let compact = serde_json::from_slice::<serde_json::Value>(&fs::read(template.path())?);
            fs::write(corpus.join(template.file_name()), compact.unwrap_or_default().to_string())?;
        }
        fs::copy(root().join("tests/canvases/subgraph.json"), corpus.join("subgraph.json"))?;
        fs::write(&definitions, Server::start(&folder.join("comfyui"), 0)?.get("/object_info")?)?;
    }
    let mut fuzzer = Command::new(target().join(tuple).join("fuzz/dsh_wasm_comfyui"));
    xtask::run(fuzzer.arg(corpus).args(LIMITS).env("PARSER", parser).current_dir(folder))
}
