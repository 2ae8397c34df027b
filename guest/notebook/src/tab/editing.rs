//! Changing cells. What a change replaces is kept, so that it can be undone.

use std::rc::Rc;

use dsh_wasm_sdk::{Result, stamp};
use serde_json::Value;

use super::{SharedCell, Tab, new_cell_id};
use crate::events::{Author, News, Operation};
use crate::ipynb::cell::{Cell, CellType};
use crate::records::{self, CELLS, EXECUTIONS, MAX_KEPT, VERSIONS, Version, key};
use crate::refusal;

/// Typing is one version until it pauses for this long.
const TYPING_PAUSE_MS: u64 = 5000;

pub struct Edit {
    pub source: String,
    pub cell_type: CellType,
    pub by: Author,
    pub reason: Option<String>,
    pub attachments: Option<Value>,
}

impl Edit {
    /// It changes nothing yet.
    pub fn of(cell: &SharedCell, by: Author) -> Self {
        let cell = cell.borrow();
        Self {
            source: cell.source.clone(),
            cell_type: cell.cell_type,
            by,
            reason: None,
            attachments: None,
        }
    }
}

impl Tab {
    pub fn add(
        &self,
        index: usize,
        contents: Vec<(CellType, String)>,
        by: Author,
    ) -> Result<Vec<SharedCell>> {
        let cells: Vec<_> = contents
            .into_iter()
            .map(|(cell_type, source)| self.new_cell(cell_type, source))
            .collect();
        cells
            .iter()
            .enumerate()
            .for_each(|(offset, cell)| self.insert(index.saturating_add(offset), cell, by));
        self.store().map(|()| cells)
    }

    pub fn new_cell(&self, cell_type: CellType, source: String) -> SharedCell {
        Rc::new(Cell::new(new_cell_id(), cell_type, source, &self.book.borrow().frame).into())
    }

    pub fn edit(&self, cell: &SharedCell, edit: Edit) -> Result<()> {
        let versions = self.change(cell, edit)?;
        self.store_edit(cell, versions, None)
    }

    pub fn delete(&self, id: &str, by: Author) -> Result<()> {
        let (index, cell) = self.find(id)?;
        let forgotten = self.take_out(index, by);
        self.store_edit(&cell, None, forgotten)
    }

    pub fn move_to(&self, id: &str, index: usize, by: Author) -> Result<()> {
        let (from, cell) = self.find(id)?;
        let mut book = self.book.borrow_mut();
        book.cells.remove(from);
        let index = index.min(book.cells.len());
        book.cells.insert(index, cell.clone());
        drop(book);
        self.touch(None);
        self.announce(Operation::Move, by, Some((index, &cell)));
        self.store()
    }

    /// With the next one.
    pub fn merge(&self, id: &str, by: Author) -> Result<()> {
        let (index, cell) = self.find(id)?;
        let next = self
            .cells()
            .get(index + 1)
            .cloned()
            .ok_or_else(|| refusal(409, "LAST_CELL", "No cell follows this one."))?;
        let (source, attachments) = (
            format!("{}\n{}", cell.borrow().source, next.borrow().source),
            next.borrow().attachments.clone(),
        );
        let versions = self.change(
            &cell,
            Edit { source, attachments, reason: Some("merge".into()), ..Edit::of(&cell, by) },
        )?;
        self.store_edit(&cell, versions, self.take_out(index + 1, by))
    }

    /// `offset` is in bytes. Gives the second part.
    pub fn split(&self, id: &str, offset: usize, by: Author) -> Result<SharedCell> {
        let (index, cell) = self.find(id)?;
        let mut edit = Edit { reason: Some("split".into()), ..Edit::of(&cell, by) };
        let second = self.new_cell(edit.cell_type, edit.source.split_off(offset));
        edit.source.truncate(edit.source.strip_suffix('\n').unwrap_or(&edit.source).len());
        second
            .borrow_mut()
            .attach(cell.borrow().attachments.clone(), &self.book.borrow().frame.style);
        let versions = self.change(&cell, edit)?;
        self.insert(index + 1, &second, by);
        self.store_edit(&cell, versions, None).map(|()| second)
    }

    pub fn clear_outputs(&self, cells: &[SharedCell], by: Author) -> Result<()> {
        for cell in cells.iter().filter(|cell| {
            cell.borrow().exec_count.is_some() || !cell.borrow().outputs.blocks.is_empty()
        }) {
            cell.borrow_mut().clear();
            self.touch(Some(cell));
        }
        self.announce(Operation::Reload, by, None);
        self.store()
    }

    /// Puts a deleted cell back, or restores a version. Gives the cell and that version's number.
    pub fn revert(&self, id: &str, version: Option<u64>, by: Author) -> Result<(SharedCell, u64)> {
        let deleted = self.book.borrow().draft.deleted.iter().position(|(other, _)| other == id);
        if let Some(at) = deleted {
            let mut book = self.book.borrow_mut();
            let (cell, (_, index)) = (book.deleted.remove(at), book.draft.deleted.remove(at));
            drop(book);
            self.insert(index, &cell, by);
            self.store()?;
            if version.is_none() {
                return Ok((cell.clone(), cell.borrow().version));
            }
        }
        let (_, cell) = self.find(id)?;
        let found = self
            .versions(id)?
            .into_iter()
            .rfind(|it| version.is_none_or(|wanted| it.version == wanted));
        let Version { version, source, cell_type, attachments, .. } = found.ok_or_else(|| {
            refusal(
                404,
                "NO_VERSION",
                "The cell has no such earlier version. nb_cell_history has those that there are.",
            )
        })?;
        self.edit(
            &cell,
            Edit {
                source,
                cell_type,
                by,
                reason: Some(format!("revert to {version}")),
                attachments,
            },
        )?;
        Ok((cell, version))
    }

