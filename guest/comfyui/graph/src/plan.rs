//! One run of a workflow: the caller's values, this run's seeds, and the canvas to send along.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::canvas::convert::{self, Conversion, Origin};
use crate::canvas::model::{Control, Key, Place, Role};
use crate::canvas::resolve::{At, Resolver};
use crate::canvas::{Canvas, flows, load, rewrite, text};
use crate::parameters::{self, Hint, Hints, Target};
use crate::source::{MissingPacks, Treatment, resolve_texts, treatment};
use crate::{
    Analysis, Chance, Definitions, LocalTime, Object, Overrides, Parameter, Problem, Prompt,
    Source, edit,
};

pub struct Request<'r> {
    /// By a parameter's name, or as `<node title or id>.<input>`.
    pub parameters: &'r Object,
    pub overrides: &'r Overrides,
    /// Runs only the flow with this index.
    pub flow: Option<usize>,
    /// Leaves numbers as they were saved, whatever their controls say.
    pub keep_seeds: bool,
    /// How often this canvas has run, for the controls `increment` and `decrement`.
    pub earlier_runs: u64,
    pub now: LocalTime,
}

#[derive(Default)]
pub struct Plan {
    pub prompt: Prompt,
    /// JSON, with this run's values written in.
    pub canvas: Option<String>,
    pub parameters: Vec<Parameter>,
    pub analysis: Option<Analysis>,
    /// What the caller gave that has no place in the workflow.
    pub mistakes: Vec<String>,
    pub warnings: Vec<Problem>,
    /// The texts that dynamic prompts came to.
    pub choices: Vec<String>,
    /// The inputs that the caller set, by node id and name.
    pub given: FxHashSet<Target>,
    /// Whether `earlier_runs` had an effect.
    pub counts_runs: bool,
    pub packs: MissingPacks,
}

impl Plan {
    /// Returns the inputs that the caller set.
    fn set_values(
        &mut self,
        prompt: &mut Prompt,
        hints: &Hints,
        definitions: &Definitions,
        request: &Request,
    ) -> FxHashSet<Target> {
        self.parameters = parameters::recognise(prompt, definitions, hints);
        let mut overrides = Overrides::new();
        for (name, value) in request.parameters {
            let is_integer =
                self.parameters.iter().any(|it| it.name == *name && it.number_kind == Some("int"));
            let fraction =
                value.as_f64().filter(|it| is_integer && value.is_f64() && it.abs() < 1e15);
            let value = fraction.map_or(value.clone(), |it| (it.round() as i64).into());
            match parameters::targets(name, &self.parameters, prompt, hints) {
                Ok(targets) => targets.into_iter().for_each(|(node, input)| {
                    _ = overrides.entry(node).or_default().insert(input, value.clone())
                }),
                Err(mistake) => self.mistakes.push(mistake),
            }
        }
        request.overrides.iter().for_each(|(node, values)| {
            overrides.entry(node.clone()).or_default().extend(values.clone())
        });
        let given: FxHashSet<_> = overrides
            .iter()
            .flat_map(|(node, values)| values.keys().map(|input| (node.clone(), input.clone())))
            .collect();
        self.mistakes
            .extend(edit::apply(prompt, overrides, definitions).iter().map(Problem::to_string));
        self.given.clone_from(&given);
        given
    }
}

impl Source<'_> {
    pub fn plan(
        &self,
        definitions: &Definitions,
        request: &Request,
        chance: &mut dyn Chance,
    ) -> Result<Plan, String> {
        let from_canvas = self
            .canvas
            .as_ref()
            .map(|canvas| plan_canvas(canvas, self.prompt.as_ref(), definitions, request, chance));
        match (from_canvas, &self.prompt) {
            (Some(Ok(plan)), _) => Ok(plan),
            (Some(Err(error)), None) => Err(error),
            (error, prompt) => {
                if request.flow.is_some() {
                    return Err(error
                        .and_then(Result::err)
                        .unwrap_or("Only a canvas has flows to choose from.".into()));
                }
                let (mut plan, mut prompt) = (Plan::default(), prompt.clone().unwrap_or_default());
                plan.set_values(&mut prompt, &Hints::default(), definitions, request);
                Ok(Plan { prompt, ..plan })
            }
        }
    }
}

