//! Idempotency keys.

use serde_json::json;

use crate::harness::{World, because};

#[test]
fn a_key_belongs_to_one_request_of_one_principal_for_a_day() {
    let mut world = World::new();
    world.admin("ada");
    let plan = |world: &World, name| {
        world.by(name).idempotency_key("monday").post("/tasks", json!({"title": "Plan"})).is(201).string("id")
    };
    let first = plan(&world, "morgan");

    let keyed = world.by_owner().idempotency_key("monday");
    keyed.post("/tasks", json!({"title": "Other"})).fails(422, "idempotency_key_reuse").records(&[]);
    keyed.post("/spaces", json!({"name": "Plan"})).fails(422, "idempotency_key_reuse");
    assert_ne!(plan(&world, "ada"), first);
    world.mint("morgan", "morgan", "laptop");
    world.pass_seconds(86_399);
    world.restart();
    assert_eq!(plan(&world, "laptop"), first);
    world.pass_seconds(1);
    let second = plan(&world, "morgan");
    assert_ne!(second, first);
    assert_eq!(plan(&world, "morgan"), second);
}

#[test]
fn only_successes_are_stored() {
    let world = World::new();
    let keyed = world.model("scout").by_owner().idempotency_key("lift");
    keyed.post("/agents/$scout/suspension/lift", because()).is_refused(409, "flag_not_open");
    world.flagged("scout");
    keyed.post("/agents/$scout/suspension/lift?dry_run=true", because()).is(200);
    keyed.post("/agents/$scout/suspension/lift", because()).is(200).records(&["agent.lift"]);
}

#[test]
fn a_replay_checks_the_suspension_and_the_token_again() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]);
    let call = || world.by("scout").idempotency_key("call").call(json!({"tool": "read_file"}));
    let first = call().is(201);

    world.flagged("scout");
    call().is_refused(423, "agent_suspended");
    world.by_owner().post("/agents/$scout/suspension/lift", because()).is(200);
    assert_eq!(call().body, first.body);
    world.by_owner().delete("/work-packages/principal-tokens/$scout-token").is(200);
    call().fails(401, "unauthenticated");
}

#[test]
fn creating_a_company_is_idempotent_too() {
    let world = World::new();
    let root = world.by_root().under("/api/company");
    let create = |name| {
        root.clone()
            .idempotency_key("founding")
            .post("/companies", json!({"name": name, "owner": {"name": "Kim"}}))
    };
    let first = create("Second Works").is(201);
    create("Second Works").is(201).has(json!({"id": first["id"], "token": null}));
    create("Third Works").fails(422, "idempotency_key_reuse");
    root.get("/companies").lists(json!([{}, {}]));
}

#[test]
fn a_key_has_at_most_255_characters() {
    let world = World::new();
    let create = |length| {
        world.by_owner().idempotency_key(&"k".repeat(length)).post("/tasks", json!({"title": "Plan"}))
    };
    create(256).is_invalid("/Idempotency-Key", "invalid");
    create(255).is(201);
}

#[test]
fn a_key_is_the_same_in_quotes() {
    let world = World::new();
    let create =
        |key: &str| world.by_owner().header("idempotency-key", key).post("/tasks", json!({"title": "Plan"}));
    let (long, mut ids) = ("k".repeat(255), Vec::new());
    let quoted = format!("\"{long}\"");
    for spellings in
        [&["k1", r#""k1""#, r#""k1";v=2"#][..], &[r#"a"\"#, r#""a\"\\""#], &[r#""k1"#; 2], &[&long, &quoted]]
    {
        let first = create(spellings[0]).is(201).string("id");
        assert!(
            spellings.iter().all(|key| create(key).is(201).string("id") == first) && !ids.contains(&first)
        );
        ids.push(first);
    }
    create(r#""""#).is_invalid("/Idempotency-Key", "invalid");
}
