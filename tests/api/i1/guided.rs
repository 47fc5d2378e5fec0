//! The guided switch: `resolve_i1`.

use serde_json::{Value, json};

use super::{sam_on_notes, violates};
use crate::harness::{Reply, World, because, grant, operator, personal, race, resolving, with};

const SWITCH: &str = "agent.billing_mode.set";

/// The action breaks I1 alone, and succeeds with the switch.
#[track_caller]
fn is_resolved(action: &str, intruder: &str, body: Value, send: fn(&World, Value) -> Reply<'_>) {
    let world = World::example();
    world.group("team", &[]).granted("team-grant", grant("group $team", "trigger", "space $research"));

    let alone = world.changes_nothing(|| send(&world, body.clone()));
    violates(alone, "$assistant", &[intruder]).records(&[action]);

    send(&world, resolving(body, &["$assistant"]))
        .records(&[SWITCH, action])
        .with_receipt(json!({"decision": "allow"}));
    world.shows("/agents/$assistant", json!({"billing_mode": "organization", "credential_holder_id": null}));
    world.passes_audit();
}

#[test]
fn sam_gets_trigger_on_notes() {
    is_resolved("grant.create", "$sam", sam_on_notes(), |world, body| world.by_owner().post("/grants", body));
}

#[test]
fn sam_joins_a_group_that_triggers_research() {
    is_resolved("group.member.add", "$sam", json!({"user_id": "$sam"}), |world, body| {
        world.by_owner().post("/groups/$team/members", body)
    });
}

#[test]
fn alex_becomes_an_owner() {
    let body = with(because(), json!({"user_id": "$alex"}));
    is_resolved("owner.add", "$alex", body, |world, body| world.by_owner().post("/owners", body));
}

#[test]
fn assistant_becomes_the_operator_of_general() {
    is_resolved("channel.operator.set", "$alex", operator("$assistant"), |world, body| {
        world.set_operator("/channels/$general", body)
    });
}

#[test]
fn assistant_becomes_the_operator_of_support() {
    is_resolved("space.operator.set", "$alex", operator("$assistant"), |world, body| {
        world.set_operator("/spaces/$support", body)
    });
}

#[test]
fn the_switch_and_the_grant_are_one_command_that_names_nobody() {
    let world = World::example();
    let permission_version = || world.by_owner().in_company().get("").number("permission_version");
    let before = permission_version();

    let granted = world.by_owner().post("/grants", resolving(sam_on_notes(), &["$assistant"])).is(201);

    let reasons: Vec<_> = granted.events().iter().map(|event| event["details"]["reason"].clone()).collect();
    assert_eq!(reasons, ["Shared from now on", "As agreed"]);
    let granted = granted.announces("sam", &["agent.updated", "grant.changed", "access.changed"]);
    granted.announces("assistant", &["agent.updated"]).announces("robin", &[]);
    assert_eq!(permission_version(), before + 1);
    let log = world.by_owner().get("/log/events").is(200).text;
    assert!(!["Morgan", "Sam", "Assistant", "Notes", "Research"].iter().any(|name| log.contains(name)));
}

#[test]
fn a_switch_that_leaves_a_violation_is_undone() {
    let world = World::example();
    world.by_owner().post("/grants/$sam-grant/revoke", because()).is(200);
    world.made_personal("writer");
    let body = resolving(grant("user $sam", "trigger", "instance"), &["$assistant"]);
    let refused = world.changes_nothing(|| world.by_owner().post("/grants", body));
    violates(refused, "$writer", &["$sam"]).records(&["grant.create"]);
}

#[test]
fn a_manager_cannot_switch_and_learns_nothing_of_hidden_agents() {
    let world = World::example();
    let manage = with(grant("user $alex", "trigger", "space $support"), json!({"capabilities": ["manage"]}));
    world.granted("manage", manage).step_up("alex");
    let attempt = |agent| {
        world.by("alex").post("/grants", resolving(grant("user $robin", "read", "space $support"), &[agent]))
    };
    world.changes_nothing(|| {
        attempt("$pilot")
            .is_forbidden("owner_only")
            .with_receipt(json!({"action": SWITCH, "subject_id": "$pilot"}));
        let hidden = attempt("$assistant").is_refused(404, "not_found");
        assert_eq!(hidden.text, attempt("$nobody").text);
        assert_eq!(hidden.text, attempt("$sam").text);
    });
}

