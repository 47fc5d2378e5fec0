//! A notice as each kind of receiver takes it.

use anyhow::{Result, ensure};
use serde_json::json;

use super::inert::inert;
use crate::peer::{Peer, web_url};

/// ntfy makes an attachment of a longer message, or refuses it.
const NTFY_BYTES: usize = 4_096;

#[derive(Clone, Copy)]
pub(super) enum Format {
    /// Slack's incoming webhooks, and Mattermost's.
    Slack,
    Ntfy,
}

/// One line of a notice.
pub(super) struct Line {
    pub(super) sentence: String,
    pub(super) link: Option<String>,
}

pub(super) struct Message<'a> {
    pub(super) headers: Vec<(&'static str, &'a str)>,
    pub(super) body: String,
}

impl Format {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "slack" => Some(Self::Slack),
            "ntfy" => Some(Self::Ntfy),
            _ => None,
        }
    }

    pub(super) fn peer(self, url: &str) -> Result<Peer> {
        match self {
            Self::Slack => url.parse(),
            Self::Ntfy => {
                let url = web_url(url)?;
                ensure!(
                    !url.path().ends_with('/'),
                    "the URL must end with a topic, as in https://ntfy.sh/TOPIC"
                );
                Peer::with_login(url)
            }
        }
    }

    /// Users' text, set apart so that it cannot pass for the notice's own words.
    pub(super) fn quote(self, text: &str) -> String {
        match self {
            Self::Slack => format!("`{}`", inert(text)),
            Self::Ntfy => format!("“{}”", inert(text)),
        }
    }

    /// Users' text goes only into the body.
    pub(super) fn message(self, lines: &[Line]) -> Message<'_> {
        let text = |linked: fn(&str) -> String| {
            let line = |it: &Line| it.sentence.clone() + &it.link.as_deref().map(linked).unwrap_or_default();
            Vec::from_iter(lines.iter().map(line)).join("\n")
        };
        match self {
            Self::Slack => {
                let text = text(|link| format!(" <{link}|Open>"));
                let body = json!({ "text": text, "unfurl_links": false, "unfurl_media": false }).to_string();
                Message { headers: vec![("content-type", "application/json")], body }
            }
            Self::Ntfy => {
                let mut headers =
                    vec![("content-type", "text/plain; charset=utf-8"), ("x-title", "govledger")];
                headers.extend(lines.first().and_then(|line| Some(("x-click", line.link.as_deref()?))));
                let mut body = text(|link| format!(" {link}"));
                body.truncate(body.floor_char_boundary(NTFY_BYTES));
                Message { headers, body }
            }
        }
    }
}
