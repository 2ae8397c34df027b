//! ComfyUI's API prompts and node definitions. Nothing here does I/O.

mod check;
mod definition;
mod edit;
pub mod json;
mod names;
mod prompt;

pub use check::{Problem, check};
pub use definition::{Class, Definitions, Input};
pub use edit::{Overrides, apply};
pub use names::nearest;
pub use prompt::{Node, Prompt, Seed};

pub type Object = serde_json::Map<String, serde_json::Value>;
