//! What routes and tools answer. The panel's types are made from these.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Info {
    pub enabled: bool,
    pub engine: EngineInfo,
    pub profiles: Vec<ProfileInfo>,
    pub default_profile: String,
    pub default_cwd: String,
    pub default_model: String,
    /// The ids in the user's `models.json`.
    pub own_models: Vec<String>,
    /// Of the model in the query, or else the default one.
    pub billing: Billing,
    pub billing_note: String,
    pub skill_context: SkillInfo,
    pub max_message_chars: usize,
    pub detach_grace_ms: u64,
    pub session_dir: String,
    pub session_dir_exists: bool,
    /// The CLI's conversations in the directory of the query, or else the default one.
    pub sessions: Vec<OwnSession>,
}

#[derive(Serialize, JsonSchema)]
pub struct EngineInfo {
    pub configured: String,
    pub resolved: Option<String>,
    pub found: bool,
    pub version: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProfileInfo {
    pub name: String,
    pub description: String,
    pub is_default: bool,
    /// It is refused until `allowSkipPermissions` is set.
    pub is_gated: bool,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Billing {
    Credits,
    OwnKey,
}

#[derive(Serialize, JsonSchema)]
pub struct SkillInfo {
    pub injected: bool,
    pub count: usize,
    pub source: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OwnSession {
    pub session_id: String,
    pub mtime: u64,
    pub bytes: u64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoredSessions {
    pub root: String,
    pub total: usize,
    pub resumable_total: usize,
    pub skipped_no_cwd: usize,
    pub sessions: Vec<StoredSession>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoredSession {
    pub session_id: String,
    pub title: String,
    pub cwd: String,
    pub project: String,
    pub bytes: u64,
    pub mtime: u64,
    pub path: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Transcript {
    pub ok: bool,
    pub title: String,
    pub cwd: Option<String>,
    pub bytes: u64,
    pub read_bytes: u64,
    pub tail_only: bool,
    pub skipped_lines: usize,
    pub total: usize,
    pub returned: usize,
    pub redactions: usize,
    pub messages: Vec<StoredMessage>,
}

#[derive(Serialize, JsonSchema)]
pub struct StoredMessage {
    pub role: Role,
    pub text: String,
    pub at: Option<u64>,
    pub kind: MessageKind,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MessageKind {
    Message,
    Tool,
}

/// A server-sent event of a turn. `type` is also the event's name.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    Start {
        turn: String,
        profile: String,
        cwd: String,
        model: String,
        resumed_wb_session: Option<String>,
        /// Both WorkBuddy's conversation and its copy had grown, so it goes on in a new copy.
        imported_anew: bool,
        skills_injected: usize,
        argv_echo: Vec<String>,
    },
    Session {
        session_id: String,
    },
    Delta {
        text: String,
    },
    /// How many more characters the model has thought.
    Thinking {
        chars: usize,
    },
    Stderr {
        text: String,
    },
    Tool {
        id: String,
        name: String,
        summary: String,
        status: ToolStatus,
    },
    Done(Done),
    Error {
        message: String,
    },
    /// The last event of a headless turn.
    Exit {
        code: i32,
        stopped: Option<Stopped>,
    },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ToolStatus {
    Running,
    Ok,
    Error,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Done {
    pub session_id: Option<String>,
    pub profile: String,
    pub is_error: bool,
    pub subtype: String,
    pub result: String,
    pub errors: Vec<String>,
    /// The engine's counts, such as `input_tokens` and `output_tokens`.
    pub usage: Value,
    pub duration_ms: u64,
    pub redactions: usize,
    pub reasoning_chars: usize,
    pub skipped_lines: usize,
}

/// Why a turn ended, if the engine did not end it.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stopped {
    /// The app's reply has not changed for a while.
    Idle,
    Stop,
    Disconnect,
    Timeout,
    Unload,
    Error,
}

/// Like [`Event`], for a turn in the app. `done` is the last.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum AppEvent {
    Start {
        turn: String,
    },
    Window {
        hidden: bool,
    },
    Model {
        name: String,
    },
    NewTask,
    Opened {
        title: String,
    },
    Sent,
    /// Our message shows in the app.
    Anchor,
    Delta {
        text: String,
    },
    Replace {
        text: String,
    },
    Error {
        message: String,
    },
    Done {
        ok: bool,
        text: String,
        html: Option<String>,
        duration_ms: u64,
        stopped: Stopped,
        redactions: usize,
    },
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppState {
    /// The app's window is minimised or covered, and draws nothing.
    pub hidden: bool,
    pub has_editor: bool,
    pub has_draft: bool,
    pub model: Option<String>,
    pub conversation: Option<String>,
    pub message_count: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppStatus {
    pub ok: bool,
    pub reachable: bool,
    pub port: u16,
    #[serde(flatten)]
    pub state: AppState,
}

#[derive(Serialize, JsonSchema)]
pub struct AppSessions {
    pub ok: bool,
    pub sessions: Vec<Card>,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
pub struct Card {
    pub index: usize,
    pub title: String,
    pub selected: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppMessages {
    pub ok: bool,
    /// Always true: the app draws only the messages near the view, and no others can be read.
    pub rendered_only: bool,
    pub total: usize,
    pub redactions: usize,
    pub messages: Vec<AppMessage>,
}

#[derive(Serialize, JsonSchema)]
pub struct AppMessage {
    pub role: Role,
    pub text: String,
    /// From the route `rich`. It has only the tags of plain writing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub html: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct AppModels {
    pub ok: bool,
    pub current: Option<String>,
    pub models: Vec<AppModel>,
}

#[derive(Serialize, JsonSchema)]
pub struct AppModel {
    pub name: String,
    /// Of the credits that it spends.
    pub multiplier: Option<f64>,
    pub badge: Option<String>,
}

#[test]
fn the_schema_of_the_routes_is_current() {
    /// What the page reads.
    #[derive(JsonSchema)]
    #[expect(dead_code)]
    struct Answers {
        info: Info,
        stored: StoredSessions,
        transcript: Transcript,
        event: Event,
        app_event: AppEvent,
        app_status: AppStatus,
        app_sessions: AppSessions,
        app_messages: AppMessages,
        app_models: AppModels,
    }
    xtask::assert_schema_is_current::<Answers>("client-ui/src/wb-chat/api/schema.json");
}
