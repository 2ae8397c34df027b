//! A cell's outputs, within their limits.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::raw::{joined, lines};

const MAX_BLOCKS: usize = 500;
const MAX_BYTES: usize = 50_000_000;
const MAX_LINES: usize = 200_000;
const CUT: &str = "\n[The output is cut here: a cell keeps 500 blocks, 50 MB and 200,000 lines.]\n";

pub type Bundle = Map<String, Value>;

#[derive(Clone, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Content {
    Stream { name: String, text: String },
    Display { data: Bundle, metadata: Bundle },
    Result { data: Bundle, metadata: Bundle },
    Error { ename: String, evalue: String, traceback: Vec<String> },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    pub out_id: usize,
    #[serde(flatten)]
    pub content: Content,
    #[serde(skip)]
    pub display_id: Option<String>,
}

/// What a page must do to follow.
pub enum Change {
    Cleared,
    /// `erase` is in UTF-16 units.
    Appended {
        block: usize,
        erase: usize,
        text: String,
    },
    Added(usize),
}

#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Outputs {
    pub blocks: Vec<Output>,
    /// Since the cell's text was last written.
    #[serde(skip)]
    pub is_changed: bool,
    /// The next output replaces these.
    #[serde(skip)]
    pub clears_next: bool,
    #[serde(skip)]
    used: Used,
}

#[derive(Default)]
struct Used {
    bytes: usize,
    lines: usize,
    is_cut: bool,
    /// The last text ended in `\r`, so more text replaces its line.
    has_return: bool,
}

impl Content {
    /// From a file's output or a kernel's message, which have the same fields.
    pub fn read(kind: &str, mut fields: Value) -> Option<Self> {
        let text = |key: &str| joined(&fields[key]).unwrap_or_default();
        match kind {
            "stream" => return Some(Self::Stream { name: text("name"), text: text("text") }),
            "error" => {
                let traceback = fields["traceback"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(joined)
                    .collect();
                return Some(Self::Error {
                    ename: text("ename"),
                    evalue: text("evalue"),
                    traceback,
                });
            }
            _ => {}
        }
        let [mut data, metadata]: [Bundle; 2] = ["data", "metadata"]
            .map(|key| serde_json::from_value(fields.get_mut(key)?.take()).ok())
            .map(Option::unwrap_or_default);
        for (_, value) in
            data.iter_mut().filter(|(mime, value)| value.is_array() && !mime.ends_with("json"))
        {
            *value = joined(value).unwrap_or_default().into();
        }
        match kind {
            "execute_result" => Some(Self::Result { data, metadata }),
            "display_data" | "update_display_data" => Some(Self::Display { data, metadata }),
            _ => None,
        }
    }

    pub fn error(ename: &str, evalue: impl Into<String>) -> Self {
        let evalue = evalue.into();
        Self::Error { ename: ename.into(), traceback: vec![format!("{ename}: {evalue}")], evalue }
    }
}

impl Output {
    /// As Jupyter writes it.
    pub fn stored(&self, count: Option<u64>) -> Value {
        let split = |data: &Bundle| {
            let is_text = |mime: &str| {
                mime.starts_with("text/")
                    || mime.ends_with("svg+xml")
                    || mime.ends_with("javascript")
            };
            Value::from_iter(data.iter().map(|(mime, value)| {
                (
                    mime,
                    value.as_str().filter(|_| is_text(mime)).map_or_else(|| value.clone(), lines),
                )
            }))
        };
        let mut stored = match &self.content {
            Content::Stream { name, text } => {
                json!({"name": name, "output_type": "stream", "text": lines(text)})
            }
            Content::Display { data, metadata } => {
                json!({"data": split(data), "metadata": metadata, "output_type": "display_data"})
            }
            Content::Result { data, metadata } => {
                json!({"data": split(data), "execution_count": count, "metadata": metadata, "output_type": "execute_result"})
            }
            Content::Error { ename, evalue, traceback } => {
                json!({"ename": ename, "evalue": evalue, "output_type": "error", "traceback": traceback})
            }
        };
        stored.get_mut("data").and_then(Value::as_object_mut).map(Map::sort_keys);
        stored
    }
}

impl Outputs {
    pub fn read(stored: impl Iterator<Item = Value>) -> Self {
        let contents = stored
            .filter_map(|it| Content::read(&it["output_type"].as_str().map(String::from)?, it));
        let shown = |mut content| {
            if let Content::Stream { text, .. } = &mut content
                && text.contains('\r')
            {
                let written = std::mem::take(text);
                write(text, &written, &mut false);
            }
            content
        };
        Self {
            blocks: contents
                .map(shown)
                .enumerate()
                .map(|(out_id, content)| Output { out_id, content, display_id: None })
                .collect(),
            ..Self::default()
        }
    }

