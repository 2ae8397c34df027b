//! One front end's connection to the owner.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use dsh_wasm_runtime::{Audience, Busy, Call, Context, Object, Question, Workspace};
use serde::Serialize;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::delivery::{Delivery, Local};
use super::harness::Harness;
use super::{Owner, bridge, build, components, config, mcp, web};
use crate::protocol::{self, Called, Hello, PluginInfo, Reply, Request, Usage};
use crate::socket::Connection;

/// The activity of a client that has not been admitted yet.
pub const GREETING: &str = "a new client";

/// A client that has just left may not have been noticed yet.
const CONFLICT_GRACE: Duration = Duration::from_millis(700);

pub(super) async fn run(owner: Arc<Owner>, connection: Connection, greeting: Busy) {
    if let Err(error) = serve(&owner, connection, greeting).await {
        tracing::debug!("a client's connection ended: {error:#}");
    }
}

async fn serve(owner: &Owner, mut connection: Connection, greeting: Busy) -> Result<()> {
    let Some(hello) = connection.receiver.next::<Hello>().await? else { return Ok(()) };
    let loading = owner.harness.get_or_try_init(|| Harness::load(owner, hello.launch.clone()));
    let harness = match loading.await {
        Ok(harness) => harness.clone(),
        Err(error) => return reply::<()>(&mut connection, Err(error)).await,
    };
    if let Some(conflict) = conflict(&harness, &hello) {
        drop(greeting);
        // If this process ends meanwhile, the client starts an owner of its own.
        tokio::time::sleep(CONFLICT_GRACE).await;
        let work = owner.activity.labels();
        if work.is_empty() {
            return Ok(());
        }
        return reply::<()>(&mut connection, Err(refusal(&conflict, work))).await;
    }

    let _client = owner.activity.begin(hello.client);
    let _credentials = owner.credentials.lend(hello.environment);
    drop(greeting);
    reply(&mut connection, harness.apply_settings().await).await?;

    while let Some(request) = connection.receiver.next().await? {
        match request {
            Request::Plugins => reply(&mut connection, Ok(plugins(&harness))).await?,
            Request::Settings => reply(&mut connection, harness.settings()).await?,
            Request::Set { key, value } => {
                reply(&mut connection, set(&harness, key, value).await).await?
            }
            Request::Unset { key } => {
                let (name, key) = key.split_once('.').unwrap_or((&key, ""));
                reply(&mut connection, harness.unset(name, key).await).await?
            }
            Request::Doctor => reply(&mut connection, Ok(harness.doctor().await)).await?,
            Request::List => reply(&mut connection, Ok(harness.list())).await?,
            Request::Inspect { file } => {
                let inspecting = async { harness.inspect(&components::read(&file)?).await };
                reply(&mut connection, inspecting.await).await?
            }
            Request::Install { file, sha256 } => {
                let installing =
                    async { harness.install(&components::read(&file)?, &sha256).await };
                reply(&mut connection, installing.await).await?
            }
            Request::Change { name, change } => {
                reply(&mut connection, harness.change_plugin(&name, change).await).await?
            }
            Request::Bridge => return bridge::serve(harness, connection).await,
            Request::Call { tool, arguments, folder, out } => {
                let called = call(&harness, &mut connection, &tool, arguments, folder, out).await;
                reply(&mut connection, called).await?;
            }
            Request::InspectEnabling { name } => {
                reply(&mut connection, harness.inspect_enabling(&name).await).await?
            }
            Request::Cancel | Request::Decide(_) => {}
            Request::Serve { port, token, workspace, folder } => {
                let role = web::Role::Standalone { workspace, folder };
                let server = web::Server::start(harness.clone(), port, token, role).await;
                let origin = server.as_ref().map(web::Server::origin);
                reply(&mut connection, origin.map_err(|error| anyhow::anyhow!("{error:#}")))
                    .await?;
                return connection.receiver.next::<Request>().await.map(drop);
            }
            Request::Mcp { workspace } => return mcp::serve(harness, connection, workspace).await,
        }
    }
    Ok(())
}

