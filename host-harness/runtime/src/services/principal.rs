//! Whom a plugin acts for, as a token that the plugin can keep and cannot change.

use std::path::PathBuf;

use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde::{Deserialize, Serialize};

use crate::bindings::dsh_wasm::plugin::principals as wit;
use crate::{Home, Key};

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Principal {
    /// DSH's. The local user has none.
    pub conversation: Option<String>,
    pub workspace: Vec<PathBuf>,
    /// That of a request behind DSH, which must name a conversation to act at all.
    pub is_ticket_only: bool,
}

pub(crate) struct Signer(Key);

impl Signer {
    pub fn new(home: &Home) -> Self {
        Self(Key::new(home, "principal.key"))
    }

    pub fn issue(
        &self,
        plugin: &str,
        principal: &Principal,
        ancestors: Vec<String>,
    ) -> Result<wit::Principal> {
        let content = BASE64.encode(serde_json::to_vec(principal)?);
        let signature = self.0.sign(&format!("{plugin} {content}"))?;
        Ok(wit::Principal {
            token: format!("{content}.{signature}"),
            conversation: principal.conversation.clone(),
            ancestors,
            workspace: principal.workspace.first().map(|it| it.display().to_string()),
        })
    }

    pub fn read(&self, plugin: &str, token: &str) -> Option<Principal> {
        let (content, signature) = token.split_once('.')?;
        let is_ours = self.0.has_signed(&format!("{plugin} {content}"), signature);
        serde_json::from_slice(&BASE64.decode(content).ok().filter(|_| is_ours)?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_survives_a_restart_and_serves_one_plugin_unchanged() {
        let folder = tempfile::tempdir().unwrap();
        let signer = || Signer::new(&Home::open(folder.path()).unwrap());
        let of = |id: &str| Principal { conversation: Some(id.into()), ..Principal::default() };
        let [token, other] =
            ["a", "b"].map(|id| signer().issue("flow", &of(id), Vec::new()).unwrap().token);
        assert_eq!(signer().read("flow", &token).unwrap().conversation.unwrap(), "a");
        assert!(signer().read("notes", &token).is_none());
        let spliced =
            format!("{}.{}", other.split_once('.').unwrap().0, token.split_once('.').unwrap().1);
        assert!(signer().read("flow", &spliced).is_none());
    }
}
