//! Writes a library workflow's parameters into its prompt: what was passed, else the load area, a
//! random number or the default.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::{Number, Value};

use super::{Parameter, Target, media_list};
use crate::names::quote;
use crate::{
    Chance, Definitions, Input, Overrides, Plan, Prompt, Purpose, Request, edit, nearest, seeds,
};

pub struct WriteBack<'w> {
    pub plan: &'w mut Plan,
    pub prompt: &'w mut Prompt,
    pub definitions: &'w Definitions,
    pub request: &'w Request<'w>,
    /// What the caller set by node and input. It wins over all that is not passed by name.
    pub overrides: &'w mut Overrides,
}

/// By the position of their parameter.
type Values = IndexMap<usize, Value>;

impl<'w> WriteBack<'w> {
    /// Passed values join the overrides. The others go straight into the prompt, as if authored.
    pub fn run(mut self, parameters: &[Parameter], chance: &mut dyn Chance) {
        let parameters: Vec<_> =
            parameters.iter().filter(|it| self.prompt.nodes.contains_key(&it.node_id)).collect();
        let (lists, plain): (Vec<_>, Vec<_>) = parameters.into_iter().partition(|it| {
            it.upload.as_deref() == Some("media")
                && self.current(it).is_some_and(|value| media_list::read(value).is_some())
        });
        self.write_lists(&lists);

        let mut passed = Values::new();
        for (at, parameter) in plain.iter().enumerate() {
            let Some(value) = self.request.parameters.get(&parameter.name) else { continue };
            match self.converted(parameter, value).and_then(|it| self.allowed(parameter, it)) {
                Ok(value) => _ = passed.insert(at, value),
                Err(mistake) => self.plan.mistakes.push(format!("{}: {mistake}", parameter.name)),
            }
        }
        self.load_files(&plain, &mut passed);
        if self.request.purpose != Purpose::Replay {
            let unset = plain.iter().enumerate().filter(|(at, _)| !passed.contains_key(at));
            self.write_defaults(unset.map(|(_, parameter)| *parameter), chance);
        }
        for (at, value) in passed {
            self.reset_child(plain[at], &value);
            self.pass(plain[at], &value);
        }
    }

    fn current(&self, parameter: &Parameter) -> Option<&Value> {
        self.prompt.nodes[&parameter.node_id].inputs.get(&parameter.input_key)
    }

