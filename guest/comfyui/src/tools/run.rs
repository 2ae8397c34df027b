//! `comfyui_run`.

use comfyui_graph::Object;
use dsh_wasm_sdk::{Call, Effects, Output, Result, Tool, bail};
use serde_json::value::RawValue;

use super::wait::{self, Mode};
use super::{Inputs, RUN_TIME_LIMIT, preview};
use crate::runs::{Draft, Values};
use crate::{Comfy, workflow};

const DESCRIPTION: &str = "Run a ComfyUI workflow and get its pictures, files, texts and seeds. \
Give exactly one of template, canvas, file and workflow. Set prompt, negative_prompt, seed, width, steps and \
so on in parameters; dry_run lists a workflow's own. Use mode async for video and audio. \
Built-in templates and their nodes: txt2img has 6 text (prompt), 7 text (negative), 5 width/height/batch_size, \
3 seed/steps/cfg/sampler_name/scheduler/denoise, 4 ckpt_name. \
img2img has 10 image (a file on the server) in place of 5. \
video (Wan 2.1) has 13 text, 18 text (negative), 14 width/height/length, 15 seed/steps/cfg, 19 fps, \
10 unet_name, 11 clip_name, 12 vae_name.";

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// txt2img, img2img, video, or the name of an official template.
    template: Option<String>,
    /// The name of a canvas saved in ComfyUI.
    canvas: Option<String>,
    /// A workspace file: JSON, or a picture, video or sound that ComfyUI made.
    file: Option<String>,
    /// A canvas, or an API prompt: {"<node id>": {class_type, inputs}}.
    #[schemars(with = "Option<Object>")]
    workflow: Option<Box<RawValue>>,
    /// Values by parameter name, or as "<node title or id>.<input>".
    parameters: Option<Object>,
    /// Values by node id: {"6": {"text": "a fox"}}.
    inputs: Option<Inputs>,
    /// Run only this flow of a canvas that has several.
    #[schemars(range(min = 1))]
    flow: Option<usize>,
    /// Let paid API nodes spend the user's money. Ask the user first.
    allow_paid: Option<bool>,
    /// Queue nothing; list the parameters and problems.
    dry_run: Option<bool>,
    /// Queue nothing; give the API prompt, which is long.
    convert: Option<bool>,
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
    let tracker = comfy.tracker();
    const CUSTOM: &str = "custom workflow";
    let (workflow, name, origin) =
        match (arguments.template, arguments.canvas, arguments.file, arguments.workflow) {
            (Some(name), None, None, None) => {
                (workflow::from_template(name.trim(), &tracker.server).await?, name.clone(), name)
            }
            (None, Some(name), None, None) => {
                (workflow::from_saved(&name, &tracker.server).await?, name.clone(), name)
            }
            (None, None, Some(path), None) => {
                (workflow::from_file(&path, call).await?, CUSTOM.into(), path)
            }
            (None, None, None, Some(json)) => {
                let bytes = Box::<str>::from(json).into_boxed_bytes().into();
                (workflow::from_json(bytes, "workflow")?, CUSTOM.into(), "workflow".into())
            }
            _ => bail!("Give exactly one of template, canvas, file and workflow."),
        };
    let values = Values {
        parameters: arguments.parameters.unwrap_or_default(),
        overrides: arguments.inputs.into_iter().flatten().collect(),
        flow: arguments.flow,
        allow_paid: arguments.allow_paid == Some(true),
        keep_seeds: false,
    };
    let draft = Draft { name: format!("comfyui {name}"), source: "tool", workflow, origin, values };
    match (arguments.dry_run, arguments.convert) {
        (_, Some(true)) => preview::convert(&tracker, draft, call).await,
        (Some(true), _) => preview::dry_run(&tracker, &draft).await,
        _ => wait::launch(&tracker, draft, arguments.mode, arguments.timeout_ms, call).await,
    }
}
