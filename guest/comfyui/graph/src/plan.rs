//! One run of a workflow: the caller's values, this run's seeds, and the canvas to send along.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::canvas::changes::{Texts, changes, edited_texts};
use crate::canvas::convert::{self, Conversion};
use crate::canvas::model::{Control, Role};
use crate::canvas::resolve::{At, Resolver};
use crate::canvas::{Canvas, flows, load, rewrite};
use crate::parameters::{self, Hint, Hints, Target, WriteBack};
use crate::source::{MissingPacks, resolve_texts};
use crate::{
    Analysis, Chance, Definitions, Input, LoaderFile, Object, Overrides, Parameter, Problem,
    Prompt, Purpose, Request, Source, edit, seeds,
};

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
    /// Values that came from neither the caller nor the workflow.
    pub notes: Vec<String>,
    /// What was passed to loaders, each with the kind of file that is due.
    pub files: Vec<(String, String)>,
    /// The inputs that the caller set, by node id and name.
    pub given: FxHashSet<Target>,
    /// Whether `earlier_runs` had an effect.
    pub counts_runs: bool,
    pub packs: MissingPacks,
}

impl Plan {
    /// The file that a name stands for, or the name as it is while that is not known.
    pub(crate) fn load(&mut self, name: &str, kind: &str, request: &Request) -> LoaderFile {
        self.files.extend((!name.is_empty()).then(|| (name.into(), kind.into())));
        request.files.get(name).cloned().unwrap_or(LoaderFile { name: name.into(), size: None })
    }

    /// The value in this run of each parameter, and of each other input that the caller set.
    pub fn values(&self) -> Object {
        let value = |(name, (node, input)): (String, Target)| {
            Some((
                name,
                self.prompt
                    .nodes
                    .get(&node)?
                    .inputs
                    .get(&input)
                    .filter(|it| !it.is_array())?
                    .clone(),
            ))
        };
        self.named_inputs().filter_map(value).collect()
    }

    /// Which of [`Self::values`] the caller set.
    pub fn passed(&self) -> Vec<String> {
        self.named_inputs()
            .filter(|(_, target)| self.given.contains(target))
            .map(|(name, _)| name)
            .collect()
    }

    fn named_inputs(&self) -> impl Iterator<Item = (String, Target)> {
        let taken: FxHashSet<_> = self.parameters.iter().flat_map(Parameter::targets).collect();
        let mut others: Vec<_> = self.given.difference(&taken).cloned().collect();
        others.sort();
        let parameters = self
            .parameters
            .iter()
            .map(|it| (it.name.clone(), (it.node_id.clone(), it.input_key.clone())));
        parameters
            .chain(others.into_iter().map(|target| (format!("{}.{}", target.0, target.1), target)))
    }

