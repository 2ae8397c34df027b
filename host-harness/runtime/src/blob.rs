//! The `blob` resource, and the bound on what one instance may keep in blobs.

use wasmtime::Result;
use wasmtime::component::Resource;

use crate::bindings::dsh_wasm::plugin::blobs;
use crate::sandbox::Sandbox;

pub struct Blob(Vec<u8>);

impl Sandbox {
    pub fn add_blob(&mut self, bytes: Vec<u8>) -> Result<Result<Resource<Blob>, String>> {
        match self.claim(bytes.len()) {
            Ok(()) => Ok(Ok(self.table.push(Blob(bytes))?)),
            Err(full) => Ok(Err(full)),
        }
    }

    pub fn take_blob(&mut self, blob: Resource<Blob>) -> Result<Vec<u8>> {
        let Blob(bytes) = self.table.delete(blob)?;
        self.blob_bytes -= bytes.len();
        Ok(bytes)
    }

    fn claim(&mut self, bytes: usize) -> Result<(), String> {
        let cap = self.code.runtime.limits.memory_bytes;
        let total = Some(self.blob_bytes + bytes).filter(|total| *total <= cap);
        self.blob_bytes = total
            .ok_or_else(|| format!("the plugin's files in hand would exceed {} MiB", cap >> 20))?;
        Ok(())
    }
}

impl blobs::Host for Sandbox {}

impl blobs::HostBlob for Sandbox {
    fn new(&mut self) -> Result<Resource<Blob>> {
        Ok(self.table.push(Blob(Vec::new()))?)
    }

    fn append(&mut self, blob: Resource<Blob>, bytes: Vec<u8>) -> Result<Result<(), String>> {
        let claimed = self.claim(bytes.len());
        if claimed.is_ok() {
            self.table.get_mut(&blob)?.0.extend_from_slice(&bytes);
        }
        Ok(claimed)
    }

    fn size(&mut self, blob: Resource<Blob>) -> Result<u64> {
        Ok(self.table.get(&blob)?.0.len() as u64)
    }

    fn read(&mut self, blob: Resource<Blob>, offset: u64, length: u64) -> Result<Vec<u8>> {
        let Blob(bytes) = self.table.get(&blob)?;
        let [start, end] =
            [offset, offset.saturating_add(length)].map(|at| at.min(bytes.len() as u64) as usize);
        Ok(bytes[start..end].to_vec())
    }

    fn drop(&mut self, blob: Resource<Blob>) -> Result<()> {
        self.take_blob(blob).map(drop)
    }
}
