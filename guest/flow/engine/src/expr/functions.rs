//! The table of built-in functions, and those for text and access.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::budget::Budget;
use super::evaluate::{Evaluated, finite, member, narrow};
use super::{allowed, failure, lists, mismatch};
use crate::{Fault, Object, json};

const ANY: usize = usize::MAX;

pub struct Function {
    pub signature: &'static str,
    pub arguments: RangeInclusive<usize>,
    pub apply: for<'a> fn(Arguments<'a, '_>) -> Evaluated<'a>,
}

const fn function(
    signature: &'static str,
    arguments: RangeInclusive<usize>,
    apply: for<'a> fn(Arguments<'a, '_>) -> Evaluated<'a>,
) -> Function {
    Function { signature, arguments, apply }
}

static FUNCTIONS: &[Function] = &[
    function("upper(text)", 1..=1, |it| made(it.text(0)?.to_uppercase())),
    function("lower(text)", 1..=1, |it| made(it.text(0)?.to_lowercase())),
    function("trim(text)", 1..=1, |it| made(it.text(0)?.trim())),
    function("split(text, separator)", 2..=2, split),
    function("join(list, separator?)", 1..=2, join),
    function("format(text, object)", 2..=2, format),
    function("string(value)", 1..=1, |it| made(it.render(it.get(0))?)),
    function("json(value)", 1..=1, |it| made(it.canonical(it.get(0))?)),
    function("parseJson(text)", 1..=1, parse_json),
    function("number(text)", 1..=1, number),
    function("boolean(value)", 1..=1, |it| made(json::is_truthy(it.get(0)))),
    function("len(value)", 1..=1, length),
    function("keys(object)", 1..=1, |it| {
        it.made_of(it.object(0)?.keys().map(|key| Cow::Owned(key.as_str().into())))
    }),
    function("values(object)", 1..=1, |it| it.made_of(it.object(0)?.values().map(Cow::Borrowed))),
    function("get(value, path, fallback?)", 2..=3, get),
    function("has(value, path)", 2..=2, |it| made(it.follow(it.get(0), &it.path(1)?)?.is_some())),
    function("coalesce(…)", 0..=ANY, |it| {
        Ok(it.values.into_iter().find(|it| !it.is_null()).unwrap_or_default())
    }),
    function("concat(…)", 1..=ANY, lists::concat),
    function("slice(value, from, to?)", 2..=3, lists::slice),
    function("sum(list)", 1..=1, |it| finite(lists::numbers(&it)?.sum()).map(Cow::Owned)),
    function("min(list)", 1..=1, |it| lists::extreme(&it, f64::min)),
    function("max(list)", 1..=1, |it| lists::extreme(&it, f64::max)),
    function("unique(list)", 1..=1, lists::unique),
    function("sort(list)", 1..=1, lists::sort),
    function("mapGet(list, path, fallback?)", 2..=3, lists::map_get),
    function("filterEq(list, path, value)", 3..=3, lists::filter_equal),
    function("sortBy(list, path, direction, …)", 2..=ANY, lists::sort),
    function("withIndex(list, field, start?)", 2..=3, lists::with_index),
    function("joinBy(base, extra, key)", 3..=3, lists::join_by),
];

pub fn find(name: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|it| it.signature.split('(').next() == Some(name))
}

pub fn made<'a>(value: impl Into<Value>) -> Evaluated<'a> {
    Ok(Cow::Owned(value.into()))
}

/// Taking a text or a list from here pays for going through it once.
pub struct Arguments<'a, 'b> {
    pub values: Vec<Cow<'a, Value>>,
    pub budget: &'b Budget,
}

impl Arguments<'_, '_> {
    /// `null` for one that is left out.
    pub fn get(&self, index: usize) -> &Value {
        self.values.get(index).map_or(&Value::Null, |value| value)
    }

    pub fn wrong(&self, index: usize, wanted: &str) -> Fault {
        mismatch(&format!("Argument {} must be {wanted}", index + 1), self.get(index))
    }

    pub fn text(&self, index: usize) -> Result<&str, Fault> {
        let text = self.get(index).as_str().ok_or_else(|| self.wrong(index, "a string"))?;
        self.budget.bytes(text.len()).map(|()| text)
    }

    pub fn list(&self, index: usize) -> Result<&[Value], Fault> {
        let items = self.get(index).as_array().ok_or_else(|| self.wrong(index, "an array"))?;
        self.budget.spend(items.len()).map(|()| &items[..])
    }

    pub fn object(&self, index: usize) -> Result<&Object, Fault> {
        self.get(index).as_object().ok_or_else(|| self.wrong(index, "an object"))
    }

