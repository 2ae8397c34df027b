//! A workflow as it came, and its conversion to a prompt.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::canvas::convert::{self, Conversion, Origin};
use crate::canvas::model::{Place, Role};
use crate::canvas::resolve::Resolver;
use crate::canvas::{Canvas, MAX_NODES, Titles, core_nodes, drawing, flows, load, text};
use crate::embedded::Embedded;
use crate::{
    Analysis, Chance, Definitions, Drawing, LocalTime, Parameter, Problem, Prompt, edit, packs,
};

/// A canvas, an API prompt, or both as a picture records them.
pub struct Source<'a> {
    pub(crate) prompt: Option<Prompt>,
    pub(crate) canvas: Option<Canvas<'a>>,
    /// Those of a library workflow.
    pub(crate) parameters: Option<&'a [Parameter]>,
}

pub struct Converted {
    pub prompt: Prompt,
    /// What was left out or may be wrong.
    pub warnings: Vec<Problem>,
    pub packs: MissingPacks,
}

/// The pack that the file records for each node whose class the server lacks.
#[derive(Default)]
pub struct MissingPacks(FxHashMap<String, String>);

impl MissingPacks {
    pub(crate) fn of(resolver: &Resolver, conversion: &Conversion) -> Self {
        let unknown =
            conversion.nodes.iter().filter(|at| matches!(resolver.node(**at).role, Role::Unknown));
        Self(
            unknown
                .filter_map(|at| Some((resolver.id(*at), resolver.node(*at).saved.pack()?)))
                .collect(),
        )
    }

    /// Adds the pack to each problem about a missing class.
    pub fn name_in(&self, mut problems: Vec<Problem>) -> Vec<Problem> {
        for problem in problems.iter_mut().filter(|problem| problem.input.is_none()) {
            problem.message.extend(self.0.get(&problem.node).map(|pack| format!(", {pack}")));
        }
        problems
    }
}

impl From<Prompt> for Source<'_> {
    fn from(prompt: Prompt) -> Self {
        Self { prompt: Some(prompt), canvas: None, parameters: None }
    }
}

impl<'a> Source<'a> {
    /// Reads JSON that has passed [`crate::json::text`].
    pub fn from_json(text: &'a str) -> Result<Self, String> {
        let misread = match Canvas::parse(text) {
            Ok(Some(canvas)) if canvas.node_count() > MAX_NODES => {
                return Err(format!("The canvas has more than {MAX_NODES} nodes. Split it."));
            }
            Ok(Some(canvas)) => {
                return Ok(Self { prompt: None, canvas: Some(canvas), parameters: None });
            }
            other => other.err(),
        };
        let value: Value = serde_json::from_str(text).map_err(|error| {
            format!("It is not valid JSON: {error}. Save the workflow from ComfyUI again.")
        })?;
        match misread.filter(|_| value["nodes"].is_array()) {
            Some(error) => {
                Err(format!("The canvas is damaged: {error}. Save it from ComfyUI again."))
            }
            None => Prompt::from_value(value).map(Self::from),
        }
    }

    /// Where a file has both, its prompt is what ran, and its canvas adds names to that.
    pub fn from_embedded(embedded: &'a Embedded) -> Result<Self, String> {
        let [prompt, canvas] =
            [&embedded.prompt, &embedded.workflow].map(|text| text.as_deref().map(Self::from_json));
        match (prompt, canvas) {
            (Some(Ok(Self { prompt: Some(prompt), .. })), canvas) => {
                Ok(Self { prompt: Some(prompt), canvas: canvas.and_then(|it| it.ok()?.canvas), parameters: None })
            }
            (prompt, canvas) => canvas.or(prompt).unwrap_or_else(|| {
                Err("It holds no workflow. Editors and websites remove it; use the file as ComfyUI saved it.".into())
            }),
        }
    }

    /// A library workflow. Its prompt is what runs; the canvas that it came from says which of its
    /// texts are dynamic, and goes along with each run.
    pub fn from_library(
        prompt: Prompt,
        parameters: &'a [Parameter],
        canvas: Option<&'a str>,
    ) -> Self {
        let canvas = canvas.and_then(|text| Self::from_json(text).ok()?.canvas);
        Self { prompt: Some(prompt), canvas, parameters: Some(parameters) }
    }

