//! Erasure: text goes for good, and the log still verifies.

use govledger_model::view::TABLES;
use serde_json::{Value, json};

use crate::harness::{Reply, World, because, grant, with};

const MARKER: &str = "Zanzibar";

fn erase(world: &World, what: Value) -> Reply<'_> {
    world.by_owner().post("/erasures", with(because(), what))
}

/// The routes and tables that hold the marker.
fn places(world: &World) -> Vec<String> {
    let paths =
        "/agents /tasks /flags /actions /approvals /receipts /events /log/events /log/texts".split(' ');
    let mut places: Vec<_> =
        paths.filter(|path| world.by_owner().get(path).is(200).text.contains(MARKER)).collect();
    let as_hex: String = MARKER.bytes().map(|byte| format!("{byte:02x}")).collect();
    for table in TABLES.iter().map(|table| table.name).chain(["events", "idempotency_records", "snapshots"]) {
        let cells = world.sql(&format!("SELECT * FROM {table}")).concat();
        places.extend(
            cells.iter().any(|cell| cell.contains(MARKER) || cell.contains(&as_hex)).then_some(table),
        );
    }
    places.into_iter().map(str::to_owned).collect()
}

#[test]
fn erased_text_is_gone_everywhere_and_old_proofs_still_verify() {
    let mut world = World::new();
    world.model("scout").delegate("scout", &["tool:*", "approval.request"]);
    let create = |world: &World| {
        let created = world
            .by_owner()
            .idempotency_key("plan")
            .post("/tasks", json!({"title": MARKER, "context": [MARKER]}));
        created.is(201).named("task").body
    };
    let task = create(&world);
    let sequences = [
        task["receipt"]["sequence"].as_u64().unwrap(),
        world.by("scout").call(json!({"tool": "read_file", "resource": MARKER})).sequence(),
        world.by("scout").ask(json!({"note": MARKER})).sequence(),
        world.by_owner().patch("/agents/$scout", json!({"name": MARKER})).sequence(),
        world.by_owner().post("/agents/$scout/suspension", json!({"reason": MARKER})).sequence(),
    ];
    world
        .by_owner()
        .idempotency_key("later")
        .patch("/tasks/$task", json!({"priority": 1}))
        .has(json!({"title": MARKER}));
    let proof =
        world.by_owner().get(&format!("/receipts/{}/proof", task["receipt"]["id"].as_str().unwrap())).text;
    assert!(places(&world).len() >= 13, "{:?}", places(&world));

    erase(&world, json!({"sequences": sequences}))
        .is(201)
        .with_receipt(json!({"details": {"sequences": sequences}}));

    assert_eq!(places(&world), [""; 0]);
    world.restart();
    let replayed = create(&world);
    assert_eq!((&replayed["receipt"], &replayed["title"]), (&task["receipt"], &Value::Null));
    world.by_owner().patch("/tasks/$task", json!({"priority": 2})).has(json!({"title": null}));
    assert_eq!(places(&world), [""; 0]);
    assert_eq!(world.proved(&proof), sequences[0]);
    world.shows("/tasks/$task/verify", json!({"verified": true})).passes_audit();
}

#[test]
fn erasing_a_person_takes_the_text_of_events_by_or_about_them() {
    let world = World::new();
    world.principal("sam", json!({"role": "admin", "external_id": MARKER})).model("scout");
    world.by("sam").post("/agents/$scout/suspension", json!({"reason": MARKER})).is(201);
    world.by("sam").post("/agents/$scout/suspension/lift", json!({"reason": MARKER})).is(403);

    erase(&world, json!({"principal_id": "$sam"})).is(201);

    assert_eq!(places(&world), [""; 0]);
    world.shows("/agents/$sam", json!({"name": null, "status": "active"}));
    world.shows("/agents/$scout", json!({"name": "Scout", "suspended": true}));
    world.by("sam").post("/tasks", json!({"title": "Still an admin"})).is(201);
    world.by_owner().patch("/agents/$sam", json!({"name": "Sam"})).has(json!({"name": "Sam"}));
    world.passes_audit();
}

#[test]
fn only_an_owner_erases_and_only_what_is_in_the_log() {
    let world = World::new();
    world
        .admin("ada")
        .by("ada")
        .post("/erasures", with(because(), json!({"sequences": [1]})))
        .is_forbidden("owner_only");
    erase(&world, json!({})).is_invalid("/sequences", "required");
    erase(&world, json!({"sequences": [1, 999]})).is_invalid("/sequences/1", "out_of_range");
}

#[test]
fn nobody_can_approve_what_can_no_longer_be_shown() {
    let world = World::new();
    let asked = world
        .model("scout")
        .delegate("scout", &["approval.request"])
        .by("scout")
        .ask(json!({}))
        .named("approval");
    erase(&world, json!({"sequences": [asked.sequence()]})).is(201);
    world
        .decide("morgan", "approval", "approved")
        .is_refused(409, "approval_not_usable")
        .has(json!({"reason": "erased"}));
    world.decide("morgan", "approval", "rejected").is(200);
}

#[test]
fn erasing_a_person_takes_the_reasons_of_their_grants_delegations_and_transfers() {
    let world = World::new();
    world.person("sam").person("robin").model("pilot");
    world.principal("scout", json!({"adapter_type": "http", "owner_id": "$sam"}));
    let post = |path, body| world.by_owner().post(path, with(body, json!({"reason": MARKER})));
    world.granted("unrelated", grant("user $robin", "read", "instance"));
    post("/grants", grant("user $sam", "read", "instance")).is(201).named("grant");
    post("/grants/$grant/revoke", json!({})).is(200);
    post("/delegations", json!({"principal_id": "$sam", "scopes": ["task.write"]})).is(201);
    post("/agents/$pilot/ownership/force-assign", json!({"to_owner_id": "$sam"})).is(201);
    post("/agents/$pilot/ownership/force-assign", json!({"to_owner_id": "$robin"})).is(201);
    post("/agents/$sam/deprovision", json!({})).is(200);

    erase(&world, json!({"principal_id": "$sam"})).is(201);

    assert_eq!(places(&world), [""; 0]);
    world.shows("/grants/$unrelated", because()).passes_audit();
}

#[test]
fn erasure_cannot_hide_who_is_an_owner_or_an_admin() {
    let world = World::new();
    world.admin("ada").principal("sam", json!({"role": "clerk"}));
    for (person, role) in [("$morgan", Some("owner")), ("$ada", Some("admin")), ("$sam", None)] {
        erase(&world, json!({"principal_id": person})).is(201);
        world.shows(&format!("/agents/{person}"), json!({"name": null, "role": role}));
    }
    world.by_owner().get("/agents?role=admin").lists(json!([{"id": "$ada"}]));
}
