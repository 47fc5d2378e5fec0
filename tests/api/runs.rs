//! Runs, their events and spend, and their capabilities.

use jsonwebtoken::{Algorithm, DecodingKey, Validation, jwk::JwkSet};
use serde_json::{Value, json};

use crate::harness::{Reply, TOKENS, World, because};

/// Scout is in `$run`, with a `$capability` to read files.
fn at_work() -> World {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:read_*", "task.write"]).running("scout", "run");
    issue(&world, "scout", "tool:read_file").is(201).named("capability");
    world
}

fn issue<'a>(world: &'a World, name: &str, scope: &str) -> Reply<'a> {
    world.by(name).post("/runs/$run/capabilities", json!({"scopes": [scope]}))
}

fn authorize<'a>(world: &'a World, name: &str, tool: &str) -> Reply<'a> {
    world.by(name).post("/run-capabilities/authorize", json!({"tool": tool}))
}

#[test]
fn a_run_takes_events_until_it_finishes_and_spend_also_after() {
    let world = at_work();
    let (scout, event) = (world.by("scout"), json!({"type": "step", "payload": {"number": 1}}));
    scout.post("/runs/$run/events", event.clone()).is(201).has(event.clone());
    scout.post("/runs/$run/finish", json!({"status": "running"})).is_invalid("/status", "invalid");

    scout
        .post("/runs/$run/finish", json!({"status": "error"}))
        .has(json!({"status": "error", "finished_at": world.now()}));

    scout.post("/runs/$run/events", event.clone()).is_refused(409, "run_finished");
    scout.post("/runs/$run/finish", json!({"status": "success"})).is_refused(409, "run_finished");
    scout.get("/runs/$run/events").lists(json!([event]));
    world.by_owner().post("/spend", json!({"amount": 12, "run_id": "$run"})).is(201);
    scout.get("/spend?run_id=$run").lists(json!([{"amount": 12, "agent_id": "$scout"}]));
}

#[test]
fn another_agent_writes_to_a_run_only_with_the_scope_and_never_calls_in_it() {
    let world = at_work();
    let pilot = world.model("pilot").delegate("pilot", &["tool:*"]).by("pilot");
    pilot.post("/runs/$run/events", json!({"type": "step"})).is_refused(404, "not_found");
    world.delegate("pilot", &["run.write"]);
    pilot.post("/runs/$run/events", json!({"type": "step"})).is(201);
    pilot.post("/runs/$run/tool-calls", json!({"tool": "read_file"})).is_forbidden("not_a_party");
    issue(&world, "pilot", "tool:read_file").is_forbidden("not_a_party");
}

#[test]
fn a_capability_is_a_jwt_that_verifies_under_the_published_key() {
    let world = at_work();
    let published = world.without_token().in_company().get("/run-capabilities/keys").is(200);
    let keys: JwkSet = serde_json::from_value(published.body).unwrap();
    let token = world.token("capability");
    let key = keys.find(&jsonwebtoken::decode_header(&token).unwrap().kid.unwrap()).unwrap();

    let decoded = jsonwebtoken::decode::<Value>(
        &token,
        &DecodingKey::from_jwk(key).unwrap(),
        &Validation::new(Algorithm::EdDSA),
    );

    let claims = json!({"iss": "$company", "sub": "$scout", "run_id": "$run", "scopes": ["tool:read_file"],
        "exp": world.now().seconds() + 3_600});
    assert!(world.matches(&decoded.unwrap().claims, &claims));
}

#[test]
fn a_capability_is_no_wider_than_its_scopes_or_the_agents_delegation() {
    let world = at_work();
    issue(&world, "morgan", "tool:*").is_refused(403, "delegation_exceeds_parent");
    authorize(&world, "capability", "read_file").is(201).has(json!({"agent_id": "$scout", "run_id": "$run"}));
    authorize(&world, "capability", "read_mail")
        .is_forbidden("outside_capability")
        .at("run_capability_action_refused");
    world.by("capability").post("/tasks", json!({"title": "Plan"})).is_forbidden("outside_capability");
    issue(&world, "capability", "tool:read_file").is_forbidden("outside_capability");
    world.by("capability").get("/agents").fails(403, "forbidden");
    authorize(&world, "scout", "read_file").fails(401, "unauthenticated");

    world.by_owner().post("/delegations/$scout-delegation/revoke", because()).is(200);
    authorize(&world, "capability", "read_file").is_refused(403, "delegation_required");
}