/// With `recorded`, the prompt that made a picture, that prompt is run again, seeds and all.
fn plan_canvas(
    canvas: &Canvas,
    recorded: Option<&Prompt>,
    definitions: &Definitions,
    request: &Request,
    chance: &mut dyn Chance,
) -> Result<Plan, String> {
    let model = load::load(canvas, definitions, chance)?;
    let resolver = Resolver::new(&model)?;
    let mut conversion = convert::convert(&resolver)?;
    let analysis = flows::analyse(&resolver, &conversion);
    if let Some(recorded) = recorded {
        conversion.adopt(recorded);
    }
    if let Some(index) = request.flow {
        let flow = analysis.components.iter().find(|flow| flow.index == index);
        let flow = flow.ok_or_else(|| {
            format!("The canvas has flows 1 to {}, and no flow {index}.", analysis.components.len())
        })?;
        let members: FxHashSet<_> = flow.node_ids.iter().map(String::as_str).collect();
        conversion.retain(|id| members.contains(id));
    }
    if conversion.prompt.nodes.is_empty() && conversion.warnings.is_empty() {
        return Err(format!(
            "Nothing on the canvas is active: {} nodes are bypassed, and the rest are muted or notes. Switch a flow on in ComfyUI.",
            analysis.bypassed_count
        ));
    }

    let mut plan = Plan {
        analysis: Some(analysis),
        packs: MissingPacks::of(&resolver, &conversion),
        ..Plan::default()
    };
    let hints = hints(&resolver, &conversion, recorded.is_none());
    let given = plan.set_values(&mut conversion.prompt, &hints, definitions, request);
    if recorded.is_none() {
        plan.counts_runs = !request.keep_seeds
            && follow_controls(&mut conversion, &given, definitions, request.earlier_runs, chance);
        resolve_texts(&resolver, &mut conversion, &given, request.now, chance);
    }

    let changes = changes(&mut conversion, &given, recorded.is_none().then_some(&mut plan.choices));
    plan.canvas = Some(match serde_json::from_str(canvas.text) {
        Ok(mut value) if !changes.is_empty() => {
            rewrite::rewrite(&mut value, &model, &changes);
            value.to_string()
        }
        _ => canvas.text.into(),
    });
    Ok(Plan { prompt: conversion.prompt, warnings: conversion.warnings, ..plan })
}

fn target(conversion: &Conversion, origin: &Origin) -> Target {
    (conversion.prompt.nodes.keys()[origin.node].clone(), origin.input.into())
}

/// What the canvas knows about each input beyond the prompt.
fn hints(resolver: &Resolver, conversion: &Conversion, controls: bool) -> Hints {
    let mut places = FxHashMap::default();
    let hints = conversion.origins.iter().enumerate().map(|(index, origin)| {
        let (widget, at) = (origin.widget, conversion.nodes[origin.node]);
        let keeper = widget
            .place
            .as_ref()
            .map(|place| &resolver.model.graphs[place.graph].nodes[place.node]);
        let primitive = keeper.filter(|node| matches!(node.role, Role::Primitive));
        let promoted = origin.holder.and_then(|holder| {
            let Role::Instance(graph) = resolver.node(holder).role else { return None };
            let port =
                resolver.model.graphs[graph].inputs.iter().find(|port| port.name == widget.name)?;
            Some(port.label.as_ref().unwrap_or(&port.name).to_string())
        });
        let names = |holder: At| [resolver.id(holder), resolver.node(holder).title().into()];
        let inputs = [Some(widget.name.to_string()), promoted.clone()];
        let aliases =
            origin.holder.into_iter().flat_map(names).flat_map(|node| {
                inputs.iter().flatten().map(move |input| format!("{node}.{input}"))
            });
        // Instances that inherit one inner value are still set apart.
        let shared = widget.place.as_ref().map(|place| {
            (place, if primitive.is_some() { None } else { Some(origin.holder.unwrap_or(at)) })
        });
        let hint = Hint {
            group: shared.map_or(index, |shared| *places.entry(shared).or_insert(index)),
            aliases: aliases.collect(),
            label: primitive.and_then(|node| node.own_title()).map(Into::into).or(promoted),
            random: controls && widget.control == Some(Control::Randomize),
        };
        (target(conversion, origin), hint)
    });
    hints.collect()
}

