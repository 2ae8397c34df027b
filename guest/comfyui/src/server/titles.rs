//! The names that ComfyUI's editor shows for classes. No route gives them, so they are read from the
//! editor's own files: each of those names the next, and the last is the source of a translation.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use comfyui_graph::{Source, Titles};
use serde::Deserialize;

use super::Server;

const LIFETIME: Duration = Duration::from_secs(60);
const MAX_FILE_BYTES: usize = 16 << 20;

impl Server {
    /// Gives a canvas the editor's titles, if it needs them. A server without the editor has none.
    pub async fn add_titles(&self, source: &mut Source<'_>) {
        if !source.refers_to_titles() {
            return;
        }
        let known = self.titles.borrow().clone().filter(|(read, _)| read.elapsed() < LIFETIME);
        let (read, titles) = match known {
            Some(known) => known,
            None => (Instant::now(), Rc::new(self.read_titles().await.unwrap_or_default())),
        };
        self.titles.replace(Some((read, titles.clone())));
        source.use_titles(titles);
    }

    async fn read_titles(&self) -> Option<Titles> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct SourceMap {
            sources_content: (String,),
        }
        #[derive(Deserialize)]
        struct Translation {
            display_name: Option<String>,
        }
        let text = async |path: &str| {
            String::from_utf8(self.get_bytes(path, MAX_FILE_BYTES).await.ok()?).ok()
        };
        let locale: Option<String> = self.get("/settings/Comfy.Locale").await.ok().flatten();
        let main = text(&script(&text("/").await?, "/index-")?).await?;
        let languages = text(&script(&main, "/i18n-")?).await?;
        let entry = format!("/{}/nodeDefs.json", locale.as_deref().unwrap_or("en"));
        let mut file = script(languages.split_once(&entry)?.1, "/nodeDefs-")?;
        // The editor's own language is a file that points to the real one.
        file = script(&text(&file).await?, "/nodeDefs-").unwrap_or(file);
        let map: SourceMap = serde_json::from_str(&text(&format!("{file}.map")).await?).ok()?;
        let classes: HashMap<String, Translation> =
            serde_json::from_str(&map.sources_content.0).ok()?;
        Some(
            classes.into_iter().filter_map(|(class, it)| Some((class, it.display_name?))).collect(),
        )
    }
}

/// The path of the first script in `text` whose name starts so.
fn script(text: &str, start: &str) -> Option<String> {
    let (hash, _) = text.split_once(start)?.1.split_once(".js")?;
    let is_hash = hash.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    is_hash.then(|| format!("/assets{start}{hash}.js"))
}
