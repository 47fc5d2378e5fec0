//! Observed agents: starting and stopping, and the rules that one of them still needs.

use govledger_ledger::Suggestion;
use govledger_model::SetPolicy;

use super::page_of;
use crate::{
    fields::flawed,
    pages::{prelude::*, rule},
};

const MEANING: &str = "A call of an observed agent that no rule permits or forbids goes ahead, and is noted.";

pub(in crate::pages) fn address(agent: PrincipalId) -> String {
    format!("/console/policy/observed/{agent}")
}

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let agent = visit.reading.agent(visit.id()?).await?;
    let (policy, calls) = (visit.reading.policy().await?, visit.reading.observed_calls(agent.id).await?);
    let (is_observed, names) = (policy.observe_agent_ids.contains(&agent.id), visit.names(&agent.id).await?);
    let mut suggestions = Vec::from_iter(&calls.suggestions);
    suggestions.sort_by_key(|it| std::cmp::Reverse(it.evidence.calls));
    let (page, next) = page_of(visit, "cursor", &suggestions)?;
    let needs = html! {
        p.quiet { "These calls went ahead only because it was observed, and no rule permits them yet." }
        @if let Some(from) = calls.only_from { p.notice.warn { "This covers only a part: its calls since " (moment(from)) "." } }
        @if let Some(until) = calls.only_until { p.notice.warn { "This covers only a part: its calls before " (moment(until)) "." } }
        (rows(page.iter().map(|it| need(visit, agent.id, it)), "None of its calls lacks a rule."))
        (visit.pager("cursor", &next))
        @if calls.left_out > 0 {
            p.hint { "Left out: " (words::count(calls.left_out as usize, "call")) " whose text is erased or masked, or beyond 1,000 tools." }
        }
    };
    let start = visit.form("observe");
    let standing = html! {
        p { (if is_observed { "It is observed. " } else { "It is not observed, so a call that no rule permits is refused. " }) span.quiet { (MEANING) } }
        @if visit.is_owner() && is_observed {
            (stop(visit, &policy, agent.id))
        } @else if visit.is_owner() && agent.kind == Kind::Model && agent.status == Status::Active {
            (start.render(html! { (start.version(policy.revision)) (start.hidden("agent_id", agent.id)) }, plain("Observe it")))
        }
    };
    let body = html! { div.narrow { (card("Tools without a rule", needs)) (card("Observation", standing)) } };
    Ok(View::new(format!("What {} needs", names.text(agent.id.0)), names.link(agent.id), body))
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

fn need(
    visit: &Visit,
    agent: PrincipalId,
    Suggestion { tool, evidence, rule: draft, remark }: &Suggestion,
) -> Markup {
    let title = html! { code { (exact(tool)) } " " (words::count(evidence.calls as usize, "call")) };
    let detail = html! {
        div {
            "Last called " (visit.relative(evidence.last_at))
            @for (index, name) in evidence.examples.iter().enumerate() { (if index == 0 { " · for example on " } else { ", " }) code { (exact(name)) } }
        }
        div { (rule::remarks::sentence(remark)) }
    };
    let link = html! {
        @if let Some(draft) = draft.as_ref().filter(|_| visit.is_owner()) {
            a.button href=(rule::address_of_draft(visit, draft, agent)) { "Write a rule" span.unseen { " for " (exact(tool)) } }
        }
    };
    row(title, detail, link)
}

fn stop(visit: &Visit, policy: &Policy, agent: PrincipalId) -> Markup {
    let form = visit.form_for("enforce", agent);
    let controls =
        html! { (form.version(policy.revision)) p { "Its calls that no rule permits will be refused." } };
    form.drawer("Stop observing", controls, primary("Enforce the policy"))
}

/// The card on the page of the policy.
pub(super) async fn list(visit: &Visit, policy: &Policy) -> Result<Markup> {
    let (page, next) = page_of(visit, "observed", &policy.observe_agent_ids)?;
    let names = visit.names(&page).await?;
    let agents = if visit.is_owner() { visit.choices(&[Among::Models]).await? } else { Choices::default() };
    let agents = policy.observe_agent_ids.iter().fold(agents, |agents, observed| agents.without(*observed));
    let entry = |agent: &PrincipalId| {
        let needs = html! { @if visit.sees_log() { a href=(address(*agent)) { "What it needs" } } };
        html! {
            (row(html! { strong { (names.link(*agent)) } }, needs, ""))
            @if visit.is_owner() { (stop(visit, policy, *agent)) }
        }
    };
    let form = visit.form("observe");
    let controls = html! { (form.version(policy.revision)) (form.picker("agent_id", "Agent", &agents, "Choose an agent").required()) };
    let body = html! {
        p.quiet { (MEANING) " That shows which rules a new agent needs." }
        (rows(page.iter().map(entry), if visit.sees_log() { "No agent is observed." } else { "None that you can see." }))
        (visit.pager("observed", &next))
        @if !agents.is_empty() { (form.drawer("Observe an agent", controls, primary("Observe it"))) }
    };
    Ok(card("Observed agents", body))
}
