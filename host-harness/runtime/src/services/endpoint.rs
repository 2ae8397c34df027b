//! A model behind OpenAI's chat completions, for when there is no DSH.

use std::io;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use http::{Request, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tokio_util::io::StreamReader;

use super::Reply;
use crate::network::Network;
use crate::wasi::RequestOptions;
use crate::{Cause, Credentials, Failure, Grants, ListedModel, ModelRequest};

const PROVIDER: &str = "endpoint";
const MAX_LINE_BYTES: u64 = 4 << 20;
const SILENCE: Duration = Duration::from_secs(300);

#[derive(Clone, serde::Deserialize)]
pub struct Endpoint {
    #[serde(rename = "modelUrl")]
    pub url: String,
    model: String,
    #[serde(rename = "modelKeyEnv")]
    key_variable: String,
}

fn failed(code: &str, message: impl Into<String>) -> Failure {
    Failure::new(Cause::Failed, code, message)
}

impl Endpoint {
    pub fn models(&self) -> Result<Vec<ListedModel>, Failure> {
        let model = self.choose(None)?;
        Ok(vec![ListedModel {
            provider: PROVIDER.into(),
            name: model.clone(),
            model,
            reasoning_efforts: Vec::new(),
            is_default: true,
        }])
    }

    fn choose(&self, wanted: Option<String>) -> Result<String, Failure> {
        let model = Some(wanted.unwrap_or(self.model.clone()))
            .filter(|model| !model.is_empty() && !self.url.is_empty());
        model.ok_or_else(|| {
            failed("E_NO_LLM", "There is no model. Set harness.modelUrl and harness.model.")
        })
    }

    pub async fn ask(
        &self,
        request: ModelRequest,
        credentials: &Credentials,
    ) -> Result<Reply, Failure> {
        let model = self.choose(request.model)?;
        if let Some(provider) = request.provider.filter(|it| it != PROVIDER) {
            return Err(failed(
                "NO_ADAPTER",
                format!("There is no provider {provider} outside DSH. Leave it out."),
            ));
        }
        let messages = [("system", request.system), ("user", Some(request.prompt))].into_iter();
        let messages: Value = messages
            .filter_map(|(role, text)| Some(json!({"role": role, "content": text?})))
            .collect();
        let mut body = json!({"model": model, "messages": messages, "stream": true, "max_tokens": request.max_tokens, "reasoning_effort": request.reasoning_effort});
        body.as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| !value.is_null()));

        let unreachable = |cause: String| {
            failed(
                "E_STREAM",
                format!(
                    "The model at {} cannot be reached: {cause}. Check harness.modelUrl.",
                    self.url
                ),
            )
        };
        let sent = Request::post(format!("{}/chat/completions", self.url.trim_end_matches('/')))
            .header(header::CONTENT_TYPE, "application/json")
            .body(Full::from(body.to_string()).map_err(|never| match never {}).boxed_unsync());
        let grants = Grants::bearer(&self.url, &self.key_variable)
            .map_err(|it| unreachable(it.to_string()))?;
        let network = Network::new(tokio::sync::watch::channel(grants).1, credentials.clone());
        let options = RequestOptions {
            connect_timeout: None,
            first_byte_timeout: Some(SILENCE),
            between_bytes_timeout: Some(SILENCE),
        };
        let response = network.send(sent.map_err(|it| unreachable(it.to_string()))?, options).await;
        let (head, body) = response.map_err(|it| unreachable(it.to_string()))?.into_parts();
        let body = body.map_err(|it| io::Error::other(it.to_string()));
        if !head.status.is_success() {
            let said = Limited::new(body, 4000)
                .collect()
                .await
                .map(|it| it.to_bytes())
                .unwrap_or_default();
            let (code, hint) = match head.status {
                StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => (
                    if credentials.get(&self.key_variable).is_some() {
                        "AUTH"
                    } else {
                        "MISSING_CREDENTIAL"
                    },
                    format!("Check the key in {}. ", self.key_variable),
                ),
                StatusCode::TOO_MANY_REQUESTS => ("RATE_LIMIT", "Try again later. ".into()),
                _ => ("E_STREAM", String::new()),
            };
            return Err(failed(
                code,
                format!(
                    "The model answered {}. {hint}{}",
                    head.status,
                    String::from_utf8_lossy(&said)
                ),
            ));
        }
        let pieces = stream::try_unfold(
            (StreamReader::new(body.into_data_stream()), None),
            async |(mut lines, mut finish)| {
                Ok(next_text(&mut lines, &mut finish).await?.map(|text| (text, (lines, finish))))
            },
        );
        Ok(Reply { author: (PROVIDER.into(), model), pieces: pieces.into_stream().boxed() })
    }
}

/// `finish` keeps the reason, which may come with the last text.
async fn next_text(
    lines: &mut (impl AsyncBufRead + Unpin),
    finish: &mut Option<String>,
) -> Result<Option<String>, Failure> {
    let broken = |cause: &dyn std::fmt::Display| {
        failed("E_STREAM", format!("The model's reply broke off: {cause}. Ask again."))
    };
    while finish.is_none() {
        let mut line = String::new();
        if (&mut *lines)
            .take(MAX_LINE_BYTES)
            .read_line(&mut line)
            .await
            .map_err(|it| broken(&it))?
            == 0
        {
            return Err(broken(&"it has no end"));
        }
        let chunk: Value = match line.strip_prefix("data:").map(str::trim) {
            None => continue,
            Some("[DONE]") => break,
            Some(data) => serde_json::from_str(data).map_err(|it| broken(&it))?,
        };
        if !chunk["error"].is_null() {
            return Err(broken(&chunk["error"]));
        }
        *finish = chunk["choices"][0]["finish_reason"]
            .as_str()
            .filter(|it| !it.is_empty())
            .map(String::from);
        if let Some(text) =
            chunk["choices"][0]["delta"]["content"].as_str().filter(|it| !it.is_empty())
        {
            return Ok(Some(text.into()));
        }
    }
    match finish.as_deref() {
        Some("length") => Err(failed("MAX_TOKENS", "The reply was cut short by its length.")),
        Some(reason @ "content_filter") => Err(broken(&reason)),
        _ => Ok(None),
    }
}
