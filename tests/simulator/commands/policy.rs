//! Commands that change the policy, with rules of every shape.

use govledger_model::*;
use serde_json::{Value, json};

use super::{Choice, Dice, Weighted, body};

pub(super) const KINDS: &[Weighted] = &[
    (6, replace),
    (14, |dice| Some((dice.owner()?, Command::AddRule(body(odd_rule(dice)))))),
    (12, edit),
    (8, |dice| Some((dice.owner()?, Command::RemoveRule(existing(dice)?.id?)))),
    (8, set_up_agent),
];

const ACTIONS: [&str; 9] = [
    "tool:*",
    "tool:read_*",
    "tool:read_mail",
    "tool:*_mail",
    "tool:edit",
    "tool:edit*",
    "tool:order",
    "tool:pay",
    "tool:shell",
];

const RESOURCES: [&str; 13] = [
    "docs/*",
    "docs/a",
    "docs/*.md",
    "docs/**/*.md",
    "secrets/*",
    "secrets/public/*",
    "/srv/*",
    "*.pem",
    "https://*.example.com/*",
    "https://a.example.com/*",
    "git *",
    "git push *",
    "*",
];

fn replace(dice: &Dice<'_>) -> Choice {
    let usual = [
        json!({"action": "tool:read_*", "class": "read", "limits": dice.maybe(25, [limit(dice)])}),
        json!({"action": "tool:read_mail", "class": "read", "amount_from": dice.maybe(40, "/cents")}),
        json!({"action": "tool:edit", "class": "write", "approvers": dice.maybe(50, approvers(dice))}),
        json!({"action": "tool:edit", "class": "write", "mode": "allow", "resource": "docs/*.md"}),
        json!({"action": "tool:shell", "class": "write", "mode": "allow"}),
        json!({"action": "tool:shell", "class": "write", "resource": "git push *"}),
        json!({
            "action": "tool:order", "class": "write", "approval_above": 10, "amount_from": dice.maybe(50, "/cents"),
            "limits": dice.maybe(60, [limit(dice)]), "approvers": dice.maybe(30, approvers(dice)),
        }),
        json!({"action": "tool:pay", "class": "payment", "mode": "approval", "required_authority": dice.maybe(30, "owner")}),
        json!({"action": "tool:*", "class": "read", "mode": "deny", "resource": "secrets/*", "final": dice.chance(30)}),
    ];
    let usual = usual.into_iter().filter(|_| dice.chance(92));
    let kept = dice.maybe(20, existing(dice)).map(|rule| json!(rule)).filter(Value::is_object);
    let rules: Vec<_> = usual.chain(kept).chain((0..dice.below(4)).map(|_| odd_rule(dice))).collect();
    let policy = json!({"rules": rules, "observe_agent_ids": Vec::from_iter(dice.model())});
    Some((dice.owner()?, Command::SetPolicy(body(policy))))
}

/// Without rules for the tools, nearly every call would end before the parts of the policy that are worth testing.
pub(super) fn upkeep(dice: &Dice<'_>) -> Choice {
    (dice.state.policy.rules.iter().len() < 5 && dice.chance(50)).then(|| replace(dice))?
}

fn existing(dice: &Dice<'_>) -> Option<PolicyRule> {
    dice.pick(dice.state.policy.rules.iter()).map(|rule| PolicyRule::clone(rule))
}

fn edit(dice: &Dice<'_>) -> Choice {
    let before = existing(dice)?;
    let (mut rule, other) = (json!(before), odd_rule(dice));
    match dice.below(5) {
        0 => rule = other,
        1 => rule["name"] = json!(name(dice)),
        _ => {
            let member =
                dice.one(["mode", "resource", "when", "final", "limits", "approvers", "approval_above"]);
            rule[member] = other[member].clone();
        }
    }
    Some((dice.owner()?, Command::SetRule(before.id?, body(rule))))
}

fn name(dice: &Dice<'_>) -> String {
    format!("rule {}", dice.below(20))
}

