//! What can go wrong in the ledger, and what a caller is told about it.

use std::path::{Path, PathBuf};

use govledger_model::{CompanyId, Problem, Refusal, Seq};

/// The result of a call to the ledger.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a company's log cannot be served.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    /// The head was not written by a holder of the master key.
    #[error("its head does not carry a valid seal")]
    Unsealed,
    /// The stored events are not the ones that the head seals.
    #[error("event {seq} {check}")]
    Broken {
        /// The first event that fails.
        seq: Seq,
        /// How it fails.
        check: &'static str,
    },
    /// The log is behind, or has forked from, the checkpoint that this server keeps outside the database.
    #[error("{0}")]
    RolledBack(String),
    /// The data folder has nothing to compare the log with, so the database may be a backup that lacks its end.
    #[error("this server has no anchor for it, and cannot tell whether its latest events are missing")]
    Unanchored,
    /// A later release wrote something that might be a revocation.
    #[error("event {seq} needs a later govledger: {what}")]
    Unsupported {
        /// The event.
        seq: Seq,
        /// What is unknown.
        what: String,
    },
}

impl Damage {
    /// The event to blame, if one is.
    pub fn sequence(&self) -> Option<Seq> {
        match self {
            Self::Broken { seq, .. } | Self::Unsupported { seq, .. } => Some(*seq),
            Self::Unsealed | Self::RolledBack(_) | Self::Unanchored => None,
        }
    }
}

/// A refusal or a failure. [`Error::problem`] is what to tell a caller; `Display` is for the operator.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The answer is no.
    #[error("{0}")]
    Refused(Box<Problem>),
    /// The answer is no for so many seconds.
    #[error("{0}")]
    Deferred(Box<Problem>, u64),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] govledger_store::Error),
    /// The company's log cannot be served.
    #[error("the log does not verify: {0}")]
    Damaged(Damage),
    /// The clock is far behind the last event.
    #[error("the clock is more than five minutes behind the last event")]
    ClockFault,
    /// So much has changed while a command waited, that what it looked up may be outdated.
    #[error("a command waited too long for its writer")]
    StaleLookup,
    /// The ledger is shutting down.
    #[error("the ledger is closing")]
    Closing,
    /// A file of the data folder or of an export cannot be used.
    #[error("cannot use `{path}`: {cause}")]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The database, export or checkpoint belongs to another master key.
    #[error("{what} was made under another master key; copy that server's `secret.key` to `{path}`")]
    ForeignKey {
        /// "the database", "the backup", "the export" or "the checkpoint".
        what: &'static str,
        /// Where the key belongs.
        path: PathBuf,
    },
    /// An operator named a company that the database lacks.
    #[error("the database has no company `{0}`")]
    UnknownCompany(CompanyId),
    /// An import found its company in the database.
    #[error("the database already has the company `{0}`; import into one that lacks it")]
    CompanyExists(CompanyId),
    /// A rebuild would empty views that may hold the last copy of a text.
    #[error(
        "event {0} lacks its text though nobody erased it, and a view may hold the last copy; put it back from a backup, or erase it"
    )]
    MissingText(Seq),
    /// A rebuild had to give way each time.
    #[error(
        "the rebuild of `{0}` gave way to people or to flags three times, and changed nothing; run it again"
    )]
    GaveWay(CompanyId),
    /// A rotation would have signed a log anew that does not verify.
    #[error(
        "the key was not replaced, because of the company `{0}`: {1}. Mend that first, as the runbook says, and run this again"
    )]
    NotRotated(CompanyId, Box<Error>),
    /// A key, checkpoint or proof could not be made.
    #[error(transparent)]
    Log(#[from] govledger_log::Error),
    /// A bug.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    /// What to answer over HTTP. It holds nothing of the database or the file system.
    pub fn problem(&self) -> Problem {
        let unavailable = |code, detail: String| Problem::new(503, code, detail);
        match self {
            Self::Refused(problem) | Self::Deferred(problem, _) => (**problem).clone(),
            Self::Store(_) | Self::Closing => unavailable(
                "unavailable",
                "The ledger cannot reach its store, so nothing is authorized. Try again; with an \
                 Idempotency-Key, a command that did take effect is not repeated."
                    .into(),
            ),
            Self::Damaged(damage @ Damage::RolledBack(_)) => unavailable(
                "ledger_rolled_back",
                format!("The company's log has lost events: {damage}. The operator must import a good export, or post /log/resume with the root token."),
            ),
            Self::Damaged(damage @ Damage::Unanchored) => unavailable(
                "ledger_unanchored",
                format!("The company's log may come from a backup: {damage}. The operator must give its last checkpoint to `govledger log anchor`, or run `govledger log resume` or `govledger log accept`."),
            ),
            Self::Damaged(damage @ Damage::Unsupported { .. }) => {
                unavailable("ledger_unsupported", format!("The company's {damage}. The operator must upgrade this server."))
            }
            Self::Damaged(damage) => unavailable(
                "ledger_broken",
                format!("The company's log does not verify: {damage}. The root token can still verify and export it. The operator must restore it."),
            ),
            Self::StaleLookup => unavailable("overloaded", "Too many of the company's commands are waiting. Try again shortly.".into()),
            Self::ClockFault => unavailable(
                "clock_fault",
                "The server's clock is more than five minutes behind the last event, so only flags and revocations \
                 are taken. The operator must set the clock, or post /log/clock-reset with the root token."
                    .into(),
            ),
            Self::UnknownCompany(_) => Refusal::NotFound.problem(),
            Self::File { .. } | Self::ForeignKey { .. } | Self::CompanyExists(_) | Self::MissingText(_) | Self::GaveWay(_) | Self::NotRotated(..) | Self::Log(_) | Self::Internal(_) =>
                Problem::new(500, "internal", "The server failed. Give its operator the Correlation-Id."),
        }
    }

    /// The value of `Retry-After`, where waiting can help.
    pub fn retry_after_seconds(&self) -> Option<u64> {
        if let Self::Deferred(_, seconds) = self {
            return Some(*seconds);
        }
        matches!(self, Self::Store(_) | Self::Closing | Self::StaleLookup).then_some(1)
    }

    pub(crate) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }

    /// A refusal with the problem that answers it, which may have gained a receipt.
    pub(crate) fn refused(refusal: &Refusal, problem: Problem) -> Self {
        if let Refusal::StepUpLocked { retry_after_seconds } = refusal {
            return Self::Deferred(problem.into(), *retry_after_seconds);
        }
        problem.into()
    }
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        Self::Damaged(damage)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem.into())
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::refused(&refusal, refusal.problem())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::internal(error)
    }
}
