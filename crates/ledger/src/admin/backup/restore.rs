//! Brings a backup back. It writes no anchor, so a server judges the result as it would any other database.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use govledger_audit::Progress;
use govledger_model::{CompanyId, Timestamp};
use govledger_store::{Dialect, Reader, SQLITE_COPY, Store};
use serde::Serialize;

use super::examine::{Expected, Finding, Standing, examine};
use super::manifest::{Manifest, not_whole};
use super::series;
use super::sqlite_file::Staged;
use crate::auth::data_folder;
use crate::auth::keys::MasterKey;
use crate::integrity::anchors::{Anchor, Anchors};
use crate::{Config, Damage, Error, Result};

/// What [`restore`] has left.
#[derive(Clone, Debug, Serialize)]
pub struct Restoration {
    /// The backup's own folder.
    pub path: PathBuf,
    /// When it was made.
    pub created_at: Timestamp,
    /// Later backups in the same folder, which are unverified.
    pub passed_over: Vec<PathBuf>,
    /// Whether the schema is an earlier release's, as it was in the backup.
    pub needs_migration: bool,
    /// False if the database held this backup already.
    pub changed: bool,
    /// The folder that has the SQLite database whose place it took.
    pub replaced: Option<PathBuf>,
    /// Each company, by the data folder's anchors.
    pub companies: Vec<Finding>,
}

/// Restores a backup, or the latest verified one in a folder. On SQLite it sets the old database aside, and on
/// PostgreSQL it needs an empty one. A backup that is not whole changes nothing.
pub async fn restore(
    config: &Config,
    from: &Path,
    progress: impl FnMut(Progress) + Send,
) -> Result<Restoration> {
    let (path, passed_over) = series::choose(from)?;
    let manifest = Manifest::read(&path)?;
    let key_file = config.data_dir.join(data_folder::KEY_FILE);
    if !key_file.exists() {
        return Err(Error::file(
            &key_file,
            "there is no such file, and no backup has it; put your copy there",
        ));
    }
    let master = data_folder::read_key(&config.data_dir)?;
    if manifest.key_fingerprint != master.fingerprint() {
        return Err(data_folder::foreign_key(&config.data_dir, "the backup"));
    }
    let dialect = if config.database_url.is_some() { Dialect::Postgres } else { Dialect::Sqlite };
    manifest.check_files(&path, dialect)?;
    let mut run = Run {
        of_backup: manifest.verified_anchors(&path, &master)?,
        anchors: Anchors::new(&config.data_dir, master.clone()),
        restoration: Restoration {
            path,
            created_at: manifest.created_at,
            passed_over,
            needs_migration: manifest.schema_version < dialect.schema_version(),
            changed: false,
            replaced: None,
            companies: Vec::new(),
        },
        manifest,
        master,
        progress,
    };
    match &config.database_url {
        None => run.on_sqlite(config).await?,
        Some(url) => {
            let store = Store::postgres(url, 1)?;
            let outcome = run.on_postgres(&store).await;
            store.close().await;
            outcome?;
        }
    }
    Ok(run.restoration)
}

struct Run<P> {
    manifest: Manifest,
    master: MasterKey,
    /// The data folder's.
    anchors: Anchors,
    of_backup: BTreeMap<CompanyId, Anchor>,
    progress: P,
    restoration: Restoration,
}

impl<P: FnMut(Progress) + Send> Run<P> {
    async fn on_sqlite(&mut self, config: &Config) -> Result<()> {
        let staged = Staged::new(&config.data_dir, &self.restoration.path.join(SQLITE_COPY))?;
        let copy = Store::sqlite_read_only(&staged.path)?;
        let admitted = self.admit(&copy).await;
        copy.close().await;
        admitted?;
        if !staged.is_installed()? {
            self.restoration.replaced = staged.install(config.clock.now())?;
            self.restoration.changed = true;
        }
        Ok(())
    }

    async fn on_postgres(&mut self, store: &Store) -> Result<()> {
        store.require_no_server().await?;
        if store.schema_version().await? == 0 {
            let transaction = store.copy_from(&self.restoration.path, self.manifest.schema_version).await?;
            self.admit(&transaction).await?;
            self.restoration.changed = true;
            return Ok(transaction.commit().await?);
        }
        if self.is_held_by(store).await? {
            self.admit(store).await
        } else {
            Err(govledger_store::Error::NotEmpty.into())
        }
    }

    /// Whether a database has the backup's logs, unharmed, and no others.
    async fn is_held_by(&mut self, reader: &Reader) -> Result<bool> {
        if reader.schema_version().await? != self.manifest.schema_version
            || reader.companies().await?.len() != self.of_backup.len()
        {
            return Ok(false);
        }
        for (company, anchor) in &self.of_backup {
            let (keys, nothing) =
                (self.master.for_company(*company), Expected { own: Ok(None), of_backup: None });
            if examine(reader, &keys, &nothing, &mut self.progress).await?.end.as_ref() != Some(anchor) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Checks the restored data before any server can see it, and has the data folder demand an anchor of each company.
    async fn admit(&mut self, reader: &Reader) -> Result<()> {
        let stored =
            BTreeSet::from_iter(reader.companies().await?.into_iter().map(|(id, _)| CompanyId::from(id)));
        let mut companies = stored.clone();
        companies.extend(self.anchors.companies()?.iter().chain(self.of_backup.keys()));
        for company in companies {
            let keys = self.master.for_company(company);
            let own = self.anchors.read(&keys).await.and_then(|own| Ok(Some(own.ok_or(Damage::Unanchored)?)));
            let expected = Expected::new(own, self.of_backup.get(&company).cloned())?;
            let examined = examine(reader, &keys, &expected, &mut self.progress).await?;
            // An unverified backup is restored as it is. It may be all that there is for the other companies.
            if self.manifest.verified
                && (examined.misses_backup || examined.finding.standing == Standing::Broken)
            {
                let cause = format!("the log of {company} does not reach the backup's own anchor");
                return Err(not_whole(&self.restoration.path, cause));
            }
            self.restoration.companies.push(examined.finding);
        }
        // A folder serves a company without an anchor if that came into the database while it followed. A backup has
        // the same database id, but the folder may have missed the company, and a later flag with it.
        self.anchors.state.change(|state| state.companies.extend(stored))
    }
}
