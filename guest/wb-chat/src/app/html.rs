//! Writes a message's HTML anew from its elements, so that only what is listed here can be in it.

use serde::Deserialize;

const TAGS: &[&str] = &[
    "p",
    "div",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "ul",
    "ol",
    "li",
    "blockquote",
    "pre",
    "code",
    "strong",
    "b",
    "em",
    "i",
    "del",
    "sub",
    "sup",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
];

/// The script lists a message flat, so that no depth of nesting matters here.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// A tag, and its `href`.
    Open(String, Option<String>),
    Text(String),
    Close,
}

pub fn write(parts: &[Part]) -> String {
    let (mut html, mut open) = (String::new(), Vec::<String>::new());
    let is_web = |address: &str| address.starts_with("https://") || address.starts_with("http://");
    for part in parts {
        match part {
            Part::Text(text) => html += &escape(text),
            Part::Close => html += &open.pop().unwrap_or_default(),
            Part::Open(tag, address) => {
                let (start, end) = match (tag.as_str(), address) {
                    ("a", Some(address)) if is_web(address) => (
                        format!(
                            r#"<a href="{}" rel="noreferrer">"#,
                            escape(&crate::mask::mask(address))
                        ),
                        "</a>".into(),
                    ),
                    ("br" | "hr", _) => (format!("<{tag}>"), String::new()),
                    (tag, _) if TAGS.contains(&tag) => (format!("<{tag}>"), format!("</{tag}>")),
                    _ => Default::default(),
                };
                html += &start;
                open.push(end);
            }
        }
    }
    html
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
