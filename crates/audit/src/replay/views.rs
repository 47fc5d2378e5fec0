//! The views that a replay can show.

use std::{fmt, str::FromStr};

use govledger_model::{
    ApiResource, Delegation, Filler, Grant, I1Entry, Kind, Seq, Text, TextField, Timestamp, UnknownWord,
    Validity,
};
use govledger_projections::{Principal, State};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use uuid::Uuid;

/// One way to look at a replayed company.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum View {
    /// Every principal, tombstones included.
    #[default]
    Agents,
    /// Each model, and whether it is suspended.
    Suspension,
    /// Each personal agent, and who can trigger it.
    I1,
    /// Each stretch for which a person answered for an agent.
    Ownership,
    /// The grants in force.
    Grants,
    /// The delegations that are neither revoked nor expired.
    Delegations,
}

/// A view at one moment.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Table {
    /// Which view.
    pub view: View,
    /// The last event that it reflects.
    pub sequence: Seq,
    /// The time at which it holds.
    pub at: Timestamp,
    /// An object per row. Erased and redacted text is left out. What is there is users' text, unescaped.
    pub items: Vec<Value>,
}

impl View {
    /// Every view.
    pub const ALL: [Self; 6] =
        [Self::Agents, Self::Suspension, Self::I1, Self::Ownership, Self::Grants, Self::Delegations];

    const NAMES: [&str; 6] = ["agents", "suspension", "i1", "ownership", "grants", "delegations"];

    /// The word for it.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The members of its rows that suit a table for people, in order.
    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Agents => {
                &["id", "name", "kind", "role", "status", "owner_name", "billing_mode", "suspended"]
            }
            Self::Suspension => {
                &["id", "name", "suspended", "reason_code", "reason", "flagged_by_name", "flagged_at"]
            }
            Self::I1 => &["agent_id", "name", "credential_holder_name", "active", "triggerers"],
            Self::Ownership => &["agent_id", "name", "owner_name", "from", "until", "via", "reason"],
            Self::Grants => {
                &["id", "subject_name", "level", "capabilities", "target_kind", "target_name", "expires_at"]
            }
            Self::Delegations => {
                &["id", "principal_name", "scopes", "resources", "budget", "budget_used", "expires_at"]
            }
        }
    }

    /// Its rows, with the text that `filler` gives.
    pub(super) fn rows(self, state: &State, now: Timestamp, filler: &mut impl Filler) -> Vec<Value> {
        let mut rows = Rows { state, filler };
        let principals = state.agents.after(None);
        let is_live =
            |status, expires_at: Option<Timestamp>| status == Validity::Active && now.is_before(expires_at);
        match self {
            Self::Agents => principals.map(|principal| rows.agent(principal)).collect(),
            Self::Suspension => state.agents.models().map(|model| rows.suspension(model)).collect(),
            Self::I1 => {
                let entries = state.agents.personal().filter_map(|model| state.i1_entry(model, now));
                entries.map(|entry| rows.i1(entry)).collect()
            }
            Self::Ownership => principals.flat_map(|agent| rows.ownership(agent)).collect(),
            Self::Grants => {
                let live =
                    state.access.grants_after(None).filter(|grant| is_live(grant.status, grant.expires_at));
                live.map(|grant| rows.grant(grant)).collect()
            }
            Self::Delegations => {
                let live = state.delegations.after(None).filter(|link| is_live(link.status, link.expires_at));
                live.map(|link| rows.delegation(link)).collect()
            }
        }
    }
}

/// Builds the rows of the views.
struct Rows<'a, F> {
    state: &'a State,
    filler: &'a mut F,
}

impl<F: Filler> Rows<'_, F> {
    fn agent(&mut self, principal: &Principal) -> Value {
        let members = json!({
            "id": principal.id, "name": self.text("name", principal.text(TextField::Name)),
            "kind": principal.kind, "role": self.text("role", principal.text(TextField::Role)),
            "rank": principal.rank, "status": principal.status, "version": principal.version,
            "owner_id": principal.owner_id,
            "owner_name": principal.owner_id.and_then(|owner| self.name(owner)),
            "billing_mode": (principal.kind == Kind::Model).then(|| principal.billing.mode()),
            "credential_holder_id": principal.billing.holder(),
            "suspended": self.state.is_suspended(principal),
        });
        row((), members)
    }

    fn suspension(&mut self, model: &Principal) -> Value {
        let flag = model.flag.as_deref();
        let members = json!({
            "name": self.name(model.id), "reason": flag.and_then(|flag| self.filled(flag.clone()).reason),
            "flagged_by_name": flag.and_then(|flag| self.name(flag.flagged_by?)),
            "flagged_at": flag.map(|flag| flag.flagged_at),
        });
        row(self.filled(self.state.suspension(model)), members)
    }

    fn i1(&mut self, entry: I1Entry) -> Value {
        let members = json!({
            "name": self.name(entry.agent_id),
            "credential_holder_name": self.name(entry.credential_holder_id),
        });
        row(entry, members)
    }

    fn ownership(&mut self, agent: &Principal) -> Vec<Value> {
        let rows = self.state.ownership.history(agent.id).iter().map(|holding| {
            let members = json!({
                "agent_id": agent.id, "name": self.name(agent.id), "owner_name": self.name(holding.owner_id),
            });
            row(self.filled(holding.clone()), members)
        });
        rows.collect()
    }

    fn grant(&mut self, grant: &Grant) -> Value {
        let target_name = grant.target_id.and_then(|target| self.name(target));
        let members = json!({ "subject_name": self.name(grant.subject_id), "target_name": target_name });
        row(self.filled(grant.clone()), members)
    }

    fn delegation(&mut self, delegation: &Delegation) -> Value {
        let members = json!({ "principal_name": self.name(delegation.principal_id) });
        row(self.filled(delegation.clone()), members)
    }

    /// The name of a principal, group, space or channel.
    fn name(&mut self, id: impl Into<Uuid>) -> Option<Text> {
        let (id, access) = (id.into(), &self.state.access);
        let name = (self.state.agents.get(id.into()).and_then(|principal| principal.text(TextField::Name)))
            .or_else(|| access.group(id.into())?.name.clone())
            .or_else(|| access.space(id.into())?.name.clone())
            .or_else(|| access.channel(id.into())?.name.clone());
        self.text("name", name)
    }

    /// The value of `member` in the text record that `text` refers to.
    fn text(&mut self, member: &str, mut text: Option<Text>) -> Option<Text> {
        self.filler.text(member, &mut text);
        text
    }

    fn filled<R: ApiResource>(&mut self, mut resource: R) -> R {
        resource.fill(self.filler);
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

impl FromStr for View {
    type Err = UnknownWord;

    fn from_str(word: &str) -> Result<Self, UnknownWord> {
        let view = Self::ALL.into_iter().find(|view| view.name() == word);
        view.ok_or_else(|| UnknownWord { word: word.to_owned(), known: &Self::NAMES })
    }
}

impl fmt::Display for View {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Serialize for View {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
