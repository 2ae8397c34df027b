//! Seeds, sizes, steps and files to load.

use serde_json::Value;

use super::{Found, Workflow};
use crate::Node;
use crate::prompt::is_seed;

/// Name, label, and the inputs that it may stand for.
const SINGLES: &[(&str, &str, &[&str])] = &[
    ("width", "Width", &["width"]),
    ("height", "Height", &["height"]),
    ("steps", "Steps", &["steps"]),
    ("duration", "Duration", &["duration", "length", "frames", "seconds"]),
    ("aspect_ratio", "Aspect ratio", &["aspect_ratio"]),
    ("size", "Size", &["size"]),
];

pub fn find(workflow: Workflow, used: &[(&str, &Node)]) -> Vec<Found> {
    let inputs = || {
        used.iter()
            .flat_map(|&(id, node)| node.inputs.keys().map(move |name| (id, node, name.as_str())))
    };
    let mut found = Vec::new();

    let mut seeds: Vec<_> = inputs().filter(|(_, _, name)| is_seed(name)).collect();
    seeds.sort_by_key(|(_, node, _)| seed_rank(workflow, node));
    let seeds = seeds.into_iter().filter_map(|(id, _, name)| workflow.prompt.literal(id, name));
    found.extend(
        seeds
            .filter(|target| workflow.value(*target).is_number())
            .map(|target| Found::new("seed", "Seed", target)),
    );

    for (name, label, keys) in SINGLES {
        // A dynamic combo's child counts by its last part.
        let candidates = inputs().filter(|(_, _, input)| {
            input.rsplit('.').next().is_some_and(|last| keys.contains(&last))
        });
        let candidates = candidates.filter(|(_, node, _)| !node.class_type.contains("FromBatch"));
        let held = candidates.filter_map(|(id, node, input)| {
            Some((!makes_latent(workflow, node), workflow.prompt.literal(id, input)?))
        });
        found.extend(
            held.min_by_key(|(rank, _)| *rank).map(|(_, target)| Found::new(name, label, target)),
        );
    }

    for (id, _, name) in inputs().filter(|(_, node, name)| node.inputs[*name].is_string()) {
        if let Some(kind) = workflow.upload(id, name) {
            found.push(Found::new(name, &(kind[..1].to_uppercase() + &kind[1..]), (id, name)));
        }
    }
    found
}

/// First the sampler that makes the noise, then a paid service, and last a text generator.
fn seed_rank(workflow: Workflow, node: &Node) -> u8 {
    let class = workflow.definitions.get(&node.class_type);
    let gives = |kind| class.is_some_and(|class| class.outputs.iter().any(|(_, it)| it == kind));
    let adds_no_noise =
        node.inputs.get("add_noise").is_some_and(|it| *it == "disable" || *it == false);
    let refines = node.inputs.get("denoise").and_then(Value::as_f64).is_some_and(|it| it < 1.0);
    match (gives("LATENT") || gives("NOISE") || node.class_type.contains("Sampler"), adds_no_noise)
    {
        (true, false) => u8::from(refines),
        (true, true) => 4,
        (false, _) => 2 + u8::from(gives("STRING") && !gives("IMAGE") && !gives("VIDEO")),
    }
}

fn makes_latent(workflow: Workflow, node: &Node) -> bool {
    workflow
        .definitions
        .get(&node.class_type)
        .is_some_and(|class| class.outputs.iter().any(|(_, kind)| kind == "LATENT"))
}
