//! Who answers for an agent, who did before, and handing it over.

use govledger_model::TransferFilter;
use serde_json::json;

use crate::{failure::if_permitted, pages::prelude::*, visit::ROWS};

pub(super) async fn card(visit: &Visit, agent: &Agent) -> Result<Markup> {
    let history =
        if_permitted(visit.reading.ownership_history(agent.id, &visit.paging("custody", Order::Desc)).await)?;
    let transfer = match agent.transfer_id {
        Some(id) => if_permitted(visit.reading.transfer(id).await)?,
        None => None,
    };
    let failed = failed_transfers(visit, agent.id).await?;
    let names = visit.names(&(agent.owner_id, &history, &transfer, &failed)).await?;
    let people = match visit.is(agent.owner_id) || visit.is_owner_or_admin() {
        true => visit.choices(&[Among::People]).await?.without(agent.owner_id),
        false => Choices::default(),
    };
    let (may_offer, may_assign) = match people.any().map(|person| json!({"to_owner_id": person})) {
        Some(to) => (
            visit.may(Command::RequestTransfer(agent.id, reasoned(to.clone())?))?,
            visit.may(Command::ForceAssign(agent.id, reasoned(to)?))?,
        ),
        None => (false, false),
    };
    let body = html! {
        @if agent.warnings.contains(&Warning::OwnerInactive) {
            p.notice.warn { (names.actor(agent.owner_id)) " has left, so someone else must take this agent over." }
        }
        @if let Some(transfer) = &transfer { (in_flight(visit, transfer, &names)) }
        @if let Some(history) = &history {
            (timeline(visit, &history.items, &failed, &names).await?)
            (visit.pager("custody", &history.next_cursor))
        } @else {
            p { (names.actor(agent.owner_id)) }
        }
        div.drawers {
        @if may_offer {
            @let form = visit.form("transfer");
            (form.drawer("Hand over", html! {
                (form.picker("to_owner_id", "To", &people, "Choose a person").required().hint("Nothing changes until they accept."))
                (form.date("effective_at", "Not before (optional)"))
                (form.reason())
            }, primary("Ask them to take over")))
        }
        @if may_assign {
            @let form = visit.form("reassign");
            (form.drawer("Reassign without asking", html! {
                (form.picker("to_owner_id", "To", &people, "Choose a person").required().hint("This takes effect at once."))
                (form.reason())
            }, primary("Reassign")))
        }
        }
    };
    Ok(crate::ui::card("Who answers for it", body))
}

/// The latest handovers that came to nothing. They stand on the first page of its history.
async fn failed_transfers(visit: &Visit, agent: PrincipalId) -> Result<Vec<Transfer>> {
    if visit.query.has("custody") {
        return Ok(Vec::new());
    }
    let filter = TransferFilter { agent_id: Some(agent), ..Default::default() };
    let page = visit.reading.transfers(&Paging { order: Some(Order::Desc), ..first(ROWS) }, &filter).await?;
    Ok(page.items.into_iter().filter(has_failed).collect())
}

pub(crate) fn has_failed(transfer: &Transfer) -> bool {
    matches!(transfer.status, TransferStatus::Rejected | TransferStatus::Cancelled | TransferStatus::Expired)
}

pub(crate) async fn how_it_failed(visit: &Visit, transfer: &Transfer, names: &Names) -> Result<Markup> {
    let to = names.of(transfer.to_owner_id);
    let reasons = match transfer.status {
        TransferStatus::Rejected => visit.reading.reasons_given(transfer.id.0).await?,
        _ => Vec::new(),
    };
    Ok(html! {
        @match transfer.status {
            TransferStatus::Rejected => { (to) " declined to take it over" }
            TransferStatus::Expired => { "The offer to " (to) " lapsed unanswered" }
            _ => { "The offer to " (to) " was cancelled" }
        }
        @for (_, reason) in reasons { ": " q { (exact(&reason)) } }
    })
}

/// Newest first.
async fn timeline(visit: &Visit, holdings: &[Holding], failed: &[Transfer], names: &Names) -> Result<Markup> {
    let mut entries = Vec::new();
    for it in failed {
        let (at, how) = (it.resolved_at.unwrap_or(it.initiated_at), how_it_failed(visit, it, names).await?);
        let receipts = html! { @if visit.sees_log() { " · " a href={ "/console/receipts?subject_id=" (it.id) } { "Receipts" } } };
        entries.push((at, html! { li { div.title { (how) } div.detail { (moment(at)) (receipts) } } }));
    }
    entries.extend(holdings.iter().map(|holding| (holding.from, entry(holding, names, visit.sees_log()))));
    entries.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
    Ok(html! { ol.timeline { @for (_, entry) in entries { (entry) } } })
}

fn entry(holding: &Holding, names: &Names, sees_log: bool) -> Markup {
    html! {
        li.current[holding.until.is_none()] {
            div.title { strong { (names.link(holding.owner_id)) } @if holding.until.is_none() { " " (badge(Tone::Good, "Now")) } }
            div.detail {
                @match holding.via {
                    Via::Creation => "From its creation, ",
                    Via::Transfer => "Accepted a handover, ",
                    Via::ForceAssign => { "Was assigned by " (names.actor(holding.assigned_by)) ", " }
                }
                (moment(holding.from))
                @if let Some(until) = holding.until { ", until " (moment(until)) }
                @if sees_log { " · " a href={ "/console/receipts/" (holding.receipt_id) } { "Receipt" } }
            }
            @if holding.reason.is_some() { div.detail { q { (shown(&holding.reason)) } } }
        }
    }
}

fn in_flight(visit: &Visit, transfer: &Transfer, names: &Names) -> Markup {
    let is_pending = transfer.status == TransferStatus::Pending;
    html! {
        div.notice {
            p {
                strong {
                    (names.of(transfer.from_owner_id)) " hands this agent over to "
                    @if visit.is(transfer.to_owner_id) { "you" } @else { (names.of(transfer.to_owner_id)) } ". "
                }
                @if transfer.reason.is_some() { q { (shown(&transfer.reason)) } }
            }
            p.hint {
                @if !is_pending { "It has been accepted. " }
                @if let Some(at) = transfer.expires_at.filter(|_| is_pending) { "The offer lapses " (visit.relative(at)) ". " }
                @if let Some(at) = transfer.effective_at { "It takes effect no earlier than " (moment(at)) "." }
            }
            @if is_pending && visit.is(transfer.to_owner_id) {
                p { "You would then see its calls, could flag it, and would be asked wherever a rule names whoever answers for it." }
                @let form = visit.form_for("answer", transfer.id);
                (form.render(html! { (form.no_default("answer")) (form.text("reason", "Reason (optional)")) }, html! {
                    button.primary name="answer" value="accept" { "Accept" }
                    button name="answer" value="decline" { "Decline" }
                }))
            } @else if visit.is(transfer.initiated_by) {
                @let form = visit.form_for("cancel", transfer.id);
                (form.drawer("Cancel the handover", html! { (form.text("reason", "Reason (optional)")) }, danger("Cancel it")))
            }
        }
    }
}
