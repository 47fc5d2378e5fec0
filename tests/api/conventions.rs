//! What all routes share.

mod bodies;
pub(crate) mod catalogue;
mod commands;
mod guards;
mod idempotency;
mod limits;
mod routes;

use serde_json::json;

use crate::harness::{TOKENS, World, because, grant, operator};

#[test]
fn an_error_is_a_problem_that_says_what_to_do() {
    let world = World::new();
    let problem =
        world.person("sam").by("sam").post("/spaces", json!({"name": "Mine"})).is_forbidden("owner_only");
    assert_eq!(problem.header("content-type"), Some("application/problem+json"));
    assert!(problem.string("detail").contains("Ask"), "{problem:?}");
    world.by_owner().get("/no-such-route").fails(404, "not_found");
    let other_method = world.by_owner().delete("/settings").fails(405, "method_not_allowed");
    assert!(other_method.header("allow").unwrap().contains("PATCH"));
}

#[test]
fn checks_come_in_order_from_the_token_to_the_invariants() {
    let world = World::example();
    world.model("rogue").flagged("rogue").mint("morgan", "morgan", "stale");
    let (path, body) = ("/spaces/$support/operator", operator("$assistant"));
    let flawed = json!({"mode": "none"});

    world.with_token("wrong").put(path, flawed.clone()).fails(401, "unauthenticated").records(&[]);
    world.by("rogue").put(path, flawed).is_invalid("/reason", "required");
    world.by("rogue").put(path, body.clone()).is_refused(423, "agent_suspended");
    world.by("robin").put(path, body.clone()).is_refused(404, "not_found");
    world.by("alex").put(path, operator("$pilot")).is_forbidden("owner_only");
    world.by("stale").put(path, body.clone()).is_refused(401, "step_up_required");
    world.by_owner().put(path, body.clone()).fails(428, "precondition_required").records(&[]);
    world.by_owner().if_match(99).put(path, body.clone()).fails(412, "version_conflict").records(&[]);
    world.set_operator("/spaces/$support", body).is_refused(409, "i1_violation");
}

#[test]
fn what_is_hidden_looks_exactly_like_what_does_not_exist() {
    let world = World::new();
    let sam = world.person("sam").model("scout").by("sam");
    let unknown = sam.get("/agents/$nobody").fails(404, "not_found").records(&[]);
    for id in ["$scout", "$nobody", "no-uuid"] {
        assert_eq!(sam.get(&format!("/agents/{id}")).text, unknown.text);
        let flag = sam.post(&format!("/agents/{id}/suspension"), because()).is_refused(404, "not_found");
        assert_eq!(flag.text, unknown.text);
    }
}

#[test]
fn all_events_of_a_request_carry_the_correlation_id_that_the_server_made() {
    let world = World::new();
    world.model("scout").model("pilot");
    let chosen = world.id("nobody");
    let stop = world.by_owner().header("correlation-id", &chosen).post("/suspensions", because());
    assert_ne!(stop.header("correlation-id").unwrap(), chosen);
    let stop = stop.records(&["agent.flag", "agent.flag", "agent.flag_all"]);
    let last = &stop.events()[2];
    stop.has(
        json!({"receipt": {"id": last["id"], "sequence": world.log_size(), "hash": last["receipt_hash"]}}),
    );
}

#[test]
fn a_change_raises_the_version_which_is_the_etag() {
    let world = World::new();
    world.model("scout").space("support", &["general"]).running("scout", "run");
    let changes = [
        ("/agents/$scout", "PATCH", "", json!({"name": "Ranger"})),
        ("/tasks/$run-task", "PATCH", "", json!({"title": "Empty the inbox"})),
        ("/channels/$general", "PUT", "/operator", operator("$scout")),
        ("/spaces/$support", "PUT", "/operator", operator("$scout")),
    ];
    for (resource, method, suffix, body) in changes {
        let (read, path) = (world.by_owner().get(resource), format!("{resource}{suffix}"));
        let (version, tag) = (read.number("version"), read.header("etag").unwrap());
        assert_eq!(tag, format!("\"{version}\""));
        let send = |tag| world.by_owner().header("if-match", tag).send(method, &path, body.clone());

        let changed = send(tag).is(200).has(json!({"version": version + 1}));
        send(tag).fails(412, "version_conflict");
        let repeated = send(changed.header("etag").unwrap()).is_no_change();
        repeated.has(json!({"version": version + 1})).announces("morgan", &[]);
    }
}

#[test]
fn a_dry_run_needs_no_step_up_and_is_refused_as_the_real_command_is() {
    let world = World::example();
    world.pass_seconds(300);
    let size = world.log_size();
    let try_out =
        |name, target| world.by(name).post("/grants?dry_run=true", grant("user $sam", "trigger", target));

    try_out("morgan", "space $support").is(201).has(json!({"level": "trigger", "receipt": null}));
    try_out("morgan", "space $research").fails(409, "i1_violation").has(json!({"receipt": null}));
    try_out("alex", "space $support").fails(403, "forbidden").has(json!({"receipt": null}));
    world.by_owner().post("/me/step-up?dry_run=true", json!({"code": "1"})).is_invalid("/dry_run", "unknown");
    assert_eq!(world.log_size(), size);
}

#[test]
fn times_may_have_any_offset_and_ids_any_letter_case() {
    let world = World::new();
    let shouted = world.person("sam").id("sam").to_uppercase();
    world.shows(&format!("/agents/{shouted}"), json!({"id": "$sam"}));
    world
        .by_owner()
        .post(TOKENS, json!({"principal_id": shouted}))
        .is(201)
        .has(json!({"principal_id": "$sam"}));
    let body = json!({"principal_id": "$sam", "scopes": ["task.write"], "reason": "Planning",
        "expires_at": "2999-01-01T05:30:00+05:30"});
    world.by_owner().post("/delegations", body).has(json!({"expires_at": "2999-01-01T00:00:00.000000Z"}));
}
