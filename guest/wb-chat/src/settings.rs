//! The plugin's settings.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::app::Selectors;
use crate::headless::profiles::{self, Profile};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// False refuses messages, and ends those that are running.
    pub enabled: bool,
    /// The CLI: a name on the PATH, or a path.
    pub codebuddy_path: String,
    /// Where the CLI works unless a message says otherwise. It is made if it is absent.
    pub default_cwd: String,
    /// The CLI may work only in these folders and below them.
    pub allowed_cwds: Vec<String>,
    /// The permission profile of a message that names none.
    pub default_profile: String,
    /// Allow the profiles that skip the CLI's permission checks.
    pub allow_skip_permissions: bool,
    /// A hosted model spends account credits. Empty is the CLI's own default.
    pub default_model: String,
    /// A variable with a key that the CLI gets. It gets no other secret of the environment.
    pub api_key_env: String,
    /// Offer the wb_* tools to agents.
    pub expose_tools: bool,
    /// How long a reply goes on without a reader, so that a page can rejoin it.
    pub detach_grace_ms: u64,
    /// Calls of the model for one message.
    #[schemars(range(min = 1))]
    pub max_turns: u32,
    /// The longest message for the CLI.
    #[schemars(range(min = 1))]
    pub max_message_chars: usize,
    /// Replies that may run at once.
    #[schemars(range(min = 1))]
    pub max_concurrent_turns: usize,
    /// The longest that the CLI may take for one message.
    #[schemars(range(min = 1))]
    pub request_timeout_ms: u64,
    /// Conversations in a list.
    pub history_limit: usize,
    /// WorkBuddy's conversations, which are only read.
    pub wb_projects_dir: String,
    /// The CLI's conversations. Its models.json is looked for beside this folder.
    pub cli_projects_dir: String,
    /// How much of a conversation's start is searched for its folder and title.
    #[schemars(range(min = 1024, max = 67_108_864))]
    pub session_head_bytes: u64,
    /// How much of a conversation's end is read.
    #[schemars(range(min = 1024, max = 67_108_864))]
    pub transcript_tail_bytes: u64,
    /// The app's --remote-debugging-port.
    #[schemars(range(min = 1))]
    pub cdp_port: u16,
    /// For connecting to the app's window.
    pub connect_timeout_ms: u64,
    /// For each of the window's answers.
    pub eval_timeout_ms: u64,
    /// For the app's list of windows.
    pub http_timeout_ms: u64,
    /// The list of WorkBuddy's skills in the CLI's system prompt.
    pub skill_context: SkillContext,
    /// What the CLI may do, by name. A value replaces the whole table.
    #[schemars(with = "BTreeMap<String, Profile>")]
    pub permission_profiles: IndexMap<String, Profile>,
    /// How the parts of the app's window are found.
    pub selectors: Selectors,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SkillContext {
    pub enabled: bool,
    /// A file {skills: [{name, description, path}]}, used in place of the folders if it is readable.
    pub mirror_path: String,
    pub skill_dirs: Vec<String>,
    /// It is one argument of a command, which Windows keeps short.
    #[schemars(range(max = 24_000))]
    pub max_chars: usize,
    pub description_chars: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            codebuddy_path: "codebuddy".into(),
            default_cwd: "~/WorkBuddy/Claw".into(),
            allowed_cwds: vec!["~".into()],
            default_profile: "edits".into(),
            allow_skip_permissions: false,
            default_model: "deepseek-v4.1-flash".into(),
            api_key_env: "CODEBUDDY_API_KEY".into(),
            expose_tools: false,
            detach_grace_ms: 0,
            max_turns: 20,
            max_message_chars: 8000,
            max_concurrent_turns: 4,
            request_timeout_ms: 900_000,
            history_limit: 20,
            wb_projects_dir: "~/.workbuddy/projects".into(),
            cli_projects_dir: "~/.codebuddy/projects".into(),
            session_head_bytes: 256 << 10,
            transcript_tail_bytes: 4 << 20,
            cdp_port: 9223,
            connect_timeout_ms: 15_000,
            eval_timeout_ms: 60_000,
            http_timeout_ms: 4000,
            skill_context: SkillContext::default(),
            permission_profiles: profiles::table(),
            selectors: Selectors::default(),
        }
    }
}

impl Default for SkillContext {
    fn default() -> Self {
        Self {
            enabled: true,
            mirror_path: String::new(),
            skill_dirs: vec!["~/.workbuddy/skills".into()],
            max_chars: 9000,
            description_chars: 110,
        }
    }
}
