//! What an agent's word can cost those above it, and an owner's correction.

use serde_json::json;

use crate::harness::{Reply, World, because, with};

/// Scout has a budget of 1,000, and has given 10 of it to Helper, which has reserved 1 for `$call`.
fn carved() -> World {
    let world = World::without_step_up();
    world.admin("ada").model("scout").model("helper");
    let terms = |holder, budget| {
        with(because(), json!({"principal_id": holder, "scopes": ["tool:*"], "budget": budget}))
    };
    world.by_owner().post("/delegations", terms("$scout", 1_000)).is(201).named("parent");
    world
        .by("scout")
        .post("/delegations", with(terms("$helper", 10), json!({"parent_id": "$parent"})))
        .is(201)
        .named("child");
    world.by("helper").call(json!({"tool": "read_file", "amount": 1})).is(201).named("call");
    world
}

fn settle<'a>(world: &'a World, name: &str, amount: u64) -> Reply<'a> {
    world.by(name).post("/actions/$call/settle", json!({"outcome": "succeeded", "amount": amount}))
}

fn correct<'a>(world: &'a World, name: &str, amount: u64) -> Reply<'a> {
    world.by(name).post("/actions/$call/correct", with(because(), json!({"amount": amount})))
}

#[test]
fn a_raise_is_charged_only_as_far_as_the_agents_own_budget_and_the_rest_is_reported() {
    let (world, reported) = (carved(), 1_000_000_000_000);
    let charged = json!({"amount": 10, "overrun": reported - 10});
    settle(&world, "helper", reported)
        .has(charged.clone())
        .with_receipt(json!({"details": {"reported_amount": reported}}));
    world.shows("/actions", json!({"items": [charged]}));
    world.shows("/delegations/$parent", json!({"budget_used": 10, "overrun": null}));
    world.shows("/delegations/$child", json!({"budget_used": 10, "overrun": reported - 10}));
    world.shows("/agents/$helper", json!({"warnings": ["budget_overrun"]}));
    world.by("helper").call(json!({"tool": "read_file", "amount": 1})).is_refused(403, "budget_exceeded");
    world.by("scout").call(json!({"tool": "read_file", "amount": 990})).is(201);
    world.passes_audit();
}

#[test]
fn a_raise_stops_at_a_budget_above_that_others_have_used() {
    let world = carved();
    world.by("scout").call(json!({"tool": "read_file", "amount": 996})).is(201);
    settle(&world, "helper", 10).has(json!({"amount": 4, "overrun": 6}));
    world.shows("/delegations/$parent", json!({"budget_used": 1_000}));
    world.shows("/agents/$helper", json!({"warnings": ["budget_overrun"]}));
    world.by("helper").call(json!({"tool": "read_file", "amount": 1})).is_refused(403, "budget_exceeded");
    world.passes_audit();
}

#[test]
fn an_owner_corrects_a_settlement_for_90_days() {
    let world = carved();
    correct(&world, "morgan", 5).is_refused(409, "conflict");
    settle(&world, "helper", 5_000).is(200);
    for name in ["helper", "ada"] {
        correct(&world, name, 5).is_forbidden("owner_only");
    }
    for amount in [40, 4] {
        correct(&world, "morgan", amount)
            .is(200)
            .has(json!({"amount": amount, "overrun": null, "status": "succeeded"}));
        world.shows(
            "/delegations",
            json!({"items": [{"budget_used": amount}, {"budget_used": amount, "overrun": null}]}),
        );
    }
    world.shows("/agents/$helper", json!({"warnings": []}));
    world.pass_seconds(89 * 86_400);
    world.mint("morgan", "morgan", "renewed");
    correct(&world, "renewed", 3).is(200);
    world.pass_seconds(86_400);
    correct(&world, "renewed", 2).is_refused(409, "conflict");
    world.passes_audit();
}

#[test]
fn an_admins_settlement_is_charged_whole_and_an_expired_reservation_can_be_corrected() {
    let world = carved();
    settle(&world, "ada", 500).has(json!({"amount": 500, "overrun": null}));
    world.by("scout").call(json!({"tool": "read_file", "amount": 100})).is(201).named("call");
    world.pass_seconds(86_400);
    correct(&world, "morgan", 0).is(200);
    world.shows("/delegations/$parent", json!({"budget_used": 500})).passes_audit();
}

#[test]
fn a_database_that_hides_a_settlement_or_a_correction_gets_no_second_one() {
    let mut world = carved();
    world.by("helper").call(json!({"tool": "read_file"})).is(201).named("call");
    let hide = |world: &mut World, seq: u64| {
        world.stop();
        let key = if world.database.is_postgres() { "seq" } else { "key" };
        assert_eq!(world.sql(&format!("DELETE FROM index_tail WHERE {key} = {seq} RETURNING 1")).len(), 1);
        world.start();
    };
    let seq = settle(&world, "helper", 3).is(200).sequence();
    let corrected = correct(&world, "morgan", 1).is(200).sequence();
    hide(&mut world, corrected);
    let corrected_again = correct(&world, "morgan", 2).is(200).sequence();
    world.shows("/delegations/$child", json!({"budget_used": 3}));

    hide(&mut world, corrected_again);
    hide(&mut world, seq);
    settle(&world, "helper", 3).is_refused(409, "already_settled");
    world.passes_audit();
}
