//! Why a request to ComfyUI failed, in words that name the address and the next step.

use std::fmt;

use dsh_wasm_sdk::http::{Failure, Response, StatusCode, header};

const MAX_QUOTED_BYTES: usize = 200;

#[derive(Clone, Debug)]
pub struct ServerError {
    pub(super) address: String,
    pub(super) path: String,
    pub(super) key_variable: String,
    pub cause: Cause,
}

#[derive(Clone, Debug)]
pub enum Cause {
    Transport(Failure),
    /// With the target of a redirect, or the start of a plain-text body.
    Status(StatusCode, String),
    /// The answer is not what ComfyUI sends.
    Garbled,
}

impl Cause {
    pub(super) async fn from_response(response: Response) -> Self {
        let status = response.status();
        if let Some(target) =
            response.headers().get(header::LOCATION).and_then(|it| it.to_str().ok())
        {
            return Self::Status(status, target.split('?').next().unwrap_or_default().into());
        }
        let body = response.into_body().bytes(64 << 10).await.unwrap_or_default();
        let text = String::from_utf8_lossy(&body).split_whitespace().collect::<Vec<_>>().join(" ");
        let says_more = !text.starts_with('<') && !text.starts_with(status.as_str());
        Self::Status(
            status,
            if says_more {
                text[..text.floor_char_boundary(MAX_QUOTED_BYTES)].into()
            } else {
                String::new()
            },
        )
    }
}

impl ServerError {
    pub fn status(&self) -> Option<StatusCode> {
        match self.cause {
            Cause::Status(status, _) => Some(status),
            Cause::Transport(_) | Cause::Garbled => None,
        }
    }

    pub fn is_not_found(&self) -> bool {
        self.status() == Some(StatusCode::NOT_FOUND)
    }

    /// Whether ComfyUI may have acted on the request all the same.
    pub fn may_have_arrived(&self) -> bool {
        match &self.cause {
            Cause::Transport(Failure::Unsent(_)) => false,
            Cause::Status(status, _) => status.is_server_error(),
            Cause::Transport(_) | Cause::Garbled => true,
        }
    }

    /// Whether the request may still be on its way.
    pub fn is_timeout(&self) -> bool {
        matches!(
            self.cause,
            Cause::Transport(Failure::Silent) | Cause::Status(StatusCode::GATEWAY_TIMEOUT, _)
        )
    }
}

impl fmt::Display for ServerError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { address, path, key_variable, cause } = self;
        match cause {
            Cause::Transport(Failure::Unsent(reason)) => {
                write!(
                    formatter,
                    "Cannot reach ComfyUI at {address}: {reason}. Start it, or change the setting comfyui.baseUrl."
                )
            }
            Cause::Transport(failure) => {
                write!(
                    formatter,
                    "ComfyUI at {address} did not complete {path}: {failure}. Check the server, then try again."
                )
            }
            Cause::Garbled => {
                write!(
                    formatter,
                    "The answer of {address} to {path} is not ComfyUI's. Check the setting comfyui.baseUrl."
                )
            }
            Cause::Status(status, detail) => {
                write!(formatter, "ComfyUI at {address} answered {path} with {status}")?;
                if !detail.is_empty() {
                    write!(formatter, " ({detail})")?;
                }
                match status.as_u16() {
                    401 | 403 => write!(
                        formatter,
                        ". Put its key in the environment variable {key_variable}, and check the setting comfyui.apiKeyScheme."
                    ),
                    300..=399 | 404 => write!(formatter, ". Check the setting comfyui.baseUrl."),
                    _ => write!(formatter, ". See the server's log, then try again."),
                }
            }
        }
    }
}

impl std::error::Error for ServerError {}