    pub fn last_line(&self) -> &str {
        match self.blocks.last().map(|it| &it.content) {
            Some(Content::Stream { text, .. }) => text.lines().next_back().unwrap_or_default(),
            _ => "",
        }
    }

    pub fn clear(&mut self) {
        *self = Self { is_changed: true, ..Self::default() };
    }

    /// An error is kept even past the limits.
    pub fn add(&mut self, mut content: Content, display_id: Option<String>) -> Vec<Change> {
        let mut changes = Vec::from_iter(self.clears_next.then_some(Change::Cleared));
        if self.clears_next {
            self.clear();
        }
        let (room, is_full) =
            (MAX_BYTES.saturating_sub(self.used.bytes), self.blocks.len() >= MAX_BLOCKS);
        let last = self.blocks.last().map(|it| &it.content);
        let joins = matches!((&content, last), (Content::Stream { name, .. }, Some(Content::Stream { name: other, .. })) if name == other);
        let (mut fits, mut is_whole) = (joins || !is_full, true);
        match &mut content {
            Content::Error { .. } => fits = true,
            _ if self.used.is_cut => return changes,
            Content::Stream { text, .. } => {
                let mut ends = text.match_indices('\n').map(|(at, _)| at + 1);
                let end = (MAX_LINES - self.used.lines)
                    .checked_sub(1)
                    .map_or(0, |last| ends.nth(last).unwrap_or(text.len()));
                let end = text.floor_char_boundary(end.min(room));
                is_whole = end == text.len();
                text.truncate(end);
                self.used.lines += text.matches('\n').count();
            }
            Content::Display { data, .. } | Content::Result { data, .. } => {
                let size: usize = data
                    .values()
                    .map(|it| it.as_str().map_or_else(|| it.to_string().len(), str::len))
                    .sum();
                fits &= size <= room;
                self.used.bytes += size;
            }
        }
        changes.extend(fits.then(|| self.push(content, display_id, joins)));
        if !(fits && is_whole) {
            self.used.is_cut = true;
            changes.push(self.push(
                Content::Stream { name: "stderr".into(), text: CUT.into() },
                None,
                false,
            ));
        }
        changes
    }

    fn push(&mut self, mut content: Content, display_id: Option<String>, joins: bool) -> Change {
        self.is_changed = true;
        let more = if let Content::Stream { text, .. } = &mut content {
            std::mem::take(text)
        } else {
            String::new()
        };
        if !joins {
            self.used.has_return = false;
            self.blocks.push(Output { out_id: self.blocks.len(), content, display_id });
        }
        let block = self.blocks.len() - 1;
        let Content::Stream { text, .. } = &mut self.blocks[block].content else {
            return Change::Added(block);
        };
        let before = text.len();
        let (kept, erase) = write(text, &more, &mut self.used.has_return);
        self.used.bytes = (self.used.bytes + text.len()).saturating_sub(before);
        Change::Appended { block, erase, text: text[kept..].into() }
    }
}

/// Appends as a terminal would. Gives the bytes of `text` that stay, and the UTF-16 units that went.
fn write(text: &mut String, more: &str, has_return: &mut bool) -> (usize, usize) {
    let (mut kept, mut erased) = (text.len(), 0);
    for (index, piece) in more.split('\r').enumerate() {
        *has_return |= index > 0;
        if !piece.is_empty() && std::mem::take(has_return) && !piece.starts_with('\n') {
            let start = text.rfind('\n').map_or(0, |at| at + 1);
            erased += text[start.min(kept)..kept].encode_utf16().count();
            kept = kept.min(start);
            text.truncate(start);
        }
        text.push_str(piece);
    }
    (kept, erased)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn a_page_that_follows_the_changes_has_the_text_however_it_was_cut(pieces in prop::collection::vec("[a😀\r\n]{0,5}", 1..8)) {
            let (mut outputs, mut page, mut whole) = (Outputs::default(), Vec::<u16>::new(), String::new());
            for text in &pieces {
                for change in outputs.add(Content::Stream { name: "stdout".into(), text: text.clone() }, None) {
                    let Change::Appended { erase, text, .. } = change else { unreachable!() };
                    page.truncate(page.len() - erase);
                    page.extend(text.encode_utf16());
                }
            }
            write(&mut whole, &pieces.concat(), &mut false);
            prop_assert_eq!((outputs.blocks.len(), String::from_utf16(&page).unwrap()), (1, whole));
        }
    }
}
