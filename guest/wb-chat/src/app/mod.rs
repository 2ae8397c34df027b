//! The transport that drives the open WorkBuddy app. A script reads its window, and all input is
//! real mouse and keyboard input, since its editor takes no other.

mod cdp;
mod conversations;
mod html;
mod messages;
mod models;
mod selectors;
mod sending;

use std::rc::Rc;
use std::time::{Duration, Instant};

use dsh_wasm_sdk::{Error, Result, task};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::cdp::Cdp;
pub use self::conversations::Choice;
pub use self::selectors::Selectors;
pub use self::sending::MAX_MESSAGE_CHARS;
use crate::Chat;
use crate::mask::mask;
use crate::settings::Settings;
use crate::views::{AppState, AppStatus};

/// It stands with the client, where it is checked as browser code.
const SCRIPT: &str = include_str!("../../../../client-ui/src/wb-chat/inApp.js");
const CLAIM: &str = "the app";
const GLANCE: Duration = Duration::from_millis(60);

#[derive(Default)]
pub struct App {
    cdp: Cdp,
    /// Held while something clicks, scrolls or types.
    hands: Mutex<()>,
}

/// The app, under the settings of one request.
pub struct Window {
    app: Rc<App>,
    settings: Rc<Settings>,
}

#[derive(Deserialize)]
struct Point {
    x: f64,
    y: f64,
}

impl App {
    pub fn with(self: &Rc<Self>, settings: Rc<Settings>) -> Window {
        Window { app: self.clone(), settings }
    }
}

impl Chat {
    pub fn window(&self) -> Result<Window> {
        Ok(self.app.with(self.settings()?))
    }

    /// For what would disturb a reply that is running.
    pub fn free_window(&self) -> Result<Window> {
        self.turns.check_free(CLAIM)?;
        self.window()
    }
}

impl Window {
    pub async fn status(&self) -> Result<AppStatus> {
        let mut state = self.state().await?;
        state.conversation = state.conversation.as_deref().map(mask);
        Ok(AppStatus { ok: true, reachable: true, port: self.settings.cdp_port, state })
    }

    async fn state(&self) -> Result<AppState> {
        self.look("state", Value::Null).await
    }

    async fn call(&self, method: &str, parameters: Value) -> Result<Value> {
        self.app.cdp.call(&self.settings, method, parameters).await
    }

    /// Asks the script. Its arguments are JSON, so no text becomes code.
    async fn look<T: DeserializeOwned>(&self, question: &str, argument: Value) -> Result<T> {
        let (script, selectors) =
            (SCRIPT.replacen("export function", "function", 1), json!(self.settings.selectors));
        let expression =
            format!("(() => {{ {script}\nreturn inApp({selectors}).{question}({argument}); }})()");
        let mut answer = self
            .call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}))
            .await?;
        if let Some(thrown) = answer["exceptionDetails"]["exception"]["description"].as_str() {
            let cause = thrown.lines().next().unwrap_or_default();
            return Err(Error::upstream(format!(
                "The app's window cannot be read: {cause} Check wb-chat.selectors."
            )));
        }
        Ok(serde_json::from_value(answer["result"]["value"].take())?)
    }

    /// Looks again and again from outside, since a hidden window's own timers stand still.
    async fn wait_for<T>(
        &self,
        limit_ms: u64,
        mut seen: impl AsyncFnMut() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let started = Instant::now();
        loop {
            match seen().await? {
                None if started.elapsed() < Duration::from_millis(limit_ms) => {
                    task::sleep(GLANCE).await
                }
                seen => return Ok(seen),
            }
        }
    }

    /// Waits for the part that a selector finds, by the selector's name, and clicks it.
    async fn press(&self, selector: &str, limit_ms: u64) -> Result<()> {
        match self.wait_for(limit_ms, async || self.look("point", json!(selector)).await).await? {
            Some(point) => self.click(point).await,
            None => Err(self.miss("has nothing to click", selector).await),
        }
    }

    async fn click(&self, Point { x, y }: Point) -> Result<()> {
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}),
            )
            .await?;
        }
        Ok(())
    }

    async fn miss(&self, what: &str, selector: &str) -> Error {
        let value = &json!(self.settings.selectors)[selector];
        let next = match self.state().await {
            Ok(state) if state.hidden => {
                "Its window is hidden and draws nothing. Show it, and try again.".into()
            }
            _ => format!("If it has been updated, change `{selector}` in wb-chat.selectors."),
        };
        Error::upstream(format!("The app {what} at {value}. {next}"))
    }
}
