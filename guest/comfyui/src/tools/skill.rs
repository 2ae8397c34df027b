//! `comfyui_skill`, and the action `skill` of `comfyui_workflow`.

use dsh_wasm_sdk::text::cut;
use dsh_wasm_sdk::{Audience, Call, Effects, Error, Output, Result, SharedFile, Tool};
use serde_json::json;

use super::{page, part};
use crate::language::Language;
use crate::library::Entry;
use crate::packs::document::Document;
use crate::packs::{Pack, PackPath};
use crate::{Comfy, picture};

const FILES_PAGE: usize = 100;

const DESCRIPTION: &str = "Read and keep a library workflow's skill pack: SKILL.md and files in one level of \
directories. enable starts a pack, with content as its first note. Add what you have verified with append; \
do not rewrite the user's text. require makes reading it a condition of running.";

#[derive(Clone, Copy, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    List,
    Read,
    Write,
    Append,
    Mkdir,
    Rename,
    Delete,
    Enable,
    Require,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    action: Action,
    /// Its id or name.
    workflow_id: String,
    /// SKILL.md (default) or <directory>/<file>.
    path: Option<String>,
    content: Option<String>,
    /// One line for lists.
    summary: Option<String>,
    to: Option<String>,
    /// For mkdir.
    name: Option<String>,
    required: Option<bool>,
    offset: Option<usize>,
}

pub fn tool() -> Tool<Comfy> {
    Tool::new("comfyui_skill", "Use a skill pack", skill)
        .description(DESCRIPTION)
        .effects(Effects::DESTRUCTIVE)
}

fn needed<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| Error::new(format!("This action needs {name}.")))
}

async fn skill(comfy: &Comfy, arguments: Arguments, call: &Call) -> Result<Output> {
    let Arguments { action, workflow_id, path, content, summary, to, name, required, offset } =
        arguments;
    let (mut entry, offset, summary) =
        (comfy.library.find(&workflow_id)?, offset.unwrap_or_default(), summary.as_deref());
    if action == Action::Enable {
        entry = comfy.enable_pack(&entry, content.is_none().then_some(Language::English))?;
    }
    let (pack, main) = (comfy.packs.of(&entry)?, PackPath::main());
    let path = || path.as_deref().map_or(Ok(PackPath::main()), PackPath::parse);
    let changed = match action {
        Action::Read => return read(comfy, &entry, &pack, &path()?, offset, call).await,
        Action::List => None,
        Action::Enable => match content {
            Some(content) if !pack.text(&main).is_ok_and(|text| text.contains(content.trim())) => {
                pack.append(&main, &content, summary).map(|()| Some(main.to_string()))?
            }
            _ => None,
        },
        Action::Require => {
            entry = comfy.require_pack(&entry, needed(required, "required")?)?;
            None
        }
        Action::Write => pack
            .write(&path()?, &needed(content, "content")?, summary)
            .and(path())?
            .to_string()
            .into(),
        Action::Append => pack
            .append(&path()?, &needed(content, "content")?, summary)
            .and(path())?
            .to_string()
            .into(),
        Action::Delete => pack.delete(&path()?).and(path())?.to_string().into(),
        Action::Mkdir => pack.make_directory(&needed(name, "name")?)?.into(),
        Action::Rename => pack.rename(&path()?, &needed(to, "to")?)?.to_string().into(),
    };

    let (paths, dirs) = pack.names()?;
    let ((shown, more), summary) = (page(&paths, offset, FILES_PAGE), cut(&pack.summary(), 200));
    let (files, dirs) = (pack.describe(shown.to_vec()), page(&dirs, 0, FILES_PAGE).0);
    let gate = if entry.require_skill { ", and must be read before a run" } else { "" };
    let mut lines = Vec::from_iter(changed.iter().map(|path| format!("Done: {path}.")));
    lines.push(format!(
        "The pack of {} has {} file{} in {}{gate}: {summary}",
        entry.name,
        paths.len(),
        if paths.len() == 1 { "" } else { "s" },
        pack.shown
    ));
    if action == Action::List {
        lines.extend(files.iter().map(|file| format!("{} ({} bytes)", file.path, file.size)));
        lines.extend(
            dirs.iter()
                .filter(|dir| paths.iter().all(|it| it.directory() != Some(dir)))
                .map(|dir| format!("{dir}/")),
        );
        lines.extend(more);
    }
    let mut result = json!({
        "action": action, "workflowId": entry.id, "workflowName": entry.name, "dir": pack.shown, "summary": summary,
        "required": entry.require_skill, "total": paths.len(), "files": files, "dirs": dirs,
    });
    changed.into_iter().for_each(|path| result["path"] = path.into());
    Output::text(lines.join("\n")).structured(&result)
}

