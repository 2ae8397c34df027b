//! The codes of errors, and how tools and routes answer them.

use dsh_wasm_sdk::Error;
use dsh_wasm_sdk::http::StatusCode;
use flow_engine::document::Unreadable;
use flow_engine::{Diagnostic, Severity};
use serde_json::{Value, json};

pub fn coded(code: &str, message: impl Into<String>) -> Error {
    let status = match code {
        "INVALID_ARGUMENT" => StatusCode::BAD_REQUEST,
        "APPROVAL_REQUIRED" | "CAPABILITY_DENIED" => StatusCode::FORBIDDEN,
        "NOT_FOUND" => StatusCode::NOT_FOUND,
        "DRAFT_EXISTS" | "REVISION_CONFLICT" | "RUN_FINISHED" | "RUN_UNFINISHED" | "TOKEN_USED" => {
            StatusCode::CONFLICT
        }
        "LIMIT_EXCEEDED" => StatusCode::PAYLOAD_TOO_LARGE,
        "TEMPLATE_INVALID" | "INPUT_INVALID" => StatusCode::UNPROCESSABLE_ENTITY,
        "TOO_MANY_STREAMS" => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    Error::with_status(status, message).coded(code)
}

pub fn template(diagnostics: &[Diagnostic]) -> Error {
    let errors: Vec<_> = diagnostics.iter().filter(|it| it.severity == Severity::Error).collect();
    let first = errors.first().map_or("", |it| &it.message);
    let message = format!("The template has errors ({}). The first: {first}", errors.len());
    coded("TEMPLATE_INVALID", message).with(json!({ "diagnostics": diagnostics }))
}

pub fn unreadable(cause: Unreadable) -> Error {
    match cause {
        Unreadable::Syntax(message) => Error::invalid(message),
        Unreadable::TooLarge(message) => coded("LIMIT_EXCEEDED", message),
    }
}

pub fn answer(error: &Error) -> Value {
    let mut described = json!({"code": error.code(), "message": error.to_string()});
    if let Some(details) = error.details() {
        described["details"] = details.clone();
    }
    json!({ "error": described })
}
