//! Which interpreters there are, in the order in which they are tried.

use std::time::Duration;

use dsh_wasm_sdk::files::join;
use dsh_wasm_sdk::programs::{self, Command, Program};
use dsh_wasm_sdk::{Principal, task};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::paths;

const ENVSEL: &str = "envsel-state.json";
const PROBE_LIMIT: Duration = Duration::from_secs(20);
const CONDA_HOMES: [&str; 5] =
    ["miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba"];

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Chosen,
    Setting,
    Envsel,
    Venv,
    Kernelspec,
    Conda,
    /// The last resort.
    Path,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    pub id: String,
    pub name: String,
    pub kind: Origin,
    /// Its program.
    pub python: String,
    /// None while it may not be run to find out.
    pub has_ipykernel: Option<bool>,
    pub display: String,
    #[serde(skip)]
    pub language: String,
    #[serde(skip)]
    pub arguments: Vec<String>,
    #[serde(skip)]
    pub environment: Vec<(String, String)>,
    #[serde(skip)]
    pub is_interrupted_by_signal: bool,
}

impl Candidate {
    /// Its folder goes first on the PATH, as if its environment were activated.
    fn python(kind: Origin, written: &str) -> Self {
        let python = programs::find(written).unwrap_or(written.into());
        let (folder, separator) =
            (paths::parent(&python), if python.starts_with('/') { ':' } else { ';' });
        let name = paths::name(if ["bin", "Scripts"].contains(&paths::name(folder)) {
            paths::parent(folder)
        } else {
            folder
        });
        Self {
            id: python.clone(),
            name: name.into(),
            display: format!("{name} ({python})"),
            environment: vec![(
                "PATH".into(),
                format!("{folder}{separator}{}", programs::variable("PATH").unwrap_or_default()),
            )],
            arguments: ["-m", "ipykernel_launcher", "-f", "{connection_file}"]
                .map(String::from)
                .into(),
            kind,
            python,
            has_ipykernel: None,
            language: "python".into(),
            is_interrupted_by_signal: false,
        }
    }

    fn in_environment(kind: Origin, folder: &str) -> Option<Self> {
        ["bin/python", "Scripts/python.exe", "python.exe"]
            .iter()
            .find_map(|it| programs::find(&join(folder, it)))
            .map(|it| Self::python(kind, &it))
    }

    fn from_spec(folder: &str) -> Option<Self> {
        let spec: Value = programs::read_json(&join(folder, "kernel.json")).unwrap_or_default();
        let mut words = spec["argv"]
            .as_array()?
            .iter()
            .filter_map(Value::as_str)
            .map(|it| it.replace("{resource_dir}", folder));
        let (name, mut candidate) =
            (paths::name(folder), Self::python(Origin::Kernelspec, &words.next()?));
        candidate.environment.extend(
            spec["env"]
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(|(name, it)| Some((name.clone(), it.as_str()?.into()))),
        );
        Some(Self {
            id: format!("kernelspec:{name}"),
            name: name.into(),
            display: spec["display_name"].as_str().unwrap_or(name).into(),
            language: spec["language"].as_str().unwrap_or_default().to_lowercase(),
            arguments: words.collect(),
            is_interrupted_by_signal: spec["interrupt_mode"] != "message"
                && !spec["argv"].to_string().contains("ipykernel"),
            ..candidate
        })
    }

    pub fn is_plain(&self) -> bool {
        !self.id.starts_with("kernelspec:")
    }

    /// Whether starting it may run what came with the workspace.
    pub fn needs_trust(&self, owner: &Principal) -> bool {
        self.kind == Origin::Venv
            || !self.is_plain()
            || owner.workspace.as_ref().is_some_and(|it| paths::is_inside(&self.python, it))
    }

    pub async fn probe(&mut self, folder: &str) {
        let arguments = vec!["-c".into(), "import ipykernel".into()];
        let command = Command {
            program: self.python.clone(),
            arguments,
            folder: folder.into(),
            environment: Vec::new(),
        };
        let passes = async || {
            Some(task::timeout(PROBE_LIMIT, Program::start(&command).ok()?.wait()).await? == 0)
        };
        self.has_ipykernel = Some(if self.language == "python" {
            passes().await == Some(true)
        } else {
            programs::find(&self.python).is_some()
        });
    }
}

