//! The options of commands that work where the server's data is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use govledger_client::Client;
use govledger_ledger::{Config, ROOT_TOKEN_FILE};
use govledger_model::company_of_token;

use crate::{
    exit::usage,
    input,
    options::{DEFAULT_URL, Options},
    session::Session,
};

pub(crate) const DEFAULT_DATA_DIR: &str = "govledger-data";

#[derive(clap::Args)]
pub(crate) struct DataDir {
    /// The server's folder: its master key, root token, anchors and SQLite file
    #[arg(long, env = "GOVLEDGER_DATA_DIR", default_value = DEFAULT_DATA_DIR, value_name = "DIR")]
    data_dir: PathBuf,
}

#[derive(clap::Args)]
pub(crate) struct Storage {
    #[command(flatten)]
    pub folder: DataDir,
    /// Keep the ledger in PostgreSQL, at postgres://...
    #[arg(long, env = "GOVLEDGER_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,
}

impl Storage {
    pub(crate) fn config(&self) -> Config {
        Config { database_url: self.database_url.clone(), ..Config::new(self.folder.path()) }
    }
}

impl DataDir {
    pub(crate) fn path(&self) -> &Path {
        &self.data_dir
    }

    /// The server that this folder's root token may go to. A profile's could be anyone's, so it is not used.
    pub(crate) fn server(options: &Options) -> Result<Client> {
        Client::new(options.url.as_deref().unwrap_or(DEFAULT_URL)).map_err(usage)
    }

    /// Acts as root: with `--token` unless that is a principal's, else with the token in this folder.
    pub(crate) fn as_root<'a>(&self, options: &'a Options) -> Result<Session<'a>> {
        let token = match options.token.as_ref().filter(|token| company_of_token(token.trim()).is_none()) {
            Some(token) => token.clone(),
            None => input::text(&self.data_dir.join(ROOT_TOKEN_FILE))
                .context("this needs the root token: pass the server's `--data-dir`, or `--token`")?,
        };
        Ok(Session::new(Self::server(options)?.with_token(&token), options))
    }

    /// Acts as root in one company: `--company-id`, else the server's only one.
    pub(crate) async fn as_root_in_company<'a>(&self, options: &'a Options) -> Result<Session<'a>> {
        let client = self.as_root(options)?.client;
        let company = match options.company_id {
            Some(company) => company,
            None => {
                // A damaged company is not among the items, so only the cursor can tell that there is no other.
                let page = client.companies().query("limit", 1).await?;
                match (page.items.as_slice(), &page.next_cursor) {
                    ([only], None) => only.id,
                    _ => {
                        return Err(usage("pass `--company-id`: `govledger companies` lists them"));
                    }
                }
            }
        };
        Ok(Session::new(client.with_company(company), options))
    }
}
