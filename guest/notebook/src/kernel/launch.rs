//! From an interpreter to a kernel that is ready.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::programs::{Command, Connection, Port, PrivateFile, Program};
use dsh_wasm_sdk::{stamp, task};
use serde_json::json;

use super::choice::Candidate;
use super::wire::{self, Decoder};
use super::{Channel, Kernel};

const START_LIMIT: Duration = Duration::from_secs(30);
const MAX_STDERR_BYTES: usize = 2000;
/// In the order of [`Channel`].
const SOCKETS: [(&str, &str); 5] = [
    ("shell", "DEALER"),
    ("control", "DEALER"),
    ("stdin", "DEALER"),
    ("iopub", "SUB"),
    ("hb", "REQ"),
];

impl Kernel {
    /// A plain Python starts in `neutral` and enters `cwd` for its first cell, so that it imports nothing from there before.
    pub async fn launch(
        candidate: &Candidate,
        cwd: &str,
        neutral: &str,
    ) -> Result<Rc<Self>, String> {
        let mut launched = Self::try_launch(candidate, cwd, neutral).await;
        for _ in 0..3 {
            if launched.as_ref().is_err_and(|cause| cause.contains("in use")) {
                launched = Self::try_launch(candidate, cwd, neutral).await;
            }
        }
        launched.map_err(|cause| {
            match cause.contains("No module named") && cause.contains("ipykernel") {
                true => format!(
                    "{0} has no ipykernel. Run `{0} -m pip install ipykernel`.",
                    candidate.python
                ),
                false => cause,
            }
        })
    }

    async fn try_launch(
        candidate: &Candidate,
        cwd: &str,
        neutral: &str,
    ) -> Result<Rc<Self>, String> {
        let (key, session) = (stamp::new_id(), stamp::new_id());
        let ports = Port::reserve(SOCKETS.len() as u8)?;
        let mut settings = json!({"ip": "127.0.0.1", "transport": "tcp", "key": key, "signature_scheme": "hmac-sha256"});
        SOCKETS
            .iter()
            .zip(&ports)
            .for_each(|((name, _), port)| settings[format!("{name}_port")] = port.number().into());
        let file = PrivateFile::create(".json", settings.to_string().as_bytes())?;
        let program = Rc::new(Program::start(&Command {
            program: candidate.python.clone(),
            arguments: candidate
                .arguments
                .iter()
                .map(|it| it.replace("{connection_file}", &file.path()))
                .collect(),
            folder: if candidate.is_plain() { neutral } else { cwd }.into(),
            environment: candidate.environment.clone(),
        })?);
        program.close_input();
        let stderr = Rc::new(RefCell::new(String::new()));
        let collecting = collect(program.clone(), stderr.clone());
        let mut guard = Killing(Some(program.clone()));

        let starting = async {
            let (mut connections, mut decoders) = (Vec::new(), Vec::new());
            for ((_, kind), port) in SOCKETS.iter().zip(&ports) {
                let (connection, decoder) = connect(port, kind, &session).await?;
                connections.push(connection);
                decoders.push(decoder);
            }
            connections[Channel::Iopub as usize].send(wire::encode(&[&[1]])).await;
            let kernel = Rc::new(Self {
                candidate: candidate.clone(),
                is_python: false.into(),
                destination: candidate.is_plain().then(|| cwd.into()).into(),
                program: program.clone(),
                _file: file,
                connections,
                key,
                session,
                listeners: Default::default(),
                stderr: stderr.clone(),
            });
            let channels = [Channel::Shell, Channel::Control, Channel::Stdin, Channel::Iopub];
            channels
                .into_iter()
                .zip(decoders)
                .for_each(|(channel, decoder)| task::spawn(kernel.clone().read(channel, decoder)));
            kernel.greet().await.map(|()| kernel)
        };
        // What it prints ends only when it does, and then holds the cause.
        let starting = async {
            if let Some(kernel) = starting.await { kernel } else { std::future::pending().await }
        };
        match task::timeout(START_LIMIT, task::until(collecting, starting)).await {
            Some(Some(kernel)) => {
                task::spawn(collect(program, stderr));
                guard.0 = None;
                Ok(kernel)
            }
            Some(None) => Err(format!(
                "{} ended before its kernel was ready: {}",
                candidate.python,
                stderr.borrow().trim()
            )),
            None => Err(format!(
                "{} gave no kernel within 30 s. {}",
                candidate.python,
                stderr.borrow().trim()
            )),
        }
    }

    /// Output that is sent before the subscription has arrived is lost, so it asks until some comes.
    async fn greet(self: &Rc<Self>) -> Option<()> {
        let mut is_subscribed = false;
        while !is_subscribed {
            let mut exchange = self.request(Channel::Shell, "kernel_info_request", json!({})).await;
            let reply = loop {
                match exchange.messages.recv().await? {
                    message if message.kind() == "kernel_info_reply" => break message.content,
                    _ => is_subscribed = true,
                }
            };
            self.is_python.set(reply["implementation"] == "ipython");
            is_subscribed = is_subscribed
                || task::timeout(Duration::from_millis(50), exchange.messages.recv())
                    .await
                    .is_some();
        }
        self.quietly("prepare()").await;
        Some(())
    }
}

/// The readers hold the program, so a start that is given up must end it.
struct Killing(Option<Rc<Program>>);

impl Drop for Killing {
    fn drop(&mut self) {
        self.0.iter().for_each(|program| program.kill());
    }
}

async fn collect(program: Rc<Program>, tail: Rc<RefCell<String>>) {
    while let Some(piece) = program.read().await {
        let mut tail = tail.borrow_mut();
        let text = String::from_utf8_lossy(&piece.bytes);
        tail.extend(
            text.split_inclusive('\n')
                .filter(|line| piece.is_error && !line.contains("without encryption")),
        );
        let start = tail.ceil_char_boundary(tail.len().saturating_sub(MAX_STDERR_BYTES));
        tail.drain(..start);
    }
}

/// Returns once the other side has said READY too.
async fn connect(port: &Port, kind: &str, identity: &str) -> Option<(Connection, Decoder)> {
    let connection = loop {
        match port.connect().await {
            Some(connection) => break connection,
            None => task::sleep(Duration::from_millis(5)).await,
        }
    };
    connection.send(wire::handshake(kind, if kind == "DEALER" { identity } else { "" })).await;
    let mut decoder = Decoder::new();
    while decoder.push(&connection.receive().await?).is_empty() {}
    Some((connection, decoder))
}
