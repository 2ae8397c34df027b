//! `comfyui_media`.

use dsh_wasm_sdk::text::cut;
use dsh_wasm_sdk::{Call, Effects, Error, Output, Result, SharedFile, Tool, bail, stamp};
use serde_json::{Value, json};

use super::deliver::{self, MAX_PICTURES};
use super::{RUN_TIME_LIMIT, next_page, page};
use crate::assets::{Asset, Search};
use crate::inputs::form::Origin;
use crate::inputs::uploads;
use crate::media::{File, Media};
use crate::{Comfy, picture};

const RUNS_PAGE: usize = 20;
const INPUTS_PAGE: usize = 100;
const FILES_PER_RUN: usize = 8;
const MAX_PASSED: usize = 6;
const MAX_PROMPT_CHARS: usize = 160;

const DESCRIPTION: &str = "ComfyUI's files. list: earlier runs, newest first, or with inputs the uploaded \
files. view: look at name. save: copy name into the workspace. upload: send a workspace file; a run does that itself.";

#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    List,
    View,
    Upload,
    Save,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    action: Action,
    /// A file's name, path or link from a result, or a job's id.
    name: Option<String>,
    /// save: a new file or a folder.
    to: Option<String>,
    file: Option<String>,
    subfolder: Option<String>,
    /// Words of the prompt.
    query: Option<String>,
    workflow: Option<String>,
    /// YYYY-MM-DD
    since: Option<String>,
    until: Option<String>,
    inputs: Option<bool>,
    offset: Option<usize>,
}

pub fn tool() -> Tool<Comfy> {
    Tool::new("comfyui_media", "Use files", media)
        .description(DESCRIPTION)
        .effects(Effects::OPEN_WORLD)
        .time_limit(RUN_TIME_LIMIT)
}

async fn media(comfy: &Comfy, arguments: Arguments, call: &Call) -> Result<Output> {
    let Arguments {
        action,
        name,
        to,
        file,
        subfolder,
        query,
        workflow,
        since,
        until,
        inputs,
        offset,
    } = arguments;
    let (offset, named) = (offset.unwrap_or_default(), name.or(file.clone()));
    match action {
        Action::List if inputs == Some(true) => {
            list_inputs(comfy, &query.unwrap_or_default(), offset).await
        }
        Action::List => list(comfy, &Search { query, workflow, since, until }, offset).await,
        Action::View => match (files(comfy, named.clone()).await, named) {
            (Err(error), Some(path)) => view_in_workspace(&path, call).await.ok_or(error)?,
            (files, _) => view(comfy, files?, offset, call).await,
        },
        Action::Upload => {
            let Some(path) = file.or(named) else {
                bail!("upload needs file, a path in the workspace.")
            };
            let bytes = call.read_file(&path, uploads::MAX_BYTES as u64).await?;
            let name = comfy
                .upload(Origin::File { path, subfolder: subfolder.unwrap_or_default() }, bytes)
                .await?
                .name();
            Output::text(format!("ComfyUI has it. A loader takes it as: {name}"))
                .structured(&json!({"action": "upload", "name": name}))
        }
        Action::Save => {
            let Some(to) = to else {
                bail!("save needs to: a new file or a folder in the workspace, or \".\".")
            };
            let (mut files, mut paths, mut heading) =
                (files(comfy, named).await?, Vec::new(), "Saved:");
            if files[0].area == "output" {
                files.retain(|file| file.area == "output");
            }
            for file in files {
                let shared =
                    SharedFile { route: file.route(), name: file.filename.clone(), content: None };
                let path = call.save_file(&to, shared).await?;
                if ![&file.filename, &File::from_name(&to.replace('\\', "/")).filename]
                    .iter()
                    .any(|name| !name.is_empty() && path.ends_with(*name))
                {
                    heading = "Saved under another name, because nothing is replaced:";
                }
                paths.push(path);
            }
            let shown = page(&paths, 0, crate::runs::MAX_LISTED).0;
            Output::text(crate::runs::bullets(heading, &paths)).structured(
                &json!({"action": "save", "path": paths[0], "paths": shown, "total": paths.len()}),
            )
        }
    }
}

/// At least one.
async fn files(comfy: &Comfy, name: Option<String>) -> Result<Vec<File>> {
    let Some(name) = name else {
        bail!("This action needs name, which a run's result and the action list give.")
    };
    let files = comfy.files_called(name.trim()).await?;
    if files.is_empty() {
        comfy.server().version().await?;
        bail!(
            "{name} is neither a file nor a job that has files. The action list gives their names."
        );
    }
    Ok(files)
}

