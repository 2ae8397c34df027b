//! `comfyui_run`.

use comfyui_graph::Object;
use dsh_wasm_sdk::{Call, Effects, Output, Result, Tool};
use serde_json::value::RawValue;

use super::wait::{self, Mode, Options};
use super::{Inputs, RUN_TIME_LIMIT, preview};
use crate::Comfy;
use crate::runs::Values;
use crate::workflow::Given;

const DESCRIPTION: &str = "Run a ComfyUI workflow; get its pictures, files and seeds. Give one of template, \
canvas, file, workflow. Set prompt, negative_prompt, seed, width, steps, image… in parameters; dry_run lists them. \
A loader takes a workspace file or an earlier result's path, link or job id. A list as a value, or count, runs a \
batch with a contact sheet. Use mode async for video and audio. Nodes of txt2img: 4 checkpoint, 5 size, 6 prompt, \
7 negative, 3 sampler; img2img: 10 image for 5; video (Wan 2.1): 10-12 models, 13 prompt, 18 negative, 14 size, \
15 sampler, 19 fps.";

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// txt2img, img2img, video or an official one.
    template: Option<String>,
    /// One saved in ComfyUI, by name.
    canvas: Option<String>,
    /// Workspace JSON, or a file that ComfyUI made.
    file: Option<String>,
    /// A canvas or an API prompt.
    #[schemars(with = "Option<Object>")]
    workflow: Option<Box<RawValue>>,
    /// By parameter or input name, or as <node id>.<input>.
    parameters: Option<Object>,
    /// By node id, then input.
    inputs: Option<Inputs>,
    /// So many runs, with new seeds.
    count: Option<usize>,
    /// Only this flow of a canvas.
    flow: Option<usize>,
    /// Spend the user's money. Ask first.
    allow_paid: Option<bool>,
    dry_run: Option<bool>,
    /// Only give the API prompt.
    convert: Option<bool>,
    mode: Option<Mode>,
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
    let Arguments { template, canvas, file, workflow, mode, timeout_ms, count, .. } = arguments;
    let values = Values {
        parameters: arguments.parameters.unwrap_or_default(),
        overrides: arguments.inputs.into_iter().flatten().collect(),
        flow: arguments.flow,
        allow_paid: arguments.allow_paid == Some(true),
        ..Values::default()
    };
    let (draft, _) =
        Given { template, canvas, file, workflow }.read(values, &comfy.server(), call).await?;
    match (arguments.dry_run, arguments.convert) {
        (_, Some(true)) => preview::convert(&comfy.tracker(), draft, call).await,
        (Some(true), _) => preview::dry_run(comfy, draft, call).await,
        _ => wait::launch(comfy, draft, Options { mode, timeout_ms, count }, call).await,
    }
}
