//! One cell: its text in the file, and what is read from that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Frame;
use super::output::{Output, Outputs};
use super::raw::{Fields, Style, joined, lines};

const DEPTH: usize = 2;
const MAGICS: [&str; 3] = ["%%bash", "%%sh", "%%script bash"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CellType {
    #[default]
    #[serde(alias = "py", alias = "python", alias = "ipython", alias = "jupyter")]
    Code,
    #[serde(alias = "md", alias = "mdown", alias = "mkdn")]
    Markdown,
    #[serde(alias = "text", alias = "plain")]
    Raw,
    #[serde(
        alias = "sh",
        alias = "shell",
        alias = "zsh",
        alias = "console",
        alias = "cmd",
        alias = "powershell",
        alias = "pwsh"
    )]
    Bash,
}

impl CellType {
    pub fn runs(self) -> bool {
        matches!(self, Self::Code | Self::Bash)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Idle,
    Queued,
    Running,
    Ok,
    Error,
    Cancelled,
}

impl Status {
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cell {
    pub id: String,
    pub cell_type: CellType,
    pub source: String,
    pub version: u64,
    pub status: Status,
    pub exec_count: Option<u64>,
    pub duration_ms: Option<u64>,
    /// Its source has changed since its outputs were made.
    pub stale: bool,
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub attachments: Option<Value>,
    #[schemars(with = "Vec<Output>")]
    pub outputs: Outputs,
    /// What stood before it in the file.
    #[serde(skip)]
    pub gap: Option<String>,
    /// Counts its starts, so that late output finds out whether it still belongs here.
    #[serde(skip)]
    pub starts: u64,
    #[serde(skip)]
    pub metadata: Value,
    /// A shell cell's hidden first line.
    #[serde(skip)]
    magic: Option<String>,
    #[serde(skip)]
    text: String,
}

impl Cell {
    pub fn new(id: String, cell_type: CellType, source: String, frame: &Frame) -> Self {
        let text = frame.style.patch(
            r#"{"metadata": {}}"#,
            DEPTH,
            &[("id", frame.has_ids.then(|| json!(id).to_string()))],
        );
        let mut cell = Self { id, text, cell_type: CellType::Raw, version: 1, ..Self::default() };
        cell.change(source, cell_type, &frame.style);
        cell
    }

    /// The error ends a sentence.
    pub fn read(text: String) -> Result<Self, &'static str> {
        let fields: Fields = serde_json::from_str(&text).map_err(|_| "is no object")?;
        let field = |key: &str| {
            fields
                .get(key)
                .and_then(|it| serde_json::from_str::<Value>(it.get()).ok())
                .unwrap_or_default()
        };
        let mut source = joined(&field("source")).ok_or("has no readable source")?;
        let first = source
            .split_inclusive('\n')
            .next()
            .filter(|line| MAGICS.contains(&line.trim_end()))
            .map(String::from);
        let (cell_type, magic) = match field("cell_type").as_str().ok_or("has no type")? {
            "code" => (if first.is_some() { CellType::Bash } else { CellType::Code }, first),
            "markdown" => (CellType::Markdown, None),
            _ => (CellType::Raw, None),
        };
        source.drain(..magic.as_ref().map_or(0, String::len));
        let outputs: Vec<&RawValue> = fields
            .get("outputs")
            .and_then(|it| serde_json::from_str(it.get()).ok())
            .unwrap_or_default();
        let outputs =
            Outputs::read(outputs.iter().filter_map(|it| serde_json::from_str(it.get()).ok()));
        let (id, exec_count) =
            (field("id").as_str().unwrap_or_default().into(), field("execution_count").as_u64());
        let (attachments, metadata) =
            (Some(field("attachments")).filter(Value::is_object), field("metadata"));
        Ok(Self {
            id,
            cell_type,
            source,
            version: 1,
            exec_count,
            attachments,
            outputs,
            metadata,
            magic,
            text,
            ..Self::default()
        })
    }

    /// The format allows outputs only in a cell that runs, and attachments only in the others.
    pub fn change(&mut self, source: String, cell_type: CellType, style: &Style) {
        let written = |value: Value| Some(style.write(&value, DEPTH + 1));
        let magic =
            self.magic.take().map(|line| if line.ends_with('\n') { line } else { line + "\n" });
        self.magic =
            (cell_type == CellType::Bash).then(|| magic.unwrap_or(format!("{}\n", MAGICS[0])));
        let stored_type = if cell_type.runs() { json!("code") } else { json!(cell_type) };
        let stored = lines(&format!("{}{source}", self.magic.as_deref().unwrap_or_default()));
        let mut changes = vec![("cell_type", written(stored_type)), ("source", written(stored))];
        if cell_type.runs() != self.cell_type.runs() {
            let empty = |value| written(value).filter(|_| cell_type.runs());
            changes.extend([
                ("execution_count", empty(Value::Null)),
                ("outputs", empty(json!([]))),
                ("attachments", None),
            ]);
            (self.exec_count, self.outputs, self.attachments, self.status) = Default::default();
        }
        self.text = style.patch(&self.text, DEPTH, &changes);
        (self.source, self.cell_type, self.stale) =
            (source, cell_type, !self.outputs.blocks.is_empty() || self.status == Status::Running);
    }

    pub fn attach(&mut self, attachments: Option<Value>, style: &Style) {
        let Some(Value::Object(mut all)) = attachments.filter(|_| !self.cell_type.runs()) else {
            return;
        };
        all.extend(
            self.attachments
                .iter()
                .filter_map(Value::as_object)
                .flatten()
                .map(|(name, it)| (name.clone(), it.clone())),
        );
        let written = style.write(self.attachments.insert(all.into()), DEPTH + 1);
        self.text = style.patch(&self.text, DEPTH, &[("attachments", Some(written))]);
    }

    pub fn clear(&mut self) {
        self.outputs.clear();
        (self.exec_count, self.duration_ms, self.stale) = (None, None, false);
    }

    /// As it stands in the file.
    pub fn text(&mut self, style: &Style) -> &str {
        if std::mem::take(&mut self.outputs.is_changed) && self.cell_type.runs() {
            let outputs = self.outputs.blocks.iter().map(|it| it.stored(self.exec_count)).collect();
            let changes = [("execution_count", json!(self.exec_count)), ("outputs", outputs)];
            self.text = style.patch(
                &self.text,
                DEPTH,
                &changes.map(|(key, value)| (key, Some(style.write(&value, DEPTH + 1)))),
            );
        }
        &self.text
    }

    pub fn expects_error(&self) -> bool {
        self.metadata["tags"]
            .as_array()
            .is_some_and(|tags| tags.iter().any(|tag| tag == "raises-exception"))
    }
}
