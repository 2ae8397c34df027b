//! A transactional store for records that grow without bound. Values are JSON, keys are strings.

use std::marker::PhantomData;
use std::path::Path;

use redb::{ReadableDatabase, ReadableTable, TableDefinition, TableError};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result, bail};

/// Small, because a plugin's memory never shrinks and the system caches the file anyway.
const CACHE_BYTES: usize = 1 << 20;

const FORMAT: Table<u32> = Table::new("format");

type Rows = redb::ReadOnlyTable<&'static str, &'static [u8]>;

/// A named set of values of one type.
pub struct Table<T>(TableDefinition<'static, &'static str, &'static [u8]>, PhantomData<T>);

impl<T> Table<T> {
    pub const fn new(name: &'static str) -> Self {
        Self(TableDefinition::new(name), PhantomData)
    }
}

pub struct Store(redb::Database);

impl Store {
    /// Opens or creates a store. One that holds another `version` of the format is left untouched.
    pub fn open(path: &Path, version: u32) -> Result<Self> {
        let store = Self(redb::Builder::new().set_cache_size(CACHE_BYTES).create(path)?);
        match store.get(&FORMAT, "version")? {
            None => store.write(|changes| changes.put(&FORMAT, "version", &version))?,
            Some(found) if found == version => {}
            Some(found) => bail!("it has format {found}, and this version reads format {version}"),
        }
        Ok(store)
    }

    pub fn get<T: DeserializeOwned>(&self, table: &Table<T>, key: &str) -> Result<Option<T>> {
        let Some(rows) = self.rows(table)? else { return Ok(None) };
        let value = rows.get(key)?;
        Ok(value.map(|value| serde_json::from_slice(value.value())).transpose()?)
    }

    /// All keys of a table, in order.
    pub fn keys<T>(&self, table: &Table<T>) -> Result<Vec<String>> {
        let Some(rows) = self.rows(table)? else { return Ok(Vec::new()) };
        rows.iter()?.map(|row| Ok(row?.0.value().to_owned())).collect()
    }

    /// Makes all of the changes or none. They are on disk when this returns.
    pub fn write(&self, change: impl FnOnce(&Changes) -> Result<()>) -> Result<()> {
        let changes = Changes(self.0.begin_write()?);
        change(&changes)?;
        Ok(changes.0.commit()?)
    }

    fn rows<T>(&self, table: &Table<T>) -> Result<Option<Rows>> {
        match self.0.begin_read()?.open_table(table.0) {
            Err(TableError::TableDoesNotExist(_)) => Ok(None),
            opened => opened.map(Some).map_err(Error::from),
        }
    }
}

/// The changes of one transaction.
pub struct Changes(redb::WriteTransaction);

impl Changes {
    pub fn put<T: Serialize>(&self, table: &Table<T>, key: &str, value: &T) -> Result<()> {
        self.0.open_table(table.0)?.insert(key, serde_json::to_vec(value)?.as_slice())?;
        Ok(())
    }

    pub fn remove<T>(&self, table: &Table<T>, key: &str) -> Result<()> {
        self.0.open_table(table.0)?.remove(key)?;
        Ok(())
    }
}
