//! JSON as Python, JavaScript and editors write it. It is a crate of its own for code without WASI.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

/// Parses JSON that may have a byte order mark, `NaN`, `Infinity` or half of a surrogate pair.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    serde_json::from_slice(bytes).or_else(|error| match standard(bytes) {
        Cow::Owned(mended) => serde_json::from_slice(&mended),
        Cow::Borrowed(_) => Err(error),
    })
}

/// The same leniency, for text that is parsed later.
pub fn text(bytes: Vec<u8>) -> Result<String, std::string::FromUtf8Error> {
    let mut text = String::from_utf8(bytes)?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    if ["NaN", "Infinity", r"\ud", r"\uD"].iter().any(|it| text.contains(it))
        && let Cow::Owned(mended) = standard(text.as_bytes())
    {
        return String::from_utf8(mended);
    }
    Ok(text)
}

/// Numbers that JSON lacks become `null`, and a lone surrogate becomes U+FFFD.
fn standard(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (mut mended, mut copied) = (Vec::new(), 0);
    let (mut at, mut in_string) = (0, false);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let (length, replacement): (_, Option<&[u8]>) = match rest {
            [b'"', ..] => {
                in_string = !in_string;
                (1, None)
            }
            [b'\\', ..] if in_string => match (escape(rest), rest.get(6..).and_then(escape)) {
                (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
                (Some(0xd800..0xe000), _) => (6, Some(br"\ufffd")),
                _ => (2, None),
            },
            [b'N' | b'I' | b'-', ..] if !in_string => {
                let word = ["NaN", "Infinity", "-Infinity"]
                    .into_iter()
                    .find(|it| rest.starts_with(it.as_bytes()));
                word.map_or((1, None), |word| (word.len(), Some(b"null")))
            }
            _ => (1, None),
        };
        if let Some(replacement) = replacement {
            mended.extend_from_slice(&bytes[copied..at]);
            mended.extend_from_slice(replacement);
            copied = at + length;
        }
        at += length;
    }
    if copied == 0 {
        return Cow::Borrowed(bytes);
    }
    mended.extend_from_slice(&bytes[copied..]);
    Cow::Owned(mended)
}

/// The code unit of a leading `\uXXXX`.
fn escape(bytes: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(bytes.strip_prefix(br"\u")?.get(..4)?).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn what_python_writes_is_read() {
        let text = "\u{feff}".to_owned()
            + r#"[NaN, [-Infinity], Infinity, -1, "\" NaN", "\ud83d!", "\ud83d\ude00"]"#;
        let expected = json!([null, [null], null, -1, "\" NaN", "\u{fffd}!", "😀"]);
        assert_eq!(parse::<Value>(text.as_bytes()).unwrap(), expected);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn strings_are_never_touched(text in r#"(NaN|-Infinity|\\|"|u|d800|.){0,8}"#) {
            let _ = standard(text.as_bytes());
            let json = format!("[{}, NaN]", Value::from(text.as_str()));
            prop_assert_eq!(parse::<Value>(json.as_bytes()).unwrap(), json!([text, null]));
        }
    }
}
