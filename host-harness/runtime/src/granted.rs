//! A grant as people are told of it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wants::Service;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Grant {
    Origin { origin: String, key: Option<Variable> },
    Directory { path: String, writable: bool },
    Reveal,
    Secret { variable: Variable },
    Service { service: Service },
}

/// An environment variable.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Variable {
    pub(crate) name: String,
    pub(crate) is_set: bool,
}

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Origin { origin, key: None } => write!(formatter, "may reach {origin}"),
            Self::Origin { origin, key: Some(Variable { name, is_set: true }) } => {
                write!(formatter, "may reach {origin}, with the key in {name}")
            }
            Self::Origin { origin, key: Some(Variable { name, .. }) } => {
                write!(formatter, "may reach {origin}, without a key ({name} is not set)")
            }
            Self::Directory { path, writable: true } => {
                write!(formatter, "may read and write {path}")
            }
            Self::Directory { path, .. } => write!(formatter, "may read {path}"),
            Self::Service { service } => write!(formatter, "may {service}"),
            Self::Reveal => write!(formatter, "may show its folders in the file manager"),
            Self::Secret { variable: Variable { name, is_set } } => {
                write!(
                    formatter,
                    "may read the variable {name}, which is {}set",
                    if *is_set { "" } else { "not " }
                )
            }
        }
    }
}
