//! The kinds that call nothing: start, end, condition, script, wait and approval.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Awaited, Done, Kind, Role, Setup, record};
use crate::diagnostic::listed;
use crate::{Fault, json};

pub fn kinds() -> Vec<Kind> {
    let pass = |_: Nothing, _: &mut Setup| Some(Action::Pure(Box::new(|inputs| Ok(inputs.into()))));
    let verdict = json!({"outcome": {"type": "string"}, "approved": {"type": "boolean"}, "token": {"type": "string"}});
    vec![
        Kind {
            role: Role::Start,
            input_schema: record(json!({}), &[]),
            ..Kind::new("core.start@1", "Gives the workflow's inputs. Exactly one.", pass)
        },
        Kind {
            role: Role::End,
            ports: &[],
            ..Kind::new("core.end@1", "Gives its inputs to spec.outputs. At least one.", pass)
        },
        Kind {
            ports: &["true", "false"],
            input_schema: record(json!({"left": {}, "right": {}}), &["left"]),
            output_schema: record(json!({"result": {"type": "boolean"}}), &["result"]),
            ..Kind::new("core.condition@1", "Chooses a branch.", condition)
        },
        Kind {
            capabilities: &["workflow.script.execute"],
            ..Kind::new(
                "core.script@1",
                "Makes an object from its inputs. Requires script-runtime: the language.",
                script,
            )
        },
        Kind {
            ports: &["approved", "rejected"],
            capabilities: &["dsh.approval.request"],
            output_schema: record(verdict, &["outcome", "approved", "token"]),
            ..Kind::new(
                "dsh.human-approval@1",
                "Shows its inputs to a person, who decides. Requires approval-action: the action.",
                approval,
            )
        },
        Kind {
            output_schema: record(json!({"payload": {}}), &["payload"]),
            ..Kind::new("core.wait@1", "Waits for a time or a signal.", wait)
        },
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Condition {
    operator: Operator,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Operator {
    Truthy,
    Falsy,
    Eq,
    Neq,
    Gt,
    Gte,
    Lt,
    Lte,
}

fn condition(Condition { operator }: Condition, setup: &mut Setup) -> Option<Action> {
    if !matches!(operator, Operator::Truthy | Operator::Falsy) {
        setup.input_schema = record(json!({"left": {}, "right": {}}), &["left", "right"]);
    }
    Some(Action::Pure(Box::new(move |inputs| {
        let (left, right) = (&inputs["left"], &inputs["right"]);
        let order = || {
            let (left_type, right_type) = (json::type_of(left), json::type_of(right));
            let message = || {
                format!(
                    "Only two numbers or two strings have an order, not {left_type} and {right_type}."
                )
            };
            json::order(left, right).ok_or_else(|| Fault::new("NODE_INPUT_INVALID", message()))
        };
        let result = match operator {
            Operator::Truthy => json::is_truthy(left),
            Operator::Falsy => !json::is_truthy(left),
            Operator::Eq => json::equal(left, right),
            Operator::Neq => !json::equal(left, right),
            Operator::Gt => order()?.is_gt(),
            Operator::Gte => order()?.is_ge(),
            Operator::Lt => order()?.is_lt(),
            Operator::Lte => order()?.is_le(),
        };
        Ok(Done { port: if result { "true" } else { "false" }, output: json!({"result": result}) })
    })))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Source {
    #[schemars(extend("default" = crate::expr::LANGUAGE))]
    language: String,
    #[schemars(length(max = 32768))]
    source: String,
    /// 10000 by default.
    #[schemars(range(min = 1, max = 100_000))]
    max_operations: Option<u64>,
}

fn script(
    Source { language, source, max_operations }: Source,
    setup: &mut Setup,
) -> Option<Action> {
    let Some(compile) = setup.registry.runtimes.get(language.as_str()) else {
        let known = listed(setup.registry.runtimes.keys().copied());
        return setup.refuse(
            "/language",
            "NODE_CONFIG_INVALID",
            format!("There is no language {language}. Use one of: {known}."),
        );
    };
    setup.need("script-runtime", &language);
    let script = compile(&source)
        .map_or_else(|it| setup.refuse("/source", "NODE_CONFIG_SEMANTIC_INVALID", it), Some)?;
    if let Some(keys) = script.keys() {
        setup.output_schema = record(keys.into_iter().map(|key| (key, json!({}))).collect(), &[]);
    }
    Some(Action::Pure(Box::new(move |inputs| {
        script.run(&inputs, max_operations.unwrap_or(10_000)).map(Done::from)
    })))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Approval {
    #[schemars(length(min = 1))]
    action: String,
    /// The question that the person reads.
    #[schemars(length(min = 1))]
    reason: String,
}

fn approval(Approval { action, reason }: Approval, setup: &mut Setup) -> Option<Action> {
    setup.need("approval-action", &action);
    Some(Action::Wait(Awaited::Decision { action, reason }, |mut decision: Value| {
        let (port, outcome) = if decision["approved"] == true {
            ("approved", "allowed-once")
        } else {
            ("rejected", "rejected")
        };
        decision["outcome"] = outcome.into();
        Done { port, output: decision }
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Wait {
    ms: Option<u64>,
    /// A name that workflow_run_control sends.
    signal: Option<String>,
}

fn wait(config: Wait, setup: &mut Setup) -> Option<Action> {
    let awaited = match (config.ms, config.signal) {
        (Some(ms), None) => Awaited::Delay(ms),
        (None, Some(name)) => Awaited::Signal(name),
        _ => return setup.refuse("", "NODE_CONFIG_INVALID", "Give either ms or signal."),
    };
    Some(Action::Wait(awaited, |payload| json!({"payload": payload}).into()))
}
