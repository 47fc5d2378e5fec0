//! Passkeys: where they work, what the browser is asked, and what it answers.
//!
//! Before `assets/passkeys.js` sends a form, it posts it once with the header that [`is_asked`] looks for. That changes
//! nothing, and is answered with [`Prompts`]. The script shows them, and sends the form with the answers in [`FIELD`].
//! The server keeps nothing in between: the ledger checks that each statement is right, fresh and unused.

mod answers;
pub(crate) mod enrolment;
mod prompts;
pub(crate) mod signing;
mod site;

use axum::http::HeaderMap;

pub use self::site::at_localhost;
pub(crate) use self::{
    answers::Answers,
    prompts::{Prompt, Prompts, Purpose},
    site::{BaseUrl, Site},
};

/// The field of a form that holds its [`Answers`].
pub(crate) const FIELD: &str = "passkey";

/// Whether a post only asks for its form's [`Prompts`].
pub(crate) fn is_asked(headers: &HeaderMap) -> bool {
    headers.contains_key("govledger-prompts")
}