#[test]
fn a_capability_waits_for_its_approval() {
    let world = at_work();
    world.policy(json!([{"action": "tool:*", "class": "write"}]));
    world.name("approval", &authorize(&world, "capability", "read_file").string("approval_id"));
    world.decide("morgan", "approval", "approved").is(200);
    world.by("capability").get("/approvals/$approval?wait=60").has(json!({"status": "approved"}));
    authorize(&world, "capability", "read_file").is(201);
}

#[test]
fn after_its_run_a_capability_only_settles_and_after_its_hour_it_is_nothing() {
    let world = at_work();
    authorize(&world, "capability", "read_file").is(201).named("action");
    world.by("scout").post("/runs/$run/finish", json!({"status": "success"})).is(200);
    authorize(&world, "capability", "read_file").is_refused(409, "run_finished");
    world.by("capability").post("/actions/$action/settle", json!({"outcome": "succeeded"})).is(200);
    world.pass_seconds(3_600);
    authorize(&world, "capability", "read_file").fails(401, "unauthenticated");
    world.passes_audit();
}

#[test]
fn a_capability_with_other_claims_or_no_signature_is_no_credential() {
    let world = at_work();
    issue(&world, "scout", "tool:read_*").is(201).named("wide");
    let (narrow, wide) = (world.token("capability"), world.token("wide"));
    let (signed, signature) = (wide.rsplit_once('.').unwrap().0, narrow.rsplit_once('.').unwrap().1);
    for token in [format!("{signed}.{signature}"), format!("{signed}.")] {
        world.hand_token("altered", &token);
        authorize(&world, "altered", "read_file").fails(401, "unauthenticated");
    }
}

#[test]
fn a_capability_ends_with_the_token_that_asked_for_it() {
    let world = at_work();
    world.admin("ada").mint("morgan", "scout", "spare");
    let brief = json!({"principal_id": "$scout", "expires_at": world.in_seconds(60)});
    world.by_owner().post(TOKENS, brief).is(201).named("brief");
    for (token, capability) in [("ada", "of-ada"), ("brief", "of-brief"), ("spare", "of-spare")] {
        issue(&world, token, "tool:read_file").is(201).named(capability);
    }

    world.by_owner().delete(&format!("{TOKENS}/$scout-token")).is(200);
    world.has_left("ada");
    world.pass_seconds(60);

    for capability in ["capability", "of-ada", "of-brief"] {
        authorize(&world, capability, "read_file").fails(401, "unauthenticated");
    }
    authorize(&world, "of-spare", "read_file").is(201);
    world.passes_audit();
}

#[test]
fn a_capability_reads_no_approval_outside_its_scopes() {
    let world = at_work();
    world.policy(json!([{"action": "tool:*", "class": "write"}]));
    world.paused("scout", json!({"tool": "read_mail", "arguments": {"from": "kim"}}), "approval");
    world.by("capability").get("/approvals/$approval").fails(404, "not_found");
}

#[test]
fn a_call_in_one_run_is_never_the_replay_of_a_call_in_another() {
    let world = at_work();
    issue(&world, "scout", "tool:read_*").is(201).named("renewed");
    world.running("scout", "run");
    issue(&world, "scout", "tool:read_file").is(201).named("second");
    let call = |name| {
        world.by(name).idempotency_key("1").post("/run-capabilities/authorize", json!({"tool": "read_file"}))
    };
    let first = call("capability").is(201);
    assert_eq!(call("renewed").body, first.body);
    call("second").fails(422, "idempotency_key_reuse");
}

#[test]
fn recording_spend_shows_a_run_but_not_what_happened_in_it() {
    let world = at_work();
    world.by("scout").post("/runs/$run/events", json!({"type": "step", "payload": "Private"})).is(201);
    let meter = world.service("meter").delegate("meter", &["spend.record"]).by("meter");
    meter.get("/runs/$run").is(200);
    for path in ["/runs/$run/events", "/runs/$run/capabilities"] {
        meter.get(path).lists(json!([]));
    }
    world.delegate("meter", &["run.write"]);
    meter.get("/runs/$run/events").lists(json!([{"payload": "Private"}]));
}
