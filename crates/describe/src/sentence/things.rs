//! What an event is about, in words.

use govledger_model::{Fact, GrantCreated, Kind, Pattern, Rank, StartRight, StartRightKind};
use uuid::Uuid;

use crate::{
    Description, Entry,
    activity::tool,
    quantities::{listed, shortened},
};

/// So much of a resource or a title is quoted. The receipt has all of it.
const QUOTED_CHARS: usize = 120;

pub(super) fn kind(kind: Kind, rank: Rank) -> &'static str {
    match (kind, rank) {
        (Kind::Model, _) => "an AI agent",
        (Kind::Service, _) => "a service",
        (Kind::Human, Rank::Owner) => "an owner",
        (Kind::Human, Rank::Admin) => "an admin",
        (Kind::Human, Rank::Member) => "a member",
    }
}

pub(super) fn scopes(scopes: &[Pattern]) -> String {
    listed(scopes.iter().map(|scope| if scope.is_every_tool() { "every tool" } else { tool(scope) }))
}

/// As "a trigger grant on Research, through Support". `name_of` names a place or a group.
pub fn right_in_words(right: &StartRight, name_of: &dyn Fn(Uuid) -> String) -> String {
    match (right.kind, right.grant_id) {
        (StartRightKind::Owner | StartRightKind::Admin, _) => right.kind.to_string(),
        (StartRightKind::Delegation, _) => "a delegation of run.write".to_owned(),
        (StartRightKind::Grant, None) => "a trigger grant".to_owned(),
        (StartRightKind::Grant, Some(_)) => {
            let place = right.target_id.map_or_else(|| "the whole company".to_owned(), name_of);
            let group = right.group_id.map(|id| format!(" through {}", name_of(id.0)));
            format!("a trigger grant on {place}{}", group.unwrap_or_default())
        }
    }
}

impl Description<'_> {
    /// The event's subject, by the event that made it or by its name.
    #[expect(clippy::wildcard_enum_match_arm, reason = "any other subject has a name, or goes by its noun")]
    pub fn subject_in_words(&self) -> Option<String> {
        let source = self.origin().unwrap_or(self.entry);
        let whose_call = |action, amount| {
            let (agent, call) = (source.event.actor.id?, self.call_in(action, amount, source));
            let is_own = self.origin().is_some() && self.entry.event.actor.id == Some(agent);
            Some(if is_own { format!("its {call}") } else { format!("{}'s {call}", self.name(agent)) })
        };
        Some(match &source.event.fact {
            Fact::ApprovalRequest(it) => whose_call(&it.action_type, it.amount)?,
            Fact::ToolCall(it) => whose_call(&it.action_type, it.amount)?,
            Fact::StandingApprovalCreate(it) => {
                format!("a standing approval of {}'s {}", self.name(it.agent_id), tool(&it.action_type))
            }
            Fact::TokenIssue(it) if it.invitation => {
                format!("an invitation of {}", self.name(it.principal_id))
            }
            Fact::TokenIssue(it) => format!("a token of {}", self.name(it.principal_id)),
            Fact::GrantCreate(it) => format!("{}'s {}", self.name(it.subject_id), self.access(it)),
            Fact::DelegationCreate(it) => {
                format!("the delegation of {} to {}", scopes(&it.scopes), self.name(it.principal_id))
            }
            Fact::TransferRequest(it) => {
                format!("the handover of {} to {}", self.name(it.agent_id), self.name(it.to_owner_id))
            }
            Fact::TransferReject(it) | Fact::TransferCancel(it) => {
                format!("the handover of {}", self.name(it.agent_id))
            }
            Fact::TaskCreate(_) => {
                format!("the task \"{}\"", shortened(source.said.title.as_ref()?, QUOTED_CHARS))
            }
            Fact::RunStart(it) if it.task_id.is_none() => format!("a session of {}", self.name(it.agent_id)),
            Fact::RunStart(it) => format!("a run of {}", self.name(it.agent_id)),
            _ if super::is_about_earlier(source.event.action()) => return None,
            // What a refused command named need not exist.
            Fact::Refused(..) => self.lookup.name(source.event.subject?)?.to_owned(),
            _ => self.name(source.event.subject?),
        })
    }

    /// As "refund of 90.00 USD on order/7". The text of `source` says what it acts on.
    pub(super) fn call_in(&self, action_type: &str, amount: Option<u64>, source: &Entry) -> String {
        let mut words = tool(action_type).to_owned();
        words.extend(amount.map(|amount| format!(" of {}", self.money(amount, source))));
        let targets = source.said.call().targets();
        if !targets.is_empty() {
            words += " on ";
            words += &listed(targets.iter().map(|target| shortened(target, QUOTED_CHARS)));
        } else if source.is_text_missing() {
            words += " (its text is erased or redacted)";
        }
        words
    }

    /// As "trigger access to Research".
    pub(super) fn access(&self, grant: &GrantCreated) -> String {
        let place = grant.target_id.map_or_else(|| "the whole company".to_owned(), |id| self.name(id));
        let more = if grant.capabilities.is_empty() {
            String::new()
        } else {
            format!(" with {}", listed(&grant.capabilities))
        };
        format!("{} access to {place}{more}", grant.level)
    }
}
