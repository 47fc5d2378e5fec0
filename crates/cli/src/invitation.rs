//! The one-time link with which a person enrols a key.

use std::net::IpAddr;

use anyhow::{Context, Result};
use govledger_model::Token;
use serde_json::{Value, json};

use crate::{
    output::to_the_second,
    session::Session,
    terminal::{note, say},
};

/// The token is in the fragment, which a browser sends to no server and no proxy.
const PATH: &str = "/console/invitation#";

pub(crate) const WHAT_IT_IS_FOR: &str = "an invitation can only enrol a key. Open its link in a browser to make a \
    passkey, which also signs you in; or give the link as `--token` to `govledger key add --ssh PATH`";

/// The server and the token in a link.
pub(crate) fn split(link: &str) -> Option<(&str, &str)> {
    link.trim().split_once(PATH)
}

pub(crate) struct Invitation<'a> {
    url: String,
    token: &'a Token,
}

impl<'a> Invitation<'a> {
    pub(crate) fn new(session: &Session<'_>, token: &'a Token) -> Result<Self> {
        let secret = token.token.as_deref().context("the server's answer has no token")?;
        let mut server = session.client.me().url().clone();
        let address = server.host_str().and_then(|host| host.trim_matches(['[', ']']).parse::<IpAddr>().ok());
        let mut base = session.client.server().to_owned();
        // A passkey belongs to a host name.
        match address {
            Some(address) if address.is_loopback() => {
                let before = server.origin().ascii_serialization();
                server.set_host(Some("localhost"))?;
                base = base.replacen(&before, &server.origin().ascii_serialization(), 1);
            }
            Some(_) => note!(
                "warning: a passkey needs a host name. In the link, put that of the server's `--base-url`."
            ),
            None => {}
        }
        Ok(Self { url: format!("{base}{PATH}{secret}"), token })
    }

    pub(crate) fn json(&self) -> Value {
        json!({"id": self.token.id, "url": self.url, "expires_at": self.token.expires_at})
    }

    pub(crate) fn print(&self, person: &str) -> Result<()> {
        let until = to_the_second(self.token.expires_at);
        say!(
            "Send this link to {person} alone. It enrols one key, until {until}, and is shown only this once:"
        )?;
        say!("{}", self.url)?;
        note!(
            "It opens in a browser, or serves as `--token` of `govledger key add`. An owner then checks the key's fingerprint \
             with them, and runs `govledger key vouch`: until then, audits doubt what it signs."
        );
        Ok(())
    }
}
