//! Adding an agent, with its rules, its permission and its token, in one command.

mod request;

use govledger_model::AgentSetup;

use super::{agent, agent_setup, policy, prelude::*, rule};
use crate::visit::{ROWS, Secret};

const CODING: &str = "coding";

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let is_coding = visit.query.get("kind") == Some(CODING);
    if let Some(Secret::NewAgent(setup)) = &visit.secret {
        return made(visit, setup, is_coding).await;
    }
    if !visit.is_owner() {
        return Ok(View::new("Add an agent", "Only an owner can give an agent its permissions.", html! {}));
    }
    let people = visit.choices(&[Among::People]).await?.without(visit.me.principal.id);
    let form = visit.form(if is_coding { CODING } else { "tools" });
    let controls = html! {
        // Only a form that is sent again leads there. The first answer is the page with the token.
        (form.then("/console/agents"))
        div.pair {
            (form.text("name", "Name").required())
            (form.picker("owner_id", "Who answers for it", &people, "You"))
        }
        @if is_coding { (folders(&form)) } @else { (tools(visit, &form)) }
    };
    let body = html! {
        div.narrow {
            (visit.tabs("kind", if is_coding { CODING } else { "tools" }, [("tools", "With tools that I name"), (CODING, "A coding agent")]))
            div.card { (form.render(controls, primary("Add the agent"))) }
        }
    };
    Ok(View::new(
        "Add an agent",
        "It gets its permissions and a token. The steps to connect it come next.",
        body,
    ))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    let terms = match fields.action() {
        "tools" => request::for_tools(visit, fields)?,
        CODING => request::for_coding(fields)?,
        _ => return no_such_form(),
    };
    Ok(Command::SetUpAgent(request::with_agent(visit, fields, terms).await?))
}

fn tools(visit: &Visit, form: &Form<'_>) -> Markup {
    let others = [
        ("", "It may use no others"),
        ("policy", "The policy decides"),
        ("observe", "Observe: they go ahead unless a rule stops them"),
    ];
    let is_limited =
        ["resources", "budget", "amounts", "sends_amounts"].iter().any(|name| form.value(name).is_some());
    html! {
        (form.text("allow", "Tools that it may use freely").hint("Their names, with commas between. A last * stands for any text: read_*, search"))
        (form.text("ask", "Tools that need a person's approval").hint("Such as send_email, refund"))
        (form.select("others", "All other tools", others).hint("If you do not know its tools yet, observe it. Policy then lists the rules that it needs."))
        details.part open[is_limited] {
            summary { "Bounds" span.quiet { " · where it may act, and what it may spend" } }
            div {
                (form.text("resources", "Only on (optional)").hint("Paths, URLs or names, with commas between: docs/*, order/*"))
                div.pair {
                    (form.amount("budget", &format!("Budget in {} (optional)", visit.settings.currency)).hint("For all its calls together."))
                    (form.text("amounts", "Arguments that hold an amount").hint("As refund=cents. They must count in the currency's smallest unit."))
                }
                (form.checkbox("sends_amounts", "It sends the amount of each call itself", "yes"))
            }
        }
    }
}

fn folders(form: &Form<'_>) -> Markup {
    html! {
        p.quiet {
            "For Claude Code, Codex or Gemini CLI. It may read, edit, build and test in one project. It asks the person who "
            "answers for it before anything else, and is denied secret files. That guards against mistakes, and is no sandbox."
        }
        (form.text("project", "The project's folder").standing_for("rules").required().hint("On the agent's machine, as pwd -P prints it there: /home/kim/shop"))
        (form.text("home", "The home folder").required().hint("Of the user who runs the agent: /home/kim. Its .config/govledger is denied."))
    }
}

async fn made(visit: &Visit, setup: &AgentSetup, is_coding: bool) -> Result<View> {
    let AgentSetup { agent, delegation, token, rule_ids, rules_left_out, scopes_without_rule } = setup;
    let policy = visit.reading.policy().await?;
    let rules = Vec::from_iter(policy.rules.iter().filter(|rule| rule.agent_id == Some(agent.id)));
    let (names, is_observed) =
        (visit.names(&(agent.id, &rules)).await?, policy.observe_agent_ids.contains(&agent.id));
    let mut causes = Vec::from_iter(rules_left_out.iter().map(|finding| &finding.detail));
    causes.sort();
    let patterns = |patterns: &[Pattern]| html! { @for pattern in patterns { " " code { (exact(words::tool(pattern))) } } };
    let rights = html! {
        p {
            "It may call" (patterns(&delegation.scopes))
            @if let Some(resources) = &delegation.resources { ", only on" (patterns(resources)) }
            @if let Some(budget) = delegation.budget { ", for at most " (visit.money(budget)) }
            ", as far as the policy permits."
        }
        @if rules.len() > ROWS {
            p { "It has " (words::count(rule_ids.len(), "rule")) " of its own." }
        } @else if !rules.is_empty() {
            (rows(rules.iter().map(|rule| rule::terms::summary(visit, rule, &names, false)), ""))
        }
        @for same in causes.chunk_by(|one, other| one == other).take(ROWS) {
            p.notice.warn { "Left out " (words::count(same.len(), "rule")) ": " (rule::remarks::sentence(same[0])) }
        }
        @if is_observed {
            p.notice { "It is observed: a call that no rule permits or forbids goes ahead, and is noted." }
        } @else if !scopes_without_rule.is_empty() {
            p.notice.warn { "No rule covers all of" (patterns(scopes_without_rule)) ". A call without a rule is refused." }
        }
        p.links {
            a href=(agent::address(agent.id)) { "Its page" }
            a href=(agent_setup::address(agent.id)) { "Its permissions and tokens" }
            a href={ (policy::try_call::PATH) "?agent_id=" (agent.id) } { "Try a call" }
            @if is_observed { a href=(policy::observed::address(agent.id)) { "What it needs" } }
        }
    };
    let body = html! {
        div.narrow {
            @if let Some(secret) = &token.token { (agent_setup::tokens::notice(secret)) }
            @if agent.suspended { p.notice.warn { "It is suspended, so its calls are refused for now. Its page says why." } }
            (agent_setup::steps::card(visit, agent, std::slice::from_ref(delegation), is_coding))
            (card("What it may do", rights))
        }
    };
    Ok(View::new(
        format!("{} is added", names.text(agent.id.0)),
        html! { span { "Its token ends " (visit.relative(token.expires_at)) "." } },
        body,
    ))
}
