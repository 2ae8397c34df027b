//! Reads the lines of a conversation. A file may have hundreds of MB, so only its two ends are read.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use dsh_wasm_sdk::text::cut;
use dsh_wasm_sdk::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use super::Original;
use crate::mask::mask;
use crate::settings::Settings;

const TITLE_TAIL_BYTES: u64 = 64 << 10;
const MAX_TITLE_CHARS: usize = 80;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    #[serde(rename = "type")]
    pub kind: String,
    pub role: Option<String>,
    content: Value,
    pub timestamp: Value,
    cwd: Option<String>,
    ai_title: Option<String>,
    pub name: Option<String>,
    pub arguments: Value,
    pub output: Value,
}

impl Line {
    /// Of a user's message, only what they typed.
    pub fn text(&self) -> String {
        let parts =
            self.content.as_array().map_or(std::slice::from_ref(&self.content), Vec::as_slice);
        let texts = parts.iter().filter_map(|part| part.as_str().or(part["text"].as_str()));
        let text = texts.collect::<Vec<_>>().join("\n");
        if self.is_question() { typed(&text) } else { text }.trim().into()
    }

    fn is_question(&self) -> bool {
        self.kind == "message" && self.role.as_deref() == Some("user")
    }
}

fn typed(text: &str) -> String {
    let query =
        text.split_once("<user_query>").and_then(|(_, rest)| rest.rsplit_once("</user_query>"));
    if let Some((query, _)) = query {
        return query.into();
    }
    let mut parts = text.split("<system-reminder");
    let before = parts.next().unwrap_or_default();
    [before]
        .into_iter()
        .chain(parts.filter_map(|it| Some(it.split_once("</system-reminder>")?.1)))
        .collect()
}

/// `None` is a line that cannot be read.
fn parse(reader: impl BufRead) -> impl Iterator<Item = Option<Line>> {
    let lines =
        reader.split(b'\n').map_while(io::Result::ok).filter(|line| !line.trim_ascii().is_empty());
    lines.map(|line| {
        serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line)).ok()
    })
}

impl Original {
    fn head(&self, settings: &Settings) -> impl Iterator<Item = Line> + use<> {
        let bytes = settings.session_head_bytes;
        File::open(&self.file)
            .into_iter()
            .flat_map(move |file| parse(BufReader::new(file.take(bytes))).flatten())
    }

    /// The whole lines in the last `bytes`.
    pub(super) fn tail(
        &self,
        bytes: u64,
    ) -> io::Result<impl Iterator<Item = Option<Line>> + use<>> {
        let (mut file, start) = (File::open(&self.file)?, self.bytes.checked_sub(bytes + 1));
        file.seek(SeekFrom::Start(start.unwrap_or(0)))?;
        let mut reader = BufReader::with_capacity(64 << 10, file.take(bytes + 1));
        if start.is_some() {
            reader.skip_until(b'\n')?;
        }
        Ok(parse(reader))
    }

    pub fn cwd(&self, settings: &Settings) -> Result<String> {
        let cwd = self.head(settings).find_map(|line| line.cwd.filter(|it| !it.is_empty()));
        cwd.ok_or_else(|| {
            Error::invalid(
                "This conversation names no folder, so it cannot be continued. Start a new one.",
            )
        })
    }

    /// The last title, or else the first question.
    pub(super) fn title(&self, settings: &Settings) -> String {
        let titled = |line: Line| line.ai_title.filter(|it| !it.trim().is_empty());
        let newest =
            self.tail(TITLE_TAIL_BYTES).into_iter().flatten().flatten().filter_map(titled).last();
        let question = || {
            self.head(settings)
                .filter(Line::is_question)
                .map(|it| it.text())
                .find(|it| !it.is_empty())
        };
        let title =
            newest.or_else(|| self.head(settings).filter_map(titled).last()).or_else(question);
        cut(&mask(title.as_ref().unwrap_or(&self.id)), MAX_TITLE_CHARS)
    }
}

#[test]
fn a_question_loses_what_the_app_put_around_it() {
    assert_eq!(typed("<system-reminder>a</system-reminder><user_query>b</user_query>c"), "b");
    assert_eq!(typed("a<system-reminder id=\"1\">b</system-reminder>c<system-reminder>d"), "ac");
}