    fn input(&self, node: &str, name: &str) -> Option<&'w Input> {
        self.prompt.input(self.definitions, node, name)
    }

    fn is_overridden(&self, parameter: &Parameter) -> bool {
        self.overrides
            .get(&parameter.node_id)
            .is_some_and(|it| it.contains_key(&parameter.input_key))
    }

    /// Those of its inputs whose nodes still exist.
    fn targets(&self, parameter: &Parameter) -> Vec<Target> {
        parameter.targets().filter(|(node, _)| self.prompt.nodes.contains_key(node)).collect()
    }

    fn pass(&mut self, parameter: &Parameter, value: &Value) {
        for (node, input) in self.targets(parameter) {
            self.overrides.entry(node).or_default().entry(input).or_insert(value.clone());
        }
    }

    fn converted(&self, parameter: &Parameter, value: &Value) -> Result<Value, String> {
        let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into());
        let declared = self.input(&parameter.node_id, &parameter.input_key);
        let number_kind =
            parameter.number_kind.as_deref().or(declared.and_then(Input::number_kind));
        let converted = match parameter.kind.as_str() {
            "number" if number_kind == Some("int") => edit::whole_number(&text),
            "number" => text.parse::<Number>().ok().map(Value::from),
            "boolean" => edit::boolean(&text),
            _ if value.is_string() => Some(value.clone()),
            _ => super::parameter::kind_of(value).map(|_| text.into()),
        };
        converted.ok_or_else(|| format!("{} is not a {}", quote(value), parameter.kind))
    }

    /// A loader takes files that are not listed, and a dynamic combo's child has other options under each key.
    fn allowed(&self, parameter: &Parameter, value: Value) -> Result<Value, String> {
        let is_exempt = parameter.upload.is_some() || parameter.input_key.contains('.');
        let Some(options) = parameter.options.as_ref().filter(|it| !it.is_empty() && !is_exempt)
        else {
            return Ok(value);
        };
        let text = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
        let (wanted, names) = (text(&value), options.iter().map(text).collect::<Vec<_>>());
        let meant = edit::respelt(&wanted, names.iter().map(String::as_str)).unwrap_or(&wanted);
        let found = options.iter().zip(&names).find(|(option, name)| {
            *name == meant || option.as_f64().is_some_and(|it| Some(it) == value.as_f64())
        });
        found.map(|(option, _)| option.clone()).ok_or_else(|| {
            format!(
                "{} is not one of the allowed options: {}. If ComfyUI has gained it since, use the action refresh",
                quote(&value),
                nearest(&wanted, &names)
            )
        })
    }

    /// Fills loaders from the load area, and sizes the result after the first picture.
    fn load_files(&mut self, parameters: &[&Parameter], passed: &mut Values) {
        let mut slots: Vec<_> = self.request.slots.iter().collect();
        let mut picture = None;
        for (at, parameter) in parameters.iter().enumerate() {
            let Some(kind) = parameter.upload.as_deref() else { continue };
            let name = match passed.get(&at).and_then(Value::as_str) {
                Some(name) => name.to_owned(),
                None if self.is_overridden(parameter) => continue,
                None => {
                    let of_kind = |kind| slots.iter().position(|slot| slot.kind == kind);
                    let found = of_kind(kind).or(of_kind("video").filter(|_| kind == "audio"));
                    let Some(slot) = found.map(|found| slots.remove(found)) else { continue };
                    self.plan
                        .notes
                        .push(format!("{} is {}, from the load area.", parameter.name, slot.name));
                    slot.name.clone()
                }
            };
            let file = self.plan.load(&name, kind, self.request);
            picture = picture.or(file.size.filter(|_| kind == "image"));
            passed.insert(at, file.name.into());
        }

        let sides =
            ["width", "height"].map(|name| parameters.iter().position(|it| it.name == name));
        let (Some(size), [Some(width), Some(height)]) = (picture, sides) else { return };
        let (sides, size) = ([width, height], [size.0, size.1].map(f64::from));
        let authored = sides.map(|at| self.converted(parameters[at], &parameters[at].default));
        let area: f64 = authored.iter().flatten().filter_map(Value::as_f64).product();
        let scale = (area / (size[0] * size[1])).sqrt().min(1.0);
        for (at, side) in sides.into_iter().zip(size) {
            let parameter = parameters[at];
            if passed.contains_key(&at) || self.is_overridden(parameter) {
                continue;
            }
            let declared =
                self.input(&parameter.node_id, &parameter.input_key).map(|it| &it.config);
            let fact = |key| declared.unwrap_or(&parameter.rest).get(key).and_then(Value::as_f64);
            let step = fact("step").unwrap_or(1.0).max(1.0);
            let side =
                ((side * scale / step).floor() * step).max(fact("min").unwrap_or(0.0).max(step));
            self.plan.notes.push(format!("{} is {side}, to suit the picture.", parameter.name));
            passed.insert(at, (side as u64).into());
        }
    }

    fn write_defaults<'p>(
        &mut self,
        parameters: impl Iterator<Item = &'p Parameter>,
        chance: &mut dyn Chance,
    ) {
        let mut combos = FxHashSet::default();
        for parameter in parameters {
            let declared = self.input(&parameter.node_id, &parameter.input_key);
            let would_cut =
                parameter.upload.is_some() || self.current(parameter).is_some_and(Value::is_array);
            let value = match self.converted(parameter, &parameter.default) {
                _ if parameter.random && self.request.purpose == Purpose::Run => {
                    seeds::draw(declared.map_or(&parameter.rest, |it| &it.config), chance)
                }
                _ if parameter.default == "" && (would_cut || parameter.kind != "string") => {
                    continue;
                }
                Ok(value) => value,
                Err(_) if self.is_overridden(parameter) => continue,
                Err(mistake) => {
                    self.plan
                        .mistakes
                        .push(format!("{} needs a value: its default {mistake}", parameter.name));
                    continue;
                }
            };
            for (node, input) in self.targets(parameter) {
                let combo = input.split('.').next().unwrap_or_default();
                combos.insert((node.clone(), combo.to_owned()));
                self.prompt.nodes[&node].set(input, value.clone());
            }
        }
        for (id, combo) in combos {
            if self.input(&id, &combo).is_some_and(Input::is_dynamic_combo) {
                let node = &mut self.prompt.nodes[&id];
                edit::follow_dynamic_combos(
                    node,
                    &self.definitions[&node.class_type.clone()],
                    &[combo],
                );
            }
        }
    }

    /// A dynamic combo that is passed another key starts its first dropdown afresh.
    fn reset_child(&mut self, parameter: &Parameter, key: &Value) {
        let child =
            self.input(&parameter.node_id, &parameter.input_key).and_then(|it| it.child(key));
        if let Some(child) = child.filter(|_| self.current(parameter) != Some(key)) {
            let name = format!("{}.{}", parameter.input_key, child.name);
            let inputs = &mut self.prompt.nodes[&parameter.node_id].inputs;
            inputs.retain(|input, value| *input != name || value.is_array());
        }
    }

    fn write_lists(&mut self, parameters: &[&Parameter]) {
        let mut lists = IndexMap::<_, Vec<_>>::new();
        for parameter in parameters {
            lists.entry((&parameter.node_id, &parameter.input_key)).or_default().push(*parameter);
        }
        for parameters in lists.into_values() {
            let items = self.current(parameters[0]).and_then(media_list::read).unwrap_or_default();
            let files = parameters.iter().enumerate().map(|(at, parameter)| {
                let passed = self.request.parameters.get(&parameter.name);
                let is_kept = self.request.purpose == Purpose::Replay
                    || items.get(at).is_some_and(|it| it.get("name") == Some(&parameter.default));
                let value = passed.or((!is_kept).then_some(&parameter.default))?;
                let name = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let file = self.plan.load(&name, "media", self.request).name;
                Some(match parameter.rest.get("subfolder").and_then(Value::as_str) {
                    _ if file.is_empty() || file.ends_with(']') => file,
                    _ if file != name || file.contains('/') => format!("{file} [input]"),
                    Some(folder) if !folder.is_empty() => format!("{folder}/{file} [input]"),
                    _ => file,
                })
            });
            let files = files.collect();
            self.pass(parameters[0], &media_list::write(items, files));
        }
    }
}
