//! Answers get their text after they are made, from the text records of events.

use govledger_ledger::Reading;
use govledger_model::{Paging, TaskFilter, TransferFilter};
use serde_json::json;

use crate::harness::{OWNER, World, block_on};

fn reading(world: &World) -> Reading {
    let bearer = world.ledger().identify(&world.token(OWNER), None).unwrap();
    block_on(world.ledger().read(&bearer)).unwrap()
}

#[test]
fn an_item_that_is_made_while_its_list_is_read_is_whole() {
    let world = World::new();
    world.person("sam").principal("scout", json!({"adapter_type": "http"}));
    let before = reading(&world);
    world.by_owner().post("/tasks", json!({"title": "Sort the mail"})).is(201);
    let offer = json!({"to_owner_id": "$sam", "reason": "New team"});
    let offered = world.by_owner().post("/agents/$scout/ownership/transfer", offer).is(201);

    let tasks = block_on(before.tasks(&Paging::default(), &TaskFilter::default())).unwrap();
    assert_eq!(json!(tasks)["items"][0]["title"], "Sort the mail");
    let transfers =
        json!(block_on(before.transfers(&Paging::default(), &TransferFilter::default())).unwrap());
    assert_eq!(transfers["items"][0]["reason"], "New team");
    assert_eq!(transfers["items"][0]["audit_hash"], offered["audit_hash"]);
}

#[test]
fn a_callers_json_that_looks_like_a_reference_is_never_followed() {
    let world = World::new();
    world.by_owner().post("/tasks", json!({"title": "First", "context": {"secret": 1}})).is(201);
    let context = json!({"$text": reading(&world).sequence()});
    let body = serde_json::from_value(json!({"title": "Second", "context": context})).unwrap();
    let client = world.client(OWNER);
    let created = block_on(client.create_task(&body).into_future()).unwrap().value;

    assert_eq!(json!(created)["context"], context);
    assert_eq!(json!(block_on(reading(&world).task(created.id)).unwrap())["context"], context);
}
