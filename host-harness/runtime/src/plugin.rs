//! A loaded plugin: its settings, its current instance, and the ways into it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use futures::FutureExt;
use futures::future::BoxFuture;
use http::header::{AUTHORIZATION, COOKIE, SET_COOKIE};
use http::{Request, Response};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::bindings::exports::dsh_wasm::plugin::lifecycle::Directory;
use crate::call::OpenCall;
use crate::file_manager::FileManager;
use crate::instance::{Ending, Instance};
use crate::network::Network;
use crate::sandbox::Code;
use crate::{Body, Call, Finding, Grants, Manifest, Object, Output, Tool, ToolCall, lock, wasi};

/// For `stop`, and then again for the calls in flight.
pub(crate) const STOP_GRACE: Duration = Duration::from_secs(3);
/// Beyond a tool's time limit, for putting its answer together.
const CALL_GRACE: Duration = Duration::from_secs(30);
/// A plugin that crashes more often than this within the window waits for a call to restart it.
const MAX_CRASHES: usize = 3;
const CRASH_WINDOW: Duration = Duration::from_secs(60);

const TICKET: &str = "dsh-wasm-ticket";

#[derive(Clone)]
pub struct Plugin(Arc<Inner>);

struct Inner {
    code: Code,
    manifest: Arc<Manifest>,
    grants: watch::Sender<Grants>,
    /// Locked while an instance starts or stops, so that there is never more than one.
    state: tokio::sync::Mutex<State>,
    crashes: Mutex<Vec<Instant>>,
}

struct State {
    /// The settings to start with, or why the plugin cannot start.
    settings: Result<Object, String>,
    instance: Option<Instance>,
}

impl Plugin {
    pub(crate) fn new(code: Code, manifest: Manifest) -> Self {
        let state = State { settings: Err("it has no settings yet".into()), instance: None }.into();
        Self(Arc::new(Inner {
            code,
            manifest: manifest.into(),
            grants: Default::default(),
            state,
            crashes: Mutex::default(),
        }))
    }

    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    /// Those that its settings leave on.
    pub fn tools(&self) -> &[Arc<Tool>] {
        if self.0.grants.borrow().hides_tools { &[] } else { &self.manifest().tools }
    }

    /// The addresses at which its compiled file is mapped, for as long as it lives.
    pub fn image(&self) -> std::ops::Range<usize> {
        let image = self.0.code.pre.component().image_range();
        image.start.addr()..image.end.addr()
    }

    pub(crate) fn code(&self) -> &Code {
        &self.0.code
    }

    pub fn grants(&self) -> Grants {
        self.0.grants.borrow().clone()
    }

    /// The full settings and the grants that `values` would give. Nothing is applied.
    pub fn resolve(&self, values: Object) -> Result<(Object, Grants)> {
        let manifest = self.manifest();
        let settings = manifest.settings.complete(values, &manifest.name)?;
        let grants = Grants::resolve(manifest, &settings, &self.0.code.runtime.home)?;
        Ok((settings, grants))
    }

    /// Applies the user's settings and starts the plugin in the background. With invalid ones it
    /// stops, and its calls say why.
    pub async fn configure(&self, values: Object) {
        let mut state = self.0.state.lock().await;
        let (settings, grants) = match self.resolve(values) {
            Ok((settings, grants)) => (Ok(settings), grants),
            Err(error) => (
                Err(format!("mend its settings with `dsh-wasm config set`: {error:#}")),
                Grants::default(),
            ),
        };
        if state.settings == settings {
            return;
        }
        let before = self.0.grants.send_replace(grants);
        let same_directories = before.directories == self.0.grants.borrow().directories;
        state.settings = settings;
        if let (Some(instance), Ok(settings), true) =
            (&state.instance, &state.settings, same_directories)
        {
            let settings = Value::from(settings.clone()).to_string();
            let changed = instance.run(|guest| {
                guest
                    .exports
                    .plugin
                    .dsh_wasm_plugin_settings()
                    .call_changed(guest.accessor, settings)
                    .boxed()
            });
            if let Ok(Ok(Ok(()))) = timeout(STOP_GRACE, changed).await {
                return;
            }
        }
        state.stop().await;
        self.start_in_background();
    }

    pub async fn call(&self, tool: &Tool, arguments: Object, call: Call) -> Output {
        self.try_call(tool, arguments, call).await.unwrap_or_else(Output::from)
    }

    async fn try_call(&self, tool: &Tool, arguments: Object, call: Call) -> Result<Output> {
        let name = tool.name.clone();
        let _busy = self.0.code.runtime.activity.begin(format!("a call of {name}"));
        let arguments = tool.arguments.check(arguments, "");
        let arguments =
            Value::from(arguments.with_context(|| format!("Wrong arguments for {name}"))?);
        let mut context = call.context.clone();
        context.wait_limit_ms = context.wait_limit_ms.min(tool.time_limit.as_millis() as u64);

        let (json, answered) = (arguments.to_string(), CancellationToken::new());
        let _answered = answered.clone().drop_guard();
        let open = OpenCall {
            call: call.into(),
            arguments: arguments.into(),
            plugin: self.clone(),
            answered,
        };
        let instance = self.instance().await?;
        let invoked = instance.run(move |guest| {
            Box::pin(async move {
                let call = guest.accessor.with(|mut access| access.get().table.push(open))?;
                let tools = guest.exports.plugin.dsh_wasm_plugin_tools();
                tools.call_invoke(guest.accessor, name, json, context, call).await
            })
        });
        let output = timeout(tool.time_limit.saturating_add(CALL_GRACE), invoked).await;
        let late = |_| Err(anyhow!("{} did not answer within {:?}.", tool.name, tool.time_limit));
        let output = match output.unwrap_or_else(late) {
            Ok(output) => output,
            Err(error) => return Ok(Output { is_cut_off: true, ..error.into() }),
        };
        let is_own = |call: &ToolCall| self.manifest().tools.iter().any(|it| it.name == call.tool);
        ensure!(
            output.follow_up.iter().all(|it| is_own(&it.wait) && is_own(&it.cancel)),
            "The plugin's follow-up names a tool that is not its own."
        );
        output.try_into().context("The plugin's structured result is not a JSON object")
    }

