//! What the chores and the end-to-end tests share: where things are, and real peers.

pub mod codebuddy;
pub mod comfyui;
pub mod dist;
pub mod dsh;
pub mod python;
pub mod rivals;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Cargo's folder. It also holds everything that the chores download.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A program as built with this profile.
pub fn binary(profile: &str, name: &str) -> PathBuf {
    target().join(profile).join(name).with_extension(env::consts::EXE_EXTENSION)
}

/// Where components are built, by the binary's build script too.
pub fn guests() -> PathBuf {
    target().join("guests")
}

/// A component, by its package's last word.
pub fn component(name: &str) -> PathBuf {
    guests().join(format!("wasm32-wasip2/guest/dsh_wasm_{name}.wasm"))
}

/// The npm package of the page.
pub const CLIENT: &str = "client-ui";
/// The npm package of the DSH bridge and the package verifier.
pub const BRIDGE: &str = "host-harness/dsh-bridge";
/// The npm package of all that drives a browser.
pub const BROWSER_TESTS: &str = "tests/frontend";

pub fn npm(package: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    command.current_dir(root().join(package)).args(arguments);
    command
}

pub fn works(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok_and(|it| it.status.success())
}

/// Runs a command with our own output, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status =
        command.status().with_context(|| format!("Cannot run {program}. Is it installed?"))?;
    let arguments: Vec<_> = command.get_args().map(|it| it.display().to_string()).collect();
    ensure!(status.success(), "`{program} {}` ended with {status}", arguments.join(" "));
    Ok(())
}

/// Fails unless this file holds the schema of `T`. With `UPDATE_SCHEMAS` set it writes the file.
pub fn assert_schema_is_current<T: schemars::JsonSchema>(path: &str) {
    let generator = schemars::generate::SchemaSettings::draft07().for_serialize().into_generator();
    let (file, schema) =
        (root().join(path), format!("{:#}\n", generator.into_root_schema_for::<T>().to_value()));
    if env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(&file, &schema).expect("the checkout is writable");
    }
    let is_current = std::fs::read_to_string(file).is_ok_and(|text| text == schema);
    assert!(
        is_current,
        "{path} is out of date. Run `UPDATE_SCHEMAS=1 cargo xtask test the_schema_of`."
    );
}
