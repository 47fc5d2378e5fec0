//! The one address at which passkeys work: WebAuthn's relying party.

use std::net::{Ipv4Addr, Ipv6Addr};

use axum::http::request::Parts;
use govledger_model::{Key, KeyStatus, Me, Passkey, TokenKind};
use maud::{Markup, html};
use url::{Host, Url};

use crate::origin;

const LOCALHOST: &str = "localhost";

/// The server's base URL, if a browser would make passkeys there.
#[derive(Clone)]
pub(crate) struct BaseUrl(Option<Url>);

impl BaseUrl {
    /// A relying party needs a host name, and TLS unless it is local.
    pub(crate) fn new(base_url: Option<&str>) -> Self {
        let is_fit = |url: &Url| match (url.scheme(), url.domain()) {
            ("https", Some(_)) => true,
            ("http", Some(host)) => host.rsplit('.').next() == Some(LOCALHOST),
            _ => false,
        };
        Self(base_url.and_then(|url| at_localhost(url).parse().ok()).filter(is_fit))
    }
}

/// A server's address with `localhost` in place of the loopback IP, which cannot have passkeys.
pub fn at_localhost(server: &str) -> String {
    let loopback = [Host::Ipv4(Ipv4Addr::LOCALHOST), Host::Ipv6(Ipv6Addr::LOCALHOST)];
    let url = Url::parse(server).ok().filter(|url| url.host().is_some_and(|host| loopback.contains(&host)));
    url.and_then(|mut url| url.set_host(Some(LOCALHOST)).ok().map(|()| url))
        .map_or_else(|| server.to_owned(), |url| url.as_str().trim_end_matches('/').to_owned())
}

/// Where passkeys work, as seen from one request.
pub(crate) struct Site {
    pub(crate) origin: String,
    pub(crate) rp_id: String,
    /// Whether the request came to that address.
    pub(crate) is_here: bool,
}

impl Site {
    /// Without a base URL it is `localhost`, at the port that the browser has used, which may be a tunnel's.
    pub(crate) fn of(request: &Parts) -> Self {
        let reached = origin::of(request);
        let (origin, rp_id) = match request.extensions.get().and_then(|BaseUrl(url)| url.as_ref()) {
            Some(url) => (url.origin().ascii_serialization(), url.domain().unwrap_or_default()),
            None => match Url::parse(&reached).ok() {
                Some(url) if url.domain() == Some(LOCALHOST) => (reached.clone(), LOCALHOST),
                url => {
                    let port = url.and_then(|url| url.port()).unwrap_or(origin::DEFAULT_PORT);
                    (format!("http://{LOCALHOST}:{port}"), LOCALHOST)
                }
            },
        };
        // A first request may bear no sign of the TLS in front.
        let is_here = origin.split("://").nth(1) == reached.split("://").nth(1);
        Self { origin, rp_id: rp_id.to_owned(), is_here }
    }

    /// Whether it can be reached only from the server's own machine.
    pub(crate) fn is_local(&self) -> bool {
        self.rp_id == LOCALHOST
    }

    /// A person's passkeys that were made for this site, in any status.
    pub(crate) fn passkeys<'a>(&self, me: &'a Me) -> impl Iterator<Item = (&'a Key, &'a Passkey)> {
        let passkeys = me.keys.iter().filter_map(|key| Some((key, key.public_key.passkey.as_ref()?)));
        passkeys.filter(|(_, passkey)| *passkey.rp_id == self.rp_id)
    }

    /// Those that can sign for this sign-in.
    pub(crate) fn signers<'a>(&self, me: &'a Me) -> impl Iterator<Item = (&'a Key, &'a Passkey)> {
        let is_a_persons = me.credential.kind == TokenKind::Interactive;
        self.passkeys(me).filter(move |(key, _)| is_a_persons && key.status == KeyStatus::Active)
    }

    /// For a page that was reached by another address: the way to `address` where passkeys work.
    pub(crate) fn directions(&self, address: &str) -> Markup {
        html! {
            @if !self.is_here {
                p.notice {
                    "Passkeys work only at " a href={ (self.origin) (address) } { (self.origin) }
                    @if self.is_local() { ", on the computer that runs this server" } "."
                }
            }
        }
    }
}
