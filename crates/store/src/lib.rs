//! Storage for govledger: SQLite and PostgreSQL behind one narrow trait.
//!
//! A [`Database`] only opens connections that run statements. The SQL, the pool, transactions and deadlines
//! are written once, above it: a [`Store`] reads through a [`Reader`] and writes through a [`Transaction`],
//! and each table has a module that adds its methods to those two.
//!
//! The store trusts nothing and checks nothing. Seals, hashes and proofs belong to the ledger.

mod anchor_requests;
mod backup;
mod cursors;
mod database;
mod erasure;
mod error;
mod events;
mod faults;
mod feed_seals;
mod find;
mod group_commit;
mod heads;
mod heartbeats;
mod idempotency;
mod index;
mod log_table;
mod nodes;
mod packing;
mod pool;
mod postgres;
mod rows;
mod schema;
mod sessions;
mod snapshots;
mod sqlite;
mod statistics;
mod store;
mod timeline;
mod value;
mod views;
mod yielding;

pub use anchor_requests::AnchorRequestRow;
pub use backup::SQLITE_COPY;
pub use cursors::CursorRow;
pub use database::{Commit, Connection, Database, Dialect, Insert, Query, Statement};
pub use erasure::Compaction;
pub use error::{Error, Result};
pub use events::{Chunk, Line, Parts};
pub use faults::Fault;
pub use feed_seals::FeedSealRow;
pub use find::EventFilter;
pub use govledger_migrations::POSTGRES_RUNTIME_ROLE;
pub use group_commit::{Append, Appended};
pub use heads::HeadRow;
pub use idempotency::IdempotencyRow;
pub use index::{Entry, EventIndex, IndexScan, MergeStep, TAIL_EVENTS};
pub use log_table::LAST_SEQ;
pub use nodes::NodeRow;
pub use rows::Rows;
pub use schema::Migrated;
pub use sessions::SessionRow;
pub use snapshots::SnapshotRow;
pub use statistics::Statistics;
pub use store::{Access, Reader, Store, Transaction};
pub use timeline::Timeline;
pub use value::{Kind, Value};
pub use views::{StoredRow, ViewQuery, row_key, view_columns, view_values};
pub use yielding::Backend;
