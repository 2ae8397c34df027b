//! Runs the Playwright tests in `tests/frontend`.

use xtask::{dist, dsh};

use crate::comfy::Comfy;
use crate::{binary, compiled, component, scratch};

/// `folder` holds the tests. `PLAYWRIGHT_GREP` picks some by their titles.
pub fn test(comfy: &Comfy, folder: &str) {
    let (scratch, mut npm) = (scratch(), xtask::npm(xtask::BROWSER_TESTS, &["test", "--", folder]));
    npm.args(std::env::var("PLAYWRIGHT_GREP").map(|titles| format!("--grep={titles}")));
    npm.env("DSH_WASM", binary()).env("SCRATCH", scratch.path()).env("COMPILED", compiled());
    npm.env("COMFYUI_URL", &comfy.url).env("COMFYUI_BASE", comfy.path(""));
    npm.env("KERNEL_PYTHON", xtask::python::program());
    npm.env("CODEBUDDY", xtask::codebuddy::launcher());
    npm.env("NOTES", component("example")).env("PROBE", component("probe"));
    npm.env("OLD_DSH", dsh::host(dsh::OLD)).env("NEW_DSH", dsh::host(dsh::NEW));
    npm.env("PACKAGE", dist::package(&binary(), scratch.path()).unwrap());
    if let Err(failure) = xtask::run(&mut npm) {
        panic!("{failure}. Screenshots are in {}.", scratch.keep().display());
    }
}

/// The one that those tests use.
pub fn chromium() -> String {
    let on_path = || xtask::works("chromium").then(|| "chromium".into());
    std::env::var("CHROMIUM").ok().or_else(on_path).unwrap_or_else(|| {
        let mut node = std::process::Command::new("node");
        node.args(["-p", "require('playwright-core').chromium.executablePath()"]);
        let printed = node.current_dir(xtask::root().join(xtask::BROWSER_TESTS)).output().unwrap();
        String::from_utf8(printed.stdout).unwrap().trim().into()
    })
}
