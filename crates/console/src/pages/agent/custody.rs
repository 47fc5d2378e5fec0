//! Who answers for an agent, who did before, and handing it over.

use crate::{failure::if_permitted, pages::prelude::*};

pub(super) async fn card(visit: &Visit, agent: &Agent) -> Result<Markup> {
    let history =
        if_permitted(visit.reading.ownership_history(agent.id, &visit.paging("custody", Order::Desc)).await)?;
    let transfer = match agent.transfer_id {
        Some(id) => if_permitted(visit.reading.transfer(id).await)?,
        None => None,
    };
    let names = visit.names(&(agent.owner_id, &history, &transfer)).await?;
    let may_offer = visit.is(agent.owner_id) && transfer.is_none();
    let people = match (may_offer || visit.is_owner_or_admin()) && agent.status != Status::Deleted {
        true => visit.choices(&[Among::People]).await?.without(agent.owner_id),
        false => Choices::default(),
    };
    let body = html! {
        @if agent.warnings.contains(&Warning::OwnerInactive) {
            p.notice.warn { (names.actor(agent.owner_id)) " has left, so someone else must take this agent over." }
        }
        @if let Some(transfer) = &transfer { (in_flight(visit, transfer, &names)) }
        @if let Some(history) = &history {
            ol.timeline { @for holding in &history.items { (entry(holding, &names)) } }
            (visit.pager("custody", &history.next_cursor))
        } @else {
            p { (names.actor(agent.owner_id)) }
        }
        div.drawers {
        @if may_offer && !people.is_empty() {
            @let form = visit.form("transfer");
            (form.drawer("Hand over", html! {
                (form.picker("to_owner_id", "To", &people, "Choose a person").required().hint("Nothing changes until they accept."))
                (form.date("effective_at", "Not before (optional, UTC)"))
                (form.reason())
            }, primary("Ask them to take over")))
        }
        @if visit.is_owner_or_admin() && !people.is_empty() {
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

fn entry(holding: &Holding, names: &Names) -> Markup {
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
                " · " a href={ "/console/receipts/" (holding.receipt_id) } { "Receipt" }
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
