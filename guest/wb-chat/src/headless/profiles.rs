//! What the engine may do. A request names a profile, and can never carry an argument.

use dsh_wasm_sdk::{Error, Result};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::settings::Settings;

const FOLDER: &str = "<cwd>";
/// The engine reads these in a rule as a pattern, or as the rule's end.
const SPECIAL: &[char] = &['*', '?', '[', ']', '{', '}', '(', ')'];
const SKIPPING: &[&str] = &["-y", "--dangerously-skip-permissions", "bypassPermissions"];

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Profile {
    #[serde(default)]
    pub description: String,
    /// The CLI's --tools.
    tools: String,
    /// In the rules after --settings, <cwd> stands for the working folder.
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    requires_allow_skip: bool,
}

/// Allow rules add to the user's own, so the first two also deny, and name their tools.
pub fn table() -> IndexMap<String, Profile> {
    let profile = |description: &str, tools: &str, options: &[&str], permissions: Value| {
        let rules = json!({ "permissions": permissions }).to_string();
        let args = [&["--permission-mode", "default"], options, &["--settings", &rules]].concat();
        let args = args.into_iter().map(String::from).collect();
        Profile {
            description: description.into(),
            tools: tools.into(),
            args,
            requires_allow_skip: false,
        }
    };
    let readonly = profile(
        "Reads files. Changes nothing.",
        "Read,Glob,Grep",
        &["--strict-mcp-config"],
        json!({"deny": ["Write", "Edit", "NotebookEdit", "Bash", "PowerShell"]}),
    );
    let edits = profile(
        "Reads, and changes files in its folder. Runs no commands.",
        "Read,Glob,Grep,Write,Edit",
        &["--strict-mcp-config", "--setting-sources", "local"],
        // A folder's own settings can hold hooks, which are commands for the next turn there.
        json!({
            "allow": ["Write(<cwd>/**)", "Edit(<cwd>/**)"],
            "deny": ["Bash", "PowerShell", "Write(<cwd>/**/.codebuddy/**)", "Edit(<cwd>/**/.codebuddy/**)"],
        }),
    );
    let shell = profile(
        "Changes any file and runs commands.",
        "default",
        &[],
        json!({"allow": ["Read", "Write", "Edit", "Bash", "PowerShell"]}),
    );
    let full = Profile {
        description: "Does anything, with no permission checks.".into(),
        tools: "default".into(),
        args: vec!["-y".into()],
        requires_allow_skip: true,
    };
    [("readonly", readonly), ("edits", edits), ("shell", shell), ("full", full)]
        .map(|(name, it)| (name.into(), it))
        .into()
}

pub fn find<'s>(settings: &'s Settings, name: &str) -> Result<&'s Profile> {
    let profile = settings.permission_profiles.get(name).ok_or_else(|| {
        let names: Vec<_> = settings.permission_profiles.keys().map(String::as_str).collect();
        Error::invalid(format!(
            "There is no profile {name:?}. The profiles are {}.",
            names.join(", ")
        ))
    })?;
    if profile.is_gated(settings) {
        return Err(Error::invalid(format!(
            "The profile {name} skips all permission checks. Set wb-chat.allowSkipPermissions to true to use it."
        )));
    }
    Ok(profile)
}

impl Profile {
    pub fn is_gated(&self, settings: &Settings) -> bool {
        let skips =
            self.args.iter().flat_map(|it| it.split(['=', '"'])).any(|it| SKIPPING.contains(&it));
        (self.requires_allow_skip || skips) && !settings.allow_skip_permissions
    }

    /// `readable` are further folders that the engine may read.
    pub fn arguments(&self, folder: &str, readable: &[String]) -> Result<Vec<String>> {
        let mut arguments = vec!["--tools".to_owned(), self.tools.clone()];
        for argument in &self.args {
            if argument.contains(FOLDER) && !fits_a_rule(folder) {
                return Err(Error::invalid(format!(
                    "This profile cannot be confined to {folder}, whose path has one of {}. Choose another folder or profile.",
                    String::from_iter(SPECIAL)
                )));
            }
            let is_rules = arguments.last().is_some_and(|it| it == "--settings");
            let rules = serde_json::from_str::<Value>(argument)
                .ok()
                .filter(|it| is_rules && it["permissions"].is_object());
            arguments.push(rules.map_or_else(
                || argument.replace(FOLDER, folder),
                |it| complete(it, folder, readable),
            ));
        }
        Ok(arguments)
    }
}

fn fits_a_rule(path: &str) -> bool {
    !(path.contains(SPECIAL) || path.starts_with('/') && path.contains('\\'))
}

fn complete(mut rules: Value, folder: &str, readable: &[String]) -> String {
    let spelt = |path: &str| path.replace('\\', "/");
    let reading = readable
        .iter()
        .filter(|it| fits_a_rule(it))
        .map(|it| json!(format!("Read({}/**)", spelt(it))));
    let allowed = &mut rules["permissions"]["allow"];
    *allowed = allowed.as_array().into_iter().flatten().cloned().chain(reading).collect();
    let quoted = json!(spelt(folder)).to_string();
    rules.to_string().replace(FOLDER, &quoted[1..quoted.len() - 1])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_stays_text_in_its_rule() {
        let edits = &table()["edits"];
        let arguments = edits.arguments(r#"/a","Bash"#, &["/skills".into(), "/*".into()]).unwrap();
        let rules: Value = serde_json::from_str(arguments.last().unwrap()).unwrap();
        assert_eq!(
            rules["permissions"]["allow"],
            json!([r#"Write(/a","Bash/**)"#, r#"Edit(/a","Bash/**)"#, "Read(/skills/**)"])
        );
        assert!(edits.arguments("/a (1)", &[]).is_err());
        assert!(table()["readonly"].arguments("/a (1)", &[]).is_ok());
    }

    #[test]
    fn a_profile_that_skips_the_checks_is_gated_even_if_it_does_not_say_so() {
        let mut settings = Settings::default();
        let own = json!({"tools": "default", "args": ["--permission-mode=bypassPermissions"]});
        settings.permission_profiles.insert("own".into(), serde_json::from_value(own).unwrap());
        let refused =
            |settings: &Settings| ["shell", "full", "own"].map(|it| find(settings, it).is_err());
        assert_eq!(refused(&settings), [false, true, true]);
        settings.allow_skip_permissions = true;
        assert_eq!(refused(&settings), [false; 3]);
    }
}
