//! The `nb_*` tools.

use std::time::Duration;

use dsh_wasm_sdk::{Audience, Call, Definition, Effects, Error, Output, Result, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::actions::running::Restart;
use crate::actions::{Asking, Nothing, cells, files, reading, running};
use crate::{Notebooks, ai, failure};

/// The longest wait, a kernel's start, and a person's approval.
const TIME_LIMIT: Duration = Duration::from_secs(3600);

pub fn add(definition: Definition<Notebooks>) -> Definition<Notebooks> {
    let looking = [
        tool("nb_ping", "Check that notebooks work", reading::ping),
        tool("nb_list", "List the open notebooks", reading::list),
        tool("nb_get", "Read cells with their outputs", reading::get),
        tool(
            "nb_context",
            "Outline the notebook, with its kernel and last error",
            reading::context,
        ),
        tool(
            "nb_error_context",
            "Read the latest error with its traceback",
            reading::error_context,
        ),
        tool("nb_cell_history", "List a cell's earlier versions and runs", reading::history),
        tool("nb_list_vars", "List the kernel's variables", reading::variables),
        tool("nb_inspect_object", "Describe one variable", reading::inspect_object),
        tool("nb_kernel_list", "List the interpreters", running::kernels),
        tool("nb_wait", "Wait for cells that are still running", running::wait),
    ];
    let changing = [
        tool("nb_new", "Start a notebook with one empty cell", files::new),
        tool("nb_open", "Open a notebook of the workspace", files::open),
        tool("nb_save", "Save the notebook", files::save),
        tool("nb_add_cell", "Add one cell, or many", cells::add),
        tool("nb_edit_cell", "Change a cell's source or type", cells::edit),
        tool("nb_delete_cell", "Delete a cell", cells::delete),
        tool("nb_move_cell", "Move a cell", cells::move_to),
        tool("nb_kernel_interrupt", "Stop the running cell and those queued", running::interrupt),
    ];
    let losing = [
        tool("nb_close", "Close the notebook and end its kernel", files::close),
        tool("nb_clear_outputs", "Clear one cell's outputs, or all", cells::clear_outputs),
        tool("nb_set_cwd", "Restart the kernel in another directory", files::set_cwd),
        tool(
            "nb_kernel_select",
            "Restart with another interpreter, and clear the outputs",
            running::select,
        ),
        tool("nb_kernel_restart", "Restart the kernel", async |it, _: Nothing| {
            running::restart(it, Restart { clear: false, run_all: false }).await
        }),
        tool(
            "nb_kernel_restart_and_clear",
            "Restart the kernel and clear the outputs",
            async |it, _: Nothing| {
                running::restart(it, Restart { clear: true, run_all: false }).await
            },
        ),
    ];
    let running = [
        tool("nb_run_cell", "Run a cell, and get its output and pictures", running::run),
        tool("nb_edit_and_run_cell", "Replace a cell's source and run it", running::run),
        tool("nb_run_all", "Run all cells, up to the first error", running::run_all),
        tool("nb_execute", "Run code in the kernel without adding a cell", running::execute),
        tool(
            "nb_kernel_restart_and_run_all",
            "Restart the kernel and run all cells",
            async |it, _: Nothing| {
                running::restart(it, Restart { clear: false, run_all: true }).await
            },
        ),
        tool(
            "nb_revert_cell",
            "Restore a cell's earlier version, or a deleted cell",
            cells::revert,
        ),
        tool("nb_apply_suggestion", "Have the model rewrite a cell by an instruction", ai::apply),
    ];
    let groups = [
        (Vec::from(looking), Effects::READ_ONLY),
        (changing.into(), Effects::empty()),
        (losing.into(), Effects::DESTRUCTIVE),
        (running.into(), Effects::DESTRUCTIVE | Effects::OPEN_WORLD),
    ];
    groups
        .into_iter()
        .flat_map(|(tools, effects)| tools.into_iter().map(move |it| it.effects(effects)))
        .fold(definition, Definition::tool)
}

/// The action reads its own arguments, so that a wrong one is answered like any other failure.
#[derive(Deserialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(deny_unknown_fields, bound = "A: JsonSchema")]
struct On<A> {
    /// Default: the active one.
    notebook: Option<String>,
    #[serde(flatten)]
    #[schemars(with = "A")]
    arguments: Unread<A>,
}

#[derive(Deserialize)]
#[serde(transparent, bound = "")]
struct Unread<A>(Map<String, Value>, #[serde(skip)] std::marker::PhantomData<A>);

fn tool<A: DeserializeOwned + JsonSchema>(
    name: &str,
    title: &str,
    action: impl AsyncFn(&Asking<'_>, A) -> Result<Value> + Copy + 'static,
) -> Tool<Notebooks> {
    let handler =
        async move |notebooks: &Notebooks, On { notebook, arguments }: On<A>, call: &Call| {
            let acting = async {
                let arguments = serde_json::from_value(arguments.0.into())
                    .map_err(|it| Error::invalid(format!("Wrong arguments: {it}.")))?;
                let asking = Asking {
                    session: notebooks.session(call.principal().await?)?,
                    notebook,
                    call: Some(call),
                    pictures: Default::default(),
                };
                Ok((action(&asking, arguments).await?, asking.pictures.0.take()))
            };
            answer(acting.await, call)
        };
    Tool::new(name, title, handler).time_limit(TIME_LIMIT)
}

type Pictured = (Value, Vec<(&'static str, Vec<u8>)>);

fn answer(acted: Result<Pictured>, call: &Call) -> Result<Output> {
    let (value, mut pictures) = acted.unwrap_or_else(|error| (failure(&error), Vec::new()));
    pictures.retain(|_| call.audience() == Audience::Model);
    let output = Output::text(value.to_string()).structured(&value)?.failed(value["ok"] == false);
    Ok(pictures.into_iter().fold(output, |output, (mime, bytes)| output.image(mime, bytes)))
}
