//! Tool calls in sessions, and their settlement.

use serde_json::{Value, json};

use crate::harness::{Reply, World, because, with};

/// Scout has a `$budget` of 100, of which `$action` has reserved 60.
fn reserved() -> World {
    let world = World::new();
    let terms = json!({"principal_id": "$scout", "scopes": ["tool:*"], "budget": 100});
    world.model("scout").by_owner().post("/delegations", with(because(), terms)).is(201).named("budget");
    spend(&world, 60).is(201).has(json!({"status": "authorized", "amount": 60})).named("action");
    world
}

fn spend(world: &World, amount: u64) -> Reply<'_> {
    world.by("scout").call(json!({"tool": "read_report", "amount": amount}))
}

fn settle<'a>(world: &'a World, name: &str, body: Value) -> Reply<'a> {
    world.by(name).post("/actions/$action/settle", body)
}

#[test]
fn a_session_opens_a_run_on_first_use_and_closes_it_when_idle() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]).model("pilot").delegate("pilot", &["tool:*"]);
    let call = |name, session| {
        world.by(name).post("/tool-calls", json!({"tool": "read_file", "session": session})).is(201)
    };
    world.name("run", &call("scout", "desk").records(&["run.start", "tool.call"]).string("run_id"));
    for _ in 0..2 {
        world.pass_seconds(1_799);
        call("scout", "desk").has(json!({"run_id": "$run"})).records(&["tool.call"]);
    }
    call("scout", "phone").records(&["run.start", "tool.call"]);
    call("pilot", "desk").records(&["run.start", "tool.call"]);

    world.pass_seconds(1_800);
    world.awaits("run.finish", "$run").shows("/runs/$run/verify", json!({"verified": true}));
    call("scout", "desk").records(&["run.start", "tool.call"]);
}

#[test]
fn only_a_model_has_sessions_and_a_personal_one_only_on_its_holders_token() {
    let world = World::example();
    world.admin("ada").delegate("assistant", &["tool:*"]).delegate("sam", &["tool:*"]);
    world.mint("ada", "assistant", "foreign").mint("foreign", "assistant", "derived");
    let call = |name| world.by(name).call(json!({"tool": "read_file"}));
    call("sam").is_forbidden("model_only");
    call("assistant").is(201);
    call("foreign").is_refused(403, "billing_mode_personal_not_holder");
    call("derived").is_refused(403, "billing_mode_personal_not_holder");
}

#[test]
fn a_calls_resource_and_arguments_stay_off_the_chain() {
    let world = reserved();
    for tool in ["read_file", "write_file"] {
        world
            .by("scout")
            .call(json!({"tool": tool, "resource": "salaries.csv", "arguments": {"row": "salaries"}}));
    }
    assert!(!world.by_owner().get("/log/events").is(200).text.contains("salaries"));
    assert_eq!(world.by_owner().get("/log/texts").is(200).text.matches("salaries").count(), 4);
}

#[test]
fn settlement_corrects_the_reservation_once_and_a_model_can_only_raise_it() {
    for (name, amount, used) in
        [("morgan", 10, 10), ("scout", 10, 60), ("scout", 90, 90), ("scout", 130, 100), ("morgan", 130, 130)]
    {
        let world = reserved();
        spend(&world, 41).is_refused(403, "budget_exceeded");

        settle(&world, name, json!({"outcome": "failed", "amount": amount}))
            .has(json!({"status": "failed", "amount": used}));

        world.shows("/delegations/$budget", json!({"budget_used": used}));
        spend(&world, 41).is(if used == 10 { 201 } else { 403 });
        settle(&world, "morgan", json!({"outcome": "succeeded", "amount": 0}))
            .is_refused(409, "already_settled");
        world.passes_audit();
    }
}

#[test]
fn unsettled_after_a_day_the_reservation_stands() {
    let world = reserved();
    world.pass_seconds(86_400);
    settle(&world, "morgan", json!({"outcome": "failed", "amount": 0})).is_refused(409, "already_settled");
    world
        .shows("/actions/$action", json!({"status": "expired"}))
        .shows("/delegations/$budget", json!({"budget_used": 60}));
}

#[test]
fn a_call_without_an_amount_is_settled_from_its_events_by_its_agent_alone() {
    let mut world = reserved();
    world.by("scout").call(json!({"tool": "read_file", "resource": "notes"})).is(201).named("action");
    world.model("pilot").model("auditor").delegate("auditor", &["*"]).flagged("scout");
    world.restart();
    let body = json!({"outcome": "succeeded", "amount": 5});

    settle(&world, "pilot", body.clone()).is_refused(404, "not_found");
    settle(&world, "auditor", body.clone()).is_forbidden("not_a_party");
    settle(&world, "scout", body.clone()).has(json!({"status": "succeeded", "resource": "notes"}));
    settle(&world, "scout", body).is_refused(409, "already_settled");
    world.shows("/delegations/$budget", json!({"budget_used": 65}));
}

#[test]
fn many_sessions_each_close_half_an_hour_after_their_own_last_call() {
    let world = World::without_step_up();
    world.model("scout").delegate("scout", &["tool:*"]);
    let call = |session: u64| {
        let body = json!({"tool": "read_file", "session": session.to_string()});
        world.by("scout").post("/tool-calls", body).is(201).string("run_id")
    };
    (0..40).for_each(|session| drop(call(session)));
    // More than wait for their timers to be moved, and in another order than they began.
    let runs = Vec::from_iter((0..40).rev().map(|session| {
        world.pass_seconds(1);
        call(session)
    }));
    world.pass_seconds(1_800 - 40);
    for closed_count in 0..=40 {
        let open = world.by_owner().get("/runs?status=running&order=desc").items();
        assert_eq!(Vec::from_iter(open.iter().map(|run| run["id"].as_str().unwrap())), runs[closed_count..]);
        world.pass_seconds(1);
    }
    world.passes_audit();
}
