//! End-to-end tests: through the built binary, against a real ComfyUI. Run them with `cargo xtask test`.

mod assets;
mod browser;
mod canvases;
mod conversion;
mod durability;
mod faults;
mod flow;
mod gateways;
mod inputs;
mod jobs;
mod library;
mod limits;
mod lookup;
mod media;
mod notebook;
mod owner;
mod packs;
mod plugins;
mod presets;
mod queue;
mod running;
mod sandbox;
mod server;
mod terminal;
mod walk;
mod wire;
