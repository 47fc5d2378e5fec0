//! The overview: what needs this person now, what has been going on, and the emergency stop.

mod attention;

use govledger_ledger::Attention;
use govledger_log::SignedCheckpoint;

use super::{calls, prelude::*};
use crate::fields::DAY_SECONDS;

const CALLS: usize = 5;

/// The chart's spans: a name, a label, the seconds of a bar, and the number of bars.
const SPANS: [(&str, &str, u64, u64); 3] =
    [("hour", "Hour", 120, 30), ("day", "Day", 3_600, 24), ("month", "Month", DAY_SECONDS, 30)];

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let attention = visit.reading.attention(attention::FEW).await?;
    let needs = attention::list(visit, &attention).await?;
    let (chart, log) =
        if visit.sees_log() { (chart(visit).await?, log(visit).await?) } else { Default::default() };
    let calls = calls::list(visit, None, CALLS).await?;
    let pending = visit.overview.map_or(0, |overview| overview.pending_approvals);
    let figure = |address: &str, count: usize, label: &str| {
        html! { a.figure href=(address) { strong { (words::number(count as u64)) } span { (label) } } }
    };
    let figures = html! {
        div.figures {
            (figure("/console/approvals", pending, "Awaiting approval"))
            (figure("/console/agents", attention.models, "AI agents"))
            (figure("/console/agents?show=suspended", attention.suspended, "Suspended"))
        }
    };
    let body = html! {
        (region("figures", figures))
        div.columns {
            div {
                (region("attention", card("Needs attention", needs)))
                (region("calls", html! { @if attention.models > 0 { (card("Latest calls", calls)) } }))
            }
            div {
                (region("stop", html! { @if visit.is_owner_or_admin() { (emergency_stop(visit, &attention)) } }))
                (region("chart", chart))
                (region("log", log))
            }
        }
    };
    Ok(View::new("Overview", "", body).following(Follows::Calls))
}

pub(crate) async fn act(_: &Visit, fields: &Fields) -> Result<Command> {
    match fields.action() {
        "stop" => Ok(Command::FlagAll(fields.body(&["reason"])?)),
        "end-stop" => Ok(Command::LiftAll(fields.body(&["reason"])?)),
        _ => no_such_form(),
    }
}

async fn chart(visit: &Visit) -> Result<Markup> {
    let age_seconds = visit.now.seconds().saturating_sub(visit.me.company.created_at.seconds());
    let asked = SPANS.into_iter().find(|(name, ..)| visit.query.get("span") == Some(name));
    let fitting = || SPANS.into_iter().find(|(.., seconds, bars)| age_seconds < seconds * (bars - 1));
    let (name, _, seconds, bars) = asked.or_else(fitting).unwrap_or(SPANS[2]);
    let stretches = visit.reading.volume(seconds, bars).await?;
    Ok(html! {
        section.card {
            div.card-heading { h2 { "Calls" } (visit.tabs("span", name, SPANS.map(|(name, label, ..)| (name, label)))) }
            (chart::calls(&stretches))
        }
    })
}

async fn log(visit: &Visit) -> Result<Markup> {
    let (note, witnessed) = (visit.reading.checkpoint().await?, visit.reading.witnessed().await?);
    let signed = SignedCheckpoint::parse(note.as_bytes()).map_err(govledger_ledger::Error::from)?;
    let latest = signed.unverified();
    let body = html! {
        dl.facts.stacked {
            (fact("Latest checkpoint", html! { "Signed, over " (words::count(latest.size as usize, "event")) }))
            (fact("Fingerprint", html! { code title=(latest.root) { (format!("{:.24}…", latest.root.to_string())) } }))
            (fact("Witness", html! {
                @if let Some(witnessed) = &witnessed {
                    @let behind = latest.size.saturating_sub(witnessed.unverified().size);
                    (exact(&cosigners(witnessed))) " "
                    @if behind == 0 {
                        (badge(Tone::Good, "Up to date"))
                    } @else {
                        (badge(Tone::Warn, html! { (words::count(behind as usize, "event")) " behind" }))
                    }
                } @else {
                    "None has signed"
                    p.hint { "A witness is an outside party that confirms that this log only ever grows." }
                }
            }))
        }
        details.more { summary { "Show the signed checkpoint" } pre { (note) } }
    };
    Ok(card("The log", body))
}

/// The names on a note's signature lines, other than the log's own. The server checked each before it kept it.
fn cosigners(checkpoint: &SignedCheckpoint) -> String {
    let note = checkpoint.to_string();
    let signers = note.lines().filter_map(|line| line.strip_prefix("— ")?.split(' ').next());
    signers.filter(|name| *name != checkpoint.unverified().origin).collect::<Vec<_>>().join(", ")
}

fn emergency_stop(visit: &Visit, attention: &Attention) -> Markup {
    let form = visit.form("stop");
    let (stopped_at, unflagged) = (visit.me.company.emergency_stop_at, attention.models - attention.flagged);
    let button = danger(&format!("Stop {} now", words::count(attention.models, "agent")));
    let body = html! {
        @if let Some(at) = stopped_at {
            p.notice.bad { strong { "All AI agents were stopped " (visit.relative(at)) ". " } "New ones are stopped too."
                @if unflagged > 0 { " An owner has let " (words::count(unflagged, "agent")) " work again since." }
                @if !visit.is_owner() { " Only an owner can end the stop." }
            }
            @if visit.is_owner() {
                @let end = visit.form("end-stop");
                @let hint = "An agent that was flagged for another reason stays suspended.";
                (end.drawer("End the stop", html! { (end.reason().hint(hint)) }, primary("Let them work again")))
            }
        } @else {
            p.quiet { "Flags every AI agent at once, and each new one, until an owner ends the stop." }
        }
        @if stopped_at.is_none() || unflagged > 0 {
            div.alarming { (form.drawer("Stop all agents", html! { (form.reason()) }, button)) }
        }
    };
    html! { section.card.brief.foremost { h2 { "Emergency stop" } (body) } }
}
