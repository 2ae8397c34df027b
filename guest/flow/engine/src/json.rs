//! The canonical form of JSON, and comparing by it.

use std::cmp::Ordering;
use std::fmt::Write;

use serde_json::{Number, Value};
use sha2::{Digest, Sha256};

/// Parsers stop at 128 levels, and a value travels inside a few more.
pub const MAX_DEPTH: usize = 120;
pub const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// RFC 8785, except that a 64-bit integer from a tool keeps its digits. A template has none.
pub fn canonical(value: &Value) -> String {
    let mut text = String::new();
    write_canonical(value, &mut text);
    text
}

fn write_canonical(value: &Value, text: &mut String) {
    match value {
        Value::Number(number) if number.is_f64() => {
            text.push_str(ryu_js::Buffer::new().format(double(number)));
        }
        Value::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.extend((index > 0).then_some(','));
                write_canonical(item, text);
            }
            text.push(']');
        }
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
            text.push('{');
            for (index, (key, field)) in fields.into_iter().enumerate() {
                text.extend((index > 0).then_some(','));
                write_canonical(&key.as_str().into(), text);
                text.push(':');
                write_canonical(field, text);
            }
            text.push('}');
        }
        // Writing to a string cannot fail.
        scalar => drop(write!(text, "{scalar}")),
    }
}

/// SHA-256 of the canonical form, in lower-case hexadecimal.
pub fn hash(value: &Value) -> String {
    format!("{:x}", Sha256::digest(canonical(value)))
}

pub fn double(number: &Number) -> f64 {
    number.as_f64().unwrap_or_default()
}

/// A whole number is written without a fraction. `None` for what is not finite.
pub fn number(double: f64) -> Option<Value> {
    if double.fract() == 0.0 && double.abs() <= MAX_SAFE_INTEGER {
        return Some((double as i64).into());
    }
    Number::from_f64(double).map(Value::Number)
}

/// Two numbers, or two strings by code point.
pub fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => match (left.as_i128(), right.as_i128()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ => double(left).partial_cmp(&double(right)),
        },
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        _ => None,
    }
}

/// Deep, and without coercion. `1` equals `1.0`.
pub fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(_), Value::Number(_)) => order(left, right) == Some(Ordering::Equal),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| equal(a, b))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, a)| right.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => left == right,
    }
}

pub fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Number(number) => double(number) != 0.0,
        Value::String(text) => !text.is_empty(),
        Value::Array(_) | Value::Object(_) => true,
    }
}

/// As JSON Schema names it.
pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The items of an array, or the fields of an object.
pub fn parts(value: &Value) -> impl Iterator<Item = &Value> {
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    value.as_array().into_iter().flatten().chain(fields)
}

pub fn depth(value: &Value) -> usize {
    usize::from(value.is_array() || value.is_object()) + parts(value).map(depth).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_keys_follow_rfc_8785() {
        let text = r#"{"\ufb33":[1.0,-0.0,1e21,1e-7,0.000001,4.50],"😀":"\u000f\n/","a":18446744073709551615}"#;
        assert_eq!(
            canonical(&serde_json::from_str(text).unwrap()),
            "{\"a\":18446744073709551615,\"😀\":\"\\u000f\\n/\",\"\u{fb33}\":[1,0,1e+21,1e-7,0.000001,4.5]}"
        );
    }
}
