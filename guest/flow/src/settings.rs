//! The plugin's settings.

use flow_engine::template::{DEFAULT_CEILINGS, Limits, Policies};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// The highest limits that a template may state.
    ceilings: Policies,
    /// Further runs wait their turn.
    #[schemars(range(min = 1))]
    pub max_active_runs: usize,
    /// Go on with unfinished runs after a restart.
    pub auto_recover: bool,
    /// The tool that agent nodes call.
    pub agent_tool: String,
    /// How long finished runs are kept.
    #[schemars(range(min = 1, max = 36_500))]
    pub retention_days: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            ceilings: DEFAULT_CEILINGS.combine(DEFAULT_CEILINGS, |ceiling, _| Some(ceiling)),
            max_active_runs: 64,
            auto_recover: true,
            agent_tool: "subagent".into(),
            retention_days: 30,
        }
    }
}

impl Settings {
    pub fn ceilings(&self) -> Limits {
        self.ceilings.combine(DEFAULT_CEILINGS, Option::unwrap_or)
    }
}
