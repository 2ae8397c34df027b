//! The state behind one instance, and the throwaway instances that have no grants.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use wasmtime::Store;
use wasmtime::component::{InstancePre, ResourceTable};

use crate::bindings::dsh_wasm::plugin::offload::Payload;
use crate::bindings::exports::dsh_wasm::plugin::manifest::Description;
use crate::file_manager::FileManager;
use crate::grants::DirectoryGrant;
use crate::limits::{Limiter, OutOfMemory};
use crate::network::Network;
use crate::wasi::{self, Wasi};
use crate::{Manifest, Runtime, bindings};

/// Open files, requests, sockets and jobs of one instance. Each takes memory outside its cap.
const MAX_RESOURCES: usize = 100_000;

/// A component that is ready to be instantiated.
#[derive(Clone)]
pub(crate) struct Code {
    pub runtime: Arc<Runtime>,
    pub pre: InstancePre<Sandbox>,
    indices: Arc<(bindings::OwnInterfacesIndices, wasi::RouteIndices)>,
}

pub(crate) struct Sandbox {
    pub code: Code,
    /// A throwaway instance has none, and may neither offload, hold jobs nor use services.
    pub manifest: Option<Arc<Manifest>>,
    pub table: ResourceTable,
    pub wasi: Wasi,
    pub network: Network,
    pub file_manager: FileManager,
    /// What the plugin said just before it trapped.
    pub last_words: Option<String>,
    pub blob_bytes: usize,
    limiter: Limiter,
}

pub(crate) struct Exports {
    pub plugin: bindings::OwnInterfaces,
    pub routes: wasi::Routes,
}

impl Code {
    pub fn new(runtime: Arc<Runtime>, pre: InstancePre<Sandbox>) -> wasmtime::Result<Self> {
        let indices = (bindings::OwnInterfacesIndices::new(&pre)?, wasi::RouteIndices::new(&pre)?);
        Ok(Self { runtime, pre, indices: Arc::new(indices) })
    }

    pub fn store(
        &self,
        manifest: Option<Arc<Manifest>>,
        directories: &[DirectoryGrant],
        network: Network,
    ) -> Result<Store<Sandbox>> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);
        let (wasi, limiter) = (Wasi::new(directories)?, Limiter::new(self.runtime.limits));
        let sandbox = Sandbox {
            code: self.clone(),
            manifest,
            table,
            wasi,
            network,
            file_manager: FileManager::default(),
            last_words: None,
            blob_bytes: 0,
            limiter,
        };
        let mut store = Store::new(self.pre.engine(), sandbox);
        // What a guest hands over is bounded by its memory.
        store.set_hostcall_fuel(self.runtime.limits.memory_bytes);
        store.limiter(|sandbox| &mut sandbox.limiter);
        // Yielding lets the timers beside the store fire, and they decide when code has run away.
        store.epoch_deadline_async_yield_and_update(1);
        store.set_epoch_deadline(1);
        Ok(store)
    }

    pub async fn instantiate(&self, store: &mut Store<Sandbox>) -> wasmtime::Result<Exports> {
        let instance = self.pre.instantiate_async(&mut *store).await?;
        let plugin = self.indices.0.load(&mut *store, &instance)?;
        Ok(Exports { plugin, routes: self.indices.1.load(store, &instance)? })
    }

    pub async fn describe(&self) -> Result<Description> {
        let described = self.throwaway(async |store, exports| {
            let manifest = exports.plugin.dsh_wasm_plugin_manifest();
            store.run_concurrent(async |accessor| manifest.call_describe(accessor).await).await?
        });
        described.await.context("its manifest cannot be read")
    }

    /// Runs one of the plugin's tasks on another thread.
    pub async fn offload(self, name: String, input: Payload) -> Result<Payload> {
        let runtime = self.runtime.clone();
        let _slot = runtime.offload_slots.acquire().await?;
        let (answer, answered) = tokio::sync::oneshot::channel();
        crate::instance::spawn_thread("offload", move || async move {
            let performed = self.throwaway(async |store, exports| {
                let tasks = exports.plugin.dsh_wasm_plugin_tasks();
                store.run_concurrent(async |it| tasks.call_perform(it, name, input).await).await?
            });
            // Nobody listens any more if the plugin gave up on the task.
            let _ = answer.send(performed.await);
        })?;
        answered.await?.context("An offloaded task was stopped")?.map_err(anyhow::Error::msg)
    }

    async fn throwaway<T>(
        &self,
        work: impl AsyncFnOnce(&mut Store<Sandbox>, Exports) -> wasmtime::Result<T>,
    ) -> Result<T> {
        let mut store = self.store(None, &[], Network::default())?;
        let limit = self.runtime.limits.runaway;
        let finished = tokio::time::timeout(limit, async {
            let exports = self.instantiate(&mut store).await?;
            work(&mut store, exports).await
        });
        let finished = finished.await.map_err(|_| anyhow!("it ran for more than {limit:?}"))?;
        finished.map_err(|trap| anyhow!(store.data().explain(&trap)))
    }
}

impl Sandbox {
    /// Why the instance trapped, as the end of a sentence.
    pub fn explain(&self, trap: &wasmtime::Error) -> String {
        match (trap.downcast_ref::<OutOfMemory>(), &self.last_words) {
            (Some(out_of_memory), _) => out_of_memory.to_string(),
            (None, Some(words)) => format!("it {words}"),
            (None, None) => trap.root_cause().to_string(),
        }
    }
}
