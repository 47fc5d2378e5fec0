//! What the person has just done. It is read from the log, so no link can make a page claim a deed of theirs.

use axum::{http::StatusCode, response::Response};
use govledger_ledger::{Bearer, Ledger};
use govledger_model::{Action, Decision, Order, Paging, Receipt, ReceiptFilter, limits};
use maud::{Markup, html};

use super::{exact, frame, moment};
use crate::{
    failure::{Result, if_permitted},
    fields::Fields,
    posting::Outcome,
    router::HOME,
    visit::{Secret, Visit, first},
    words,
};

/// The parameters that hold the receipt of a form that was carried out, and of one that had been before.
pub(crate) const DONE: &str = "done";
pub(crate) const RESENT: &str = "resent";
/// In place of a receipt, where there was nothing to record.
pub(crate) const NOTHING: &str = "nothing";

/// How long a page announces the command that led to it.
const NEWS_SECONDS: u64 = 300;

pub(crate) fn is_in(query: &Fields) -> bool {
    query.has(DONE) || query.has(RESENT)
}

/// The same news for another page.
pub(crate) fn only(query: &Fields) -> Fields {
    Fields::default().with(DONE, query.get(DONE)).with(RESENT, query.get(RESENT))
}

pub(super) async fn notice(visit: &Visit) -> Result<Markup> {
    let is_resent = visit.query.has(RESENT);
    let id = match visit.query.get(if is_resent { RESENT } else { DONE }).filter(|_| visit.overview.is_some())
    {
        Some(NOTHING) => return Ok(html! { p.notice role="status" { "Nothing needed to change." } }),
        id => id.and_then(|id| id.parse().ok()),
    };
    let Some(id) = id else { return Ok(html! {}) };
    let receipt = if_permitted(visit.reading.receipt(id).await)?.filter(|receipt| {
        visit.is(receipt.actor_id)
            && receipt.decision == Decision::Allow
            && (is_resent || visit.now < receipt.at.plus_seconds(NEWS_SECONDS))
    });
    let Some(receipt) = receipt else { return Ok(html! {}) };
    let more_count = of_the_step(visit, &receipt, receipt.action).await?.saturating_sub(1);
    let had_secret = is_resent
        && (receipt.action == Action::TotpEnrol
            || of_the_step(visit, &receipt, Action::TokenIssue).await? > 0);
    Ok(html! {
        p.notice.good.news role="status" {
            span {
                @if is_resent { "This form had been carried out already, " (moment(receipt.at)) ": " }
                (exact(&receipt.sentence))
                @if more_count > 0 { ", and " (words::number(more_count as u64)) " more like it" }
                @if had_secret { ". Its secret was shown only then. If you did not get it, make a new one." }
            }
            @if more_count > 0 {
                a href={ "/console/receipts?correlation_id=" (receipt.correlation_id) } { "Receipts" }
            } @else {
                a href={ "/console/receipts/" (receipt.id) } { "Receipt" }
            }
        }
    })
}

/// How many events of one action the same form has caused.
async fn of_the_step(visit: &Visit, receipt: &Receipt, action: Action) -> Result<usize> {
    let filter = ReceiptFilter {
        correlation_id: Some(receipt.correlation_id),
        action: Some(action),
        decision: Some(Decision::Allow),
        ..Default::default()
    };
    let paging = Paging { order: Some(Order::Desc), ..first(limits::PAGE_ITEMS) };
    Ok(visit.reading.receipts(&paging, &filter).await?.items.len())
}

/// The page after a form that has ended its sender's own token. They can read nothing now, so the server reads for them.
pub(crate) async fn farewell(ledger: &Ledger, bearer: &Bearer, outcome: &Outcome) -> Response {
    let receipt = async {
        ledger.read(&ledger.root(bearer.company())).await.ok()?.receipt(outcome.receipt?).await.ok()
    };
    let body = html! {
        p.notice.good role="status" {
            strong { "Done. " }
            @if let Some(receipt) = receipt.await { (exact(&receipt.sentence)) }
        }
        @if let Some(Secret::Token(token)) = &outcome.secret { (frame::new_token(token)) }
        p { "That has ended the token that you were signed in with." }
        p { a href=(HOME) { "Sign in with another" } }
    };
    frame::bare(StatusCode::OK, "You are signed out", &body)
}
