//! `dsh-wasm <plugin> <tool> …`: subcommands, flags and help made from the tools' schemas.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use dsh_wasm_runtime::Object;
use heck::ToKebabCase;
use rmcp::model::Tool;
use serde_json::Value;

use super::call::{self, Print};
use super::client::Client;
use super::read_text;
use crate::args::Shared;
use crate::protocol::{PluginInfo, Request, Usage};

/// Flags of our own. An argument with one of these names becomes `--arg-<name>`.
const RESERVED: &[&str] = &["help", "home", "json", "out", "plugin", "set"];

pub async fn run(mut shared: Shared, words: Vec<OsString>) -> Result<i32> {
    let words = take_shared(&mut shared, words);
    let name = words[0].to_string_lossy().into_owned();
    let mut client = Client::connect(&shared, &name).await?;
    let plugins: Vec<PluginInfo> = client.ask(&Request::Plugins).await?;
    let Some(plugin) = plugins.iter().find(|plugin| plugin.name == name) else {
        super::refuse_if_off(&mut client, &name).await?;
        let names: Vec<_> = plugins.iter().map(|plugin| plugin.name.as_str()).collect();
        let names = names.join(", ");
        return Err(Usage(format!(
            "{name} is neither a command nor a plugin ({names}). See `dsh-wasm --help`."
        ))
        .into());
    };
    if let Some(setting) = plugin.tools_setting.as_ref().filter(|_| plugin.tools.is_empty()) {
        return Err(Usage(format!(
            "The commands of {name} are off. Run `dsh-wasm config set {name}.{setting} true`."
        ))
        .into());
    }

    let matches = command(plugin).get_matches_from(words);
    let (chosen, matches) = matches.subcommand().context("clap requires a subcommand")?;
    let tool = plugin.tools.iter().find(|tool| subcommand_name(plugin, tool) == chosen);
    let tool = tool.context("each subcommand is a tool")?;
    let arguments = arguments(tool, matches).map_err(|error| Usage(format!("{error:#}")))?;
    let print = if matches.get_flag("json") { Print::Json } else { Print::Text };
    call::run(client, tool.name.to_string(), arguments, matches.get_one("out").cloned(), print)
        .await
}

/// Moves the options of every command out of `words`: the schemas can be read only with them.
fn take_shared(shared: &mut Shared, words: Vec<OsString>) -> Vec<OsString> {
    let parser = Shared::augment_args(Command::new("dsh-wasm")).no_binary_name(true);
    let flags: Vec<_> =
        parser.get_arguments().filter_map(|it| Some(format!("--{}", it.get_long()?))).collect();
    let (mut taken, mut rest) = (Vec::new(), Vec::new());
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        match flags.iter().find(|flag| text.split('=').next() == Some(flag)) {
            Some(flag) if text == *flag => taken.extend([word].into_iter().chain(words.next())),
            Some(_) => taken.push(word),
            None => rest.push(word),
        }
    }
    let later =
        Shared::from_arg_matches(&parser.get_matches_from(taken)).unwrap_or_else(|it| it.exit());
    shared.home = later.home.or(shared.home.take());
    shared.set.extend(later.set);
    shared.plugin.extend(later.plugin);
    rest
}

/// Without the plugin's name, or a first word that all its tools share.
fn subcommand_name(plugin: &PluginInfo, tool: &Tool) -> String {
    let (own, first_word) = (
        format!("{}_", plugin.name.replace('-', "_")),
        tool.name.split_inclusive('_').next().unwrap_or_default(),
    );
    let is_shared = |prefix: &&str| {
        prefix.ends_with('_') && plugin.tools.iter().all(|it| it.name.starts_with(prefix))
    };
    let prefix = [own.as_str(), first_word].into_iter().find(is_shared).unwrap_or(&own);
    tool.name.strip_prefix(prefix).unwrap_or(&tool.name).to_kebab_case()
}

