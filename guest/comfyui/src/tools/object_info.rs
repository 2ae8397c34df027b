//! `comfyui_object_info`.

use comfyui_graph::{Class, nearest};
use dsh_wasm_sdk::text::cut;
use dsh_wasm_sdk::{Call, Effects, Output, Result, Tool, bail};
use futures::future::join_all;
use serde_json::json;

use super::catalogue::{Described, FULL, Query, SEARCH};
use crate::Comfy;
use crate::server::{Freshness, OfficialTemplate, Server};

const NAMES_PAGE: usize = 100;
const TEMPLATES_PAGE: usize = 15;
const NAMES_IN_OVERVIEW: usize = 8;
/// The server lists these among its model folders, and walks through all their files.
const NOT_MODELS: &[&str] = &["configs", "custom_nodes", "datasets"];

const DESCRIPTION: &str = "Look up this ComfyUI's node classes, models and workflows. search (words) or filter \
(part of a name) lists classes, or narrows another list; class_type gives one in full, and with input all its \
options; models lists a folder, or all; workflows lists official templates or saved canvases.";

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    search: Option<String>,
    filter: Option<String>,
    class_type: Option<String>,
    input: Option<String>,
    models: Option<String>,
    workflows: Option<Workflows>,
    offset: Option<usize>,
}

#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Workflows {
    Templates,
    Saved,
}

pub fn tool() -> Tool<Comfy> {
    let effects = Effects::READ_ONLY | Effects::IDEMPOTENT | Effects::OPEN_WORLD;
    Tool::new("comfyui_object_info", "Look up nodes, models and workflows", object_info)
        .description(DESCRIPTION)
        .effects(effects)
}

async fn object_info(comfy: &Comfy, arguments: Arguments, _: &Call) -> Result<Output> {
    let given =
        |text: Option<String>| text.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
    let query = Query {
        filter: given(arguments.filter),
        words: given(arguments.search),
        offset: arguments.offset.unwrap_or_default(),
    };
    let server = comfy.server();
    match (given(arguments.class_type), given(arguments.input), given(arguments.models)) {
        (None, None, None) => match arguments.workflows {
            None => classes(&server, query).await,
            Some(Workflows::Templates) => templates(&server, &query).await,
            Some(Workflows::Saved) => names(server.saved_names().await?, "canvases", &query),
        },
        (None, None, Some(folder)) => models(&server, &folder, &query).await,
        (Some(name), input, None) => {
            let Some(class) = server
                .definitions(&[&name], Freshness::Fresh)
                .await?
                .remove(&name)
                .filter(|it| !it.replaced)
            else {
                bail!(
                    "ComfyUI at {} has no class {name}. Names are exact: find it with search.",
                    server.address
                );
            };
            input.map_or_else(
                || in_full(&name, &class),
                |input| options(&name, &class, &input, &query),
            )
        }
        (None, Some(_), None) => bail!("input needs class_type."),
        _ => bail!("Give models or class_type, not both."),
    }
}

async fn classes(server: &Server, query: Query) -> Result<Output> {
    let recent = match server.recent_object_info() {
        Some(all) => Some(SEARCH.run(&query, all).await?.0),
        None => None,
    };
    // What is missing may just have been installed.
    let page = match recent.filter(|page| page.matched > 0) {
        Some(page) => page,
        None => SEARCH.run(&query, server.object_info().await?).await?.0,
    };
    let hint = match page.matched {
        0 => Some("Nothing matches. Try fewer or other words with search.".into()),
        matched => more(matched, query.offset, page.nodes.len()),
    };
    let heading = format!(
        "{} of {} classes match. For one in full, pass class_type.",
        page.matched, page.total
    );
    let lines: Vec<_> = [heading]
        .into_iter()
        .chain(page.nodes.iter().map(Described::to_string))
        .chain(hint.clone())
        .collect();
    let result = json!({"total": page.total, "matched": page.matched, "shown": page.nodes.len(), "filter": query.filter, "nodes": page.nodes});
    answer(lines, result, hint)
}

fn in_full(name: &str, class: &Class) -> Result<Output> {
    let described = Described::new(name, class, FULL);
    let hint =
        described.has_cut_options().then(|| "For all options of an input, pass input.".to_owned());
    let lines = [described.to_string()].into_iter().chain(hint.clone()).collect();
    answer(lines, json!({"shown": 1, "nodes": [described]}), hint)
}

