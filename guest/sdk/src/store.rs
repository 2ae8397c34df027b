//! A transactional store for records that grow without bound. Keys are strings, and values are JSON
//! unless their table is one of [`Raw`] bytes.

use std::cell::RefCell;

use std::marker::PhantomData;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use redb::{AccessGuard, Database, ReadableDatabase, ReadableTable, TableDefinition, TableError};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result, bail};

/// Small, because a plugin's memory never shrinks and the system caches the file anyway.
const CACHE_BYTES: usize = 1 << 20;

const FORMAT: Table<u32> = Table::new("format");

/// A named set of values of one type.
pub struct Table<T>(TableDefinition<'static, &'static str, &'static [u8]>, PhantomData<T>);

impl<T> Table<T> {
    pub const fn new(name: &'static str) -> Self {
        Self(TableDefinition::new(name), PhantomData)
    }

    pub const fn raw(self) -> Table<Raw> {
        Table(self.0, PhantomData)
    }
}

/// Marks a table whose values are bytes.
pub enum Raw {}

/// All keys that start with `prefix`.
pub fn starting(prefix: &str) -> Range<String> {
    prefix.into()..format!("{prefix}{}", char::MAX)
}

/// The file is opened on first use. One that cannot be opened, or that holds another version of
/// the format, is left untouched, and each use says so.
pub struct Store {
    path: PathBuf,
    shown: String,
    version: u32,
    database: RefCell<Option<Rc<Database>>>,
}

impl Store {
    /// `shown` is the file's path as the user knows it.
    pub fn new(path: PathBuf, shown: String, version: u32) -> Self {
        Self { path, shown, version, database: None.into() }
    }

    /// Call this on stopping: the next start checks the whole of a file that was not closed.
    pub fn close(&self) {
        self.database.take();
    }

    pub fn get<T: DeserializeOwned>(&self, table: &Table<T>, key: &str) -> Result<Option<T>> {
        self.bytes(table, key)?.map(|bytes| Ok(serde_json::from_slice(&bytes)?)).transpose()
    }

    pub fn bytes<T>(&self, table: &Table<T>, key: &str) -> Result<Option<Vec<u8>>> {
        let Some(rows) = rows(&*self.database()?, table.0)? else { return Ok(None) };
        Ok(rows.get(key)?.map(|value| value.value().to_vec()))
    }

    /// The keys and values in a range, in order.
    pub fn range<T: DeserializeOwned>(
        &self,
        table: &Table<T>,
        keys: Range<String>,
    ) -> Result<Vec<(String, T)>> {
        self.first(table, keys, usize::MAX)
    }

    /// The first of those.
    pub fn first<T: DeserializeOwned>(
        &self,
        table: &Table<T>,
        keys: Range<String>,
        limit: usize,
    ) -> Result<Vec<(String, T)>> {
        let Some(rows) = rows(&*self.database()?, table.0)? else { return Ok(Vec::new()) };
        rows.range(keys.start.as_str()..keys.end.as_str())?.take(limit).map(parsed).collect()
    }

    /// The last of those, the very last first.
    pub fn last<T: DeserializeOwned>(
        &self,
        table: &Table<T>,
        keys: Range<String>,
        limit: usize,
    ) -> Result<Vec<(String, T)>> {
        let Some(rows) = rows(&*self.database()?, table.0)? else { return Ok(Vec::new()) };
        rows.range(keys.start.as_str()..keys.end.as_str())?.rev().take(limit).map(parsed).collect()
    }

    /// Fails as any other use would.
    pub fn ensure_open(&self) -> Result<()> {
        self.database().map(drop)
    }

    /// Like [`Self::range`], without copying or parsing.
    pub fn scan<T>(
        &self,
        table: &Table<T>,
        keys: Range<String>,
        visit: &mut dyn FnMut(&str, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let Some(rows) = rows(&*self.database()?, table.0)? else { return Ok(()) };
        for row in rows.range(keys.start.as_str()..keys.end.as_str())? {
            let (key, value) = row?;
            visit(key.value(), value.value())?;
        }
        Ok(())
    }

    /// Makes all of the changes or none. They are on disk when this returns. Until then, reading
    /// shows the state before them.
    pub fn write(&self, change: impl FnOnce(&Changes) -> Result<()>) -> Result<()> {
        commit(&*self.database()?, change).map_err(|error| {
            // After a failed write, as on a full disk, only a newly opened file takes another.
            self.close();
            Error::new(format!(
                "Cannot write {}: {error}. Check the disk's free space.",
                self.shown
            ))
        })
    }

    fn database(&self) -> Result<Rc<Database>> {
        if let Some(database) = &*self.database.borrow() {
            return Ok(database.clone());
        }
        let database = self.open().map_err(|error| {
            Error::new(format!(
                "Cannot open {}: {error}. Check the disk's free space. If the file is damaged, move it away to start without its records.",
                self.shown
            ))
        })?;
        Ok(self.database.borrow_mut().insert(database.into()).clone())
    }

    fn open(&self) -> Result<Database> {
        if !self.path.try_exists()? {
            // A file that was cut off while it was being made could never be opened.
            let draft = self.path.with_extension("draft");
            std::fs::write(&draft, [])?;
            drop(Database::create(&draft)?);
            std::fs::rename(draft, &self.path)?;
        }
        let database = redb::Builder::new().set_cache_size(CACHE_BYTES).create(&self.path)?;
        let found = match rows(&database, FORMAT.0)? {
            Some(rows) => rows.get("version")?.map(|it| serde_json::from_slice::<u32>(it.value())),
            None => None,
        };
        match found.transpose()? {
            None => commit(&database, |changes| changes.put(&FORMAT, "version", &self.version))?,
            Some(found) if found == self.version => {}
            Some(found) => {
                bail!("it has format {found}, and this version reads format {}", self.version)
            }
        }
        Ok(database)
    }
}

fn rows(
    database: &Database,
    table: TableDefinition<&'static str, &'static [u8]>,
) -> Result<Option<redb::ReadOnlyTable<&'static str, &'static [u8]>>> {
    match database.begin_read()?.open_table(table) {
        Err(TableError::TableDoesNotExist(_)) => Ok(None),
        opened => opened.map(Some).map_err(Error::from),
    }
}

type Row<'a> = (AccessGuard<'a, &'static str>, AccessGuard<'a, &'static [u8]>);

fn parsed<T: DeserializeOwned>(row: redb::Result<Row>) -> Result<(String, T)> {
    let (key, value) = row?;
    Ok((key.value().into(), serde_json::from_slice(value.value())?))
}

fn commit(database: &Database, change: impl FnOnce(&Changes) -> Result<()>) -> Result<()> {
    let changes = Changes(database.begin_write()?);
    change(&changes)?;
    Ok(changes.0.commit()?)
}

/// The changes of one transaction.
pub struct Changes(redb::WriteTransaction);

impl Changes {
    pub fn put<T: Serialize>(&self, table: &Table<T>, key: &str, value: &T) -> Result<()> {
        self.put_bytes(table, key, &serde_json::to_vec(value)?)
    }

    pub fn put_bytes<T>(&self, table: &Table<T>, key: &str, value: &[u8]) -> Result<()> {
        self.0.open_table(table.0)?.insert(key, value)?;
        Ok(())
    }

    /// Many changes to one table, for less than each by itself. `None` removes a row.
    pub fn apply<T>(&self, table: &Table<T>, rows: &[(String, Option<Vec<u8>>)]) -> Result<()> {
        let mut table = self.0.open_table(table.0)?;
        for (key, value) in rows {
            match value {
                Some(value) => table.insert(key.as_str(), value.as_slice())?,
                None => table.remove(key.as_str())?,
            };
        }
        Ok(())
    }

    pub fn remove_all<T>(&self, table: &Table<T>, keys: Range<String>) -> Result<()> {
        Ok(self
            .0
            .open_table(table.0)?
            .retain_in(keys.start.as_str()..keys.end.as_str(), |_, _| false)?)
    }

    pub fn remove<T>(&self, table: &Table<T>, key: &str) -> Result<()> {
        self.0.open_table(table.0)?.remove(key)?;
        Ok(())
    }
}
