//! The few words that the plugin writes into a user's library, in the language of the page.

use dsh_wasm_sdk::http::{Request, header};

const LABELS: &[(&str, &str)] = &[
    ("Prompt", "提示词"),
    ("Negative prompt", "负面提示词"),
    ("Seed", "随机种子"),
    ("Width", "宽度"),
    ("Height", "高度"),
    ("Steps", "采样步数"),
    ("Duration", "时长"),
    ("Aspect ratio", "宽高比"),
    ("Size", "尺寸"),
    ("Image", "图片"),
    ("Video", "视频"),
    ("Audio", "音频"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Chinese,
    English,
}

impl Language {
    /// By `lang` in the query, else by the browser. A program that names none gets Chinese.
    pub fn of(request: &Request) -> Self {
        let mut query = request.uri().query().unwrap_or_default().split('&');
        let accepted =
            request.headers().get(header::ACCEPT_LANGUAGE).and_then(|it| it.to_str().ok());
        match query.find_map(|pair| pair.strip_prefix("lang=")).or(accepted) {
            Some(tag) if !tag.starts_with("zh") && tag != "*" => Self::English,
            _ => Self::Chinese,
        }
    }

    pub fn pick<T>(self, chinese: T, english: T) -> T {
        if self == Self::Chinese { chinese } else { english }
    }

    /// A recognised parameter's label. An author's own stays as it is.
    pub fn label(self, english: &str) -> &str {
        let known = LABELS.iter().find(|(label, _)| *label == english);
        known.map_or(english, |&(english, chinese)| self.pick(chinese, english))
    }
}
