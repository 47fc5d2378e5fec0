//! What a server remembers in its data folder, because the database could be made to forget it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use govledger_model::CompanyId;
use serde::{Deserialize, Serialize};

use crate::auth::keys::MasterKey;
use crate::sync::Guarded;
use crate::{Error, Result, files};

const STATE_FILE: &str = "state.json";

/// The content of `state.json`. A new folder lacks the file, and so does one of govledger 0.1.0.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FolderState {
    /// The random id of the database that this folder follows.
    pub(crate) database_id: Option<String>,
    /// The fingerprint of the master key that its anchors and secrets belong to, unless that is the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) key_fingerprint: Option<String>,
    /// The companies that need an anchor: all that have had one here, and all that the database held when this
    /// folder first met it.
    pub(crate) companies: BTreeSet<CompanyId>,
    /// The checkpoints that a restore took from backups as anchors, for companies that had none. They only refuse.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) borrowed_anchors: BTreeMap<CompanyId, String>,
    /// The folder's own checkpoints that gave way to those, being on another branch. Each restore is held against them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) displaced_anchors: BTreeMap<CompanyId, String>,
    /// Set from meeting a database that may be a backup, until its seeds are confirmed or retired.
    pub(crate) doubts_seeds: bool,
    /// Where the root token and each webhook's secret come from.
    pub(crate) seeds: BTreeMap<String, String>,
    /// The cursors that have been opened, so that one which is deleted does not pass for new.
    pub(crate) cursors: BTreeSet<String>,
}

/// The file is read afresh each time: an operator's command may change it beside a running server.
#[derive(Clone)]
pub(crate) struct StateFile {
    path: PathBuf,
    /// What a new file says of the master key.
    key_fingerprint: Option<String>,
    changing: Arc<Guarded<()>>,
}

impl StateFile {
    pub(crate) fn new(data_dir: &Path, master: &MasterKey) -> Self {
        let key_fingerprint = master.is_successor().then(|| master.fingerprint());
        Self { path: data_dir.join(STATE_FILE), key_fingerprint, changing: Arc::default() }
    }

    pub(crate) fn read(&self) -> Result<Option<FolderState>> {
        let parse = |bytes: Vec<u8>| {
            serde_json::from_slice(&bytes).map_err(|error| {
                Error::file(
                    &self.path,
                    format!("{error}; move it and `anchors/` away, and anchor each company again"),
                )
            })
        };
        files::read_file(&self.path)?.map(parse).transpose()
    }

    /// Changes the file durably. A change that makes no difference writes nothing.
    pub(crate) fn change(&self, change: impl FnOnce(&mut FolderState)) -> Result<()> {
        let _one_at_a_time = self.changing.lock();
        let before = self.read()?;
        let mut state = before.clone().unwrap_or_else(|| FolderState {
            key_fingerprint: self.key_fingerprint.clone(),
            ..FolderState::default()
        });
        change(&mut state);
        if before.as_ref() == Some(&state) {
            return Ok(());
        }
        files::replace_file(&self.path, &serde_json::to_string_pretty(&state)?)
    }
}
