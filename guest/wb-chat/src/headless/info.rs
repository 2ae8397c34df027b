//! What a panel must know before the first message.

use dsh_wasm_sdk::{files, programs};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Engine;
use super::skills::Skills;
use crate::views::{Billing, EngineInfo, Info, ProfileInfo, SkillInfo};
use crate::{Chat, paths};

#[derive(Deserialize, JsonSchema)]
pub struct InfoQuery {
    /// The folder whose conversations are listed.
    cwd: Option<String>,
    /// The model that the billing note is about.
    model: Option<String>,
}

impl Chat {
    pub async fn info(&self, InfoQuery { cwd, model }: InfoQuery) -> Info {
        let settings = self.settings.borrow().clone();
        let found = Engine::find(&settings).ok();
        let version = match &found {
            Some(found) if settings.enabled => self.engine.version(found).await,
            _ => None,
        };
        let (own_models, model) =
            (self.own_models(), model.as_ref().unwrap_or(&settings.default_model).trim());
        let is_own = own_models.iter().any(|it| it == model.trim_start_matches("custom-local:"));
        let (billing, billing_note) = match model {
            "" => (Billing::OwnKey, "The CLI's default model, on your own key.".into()),
            _ if is_own => {
                (Billing::OwnKey, format!("{model} is in your models.json, and uses your own key."))
            }
            _ => {
                (Billing::Credits, format!("{model} is hosted, and spends your account's credits."))
            }
        };
        let profiles = settings.permission_profiles.iter().map(|(name, profile)| ProfileInfo {
            name: name.clone(),
            description: profile.description.clone(),
            is_default: *name == settings.default_profile,
            is_gated: profile.is_gated(&settings),
        });
        let (skills, default_cwd) =
            (Skills::find(&settings.skill_context), paths::expand(&settings.default_cwd));
        let cwd = cwd
            .map(|it| paths::expand(&it))
            .filter(|it| !it.is_empty())
            .unwrap_or(default_cwd.clone());
        let slug = paths::slug(&programs::real_folder(&cwd).unwrap_or(cwd));
        let session_dir = files::join(&self.stores.copies, &slug);
        Info {
            enabled: settings.enabled,
            engine: EngineInfo {
                configured: settings.codebuddy_path.clone(),
                found: found.is_some(),
                resolved: found.map(|it| it.path),
                version,
            },
            profiles: profiles.collect(),
            default_profile: settings.default_profile.clone(),
            default_cwd,
            default_model: settings.default_model.clone(),
            own_models,
            billing,
            billing_note,
            skill_context: SkillInfo {
                injected: skills.count > 0,
                count: skills.count,
                source: skills.source,
            },
            max_message_chars: settings.max_message_chars,
            detach_grace_ms: settings.detach_grace_ms,
            session_dir_exists: programs::is_folder(&session_dir),
            session_dir,
            sessions: self.stores.own_sessions(&slug, settings.history_limit),
        }
    }

    /// Only their ids: the file also holds keys.
    fn own_models(&self) -> Vec<String> {
        let file: Value =
            super::read_json(&files::join(paths::parent(&self.stores.copies), "models.json"))
                .unwrap_or_default();
        let models = file.as_array().or(file["models"].as_array()).into_iter().flatten();
        models.filter_map(|it| Some(it["id"].as_str()?.into())).collect()
    }
}
