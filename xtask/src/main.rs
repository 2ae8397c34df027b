//! The project's chores. Each does its own set-up.

mod demo;
mod fuzz;

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Result;
use xtask::{
    BRIDGE, BROWSER_TESTS, CLIENT, binary, comfyui, component, dist, dsh, guests, npm, root, run,
    target, works,
};

const GUEST_TARGET: &str = "wasm32-wasip2";

/// Everything but the benchmarks shares this one build.
const QUICK: &str = "quick";

const USAGE: &str = "Usage:
  cargo xtask demo            make a picture with a real ComfyUI, and serve the page
  cargo xtask test [FILTER]   run every check and test, or only the tests whose names match
  cargo xtask bench [FILTER]  run the benchmarks
  cargo xtask fuzz PARSER     fuzz canvas, embedded, path or preset for ten minutes
  cargo xtask dist            make the release archive, the components and the package for DSH";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((chore, [])) if chore == "demo" => build(QUICK, &[]).and_then(|()| demo::run()),
        Some((chore, filter)) if chore == "test" => test(filter),
        Some((chore, filter)) if chore == "bench" => bench(filter),
        Some((chore, [])) if chore == "dist" => ship(),
        Some((chore, [parser])) if chore == "fuzz" => fuzz::run(parser),
        _ => Err(anyhow::anyhow!(USAGE)),
    };
    outcome
        .inspect_err(|error| eprintln!("{error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root()).args(arguments);
    // `cargo run` sets these for us, and build scripts that watch them would run again.
    for (name, _) in std::env::vars_os() {
        if name
            .to_str()
            .is_some_and(|it| it.starts_with("CARGO_PKG_") || it.starts_with("CARGO_MANIFEST_"))
        {
            command.env_remove(name);
        }
    }
    command
}

fn install_guest_target() -> Result<()> {
    let library = Command::new("rustc")
        .args(["--print", "target-libdir", "--target", GUEST_TARGET])
        .output()?;
    if !Path::new(String::from_utf8_lossy(&library.stdout).trim()).is_dir() {
        run(Command::new("rustup").args(["target", "add", GUEST_TARGET]))?;
    }
    Ok(())
}

/// With the whole workspace selected, every chore gets the same features and shares one build.
fn build(profile: &str, more: &[&str]) -> Result<()> {
    install_guest_target()?;
    run(cargo(&["build", "--locked", "--profile", profile, "--workspace", "--bin", "dsh-wasm"])
        .args(more))
}

fn test(filter: &[String]) -> Result<()> {
    // Downloads leave the processors to the build.
    let installing = std::thread::spawn(install_peers);
    build(QUICK, &[])?;
    install_browser_tools()?;
    if filter.is_empty() {
        for package in [CLIENT, BRIDGE, BROWSER_TESTS] {
            run(&mut npm(package, &["run", "--silent", "check"]))?;
        }
        if !cargo(&["clippy", "--version"]).output()?.status.success()
            || !cargo(&["fmt", "--version"]).output()?.status.success()
        {
            run(Command::new("rustup").args(["component", "add", "clippy", "rustfmt"]))?;
        }
        run(&mut cargo(&["fmt", "--all", "--check"]))?;
        run(&mut cargo(&[
            "clippy",
            "--locked",
            "--profile",
            QUICK,
            "--workspace",
            "--all-targets",
            "--",
            "-Dwarnings",
        ]))?;
    }
    build_other_components()?;
    installing.join().expect("installing does not panic")?;
    run(cargo(&["test", "--locked", "--profile", QUICK, "--workspace", "--no-fail-fast", "--"])
        .args(filter))
}

fn install_peers() -> Result<()> {
    comfyui::install()?;
    dsh::install()?;
    xtask::python::install()?;
    xtask::codebuddy::install()
}

/// Those that are not built in.
fn build_other_components() -> Result<()> {
    let mut components =
        cargo(&["build", "--locked", "--profile", "guest", "--target", GUEST_TARGET]);
    run(components
        .args(["-p", "dsh-wasm-example", "-p", "dsh-wasm-probe", "--target-dir"])
        .arg(guests()))
}

fn ship() -> Result<()> {
    build("release", &[])?;
    build_other_components()?;
    let (binary, out) = (binary("release", "dsh-wasm"), target().join("dist"));
    if out.exists() {
        std::fs::remove_dir_all(&out)?;
    }
    dist::archive(&binary, &out)?;
    dist::package(&binary, &out)?;
    for (package, plugin) in [
        ("comfyui", "comfyui"),
        ("flow", "flow"),
        ("notebook", "notebook"),
        ("wb_chat", "wb-chat"),
        ("example", "notes"),
    ] {
        std::fs::copy(component(package), out.join(plugin).with_extension("wasm"))?;
    }
    println!("It is all in {}.", out.display());
    Ok(())
}

fn install_browser_tools() -> Result<()> {
    run(&mut npm(BROWSER_TESTS, &["ci", "--no-audit", "--no-fund"]))?;
    if std::env::var_os("CHROMIUM").is_none() && !works("chromium") {
        run(&mut npm(BROWSER_TESTS, &["exec", "--", "playwright-core", "install", "chromium"]))?;
    }
    Ok(())
}

fn bench(filter: &[String]) -> Result<()> {
    build("release", &["--bin", "bench"])?;
    build_other_components()?;
    install_browser_tools()?;
    install_peers()?;
    xtask::rivals::install()?;
    run(Command::new(binary("release", "bench")).args(filter))
}
