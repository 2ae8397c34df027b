//! Runs the Playwright tests in `tests/frontend`.

use crate::comfy::Comfy;
use crate::{binary, compiled, scratch};

/// `folder` holds the tests. `PLAYWRIGHT_GREP` picks some by their titles.
pub fn test(comfy: &Comfy, folder: &str) {
    let (scratch, mut npm) = (scratch(), xtask::npm(xtask::BROWSER_TESTS, &["test", "--", folder]));
    npm.args(std::env::var("PLAYWRIGHT_GREP").map(|titles| format!("--grep={titles}")));
    npm.env("DSH_WASM", binary()).env("SCRATCH", scratch.path()).env("COMPILED", compiled());
    npm.env("COMFYUI_URL", &comfy.url).env("COMFYUI_BASE", comfy.path(""));
    if let Err(failure) = xtask::run(&mut npm) {
        panic!("{failure}. Screenshots are in {}.", scratch.keep().display());
    }
}
