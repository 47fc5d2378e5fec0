//! Amounts from arguments, and limits.

use govledger_model::Period;
use serde_json::{Value, json};

use super::{ALLOWED, PAUSED, call, company, expect, name_rules, rule};
use crate::harness::{World, because, race, with};

const EXCEEDED: &str = "limit_exceeded";

fn refund(cents: impl Into<Value>) -> Value {
    json!({"tool": "refund", "arguments": {"cents": cents.into()}})
}

fn refunds(members: Value) -> Value {
    with(with(rule("allow refund"), json!({"name": "refunds", "amount_from": "/cents"})), members)
}

/// Moves the clock to the start of the next such period.
fn begin_next(world: &World, per: Period) {
    world.pass_seconds(world.now().period(per).end.seconds() - world.now().seconds());
}

#[test]
fn the_amount_comes_from_an_argument_and_the_larger_counts() {
    let world = company();
    world.policy(json!([
        refunds(json!({})),
        with(rule("allow ref*"), json!({"approval_above": 50, "final": true}))
    ]));
    for (cents, sent, expected) in [
        (json!(50), None, ALLOWED),
        (json!(50.0), None, ALLOWED),
        (json!(51), None, PAUSED),
        (json!(51), Some(1), PAUSED),
        (json!(1), Some(51), PAUSED),
        (json!(null), Some(1), PAUSED),
        (json!("1"), Some(1), PAUSED),
        (json!(1.5), None, PAUSED),
        (json!(-1), None, PAUSED),
    ] {
        expect(&world, with(refund(cents), json!({"amount": sent})), expected);
    }
    expect(&world, call("refund"), PAUSED);
    expect(&world, json!({"tool": "refund", "amount": 1}), ALLOWED);
    world
        .paused("scout", refund(70), "large")
        .shows("/approvals/$large", json!({"amount": 70, "presentation": {"amount": 70}}));
    world.decide("morgan", "large", "approved").is(200);
    world.by("scout").call(refund(70)).is(201).has(json!({"amount": 70, "approval_id": "$large"}));
    world.passes_audit();
}

#[test]
fn it_feeds_the_budget() {
    let world = World::new();
    let terms = json!({"principal_id": "$scout", "scopes": ["tool:*"], "budget": 100});
    world
        .model("scout")
        .policy(json!([refunds(json!({}))]))
        .by_owner()
        .post("/delegations", with(because(), terms))
        .is(201);
    expect(&world, refund(60), ALLOWED);
    expect(&world, refund(41), "budget_exceeded");
    world.passes_audit();
}

#[test]
fn a_limit_holds_for_each_agent_over_its_sessions_until_its_calendar_period_ends() {
    for per in Period::ALL {
        let mut world = company();
        world.model("pilot").delegate("pilot", &["tool:*"]);
        world.policy(json!([with(rule("allow ping"), json!({"limits": [{"calls": 2, "per": per}]}))]));
        begin_next(&world, *per);
        world.pass_seconds(20);
        for session in ["one", "two"] {
            world.by("scout").post("/tool-calls", json!({"tool": "ping", "session": session})).is(201);
        }
        world.by("pilot").call(call("ping")).is(201);
        let end = world.now().period(*per).end;
        world.pass_seconds(end.seconds() - world.now().seconds() - 1);
        world.restart();
        world.by("scout").call(call("ping")).is_refused(403, EXCEEDED).has(json!({"resets_at": end}));
        world.pass_seconds(1);
        expect(&world, call("ping"), ALLOWED);
        world.passes_audit();
    }
}

#[test]
fn beyond_a_limit_a_call_can_wait_for_approval_and_then_counts_too() {
    let world = company();
    world
        .policy(json!([refunds(json!({"limits": [{"amount": 100, "per": "month", "beyond": "approval"}]}))]));
    expect(&world, refund(60), ALLOWED);
    world.paused("scout", refund(50), "excess");
    let remember = json!({"remember": {"expires_at": world.in_seconds(600)}});
    world
        .by_owner()
        .post("/approvals/$excess/decision", with(world.decision("excess", "approved"), remember))
        .is(200);
    expect(&world, refund(50), ALLOWED);
    for cents in [50, 1] {
        expect(&world, refund(cents), PAUSED);
    }
    world.passes_audit();
}

#[test]
fn a_settlement_corrects_the_count_and_a_call_without_an_amount_waits() {
    let world = company();
    world.policy(json!([with(rule("allow pay"), json!({"limits": [{"amount": 100, "per": "day"}]}))]));
    let pay = |amount: u64| json!({"tool": "pay", "amount": amount});
    let settle = |name, amount: u64| {
        world.by(name).post("/actions/$paid/settle", json!({"outcome": "succeeded", "amount": amount}))
    };
    expect(&world, call("pay"), PAUSED);
    world.by("scout").call(pay(0)).is(201).named("paid");
    settle("scout", 70).is(200);
    expect(&world, pay(31), EXCEEDED);
    world.by("scout").call(pay(30)).is(201).named("paid");
    settle("morgan", 10).is(200);
    expect(&world, pay(21), EXCEEDED);
    expect(&world, pay(20), ALLOWED);
    world.passes_audit();
}

#[test]
fn a_limit_counts_where_its_rule_gave_way_and_survives_edits() {
    let world = company();
    let policy = |name: Option<&str>, limit| {
        json!([
            with(rule("approval mail"), json!({"name": name, "limits": [limit]})),
            rule("allow mail on staff/*")
        ])
    };
    world.policy(policy(None, json!({"calls": 1, "per": "day"})));
    expect(&world, call("mail staff/kim"), ALLOWED);
    expect(&world, call("mail staff/kim"), EXCEEDED);
    expect(&world, call("mail press/lee"), EXCEEDED);

    world.policy(policy(Some("mail"), json!({"calls": 2, "per": "week"})));
    name_rules(&world);
    expect(&world, call("mail staff/kim"), ALLOWED);
    world
        .by("scout")
        .call(call("mail staff/kim"))
        .is_refused(403, EXCEEDED)
        .has(json!({"rule_ids": ["$mail"]}));
    world.passes_audit();
}

#[test]
fn of_a_hundred_calls_at_once_a_limit_of_25_allows_25() {
    let world = company();
    world.policy(json!([with(rule("allow ping"), json!({"limits": [{"calls": 25, "per": "minute"}]}))]));
    world.by("scout").post("/tool-calls?dry_run=true", json!({"tool": "ping", "session": "s"})).is(201);
    let statuses = race(100, |_| world.by("scout").call(call("ping")).status);
    assert_eq!(statuses.iter().filter(|status| **status == 201).count(), 25, "{statuses:?}");
    world.passes_audit();
}
