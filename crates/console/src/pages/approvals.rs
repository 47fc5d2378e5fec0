//! The list of requests, and the standing approvals.

use govledger_model::{ExpiryReason, Presentation};

use super::prelude::*;

/// How much of a resource a list shows. Nothing is decided from a list.
const RESOURCE_CHARS: usize = 80;

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let tab = visit.query.get("show").unwrap_or("waiting");
    let list = match tab {
        "standing" => standing(visit, Validity::Active).await?,
        "lapsed" => standing(visit, Validity::Expired).await?,
        "all" => requests(visit, None, Order::Desc, "No agent has asked for approval yet.").await?,
        _ => requests(visit, Some(ApprovalStatus::Pending), Order::Asc, "No request is waiting.").await?,
    };
    let current = if tab == "lapsed" { "standing" } else { tab };
    let tabs =
        visit.tabs("show", current, [("waiting", "Waiting"), ("all", "All"), ("standing", "Standing")]);
    let lapsed = html! {
        @if tab == "standing" { p.links { a href="?show=lapsed" { "Show those that have expired" } } }
    };
    let lead = "Where the policy says so, an agent pauses until a person decides.";
    Ok(View::new("Approvals", lead, html! { (tabs) div.card { (list) } (lapsed) }))
}

pub(crate) async fn act(_: &Visit, fields: &Fields) -> Result<Command> {
    match fields.action() {
        "revoke" => Ok(Command::RevokeStandingApproval(fields.required("item")?, fields.body(&["reason"])?)),
        _ => no_such_form(),
    }
}

async fn requests(
    visit: &Visit,
    status: Option<ApprovalStatus>,
    order: Order,
    if_none: &str,
) -> Result<Markup> {
    let filter = ApprovalFilter { status, ..Default::default() };
    let page = visit.reading.approvals(&visit.paging("cursor", order), &filter).await?;
    let names = visit.names(&Vec::from_iter(page.items.iter().map(|it| it.requested_by))).await?;
    Ok(html! {
        (rows(page.items.iter().map(|approval| summary(visit, approval, &names)), if_none))
        (visit.pager("cursor", &page.next_cursor))
    })
}

async fn standing(visit: &Visit, status: Validity) -> Result<Markup> {
    let filter = StandingApprovalFilter { status: Some(status), ..Default::default() };
    let page = visit.reading.standing_approvals(&visit.paging("cursor", Order::Desc), &filter).await?;
    let (names, is_active) = (visit.names(&page).await?, status == Validity::Active);
    let entry = |it: &StandingApproval| {
        let form = visit.form_for("revoke", it.id);
        let title = html! {
            (names.link(it.agent_id)) (if is_active { " may use " } else { " could use " })
            code { (exact(words::tool(&it.action_type))) }
            @if let Some(most) = it.max_amount { " up to " (visit.money(most)) }
        };
        let detail = html! {
            "On what " a href={ "/console/approvals/" (it.approval_id) } { "this request" } " named, "
            (arguments(&it.free_arguments)) " · given by " (names.of(it.created_by))
            @match it.expiry_reason {
                Some(ExpiryReason::PolicyChanged) => " · ended because its rules changed",
                None => { (if is_active { " · ends " } else { " · ended " }) (visit.relative(it.expires_at)) }
            }
        };
        html! {
            (row(title, detail, validity(it.status)))
            @if is_active && visit.is_owner_or_admin() {
                (form.drawer("Revoke", html! { (form.reason()) }, danger("Revoke this approval")))
            }
        }
    };
    let if_none = if is_active {
        "There are none. An owner can make one while approving a call."
    } else {
        "None has expired."
    };
    Ok(html! { (rows(page.items.iter().map(entry), if_none)) (visit.pager("cursor", &page.next_cursor)) })
}

/// Which arguments a standing approval binds.
fn arguments(free: &[String]) -> Markup {
    html! {
        @if free.iter().any(String::is_empty) {
            "with any arguments"
        } @else {
            "with the same arguments"
            @for (index, pointer) in free.iter().enumerate() {
                (if index == 0 { " apart from " } else { ", " }) code { (exact(pointer)) }
            }
        }
    }
}

