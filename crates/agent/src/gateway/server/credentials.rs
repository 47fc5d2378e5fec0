//! The headers that a remote server wants. No error quotes them.

use anyhow::{Context, Result, ensure};
use govledger_client::reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use govledger_model::company_of_token;

const OWN_HEADERS: [&str; 7] =
    ["accept", "connection", "content-length", "content-type", "host", "last-event-id", "transfer-encoding"];

/// Headers for each request to a remote server.
#[derive(Clone, Default)]
pub struct Credentials(pub(super) HeaderMap);

impl Credentials {
    /// Reads lines of the form `Name: value`. Blank lines and those that begin with `#` are skipped.
    pub fn parse(text: &str) -> Result<Self> {
        let mut headers = HeaderMap::new();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().map(str::trim).enumerate() {
            if !line.is_empty() && !line.starts_with('#') {
                let (name, value) = header(line).with_context(|| format!("line {}", index + 1))?;
                headers.try_append(name, value)?;
            }
        }
        ensure!(!headers.is_empty(), "there is no line such as `Authorization: Bearer KEY`");
        Ok(Self(headers))
    }

    /// The words of the headers' values, any of which may be a key.
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        let values = self.0.values().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
        values.flat_map(|value| value.split([' ', ';', ',', '=', '"']))
    }
}

fn header(line: &str) -> Result<(HeaderName, HeaderValue)> {
    let parts = line.split_once(':').and_then(|(name, value)| {
        Some((name.parse::<HeaderName>().ok()?, value.trim().parse::<HeaderValue>().ok()?))
    });
    let (name, mut value) = parts.context("expected a header, such as `Authorization: Bearer KEY`")?;
    ensure!(
        !OWN_HEADERS.contains(&name.as_str()) && !name.as_str().starts_with("mcp-"),
        "the gateway sets `{name}` itself; remove the line"
    );
    ensure!(
        !has_ledger_token(line),
        "a token of the ledger is never sent to an MCP server; give the server's own"
    );
    value.set_sensitive(true);
    Ok((name, value))
}

pub(super) fn has_ledger_token(text: &str) -> bool {
    text.match_indices("gl_").any(|(start, _)| company_of_token(&text[start..]).is_some())
}
