//! A plugin's question to its user, as MCP's elicitation.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dsh_wasm_runtime::{Decision, Output, Progress, Question, random_token};
use futures::future::BoxFuture;
use rmcp::model::*;
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

/// A client that fills in forms unasked leaves it out, and so approves nothing.
const FIELD: &str = "approve";
const PARKING_LIMIT: Duration = Duration::from_secs(900);

/// A call in flight.
pub struct Calling {
    pub output: BoxFuture<'static, Output>,
    pub questions: mpsc::UnboundedReceiver<Question>,
    pub progressed: watch::Receiver<Progress>,
    pub cancel: CancellationToken,
}

/// Without sessions a question is the call's answer, and the client calls again with the decision.
#[derive(Clone, Default)]
pub struct Parked(Arc<Mutex<HashMap<String, (Calling, Question)>>>);

impl Parked {
    pub fn park(&self, calling: Calling, question: Question) -> InputRequiredResult {
        let (state, parked) = (random_token(), self.clone());
        let requests = [(FIELD.into(), InputRequest::Elicitation(request(&question)))];
        self.0.lock().expect("no holder panics").insert(state.clone(), (calling, question));
        let result = InputRequiredResult::new(Some(requests.into()), Some(state.clone()));
        tokio::spawn(async move {
            tokio::time::sleep(PARKING_LIMIT).await;
            parked.take(&state, None);
        });
        result
    }

    pub fn take(&self, state: &str, responses: Option<&InputResponses>) -> Option<Calling> {
        let (calling, question) = self.0.lock().expect("no holder panics").remove(state)?;
        question
            .settle(responses.and_then(|it| it.get(FIELD)).map_or(Decision::Cancelled, decision));
        Some(calling)
    }
}

pub async fn ask(client: Peer<RoleServer>, mut question: Question) {
    let asked = ServerRequest::ElicitRequest(request(&question));
    let Ok(mut pending) =
        client.send_cancellable_request(asked, PeerRequestOptions::no_options()).await
    else {
        return;
    };
    tokio::select! {
        answer = &mut pending.rx => {
            if let Ok(Ok(answer)) = answer {
                question.settle(decision(&json!(answer)));
            }
        }
        () = question.withdrawn() => drop(pending.cancel(None).await),
    }
}

fn request(question: &Question) -> ElicitRequest {
    let schema = json!({"type": "object", "properties": {FIELD: {"type": "boolean", "title": "Approve"}}, "required": [FIELD]});
    let requested_schema = serde_json::from_value(schema).expect("it is a form");
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.text.clone(),
        requested_schema,
    })
}

fn decision(result: &Value) -> Decision {
    match (result["action"].as_str(), result["content"][FIELD].as_bool()) {
        (Some("accept"), Some(true)) => Decision::Allowed,
        (Some("accept"), Some(false)) | (Some("decline"), _) => Decision::Rejected,
        _ => Decision::Cancelled,
    }
}
