//! What the log keeps of a command that was refused.

use std::io;

use govledger_model::{
    Action, Actor, ActorKind, CallTool, Command, Digest, Fact, Refusal, RefusalCount, RefusalKind, Refused,
    TextRecord, Truncated, Unusable, limits,
};
use govledger_policy::Call;
use govledger_projections::State;
use serde_json::{Map, Value, json};
use sha2::{Digest as _, Sha256};

use crate::engine::draft::{Draft, NO_SUBJECT};
use crate::topics::approvals;
use crate::{Caller, Changes, Context};

/// So many conflicts fit in the event of a refusal. Its answer lists more.
const RECORDED_CONFLICTS: usize = 30;

/// With less room than this, a member would say nothing.
const LEAST_MEMBER_BYTES: usize = 256;

/// Records a refusal in place of the command's events. Only a paused call keeps one: its request for approval.
pub(crate) fn record(
    by: &Caller<'_>,
    mut draft: Draft<'_>,
    command: &Command,
    refusal: &Refusal,
) -> Option<Changes> {
    // A sign-in that fails has no token for its event to name.
    if !refusal.is_recorded() || by.passkey().is_some() {
        return None;
    }
    if !matches!(refusal, Refusal::ApprovalRequired(..)) {
        draft.discard();
    }
    let call = if let Command::CallTool(_, call) = command { Some(call) } else { None };
    let mut problem = refusal.problem();
    problem.conflicts.truncate(RECORDED_CONFLICTS);
    let (amount, sent_amount) =
        (call.and_then(|call| amount_of(by, call)), call.and_then(|call| call.amount));
    // A refused retry has a copy of the approval's call, which an erasure must be able to find.
    let retried = call.and_then(|call| call.approval_id).filter(|id| {
        *refusal != Refusal::ApprovalNotUsable(Unusable::RequestMismatch)
            && approvals::find(by, &draft, *id).is_ok_and(|approval| by.is(approval.requested_by))
    });
    let refused = Refused {
        cause: problem.reason,
        reason_code: problem.reason_code,
        action_type: call.map(|call| call.tool.as_tool_action()),
        approval_id: problem.approval_id.or(retried),
        amount,
        amount_from_arguments: amount != sent_amount,
        sent_amount: sent_amount.filter(|_| amount != sent_amount),
        rule_ids: problem.rule_ids,
        violations: problem.conflicts,
        ..Refused::new(problem.code, draft.refusal_kind.unwrap_or_else(|| kind(command, refusal)))
    };
    // A capability names its run as a path would.
    let named = command.subject().or(call.and(by.capability()).map(|claims| claims.run_id.0));
    let (action, subject) = draft.attempted.unwrap_or((command.action(), named.unwrap_or(NO_SUBJECT)));
    let mut text = call.map_or_else(|| TextRecord::reason(command.reason()), TextRecord::of_call);
    // A secret that was cut in two would no longer be recognized.
    draft.mask(&mut text);
    draft.record_masked(
        subject,
        Fact::Refused(action, refused),
        if call.is_some() { truncated(text) } else { text },
    );
    draft.finish()
}

/// Records refusals of one sender that came too fast to be recorded singly, as one refusal of that sender.
pub fn aggregate(state: &State, counts: Vec<RefusalCount>, context: &Context<'_>) -> Option<Changes> {
    let most = counts.iter().max_by_key(|it| it.count)?;
    let actor = most.principal_id.map_or(Actor::ROOT, |id| Actor {
        kind: ActorKind::Principal,
        id: Some(id),
        token_id: None,
    });
    let kind = if most.action == Action::ToolCall { RefusalKind::Tool } else { RefusalKind::Mutation };
    let refused = Refused::new(most.code.clone(), kind);
    let mut draft = Draft::new(state, context, actor, context.clock.max(state.at));
    draft.record(NO_SUBJECT, Fact::Refused(Action::RefusalAggregate, Refused { counts, ..refused }));
    draft.finish()
}

/// A suspended sender's refusal is a plain mutation, unless the command is one that starts work.
fn kind(command: &Command, refusal: &Refusal) -> RefusalKind {
    let kind = command.operation().refusal;
    let starts_work = matches!(kind, RefusalKind::Dispatch | RefusalKind::Tool | RefusalKind::RunCapability);
    if matches!(refusal, Refusal::Suspended(_)) && !starts_work { RefusalKind::Mutation } else { kind }
}

/// The amount that the policy finds in a call, even if the call was refused before the policy was asked.
fn amount_of(by: &Caller<'_>, call: &CallTool) -> Option<u64> {
    match by.id().filter(|_| call.arguments.is_some()) {
        Some(agent) => by.state.policy.judge(&Call::new(agent, call), by.now).amount,
        None => call.amount,
    }
}

/// Even a flagged agent can be refused again and again, so its text must not be able to fill the disk.
fn truncated(text: TextRecord) -> TextRecord {
    let names = json!(TextRecord { arguments: None, ..text.clone() });
    if text.arguments.iter().chain([&names]).all(|part| size_bytes(part) <= limits::REFUSED_TEXT_BYTES) {
        return text;
    }
    let whole = json!(text).to_string();
    let names =
        shortened(&names, limits::REFUSED_TEXT_BYTES).and_then(|names| serde_json::from_value(names).ok());
    TextRecord {
        arguments: text.arguments.and_then(|arguments| shortened(&arguments, limits::REFUSED_TEXT_BYTES)),
        truncated: Some(Truncated { bytes: whole.len(), sha256: Digest(Sha256::digest(whole).into()) }),
        ..names.unwrap_or_default()
    }
}

/// The size of a value as JSON, counted no further than needed to see that it has no room.
fn size_bytes(value: &Value) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            if self.0 > limits::REFUSED_TEXT_BYTES {
                Err(io::ErrorKind::StorageFull.into())
            } else {
                Ok(bytes.len())
            }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(limits::REFUSED_TEXT_BYTES + 1, |()| counter.0)
}

/// As much of a value as has room as JSON. Short members are kept whole, so a path survives the content beside it.
fn shortened(value: &Value, room: usize) -> Option<Value> {
    if size_bytes(value) <= room {
        return Some(value.clone());
    }
    let mut left = room.checked_sub("\"…\"".len())?;
    match value {
        Value::String(text) => {
            let fits = |character: &char| {
                left.checked_sub(size_bytes(&json!(character)) - 2).map(|rest| left = rest).is_some()
            };
            Some(text.chars().take_while(fits).chain(['…']).collect::<String>().into())
        }
        Value::Array(items) => {
            let take =
                |item| shortened(item, left).inspect(|kept| left = left.saturating_sub(size_bytes(kept) + 1));
            Some(items.iter().map_while(take).collect())
        }
        Value::Object(members) => {
            let (mut by_size, mut kept) = (Vec::from_iter(members), Map::new());
            by_size.sort_by_cached_key(|(name, member)| name.len() + size_bytes(member));
            for (index, (name, member)) in by_size.into_iter().enumerate() {
                let share = (left / (members.len() - index)).max(LEAST_MEMBER_BYTES).min(left);
                let name_bytes = size_bytes(&json!(name)) + ":,".len();
                let Some(member) = share.checked_sub(name_bytes).and_then(|room| shortened(member, room))
                else {
                    break;
                };
                left -= name_bytes + size_bytes(&member);
                kept.insert(name.clone(), member);
            }
            Some(kept.into())
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => None,
    }
}
