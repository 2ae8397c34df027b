//! Edits and completions by the host's model.

use std::time::{Duration, Instant};

use dsh_wasm_sdk::http::Response;
use dsh_wasm_sdk::{Error, Failure, ModelRequest, Reply, Result, events, task};
use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::actions::{Asking, Nothing, plain, reading, running};
use crate::events::Author;
use crate::refusal;
use crate::tab::Edit;

const MAX_VARIABLES: usize = 24;
const MAX_REPLY_BYTES: usize = 1 << 20;
/// A page that has gone shows only when something is written to it.
const FILLER: (&str, Duration) = ("\n", Duration::from_millis(500));
const SYSTEM: &str = "You help with one cell of a Jupyter notebook.";

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    Complete,
    #[default]
    Rewrite,
    RewriteSelection,
    Fix,
    Explain,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Wish {
    mode: Mode,
    code: String,
    cell_id: Option<String>,
    instruction: Option<String>,
    selection: Option<Value>,
    context: Option<Value>,
    vars: Option<Value>,
    error: Option<Value>,
    provider: Option<String>,
    model: Option<String>,
    reasoning_effort: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Gap {
    prefix: String,
    #[serde(default)]
    suffix: String,
    timeout_ms: Option<u64>,
    provider: Option<String>,
    model: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Suggestion {
    cell_id: String,
    instruction: Option<String>,
    /// The same as instruction.
    text: Option<String>,
    run: Option<bool>,
}

/// The request's choice, else the settings', else the host's. Says which it was.
fn request(
    asking: &Asking,
    provider: Option<String>,
    model: Option<String>,
    prompt: String,
) -> (ModelRequest, &'static str) {
    let (settings, stated) = (asking.session.around.shared.settings(), |text: &String| {
        Some(text.trim().to_owned()).filter(|it| !it.is_empty())
    });
    let choices = [
        ([provider, model], "request"),
        ([&settings.provider, &settings.model].map(stated), "setting"),
    ];
    let ([provider, model], source) = choices
        .into_iter()
        .find(|(names, _)| names.iter().any(Option::is_some))
        .unwrap_or(([None, None], "default"));
    (
        ModelRequest {
            provider,
            model,
            reasoning_effort: None,
            system: Some(SYSTEM.into()),
            prompt,
            max_tokens: None,
        },
        source,
    )
}

async fn begin(asking: &Asking<'_>, wish: Wish) -> Result<(Reply, &'static str), Failure> {
    let Wish {
        mode,
        code,
        cell_id,
        instruction,
        selection,
        mut context,
        mut vars,
        mut error,
        provider,
        model,
        reasoning_effort,
    } = wish;
    if let Ok(tab) = asking.tab() {
        let (cells, at) = (tab.cells(), cell_id.and_then(|id| tab.find(&id).ok()).map(|it| it.0));
        let near = at
            .map(|at| (at.saturating_sub(3)..cells.len().min(at + 2)).filter(move |it| *it != at));
        context = context.or(near.map(|near| {
            near.map(|it| plain(&cells[it].borrow().source))
                .collect::<Vec<_>>()
                .join("\n# ---\n")
                .into()
        }));
        vars = vars.or(Some(tab.variables().await.0));
        error = error.or(reading::last_error(&tab).map(|mut it| it["traceback"].take()));
    }
    vars.iter_mut().filter_map(Value::as_array_mut).for_each(|vars| vars.truncate(MAX_VARIABLES));
    let task = match mode {
        Mode::Complete => "Finish the cell. Reply with the whole cell and nothing else.",
        Mode::Rewrite => {
            "Rewrite the cell as the instruction says. Reply with the whole cell and nothing else."
        }
        Mode::RewriteSelection => {
            "Rewrite the selection as the instruction says. Reply with what replaces it and nothing else."
        }
        Mode::Fix => "Mend the cell's error. Reply with the whole cell and nothing else.",
        Mode::Explain => "Explain the cell briefly, in the instruction's language.",
    };
    let parts = [
        ("neighbours", context),
        ("variables", vars),
        ("last_error", error),
        ("cell", Some(code.into())),
        ("selection", selection),
        ("instruction", instruction.map(Value::from)),
    ];
    let parts = parts.into_iter().filter_map(|(name, part)| {
        part.map(|it| {
            format!(
                "<{name}>\n{}\n</{name}>\n",
                it.as_str().map_or_else(|| it.to_string(), String::from)
            )
        })
    });
    let (request, source) = request(asking, provider, model, parts.chain([task.into()]).collect());
    Ok((
        asking.session.owner().ask_model(ModelRequest { reasoning_effort, ..request }).await?,
        source,
    ))
}

async fn next(reply: &Reply, text: &mut String) -> Result<Option<String>, Failure> {
    if text.len() > MAX_REPLY_BYTES {
        return Err(Failure {
            cause: dsh_wasm_sdk::Cause::Failed,
            code: "E_STREAM".into(),
            message: "The reply is above 1 MiB.".into(),
        });
    }
    Ok(reply.next().await?.inspect(|piece| text.push_str(piece)))
}

/// The code of a reply that is one fenced block.
fn unfenced(text: &str) -> &str {
    let inside =
        text.trim().strip_prefix("```").and_then(|it| it.strip_suffix("```")?.split_once('\n'));
    inside.map_or(text, |(_, code)| code.trim_end())
}

fn told(Failure { code, message, .. }: Failure, partial: &str) -> Value {
    let known = ["E_NO_LLM", "NO_ADAPTER", "MISSING_CREDENTIAL", "AUTH", "RATE_LIMIT", "ABORTED"]
        .contains(&code.as_str());
    json!({"type": "error", "code": if known { &code } else { "E_STREAM" }, "message": message, "partial": partial})
}

/// One JSON object a line. Only a whole reply ends in `done`.
pub async fn stream(asking: &Asking<'_>, wish: Wish) -> Result<Response> {
    let (started, is_code) = (Instant::now(), wish.mode != Mode::Explain);
    let (first, reply) = match begin(asking, wish).await {
        Ok((reply, source)) => (
            json!({"type": "start", "provider": reply.author().0, "model": reply.author().1, "source": source}),
            Some(reply),
        ),
        Err(failure) => (told(failure, ""), None),
    };
    let rest = stream::unfold(
        (reply, String::new()),
        move |(reply, mut text): (Option<Reply>, String)| async move {
            let (line, goes_on) = match next(reply.as_ref()?, &mut text).await {
                Ok(Some(piece)) => (json!({"type": "delta", "text": piece}), true),
                Ok(None) => (
                    json!({"type": "done", "text": if is_code { unfenced(&text) } else { &text }, "ms": started.elapsed().as_millis() as u64}),
                    false,
                ),
                Err(failure) => (told(failure, &text), false),
            };
            Some((line, (reply.filter(|_| goes_on), text)))
        },
    );
    events::respond_as(
        "application/x-ndjson",
        FILLER,
        stream::iter([first]).chain(rest).map(|line| format!("{line}\n")),
    )
}

pub async fn complete(
    asking: &Asking<'_>,
    Gap { prefix, suffix, timeout_ms, provider, model }: Gap,
) -> Result<Value> {
    let (started, mut text) = (Instant::now(), String::new());
    let prompt = format!(
        "<cell>\n{}<cursor/>{}\n</cell>\nReply with only the code that belongs at the cursor.",
        plain(&prefix),
        plain(&suffix)
    );
    let request =
        ModelRequest { max_tokens: Some(150), ..request(asking, provider, model, prompt).0 };
    let asked = async {
        let reply = asking.session.owner().ask_model(request).await?;
        while next(&reply, &mut text).await?.is_some() {}
        Ok::<_, Failure>(())
    };
    let ended =
        task::timeout(Duration::from_millis(timeout_ms.unwrap_or(8000).clamp(1500, 20_000)), asked)
            .await;
    let is_usable =
        ended.is_some_and(|it| it.err().is_none_or(|failure| failure.code == "MAX_TOKENS"));
    Ok(
        json!({"ok": is_usable, "suggestion": if is_usable { unfenced(&text) } else { "" }, "ms": started.elapsed().as_millis() as u64}),
    )
}

pub async fn models(asking: &Asking<'_>, _: Nothing) -> Result<Value> {
    let listed = asking.session.owner().models().await.unwrap_or_default().into_iter();
    let models = listed.map(|it| json!({"provider": it.provider, "model": it.model, "name": it.name, "efforts": it.reasoning_efforts, "isDefault": it.is_default}));
    Ok(json!({"models": Value::from_iter(models)}))
}

#[derive(Deserialize)]
pub struct Route {
    provider: Option<String>,
    model: Option<String>,
}

/// Also a model's efforts.
pub async fn health(asking: &Asking<'_>, Route { provider, model }: Route) -> Result<Value> {
    let ModelRequest { provider, model, .. } = request(asking, provider, model, String::new()).0;
    let mut listed = match asking.session.owner().models().await {
        Ok(listed) => listed,
        Err(Failure { code, message, .. }) => {
            return Ok(json!({"ok": false, "code": code, "hint": message}));
        }
    };
    listed.sort_by_key(|it| !it.is_default);
    let found = listed.iter().find(|it| {
        provider.as_ref().is_none_or(|name| *name == it.provider)
            && model.as_ref().is_none_or(|name| *name == it.model)
    });
    Ok(match (found, model) {
        (Some(it), _) => {
            json!({"ok": true, "provider": it.provider, "model": it.model, "efforts": it.reasoning_efforts})
        }
        (None, Some(model)) => {
            json!({"ok": true, "provider": provider, "model": model, "efforts": []})
        }
        (None, None) => {
            json!({"ok": false, "code": "NO_ADAPTER", "hint": "No provider has a model. Add one in the host's settings."})
        }
    })
}

pub async fn apply(
    asking: &Asking<'_>,
    Suggestion { cell_id, instruction, text, run }: Suggestion,
) -> Result<Value> {
    let instruction = instruction
        .or(text)
        .filter(|it| !it.trim().is_empty())
        .ok_or_else(|| Error::invalid("Give an instruction. Nothing was changed."))?;
    let ((tab, cell), started, mut text) = (asking.cell(&cell_id)?, Instant::now(), String::new());
    let (code, version) = { (cell.borrow().source.clone(), cell.borrow().version) };
    let asked = async {
        let (reply, _) = begin(
            asking,
            Wish {
                code,
                cell_id: Some(cell_id.clone()),
                instruction: Some(instruction.clone()),
                ..Wish::default()
            },
        )
        .await?;
        while next(&reply, &mut text).await?.is_some() {}
        Ok::<_, Failure>(())
    };
    let cancelled = async {
        if let Some(call) = asking.call {
            call.cancelled().await
        } else {
            std::future::pending().await
        }
    };
    let unchanged =
        |code, cause: &str| Err(refusal(409, code, format!("{cause} Nothing was changed.")));
    match task::until(cancelled, asked).await {
        None => return unchanged("ABORTED", "It was cancelled."),
        Some(Err(failure)) => return Err(Error::from(failure)),
        _ if unfenced(&text).trim().is_empty() => {
            return unchanged("EMPTY_REPLY", "The model's reply was empty.");
        }
        _ if cell.borrow().version != version || tab.find(&cell_id).is_err() => {
            return unchanged("VERSION_CONFLICT", "The cell was edited meanwhile.");
        }
        _ => tab.edit(
            &cell,
            Edit {
                source: unfenced(&text).into(),
                reason: Some(instruction),
                ..Edit::of(&cell, Author::Ai)
            },
        )?,
    }
    let mut answer = if run == Some(true) {
        running::run_and_wait(asking, &tab, &cell, None).await?
    } else {
        json!({"ok": true})
    };
    (answer["applied"], answer["ms"]) =
        (true.into(), (started.elapsed().as_millis() as u64).into());
    Ok(answer)
}
