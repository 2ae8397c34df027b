//! The built-in functions for lists and records.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::evaluate::{Evaluated, finite};
use super::functions::{Arguments, made};
use super::{allowed, failure, mismatch};
use crate::{Fault, Object, json};

pub fn concat<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let indexes = 0..it.values.len();
    if it.get(0).is_string() {
        return made(indexes.map(|index| it.text(index)).collect::<Result<String, _>>()?);
    }
    let lists = indexes.map(|index| it.list(index)).collect::<Result<Vec<_>, _>>()?;
    it.made_of(lists.into_iter().flatten().map(Cow::Borrowed))
}

pub fn slice<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let bounds = |length: usize| {
        let length = length as i64;
        let place = |at: i64| (if at < 0 { length + at } else { at }).clamp(0, length) as usize;
        let (from, to) = (place(it.integer(1, 0)?), place(it.integer(2, length)?));
        Ok::<_, Fault>(from..to.max(from))
    };
    match it.get(0) {
        Value::Array(items) => it.made_of(items[bounds(items.len())?].iter().map(Cow::Borrowed)),
        Value::String(text) => {
            let range = bounds(it.text(0)?.chars().count())?;
            made(text.chars().take(range.end).skip(range.start).collect::<String>())
        }
        _ => Err(it.wrong(0, "a string or an array")),
    }
}

pub fn numbers(it: &Arguments) -> Result<impl Iterator<Item = f64>, Fault> {
    let number =
        |item: &Value| item.as_f64().ok_or_else(|| mismatch("Each item must be a number", item));
    Ok(it.list(0)?.iter().map(number).collect::<Result<Vec<_>, _>>()?.into_iter())
}

pub fn extreme<'a>(it: &Arguments, pick: fn(f64, f64) -> f64) -> Evaluated<'a> {
    made(finite(numbers(it)?.reduce(pick).ok_or_else(|| failure("The list is empty."))?)?)
}

pub fn unique<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let (mut seen, mut kept) = (HashSet::new(), Vec::new());
    for item in it.list(0)? {
        kept.extend(seen.insert(it.canonical(item)?).then_some(Cow::Borrowed(item)));
    }
    it.made_of(kept)
}

/// By each path and direction after the list, or else by the items themselves.
pub fn sort<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let items = it.list(0)?;
    let mut columns = Vec::new();
    for at in (1..it.values.len().max(2)).step_by(2) {
        let path = if at < it.values.len() { it.path(at)? } else { Vec::new() };
        let is_descending = match it.values.get(at + 1).map(|it| it.as_str()) {
            None | Some(Some("asc")) => false,
            Some(Some("desc")) => true,
            _ => return Err(failure(r#"A direction is "asc" or "desc"."#)),
        };
        let keys = it
            .list(0)?
            .iter()
            .map(|item| key_of(&it, item, &path))
            .collect::<Result<Vec<_>, _>>()?;
        if keys.iter().any(|key| json::order(key, keys[0]).is_none()) {
            return Err(failure("What is sorted by must be all numbers or all strings."));
        }
        columns.push((keys, is_descending));
    }
    let mut order: Vec<_> = (0..items.len()).collect();
    order.sort_by(|&a, &b| {
        let mut orders = columns.iter().filter_map(|(keys, is_descending)| {
            if *is_descending {
                json::order(keys[b], keys[a])
            } else {
                json::order(keys[a], keys[b])
            }
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    });
    it.made_of(order.into_iter().map(|index| Cow::Borrowed(&items[index])))
}

pub fn map_get<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let path = it.path(1)?;
    let found = it
        .list(0)?
        .iter()
        .map(|item| Ok(Cow::Borrowed(it.follow(item, &path)?.unwrap_or(it.get(2)))));
    it.made_of(found.collect::<Result<Vec<_>, Fault>>()?)
}

pub fn filter_equal<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let (path, mut kept) = (it.path(1)?, Vec::new());
    for item in it.list(0)? {
        let Some(found) = it.follow(item, &path)? else { continue };
        it.budget.visit(found)?;
        kept.extend(json::equal(found, it.get(2)).then_some(Cow::Borrowed(item)));
    }
    it.made_of(kept)
}

pub fn with_index<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let (field, start) = (allowed(it.text(1)?)?, it.integer(2, 0)?);
    let numbered = it.list(0)?.iter().zip(start..).map(|(item, index)| {
        extended(&it, item, &Object::from_iter([(field.into(), index.into())]), None)
    });
    made(numbered.collect::<Result<Value, _>>()?)
}

pub fn join_by<'a>(it: Arguments<'a, '_>) -> Evaluated<'a> {
    let (key, base, extra) = (it.text(2)?, it.list(0)?, it.list(1)?);
    let name = |item| it.canonical(key_of(&it, item, &[key.into()])?);
    let mut partners = extra
        .iter()
        .map(|item| Ok((name(item)?, item)))
        .collect::<Result<HashMap<_, _>, Fault>>()?;
    let uneven = || failure(format!("Each {key} must stand exactly once in each list."));
    if partners.len() != extra.len() || base.len() != extra.len() {
        return Err(uneven());
    }
    let joined = base.iter().map(|item| {
        let partner =
            partners.remove(&name(item)?).and_then(Value::as_object).ok_or_else(uneven)?;
        extended(&it, item, partner, Some(key))
    });
    made(joined.collect::<Result<Value, _>>()?)
}

fn key_of<'v>(it: &Arguments, item: &'v Value, path: &[Value]) -> Result<&'v Value, Fault> {
    it.follow(item, path)?.ok_or_else(|| failure(format!("An item has no {}.", Value::from(path))))
}

/// A record with more fields, of which only `shared` may be there already.
fn extended(
    it: &Arguments,
    record: &Value,
    more: &Object,
    shared: Option<&str>,
) -> Result<Value, Fault> {
    let Value::Object(mut fields) = it.budget.copy(record)? else {
        return Err(mismatch("Each item must be an object", record));
    };
    for (key, value) in more.iter().filter(|(key, _)| Some(key.as_str()) != shared) {
        it.budget.spend(1 + key.len() / 64)?;
        if fields.insert(key.clone(), it.budget.copy(value)?).is_some() {
            return Err(failure(format!("An item has the field {key} already.")));
        }
    }
    Ok(fields.into())
}
