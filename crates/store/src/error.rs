//! What can go wrong in storage.

use std::path::PathBuf;

/// The result of a call to the store.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the store. Any of them abandons the transaction in which it happened.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// No connection could be made, or one was lost.
    #[error("cannot reach the database: {0}")]
    Disconnected(String),
    /// The transaction lost to another one, and may succeed when tried again.
    #[error("the database is contended: {0}")]
    Contended(String),
    /// The database took longer than its deadline.
    #[error("the database did not answer in time")]
    TimedOut,
    /// A key or a guard refused some rows.
    #[error("the database refused some rows: {0}")]
    Rejected(String),
    /// The database could not run a statement: a full disk, a missing privilege.
    #[error("the database failed: {0}")]
    Failed(String),
    /// A column holds something that govledger never writes there.
    #[error("the database holds a value of the wrong type, where {0} belongs")]
    Malformed(&'static str),
    /// The database URL is not usable. The message never repeats the URL, which may hold a password.
    #[error("the database URL is not valid: {0}")]
    Url(String),
    /// A parameter of the URL, or a `PG*` variable, cannot be honoured. The message never repeats its value.
    #[error("cannot connect to the database with this `{name}`: {cause}")]
    Parameter {
        /// The parameter or the variable.
        name: &'static str,
        /// What is wrong, and what to do.
        cause: String,
    },
    /// A restore or a rotation found other sessions of govledger in its database.
    #[error("the database is in use by another govledger process; stop every server, and try again")]
    Serving,
    /// A restore found other data in its database.
    #[error(
        "the database has govledger's tables already, and is left as it is; create an empty one, and restore into that"
    )]
    NotEmpty,
    /// There is no database file.
    #[error("there is no database at `{0}`")]
    Missing(PathBuf),
    /// Another process serves this SQLite file.
    #[error("`{0}` is in use by another govledger process; stop it, or use PostgreSQL for several servers")]
    InUse(PathBuf),
    /// The schema comes from a later release.
    #[error(
        "the database has schema version {found}, but this govledger knows only {known}; upgrade govledger"
    )]
    NewerSchema {
        /// The database's version.
        found: u64,
        /// This release's version.
        known: u64,
    },
    /// A migration ran with another text than this release has.
    #[error(
        "migration {version} ran on this database with another text than this govledger has, so its tables may differ; use the build that made it, or export its companies with that build and import them into a new database"
    )]
    ChangedMigration {
        /// The migration's version.
        version: u64,
    },
    /// A migration did not carry a log over as it was, and so changed nothing.
    #[error("the events of `{company}` {what}, so the database is left as it was")]
    NotMigrated {
        /// Whose events.
        company: String,
        /// What is wrong with them.
        what: &'static str,
    },
    /// A migration would break a user's own indexes, triggers or views with the tables that it replaces.
    #[error(
        "the upgrade replaces tables that have indexes, triggers or views which are not govledger's: {0}. Keep their SQL, drop them, and try again. Nothing has changed"
    )]
    ForeignObjects(String),
    /// The schema is absent or comes from an earlier release.
    #[error("the database has schema version {found}, not {known}; run `govledger migrate`")]
    OlderSchema {
        /// The database's version, or 0.
        found: u64,
        /// This release's version.
        known: u64,
    },
}

impl Error {
    /// Whether it is about some rows, and says nothing about the store. Its transaction has not committed.
    pub(crate) fn concerns_one_company(&self) -> bool {
        matches!(self, Self::Contended(_) | Self::Rejected(_))
    }
}