fn options(class_type: &str, class: &Class, name: &str, query: &Query) -> Result<Output> {
    let dropdowns: Vec<_> =
        class.all_inputs().into_iter().filter(|(_, input)| input.options.is_some()).collect();
    let Some((_, input)) = dropdowns.iter().find(|(known, _)| known == name) else {
        bail!(
            "{class_type} has no input {name} with options. These have some: {}.",
            nearest(name, dropdowns.iter().map(|it| &it.0))
        );
    };
    names(input.option_names().collect(), "options", query)
}

async fn models(server: &Server, folder: &str, query: &Query) -> Result<Output> {
    let mut folders = server.model_folders().await?;
    if folders.iter().any(|known| known == folder) {
        return names(server.models(folder).await?, "models", query);
    }
    folders.retain(|folder| !NOT_MODELS.contains(&folder.as_str()));
    if folder != "all" {
        bail!(
            "There is no model folder {folder}. Pass \"all\", or one of {}.",
            nearest(folder, &folders)
        );
    }
    let (mut lines, mut listed) = (Vec::new(), Vec::new());
    for (folder, files) in
        folders.iter().zip(join_all(folders.iter().map(|it| server.models(it))).await)
    {
        let files = matching(files?, query);
        if !files.is_empty() {
            let shown = &files[..files.len().min(NAMES_IN_OVERVIEW)];
            lines.push(format!("{folder} ({}): {}", files.len(), shown.join(", ")));
            listed.push(json!({"folder": folder, "total": files.len(), "models": shown}));
        }
    }
    let hint = if listed.is_empty() {
        "No such model is installed."
    } else {
        "For a whole folder, pass its name as models."
    };
    lines.push(hint.into());
    answer(lines, json!({"folders": listed}), Some(hint.into()))
}

/// Those that have the words in their name, title or tags come first, and free ones before paid.
async fn templates(server: &Server, query: &Query) -> Result<Output> {
    let mut found = server.templates().await?;
    let total = found.len();
    let labels = |it: &OfficialTemplate| {
        format!("{} {} {} {}", it.name, it.title, it.tags.join(" "), it.models.join(" "))
    };
    found.retain(|it| has_words(&format!("{} {}", labels(it), it.description), query));
    found.sort_by_cached_key(|it| (!has_words(&labels(it), query), it.is_paid()));

    let mut lines = vec![format!(
        "{} of {total} templates match. Pass a name to comfyui_run as template; dry_run shows what it lacks.",
        found.len()
    )];
    let mut shown = Vec::new();
    for template in found.iter().skip(query.offset).take(TEMPLATES_PAGE) {
        let (OfficialTemplate { name, title, tags, .. }, paid) = (template, template.is_paid());
        let description = cut(&template.description, 160);
        lines.push(format!(
            "{name}{}: {title} [{}]. {description}",
            if paid { " (paid)" } else { "" },
            tags.join(", ")
        ));
        shown.push(json!({"name": name, "title": title, "description": description, "tags": tags, "paid": paid}));
    }
    let hint = more(found.len(), query.offset, shown.len());
    lines.extend(hint.clone());
    answer(
        lines,
        json!({"total": total, "matched": found.len(), "shown": shown.len(), "templates": shown}),
        hint,
    )
}

/// One page of a long list, under `key`.
fn names(all: Vec<String>, key: &str, query: &Query) -> Result<Output> {
    let (total, found) = (all.len(), matching(all, query));
    let shown: Vec<_> = found.iter().skip(query.offset).take(NAMES_PAGE).cloned().collect();
    let hint = more(found.len(), query.offset, shown.len());
    let lines = [if total == 0 {
        format!("There are no {key}.")
    } else {
        format!("{} of {total} {key} match.", found.len())
    }]
    .into_iter()
    .chain(shown.clone())
    .chain(hint.clone());
    answer(
        lines.collect(),
        json!({"total": total, "matched": found.len(), "shown": shown.len(), key: shown}),
        hint,
    )
}

fn matching(mut names: Vec<String>, query: &Query) -> Vec<String> {
    names.retain(|name| has_words(name, query));
    names
}

fn has_words(text: &str, query: &Query) -> bool {
    let (text, words) =
        (text.to_lowercase(), query.words.iter().flat_map(|words| words.split_whitespace()));
    words.chain(query.filter.as_deref()).all(|word| text.contains(&word.to_lowercase()))
}

fn more(matched: usize, offset: usize, shown: usize) -> Option<String> {
    let next = offset.saturating_add(shown);
    (next < matched).then(|| {
        format!("{} more match: narrow them with filter, or pass offset {next}.", matched - next)
    })
}

fn answer(
    lines: Vec<String>,
    mut result: serde_json::Value,
    hint: Option<String>,
) -> Result<Output> {
    if let Some(hint) = hint {
        result["hint"] = hint.into();
    }
    Output::text(lines.join("\n")).structured(&result)
}
