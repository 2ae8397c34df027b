//! A scripted model behind OpenAI's chat completions.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::body::Body;
use axum::http::HeaderMap;
use futures::StreamExt;
use futures::stream::BoxStream;
use serde_json::{Value, json};

use crate::Home;

#[derive(Clone, Default)]
pub struct Model {
    /// Each with its `authorization` header.
    pub requests: Arc<Mutex<Vec<Value>>>,
}

impl Model {
    /// `script` gives the pieces of the reply to a prompt.
    pub async fn serve(
        home: &Home,
        script: impl Fn(&str) -> BoxStream<'static, String> + Clone + Send + Sync + 'static,
    ) -> Self {
        let model = Self::default();
        let requests = model.requests.clone();
        let reply = async move |headers: HeaderMap, Json(mut request): Json<Value>| {
            let pieces = script(
                request["messages"].as_array().unwrap().last().unwrap()["content"]
                    .as_str()
                    .unwrap(),
            );
            request["authorization"] =
                json!(headers.get("authorization").map(|it| it.to_str().unwrap()));
            requests.lock().unwrap().push(request);
            let chunks = pieces
                .map(|text| json!({"choices": [{"delta": {"content": text}}]}).to_string())
                .chain(says(&["[DONE]"]));
            Body::from_stream(
                chunks.map(|data| Ok::<_, Infallible>(format!("data: {data}\r\n\r\n"))),
            )
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        home.set("harness.modelUrl", &format!("http://{}/v1", listener.local_addr().unwrap()))
            .await;
        home.set("harness.model", "scripted").await;
        let router = axum::Router::new().route("/v1/chat/completions", axum::routing::post(reply));
        tokio::spawn(axum::serve(listener, router).into_future());
        model
    }
}

pub fn says(pieces: &[&str]) -> BoxStream<'static, String> {
    futures::stream::iter(pieces.iter().map(ToString::to_string).collect::<Vec<_>>()).boxed()
}
