//! `policy test`.

use std::fs;

use serde_json::{Value, json};

use super::{rule, world};
use crate::{
    cli::{User, typed},
    harness::{Binary, OWNER, World, eventually, in_checkout},
};

fn report(user: &User, line: &str, status: i32) -> Value {
    user.types(&format!("policy test {line} --json")).exits(status).json()
}

/// Moves the server's clock to where the next few minutes lie in one day, week and month.
fn begin_a_day(world: &World) {
    world.pass_seconds(86_400 - world.now().seconds() % 86_400);
}

#[test]
fn each_call_is_judged_once_from_a_server_or_an_export() {
    let world = world();
    let (morgan, scout) = (User::new(&world, OWNER), world.by("scout"));
    let before = [
        rule("read", "read", ""),
        rule("mail", "write", ""),
        rule("pay", "write", ""),
        rule("wipe", "delete", ""),
    ];
    morgan.saves("before", before.concat()).does("policy set before --confirm");
    (0..5).for_each(|number| {
        _ = scout.call(json!({"tool": "read", "resource": format!("keys/{number}")})).is(201)
    });
    scout.call(json!({"tool": "read", "resource": "docs/a"})).is(201);
    let (mail, pay) = (json!({"tool": "mail", "resource": "eve"}), json!({"tool": "pay", "amount": 7}));
    world.paused("scout", mail.clone(), "mail").decide(OWNER, "mail", "rejected").is(200);
    scout.call(mail).fails(403, "approval_rejected");
    world.paused("scout", pay.clone(), "pay").paused("scout", pay.clone(), "pay");
    world.decide(OWNER, "pay", "approved").is(200);
    scout.call(pay).is(201);
    scout.call(json!({"tool": "wipe"})).fails(403, "policy_denied");
    scout.call(json!({"tool": "new"})).fails(403, "no_mutation_policy");
    world.model("idle").by("idle").call(json!({"tool": "read"})).fails(403, "delegation_required");
    morgan.does("policy test").says("Replayed 10 calls since").says("none would differ");

    let after = [
        rule("read", "read", ""),
        rule("read", "read", "name = 'keys'; mode = 'deny'; resource = 'keys/*'; agent = 'scout'"),
        rule("mail", "write", "mode = 'allow'"),
        rule("pay", "write", "approvers = { group = 'finance', count = 2 }"),
    ];
    let size = world.log_size();
    (morgan.saves("after", after.concat()).types("policy test after --since 1h").exits(1))
        .says("5 calls of read by Scout: allowed → denied, by the rule \"keys\"\n")
        .says("\"keys/2\"\n  and 2 more")
        .says("1 call of mail by Scout: paused for an owner or admin → allowed")
        .says("A person rejected 1 of them")
        .says("→ paused for 2 members of Finance")
        .says("amount 0.07 USD")
        .says("7 would differ (1 looser, 5 stricter, 1 with other approvers)");
    let lines = morgan.types("policy test after --all --json").exits(1).stdout;
    let calls = Vec::from_iter(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_eq!(
        (calls.len(), &calls[4]["resources"], &calls[4]["would_be"]),
        (7, &json!(["keys/4"]), &json!("deny"))
    );
    assert_eq!(world.log_size(), size);

    morgan.does("export --out log");
    let (home, offline) = (morgan.binary.home().display(), Binary::new());
    let exported =
        typed(&offline, &format!("policy test {home}/after --export {home}/log --json")).exits(1).json();
    assert_eq!(exported["groups"], report(&morgan, "after", 1)["groups"]);
    assert_eq!((&exported["replayed"], &exported["groups"][0]["direction"]), (&json!(10), &json!("looser")));
}

#[test]
fn limits_are_counted_from_the_start_of_their_period_with_approvals_and_settlements() {
    let world = world();
    let (morgan, scout) = (User::new(&world, OWNER), world.by("scout"));
    let pay = |cents: u64| json!({"tool": "pay", "arguments": {"cents": cents}});
    let policy = |most: u64| {
        let limits = format!("limits = [{{ amount = {most}, per = 'month' }}]");
        rule("pay", "write", &format!("amount_from = '/cents'; approval_above = 30; {limits}"))
    };
    morgan.saves("p", policy(1_000)).does("policy set p --confirm");
    begin_a_day(&world);
    scout.call(pay(30)).is(201).named("first");
    world.by_owner().post("/actions/$first/settle", json!({"outcome": "succeeded", "amount": 10})).is(200);
    world.paused("scout", pay(35), "never").paused("scout", pay(40), "large");
    world.decide(OWNER, "large", "approved").is(200);
    scout.call(pay(40)).is(201);
    world.pass_seconds(120);
    let since = format!("p --since {}", world.now());
    [20, 25, 5].into_iter().for_each(|cents| _ = scout.call(pay(cents)).is(201));

    // 10 + 40 are used before the window, and a call that is refused uses nothing.
    morgan.saves("p", policy(75));
    let tight = report(&morgan, &since, 1);
    assert_eq!((&tight["replayed"], &tight["differing"]["total"]), (&json!(3), &json!(1)));
    let group = &tight["groups"][0];
    assert_eq!((&group["would_be"], &group["examples"][0]["amount"]), (&json!("limit_exceeded"), &json!(25)));
    morgan.saves("p", policy(100));
    assert_eq!(report(&morgan, &since, 0)["replayed"], 3);
    assert_eq!(report(&morgan, &format!("p --since {}", world.in_seconds(60)), 0)["replayed"], 0);
}

#[test]
fn what_cannot_be_replayed_is_counted_and_many_groups_stay_short() {
    let world = world();
    let (morgan, scout) = (User::new(&world, OWNER), world.by("scout"));
    begin_a_day(&world);
    let erased = scout.call(json!({"tool": "read_a", "resource": "x"})).is(201).sequence();
    morgan.does(&format!("erase --sequences {erased} --reason Asked --confirm"));
    (0..65).for_each(|number| _ = scout.call(json!({"tool": format!("t{number}"), "resource": "x"})).is(403));
    world.pass_seconds(120);
    eventually("the refusals are counted", || {
        !world.by_owner().get("/receipts?action=refusal.aggregate").items().is_empty()
    });
    morgan.saves("p", rule("*", "read", ""));
    let shown = morgan.types("policy test p").exits(1).says("And 30 calls in other groups");
    shown.says("Not replayed: 1 whose text is erased, redacted, masked or cut short, 5 refused too fast");
    assert_eq!(report(&morgan, "p", 1)["groups"].as_array().unwrap().len(), 60);

    morgan.does("export --out redacted --redact");
    morgan.types("policy test p --export redacted").exits(3).says("no call could be replayed: 61 whose text");
}

#[test]
fn exit_status_1_never_stands_for_a_failure() {
    let mut world = world();
    world.by("scout").call(json!({"tool": "read_a", "resource": "honest"})).is(201);
    let morgan = User::new(&world, OWNER);
    morgan.does("export --out log");
    morgan.saves("p", rule("a", "read", "resource = '*.{a,b}'"));
    morgan.types("policy test p --export log").exits(3).says("`p`, line 4").says("Write a rule for each");
    morgan.types("policy test absent").exits(3).says("cannot read `absent`");
    morgan.types("policy test --export absent").exits(3).says("cannot use the export `absent`");
    morgan.types("policy test --since recently").exits(2).says("90m, 12h or 30d");
    User::new(&world, "kim").types("policy test").exits(3).says("403");
    typed(&Binary::new(), "policy test").exits(2).says("not logged in");

    morgan.saves("log/texts.jsonl", morgan.opens("log/texts.jsonl").replace("honest", "edited"));
    morgan.types("policy test --export log").exits(3).says("was changed");
    fs::remove_file(morgan.binary.home().join("log/texts.jsonl")).unwrap();
    let events = morgan.opens("log/events.jsonl");
    morgan.saves("log/events.jsonl", String::from_iter(events.split_inclusive('\n').take(3)));
    morgan.types("policy test --export log").exits(3).says("cannot use the export");
    world.stop();
    User::new(&world, OWNER).types("policy test").exits(3).says("no answer from the server");
}

#[test]
fn an_export_of_rules_version_1_is_replayed() {
    let (binary, export) = (Binary::new(), in_checkout("tests/fixtures/format-1/export"));
    binary
        .run(&["policy", "test", "--export", &export])
        .exits(0)
        .says("Replayed 20 calls: none would differ");
    // A call that names no resource is now caught by a rule on a resource.
    let file = rule("read_*", "read", "") + &rule("read_file", "read", "mode = 'deny'; resource = '/etc/*'");
    let ran = binary.run_with_input(
        &["policy", "test", "-", "--export", &export, "--json"],
        &(file + &rule("pay", "write", "")),
    );
    let report = ran.exits(1).json();
    assert_eq!(report["differing"], json!({"total": 12, "looser": 0, "stricter": 12, "other_approvers": 0}));
    assert!(report["groups"][0]["examples"][0]["detail"].to_string().contains("names no resource"));
}

#[test]
fn approved_calls_meet_a_new_limit_when_they_are_used_and_remembered_ones_new_approvers() {
    let world = world();
    let (morgan, pay) = (User::new(&world, OWNER), |to: &str| json!({"tool": "pay", "resource": to}));
    world.policy(json!([{"action": "tool:pay", "class": "write"}]));
    for to in ["a", "b", "c"] {
        world.paused("scout", pay(to), to);
        morgan.does(&format!("approval approve ${to} --remember 7d --confirm"));
    }
    ["a", "b", "c"].iter().for_each(|to| drop(world.by("scout").call(pay(to)).is(201)));
    morgan.saves("p", rule("pay", "write", "limits = [{ calls = 1, per = 'week' }]"));
    morgan.types("policy test p").exits(1).says("Replayed 3 calls").says("2 stricter");

    world.by("scout").call(pay("a")).is(201);
    morgan.saves("p", rule("pay", "write", "approvers = { group = 'finance', count = 2 }"));
    morgan.types("policy test p").exits(1).says("4 with other approvers");
    morgan.saves("p", rule("pay", "write", "")).does("policy test p").says("none would differ");

    world.policy(json!([{"action": "tool:pay", "class": "write", "mode": "deny"}]));
    morgan
        .saves("p", rule("pay", "write", "mode = 'deny'"))
        .types("policy test p")
        .says("already so under the policy in force");
}
