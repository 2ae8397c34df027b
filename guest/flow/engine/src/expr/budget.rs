//! What a script may still spend. Work is paid for before it is done.

use std::borrow::Cow;
use std::cell::Cell;

use serde_json::Value;

use crate::{Fault, json};

const BYTES_PER_OPERATION: usize = 64;

pub struct Budget {
    limit: u64,
    left: Cell<u64>,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, left: limit.into() }
    }

    pub fn spend(&self, operations: usize) -> Result<(), Fault> {
        let left = self.left.get().checked_sub(operations as u64).ok_or_else(|| {
            let message = format!("The script needs more than {} operations. Give it less data, or raise maxOperations.", self.limit);
            Fault::new("SCRIPT_BUDGET_EXCEEDED", message)
        })?;
        self.left.set(left);
        Ok(())
    }

    pub fn bytes(&self, count: usize) -> Result<(), Fault> {
        self.spend(count / BYTES_PER_OPERATION)
    }

    /// For going through all of a value.
    pub fn visit(&self, value: &Value) -> Result<(), Fault> {
        match value {
            Value::String(text) => self.bytes(text.len())?,
            Value::Array(items) => self.spend(items.len())?,
            Value::Object(fields) => {
                self.spend(fields.len())?;
                self.bytes(fields.keys().map(String::len).sum())?;
            }
            _ => {}
        }
        json::parts(value).try_for_each(|part| self.visit(part))
    }

    pub fn copy(&self, value: &Value) -> Result<Value, Fault> {
        self.visit(value).map(|()| value.clone())
    }

    pub fn own(&self, value: Cow<Value>) -> Result<Value, Fault> {
        match value {
            Cow::Borrowed(value) => self.copy(value),
            Cow::Owned(value) => Ok(value),
        }
    }
}
