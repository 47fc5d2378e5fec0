//! Who is calling: keys, bearer tokens, run capabilities and browser sessions.
//!
//! `bearer` checks a token's form and finds its company. Whether the token is live depends on that company's
//! state, so the rules check it with each read and command, in `govledger_rules::Caller::new`.

pub(crate) mod authenticator_label;
pub(crate) mod bearer;
pub(crate) mod capabilities;
pub(crate) mod data_folder;
pub(crate) mod folder_state;
pub(crate) mod keys;
pub(crate) mod seeds;
pub(crate) mod sessions;
