//! Who must decide a request, the form for the reader's decision, and how the request ended.

use govledger_model::{ExpiryReason, Quorum};
use govledger_policy::rule_mode;

use crate::pages::{approvals, prelude::*, rule::terms};

/// What the reader can do about a pending request that these rules paused.
pub(super) fn pending(
    visit: &Visit,
    approval: &Approval,
    rules: &[PolicyRule],
    names: &Names,
) -> Result<Markup> {
    let approving = visit.reading.may_decide(approval, Ruling::Approved)?;
    let may_reject = visit.reading.may_decide(approval, Ruling::Rejected)?.is_ok();
    let has_approved = approvals::has_approved(visit, approval);
    let may_approve = approving.is_ok() && !has_approved;
    let may_remember = may_approve && can_stand(visit, approval, rules)?;
    let body = html! {
        dl.facts.stacked { (approvers(approval, names)) }
        @if has_approved {
            p.notice { "You have approved. It waits until more people have." }
        } @else if let Err(refusal) = &approving {
            p.notice { (words::problem(&refusal.problem())) @if may_reject { " You can reject it." } }
        }
        @if may_reject { (form(visit, approval, may_approve, may_remember)) }
    };
    Ok(card(if may_reject { "Your decision" } else { "Decision" }, body))
}

fn approvers(approval: &Approval, names: &Names) -> Markup {
    let quorums = html! {
        @for (index, quorum) in approval.quorums().iter().enumerate() {
            @if index > 0 { ", and also " }
            (terms::quorum(quorum, names))
        }
    };
    html! {
        (fact("Who must approve", quorums))
        @if !approval.approved_by.is_empty() { (fact("Who has approved", names.list(&approval.approved_by))) }
    }
}

/// Whether the reader's approval could become a standing one that covers the same call again.
fn can_stand(visit: &Visit, approval: &Approval, rules: &[PolicyRule]) -> Result<bool> {
    // If all its rules allow, a limit or `amount_from` paused it, and no standing approval lifts those.
    let is_usually_allowed = !rules.is_empty() && rules.iter().all(|it| rule_mode(it, None) == Mode::Allow);
    let can_recur = approval.kind == ApprovalKind::ToolCall
        && approval.required_authority.is_none()
        && approval.presentation.is_some()
        && !is_usually_allowed;
    if !can_recur || !visit.is_owner() {
        return Ok(false);
    }
    let mut with_one_quorum = approval.clone();
    for quorum @ Quorum { count, .. } in approval.quorums() {
        with_one_quorum.approvers = vec![quorum];
        if count > 1 || visit.reading.may_decide(&with_one_quorum, Ruling::Approved)?.is_err() {
            return Ok(false);
        }
    }
    Ok(true)
}

fn form(visit: &Visit, approval: &Approval, may_approve: bool, may_remember: bool) -> Markup {
    let form = visit.form("decide");
    let controls = html! {
        (form.no_default("decision"))
        (form.hidden("subject_digest", approval.subject_digest))
        (form.hidden("request_digest", approval.request_digest))
        (form.hidden("presentation_digest", approval.presentation_digest))
        (form.hidden("presentation_revision", approval.presentation_revision))
        (form.text("reason", "Reason (optional)")
            .hint("The agent can read it. Your decision holds for exactly the call that this page shows, once."))
        @if may_remember {
            details.more open[form.value("remember").is_some()] {
                summary { "Approve calls like this for a while" }
                (form.checkbox("remember", "Do not ask again for this agent, tool and target", "yes")
                    .hint("It covers only calls with these same arguments, apart from the amount."))
                div.pair {
                    @if approval.amount.is_some() {
                        (form.amount("max_amount", &format!("Up to, in {}", visit.settings.currency)).hint("If blank, this amount."))
                    }
                    (form.date("expires_at", "Last day (UTC)"))
                }
            }
        }
    };
    let buttons = html! {
        @if may_approve {
            button.primary.large name="decision" value=(Ruling::Approved) disabled[approval.presentation.is_none()] { "Approve" }
        }
        button.wary.large name="decision" value=(Ruling::Rejected) { "Reject" }
    };
    form.render(controls, buttons)
}

pub(super) fn outcome(approval: &Approval, next: Option<ApprovalId>, names: &Names) -> Markup {
    let ruling = if approval.status == ApprovalStatus::Rejected { "Rejected by" } else { "Approved by" };
    let body = html! {
        dl.facts {
            @if !approval.approvers.is_empty() { (approvers(approval, names)) }
            @if let Some((by, at)) = approval.decided_by.zip(approval.decided_at) {
                (fact(ruling, html! { (names.link(by)) ", " (moment(at)) }))
            }
            @if approval.reason.is_some() { (fact("Reason", shown(&approval.reason))) }
            @if let Some(at) = approval.consumed_at { (fact("Used", moment(at))) }
            @match (approval.status, approval.expiry_reason) {
                (_, Some(ExpiryReason::PolicyChanged)) => {
                    (fact("Expired", "The rules that decide this call have changed, so the agent must ask again."))
                }
                (ApprovalStatus::Expired, None) => (fact("Expired", moment(approval.expires_at))),
                (ApprovalStatus::Withdrawn, None) => (fact("Withdrawn", "Whoever asked no longer wants it.")),
                _ => {}
            }
        }
        div.buttons {
            @if let Some(next) = next { a.button.primary href={ "/console/approvals/" (next) } { "Next request" } }
            a.button href={ "/console/receipts?subject_id=" (approval.id) } { "Its receipts" }
        }
    };
    card("Outcome", body)
}
