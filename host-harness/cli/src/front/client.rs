//! Finds the home's owner, or starts it.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow, bail};
use dsh_wasm_runtime::Home;
use serde::de::DeserializeOwned;

use crate::args::Shared;
use crate::owner;
use crate::protocol::{self, Hello, Launch, Reply, Request, Usage};
use crate::socket::{self, Connection};

/// Long enough for an owner that is on its way out to stop its plugins.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Client {
    pub connection: Connection,
    home: Home,
}

impl Client {
    pub async fn connect(shared: &Shared, command: &str) -> Result<Self> {
        let home = shared.open_home()?;
        let hello = hello(shared, command)?;
        let (started, mut child) = (Instant::now(), None::<Child>);
        while started.elapsed() < PATIENCE {
            if let Ok(mut connection) = socket::connect(&home).await {
                // An owner that is leaving hangs up without a word.
                if protocol::send(&mut connection.writer, &hello).await.is_ok()
                    && let Some(reply) = connection.receiver.next().await?
                {
                    let () = answer(reply)?;
                    return Ok(Self { connection, home });
                }
            }
            // An owner that finds the home locked exits with success, and the lock may be free by now.
            match child.as_mut().map(Child::try_wait).transpose()? {
                Some(None) => {}
                Some(Some(status)) if !status.success() => break,
                _ => child = Some(start_owner(&home)?),
            }
            tokio::time::sleep(Duration::from_millis(1) + started.elapsed() / 20).await;
        }
        bail!("The harness did not start. Its log is {}.", owner::log_path(&home).display())
    }

    pub async fn send(&mut self, request: &Request) -> Result<()> {
        protocol::send(&mut self.connection.writer, request).await.map_err(|_| self.lost_error())
    }

    pub async fn reply(&mut self) -> Result<Reply> {
        self.connection.receiver.next().await?.ok_or_else(|| self.lost_error())
    }

    pub async fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        self.send(request).await?;
        answer(self.reply().await?)
    }

    /// Returns when the owner has gone.
    pub async fn lost(&mut self) -> Error {
        self.reply().await.err().unwrap_or_else(|| self.lost_error())
    }

    pub fn lost_error(&self) -> Error {
        let log = owner::log_path(&self.home);
        anyhow!(
            "The harness has ended; its log is {}. Run the command again: recorded jobs are picked up.",
            log.display()
        )
    }
}

pub fn answer<T: DeserializeOwned>(reply: Reply) -> Result<T> {
    match reply {
        Reply::Done(value) => Ok(serde_json::from_value(value)?),
        Reply::Failed { message, usage: true } => Err(Usage(message).into()),
        Reply::Failed { message, usage: false } => Err(anyhow!(message)),
        Reply::Progress(_) | Reply::Question(_) => {
            bail!("The harness sent progress where an answer was due.")
        }
    }
}

fn hello(shared: &Shared, command: &str) -> Result<Hello> {
    let real = |path: &std::path::PathBuf| {
        dunce::canonicalize(path)
            .map_err(|error| Usage(format!("--plugin {}: {error}", path.display())))
    };
    let variables = std::env::vars_os();
    Ok(Hello {
        build: owner::build(),
        client: format!("dsh-wasm {command} (process {})", std::process::id()),
        launch: Launch {
            overrides: shared.set.iter().cloned().collect(),
            plugins: shared.plugin.iter().map(real).collect::<Result<_, _>>()?,
        },
        environment: variables
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect(),
    })
}

/// In a process group of its own, so that Ctrl-C in this terminal does not reach it.
fn start_owner(home: &Home) -> Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("__owner").arg("--home").arg(home.root());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW,
        );
    }
    command.spawn().context("Cannot start the harness")
}