async fn view(comfy: &Comfy, files: Vec<File>, offset: usize, call: &Call) -> Result<Output> {
    let (shown, more) =
        page(&files, offset, if call.saves_files() { files.len() } else { MAX_PICTURES });
    let media = shown
        .iter()
        .zip(offset..)
        .map(|(file, index)| Media::new(file.clone(), "", index, Default::default()));
    let mut delivered = deliver::deliver(
        &comfy.tracker(),
        &Vec::from_iter(media),
        &[String::new()],
        MAX_PICTURES,
        call,
    )
    .await;
    if let Some(error) = delivered
        .iter()
        .map(|item| item.error.clone())
        .collect::<Option<Vec<_>>>()
        .and_then(|mut it| it.pop())
    {
        return Err(Error::new(error));
    }
    let (pictures, notes) = deliver::take_pictures(&mut delivered);
    let lines: Vec<_> =
        delivered.iter().map(ToString::to_string).chain(notes).chain(more).collect();
    let output = Output::text(lines.join("\n"))
        .structured(&json!({"action": "view", "total": files.len(), "media": delivered}))?;
    Ok(pictures
        .into_iter()
        .fold(output, |output, (mime_type, bytes)| output.image(mime_type, bytes)))
}

/// `None` if there is no such picture.
async fn view_in_workspace(path: &str, call: &Call) -> Option<Result<Output>> {
    File::from_name(path).mime_type().filter(|it| picture::is_readable(it))?;
    let bytes = call.read_file(path, uploads::MAX_BYTES as u64).await.ok()?;
    let shown = picture::SCALE.run(&picture::MAX_SIDE, bytes).await;
    Some(shown.map(|((), jpeg)| {
        Output::text(format!("image: {path}")).image("image/jpeg", jpeg.to_vec())
    }))
}

async fn list(comfy: &Comfy, search: &Search, offset: usize) -> Result<Output> {
    comfy.tracker().catch_up_index().await;
    let (assets, total) = comfy.assets.find(search, offset, RUNS_PAGE)?;
    let (texts, values): (Vec<_>, Vec<_>) = assets.iter().map(describe).unzip();
    let more = next_page(total, offset, assets.len());
    let heading =
        format!("{total} runs. comfyui_job reruns one, and gives all its files with status.");
    let lines: Vec<_> = [heading]
        .into_iter()
        .chain(texts)
        .chain(more.clone())
        .chain(comfy.unimported.clone())
        .collect();
    Output::text(lines.join("\n"))
        .structured(&json!({"action": "list", "total": total, "assets": values, "hint": more}))
}

fn describe(asset: &Asset) -> (String, Value) {
    let Asset { prompt_id, ts, workflow_name, workflow_id, .. } = asset;
    let prompt = asset
        .parameters
        .get("prompt")
        .and_then(Value::as_str)
        .map(|text| cut(text, MAX_PROMPT_CHARS));
    let (seed, shown) =
        (asset.seeds.first().map(|seed| &seed.value), page(&asset.media, 0, FILES_PER_RUN).0);
    let time = stamp::local(stamp::from_iso(ts).unwrap_or_default(), stamp::offset_ms())[..16]
        .replace('T', " ");
    let passed = asset
        .passed
        .iter()
        .filter(|name| !["prompt", "seed"].contains(&name.as_str()))
        .take(MAX_PASSED);
    let passed: Vec<_> = passed
        .filter_map(|name| {
            Some(format!("{name}={}", cut(&asset.parameters.get(name)?.to_string(), 60)))
        })
        .collect();
    let mut text =
        format!("- job {prompt_id}, {time}, {}", workflow_name.as_deref().unwrap_or("unnamed"));
    text.extend(seed.map(|seed| format!(", seed {seed}")));
    text.extend(passed.iter().map(|value| format!(", {value}")));
    text.extend(prompt.iter().map(|prompt| format!(": {prompt}")));
    text.extend(
        shown.iter().map(|media| format!("\n  {}: {}", media.kind.name(), media.file.name())),
    );
    text.extend(
        (shown.len() < asset.media.len())
            .then(|| format!("\n  and {} more", asset.media.len() - shown.len())),
    );
    let media: Vec<_> =
        shown.iter().map(|it| json!({"name": it.file.name(), "kind": it.kind})).collect();
    let value = json!({
        "promptId": prompt_id, "ts": ts, "workflowName": workflow_name, "workflowId": workflow_id, "prompt": prompt,
        "seed": seed, "passed": passed, "files": asset.media.len(), "media": media,
    });
    (text, value)
}

async fn list_inputs(comfy: &Comfy, query: &str, offset: usize) -> Result<Output> {
    let (mut files, query) = (comfy.imported_files().await?, query.to_lowercase());
    files.retain(|file| {
        query.split_whitespace().all(|word| file.name.to_lowercase().contains(word))
    });
    let (shown, more) = page(&files, offset, INPUTS_PAGE);
    let lines = shown.iter().map(|file| format!("{}: {}", file.kind.name(), file.name));
    let lines: Vec<_> = [format!("{} input files.", files.len())]
        .into_iter()
        .chain(lines)
        .chain(more.clone())
        .collect();
    Output::text(lines.join("\n"))
        .structured(&json!({"action": "list", "total": files.len(), "files": shown, "hint": more}))
}
