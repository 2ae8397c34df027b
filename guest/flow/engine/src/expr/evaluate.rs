//! The value of an expression. Parts of the input are borrowed until something is made of them.

use std::borrow::Cow;

use serde_json::Value;

use super::budget::Budget;
use super::functions::Arguments;
use super::parse::Expression;
use super::{allowed, failure, mismatch};
use crate::{Fault, json};

pub type Evaluated<'a> = Result<Cow<'a, Value>, Fault>;

impl Expression {
    pub fn evaluate<'a>(&'a self, input: &'a Value, budget: &Budget) -> Evaluated<'a> {
        budget.spend(1)?;
        let value = |expression: &'a Self| expression.evaluate(input, budget);
        let owned = |expression: &'a Self| budget.own(value(expression)?);
        Ok(match self {
            Self::Constant(constant) => Cow::Borrowed(constant),
            Self::Input => Cow::Borrowed(input),
            Self::Array(items) => Cow::Owned(items.iter().map(owned).collect::<Result<_, _>>()?),
            Self::Object(fields) => {
                let fields = fields.iter().map(|(key, field)| Ok((key.as_str(), owned(field)?)));
                Cow::Owned(fields.collect::<Result<_, Fault>>()?)
            }
            Self::Members(base, keys) => keys.iter().try_fold(value(base)?, |base, key| {
                let key = value(key)?;
                let missing = || {
                    failure(format!(
                        "This {} has no member {key}. Use get() for what may be absent.",
                        json::type_of(&base)
                    ))
                };
                let found = member(&base, &key)?.is_some().then_some(()).ok_or_else(missing);
                found.and_then(|()| {
                    narrow(base, budget, |base| Ok(member(base, &key)?.unwrap_or(&Value::Null)))
                })
            })?,
            Self::Call(function, arguments) => {
                budget.spend(arguments.len())?;
                let values = arguments.iter().map(value).collect::<Result<_, _>>()?;
                (function.apply)(Arguments { values, budget }).map_err(|mut fault| {
                    fault.message = format!("In {}: {}", function.signature, fault.message);
                    fault
                })?
            }
            Self::Not(operand) => Cow::Owned((!json::is_truthy(&*value(operand)?)).into()),
            Self::Negative(operand) => {
                Cow::Owned(calculate("-", &0.into(), &*value(operand)?, budget)?)
            }
            Self::Chain(first, rest) => {
                rest.iter().try_fold(value(first)?, |left, (operator, right)| match *operator {
                    "??" if !left.is_null() => Ok(left),
                    "||" if json::is_truthy(&left) => Ok(left),
                    "&&" if !json::is_truthy(&left) => Ok(left),
                    "??" | "||" | "&&" => value(right),
                    _ => calculate(operator, &left, &*value(right)?, budget).map(Cow::Owned),
                })?
            }
            Self::Choice(parts) => {
                value(&parts[if json::is_truthy(&*value(&parts[0])?) { 1 } else { 2 }])?
            }
        })
    }
}

/// A part of a value, which is copied only if the value was made by the script.
pub fn narrow<'a>(
    whole: Cow<'a, Value>,
    budget: &Budget,
    find: impl for<'v> Fn(&'v Value) -> Result<&'v Value, Fault>,
) -> Evaluated<'a> {
    match whole {
        Cow::Borrowed(whole) => find(whole).map(Cow::Borrowed),
        Cow::Owned(whole) => budget.copy(find(&whole)?).map(Cow::Owned),
    }
}

pub fn member<'a>(base: &'a Value, key: &Value) -> Result<Option<&'a Value>, Fault> {
    match key {
        Value::String(name) => Ok(base.get(allowed(name)?)),
        Value::Number(index) => {
            Ok(index.as_u64().and_then(|it| base.get(usize::try_from(it).ok()?)))
        }
        other => Err(mismatch("A key must be a string or a number", other)),
    }
}

pub fn finite(number: f64) -> Result<Value, Fault> {
    json::number(number).ok_or_else(|| failure("The result is not a finite number."))
}

fn calculate(operator: &str, left: &Value, right: &Value, budget: &Budget) -> Result<Value, Fault> {
    budget.visit(left)?;
    budget.visit(right)?;
    let unfit = || {
        failure(format!(
            "`{operator}` cannot take {} and {}.",
            json::type_of(left),
            json::type_of(right)
        ))
    };
    let order = || json::order(left, right).ok_or_else(unfit);
    Ok(match (operator, left, right) {
        ("==" | "===", ..) => json::equal(left, right).into(),
        ("!=" | "!==", ..) => (!json::equal(left, right)).into(),
        ("<", ..) => order()?.is_lt().into(),
        ("<=", ..) => order()?.is_le().into(),
        (">", ..) => order()?.is_gt().into(),
        (">=", ..) => order()?.is_ge().into(),
        ("+", Value::String(left), Value::String(right)) => format!("{left}{right}").into(),
        (_, Value::Number(left), Value::Number(right)) => {
            match (json::double(left), json::double(right)) {
                (left, right) if operator == "+" => finite(left + right)?,
                (left, right) if operator == "-" => finite(left - right)?,
                (left, right) if operator == "*" => finite(left * right)?,
                (_, 0.0) => return Err(failure("Division by zero.")),
                (left, right) => finite(if operator == "/" { left / right } else { left % right })?,
            }
        }
        _ => return Err(unfit()),
    })
}
