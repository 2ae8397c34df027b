//! The commands that people and MCP clients run. Each asks the owner and shows the answer.

mod call;
mod client;
pub mod derived;
pub mod plugins;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use dsh_wasm_runtime::Object;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use self::client::Client;
use crate::args::{Config, Shared};
use crate::protocol::{Check, Listed, PluginInfo, Request, Setting, Usage};
use crate::{owner, resident};

/// Prints a line. A reader that has had enough, such as `head`, is no error.
pub fn print(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// A line of standard input. `None` if it says neither yes nor no.
fn read_yes() -> Option<bool> {
    match std::io::stdin().lines().next()?.ok()?.trim().to_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}

/// The text itself, or that of `@FILE` or of standard input for `-`.
fn read_text(source: &str) -> Result<String> {
    let mut text = String::new();
    match source.strip_prefix('@') {
        Some(path) => {
            text = std::fs::read_to_string(Path::new(path))
                .with_context(|| format!("Cannot read {path}"))?
        }
        None if source == "-" => drop(std::io::stdin().read_to_string(&mut text)?),
        None => text = source.into(),
    }
    Ok(text.trim_start_matches('\u{feff}').into())
}

pub async fn call(shared: &Shared, tool: String, json: &str, out: Option<PathBuf>) -> Result<i32> {
    let parse = |text: String| {
        serde_json::from_str::<Object>(&text).context("The arguments must be a JSON object")
    };
    let arguments = read_text(json).and_then(parse).map_err(|error| Usage(format!("{error:#}")))?;
    call::run(Client::connect(shared, "call").await?, tool, arguments, out, call::Print::Json).await
}

pub async fn serve(shared: &Shared, port: u16, workspace: Option<PathBuf>) -> Result<i32> {
    let fixed = std::env::var("DSH_WASM_TOKEN").ok().filter(|token| !token.is_empty());
    let token = fixed.unwrap_or_else(owner::random_token);
    if !token.chars().all(|it| it.is_ascii_alphanumeric() || "-._~".contains(it)) {
        return Err(Usage("DSH_WASM_TOKEN may hold only letters, digits and - . _ ~".into()).into());
    }
    let mut client = Client::connect(shared, "serve").await?;
    let origin: String = client
        .ask(&Request::Serve {
            port,
            token: token.clone(),
            workspace,
            folder: std::env::current_dir()?,
        })
        .await?;
    print(format_args!("{origin}/?token={token}"));
    eprintln!(
        "Open that address. MCP is at {origin}/mcp, with the token as a bearer. Ctrl-C stops."
    );
    resident::trim(&[]);
    tokio::select! {
        _ = tokio::signal::ctrl_c() => Ok(0),
        error = client.lost() => Err(error),
    }
}

/// Copies bytes between the standard streams and the owner, after `request`.
pub async fn relay(shared: &Shared, command: &str, request: Request) -> Result<i32> {
    let mut client = Client::connect(shared, command).await?;
    client.send(&request).await?;
    resident::trim(&[]);
    let message = client.lost_error().to_string();
    let lost = || anyhow::anyhow!("{message}");
    let (mut reader, mut writer) = (client.connection.receiver.reader, client.connection.writer);
    let mut output = tokio::io::stdout();
    let mut answers = std::pin::pin!(tokio::io::copy_buf(&mut reader, &mut output));
    let requests = async {
        tokio::io::copy(&mut tokio::io::stdin(), &mut writer).await?;
        writer.shutdown().await
    };
    tokio::select! {
        biased;
        sent = requests => sent.map_err(|_| lost())?,
        _ = &mut answers => return Err(lost()),
    }
    // The owner finishes what it can and hangs up. A named pipe cannot be closed by half.
    if cfg!(unix) {
        answers.await?;
    }
    Ok(0)
}

pub async fn tools(shared: &Shared, as_json: bool) -> Result<i32> {
    let plugins: Vec<PluginInfo> =
        Client::connect(shared, "tools").await?.ask(&Request::Plugins).await?;
    let tools: Vec<_> = plugins.into_iter().flat_map(|plugin| plugin.tools).collect();
    if as_json {
        print(format_args!("{:#}", json!({ "tools": tools })));
    } else {
        let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or_default();
        for tool in tools {
            print(format_args!("{:width$}  {}", tool.name, tool.title.unwrap_or_default()));
        }
    }
    Ok(0)
}

pub async fn config(shared: &Shared, command: Config) -> Result<i32> {
    let mut client = Client::connect(shared, "config").await?;
    match command {
        Config::Set { key, value } => client.ask(&Request::Set { key, value }).await?,
        Config::Unset { key } => client.ask(&Request::Unset { key }).await?,
        Config::List => {
            for Setting { key, value, description } in
                client.ask::<Vec<_>>(&Request::Settings).await?
            {
                print(format_args!("{key} = {value}\n    {description}"));
            }
        }
        Config::Get { key } => {
            refuse_if_off(&mut client, key.split('.').next().unwrap_or_default()).await?;
            let settings: Vec<Setting> = client.ask(&Request::Settings).await?;
            let unknown =
                || Usage(format!("There is no setting {key}. See `dsh-wasm config list`."));
            match &settings.iter().find(|it| it.key == key).ok_or_else(unknown)?.value {
                Value::String(text) => print(text),
                value => print(value),
            }
        }
    }
    Ok(0)
}

async fn refuse_if_off(client: &mut Client, name: &str) -> Result<()> {
    let listed: Vec<Listed> = client.ask(&Request::List).await?;
    match listed.iter().any(|it| it.name == name && !it.is_enabled) {
        true => Err(Usage(format!("{name} is off. Run `dsh-wasm plugin enable {name}`.")).into()),
        false => Ok(()),
    }
}

pub async fn doctor(shared: &Shared) -> Result<i32> {
    let checked = async { Client::connect(shared, "doctor").await?.ask(&Request::Doctor).await };
    let checks: Vec<Check> = checked
        .await
        .unwrap_or_else(|error| vec![Check { ok: false, message: format!("{error:#}") }]);
    for check in &checks {
        print(format_args!("{}  {}", if check.ok { "ok  " } else { "FAIL" }, check.message));
    }
    Ok(i32::from(checks.iter().any(|check| !check.ok)))
}
