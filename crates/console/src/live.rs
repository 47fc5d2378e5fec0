//! Pages that keep themselves up to date.
//!
//! The script asks for its page again, and names the last event that it shows. The answer is held back until the feed
//! has something newer for this person. The script then replaces the page's [`region`]s that differ.

use std::time::Duration;

use axum::http::HeaderMap;
use govledger_ledger::{Bearer, Ledger};
use govledger_model::Seq;
use maud::{Markup, Render, html};

use crate::{failure::Result, guard, ui::View, visit::Visit};

/// What a page follows if only its frame is live.
pub(crate) const FRAME_PATH: &str = "/console/frame";
/// Shorter than the minute after which proxies give up. Times such as "2 minutes ago" are renewed this often.
const WAIT: Duration = Duration::from_secs(25);
/// Calls can come by the thousand, so those of this span are shown together.
const CALLS_WITHIN: Duration = Duration::from_secs(2);

/// What a page is shown anew for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Follows {
    /// Only the count of requests, and the banner.
    #[default]
    Frame,
    Feed,
    /// Every event: also calls, which are not in the feed, and the flag of an agent that an approver does not see.
    Calls,
}

/// A part of a page that is replaced as a whole. The name must be unique in it.
pub(crate) fn region(name: &str, body: impl Render) -> Markup {
    html! { div.live data-live=(name) { (body) } }
}

/// A script's request for its page.
pub(crate) struct Follower {
    after: Seq,
    follows_calls: bool,
}

impl Follower {
    pub(crate) fn of(headers: &HeaderMap) -> Option<Self> {
        let after = guard::text(headers, "govledger-after")?.parse().ok()?;
        Some(Self { after, follows_calls: headers.contains_key("govledger-calls") })
    }

    pub(crate) async fn wait(self, ledger: &Ledger, bearer: &Bearer) -> Result<()> {
        let reading = ledger.read(bearer).await?;
        Ok(reading.await_change(self.after, WAIT, self.follows_calls.then_some(CALLS_WITHIN)).await?)
    }
}

/// The page at [`FRAME_PATH`].
pub(crate) async fn show(_: &Visit) -> Result<View> {
    Ok(View::new("govledger", "", html! {}))
}
