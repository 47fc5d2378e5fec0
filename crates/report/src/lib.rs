//! Pages that stand alone, as one file each: the [`report`] on an export, and the [`receipt_page`] for a third party.
//!
//! Neither loads anything, and each forbids that by its content security policy.
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod document;
mod receipt;
mod report;
mod signers;

pub use self::{
    receipt::receipt_page,
    report::{Scope, report},
    signers::Signers,
};
