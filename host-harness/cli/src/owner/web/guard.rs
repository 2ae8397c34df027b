//! Who may use the server: the right `Host`, no cross-site write, and the token or a signed link.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use dsh_wasm_runtime::Origin;
use ring::digest::{SHA256, digest};

use super::error;
use crate::owner::harness::Harness;

/// A shorter token, which only `DSH_WASM_TOKEN` can give, would match ordinary headers.
const MIN_SEARCHED_TOKEN: usize = 8;

pub struct Guard {
    pub harness: Arc<Harness>,
    pub token: String,
    pub port: u16,
}

pub async fn admit(State(guard): State<Arc<Guard>>, mut request: Request, next: Next) -> Response {
    let reading = [Method::GET, Method::HEAD].contains(request.method());
    if !(reading && guard.harness.links.is_signed(request.uri())) {
        let (headers, public) = (request.headers(), guard.harness.own.borrow().public_origin());
        if !is_our_host(headers, public.as_ref()) {
            return error(
                StatusCode::FORBIDDEN,
                "This Host is not admitted. For a gateway, set harness.publicUrl.",
            );
        }
        if !reading && !is_same_origin(headers, public.as_ref()) {
            return error(StatusCode::FORBIDDEN, "A page on another origin may not write here.");
        }
        // The cookie is sent for a page on another port too, which could then show our pictures.
        if text(headers, "sec-fetch-site").is_some_and(|site| site.ends_with("-site"))
            && text(headers, "sec-fetch-dest") != Some("document")
        {
            return error(StatusCode::FORBIDDEN, "A page on another origin may not read here.");
        }
        if reading && request.uri().path() == "/" && guard.is_in_query(request.uri()) {
            let cookie =
                format!("{}={}; Path=/; HttpOnly; SameSite=Lax", guard.cookie_name(), guard.token);
            return ([(header::SET_COOKIE, cookie)], Redirect::to("./")).into_response();
        }
        if !guard.is_in_headers(headers) {
            return error(
                StatusCode::UNAUTHORIZED,
                "Open the address that `dsh-wasm serve` printed, or send its token as a bearer.",
            );
        }
    }
    guard.strip_token(&mut request);
    next.run(request).await
}

impl Guard {
    /// Browsers share cookies between ports.
    fn cookie_name(&self) -> String {
        format!("dsh-wasm-{}", self.port)
    }

    /// Compares digests, so that the time taken says nothing about the token.
    fn is_token(&self, text: &str) -> bool {
        digest(&SHA256, text.as_bytes()).as_ref() == digest(&SHA256, self.token.as_bytes()).as_ref()
    }

    fn is_in_query(&self, uri: &Uri) -> bool {
        pairs(uri).filter_map(|pair| pair.strip_prefix("token=")).any(|it| self.is_token(it))
    }

    fn is_in_headers(&self, headers: &HeaderMap) -> bool {
        let authorization = text(headers, header::AUTHORIZATION).and_then(|it| it.split_once(' '));
        let bearer = authorization.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let cookies =
            headers.get_all(header::COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
        let cookies = cookies.collect::<Vec<_>>().join(";");
        let name = self.cookie_name();
        let cookies = cookies
            .split(';')
            .filter_map(|it| it.trim().split_once('='))
            .filter(|(key, _)| *key == name);
        bearer.into_iter().chain(cookies).any(|(_, value)| self.is_token(value))
    }

    /// Wherever else a client put the token, it goes no further.
    fn strip_token(&self, request: &mut Request) {
        let holds_token =
            |text: &str| self.token.len() >= MIN_SEARCHED_TOKEN && text.contains(&self.token);
        let headers = request
            .headers()
            .iter()
            .filter(|(_, value)| holds_token(&String::from_utf8_lossy(value.as_bytes())));
        for name in
            headers.map(|(name, _)| name.clone()).chain([header::REFERER]).collect::<Vec<_>>()
        {
            request.headers_mut().remove(name);
        }
        let uri = request.uri();
        if uri.query().is_some() {
            let query: Vec<_> = pairs(uri)
                .filter(|pair| {
                    !pair.strip_prefix("token=").is_some_and(|it| self.is_token(it))
                        && !holds_token(pair)
                })
                .collect();
            *request.uri_mut() =
                format!("{}?{}", uri.path(), query.join("&")).parse().unwrap_or_default();
        }
    }
}

fn pairs(uri: &Uri) -> impl Iterator<Item = &str> {
    uri.query().unwrap_or_default().split('&')
}

fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// Any other name is a page that had its DNS point here. The port is free, for tunnels.
fn is_our_host(headers: &HeaderMap, public: Option<&Origin>) -> bool {
    let host =
        text(headers, header::HOST).and_then(|host| Origin::parse(&format!("http://{host}")).ok());
    let mut ours = ["127.0.0.1", "localhost", "[::1]"].into_iter().chain(public.map(Origin::host));
    host.is_some_and(|host| ours.any(|ours| ours == host.host()))
}

fn is_same_origin(headers: &HeaderMap, public: Option<&Origin>) -> bool {
    if !headers.contains_key(header::ORIGIN) {
        return true;
    }
    let origin = text(headers, header::ORIGIN).unwrap_or_default();
    let authority = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
    authority.is_some() && authority == text(headers, header::HOST)
        || public.is_some_and(|it| it.to_string() == origin)
}
