//! A tab in the store. An edit is on disk before it is answered, and an output shortly after.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::store::{Changes, Raw, Table, starting};
use dsh_wasm_sdk::{Error, Level, Result, log, task};

use super::{Book, SharedCell, Tab};
use crate::ipynb::cell::Cell;
use crate::records::{
    self, BASES, CELLS, ChangedCell, DRAFTS, EXECUTIONS, IDS, NUMBERS, VERSIONS, key,
};
use crate::session::Surroundings;

const OUTPUT_DELAY: Duration = Duration::from_millis(300);

impl Tab {
    /// `None` for a clean one whose file can no longer be read.
    pub fn restore(around: &Rc<Surroundings>, id: &str) -> Result<Option<Rc<Self>>> {
        let store = &around.shared.store;
        let Some(draft) = store.get(&DRAFTS, id)? else { return Ok(None) };
        let base = store.bytes(&BASES, id)?;
        let mut book = match base {
            Some(base) => {
                Book { base: None, ..Book::parse(around, draft.clone(), String::from_utf8(base)?)? }
            }
            None => match Book::read(around, draft.clone()) {
                Ok(book) => book,
                Err(_) => return Ok(None),
            },
        };
        let mut known: HashMap<_, _> =
            book.cells.iter().map(|cell| (cell.borrow().id.clone(), cell.clone())).collect();
        for (name, ChangedCell { text, stale }) in store.range(&CELLS, starting(&key(id, "")))? {
            let mut cell = Cell::read(text).map_err(Error::new)?;
            (cell.id, cell.stale) = (name[id.len() + 1..].into(), stale);
            cell.version = store.get(&NUMBERS, &key(&draft.key, &cell.id))?.unwrap_or(1);
            known.insert(cell.id.clone(), Rc::new(cell.into()));
        }
        if book.base.is_none() {
            book.cells = draft.ids.iter().filter_map(|id| known.get(id).cloned()).collect();
        }
        book.draft.deleted.retain(|(id, _)| known.contains_key(id));
        book.deleted = book.draft.deleted.iter().map(|(id, _)| known[id].clone()).collect();
        Ok(Some(Self::of(around, id.into(), book)))
    }

    /// Marks it unsaved, and the cell as one to store.
    pub(super) fn touch(&self, cell: Option<&SharedCell>) {
        let mut book = self.book.borrow_mut();
        book.unstored.extend(cell.map(|cell| cell.borrow().id.clone()));
        let was_dirty = std::mem::replace(&mut book.draft.is_dirty, true);
        drop(book);
        if !was_dirty {
            self.around.announce_tabs();
        }
    }

    pub(super) fn store(&self) -> Result<()> {
        self.store_with(|_| Ok(()))
    }

    /// After the file has become the base.
    pub(super) fn store_afresh(&self) -> Result<()> {
        let deleted = self.book.borrow().deleted_ids();
        self.book.borrow_mut().unstored = deleted.into_iter().collect();
        self.store_with(|changes| self.remove(changes))
    }

    /// `more` goes first, in the same transaction.
    pub(super) fn store_with(&self, more: impl FnOnce(&Changes) -> Result<()>) -> Result<()> {
        if self.is_ended.get() {
            return Ok(());
        }
        let (store, book) = (&self.around.shared.store, &mut *self.book.borrow_mut());
        book.draft.ids = book.cells.iter().map(|cell| cell.borrow().id.clone()).collect();
        let (draft, needs_base) = (&book.draft, book.draft.is_dirty || book.draft.hash.is_none());
        store.write(|changes| {
            more(changes)?;
            if let Some(base) = &book.base {
                needs_base
                    .then(|| changes.put_bytes(&BASES, &self.id, base.as_bytes()))
                    .transpose()?;
                let hash = draft.hash.clone().filter(|_| !book.frame.has_ids);
                hash.map(|hash| changes.put(&IDS, &draft.key, &(hash, draft.base_ids.clone())))
                    .transpose()?;
            }
            for mut cell in book
                .cells
                .iter()
                .chain(&book.deleted)
                .map(|cell| cell.borrow_mut())
                .filter(|cell| book.unstored.contains(&cell.id))
            {
                let changed =
                    ChangedCell { stale: cell.stale, text: cell.text(&book.frame.style).into() };
                changes.put(&CELLS, &key(&self.id, &cell.id), &changed)?;
                changes.put(&NUMBERS, &key(&draft.key, &cell.id), &cell.version)?;
            }
            let mut lists = HashMap::new();
            for (id, execution) in &book.executions {
                let stored = store.get(&EXECUTIONS, &key(&draft.key, id))?.unwrap_or_default();
                records::keep(lists.entry(id).or_insert(stored), execution.clone());
            }
            lists
                .iter()
                .try_for_each(|(id, list)| changes.put(&EXECUTIONS, &key(&draft.key, id), list))?;
            changes.put(&DRAFTS, &self.id, draft)
        })?;
        book.base.take_if(|_| needs_base);
        (book.unstored, book.executions) = Default::default();
        Ok(())
    }

    /// What is not stored now is tried again with the next edit, which says why it fails.
    pub fn store_quietly(&self) {
        self.store().unwrap_or_else(|error| log(Level::Warn, &error.to_string()));
    }

    pub(super) fn store_soon(self: &Rc<Self>) {
        if !std::mem::replace(&mut self.book.borrow_mut().is_storing_soon, true) {
            let tab = self.clone();
            task::spawn(async move {
                task::sleep(OUTPUT_DELAY).await;
                tab.book.borrow_mut().is_storing_soon = false;
                tab.store_quietly();
            });
        }
    }

    /// Its cells' history stays.
    pub fn forget(&self) -> Result<()> {
        self.store_quietly();
        self.is_ended.set(true);
        self.around.shared.store.write(|changes| self.remove(changes))
    }

    fn remove(&self, changes: &Changes) -> Result<()> {
        changes.remove(&DRAFTS, &self.id)?;
        changes.remove(&BASES, &self.id)?;
        changes.remove_all(&CELLS, starting(&key(&self.id, "")))
    }

    pub(super) fn copy_history(&self, from: &str) -> Result<()> {
        let (store, to) = (&self.around.shared.store, self.key());
        let copy = |changes: &Changes, table: Table<Raw>| {
            store.scan(&table, starting(&key(from, "")), &mut |name, bytes| {
                changes.put_bytes(&table, &format!("{to}{}", &name[from.len()..]), bytes)
            })
        };
        if from == to {
            return Ok(());
        }
        store.write(|changes| {
            [NUMBERS.raw(), VERSIONS.raw(), EXECUTIONS.raw()]
                .into_iter()
                .try_for_each(|table| copy(changes, table))
        })
    }
}
