//! A model for CodeBuddy that does what the user's message says, in JSON:
//! `{"calls": [[tool, arguments], …], "say": [piece, …]}`. Before a piece `null` it waits for [`Puppet::go_on`].

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::body::Body;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

#[derive(Clone)]
pub struct Puppet {
    pub url: String,
    pub requests: Arc<Mutex<Vec<Value>>>,
    gate: Arc<Semaphore>,
}

impl Puppet {
    pub async fn serve() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1/chat/completions", listener.local_addr().unwrap());
        let puppet = Self { url, requests: Arc::default(), gate: Semaphore::new(0).into() };
        let own = puppet.clone();
        let reply = async move |Json(request): Json<Value>| {
            ([("content-type", "text/event-stream")], own.reply(request))
        };
        let router = axum::Router::new().route("/v1/chat/completions", axum::routing::post(reply));
        tokio::spawn(axum::serve(listener, router).into_future());
        puppet
    }

    pub fn go_on(&self) {
        self.gate.add_permits(1);
    }

    pub fn last_request(&self) -> Value {
        self.requests.lock().unwrap().last().unwrap().clone()
    }

    fn reply(self, request: Value) -> Body {
        let messages = request["messages"].as_array().unwrap().iter().rev();
        let query = |message: &Value| {
            let text = message["content"]
                .as_array()?
                .iter()
                .find_map(|it| it["text"].as_str()?.split_once("<user_query>"))?
                .1;
            Some(
                serde_json::from_str(text.split_once("</user_query>")?.0)
                    .unwrap_or(json!({"say": ["Heard."]})),
            )
        };
        let script: Value = messages.clone().find_map(query).unwrap_or_default();
        let step =
            messages.take_while(|it| query(it).is_none()).filter(|it| it["role"] == "tool").count();
        self.requests.lock().unwrap().push(request);
        let (deltas, reason) = match script["calls"].get(step) {
            Some(call) => {
                let function = json!({"name": call[0], "arguments": call[1].to_string()});
                let call = json!({"index": 0, "id": format!("call_{step}"), "type": "function", "function": function});
                (vec![json!({"tool_calls": [call]})], "tool_calls")
            }
            None => {
                let pieces = script["say"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|piece| json!({"content": piece}));
                ([json!({"reasoning_content": "Hmm."})].into_iter().chain(pieces).collect(), "stop")
            }
        };
        let choices = deltas.into_iter().map(|delta| json!({"index": 0, "delta": delta}));
        let choices = choices.chain([json!({"index": 0, "delta": {}, "finish_reason": reason})]);
        let chunks = stream::iter(choices).then(move |choice| {
            let gate = self.gate.clone();
            async move {
                if choice["delta"].get("content").is_some_and(Value::is_null) {
                    gate.acquire().await.unwrap().forget();
                }
                json!({"choices": [choice]}).to_string()
            }
        });
        let chunks = chunks.chain(stream::iter(["[DONE]".into()]));
        Body::from_stream(chunks.map(|data| Ok::<_, Infallible>(format!("data: {data}\n\n"))))
    }
}
