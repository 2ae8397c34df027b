//! `dsh.expr@1`: one pure expression over `input`, within a budget.

mod budget;
mod evaluate;
mod functions;
mod lists;
mod parse;

use serde_json::Value;

use self::budget::Budget;
use self::parse::Expression;
use crate::Fault;
use crate::kinds::Script;

pub const LANGUAGE: &str = "dsh.expr@1";

/// The error has the offset, in characters.
pub fn compile(source: &str) -> Result<Box<dyn Script>, String> {
    Ok(Box::new(parse::parse(source)?))
}

impl Script for Expression {
    fn run(&self, input: &Value, max_operations: u64) -> Result<Value, Fault> {
        let budget = Budget::new(max_operations);
        match budget.own(self.evaluate(input, &budget)?)? {
            result @ Value::Object(_) => Ok(result),
            other => Err(mismatch("The script must give an object", &other)),
        }
    }

    fn keys(&self) -> Option<Vec<String>> {
        let Self::Object(fields) = self else { return None };
        Some(fields.iter().map(|(key, _)| key.clone()).collect())
    }
}

fn failure(message: impl Into<String>) -> Fault {
    Fault::new("SCRIPT_FAILED", message)
}

fn mismatch(wanted: &str, found: &Value) -> Fault {
    failure(format!("{wanted}, not {}.", crate::json::type_of(found)))
}

/// Results reach JavaScript, where these keys are not data.
fn allowed(key: &str) -> Result<&str, Fault> {
    match key {
        "__proto__" | "prototype" | "constructor" => {
            Err(failure(format!("The key {key} is not allowed.")))
        }
        _ => Ok(key),
    }
}
