//! What pages are told of.

/// Only the newest of each of these matters.
pub const PASSING: &[&str] = &["progress", "preview", "queue", "server"];

#[derive(serde::Serialize, schemars::JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Event {
    /// The reader must load everything afresh.
    #[expect(dead_code, reason = "the SDK sends it, and the page's types need it")]
    Reset,
    Server {
        connected: bool,
    },
    Queue {
        remaining: Option<u64>,
    },
    Run {
        prompt_id: String,
        workflow_id: Option<String>,
        workflow_name: String,
        status: &'static str,
        error: Option<String>,
    },
    Progress {
        prompt_id: String,
        node: Option<String>,
        value: Option<u64>,
        max: Option<u64>,
    },
    Preview {
        prompt_id: String,
        url: String,
    },
    Assets {
        change: &'static str,
        prompt_id: String,
    },
    Library,
    LoadArea,
    Jobs,
    Pack {
        slug: String,
    },
}
