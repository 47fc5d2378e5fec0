//! The standing approvals: what each covers, and whether it still does.

use govledger_model::ExpiryReason;

use crate::{
    failure::if_permitted,
    pages::{approvals, prelude::*},
};

pub(super) async fn list(visit: &Visit, status: Validity) -> Result<Markup> {
    let filter = StandingApprovalFilter { status: Some(status), ..Default::default() };
    let page = visit.reading.standing_approvals(&visit.paging("cursor", Order::Desc), &filter).await?;
    let (names, mut entries) = (visit.names(&page).await?, Vec::new());
    for standing in &page.items {
        let request = if_permitted(visit.reading.approval(standing.approval_id).await)?;
        entries.push(entry(visit, standing, request.as_ref(), &names)?);
    }
    let if_none = match status {
        Validity::Active => "There are none. An owner can make one while approving a call.",
        Validity::Expired | Validity::Revoked => "None has expired.",
    };
    Ok(visit.list("cursor", entries, &page.next_cursor, if_none))
}

fn entry(visit: &Visit, it: &StandingApproval, request: Option<&Approval>, names: &Names) -> Result<Markup> {
    let (form, is_live) = (visit.form_for("revoke", it.id), it.status == Validity::Active);
    let quorums = request.map(Approval::quorums).unwrap_or_default();
    let obstacle = visit.reading.rules()?.obstacle_to_standing_approval(it, &quorums).filter(|_| is_live);
    let presentation = request.and_then(|request| request.presentation.as_ref()?.shown());
    let title = html! {
        (names.link(it.agent_id)) (if is_live && obstacle.is_none() { " may use " } else { " could use " })
        code { (exact(words::tool(&it.action_type))) }
        @if let Some(target) = presentation.and_then(approvals::target) { " on " strong { (exact(&target)) } }
        @if let Some(most) = it.max_amount { " up to " (visit.money(most)) " a call" }
    };
    let detail = html! {
        (arguments(&it.free_arguments)) " · given by " (names.of(it.created_by))
        @if request.is_some() { " on " a href=(approvals::address(it.approval_id)) { "this request" } }
        @match it.expiry_reason {
            Some(ExpiryReason::PolicyChanged) => " · ended because its rules changed",
            None if obstacle.is_some() => {}
            None => { (if is_live { " · ends " } else { " · ended " }) (visit.relative(it.expires_at)) }
        }
        @if let Some(obstacle) = obstacle { div.obstacle { (obstacle_in_words(obstacle, names)) } }
    };
    let may_revoke = is_live && visit.may(Command::RevokeStandingApproval(it.id, because()?))?;
    Ok(html! {
        (row(title, detail, obstacle.map_or_else(|| validity(it.status), obstacle_badge)))
        @if may_revoke { (form.drawer("Revoke", html! { (form.reason()) }, danger("Revoke this approval"))) }
    })
}

/// Which arguments a standing approval binds.
fn arguments(free: &[String]) -> Markup {
    html! {
        @if free.iter().any(String::is_empty) {
            "Any number of times, with any arguments"
        } @else {
            "Any number of times, with the same arguments"
            @for (index, pointer) in free.iter().enumerate() {
                (if index == 0 { " apart from " } else { ", " }) code { (exact(pointer)) }
            }
        }
    }
}
