//! One attempt of one node: the host's tools and model, and child runs, as its services.

use std::cell::OnceCell;
use std::rc::Rc;

use dsh_wasm_sdk::{Cause, Failure, Invocation, ModelRequest, Result, stamp, task};
use flow_engine::kinds::{Child, Prompt, Services, Stop};
use flow_engine::run::{Call, Earlier, Input, Run, Status};
use flow_engine::{Fault, json};
use futures::future::LocalBoxFuture;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::{Runner, Watcher, next};
use crate::records::{self, Context};
use crate::views::{Overview, RunResult};

type Pending<'a, T> = LocalBoxFuture<'a, Result<T, Stop>>;

pub struct Attempt {
    runner: Rc<Runner>,
    context: Rc<Context>,
    run_id: String,
    node: usize,
    node_id: String,
    number: u32,
    /// The run and the attempt whose children this one's may take outputs from.
    earlier: Option<(String, u32)>,
    max_bytes: u64,
    invocation: OnceCell<Invocation>,
    abandoned: Notify,
}

impl Runner {
    pub(super) fn dispatch(
        self: &Rc<Self>,
        id: &str,
        Call { node, attempt: number, inputs }: Call,
    ) {
        let mut state = self.state.borrow_mut();
        let Some(live) = state.live.get_mut(id) else { return };
        let (plan, now) = (live.run.plan().clone(), &live.run.nodes()[node]);
        if !live.run.is_calling(node) || now.attempt != number {
            return;
        }
        let attempt = Rc::new(Attempt {
            runner: self.clone(),
            context: live.context.clone(),
            run_id: id.into(),
            node,
            node_id: plan.steps[node].id.clone(),
            number,
            earlier: match &now.earlier {
                Some(Earlier::Children { run_id, attempt }) => Some((run_id.clone(), *attempt)),
                _ => None,
            },
            max_bytes: live.run.head().limits.max_output_bytes,
            invocation: OnceCell::new(),
            abandoned: Notify::new(),
        });
        live.calls.insert(node, attempt.clone());
        task::spawn(async move {
            let Attempt { runner, run_id, abandoned, .. } = &*attempt;
            let Some(work) = plan.steps[node].call(inputs, &*attempt) else { return };
            let Some(outcome) = task::until(abandoned.notified(), work).await else { return };
            let is_current = |_: &usize, other: &mut Rc<Attempt>| Rc::ptr_eq(other, &attempt);
            let taken = runner
                .state
                .borrow_mut()
                .live
                .get_mut(run_id)
                .and_then(|it| it.calls.extract_if(is_current).next());
            taken.inspect(|_| runner.feed(run_id, Input::Finished(node, outcome)));
        });
    }
}

impl Attempt {
    pub fn cancel(&self) {
        self.invocation.get().inspect(|invocation| invocation.cancel());
        self.abandon();
    }

    /// Its call goes on unwatched.
    pub fn abandon(&self) {
        self.abandoned.notify_one();
    }

    /// Finds the child, or starts it.
    fn attach(
        &self,
        id: &str,
        Child { template_id, revision, index, inputs }: Child,
    ) -> Result<Result<Attached, Fault>> {
        let (library, now) = (&self.runner.library, stamp::now_ms());
        let plan = library.plan(template_id, revision)?;
        let differs = |run: &Run| {
            run.head().semantic_hash != plan.semantic_hash || !json::equal(run.inputs(), &inputs)
        };
        let mismatch = || {
            Fault::new(
                "CHILD_MISMATCH",
                format!("The run {id} exists with another template or other inputs."),
            )
        };
        if let Some((differs, watcher)) =
            self.runner.inspect(id, |run, _| differs(run)).zip(self.runner.watch(id))
        {
            return Ok(if differs { Err(mismatch()) } else { Ok(Attached::Live(watcher)) });
        }
        let stored = |id: &str| {
            records::context(&library.store, id)?
                .map(|it| records::load(library, id, &it))
                .transpose()
        };
        if let Some(run) = stored(id)? {
            return Ok(if differs(&run) {
                Err(mismatch())
            } else {
                Ok(Attached::Ended(Overview::of(&run).result.into()))
            });
        }
        if let Err(problems) = plan.input_schema.check(&inputs) {
            return Ok(Err(Fault::new(
                "INPUT_INVALID",
                format!("The inputs do not fit {template_id}: {problems}."),
            )));
        }
        let mut run = Run::new(id.into(), plan.clone(), inputs, library.settings().ceilings(), now);
        let rerun_of = self
            .earlier
            .as_ref()
            .map(|(run_id, attempt)| records::child_id(run_id, &self.node_id, *attempt, index));
        rerun_of
            .as_deref()
            .map(stored)
            .transpose()?
            .flatten()
            .inspect(|before| run.reuse(before, None));
        let hold = self.runner.inspect(&self.run_id, |parent, _| parent.head().hold).flatten();
        hold.map(|reason| run.apply(Input::Pause(reason), now));
        let parent = Some((self.run_id.clone(), self.node));
        let context = Context {
            parent,
            rerun_of,
            ..Context::new(self.context.owner.clone(), &plan, Some(revision))
        };
        Ok(Ok(Attached::Live(self.runner.begin(run, context, None))))
    }
}

