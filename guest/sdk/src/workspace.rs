//! The files in a [`Principal`]'s workspace. It needs [`crate::Services::WORKSPACE`].

use crate::bindings::dsh_wasm::plugin::workspace as wit;
pub use crate::bindings::dsh_wasm::plugin::workspace::Entry;
use crate::{Principal, Result};

/// The real path, with links followed. It need not exist.
pub fn resolve(owner: &Principal, path: &str) -> Result<String> {
    Ok(wit::resolve(&owner.token, path)?)
}

pub fn inspect(owner: &Principal, path: &str) -> Result<Option<Entry>> {
    Ok(wit::inspect(&owner.token, path)?)
}

/// In order, without links.
pub fn list(owner: &Principal, path: &str) -> Result<Vec<Entry>> {
    Ok(wit::list_entries(&owner.token, path)?)
}

pub fn read(owner: &Principal, path: &str, max_bytes: u64) -> Result<Vec<u8>> {
    Ok(wit::read(&owner.token, path, max_bytes)?)
}

/// A crash leaves the old content or the new.
pub fn write(owner: &Principal, path: &str, content: &[u8]) -> Result<()> {
    Ok(wit::write(&owner.token, path, content)?)
}
