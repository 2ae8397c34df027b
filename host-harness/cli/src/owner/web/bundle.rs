//! The bundles that run in the page: the shell's and those of built-in plugins. A component carries
//! its own as custom sections, one for each gzipped file, and the shell is one that has nothing else.

use wasmtime::wasmparser::BinaryReader;

use crate::owner::components::BUILT_IN;
use crate::owner::config::HARNESS;

const SECTION_PREFIX: &str = "dsh-wasm:client/";
const HEADER_BYTES: usize = 8;
const ENTRY: &str = "main.js";

static SHELL: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shell.wasm"));
/// Changes with any bundle, so that browsers can keep each file for good.
pub const VERSION: &str = env!("CLIENT_VERSION");

/// The address of a bundle's module.
pub fn entry(name: &str) -> Option<String> {
    file(name, ENTRY).map(|_| format!("/dsh-wasm/assets/{VERSION}/{name}/{ENTRY}"))
}

/// Only the heads of the other sections are read, so the code stays out of memory.
pub fn file(name: &str, path: &str) -> Option<&'static [u8]> {
    let component = match name {
        HARNESS => SHELL,
        _ => BUILT_IN.iter().find(|it| it.name == name)?.component,
    };
    let mut sections = BinaryReader::new(component.get(HEADER_BYTES..)?, 0);
    loop {
        let (id, mut section) = (sections.read_u8().ok()?, sections.read_reader().ok()?);
        if id == 0 && section.read_string().ok()?.strip_prefix(SECTION_PREFIX) == Some(path) {
            return section.read_bytes(section.bytes_remaining()).ok();
        }
    }
}
