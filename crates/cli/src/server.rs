//! A ledger behind a listening socket, as `serve` and `demo` run it.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use axum::Router;
use govledger_ledger::{Config, Ledger};
use tokio::net::TcpListener;

pub(crate) struct Server {
    pub ledger: Ledger,
    pub address: SocketAddr,
    listener: TcpListener,
    router: Router,
}

impl Server {
    /// Takes the address first, so that a server which cannot listen leaves no folder behind.
    pub(crate) async fn open(
        listen: &str,
        config: Config,
        options: govledger_server::Options,
    ) -> Result<Self> {
        let listener = TcpListener::bind(listen).await;
        let listener = listener
            .with_context(|| format!("cannot listen on {listen}; `--listen` names another address"))?;
        let ledger = Ledger::open(config).await?;
        let address = listener.local_addr()?;
        Ok(Self { address, router: router(&ledger, options, address.port()), ledger, listener })
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Serves until `signal` completes, then drains and closes the ledger.
    pub(crate) async fn run_until(self, signal: impl Future<Output = ()>) {
        govledger_server::serve(self.listener, self.router, &self.ledger, signal).await;
        self.ledger.close().await;
    }
}

/// All that is served.
fn router(ledger: &Ledger, options: govledger_server::Options, port: u16) -> Router {
    let console = govledger_console::router(ledger.clone(), options.base_url.as_deref(), port);
    govledger_server::router(ledger.clone(), options).merge(console)
}
