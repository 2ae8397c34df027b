//! Preset packages: workflows with their packs, as one zip.

pub mod export;
pub mod import;
pub mod unpack;

const MANIFEST: &str = "preset.json";
const FORMAT: &str = "dsh-comfyui-workflow-preset";
const VERSION: u64 = 1;

const MAX_WORKFLOWS: usize = 500;
/// For a package, and again for all that it unpacks to.
pub const MAX_BYTES: usize = 256 << 20;
const MAX_ENTRY_BYTES: u64 = 64 << 20;

/// The plugin's other calls get a turn after this many files.
const FILES_PER_TURN: usize = 32;

fn pack_entry(workflow_id: &str, path: &str) -> String {
    format!("skills/{workflow_id}/{path}")
}

fn canvas_entry(hash: &str) -> String {
    format!("canvases/{hash}.json")
}