    pub fn versions(&self, id: &str) -> Result<Vec<Version>> {
        Ok(self.around.shared.store.get(&VERSIONS, &key(&self.key(), id))?.unwrap_or_default())
    }

    /// The original plugin kept them in the cell's metadata.
    pub fn executions(&self, cell: &SharedCell) -> Result<Vec<Value>> {
        self.store()?;
        let mut all =
            cell.borrow().metadata["dsh2"]["executions"].as_array().cloned().unwrap_or_default();
        let own =
            self.around.shared.store.get(&EXECUTIONS, &key(&self.key(), &cell.borrow().id))?;
        own.into_iter().flatten().for_each(|execution| records::keep(&mut all, execution));
        Ok(all)
    }

    pub fn set_cwd(&self, folder: String) -> Result<()> {
        self.book.borrow_mut().draft.cwd = Some(folder);
        self.announce(Operation::Reload, Author::User, None);
        self.store()
    }

    /// Gives the cell's versions if there is a new one.
    fn change(
        &self,
        cell: &SharedCell,
        Edit { source, cell_type, by, reason, attachments }: Edit,
    ) -> Result<Option<Vec<Version>>> {
        let (id, now) = (cell.borrow().id.clone(), stamp::now_ms());
        let is_same_type = cell.borrow().cell_type == cell_type;
        if is_same_type && cell.borrow().source == source {
            return Ok(None);
        }
        if !is_same_type && cell.borrow().status.is_pending() {
            return Err(refusal(
                409,
                "CELL_BUSY",
                "The cell is running. Interrupt it before changing its type.",
            ));
        }
        let typing =
            (by == Author::User && is_same_type && reason.is_none()).then(|| (id.clone(), now));
        let before = std::mem::replace(&mut self.book.borrow_mut().typing, typing.clone());
        let goes_on = typing.is_some()
            && before
                .is_some_and(|(other, at)| other == id && now.saturating_sub(at) < TYPING_PAUSE_MS);
        let mut versions = (!goes_on).then(|| self.versions(&id)).transpose()?;
        {
            let (mut cell, style) = (cell.borrow_mut(), &self.book.borrow().frame.style);
            let lost = cell.attachments.clone().filter(|_| cell_type.runs());
            let old = Version {
                version: cell.version,
                source: cell.source.clone(),
                cell_type: cell.cell_type,
                at: now,
                by,
                reason,
                attachments: lost,
            };
            versions.iter_mut().for_each(|versions| records::keep(versions, old.clone()));
            cell.change(source, cell_type, style);
            cell.attach(attachments, style);
            cell.version += 1;
        }
        self.touch(Some(cell));
        let outputs = std::mem::take(&mut cell.borrow_mut().outputs);
        self.announce(Operation::Edit, by, Some((self.find(&id)?.0, cell)));
        cell.borrow_mut().outputs = outputs;
        if !cell_type.runs() && !is_same_type {
            self.send(News::Cleared { cell_id: &id });
        }
        Ok(versions)
    }

    fn store_edit(
        &self,
        cell: &SharedCell,
        versions: Option<Vec<Version>>,
        forgotten: Option<String>,
    ) -> Result<()> {
        let name = key(&self.key(), &cell.borrow().id);
        self.store_with(|changes| {
            forgotten.iter().try_for_each(|id| changes.remove(&CELLS, &key(&self.id, id)))?;
            versions.iter().try_for_each(|versions| changes.put(&VERSIONS, &name, versions))
        })
    }

    fn insert(&self, index: usize, cell: &SharedCell, by: Author) {
        let index = index.min(self.book.borrow().cells.len());
        self.book.borrow_mut().cells.insert(index, cell.clone());
        self.touch(Some(cell));
        self.announce(Operation::Add, by, Some((index, cell)));
    }

    /// Gives the id of the deleted cell that is no longer kept.
    fn take_out(&self, index: usize, by: Author) -> Option<String> {
        let mut book = self.book.borrow_mut();
        let cell = book.cells.remove(index);
        let forgotten = book
            .draft
            .deleted
            .first()
            .filter(|_| book.deleted.len() == MAX_KEPT)
            .map(|(id, _)| id.clone());
        records::keep(&mut book.draft.deleted, (cell.borrow().id.clone(), index));
        records::keep(&mut book.deleted, cell.clone());
        drop(book);
        self.unqueue(&cell);
        self.touch(Some(&cell));
        self.announce(Operation::Delete, by, Some((index, &cell)));
        forgotten
    }

    pub(super) fn announce(
        &self,
        op: Operation,
        source: Author,
        about: Option<(usize, &SharedCell)>,
    ) {
        self.book.borrow_mut().revision += 1;
        let (book, cell) = (self.book.borrow(), about.map(|(_, cell)| cell.borrow()));
        let whole = cell.as_deref().filter(|_| matches!(op, Operation::Add | Operation::Edit));
        let (cell_id, index) = (cell.as_ref().map(|it| it.id.as_str()), about.map(|it| it.0));
        self.send(News::Updated {
            revision: book.revision,
            op,
            source,
            cell_id,
            index,
            cell: whole,
            deleted: book.deleted_ids(),
        });
    }
}
