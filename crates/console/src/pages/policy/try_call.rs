//! Trying a call: what would happen to it now, and by which rules. Nothing is recorded.

use govledger_model::{CallTool, ExplainCall, Explanation, Name, PolicyOutcome, RuleMatch};
use serde_json::{Value, json};

use crate::{
    fields::flawed,
    pages::{
        agent_setup, patterns,
        prelude::*,
        rule::{remarks::sentence, terms, usage},
    },
    visit::ROWS,
};

pub(in crate::pages) const PATH: &str = "/console/policy/try";

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let answer = if visit.query.has("tool") { Some(answer(visit).await) } else { None };
    let problem = answer.as_ref().and_then(|answer| answer.as_ref().err()).map(|failure| &*failure.0);
    let form = visit.query_form().flawed_by(problem);
    let (has_agents, agents) = if visit.sees_log() {
        let agents = visit.choices(&[Among::Models]).await?;
        (
            !agents.is_empty(),
            html! { (form.picker("agent_id", "Agent", &agents, "Choose an agent").required()) },
        )
    } else {
        let own = AgentFilter {
            owner_id: Some(visit.me.principal.id),
            kind: Some(Kind::Model),
            ..Default::default()
        };
        let agents = visit.reading.agents(&first(limits::PAGE_ITEMS), &own).await?.items;
        let names = visit.names(&Vec::from_iter(agents.iter().map(|it| it.id))).await?;
        (
            !agents.is_empty(),
            html! { (form.select("agent_id", "Agent", agents.iter().map(|it| (it.id, names.text(it.id.0))))) },
        )
    };
    let body = html! {
        div.narrow {
            @if let Some(Ok(answer)) = &answer { (answer) }
            @if has_agents {
                form.card {
                    div.pair { (agents) (form.text("tool", "Tool").required()) }
                    div.pair {
                        (form.text("resource", "Target (optional)").hint("The path, URL or name that it acts on."))
                        (form.text("commands", "Command (optional)").hint("For a shell: one command, as git push."))
                    }
                    div.pair {
                        (form.amount("amount", &format!("Amount in {} (optional)", visit.settings.currency)))
                        (form.text("arguments", "Arguments (optional)").hint(r#"As JSON: {"to": "kim@example.com"}"#))
                    }
                    @if let Some(problem) = problem { (refusal(&Problem { errors: Vec::new(), ..problem.clone() })) }
                    div.buttons { (primary("Try it")) }
                }
            } @else {
                div.card { p.empty { "There is no agent whose calls you may try." } }
            }
        }
    };
    Ok(View::new("Try a call", "What would happen to it now. Nothing runs, and nothing is recorded.", body))
}

async fn asked(visit: &Visit) -> Result<ExplainCall> {
    let query = &visit.query;
    let agent = visit
        .chosen(query, "agent_id", &[Among::Models])
        .await?
        .ok_or_else(|| flawed("agent_id", Flaw::Required))?;
    let typed = words::tool(query.get("tool").unwrap_or_default());
    let tool: Name = typed.parse().map_err(|_| {
        patterns::refused(
            "tool",
            format!("`{typed}`: a call names one tool, with no space and no `*`, in at most 200 characters."),
        )
    })?;
    let arguments = query.get("arguments").map(serde_json::from_str::<Value>).transpose();
    let arguments =
        arguments.map_err(|error| patterns::refused("arguments", format!("This is not JSON: {error}.")))?;
    let more = json!({"tool": tool, "commands": query.get("commands").map(|it| [it]), "amount": visit.amount_in(query, "amount")?});
    // A null among the arguments is part of the call, and `body_with` would leave it out.
    let ExplainCall { agent_id, call } =
        Fields::default().body_with(&[], json!({"agent_id": agent, "call": more}))?;
    let resource = query.optional("resource")?;
    Ok(ExplainCall { agent_id, call: CallTool { arguments, resource, ..call } })
}

async fn answer(visit: &Visit) -> Result<Markup> {
    let asked = asked(visit).await?;
    let agent = asked.agent_id;
    let explanation = visit.reading.explain_call(asked).await?;
    let names = visit.names(&explanation).await?;
    let Explanation { outcome, detail, amount, approvers, matches, limits, refusal, .. } = &explanation;
    let (tone, headline, cause) = match refusal.as_deref() {
        None if *outcome == PolicyOutcome::Approval => {
            (Tone::Good, "It would go ahead.", Some("An approval covers it already."))
        }
        None => (Tone::Good, "It would go ahead.", None),
        Some("approval_required") => (Tone::Warn, "It would wait for a person.", None),
        Some("policy_denied" | "no_mutation_policy" | "limit_exceeded") => {
            (Tone::Bad, "It would be refused.", None)
        }
        Some(code) => {
            (Tone::Bad, "It would be refused.", Some(words::refused_because(code, None).unwrap_or(code)))
        }
    };
    let mut ordered = Vec::from_iter(matches);
    ordered.sort_by_key(|matched| !matched.decides);
    let entry = |matched: &&RuleMatch| {
        let (tone, part) = match matched.gave_way_to {
            _ if matched.decides => (Tone::Good, "Decides"),
            Some(_) => (Tone::Plain, "Gives way"),
            None => (Tone::Plain, "Matches"),
        };
        html! {
            (terms::summary(visit, &matched.rule, &names, true))
            div.under-rule {
                p { (badge(tone, part)) " " (sentence(&matched.detail)) }
                @for it in limits.iter().filter(|it| Some(it.rule_id) == matched.rule.id) {
                    (usage::meter(visit, html! { "So far" }, &it.limit, it.used, it.resets_at))
                }
            }
        }
    };
    Ok(html! {
        div.notice.(tone) role="status" {
            p { strong { (headline) } @if let Some(cause) = cause { " " (cause) } }
            @if matches!(refusal.as_deref(), Some("delegation_required" | "budget_exceeded")) {
                p { a href=(agent_setup::address(agent)) { "See the agent's permissions" } }
            }
            p { @if cause.is_some() { "By the policy alone: " } (sentence(detail)) }
            @if let Some(amount) = amount { p { "Its amount is " (visit.money(*amount)) "." } }
            @for quorum in approvers { p { "Must approve: " (terms::quorum(quorum, &names)) "." } }
        }
        (card("Rules that match", html! {
            (rows(ordered.iter().take(ROWS).map(entry), "No rule matches this call."))
            @if ordered.len() > ROWS { p.quiet { "And " (words::number((ordered.len() - ROWS) as u64)) " more." } }
        }))
    })
}
