//! The history that a server holds. It is read as it arrives, and none of it is written to disk.

use anyhow::{Result, ensure};
use govledger_client::{Call, Client, Download};
use govledger_log::SignedCheckpoint;
use govledger_model::{Action, Decision, Event, Fact, Order, Page, Receipt, Seq, Timestamp};
use serde::Deserialize;

use super::{History, Log, parsed};
use crate::{
    commands::policy::{directory::Directory, trial},
    options::LONG_TIMEOUT,
    terminal::Progress,
};

pub(super) async fn history(client: Client, since: Timestamp) -> Result<History> {
    let founding = parsed(client.log_events(0, 1).bytes().await?.trim_ascii_end(), None)?;
    let upgraded_at = match founding.fact {
        Fact::CompanyCreate(created) if created.rules_version == 1 => {
            let upgrades = client.receipts().query("action", Action::LogUpgrade);
            first(upgrades.query("decision", Decision::Allow)).await?.unwrap_or(Seq::MAX)
        }
        _ => 0,
    };
    let (directory, policy) =
        (Directory::fetch(&client).await?, trial::in_force(client.policy().await?.value));
    Ok(History { log: Log::Server(client), since, directory, policy, upgraded_at })
}

pub(super) async fn walk(
    client: &Client,
    from: Timestamp,
    mut visit: impl FnMut(&Event, Option<&[u8]>) -> Result<()>,
) -> Result<()> {
    let size = SignedCheckpoint::parse(&client.checkpoint().bytes().await?)?.unverified().size;
    let start = first(client.receipts().query("since", from)).await?;
    let Some(after) = start.filter(|start| *start <= size).map(|start| start - 1) else { return Ok(()) };
    let mut events = Lines::of(client.log_events(after, size)).await?;
    let mut texts = Lines::of(client.log_texts(after, size)).await?;
    let (mut next_text, progress) = (texts.next_text().await?, Progress::new("Replaying"));
    for seq in after + 1..=size {
        let line = events.next().await?;
        ensure!(line.is_some(), "the server's log ends before event {seq}: try again");
        let text = next_text.take_if(|(of, _)| *of == seq).map(|(_, text)| text);
        if text.is_some() {
            next_text = texts.next_text().await?;
        }
        visit(&parsed(&line.unwrap_or_default(), text.as_deref())?, text.as_deref())?;
        if seq % 1_024 == 0 {
            progress.show(seq - after, size - after);
        }
    }
    Ok(())
}

async fn first(receipts: Call<Page<Receipt>>) -> Result<Option<Seq>> {
    let page = receipts.query("order", Order::Asc).limit(1).timeout(LONG_TIMEOUT).await?;
    Ok(page.items.first().map(|receipt| receipt.sequence))
}

struct Lines {
    download: Download,
    buffer: Vec<u8>,
    /// Where the part of the buffer begins that has not been given out.
    start: usize,
}

impl Lines {
    async fn of(call: Call<Download>) -> Result<Self> {
        Ok(Self { download: call.stream().await?, buffer: Vec::new(), start: 0 })
    }

    async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        loop {
            let rest = &self.buffer[self.start..];
            if let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
                self.start += end + 1;
                return Ok(Some(rest[..end].to_vec()));
            }
            let Some(chunk) = self.download.chunk().await? else { return Ok(None) };
            self.buffer.drain(..std::mem::take(&mut self.start));
            self.buffer.extend_from_slice(&chunk);
        }
    }

    /// The next text record, with the number of its event.
    async fn next_text(&mut self) -> Result<Option<(Seq, Vec<u8>)>> {
        #[derive(Deserialize)]
        struct Numbered {
            seq: Seq,
        }
        let Some(line) = self.next().await? else { return Ok(None) };
        Ok(Some((serde_json::from_slice::<Numbered>(&line)?.seq, line)))
    }
}
