//! The list of requests, and the standing approvals.

mod standing;

use govledger_describe::quantities::shortened;
use govledger_ledger::Obstacle;
use govledger_model::Presentation;

use super::prelude::*;

/// How much of a resource a list shows. Nothing is decided from a list.
pub(super) const RESOURCE_CHARS: usize = 80;

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let tab = visit.query.get("show").unwrap_or("waiting");
    let list = match tab {
        "standing" => standing::list(visit, Validity::Active).await?,
        "lapsed" => standing::list(visit, Validity::Expired).await?,
        "all" => requests(visit, None, "No agent has asked for approval yet.").await?,
        _ => requests(visit, Some(ApprovalStatus::Pending), "No request is waiting.").await?,
    };
    let current = if tab == "lapsed" { "standing" } else { tab };
    let tabs =
        visit.tabs("show", current, [("waiting", "Waiting"), ("all", "All"), ("standing", "Standing")]);
    let lapsed = html! {
        @if tab == "standing" { p.links { a href="?show=lapsed" { "Show those that have expired" } } }
    };
    let lead = "Where the policy says so, an agent pauses until a person decides.";
    Ok(View::new(
        "Approvals",
        lead,
        html! { (tabs) (region("list", html! { div.card { (list) } })) (lapsed) },
    )
    .following(Follows::Calls))
}

pub(crate) async fn act(_: &Visit, fields: &Fields) -> Result<Command> {
    match fields.action() {
        "revoke" => Ok(Command::RevokeStandingApproval(fields.required("item")?, fields.body(&["reason"])?)),
        _ => no_such_form(),
    }
}

pub(super) fn address(id: ApprovalId) -> String {
    format!("/console/approvals/{id}")
}

/// Newest first, since an agent may be waiting for that one right now.
async fn requests(visit: &Visit, status: Option<ApprovalStatus>, if_none: &str) -> Result<Markup> {
    let filter = ApprovalFilter { status, ..Default::default() };
    let page = visit.reading.approvals(&visit.paging("cursor", Order::Desc), &filter).await?;
    Ok(visit.list("cursor", summaries(visit, &page.items).await?, &page.next_cursor, if_none))
}

pub(super) fn is_open(approval: &Approval) -> bool {
    matches!(approval.status, ApprovalStatus::Pending | ApprovalStatus::Approved)
}

/// Why an open request could not be used now.
pub(super) fn obstacle(visit: &Visit, approval: &Approval) -> Result<Option<Obstacle>> {
    let rules = visit.reading.rules()?;
    Ok(is_open(approval).then(|| rules.obstacle_to_request(approval)).flatten())
}

/// The first thing that a request acts on, cut short, and how many more there are.
pub(super) fn target(presentation: &Presentation) -> Option<String> {
    let single =
        presentation.resource.iter().map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
    let listed = presentation.resources.iter().chain(&presentation.commands).flatten();
    let mut targets = single.chain(listed.map(ToString::to_string));
    let whole = targets.next()?.replace('\n', " ");
    Some(match (shortened(&whole, RESOURCE_CHARS).into_owned(), targets.count()) {
        (shown, 0) => shown,
        (shown, more) => format!("{shown} and {more} more"),
    })
}

pub(super) fn has_approved(visit: &Visit, approval: &Approval) -> bool {
    approval.approved_by.iter().any(|approver| visit.is(*approver))
}

/// Each request as one row.
pub(super) async fn summaries(visit: &Visit, approvals: &[Approval]) -> Result<Vec<Markup>> {
    let mut names = visit.names(&Vec::from_iter(approvals.iter().map(|it| it.requested_by))).await?;
    // An approver who may not see the agent still gets its name with the request.
    approvals.iter().for_each(|it| names.learn(it.requested_by, &it.requester_name));
    approvals.iter().map(|approval| summary(visit, approval, &names)).collect()
}

fn summary(visit: &Visit, approval: &Approval, names: &Names) -> Result<Markup> {
    let resource = approval.presentation.as_ref().and_then(|it| target(it.shown()?));
    let obstacle = obstacle(visit, approval)?;
    let title = html! {
        (names.avatar(approval.requested_by))
        strong { (names.of(approval.requested_by)) } " " (asks(approval)) " "
        code { (exact(words::tool(&approval.action_type))) }
        @if let Some(amount) = amount(visit, approval) { " for " strong.amount { (amount) } }
    };
    let detail = html! {
        @if let Some(resource) = resource { (exact(&resource)) " · " }
        (visit.relative(approval.requested_at))
        @if let Some(obstacle) = obstacle { div.obstacle { (obstacle_in_words(obstacle, names)) } }
    };
    let is_theirs = visit.reading.rules()?.is_to_approve(approval);
    let aside = html! {
        @if let Some(obstacle) = obstacle {
            (obstacle_badge(obstacle))
        } @else if approval.status == ApprovalStatus::Pending {
            @if has_approved(visit, approval) {
                (badge(Tone::Good, "You approved"))
            } @else if !is_theirs {
                (badge(Tone::Plain, if approval.required_authority.is_some() { "For an owner to decide" } else { "For others to decide" }))
            }
            (risk(approval.risk_level))
        } @else {
            (status(approval.status))
        }
    };
    Ok(row_to(address(approval.id), title, detail, aside))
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
