//! The real server, in this process, on a free loopback port.

use govledger_ledger::{Config, Ledger};
use govledger_store::Store;
use tokio::{net::TcpListener, runtime::Runtime, sync::oneshot, task::JoinHandle};

/// Dropping it is a crash: its tasks end where they are. [`Server::stop`] is an orderly shutdown.
pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) ledger: Ledger,
    signal: oneshot::Sender<()>,
    serving: JoinHandle<()>,
    /// Its own, so that nothing of a stopped server outlives it.
    runtime: Runtime,
}

impl Server {
    pub(crate) fn start(config: Config) -> Self {
        Self::start_with(config, |store| store).unwrap()
    }

    /// With a store that `wrap` may give faults.
    pub(crate) fn start_with(
        config: Config,
        wrap: impl FnOnce(Store) -> Store,
    ) -> govledger_ledger::Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        let (ledger, listener) = runtime.block_on(async {
            let store = wrap(config.store()?);
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            Ledger::open_with_store(config, store).await.map(|ledger| (ledger, listener))
        })?;
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (signal, signalled) = oneshot::channel();
        let serving = runtime.spawn(serve(listener, ledger.clone(), signalled));
        Ok(Self { url, ledger, signal, serving, runtime })
    }

    pub(crate) fn stop(self) {
        self.signal.send(()).unwrap();
        self.runtime.block_on(self.serving).unwrap();
        self.runtime.block_on(self.ledger.close());
    }
}

async fn serve(listener: TcpListener, ledger: Ledger, signalled: oneshot::Receiver<()>) {
    let router = govledger_server::router(ledger.clone(), Default::default());
    let router =
        router.merge(govledger_console::router(ledger.clone(), None, listener.local_addr().unwrap().port()));
    govledger_server::serve(listener, router, &ledger, async { signalled.await.unwrap_or_default() }).await;
}
