//! A tab and its file. One that is no notebook, or that has changed, is not overwritten.

use std::rc::Rc;

use dsh_wasm_sdk::{Principal, Result, stamp, workspace};
use sha2::{Digest, Sha256};

use super::{Book, Tab, new_cell_id};
use crate::events::{Author, Operation};
use crate::ipynb::cell::{Cell, CellType};
use crate::records::{self, Draft, IDS, NUMBERS};
use crate::session::Surroundings;
use crate::{ipynb, refusal};

const MAX_BYTES: u64 = 100_000_000;

fn hash(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn text_of(path: &str, bytes: Vec<u8>) -> Result<String> {
    let text = String::from_utf8(bytes).map_err(|_| no_notebook(path, "it is not UTF-8"))?;
    Ok(if text.is_empty() { ipynb::EMPTY.into() } else { text })
}

fn no_notebook(path: &str, cause: &str) -> dsh_wasm_sdk::Error {
    refusal(
        422,
        "NOT_A_NOTEBOOK",
        format!("{path} is no notebook that can be opened: {cause}. It is left as it is."),
    )
}

fn stamp_of(owner: &Principal, path: &str) -> Option<(u64, u64)> {
    workspace::inspect(owner, path).ok().flatten().map(|it| (it.modified_ns, it.size))
}

impl Book {
    /// Cells without an id take those in `draft.base_ids`.
    pub(super) fn parse(around: &Surroundings, mut draft: Draft, text: String) -> Result<Self> {
        let name = |index| draft.base_ids.get(index).cloned().unwrap_or_else(new_cell_id);
        let (frame, mut cells) =
            ipynb::read(&text, name).map_err(|cause| no_notebook(&draft.key, &cause))?;
        draft.base_ids = cells.iter().map(|cell: &Cell| cell.id.clone()).collect();
        for cell in &mut cells {
            cell.version = around
                .shared
                .store
                .get(&NUMBERS, &records::key(&draft.key, &cell.id))?
                .unwrap_or(1);
        }
        let cells = cells.into_iter().map(|cell| Rc::new(cell.into())).collect();
        let (deleted, unstored, executions) = Default::default();
        Ok(Self {
            draft,
            frame,
            cells,
            deleted,
            revision: 0,
            base: Some(text),
            unstored,
            executions,
            is_storing_soon: false,
            stamp: None,
            is_changed_on_disk: false,
            typing: None,
        })
    }

    /// From the draft's file.
    pub(super) fn read(around: &Surroundings, draft: Draft) -> Result<Self> {
        let path = draft.key.clone();
        let (stamp, bytes) =
            (stamp_of(&draft.owner, &path), workspace::read(&draft.owner, &path, MAX_BYTES)?);
        let hash = hash(&bytes);
        let known = around.shared.store.get(&IDS, &path)?.filter(|(other, _)| *other == hash);
        let draft = Draft {
            hash: Some(hash),
            is_dirty: false,
            base_ids: known.map(|it| it.1).unwrap_or_default(),
            ..draft
        };
        Ok(Self { stamp, ..Self::parse(around, draft, text_of(&path, bytes)?)? })
    }
}

impl Tab {
    pub fn open(around: &Rc<Surroundings>, owner: Principal, path: String) -> Result<Rc<Self>> {
        let tab = Self::of(around, stamp::new_id(), Book::read(around, draft(owner, Some(path)))?);
        tab.store().map(|()| tab)
    }

    /// It has one empty cell, and no file until it is saved.
    pub fn create(
        around: &Rc<Surroundings>,
        owner: Principal,
        path: Option<String>,
    ) -> Result<Rc<Self>> {
        let (frame, _) =
            ipynb::read(ipynb::EMPTY, |_| String::new()).map_err(dsh_wasm_sdk::Error::new)?;
        let text = frame.write([(
            None,
            Cell::new(new_cell_id(), CellType::Code, String::new(), &frame)
                .text(&frame.style)
                .into(),
        )]);
        let tab = Self::of(around, stamp::new_id(), Book::parse(around, draft(owner, path), text)?);
        tab.store().map(|()| tab)
    }

    /// A clean tab follows its file. A changed one says that the two differ.
    pub fn refresh(self: &Rc<Self>) {
        let (owner, Some(path)) = (self.owner(), self.view().path) else { return };
        let stamp = stamp_of(&owner, &path);
        if std::mem::replace(&mut self.book.borrow_mut().stamp, stamp) == stamp {
            return;
        }
        let on_disk = workspace::read(&owner, &path, MAX_BYTES).ok().map(|bytes| hash(&bytes));
        let differs = on_disk.is_some() && on_disk != self.book.borrow().draft.hash;
        if !differs || self.view().dirty || self.is_working() || self.reload().is_err() {
            self.book.borrow_mut().is_changed_on_disk = differs;
            self.around.announce_tabs();
        }
    }

    /// Takes the file as it is now.
    pub fn reload(self: &Rc<Self>) -> Result<()> {
        let mut book = Book::read(&self.around, self.book.borrow().draft.clone())?;
        self.cancel_queue();
        (book.revision, book.draft.deleted) = (self.book.borrow().revision, Vec::new());
        self.book.replace(book);
        self.announce(Operation::Reload, Author::User, None);
        self.around.announce_tabs();
        self.store_afresh()
    }

    /// To another place if `target` names one. Gives the path and the size.
    pub fn save(
        self: &Rc<Self>,
        target: Option<(Principal, String)>,
        force: bool,
    ) -> Result<(String, usize)> {
        let own = self.view().path;
        let target = target.or(own.clone().map(|path| (self.owner(), path)));
        let (owner, path) = target.ok_or_else(|| {
            refusal(400, "NO_PATH", "This notebook has no file yet. Give a path.")
        })?;
        if stamp_of(&owner, &path).is_some() {
            let bytes = workspace::read(&owner, &path, MAX_BYTES)?;
            if own.as_ref() != Some(&path) || self.book.borrow().draft.hash != Some(hash(&bytes)) {
                ipynb::read(&text_of(&path, bytes)?, |_| String::new())
                    .map_err(|cause| no_notebook(&path, &cause))?;
                let (code, cause) = if own.as_ref() == Some(&path) {
                    ("FILE_CHANGED", "has changed on disk")
                } else {
                    ("FILE_EXISTS", "exists")
                };
                if !force {
                    return Err(refusal(
                        409,
                        code,
                        format!(
                            "{path} {cause}, so nothing was saved. Save under another path, or replace it with force."
                        ),
                    ));
                }
            }
        }
        let text = {
            let Book { frame, cells, .. } = &*self.book.borrow();
            frame.write(
                cells
                    .iter()
                    .map(|cell| cell.borrow_mut())
                    .map(|mut cell| (cell.gap.clone(), cell.text(&frame.style).into())),
            )
        };
        if text.len() as u64 > MAX_BYTES {
            return Err(refusal(
                413,
                "TOO_LARGE",
                "The notebook is above 100 MB, and could not be opened again. Clear some outputs.",
            ));
        }
        workspace::write(&owner, &path, text.as_bytes())?;
        let (before, size) = (self.key(), text.len());
        {
            let mut book = self.book.borrow_mut();
            let base_ids = book.cells.iter().map(|cell| cell.borrow().id.clone()).collect();
            (book.stamp, book.is_changed_on_disk, book.typing) =
                (stamp_of(&owner, &path), false, None);
            let hash = Some(hash(text.as_bytes()));
            book.draft = Draft {
                key: path.clone(),
                path: Some(path.clone()),
                owner,
                hash,
                is_dirty: false,
                base_ids,
                ..book.draft.clone()
            };
            book.base = Some(text);
        }
        self.around.announce_tabs();
        self.copy_history(&before)?;
        self.store_afresh().map(|()| (path, size))
    }
}

fn draft(owner: Principal, path: Option<String>) -> Draft {
    let key = path.clone().unwrap_or_else(|| format!("untitled-{}", new_cell_id()));
    let (base_ids, ids, deleted) = Default::default();
    Draft { key, path, owner, cwd: None, hash: None, is_dirty: false, base_ids, ids, deleted }
}
