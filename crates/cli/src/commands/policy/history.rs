//! The log as a stream of events, from a server or from an export.

mod export;
mod server;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use govledger_client::Client;
use govledger_log::Hash;
use govledger_model::{Digest, Event, Seq, Timestamp};
use govledger_policy::PolicyState;

use super::directory::Directory;
use crate::{options::Options, times::earlier};

/// How far back a server's log is read, unless the user says.
const DEFAULT_SPAN: &str = "7d";

#[derive(clap::Args)]
pub(super) struct Source {
    /// A time, or a span before now such as 30d [default: 7d; all of an export]
    #[arg(long, value_name = "TIME", value_parser = earlier)]
    since: Option<Timestamp>,
    /// Read this export, with no server and no login
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
}

pub(super) enum Log {
    Server(Client),
    Export(PathBuf),
}

/// A log, and the company as it stands at its end.
pub(super) struct History {
    pub log: Log,
    pub since: Timestamp,
    pub directory: Directory,
    /// With nothing counted yet.
    pub policy: PolicyState,
    /// The events before this one are of rules version 1, whose refusals do not record an amount.
    pub upgraded_at: Seq,
}

impl Source {
    pub(super) async fn open(self, options: &Options) -> Result<History> {
        match self.export {
            Some(folder) => export::history(folder, self.since.unwrap_or(Timestamp::MIN)),
            None => {
                let since =
                    self.since.map_or_else(|| earlier(DEFAULT_SPAN), Ok).map_err(anyhow::Error::msg)?;
                server::history(options.client()?, since).await
            }
        }
    }
}

impl Log {
    /// Passes on each event from the first one at `from`, with its text record unless that is missing.
    pub(super) async fn walk(
        &self,
        from: Timestamp,
        mut visit: impl FnMut(&Event, Option<&[u8]>) -> Result<()>,
    ) -> Result<()> {
        let mut has_begun = false;
        let visit = |event: &Event, text: Option<&[u8]>| {
            // After a reset of the clock, later events have earlier times.
            has_begun |= event.at >= from;
            if has_begun { visit(event, text) } else { Ok(()) }
        };
        match self {
            Self::Server(client) => server::walk(client, from, visit).await,
            Self::Export(folder) => export::walk(folder, visit),
        }
    }
}

/// The event of a line, once its text record is known to be its own.
fn parsed(line: &[u8], text: Option<&[u8]>) -> Result<Event> {
    let event = Event::parse(line).context("cannot read the log")?;
    let is_its_own = text.is_none_or(|text| event.text == Some(Digest(Hash::of(text).0)));
    ensure!(is_its_own, "the text record of event {} was changed: see `govledger audit`", event.seq);
    Ok(event)
}
