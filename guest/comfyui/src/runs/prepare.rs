//! From what a caller gave to a prompt that is fit to queue.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use comfyui_graph::embedded::Embedded;
use comfyui_graph::{
    Definitions, Files, Object, Overrides, Parameter, Plan, Problem, Prompt, Purpose, Request,
    Slot, Source,
};
use dsh_wasm_sdk::{Error, Result, bail};

use super::{Tracker, bullets};
use crate::server::Freshness;
use crate::templates::Template;
use crate::workflow::{Dice, now};

pub enum Workflow {
    Template(Template, Prompt),
    /// A canvas or an API prompt.
    Json(String),
    /// What a file or an earlier job recorded.
    Recorded(Embedded),
    Library {
        id: String,
        prompt: Prompt,
        parameters: Vec<Parameter>,
        canvas: Option<String>,
    },
}

#[derive(Clone)]
pub struct Draft {
    pub name: String,
    pub source: &'static str,
    pub workflow: Rc<Workflow>,
    /// What to call the workflow in an error, such as its file's path.
    pub origin: String,
    pub values: Values,
}

/// What the caller wants of one run.
#[derive(Clone, Default)]
pub struct Values {
    pub parameters: Object,
    pub overrides: Overrides,
    pub flow: Option<usize>,
    pub allow_paid: bool,
    pub purpose: Purpose,
    /// Which of several runs with different seeds this is.
    pub repeat: Option<u64>,
    /// Planning a run again draws the same seeds.
    pub dice: Dice,
    pub slots: Vec<Slot>,
    pub files: Files,
}

pub struct Prepared {
    pub name: String,
    pub source: &'static str,
    pub workflow_id: Option<String>,
    pub plan: Plan,
    pub definitions: Definitions,
    /// What we decided for the caller, and what may be wrong.
    pub notes: Vec<String>,
    /// Reasons not to ask the server at all.
    pub faults: Vec<String>,
    /// Under which the runs of this canvas are counted, if a number on it counts.
    pub counter: Option<String>,
    pub is_paid: bool,
    /// For the paid nodes.
    pub comfy_org_key: Option<String>,
}

impl Workflow {
    pub fn source(&self) -> Result<Source<'_>, String> {
        match self {
            Self::Template(_, prompt) => Ok(prompt.clone().into()),
            Self::Json(text) => Source::from_json(text),
            Self::Recorded(embedded) => Source::from_embedded(embedded),
            Self::Library { prompt, parameters, canvas, .. } => {
                Ok(Source::from_library(prompt.clone(), parameters, canvas.as_deref()))
            }
        }
    }
}

impl Tracker {
    /// Plans a run. Nothing is refused or warned of on a cached definition.
    pub async fn prepare(&self, draft: &Draft, freshness: Freshness) -> Result<Prepared> {
        let mut source = draft.workflow.source().map_err(|error| draft.error(error))?;
        self.server.add_titles(&mut source).await;
        let prepared = self.plan(draft, &source, freshness).await?;
        if freshness == Freshness::Cached
            && !(prepared.faults.is_empty() && prepared.plan.warnings.is_empty())
        {
            return self.plan(draft, &source, Freshness::Fresh).await;
        }
        Ok(prepared)
    }

