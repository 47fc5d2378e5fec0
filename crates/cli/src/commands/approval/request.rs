//! What a signed decision binds: the event that asked for it. It is read and hashed here, so that no server can show one
//! request and have another signed.

use anyhow::{Context, Result, bail, ensure};
use govledger_log::Hash;
use govledger_model::{
    Approval, ApprovalId, CompanyId, Digest, Event, Fact, Presentation, RequestEvent, Text,
};
use serde::Deserialize;

#[derive(Deserialize)]
struct Record {
    presentation: Presentation,
}

/// The event's hash, if it asked for the approval `id` and says all that `approval` shows of the request.
pub(super) fn hash(
    stored: &RequestEvent,
    id: ApprovalId,
    company: CompanyId,
    approval: &Approval,
) -> Result<Digest> {
    check(stored, id, company, approval)
        .context("the server contradicts itself, so nothing was signed or decided")?;
    Ok(Digest(Hash::leaf(stored.event.as_bytes()).0))
}

fn check(stored: &RequestEvent, id: ApprovalId, company: CompanyId, approval: &Approval) -> Result<()> {
    let event = Event::parse(stored.event.as_bytes()).context("the request's event cannot be read")?;
    let asked = match &event.fact {
        Fact::ApprovalRequest(asked) if (event.company, event.subject) == (company, Some(id.0)) => asked,
        _ => bail!("its event is not the request for this approval"),
    };
    let mut presentation = None;
    if let Some(text) = &stored.text {
        ensure!(
            event.text == Some(Digest(Hash::of(text.as_bytes()).0)),
            "the request's text is not its event's"
        );
        let shown =
            serde_json::from_str::<Record>(text).context("the request's text cannot be read")?.presentation;
        ensure!(
            (Some(shown.agent), &shown.action, shown.amount)
                == (event.actor.id, &asked.action_type, asked.amount),
            "the request's text has another agent, action or amount than its event"
        );
        presentation = Some(shown);
    }
    let agreements = [
        ("id", approval.id == id),
        ("requester", Some(approval.requested_by) == event.actor.id),
        ("action", (approval.kind, &approval.action_type) == (asked.kind, &asked.action_type)),
        ("amount", approval.amount == asked.amount),
        ("presentation", approval.presentation.as_ref().and_then(Text::shown) == presentation.as_ref()),
        ("risk", (approval.class, approval.risk_level) == (asked.class, asked.risk_level)),
        ("rules", approval.rule_ids == asked.rule_ids),
        (
            "approvers",
            (approval.required_authority, &approval.approvers)
                == (asked.required_authority, &asked.approvers),
        ),
        (
            "digests",
            [approval.subject_digest, approval.request_digest, approval.presentation_digest]
                == [asked.subject_digest, asked.request_digest, asked.presentation_digest],
        ),
    ];
    match agreements.iter().find(|(_, agrees)| !agrees) {
        Some((part, _)) => bail!("the approval and its event differ in the {part}"),
        None => Ok(()),
    }
}
