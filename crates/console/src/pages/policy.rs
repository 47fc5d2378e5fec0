//! The policy: its rules in words, and the agents that are only observed.

use govledger_model::SetPolicy;

use super::{
    prelude::*,
    rule::{self, terms},
};
use crate::{fields::flawed, visit::ROWS};

pub(super) const PATH: &str = "/console/policy";

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let policy = visit.reading.policy().await?;
    let (rules, observed) = (rules(visit, &policy).await?, observed(visit, &policy).await?);
    let lead = html! {
        span { "Which tools agents may use, and when a person must approve. This is revision " (policy.revision) "." }
        @if visit.is_owner() { a.button.primary href=(rule::NEW_PATH) { "Add a rule" } }
    };
    Ok(View::new("Policy", lead, html! { div.columns { div { (rules) } div { (precedence()) (observed) } } }))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    // The form must name the revision that it showed, or it could undo a change that its sender never saw.
    fields.required::<u64>("version")?;
    let Policy { rules, observe_agent_ids: mut observed, .. } = visit.reading.policy().await?;
    let agent: PrincipalId = match fields.action() {
        "observe" => visit
            .chosen(fields, "agent_id", &[Among::Models])
            .await?
            .ok_or_else(|| flawed("agent_id", Flaw::Required))?
            .into(),
        "enforce" => fields.required("item")?,
        _ => return no_such_form(),
    };
    observed.retain(|other| *other != agent);
    observed.extend((fields.action() == "observe").then_some(agent));
    Ok(Command::SetPolicy(SetPolicy { rules, observe_agent_ids: Some(observed) }))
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
    let entries = page.iter().map(|rule| terms::summary(visit, rule, &names, visit.is_owner()));
    let body = html! {
        @if policy.rules.len() > ROWS || sought.is_some() {
            form.filters role="search" { (form.search("Name, tool or target")) (plain("Search")) }
            p.quiet { (words::count(found.len(), "rule")) ", newest first" }
        }
        (rows(entries, if sought.is_some() { "No rule matches." } else { "There are no rules." }))
        (visit.pager("cursor", &next))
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

async fn observed(visit: &Visit, policy: &Policy) -> Result<Markup> {
    let (page, next) = page_of(visit, "observed", &policy.observe_agent_ids)?;
    let names = visit.names(&page).await?;
    let agents = if visit.is_owner() { visit.choices(&[Among::Models]).await? } else { Choices::default() };
    let entry = |agent: &PrincipalId| {
        let form = visit.form_for("enforce", *agent);
        let controls =
            html! { (form.version(policy.revision)) p { "Its calls that no rule permits will be refused." } };
        html! {
            (row(html! { strong { (names.link(*agent)) } }, "", ""))
            @if visit.is_owner() { (form.drawer("Stop observing", controls, primary("Enforce the policy"))) }
        }
    };
    let form = visit.form("observe");
    let controls = html! { (form.version(policy.revision)) (form.picker("agent_id", "Agent", &agents, "Choose an agent").required()) };
    let body = html! {
        p.quiet { "For these, a call that no rule permits or forbids goes ahead and is only noted. It shows which rules a new agent needs." }
        (rows(page.iter().map(entry), "No agent is observed."))
        (visit.pager("observed", &next))
        @if !agents.is_empty() { (form.drawer("Observe an agent", controls, primary("Observe it"))) }
    };
    Ok(card("Observed agents", body))
}