/// Draws each seed whose control says so, and steps the numbers that count. Returns whether any does.
fn follow_controls(
    conversion: &mut Conversion,
    given: &FxHashSet<Target>,
    definitions: &Definitions,
    earlier_runs: u64,
    chance: &mut dyn Chance,
) -> bool {
    const SEED_BOUND: i128 = 1 << 32;
    let seeds: FxHashSet<_> = conversion
        .prompt
        .seeds(definitions)
        .into_iter()
        .map(|seed| (seed.node, seed.input))
        .collect();
    let (mut drawn, mut counts) = (FxHashMap::default(), false);
    for origin in &conversion.origins {
        let (widget, target) = (origin.widget, target(conversion, origin));
        let Some(saved) = widget
            .value
            .as_ref()
            .and_then(|it| it.as_number()?.as_i128())
            .filter(|_| !given.contains(&target))
        else {
            continue;
        };
        let setting = |key| widget.input?.config.get(key)?.as_number()?.as_i128();
        let (min, max) =
            (setting("min").unwrap_or(i64::MIN.into()), setting("max").unwrap_or(u64::MAX.into()));
        let stride = i128::from(earlier_runs).saturating_mul(setting("step").unwrap_or(1));
        let next = match widget.control {
            // On any other number, such as a width, the editor's first run takes the saved value too.
            Some(Control::Randomize) if seeds.contains(&target) => {
                let (low, span) = (min.max(0), (max.min(SEED_BOUND - 1) - min.max(0)).max(0) + 1);
                let mut draw = || low + i128::from(chance.below(span as u64));
                match &widget.place {
                    Some(place) => *drawn.entry(place).or_insert_with(draw),
                    None => draw(),
                }
            }
            Some(Control::Increment) => saved.saturating_add(stride),
            Some(Control::Decrement) => saved.saturating_sub(stride),
            _ => continue,
        };
        counts |= widget.control != Some(Control::Randomize);
        if let Some(number) = serde_json::Number::from_i128(next.min(max).max(min)) {
            conversion.prompt.nodes[origin.node].inputs.insert(origin.input.into(), number.into());
        }
    }
    counts
}

/// The values that the canvas must hold to give this prompt. Where it cannot, a warning says so.
fn changes<'a>(
    conversion: &mut Conversion<'_, 'a>,
    given: &FxHashSet<Target>,
    mut choices: Option<&mut Vec<String>>,
) -> Vec<(Place<'a>, Value)> {
    let mut wanted = IndexMap::<_, Vec<_>>::new();
    let mut unplaced = given.clone();
    for origin in &conversion.origins {
        let (node, target) = (&conversion.prompt.nodes[origin.node], target(conversion, origin));
        let value = node.inputs.get(origin.input).filter(|value| !value.is_array());
        let Some((place, value)) = origin.widget.place.as_ref().zip(value) else { continue };
        let saved = origin.widget.value.as_ref().and_then(Value::as_str).unwrap_or_default();
        let changed =
            match (treatment(origin, &node.class_type), value.as_str(), unplaced.remove(&target)) {
                _ if convert::sent(origin.widget).is_some_and(|sent| {
                    sent == *value
                        || sent
                            .as_f64()
                            .is_some_and(|it| value.is_f64() && Some(it) == value.as_f64())
                }) =>
                {
                    None
                }
                (Some(Treatment::DynamicPrompt), Some(text), given)
                    if given || saved.contains('|') =>
                {
                    choices.iter_mut().filter(|_| !given).for_each(|choices| {
                        choices.push(format!("node {}, input {}: {text}", target.0, target.1))
                    });
                    Some(text::escape_prompt(text).into())
                }
                (Some(_), _, false) => None,
                _ => Some(value.get("__value__").unwrap_or(value).clone()),
            };
        wanted.entry(place).or_default().push((target, changed));
    }

    let mut changes = Vec::new();
    for (place, uses) in wanted {
        let mut changed = uses.iter().filter_map(|(target, value)| Some((target, value.as_ref()?)));
        let Some((target, value)) = changed.next() else { continue };
        if uses.iter().all(|(_, other)| other.as_ref() == Some(value)) {
            changes.push((place.clone(), value.clone()));
        } else if given.contains(target) {
            unplaced.insert(target.clone());
        }
    }
    for (id, input) in unplaced {
        let Some((position, _, node)) = conversion.prompt.nodes.get_full(&id) else { continue };
        // A dynamic combo's new children go in with it.
        let parent = conversion.origins.iter().find(|it| {
            it.node == position
                && it.holder.is_none()
                && input.split('.').next() == Some(it.input)
                && it.input != input
        });
        match parent.and_then(|it| it.widget.place.as_ref()).zip(node.inputs.get(&input)) {
            Some((place, value)) => changes
                .push((Place { key: Key::Name(input.into()), ..place.clone() }, value.clone())),
            None => {
                let message = "this run uses your value, but the canvas saved with its files cannot show it, because a link or a shared widget feeds this input";
                conversion.warnings.push(Problem::new(&id, node, &input, message.into()));
            }
        }
    }
    changes
}
