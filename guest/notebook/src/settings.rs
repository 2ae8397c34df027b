//! The plugin's settings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// False refuses calls, and ends the kernels.
    pub enabled: bool,
    /// The interpreter. Empty finds one that has ipykernel.
    pub python: String,
    /// Where cells run. Empty is the notebook's folder.
    pub cwd: String,
    /// Start the kernel when a notebook opens.
    pub eager: bool,
    /// In DSH, ask before an agent's first run in a conversation.
    pub ask_before_running: bool,
    /// If set, the routes want it too, as x-nb2-token or ?token=.
    pub token: String,
    /// For AI edits. Empty is the host's default.
    #[serde(rename = "ai.provider")]
    pub provider: String,
    /// Empty is the provider's default.
    #[serde(rename = "ai.model")]
    pub model: String,
    /// For shell cells.
    pub shell: Shell,
    /// The longest that a shell cell may run.
    #[schemars(range(min = 1))]
    pub shell_timeout_ms: u64,
    /// Kernels that may run at once.
    #[schemars(range(min = 1))]
    pub max_kernels: usize,
    /// After this long an idle kernel ends. 0 is never.
    pub idle_kernel_minutes: u32,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    Auto,
    Bash,
    Cmd,
    Pwsh,
}

impl Default for Settings {
    fn default() -> Self {
        let [python, cwd, token, provider, model] = Default::default();
        Self {
            enabled: true,
            python,
            cwd,
            eager: true,
            ask_before_running: true,
            token,
            provider,
            model,
            shell: Shell::Auto,
            shell_timeout_ms: 600_000,
            max_kernels: 8,
            idle_kernel_minutes: 0,
        }
    }
}
