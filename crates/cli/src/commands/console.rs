//! `console`: a link that signs the caller in to the web pages.

use anyhow::Result;
use govledger_client::Method;
use govledger_console::{LINKS_PATH, Link, at_localhost};
use govledger_ledger::SessionKind;
use serde_json::json;

use crate::{
    output,
    session::{Session, request_of},
    terminal::{note, say},
};

/// The link is alone on standard output, so that it can be piped to whatever opens it.
pub(crate) async fn run(session: &Session<'_>) -> Result<()> {
    let call = session.client.call_at::<Link>(Method::POST, LINKS_PATH);
    if session.options.dry_run {
        return output::json(&request_of(&call));
    }
    let Link { path, origin, expires_at } = call.await?.value;
    let url = format!("{}{path}", origin.unwrap_or_else(|| at_localhost(session.client.server())));
    if session.options.json {
        return output::json(&json!({"url": url, "expires_at": expires_at}));
    }
    let minutes = SessionKind::Link.seconds() / 60;
    note!(
        "Open this link in a browser within {minutes} minutes. It signs you in once, so keep it to yourself."
    );
    say!("{url}")
}