    async fn plan(
        &self,
        draft: &Draft,
        source: &Source<'_>,
        freshness: Freshness,
    ) -> Result<Prepared> {
        let Values { parameters, overrides, flow, allow_paid, purpose, repeat, dice, slots, files } =
            &draft.values;
        let definitions = match self.server.definitions(&source.classes(), freshness).await {
            // An API prompt can be saved while the server is away.
            Err(_) if *purpose == Purpose::Save && source.canvas_text().is_none() => {
                Definitions::default()
            }
            definitions => definitions.map_err(Error::upstream)?,
        };
        let mut request = Request {
            parameters,
            overrides,
            flow: *flow,
            purpose: *purpose,
            repeat: *repeat,
            earlier_runs: 0,
            slots,
            files,
            now: now(),
        };
        let mut plan = source
            .plan(&definitions, &request, &mut dice.clone())
            .map_err(|error| draft.error(error))?;

        let mut counter = None;
        if let (true, Workflow::Json(text)) = (plan.counts_runs, &*draft.workflow) {
            let mut hasher = DefaultHasher::new();
            text.hash(&mut hasher);
            request.earlier_runs =
                self.records.runs_of(counter.insert(format!("{:x}", hasher.finish())))?;
            plan = source.plan(&definitions, &request, &mut dice.clone()).map_err(Error::new)?;
        }
        if comfyui_graph::uses_lora_rows(&plan.prompt) && !definitions.is_empty() {
            let installed = self.server.models("loras").await?;
            plan.warnings.extend(comfyui_graph::mend_loras(&mut plan.prompt, &installed));
        }

        let mut faults = plan.mistakes.clone();
        if let Workflow::Template(template, _) = *draft.workflow {
            let unfit = template.fit_models(&mut plan, &definitions);
            faults.extend(unfit.iter().map(Problem::to_string));
        }
        faults.extend(
            comfyui_graph::fatal_problems(&plan.prompt, &definitions)
                .iter()
                .map(Problem::to_string),
        );
        let paid = self.key_for_paid_nodes(&plan.prompt, &definitions, *allow_paid);
        faults.extend(paid.as_ref().err().map(Error::to_string));

        let choices = plan.choices.iter().map(|choice| format!("Chosen for {choice}"));
        let notes = plan
            .warnings
            .iter()
            .map(|warning| format!("Note on {warning}."))
            .chain(choices)
            .chain(plan.notes.iter().cloned())
            .take(super::MAX_LISTED)
            .collect();
        Ok(Prepared {
            name: draft.name.clone(),
            source: draft.source,
            workflow_id: if let Workflow::Library { id, .. } = &*draft.workflow {
                Some(id.clone())
            } else {
                None
            },
            plan,
            definitions,
            notes,
            faults,
            counter,
            is_paid: !matches!(paid, Ok(None)),
            comfy_org_key: paid.unwrap_or_default(),
        })
    }

    /// The key goes out only with a prompt that needs it and may spend money.
    fn key_for_paid_nodes(
        &self,
        prompt: &Prompt,
        definitions: &Definitions,
        allowed: bool,
    ) -> Result<Option<String>> {
        let paid = prompt
            .used(definitions)
            .filter(|(_, node)| definitions.get(&node.class_type).is_some_and(|it| it.api_node));
        let paid: Vec<_> = paid.map(|(id, node)| format!("{id} ({})", node.class_type)).collect();
        if paid.is_empty() {
            return Ok(None);
        }
        let (nodes, key) =
            (comfyui_graph::nearest("", paid), dsh_wasm_sdk::secret("comfyOrgKeyEnv"));
        let variable = &self.server.settings().comfy_org_key_env;
        match (key, allowed) {
            (Some(key), true) => Ok(Some(key)),
            (Some(_), false) => bail!(
                "these nodes cost money: {nodes}. Ask the user, and pass allow_paid if they agree"
            ),
            (None, _) => bail!(
                "these nodes cost money: {nodes}. They run only with allow_paid, once the user has put a Comfy Org key in the environment variable {variable}"
            ),
        }
    }
}

impl Draft {
    fn error(&self, message: String) -> Error {
        Error::new(format!("{}: {message}", self.origin))
    }
}

impl Prepared {
    /// The faults, and whatever else the definitions show to be wrong.
    pub fn problems(&self) -> Vec<String> {
        let checked =
            self.plan.packs.name_in(comfyui_graph::check(&self.plan.prompt, &self.definitions));
        let place =
            |problem: &Problem| Problem { message: String::new(), ..problem.clone() }.to_string();
        let further = checked.iter().filter(|it| {
            it.node.is_empty() || !self.faults.iter().any(|fault| fault.starts_with(&place(it)))
        });
        self.faults.iter().cloned().chain(further.map(Problem::to_string)).collect()
    }

    /// For a workflow that is saved all the same.
    pub fn warnings(&self) -> Vec<String> {
        if self.definitions.is_empty() {
            return vec!["ComfyUI did not describe its nodes, so it was not checked.".into()];
        }
        self.problems()
            .into_iter()
            .chain(self.notes.iter().cloned())
            .take(super::MAX_LISTED)
            .collect()
    }

    /// Anything else is left to the server, so that nothing is refused that it would accept.
    pub fn without_faults(self) -> Result<Self> {
        if !self.faults.is_empty() {
            return Err(Error::invalid(bullets(
                "Nothing was queued. Mend these and run again:",
                &self.problems(),
            )));
        }
        Ok(self)
    }
}
