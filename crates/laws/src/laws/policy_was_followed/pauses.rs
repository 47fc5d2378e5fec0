//! What the rules that pause a call ask of its approval, in version 2.

use govledger_model::{Authority, Class, Quorum, RiskLevel, ToolCalled};

use crate::{
    Holds,
    case::Case,
    require,
    state::Approvers,
    v1::{Ordered, is_blocked, risk_of},
    v2::{Rule, quorums},
};

pub(super) struct Pause<'a> {
    pub(super) rules: &'a [&'a Rule],
    pub(super) quorums: &'a [Quorum],
    /// No standing approval covers it.
    pub(super) needs_own_approval: bool,
}

impl Pause<'_> {
    /// Checks that the call has an approval that is still enough. `approval_binds` checks that the one which
    /// it names exists, and is for this call.
    pub(super) fn check_approved(&self, case: &Case<'_>, call: &ToolCalled) -> Holds {
        let approvals = &case.state.approvals;
        if call.approval_id.is_some() {
            let is_enough = approvals.used_by(call).map(|it| &it.terms).is_none_or(|terms| {
                self.was_known(terms.policy_revision, terms.class)
                    && self.is_met_by(&quorums::of_request(terms))
            });
            return require(is_enough, "its approval is not enough for the rules that pause it now");
        }
        require(call.standing_approval_id.is_some(), "the policy required an approval")?;
        let is_enough = approvals.standing_of(call).is_none_or(|standing| {
            let approvers = Approvers {
                state: case.state,
                requester: case.caller.actor.id,
                minters: None,
                now: case.now,
            };
            !self.needs_own_approval
                && !self.quorums.iter().any(|it| it.signed)
                && authority_of(self.rules).is_none()
                && self.was_known(standing.terms.policy_revision, standing.approved.class)
                && highest_risk(self.rules)
                    .is_none_or(|risk| risk.order() <= standing.terms.risk_level.order())
                && approvers.meet(&[standing.creator], self.quorums)
        });
        require(is_enough, "the policy required more than a standing approval")
    }

    pub(super) fn is_met_by(&self, terms: &[Quorum]) -> bool {
        self.quorums.iter().all(|needed| quorums::is_met_by(needed, terms))
    }

    /// Whether whoever approved under that revision and class decided on these rules, with step-up if they
    /// ask for it.
    fn was_known(&self, revision: u64, class: Option<Class>) -> bool {
        self.rules.iter().all(|rule| {
            rule.changed_at <= revision && (!is_blocked(rule.terms.class) || class.is_some_and(is_blocked))
        })
    }
}

pub(super) fn highest_class(rules: &[&Rule]) -> Option<Class> {
    rules.iter().map(|rule| rule.terms.class).max_by_key(|class| class.order())
}

pub(super) fn highest_risk(rules: &[&Rule]) -> Option<RiskLevel> {
    rules.iter().map(|rule| risk_of(&rule.terms)).max_by_key(|risk| risk.order())
}

pub(super) fn authority_of(rules: &[&Rule]) -> Option<Authority> {
    rules.iter().find_map(|rule| rule.terms.required_authority)
}
