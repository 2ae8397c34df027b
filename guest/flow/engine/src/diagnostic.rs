//! What the compiler finds wrong, and where.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_id: Option<String>,
    /// A JSON Pointer into the template.
    pub path: String,
}

/// A place in a template.
#[derive(Clone, Default)]
pub(crate) struct Place {
    pub node_id: Option<String>,
    pub path: String,
}

impl Place {
    pub fn at(path: impl Into<String>) -> Self {
        Self { node_id: None, path: path.into() }
    }

    pub fn node(index: usize, id: &str) -> Self {
        Self { node_id: Some(id.into()), path: format!("/spec/nodes/{index}") }
    }

    /// `pointer` starts with a slash.
    pub fn inside(&self, pointer: &str) -> Self {
        Self { node_id: self.node_id.clone(), path: format!("{}{pointer}", self.path) }
    }

    pub fn key(&self, key: &str) -> Self {
        self.inside(&format!("/{}", key.replace('~', "~0").replace('/', "~1")))
    }

    pub fn error(&self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        let Self { node_id, path } = self.clone();
        Diagnostic { code, severity: Severity::Error, message: message.into(), node_id, path }
    }

    pub fn warning(&self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..self.error(code, message) }
    }
}

/// Up to twelve names, for a message.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let mut shown: Vec<_> = names.by_ref().take(12).collect();
    shown.extend(names.next().map(|_| "…"));
    if shown.is_empty() { "none".into() } else { shown.join(", ") }
}