async fn reply<T: Serialize>(connection: &mut Connection, result: Result<T>) -> Result<()> {
    let reply = match result {
        Ok(value) => Reply::Done(serde_json::to_value(value)?),
        Err(error) => Reply::Failed { message: format!("{error:#}"), usage: error.is::<Usage>() },
    };
    protocol::send(&mut connection.writer, &reply).await
}

/// How the running harness differs from what a client asks for.
fn conflict(harness: &Harness, hello: &Hello) -> Option<String> {
    if hello.build != build() {
        return Some(format!("is version {}, not {}", build(), hello.build));
    }
    if harness.suits(&hello.launch) {
        return None;
    }
    let overrides =
        harness.launch.overrides.iter().map(|(key, value)| format!("--set {key}={value}"));
    let plugins = harness.launch.plugins.iter().map(|path| format!("--plugin {}", path.display()));
    let options = overrides.chain(plugins).collect::<Vec<_>>().join(" ");
    let options =
        if options.is_empty() { "no --set or --plugin".into() } else { format!("`{options}`") };
    Some(format!("was started with {options}, which differs from this command"))
}

fn refusal(conflict: &str, work: Vec<String>) -> anyhow::Error {
    let more =
        work.len().checked_sub(4).filter(|more| *more > 0).map(|more| format!("{more} more"));
    let work: Vec<_> = work.into_iter().take(4).chain(more).collect();
    anyhow::anyhow!(
        "This home's harness (process {}) {conflict}, and is busy with {}. \
         Match it, wait until it is done, or use another --home.",
        std::process::id(),
        work.join(", "),
    )
}

fn plugins(harness: &Harness) -> Vec<PluginInfo> {
    harness
        .plugins()
        .iter()
        .map(|it| PluginInfo {
            name: it.manifest().name.clone(),
            summary: it.manifest().summary.clone(),
            tools: it.tools().iter().map(|tool| mcp::describe(tool)).collect(),
            tools_setting: it.manifest().tools_setting.clone(),
        })
        .collect()
}

async fn set(harness: &Harness, key: String, value: String) -> Result<()> {
    for (name, patch) in config::group([(key, value)])? {
        harness.change_settings(&name, patch).await?;
    }
    Ok(())
}

async fn call(
    harness: &Arc<Harness>,
    connection: &mut Connection,
    tool: &str,
    arguments: Object,
    folder: PathBuf,
    out: Option<PathBuf>,
) -> Result<Called> {
    let (plugin, tool) = harness.tool(tool)?;
    let context = Context {
        audience: Audience::Person,
        saves_files: out.is_some(),
        wait_limit_ms: u64::MAX,
        conversation: None,
        parent_conversation: None,
    };
    let workspace = Box::pin(async { Ok(Workspace::Typed(folder)) });
    let local = Local::choose(out)?;
    let caller = Delivery::new(harness.clone(), workspace, Some(local), None);
    let (cancel, (progress, mut progressed)) =
        (CancellationToken::new(), watch::channel(Default::default()));
    let ((questions, mut asked), mut open) = (mpsc::unbounded_channel(), None::<Question>);
    let call =
        Call { progress, questions: Some(questions), ..Call::new(context, caller, cancel.clone()) };
    let mut calling = std::pin::pin!(plugin.call(&tool, arguments, call));
    let output = loop {
        tokio::select! {
            biased;
            output = &mut calling => break output,
            request = connection.receiver.next() => match request? {
                Some(Request::Cancel) => cancel.cancel(),
                Some(Request::Decide(decision)) => open.take().into_iter().for_each(|it| it.settle(decision)),
                _ => bail!("the client left, and its call goes on"),
            },
            // A terminal cannot take a question back, so the next waits for this one's answer.
            Some(question) = asked.recv(), if open.is_none() => {
                let text = open.insert(question).text.clone();
                protocol::send(&mut connection.writer, &Reply::Question(text)).await?;
            }
            Ok(()) = progressed.changed() => {
                let progress = Reply::Progress(progressed.borrow_and_update().clone());
                protocol::send(&mut connection.writer, &progress).await?;
            }
        }
    };
    Ok(Called { failed: output.failed, text: output.text, structured: output.structured })
}