    /// What the caller set, by node and input. A library workflow's parameters are not among it.
    fn overrides(
        &mut self,
        prompt: &Prompt,
        hints: &Hints,
        stored: bool,
        request: &Request,
    ) -> Overrides {
        let mut overrides = Overrides::new();
        for (name, value) in request.parameters {
            let parameter = self.parameters.iter().find(|it| it.name == *name);
            if stored && parameter.is_some() {
                continue;
            }
            let is_integer = parameter.is_some_and(|it| it.number_kind.as_deref() == Some("int"));
            let rounded =
                (is_integer && value.is_f64()).then(|| edit::whole_number(&value.to_string()));
            let value = rounded.flatten().unwrap_or_else(|| value.clone());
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
        overrides
    }

    fn set_values(
        &mut self,
        source: &Source,
        prompt: &mut Prompt,
        hints: &Hints,
        definitions: &Definitions,
        request: &Request,
        chance: &mut dyn Chance,
    ) {
        self.parameters = match source.parameters {
            Some(stored) => stored.to_vec(),
            None => {
                edit::mend_types(prompt, definitions);
                parameters::recognise(prompt, definitions, hints)
            }
        };
        let mut overrides = self.overrides(prompt, hints, source.parameters.is_some(), request);
        for (node, values) in &mut overrides {
            for (input, value) in values {
                let named =
                    self.parameters.iter().find(|it| it.node_id == *node && it.input_key == *input);
                let declared = prompt.input(definitions, node, input).and_then(Input::upload);
                let kind = declared.map(str::to_owned).or_else(|| named?.upload.clone());
                if let Some((kind, name)) = kind.zip(value.as_str()) {
                    *value = self.load(name, &kind, request).name.into();
                }
            }
        }
        if let Some(stored) = source.parameters {
            WriteBack { plan: self, prompt, definitions, request, overrides: &mut overrides }
                .run(stored, chance);
        }
        self.given = overrides
            .iter()
            .flat_map(|(node, values)| values.keys().map(|input| (node.clone(), input.clone())))
            .collect();
        self.mistakes
            .extend(edit::apply(prompt, overrides, definitions).iter().map(Problem::to_string));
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
            .map(|canvas| self.plan_canvas(canvas, definitions, request, chance));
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
                plan.set_values(self, &mut prompt, &Hints::default(), definitions, request, chance);
                if let Some(repeat) = request.repeat {
                    seeds::vary(&mut prompt, &plan.given, repeat, definitions, chance);
                }
                Ok(Plan { prompt, ..plan })
            }
        }
    }

    /// Where there is a prompt too, as in a picture or a library, it is what runs.
    fn plan_canvas(
        &self,
        canvas: &Canvas,
        definitions: &Definitions,
        request: &Request,
        chance: &mut dyn Chance,
    ) -> Result<Plan, String> {
        let model = load::load(canvas, definitions, chance)?;
        let resolver = Resolver::new(&model)?;
        let mut conversion = convert::convert(&resolver)?;
        let analysis = flows::analyse(&resolver, &conversion);
        if let Some(recorded) = &self.prompt {
            conversion.adopt(recorded);
        }
        if let Some(index) = request.flow {
            let flow = analysis.components.iter().find(|flow| flow.index == index);
            let flow = flow.ok_or_else(|| {
                format!(
                    "The canvas has flows 1 to {}, and no flow {index}.",
                    analysis.components.len()
                )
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
        let hints = hints(&resolver, &conversion, self.prompt.is_none());
        plan.set_values(self, &mut conversion.prompt, &hints, definitions, request, chance);
        let given = &plan.given;
        plan.counts_runs = self.prompt.is_none()
            && request.purpose == Purpose::Run
            && follow_controls(&mut conversion, given, definitions, request.earlier_runs, chance);
        if let Some(repeat) = request.repeat {
            seeds::vary(&mut conversion.prompt, given, repeat, definitions, chance);
        }
        let edited =
            if self.parameters.is_some() { edited_texts(&conversion) } else { Texts::default() };
        let resolves =
            self.is_authored() && matches!(request.purpose, Purpose::Run | Purpose::Convert);
        if resolves {
            resolve_texts(&resolver, &mut conversion, given, request.now, chance);
        }

        let changes =
            changes(&mut conversion, given, &edited, resolves.then_some(&mut plan.choices));
        plan.canvas = Some(match serde_json::from_str(canvas.text) {
            Ok(mut value) if !changes.is_empty() => {
                rewrite::rewrite(&mut value, &model, &changes);
                value.to_string()
            }
            _ => canvas.text.into(),
        });
        Ok(Plan { prompt: conversion.prompt, warnings: conversion.warnings, ..plan })
    }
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
            fixed: widget.control == Some(Control::Fixed),
        };
        (conversion.target(origin), hint)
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
    let seeds: FxHashSet<_> = conversion
        .prompt
        .seeds(definitions)
        .into_iter()
        .map(|seed| (seed.node, seed.input))
        .collect();
    let (mut drawn, mut counts) = (FxHashMap::default(), false);
    for origin in &conversion.origins {
        let (widget, target) = (origin.widget, conversion.target(origin));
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
                let range = widget.input.map(|input| input.config.clone()).unwrap_or_default();
                let mut draw = || seeds::draw(&range, chance).as_u64().unwrap_or_default().into();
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
