//! From source to an expression.

use serde_json::Value;

use super::functions::{self, Function};
use crate::json;

const MAX_NESTING: usize = 64;

/// From the loosest to the tightest. Within a level, longer spellings come first.
const OPERATORS: &[&[&str]] = &[
    &["??"],
    &["||"],
    &["&&"],
    &["===", "!==", "==", "!="],
    &["<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Operators of one level and members are lists, so that a long chain makes no deep tree.
pub enum Expression {
    Constant(Value),
    Input,
    Array(Vec<Self>),
    Object(Vec<(String, Self)>),
    Members(Box<Self>, Vec<Self>),
    Call(&'static Function, Vec<Self>),
    Not(Box<Self>),
    Negative(Box<Self>),
    Chain(Box<Self>, Vec<(&'static str, Self)>),
    Choice(Box<[Self; 3]>),
}

type Parsed<T = Expression> = Result<T, String>;

pub fn parse(source: &str) -> Parsed {
    let mut parser = Parser { source, rest: source.trim_start(), nesting: 0 };
    let expression = parser.expression()?;
    if parser.rest.is_empty() {
        Ok(expression)
    } else {
        Err(parser.error("Expected an operator or the end"))
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    source: &'a str,
    /// It never starts with white space between tokens.
    rest: &'a str,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn error(&self, message: &str) -> String {
        let offset = self.source[..self.source.len() - self.rest.len()].chars().count();
        format!("{message} at offset {offset}.")
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn accept(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && !self.take(token.len()).is_empty()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.accept(token) { Ok(()) } else { Err(self.error(&format!("Expected `{token}`"))) }
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Parsed) -> Parsed {
        if self.nesting > MAX_NESTING {
            return Err(self.error(&format!("Nested more than {MAX_NESTING} times")));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    fn expression(&mut self) -> Parsed {
        self.nested(|parser| {
            let condition = parser.chain(0)?;
            if !parser.accept("?") {
                return Ok(condition);
            }
            let then = parser.expression()?;
            parser.expect(":")?;
            Ok(Expression::Choice([condition, then, parser.expression()?].into()))
        })
    }

    fn chain(&mut self, level: usize) -> Parsed {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let (first, mut rest) = (self.chain(level + 1)?, Vec::new());
        while let Some(operator) = operators.iter().find(|it| self.accept(it)) {
            rest.push((*operator, self.chain(level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { Expression::Chain(first.into(), rest) })
    }

    fn unary(&mut self) -> Parsed {
        if self.accept("!") {
            return Ok(Expression::Not(self.nested(Self::unary)?.into()));
        }
        if self.accept("-") {
            return Ok(Expression::Negative(self.nested(Self::unary)?.into()));
        }
        let (base, mut members) = (self.primary()?, Vec::new());
        loop {
            if self.accept(".") {
                members.push(Expression::Constant(self.name()?.into()));
            } else if self.accept("[") {
                members.push(self.expression()?);
                self.expect("]")?;
            } else if members.is_empty() {
                return Ok(base);
            } else {
                return Ok(Expression::Members(base.into(), members));
            }
        }
    }

    fn primary(&mut self) -> Parsed {
        match self.rest.chars().next() {
            Some('"' | '\'') => Ok(Expression::Constant(self.string()?.into())),
            Some('0'..='9') => self.number(),
            _ if self.accept("(") => {
                self.expression().and_then(|inner| self.expect(")").map(|()| inner))
            }
            _ if self.accept("[") => self.list("]", Self::expression).map(Expression::Array),
            _ if self.accept("{") => self.list("}", Self::field).map(Expression::Object),
            _ => self.named(),
        }
    }

    fn named(&mut self) -> Parsed {
        let start = *self;
        Ok(match self.name().map_err(|_| start.error("Expected a value"))? {
            "input" => Expression::Input,
            "null" => Expression::Constant(Value::Null),
            name @ ("true" | "false") => Expression::Constant((name == "true").into()),
            name => {
                let unknown = || {
                    start.error(&format!(
                        "Only `input` and the built-in functions have names, and not `{name}`,"
                    ))
                };
                let function = functions::find(name).ok_or_else(unknown)?;
                self.expect("(")?;
                let arguments = self.list(")", Self::expression)?;
                if !function.arguments.contains(&arguments.len()) {
                    return Err(start
                        .error(&format!("Wrong number of arguments for {}", function.signature)));
                }
                Expression::Call(function, arguments)
            }
        })
    }

    fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            items.push(item(self)?);
            if !self.accept(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    fn field(&mut self) -> Parsed<(String, Expression)> {
        let start = *self;
        let key =
            if self.rest.starts_with(['"', '\'']) { self.string()? } else { self.name()?.into() };
        super::allowed(&key).map_err(|fault| start.error(fault.message.trim_end_matches('.')))?;
        self.expect(":")?;
        Ok((key, self.expression()?))
    }

    fn name(&mut self) -> Parsed<&'a str> {
        let is_part = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
        match self.rest.find(|it| !is_part(it)).unwrap_or(self.rest.len()) {
            length if length > 0 && !self.rest.starts_with(|it: char| it.is_ascii_digit()) => {
                Ok(self.take(length))
            }
            _ => Err(self.error("Expected a name")),
        }
    }

    fn number(&mut self) -> Parsed {
        let bytes = self.rest.as_bytes();
        let is_part = |at: &usize| match bytes[*at] {
            b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E'),
            byte => byte.is_ascii_digit() || matches!(byte, b'.' | b'e' | b'E'),
        };
        let start = *self;
        let written = self.take((0..bytes.len()).take_while(is_part).count());
        let number = serde_json::from_str(written).ok().and_then(json::number);
        number.map(Expression::Constant).ok_or_else(|| start.error("Not a finite number"))
    }

    /// Either quote is rewritten to JSON's, whose parser knows the escapes.
    fn string(&mut self) -> Parsed<String> {
        let (mut characters, mut json) = (self.rest.char_indices(), String::from('"'));
        let quote = characters.next().map(|(_, quote)| quote);
        while let Some((at, character)) = characters.next() {
            match character {
                _ if Some(character) == quote => {
                    let text = serde_json::from_str(&(json + "\""))
                        .map_err(|_| self.error("This text has a wrong escape or a line break"))?;
                    self.take(at + 1);
                    return Ok(text);
                }
                '\\' => match characters.next() {
                    Some((_, '\'')) => json.push('\''),
                    escaped => json.extend(['\\'].into_iter().chain(escaped.map(|it| it.1))),
                },
                '"' => json.push_str("\\\""),
                _ => json.push(character),
            }
        }
        Err(self.error("This text has no closing quote"))
    }
}
