//! Named approvers, and quorums.

use serde_json::{Value, json};

use super::{is_unusable, refund};
use crate::harness::{Company, World, because, with};

/// Kim and Lee are in finance, Sam answers for Scout, and Ada is an admin. Scout's refund waits under these rules.
fn paused_under(rules: &[Value]) -> World {
    let world = World::new();
    world.admin("ada").person("kim").person("lee").person("sam").group("finance", &["kim", "lee"]);
    world
        .principal("scout", json!({"adapter_type": "http", "owner_id": "$sam"}))
        .delegate("scout", &["tool:*"]);
    let whole = |members: &Value| with(json!({"action": "tool:refund", "class": "write"}), members.clone());
    world.policy(rules.iter().map(whole).collect()).paused("scout", refund(), "approval");
    world
}

fn finance(count: u32) -> Value {
    json!({"approvers": {"group_id": "$finance", "count": count}})
}

#[track_caller]
fn approves(world: &Company, name: &str, status: &str) {
    world.decide(name, "approval", "approved").is(200).has(json!({"status": status}));
}

#[track_caller]
fn is_used(world: &World) {
    world.by("scout").call(refund()).is(201).has(json!({"approval_id": "$approval"}));
    world.passes_audit();
}

#[test]
fn two_different_members_approve_in_place_of_owners_and_admins() {
    let mut world = paused_under(&[finance(2)]);
    for name in ["ada", "morgan", "sam"] {
        world.decide(name, "approval", "approved").is_forbidden("not_an_approver");
    }
    world
        .decide("kim", "approval", "approved")
        .has(json!({"status": "pending", "approved_by": ["$kim"], "decided_by": null}))
        .announces("lee", &["approval.partly_approved"]);
    is_unusable(world.decide("kim", "approval", "approved"), "already_decided");
    world.restart();
    world.by("scout").call(refund()).fails(403, "approval_required").has(json!({"approval_id": "$approval"}));

    approves(&world, "lee", "approved");
    is_used(&world);
    let shown =
        json!([{"approvers": [{"group_id": "$finance", "count": 2}], "approved_by": ["$kim", "$lee"]}]);
    world.by("kim").get("/approvals").lists(shown);
}

#[test]
fn approvers_see_those_requests_and_nothing_more() {
    let world = paused_under(&[finance(1), json!({"action": "tool:mail"})]);
    world.paused("scout", json!({"tool": "mail"}), "mail").person("robin");
    let kim = world.by("kim");
    kim.get("/approvals?status=pending")
        .lists(json!([{"id": "$approval", "requester_name": "Scout", "presentation": {"amount": 40}}]));
    for path in ["/approvals/$mail", "/agents/$scout"] {
        kim.get(path).fails(404, "not_found");
    }
    let feed = kim.get("/events?limit=1000").items();
    let told: Vec<_> = feed
        .iter()
        .filter(|item| item["type"] == "approval.requested")
        .map(|item| &item["resource"]["id"])
        .collect();
    assert_eq!(json!(told), json!([world.id("approval")]));
    world.decide("robin", "approval", "approved").is_refused(404, "not_found");

    approves(&world, "kim", "approved");
    is_used(&world);
    kim.get("/actions").lists(json!([]));
}

#[test]
fn the_accountable_owner_decides_or_with_a_group_either() {
    let world = paused_under(&[json!({"approvers": {"accountable_owner": true}})]);
    world.decide("ada", "approval", "approved").is_forbidden("not_an_approver");
    world
        .by_owner()
        .post("/agents/$scout/ownership/force-assign", with(because(), json!({"to_owner_id": "$kim"})))
        .is(201);
    world.decide("sam", "approval", "approved").is_refused(404, "not_found");
    approves(&world, "kim", "approved");
    is_used(&world);

    let world = paused_under(&[
        json!({"approvers": {"accountable_owner": true, "group_id": "$finance", "count": 2}}),
    ]);
    approves(&world, "sam", "pending");
    approves(&world, "lee", "approved");
    is_used(&world);
}

