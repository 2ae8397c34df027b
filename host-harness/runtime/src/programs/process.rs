//! A running program, behind its guard.

use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::{Mutex, mpsc, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::GUARD_COMMAND;
use crate::Runtime;
use crate::bindings::dsh_wasm::plugin::programs::{Command, Piece};

pub(super) const READ_BYTES: usize = 64 << 10;

/// The `program` resource.
#[derive(Clone)]
pub struct Program {
    orders: mpsc::UnboundedSender<Vec<u8>>,
    pub(super) pieces: Arc<Mutex<mpsc::Receiver<Piece>>>,
    pub(super) exit: watch::Receiver<Option<i32>>,
    pub(super) ending: Arc<DropGuard>,
}

impl Program {
    pub(super) fn start(
        runtime: &Runtime,
        Command { program, arguments, folder, environment }: Command,
    ) -> Result<Self> {
        let found = super::find(runtime, &program)
            .with_context(|| format!("There is no program {program}."))?;
        let mut command = tokio::process::Command::new(std::env::current_exe()?);
        command.arg(GUARD_COMMAND).arg(found).args(arguments).current_dir(&folder).env_clear();
        command
            .envs(
                runtime
                    .credentials
                    .environment()
                    .into_iter()
                    .filter(|(name, _)| !super::is_secret(name)),
            )
            .envs(environment);
        // What ends the harness's group must leave the guard to do its work.
        #[cfg(unix)]
        command.process_group(0);
        let _threads = runtime.threads.enter();
        let spawned =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.with_context(|| format!("Cannot start {program} in {folder}"))?;
        let streams = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut input, output), errors) = streams.context("its streams are piped")?;

        let ((orders, mut ordered), (read, pieces)) =
            (mpsc::unbounded_channel::<Vec<u8>>(), mpsc::channel(4));
        let ((exited, exit), ending) = (watch::channel(None), CancellationToken::new());
        tokio::spawn(relay(output, false, read.clone()));
        tokio::spawn(relay(errors, true, read));
        tokio::spawn(ending.clone().run_until_cancelled_owned(async move {
            while let Some(frame) = ordered.recv().await
                && input.write_all(&frame).await.is_ok()
            {}
        }));
        tokio::spawn(async move {
            exited.send_replace(Some(child.wait().await.ok().and_then(|it| it.code()).unwrap_or(1)))
        });
        Ok(Self {
            orders,
            pieces: Arc::new(pieces.into()),
            exit,
            ending: Arc::new(ending.drop_guard()),
        })
    }

    pub(super) fn order(&self, length: u32, bytes: &[u8]) {
        // A program that has ended takes no orders.
        let _ = self.orders.send([&length.to_le_bytes(), bytes].concat());
    }
}

async fn relay(mut stream: impl AsyncRead + Unpin, is_error: bool, pieces: mpsc::Sender<Piece>) {
    let mut bytes = vec![0; READ_BYTES];
    while let Ok(count @ 1..) = stream.read(&mut bytes).await
        && pieces.send(Piece { is_error, bytes: bytes[..count].to_vec() }).await.is_ok()
    {}
}
