//! One conversation's tabs. Nothing crosses from one session to another.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use dsh_wasm_sdk::{Principal, Result, workspace};
use futures::future::join_all;
use schemars::JsonSchema;
use serde::Serialize;

use crate::events::{Log, News};
use crate::records::{Opened, SESSIONS};
use crate::tab::{NotebookView, Tab, TabView};
use crate::{Shared, paths, refusal};

/// What a session shares with its tabs.
pub struct Surroundings {
    pub shared: Rc<Shared>,
    pub sid: String,
    pub log: Log,
    pub choice: RefCell<Option<String>>,
    tabs: RefCell<Vec<Rc<Tab>>>,
    active: RefCell<Option<Rc<Tab>>>,
}

pub struct Session {
    pub around: Rc<Surroundings>,
    /// The latest caller.
    owner: RefCell<Principal>,
    /// The user has let the agent run code.
    pub is_approved: Cell<bool>,
    /// Tabs that could not be restored. Their records stay.
    unrestored: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct State<'a> {
    pub seq: u64,
    pub sid: &'a str,
    pub workspace: Option<String>,
    pub active: Option<String>,
    pub tabs: Vec<TabView>,
    pub notebook: Option<NotebookView<'a>>,
}

impl Surroundings {
    pub fn tabs(&self) -> Vec<Rc<Tab>> {
        self.tabs.borrow().clone()
    }

    pub fn views(&self) -> (Vec<TabView>, Option<String>) {
        (
            self.tabs.borrow().iter().map(|tab| tab.view()).collect(),
            self.active.borrow().as_ref().map(|tab| tab.key()),
        )
    }

    pub fn announce_tabs(&self) {
        let (tabs, active) = self.views();
        self.log.send(&active.clone().unwrap_or_default(), News::Tabs { tabs, active });
    }
}

impl Session {
    pub fn restore(shared: Rc<Shared>, sid: String, owner: Principal) -> Result<Self> {
        let Opened { tabs: ids, active, choice } =
            shared.store.get(&SESSIONS, &sid)?.unwrap_or_default();
        let around = Rc::new(Surroundings {
            shared,
            sid,
            log: Log::new(),
            choice: choice.into(),
            tabs: Default::default(),
            active: None.into(),
        });
        let mut unrestored = Vec::new();
        for id in ids {
            match Tab::restore(&around, &id) {
                Ok(tab) => around.tabs.borrow_mut().extend(tab),
                Err(_) => unrestored.push(id),
            }
        }
        let tabs = around.tabs();
        around.active.replace(
            tabs.iter().find(|tab| Some(&tab.id) == active.as_ref()).or(tabs.last()).cloned(),
        );
        Ok(Self { around, owner: owner.into(), is_approved: false.into(), unrestored })
    }

    pub fn owner(&self) -> Principal {
        self.owner.borrow().clone()
    }

    pub fn follow(&self, owner: Principal) {
        self.owner.replace(owner);
    }

    /// By its key or path, else the active one.
    pub fn tab(&self, key: Option<&str>) -> Result<Rc<Tab>> {
        let found = match key {
            Some(key) => {
                self.find(key).or_else(|| self.find(&workspace::resolve(&self.owner(), key).ok()?))
            }
            None => self.around.active.borrow().clone(),
        };
        let tab = found.ok_or_else(|| {
            refusal(
                404,
                "NO_NOTEBOOK",
                format!(
                    "{} is open. Use nb_open or nb_new.",
                    key.map_or("No notebook".into(), |key| format!("No notebook {key}"))
                ),
            )
        })?;
        tab.refresh();
        Ok(tab)
    }

    pub fn find(&self, key: &str) -> Option<Rc<Tab>> {
        self.around.tabs().into_iter().find(|tab| tab.key() == key)
    }

    /// The real path of a notebook in the workspace.
    pub fn resolve(&self, path: &str) -> Result<String> {
        let real = workspace::resolve(&self.owner(), path)?;
        match paths::extension(&real).as_str() {
            "ipynb" => Ok(real),
            _ => Err(refusal(
                422,
                "NOT_A_NOTEBOOK",
                format!("{path} is no notebook: its name must end in .ipynb."),
            )),
        }
    }

    pub fn activate(&self, tab: Rc<Tab>) -> Result<()> {
        if !self.around.tabs().iter().any(|other| Rc::ptr_eq(other, &tab)) {
            self.around.tabs.borrow_mut().push(tab.clone());
        }
        self.around.active.replace(Some(tab));
        self.store()
    }

    pub async fn close(&self, tab: &Rc<Tab>) -> Result<()> {
        self.around.tabs.borrow_mut().retain(|other| !Rc::ptr_eq(other, tab));
        if self.around.active.borrow().as_ref().is_some_and(|active| Rc::ptr_eq(active, tab)) {
            self.around.active.replace(self.around.tabs().pop());
        }
        let stored = self.store().and_then(|()| tab.forget());
        tab.end().await;
        stored
    }

    pub fn store(&self) -> Result<()> {
        let around = &self.around;
        around.announce_tabs();
        let tabs = around
            .tabs()
            .into_iter()
            .map(|tab| tab.id.clone())
            .chain(self.unrestored.clone())
            .collect();
        let opened = Opened {
            tabs,
            active: around.active.borrow().as_ref().map(|tab| tab.id.clone()),
            choice: around.choice.borrow().clone(),
        };
        around.shared.store.write(|changes| changes.put(&SESSIONS, &around.sid, &opened))
    }

    /// Its kernels end. Its tabs stay on record.
    pub async fn end(&self) {
        join_all(self.around.tabs().iter().map(|tab| tab.end())).await;
        self.around.tabs.take();
        self.around.active.take();
    }
}