fn properties(tool: &Tool) -> impl Iterator<Item = (&String, &Value)> {
    tool.input_schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

fn command(plugin: &PluginInfo) -> Command {
    let subcommands = plugin.tools.iter().map(|tool| {
        let required = tool.input_schema.get("required").and_then(Value::as_array);
        let is_required =
            |name: &str| required.is_some_and(|names| names.iter().any(|it| it == name));
        let out =
            Arg::new("out").long("out").value_name("DIR").value_parser(value_parser!(PathBuf));
        let json = Arg::new("json").long("json").action(ArgAction::SetTrue);
        Command::new(subcommand_name(plugin, tool))
            .about(tool.title.clone().unwrap_or_default())
            .long_about(tool.description.as_deref().unwrap_or_default().to_owned())
            .args(properties(tool).map(|(name, schema)| argument(name, schema, is_required(name))))
            .arg(out.help("Save the result's files in this folder"))
            .arg(json.help("Print the result as JSON"))
    });
    Shared::augment_args(Command::new(plugin.name.clone()))
        .bin_name(format!("dsh-wasm {}", plugin.name))
        .about(plugin.summary.clone())
        .arg_required_else_help(true)
        .subcommand_required(true)
        .subcommands(subcommands)
}

fn argument(name: &str, schema: &Value, required: bool) -> Arg {
    let help = schema["description"].as_str().unwrap_or_default();
    let mut arg = Arg::new(format!("arg-{name}")).help(help.to_owned()).required(required);
    if let Some(options) = schema["enum"].as_array() {
        let options =
            options.iter().map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
        arg = arg.value_parser(PossibleValuesParser::new(options));
        // A required choice, such as an action, reads best as a further word of the command.
        if required {
            return arg.value_name(name.to_uppercase());
        }
    }
    let flag = name.to_kebab_case();
    arg = match flag {
        _ if RESERVED.contains(&flag.as_str()) => arg.long(format!("arg-{flag}")),
        _ if flag == name => arg.long(flag),
        _ => arg.long(flag).alias(name.to_owned()),
    };
    match schema["type"].as_str() {
        Some("boolean") => arg.value_name("BOOL").num_args(0..=1).default_missing_value("true"),
        Some("integer" | "number") => arg.value_name("N").allow_negative_numbers(true),
        Some("array") => arg.value_name("ITEM").action(ArgAction::Append),
        Some("object") => arg
            .value_name("KEY=VALUE")
            .num_args(1..)
            .action(ArgAction::Append)
            .help(format!("{help} [forms: key=text, key:=json, a JSON object, @FILE]")),
        _ => arg.value_name("TEXT"),
    }
}

/// Scalars stay text: the harness turns them into what the schema wants.
fn arguments(tool: &Tool, matches: &ArgMatches) -> Result<Object> {
    let mut arguments = Object::new();
    for (name, schema) in properties(tool) {
        let Some(mut words) = matches.get_many::<String>(&format!("arg-{name}")) else { continue };
        let value = match schema["type"].as_str() {
            Some("array") => words.cloned().collect(),
            Some("object") => {
                let mut object = Object::new();
                let flag = || format!("--{}", name.to_kebab_case());
                words.try_for_each(|word| add(&mut object, schema, word)).with_context(flag)?;
                object.into()
            }
            _ => words.next().cloned().into(),
        };
        arguments.insert(name.clone(), value);
    }
    Ok(arguments)
}

fn add(object: &mut Object, schema: &Value, word: &str) -> Result<()> {
    if word == "-" || word.starts_with(['{', '@']) {
        object.extend(serde_json::from_str::<Object>(&read_text(word)?)?);
        return Ok(());
    }
    let (key, text) =
        word.split_once('=').with_context(|| format!("expected key=value, not {word:?}"))?;
    match key.strip_suffix(':') {
        Some(key) => insert(object, schema, key, serde_json::from_str(text)?),
        None => insert(object, schema, key, text.into()),
    }
}

/// A dot leads into an inner object only where the schema has one, so inner keys may hold dots.
fn insert(object: &mut Object, schema: &Value, key: &str, value: Value) -> Result<()> {
    let inner_schema =
        |key| schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
    match key.split_once('.').filter(|(outer, _)| inner_schema(*outer)["type"] == "object") {
        Some((outer, rest)) => {
            let inner = object.entry(outer).or_insert_with(|| Object::new().into()).as_object_mut();
            insert(
                inner.with_context(|| format!("{outer} is not an object"))?,
                inner_schema(outer),
                rest,
                value,
            )
        }
        None => {
            object.insert(key.into(), value);
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn assignments_keep_text_as_text_and_nest_by_the_schema() {
        let schema = json!({"type": "object", "additionalProperties": {"type": "object"}});
        let mut object = Object::new();
        for word in
            ["6.text=1.10 = a:=b", "2.format.quality=128k", r#"3.model:=["4",0]"#, r#"{"5":{}}"#]
        {
            add(&mut object, &schema, word).unwrap();
        }
        let expected = json!({
            "6": {"text": "1.10 = a:=b"}, "2": {"format.quality": "128k"}, "3": {"model": ["4", 0]}, "5": {},
        });
        assert_eq!(Value::from(object), expected);
    }
}
