//! The list of receipts, newest first.

use govledger_ledger::ReceiptRow;
use govledger_model::EventOutcome;

use super::prelude::*;

const ACTORS: &[Among] = &[Among::People, Among::Models, Among::Services, Among::Inactive, Among::Deleted];

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let filter = filter(visit).await;
    let page = match &filter {
        Ok(filter) => visit.reading.receipt_rows(&visit.paging("cursor", Order::Desc), filter).await?,
        Err(_) => Page { items: Vec::new(), next_cursor: None },
    };
    let subject = filter.as_ref().ok().and_then(|filter| filter.subject_id);
    let (names, actors) = (visit.names(&subject).await?, visit.choices(ACTORS).await?);
    let form = visit.query_form().flawed_by(filter.as_ref().err().map(|failure| &*failure.0));
    let mut actions: Vec<_> =
        Action::ALL.iter().map(|action| (action.as_str(), words::action(*action))).collect();
    actions.sort_by(|(_, one), (_, other)| one.cmp(other));
    actions.insert(0, ("", "Anything".to_owned()));
    let outcomes = EventOutcome::ALL.iter().map(|it| (it.as_str(), words::member(it.as_str())));
    let body = html! {
        form.filters role="search" {
            @if visit.sees_log() { (form.picker("actor_id", "Who", &actors, "Anyone")) }
            (form.select("action", "What", actions))
            (form.select("outcome", "Outcome", [("", "Any".to_owned())].into_iter().chain(outcomes)))
            (form.date("since", "From"))
            (form.date("until", "To"))
            @if let Some(subject) = subject { (form.hidden("subject_id", subject)) }
            (plain("Filter"))
        }
        @if subject.is_some() || visit.query.has("correlation_id") {
            p.notice {
                @match subject {
                    Some(subject) if names.has(subject) => { "Only receipts about " strong { (names.of(subject)) } ". " }
                    Some(_) => "Only receipts about one item. ",
                    None => "Only the receipts of one step. ",
                }
                a href=(visit.path) { "Show all" }
            }
        }
        (region("list", html! {
            div.card { (visit.list("cursor", page.items.iter().map(summary), &page.next_cursor, "No receipt matches.")) }
        }))
    };
    let lead = match visit.sees_log() {
        true => "Everything that was done or refused. Each entry can be proved.",
        false => "Everything that you did or were refused. Each entry can be proved.",
    };
    let is_newest = !visit.query.has("cursor") && !visit.query.has("until");
    Ok(View::new("Receipts", lead, body).following(if is_newest { Follows::Calls } else { Follows::Frame }))
}

async fn filter(visit: &Visit) -> Result<ReceiptFilter> {
    let query = &visit.query;
    Ok(ReceiptFilter {
        task_id: None,
        action: query.optional("action")?,
        decision: query.optional("decision")?,
        outcome: query.optional("outcome")?,
        actor_id: visit.chosen(query, "actor_id", ACTORS).await?.map(Into::into),
        subject_id: query.optional("subject_id")?,
        correlation_id: query.optional("correlation_id")?,
        family: None,
        since: query.day_start("since")?,
        until: query.day_end("until")?.map(|end| Timestamp::from_micros(end.micros() - 1)),
    })
}

fn summary(entry: &ReceiptRow) -> Markup {
    let (receipt, aside) = match entry {
        ReceiptRow::Sound(receipt) => (receipt, outcome(receipt)),
        ReceiptRow::Altered(receipt) => (receipt, badge(Tone::Bad, "Altered")),
        ReceiptRow::Unreadable(sequence) => {
            let title = html! { "Entry " (words::number(*sequence)) " cannot be read" };
            return row(
                title,
                "The stored log is damaged. Tell whoever runs this server.",
                badge(Tone::Bad, "Damaged"),
            );
        }
    };
    row_to(format!("/console/receipts/{}", receipt.id), exact(&receipt.sentence), moment(receipt.at), aside)
}

pub(super) fn why_refused(receipt: &Receipt) -> Option<String> {
    let code = receipt.deny_reason.as_deref()?;
    Some(
        words::refused_because(code, receipt.details["cause"].as_str())
            .map_or_else(|| words::member(code), str::to_owned),
    )
}

pub(super) fn outcome(receipt: &Receipt) -> Markup {
    let tone = match receipt.outcome {
        _ if receipt.details["no_change"] == true => return badge(Tone::Plain, "No change"),
        EventOutcome::Allowed if receipt.action == Action::ApprovalRequest => {
            return badge(Tone::Plain, "Asked");
        }
        EventOutcome::Approved if receipt.details["partial"] == true => {
            return badge(Tone::Plain, "One approval");
        }
        EventOutcome::Allowed | EventOutcome::Approved | EventOutcome::Settled => Tone::Good,
        EventOutcome::Paused | EventOutcome::Failed | EventOutcome::Corrected => Tone::Warn,
        EventOutcome::Rejected | EventOutcome::Refused => Tone::Bad,
    };
    badge(tone, words::member(receipt.outcome.as_str()))
}
