//! Signed links: each opens one path and query, for reading, without the token.

use std::sync::{Arc, Weak};

use anyhow::{Result, ensure};
use axum::http::Uri;
use dsh_wasm_runtime::{Home, Key, Origin};
use tokio::sync::watch;

pub struct Links {
    key: Key,
    /// Those of the servers that are running.
    origins: watch::Sender<Vec<Weak<str>>>,
}

impl Links {
    pub fn new(home: &Home) -> Self {
        Self { key: Key::new(home, "link.key"), origins: Default::default() }
    }

    /// Links use `origin` for as long as the caller holds it.
    pub(super) fn add_origin(&self, origin: &Arc<str>) -> Result<()> {
        // A key that cannot be kept fails the start, and not the first link.
        self.key.sign("")?;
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
        let signature = self.key.sign(&unsigned)?;
        Ok(Some(format!("{origin}{unsigned}{signature}")))
    }

    pub(super) fn is_signed(&self, uri: &Uri) -> bool {
        let link = uri.path_and_query().map_or("", |it| it.as_str());
        let (unsigned, signature) = link.split_at(link.rfind('=').map_or(0, |at| at + 1));
        unsigned.ends_with("sig=") && self.key.has_signed(unsigned, signature)
    }
}
