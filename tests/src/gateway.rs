//! A reverse proxy on loopback, which plays a gateway or injects faults.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use axum::body::{Body, to_bytes};
use axum::http::request::Parts;
use axum::http::{Request, Response, header};
use bytes::Bytes;
use hyper::body::Incoming;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

/// What to do with one request.
pub enum Action {
    /// Passes it on, with whatever the rule changed in its head.
    Pass,
    Answer(u16, String),
    Json(Bytes),
    /// Hangs up without passing it on.
    Drop,
    /// Passes it on, and hangs up instead of answering.
    LoseAnswer,
    /// Passes it on, and keeps its body.
    Record(Arc<Mutex<Vec<Value>>>),
    EditRequest(fn(&mut Value)),
    EditAnswer(fn(&mut Value)),
}

type Rule = dyn Fn(&mut Parts) -> Action + Send + Sync;

pub struct Gateway {
    pub url: String,
    /// For HTTPS, the certificate to trust.
    pub certificate: String,
    state: Arc<State>,
}

struct State {
    upstream: String,
    rule: Box<Rule>,
    seen: Mutex<Vec<String>>,
    silence_next: AtomicBool,
}

impl Gateway {
    pub async fn http(
        upstream: &str,
        rule: impl Fn(&mut Parts) -> Action + Send + Sync + 'static,
    ) -> Self {
        Self::start(upstream, Box::new(rule), false).await
    }

    pub async fn https(
        upstream: &str,
        rule: impl Fn(&mut Parts) -> Action + Send + Sync + 'static,
    ) -> Self {
        Self::start(upstream, Box::new(rule), true).await
    }

    /// Stands in for a server that has these definitions and nothing else.
    pub async fn definitions(classes: Value) -> Self {
        let all = Bytes::from(classes.to_string());
        Self::http("", move |head| {
            let name = percent_encoding::percent_decode_str(head.uri.path()).decode_utf8_lossy();
            Action::Json(match name.strip_prefix("/object_info/") {
                Some(name) => classes
                    .get(name)
                    .map(|class| (name, class.clone()))
                    .into_iter()
                    .collect::<Value>()
                    .to_string()
                    .into(),
                None if name == "/object_info" => all.clone(),
                None => "{}".into(),
            })
        })
        .await
    }

    async fn start(upstream: &str, rule: Box<Rule>, secure: bool) -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let key = made.signing_key.serialize_der().try_into().unwrap();
        #[allow(deprecated, reason = "it takes the one provider that is built")]
        let tls = rustls::ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key);
        let tls = TlsAcceptor::from(Arc::new(tls.unwrap()));

        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!(
            "{}://{}",
            if secure { "https" } else { "http" },
            listener.local_addr().unwrap()
        );
        let state = Arc::new(State {
            upstream: upstream.into(),
            rule,
            seen: Mutex::default(),
            silence_next: false.into(),
        });
        let serving = state.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                let (state, tls) = (serving.clone(), tls.clone());
                tokio::spawn(async move {
                    if secure {
                        serve(state, tls.accept(stream).await?).await
                    } else {
                        serve(state, stream).await
                    }
                });
            }
        });
        Self { url, certificate: made.cert.pem(), state }
    }

    /// How many requests began with `start`, such as `POST /prompt`.
    pub fn count(&self, start: &str) -> usize {
        self.state.seen.lock().unwrap().iter().filter(|line| line.starts_with(start)).count()
    }

    /// The next socket that carries `execution_start` stays open after it, but says no more.
    pub fn silence_socket(&self) {
        self.state.silence_next.store(true, Ordering::Relaxed);
    }
}

async fn serve(
    state: Arc<State>,
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> io::Result<()> {
    let service = hyper::service::service_fn(move |request| handle(state.clone(), request));
    let connection =
        hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service);
    connection.with_upgrades().await.map_err(io::Error::other)
}

async fn handle(
    state: Arc<State>,
    mut request: Request<Incoming>,
) -> anyhow::Result<Response<Body>> {
    let downstream = hyper::upgrade::on(&mut request);
    let (mut head, body) = request.map(Body::new).into_parts();
    state.seen.lock().unwrap().push(format!("{} {}", head.method, head.uri));
    let action = (state.rule)(&mut head);
    let body = match &action {
        Action::Answer(status, text) => {
            return Ok(Response::builder()
                .status(*status)
                .header("x-said", text)
                .body(text.clone().into())?);
        }
        Action::Json(body) => return Ok(Response::new(body.clone().into())),
        Action::Drop => anyhow::bail!("dropped"),
        Action::Record(bodies) => {
            edited(&mut head.headers, body, |body| bodies.lock().unwrap().push(body.clone()))
                .await?
        }
        Action::EditRequest(edit) => edited(&mut head.headers, body, *edit).await?,
        _ => body,
    };
    head.uri = format!("{}{}", state.upstream, head.uri).parse()?;
    let mut response = Client::builder(TokioExecutor::new())
        .build_http()
        .request(Request::from_parts(head, body))
        .await?;
    if response.status() == 101 {
        let upstream = hyper::upgrade::on(&mut response);
        tokio::spawn(async move {
            tunnel(&state, TokioIo::new(downstream.await?), TokioIo::new(upstream.await?)).await
        });
    }
    let (mut head, body) = response.map(Body::new).into_parts();
    let body = match action {
        Action::LoseAnswer => anyhow::bail!("lost"),
        Action::EditAnswer(edit) => edited(&mut head.headers, body, edit).await?,
        _ => body,
    };
    Ok(Response::from_parts(head, body))
}

async fn edited(
    headers: &mut header::HeaderMap,
    body: Body,
    edit: impl Fn(&mut Value),
) -> anyhow::Result<Body> {
    headers.remove(header::CONTENT_LENGTH);
    let mut value = serde_json::from_slice(&to_bytes(body, usize::MAX).await?)?;
    edit(&mut value);
    Ok(value.to_string().into())
}

async fn tunnel(
    state: &State,
    client: impl AsyncRead + AsyncWrite,
    server: impl AsyncRead + AsyncWrite,
) -> anyhow::Result<()> {
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (tokio::io::split(client), tokio::io::split(server));
    let down = async {
        let (mut buffer, mut silent) = (vec![0; 1 << 16], false);
        while let length @ 1.. = from_server.read(&mut buffer).await? {
            if !silent {
                to_client.write_all(&buffer[..length]).await?;
                silent = String::from_utf8_lossy(&buffer[..length]).contains("execution_start")
                    && state.silence_next.swap(false, Ordering::Relaxed);
            }
        }
        io::Result::Ok(())
    };
    tokio::select! {
        done = down => Ok(done?),
        done = tokio::io::copy(&mut from_client, &mut to_server) => Ok(done.map(drop)?),
    }
}
