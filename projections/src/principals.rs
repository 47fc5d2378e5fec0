//! Principals, and the indexes that find them by role, owner and billing.

use std::{collections::BTreeMap, sync::Arc};

use govledger_model::{
    AgentCreated, AgentUpdated, Billing, Cause, Digest, Event, FieldDigests, Flag, Heartbeat, Kind,
    PrincipalId, Rank, Seq, Status, Text, TextField, Timestamp, view,
};
use imbl::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Record, State, custody,
    feed::Changes,
    index::{self, Index},
    ownership, suspension,
};

/// A person, model or service.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Principal {
    pub id: PrincipalId,
    pub kind: Kind,
    pub rank: Rank,
    /// The event that gave it this rank, which tells who has served longest.
    pub rank_since: Seq,
    pub status: Status,
    pub version: u64,
    pub created_at: Timestamp,
    pub created_by: Option<PrincipalId>,
    /// For each member that is free text: the event that holds it, and its keyed digest.
    pub texts: BTreeMap<TextField, (Seq, Digest)>,
    /// The person who answers for a model or service.
    pub owner_id: Option<PrincipalId>,
    /// The open flag.
    pub flag: Option<Arc<Flag>>,
    pub billing: Billing,
    pub billing_changed_at: Option<Timestamp>,
    pub billing_changed_by: Option<PrincipalId>,
    /// What its adapter last said.
    pub report: Heartbeat,
    /// Since when the reported billing mode has differed from the configured one.
    pub mismatch_since: Option<Timestamp>,
}

impl Principal {
    /// Whether it is neither disabled nor deleted.
    pub fn is_active(&self) -> bool {
        self.status == Status::Active
    }

    /// Whether it is an active human.
    pub fn is_active_person(&self) -> bool {
        self.kind == Kind::Human && self.is_active()
    }

    /// Whether it is an active human owner. Every rule that asks, asks this.
    pub fn is_owner(&self) -> bool {
        self.is_active_person() && self.rank == Rank::Owner
    }

    /// Whether it is an active human admin.
    pub fn is_admin(&self) -> bool {
        self.is_active_person() && self.rank == Rank::Admin
    }

    /// A reference to one of its free-text members.
    pub fn text<T>(&self, field: TextField) -> Option<Text<T>> {
        self.texts.get(&field).map(|(seq, _)| Text::at(*seq))
    }

    /// Its role. One that gives authority comes from the log, so that no erasure can hide it.
    pub fn role(&self) -> Option<Text> {
        match self.rank {
            Rank::Member => self.text(TextField::Role),
            rank @ (Rank::Admin | Rank::Owner) => Some(Text::Shown(rank.to_string())),
        }
    }

    /// Its members as the columns of its view.
    pub(crate) fn row(&self) -> view::AgentRow {
        view::AgentRow {
            id: self.id,
            kind: self.kind,
            status: self.status,
            rank: self.rank,
            version: self.version,
            name: self.text(TextField::Name),
            role: self.text(TextField::Role),
            adapter_type: self.text(TextField::AdapterType),
            external_id: self.text(TextField::ExternalId),
            owner_id: self.owner_id,
            billing_mode: (self.kind == Kind::Model).then(|| self.billing.mode()),
            credential_holder_id: self.billing.holder(),
            flag_id: self.flag.as_ref().map(|flag| flag.id),
            created_by: self.created_by,
            created_at: self.created_at,
        }
    }

    fn set_texts(&mut self, seq: Seq, digests: &FieldDigests) {
        self.texts.extend(digests.iter().map(|(field, digest)| (*field, (seq, *digest))));
    }

    fn set_rank_and_status(&mut self, seq: Seq, rank: Option<Rank>, status: Option<Status>) {
        if let Some(rank) = rank.filter(|rank| *rank != self.rank) {
            (self.rank, self.rank_since) = (rank, seq);
        }
        self.status = status.unwrap_or(self.status);
        self.version += 1;
    }
}

/// Every principal, tombstones included.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Agents {
    all: OrdMap<PrincipalId, Arc<Principal>>,
    owners: OrdSet<PrincipalId>,
    admins: OrdSet<PrincipalId>,
    personal: OrdSet<PrincipalId>,
    owned: Index<PrincipalId, PrincipalId>,
    by_external_id: Index<Digest, PrincipalId>,
}

impl Agents {
    /// The principal with this id.
    pub fn get(&self, id: PrincipalId) -> Option<&Principal> {
        self.all.get(&id).map(Arc::as_ref)
    }

    /// The principals after `id`, oldest first.
    pub fn after(&self, id: Option<PrincipalId>) -> impl DoubleEndedIterator<Item = &Principal> {
        index::after(&self.all, id)
    }

    /// The models that are not deleted.
    pub fn models(&self) -> impl Iterator<Item = &Principal> {
        self.after(None).filter(|agent| agent.kind == Kind::Model && agent.status != Status::Deleted)
    }

