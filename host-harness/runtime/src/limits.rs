//! The memory cap and the deadline for runaway code.

use std::time::Duration;

use wasmtime::ResourceLimiter;

/// Far above the function table of any real program.
const MAX_TABLE_ELEMENTS: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// For all memories of one instance together.
    pub memory_bytes: usize,
    /// How long an instance may keep its other calls waiting, and an offloaded task may run.
    pub runaway: Duration,
}

/// Traps at the cap. A refused `memory.grow` would abort the guest without saying why.
pub(crate) struct Limiter {
    cap: usize,
    used: usize,
}

#[derive(Debug)]
pub(crate) struct OutOfMemory(usize);

impl std::fmt::Display for OutOfMemory {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "it needed more than its {} MiB of memory", self.0 >> 20)
    }
}

impl std::error::Error for OutOfMemory {}

impl Limiter {
    pub fn new(limits: Limits) -> Self {
        Self { cap: limits.memory_bytes, used: 0 }
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(desired.saturating_sub(current));
        if self.used > self.cap { Err(OutOfMemory(self.cap).into()) } else { Ok(true) }
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ELEMENTS)
    }

    fn tables(&self) -> usize {
        64
    }
}
