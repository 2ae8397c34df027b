//! A running Jupyter kernel, spoken to directly.

pub mod choice;
mod launch;
mod wire;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::programs::{Connection, PrivateFile, Program};
use dsh_wasm_sdk::{stamp, task};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub use self::wire::Message;
use self::wire::{Decoder, Frames};

const BEAT: Duration = Duration::from_secs(15);
const SILENCE: Duration = Duration::from_secs(30);
const STOP_GRACE: Duration = Duration::from_secs(3);
const QUIET_LIMIT: Duration = Duration::from_secs(10);

/// In the order of their ports.
#[derive(Clone, Copy)]
pub enum Channel {
    Shell,
    Control,
    Stdin,
    Iopub,
    Heartbeat,
}

pub struct Kernel {
    pub candidate: choice::Candidate,
    pub is_python: Cell<bool>,
    /// The folder that it has yet to enter.
    pub destination: Cell<Option<String>>,
    program: Rc<Program>,
    _file: PrivateFile,
    connections: Vec<Connection>,
    key: String,
    session: String,
    /// By the id of a request. Under the empty one, what has no listener.
    listeners: RefCell<HashMap<String, UnboundedSender<Message>>>,
    stderr: Rc<RefCell<String>>,
}

/// All that answers one request, on any channel. It ends if the kernel does.
pub struct Exchange {
    kernel: Rc<Kernel>,
    id: String,
    pub messages: UnboundedReceiver<Message>,
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.kernel.listeners.borrow_mut().remove(&self.id);
    }
}

impl Kernel {
    pub fn listen(self: &Rc<Self>, id: String) -> Exchange {
        let (listener, messages) = unbounded_channel();
        self.listeners.borrow_mut().insert(id.clone(), listener);
        Exchange { kernel: self.clone(), id, messages }
    }

    pub async fn request(
        self: &Rc<Self>,
        channel: Channel,
        kind: &str,
        content: Value,
    ) -> Exchange {
        self.answer(channel, kind, &json!({}), content).await
    }

    pub async fn answer(
        self: &Rc<Self>,
        channel: Channel,
        kind: &str,
        parent: &Value,
        content: Value,
    ) -> Exchange {
        let mut exchange = self.listen(stamp::new_id());
        let date = stamp::iso(stamp::now_ms());
        let header = json!({"msg_id": exchange.id, "session": self.session, "username": "", "date": date, "msg_type": kind, "version": "5.3"});
        if !self.connections[channel as usize]
            .send(wire::seal(&self.key, &header, parent, &content))
            .await
        {
            exchange.messages.close();
        }
        exchange
    }

    /// The content of the reply on the shell's channel.
    pub async fn ask(self: &Rc<Self>, kind: &str, content: Value) -> Option<Value> {
        let mut exchange = self.request(Channel::Shell, &format!("{kind}_request"), content).await;
        let replied = async {
            loop {
                let message = exchange.messages.recv().await?;
                if message.kind().ends_with("_reply") {
                    return Some(message.content);
                }
            }
        };
        task::timeout(QUIET_LIMIT, replied).await?
    }

    /// The value of a call into `quiet.py`. It uses no count and shows nothing.
    pub async fn quietly(self: &Rc<Self>, call: &str) -> Option<Value> {
        let builtins = "__import__('builtins')";
        let value = format!(
            "(lambda b, names: (b.exec({}, names), b.eval({}, names))[1])({builtins}, {{}})",
            json!(include_str!("quiet.py")),
            json!(call)
        );
        let expressions =
            json!({"it": format!("__import__('IPython.display').display.JSON([{value}])")});
        let content = json!({"code": "", "silent": true, "store_history": false, "allow_stdin": false, "stop_on_error": false, "user_expressions": expressions});
        let reply =
            if self.is_python.get() { self.ask("execute", content).await? } else { return None };
        reply.pointer("/user_expressions/it/data/application~1json/0").cloned()
    }

    pub async fn interrupt(self: &Rc<Self>) {
        if self.candidate.is_interrupted_by_signal {
            return self.program.interrupt();
        }
        self.request(Channel::Control, "interrupt_request", json!({})).await;
    }

    pub async fn stop(self: &Rc<Self>) {
        self.request(Channel::Control, "shutdown_request", json!({"restart": false})).await;
        task::timeout(STOP_GRACE, self.program.wait()).await;
        self.kill();
        self.program.wait().await;
    }

    pub fn kill(&self) {
        self.program.kill();
        self.listeners.take();
    }

    /// Returns why it has ended. None of it is left by then.
    pub async fn ended(&self) -> String {
        let beating = async {
            let heart = &self.connections[Channel::Heartbeat as usize];
            loop {
                task::sleep(BEAT).await;
                heart.send(wire::encode(&[b"", b"ping"])).await;
                if task::timeout(SILENCE, heart.receive()).await.flatten().is_none() {
                    return;
                }
            }
        };
        let cause = match task::until(beating, self.program.wait()).await {
            Some(code) => format!("The kernel ended with exit code {code}."),
            None => "The kernel has stopped answering.".into(),
        };
        self.kill();
        format!("{cause}\n{}", self.stderr.borrow().trim()).trim().into()
    }

    async fn read(self: Rc<Self>, channel: Channel, mut decoder: Decoder) {
        while let Some(bytes) = self.connections[channel as usize].receive().await {
            decoder.push(&bytes).into_iter().for_each(|frames| self.deliver(&frames));
        }
    }

    fn deliver(&self, frames: &Frames) {
        let (listeners, Some(message)) = (self.listeners.borrow(), wire::open(&self.key, frames))
        else {
            return;
        };
        listeners
            .get(&message.parent_id)
            .or(listeners.get(""))
            .map(|listener| listener.send(message).is_ok());
    }
}
