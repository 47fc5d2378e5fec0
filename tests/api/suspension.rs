//! Flags, vacancy, and the four points that enforce them.

mod custody;
mod stop;

use serde_json::json;

use crate::harness::{Reply, World, because, race, with};

const SUSPENSION: &str = "/agents/$scout/suspension";
const LIFT: &str = "/agents/$scout/suspension/lift";

/// Scout is in a run, and has a capability for it.
fn at_work() -> World {
    let world = World::without_step_up();
    world
        .admin("ada")
        .model("scout")
        .delegate("scout", &["tool:*", "task.write", "run.write"])
        .running("scout", "run");
    world
        .by("scout")
        .post("/runs/$run/capabilities", json!({"scopes": ["tool:*"]}))
        .is(201)
        .named("capability");
    world
}

/// For each reason: the attempt succeeds, is refused while Scout is suspended, and succeeds again.
#[track_caller]
fn is_enforced(refusal: &str, attempt: fn(&World) -> Reply<'_>) {
    let world = at_work();
    let is_refused = |reason_code| {
        let reason = json!({"reason_code": reason_code});
        let refused = world.changes_nothing(|| attempt(&world)).is_refused(423, "agent_suspended");
        let refused =
            refused.has(reason.clone()).with_receipt(json!({"refusal": refusal, "details": reason}));
        world.by("ada").get(&format!("{}/verify", refused.receipt_path())).has(json!({"verified": true}));
    };
    attempt(&world).is(201);

    world.flagged("scout");
    is_refused("agent_malfunction_flagged");
    world.by_owner().post(LIFT, because()).is(200);
    attempt(&world).is(201);

    world.has_left("morgan");
    is_refused("oversight_vacant");
    world.by("ada").post("/agents", json!({"name": "Kim", "role": "owner"})).is(201);
    attempt(&world).is(201);
}

#[test]
fn it_is_enforced_at_dispatch_for_the_assigned_agent() {
    is_enforced("dispatch_refused", |world| world.by("ada").post("/tasks/$run-task/dispatch", json!({})));
}

#[test]
fn it_is_enforced_at_dispatch_for_the_caller() {
    is_enforced("dispatch_refused", |world| world.by("scout").post("/tasks/$run-task/dispatch", json!({})));
}

#[test]
fn it_is_enforced_at_a_tool_call_in_mid_run() {
    is_enforced("tool_denied", |world| {
        world.by("scout").post("/runs/$run/tool-calls", json!({"tool": "read_file"}))
    });
    is_enforced("tool_denied", |world| world.by("scout").call(json!({"tool": "read_file"})));
}

#[test]
fn it_is_enforced_under_a_run_capability() {
    is_enforced("run_capability_action_refused", |world| {
        world.by("capability").post("/run-capabilities/authorize", json!({"tool": "read_file"}))
    });
}

#[test]
fn it_is_enforced_at_any_other_command() {
    is_enforced("company_mutation_refused", |world| {
        world.by("scout").post("/tasks", json!({"title": "Plan"}))
    });
}

#[test]
fn a_flag_shows_who_raised_it_and_leaves_the_status_alone() {
    let world = at_work();
    world.shows(
        SUSPENSION,
        json!({"suspended": false, "reason_code": null, "reason_codes": [], "flag": null}),
    );

    let raised =
        world.by("ada").post(SUSPENSION, json!({"reason": "It loops"})).is(201).records(&["agent.flag"]);

    let flag = json!({"id": raised["flag"]["id"], "reason": "It loops", "flagged_by": "$ada", "flagged_at": world.now()});
    let suspension = json!({"suspended": true, "reason_code": "agent_malfunction_flagged", "flag": flag});
    raised.has(suspension.clone()).announces("scout", &["agent.suspended"]);
    world.by("scout").get(SUSPENSION).has(suspension.clone());
    world.by_owner().post(SUSPENSION, because()).is_no_change().has(suspension);
    world.shows("/agents/$scout", json!({"status": "active", "suspended": true}));
}

#[test]
fn its_accountable_owner_can_flag_a_model_but_not_lift_the_flag() {
    let world = World::example();
    world.principal("scout", json!({"adapter_type": "http", "owner_id": "$sam"}));
    world.by("alex").post("/agents/$pilot/suspension", because()).is_refused(403, "delegation_required");
    world.by("sam").post(SUSPENSION, because()).is(201);
    world.by("sam").post(LIFT, because()).is_forbidden("owner_only");
}

#[test]
fn only_models_are_flagged_or_suspended() {
    let world = at_work();
    world.service("cron").delegate("cron", &["task.write"]).has_left("morgan");
    for name in ["ada", "cron"] {
        let path = format!("/agents/${name}/suspension");
        world.by("ada").post(&path, because()).is_refused(409, "not_model_backed");
        world.by("ada").get(&path).has(json!({"suspended": false}));
        world.by(name).post("/tasks", json!({"title": "Plan"})).is(201);
    }
}

#[test]
fn vacancy_is_named_first_and_a_new_owner_lifts_no_flag() {
    let world = at_work();
    let ada = world.flagged("scout").has_left("morgan").by("ada");
    let both = ["oversight_vacant", "agent_malfunction_flagged"];
    ada.get(SUSPENSION).has(json!({"reason_code": both[0], "reason_codes": both}));
    ada.post("/agents", json!({"name": "Kim", "role": "owner"})).is(201);
    ada.get(SUSPENSION).has(json!({"suspended": true, "reason_codes": [both[1]]}));
}

#[test]
fn a_resent_lift_leaves_a_later_flag_open() {
    let world = at_work();
    let first = world.by("ada").post(SUSPENSION, because());
    let lift = with(because(), json!({"flag_id": first["flag"]["id"]}));
    let lifted = world.by_owner().post(LIFT, lift.clone()).has(json!({"suspended": false, "flag": null}));
    lifted.announces("scout", &["agent.resumed"]);
    world.by_owner().post(LIFT, because()).is_refused(409, "flag_not_open");

    world.flagged("scout").by_owner().post(LIFT, lift).is_refused(409, "flag_not_open");

    world.shows(SUSPENSION, json!({"suspended": true}));
    world.by_owner().get("/flags").lists(json!([{"lifted_by": "$morgan"}, {"lifted_by": null}]));
}

#[test]
fn the_emergency_stop_flags_every_model_in_one_command() {
    let world = at_work();
    world.model("pilot").model("rogue").flagged("rogue").service("cron").person("sam");
    world.by("sam").post("/suspensions", because()).is_forbidden("owner_or_admin_only");

    world
        .by("ada")
        .post("/suspensions", because())
        .is(201)
        .has(json!({"flagged_agent_ids": ["$scout", "$pilot", "$rogue"]}));

    world.by_owner().post(LIFT, because()).is(200);
    world.by_owner().get("/suspensions").lists(json!([{"id": "$pilot"}, {"id": "$rogue"}]));
}

#[test]
fn in_a_race_no_allowed_call_comes_after_the_flag() {
    let world = at_work();
    let call = || world.by("scout").call(json!({"tool": "read_file"}));
    let outcomes = race(8, |runner| {
        if runner == 0 {
            (0..10).for_each(|_| drop(call().is(201)));
            return world.by("ada").post(SUSPENSION, because()).is(201);
        }
        std::iter::repeat_with(call).find(|reply| reply.status != 201).unwrap().fails(423, "agent_suspended")
    });
    let newest = world.by_owner().get("/receipts?action=tool.call&decision=allow&order=desc&limit=1").items();
    assert!(newest[0]["sequence"].as_u64().unwrap() < outcomes[0].sequence());
}
