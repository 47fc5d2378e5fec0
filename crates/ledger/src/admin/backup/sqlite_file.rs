//! Puts a copy in the place of the SQLite file, and keeps the old one.
//!
//! A database is several files, which cannot move in one step. No server starts while [`RESTORED_FILE`] is there, and
//! the next restore goes on where a killed one stopped.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use govledger_model::Timestamp;
use govledger_store::Store;

use super::manifest::checksum;
use super::stamp;
use crate::config::{DATABASE_FILE, RESTORED_FILE};
use crate::{Error, Result, files};

/// The copy, until it has been checked.
const STAGED_FILE: &str = "ledger.staged";
/// The old database, until all of its files are there.
const REPLACING_FOLDER: &str = "replacing";
/// What follows the database's name in each of its files.
const SUFFIXES: [&str; 4] = ["", "-wal", "-shm", "-journal"];

/// A copy in the data folder, which no server has. Unless it is installed, it is removed.
pub(super) struct Staged {
    data_dir: PathBuf,
    pub(super) path: PathBuf,
    _lock: Store,
}

impl Staged {
    pub(super) fn new(data_dir: &Path, source: &Path) -> Result<Self> {
        // A store connects only when it is first used, so this leaves the old files untouched.
        let lock = Store::sqlite(&data_dir.join(DATABASE_FILE))?;
        let staged = Self { data_dir: data_dir.to_owned(), path: data_dir.join(STAGED_FILE), _lock: lock };
        files::remove(&staged.path)?;
        let mut source = File::open(source).map_err(|error| Error::file(source, error))?;
        let mut target = files::create_file(&staged.path)?;
        let copied = io::copy(&mut source, &mut target).and_then(|_| target.sync_all());
        copied.map_err(|error| Error::file(&staged.path, error))?;
        Ok(staged)
    }

    /// Whether the database is this very copy already.
    pub(super) fn is_installed(&self) -> Result<bool> {
        let (database, is_there) =
            (self.data_dir.join(DATABASE_FILE), |name: &str| self.data_dir.join(name).exists());
        let has_more = is_there(RESTORED_FILE)
            || SUFFIXES[1..].iter().any(|it| is_there(&format!("{DATABASE_FILE}{it}")));
        Ok(!has_more && database.is_file() && checksum(&database)? == checksum(&self.path)?)
    }

    /// Returns the folder that has the old database, if there was one.
    pub(super) fn install(self, now: Timestamp) -> Result<Option<PathBuf>> {
        let (restored, replacing) = (self.data_dir.join(RESTORED_FILE), self.data_dir.join(REPLACING_FOLDER));
        files::rename(&self.path, &restored)?;
        for name in SUFFIXES.map(|suffix| format!("{DATABASE_FILE}{suffix}")) {
            let (old, kept) = (self.data_dir.join(&name), replacing.join(&name));
            if old.exists() && kept.exists() {
                return Err(Error::file(
                    &replacing,
                    "it holds another database; move it away, and restore again",
                ));
            } else if old.exists() {
                files::make_folder(&replacing)?;
                files::rename(&old, &kept)?;
            }
        }
        let mut names = (1..).map(|number| self.data_dir.join(format!("replaced-{}-{number}", stamp(now))));
        let replaced = names.find(|name| !name.exists()).filter(|_| replacing.exists());
        if let Some(replaced) = &replaced {
            files::rename(&replacing, replaced)?;
        }
        files::rename(&restored, &self.data_dir.join(DATABASE_FILE))?;
        Ok(replaced)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // The next restore tries again.
        let _ = files::remove(&self.path);
    }
}
