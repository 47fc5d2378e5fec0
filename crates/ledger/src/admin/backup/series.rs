//! A folder of backups, each in a folder of its own, such as `backup-000012-20300131T020000Z`.
//!
//! A backup gets its name when it is complete, and loses it before it is deleted, so a named one is always whole. They
//! are ordered by number, since a clock can be wrong.

use std::fs::{self, File, TryLockError};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::manifest::{MANIFEST_FILE, Manifest};
use super::stamp;
use crate::{Error, Result, files};

const PREFIX: &str = "backup-";
const UNVERIFIED: &str = "-unverified";
const LOCK_FILE: &str = ".govledger-lock";
/// A backup that is being written or deleted.
const PARTIAL: &str = ".govledger-partial";

struct Entry {
    number: u64,
    is_verified: bool,
    path: PathBuf,
}

impl Entry {
    fn at(path: PathBuf) -> Option<Self> {
        let (number, time) = path.file_name()?.to_str()?.strip_prefix(PREFIX)?.split_once('-')?;
        let is_ours = time.trim_end_matches(UNVERIFIED).ends_with('Z') && path.join(MANIFEST_FILE).is_file();
        is_ours.then_some(Self { number: number.parse().ok()?, is_verified: time.ends_with('Z'), path })
    }
}

/// The backups in a folder, latest first. Whatever else it holds is left alone.
fn entries(folder: &Path) -> Result<Vec<Entry>> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let listed = listed.map_err(|error| Error::file(folder, error))?;
    let mut entries = Vec::from_iter(listed.into_iter().filter_map(|listed| Entry::at(listed.path())));
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.number));
    Ok(entries)
}

/// The backup that a path stands for: itself, or the latest verified one in it. Also the later ones that are passed over.
pub(super) fn choose(path: &Path) -> Result<(PathBuf, Vec<PathBuf>)> {
    if path.join(MANIFEST_FILE).exists() {
        return Ok((path.to_owned(), Vec::new()));
    }
    let mut passed_over = Vec::new();
    for entry in entries(path)? {
        if entry.is_verified {
            return Ok((entry.path, passed_over));
        }
        passed_over.push(entry.path);
    }
    Err(Error::file(
        path,
        "it holds no verified backup; name the folder of `backup --out`, or one backup in it",
    ))
}

/// The backups that follow this one in its folder.
pub(super) fn after(backup: &Path) -> Result<Vec<PathBuf>> {
    let backup = backup.canonicalize().map_err(|error| Error::file(backup, error))?;
    let (Some(folder), Some(this)) = (backup.parent(), Entry::at(backup.clone())) else {
        return Ok(Vec::new());
    };
    Ok(entries(folder)?
        .into_iter()
        .filter(|entry| entry.number > this.number)
        .map(|entry| entry.path)
        .collect())
}

/// The folder, for as long as one backup writes to it.
pub(super) struct Series {
    folder: PathBuf,
    _lock: File,
}

impl Series {
    pub(super) fn lock(folder: &Path) -> Result<Self> {
        files::make_data_folder(folder)?;
        let path = folder.join(LOCK_FILE);
        let reopen = |error| File::options().write(true).open(&path).map_err(|_| error);
        let lock = files::create_file(&path).or_else(reopen)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { folder: folder.to_owned(), _lock: lock }),
            Err(TryLockError::WouldBlock) => {
                Err(Error::file(folder, "another backup is writing to it; try again when that has ended"))
            }
            Err(TryLockError::Error(error)) => Err(Error::file(&path, error)),
        }
    }

    /// The latest verified backup whose manifest can be read.
    pub(super) fn latest_verified(&self) -> Result<Option<(PathBuf, Manifest)>> {
        let mut verified = entries(&self.folder)?.into_iter().filter(|entry| entry.is_verified);
        Ok(verified.find_map(|entry| Manifest::read(&entry.path).ok().map(|manifest| (entry.path, manifest))))
    }

    /// An empty folder for the next backup, in place of what a killed one has left.
    pub(super) fn begin_partial(&self) -> Result<PathBuf> {
        self.discard_partial()?;
        let partial = self.folder.join(PARTIAL);
        files::make_folder(&partial).map(|()| partial)
    }

    pub(super) fn discard_partial(&self) -> Result<()> {
        files::remove(&self.folder.join(PARTIAL))
    }

    pub(super) fn publish(&self, manifest: &Manifest) -> Result<PathBuf> {
        let number = entries(&self.folder)?.first().map_or(1, |latest| latest.number.saturating_add(1));
        let mark = if manifest.verified { "" } else { UNVERIFIED };
        let path = self.folder.join(format!("{PREFIX}{number:06}-{}{mark}", stamp(manifest.created_at)));
        files::rename(&self.folder.join(PARTIAL), &path).map(|()| path)
    }

    /// Deletes all that is older than the latest `keep` verified backups. Unverified ones displace only each other,
    /// and one whose events were not checked displaces none.
    pub(super) fn expire(&self, keep: NonZeroUsize) -> Result<Vec<PathBuf>> {
        let (mut verified_count, mut unverified_count, mut expired) = (0, 0, Vec::new());
        for Entry { is_verified, path, .. } in entries(&self.folder)? {
            if verified_count == keep.get() || (!is_verified && unverified_count == keep.get()) {
                files::rename(&path, &self.folder.join(PARTIAL))?;
                self.discard_partial()?;
                expired.push(path);
            } else if Manifest::read(&path).is_ok_and(|manifest| manifest.events_checked) {
                *if is_verified { &mut verified_count } else { &mut unverified_count } += 1;
            }
        }
        Ok(expired)
    }
}