    /// The people who are not deleted.
    pub fn people(&self) -> impl Iterator<Item = &Principal> {
        self.after(None).filter(|person| person.kind == Kind::Human && person.status != Status::Deleted)
    }

    /// The active human owners.
    pub fn owners(&self) -> impl DoubleEndedIterator<Item = &Principal> {
        self.owners.iter().filter_map(|id| self.get(*id))
    }

    /// The active human admins.
    pub fn admins(&self) -> impl Iterator<Item = &Principal> {
        self.admins.iter().filter_map(|id| self.get(*id))
    }

    /// The personal agents that are not deleted.
    pub fn personal(&self) -> impl DoubleEndedIterator<Item = &Principal> {
        self.personal.iter().filter_map(|id| self.get(*id))
    }

    /// The agents, not deleted, that a person answers for.
    pub fn owned_by(&self, person: PrincipalId) -> impl Iterator<Item = &Principal> {
        self.owned.get(person).filter_map(|id| self.get(id))
    }

    /// The principal, not deleted, whose `external_id` has this digest.
    pub fn with_external_id(&self, digest: Digest) -> Option<&Principal> {
        self.by_external_id.get(digest).find_map(|id| self.get(id))
    }

    pub(crate) fn has_owner(&self) -> bool {
        !self.owners.is_empty()
    }

    /// The one way to change a principal, so that the indexes and its view always follow.
    pub(crate) fn change(
        &mut self,
        id: PrincipalId,
        out: &mut Changes<'_>,
        edit: impl FnOnce(&mut Principal),
    ) -> Option<Arc<Principal>> {
        let mut principal = self.get(id)?.clone();
        self.index(&principal, false);
        edit(&mut principal);
        Some(self.put(principal, out))
    }

    fn put(&mut self, principal: Principal, out: &mut Changes<'_>) -> Arc<Principal> {
        self.index(&principal, principal.status != Status::Deleted);
        let principal = Arc::new(principal);
        self.all.insert(principal.id, principal.clone());
        out.record(Record::Agent(principal.clone()));
        principal
    }

    fn index(&mut self, principal: &Principal, present: bool) {
        let id = principal.id;
        index::set(&mut self.owners, id, present && principal.is_owner());
        index::set(&mut self.admins, id, present && principal.is_admin());
        index::set(&mut self.personal, id, present && principal.billing != Billing::Organization);
        if let Some(owner) = principal.owner_id {
            self.owned.set(owner, id, present);
        }
        if let Some((_, digest)) = principal.texts.get(&TextField::ExternalId) {
            self.by_external_id.set(*digest, id, present);
        }
    }
}

pub(crate) fn create(state: &mut State, event: &Event, created: &AgentCreated, out: &mut Changes<'_>) {
    let mut principal = Principal {
        id: event.subject_as(),
        kind: created.kind,
        rank: created.rank,
        rank_since: event.seq,
        status: Status::Active,
        version: 1,
        created_at: event.at,
        created_by: event.actor.id,
        texts: BTreeMap::new(),
        owner_id: created.owner_id,
        flag: None,
        billing: Billing::Organization,
        billing_changed_at: None,
        billing_changed_by: None,
        report: Heartbeat::default(),
        mismatch_since: None,
    };
    principal.set_texts(event.seq, &created.digests);
    let principal = state.agents.put(principal, out);
    if let Some(owner) = created.owner_id {
        ownership::begin_custody(state, event, owner);
    }
    out.announce_principal(
        &principal,
        json!({ "kind": created.kind, "status": Status::Active, "owner_id": created.owner_id }),
    );
    if let Some(flag) = created.flag_id {
        suspension::flag(state, event, flag, Some(Cause::EmergencyStop), out);
    }
}

pub(crate) fn update(state: &mut State, event: &Event, updated: &AgentUpdated, out: &mut Changes<'_>) {
    let changed = state.agents.change(event.subject_as(), out, |principal| {
        principal.set_texts(event.seq, &updated.digests);
        principal.set_rank_and_status(event.seq, updated.rank, updated.status);
    });
    if let Some(principal) = changed {
        let fields: Vec<_> = updated.digests.keys().collect();
        out.announce_principal(
            &principal,
            json!({ "role": updated.rank, "status": updated.status, "changed": fields }),
        );
    }
    if updated.status.is_some() {
        custody::review(state, event.subject_as(), event, out);
    }
}

/// Sets a rank or status that the action itself implies. An event that gives a rank has the role as text.
pub(crate) fn set_rank_and_status(
    state: &mut State,
    event: &Event,
    rank: Option<Rank>,
    status: Option<Status>,
    out: &mut Changes<'_>,
) {
    let changed = state.agents.change(event.subject_as(), out, |principal| {
        principal.texts.extend(rank.map(|_| (TextField::Role, (event.seq, Digest::default()))));
        principal.set_rank_and_status(event.seq, rank, status);
    });
    if let Some(principal) = changed {
        out.announce_principal(&principal, json!({ "role": rank, "status": status }));
    }
    custody::review(state, event.subject_as(), event, out);
}
