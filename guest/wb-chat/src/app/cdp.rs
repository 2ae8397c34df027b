//! The few calls of the Chrome DevTools Protocol that the app is driven with.

use std::rc::Rc;
use std::time::{Duration, Instant};

use dsh_wasm_sdk::http::{self, Body, Request, Timeouts, Uri};
use dsh_wasm_sdk::websocket::{Message, Socket};
use dsh_wasm_sdk::{Error, Result, task};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::settings::Settings;

const IDLE: Duration = Duration::from_secs(12);
const MAX_LIST_BYTES: usize = 1 << 20;

/// One connection, made when it is needed and closed when it is idle.
#[derive(Default)]
pub struct Cdp(Rc<Mutex<Option<Connection>>>);

struct Connection {
    socket: Socket,
    port: u16,
    last_id: u64,
    used: Instant,
}

impl Cdp {
    pub async fn call(
        &self,
        settings: &Settings,
        method: &str,
        parameters: Value,
    ) -> Result<Value> {
        let mut open = self.0.lock().await;
        let limit = Duration::from_millis(settings.eval_timeout_ms);
        let mut answer = Some(None);
        if let Some(connection) = open.as_mut().filter(|it| it.port == settings.cdp_port) {
            answer = task::timeout(limit, connection.call(method, &parameters)).await;
        }
        // The app may have restarted. Input is never sent twice.
        if answer == Some(None) && (open.take().is_none() || !method.starts_with("Input.")) {
            let connection = open.insert(connect(settings).await?);
            task::spawn(close_when_idle(self.0.clone()));
            answer = task::timeout(limit, connection.call(method, &parameters)).await;
        }
        let mut answer = answer.flatten().ok_or_else(|| {
            *open = None;
            Error::unavailable("The app has stopped answering. Check that it is open and not busy.")
        })?;
        match answer["error"]["message"].as_str() {
            Some(cause) => Err(Error::upstream(format!("The app refused {method}: {cause}."))),
            None => Ok(answer["result"].take()),
        }
    }
}

impl Connection {
    /// `None` if the connection has ended.
    async fn call(&mut self, method: &str, parameters: &Value) -> Option<Value> {
        self.last_id += 1;
        let request = json!({"id": self.last_id, "method": method, "params": parameters});
        self.socket.send(Message::Text(request.to_string())).await.ok()?;
        loop {
            let Message::Text(text) = self.socket.receive().await? else { continue };
            let answer: Value = serde_json::from_str(&text).ok()?;
            if answer["id"] == self.last_id {
                self.used = Instant::now();
                return Some(answer);
            }
        }
    }
}

async fn close_when_idle(open: Rc<Mutex<Option<Connection>>>) {
    loop {
        task::sleep(IDLE).await;
        let mut open = open.lock().await;
        open.take_if(|it| it.used.elapsed() >= IDLE);
        if open.is_none() {
            return;
        }
    }
}

async fn connect(settings: &Settings) -> Result<Connection> {
    let (port, title) = (settings.cdp_port, &settings.selectors.window_text);
    let unreachable = |cause: &dyn std::fmt::Display| {
        Error::unavailable(format!(
            "WorkBuddy cannot be reached on port {port}: {cause}. Quit the app fully, then start it with \
             --remote-debugging-port={port}. While that port is open, any program on this machine can control the app."
        ))
    };
    let (origin, limit) =
        (format!("http://127.0.0.1:{port}"), Duration::from_millis(settings.http_timeout_ms));
    let request = Request::get(format!("{origin}/json/list")).body(Body::default())?;
    let listing = async {
        http::send(request, Timeouts { connect: limit, silence: limit })
            .await?
            .into_body()
            .bytes(MAX_LIST_BYTES)
            .await
    };
    let targets: Vec<Value> =
        serde_json::from_slice(&listing.await.map_err(|cause| unreachable(&cause))?)
            .unwrap_or_default();
    // Another program's debugging port may be there, so the title must be the whole of it.
    let page = targets.iter().find(|it| it["type"] == "page" && it["title"] == title.as_str());
    let address = page.and_then(|it| it["webSocketDebuggerUrl"].as_str()?.parse::<Uri>().ok());
    let address =
        address.ok_or_else(|| unreachable(&format!("no window there has the title {title}")))?;
    // Only its path is taken, so the list cannot lead elsewhere.
    let socket =
        Socket::connect(format!("{origin}{}", address.path()), settings.connect_timeout_ms).await;
    let socket = socket.map_err(|_| unreachable(&"its window refused the connection"))?;
    Ok(Connection { socket, port, last_id: 0, used: Instant::now() })
}
