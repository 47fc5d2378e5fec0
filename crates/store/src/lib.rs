//! Storage for govledger: SQLite and PostgreSQL behind one narrow trait.
//!
//! A [`Database`] only opens connections that run statements. The SQL, the pool, transactions and deadlines
//! are written once, above it: a [`Store`] reads through a [`Reader`] and writes through a [`Transaction`],
//! and each table has a module that adds its methods to those two.
//!
//! The store trusts nothing and checks nothing. Seals, hashes and proofs belong to the ledger.

mod activity;
mod anchor_requests;
mod cursors;
mod database;
mod error;
mod events;
mod faults;
mod feed_seals;
mod heads;
mod heartbeats;
mod idempotency;
mod nodes;
mod pool;
mod postgres;
mod schema;
mod sessions;
mod snapshots;
mod sqlite;
mod store;
mod value;
mod views;

pub use anchor_requests::AnchorRequestRow;
pub use cursors::CursorRow;
pub use database::{Connection, Database, Dialect, Insert, Query, Statement};
pub use error::{Error, Result};
pub use events::{EventFilter, EventIndex, EventRow, Line, Parts};
pub use faults::Fault;
pub use feed_seals::FeedSealRow;
pub use govledger_migrations::POSTGRES_RUNTIME_ROLE;
pub use heads::HeadRow;
pub use idempotency::IdempotencyRow;
pub use nodes::NodeRow;
pub use sessions::SessionRow;
pub use snapshots::SnapshotRow;
pub use store::{Access, Reader, Store, Transaction};
pub use value::{Kind, Value};
pub use views::{ViewQuery, view_columns, view_values};