    /// Passes a request, without its prefix, to the plugin's routes. No login passes either way.
    /// A [`crate::services::Principal`] among its extensions says whom it comes from.
    pub async fn handle(&self, mut request: Request<Body>) -> Result<Response<Body>> {
        request.headers_mut().remove(AUTHORIZATION);
        request.headers_mut().remove(COOKIE);
        request.headers_mut().remove(TICKET);
        if let Some(principal) = request
            .extensions()
            .get()
            .filter(|_| self.manifest().services() != crate::Services::empty())
        {
            let ticket = self.0.code.runtime.issue(&self.manifest().name, principal)?.token;
            request.headers_mut().insert(TICKET, ticket.parse()?);
        }
        let instance = self.instance().await?;
        let handled = instance
            .run(|guest| wasi::handle(&guest.exports.routes, guest.accessor, request).boxed());
        let mut response = handled.await??;
        response.headers_mut().remove(SET_COOKIE);
        Ok(response)
    }

    /// The plugin's own check of what it depends on.
    pub async fn check(&self) -> Result<Vec<Finding>> {
        let instance = self.instance().await?;
        instance
            .run(|guest| {
                guest.exports.plugin.dsh_wasm_plugin_lifecycle().call_check(guest.accessor).boxed()
            })
            .await
    }

    pub async fn end_conversation(&self, conversation: String) {
        let Some(instance) = self.0.state.lock().await.instance.clone() else { return };
        let told = instance.run(|guest| {
            let lifecycle = guest.exports.plugin.dsh_wasm_plugin_lifecycle();
            lifecycle.call_conversation_ended(guest.accessor, conversation).boxed()
        });
        // An instance that has crashed has forgotten the conversation too.
        let _ = timeout(STOP_GRACE, told).await;
    }

    /// Stops the plugin for good.
    pub async fn stop(&self) {
        let mut state = self.0.state.lock().await;
        state.settings = Err("it has been unloaded".into());
        state.stop().await;
    }

    /// So that the plugin takes up its stored work without waiting for a call.
    fn start_in_background(&self) {
        let (plugin, busy) =
            (self.clone(), self.0.code.runtime.activity.begin("starting a plugin"));
        tokio::spawn(async move {
            if let Err(error) = plugin.instance().await {
                tracing::error!("{error:#}");
            }
            drop(busy);
        });
    }

    /// The running instance, started if there is none.
    fn instance(&self) -> BoxFuture<'_, Result<Instance>> {
        Box::pin(async {
            let mut state = self.0.state.lock().await;
            if let Some(instance) = state.instance.as_ref().filter(|it| it.is_alive()) {
                return Ok(instance.clone());
            }
            state.stop().await;
            let started = async {
                self.start(state.settings.clone().map_err(anyhow::Error::msg)?, self.grants()).await
            };
            let instance = started
                .await
                .with_context(|| format!("The {} plugin cannot start", self.manifest().name))?;
            tokio::spawn(self.clone().restart_after_crash(instance.clone()));
            Ok(state.instance.insert(instance).clone())
        })
    }

    /// `opened` gives the directories. The network follows the grants in force.
    pub(crate) async fn start(&self, settings: Object, opened: Grants) -> Result<Instance> {
        let Inner { code, manifest, grants, .. } = &*self.0;
        let granted = opened.open_directories()?;
        let network = Network::new(grants.subscribe(), code.runtime.credentials.clone());
        let mut store = code.store(Some(manifest.clone()), &granted, network)?;
        store.data_mut().file_manager =
            FileManager::new(&granted, manifest.capabilities.reveals_folders);
        let instance = Instance::launch(&manifest.name, store)?;

        let settings = Value::from(settings).to_string();
        let directories = granted.into_iter();
        let directories = directories.map(|it| Directory {
            path: it.guest_path,
            host_path: it.host_path.display().to_string(),
        });
        let started = instance.run(|guest| {
            let lifecycle = guest.exports.plugin.dsh_wasm_plugin_lifecycle();
            lifecycle.call_start(guest.accessor, settings, directories.collect()).boxed()
        });
        let limit = code.runtime.limits.runaway;
        let failure = match timeout(limit, started).await {
            Ok(Ok(Ok(()))) => return Ok(instance),
            Ok(Ok(Err(refusal))) => anyhow!(refusal),
            Ok(Err(crash)) => crash,
            Err(_) => anyhow!("it took more than {limit:?}"),
        };
        instance.end(Duration::ZERO).await;
        Err(failure)
    }

    async fn restart_after_crash(self, instance: Instance) {
        let Ending::Crashed(reason) = instance.ended().await else { return };
        tracing::error!(plugin = self.manifest().name, "stopped: {reason}");
        let mut crashes = lock(&self.0.crashes);
        crashes.retain(|crash| crash.elapsed() < CRASH_WINDOW);
        crashes.push(Instant::now());
        if crashes.len() <= MAX_CRASHES {
            self.start_in_background();
        }
    }
}

impl State {
    async fn stop(&mut self) {
        let Some(instance) = self.instance.take() else { return };

        // An instance that cannot stop in order is ended all the same.
        let _ = timeout(STOP_GRACE, instance.stop()).await;
        instance.end(STOP_GRACE).await;
    }
}
