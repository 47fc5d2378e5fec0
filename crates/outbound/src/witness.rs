//! Both ends of C2SP `tlog-witness`.
//!
//! A witness cosigns a checkpoint only if it extends the last one that the witness signed. An operator who
//! holds the master key can rewrite a log, but cannot get the rewritten one cosigned.

mod collector;
mod service;

pub(crate) use self::collector::collect;
pub use self::{collector::RemoteWitness, service::Witness};
