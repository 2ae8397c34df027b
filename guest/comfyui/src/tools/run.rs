//! `comfyui_run`.

use comfyui_graph::{Object, Prompt};
use dsh_wasm_sdk::{Call, Effects, Error, Output, Result, Tool, bail};

use super::wait::{self, Mode};
use super::{Inputs, RUN_TIME_LIMIT};
use crate::Comfy;
use crate::runs::Draft;
use crate::templates::Template;

const MAX_FILE_BYTES: u64 = 80 << 20;

const DESCRIPTION: &str = "Run a ComfyUI workflow and get its pictures, files, texts and seeds. \
Give exactly one of template, file and workflow. Use mode async for video and audio. \
Template nodes for inputs: txt2img has 6 text (prompt), 7 text (negative), 5 width/height/batch_size, \
3 seed/steps/cfg/sampler_name/scheduler/denoise, 4 ckpt_name. \
img2img has 10 image (a file on the server) in place of 5. \
video (Wan 2.1) has 13 text, 18 text (negative), 14 width/height/length, 15 seed/steps/cfg, 19 fps, \
10 unet_name, 11 clip_name, 12 vae_name. Their seeds are random unless given.";

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// A built-in workflow.
    template: Option<Template>,
    /// Path of a workflow file in the workspace.
    file: Option<String>,
    /// An API prompt: {"<node id>": {class_type, inputs}}.
    workflow: Option<Object>,
    /// Values to set, by node id: {"6": {"text": "a fox"}}.
    inputs: Option<Inputs>,
    /// sync (default) waits for the result; async answers with the promptId, for comfyui_job.
    mode: Option<Mode>,
    /// How long to wait. The job goes on afterwards.
    #[schemars(range(min = 5000, max = 3_600_000))]
    timeout_ms: Option<u64>,
}

pub fn tool() -> Tool<Comfy> {
    Tool::new("comfyui_run", "Run a workflow", run)
        .description(DESCRIPTION)
        .effects(Effects::OPEN_WORLD)
        .time_limit(RUN_TIME_LIMIT)
}

async fn run(comfy: &Comfy, arguments: Arguments, call: &Call) -> Result<Output> {
    let Arguments { template, file, workflow, inputs, mode, timeout_ms } = arguments;
    let prompt = match (template, file, workflow) {
        (Some(template), None, None) => template.prompt(dsh_wasm_sdk::random() as u32),
        (None, Some(path), None) => read(&path, call).await?,
        (None, None, Some(workflow)) => Prompt::from_value(workflow.into()).map_err(Error::new)?,
        _ => bail!("Give exactly one of template, file and workflow."),
    };
    let name = format!("comfyui {}", template.map_or("custom workflow", Template::name));
    let overrides = inputs.into_iter().flatten().collect();
    let draft = Draft { name, source: "tool", prompt, canvas: None, template, overrides };
    wait::launch(&comfy.tracker(), draft, mode, timeout_ms, call).await
}

async fn read(path: &str, call: &Call) -> Result<Prompt> {
    let value = match comfyui_graph::json::parse(&call.read_file(path, MAX_FILE_BYTES).await?) {
        Ok(value) => value,
        Err(error) => {
            bail!("{path} is not valid JSON: {error}. Export the workflow from ComfyUI again.")
        }
    };
    Prompt::from_value(value).map_err(|error| Error::new(format!("{path}: {error}")))
}
