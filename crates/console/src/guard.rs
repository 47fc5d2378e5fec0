//! What keeps other sites out: the headers of every answer, the cookie, and the checks of every post.

use axum::{
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header},
    response::Response,
};
use govledger_ledger::Ledger;
use govledger_model::{Me, Text};

use crate::{
    failure::{Failure, Result},
    fields::Fields,
    router::HOME,
};

const COOKIE: &str = "govledger_session";
/// The field that holds [`form_key`].
pub(crate) const FORM_KEY: &str = "form_key";

const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(crate) async fn harden(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub(crate) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// The secret of the browser's session. Empty if it has none.
pub(crate) fn session(headers: &HeaderMap) -> &str {
    cookie_value(headers, COOKIE)
}

pub(crate) fn cookie_value<'a>(headers: &'a HeaderMap, wanted: &str) -> &'a str {
    let lines =
        headers.get_all(header::COOKIE).into_iter().filter_map(|line| str::from_utf8(line.as_bytes()).ok());
    let mut cookies =
        lines.flat_map(|line| line.split(';')).filter_map(|cookie| cookie.trim().split_once('='));
    cookies.find(|(name, _)| *name == wanted).map_or("", |(_, value)| value)
}

pub(crate) fn cookie(headers: &HeaderMap, secret: &str, seconds: u64) -> [(HeaderName, String); 1] {
    set_cookie(headers, COOKIE, secret, seconds)
}

/// `Lax` lets a link in a chat open an approval. No GET changes anything.
pub(crate) fn set_cookie(
    headers: &HeaderMap,
    name: &str,
    value: &str,
    seconds: u64,
) -> [(HeaderName, String); 1] {
    let is_over_tls = text(headers, "origin").is_some_and(|origin| origin.starts_with("https://"));
    let secure = if is_over_tls { "; Secure" } else { "" };
    [(
        header::SET_COOKIE,
        format!("{name}={value}; Path={HOME}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"),
    )]
}

/// What each form of a session carries, and no other site can know.
pub(crate) fn form_key(ledger: &Ledger, headers: &HeaderMap) -> blake3::Hash {
    blake3::keyed_hash(&ledger.server_key("console forms"), session(headers).as_bytes())
}

pub(crate) fn has_form_key(ledger: &Ledger, headers: &HeaderMap, fields: &Fields) -> bool {
    fields.get(FORM_KEY).and_then(|key| blake3::Hash::from_hex(key).ok()) == Some(form_key(ledger, headers))
}

/// For a form from the console's own origin that lacks this session's key. It comes back filled in.
pub(crate) fn earlier_sign_in(me: &Me) -> Failure {
    let name =
        me.principal.name.as_ref().map_or_else(|| "whoever is signed in now".to_owned(), Text::to_string);
    let detail = &format!("This form is from an earlier sign-in. If you send it again, you do so as {name}.");
    Failure::new(StatusCode::FORBIDDEN, "earlier_sign_in", detail)
}

/// Browsers send `Sec-Fetch-Site` only over TLS and to loopback, and `Origin` with every post.
pub(crate) fn require_same_origin(headers: &HeaderMap) -> Result<()> {
    let is_own = match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => {
            origin.split_once("://").is_some_and(|(_, host)| Some(host) == text(headers, "host"))
        }
        (None, None) => false,
    };
    if is_own { Ok(()) } else { Err(foreign_form()) }
}

/// An address to go on to, if it is one of the console's.
pub(crate) fn local(address: Option<&str>) -> Option<&str> {
    let is_below = |rest: &str| rest.is_empty() || rest.starts_with(['/', '?']);
    let is_plain =
        |address: &&str| address.bytes().all(|byte| byte.is_ascii_graphic()) && !address.contains("..");
    address.filter(is_plain).filter(|address| address.strip_prefix(HOME).is_some_and(is_below))
}

fn foreign_form() -> Failure {
    let detail = "This form came from another site. Nothing was changed.";
    Failure::new(StatusCode::FORBIDDEN, "foreign_form", detail)
}
