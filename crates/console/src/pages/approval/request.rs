//! What a request asks for, and why it waits.

use govledger_model::Presentation;
use serde_json::{Value, json};

use crate::pages::{approvals, prelude::*, rule::terms};

pub(super) fn contents(visit: &Visit, approval: &Approval, names: &Names, sees_requester: bool) -> Markup {
    html! {
        h2.request {
            @if sees_requester { (names.link(approval.requested_by)) } @else { (names.of(approval.requested_by)) }
            " " (approvals::asks(approval)) " " code { (exact(words::tool(&approval.action_type))) }
        }
        @if let Some(amount) = approvals::amount(visit, approval) { p.sum { (amount) } }
        @match approval.presentation.as_ref().and_then(Text::shown) {
            Some(presentation) => (presented(presentation)),
            None => p.notice.warn { "What exactly was asked has been erased." },
        }
        dl.facts {
            @if approval.risk_domain.is_some() && approval.class.is_none() { (fact("Area", shown(&approval.risk_domain))) }
            (fact("Asked", html! { (moment(approval.requested_at)) }))
            @if approvals::is_open(approval) { (fact("Expires", visit.relative(approval.expires_at))) }
        }
    }
}

fn presented(presentation: &Presentation) -> Markup {
    let list = |names: &Option<Vec<_>>| names.as_ref().filter(|it| !it.is_empty()).map(|it| json!(it));
    let parts = [
        ("On", presentation.resource.clone()),
        ("On each of these", list(&presentation.resources)),
        ("Running these commands", list(&presentation.commands)),
        ("It may also reach", list(&presentation.mentions)),
        ("With exactly this", presentation.arguments.clone()),
        // Last, so that what will happen is read before what the model says of it.
        (
            "In the model's own words, which nothing has checked",
            presentation.note.as_ref().map(|it| json!(it)),
        ),
    ];
    let parts: Vec<(_, Value)> = parts.into_iter().filter_map(|(title, it)| Some((title, it?))).collect();
    let touches_none = presentation.resources.as_ref().is_some_and(Vec::is_empty)
        && presentation.resource.is_none()
        && presentation.commands.iter().flatten().next().is_none();
    html! {
        @if presentation.amount_from_arguments { p.hint { "The policy read this amount from the arguments." } }
        @if presentation.opaque {
            p.notice.warn {
                strong { "The agent's runtime could not read this call whole. " }
                "It may reach more than is listed here."
            }
        }
        @if parts.iter().any(|(_, value)| hides_characters(value)) {
            p.notice.warn {
                strong { "This request holds hidden characters. " }
                "They can make text look like something else, so each is shown as a marked code."
            }
        }
        @if touches_none { p.quiet { "The call says that it touches no resource." } }
        @for (title, value) in &parts { h3 { (title) } div.quoted { (exact_json(value)) } }
    }
}

/// `rules` are those of the approval's that still exist, and that the reader may see.
pub(super) fn paused_by(visit: &Visit, approval: &Approval, rules: &[PolicyRule], names: &Names) -> Markup {
    let unshown = approval.rule_ids.len() - rules.len();
    let unshown = (unshown > 0).then(|| {
        let title = html! { span.quiet { (words::count(unshown, "rule")) " that you cannot see" } };
        row(title, "Removed since, or only for an agent that is not yours to see", "")
    });
    let shown = rules.iter().map(|rule| terms::summary(visit, rule, names, visit.is_owner()));
    let body = html! {
        (rows(shown.chain(unshown), ""))
        @if approval.rule_ids.len() == limits::NAMED_RULES {
            p.hint { "A request names only its first " (limits::NAMED_RULES) " rules." }
        }
        @if !approvals::is_open(approval) { p.hint { "Rules are shown as they stand now." } }
    };
    html! { @if !approval.rule_ids.is_empty() { (card("Paused by", body)) } }
}
