//! Secrets, which clients bring and the host adds to requests.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{AUTHORIZATION, HeaderName, HeaderValue};

use crate::lock;

pub type Environment = HashMap<String, String>;

/// The environments of a home's clients. The newest client that has a variable supplies it.
#[derive(Clone, Default)]
pub struct Credentials(Arc<Mutex<Sources>>);

#[derive(Default)]
struct Sources {
    connected: Vec<Arc<Environment>>,
    /// From clients that have left, whose jobs may still be running.
    departed: Environment,
}

/// A client's environment, in use until this is dropped.
pub struct Lease(Credentials, Arc<Environment>);

impl Credentials {
    pub fn lend(&self, environment: Environment) -> Lease {
        let environment = Arc::new(environment);
        lock(&self.0).connected.push(environment.clone());
        Lease(self.clone(), environment)
    }

    /// The newest client's, for programs.
    pub(crate) fn environment(&self) -> Environment {
        let sources = lock(&self.0);
        let is_whole = |it: &&Environment| it.keys().any(|name| name.eq_ignore_ascii_case("PATH"));
        sources
            .connected
            .iter()
            .rev()
            .map(Arc::as_ref)
            .find(is_whole)
            .unwrap_or(&sources.departed)
            .clone()
    }

    pub(crate) fn get(&self, variable: &str) -> Option<String> {
        let sources = lock(&self.0);
        let environments = sources.connected.iter().rev().map(Arc::as_ref);
        let values = environments.chain([&sources.departed]).filter_map(|it| it.get(variable));
        values.map(|value| value.trim()).find(|value| !value.is_empty()).map(str::to_owned)
    }
}

impl Lease {
    /// Puts other values in its place. The old ones are not kept for jobs.
    pub fn replace(&mut self, environment: Environment) {
        let mut sources = lock(&self.0.0);
        sources.connected.retain(|environment| !Arc::ptr_eq(environment, &self.1));
        self.1 = Arc::new(environment);
        sources.connected.push(self.1.clone());
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut sources = lock(&self.0.0);
        sources.connected.retain(|environment| !Arc::ptr_eq(environment, &self.1));
        sources.departed.extend(self.1.as_ref().clone());
    }
}

/// How a secret travels.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scheme {
    Bearer,
    /// The secret is `user:password`.
    Basic,
    Header(HeaderName),
}

impl Scheme {
    pub fn parse(text: &str) -> Result<Self> {
        Ok(match text.to_ascii_lowercase().as_str() {
            "" | "bearer" => Self::Bearer,
            "basic" => Self::Basic,
            name => Self::Header(name.parse().ok().with_context(|| {
                format!("{text:?} is not Bearer, Basic or a header's name, such as X-API-Key")
            })?),
        })
    }

    /// The secret as the server receives it, without the scheme's word.
    pub fn encode(&self, secret: &str) -> String {
        match self {
            Self::Basic => BASE64_STANDARD.encode(secret),
            Self::Bearer | Self::Header(_) => secret.into(),
        }
    }

    pub fn header(&self, secret: &str) -> Option<(HeaderName, HeaderValue)> {
        let (name, word) = match self {
            Self::Bearer => (AUTHORIZATION, "Bearer "),
            Self::Basic => (AUTHORIZATION, "Basic "),
            Self::Header(name) => (name.clone(), ""),
        };
        let mut value = HeaderValue::try_from(format!("{word}{}", self.encode(secret))).ok()?;
        value.set_sensitive(true);
        Some((name, value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connected_client_outranks_one_that_left() {
        let credentials = Credentials::default();
        let lend = |key: &str| credentials.lend([("KEY".into(), key.into())].into());
        let (first, second, _without) = (lend("first"), lend("second"), lend(""));
        assert_eq!(credentials.get("KEY").unwrap(), "second");
        drop(second);
        assert_eq!(credentials.get("KEY").unwrap(), "first");
        drop(first);
        assert_eq!(credentials.get("KEY").unwrap(), "first");
    }
}
