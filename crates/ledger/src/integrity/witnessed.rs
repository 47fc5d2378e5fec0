//! Each company's latest checkpoint that witnesses have cosigned. Like its anchor, it is kept outside the database.

use std::path::{Path, PathBuf};

use govledger_log::SignedCheckpoint;
use govledger_model::CompanyId;

use crate::{Error, Result, files};

pub(crate) struct Witnessed {
    folder: PathBuf,
}

impl Witnessed {
    pub(crate) fn new(data_dir: &Path) -> Self {
        Self { folder: data_dir.join("witnessed") }
    }

    pub(crate) async fn write(&self, company: CompanyId, checkpoint: &SignedCheckpoint) -> Result<()> {
        let (path, note) = (self.folder.join(company.to_string()), checkpoint.to_string());
        tokio::task::spawn_blocking(move || files::replace_file(&path, &note)).await?
    }

    pub(crate) async fn read(&self, company: CompanyId) -> Result<Option<SignedCheckpoint>> {
        let path = self.folder.join(company.to_string());
        let read = move || {
            let parse =
                |bytes: Vec<u8>| SignedCheckpoint::parse(&bytes).map_err(|error| Error::file(&path, error));
            files::read_file(&path)?.map(parse).transpose()
        };
        tokio::task::spawn_blocking(read).await?
    }
}
