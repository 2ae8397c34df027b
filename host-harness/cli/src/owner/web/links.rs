//! Signed links: each opens one path and query, for reading, without the token.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};

use anyhow::{Result, ensure};
use axum::http::Uri;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use dsh_wasm_runtime::{Home, Origin};
use ring::hmac::{self, HMAC_SHA256, Key};
use tokio::sync::watch;

use crate::owner::random_token;
use crate::owner::stored::replace_file;

pub struct Links {
    /// The key is kept in the home, so that links outlive the process. Removing it revokes them all.
    key_file: PathBuf,
    key: OnceLock<Key>,
    /// Those of the servers that are running.
    origins: watch::Sender<Vec<Weak<str>>>,
}

impl Links {
    pub fn new(home: &Home) -> Self {
        Self {
            key_file: home.private().join("link.key"),
            key: OnceLock::new(),
            origins: Default::default(),
        }
    }

    fn key(&self) -> Result<&Key> {
        if let Some(key) = self.key.get() {
            return Ok(key);
        }
        if !self.key_file.metadata().is_ok_and(|file| file.len() > 0) {
            replace_file(&self.key_file, random_token().as_bytes())?;
        }
        let secret = std::fs::read(&self.key_file)?;
        Ok(self.key.get_or_init(|| Key::new(HMAC_SHA256, &secret)))
    }

    /// Links use `origin` for as long as the caller holds it.
    pub(super) fn add_origin(&self, origin: &Arc<str>) -> Result<()> {
        self.key()?;
        self.origins.send_modify(|origins| {
            origins.retain(|origin| origin.strong_count() > 0);
            origins.push(Arc::downgrade(origin));
        });
        Ok(())
    }

    /// `None` while no server is running.
    pub fn origin(&self, public: Option<Origin>) -> Option<String> {
        let local = self.origins.borrow().iter().find_map(Weak::upgrade)?;
        Some(public.map_or_else(|| local.to_string(), |public| public.to_string()))
    }

    /// The route is checked even where there is no origin.
    pub fn link(
        &self,
        origin: Option<String>,
        prefix: &str,
        route: &str,
    ) -> Result<Option<String>> {
        let is_config = route.split('?').next() == Some("/config");
        ensure!(
            route.starts_with('/') && !is_config && route.parse::<Uri>().is_ok(),
            "{route:?} is not a route of the plugin"
        );
        let Some(origin) = origin else { return Ok(None) };
        let unsigned =
            format!("{prefix}{route}{}sig=", if route.contains('?') { '&' } else { '?' });
        let signature = BASE64_URL_SAFE_NO_PAD.encode(hmac::sign(self.key()?, unsigned.as_bytes()));
        Ok(Some(format!("{origin}{unsigned}{signature}")))
    }

    pub(super) fn is_signed(&self, uri: &Uri) -> bool {
        let link = uri.path_and_query().map_or("", |it| it.as_str());
        let (unsigned, signature) = link.split_at(link.rfind('=').map_or(0, |at| at + 1));
        unsigned.ends_with("sig=")
            && BASE64_URL_SAFE_NO_PAD.decode(signature).is_ok_and(|signature| {
                self.key()
                    .is_ok_and(|key| hmac::verify(key, unsigned.as_bytes(), &signature).is_ok())
            })
    }
}
