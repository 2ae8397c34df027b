//! Checks on a plugin that nobody has consented to yet. It is granted only a folder of its own.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::time::timeout;

use crate::plugin::STOP_GRACE;
use crate::{Grants, Plugin, Services};

impl Plugin {
    /// The interfaces that it imports although nothing in its manifest would grant them.
    pub fn unasked_imports(&self) -> Vec<String> {
        let (component, asked) = (self.code().pre.component(), &self.manifest().capabilities);
        let guarded = [
            ("wasi:http/client@", !asked.origins.is_empty()),
            ("dsh-wasm:plugin/websocket@", !asked.origins.is_empty()),
            ("dsh-wasm:plugin/secrets@", !asked.secrets.is_empty()),
            ("dsh-wasm:plugin/folders@", asked.reveals_folders),
            ("dsh-wasm:plugin/toolbox@", asked.services.contains(Services::TOOLS)),
            ("dsh-wasm:plugin/model@", asked.services.contains(Services::MODEL)),
            ("dsh-wasm:plugin/programs@", asked.services.contains(Services::PROGRAMS)),
            ("dsh-wasm:plugin/workspace@", asked.services.contains(Services::WORKSPACE)),
            ("wasi:sockets/", false),
        ];
        let shape = component.component_type();
        let imports = shape.imports(component.engine()).map(|(name, _)| name);
        let is_unasked = |name: &&str| {
            guarded.iter().any(|(start, is_asked)| name.starts_with(start) && !is_asked)
        };
        imports.filter(is_unasked).map(String::from).collect()
    }

    /// Starts it with its defaults, then stops it. The inner result is that of stopping.
    pub async fn try_out(&self, folder: &Path) -> Result<Result<()>> {
        let instance = self.start(self.manifest().defaults()?, Grants::only(folder.into())).await?;
        let stopping = async {
            let stopped = timeout(STOP_GRACE, instance.stop()).await;
            stopped.ok().with_context(|| format!("`stop` took more than {STOP_GRACE:?}"))??;
            let held = self.code().runtime.activity.labels();
            ensure!(held.is_empty(), "after `stop` it still holds a job: {}", held.join(", "));
            Ok(())
        };
        let stopped = stopping.await;
        instance.end(Duration::ZERO).await;
        Ok(stopped)
    }
}
