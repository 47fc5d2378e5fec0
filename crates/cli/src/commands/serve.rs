//! `serve`: the server, from its first start to its last drain.

mod followers;

use std::{num::NonZeroUsize, path::Path};

use anyhow::Result;
use govledger_console::at_localhost;
use govledger_ledger::Config;

use self::followers::FollowerOptions;
use crate::{
    daemon::{start_logging, termination},
    options::{DEFAULT_URL, Options},
    server::Server,
    storage::{DEFAULT_DATA_DIR, Storage},
    terminal::{note, program, quoted, say},
};

#[derive(clap::Args)]
pub(crate) struct Serve {
    #[command(flatten)]
    storage: Storage,
    /// The address to listen on; port 0 takes a free one
    #[arg(long, env = "GOVLEDGER_LISTEN", default_value = "127.0.0.1:3847", value_name = "HOST:PORT")]
    listen: String,
    /// The address under which callers reach this server, as behind a proxy; passkeys are bound to its host
    #[arg(long, env = "GOVLEDGER_BASE_URL", value_name = "URL")]
    base_url: Option<String>,
    /// The most connections to PostgreSQL [default: 10]
    #[arg(long, env = "GOVLEDGER_POOL_SIZE", value_name = "N")]
    pool_size: Option<NonZeroUsize>,
    /// The first part of each new company's checkpoint origin, such as your domain [default: govledger]
    #[arg(long, env = "GOVLEDGER_LOG_NAME", value_name = "NAME")]
    log_name: Option<String>,
    /// What to log on standard error; `debug` shows each request with its correlation id
    #[arg(long, env = "GOVLEDGER_LOG", default_value = "info", value_name = "FILTER")]
    log: String,
    #[command(flatten)]
    followers: FollowerOptions,
}

impl Serve {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        start_logging(&self.log)?;
        let signal = termination()?;
        let api = govledger_server::Options { base_url: self.base_url.clone() };
        let server = Server::open(&self.listen, self.config(), api).await?;
        let own_url = (!server.address.ip().is_unspecified()).then(|| at_localhost(&server.url()));
        let followers =
            self.followers.start(&server.ledger, self.base_url.clone().or(own_url).as_deref()).await?;
        let is_empty = server.ledger.store().companies().await?.is_empty();
        self.greet(&server, is_empty)?;
        let signal = async move {
            signal.await;
            drop(followers);
        };
        server.run_until(signal).await;
        Ok(())
    }

    fn config(&self) -> Config {
        let config = self.storage.config();
        Config {
            pool_size: self.pool_size.map_or(config.pool_size, NonZeroUsize::get),
            log_name: self.log_name.clone().unwrap_or(config.log_name),
            ..config
        }
    }

    fn greet(&self, server: &Server, is_empty: bool) -> Result<()> {
        let (url, folder) = (server.url(), self.storage.folder.path());
        say!("govledger is listening on {url}, with its data in `{}`.", folder.display())?;
        if server.ledger.is_new() {
            say!(
                "It made `secret.key` and `root-token` there. Back the key up: the log is of no use to a server without it."
            )?;
        }
        if is_empty {
            let mut init = format!("{} init --name Acme --owner 'Your Name' --confirm", program());
            if url != DEFAULT_URL {
                init += &format!(" --url {url}");
            }
            if folder != Path::new(DEFAULT_DATA_DIR) {
                init += &format!(" --data-dir {}", quoted(folder.display()));
            }
            say!("There is no company yet. Next, in another terminal:")?;
            say!("  {init}")?;
        }
        if !server.address.ip().is_loopback() && self.base_url.is_none() {
            note!("This is plain HTTP, and tokens cross it: put TLS in front.");
        }
        Ok(())
    }
}
