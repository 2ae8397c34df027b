//! Typed access to offloading.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bindings::dsh_wasm::plugin::offload::{self, Payload};
use crate::{Blob, Error, Result};

pub(crate) type Performer = Box<dyn Fn(Payload) -> Result<Payload>>;

/// Takes and gives a small value and bulk bytes, which are not encoded on the way.
type Function<A, R> = fn(A, Vec<u8>) -> Result<(R, Vec<u8>)>;

/// A pure function that runs on another thread, in an instance of its own that has no grants.
///
/// Use it for work that is long or needs much memory. List it in [`crate::Definition::offload`].
pub struct Offload<A, R> {
    name: &'static str,
    function: Function<A, R>,
}

impl<A, R> Offload<A, R>
where
    A: Serialize + DeserializeOwned + 'static,
    R: Serialize + DeserializeOwned + 'static,
{
    pub const fn new(name: &'static str, function: Function<A, R>) -> Self {
        Self { name, function }
    }

    pub async fn run(&self, value: &A, bytes: Blob) -> Result<(R, Blob)> {
        let (json, bytes) = offload::run(self.name.into(), serde_json::to_string(value)?, bytes)
            .await
            .map_err(Error::new)?;
        Ok((serde_json::from_str(&json)?, bytes))
    }

    pub(crate) fn performer(self) -> (&'static str, Performer) {
        let perform = move |input: Payload| {
            let (value, bytes) = (self.function)(serde_json::from_str(&input.json)?, input.bytes)?;
            Ok(Payload { json: serde_json::to_string(&value)?, bytes })
        };
        (self.name, Box::new(perform))
    }
}
