//! The one address at which passkeys work: WebAuthn's relying party.

use std::net::{Ipv4Addr, Ipv6Addr};

use axum::http::request::Parts;
use govledger_model::{Key, KeyStatus, Me, Passkey, TokenKind};
use maud::{Markup, html};
use url::{Host, Url};

use crate::origin;

const LOCALHOST: &str = "localhost";

/// The origin of the console's pages, and its host name. No request has a say in it.
#[derive(Clone)]
pub(crate) struct BaseUrl(String, String);

impl BaseUrl {
    /// A relying party needs a host name, and TLS unless it is local. Without such a URL it is `localhost`.
    pub(crate) fn new(base_url: Option<&str>, port: u16) -> Self {
        let is_fit = |url: &Url| match (url.scheme(), url.domain()) {
            ("https", Some(_)) => true,
            ("http", Some(host)) => host.rsplit('.').next() == Some(LOCALHOST),
            _ => false,
        };
        match base_url.and_then(|url| at_localhost(url).parse().ok()).filter(is_fit) {
            Some(url) => {
                Self(url.origin().ascii_serialization(), url.domain().unwrap_or_default().to_owned())
            }
            None if port == 80 => Self(format!("http://{LOCALHOST}"), LOCALHOST.to_owned()),
            None => Self(format!("http://{LOCALHOST}:{port}"), LOCALHOST.to_owned()),
        }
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
    /// To a visitor from elsewhere, `localhost` is their own machine, which must not be sent a link's secret.
    is_reachable: bool,
}

impl Site {
    pub(crate) fn of(request: &Parts) -> Self {
        let reached = origin::of(request);
        let BaseUrl(origin, rp_id) =
            request.extensions.get().cloned().unwrap_or_else(|| BaseUrl::new(None, origin::DEFAULT_PORT));
        // A first request may bear no sign of the TLS in front.
        let is_here = origin.split("://").nth(1) == reached.split("://").nth(1);
        let is_reachable = rp_id != LOCALHOST
            || at_localhost(&reached).parse().is_ok_and(|it: Url| it.domain() == Some(LOCALHOST));
        Self { origin, rp_id, is_here, is_reachable }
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
                    "Passkeys work only at "
                    @if self.is_reachable { a href={ (self.origin) (address) } { (self.origin) } } @else { (self.origin) }
                    @if self.is_local() { ", on the computer that runs this server" } "."
                }
            }
        }
    }
}
