//! Programs on the host's machine, and finding them. It needs [`crate::Services::PROGRAMS`].

pub use crate::bindings::dsh_wasm::plugin::programs::*;

/// `None` if the file is absent or does not fit `T`.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &str) -> Option<T> {
    crate::json::parse(read_text(path)?.as_bytes()).ok()
}
