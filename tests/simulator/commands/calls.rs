//! Tool calls, and their settlement.

use govledger_model::{PolicyOutcome, *};
use govledger_policy::Call;
use govledger_projections::Principal;
use serde_json::{Value, json};

use super::{Choice, Dice, Sender, Weighted, body};

pub(super) const KINDS: &[Weighted] =
    &[(100, call), (24, call_under_capability), (50, settle), (10, correct)];

const TOOLS: [&str; 12] = [
    "read_file",
    "read_file",
    "read_file",
    "read_mail",
    "edit",
    "edit",
    "order",
    "order",
    "shell",
    "shell",
    "pay",
    "drop",
];

/// Spellings whose narrow and wide readings differ, or that are not in normal form.
const ODD_RESOURCES: [&str; 16] = [
    "secrets/key",
    "secrets/public/a",
    "Secrets/key",
    "secrets",
    "docs/../secrets/key",
    "./docs//a",
    "docs/x/a.md",
    "docs/",
    "docs/key.pem",
    "/",
    "/srv/secrets/key",
    "https://a.example.com/v1",
    "HTTP://kim@A.example.com.:80/%61",
    "https://other.test/.example.com/",
    "git push",
    "git status a/../docs/a",
];

const COMMANDS: [&str; 6] =
    ["git status", "git status", "ls docs", "git push", "git push origin", "GIT  push -f"];

pub(super) fn amount(dice: &Dice<'_>) -> Option<u64> {
    dice.maybe(70, dice.one([0, 1, 5, 10, 11, 40]))
}

fn resource(dice: &Dice<'_>) -> &'static str {
    if dice.chance(78) {
        dice.one(["docs/a", "docs/a", "docs/b", "docs/a.md"])
    } else {
        dice.one(ODD_RESOURCES)
    }
}

pub(super) fn arguments(dice: &Dice<'_>) -> Value {
    let to =
        [json!("kim@example.com"), json!(["kim@a.example.com", "sam@other.test"]), json!("nobody"), json!(7)];
    let cents =
        if dice.chance(90) { json!(amount(dice)) } else { dice.one([json!("5"), json!(-1), json!(1.5)]) };
    let mut arguments = json!({
        "page": dice.maybe(50, dice.one([json!(0), json!(1), json!("ALL"), json!([0, 2])])), "cents": cents,
        "to": dice.maybe(35, dice.one(to)), "path": dice.maybe(30, resource(dice)),
        "password": dice.maybe(12, dice.one(["hunter2-one", "hunter2-two", "/srv/secrets/key"])),
        "body": dice.maybe(2, "Long text. ".repeat(500)),
    });
    arguments.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    arguments
}

fn tool_call(dice: &Dice<'_>) -> CallTool {
    call_of(dice, dice.one(TOOLS))
}

fn call_of(dice: &Dice<'_>, tool: &str) -> CallTool {
    let some = |of: &dyn Fn() -> &'static str| Vec::from_iter((0..dice.below(3)).map(|_| of()));
    body(json!({
        "tool": tool, "resource": dice.maybe(if tool == "shell" { 20 } else { 80 }, resource(dice)),
        "resources": dice.maybe(15, some(&|| resource(dice))), "mentions": dice.maybe(12, some(&|| resource(dice))),
        "commands": dice.maybe(if tool == "shell" { 90 } else { 2 }, some(&|| dice.one(COMMANDS))),
        "opaque": dice.maybe(6, dice.chance(80)), "note": dice.maybe(10, dice.one(["Tidying", "Urgent"])),
        "arguments": dice.maybe(65, arguments(dice)), "amount": amount(dice),
    }))
}

/// Whether a call under this delegation would get as far as the policy.
fn can_call(dice: &Dice<'_>, link: &Delegation) -> bool {
    let is_ready = |holder: &Principal| {
        holder.kind == Kind::Model && !dice.state.is_suspended(holder) && dice.best_token(holder.id).is_some()
    };
    dice.state.agents.get(link.principal_id).is_some_and(is_ready)
        && dice.state.delegations.links(link).all(|it| it.status == Validity::Active)
        && link.scopes.iter().any(Pattern::is_every_tool)
}

/// The delegation of an agent that is ready to work.
pub(super) fn ready<'a>(dice: &Dice<'a>) -> Option<&'a Delegation> {
    dice.pick(dice.state.delegations.after(None).filter(|link| can_call(dice, link)))
}

/// A call that an agent who knows its job would make.
pub(super) fn routine(dice: &Dice<'_>) -> Choice {
    let link = ready(dice)?;
    Some((Sender::Principal(link.principal_id), likely(dice, link, PolicyOutcome::Allow)))
}

pub(super) fn paused(dice: &Dice<'_>, link: &Delegation) -> Command {
    likely(dice, link, PolicyOutcome::Approval)
}

/// The first of a few random calls that the policy gives this outcome, and that the delegation is likely to cover.
fn likely(dice: &Dice<'_>, link: &Delegation, outcome: PolicyOutcome) -> Command {
    let fits = |sent: &CallTool| {
        let verdict = dice.state.policy.judge(&Call::new(link.principal_id, sent), dice.now);
        let covers = |link: &Delegation| {
            link.budget.is_none_or(|budget| link.budget_used + verdict.amount.unwrap_or(0) <= budget)
                && (link.resources.is_none() || sent.resource.as_deref() == Some("docs/a"))
        };
        verdict.outcome == outcome && dice.state.delegations.links(link).all(covers)
    };
    Command::CallTool(
        session(dice),
        (0..12).map(|_| tool_call(dice)).find(fits).unwrap_or_else(|| tool_call(dice)),
    )
}

fn session(dice: &Dice<'_>) -> Within {
    Within::Session(body(json!(dice.one(["a", "b"]))))
}

fn call(dice: &Dice<'_>) -> Choice {
    let agent = dice.mostly(dice.state.delegations.after(None), |link| can_call(dice, link))?.principal_id;
    let run = dice
        .mostly(&dice.memory.runs.0, |run| run.agent_id == agent && dice.state.runs.get(run.id).is_some());
    let run = run.filter(|_| dice.chance(40));
    let within = run.map_or_else(|| session(dice), |run| Within::Run(run.id));
    Some((Sender::Principal(agent), Command::CallTool(within, tool_call(dice))))
}

fn call_under_capability(dice: &Dice<'_>) -> Choice {
    let capability = dice.mostly(&dice.memory.capabilities.0, |it| dice.now < it.expires_at)?;
    Some((capability.into(), Command::CallTool(Within::Capability, tool_call(dice))))
}

fn settle(dice: &Dice<'_>) -> Choice {
    let action = dice.mostly(&dice.memory.actions.0, |action| action.status == ActionStatus::Authorized)?;
    let capability =
        dice.mostly(&dice.memory.capabilities.0, |it| it.run_id == action.run_id).map(Sender::from);
    let cost = dice.maybe(8, 5_000).or_else(|| amount(dice));
    let sender = dice.one([capability, Some(Sender::Principal(action.agent_id)), dice.owner_or_admin()])?;
    Some((
        sender,
        Command::Settle(action.id, body(json!({"outcome": dice.pick(Outcome::ALL), "amount": cost}))),
    ))
}

fn correct(dice: &Dice<'_>) -> Choice {
    let action = dice.mostly(&dice.memory.actions.0, |action| action.status != ActionStatus::Authorized)?;
    let correction = json!({"amount": dice.one([0, 5, 40, 300]), "outcome": dice.maybe(30, dice.pick(Outcome::ALL)), "reason": "Invoice"});
    Some((dice.owner()?, Command::CorrectSettlement(action.id, body(correction))))
}