    pub fn canvas_text(&self) -> Option<&'a str> {
        self.canvas.as_ref().map(|canvas| canvas.text)
    }

    /// Whether its texts are as their author wrote them, and not as one run resolved them.
    pub(crate) fn is_authored(&self) -> bool {
        self.prompt.is_none() || self.parameters.is_some()
    }

    /// The classes whose definitions are needed.
    pub fn classes(&self) -> Vec<Cow<'_, str>> {
        let mut classes: Vec<Cow<str>> =
            self.canvas.as_ref().map(Canvas::classes).unwrap_or_default();
        if let Some(prompt) = &self.prompt {
            classes.extend(prompt.classes().into_iter().map(Cow::from));
            classes.sort_unstable();
            classes.dedup();
        }
        classes
    }

    /// Whether a file name on the canvas needs [`Self::use_titles`] to come out as in the editor.
    pub fn refers_to_titles(&self) -> bool {
        self.is_authored() && self.canvas.as_ref().is_some_and(Canvas::refers_to_titles)
    }

    pub fn use_titles(&mut self, titles: Rc<Titles>) {
        self.canvas.iter_mut().for_each(|canvas| canvas.titles = titles.clone());
    }

    /// The prompt that the editor would send now. Seeds are as saved.
    pub fn convert(
        &self,
        definitions: &Definitions,
        now: LocalTime,
        chance: &mut dyn Chance,
    ) -> Result<Converted, String> {
        let (mut prompt, warnings, packs) = match (&self.prompt, &self.canvas) {
            (None, Some(canvas)) => {
                let model = load::load(canvas, definitions, chance)?;
                let resolver = Resolver::new(&model)?;
                let mut conversion = convert::convert(&resolver)?;
                resolve_texts(&resolver, &mut conversion, &FxHashSet::default(), now, chance);
                let packs = MissingPacks::of(&resolver, &conversion);
                (conversion.prompt, conversion.warnings, packs)
            }
            (prompt, _) => {
                (prompt.clone().unwrap_or_default(), Vec::new(), MissingPacks::default())
            }
        };
        edit::mend_separators(&mut prompt, definitions);
        Ok(Converted { prompt, warnings, packs })
    }

    /// The flows of a canvas, and a drawing of them. An API prompt has no analysis.
    pub fn analyse(
        &self,
        definitions: &Definitions,
        chance: &mut dyn Chance,
    ) -> Result<Option<(Analysis, Drawing)>, String> {
        let Some(canvas) = &self.canvas else { return Ok(None) };
        let model = load::load(canvas, definitions, chance)?;
        let resolver = Resolver::new(&model)?;
        let analysis = flows::analyse(&resolver, &convert::convert(&resolver)?);
        let drawing = drawing::draw(&model.graphs[0], &analysis);
        Ok(Some((analysis, drawing)))
    }
}

/// How the editor treats a text on its way into the prompt. One that an instance holds goes as it is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Treatment {
    DynamicPrompt,
    FileName,
}

pub(crate) fn treatment(origin: &Origin, class_type: &str) -> Option<Treatment> {
    let input = origin
        .widget
        .input
        .filter(|input| origin.holder.is_none() && input.name == origin.input)?;
    if origin.input == "filename_prefix"
        && (core_nodes::fills_file_names(class_type) || packs::fills_file_names(class_type))
    {
        return Some(Treatment::FileName);
    }
    input.flag("dynamicPrompts").then_some(Treatment::DynamicPrompt)
}

/// Expands dynamic prompts, except those that the caller `gave`, and fills in file names.
pub(crate) fn resolve_texts(
    resolver: &Resolver,
    conversion: &mut Conversion,
    gave: &FxHashSet<(String, String)>,
    now: LocalTime,
    chance: &mut dyn Chance,
) {
    let mut file_names = Vec::new();
    for origin in &conversion.origins {
        let Some((id, node)) = conversion.prompt.nodes.get_index_mut(origin.node) else { continue };
        let Some(treatment) = treatment(origin, &node.class_type) else { continue };
        match (treatment, node.inputs.get_mut(origin.input)) {
            (Treatment::DynamicPrompt, Some(Value::String(text)))
                if text::may_expand(text) && !gave.contains(&(id.clone(), origin.input.into())) =>
            {
                *text = text::expand_prompt(text, chance);
            }
            (Treatment::FileName, Some(Value::String(text))) if text.contains('%') => {
                file_names.push((origin, text.clone()))
            }
            _ => {}
        }
    }
    let mut known = FxHashMap::default();
    for (origin, pattern) in file_names {
        let filled = text::fill_patterns(&pattern, now, |node, widget| {
            known
                .entry(format!("{node}.{widget}"))
                .or_insert_with(|| widget_text(resolver, conversion, node, widget))
                .clone()
        });
        conversion.prompt.nodes[origin.node].inputs[origin.input] = filled.into();
    }
}

/// The value of `%node.widget%`. A node is named by its search name, or else by its title.
fn widget_text(
    resolver: &Resolver,
    conversion: &Conversion,
    name: &str,
    widget: &str,
) -> Option<String> {
    let nodes = resolver.model.inner_nodes_first();
    let is_named =
        |node: &&&crate::canvas::model::Node| match node.saved.property("Node name for S&R") {
            Value::String(own) => own == name,
            _ => {
                matches!(node.role, Role::Server(_))
                    && node.class_type == name
                    && !core_nodes::fills_file_names(name)
            }
        };
    let node =
        nodes.iter().find(is_named).or_else(|| nodes.iter().find(|node| node.title() == name))?;
    let Some(widget) =
        node.widgets.iter().find(|it| it.name == widget && (it.value.is_some() || !it.hidden))
    else {
        return core_nodes::editors_value(node, widget).as_ref().map(as_text);
    };
    // This run may have changed it.
    let same_place = |place: &Option<Place>| place.is_some() && *place == widget.place;
    let origin = conversion.origins.iter().find(|it| {
        same_place(&it.widget.place)
            && treatment(it, &conversion.prompt.nodes[it.node].class_type).is_none()
    });
    let current = origin.and_then(|it| conversion.prompt.nodes[it.node].inputs.get(it.input));
    let current = current.map(|it| it.get("__value__").unwrap_or(it)).or(widget.value.as_ref());
    Some(current.map(as_text).unwrap_or_default())
}

/// A value as JavaScript turns it into text.
fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join(","),
        Value::Object(_) => "[object Object]".into(),
        other => other.to_string(),
    }
}
