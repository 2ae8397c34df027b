//! Changing JSON as text, so that all else in it stays as it was written.

use std::collections::HashMap;
use std::ops::Range;

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::value::RawValue;

pub type Fields<'a> = HashMap<String, &'a RawValue>;

/// How a file breaks and indents its lines. Both are empty in a compact one.
#[derive(Clone)]
pub struct Style {
    newline: String,
    indent: String,
}

impl Style {
    /// From the white space before the first key.
    pub fn of(text: &str) -> Self {
        let space = text.split_once('{').and_then(|it| it.1.split('"').next()).unwrap_or_default();
        let (newline, indent) = space.rsplit_once('\n').map_or(("", ""), |(before, indent)| {
            (if before.ends_with('\r') { "\r\n" } else { "\n" }, indent)
        });
        Self { newline: newline.into(), indent: indent.into() }
    }

    pub fn line(&self, depth: usize) -> String {
        format!("{}{}", self.newline, self.indent.repeat(depth))
    }

    pub fn write(&self, value: &Value, depth: usize) -> String {
        if self.newline.is_empty() {
            return value.to_string();
        }
        let mut bytes = Vec::new();
        let written = value.serialize(&mut Serializer::with_formatter(
            &mut bytes,
            PrettyFormatter::with_indent(self.indent.as_bytes()),
        ));
        written.expect("a value is JSON");
        String::from_utf8_lossy(&bytes).replace('\n', &self.line(depth))
    }

    /// An object with some fields set, or removed for `None`. A new one goes where Jupyter's sorting puts it.
    pub fn patch(&self, object: &str, depth: usize, changes: &[(&str, Option<String>)]) -> String {
        let fields: Fields = serde_json::from_str(object).expect("it has been read before");
        let mut fields: Vec<_> =
            fields.iter().map(|(key, value)| (key.as_str(), value.get())).collect();
        fields.sort_by_key(|(_, value)| value.as_ptr());
        for (key, value) in changes {
            match (fields.iter().position(|field| field.0 == *key), value) {
                (Some(at), Some(value)) => fields[at].1 = value,
                (Some(at), None) => _ = fields.remove(at),
                (None, Some(value)) => fields
                    .insert(fields.iter().take_while(|field| field.0 < *key).count(), (key, value)),
                (None, None) => {}
            }
        }
        let colon = if self.newline.is_empty() { ":" } else { ": " };
        let lines: Vec<_> = fields
            .iter()
            .map(|(key, value)| {
                format!("{}{}{colon}{value}", self.line(depth + 1), Value::from(*key))
            })
            .collect();
        format!("{{{}{}}}", lines.join(","), self.line(depth))
    }
}

/// Where a part lies in the text that it was read from.
pub fn span(text: &str, part: &RawValue) -> Range<usize> {
    let start = part.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + part.get().len()
}

/// A notebook stores a text as a string or as its lines.
pub fn joined(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(lines) => lines.iter().map(Value::as_str).collect(),
        _ => None,
    }
}

pub fn lines(text: &str) -> Value {
    text.split_inclusive('\n').collect()
}
