//! The policy: its rules in words, and the agents that are only observed.

pub(crate) mod observed;
pub(crate) mod try_call;

use super::{
    prelude::*,
    rule::{self, remarks::Remarks, terms, usage},
};
use crate::visit::ROWS;

pub(crate) use self::observed::act;

pub(super) const PATH: &str = "/console/policy";

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let policy = visit.reading.policy().await?;
    let (rules, observed) = (rules(visit, &policy).await?, observed::list(visit, &policy).await?);
    let lead = html! {
        span { "Which tools agents may use, and when a person must approve. This is revision " (policy.revision) "." }
        div.buttons {
            @if visit.sees_log() || visit.reading.rules()?.state.agents.owned_by(visit.me.principal.id).next().is_some() {
                a.button href=(try_call::PATH) { "Try a call" }
            }
            @if visit.is_owner() { a.button.primary href=(rule::NEW_PATH) { "Add a rule" } }
        }
    };
    Ok(View::new("Policy", lead, html! { div.columns { div { (rules) } div { (precedence()) (observed) } } }))
}

/// The rows that the query's `cursor` asks for, and the cursor of the next page.
fn page_of<'a, T>(visit: &Visit, cursor: &str, all: &'a [T]) -> Result<(&'a [T], Option<String>)> {
    let start = visit.query.optional(cursor)?.unwrap_or(0).min(all.len());
    let end = all.len().min(start + ROWS);
    Ok((&all[start..end], (end < all.len()).then(|| end.to_string())))
}

async fn rules(visit: &Visit, policy: &Policy) -> Result<Markup> {
    let sought = visit.query.get("q").map(str::to_lowercase);
    let is_sought = |rule: &&PolicyRule| {
        let mut texts =
            [rule.name.as_deref(), Some(&rule.action), rule.resource.as_deref()].into_iter().flatten();
        sought.as_ref().is_none_or(|sought| texts.any(|text| text.to_lowercase().contains(sought)))
    };
    // Newest first, so that a rule that was just added is in sight.
    let found: Vec<_> = policy.rules.iter().rev().filter(is_sought).collect();
    let (page, next) = page_of(visit, "cursor", &found)?;
    let (names, form) = (visit.names(&page).await?, visit.query_form());
    let remarks = Remarks::on(visit, page.iter().filter_map(|rule| rule.id).collect()).await?.for_a_list();
    let mut entries = Vec::new();
    for rule in page {
        let usage = usage::meters(visit, rule, 1).await?;
        entries.push(html! { (terms::summary(visit, rule, &names, true)) div.under-rule { (remarks.of(rule.id)) (usage) } });
    }
    let body = html! {
        @if policy.rules.len() > ROWS || sought.is_some() {
            form.filters role="search" { (form.search("Name, tool or target")) (plain("Search")) }
            p.quiet { (words::count(found.len(), "rule")) ", newest first" }
        }
        (rows(entries, if sought.is_some() { "No rule matches." } else { "There are no rules." }))
        (visit.pager("cursor", &next))
        @if policy.partial { p.hint { "Rules for agents that you do not see are left out." } }
    };
    Ok(card("Rules", body))
}

fn precedence() -> Markup {
    let body = html! {
        p { "The strictest rule that matches a call wins, whatever their order. A call that no rule permits is refused." }
        p.quiet {
            "A rule gives way only to a narrower one: one whose tools, targets, conditions and agents all lie "
            "within its own. A final rule gives way to none."
        }
    };
    card("Which rule decides", body)
}
