//! Offline verification of a govledger log: chain, signatures, laws and replay.
//!
//! An audit trusts nothing but a key. It shows that no event was changed or removed, and that each was
//! allowed when it happened. It streams, and keeps a few dozen bytes of each event.
//!
//! ```no_run
//! use govledger_audit::{Options, Verdict, audit_folder};
//!
//! let options = Options::trusting("example.com/…/1+0a1b2c3d+…".parse()?);
//! let report = audit_folder("export".as_ref(), &options, |_progress| {});
//! assert_eq!(report.verdict, Verdict::Verified, "{report}");
//! # Ok::<(), govledger_log::Error>(())
//! ```
//!
//! [`Auditor`] does the same for entries from any other source, and [`verify_proof`] for a single receipt.
//! [`History`] opens an export to be asked questions, and [`replay`] shows its company at any moment.
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod actions;
mod anchors;
mod auditor;
mod bundle;
mod chain;
mod check;
mod commands;
mod export;
mod freshness;
mod history;
mod keys;
mod lines;
mod notices;
mod options;
mod proof;
mod replay;
mod report;
mod texts;
mod trust;
mod workers;

pub use auditor::Auditor;
pub use bundle::{Bundle, Exhibit};
pub use check::{Check, Finding};
pub use export::{
    CHECKPOINT_FILE, EARLIER_WITNESSED_FILE, EVENTS_FILE, Progress, TEXTS_FILE, WITNESSED_FILE, audit_folder,
    read_entries,
};
pub use freshness::Freshness;
pub use govledger_laws::Law;
pub use history::History;
pub use lines::MAX_LINE_BYTES;
pub use options::{Anchor, Options};
pub use proof::{Cosignature, ProofReport, verify_proof, verify_witnessed_proof};
pub use replay::{
    ApproverRecord, Change, ChangeKind, Changes, Company, Moment, Period, PeriodKind, Replay, Request, Step,
    Table, View, compare, replay,
};
pub use report::{
    AcceptEntry, ClockResetEntry, CorrectionEntry, Coverage, ErasedTexts, ErasureEntry, NotChecked,
    OverrunEntry, Party, Report, ResumeEntry, RotationEntry, Sample, TextCounts, Verdict,
};
pub use trust::{BreakEntry, BreakKind, DecisionEntry, Unproven};
