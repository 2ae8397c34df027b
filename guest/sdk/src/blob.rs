//! Bytes that stay in the host, so that a large file never has to fit into the plugin's memory.

pub use crate::bindings::dsh_wasm::plugin::blobs::Blob;
use crate::{Error, Result};

impl Blob {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let blob = Self::new();
        blob.append(bytes).map_err(Error::new)?;
        Ok(blob)
    }

    /// All of it, in the plugin's memory.
    pub fn to_vec(&self) -> Vec<u8> {
        self.read(0, u64::MAX)
    }
}
