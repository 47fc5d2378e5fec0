//! A rule in words: every member of it, in one row.

use govledger_model::{Approvers, Beyond, Condition, Limit, Quorum};
use govledger_policy::{limit_in_words, own_mode, quorum_in_words};

use crate::pages::{approvals, prelude::*};

/// With `leads_to_editor`, the row is a link.
pub(crate) fn summary(visit: &Visit, rule: &PolicyRule, names: &Names, leads_to_editor: bool) -> Markup {
    // Without `..`, so that a new member cannot stay unshown.
    let PolicyRule {
        id,
        version: _,
        name,
        action,
        class,
        mode: _,
        agent_id,
        resource,
        when,
        is_final,
        amount_from,
        approval_above,
        limits,
        approvers,
        risk_level,
        required_authority,
    } = rule;
    let title = html! {
        @if let Some(name) = name { strong { (exact(name)) } " " }
        code { (exact(words::tool(action))) }
    };
    let mode = own_mode(rule);
    let terms = html! {
        (words::class(*class))
        @if let Some(agent) = agent_id { " · only for " (names.of(*agent)) }
        @if let Some(resource) = resource { " · only on " code { (exact(resource)) } }
        @for it in when.iter().flatten() { " · only if " (condition(it)) }
        @if let Some(argument) = amount_from { " · the amount is " code { (exact(argument)) } }
        @if let Some(amount) = approval_above.filter(|_| mode != Mode::Allow) {
            " · a threshold of " (visit.money(amount)) ", which changes nothing"
        }
        @for it in limits.iter().flatten() { " · " (limit(visit, it)) }
        @if approvers.is_some() || required_authority.is_some() {
            " · decided by " (quorum(&quorum_of(approvers.clone().unwrap_or_default(), *required_authority), names))
        }
    };
    let outcome = html! {
        @if let Some(level) = risk_level { (approvals::risk(*level)) }
        @if *is_final == Some(true) { (badge(Tone::Plain, "Final")) }
        @match (mode, approval_above) {
            (Mode::Allow, None) => (badge(Tone::Good, "Allowed")),
            (Mode::Allow, Some(amount)) => (badge(Tone::Warn, html! { "Approval above " (visit.money(*amount)) })),
            (Mode::Approval, _) => (badge(Tone::Warn, "Needs approval")),
            (Mode::Deny, _) => (badge(Tone::Bad, "Forbidden")),
        }
    };
    match id.filter(|_| leads_to_editor) {
        Some(id) => row_to(super::address(id), title, terms, outcome),
        None => row(title, terms, outcome),
    }
}

/// As "2 members of Finance".
pub(crate) fn quorum(quorum: &Quorum, names: &Names) -> Markup {
    let name =
        |group| if names.has(group) { names.text(group) } else { "a group that you cannot see".to_owned() };
    exact(&quorum_in_words(quorum, &name))
}

fn quorum_of(approvers: Approvers, reserved_to: Option<Authority>) -> Quorum {
    let Approvers { group_id, accountable_owner, count, signed } = approvers;
    Quorum {
        signed: signed == Some(true),
        group_id,
        accountable_owner: accountable_owner == Some(true),
        count: count.unwrap_or(1),
        ..Quorum::of_one(reserved_to)
    }
}

fn condition(condition: &Condition) -> Markup {
    let Condition { argument, equals, r#in, matches, at_least, at_most, domains } = condition;
    html! {
        code { (exact(argument)) }
        @if let Some(value) = equals { " is " (exact_json(value)) }
        @for (index, value) in r#in.iter().flatten().enumerate() {
            (if index == 0 { " is " } else { " or " }) (exact_json(value))
        }
        @if let Some(pattern) = matches { " matches " code { (exact(pattern)) } }
        @if let Some(bound) = at_least { " is at least " (bound) }
        @if let Some(bound) = at_most { " is at most " (bound) }
        @for (index, domain) in domains.iter().flatten().enumerate() {
            (if index == 0 { " is at " } else { " or " }) code { (exact(domain)) }
        }
    }
}

fn limit(visit: &Visit, limit: &Limit) -> Markup {
    html! {
        (if limit.beyond == Some(Beyond::Approval) { "approval beyond " } else { "at most " })
        (limit_in_words(limit, &visit.settings.currency))
    }
}
