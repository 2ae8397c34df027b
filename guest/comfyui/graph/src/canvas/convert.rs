//! From the expanded model to an API prompt.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::core_nodes;
use super::model::{Mode, Node, Role, Widget};
use super::resolve::{At, Feed, Resolver};
use crate::parameters::Target;
use crate::prompt::Meta;
use crate::{Object, Problem, Prompt};

pub struct Conversion<'m, 'a> {
    pub prompt: Prompt,
    /// For the first nodes of the prompt, or all of them, where it is on the canvas.
    pub nodes: Vec<At>,
    pub origins: Vec<Origin<'m, 'a>>,
    pub warnings: Vec<Problem>,
}

/// Where one literal input of the prompt came from.
pub struct Origin<'m, 'a> {
    /// The position of its node in the prompt.
    pub node: usize,
    pub input: &'m str,
    pub widget: &'m Widget<'a>,
    /// The instance or primitive whose widget it is, if not the node's own.
    pub holder: Option<At>,
}

pub fn convert<'m, 'a>(resolver: &Resolver<'m, 'a>) -> Result<Conversion<'m, 'a>, String> {
    let mut conversion = Conversion {
        prompt: Prompt::default(),
        nodes: Vec::new(),
        origins: Vec::new(),
        warnings: Vec::new(),
    };
    let mut feeding = FxHashSet::default();
    for at in resolver.nodes() {
        let node = resolver.node(at);
        if node.mode == Mode::Active && matches!(node.role, Role::Server(_) | Role::Unknown) {
            conversion.add(resolver, at, &mut feeding)?;
        }
        if node.mode == Mode::Active && node.lost_values {
            let message = "ComfyUI's editor drops this nested subgraph's saved values when it opens the file, \
                so the values inside the subgraph are used. To use others, pass them as parameters";
            let problem = problem(&resolver.id(at), node, message.into());
            conversion.warnings.push(Problem { class_type: Some(node.title().into()), ..problem });
        }
    }
    conversion.leave_out_unknown(resolver, &feeding);
    Ok(conversion)
}

impl<'m, 'a> Conversion<'m, 'a> {
    fn add(
        &mut self,
        resolver: &Resolver<'m, 'a>,
        at: At,
        feeding: &mut FxHashSet<At>,
    ) -> Result<(), String> {
        let (node, id, position) = (resolver.node(at), resolver.id(at), self.nodes.len());
        let first = self.origins.len();
        let widgets = node.widgets.iter().filter(|widget| !widget.hidden);
        self.origins.extend(widgets.map(|widget| Origin {
            node: position,
            input: &widget.name,
            widget,
            holder: None,
        }));

        let mut links = Vec::new();
        for (slot, input) in
            node.inputs.iter().enumerate().filter(|(_, input)| input.source.is_some())
        {
            let feed = resolver.feed(at, slot)?;
            if !matches!(feed, Feed::Nothing)
                && let Some(replaced) =
                    self.origins[first..].iter().position(|origin| origin.input == input.name)
            {
                self.origins.remove(first + replaced);
            }
            match feed {
                Feed::Output(source, slot) => {
                    if matches!(resolver.node(source).role, Role::Unknown) {
                        feeding.insert(source);
                    }
                    links.push((
                        input.name.to_string(),
                        Value::Array(vec![resolver.id(source).into(), slot.into()]),
                    ));
                }
                Feed::Widget(holder, widget) => self.origins.push(Origin {
                    node: position,
                    input: &input.name,
                    widget,
                    holder: Some(holder),
                }),
                Feed::Nothing => {}
            }
        }

        let mut inputs = Object::with_capacity(self.origins.len() - first + links.len());
        inputs.extend(
            self.origins[first..]
                .iter()
                .filter_map(|origin| Some((origin.input.into(), sent(origin.widget)?))),
        );
        inputs.extend(links);
        if let Some(misfit) = &node.misfit {
            let message = format!(
                "its saved values do not fit the server's version of it{}: {misfit}. Open it in ComfyUI and check them",
                pack(node, "saved by")
            );
            self.warnings.push(problem(&id, node, message));
        }
        if node.widgets.iter().any(|widget| widget.input.is_some_and(core_nodes::is_captured_live))
        {
            let message = "it captures its input in the browser for each run, which cannot be done here. Replace it with a loader of a saved file";
            self.warnings.push(problem(&id, node, message.into()));
        }
        let meta = Meta { title: Some(node.title().into()), ..Meta::default() };
        let converted = crate::Node {
            class_type: node.class_type.to_string(),
            inputs,
            meta: Some(meta),
            rest: Default::default(),
        };
        if self.prompt.nodes.insert(id, converted).is_some() {
            return Err(format!(
                "Two nodes of the canvas would both get the id {}. Save it again in ComfyUI.",
                resolver.id(at)
            ));
        }
        self.nodes.push(at);
        Ok(())
    }

