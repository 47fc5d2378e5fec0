//! The rows of the views that show a company's state.

mod past;
mod texts;

use std::collections::HashMap;

use govledger_describe::{handle, right_in_words};
use govledger_model::{ApiResource, Kind, Status, Text, TextField, Timestamp, Validity};
use govledger_policy::rule_in_words;
use govledger_projections::{Principal, State};
use serde::Serialize;
use serde_json::{Value, json};
use uuid::Uuid;

use self::texts::Texts;
use super::Company;
use crate::{Finding, History};

pub(super) struct Rows<'a> {
    company: &'a Company,
    state: &'a State,
    now: Timestamp,
    texts: Texts<'a>,
    /// The name at this moment of each principal, group, space and channel.
    names: HashMap<Uuid, Option<String>>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(history: &'a History, company: &'a Company, now: Timestamp) -> Self {
        let (state, texts) = (&company.state, Texts { history, failure: None.into() });
        let access = &state.access;
        let references = (state.agents.after(None).map(|it| (it.id.0, it.text(TextField::Name))))
            .chain(access.groups_after(None).map(|it| (it.id.0, it.name.clone())))
            .chain(access.spaces_after(None).map(|it| (it.id.0, it.name.clone())))
            .chain(access.channels_after(None).map(|it| (it.id.0, it.name.clone())));
        let names = references.map(|(id, name)| (id, texts.member("name", name.as_ref()))).collect();
        Self { company, state, now, texts, names }
    }

    /// The labels of all that has a name, unless a text could not be read.
    pub(super) fn finish(self) -> Result<HashMap<Uuid, String>, Finding> {
        let labels = self.names.keys().map(|id| (*id, self.label(*id))).collect();
        self.texts.failure.into_inner().map_or(Ok(labels), Err)
    }

    pub(super) fn agents(&self) -> Vec<Value> {
        let agent = |principal: &Principal| {
            let text =
                |field: TextField| self.texts.member::<Value>(field.as_str(), principal.text(field).as_ref());
            let members = json!({
                "id": principal.id, "name": self.name(principal.id), "kind": principal.kind,
                "role": text(TextField::Role), "rank": principal.rank, "status": principal.status,
                "version": principal.version, "owner_id": principal.owner_id,
                "owner_name": principal.owner_id.and_then(|owner| self.name(owner)),
                "adapter_type": text(TextField::AdapterType), "adapter_config": text(TextField::AdapterConfig),
                "skills": text(TextField::Skills),
                "billing_mode": (principal.kind == Kind::Model).then(|| principal.billing.mode()),
                "credential_holder_id": principal.billing.holder(),
                "suspended": self.state.is_suspended(principal),
            });
            row((), members)
        };
        self.state.agents.after(None).map(agent).collect()
    }

    pub(super) fn suspension(&self) -> Vec<Value> {
        let model = |model: &Principal| {
            let flag = model.flag.as_deref();
            let members = json!({
                "name": self.name(model.id), "reason": flag.and_then(|flag| self.filled(flag.clone()).reason),
                "flagged_by": flag.map(|flag| flag.flagged_by),
                "flagged_by_name": flag.and_then(|flag| self.name(flag.flagged_by?)),
                "flagged_at": flag.map(|flag| flag.flagged_at),
            });
            row(self.filled(self.state.suspension(model)), members)
        };
        self.state.agents.models().map(model).collect()
    }

    pub(super) fn i1(&self) -> Vec<Value> {
        let entries = self.state.agents.personal().filter_map(|model| self.state.i1_entry(model, self.now));
        let rows = entries.map(|entry| {
            let holder = self.name(entry.credential_holder_id);
            row(&entry, json!({"name": self.name(entry.agent_id), "credential_holder_name": holder}))
        });
        rows.collect()
    }

    pub(super) fn starters(&self) -> Vec<Value> {
        let mut rows = Vec::new();
        for (agent, starters) in self.state.starters_of(self.state.agents.models(), self.now) {
            rows.extend(starters.iter().map(|starter| {
                let words = starter.rights.iter().map(|right| right_in_words(right, &|id| self.label(id)));
                let members = json!({
                    "agent_id": agent.id, "name": self.name(agent.id), "agent_suspended": self.state.is_suspended(agent),
                    "starter_id": starter.principal_id, "starter_name": self.name(starter.principal_id),
                    "rights": starter.rights, "by_right": Vec::from_iter(words),
                });
                row((), members)
            }));
        }
        rows
    }

    pub(super) fn ownership(&self) -> Vec<Value> {
        let holdings = self.state.agents.after(None).flat_map(|agent| {
            self.state.ownership.history(agent.id).iter().map(|holding| {
                let members = json!({
                    "agent_id": agent.id, "name": self.name(agent.id), "owner_name": self.name(holding.owner_id),
                });
                row(self.filled(holding.clone()), members)
            })
        });
        holdings.collect()
    }

    pub(super) fn grants(&self) -> Vec<Value> {
        let live = self.state.access.grants_after(None).filter(|it| self.is_live(it.status, it.expires_at));
        let rows = live.map(|grant| {
            let target_name = grant.target_id.and_then(|target| self.name(target));
            row(
                self.filled(grant.clone()),
                json!({"subject_name": self.name(grant.subject_id), "target_name": target_name}),
            )
        });
        rows.collect()
    }

    pub(super) fn groups(&self) -> Vec<Value> {
        let rows = self.state.access.groups_after(None).map(|group| {
            let members = group.members(self.now).map(|it| it.user_id);
            row((), json!({"id": group.id, "name": self.name(group.id), "members": Vec::from_iter(members)}))
        });
        rows.collect()
    }

    pub(super) fn delegations(&self) -> Vec<Value> {
        let live = self.state.delegations.after(None).filter(|it| self.is_live(it.status, it.expires_at));
        live.map(|it| row(self.filled(it.clone()), json!({"principal_name": self.name(it.principal_id)})))
            .collect()
    }

    pub(super) fn policy(&self) -> Vec<Value> {
        let (policy, currency) = (self.state.policy.to_policy(), &self.state.settings().currency);
        let rules = policy
            .rules
            .iter()
            .map(|rule| row(rule, json!({"says": rule_in_words(rule, &|id| self.label(id), currency)})));
        let observed = policy.observe_agent_ids.iter().map(|id| {
            let says = format!("observe {}: allow and mark its calls that no rule permits", self.label(id.0));
            json!({"id": id, "agent_id": id, "observed": true, "says": says})
        });
        rules.chain(observed).collect()
    }

    pub(super) fn settings(&self) -> Vec<Value> {
        let settings = json!(self.state.settings());
        settings
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| json!({"name": name, "value": value}))
            .collect()
    }

    fn is_live(&self, status: Validity, expires_at: Option<Timestamp>) -> bool {
        status == Validity::Active && self.now.is_before(expires_at)
    }

    fn name(&self, id: impl Into<Uuid>) -> Option<&str> {
        self.names.get(&id.into())?.as_deref()
    }

    fn label(&self, id: Uuid) -> String {
        let (principal, name) = (self.state.agents.get(id.into()), self.name(id));
        let status = principal.map(|it| it.status).filter(|status| *status != Status::Active);
        let had_name = principal.is_none_or(|it| {
            it.text::<String>(TextField::Name).is_some_and(|it| matches!(it, Text::Stored { .. }))
        });
        let is_erased = name.is_none() && had_name && !self.texts.history.is_redacted();
        let marks =
            Vec::from_iter(status.map(Status::as_str).into_iter().chain(is_erased.then_some("erased")));
        match name {
            _ if marks.is_empty() => name.map_or_else(|| handle(id), str::to_owned),
            Some(name) => format!("{name} ({})", marks.join(", ")),
            None => format!("{id} ({})", marks.join(", ")),
        }
    }

    fn filled<R: ApiResource>(&self, mut resource: R) -> R {
        resource.fill(&mut &self.texts);
        resource
    }
}

/// One object with the members of `resource` and of `more`, without those that are null.
fn row(resource: impl Serialize, more: Value) -> Value {
    let members = [json!(resource), more]
        .into_iter()
        .filter_map(|part| if let Value::Object(members) = part { Some(members) } else { None });
    Value::Object(members.flatten().filter(|(_, value)| !value.is_null()).collect())
}
