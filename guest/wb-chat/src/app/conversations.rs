//! The app's list of conversations: reading it, opening one, and starting a new one.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use dsh_wasm_sdk::{Error, Result, task};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{GLANCE, Window};
use crate::mask::mask;
use crate::views::{AppSessions, Card};

const MAX_PAGES: usize = 100;
const MAX_EXPANSIONS: usize = 20;
/// Until then, messages that have not changed may still be the last conversation's.
const LINGERING: Duration = Duration::from_secs(2);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    /// All of it, or a part that only one conversation has.
    pub title: Option<String>,
    /// In place of title: its place in the list, from 0.
    pub index: Option<usize>,
}

#[derive(Deserialize)]
struct Drawn {
    /// Its place in the scrolling list, which stays the same when the list draws it anew.
    top: i64,
    title: String,
    selected: bool,
}

impl Window {
    pub async fn sessions(&self) -> Result<AppSessions> {
        let _hands = self.app.hands.lock().await;
        let cards = self.all_cards().await?.into_iter().enumerate();
        let sessions =
            cards.map(|(index, it)| Card { index, title: it.title, selected: it.selected });
        Ok(AppSessions { ok: true, sessions: sessions.collect() })
    }

    /// Gives its title.
    pub async fn open(&self, choice: Choice) -> Result<String> {
        let _hands = self.app.hands.lock().await;
        let Drawn { top, title, selected } = choose(self.all_cards().await?, choice)?;
        let (before, started) = (self.messages(false).await?, Instant::now());
        if !selected {
            self.look::<Value>("scrollCards", json!(top)).await?;
            match self.wait_for(2000, async || self.look("cardPoint", json!(top)).await).await? {
                Some(point) => self.click(point).await?,
                None => return Err(self.miss("has lost the conversation", "card").await),
            }
        }
        let mut last = Vec::new();
        let has_settled = async || {
            let is_selected = self.state().await?.conversation.is_some_and(|it| mask(&it) == title);
            let earlier = std::mem::replace(&mut last, self.messages(false).await?);
            let is_new = selected || last != before || started.elapsed() > LINGERING;
            Ok((is_selected && is_new && !last.is_empty() && last == earlier).then_some(()))
        };
        match self.wait_for(10_000, has_settled).await? {
            Some(()) => Ok(title),
            None => {
                Err(self.miss("does not show the conversation's messages", "messageList").await)
            }
        }
    }

    pub async fn new_task(&self) -> Result<()> {
        let _hands = self.app.hands.lock().await;
        self.press("newTaskText", 1000).await?;
        match self
            .wait_for(4000, async || Ok(self.messages(false).await?.is_empty().then_some(())))
            .await?
        {
            Some(()) => Ok(()),
            None => Err(self.miss("started no new task", "newTaskText").await),
        }
    }

    /// Unfolds the list, scrolls through it, and scrolls back.
    async fn all_cards(&self) -> Result<Vec<Drawn>> {
        let (mut cards, mut position) = (BTreeMap::new(), 0.0);
        let (start, ..): (f64, f64, f64) = self.look("scrollCards", Value::Null).await?;
        for _ in 0..MAX_EXPANSIONS {
            let Some(point) = self.look("point", json!("moreText")).await? else { break };
            self.click(point).await?;
            task::sleep(3 * GLANCE).await;
        }
        for _ in 0..MAX_PAGES {
            let (_, page, height): (f64, f64, f64) =
                self.look("scrollCards", json!(position)).await?;
            task::sleep(GLANCE).await;
            let drawn: Vec<Drawn> = self.look("cards", Value::Null).await?;
            cards.extend(
                drawn.into_iter().map(|it| (it.top, Drawn { title: mask(&it.title), ..it })),
            );
            position += page;
            if position >= height {
                break;
            }
        }
        self.look::<Value>("scrollCards", json!(start)).await?;
        Ok(cards.into_values().collect())
    }
}

fn choose(mut cards: Vec<Drawn>, choice: Choice) -> Result<Drawn> {
    let index = match choice {
        Choice { index: Some(index), title } => {
            cards.get(index).filter(|it| title.is_none_or(|title| title == it.title)).map(|_| index)
        }
        Choice { title: Some(title), .. } => {
            super::models::best(cards.iter().map(|it| it.title.as_str()), &title)?
        }
        _ => return Err(Error::invalid("Give title or index.")),
    };
    let index = index
        .ok_or_else(|| Error::not_found("The app shows no such conversation. List them again."))?;
    Ok(cards.swap_remove(index))
}
