//! The label under which an authenticator app lists a secret. The rules see no names, so they put an id there.

use govledger_model::{Me, Text};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// Longer names would make the QR code too fine to scan.
const NAME_CHARS: usize = 20;

/// The same `otpauth` URI, labelled with the person and their company. None if either name is erased.
pub(crate) fn labelled(uri: &str, me: &Me) -> Option<String> {
    // A colon ends the issuer, even if it is encoded.
    let brief = |name: &Text| String::from_iter(name.to_string().replace(':', " ").chars().take(NAME_CHARS));
    let label = format!("{} at {}", brief(me.principal.name.as_ref()?), brief(me.company.name.as_ref()?));
    let (label, parameters) = (utf8_percent_encode(&label, NON_ALPHANUMERIC), uri.split_once('?')?.1);
    Some(format!("otpauth://totp/govledger:{label}?{parameters}"))
}
