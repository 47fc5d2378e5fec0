//! Lines to and from the two ends, so that neither can stall the other.

use std::io::{self, BufRead, Read};

use anyhow::{Result, ensure};
use serde_json::Value;
use tokio::{
    io::{AsyncWrite, AsyncWriteExt},
    process::ChildStdin,
    sync::mpsc,
};

/// The longest line that is read. It is far above the largest call that the ledger takes, so that a call that is
/// too large gets the ledger's refusal.
const LINE_BYTES: u64 = 32 << 20;

/// The client's lines. They are read on a thread of their own, since the runtime would not shut down while
/// one of its threads waits for input.
pub(super) fn read_standard_input() -> mpsc::Receiver<Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel(16);
    std::thread::spawn(move || {
        while let Some(line) = read_line().transpose() {
            if sender.blocking_send(line).is_err() {
                break;
            }
        }
    });
    receiver
}

fn read_line() -> Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let bytes = io::stdin().lock().take(LINE_BYTES).read_until(b'\n', &mut line)?;
    ensure!((bytes as u64) < LINE_BYTES, "the client sent a message of more than {} MiB", LINE_BYTES >> 20);
    Ok((bytes > 0).then_some(line))
}

/// A queue of messages for the server. Dropping it closes the server's input.
pub(super) fn write_to(mut server: ChildStdin) -> mpsc::UnboundedSender<Value> {
    let (sender, mut receiver) = mpsc::unbounded_channel::<Value>();
    tokio::spawn(async move {
        while let Some(message) = receiver.recv().await {
            write_line(&mut server, message.to_string().into_bytes()).await?;
        }
        io::Result::Ok(())
    });
    sender
}

pub(super) async fn write_line(to: &mut (impl AsyncWrite + Unpin), mut line: Vec<u8>) -> io::Result<()> {
    line.push(b'\n');
    to.write_all(&line).await?;
    to.flush().await
}
