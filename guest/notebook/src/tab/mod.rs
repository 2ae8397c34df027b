//! An open notebook, with its queue and its kernel.

mod disk;
mod drafts;
mod editing;
mod executing;
mod kernels;
mod queue;
mod shell;

use std::cell::{self, RefCell};
use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use dsh_wasm_sdk::{Principal, Result};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;

pub use self::editing::Edit;
pub use self::executing::{Question, richest};
pub use self::kernels::{FIX, KernelState, KernelView};
use crate::events::News;
use crate::ipynb::Frame;
use crate::ipynb::cell::Cell;
use crate::records::Draft;
use crate::session::Surroundings;
use crate::{paths, refusal};

pub type SharedCell = Rc<RefCell<Cell>>;

pub struct Tab {
    pub id: String,
    pub around: Rc<Surroundings>,
    book: RefCell<Book>,
    runs: RefCell<Runs>,
    kernel: RefCell<kernels::Slot>,
    /// Whenever a cell or the kernel changes its state.
    changed: watch::Sender<()>,
    is_ended: cell::Cell<bool>,
    /// The terminal has no client that stays, so the kernel keeps the harness alive until then.
    pub lingers_until: cell::Cell<u64>,
}

struct Book {
    draft: Draft,
    frame: Frame,
    cells: Vec<SharedCell>,
    deleted: Vec<SharedCell>,
    revision: u64,
    /// The text that was read, until it is stored with the first edit.
    base: Option<String>,
    /// The ids of the cells that the store does not have as they are.
    unstored: HashSet<String>,
    executions: Vec<(String, serde_json::Value)>,
    is_storing_soon: bool,
    /// The file's time and size when it was last looked at.
    stamp: Option<(u64, u64)>,
    is_changed_on_disk: bool,
    /// The cell that the user is typing in, and when they last did.
    typing: Option<(String, u64)>,
}

#[derive(Default)]
struct Runs {
    queue: VecDeque<queue::Turn>,
    current: Option<Rc<queue::Turn>>,
    latest: Option<SharedCell>,
    is_working: bool,
    question: Option<Question>,
    /// A cell has been run, so the workspace's own interpreter may be.
    is_trusted: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Tab")]
pub struct TabView {
    pub key: String,
    pub path: Option<String>,
    pub title: String,
    pub dirty: bool,
    pub changed_on_disk: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Notebook")]
pub struct NotebookView<'a> {
    key: String,
    revision: u64,
    language: String,
    cwd: String,
    kernel: KernelView,
    input: Option<Question>,
    cells: &'a [SharedCell],
    /// Ids, the newest last.
    deleted: Vec<String>,
}

impl Tab {
    fn of(around: &Rc<Surroundings>, id: String, book: Book) -> Rc<Self> {
        let (runs, kernel, changed, is_ended, lingers_until) = Default::default();
        Rc::new(Self {
            id,
            around: around.clone(),
            book: book.into(),
            runs,
            kernel,
            changed,
            is_ended,
            lingers_until,
        })
    }

    pub fn key(&self) -> String {
        self.book.borrow().draft.key.clone()
    }

    pub fn owner(&self) -> Principal {
        self.book.borrow().draft.owner.clone()
    }

    pub fn cells(&self) -> Vec<SharedCell> {
        self.book.borrow().cells.clone()
    }

    pub fn find(&self, id: &str) -> Result<(usize, SharedCell)> {
        let book = self.book.borrow();
        let index = book.cells.iter().position(|cell| cell.borrow().id == id);
        let unknown = || {
            refusal(
                404,
                "NO_CELL",
                format!("There is no cell {id}. nb_list with cells has their ids."),
            )
        };
        index.map(|index| (index, book.cells[index].clone())).ok_or_else(unknown)
    }

    /// The notebook's own, or the workspace for one without a path.
    pub fn folder(&self) -> String {
        let Draft { path, owner, .. } = &self.book.borrow().draft;
        path.as_deref()
            .map(paths::parent)
            .or(owner.workspace.as_deref())
            .unwrap_or(&self.around.shared.folder)
            .into()
    }

    pub fn cwd(&self) -> String {
        let setting =
            Some(self.around.shared.settings().cwd.trim().to_owned()).filter(|it| !it.is_empty());
        self.book.borrow().draft.cwd.clone().or(setting).unwrap_or_else(|| self.folder())
    }

    pub fn view(&self) -> TabView {
        let Book { draft: Draft { key, path, is_dirty, .. }, is_changed_on_disk, .. } =
            &*self.book.borrow();
        let title = path.as_deref().map_or("Untitled", paths::name).into();
        TabView {
            key: key.clone(),
            path: path.clone(),
            title,
            dirty: *is_dirty,
            changed_on_disk: *is_changed_on_disk,
        }
    }

    pub fn notebook<'a>(&self, cells: &'a [SharedCell]) -> NotebookView<'a> {
        let book = self.book.borrow();
        let (language, input) = (book.frame.language.clone(), self.runs.borrow().question.clone());
        NotebookView {
            key: self.key(),
            revision: book.revision,
            language,
            cwd: self.cwd(),
            kernel: self.kernel_view(),
            input,
            cells,
            deleted: book.deleted_ids(),
        }
    }

    fn send(&self, news: News) {
        self.around.log.send(&self.key(), news);
    }

    pub async fn until(&self, mut holds: impl FnMut() -> bool) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.changed.subscribe().wait_for(|()| holds()).await;
    }

    pub async fn end(self: &Rc<Self>) {
        self.cancel_queue();
        self.store_quietly();
        self.is_ended.set(true);
        self.stop_kernel().await;
    }
}

impl Book {
    fn deleted_ids(&self) -> Vec<String> {
        self.draft.deleted.iter().map(|(id, _)| id.clone()).collect()
    }
}

fn new_cell_id() -> String {
    format!("{:012x}", dsh_wasm_sdk::random() >> 16)
}
