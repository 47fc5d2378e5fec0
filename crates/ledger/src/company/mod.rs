//! The life of a company on this server: created, loaded on first use, served by its writer, and unloaded when idle.

pub(crate) mod background;
pub(crate) mod create;
pub(crate) mod gauges;
mod indexer;
pub(crate) mod peers;
pub(crate) mod registry;
mod snapshots;
pub(crate) mod witnessing;
mod writer;
