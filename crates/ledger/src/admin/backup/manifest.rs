//! `backup.json`: what a backup holds, and how to tell that it is whole.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use govledger_log::SignedCheckpoint;
use govledger_model::{CompanyId, Timestamp};
use govledger_store::Dialect;
use serde::{Deserialize, Serialize};

use crate::auth::keys::MasterKey;
use crate::integrity::anchors::Anchor;
use crate::{Error, Result, files};

pub(super) const MANIFEST_FILE: &str = "backup.json";
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    format: u64,
    pub(super) created_at: Timestamp,
    database: String,
    pub(super) schema_version: u64,
    pub(super) key_fingerprint: String,
    /// Whether every company was sound.
    pub(super) verified: bool,
    /// Whether the events were read, which those of an earlier release's schema are not.
    #[serde(default)]
    pub(super) events_checked: bool,
    /// The BLAKE3 of each file.
    pub(super) files: BTreeMap<String, String>,
    /// A signed checkpoint for each company: where its log ended, or else the latest one that it should have reached.
    pub(super) anchors: BTreeMap<CompanyId, String>,
}

fn name_of(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Sqlite => "SQLite",
        Dialect::Postgres => "PostgreSQL",
    }
}

pub(super) fn checksum(path: &Path) -> Result<String> {
    let hash = File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
    hash.map(|hash| hash.to_string()).map_err(|error| Error::file(path, error))
}

pub(super) fn not_whole(backup: &Path, cause: impl std::fmt::Display) -> Error {
    Error::file(
        backup,
        format!("the backup is not whole: {cause}. Nothing was restored; name an earlier backup"),
    )
}

impl Manifest {
    pub(super) fn new(dialect: Dialect, schema_version: u64, now: Timestamp, master: &MasterKey) -> Self {
        Self {
            format: FORMAT,
            created_at: now,
            database: name_of(dialect).into(),
            schema_version,
            key_fingerprint: master.fingerprint(),
            verified: false,
            events_checked: schema_version == dialect.schema_version(),
            files: BTreeMap::new(),
            anchors: BTreeMap::new(),
        }
    }

    pub(super) fn write(&self, backup: &Path) -> Result<()> {
        files::replace_file(&backup.join(MANIFEST_FILE), &serde_json::to_string_pretty(self)?)
    }

    pub(super) fn read(backup: &Path) -> Result<Self> {
        let path = backup.join(MANIFEST_FILE);
        let bytes = fs::read(&path).map_err(|error| Error::file(&path, error))?;
        let manifest = serde_json::from_slice::<Self>(&bytes).ok().filter(|it| it.format == FORMAT);
        let cause = "it is damaged or from a later govledger; name another backup, or upgrade";
        manifest.ok_or_else(|| Error::file(&path, cause))
    }

    /// Checks that the backup fits this kind of database, and that each of its files is as it was written.
    pub(super) fn check_files(&self, backup: &Path, dialect: Dialect) -> Result<()> {
        if self.database != name_of(dialect) {
            let (source, target) = (self.database.escape_debug(), name_of(dialect));
            let next = "check `GOVLEDGER_DATABASE_URL`. Only `export` and `import` move between the two";
            return Err(Error::file(backup, format!("it is a backup of {source}, not of {target}; {next}")));
        }
        if !(1..=dialect.schema_version()).contains(&self.schema_version) {
            return Err(Error::file(backup, "it has the schema of a later release; upgrade govledger"));
        }
        for name in dialect.files_of_copy(self.schema_version) {
            let path = backup.join(&name);
            if !path.exists() || self.files.get(&name) != Some(&checksum(&path)?) {
                return Err(not_whole(backup, format_args!("`{name}` is missing or has changed")));
            }
        }
        Ok(())
    }

    pub(super) fn verified_anchors(
        &self,
        backup: &Path,
        master: &MasterKey,
    ) -> Result<BTreeMap<CompanyId, Anchor>> {
        let verify = |(&company, text): (&CompanyId, &String)| {
            let signed = SignedCheckpoint::parse(text.as_bytes()).ok();
            let anchor = signed.and_then(|signed| Anchor::verified(&signed, &master.for_company(company)));
            let cause =
                format!("its anchor of {company} is not signed by this master key; move this backup away");
            Ok((company, anchor.ok_or_else(|| Error::file(backup, cause))?))
        };
        self.anchors.iter().map(verify).collect()
    }
}