    pub fn integer(&self, index: usize, absent: i64) -> Result<i64, Fault> {
        let given = self.values.get(index).map(|it| it.as_f64().and_then(json::number)?.as_i64());
        given.unwrap_or(Some(absent)).ok_or_else(|| self.wrong(index, "a whole number"))
    }

    pub fn path(&self, index: usize) -> Result<Vec<Value>, Fault> {
        self.budget.visit(self.get(index))?;
        match self.get(index) {
            Value::String(dotted) => Ok(steps(dotted)),
            Value::Array(keys) => Ok(keys.clone()),
            _ => Err(self.wrong(index, "a dotted string or an array of keys")),
        }
    }

    /// Digits in a dotted path lead into an array too.
    pub fn follow<'v>(
        &self,
        mut value: &'v Value,
        path: &[Value],
    ) -> Result<Option<&'v Value>, Fault> {
        self.budget.spend(path.len().saturating_sub(1))?;
        for key in path {
            let index =
                key.as_str().filter(|_| value.is_array()).and_then(|it| it.parse::<u64>().ok());
            match member(value, index.map(Value::from).as_ref().unwrap_or(key))? {
                Some(part) => value = part,
                None => return Ok(None),
            }
        }
        Ok(Some(value))
    }

    pub fn canonical(&self, value: &Value) -> Result<String, Fault> {
        self.budget.visit(value).map(|()| json::canonical(value))
    }

    fn render(&self, value: &Value) -> Result<String, Fault> {
        match value {
            Value::Null => Ok(String::new()),
            Value::String(text) => self.budget.bytes(text.len()).map(|()| text.clone()),
            other => self.canonical(other),
        }
    }

    /// A new array.
    pub fn made_of<'v, 'r>(
        &self,
        items: impl IntoIterator<Item = Cow<'v, Value>>,
    ) -> Evaluated<'r> {
        let paid = |item: Cow<Value>| {
            self.budget.spend(1).and_then(|()| self.budget.visit(&item)).map(|()| item.into_owned())
        };
        items.into_iter().map(paid).collect::<Result<Value, _>>().map(Cow::Owned)
    }
}

fn steps(dotted: &str) -> Vec<Value> {
    dotted.split_terminator('.').map(Value::from).collect()
}

fn split<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let (text, piece) = (it.text(0)?, |piece: &str| Cow::Owned(piece.into()));
    match it.text(1)? {
        "" => it.made_of(text.matches(|_| true).map(piece)),
        separator => it.made_of(text.split(separator).map(piece)),
    }
}

fn join<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let (items, separator) = (it.list(0)?, if it.values.len() > 1 { it.text(1)? } else { "," });
    it.budget.bytes(separator.len().saturating_mul(items.len()))?;
    made(items.iter().map(|item| it.render(item)).collect::<Result<Vec<_>, _>>()?.join(separator))
}

fn format<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let (mut rest, mut text) = (it.text(0)?, String::new());
    it.object(1)?;
    while let Some((before, inside)) = rest.split_once("{{")
        && let Some((path, after)) = inside.split_once("}}")
    {
        it.budget.spend(1)?;
        let found = it.follow(it.get(1), &steps(path.trim()))?;
        text += before;
        text += &it
            .render(found.ok_or_else(|| failure(format!("The object has no {}.", path.trim())))?)?;
        rest = after;
    }
    made(text + rest)
}

fn parse_json<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    fn check_keys(value: &Value) -> Result<(), Fault> {
        value.as_object().into_iter().flatten().try_for_each(|(key, _)| allowed(key).map(drop))?;
        json::parts(value).try_for_each(check_keys)
    }
    let value = serde_json::from_str(it.text(0)?)
        .map_err(|error| failure(format!("Not JSON: {error}.")))?;
    it.budget.visit(&value)?;
    check_keys(&value).and_then(|()| made(value))
}

fn number<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    if it.get(0).is_number() {
        return made(it.get(0).clone());
    }
    made(finite(it.text(0)?.trim().parse().map_err(|_| failure("The text is not a number."))?)?)
}

fn length<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    match it.get(0) {
        Value::String(_) => made(it.text(0)?.chars().count()),
        Value::Array(items) => made(items.len()),
        Value::Object(fields) => made(fields.len()),
        _ => Err(it.wrong(0, "a string, an array or an object")),
    }
}

fn get<'a>(mut it: Arguments<'a, '_>) -> Evaluated<'a> {
    let path = it.path(1)?;
    if it.follow(it.get(0), &path)?.is_none() {
        return Ok(it.values.into_iter().nth(2).unwrap_or_default());
    }
    let whole = std::mem::take(&mut it.values[0]);
    narrow(whole, it.budget, |whole| Ok(it.follow(whole, &path)?.unwrap_or(&Value::Null)))
}
