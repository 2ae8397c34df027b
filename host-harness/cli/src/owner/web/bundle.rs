//! Client bundles. A component carries its own as custom sections, one for each gzipped file, and
//! the shell is a component that has nothing else.

use wasmtime::wasmparser::BinaryReader;

use crate::owner::components::BUILT_IN;
use crate::owner::harness::Harness;

const SECTION_PREFIX: &str = "dsh-wasm:client/";
const HEADER_BYTES: usize = 8;

pub static SHELL: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shell.wasm"));

/// Changes with any bundle, so that browsers can keep each file for good.
pub const VERSION: &str = env!("CLIENT_VERSION");

/// The component of a plugin whose bundle may run in the page. Only a built-in one may.
pub fn trusted(harness: &Harness, name: &str) -> Option<&'static [u8]> {
    let mut built_in = harness.plugins.iter().zip(BUILT_IN);
    built_in
        .find(|(plugin, _)| plugin.manifest().name == name)
        .map(|(_, (_, component))| *component)
}

/// Only the heads of the other sections are read, so the code stays out of memory.
pub fn file<'c>(component: &'c [u8], path: &str) -> Option<&'c [u8]> {
    let mut sections = BinaryReader::new(component.get(HEADER_BYTES..)?, 0);
    loop {
        let (id, mut section) = (sections.read_u8().ok()?, sections.read_reader().ok()?);
        if id == 0 && section.read_string().ok()?.strip_prefix(SECTION_PREFIX) == Some(path) {
            return section.read_bytes(section.bytes_remaining()).ok();
        }
    }
}
