//! One client, on standard input and output.

use std::{io, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use govledger_client::Client;
use govledger_model::Kind;
use tokio::{
    io::{AsyncWrite, AsyncWriteExt, BufReader},
    sync::mpsc,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use crate::gateway::{
    Options,
    backlog::{Outlet, Queued},
    protocol::{
        lines::{Line, Lines, MESSAGE_BYTES},
        message::{Malformed, Message},
    },
    session::{Front, Session},
};

/// How long the client has to read the last answers.
const GRACE: Duration = Duration::from_secs(5);
/// How long the client may read nothing while a line waits for it.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// Relays until the client hangs up or `signal` completes. It is an error if the server ends first.
pub async fn relay(
    ledger: Client,
    options: Options,
    signal: impl Future<Output = ()> + Send + 'static,
) -> Result<()> {
    options.check()?;
    let (stopping, (outlet, lines)) = (super::on_signal(signal), mpsc::channel(4));
    let session = Session::open(ledger.clone(), Arc::new(options), Front::Stdio, outlet.clone(), &stopping)?;
    let (finished, has_no_client) = (CancellationToken::new(), CancellationToken::new());
    let writer = tokio::spawn(write(lines, finished.clone(), has_no_client.clone()));
    let serve = async {
        if read(&session, &outlet).await? {
            return Ok(());
        }
        // A server's version is settled by the first request, so the gateway speaks first only where no client will.
        has_no_client.cancel();
        session.check_server().await?;
        check_token(&ledger).await
    };
    let read = tokio::select! {
        read = serve => read,
        () = outlet.closed() => Ok(()),
        _ = session.ended() => Ok(()),
    };
    session.close();
    let failure = session.ended().await;
    finished.cancel();
    let written = timeout(GRACE, writer).await.unwrap_or(Ok(Ok(())))?;
    failure.map_or(Ok(()), |why| Err(anyhow!("{why}"))).and(read).and(written)
}

/// Returns whether the client has said anything.
async fn read(session: &Arc<Session>, outlet: &Outlet) -> Result<bool> {
    let (mut lines, mut is_silent) =
        (Lines::new(BufReader::with_capacity(64 << 10, tokio::io::stdin())), true);
    while let Some(line) = lines.next().await.context("cannot read from the client")? {
        is_silent = false;
        let message = match line {
            Line::Whole(line) => Message::from_client(&line).map(|message| (message, line.len())),
            Line::TooLong(fragment) => Err(Malformed::new(
                &fragment,
                format!("govledger blocked this message: it has more than {} MiB", MESSAGE_BYTES >> 20),
            )),
        };
        match message {
            Ok((message, bytes)) => session.client_said(message, bytes, outlet.clone()).await,
            Err(malformed) => _ = outlet.send(malformed.to_line().into()).await,
        }
    }
    Ok(!is_silent)
}

async fn check_token(ledger: &Client) -> Result<()> {
    let me = ledger.me().await.context("the ledger cannot check the token")?;
    ensure!(
        me.principal.kind == Kind::Model,
        "only a model's token can call tools; name the agent with `--profile`"
    );
    Ok(())
}

async fn write(
    mut lines: mpsc::Receiver<Queued>,
    finished: CancellationToken,
    has_no_client: CancellationToken,
) -> Result<()> {
    let mut output = tokio::io::stdout();
    loop {
        let Queued { line, share: _share } = tokio::select! {
            biased;
            Some(queued) = lines.recv() => queued,
            () = finished.cancelled() => return Ok(()),
        };
        if !has_no_client.is_cancelled() {
            write_unless_stalled(&mut output, line, STALL_TIMEOUT)
                .await
                .context("cannot write to the client")?;
        }
    }
}

/// The time counts for each part of a line, so a client that is only slow gets all of it.
async fn write_unless_stalled(
    to: &mut (impl AsyncWrite + Unpin),
    mut line: String,
    patience: Duration,
) -> io::Result<()> {
    line.push('\n');
    for part in line.as_bytes().chunks(256 << 10) {
        let written = async {
            to.write_all(part).await?;
            to.flush().await
        };
        let stalled =
            |_| io::Error::other(format!("it has stopped reading for {patience:?}; start it again"));
        timeout(patience, written).await.map_err(stalled)??;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_client_that_stops_reading_is_given_up() {
        let ((mut pipe, _client), patience) = (tokio::io::duplex(8), Duration::from_millis(10));
        write_unless_stalled(&mut pipe, "fits".into(), patience).await.unwrap();
        let error = write_unless_stalled(&mut pipe, "does not".into(), patience).await.unwrap_err();
        assert!(error.to_string().contains("stopped reading"), "{error}");
    }
}
