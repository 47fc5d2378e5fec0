//! Resources that are worked out from state when they are asked for.

use std::collections::BTreeMap;

use govledger_model::{
    Access, Agent, Approval, Company, Forbidden, Holding, I1Entry, Kind, Label, Level, Me, Policy, Presence,
    PresenceState, PrincipalId, Refusal, Rule, RuleId, Source, SourceKind, StartRight, Starter, SubjectKind,
    Target, Text, TextField, Timestamp,
};
use govledger_projections::{Principal, State};

use crate::engine::visibility::visible;
use crate::{Caller, Keys, require};

impl<'a> Caller<'a> {
    /// A principal, as this caller may see it. The ledger adds whether it is online.
    pub fn show(&self, principal: &Principal) -> Agent {
        agent(self.state, principal, self.sees_config(principal), self.now)
    }

    /// The principal with this `external_id`.
    pub fn with_external_id(&self, keys: &Keys, external_id: &Label) -> Option<&'a Principal> {
        keys.generations().find_map(|keys| self.state.agents.with_external_id(keys.external_id(external_id)))
    }

    /// The caller itself.
    pub fn me(&self) -> Result<Me, Refusal> {
        let (principal, token) = self.member()?;
        Ok(Me {
            principal: self.show(principal),
            company_id: self.state.company.id,
            company: self.company(),
            credential: token.clone(),
            totp_enrolled: self.state.authenticators.confirmed(principal.id).is_some(),
            totp_unconfirmed: self.state.authenticators.unconfirmed(principal.id).is_some(),
            keys: self.state.keys.held_by(principal.id).map(|record| self.state.key(record)).collect(),
            step_up_fresh_until: self.fresh_until(),
        })
    }

    /// Its company.
    pub fn company(&self) -> Company {
        company(self.state)
    }

    /// The policy, less what it says of agents that the caller does not see.
    pub fn policy(&self) -> Policy {
        let mut policy = self.state.policy.to_policy();
        policy.partial = !self.sees_everything();
        policy.rules.retain(|rule| self.sees_rule(rule));
        policy.observe_agent_ids.retain(|id| self.agent(*id).is_ok());
        policy
    }

    /// One rule, if the caller sees it.
    pub fn rule(&self, id: RuleId) -> Result<Rule, Refusal> {
        let rule = visible(self.state.policy.rules.get(id), |rule| self.sees_rule(rule))?;
        Ok(Rule { rule: (**rule).clone(), policy_revision: self.state.policy.revision })
    }

    /// An approval as it stands now. An approver who does not see the requester still learns whose request it is.
    pub fn show_approval(&self, approval: Approval) -> Approval {
        let hidden =
            self.state.agents.get(approval.requested_by).filter(|requester| !self.sees_agent(requester));
        let requester_name = hidden.and_then(|requester| requester.text(TextField::Name));
        Approval { status: approval.status_at(self.now), requester_name, ..approval }
    }

    /// Everyone who has answered for an agent, for those involved.
    pub fn history(&self, id: PrincipalId) -> Result<&'a [Holding], Refusal> {
        let holdings = self.state.ownership.history(id);
        if !holdings.iter().any(|holding| self.is(holding.owner_id)) {
            require(self.sees_config(self.agent(id)?), Forbidden::NotAParty)?;
        }
        Ok(holdings)
    }

    /// Who holds which level on a target, and why, in the order of their ids.
    pub fn access(&self, target: Target) -> Result<Vec<Access>, Refusal> {
        visible(Some(target), |target| self.sees_target(*target))?;
        let owners = self.state.agents.owners().map(|owner| {
            (owner, Level::Trigger, Source { kind: SourceKind::Owner, grant_id: None, group_id: None })
        });
        let holders = self.state.holders(target, Level::Read, self.now).map(|(holder, grant)| {
            let group_id = (grant.subject_kind == SubjectKind::Group).then_some(grant.subject_id.into());
            let kind = match group_id {
                _ if grant.target() != target => SourceKind::Inherited,
                Some(_) => SourceKind::Group,
                None => SourceKind::Direct,
            };
            let is_shown = self.sees_grant(grant);
            let (grant_id, group_id) = (is_shown.then_some(grant.id), group_id.filter(|_| is_shown));
            (holder, grant.level, Source { kind, grant_id, group_id })
        });
        let mut entries = BTreeMap::new();
        for (holder, level, source) in owners.chain(holders).filter(|(holder, ..)| self.sees_agent(holder)) {
            let entry = entries.entry(holder.id).or_insert(Access {
                principal_id: holder.id,
                level,
                sources: Vec::new(),
            });
            entry.level = entry.level.max(level);
            entry.sources.push(source);
        }
        Ok(entries.into_values().collect())
    }

    /// Those whom the caller sees of all who can start an agent, with as much of their rights as it sees.
    pub fn starters(&self, agent: PrincipalId) -> Result<Vec<Starter>, Refusal> {
        let mut starters =
            Vec::from_iter(self.state.starters_of([self.agent(agent)?], self.now).flat_map(|it| it.1));
        starters.retain(|starter| self.agent(starter.principal_id).is_ok());
        for right in starters.iter_mut().flat_map(|starter| &mut starter.rights) {
            let grant = right.grant_id.and_then(|id| self.state.access.grant(id));
            let delegation = right.delegation_id.and_then(|id| self.state.delegations.get(id));
            if !grant.is_some_and(|it| self.sees_grant(it))
                && !delegation.is_some_and(|it| self.sees_delegation(it))
            {
                *right = StartRight {
                    grant_id: None,
                    group_id: None,
                    target_id: None,
                    delegation_id: None,
                    ..*right
                };
            }
        }
        Ok(starters)
    }

    /// A personal agent's entry in the I1 view, with the targets that the caller sees.
    pub fn i1_entry(&self, agent: &Principal) -> Option<I1Entry> {
        let mut entry = self.state.i1_entry(agent, self.now)?;
        entry.targets.retain(|target| self.sees_target(*target));
        Some(entry)
    }
}

