//! Which activity a query asks for. A server and an export both go by this.

use govledger_model::{Action, Activity, ActivityQuery, Event, Fact};

use crate::activity::tool;

/// Whether `text` is `pattern`, in which each `*` stands for any text.
pub fn wildcard_matches(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = text.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts.all(|part| rest.split_once(part).map(|(_, after)| rest = after).is_some()) && rest.ends_with(last)
}

/// Whether an event belongs in a list of calls. A settlement that only confirms its call does not.
#[expect(clippy::wildcard_enum_match_arm, reason = "no other event tells of a call")]
pub fn is_call(event: &Event) -> bool {
    match &event.fact {
        Fact::ToolCall(_) | Fact::Refused(Action::ToolCall, _) => true,
        Fact::ApprovalDecide(_) | Fact::ActionCorrect(_) => true,
        Fact::ActionSettle(it) => {
            it.outcome == govledger_model::Outcome::Failed || it.amount != it.reserved || it.overrun.is_some()
        }
        _ => event.refusal_counts().iter().any(|it| it.action == Action::ToolCall),
    }
}

/// Whether an event changed people, agents, rights, the policy or the log itself, and is not just work being done.
#[rustfmt::skip]
pub fn is_change(event: &Event) -> bool {
    use Action::*;
    let is_work = match event.action() {
        TokenIssue if event.fact.signature().is_some() => true,
        TokenStepUp | KeyStepUp | AgentHeartbeat | ApprovalRequest | ApprovalDecide | ApprovalConsume | ApprovalExpire
        | ApprovalWithdraw | TaskCreate | TaskUpdate | TaskDispatch | ReviewDeliver | RunStart | RunEvent | RunFinish
        | CapabilityIssue | ToolCall | ActionSettle | ActionCorrect | ActionExpire | SpendRecord | RefusalAggregate
        => true,
        CompanyCreate | SettingsUpdate | AgentCreate | AgentUpdate | AgentDelete | AgentDeprovision | OwnerAdd
        | OwnerRecover | TokenIssue | TokenRevoke | TokenRevokeAll | TokenExpire | TotpEnrol | TotpReset | AgentFlag
        | KeyAdd | KeyVouch | KeyRevoke
        | AgentLift | AgentFlagAll | AgentLiftAll | AgentCustodyLapse | TransferRequest | TransferAccept
        | TransferComplete | TransferReject | TransferCancel | TransferExpire | TransferSupersede
        | TransferForceAssign | TransferEscalate | SpaceCreate | SpaceOperatorSet | ChannelCreate
        | ChannelOperatorSet | GroupCreate | GroupMemberAdd | GroupMemberRemove | GroupMemberExpire | GrantCreate
        | GrantRevoke | GrantExpire | AgentBillingModeSet | AgentCredentialHolderSet | AgentBillingModeSetAll
        | DelegationCreate | DelegationRevoke | DelegationExpire | PolicySet | StandingApprovalCreate
        | StandingApprovalRevoke | StandingApprovalExpire | ErasureCreate | LogResume | LogAccept | LogClockReset
        | LogRotate | LogUpgrade => false,
    };
    !is_work && event.decision() == govledger_model::Decision::Allow && !event.fact.is_no_change()
}

/// The filters of a query, in two steps, since the second needs the event's text and what it refers to.
#[derive(Clone, Copy)]
pub struct ActivityFilter<'a>(pub &'a ActivityQuery);

impl ActivityFilter<'_> {
    /// False only if [`keeps`](Self::keeps) need not be asked.
    pub fn may_keep(self, event: &Event) -> bool {
        let ActivityQuery { after, since, until, outcome, all, agent_id, .. } = self.0;
        let is_anothers_call =
            event.action() == Action::ToolCall && agent_id.is_some_and(|id| event.actor.id != Some(id));
        after.is_none_or(|after| after < event.seq)
            && since.is_none_or(|since| since <= event.at)
            && until.is_none_or(|until| event.at <= until)
            && outcome.is_none_or(|outcome| event.has_outcome(outcome))
            && (*all == Some(true)
                || is_call(event)
                || *outcome == Some(govledger_model::EventOutcome::Settled))
            && !is_anothers_call
    }

    /// Whether the activity of an event that [`may_keep`](Self::may_keep) passed is asked for. None if that turns on what
    /// the log does not have.
    pub fn keeps(self, activity: &Activity) -> Option<bool> {
        let (ActivityQuery { agent_id, tool: tools, resource, class, approver_id, .. }, call) =
            (self.0, activity.call.as_ref());
        let names_tool = |pattern: &str| {
            let counted = call.iter().flat_map(|it| &it.counts).filter_map(|it| it.action_type.as_deref());
            let mut names = call.and_then(|it| it.tool.as_deref()).into_iter().chain(counted.map(tool));
            names.any(|name| wildcard_matches(tool(pattern), name))
        };
        let names_resource = |pattern: &str| {
            let mut names = call.iter().flat_map(|it| it.resources.iter().chain(&it.mentions));
            names.any(|name| wildcard_matches(pattern, name))
        };
        let involves = |id| match call {
            Some(call) => call.agent_id == id || (self.0.all == Some(true) && activity.actor_id == Some(id)),
            None => activity.actor_id == Some(id) || activity.named_ids.contains(&id.0),
        };
        let lacks_resource =
            call.is_some_and(|it| it.text_missing || it.text_truncated || !it.counts.is_empty());
        // A call that was refused before the policy was asked has no class.
        let is_unclassed = activity.deny_reason.as_deref().is_some_and(|code| code != "no_mutation_policy");
        let lacks_class =
            call.is_some_and(|it| it.class.is_none() && (is_unclassed || !it.counts.is_empty()));
        let open_unless = |holds: bool, is_lacking: bool| (holds || !is_lacking).then_some(holds);
        let verdicts = [
            Some(agent_id.is_none_or(involves)),
            Some(self.0.min_amount.is_none_or(|least| call.is_some_and(|it| it.amount >= Some(least)))),
            Some(tools.as_deref().is_none_or(names_tool)),
            Some(approver_id.is_none_or(|id| call.iter().flat_map(|it| &it.approvers).any(|it| it.id == id))),
            open_unless(resource.as_deref().is_none_or(names_resource), lacks_resource),
            open_unless(
                class.is_none_or(|class| call.is_some_and(|it| it.class == Some(class))),
                lacks_class,
            ),
        ];
        if verdicts.contains(&Some(false)) {
            Some(false)
        } else {
            (!verdicts.contains(&None)).then_some(true)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::wildcard_matches;

    #[test]
    fn a_star_stands_for_any_text_and_nothing_else_does() {
        for (pattern, text) in [("a", "a"), ("*", ""), ("a*", "a/b"), ("*b*d", "abcbd"), ("a*a", "aa")] {
            assert!(wildcard_matches(pattern, text), "{pattern} on {text}");
        }
        for (pattern, text) in [("a", "ab"), ("a*a", "a"), ("*b*b", "b"), ("a?", "ab"), ("b*", "ab")] {
            assert!(!wildcard_matches(pattern, text), "{pattern} on {text}");
        }
    }
}
