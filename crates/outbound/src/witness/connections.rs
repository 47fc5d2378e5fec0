//! A witness's connections. Anyone may open one, so they are few, small and short.

use std::time::Duration;

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{net::TcpListener, task::JoinSet, time::timeout};

const CONNECTIONS: usize = 512;
const HEAD_BYTES: usize = 16 << 10;
/// A connection carries one request, and has so long to send it and take the answer.
const LIFETIME: Duration = Duration::from_secs(10);

/// Serves until it is dropped.
pub(super) async fn serve(mut listener: TcpListener, router: Router) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            (stream, _) = Listener::accept(&mut listener), if connections.len() < CONNECTIONS => {
                let connection = http1::Builder::new()
                    .keep_alive(false)
                    .max_buf_size(HEAD_BYTES)
                    .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
                connections.spawn(timeout(LIFETIME, connection));
            }
            Some(_) = connections.join_next() => {}
        }
    }
}
