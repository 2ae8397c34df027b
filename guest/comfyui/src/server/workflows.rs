//! The canvases that a server holds: those that its user saved, and the official templates.

use serde::Deserialize;
use serde_json::Value;

use super::{Result, Server, segment};

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OfficialTemplate {
    pub name: String,
    pub title: String,
    pub description: String,
    pub tags: Vec<String>,
    pub models: Vec<String>,
    /// `false` for one that calls a paid service.
    open_source: Option<bool>,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct SavedCanvas {
    /// Its path below `workflows/`, with `/`.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    /// In seconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    modified: Option<f64>,
}

impl OfficialTemplate {
    pub fn is_paid(&self) -> bool {
        self.open_source == Some(false) || self.tags.iter().any(|tag| tag == "API")
    }
}

impl Server {
    pub async fn saved_canvases(&self) -> Result<Vec<SavedCanvas>> {
        let entries: Vec<Value> =
            match self.get("/userdata?dir=workflows&recurse=true&full_info=true").await {
                // The folder appears with the first canvas.
                Err(error) if error.is_not_found() => Vec::new(),
                entries => entries?,
            };
        let canvases = entries.iter().filter_map(|entry| {
            let name = entry.as_str().or(entry["path"].as_str())?.replace('\\', "/");
            // Newer servers count milliseconds.
            let modified =
                entry["modified"].as_f64().map(|it| if it > 1e11 { it / 1000.0 } else { it });
            let is_canvas = name.to_lowercase().ends_with(".json") && !name.starts_with('.');
            is_canvas.then(|| SavedCanvas { name, size: entry["size"].as_u64(), modified })
        });
        let mut canvases: Vec<_> = canvases.collect();
        canvases.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(canvases)
    }

    pub async fn saved_names(&self) -> Result<Vec<String>> {
        Ok(self.saved_canvases().await?.into_iter().map(|canvas| canvas.name).collect())
    }

    pub async fn saved_canvas(&self, path: &str, max_bytes: usize) -> Result<Vec<u8>> {
        // The server decodes the name twice.
        let name = format!("workflows/{}", path.replace('%', "%25"));
        self.get_bytes(&format!("/userdata/{}", segment(&name)), max_bytes).await
    }

    /// None on a server that was installed without them.
    pub async fn templates(&self) -> Result<Vec<OfficialTemplate>> {
        let categories: Vec<Value> = match self.get("/templates/index.json").await {
            Err(error) if error.is_not_found() => Vec::new(),
            categories => categories?,
        };
        let entries = categories
            .iter()
            .flat_map(|category| category["templates"].as_array().into_iter().flatten());
        let mut seen = std::collections::HashSet::new();
        Ok(entries
            .filter_map(|entry| OfficialTemplate::deserialize(entry).ok())
            .filter(|it| seen.insert(it.name.clone()))
            .collect())
    }

    pub async fn template(&self, name: &str, max_bytes: usize) -> Result<Vec<u8>> {
        self.get_bytes(&format!("/templates/{}.json", segment(name)), max_bytes).await
    }
}
