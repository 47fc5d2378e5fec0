//! A request shows its decider what it asks for, and nothing else.

use govledger_model::{ApprovalKind, ApprovalRequested, Authority};
use serde_json::Value;

use crate::{Call, Holds, case::Case, require};

pub(super) fn check(case: &Case<'_>, asked: &ApprovalRequested) -> Holds {
    let Some(text) = case.text else { return Ok(()) };
    let (shown, call) = (text.presentation.as_ref().ok_or("it shows its decider nothing")?, &*text.call);
    require(shown.agent == case.caller.actor.id, "its decider is shown another requester")?;
    require(shown.action.as_ref() == Some(&asked.action_type), "its decider is shown another action")?;
    let currency = asked.amount.map(|_| &*case.state.settings.currency);
    require(
        (shown.amount, shown.amount_from_arguments, shown.sent_amount, shown.currency.as_deref())
            == (asked.amount, asked.amount_from_arguments, asked.sent_amount, currency),
        "its decider is shown another amount",
    )?;
    require(shown.expires_at == Some(asked.expires_at), "its decider is shown another expiry")?;
    let is_same_subject = match asked.kind {
        ApprovalKind::ToolCall => {
            let names_any = call.resources().chain(call.commands()).next().is_some();
            shown.resource.as_ref().is_none_or(Value::is_string) && asked.has_resource == names_any
        }
        ApprovalKind::NativeAction => {
            shown.resource.as_ref() == text.subject.as_deref() && call.has_at_most_one_resource()
        }
    };
    require(is_same_subject, "its decider is shown another subject")?;
    let is_native = asked.kind == ApprovalKind::NativeAction;
    require(
        !is_native || asks_for_an_owner(call) == (asked.required_authority == Some(Authority::Owner)),
        "its payload asks for another authority",
    )
}

fn asks_for_an_owner(call: &Call) -> bool {
    call.arguments.as_ref().is_some_and(|payload| payload["required_authority"] == "owner")
}
