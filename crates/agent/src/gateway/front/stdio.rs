//! One client, on standard input and output.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use govledger_client::Client;
use govledger_model::Kind;
use tokio::{io::BufReader, sync::mpsc, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::gateway::{
    Options,
    protocol::{
        lines::{Line, Lines, MESSAGE_BYTES, write_line},
        message::{Malformed, Message},
    },
    server::link::Outlet,
    session::{Front, Session},
};

/// How long the client has to read the last answers.
const GRACE: Duration = Duration::from_secs(5);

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
            Err(malformed) => _ = outlet.send(malformed.to_line()).await,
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
    mut lines: mpsc::Receiver<String>,
    finished: CancellationToken,
    has_no_client: CancellationToken,
) -> Result<()> {
    let mut output = tokio::io::stdout();
    loop {
        let line = tokio::select! {
            biased;
            Some(line) = lines.recv() => line,
            () = finished.cancelled() => return Ok(()),
        };
        if !has_no_client.is_cancelled() {
            write_line(&mut output, line).await.context("cannot write to the client")?;
        }
    }
}
