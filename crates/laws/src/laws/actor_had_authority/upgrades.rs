//! The system moves a log to a later version of the rules, in one command.
//!
//! Under version 1 any change of the policy made every approval useless, without ending it. Version 2 would
//! honour those again, so the upgrade ends exactly them first.

use govledger_model::Fact;

use super::cascades::is_outdating;
use crate::{Holds, case::Case, require, version::Version};

pub(super) fn check(case: &Case<'_>, rules_version: u32) -> Holds {
    let is_later = Version::numbered(rules_version).is_some_and(|version| version > case.state.version);
    require(is_later, "it names no later version of the rules")?;
    let is_alone = case.later.is_empty() && case.earlier.iter().all(|entry| is_outdating(&entry.event.fact));
    require(is_alone && case.event.subject.is_none(), "its command does something else too")?;
    let approvals = &case.state.approvals;
    let mut left = (approvals.open.values().map(|it| (it.terms.policy_revision, it.terms.expires_at)))
        .chain(approvals.standing.values().map(|it| (it.terms.policy_revision, it.terms.expires_at)));
    require(
        left.all(|(revision, expires_at)| revision == case.state.policy.revision || expires_at <= case.now),
        "an outdated approval survives the upgrade",
    )
}

/// Checks an expiry that the system blames on the policy.
pub(super) fn check_expiry(case: &Case<'_>) -> Holds {
    require(matches!(case.main_event.fact, Fact::LogUpgrade(_)), "no upgrade goes with it")?;
    let (approvals, event) = (&case.state.approvals, case.event);
    let revision = if matches!(event.fact, Fact::ApprovalExpire(_)) {
        approvals.open.get(&event.subject_as()).map(|it| it.terms.policy_revision)
    } else {
        approvals.standing.get(&event.subject_as()).map(|it| it.terms.policy_revision)
    };
    require(revision.is_some_and(|it| it != case.state.policy.revision), "it was not outdated")
}
