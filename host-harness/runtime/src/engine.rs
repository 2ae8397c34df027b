//! The wasmtime engine, and compiled components on disk.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Config, Engine};

use crate::sandbox::{Code, Sandbox};
use crate::services::{Providers, Signer};
use crate::{Activity, Credentials, Home, Limits, Plugin, bindings, wasi};

pub const CONTRACT: &str = "dsh-wasm:plugin@0.1.0";

/// How often running code gives the host a chance to stop it.
const EPOCH: Duration = Duration::from_millis(250);

/// What all plugins of one home share.
pub struct Runtime {
    pub home: Home,
    pub activity: Activity,
    pub credentials: Credentials,
    pub providers: Providers,
    pub(crate) signer: Signer,
    /// The threads of whoever made this, which outlive every instance.
    pub(crate) threads: Handle,
    pub(crate) limits: Limits,
    /// One permit a core, which also bounds the memory of offloaded tasks.
    pub(crate) offload_slots: Semaphore,
    linker: Linker<Sandbox>,
}

impl Runtime {
    pub fn new(
        home: Home,
        limits: Limits,
        activity: Activity,
        credentials: Credentials,
    ) -> Result<Arc<Self>> {
        let engine = engine()?;
        let mut linker = Linker::new(&engine);
        wasi::add_to_linker(&mut linker)?;
        bindings::OwnInterfaces::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox| sandbox)?;

        let ticking = engine.weak();
        thread::Builder::new().name("epoch".into()).spawn(move || {
            while ticking.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                thread::sleep(EPOCH);
            }
        })?;
        let offload_slots = Semaphore::new(thread::available_parallelism().map_or(2, usize::from));
        let (providers, signer, threads) =
            (Providers::default(), Signer::new(&home), Handle::current());
        Ok(Arc::new(Self {
            home,
            activity,
            credentials,
            providers,
            signer,
            threads,
            limits,
            offload_slots,
            linker,
        }))
    }

    /// Where the component with this SHA-256 is kept once [`compile`] has run.
    pub fn compiled_path(&self, sha256: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        self.linker.engine().precompile_compatibility_hash().hash(&mut hasher);
        self.home.private().join("compiled").join(format!("{sha256}-{:016x}", hasher.finish()))
    }

    /// Loads a compiled component and reads its manifest. It starts once it has settings.
    pub async fn load(self: &Arc<Self>, sha256: &str) -> Result<Plugin> {
        // SAFETY: only `compile` writes to this folder, each file whole, and no grant reaches it.
        #[expect(unsafe_code)]
        let component = unsafe {
            Component::deserialize_file(self.linker.engine(), self.compiled_path(sha256))
        }?;

        let code =
            self.linker.instantiate_pre(&component).and_then(|pre| Code::new(self.clone(), pre));
        let code = code.map_err(anyhow::Error::from).with_context(|| misfit(&component))?;
        let manifest = code.describe().await?.try_into().context("its manifest is not valid")?;
        Ok(Plugin::new(code, manifest))
    }
}

fn misfit(component: &Component) -> String {
    let shape = component.component_type();
    let mut exports = shape.exports(component.engine());
    match exports.find_map(|(name, _)| name.strip_prefix("dsh-wasm:plugin/manifest@")) {
        None => format!("it is no dsh-wasm plugin: it does not implement {CONTRACT}"),
        Some(version) if CONTRACT.ends_with(version) => {
            format!("it does not fit the contract {CONTRACT}")
        }
        Some(version) => format!(
            "it was built for dsh-wasm:plugin@{version}, and this harness has {CONTRACT}; get a matching build of either"
        ),
    }
}

/// Compiles a component to `target`. The compiler's memory stays with the process, so a
/// long-lived one has a child do this.
pub fn compile(component: &[u8], target: &Path) -> Result<()> {
    let compiled = engine()?.precompile_component(component);
    let compiled =
        compiled.map_err(anyhow::Error::from).context("it is not a WebAssembly component")?;
    let folder = target.parent().context("the target has no folder")?;
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&compiled)?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(())
}

fn engine() -> Result<Engine> {
    let mut config = Config::new();
    config.wasm_component_model_async(true).epoch_interruption(true);
    // These serve only backtraces and profilers, and would stay resident. Windows needs the second.
    config.generate_address_map(false).native_unwind_info(cfg!(windows));
    Ok(Engine::new(&config)?)
}