/// Most are valid. A few have members that cancel out.
fn odd_rule(dice: &Dice<'_>) -> Value {
    let mode = dice.one([Mode::Allow, Mode::Allow, Mode::Approval, Mode::Approval, Mode::Deny]);
    let is_careless = dice.chance(6);
    let (passes, approval_above) = (mode != Mode::Deny || is_careless, dice.maybe(30, 5));
    let pauses = is_careless || (passes && (mode == Mode::Approval || approval_above.is_some()));
    let is_blocked = (mode != Mode::Allow || is_careless) && dice.chance(20);
    let approvers = dice.maybe(50, approvers(dice)).filter(|_| pauses);
    let action = dice.one(ACTIONS);
    // A strict rule for all that every tool does would stop the company's work.
    let resource = dice.maybe(if action == "tool:*" { 90 } else { 55 }, dice.one(RESOURCES));
    json!({
        "name": dice.maybe(30, name(dice)), "action": action, "resource": resource, "mode": dice.maybe(90, mode),
        "class": if is_blocked { Class::Delete } else { dice.one([Class::Read, Class::Write]) },
        "agent_id": dice.maybe(25, dice.model()), "final": dice.maybe(15, true),
        "when": dice.maybe(30, Vec::from_iter((0..=dice.below(2)).map(|_| condition(dice)))),
        "approval_above": approval_above.filter(|_| passes), "amount_from": dice.maybe(15, "/cents").filter(|_| passes),
        "limits": dice.maybe(25, [limit(dice)]).filter(|_| passes), "risk_level": dice.maybe(30, dice.pick(RiskLevel::ALL)),
        "required_authority": dice.maybe(15, "owner").filter(|_| pauses && approvers.is_none()), "approvers": approvers,
    })
}

fn condition(dice: &Dice<'_>) -> Value {
    dice.one([
        json!({"argument": "/page", "equals": dice.below(2)}),
        json!({"argument": "/page", "in": [0, 1, "all"]}),
        json!({"argument": "/cents", "at_least": dice.one([5, 11])}),
        json!({"argument": "/cents", "at_most": dice.one([10, 40])}),
        json!({"argument": "/path", "matches": dice.one(RESOURCES)}),
        json!({"argument": "/password", "matches": "*one"}),
        json!({"argument": "/to", "domains": [dice.one(["example.com", "*.example.com", "other.test"])]}),
    ])
}

fn limit(dice: &Dice<'_>) -> Value {
    let mut limit = json!({"per": dice.pick(Period::ALL), "beyond": dice.maybe(60, dice.pick(Beyond::ALL))});
    match dice.chance(60) {
        true => limit["calls"] = dice.one([1, 2, 5]).into(),
        false => limit["amount"] = dice.one([10, 30, 100]).into(),
    }
    limit
}

fn approvers(dice: &Dice<'_>) -> Value {
    match dice.mostly(dice.state.access.groups_after(None), |group| !group.group().members.is_empty()) {
        Some(group) if dice.chance(55) => {
            json!({"group_id": group.id, "accountable_owner": dice.maybe(40, true), "count": dice.maybe(40, 2)})
        }
        _ => dice.one([json!({"accountable_owner": true}), json!({"count": 2}), json!({"signed": true})]),
    }
}

pub(super) fn set_up_agent(dice: &Dice<'_>) -> Choice {
    let agent = json!({"name": "Somebody", "adapter_type": "http", "external_id": dice.maybe(25, dice.one(["a", "d"]))});
    let setup = json!({
        "agent": agent, "scopes": ["tool:*", "approval.request"], "reason": "Its job",
        "resources": dice.maybe(15, ["docs/*", "git *"]), "budget": dice.maybe(30, 1_000), "observe": dice.maybe(15, true),
        "allow": dice.maybe(40, [dice.one(ACTIONS)]), "ask": dice.maybe(30, [dice.one(ACTIONS)]),
        "rules": dice.maybe(20, [json!({"action": dice.one(ACTIONS), "class": "read", "resource": "docs/*"})]),
        "amounts": dice.maybe(10, [json!({"action": dice.one(ACTIONS), "amount_from": "/cents"})]),
    });
    Some((dice.owner()?, Command::SetUpAgent(body(setup))))
}
