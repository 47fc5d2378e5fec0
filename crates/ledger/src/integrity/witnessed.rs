//! Each witness's latest cosigned checkpoint of each company. Like anchors, they are kept outside the database.

use std::path::{Path, PathBuf};

use govledger_log::Cosigned;
use govledger_model::CompanyId;

use crate::{Error, Result, files};

pub(crate) struct Witnessed {
    folder: PathBuf,
}

impl Witnessed {
    pub(crate) fn new(data_dir: &Path) -> Self {
        Self { folder: data_dir.join("witnessed") }
    }

    pub(crate) async fn write(&self, company: CompanyId, cosigned: &Cosigned) -> Result<()> {
        let (path, notes) = (self.folder.join(company.to_string()), cosigned.to_string());
        tokio::task::spawn_blocking(move || files::replace_file(&path, &notes)).await?
    }

    pub(crate) async fn read(&self, company: CompanyId) -> Result<Cosigned> {
        let path = self.folder.join(company.to_string());
        let read = move || {
            let parse = |bytes: Vec<u8>| Cosigned::parse(&bytes).map_err(|error| Error::file(&path, error));
            files::read_file(&path)?.map_or_else(|| Ok(Cosigned::default()), parse)
        };
        tokio::task::spawn_blocking(read).await?
    }
}
