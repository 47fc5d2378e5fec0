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
fn it_covers_the_same_agent_action_resource_and_arguments_up_to_its_amount() {
    let world = standing();
    for change in [json!({}), json!({"amount": 50}), json!({"note": "Once more"})] {
        world
            .by("scout")
            .call(with(refund(), change))
            .is(201)
            .has(json!({"standing_approval_id": "$standing"}));
    }
    world.passes_audit();
}

#[test]
fn it_covers_no_other_resource_arguments_action_agent_higher_amount_or_incomplete_call() {
    let world = standing();
    for call in [
        with(refund(), json!({"resource": "order/70"})),
        with(refund(), json!({"arguments": {"to": "sam", "share": 0.5}})),
        with(refund(), json!({"arguments": {"to": "kim", "share": 0.5, "copy": "sam"}})),
        with(refund(), json!({"resources": ["order/8"]})),
        with(refund(), json!({"tool": "charge"})),
        with(refund(), json!({"amount": 51})),
        with(refund(), json!({"amount": null})),
        with(refund(), json!({"resource": null})),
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

/// Remembers the approval of a call, on these terms, and uses that up.
fn remembered(world: &World, call: Value, terms: Value) {
    world.paused("scout", call.clone(), "first");
    let remember = json!({"remember": with(json!({"expires_at": world.in_seconds(600)}), terms)});
    world
        .by_owner()
        .post("/approvals/$first/decision", with(world.decision("first", "approved"), remember))
        .is(200);
    world.by("scout").call(call).is(201);
}

#[test]
fn it_works_without_an_amount_or_a_resource_and_frees_the_arguments_that_the_owner_names() {
    let world = paused();
    let post = |arguments| json!({"tool": "post", "arguments": arguments});
    remembered(
        &world,
        post(json!({"room": "ops", "text": "a", "meta": {"id": 1}})),
        json!({"free_arguments": ["/text", "/meta/id"]}),
    );
    world
        .by_owner()
        .get("/standing-approvals")
        .lists(json!([{"max_amount": null, "free_arguments": ["/text", "/meta/id"]}]));
    for covered in
        [json!({"room": "ops", "text": "b", "meta": {"id": 2}}), json!({"room": "ops", "meta": {}})]
    {
        world.by("scout").call(post(covered)).is(201);
    }
    world.paused("scout", post(json!({"room": "all", "text": "a", "meta": {"id": 1}})), "other");
    world.paused("scout", with(post(json!({"room": "ops", "meta": {}})), json!({"amount": 1})), "other");

    remembered(&world, json!({"tool": "log", "arguments": {"a": 1}}), json!({"free_arguments": [""]}));
    world.by("scout").call(json!({"tool": "log", "arguments": {"b": 2}})).is(201);
    let unclear = json!({"remember": {"expires_at": world.in_seconds(600), "free_arguments": ["text"]}});
    world
        .by_owner()
        .post("/approvals/$other/decision", with(world.decision("other", "approved"), unclear))
        .is_invalid("/remember/free_arguments/0", "invalid");
    world.passes_audit();
}

#[test]
fn the_argument_that_holds_the_amount_is_free_up_to_the_maximum_and_to_a_rule_that_needs_more_people() {
    let world = paused();
    world.policy(json!([
        {"action": "tool:pay", "class": "write", "amount_from": "/cents"},
        {"action": "tool:pay", "class": "write", "approval_above": 80, "approvers": {"count": 2}},
    ]));
    let pay = |to: &str, cents: u64| json!({"tool": "pay", "arguments": {"to": to, "cents": cents}});
    remembered(&world, pay("kim", 10), json!({"max_amount": 50}));
    remembered(&world, pay("lee", 10), json!({"max_amount": 1_000}));
    for (to, covered) in [("kim", 50), ("lee", 80)] {
        world.by("scout").call(pay(to, covered)).is(201).has(json!({"amount": covered}));
        world.paused("scout", pay(to, covered + 1), "more");
    }
    remember(&world, "morgan", "more")
        .is(200)
        .has(json!({"status": "pending", "standing_approval_id": null}));
    world.passes_audit();
}

#[test]
fn a_free_argument_does_not_carry_a_call_past_another_rule() {
    let world = paused();
    world.policy(json!([
        {"action": "tool:mail", "class": "write"},
        {"action": "tool:mail", "class": "write", "when": [{"argument": "/to", "domains": ["rival.test"]}]},
        {"action": "tool:*", "class": "write", "resource": "/hr/*"},
    ]));
    let mail = |to: &str, file: &str| json!({"tool": "mail", "arguments": {"to": to, "file": file}});
    remembered(&world, mail("kim@example.com", "/docs/a"), json!({"free_arguments": [""]}));
    world.by("scout").call(mail("lee@example.com", "/docs/b")).is(201);
    world.paused("scout", mail("lee@rival.test", "/docs/b"), "other").paused(
        "scout",
        mail("kim@example.com", "/hr/pay"),
        "other",
    );
    world.passes_audit();
}
