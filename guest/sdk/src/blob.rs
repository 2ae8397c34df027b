//! Bytes that stay in the host, so that a large file never has to fit into the plugin's memory.

pub use crate::bindings::dsh_wasm::plugin::blobs::Blob;
use crate::{Error, Result};

/// How much passes through the plugin's memory at a time.
pub(crate) const PIECE_BYTES: usize = 128 << 10;

impl Blob {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let blob = Self::new();
        blob.append(bytes).map_err(Error::new)?;
        Ok(blob)
    }

    pub fn copy(&self) -> Result<Self> {
        let copy = Self::new();
        for start in (0..self.size()).step_by(PIECE_BYTES) {
            copy.append(&self.read(start, PIECE_BYTES as u64)).map_err(Error::new)?;
        }
        Ok(copy)
    }

    /// All of it, in the plugin's memory.
    pub fn to_vec(&self) -> Vec<u8> {
        self.read(0, u64::MAX)
    }
}
