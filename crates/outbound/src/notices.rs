//! A sentence and a link in Slack, Mattermost or ntfy, when something needs a person.

mod formats;
mod inert;
mod lease;
mod notifier;
mod sentences;

use std::{
    collections::HashSet,
    str::FromStr,
    sync::{Arc, Mutex},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use govledger_ledger::Ledger;
use tracing::Instrument;

use self::{formats::Format, notifier::Notifier};
use crate::{
    following::follow,
    peer::{Peer, web_url},
    subscription::Subscription,
};

/// Who gets notices, and where their links lead.
#[derive(Clone, Default)]
pub struct Notices {
    pub(crate) receivers: Vec<NoticeReceiver>,
    pub(crate) console: Option<String>,
}

impl Notices {
    /// Links lead to the console under `base_url`. Without that, notices have none.
    pub fn new(receivers: Vec<NoticeReceiver>, base_url: Option<&str>) -> Result<Self> {
        let mut names = HashSet::new();
        for NoticeReceiver { subscription: Subscription { name, .. }, .. } in &receivers {
            ensure!(names.insert(name), "two receivers of notices are named `{name}`: call one `{name}-2`");
        }
        let base_url = base_url.filter(|_| !receivers.is_empty()).map(web_url).transpose();
        let console = base_url.context("the base URL is of no use for the links of notices")?.map(|url| {
            format!("{}{}/console", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
        });
        Ok(Self { receivers, console })
    }
}

/// Where to send notices, written `FORMAT[-NAME][@COMPANY_ID]=URL`.
///
/// The cursors belong to what stands before the `=`, so the URL can change and nothing is lost or repeated.
#[derive(Clone)]
pub struct NoticeReceiver {
    pub(crate) subscription: Subscription,
    format: Format,
    peer: Peer,
}

impl FromStr for NoticeReceiver {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let format = text.split(['-', '@', '=']).next().and_then(Format::named);
        let (format, (label, url)) =
            format.zip(text.split_once('=')).context("expected `slack=URL` or `ntfy=URL`")?;
        Ok(Self { subscription: Subscription::parse("notice", label)?, format, peer: format.peer(url)? })
    }
}

/// A receiver that is ready for notices.
struct Endpoint {
    ledger: Ledger,
    format: Format,
    peer: Peer,
    console: Option<String>,
    cursor: String,
    /// The end of the pause that it has asked for, which holds for every company.
    asked_pause_end: Mutex<Instant>,
}

impl NoticeReceiver {
    /// Opens the cursors, and gives the work of sending.
    pub(crate) async fn open(
        self,
        ledger: Ledger,
        console: Option<String>,
    ) -> Result<impl Future<Output = ()>> {
        let Self { subscription, format, peer } = self;
        let (name, cursor) = (subscription.name.clone(), subscription.cursor());
        ledger.cursors(&cursor).open(|company| subscription.follows(company)).await?;
        let whose = subscription.company.map_or("every company".to_owned(), |id| format!("company {id}"));
        tracing::info!("`{name}` sends the notices of {whose} to {peer}");
        if console.is_none() {
            tracing::warn!("the notices of `{name}` have no links: give the server a base URL");
        }
        let asked_pause_end = Mutex::new(Instant::now());
        let endpoint =
            Arc::new(Endpoint { ledger: ledger.clone(), format, peer, console, cursor, asked_pause_end });
        let notifiers = follow(ledger, move |company| {
            subscription.follows(company).then(|| Notifier::new(&endpoint, company))
        });
        Ok(notifiers.instrument(tracing::warn_span!("notice", name)))
    }
}
