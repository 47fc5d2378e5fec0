//! What all commands share: who is calling, what they may see, the draft of their events, and their answer.
//!
//! Start with `decide`, which takes a command through all of it.

pub(crate) mod answers;
pub(crate) mod caller;
pub(crate) mod changes;
pub(crate) mod decide;
pub(crate) mod digests;
pub(crate) mod draft;
pub(crate) mod forecast;
pub(crate) mod refusals;
pub(crate) mod request;
pub(crate) mod resources;
pub(crate) mod secrets;
pub(crate) mod signatures;
pub(crate) mod timers;
pub(crate) mod visibility;