enum Attached {
    Live(Watcher),
    Ended(Box<RunResult>),
}

impl Services for Attempt {
    fn tool<'a>(&'a self, name: &'a str, arguments: Value) -> Pending<'a, Value> {
        Box::pin(async move {
            let (id, invocation) = (
                format!("flow-{}-{}-{}", self.run_id, self.node, self.number),
                self.invocation.get_or_init(Invocation::new),
            );
            let result = self
                .context
                .owner
                .call_tool(invocation, &id, name, &arguments)
                .await
                .map_err(stop)?;
            serde_json::from_str(&result).map_err(|error| {
                Fault::new("TOOL_FAILED", format!("Its result cannot be read: {error}.")).into()
            })
        })
    }

    fn agent<'a>(
        &'a self,
        label: &'a str,
        prompt: String,
        max_depth: Option<u32>,
    ) -> Pending<'a, (String, Vec<Value>)> {
        Box::pin(async move {
            let name = self.runner.library.settings().agent_tool.clone();
            let tools = self.context.owner.tools().await.map_err(stop)?;
            let schema = tools
                .iter()
                .find(|it| it.name == name)
                .and_then(|it| serde_json::from_str::<Value>(&it.input_schema).ok());
            let takes = |key: &str| {
                schema.as_ref().is_some_and(|schema| schema["properties"].get(key).is_some())
            };
            let offered = [
                ("description", json!(label)),
                ("run_in_background", json!(false)),
                ("maxDepth", json!(max_depth)),
            ];
            let taken = offered.into_iter().filter(|(key, value)| takes(key) && !value.is_null());
            let result =
                self.tool(&name, taken.chain([("prompt", prompt.into())]).collect()).await?;
            let text = || {
                vec![
                    json!({"type": "text", "text": result.as_str().map_or_else(|| result.to_string(), String::from)}),
                ]
            };
            Ok((
                result["runId"].as_str().unwrap_or_default().into(),
                result["output"].as_array().cloned().unwrap_or_else(text),
            ))
        })
    }

    fn model(
        &self,
        Prompt { text, system, provider, model, max_tokens }: Prompt,
    ) -> Pending<'_, String> {
        Box::pin(async move {
            let request = ModelRequest {
                provider,
                model,
                reasoning_effort: None,
                system,
                prompt: text,
                max_tokens,
            };
            let (reply, mut text) =
                (self.context.owner.ask_model(request).await.map_err(stop)?, String::new());
            let as_asked = |it: Failure| {
                if it.code == "MAX_TOKENS" && max_tokens.is_some() { Ok(None) } else { Err(it) }
            };
            // A longer one is refused as an output.
            while text.len() as u64 <= self.max_bytes
                && let Some(piece) = reply.next().await.or_else(as_asked).map_err(stop)?
            {
                text += &piece;
            }
            Ok(text)
        })
    }

    fn child<'a>(&'a self, child: Child<'a>) -> Pending<'a, (String, Value)> {
        Box::pin(async move {
            let id = records::child_id(&self.run_id, &self.node_id, self.number, child.index);
            let result = match self
                .attach(&id, child)
                .map_err(|it| Fault::new(it.code(), it.to_string()))??
            {
                Attached::Ended(result) => *result,
                Attached::Live(mut watcher) => loop {
                    match next(&mut watcher).await {
                        Some(Ok(Overview { result, .. })) if result.status.is_final() => {
                            break result;
                        }
                        Some(_) => {}
                        None => return Err(Stop::Unknown("The plugin has stopped.".into())),
                    }
                },
            };
            let mut state = self.runner.state.borrow_mut();
            state
                .live
                .get_mut(&self.run_id)
                .and_then(|parent| parent.children.get_mut(&self.node))
                .map(|it| it.remove(&id));
            let cause = match result {
                RunResult { status: Status::Completed, outputs, .. } => {
                    return Ok((id, outputs.unwrap_or_default()));
                }
                RunResult { error: Some(Fault { code, message, node_id }), .. } => {
                    format!(
                        "failed{} with {code}: {message}",
                        node_id.map(|it| format!(" at {it}")).unwrap_or_default()
                    )
                }
                _ => "did not complete.".into(),
            };
            Err(Fault::new("CHILD_FAILED", format!("Its child run {id} {cause}")).into())
        })
    }

    fn progress(&self, done: usize, total: Option<usize>) {
        self.runner.feed(&self.run_id, Input::Progress { node: self.node, done, total });
    }
}

fn stop(Failure { cause, code, message }: Failure) -> Stop {
    match cause {
        Cause::Absent => Stop::OwnerAbsent,
        Cause::Lost => Stop::Unknown(message),
        Cause::Denied => Fault::new("CAPABILITY_DENIED", message).into(),
        Cause::Failed => Fault::new(&code, message).into(),
    }
}
