//! Node definitions, fetched one class at a time and kept briefly.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use comfyui_graph::{Class, Definitions};
use dsh_wasm_sdk::http::StatusCode;
use dsh_wasm_sdk::{Blob, bail, task};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::{Cause, MAX_JSON_BYTES, Result, Server, segment};

const LIFETIME: Duration = Duration::from_secs(60);
/// Short, so that a pack that has just been installed is seen.
const LIFETIME_OF_ABSENCE: Duration = Duration::from_secs(2);
const MAX_KEPT_BYTES: u64 = 16 << 20;
const PARALLEL_REQUESTS: usize = 6;
/// More than a server with every popular pack has.
const MAX_CLASSES: usize = 5000;

#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    Cached,
    Fresh,
}

pub(super) struct Cached {
    expires: Instant,
    /// `None` for a class that the server lacks.
    class: Option<Rc<Class>>,
}

impl Server {
    /// The definitions of those of `names` that the server has, or rewrites to a class that it has.
    pub async fn definitions(
        &self,
        names: &[impl AsRef<str>],
        freshness: Freshness,
    ) -> dsh_wasm_sdk::Result<Definitions> {
        if names.len() > MAX_CLASSES {
            bail!("The workflow has more than {MAX_CLASSES} different node classes. Split it.");
        }
        let (mut definitions, mut wanted, now) =
            (Definitions::default(), Vec::new(), Instant::now());
        for name in names.iter().map(AsRef::as_ref).filter(|name| !name.is_empty()) {
            match self
                .classes
                .borrow()
                .get(name)
                .filter(|it| freshness == Freshness::Cached && it.expires > now)
            {
                Some(cached) => {
                    definitions.extend(cached.class.clone().map(|class| (name.to_owned(), class)))
                }
                None => wanted.push(name),
            }
        }
        if wanted.is_empty() {
            return Ok(definitions);
        }

        let fetched: Vec<_> = stream::iter(&wanted)
            .map(|name| self.class(name))
            .buffered(PARALLEL_REQUESTS)
            .try_collect()
            .await?;
        // An older server has no such list.
        let replacements: Value = if fetched.iter().any(Option::is_none) {
            self.get("/node_replacements").await.unwrap_or_default()
        } else {
            Value::Null
        };
        let mut cache = self.classes.borrow_mut();
        cache.retain(|_, cached| cached.expires > now);
        for (name, class) in wanted.into_iter().zip(fetched) {
            let expires = now + if class.is_some() { LIFETIME } else { LIFETIME_OF_ABSENCE };
            let class = class
                .or_else(|| replacements[name].get(0).map(Class::from_replacement))
                .map(Rc::new);
            definitions.extend(class.clone().map(|class| (name.to_owned(), class)));
            cache.insert(name.into(), Cached { expires, class });
        }
        Ok(definitions)
    }

    async fn class(&self, name: &str) -> Result<Option<Class>> {
        match self.get::<HashMap<String, Value>>(&format!("/object_info/{}", segment(name))).await {
            Ok(mut classes) => Ok(classes.remove(name).map(Class::from_value)),
            // A gateway may decode a slash in the name, and a node pack may fail to describe itself.
            Err(error) if error.is_not_found() && name.contains('/') => Ok(None),
            Err(error) if error.status() == Some(StatusCode::INTERNAL_SERVER_ERROR) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A copy of the last [`Self::object_info`], which ComfyUI takes long to make.
    pub fn recent_object_info(&self) -> Option<Blob> {
        self.object_info.borrow().upgrade()?.copy().ok()
    }

    /// All definitions, unparsed and outside the plugin's memory.
    pub async fn object_info(&self) -> Result<Blob> {
        const PATH: &str = "/object_info";
        let body = self.get_body(PATH).await?;
        let all = body
            .into_blob(MAX_JSON_BYTES)
            .await
            .map_err(|failure| self.error(PATH, Cause::Transport(failure)))?;
        let kept = (all.size() <= MAX_KEPT_BYTES).then(|| all.copy().ok().map(Rc::new)).flatten();
        self.object_info.replace(kept.as_ref().map(Rc::downgrade).unwrap_or_default());
        task::spawn(async move {
            task::sleep(LIFETIME).await;
            drop(kept);
        });
        Ok(all)
    }
}
