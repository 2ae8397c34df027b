//! The owner of a home: the one process that runs its plugins, for as long as it has a client or work.

mod bridge;
mod catalogue;
pub mod components;
mod config;
mod copies;
mod delivery;
mod elicitation;
mod harness;
mod installing;
mod local;
mod log;
mod mcp;
mod overview;
mod session;
mod settings;
mod stored;
mod web;

use std::fs::{File, TryLockError};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use dsh_wasm_runtime::{Activity, Credentials, Home};

pub use dsh_wasm_runtime::random_token;
use tokio::sync::OnceCell;

pub use self::catalogue::check_names;
pub use self::components::{build, compile_from_stdin};
pub use self::config::HarnessSettings;
use self::harness::Harness;
pub use self::log::path as log_path;
use crate::args::Shared;
use crate::socket::Listener;

/// For the front end that started us to connect.
const FIRST_CLIENT: Duration = Duration::from_secs(1);

const QUIET_AFTER_START: Duration = Duration::from_millis(200);
const QUIET_AFTER_WORK: Duration = Duration::from_secs(5);

struct Owner {
    home: Home,
    activity: Activity,
    credentials: Credentials,
    /// Built from the first client's options.
    harness: OnceCell<Arc<Harness>>,
}

pub async fn run(shared: &Shared) -> Result<()> {
    let home = shared.open_home()?;
    let lock = File::create(home.private().join("owner.lock"))?;
    let locked = lock.try_lock();
    if matches!(locked, Err(TryLockError::WouldBlock)) {
        return Ok(());
    }
    log::start(&home);
    let served = async {
        locked.context("cannot lock the home")?;
        serve(home).await
    };
    served.await.inspect_err(|error| tracing::error!("{error:#}"))
}

async fn serve(home: Home) -> Result<()> {
    let mut listener = Listener::bind(&home).context("cannot open the home's socket")?;
    // There is none unless an owner was killed.
    let _ = std::fs::remove_dir_all(home.passing());
    let (activity, credentials) = Default::default();
    let owner = Arc::new(Owner { home, activity, credentials, harness: OnceCell::new() });
    tokio::spawn(trim_when_quiet(owner.clone()));
    let mut terminated = std::pin::pin!(terminated());
    let mut patience = FIRST_CLIENT;
    loop {
        let idle = async {
            tokio::time::sleep(patience).await;
            owner.activity.idle().await;
        };
        tokio::select! {
            biased;
            result = &mut terminated => break result?,
            connection = listener.accept() => {
                let greeting = owner.activity.begin(session::GREETING);
                tokio::spawn(session::run(owner.clone(), connection?, greeting));
            }
            () = idle => break,
        }
        patience = Duration::ZERO;
    }
    drop(listener);
    if let Some(harness) = owner.harness.get() {
        harness.stop().await;
    }
    Ok(())
}

async fn trim_when_quiet(owner: Arc<Owner>) {
    let (activity, mut quiet) = (&owner.activity, QUIET_AFTER_START);
    loop {
        activity.changed().await;
        while tokio::time::timeout(quiet, activity.changed()).await.is_ok() {}
        if let Some(harness) = owner.harness.get() {
            crate::resident::trim(&harness.plugins());
            quiet = QUIET_AFTER_WORK;
        }
    }
}

#[cfg(unix)]
async fn terminated() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    signal(SignalKind::terminate())?.recv().await;
    Ok(())
}

#[cfg(windows)]
async fn terminated() -> std::io::Result<()> {
    tokio::signal::windows::ctrl_shutdown()?.recv().await;
    Ok(())
}
