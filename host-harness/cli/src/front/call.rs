//! One tool call at a terminal: a progress bar, Ctrl-C that cancels, and the result.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use dsh_wasm_runtime::{Decision, Object, Progress};
use futures::future::OptionFuture;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use tokio::signal::ctrl_c;
use tokio::sync::oneshot;

use super::client::{Client, answer};
use super::print;
use crate::protocol::{Called, Reply, Request};

/// What shells give a command that SIGINT ended.
const INTERRUPTED: i32 = 130;
const BAR_STEPS: f64 = 1000.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Print {
    Text,
    Json,
}

pub async fn run(
    mut client: Client,
    tool: String,
    arguments: Object,
    out: Option<PathBuf>,
    format: Print,
) -> Result<i32> {
    let folder = std::env::current_dir().context("The current folder is gone")?;
    let out = out.map(|out| folder.join(out).components().collect());
    client.send(&Request::Call { tool, arguments, folder, out }).await?;

    // It draws only where standard error is a terminal.
    let bar = ProgressBar::new(BAR_STEPS as u64).with_style(ProgressStyle::with_template("")?);
    let (mut cancelled, mut asking) = (false, None);
    let called: Called = loop {
        tokio::select! {
            reply = client.reply() => match reply.inspect_err(|_| bar.finish_and_clear())? {
                Reply::Progress(_) if asking.is_some() => {}
                Reply::Progress(progress) => draw(&bar, progress)?,
                Reply::Question(text) => {
                    bar.finish_and_clear();
                    asking = Some(ask(text));
                }
                reply => {
                    bar.finish_and_clear();
                    break answer(reply)?;
                }
            },
            Some(decision) = OptionFuture::from(asking.as_mut()) => {
                asking = None;
                bar.reset();
                client.send(&Request::Decide(decision?)).await?;
            }
            _ = ctrl_c() => {
                if std::mem::replace(&mut cancelled, true) {
                    return Ok(INTERRUPTED);
                }
                bar.suspend(|| eprintln!("Cancelling. Press Ctrl-C again to leave without waiting."));
                client.send(&Request::Cancel).await?;
            }
        }
    };

    let Called { failed, text, structured } = called;
    if failed {
        eprintln!("{text}");
    }
    match (format, structured) {
        (Print::Json, Some(structured)) => print(format_args!("{:#}", Value::from(structured))),
        _ if failed => {}
        (Print::Json, None) => print(format_args!("{:#}", json!({ "text": text }))),
        // Where the text is just the JSON, a person reads it better indented.
        (Print::Text, Some(structured))
            if std::io::stdout().is_terminal() && serde_json::to_string(&structured)? == text =>
        {
            print(format_args!("{:#}", Value::from(structured)))
        }
        (Print::Text, _) => print(text.trim_end()),
    }
    Ok(if cancelled { INTERRUPTED } else { failed.into() })
}

/// Only a terminal has a person at it. What comes through a pipe decides nothing.
fn ask(question: String) -> oneshot::Receiver<Decision> {
    let (decided, decision) = oneshot::channel();
    std::thread::spawn(move || {
        if !std::io::stdin().is_terminal() {
            return decided.send(Decision::Unavailable);
        }
        // A model may have written part of it, so nothing in it may act on the terminal.
        let question = question.replace(|it: char| it.is_control() && it != '\n', "\u{fffd}");
        eprint!("{question}\nApprove? [y]es, [n]o, or Enter to decide later: ");
        decided.send(super::read_yes().map_or(Decision::Cancelled, |is_yes| {
            if is_yes { Decision::Allowed } else { Decision::Rejected }
        }))
    });
    decision
}

fn draw(bar: &ProgressBar, progress: Progress) -> Result<()> {
    if bar.is_hidden() {
        return Ok(());
    }
    let share = progress.total.filter(|total| *total > 0.0).map(|total| progress.done / total);
    bar.set_style(ProgressStyle::with_template(match share {
        Some(_) => "{spinner} {elapsed:>3} {bar:28} {percent:>3}% {wide_msg}",
        None => "{spinner} {elapsed:>3} {wide_msg}",
    })?);
    bar.set_position((share.unwrap_or_default() * BAR_STEPS) as u64);
    bar.set_message(progress.message);
    bar.enable_steady_tick(Duration::from_millis(120));
    Ok(())
}
