//! An error with a code, as tools and routes answer it.

use dsh_wasm_sdk::http::StatusCode;
use dsh_wasm_sdk::{Cause, Failure};
use flow_engine::document::Unreadable;
use flow_engine::{Diagnostic, Severity};
use serde::Serialize;
use serde_json::{Value, json};

pub type Answer<T> = Result<T, Refusal>;

#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    pub code: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Value>>,
}

impl Refusal {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), details: None }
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
        match self.code {
            "INVALID_ARGUMENT" => StatusCode::BAD_REQUEST,
            "APPROVAL_REQUIRED" => StatusCode::FORBIDDEN,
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
        let code = match error.status() {
            StatusCode::BAD_REQUEST => "INVALID_ARGUMENT",
            StatusCode::NOT_FOUND => "NOT_FOUND",
            StatusCode::PAYLOAD_TOO_LARGE => "LIMIT_EXCEEDED",
            StatusCode::TOO_MANY_REQUESTS => "TOO_MANY_STREAMS",
            _ => "INTERNAL",
        };
        Self::new(code, error.to_string())
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::new(
            if failure.cause == Cause::Absent { "NOT_FOUND" } else { "INTERNAL" },
            failure.message,
        )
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