pub fn envsel() -> (String, Value) {
    let path = join(&programs::harness_home(), ENVSEL);
    let mut state: Value = programs::read_json(&path).unwrap_or_default();
    (path, if state["version"] == 1 { state["selections"].take() } else { Value::Null })
}

/// `lineage` is the conversation and then its parents. `folders` may hold a `.venv`.
pub fn all(
    choice: Option<&str>,
    setting: &str,
    lineage: &[String],
    folders: &[&str],
) -> Vec<Candidate> {
    let (home, selections) = (
        programs::variable("HOME").or(programs::variable("USERPROFILE")).unwrap_or_default(),
        envsel().1,
    );
    let within = |folder: &str| {
        programs::list_folder(folder)
            .into_iter()
            .map(|name| join(folder, &name))
            .collect::<Vec<_>>()
    };
    let mut found =
        Vec::from_iter((!setting.is_empty()).then(|| Candidate::python(Origin::Setting, setting)));
    found.extend(selected(&selections, lineage).map(|it| Candidate::python(Origin::Envsel, it)));
    found.extend(
        folders.iter().filter_map(|it| Candidate::in_environment(Origin::Venv, &join(it, ".venv"))),
    );

    let listed = programs::variable("JUPYTER_PATH").unwrap_or_default();
    let mut data: Vec<_> = listed
        .split_terminator(if home.starts_with('/') { ':' } else { ';' })
        .map(String::from)
        .collect();
    data.extend(programs::variable("JUPYTER_DATA_DIR"));
    data.extend(
        ["XDG_DATA_HOME", "APPDATA", "PROGRAMDATA"]
            .iter()
            .filter_map(|it| Some(join(&programs::variable(it)?, "jupyter"))),
    );
    data.extend([
        join(&home, ".local/share/jupyter"),
        join(&home, "Library/Jupyter"),
        "/usr/local/share/jupyter".into(),
        "/usr/share/jupyter".into(),
    ]);
    found.extend(
        data.iter()
            .flat_map(|it| within(&join(it, "kernels")))
            .filter_map(|it| Candidate::from_spec(&it)),
    );

    let registered =
        programs::read_text(&join(&home, ".conda/environments.txt")).unwrap_or_default();
    let roots = CONDA_HOMES.iter().map(|it| join(&home, it)).chain(["/opt/conda".into()]);
    let installed =
        roots.flat_map(|root| [root.clone()].into_iter().chain(within(&join(&root, "envs"))));
    let conda = registered
        .lines()
        .map(|it| it.trim().to_owned())
        .chain(within(&join(&home, ".conda/envs")))
        .chain(installed);
    found.extend(
        conda
            .filter(|it| !it.is_empty())
            .filter_map(|it| Candidate::in_environment(Origin::Conda, &it)),
    );
    found.extend(
        ["python3", "python"]
            .iter()
            .find_map(|it| programs::find(it))
            .map(|it| Candidate::python(Origin::Path, &it)),
    );

    if let Some(id) = choice {
        let chosen = found
            .iter()
            .find(|it| it.id == id)
            .cloned()
            .unwrap_or_else(|| Candidate::python(Origin::Chosen, id));
        found.insert(0, Candidate { kind: Origin::Chosen, ..chosen });
    }
    let mut seen = std::collections::HashSet::new();
    found.retain(|it| seen.insert(it.id.clone()));
    found
}

/// A subagent rarely has a selection of its own.
fn selected<'a>(selections: &'a Value, lineage: &[String]) -> Option<&'a str> {
    lineage.iter().find_map(|sid| {
        ["pythonCommand", "python"].iter().find_map(|key| selections[sid]["python"][key].as_str())
    })
}

#[test]
fn the_nearest_conversation_with_a_selection_decides() {
    let selections = serde_json::json!({"parent": {"python": {"pythonCommand": "near", "python": "other"}}, "root": {"python": {"python": "far"}}});
    assert_eq!(selected(&selections, &["child", "parent", "root"].map(String::from)), Some("near"));
    assert_eq!(selected(&selections, &["stranger".into()]), None);
}
