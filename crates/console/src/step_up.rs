//! A sign-in's own step-up.
//!
//! The ledger marks a token as fresh, and several sign-ins can stand for one token. So that a step-up in one browser
//! opens no other, the browser keeps its time in a cookie that is bound to its session.

use axum::http::{HeaderMap, HeaderName};
use govledger_ledger::{Ledger, SessionKind};
use govledger_model::Timestamp;

use crate::guard;

const COOKIE: &str = "govledger_step_up";

/// When this session last stepped up.
pub(crate) fn time(ledger: &Ledger, headers: &HeaderMap) -> Option<Timestamp> {
    let (micros, sent) = guard::cookie_value(headers, COOKIE).split_once('.')?;
    let at = Timestamp::from_micros(micros.parse().ok()?);
    (blake3::Hash::from_hex(sent).ok()? == seal(ledger, headers, at)).then_some(at)
}

pub(crate) fn cookie(ledger: &Ledger, headers: &HeaderMap, at: Timestamp) -> [(HeaderName, String); 1] {
    let value = format!("{}.{}", at.micros(), seal(ledger, headers, at));
    guard::set_cookie(headers, COOKIE, &value, SessionKind::Cookie.seconds())
}

fn seal(ledger: &Ledger, headers: &HeaderMap, at: Timestamp) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new_keyed(&ledger.server_key("console step-up"));
    hasher.update(&at.micros().to_be_bytes()).update(guard::session(headers).as_bytes()).finalize()
}
