//! The user's settings. Their doc comments are what the user reads.

use std::time::Duration;

#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// ComfyUI's address. It may be HTTPS and have a path.
    #[schemars(length(min = 1))]
    base_url: String,
    /// The environment variable that holds the key, if the server needs one.
    pub api_key_env: String,
    /// How the key is sent: Bearer, Basic (the key is user:password), or a header's name such as X-API-Key.
    api_key_scheme: String,
    /// The environment variable that holds a Comfy Org key, for paid API nodes. The plugin reads it.
    pub comfy_org_key_env: String,
    /// How long reaching the server may take.
    #[schemars(range(min = 1000, max = 60_000))]
    connect_timeout_ms: u64,
    /// How long a run is waited for. It goes on afterwards.
    #[schemars(range(min = 5000, max = 3_600_000))]
    pub timeout_ms: u64,
    /// How often a run is looked up, in case the progress socket misses its end.
    #[schemars(range(min = 200, max = 10_000))]
    poll_interval_ms: u64,
    /// How many files one result lists.
    #[schemars(range(min = 1, max = 50))]
    pub max_media_items: usize,
    /// The largest whole file that is fetched from ComfyUI. Ranged reads and --out are exempt.
    #[schemars(range(min = 65_536, max = 536_870_912))]
    pub max_media_bytes: usize,
    /// The origin of media links. Empty means the harness's own.
    pub media_host: String,
    /// How many assets one page of the gallery has. None is ever dropped.
    #[schemars(range(min = 1, max = 10_000))]
    pub max_assets: usize,
    /// The folder of the skill packs. Empty means skills in the plugin's folder. Packs are not moved.
    pub skills_dir: String,
    /// ComfyUI's output folder. With it, deleting an asset deletes its files too.
    output_dir: String,
    /// The folders in which ComfyUI is installed. They are only reported to the agent.
    pub comfyui_dirs: Vec<String>,
    /// The plugin's folder. Empty means data/dsh-comfyui in the home.
    data_dir: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            base_url: "http://127.0.0.1:8188".into(),
            api_key_env: "COMFYUI_API_KEY".into(),
            api_key_scheme: "Bearer".into(),
            comfy_org_key_env: "COMFY_ORG_API_KEY".into(),
            connect_timeout_ms: 10_000,
            timeout_ms: 900_000,
            poll_interval_ms: 1000,
            max_media_items: 12,
            max_media_bytes: 64 << 20,
            media_host: String::new(),
            max_assets: 200,
            skills_dir: String::new(),
            output_dir: String::new(),
            comfyui_dirs: Vec::new(),
            data_dir: String::new(),
        }
    }
}

impl Settings {
    pub fn address(&self) -> &str {
        self.base_url.trim().trim_end_matches('/')
    }

    pub fn connect_timeout(&self) -> Duration {
        Duration::from_millis(self.connect_timeout_ms)
    }

    pub fn poll_interval(&self) -> Duration {
        Duration::from_millis(self.poll_interval_ms)
    }
}
