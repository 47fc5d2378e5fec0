//! What a request asks for, in the ledger's terms.

mod arguments;
pub(super) mod catalog;
pub(super) mod paths;
pub(super) mod question;
