//! An agent's permissions and tokens, and the steps to connect it.

pub(super) mod steps;
pub(super) mod tokens;

use govledger_model::Scope;
use serde_json::json;

use super::{agent, patterns, policy, prelude::*, rule};
use crate::visit::Secret;

pub(super) fn address(agent: PrincipalId) -> String {
    format!("/console/agents/{agent}/setup")
}

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let agent = visit.reading.agent(visit.id()?).await?;
    if agent.kind == Kind::Human {
        return Err(Refusal::NotFound.into());
    }
    let filter = DelegationFilter {
        principal_id: Some(agent.id),
        status: Some(Validity::Active),
        ..Default::default()
    };
    let live = visit.reading.delegations(&first(limits::PAGE_DEFAULT_ITEMS), &filter).await?.items;
    let (tokens, delegations) =
        (tokens::card(visit, &agent).await?, agent::delegations(visit, agent.id).await?);
    let (names, is_active) = (visit.names(&agent.id).await?, agent.status == Status::Active);
    let body = html! {
        div.narrow {
            @if let Some(Secret::Token(token)) = &visit.secret { (tokens::notice(token)) }
            @if !is_active { p.notice.warn { "It is " (agent.status) ", so it can get no permission and no token." } }
            (tokens)
            @if is_active { (steps::card(visit, &agent, &live, false)) }
            (delegations)
            @if is_active && visit.is_owner() { (further_permission(visit, &agent)) }
        }
    };
    Ok(View::new(
        format!("Set up {}", names.text(agent.id.0)),
        html! { span { (names.link(agent.id)) } (agent::badges(&agent)) },
        body,
    ))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    let mut body =
        json!({"principal_id": visit.id::<PrincipalId>()?, "expires_at": fields.day_end("expires_at")?});
    Ok(match fields.action() {
        "token" | "renew" => Command::IssueToken(fields.body_with(&[], body)?),
        "revoke-token" => Command::RevokeToken(fields.required("item")?),
        "revoke-delegation" => Command::RevokeDelegation(fields.required("item")?, fields.body(&["reason"])?),
        "delegate" => {
            let tools = patterns::tools(fields, "scopes")?.into_iter().map(|tool| tool.to_string());
            let rights = Scope::ALL.iter().filter(|scope| fields.has(scope.as_str())).map(Scope::to_string);
            let scopes = Vec::from_iter(tools.chain(rights));
            if scopes.is_empty() {
                return Err(patterns::refused("scopes", "Name a tool, or tick another right."));
            }
            body["scopes"] = json!(scopes);
            body["resources"] = json!(patterns::targets(fields, "resources")?);
            body["budget"] = json!(visit.amount_in(fields, "budget")?);
            Command::CreateDelegation(fields.body_with(&["reason"], body)?)
        }
        _ => return no_such_form(),
    })
}

fn right(scope: Scope) -> &'static str {
    match scope {
        Scope::TaskWrite => "Create and change tasks",
        Scope::RunWrite => "Dispatch tasks, and write to runs",
        Scope::ApprovalRequest => "Ask for approvals",
        Scope::SpendRecord => "Record costs",
        Scope::LedgerRead => "Read the whole ledger",
        Scope::AgentCreate => "Create agents",
        Scope::TokenIssue => "Give out tokens",
        Scope::AgentFlag => "Flag agents",
        Scope::AgentDeprovision => "Record that people have left",
    }
}

fn further_permission(visit: &Visit, agent: &Agent) -> Markup {
    let form = visit.form("delegate");
    let rights = Vec::from_iter(
        Scope::ALL.iter().filter(|scope| agent.kind == Kind::Service || !scope.is_for_services()),
    );
    let controls = html! {
        (form.text("scopes", "Tools").hint("Their names, with commas between. A last * stands for any text: read_*, search"))
        (form.text("resources", "Only on (optional)").hint("Paths, URLs or names, with commas between: docs/*, order/*"))
        div.pair {
            (form.amount("budget", &format!("Budget in {} (optional)", visit.settings.currency))
                .hint("It counts the amounts that calls send, or that a rule reads from an argument."))
            (form.date("expires_at", "Permitted until (optional)").hint("Its last day."))
        }
        details.part open[rights.iter().any(|scope| form.value(scope.as_str()).is_some())] {
            summary { "Other rights" span.quiet { " · in the ledger itself" } }
            div { @for scope in &rights { (form.checkbox(scope.as_str(), right(**scope), "yes")) } }
        }
        (form.reason())
    };
    let body = html! {
        p.quiet { "Permissions add up: the bounds of one do not hold for another. A call also needs a rule of the policy." }
        p.links {
            @if agent.kind == Kind::Model {
                a href={ (policy::try_call::PATH) "?agent_id=" (agent.id) } { "Try a call" }
                a href={ (rule::NEW_PATH) "?agent_id=" (agent.id) } { "Add a rule for it" }
            }
        }
        (form.drawer("Give a further permission", controls, primary("Give the permission")))
    };
    card("More permissions", body)
}
