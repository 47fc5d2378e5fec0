//! One client, on standard input and output.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow};
use govledger_client::Client;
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
    let (stopping, names_tools, (outlet, lines)) =
        (super::on_signal(signal), options.names_tools(), mpsc::channel(4));
    let session = Session::open(ledger, Arc::new(options), Front::Stdio, outlet.clone(), &stopping)?;
    let finished = CancellationToken::new();
    let writer = tokio::spawn(write(lines, finished.clone()));
    let read = tokio::select! {
        read = read(&session, &outlet, names_tools) => read,
        () = outlet.closed() => Ok(()),
        _ = session.ended() => Ok(()),
    };
    session.close();
    let failure = session.ended().await;
    finished.cancel();
    let written = timeout(GRACE, writer).await.unwrap_or(Ok(Ok(())))?;
    failure.map_or(Ok(()), |why| Err(anyhow!("{why}"))).and(read).and(written)
}

async fn read(session: &Arc<Session>, outlet: &Outlet, names_tools: bool) -> Result<()> {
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
    // A server's version is settled by the first request, so the gateway speaks first only where no client will.
    if is_silent && names_tools { session.check_options().await } else { Ok(()) }
}

async fn write(mut lines: mpsc::Receiver<String>, finished: CancellationToken) -> Result<()> {
    let mut output = tokio::io::stdout();
    loop {
        let line = tokio::select! {
            biased;
            Some(line) = lines.recv() => line,
            () = finished.cancelled() => return Ok(()),
        };
        write_line(&mut output, line).await.context("cannot write to the client")?;
    }
}
