//! The govledger ledger: one writer per company, and reads that are never stale.
//!
//! A [`Ledger`] loads a company when it is first used and gives it a task, its *writer*, which alone decides
//! and appends. Commands queue for the writer, which takes all that wait as one *batch*, commits them in one
//! transaction, publishes the new state and only then answers. Readers work from what was published.
//!
//! Each module uses only those below it in this table. A test holds the imports to that.
//!
//! | Module | Job |
//! |---|---|
//! | `ledger` | [`Ledger`], the public face: opening, closing, and the way to all below |
//! | `admin` | backup, restore, drift, rebuild, import and anchoring, with no server in between |
//! | `company` | the companies in memory, their writers, snapshots and background work |
//! | `write` | submit, queue, batch, encode, commit, idempotency |
//! | `read` | a module for each topic, finished work, texts |
//! | `shared` | what all companies share |
//! | `integrity` | head, hash chain, Merkle tree, anchors, seals of the feed and cursors, loading, verification |
//! | `auth` | keys, bearer tokens, capabilities, sessions, the data folder's secrets and state |
//! | `config` | where a ledger keeps its data |
//! | `files` | durable, private files |
//! | `metrics` | what Prometheus is told |
//! | `quotas` | how much a principal, a company and all together may hold of the server |
//! | `clock` | the time, and leaps of it |
//! | `sync` | a mutex, and ways to run costly work |
//! | `error` | what can go wrong |
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod admin;
mod auth;
mod clock;
mod company;
mod config;
mod error;
mod files;
mod integrity;
mod ledger;
mod metrics;
mod quotas;
mod read;
mod shared;
mod sync;
mod write;

pub use admin::{
    Anchoring, Backup, Difference, Drift, Finding, Maintenance, Migration, Restoration, RotatedCompany,
    Rotation, Standing, back_up, migrate, restore, rotate,
};
pub use auth::bearer::Bearer;
pub use auth::data_folder::{ROOT_TOKEN_FILE, WEBHOOKS_FOLDER, checkpoint_signer};
pub use auth::seeds::Seeds;
pub use auth::sessions::{Session, SessionKind};
pub use clock::{Clock, ManualClock, SteadyClock, SystemClock};
pub use config::Config;
pub use error::{Damage, Error, Result};
pub use files::{read_file, replace_file};
pub use govledger_rules::{Consequences, Language, Obstacle};
pub use integrity::cursors::Cursors;
pub use ledger::Ledger;
pub use quotas::Share;
pub use read::Reading;
pub use read::tallies::Tally;
pub use read::topics::attention::{Attention, Overview};
pub use read::topics::latest_calls::{LatestCall, Sequel};
pub use read::topics::notices::{ExpiringTokens, FeedScan, News, SuspendedBy};
pub use read::topics::past_calls::{EditPreview, ObservedCalls, Suggestion};
pub use read::topics::receipts::ReceiptRow;
pub use read::topics::volume::Volume;
pub use write::submission::{Answer, Submission};
