//! Collects what a command changed, and tells of it in the feed.

use std::{collections::BTreeSet, sync::Arc};

use govledger_model::{
    Event, FeedItem, FeedResource, FeedType, Kind, Level, PrincipalId, ResourceKind, SuspensionReason,
    Target, Timestamp,
};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{Principal, Record, RightsChange, State, rights_change};

/// The earliest moment. As of it nothing has expired, so a question sees exactly what the log has recorded.
const AS_RECORDED: Timestamp = Timestamp::MIN;

/// Where one event puts what it changes.
pub(crate) struct Changes<'a> {
    event: &'a Event,
    permission_version: u64,
    is_of_version_1: bool,
    records: &'a mut Vec<Record>,
}

impl<'a> Changes<'a> {
    pub(crate) fn new(event: &'a Event, state: &State, records: &'a mut Vec<Record>) -> Self {
        let (permission_version, is_of_version_1) =
            (state.permission_version, state.company.is_of_version_1());
        Self { event, permission_version, is_of_version_1, records }
    }

    pub(crate) fn record(&mut self, record: Record) {
        self.records.push(record);
    }

    /// Adds a feed item. Members of the payload that are null are left out.
    pub(crate) fn announce(
        &mut self,
        r#type: FeedType,
        kind: ResourceKind,
        id: impl Into<Uuid>,
        version: Option<u64>,
        mut payload: Value,
    ) {
        if let Value::Object(members) = &mut payload {
            members.retain(|_, member| !member.is_null());
        }
        self.record(Record::Feed(Arc::new(FeedItem {
            id: FeedItem::id(self.event.seq, self.records.len() as u64),
            sequence: self.event.seq,
            r#type,
            correlation_id: self.event.correlation_id,
            permission_version: self.permission_version,
            resource: FeedResource { kind, id: id.into(), version },
            payload,
        })));
    }

    /// Tells that a person or an agent changed. An agent's item also has its billing and presence as they are now.
    pub(crate) fn announce_principal(&mut self, principal: &Principal, mut payload: Value) {
        if principal.kind != Kind::Human && !self.is_of_version_1 {
            payload["billing_mode"] =
                json!((principal.kind == Kind::Model).then(|| principal.billing.mode()));
            payload["credential_holder_id"] = json!(principal.billing.holder());
            payload["presence"] = json!(principal.report);
            if let Some(matches) = principal.billing_mode_matches() {
                payload["presence"]["billing_mode_matches"] = matches.into();
            }
        }
        let (r#type, kind) = match principal.kind {
            Kind::Human => (FeedType::UserUpdated, ResourceKind::User),
            Kind::Model | Kind::Service => (FeedType::AgentUpdated, ResourceKind::Agent),
        };
        self.announce(r#type, kind, principal.id, Some(principal.version), payload);
    }

    /// Tells that a vacancy has suspended a model, or no longer does.
    pub(crate) fn announce_suspension(
        &mut self,
        r#type: FeedType,
        model: &Principal,
        reason: SuspensionReason,
    ) {
        self.announce(
            r#type,
            ResourceKind::Agent,
            model.id,
            Some(model.version),
            json!({ "reason_code": reason }),
        );
    }

    /// A vacancy of oversight that begins or ends does so for every model that nothing else suspends.
    pub(crate) fn announce_vacancy(&mut self, before: &State, after: &State) {
        let r#type = match (before.is_vacant(), after.is_vacant()) {
            (false, true) => FeedType::AgentSuspended,
            (true, false) => FeedType::AgentResumed,
            _ => return,
        };
        for model in
            after.agents.models().filter(|it| it.flag.is_none() && !after.vacancies.has_lapsed(it.id))
        {
            self.announce_suspension(r#type, model, SuspensionReason::OversightVacant);
        }
    }

    /// Tells each principal whose visible spaces and channels differ after the command.
    pub(crate) fn announce_access(&mut self, before: &State, after: &State, events: &[Event]) {
        let differs = |principal, target| {
            let sees = |state: &State| state.sees_target(principal, target, AS_RECORDED);
            sees(before) != sees(after)
        };
        let changed: BTreeSet<_> = (events.iter())
            .flat_map(|event| affected(after, event))
            .filter(|&(principal, target)| match target {
                Target::Instance => after.access.targets().any(|target| differs(principal, target)),
                Target::Space(_) | Target::Channel(_) => differs(principal, target),
            })
            .map(|(principal, _)| principal)
            .collect();
        for principal in changed.into_iter().filter_map(|id| after.agents.get(id)) {
            let kind = if principal.kind == Kind::Human { ResourceKind::User } else { ResourceKind::Agent };
            self.announce(FeedType::AccessChanged, kind, principal.id, None, json!({}));
        }
    }
}

/// Whose view of which target an event may have changed.
fn affected(state: &State, event: &Event) -> Vec<(PrincipalId, Target)> {
    let those_who_see = |target| {
        let holders = state.holders(target, Level::Read, AS_RECORDED).map(|(principal, _)| principal.id);
        let managers = state.agents.owners().chain(state.agents.admins()).map(|person| person.id);
        holders.chain(managers).map(|principal| (principal, target)).collect()
    };
    let through_group =
        |person| state.access.grants_of(event.subject_as()).map(|grant| (person, grant.target())).collect();
    match rights_change(event) {
        RightsChange::TargetCreated(target) => those_who_see(target),
        RightsChange::MemberAdded(person) | RightsChange::MemberRemoved(person) => through_group(person),
        RightsChange::GrantMade | RightsChange::GrantEnded => {
            let Some(grant) = state.access.grant(event.subject_as()) else { return Vec::new() };
            state.grantees(grant, AS_RECORDED).map(|principal| (principal.id, grant.target())).collect()
        }
        RightsChange::PrincipalUpdated { .. } | RightsChange::OwnerMade => {
            vec![(event.subject_as(), Target::Instance)]
        }
        RightsChange::None
        | RightsChange::PrincipalCreated(_)
        | RightsChange::PrincipalLeft
        | RightsChange::OperatorSet(_)
        | RightsChange::DelegationChanged
        | RightsChange::BillingSet(_) => Vec::new(),
    }
}