#[test]
fn an_approval_must_satisfy_every_rule_that_paused_the_call() {
    let world = paused_under(&[finance(1), json!({"action": "tool:re*", "required_authority": "owner"})]);
    approves(&world, "kim", "pending");
    approves(&world, "lee", "pending");
    world.decide("ada", "approval", "approved").is_forbidden("not_an_approver");
    approves(&world, "morgan", "approved");
    is_used(&world);
}

#[test]
fn a_wider_rule_that_names_nobody_leaves_the_choice_to_a_narrower_one_unless_it_is_final() {
    let world = paused_under(&[finance(1), json!({"action": "tool:*"})]);
    approves(&world, "kim", "approved");
    is_used(&world);

    let world = paused_under(&[finance(1), json!({"action": "tool:*", "final": true})]);
    approves(&world, "kim", "pending");
    approves(&world, "ada", "approved");
    is_used(&world);
}

#[test]
fn someone_counts_only_while_they_are_in_the_group() {
    let world = paused_under(&[finance(2)]);
    approves(&world, "kim", "pending");
    world.by_owner().delete("/groups/$finance/members/$kim").is(200);
    approves(&world, "lee", "pending");
    is_unusable(world.decide("lee", "approval", "approved"), "already_decided");
    world.by_owner().post("/groups/$finance/members", json!({"user_id": "$kim"})).is(201);
    world
        .decide("lee", "approval", "approved")
        .has(json!({"status": "approved", "approved_by": ["$kim", "$lee"]}));
    is_used(&world);
}

#[test]
fn one_rejection_ends_it_and_an_owner_or_admin_may_always_reject() {
    for name in ["kim", "lee", "ada", "morgan"] {
        let world = paused_under(&[finance(2)]);
        approves(&world, "kim", "pending");
        world.decide(name, "approval", "rejected").is(200).has(json!({"status": "rejected"}));
        world.by("scout").call(refund()).is_refused(403, "approval_rejected");
        world.passes_audit();
    }
}

#[test]
fn a_blocked_class_needs_step_up_from_each_approver() {
    let world = paused_under(&[with(finance(2), json!({"class": "payment", "mode": "approval"}))]);
    for (name, status) in [("kim", "pending"), ("lee", "approved")] {
        world.decide(name, "approval", "approved").is_refused(401, "step_up_required");
        approves(world.step_up(name), name, status);
    }
    is_used(&world);
}

#[test]
fn the_count_is_from_1_to_5() {
    let world = paused_under(&[json!({"approvers": {"count": 2}})]);
    for count in [0, 6] {
        let rule = with(json!({"action": "tool:pay", "class": "write"}), finance(count));
        world.by_owner().post("/policies/rules", rule).is_invalid("/approvers/count", "out_of_range");
    }
    approves(&world, "ada", "pending");
    approves(&world, "morgan", "approved");
    is_used(&world);
}

#[test]
fn an_admin_cannot_meet_the_quorum_with_tokens_that_they_mint_for_the_approvers() {
    let world = paused_under(&[finance(1)]);
    world.mint("ada", "kim", "kept").mint("kept", "kim", "copy").step_up("copy");
    for token in ["kept", "copy"] {
        world.decide(token, "approval", "approved").is_forbidden("token_from_admin");
    }
    approves(world.mint("kim", "kim", "own").step_up("own"), "own", "approved");
    is_used(&world);
}

#[test]
fn an_approver_reads_the_rule_that_names_them_though_it_is_for_a_hidden_agent() {
    let world = paused_under(&[
        with(finance(1), json!({"agent_id": "$scout"})),
        json!({"action": "tool:mail", "agent_id": "$scout"}),
    ]);
    world.by("kim").get("/policies").has(json!({"rules": [{"action": "tool:refund"}], "partial": true}));
    world.shows("/policies", json!({"partial": null}));
}
