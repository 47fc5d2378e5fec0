//! The SQL schema of govledger, embedded in the binary.
//!
//! A migration's version is its place in the list, from 1. Both databases have the same versions, and a
//! migration that has been released never changes. The store records the SHA-256 of each as it applies it, and
//! refuses a database whose migrations had another text.

/// The migrations for SQLite, oldest first.
pub const SQLITE: &[&str] = &[
    include_str!("../sqlite/0001_log.sql"),
    include_str!("../sqlite/0002_views.sql"),
    include_str!("../sqlite/0003_policy.sql"),
    include_str!("../sqlite/0004_layout.sql"),
];

/// The migrations for PostgreSQL, oldest first.
pub const POSTGRES: &[&str] = &[
    include_str!("../postgres/0001_log.sql"),
    include_str!("../postgres/0002_views.sql"),
    include_str!("../postgres/0003_policy.sql"),
    include_str!("../postgres/0004_layout.sql"),
];

/// The first line of `runtime_role.sql`, which is no SQL. Without it, `psql` exits 0 after an error.
const FOR_PSQL: &str = r"\set ON_ERROR_STOP on";

/// Creates `govledger_runtime`, a PostgreSQL role that can serve but not rewrite history.
pub const POSTGRES_RUNTIME_ROLE: &str =
    include_str!("../postgres/runtime_role.sql").split_at(FOR_PSQL.len()).1;