    /// The server refuses a whole prompt for any class that it lacks, so one that feeds nothing is left out.
    fn leave_out_unknown(&mut self, resolver: &Resolver, feeding: &FxHashSet<At>) {
        let mut dropped = FxHashSet::default();
        for (&at, id) in self.nodes.iter().zip(self.prompt.nodes.keys()) {
            let node = resolver.node(at);
            if matches!(node.role, Role::Unknown) && !feeding.contains(&at) {
                dropped.insert(id.clone());
                let message = format!(
                    "the server has no such class{}, so it was left out. Nothing depends on it, but it saves and shows nothing",
                    pack(node, "from")
                );
                self.warnings.push(problem(id, node, message));
            }
        }
        if !dropped.is_empty() {
            self.retain(|id| !dropped.contains(id));
        }
    }

    pub fn target(&self, origin: &Origin) -> Target {
        (self.prompt.nodes.keys()[origin.node].clone(), origin.input.into())
    }

    /// Takes over a prompt that was made from this canvas. What the two have in common keeps its origins.
    pub fn adopt(&mut self, recorded: &Prompt) {
        let differs = |(id, node): &(&String, &crate::Node)| {
            recorded.nodes.get(*id).is_none_or(|it| it.class_type != node.class_type)
        };
        let others: FxHashSet<_> =
            self.prompt.nodes.iter().filter(differs).map(|(id, _)| id.clone()).collect();
        self.retain(|id| !others.contains(id));
        self.prompt.nodes.extend(recorded.nodes.clone());
        self.warnings.clear();
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        let kept: Vec<_> = self.prompt.nodes.keys().map(|id| keep(id)).collect();
        let positions: Vec<_> = kept
            .iter()
            .scan(0, |next, kept| Some(std::mem::replace(next, *next + usize::from(*kept))))
            .collect();
        self.origins.retain(|origin| kept[origin.node]);
        self.origins.iter_mut().for_each(|origin| origin.node = positions[origin.node]);
        self.nodes =
            self.nodes.iter().zip(&kept).filter(|(_, kept)| **kept).map(|(at, _)| *at).collect();
        self.prompt.nodes.retain(|id, _| keep(id));
    }
}

/// A list is wrapped, so that the server does not take it for a link.
pub fn sent(widget: &Widget) -> Option<Value> {
    Some(match widget.value.as_ref()? {
        list @ Value::Array(_) if widget.input.is_some_and(|it| it.kind == "CURVE") => {
            json!({"__type__": "CURVE", "__value__": list})
        }
        list @ Value::Array(_) => json!({ "__value__": list }),
        value => value.clone(),
    })
}

fn problem(id: &str, node: &Node, message: String) -> Problem {
    Problem { node: id.into(), class_type: Some(node.class_type.to_string()), input: None, message }
}

/// Such as ` (from comfyui-kjnodes 1.1.0)`.
pub fn pack(node: &Node, relation: &str) -> String {
    node.saved.pack().map(|pack| format!(" ({relation} {pack})")).unwrap_or_default()
}
