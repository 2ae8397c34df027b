//! The `dsh-wasm` binary. Each command is a thin front end of its home's background owner, which
//! is this same binary in another process.

mod args;
mod front;
mod owner;
mod protocol;
mod resident;
mod socket;
mod verify;

use std::process::exit;

use clap::Parser;
use dsh_wasm_runtime::{GUARD_COMMAND, guard};

use crate::args::{Args, Command};
use crate::protocol::{Request, Usage};

fn main() {
    let mut words = std::env::args_os().skip(1);
    if words.next().is_some_and(|word| word == GUARD_COMMAND) {
        exit(guard(words));
    }
    command();
}

#[tokio::main(flavor = "current_thread")]
async fn command() {
    let outcome = run(Args::parse()).await;
    // Returning would wait for a read of standard input that may never end.
    exit(outcome.unwrap_or_else(|error| {
        eprintln!("{error:#}");
        if error.is::<Usage>() { 2 } else { 1 }
    }));
}

/// Runs a command and returns its exit code.
async fn run(Args { shared, command }: Args) -> anyhow::Result<i32> {
    match command {
        Command::Serve { port, workspace } => {
            front::serve(&shared, port, workspace.folder()?).await
        }
        Command::Mcp { workspace } => {
            front::relay(&shared, "mcp", Request::Mcp { workspace: workspace.folder()? }).await
        }
        Command::Tools { json } => front::tools(&shared, json).await,
        Command::Call { tool, json, out } => front::call(&shared, tool, &json, out).await,
        Command::Config(command) => front::config(&shared, command).await,
        Command::Plugin(command) => front::plugins::run(&shared, command).await,
        Command::Verify(asked) => verify::run(asked).await,
        Command::Doctor => front::doctor(&shared).await,
        Command::Bridge => front::relay(&shared, "for DSH", Request::Bridge).await,
        Command::Tool(words) => front::derived::run(shared, words).await,
        Command::Owner => owner::run(&shared).await.map(|()| 0),
        Command::Compile { target } => owner::compile_from_stdin(&target).map(|()| 0),
    }
}
