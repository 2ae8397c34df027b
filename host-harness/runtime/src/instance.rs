//! One instance of a plugin, from its start to its end, on a thread of its own.

use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::time::{interval, timeout};
use wasmtime::Store;
use wasmtime::component::Accessor;

use crate::sandbox::{Code, Exports, Sandbox};

/// How often an instance shows that it still takes turns.
const HEARTBEAT: Duration = Duration::from_millis(500);

/// What a piece of work needs to call into the instance.
#[derive(Clone, Copy)]
pub(crate) struct Guest<'a> {
    pub accessor: &'a Accessor<Sandbox>,
    pub exports: &'a Exports,
}

type Work = Box<dyn for<'a> FnOnce(Guest<'a>) -> BoxFuture<'a, wasmtime::Result<()>> + Send>;

enum Command {
    Run(Work),
    /// Ends the instance once the work in hand is done, or after this long.
    End(Duration),
}

#[derive(Clone)]
pub(crate) enum Ending {
    Stopped,
    /// Why, as the end of a sentence.
    Crashed(String),
}

#[derive(Clone)]
pub(crate) struct Instance {
    name: String,
    commands: mpsc::UnboundedSender<Command>,
    ending: watch::Receiver<Option<Ending>>,
}

impl Instance {
    pub fn launch(name: &str, mut store: Store<Sandbox>) -> Result<Self> {
        let (commands, inbox) = mpsc::unbounded_channel();
        let (ended, ending) = watch::channel(None);
        spawn_thread(name, move || async move {
            let code = store.data().code.clone();
            let (heartbeat, limit) = (Notify::new(), code.runtime.limits.runaway);
            // A guest that loops or blocks stops the heartbeat, which needs the store.
            let watchdog =
                async { while timeout(limit + HEARTBEAT, heartbeat.notified()).await.is_ok() {} };
            let outcome = tokio::select! {
                biased;
                served = serve(&code, &mut store, inbox, &heartbeat) => Some(served),
                () = watchdog => None,
            };
            let ending = match outcome {
                Some(Ok(())) => Ending::Stopped,
                Some(Err(trap)) => Ending::Crashed(store.data().explain(&trap)),
                None => Ending::Crashed(format!("it ran for {limit:?} without yielding")),
            };
            // Its jobs end with the store, and the harness must not leave before a restart.
            let _busy = code.runtime.activity.begin("ending a plugin");
            // Its files must be closed before another instance opens them.
            drop(store);
            let crashed = matches!(ending, Ending::Crashed(_));
            ended.send_replace(Some(ending));
            if crashed {
                tokio::time::sleep(HEARTBEAT).await;
            }
        })?;
        Ok(Self { name: name.into(), commands, ending })
    }

    /// Runs `work` beside the instance's other work. An error from it is a trap, and ends them all.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl for<'a> FnOnce(Guest<'a>) -> BoxFuture<'a, wasmtime::Result<T>> + Send + 'static,
    ) -> Result<T> {
        let (answer, answered) = oneshot::channel();
        let work: Work = Box::new(|guest| {
            // Sending fails only if the caller has gone, and the work counts all the same.
            work(guest).map(|result| result.map(|value| drop(answer.send(value)))).boxed()
        });
        if self.commands.send(Command::Run(work)).is_ok()
            && let Ok(value) = answered.await
        {
            return Ok(value);
        }
        let name = &self.name;
        Err(match self.ended().await {
            Ending::Stopped => {
                anyhow!("The {name} plugin was shut down during this call. Call again.")
            }
            Ending::Crashed(reason) => {
                anyhow!("The {name} plugin was stopped: {reason}. It restarts for the next call.")
            }
        })
    }

    /// Asks the plugin to become quiet.
    pub async fn stop(&self) -> Result<()> {
        let stopping = self.run(|guest| {
            guest.exports.plugin.dsh_wasm_plugin_lifecycle().call_stop(guest.accessor).boxed()
        });
        stopping.await
    }

    pub async fn end(&self, grace: Duration) {
        // It may have ended already.
        let _ = self.commands.send(Command::End(grace));
        self.ended().await;
    }

    pub async fn ended(&self) -> Ending {
        let mut ending = self.ending.clone();
        let ending = ending.wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
        ending.unwrap_or_else(|| Ending::Crashed("its thread failed".into()))
    }

    pub fn is_alive(&self) -> bool {
        !self.commands.is_closed()
    }
}

async fn serve(
    code: &Code,
    store: &mut Store<Sandbox>,
    mut inbox: mpsc::UnboundedReceiver<Command>,
    heartbeat: &Notify,
) -> wasmtime::Result<()> {
    let exports = code.instantiate(store).await?;
    let served = store.run_concurrent(async |accessor| {
        let guest = Guest { accessor, exports: &exports };
        let mut running = FuturesUnordered::new();
        let mut beats = interval(HEARTBEAT);
        let grace = loop {
            tokio::select! {
                command = inbox.recv() => match command {
                    Some(Command::Run(work)) => running.push(work(guest)),
                    Some(Command::End(grace)) => break grace,
                    None => break Duration::ZERO,
                },
                Some(finished) = running.next() => finished?,
                _ = beats.tick() => heartbeat.notify_one(),
            }
        };
        let drained = async { while running.next().await.is_some_and(|it| it.is_ok()) {} };
        // What is still running after the grace fails with `Ending::Stopped`.
        let _ = timeout(grace, drained).await;
        Ok(())
    });
    served.await?
}

/// Runs a future on a new thread, with a runtime that ends with it.
pub(crate) fn spawn_thread<F: Future<Output = ()>>(
    name: &str,
    future: impl FnOnce() -> F + Send + 'static,
) -> Result<()> {
    std::thread::Builder::new().name(name.into()).spawn(move || {
        match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime.block_on(future()),
            Err(error) => tracing::error!("cannot start a thread's runtime: {error}"),
        }
    })?;
    Ok(())
}
