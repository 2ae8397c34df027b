//! ComfyUI's workflows: canvases, API prompts and node definitions. Nothing here does I/O.
//!
//! A [`Source`] is a workflow as it came. With the server's [`Definitions`] it is converted as the
//! editor would convert it, or planned into one run with a caller's values.

mod canvas;
mod check;
mod definition;
mod edit;
pub mod embedded;
mod names;
mod packs;
mod parameters;
mod plan;
mod prompt;
mod request;
mod seeds;
mod source;

pub use canvas::Titles;
pub use canvas::drawing::Drawing;
pub use canvas::flows::{Analysis, Extraction, Flow};
pub use check::{Problem, check, fatal_problems};
pub use definition::{Class, Definitions, Input};
pub use dsh_wasm_json as json;
pub use edit::Overrides;
pub use names::nearest;
pub use packs::{mend_loras, uses_lora_rows};
pub use parameters::{Parameter, expose, other_inputs, recognise_in};
pub use plan::Plan;
pub use prompt::{Node, Prompt, Seed};
pub use request::{Files, LoaderFile, Purpose, Request, Slot};
pub use source::{Converted, MissingPacks, Source};

pub type Object = serde_json::Map<String, serde_json::Value>;

/// A source of randomness, for seeds and dynamic prompts.
pub trait Chance {
    /// A number from 0 up to, but without, `bound`.
    fn below(&mut self, bound: u64) -> u64;
}

/// The user's date and time, for file names.
#[derive(Clone, Copy, Default)]
pub struct LocalTime {
    pub year: u32,
    pub month: u32,
    pub day: u32,
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
}
