//! What a plugin asks for, as its user consents to it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Manifest, Object, Services};

#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Want {
    Origin(Followed),
    /// It goes to the origin before it.
    Key(Followed),
    Read(Followed),
    Write(Followed),
    Secret(Followed),
    Reveal,
    Instruct,
    Service {
        service: Service,
    },
}

/// What the host does for a plugin, for people.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    Tools,
    Model,
    Approval,
    Workspace,
    Programs,
}

impl Service {
    pub(crate) fn among(services: Services) -> impl Iterator<Item = Self> {
        let all = [
            (Services::TOOLS, Self::Tools),
            (Services::MODEL, Self::Model),
            (Services::APPROVAL, Self::Approval),
            (Services::WORKSPACE, Self::Workspace),
            (Services::PROGRAMS, Self::Programs),
        ];
        all.into_iter()
            .filter(move |(flag, _)| services.contains(*flag))
            .map(|(_, service)| service)
    }
}

impl fmt::Display for Service {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Tools => {
                "call your other tools, which in DSH include its shell, as DSH's policy allows"
            }
            Self::Model => "use your model, at your cost",
            Self::Approval => "ask you for approval",
            Self::Workspace => "read and change any file in the workspace of whoever uses it",
            Self::Programs => {
                "start programs, and so RUN ANY CODE outside the sandbox, with your full rights"
            }
        })
    }
}

/// The setting that a grant follows. A plugin chooses the default, so that is part of what it asks for.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Followed {
    setting: String,
    value: String,
    /// For a key, the setting of the origin that gets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<String>,
}

/// A number is a port of this machine.
pub(crate) fn followed_value(settings: &Object, setting: &str) -> String {
    match settings.get(setting) {
        Some(Value::Number(port)) => format!("http://127.0.0.1:{port}"),
        value => value.and_then(Value::as_str).unwrap_or_default().trim().into(),
    }
}

impl Manifest {
    /// Always in the same order.
    pub fn wants(&self, settings: &Object) -> Vec<Want> {
        let followed = |setting: &String| Followed {
            setting: setting.clone(),
            value: followed_value(settings, setting),
            origin: None,
        };
        let (asked, mut wants) = (&self.capabilities, Vec::new());
        for grant in &asked.origins {
            wants.push(Want::Origin(followed(&grant.setting)));
            wants.extend(grant.credential.iter().map(|key| {
                let origin = Some(grant.setting.clone());
                Want::Key(Followed { origin, ..followed(&key.variable_setting) })
            }));
        }
        wants.extend(asked.data_directory_setting.iter().map(followed).map(Want::Write));
        for grant in &asked.directories {
            wants.push(if grant.writable { Want::Write } else { Want::Read }(followed(
                &grant.setting,
            )));
        }
        wants.extend(asked.secrets.iter().map(followed).map(Want::Secret));
        wants.extend(asked.reveals_folders.then_some(Want::Reveal));
        wants.extend(Service::among(asked.services).map(|service| Want::Service { service }));
        wants.extend(self.instructions.is_some().then_some(Want::Instruct));
        wants
    }
}

impl Want {
    pub fn leaves_the_sandbox(&self) -> bool {
        matches!(self, Self::Service { service: Service::Programs | Service::Tools })
    }

    pub(crate) fn setting(&self) -> Option<&str> {
        match self {
            Self::Origin(it)
            | Self::Key(it)
            | Self::Read(it)
            | Self::Write(it)
            | Self::Secret(it) => Some(&it.setting),
            Self::Reveal | Self::Instruct | Self::Service { .. } => None,
        }
    }
}

impl fmt::Display for Want {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Origin(it) => write!(formatter, "connect to the server {it}"),
            Self::Key(it) => write!(formatter, "send that server the key in the variable {it}"),
            Self::Read(it) => write!(formatter, "read the folder {it}"),
            Self::Write(it) => write!(formatter, "read, change and delete in the folder {it}"),
            Self::Secret(it) => write!(formatter, "read the secret in the variable {it}"),
            Self::Reveal => write!(formatter, "show its folders in the file manager"),
            Self::Service { service } => write!(formatter, "{service}"),
            Self::Instruct => write!(formatter, "add text to every conversation"),
        }
    }
}

/// The plugin wrote these, so nothing in them may act on a terminal.
impl fmt::Display for Followed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [setting, value] =
            [&self.setting, &self.value].map(|it| it.replace(char::is_control, "\u{fffd}"));
        match value.as_str() {
            "" => write!(formatter, "that you name in the setting {setting}"),
            _ => write!(formatter, "{value} (the setting {setting})"),
        }
    }
}
