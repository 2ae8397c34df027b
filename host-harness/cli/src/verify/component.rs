//! The checks on a component. It runs with nothing but an empty folder.

use std::path::Path;

use anyhow::{Result, anyhow};
use dsh_wasm_runtime::{CONTRACT, Home, Runtime};

use super::{Findings, Rule};
use crate::owner::{HarnessSettings, check_names, components};

fn rule(name: &str, holds: &str, outcome: Result<()>) -> Rule {
    let detail = outcome.as_ref().map_or_else(|error| format!("{error:#}"), |()| holds.into());
    Rule { name: name.into(), pass: outcome.is_ok(), warn: false, detail }
}

pub async fn verify(file: &Path, scratch: &Path) -> Result<Findings> {
    let (_, settings) = HarnessSettings::resolve(&HarnessSettings::schema()?, Default::default())?;
    let home = Home::open(scratch)?;
    let runtime =
        Runtime::new(home.clone(), settings.limits(), Default::default(), Default::default())?;
    let component = components::read(file)?;
    let plugin = match components::load(&runtime, &components::sha256(&component), &component).await
    {
        Ok(plugin) => plugin,
        Err(error) => {
            let rules = vec![rule("Contract", "", Err(error))];
            return Ok(Findings {
                plugin: file.display().to_string(),
                rules,
                ..Findings::default()
            });
        }
    };

    let manifest = plugin.manifest();
    let imports = match plugin.unasked_imports().join(", ") {
        unasked if unasked.is_empty() => Ok(()),
        unasked => Err(anyhow!(
            "its manifest asks for nothing that grants {unasked}; ask for it, or remove the calls"
        )),
    };
    let schemas =
        manifest.check_schemas().and_then(|()| plugin.resolve(Default::default()).map(drop));
    let mut rules = vec![
        rule("Contract", &format!("It fits {CONTRACT}."), Ok(())),
        rule("Imports", "It imports only what its manifest asks for.", imports),
        rule(
            "Names",
            "They are valid, and none is reserved or repeated.",
            check_names(manifest, &[]),
        ),
        rule("Schemas", "They are valid, and so are the default settings.", schemas),
    ];
    let started = "It starts with its defaults and only a folder of its own.";
    match plugin.try_out(&home.data(&manifest.name)).await {
        Ok(stopped) => rules.extend([
            rule("Start", started, Ok(())),
            rule("Stop", "It stops in time, and holds no job.", stopped),
        ]),
        Err(error) => rules.push(rule("Start", started, Err(error))),
    }
    Ok(Findings {
        plugin: manifest.name.clone(),
        version: manifest.version.clone(),
        rules,
        ..Findings::default()
    })
}
