//! Talking to one ComfyUI. This file is the transport; its siblings know the routes.

mod api;
mod definitions;
mod error;
mod files;
mod history;
mod jobs;
mod refusal;
mod socket;
mod titles;
mod workflows;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use dsh_wasm_sdk::Blob;
use dsh_wasm_sdk::http::{
    self, HeaderMap, HeaderValue, Method, Request, Response, StatusCode, Timeouts, header,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::api::{ExtraData, Submission};
pub use self::definitions::Freshness;
pub use self::error::{Cause, ServerError};
pub use self::history::{End, Entry, Status};
pub use self::jobs::Job;
pub use self::refusal::Verdict;
pub use self::socket::Event;
pub use self::workflows::{OfficialTemplate, SavedCanvas};
use crate::settings::Settings;

/// ComfyUI answers nothing while it builds `/object_info` or validates, which can take this long.
const SILENCE: Duration = Duration::from_secs(50);
/// An `/object_info` with long file lists reaches 100 MiB.
const MAX_JSON_BYTES: usize = 256 << 20;

type Result<T> = std::result::Result<T, ServerError>;

pub struct Server {
    pub address: String,
    settings: RefCell<Rc<Settings>>,
    /// `""` or `"/api"`, once either has worked. Some proxies forward only the second.
    prefix: Cell<Option<&'static str>>,
    last_success: Cell<Option<Instant>>,
    classes: RefCell<HashMap<String, definitions::Cached>>,
    object_info: RefCell<Weak<Blob>>,
    titles: RefCell<Option<(Instant, Rc<comfyui_graph::Titles>)>>,
}

impl Server {
    pub fn new(settings: Settings) -> Rc<Self> {
        let address = settings.address().into();
        Rc::new(Self {
            address,
            settings: Rc::new(settings).into(),
            prefix: None.into(),
            last_success: None.into(),
            classes: RefCell::default(),
            object_info: RefCell::default(),
            titles: None.into(),
        })
    }

    pub fn settings(&self) -> Rc<Settings> {
        self.settings.borrow().clone()
    }

    /// For settings with the same address.
    pub fn change_settings(&self, settings: Settings) {
        self.settings.replace(Rc::new(settings));
    }

    pub fn answered_within(&self, time: Duration) -> bool {
        self.last_success.get().is_some_and(|success| success.elapsed() < time)
    }

    /// Any answer is `Ok`, whatever its status.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        headers: HeaderMap,
        body: &dyn Fn() -> http::Body,
    ) -> Result<Response> {
        let timeouts = Timeouts { connect: self.settings().connect_timeout(), silence: SILENCE };
        let attempt = async |url: String| {
            let mut request = Request::new(body());
            *request.method_mut() = method.clone();
            *request.headers_mut() = headers.clone();
            *request.uri_mut() =
                url.parse().map_err(|_| http::Failure::Unsent("the address is too long".into()))?;
            http::send(request, timeouts).await
        };
        let status =
            |answer: &std::result::Result<Response, _>| answer.as_ref().ok().map(Response::status);
        self.with_prefix(path, attempt, status)
            .await
            .map_err(|failure| self.error(path, Cause::Transport(failure)))
    }

    /// Tries `path` bare and, until it is known which form works, again under `/api` after a 404.
    async fn with_prefix<T>(
        &self,
        path: &str,
        attempt: impl AsyncFn(String) -> T,
        status: impl Fn(&T) -> Option<StatusCode>,
    ) -> T {
        let url = |prefix| format!("{}{prefix}{path}", self.address);
        let is_fixed = path == "/"
            || ["/api/", "/assets/", "/internal/", "/templates/"]
                .iter()
                .any(|it| path.starts_with(it));
        if let Some(prefix) = is_fixed.then_some("").or(self.prefix.get()) {
            return attempt(url(prefix)).await;
        }
        // A refused prompt is ComfyUI's own answer too.
        let reached = |answer: &T| {
            status(answer).is_some_and(|it| it.as_u16() < 300 || it == StatusCode::BAD_REQUEST)
        };
        let bare = attempt(url("")).await;
        if reached(&bare) {
            self.prefix.set(Some(""));
        } else if status(&bare) == Some(StatusCode::NOT_FOUND) {
            let prefixed = attempt(url("/api")).await;
            if reached(&prefixed) {
                self.prefix.set(Some("/api"));
            }
            // A missing key or a broken connection says more than the first 404.
            if status(&prefixed) != Some(StatusCode::NOT_FOUND) {
                return prefixed;
            }
        }
        bare
    }

    async fn get_body(&self, path: &str) -> Result<http::Body> {
        let response = self.send(Method::GET, path, HeaderMap::new(), &Default::default).await?;
        Ok(self.successful(path, response).await?.into_body())
    }

    pub async fn get_bytes(&self, path: &str, max_bytes: usize) -> Result<Vec<u8>> {
        self.read(path, self.get_body(path).await?, max_bytes).await
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.parse(path, &self.get_bytes(path, MAX_JSON_BYTES).await?)
    }

    async fn send_json(&self, path: &str, body: &impl Serialize) -> Result<Response> {
        let headers = HeaderMap::from_iter([(
            header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        )]);
        let body = serde_json::to_vec(body).expect("our requests have string keys");
        self.send(Method::POST, path, headers, &|| body.clone().into()).await
    }

    pub async fn post(&self, path: &str, body: &impl Serialize) -> Result<()> {
        self.successful(path, self.send_json(path, body).await?).await.map(drop)
    }

    async fn read(&self, path: &str, body: http::Body, max_bytes: usize) -> Result<Vec<u8>> {
        body.bytes(max_bytes).await.map_err(|failure| self.error(path, Cause::Transport(failure)))
    }

    fn parse<T: DeserializeOwned>(&self, path: &str, bytes: &[u8]) -> Result<T> {
        comfyui_graph::json::parse(bytes).map_err(|_| self.error(path, Cause::Garbled))
    }

    /// Turns any status but a success into an error.
    pub async fn successful(&self, path: &str, response: Response) -> Result<Response> {
        if response.status().is_success() {
            self.last_success.set(Some(Instant::now()));
            return Ok(response);
        }
        Err(self.error(path, Cause::from_response(response).await))
    }

    pub fn error(&self, path: &str, cause: Cause) -> ServerError {
        let path = path.split('?').next().unwrap_or_default().into();
        ServerError {
            address: self.address.clone(),
            path,
            key_variable: self.settings().api_key_env.clone(),
            cause,
        }
    }
}

/// Text as one segment of a path.
pub fn segment(text: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    utf8_percent_encode(text, RESERVED)
}