/// The first thing that a request acts on, cut short, and how many more there are.
fn target(presentation: &Presentation) -> Option<String> {
    let single =
        presentation.resource.iter().map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
    let listed = presentation.resources.iter().chain(&presentation.commands).flatten();
    let mut targets = single.chain(listed.map(ToString::to_string));
    let whole = targets.next()?.replace('\n', " ");
    let cut = whole.char_indices().nth(RESOURCE_CHARS).map(|(end, _)| format!("{}…", &whole[..end]));
    Some(match (cut.unwrap_or(whole), targets.count()) {
        (shown, 0) => shown,
        (shown, more) => format!("{shown} and {more} more"),
    })
}

/// An approver who may not see the agent still gets its name with the request.
pub(super) fn requester(approval: &Approval, names: &Names) -> Markup {
    match approval.requester_name {
        Some(_) => shown(&approval.requester_name),
        None => names.of(approval.requested_by),
    }
}

pub(super) fn has_approved(visit: &Visit, approval: &Approval) -> bool {
    approval.approved_by.iter().any(|approver| visit.is(*approver))
}

/// A request as one row.
pub(super) fn summary(visit: &Visit, approval: &Approval, names: &Names) -> Markup {
    let resource = approval.presentation.as_ref().and_then(|it| target(it.shown()?));
    let title = html! {
        @match &approval.requester_name {
            Some(name) => (avatar(approval.requested_by, Some(name))),
            None => (names.avatar(approval.requested_by)),
        }
        strong { (requester(approval, names)) } " " (asks(approval)) " "
        code { (exact(words::tool(&approval.action_type))) }
        @if let Some(amount) = amount(visit, approval) { " for " strong.amount { (amount) } }
    };
    let detail = html! {
        @if let Some(resource) = resource { (exact(&resource)) " · " }
        (visit.relative(approval.requested_at))
    };
    let aside = if approval.status == ApprovalStatus::Pending {
        html! {
            @if has_approved(visit, approval) { (badge(Tone::Good, "You approved")) }
            (risk(approval.risk_level))
        }
    } else {
        status(approval.status)
    };
    row_to(format!("/console/approvals/{}", approval.id), title, detail, aside)
}

pub(super) fn asks(approval: &Approval) -> &'static str {
    match (approval.status, approval.kind) {
        (ApprovalStatus::Pending, ApprovalKind::ToolCall) => "asks to use",
        (ApprovalStatus::Pending, ApprovalKind::NativeAction) => "asks for",
        (_, ApprovalKind::ToolCall) => "asked to use",
        (_, ApprovalKind::NativeAction) => "asked for",
    }
}

/// In the currency that the request was made in.
pub(super) fn amount(visit: &Visit, approval: &Approval) -> Option<String> {
    let currency = approval.presentation.as_ref().and_then(|it| it.shown()?.currency.as_ref());
    Some(words::money(approval.amount?, currency.unwrap_or(&visit.settings.currency)))
}

pub(super) fn risk(level: RiskLevel) -> Markup {
    let tone = match level {
        RiskLevel::Low | RiskLevel::Medium => Tone::Plain,
        RiskLevel::High => Tone::Warn,
        RiskLevel::Critical => Tone::Bad,
    };
    badge(tone, words::risk(level))
}

pub(super) fn status(status: ApprovalStatus) -> Markup {
    match status {
        ApprovalStatus::Pending => badge(Tone::Warn, "Waiting"),
        ApprovalStatus::Approved => badge(Tone::Good, "Approved"),
        ApprovalStatus::Consumed => badge(Tone::Good, "Approved and used"),
        ApprovalStatus::Rejected => badge(Tone::Bad, "Rejected"),
        ApprovalStatus::Expired => badge(Tone::Plain, "Expired"),
        ApprovalStatus::Withdrawn => badge(Tone::Plain, "Withdrawn"),
    }
}
