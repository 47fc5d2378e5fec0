//! Billing modes, heartbeats and presence.

use serde_json::{Value, json};

use crate::harness::{World, because, personal, with};

const ALL: &str = "/instance/agent-billing-mode";

fn organization() -> Value {
    with(because(), json!({"billing_mode": "organization"}))
}

#[test]
fn switching_to_the_organization_clears_the_holder_and_the_receipt_keeps_them() {
    let world = World::example();
    let owner = world.by_owner();
    owner.patch("/agents/$assistant", json!({"status": "disabled"})).is(200);
    world.pass_seconds(5);

    let switched = owner.put("/agents/$assistant/billing-mode", organization()).has(json!({"billing_mode": "organization",
        "credential_holder_id": null, "billing_mode_changed_at": world.now(), "billing_mode_changed_by": "$morgan"}));

    switched
        .with_receipt(json!({"action": "agent.billing_mode.set", "details": {"old_billing_mode": "personal",
        "new_billing_mode": "organization", "old_credential_holder_id": "$morgan", "reason": "As agreed"}}));
    owner.put("/agents/$assistant/billing-mode", organization()).is_no_change();
}

#[test]
fn exactly_a_personal_model_has_a_holder() {
    let world = World::example();
    let (owner, holder) = (world.by_owner(), json!({"credential_holder_id": "$morgan"}));
    let set = |body| owner.put("/agents/$pilot/billing-mode", body);
    set(with(because(), json!({"billing_mode": "personal"}))).is_invalid("/credential_holder_id", "required");
    set(with(organization(), holder.clone())).is_invalid("/credential_holder_id", "invalid");
    owner.put("/agents/$pilot/credential-holder", with(because(), holder)).is_refused(409, "conflict");
    owner.put("/agents/$sam/billing-mode", personal()).is_refused(409, "not_model_backed");
}

#[test]
fn setting_all_takes_a_list_or_every_personal_agent_in_one_event() {
    let world = World::example();
    let owner = world.model("scout").by_owner();
    owner.put(ALL, personal()).is_invalid("/agent_ids", "required");
    let listed = owner.put(ALL, with(personal(), json!({"agent_ids": ["$scout", "$assistant"]})));
    listed.has(json!({"changed_agent_ids": ["$scout"]}));

    let all = owner.put(ALL, organization()).has(json!({"changed_agent_ids": ["$assistant", "$scout"]}));

    let all = all.records(&["agent.billing_mode.set_all"]).announces("scout", &["agent.updated"]);
    all.with_receipt(json!({"details": {"agent_ids": ["$assistant", "$scout"]}}));
    owner.put(ALL, organization()).is_no_change().has(json!({"changed_agent_ids": []}));
}

#[test]
fn a_heartbeat_is_evidence_and_is_recorded_only_when_the_report_changes() {
    let world = World::example();
    let beat = || {
        world.by("assistant").post("/agents/me/heartbeat", json!({"reported_billing_mode": "organization"}))
    };
    let is = |state| {
        world.shows("/agents/$assistant", json!({"billing_mode": "personal", "presence": {"state": state}}))
    };
    is("offline").shows("/agents/$assistant", json!({"presence": {"billing_mode_matches": null}}));

    beat().has(json!({"presence": {"state": "online"}})).records(&["agent.heartbeat"]);
    world.pass_seconds(89);
    is("online");
    world.pass_seconds(2);
    is("offline");
    beat().is(200).records(&[]);
    is("online");
}

#[test]
fn a_mismatch_shows_at_once_warns_later_and_ends_with_a_heartbeat() {
    let world = World::example();
    let report = |mode| {
        world.by("assistant").post("/agents/me/heartbeat", json!({"reported_billing_mode": mode})).is(200)
    };
    let shows = |matches, warnings: &[&str]| {
        world.shows(
            "/agents/$assistant",
            json!({"presence": {"billing_mode_matches": matches}, "warnings": warnings}),
        );
    };
    report("personal");
    shows(true, &[]);

    world.by_owner().put("/agents/$assistant/billing-mode", organization()).is(200);
    world.pass_seconds(299);
    report("personal");
    shows(false, &[]);
    world.pass_seconds(2);
    shows(false, &["billing_mode_mismatch"]);

    report("organization");
    shows(true, &[]);
}

#[test]
fn only_a_credential_from_its_holder_makes_a_personal_agent_call_in_any_run() {
    let world = World::without_step_up();
    world.admin("ada").model("scout").delegate("scout", &["tool:*"]).running("scout", "earlier");
    world.made_personal("scout").mint("ada", "scout", "kept").running("scout", "run");
    let read = json!({"tool": "read_file"});
    world.name("session", &world.by("scout").call(read.clone()).is(201).string("run_id"));
    for run in ["session", "run"] {
        for (name, status) in [("kept", 403), ("scout", 201)] {
            world.by(name).post(&format!("/runs/${run}/tool-calls"), read.clone()).is(status);
        }
        for (name, status) in [("kept", 403), ("ada", 403), ("scout", 201), ("morgan", 201)] {
            world
                .by(name)
                .post(&format!("/runs/${run}/capabilities"), json!({"scopes": ["tool:*"]}))
                .is(201)
                .named("capability");
            let code = (status == 403).then_some("billing_mode_personal_not_holder");
            world
                .by("capability")
                .post("/run-capabilities/authorize", read.clone())
                .is(status)
                .has(json!({"code": code}));
        }
    }
    world.by("kept").post("/runs/$earlier/tool-calls", read).is(201);
    world.passes_audit();
}
