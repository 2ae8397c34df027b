//! A template's text: reading it without loss, its limits and its hashes.

use std::cell::RefCell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::diagnostic::Place;
use crate::json::{self, MAX_DEPTH, MAX_SAFE_INTEGER};
use crate::{Diagnostic, Object};

pub const MAX_BYTES: usize = 2 << 20;
pub const MAX_NODES: usize = 2000;
pub const MAX_EDGES: usize = 10_000;

const TOO_DEEP: &str = "it is nested too deeply";

#[derive(Debug)]
pub enum Unreadable {
    Syntax(String),
    TooLarge(String),
}

pub struct Document {
    pub value: Value,
    /// Where `value` does not say what the text says, or a browser would not read it so.
    pub losses: Vec<Diagnostic>,
}

/// JSON, or YAML if it does not start with a brace.
pub fn read(text: &str) -> Result<Document, Unreadable> {
    let too_large = |what: String| {
        Unreadable::TooLarge(format!("A template may have {what}. Move a part into a subworkflow."))
    };
    if text.len() > MAX_BYTES {
        return Err(too_large("2 MiB".into()));
    }
    let (text, losses) = (text.trim_start_matches('\u{feff}'), RefCell::default());
    let reader = Reader { parent: None, key: "", depth: 0, losses: &losses };
    let read = if text.trim_start().starts_with('{') {
        let mut parser = serde_json::Deserializer::from_str(text);
        let value = reader.deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
        value.map_err(|error| error.to_string())
    } else {
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        serde_saphyr::with_deserializer_from_str_with_options(text, options, |parser| {
            reader.deserialize(parser)
        })
        .map_err(|error| error.to_string())
    };
    let value = read.map_err(|error| match error.contains(TOO_DEEP) {
        true => too_large(format!("{MAX_DEPTH} levels of nesting")),
        false => Unreadable::Syntax(format!("The template cannot be read: {error}.")),
    })?;
    for (name, limit) in [("nodes", MAX_NODES), ("edges", MAX_EDGES)] {
        if value["spec"][name].as_array().is_some_and(|it| it.len() > limit) {
            return Err(too_large(format!("{limit} {name}")));
        }
    }
    Ok(Document { value, losses: losses.into_inner() })
}

/// Of all that can change a run.
pub fn semantic_hash(template: &Value) -> String {
    let parts = ["apiVersion", "kind", "metadata", "spec"].into_iter();
    json::hash(&parts.filter_map(|key| Some((key, template.get(key)?.clone()))).collect())
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    parent: Option<&'a Reader<'a>>,
    key: &'a str,
    depth: usize,
    losses: &'a RefCell<Vec<Diagnostic>>,
}

impl Reader<'_> {
    fn inner<'a>(&'a self, key: &'a str) -> Reader<'a> {
        Reader { parent: Some(self), key, depth: self.depth + 1, losses: self.losses }
    }

    fn place(&self) -> Place {
        self.parent.map_or_else(Place::default, |parent| parent.place().key(self.key))
    }

    fn lose(&self, message: &str) {
        let mut losses = self.losses.borrow_mut();
        if losses.len() < 100 {
            losses.push(self.place().error("TEMPLATE_NOT_LOSSLESS_JSON", message));
        }
    }

    fn number(&self, double: f64, value: Value) -> Value {
        // From 1e21 on, JavaScript writes an exponent, and nobody expects all digits.
        if !double.is_finite() || double.abs() > MAX_SAFE_INTEGER && double.abs() < 1e21 {
            self.lose(
                "A number must be finite, and an integer below 2^53. Write this one as text.",
            );
        }
        value
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(self.number(value as f64, value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(self.number(value as f64, value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(self.number(value, json::number(value).into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Value, A::Error> {
        if self.depth == MAX_DEPTH {
            return Err(A::Error::custom(TOO_DEEP));
        }
        let mut items = Vec::new();
        while let Some(item) = from.next_element_seed(self.inner(&items.len().to_string()))? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Value, A::Error> {
        if self.depth == MAX_DEPTH {
            return Err(A::Error::custom(TOO_DEEP));
        }
        let mut fields = Object::new();
        while let Some(key) = from.next_key::<String>()? {
            let value = from.next_value_seed(self.inner(&key))?;
            if fields.contains_key(&key) {
                self.inner(&key).lose("This key stands twice. Keep one.");
            }
            fields.insert(key, value);
        }
        Ok(fields.into())
    }
}
