//! How the parts of WorkBuddy 5.7.6 are found. Any release may break them, so settings can override each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// CSS selectors. Those that end in `Text` are words that the part shows.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selectors {
    pub window_text: String,
    editor: String,
    placeholder: String,
    send: String,
    message_list: String,
    user_message: String,
    reply: String,
    /// Used where the two before it find nothing.
    any_message: String,
    usage_text: String,
    card: String,
    card_title: String,
    selected_card: String,
    card_list: String,
    more_text: String,
    /// The words of moreText also stand in this.
    tab_button: String,
    new_task_text: String,
    model_button: String,
    model_label_text: String,
    model_list: String,
    /// Rows of the list that are no models.
    pub other_rows_text: Vec<String>,
}

impl Default for Selectors {
    fn default() -> Self {
        Self {
            window_text: "WorkBuddy".into(),
            editor: "[contenteditable]".into(),
            placeholder: "[data-slate-placeholder]".into(),
            send: "button.cr-send-button".into(),
            message_list: ".cr-message-list".into(),
            user_message: ".cr-self-message".into(),
            reply: ".cr-markdown".into(),
            any_message: ".cr-frame__content, .cr-document__virtual-item".into(),
            usage_text: "共消耗".into(),
            card: "div.cb-agent-card".into(),
            card_title: r#"[class*="_title_"]"#.into(),
            selected_card: r#"[class*="_selected_"]"#.into(),
            card_list: ".conversation-list-content".into(),
            more_text: "查看更多".into(),
            tab_button: ".conversation-list-tab-button".into(),
            new_task_text: "新建任务".into(),
            model_button: "button.cr-model-selector__trigger".into(),
            model_label_text: "Select model:".into(),
            model_list: ".cr-model-selector__list".into(),
            other_rows_text: vec!["Max 模式".into(), "配置自定义模型".into()],
        }
    }
}