#[test]
fn the_outer_actions_own_checks_come_first() {
    let world = World::example();
    world.group("team", &["sam"]).mint("morgan", "morgan", "stale");
    let (owner, path) = (world.by_owner(), "/spaces/$support/operator");
    for agent in ["$assistant", "$nobody"] {
        let (set, join) =
            (resolving(operator("$assistant"), &[agent]), resolving(json!({"user_id": "$sam"}), &[agent]));
        world.changes_nothing(|| {
            owner.put(path, set.clone()).fails(428, "precondition_required");
            owner.clone().if_match(1).put(path, set).fails(412, "version_conflict");
            owner.post("/groups/$team/members", join.clone()).is_refused(409, "conflict");
            world
                .by("alex")
                .post("/groups/$team/members", join)
                .is_refused(404, "not_found")
                .records(&["group.member.add"]);
            world
                .by("stale")
                .post("/grants", resolving(sam_on_notes(), &[agent]))
                .is_refused(401, "step_up_required");
        });
    }
}

#[test]
fn an_operator_change_that_changes_nothing_switches_nobody() {
    let world = World::example();
    let same = resolving(operator("$assistant"), &["$assistant"]);
    world.changes_nothing(|| world.set_operator("/spaces/$research", same)).is_no_change();
}

#[test]
fn agents_are_switched_in_ascending_id_and_one_on_the_organization_keeps_its_version() {
    let world = World::example();
    let version = world.version("/agents/$pilot");
    let granted =
        world.by_owner().post("/grants", resolving(sam_on_notes(), &["$assistant", "$pilot"])).is(201);
    let events = json!([
        {"action": SWITCH, "subject_id": "$pilot", "details": {"no_change": true}},
        {"action": SWITCH, "subject_id": "$assistant", "details": {"no_change": null}},
        {"action": "grant.create"},
    ]);
    assert!(world.matches(&granted.events().into(), &events), "{:?}", granted.events());
    assert_eq!(world.version("/agents/$pilot"), version);
}

#[test]
fn the_list_is_not_empty_and_has_no_repeats() {
    let world = World::example();
    let send = |agents| world.by_owner().post("/grants", resolving(sam_on_notes(), agents));
    send(&[]).is_invalid("/resolve_i1/switch_to_organization", "required");
    send(&["$pilot", "$pilot"]).is_invalid("/resolve_i1/switch_to_organization/1", "duplicate");
    send(&["$pilot", "pilot"]).is_invalid("/resolve_i1/switch_to_organization/1", "invalid");
}

#[test]
fn switching_back_works_only_once_the_grant_is_revoked() {
    let world = World::example();
    world.granted("grant", resolving(sam_on_notes(), &["$assistant"]));
    violates(world.by_owner().put("/agents/$assistant/billing-mode", personal()), "$assistant", &["$sam"]);

    let sam = json!({"principal_id": "$sam", "level": "trigger", "sources": [{"grant_id": "$grant"}]});
    world.by_owner().get("/channels/$notes/access").lists(json!([{"principal_id": "$morgan"}, sam]));
    world.by_owner().post("/grants/$grant/revoke", because()).is(200);
    world.made_personal("assistant");
}

#[test]
fn a_guided_grant_and_a_switch_back_never_both_stand() {
    let world = World::example();
    let step = |which| match which {
        0 => {
            drop(world.by_owner().post("/grants", resolving(sam_on_notes(), &["$assistant"])).named("grant"))
        }
        _ => drop(world.by_owner().put("/agents/$assistant/billing-mode", personal())),
    };
    for round in 0..10 {
        match round {
            0 => [0, 1].into_iter().for_each(step),
            1 => [1, 0].into_iter().for_each(step),
            _ => drop(race(2, step)),
        }
        world.shows("/agents/$assistant", json!({"billing_mode": "organization"}));
        world.by_owner().post("/grants/$grant/revoke", because()).is(200);
    }
}
