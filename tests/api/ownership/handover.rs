//! What becomes of a person's agents when they leave.

use serde_json::{Value, json};

use super::{TRANSFER, WINDOW_SECONDS, answer, company, offer, to};
use crate::harness::{World, because, with};

#[test]
fn twelve_agents_of_a_leaver_keep_unbroken_custody() {
    let world = World::new();
    let ada = world.admin("ada").person("sam").person("robin").by("ada");
    for index in 0..12 {
        world.principal(&format!("agent{index}"), json!({"adapter_type": "http", "owner_id": "$sam"}));
    }
    let feed = |after, r#type| {
        let items = ada.get(&format!("/events?after={after}")).items();
        items.iter().filter(|item| item["type"] == r#type).count()
    };
    let before = world.log_size();

    world.has_left("sam");

    let transfers = ada.get("/transfers?status=pending&to_owner_id=$ada").items();
    assert_eq!((transfers.len(), feed(before, "transfer.requested")), (12, 12));
    let ownership =
        |transfer: &Value| format!("/agents/{}/ownership", transfer["agent_id"].as_str().unwrap());
    for transfer in &transfers[..5] {
        let path = format!("{}/transfer/{}/accept", ownership(transfer), transfer["id"].as_str().unwrap());
        ada.post(&path, json!({})).is(200);
    }
    world.pass_seconds(WINDOW_SECONDS);
    for transfer in &transfers[5..] {
        ada.post(&format!("{}/force-assign", ownership(transfer)), to("$robin")).is(201);
    }
    assert_eq!(
        (ada.get("/transfers?status=expired").items().len(), feed(before, "transfer.escalated")),
        (7, 7)
    );

    for (index, transfer) in transfers.iter().enumerate() {
        let (heir, via) = if index < 5 { ("$ada", "transfer") } else { ("$robin", "force_assign") };
        let expected =
            json!([{"owner_id": "$sam", "via": "creation"}, {"owner_id": heir, "via": via, "until": null}]);
        let history = ada.get(&format!("{}/history", ownership(transfer))).lists(expected).items();
        assert_eq!(history[0]["until"], history[1]["from"]);
        for holding in history {
            ada.get(&format!("/receipts/{}/verify", holding["receipt_id"].as_str().unwrap()))
                .has(json!({"verified": true}));
        }
    }
    world.passes_audit();
}

#[test]
fn every_way_of_leaving_opens_a_transfer_and_warns_until_it_ends() {
    for (method, path, body) in [
        ("PATCH", "/agents/$sam", json!({"status": "disabled"})),
        ("DELETE", "/agents/$sam", Value::Null),
        ("POST", "/agents/$sam/deprovision", because()),
    ] {
        let world = company();
        world.by_owner().send(method, path, body).is(200);

        let scout = world
            .by("ada")
            .get("/agents/$scout")
            .has(json!({"owner_id": "$sam", "warnings": ["owner_inactive"]}));
        world.name("transfer", &scout.string("transfer_id"));
        answer(&world, "ada", "accept").is(200);
        world.shows("/agents/$scout", json!({"owner_id": "$ada", "warnings": []}));
    }
}

#[test]
fn agents_go_to_the_successor_else_the_longest_serving_admin_else_an_owner() {
    for (body, gone, heir) in [
        (with(because(), json!({"successor_id": "$kim"})), &[][..], "$kim"),
        (because(), &[], "$ada"),
        (because(), &["ada"], "$robin"),
        (because(), &["ada", "robin"], "$morgan"),
    ] {
        let world = company();
        world.by_owner().patch("/agents/$robin", json!({"role": "admin"})).is(200);
        gone.iter().fold(&*world, |company, name| company.has_left(name));
        world.by_owner().post("/agents/$sam/deprovision", body).is(200);
        world.by_owner().get("/transfers").lists(json!([{"agent_id": "$scout", "to_owner_id": heir}]));
    }
}

#[test]
fn with_nobody_left_it_escalates() {
    let world = World::new();
    let left = world.model("scout").by_root().post("/agents/$morgan/deprovision", because());
    left.records(&["token.revoke", "transfer.escalate", "agent.deprovision"]);
    world
        .by("scout")
        .get("/agents/$scout")
        .has(json!({"owner_id": "$morgan", "warnings": ["owner_inactive", "token_minter_left"]}));
}

#[test]
fn a_transfer_from_a_leaver_goes_on_and_one_to_a_leaver_is_cancelled() {
    let world = company();
    offer(&world, "sam", to("$robin")).is(201).named("transfer");
    world
        .has_left("sam")
        .by_owner()
        .get("/transfers")
        .lists(json!([{"id": "$transfer", "status": "pending"}]));

    let left = world.by_owner().post("/agents/$robin/deprovision", because());

    left.announces("ada", &["transfer.resolved", "transfer.escalated", "user.updated"]);
    world.shows(TRANSFER, json!({"status": "cancelled"}));
}

#[test]
fn the_heir_is_not_told_why_the_person_left() {
    let world = company();
    let leaving = json!({"reason": "Dismissed for fraud", "successor_id": "$kim"});
    world.by_owner().post("/agents/$sam/deprovision", leaving).is(200);
    world.by("kim").get("/transfers").lists(json!([{"reason": "The person who answered for it has left."}]));
}
