//! An error with a code, as tools and routes answer it.

use dsh_wasm_sdk::Failure;
use dsh_wasm_sdk::http::StatusCode;
use flow_engine::document::Unreadable;
use flow_engine::{Diagnostic, Severity};
use serde::Serialize;
use serde_json::{Value, json};

pub type Answer<T> = Result<T, Refusal>;

#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    pub code: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Value>>,
}

impl Refusal {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), details: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new("INVALID_ARGUMENT", message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new("NOT_FOUND", message)
    }

    pub fn template(diagnostics: &[Diagnostic]) -> Self {
        let errors: Vec<_> =
            diagnostics.iter().filter(|it| it.severity == Severity::Error).collect();
        let first = errors.first().map_or("", |it| &it.message);
        Self::new(
            "TEMPLATE_INVALID",
            format!("The template has errors ({}). The first: {first}", errors.len()),
        )
        .with(json!({ "diagnostics": diagnostics }))
    }

    pub fn with(self, details: Value) -> Self {
        Self { details: Some(details.into()), ..self }
    }

    pub fn status(&self) -> StatusCode {
        match self.code.as_str() {
            "INVALID_ARGUMENT" => StatusCode::BAD_REQUEST,
            "APPROVAL_REQUIRED" | "CAPABILITY_DENIED" => StatusCode::FORBIDDEN,
            "NOT_FOUND" => StatusCode::NOT_FOUND,
            "DRAFT_EXISTS" | "REVISION_CONFLICT" | "RUN_FINISHED" | "RUN_UNFINISHED"
            | "TOKEN_USED" => StatusCode::CONFLICT,
            "LIMIT_EXCEEDED" => StatusCode::PAYLOAD_TOO_LARGE,
            "TEMPLATE_INVALID" | "INPUT_INVALID" => StatusCode::UNPROCESSABLE_ENTITY,
            "TOO_MANY_STREAMS" => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

impl From<dsh_wasm_sdk::Error> for Refusal {
    fn from(error: dsh_wasm_sdk::Error) -> Self {
        Self::new(error.code(), error.to_string())
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        dsh_wasm_sdk::Error::from(failure).into()
    }
}

impl From<Unreadable> for Refusal {
    fn from(unreadable: Unreadable) -> Self {
        match unreadable {
            Unreadable::Syntax(message) => Self::invalid(message),
            Unreadable::TooLarge(message) => Self::new("LIMIT_EXCEEDED", message),
        }
    }
}
