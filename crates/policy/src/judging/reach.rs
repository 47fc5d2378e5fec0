//! Which tools an agent could call at all, whatever the resources and arguments.

use govledger_model::{Mode, PrincipalId};

use super::state::PolicyState;
use crate::matching::Fit;
use crate::matching::normal::fold;
use crate::matching::rule::{Rule, own_mode};

/// The rules that settle whether one agent has any use for a tool.
pub struct Reach<'p> {
    /// Those that allow or pause.
    permits: Vec<&'p Rule>,
    /// Those that deny every call of their tools.
    bans: Vec<&'p Rule>,
    is_observed: bool,
}

impl PolicyState {
    /// Prepares questions about the tools of one agent.
    pub fn reach(&self, agent: PrincipalId) -> Reach<'_> {
        let (mut bans, permits): (Vec<_>, _) = self
            .rules
            .iter()
            .filter(|rule| rule.is_for(agent))
            .partition(|rule| own_mode(rule) == Mode::Deny);
        bans.retain(|rule| rule.resources.is_none() && rule.tests.is_empty());
        Reach { permits, bans, is_observed: self.is_observed(agent) }
    }
}

impl Reach<'_> {
    /// False only if the policy refuses every call of this action.
    pub fn includes(&self, action: &str) -> bool {
        let folded = fold(action);
        let fit = |rule: &Rule| rule.actions.fit(action, &folded);
        let permits: Vec<_> = (self.permits.iter().map(|rule| (*rule, fit(rule))))
            .filter(|(rule, fit)| *fit == Fit::Narrow || (*fit > Fit::No && own_mode(rule) == Mode::Approval))
            .collect();
        let can_give_way = |ban: &&Rule| {
            !ban.is_final()
                && permits.iter().any(|(rule, fit)| *fit == Fit::Narrow && rule.is_narrower_than(ban))
        };
        (self.is_observed || !permits.is_empty())
            && self.bans.iter().filter(|ban| fit(ban) > Fit::No).all(can_give_way)
    }
}
