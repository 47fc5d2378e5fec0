//! Connections: accepting them, dropping those that stall, and draining them at the end.

use std::{io, pin::pin, time::Duration};

use axum::Router;
use govledger_ledger::Ledger;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use crate::connections::{Connections, LastUse};

/// How long a connection may take to send a request's head, or to take any part of an answer.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the requests in flight get to finish at shutdown.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);
/// The most that a request's head may have. A run capability with many scopes is the largest that is of use.
const HEAD_BYTES: usize = 128 << 10;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Serves `router` until `signal` completes. Then it ends long polls, and lets requests in flight finish.
///
/// It leaves the ledger open: call [`Ledger::close`] afterwards.
pub async fn serve(listener: TcpListener, router: Router, ledger: &Ledger, signal: impl Future<Output = ()>) {
    // This turns each handler into its route now, which axum would otherwise do on every request.
    let router: Router = router.with_state(());
    let (mut connections, draining) = (Connections::new(), CancellationToken::new());
    let mut signal = pin!(signal);
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    connections.add(|last_use| connection(stream, router.clone(), last_use, draining.child_token())).await;
                }
                Err(error) if matches!(error.kind(), io::ErrorKind::ConnectionAborted | io::ErrorKind::ConnectionReset) => {}
                // The process or the system is out of files, or of memory for sockets.
                Err(error) => {
                    tracing::debug!(%error, "no connection can be accepted");
                    connections.shed().await;
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
            Some(()) = connections.next_end() => {}
            () = &mut signal => break,
        }
    }
    drop(listener);
    draining.cancel();
    ledger.end_waits();
    let drained = async { while connections.next_end().await.is_some() {} };
    if tokio::time::timeout(DRAIN_TIMEOUT, drained).await.is_err() {
        tracing::warn!(count = connections.tasks.len(), "dropping connections that did not finish in time");
        connections.tasks.shutdown().await;
    }
}

async fn connection(stream: TcpStream, router: Router, last_use: LastUse, draining: CancellationToken) {
    if let Err(error) = tune(&stream) {
        return tracing::debug!(%error, "connection failed");
    }
    let service = TowerToHyperService::new(router);
    let service = service_fn(move |request| {
        last_use.touch();
        service.call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(STALL_TIMEOUT)
        .max_buf_size(HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    let mut connection = pin!(connection);
    let outcome = tokio::select! {
        outcome = &mut connection => outcome,
        () = draining.cancelled() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = outcome {
        tracing::debug!(%error, "connection failed");
    }
}

fn tune(stream: &TcpStream) -> io::Result<()> {
    // The kernel then drops a peer that has stopped reading, such as a stalled export.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(stream).set_tcp_user_timeout(Some(STALL_TIMEOUT))?;
    stream.set_nodelay(true)
}
