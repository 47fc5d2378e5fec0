//! Errors as the API sends them: RFC 9457 problems.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{ApprovalId, Flaw, I1Conflict, ReceiptRef, RuleId, SuspensionReason, Timestamp};

/// What is wrong with one member of a request.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FieldError {
    /// An RFC 6901 pointer into the body.
    pub pointer: String,
    pub code: Flaw,
    /// What is wrong, and what to write instead.
    pub hint: Option<String>,
}

impl FieldError {
    /// A flaw of the member at `pointer`.
    pub fn new(pointer: impl Into<String>, code: Flaw) -> Self {
        Self { pointer: pointer.into(), code, hint: None }
    }

    /// The same, with words for a person.
    pub fn because(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

/// An error. Programs read its `code`; its `detail` tells a person what to do next.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    pub r#type: String,
    pub title: String,
    pub status: u16,
    pub code: String,
    pub detail: String,
    /// Narrows the code.
    pub reason: Option<String>,
    pub reason_code: Option<SuspensionReason>,
    pub hint: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<FieldError>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<I1Conflict>,
    /// How many conflicts there are. The first 1,000 are listed.
    pub conflict_count: Option<usize>,
    pub approval_id: Option<ApprovalId>,
    /// The rules that decided, or the first 16 of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rule_ids: Vec<RuleId>,
    /// When the limit that refused the call begins anew.
    pub resets_at: Option<Timestamp>,
    /// The reason that a person gave for rejecting the call.
    pub decision_reason: Option<String>,
    /// The event that records the refusal.
    pub receipt: Option<ReceiptRef>,
}

impl Problem {
    /// A problem with nothing but the members that all have.
    pub fn new(status: u16, code: &str, detail: impl Into<String>) -> Self {
        Self {
            r#type: format!("urn:govledger:problem:{code}"),
            title: code.replace('_', " "),
            status,
            code: code.to_owned(),
            detail: detail.into(),
            reason: None,
            reason_code: None,
            hint: None,
            errors: Vec::new(),
            conflicts: Vec::new(),
            conflict_count: None,
            approval_id: None,
            rule_ids: Vec::new(),
            resets_at: None,
            decision_reason: None,
            receipt: None,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({} {})", self.detail, self.status, self.code)
    }
}

impl std::error::Error for Problem {}
