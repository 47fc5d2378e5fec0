//! What a caller may see. Anything else is not found, exactly like an unknown id.

use govledger_model::{
    Action, Activity, Approval, ApprovalKind, AuthorizedAction, Delegation, Event, FeedItem, FeedParties,
    FeedType, Flag, Grant, GroupId, Kind, PolicyRule, PrincipalId, Refusal, ResourceKind, ReviewDelivery,
    Run, Scope, Spend, StandingApproval, Target, Task, Token, Transfer,
};
use govledger_policy::first_permitting;
use govledger_projections::{GroupState, Principal};

use crate::Caller;

/// The thing, if it exists and passes the test of who sees it.
pub(crate) fn visible<T>(thing: Option<T>, sees: impl FnOnce(&T) -> bool) -> Result<T, Refusal> {
    thing.filter(sees).ok_or(Refusal::NotFound)
}

impl<'a> Caller<'a> {
    /// Owners, admins and holders of `ledger.read` see everything.
    pub fn sees_everything(&self) -> bool {
        self.is_owner_or_admin() || self.reads_ledger()
    }

    /// Whether it sees every receipt, and the log: root does, and whoever sees everything.
    pub fn sees_log(&self) -> bool {
        self.is_root() || self.sees_everything()
    }

    /// The principal with this id, if the caller sees it.
    pub fn agent(&self, id: PrincipalId) -> Result<&'a Principal, Refusal> {
        visible(self.state.agents.get(id), |agent| self.sees_agent(agent))
    }

    /// The same, for a command that root may send too. Root sees only people, and may name anyone.
    pub(crate) fn agent_or_any_for_root(&self, id: PrincipalId) -> Result<&'a Principal, Refusal> {
        visible(self.state.agents.get(id), |agent| self.is_root() || self.sees_agent(agent))
    }

    /// People are visible to all, and to root, which needs their ids to recover one. An agent is also visible where it operates, and to a scope that acts on it.
    pub fn sees_agent(&self, agent: &Principal) -> bool {
        let reads_its_channel = || {
            let mut targets = self.state.access.operated_by(agent.id);
            targets.any(|target| matches!(target, Target::Channel(_)) && self.sees_target(target))
        };
        agent.kind == Kind::Human
            || self.sees_config(agent)
            || reads_its_channel()
            || (agent.kind == Kind::Model && self.holds(Scope::AgentFlag))
            || self.holds(Scope::AgentDeprovision)
    }

    /// Whether it may see an agent's configuration.
    pub(crate) fn sees_config(&self, agent: &Principal) -> bool {
        self.is(agent.id)
            || self.is(agent.owner_id)
            || self.sees_everything()
            || self.is_offered(agent.id)
            || (self.is(agent.created_by)
                && (self.holds(Scope::AgentCreate) || self.holds(Scope::TokenIssue)))
    }

    fn is_offered(&self, agent: PrincipalId) -> bool {
        self.state.ownership.transfer_of(agent).is_some_and(|it| self.is(it.to_owner_id))
    }

    /// Whether it sees all that a principal may do. Whoever is offered an agent must, before they answer for it.
    pub fn sees_permissions_of(&self, principal: PrincipalId) -> bool {
        self.is_party(principal) || self.is_offered(principal)
    }

    /// Whether it sees the calls of this agent.
    pub fn sees_calls_of(&self, agent: PrincipalId) -> bool {
        self.is_party(agent)
    }

    /// Whether it is this principal, answers for it, or sees everything.
    pub(crate) fn is_party(&self, principal: impl Into<Option<PrincipalId>>) -> bool {
        let principal = principal.into().and_then(|id| self.state.agents.get(id));
        principal.is_some_and(|it| self.is(it.id) || self.is(it.owner_id)) || self.sees_everything()
    }

    /// Spaces and channels are visible with `read`.
    pub fn sees_target(&self, target: Target) -> bool {
        self.id().is_some_and(|id| self.state.sees_target(id, target, self.now))
            || (self.state.access.has(target) && self.reads_ledger())
    }

    /// A token is visible to its holder and its minter.
    pub fn sees_token(&self, token: &Token) -> bool {
        self.sees_token_of(token.principal_id, token.original_minter_id)
    }

    /// The same, by its holder and its original minter.
    pub fn sees_token_of(&self, holder: PrincipalId, original_minter: Option<PrincipalId>) -> bool {
        self.is_party(holder) || self.is(original_minter)
    }

    /// A key is visible to its holder.
    pub fn sees_key(&self, key: &govledger_model::Key) -> bool {
        self.is_party(key.principal_id)
    }

    /// A flag is visible with its agent.
    pub fn sees_flag(&self, flag: &Flag) -> bool {
        self.agent(flag.agent_id).is_ok()
    }

    /// A transfer is visible to those involved.
    pub fn sees_transfer(&self, transfer: &Transfer) -> bool {
        self.is_party(transfer.agent_id)
            || self.is(transfer.from_owner_id)
            || self.is(transfer.to_owner_id)
            || self.is(transfer.initiated_by)
    }

    /// A group is visible to its members.
    pub fn sees_group(&self, group: &GroupState) -> bool {
        self.is_in(group.id) || self.sees_everything()
    }

    fn is_in(&self, group: GroupId) -> bool {
        self.id().is_some_and(|id| self.state.access.groups_of(id, self.now).any(|own| own == group))
    }

    /// A grant is visible to those whom it names, to its maker, and to those who manage its target.
    pub fn sees_grant(&self, grant: &Grant) -> bool {
        self.is_party(PrincipalId(grant.subject_id))
            || self.is(grant.created_by)
            || self.is_in(grant.subject_id.into())
            || self.manages(grant.target())
    }

    /// A delegation is visible to its holder, and to the holders of the links above it.
    pub fn sees_delegation(&self, delegation: &Delegation) -> bool {
        self.is(delegation.created_by)
            || self.sees_permissions_of(delegation.principal_id)
            || self.state.delegations.links(delegation).any(|link| self.is_party(link.principal_id))
    }

    /// An approval is visible to its requester and its approvers. A run capability sees those of calls that it could
    /// make, so that it can wait.
    pub fn sees_approval(&self, approval: &Approval) -> bool {
        match self.capability() {
            Some(claims) => {
                (approval.requested_by, approval.kind) == (claims.sub, ApprovalKind::ToolCall)
                    && first_permitting(&claims.scopes, &approval.action_type).is_some()
            }
            None => {
                self.is_party(approval.requested_by)
                    || self.is(approval.decided_by)
                    || approval.approved_by.iter().any(|approver| self.is(*approver))
                    || self.is_among(&approval.approvers, approval.requested_by)
            }
        }
    }

    /// A rule is visible with its agent, and to the group that it names as approvers.
    pub(crate) fn sees_rule(&self, rule: &PolicyRule) -> bool {
        rule.agent_id.is_none_or(|id| self.agent(id).is_ok())
            || rule
                .approvers
                .as_ref()
                .and_then(|approvers| approvers.group_id)
                .is_some_and(|group| self.is_in(group))
    }

    /// A standing approval is visible to its agent and its maker.
    pub fn sees_standing_approval(&self, standing: &StandingApproval) -> bool {
        self.sees_permissions_of(standing.agent_id) || self.is(standing.created_by)
    }

    /// A task is visible to its maker, its agent, and the scopes that change or dispatch it.
    pub fn sees_task(&self, task: &Task) -> bool {
        self.is(task.created_by)
            || self.is_party(task.agent_id)
            || self.holds(Scope::TaskWrite)
            || self.holds(Scope::RunWrite)
    }

    /// A delivery is visible to its sender and its reviewer.
    pub fn sees_review_delivery(&self, delivery: &ReviewDelivery) -> bool {
        self.is_party(delivery.reviewer_id) || self.is(delivery.delivered_by) || self.holds(Scope::TaskWrite)
    }

    /// A run is visible to its agent, to whoever started it, and to the scopes that act on it.
    pub fn sees_run(&self, run: &Run) -> bool {
        self.sees_inside_run(run) || self.holds(Scope::SpendRecord)
    }

    /// Recording what a run has cost gives no sight of its events and capabilities.
    pub fn sees_inside_run(&self, run: &Run) -> bool {
        self.is_party(run.agent_id) || self.is(run.started_by) || self.holds(Scope::RunWrite)
    }

    /// An authorized call is visible to its agent, and to a capability of its run.
    pub fn sees_action(&self, action: &AuthorizedAction) -> bool {
        self.capability().is_none_or(|claims| claims.run_id == action.run_id)
            && self.is_party(action.agent_id)
    }

    /// A call and the decisions on it are visible to its agent, and a decision to whoever made it.
    pub fn sees_activity(&self, activity: &Activity) -> bool {
        let is_party = |agent| self.is_party(agent) || self.is(activity.actor_id);
        self.sees_log() || activity.call.as_ref().is_some_and(|call| is_party(call.agent_id))
    }

    /// False for the calls that [`sees_activity`](Self::sees_activity) would hide, before their text is read.
    pub fn may_see_activity(&self, event: &Event) -> bool {
        self.sees_log() || event.action() != Action::ToolCall || self.is_party(event.actor.id)
    }

    /// A cost is visible to its agent and to whoever recorded it.
    pub fn sees_spend(&self, spend: &Spend) -> bool {
        self.is_party(spend.agent_id) || self.is(spend.recorded_by)
    }

    /// An item of the feed is visible with its resource, but `access.changed` only to whom it concerns.
    pub fn sees_feed_item(&self, item: &FeedItem) -> bool {
        let (id, access) = (item.resource.id, &self.state.access);
        match item.resource.kind {
            _ if item.r#type == FeedType::AccessChanged => self.is(PrincipalId(id)),
            _ if self.sees_everything() => true,
            ResourceKind::Agent if item.r#type == FeedType::TransferEscalated => false,
            ResourceKind::Agent | ResourceKind::User => self.agent(id.into()).is_ok(),
            ResourceKind::Grant => access.grant(id.into()).is_some_and(|grant| self.sees_grant(grant)),
            ResourceKind::Group => self.is_in(id.into()) || self.is(item.parties().user_id),
            ResourceKind::Space => self.sees_target(Target::Space(id.into())),
            ResourceKind::Channel => self.sees_target(Target::Channel(id.into())),
            ResourceKind::Transfer => {
                let FeedParties { agent_id, from_owner_id, to_owner_id, .. } = item.parties();
                self.is(agent_id) || self.is(from_owner_id) || self.is(to_owner_id)
            }
            ResourceKind::Approval => {
                let FeedParties { requested_by, approvers, .. } = item.parties();
                self.is_party(requested_by)
                    || requested_by.is_some_and(|requester| self.is_among(&approvers, requester))
            }
        }
    }
}
