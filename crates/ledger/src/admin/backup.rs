//! Backs up a whole database beside a running server, and restores it.
//!
//! A backup has anchors of its own, which show that it is whole. They are as old as the backup, and so cannot show
//! that no flag came after it. One reaches a data folder only to refuse a log that lacks its events.

mod examine;
mod manifest;
mod restore;
mod series;
mod sqlite_file;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use govledger_audit::Progress;
use govledger_model::{CompanyId, Timestamp};
use serde::Serialize;

use self::examine::{Expected, examine, latest};
pub use self::examine::{Finding, Standing};
use self::manifest::Manifest;
pub use self::restore::{Restoration, restore};
use self::series::Series;
use super::Maintenance;
use crate::auth::data_folder;
use crate::{Config, Error, Result, files};

/// What [`back_up`] has left.
#[derive(Clone, Debug, Serialize)]
pub struct Backup {
    /// The new backup's own folder.
    pub path: PathBuf,
    /// Whether every company is sound, and the schema has not gone back. Otherwise the backup is kept apart, and
    /// displaces none that was verified.
    pub verified: bool,
    /// False for the schema of an earlier release. Such a backup displaces no other.
    pub events_checked: bool,
    /// Whether the schema is older than that of the last verified backup.
    pub schema_went_back: bool,
    /// Each company, as the backup has it.
    pub companies: Vec<Finding>,
    /// The older backups that were deleted.
    pub expired: Vec<PathBuf>,
}

/// Adds a backup to those in `folder`, and then deletes all but the latest `keep`. The schema may be an earlier
/// release's, so that there can be a backup before an upgrade.
pub async fn back_up(
    config: &Config,
    folder: &Path,
    keep: NonZeroUsize,
    progress: impl FnMut(Progress) + Send,
) -> Result<Backup> {
    let (master, store) = (data_folder::read_key(&config.data_dir)?, config.existing_store()?);
    let backup = async {
        let version = store.schema_version().await?;
        if version == 0 {
            store.check_schema().await?;
        }
        let source = Maintenance::over(config, store.clone(), master).await?;
        let series = Series::lock(folder)?;
        let last = series.latest_verified()?;
        let schema_went_back = last.as_ref().is_some_and(|(_, last)| version < last.schema_version);
        // The anchors are read first, so that they cannot be ahead of a sound copy.
        let expected = source.expected_of_backup(last).await?;
        let written = source.write_backup(&series, expected, (version, schema_went_back), progress).await;
        // What a failed backup has written would fill the disk, and keep text that is erased.
        let (manifest, companies) = written.inspect_err(|_| _ = series.discard_partial())?;
        let path = series.publish(&manifest)?;
        let Manifest { verified, events_checked, .. } = manifest;
        let expired = if events_checked { series.expire(keep)? } else { Vec::new() };
        Ok(Backup { path, verified, events_checked, schema_went_back, companies, expired })
    };
    let backup = backup.await;
    store.close().await;
    backup
}

impl Maintenance {
    async fn write_backup(
        &self,
        series: &Series,
        mut expected: BTreeMap<CompanyId, Expected>,
        (version, schema_went_back): (u64, bool),
        mut progress: impl FnMut(Progress) + Send,
    ) -> Result<(Manifest, Vec<Finding>)> {
        let (folder, dialect) = (series.begin_partial()?, self.store.dialect());
        let mut manifest = Manifest::new(dialect, version, self.config.clock.now(), &self.master);
        let names = dialect.files_of_copy(version);
        let created: Vec<_> =
            names.iter().map(|name| files::create_file(&folder.join(name))).collect::<Result<_>>()?;
        let copy = self.store.copy_to(&folder, version).await?;
        for (company, _) in copy.companies().await? {
            expected.entry(company.into()).or_insert(Expected { own: Ok(None), of_backups: Vec::new() });
        }
        let mut findings = Vec::new();
        for (company, expected) in expected {
            let keys = self.master.for_company(company);
            let examined = examine(&copy, &keys, &expected, &mut progress).await?;
            let mut finding = examined.finding;
            if finding.standing == Standing::Sound && !examined.missed.is_empty() {
                finding.standing = Standing::LostEvents;
                finding.detail = Some("it lacks events that an earlier backup in this folder has".into());
            }
            // Proof of a loss stays with the backup, for whoever restores it into a new data folder.
            let missed_own = expected.own().filter(|_| !examined.reaches_own);
            let anchor = latest(missed_own.into_iter().chain(&examined.missed)).or(examined.end.as_ref());
            if let Some(anchor) = anchor {
                manifest.anchors.insert(company, anchor.checkpoint(&keys)?.to_string());
            }
            findings.push(finding);
        }
        copy.commit().await?;
        for (name, file) in names.into_iter().zip(created) {
            let path = folder.join(&name);
            file.sync_all().map_err(|error| Error::file(&path, error))?;
            manifest.files.insert(name, manifest::checksum(&path)?);
        }
        manifest.verified =
            !schema_went_back && findings.iter().all(|finding| finding.standing == Standing::Sound);
        manifest.write(&folder)?;
        Ok((manifest, findings))
    }

    /// What the data folder and the last good backup know of each company. Without the latter, a server that started
    /// afresh after a lost disk would push out the only backups that are of any use.
    async fn expected_of_backup(
        &self,
        last: Option<(PathBuf, Manifest)>,
    ) -> Result<BTreeMap<CompanyId, Expected>> {
        let mut earlier = match last {
            // The rotation has held each log against its anchor, and a retired key proves nothing.
            Some((_, manifest)) if self.master.has_retired_key(&manifest.key_fingerprint) => BTreeMap::new(),
            Some((path, manifest)) if manifest.key_fingerprint != self.master.fingerprint() => {
                let cause = "it is a backup of a ledger with another master key; give each ledger a folder of its own";
                return Err(Error::file(&path, cause));
            }
            Some((path, manifest)) => manifest.verified_anchors(&path, &self.master)?,
            None => BTreeMap::new(),
        };
        let mut companies = BTreeSet::from_iter(self.expected_company_ids().await?);
        companies.extend(earlier.keys());
        let mut expected = BTreeMap::new();
        for company in companies {
            let own = self.anchors.require(&self.store, &self.master.for_company(company)).await;
            expected.insert(company, Expected::new(own, Vec::from_iter(earlier.remove(&company)))?);
        }
        Ok(expected)
    }
}

/// A time to the second, as a part of a file's name.
fn stamp(time: Timestamp) -> String {
    format!("{:.19}Z", time.to_string()).replace(['-', ':'], "")
}
