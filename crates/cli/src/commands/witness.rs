//! `witness`: cosigns the checkpoints of other people's logs.

use std::{net::SocketAddr, path::PathBuf};

use anyhow::{Context, Result};
use govledger_log::VerifierKey;
use govledger_outbound::witness;
use tokio::net::TcpListener;

use crate::{daemon, options::Options, terminal::say};

#[derive(clap::Args)]
pub(crate) struct Witness {
    /// The verifier key of a log to follow. Repeat it for each company and epoch
    #[arg(long, required = true, value_name = "VKEY", env = "GOVLEDGER_WITNESS_LOG", value_delimiter = ' ')]
    log: Vec<VerifierKey>,
    /// The name in its key and its cosignatures, such as witness.example.com
    #[arg(long, default_value = "witness", env = "GOVLEDGER_WITNESS_NAME")]
    name: String,
    /// The folder of its key, and of what it has signed
    #[arg(long, default_value = "govledger-witness", value_name = "DIR", env = "GOVLEDGER_WITNESS_DATA_DIR")]
    data_dir: PathBuf,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:3848", value_name = "ADDRESS", env = "GOVLEDGER_WITNESS_LISTEN")]
    listen: SocketAddr,
}

impl Witness {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        daemon::start_logging("info")?;
        let signal = daemon::termination()?;
        let witness = witness::Witness::open(&self.data_dir, &self.name, self.log)?;
        let listener = TcpListener::bind(self.listen).await;
        let listener = listener.with_context(|| format!("cannot listen on {}", self.listen))?;
        let (key, url) = (witness.key(), format!("http://{}", listener.local_addr()?));
        say!("Witness key: {key}")?;
        say!("Listening on {url}")?;
        say!("The log's operator adds:  govledger serve --witness {key}@{url}")?;
        say!("An auditor adds:          govledger audit DIR --witness {key}")?;
        // What it signs is on disk before it answers, so it may be stopped at any moment.
        tokio::select! {
            () = witness.serve(listener) => Ok(()),
            () = signal => Ok(()),
        }
    }
}
