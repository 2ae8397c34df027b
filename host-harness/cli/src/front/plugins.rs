//! `dsh-wasm plugin …`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::client::Client;
use super::print;
use crate::args::{Plugins, Shared};
use crate::protocol::{Asked, Change, Listed, Proposal, Request};

pub async fn run(shared: &Shared, command: Plugins) -> Result<i32> {
    let mut client = Client::connect(shared, "plugin").await?;
    let (name, change) = match command {
        Plugins::List { json } => return list(client.ask(&Request::List).await?, json),
        Plugins::Install { file, yes } => {
            return install(client, std::path::absolute(file)?, yes).await;
        }
        Plugins::Remove { name, with_data } => (name, Change::Remove { with_data }),
        Plugins::Enable { name, yes } => {
            if let Some(proposal) =
                client.ask(&Request::InspectEnabling { name: name.clone() }).await?
            {
                ensure!(
                    is_allowed(&proposal, "switch it on", yes),
                    "{name} stays off. Answer y, or pass --yes."
                );
            }
            (name, Change::Enable)
        }
        Plugins::Disable { name } => (name, Change::Disable),
    };
    let () = client.ask(&Request::Change { name: name.clone(), change }).await?;
    print(match change {
        Change::Enable => format!("{name} is on."),
        Change::Disable => format!("{name} is off."),
        Change::Remove { with_data: true } => {
            format!("Removed {name}, its own folder and its settings.")
        }
        Change::Remove { with_data: false } => {
            format!("Removed {name}. Its data and settings stay.")
        }
    });
    Ok(0)
}

fn list(plugins: Vec<Listed>, as_json: bool) -> Result<i32> {
    if as_json {
        print(serde_json::to_string_pretty(&plugins)?);
        return Ok(0);
    }
    for Listed { name, version, summary, is_built_in, is_enabled, problem, grants, .. } in plugins {
        let origin = if is_built_in { " (built in)" } else { "" };
        let state = problem.unwrap_or(if is_enabled { summary } else { "off".into() });
        print(format_args!("{name} {version}{origin}: {state}"));
        grants.iter().for_each(|grant| print(format_args!("    {grant}")));
    }
    Ok(0)
}

async fn install(mut client: Client, file: PathBuf, yes: bool) -> Result<i32> {
    let proposal: Proposal = client.ask(&Request::Inspect { file: file.clone() }).await?;
    ensure!(
        is_allowed(&proposal, "install it", yes),
        "Nothing was installed. Answer y, or pass --yes."
    );
    let Proposal { name, version, replaces, sha256, .. } = proposal;
    let () = client.ask(&Request::Install { file, sha256 }).await?;
    print(match replaces {
        Some(old) => format!("Updated {name} from {old} to {version}."),
        None => format!("Installed {name}. Try `dsh-wasm {name} --help`."),
    });
    Ok(0)
}

/// Shows what a plugin asks for, and asks unless the user has agreed to all of that.
fn is_allowed(proposal: &Proposal, action: &str, yes: bool) -> bool {
    let Proposal { name, version, summary, tools, folder, has_data, wants, replaces, sha256 } =
        proposal;
    print(format_args!(
        "{name} {version}: {summary}\nSHA-256: {sha256}\nTools: {}\nIt asks to:",
        tools.join(", ")
    ));
    let used = if *has_data { ", which has files already" } else { "" };
    print(format_args!("  - keep files in its own folder, {folder}{used}"));
    for Asked { want, is_new } in wants {
        print(format_args!(
            "  - {want}{}",
            if *is_new && replaces.is_some() { " (NEW)" } else { "" }
        ));
    }
    if !wants.iter().any(|it| it.want.leaves_the_sandbox()) {
        print("Beyond that it reaches only the workspace files that a call names.");
    }

    if yes || replaces.is_some() && wants.iter().all(|it| !it.is_new) {
        return true;
    }
    eprint!("Allow this, and {action}? [y/N] ");
    super::read_yes() == Some(true)
}
