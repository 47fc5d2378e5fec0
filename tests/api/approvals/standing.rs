//! Standing approvals.

use serde_json::{Value, json};

use super::{paused, refund};
use crate::harness::{Reply, World, because, with};

fn remember<'a>(world: &'a World, name: &str, approval: &str) -> Reply<'a> {
    let remember = json!({"remember": {"max_amount": 50, "expires_at": world.in_seconds(600)}});
    world.by(name).post(
        &format!("/approvals/${approval}/decision"),
        with(world.decision(approval, "approved"), remember),
    )
}

/// `$standing` covers refunds of that order up to 50. The approval that it came from is used up.
fn standing() -> World {
    let world = paused();
    world.name("standing", &remember(&world, "morgan", "approval").string("standing_approval_id"));
    world.by("scout").call(refund()).is(201).has(json!({"approval_id": "$approval"}));
    world
}

#[test]
fn it_covers_the_same_agent_action_and_resource_up_to_its_amount() {
    let world = standing();
    for change in [json!({}), json!({"amount": 50}), json!({"arguments": {"to": "sam"}})] {
        world
            .by("scout")
            .call(with(refund(), change))
            .is(201)
            .has(json!({"standing_approval_id": "$standing"}));
    }
    world.passes_audit();
}

#[test]
fn it_covers_no_other_resource_action_agent_higher_amount_or_incomplete_call() {
    let world = standing();
    for call in [
        with(refund(), json!({"resource": "order/70"})),
        with(refund(), json!({"tool": "charge"})),
        with(refund(), json!({"amount": 51})),
        json!({"tool": "refund", "resource": "order/7"}),
        json!({"tool": "refund", "amount": 1}),
    ] {
        world.paused("scout", call, "other");
    }
    world.model("pilot").delegate("pilot", &["tool:*"]).paused("pilot", refund(), "other");
}

#[test]
fn it_covers_no_higher_risk_under_the_same_policy() {
    let world = paused();
    let rule = |risk_level, terms: Value| {
        with(json!({"action": "tool:*", "class": "write", "risk_level": risk_level}), terms)
    };
    world.policy(json!([rule("low", json!({})), rule("high", json!({"approval_above": 45}))]));
    world.paused("scout", refund(), "low");
    remember(&world, "morgan", "low").has(json!({"risk_level": "low"}));

    world.by("scout").call(with(refund(), json!({"amount": 45}))).is(201);
    world.paused("scout", with(refund(), json!({"amount": 46})), "high");
    world.shows("/approvals/$high", json!({"risk_level": "high"}));
}

#[test]
fn it_ends_with_its_policy_its_time_a_revocation_or_its_maker() {
    let endings: [fn(&World); 5] = [
        |world| {
            drop(
                world
                    .by_owner()
                    .put("/policies", json!({"rules": [{"action": "tool:re*", "class": "write"}]})),
            )
        },
        |world| world.pass_seconds(600),
        |world| drop(world.by("ada").post("/standing-approvals/$standing/revoke", because())),
        |world| drop(world.by("olga").patch("/agents/$morgan", json!({"role": "admin"}))),
        |world| {
            world
                .has_left("morgan")
                .by("olga")
                .get("/standing-approvals/$standing")
                .has(json!({"status": "revoked"}));
        },
    ];
    for end in endings {
        let world = standing();
        world.owner("olga");
        end(&world);
        world.paused("scout", refund(), "next");
    }
}

#[test]
fn only_an_owner_makes_one_and_never_for_what_requires_an_owner() {
    let world = paused();
    remember(&world, "ada", "approval").is_forbidden("owner_only");

    world.policy(json!([{"action": "tool:*", "class": "write", "required_authority": "owner"}]));
    world.paused("scout", refund(), "reserved");
    remember(&world, "morgan", "reserved").is(200).has(json!({"standing_approval_id": null}));
    world.by("scout").call(refund()).is(201);
    world.paused("scout", refund(), "next");
}
