//! Where a ledger keeps its data, and how it runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use govledger_log::Origin;
use govledger_model::CompanyId;
use govledger_store::{Store, TAIL_EVENTS};

use crate::{Clock, Error, Result, SystemClock, files};

pub(crate) const DATABASE_FILE: &str = "ledger.db";
/// A restored database that is about to take that file's place.
pub(crate) const RESTORED_FILE: &str = "ledger.restored";

/// How to open a ledger.
#[derive(Clone)]
pub struct Config {
    /// The folder of the master key, the root token, the anchors and the SQLite file.
    pub data_dir: PathBuf,
    /// `postgres://...`. Without it, the store is SQLite.
    pub database_url: Option<String>,
    /// The most connections to PostgreSQL, for all companies together.
    pub pool_size: usize,
    /// The first part of the checkpoint origin of each new company.
    pub log_name: String,
    /// Where time comes from.
    pub clock: Arc<dyn Clock>,
    /// A company that nobody has used for so long leaves memory.
    pub unload_after: Duration,
    /// The fewest events between two snapshots. A company that leaves memory needs fewer.
    pub snapshot_every: u64,
    /// The tail of a company's index of events is sorted once it has so many.
    pub index_every: u64,
}

impl Config {
    /// SQLite in this folder, and the system's clock.
    pub fn new(data_dir: impl Into<PathBuf>) -> Self {
        Self {
            data_dir: data_dir.into(),
            database_url: None,
            pool_size: 10,
            log_name: "govledger".to_owned(),
            clock: Arc::new(SystemClock),
            unload_after: Duration::from_secs(300),
            snapshot_every: 50_000,
            index_every: TAIL_EVENTS,
        }
    }

    pub(crate) fn first_origin(&self, company: CompanyId) -> Origin {
        Origin::new(&self.log_name, company, 1)
    }

    /// The store that it names, for writing. A SQLite file and its folder are made if need be.
    pub fn store(&self) -> Result<Store> {
        if let Some(url) = &self.database_url {
            return Ok(Store::postgres(url, self.pool_size)?);
        }
        files::make_data_folder(&self.data_dir)?;
        let store = Store::sqlite(&self.data_dir.join(DATABASE_FILE))?;
        // The old database may be half moved away, and a server would make an empty one in its place.
        let restored = self.data_dir.join(RESTORED_FILE);
        if restored.exists() {
            return Err(Error::file(&restored, "a restore was interrupted; run `govledger restore` again"));
        }
        Ok(store)
    }

    /// The store that it names, if that exists, for reading beside a running server.
    pub(crate) fn existing_store(&self) -> Result<Store> {
        match self.database_url {
            Some(_) => self.store(),
            None => Ok(Store::sqlite_read_only(&self.data_dir.join(DATABASE_FILE))?),
        }
    }
}
