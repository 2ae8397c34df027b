//! End-to-end tests: through the built binary, against a real ComfyUI. Run them with `cargo xtask test`.

mod canvases;
mod conversion;
mod gateways;
mod jobs;
mod lookup;
mod media;
mod owner;
mod running;
mod sandbox;
mod server;
mod terminal;
mod wire;
