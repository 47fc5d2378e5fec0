//! The ways in for a client.

pub(super) mod http;
mod responses;
mod sessions;
pub(super) mod stdio;

use tokio_util::sync::CancellationToken;

/// A token that is cancelled when `signal` completes.
fn on_signal(signal: impl Future<Output = ()> + Send + 'static) -> CancellationToken {
    let stopping = CancellationToken::new();
    let guard = stopping.clone().drop_guard();
    tokio::spawn(async move { (signal.await, drop(guard)) });
    stopping
}
