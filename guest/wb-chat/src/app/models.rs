//! The app's menu of models.

use dsh_wasm_sdk::{Error, Result};
use serde_json::{Value, json};

use super::Window;
use crate::views::{AppModel, AppModels};

impl Window {
    pub async fn models(&self) -> Result<AppModels> {
        let models = self
            .in_menu(async |rows| Ok(rows.into_iter().map(|(_, model)| model).collect()))
            .await?;
        Ok(AppModels { ok: true, current: self.state().await?.model, models })
    }

    /// Gives the model's whole name.
    pub async fn set_model(&self, wanted: &str) -> Result<String> {
        let shown = async |name: &str| {
            Ok(self.state().await?.model.filter(|it| it.eq_ignore_ascii_case(name)))
        };
        if let Some(name) = shown(wanted).await? {
            return Ok(name);
        }
        self.in_menu(async |rows| {
            let names: Vec<_> = rows.iter().map(|(_, model)| model.name.as_str()).collect();
            let found = best(names.iter().copied(), wanted)?;
            let found = found.ok_or_else(|| {
                Error::not_found(format!("The app has no such model. It has {}.", names.join(", ")))
            })?;
            self.click(self.look("modelPoint", json!(rows[found].0)).await?).await?;
            match self.wait_for(4000, async || shown(names[found]).await).await? {
                Some(name) => Ok(name),
                None => Err(self.miss("does not show the new model", "modelButton").await),
            }
        })
        .await
    }

    /// `work` gets each model with the number of its row. The menu is closed afterwards.
    async fn in_menu<T>(
        &self,
        work: impl AsyncFnOnce(Vec<(usize, AppModel)>) -> Result<T>,
    ) -> Result<T> {
        let _hands = self.app.hands.lock().await;
        let read = async || {
            Ok(Some(self.look::<Vec<Vec<String>>>("modelRows", Value::Null).await?)
                .filter(|it| !it.is_empty()))
        };
        if read().await?.is_none() {
            self.press("modelButton", 1000).await?;
        }
        let others = &self.settings.selectors.other_rows_text;
        let outcome = match self.wait_for(3000, read).await? {
            Some(rows) => {
                let rows = rows
                    .iter()
                    .enumerate()
                    .filter(|(_, row)| !others.iter().any(|it| row.join(" ").contains(it)));
                work(rows.filter_map(|(index, row)| Some((index, parse(row)?))).collect()).await
            }
            None => Err(self.miss("shows no models", "modelList").await),
        };
        for kind in ["keyDown", "keyUp"] {
            let key = json!({"type": kind, "key": "Escape", "code": "Escape", "windowsVirtualKeyCode": 27});
            self.call("Input.dispatchKeyEvent", key).await?;
        }
        outcome
    }
}

/// `texts` are those of a row: a name, a badge and a multiplier such as `0.11x`, in one text or several.
fn parse(texts: &[String]) -> Option<AppModel> {
    let mut parts: Vec<_> = match texts {
        [only] => only.split_whitespace().collect(),
        _ => texts.iter().map(String::as_str).collect(),
    };
    let multiplier = parts.last()?.strip_suffix('x').and_then(|it| it.parse().ok());
    parts.pop_if(|_| multiplier.is_some());
    let (name, badge) = parts.split_first()?;
    Some(AppModel {
        name: (*name).into(),
        multiplier,
        badge: Some(badge.join(" ")).filter(|it| !it.is_empty()),
    })
}

/// The first name that is the wanted one, or else the only one that holds it.
pub(super) fn best<'n>(
    names: impl Iterator<Item = &'n str>,
    wanted: &str,
) -> Result<Option<usize>> {
    let wanted = wanted.trim().to_lowercase();
    let holding: Vec<_> =
        names.enumerate().filter(|(_, name)| name.to_lowercase().contains(&wanted)).collect();
    match holding.iter().find(|(_, name)| name.to_lowercase() == wanted) {
        None if holding.len() > 1 => {
            let names: Vec<_> = holding.iter().take(8).map(|(_, name)| *name).collect();
            Err(Error::invalid(format!(
                "That fits several, such as {}. Give the whole name.",
                names.join(", ")
            )))
        }
        exact => Ok(exact.or(holding.first()).map(|(index, _)| *index)),
    }
}
