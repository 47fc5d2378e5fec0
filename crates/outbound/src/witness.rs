//! Both ends of C2SP `tlog-witness`.
//!
//! A witness cosigns a checkpoint only if it extends the last one that the witness signed. An operator who
//! holds the master key can rewrite a log, but cannot get the rewritten one cosigned.

mod collector;
mod connections;
mod cosignatures;
mod remote;
mod service;
mod silence;

pub(crate) use collector::{collect, compare_all};
pub(crate) use cosignatures::Cosignatures;
pub use remote::RemoteWitness;
pub use service::Witness;

/// What names a log in a witness's URLs and files.
fn origin_hash(origin: &str) -> String {
    hex::encode(govledger_log::Hash::of(origin.as_bytes()).0)
}