pub(crate) fn company(state: &State) -> Company {
    Company {
        id: state.company.id,
        name: Some(Text::at(1)),
        created_at: state.company.created_at,
        verifier_key: state.company.verifier_key.clone(),
        permission_version: state.permission_version,
        oversight_vacant: state.is_vacant(),
        emergency_stop_at: state.company.emergency_stop_at,
    }
}

pub(crate) fn agent(state: &State, principal: &Principal, with_config: bool, now: Timestamp) -> Agent {
    Agent {
        id: principal.id,
        kind: principal.kind,
        status: principal.status,
        version: principal.version,
        name: principal.text(TextField::Name),
        role: principal.role(),
        adapter_type: principal.text(TextField::AdapterType),
        adapter_config: principal.text(TextField::AdapterConfig).filter(|_| with_config),
        skills: principal.text(TextField::Skills),
        external_id: principal.text(TextField::ExternalId),
        owner_id: principal.owner_id,
        transfer_id: state.ownership.transfer_of(principal.id).map(|transfer| transfer.id),
        created_at: principal.created_at,
        created_by: principal.created_by,
        billing_mode: (principal.kind == Kind::Model).then(|| principal.billing.mode()),
        credential_holder_id: principal.billing.holder(),
        billing_mode_changed_at: principal.billing_changed_at,
        billing_mode_changed_by: principal.billing_changed_by,
        suspended: state.is_suspended(principal),
        presence: (principal.kind != Kind::Human).then(|| presence(principal)),
        warnings: state.warnings(principal, now),
        token: None,
        minted_token_ids: None,
        revoked_token_ids: None,
        transfer_ids: None,
    }
}

pub(crate) fn presence(agent: &Principal) -> Presence {
    Presence {
        state: PresenceState::Offline,
        reported_billing_mode: agent.report.reported_billing_mode,
        billing_modes_supported: agent.report.billing_modes_supported.clone(),
        billing_mode_matches: agent.billing_mode_matches(),
    }
}
