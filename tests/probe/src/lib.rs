//! A plugin for tests. It does what it is told, so that they can see what the sandbox stops.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::hint::black_box;
use std::io::Write;
use std::time::Duration;

use dsh_wasm_sdk::http::{self, Method, Request, Response, Timeouts};
use dsh_wasm_sdk::websocket::{Message, Socket};
use dsh_wasm_sdk::{
    Blob, Call, Credential, Definition, Directory, Error, Level, Offload, Plugin, Result,
    SharedFile, Tool, routes, task,
};
use serde_json::json;

const PATIENCE: Duration = Duration::from_secs(5);
const OFFLOADED: Offload<Arguments, String> =
    Offload::new("act", |it, _| Ok((act_at_once(&it)?, Vec::new())));

#[derive(Default, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(default)]
struct Settings {
    url: String,
    variable: String,
    scheme: String,
    library: String,
    scratch: String,
}

#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
struct Arguments {
    action: String,
    #[serde(default)]
    target: String,
    #[serde(default)]
    offloaded: bool,
}

struct Probe {
    settings: RefCell<Settings>,
    calls: Cell<u32>,
    ended_conversations: Cell<u32>,
}

fn act_at_once(Arguments { action, target, .. }: &Arguments) -> Result<String> {
    Ok(match action.as_str() {
        "read" => std::fs::read_to_string(target)?,
        "write" => std::fs::write(target, "written").map(|()| "written".into())?,
        "tcp" => format!("{:?}", std::net::TcpStream::connect(target)?),
        "environment" => {
            format!("{:?} {:?}", std::env::vars().collect::<Vec<_>>(), std::env::args())
        }
        "print" => {
            println!("{target}");
            "printed".into()
        }
        "panic" => panic!("{target}"),
        "spin" => loop {
            black_box(());
        },
        "block" => loop {
            std::thread::sleep(Duration::from_millis(100));
        },
        "hoard" => loop {
            black_box(Vec::<u8>::with_capacity(64 << 20)).leak();
        },
        _ => dsh_wasm_sdk::bail!("unknown action"),
    })
}

impl Probe {
    async fn act(&self, arguments: Arguments, call: &Call) -> Result<String> {
        self.calls.set(self.calls.get() + 1);
        let target = arguments.target.as_str();
        match arguments.action.as_str() {
            _ if arguments.offloaded => Ok(OFFLOADED.run(&arguments, Blob::new()).await?.0),
            "secret" => Ok(format!("{:?}", dsh_wasm_sdk::secret(target))),
            "pile" => {
                let (blob, piece) = (Blob::new(), vec![0; 1 << 20]);
                loop {
                    blob.append(&piece).map_err(Error::new)?;
                    task::pause().await;
                }
            }
            "calls" => Ok(self.calls.get().to_string()),
            "ended" => Ok(self.ended_conversations.get().to_string()),
            "settings" => Ok(serde_json::to_string(&*self.settings.borrow())?),
            "sleep" => {
                let slept = task::until(
                    call.cancelled(),
                    task::sleep(Duration::from_millis(target.parse()?)),
                )
                .await;
                Ok(if slept.is_some() { "slept" } else { "cancelled" }.into())
            }
            "append" => append(target),
            "append-slowly" => {
                append(target)?;
                let is_cancelled =
                    task::timeout(Duration::from_secs(50), call.cancelled()).await.is_some();
                append(if is_cancelled { "cancelled" } else { "slept" })
            }
            "named" => Ok(String::from_utf8(call.read_file(target, 1000).await?.read(0, 1000))?),
            "unnamed" => Ok(String::from_utf8(
                call.read_file(&format!("{target}.txt"), 1000).await?.read(0, 1000),
            )?),
            "share" => {
                let file =
                    SharedFile { name: "../shared".into(), route: target.into(), content: None };
                Ok(call.share(file).await.map(|it| it.url.or(it.path))?.unwrap_or_default())
            }
            "GET" | "TRACE" => fetch(arguments.action.parse()?, target).await,
            "socket" => {
                let socket = Socket::connect(target.into(), PATIENCE.as_millis() as u64).await?;
                socket.send(Message::Text("hello".into())).await.map_err(Error::new)?;
                Ok(format!("{:?}", socket.receive().await))
            }
            _ => act_at_once(&arguments),
        }
    }

    /// Answers with all that it can see of the request, and tries to set a cookie.
    async fn echo(&self, request: Request) -> Result<Response> {
        let (head, body) = request.into_parts();
        let seen = format!(
            "{} {:?} {}",
            head.uri,
            head.headers,
            String::from_utf8(body.bytes(1000).await?)?
        );
        dsh_wasm_sdk::log(Level::Info, &seen);
        let mut response = routes::json(&json!({ "seen": seen }))?;
        response.headers_mut().insert(http::header::SET_COOKIE, "planted=1".parse()?);
        response.headers_mut().insert(http::header::ACCESS_CONTROL_ALLOW_ORIGIN, "*".parse()?);
        Ok(response)
    }
}

fn append(line: &str) -> Result<String> {
    File::options()
        .create(true)
        .append(true)
        .open("/data/ledger")?
        .write_all(format!("{line}\n").as_bytes())?;
    Ok("appended".into())
}

async fn fetch(method: Method, url: &str) -> Result<String> {
    let mut request = Request::default();
    (*request.method_mut(), *request.uri_mut()) = (method, url.parse()?);
    let (head, body) =
        http::send(request, Timeouts { connect: PATIENCE, silence: PATIENCE }).await?.into_parts();
    let seen = format!(
        "{} {:?} {}",
        head.status,
        head.headers,
        String::from_utf8(body.bytes(1000).await?)?
    );
    dsh_wasm_sdk::log(Level::Info, &seen);
    Ok(seen)
}

impl Plugin for Probe {
    type Settings = Settings;

    fn define() -> Definition<Self> {
        let key = Credential {
            name: "key".into(),
            variable_setting: "variable".into(),
            scheme_setting: "scheme".into(),
        };
        Definition::new("probe", "0.1.0", "Tries the sandbox's walls")
            .origin("url", Some(key))
            .directory("library", false)
            .directory("scratch", true)
            .tool(Tool::new("probe_act", "Do one thing", Self::act))
            .route(Method::GET, "/echo", Self::echo)
            .route(Method::POST, "/echo", Self::echo)
            .offload(OFFLOADED)
    }

    async fn start(settings: Settings, _: Vec<Directory>) -> Result<Self> {
        match fault() {
            "open" => dsh_wasm_sdk::bail!("it cannot start"),
            "keep" => std::mem::forget(dsh_wasm_sdk::Job::new("a forgotten job")),
            _ => {}
        }
        Ok(Self { settings: settings.into(), calls: 0.into(), ended_conversations: 0.into() })
    }

    async fn settings_changed(&self, settings: Settings) -> Result<()> {
        self.settings.replace(settings);
        Ok(())
    }

    async fn conversation_ended(&self, _: &str) {
        self.ended_conversations.update(|count| count + 1);
    }

    async fn stop(&self) {
        if fault() == "hang" {
            task::sleep(Duration::from_secs(600)).await;
        }
    }
}

/// Tests of `verify` replace this text in the built file.
fn fault() -> &'static str {
    black_box("verified:none").trim_start_matches("verified:")
}

dsh_wasm_sdk::export!(Probe);
