//! `POST /convert`: the prompt that ComfyUI's editor would make of a canvas.

use std::time::Instant;

use comfyui_graph::{Analysis, Definitions, Extraction, Flow, Problem, Prompt, Source};
use dsh_wasm_sdk::http::{Request, Response};
use dsh_wasm_sdk::{Error, Result, routes};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Comfy;
use crate::server::Freshness;
use crate::workflow::{Dice, MAX_JSON_BYTES, now};

#[derive(Deserialize)]
struct Asked<'a> {
    #[serde(borrow)]
    workflow: &'a RawValue,
    /// Also asks for the canvas's flows.
    mode: Option<Extraction>,
}

/// There is a prompt even where it has problems.
#[derive(Serialize)]
pub struct Conversion {
    pub ok: bool,
    pub prompt: Prompt,
    pub warnings: Vec<Problem>,
    pub problems: Vec<Problem>,
    #[serde(flatten)]
    pub extraction: Option<Extracted>,
}

#[derive(Serialize)]
pub struct Extracted {
    analysis: Analysis,
    extracted: Vec<Part>,
}

#[derive(Serialize)]
struct Part {
    flows: Vec<usize>,
    prompt: Prompt,
}

pub async fn convert(comfy: &Comfy, request: Request) -> Result<Response> {
    let bad = |message: String| Error::invalid(message);
    let body = routes::bytes(request, MAX_JSON_BYTES).await?;
    let text =
        comfyui_graph::json::text(body).map_err(|_| bad("The request must be UTF-8.".into()))?;
    let asked: Asked = serde_json::from_str(&text)
        .map_err(|error| bad(format!("Expected {{\"workflow\": {{…}}}}: {error}.")))?;

    let started = Instant::now();
    let mut source = Source::from_json(asked.workflow.get()).map_err(bad)?;
    comfy.server().add_titles(&mut source).await;
    let (classes, parsing) = (source.classes(), started.elapsed());

    let definitions = comfy.server().definitions(&classes, Freshness::Cached).await;
    let definitions = definitions.map_err(Error::upstream)?;

    let (time, started) = (now(), Instant::now());
    let converted = source.convert(&definitions, time, &mut Dice::default()).map_err(bad)?;
    let converting = started.elapsed();
    let problems = converted.packs.name_in(comfyui_graph::check(&converted.prompt, &definitions));
    let mut conversion = Conversion {
        ok: true,
        prompt: converted.prompt,
        warnings: converted.warnings,
        problems,
        extraction: None,
    };
    if let Some(mode) = asked.mode {
        let analysis = source.analyse(&definitions, &mut Dice::default()).map_err(bad)?;
        conversion.extract(
            analysis.ok_or_else(|| bad("Only a canvas has flows.".into()))?.0,
            mode,
            &definitions,
        );
    }

    let mut response = routes::json(&conversion)?;
    let [parsing, converting] = [parsing, converting].map(|time| time.as_secs_f64() * 1000.0);
    response.headers_mut().insert(
        "server-timing",
        format!("parse;dur={parsing:.4}, convert;dur={converting:.4}").parse()?,
    );
    Ok(response)
}

impl Conversion {
    /// A part that would save and show nothing is left out, with a warning.
    fn extract(&mut self, analysis: Analysis, mode: Extraction, definitions: &Definitions) {
        let part = |flows: &[Flow]| {
            let nodes = flows
                .iter()
                .flat_map(|flow| &flow.node_ids)
                .filter_map(|id| Some((id.clone(), self.prompt.nodes.get(id)?.clone())));
            Part {
                flows: flows.iter().map(|flow| flow.index).collect(),
                prompt: Prompt { nodes: nodes.collect() },
            }
        };
        let parts = analysis.extract(mode).into_iter().map(part);
        let (extracted, idle): (Vec<_>, Vec<_>) =
            parts.partition(|part| !part.prompt.outputs(definitions).is_empty());
        let warning = |part: Part| Problem {
            message: format!("flow {:?} has no output node, so it is not extracted", part.flows),
            ..Problem::default()
        };
        self.warnings.extend(idle.into_iter().map(warning));
        self.extraction = Some(Extracted { analysis, extracted });
    }
}