async fn read(
    comfy: &Comfy,
    entry: &Entry,
    pack: &Pack,
    path: &PackPath,
    offset: usize,
    call: &Call,
) -> Result<Output> {
    let mut result = json!({"action": "read", "workflowId": entry.id, "workflowName": entry.name, "path": path, "content": "", "truncated": false});
    if picture::is_readable(path.mime_type()) {
        let bytes = pack.bytes(path)?;
        let route = format!(
            "/workflows/skill/raw?{}",
            serde_urlencoded::to_string([("id", &*entry.id), ("path", path.as_str())])?
        );
        let location = call
            .share(SharedFile { name: path.to_string(), route, content: Some(bytes.clone()) })
            .await?;
        let place = location.path.or(location.url).unwrap_or_default();
        result["location"] = place.as_str().into();
        let output = Output::text(format!("image: {place}")).structured(&result)?;
        if call.audience() == Audience::Person {
            return Ok(output);
        }
        let (mime_type, bytes) = picture::for_model(bytes).await?;
        return Ok(output.image(mime_type, bytes));
    }
    let (content, more) = part(&pack.text(path)?, offset);
    if path.is_main() {
        comfy.packs.mark_read(entry, call);
    }
    (result["content"], result["truncated"]) = (content.as_str().into(), more.is_some().into());
    Output::text([content].into_iter().chain(more).collect::<Vec<_>>().join("\n"))
        .structured(&result)
}

/// The body of `SKILL.md` and the names of the other files. It opens the gate.
pub fn disclose(comfy: &Comfy, entry: &Entry, call: &Call) -> Result<Output> {
    let pack = comfy.packs.of(entry)?;
    let (paths, _) = pack.names()?;
    let text = if paths.first().is_some_and(PackPath::is_main) {
        pack.text(&PackPath::main())?
    } else {
        String::new()
    };
    let document = Document::parse(&text);
    let (body, is_cut) = part(document.body, 0);
    let (files, more) = page(&paths, 0, FILES_PAGE);
    comfy.packs.mark_read(entry, call);

    let name = entry.name.replace('&', "&amp;").replace('"', "&quot;").replace('<', "&lt;");
    let mut lines = vec![
        format!("<skill_content name=\"{name}\">\n<skill_resources>"),
        format!("Directory: {}", pack.shown),
        "Read another file with comfyui_skill, and only when the instructions name it.".into(),
    ];
    lines.extend(files.iter().filter(|path| !path.is_main()).map(PackPath::to_string));
    lines.extend(more.map(|_| "comfyui_skill lists the others.".into()));
    lines.push(format!("</skill_resources>\n<skill_instructions>\n{}", body.trim_end()));
    lines.extend(
        is_cut.map(|_| "(Cut here. comfyui_skill reads the rest of SKILL.md, with offset.)".into()),
    );
    lines.push("</skill_instructions>\n</skill_content>".into());
    let summary = cut(&document.shown_summary(), 200);
    let skill = json!({"workflowName": entry.name, "summary": summary, "body": body, "resourceBase": pack.shown, "files": files});
    Output::text(lines.join("\n"))
        .structured(&json!({"action": "skill", "id": entry.id, "name": entry.name, "skill": skill}))
}
