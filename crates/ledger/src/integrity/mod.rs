//! Why a stored log can be trusted: its sealed head, hash chain, Merkle tree and anchor.
//!
//! The store is not trusted. State comes only from events that lead to a sealed head, and the head must reach
//! the anchor that this server keeps outside the database.

pub(crate) mod anchors;
pub(crate) mod chain;
pub(crate) mod cursors;
pub(crate) mod feed_seals;
pub(crate) mod hash_chain;
pub(crate) mod head;
pub(crate) mod index_digest;
pub(crate) mod loading;
pub(crate) mod merkle;
pub(crate) mod replay;
pub(crate) mod snapshot;
pub(crate) mod stored_events;
pub(crate) mod verification;
pub(crate) mod witnessed;
