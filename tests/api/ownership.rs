//! Who answers for an agent, and how that changes hands.

mod handover;

use serde_json::{Value, json};

use crate::harness::{Reply, World, because, eventually, race, with};

const TRANSFER: &str = "/agents/$scout/ownership/transfer/$transfer";
const WINDOW_SECONDS: u64 = 259_200;

fn to(person: &str) -> Value {
    with(because(), json!({"to_owner_id": person}))
}

/// Sam answers for Scout.
fn company() -> World {
    let world = World::new();
    world.admin("ada").person("sam").person("robin").person("kim");
    world.principal("scout", json!({"adapter_type": "http", "owner_id": "$sam"}));
    world
}

fn offer<'a>(world: &'a World, name: &str, body: Value) -> Reply<'a> {
    world.by(name).post("/agents/$scout/ownership/transfer", body)
}

fn answer<'a>(world: &'a World, name: &str, verb: &str) -> Reply<'a> {
    world.by(name).post(&format!("{TRANSFER}/{verb}"), json!({}))
}

fn force<'a>(world: &'a World, name: &str, person: &str) -> Reply<'a> {
    world.by(name).post("/agents/$scout/ownership/force-assign", to(person))
}

#[test]
fn the_owner_changes_when_the_recipient_accepts() {
    let world = company();
    let (created_at, offered) = (world.now(), offer(&world, "sam", to("$robin")).is(201).named("transfer"));
    let pending = json!({"from_owner_id": "$sam", "to_owner_id": "$robin", "status": "pending", "reason": "As agreed",
        "initiated_at": created_at, "resolved_at": null, "audit_hash": offered["receipt"]["hash"]});
    offered.has(pending).announces("robin", &["transfer.requested"]).announces("kim", &[]);
    world.by("robin").get("/agents/$scout").has(json!({"owner_id": "$sam"}));
    world.pass_seconds(60);

    let accepted = answer(&world, "robin", "accept").is(200).records(&["transfer.accept"]);

    let receipt = &accepted["receipt"];
    world
        .by("sam")
        .get(TRANSFER)
        .has(json!({"status": "accepted", "resolved_by": "$robin", "audit_hash": receipt["hash"]}));
    world.by("robin").get("/agents/$scout/ownership/history").lists(json!([
        {"owner_id": "$sam", "via": "creation", "from": created_at, "until": world.now()},
        {"owner_id": "$robin", "via": "transfer", "from": world.now(), "until": null, "reason": "As agreed",
            "accepted_by": "$robin", "receipt_id": receipt["id"]},
    ]));
    world.by("sam").get("/agents/$scout").fails(404, "not_found");
}

#[test]
fn each_step_is_one_persons_to_take() {
    let world = company();
    offer(&world, "morgan", to("$robin")).is_forbidden("not_a_party");
    offer(&world, "kim", to("$kim")).is_refused(404, "not_found");
    offer(&world, "sam", to("$robin")).is(201).named("transfer");
    for (name, verb) in [("sam", "accept"), ("morgan", "accept"), ("ada", "reject"), ("robin", "cancel")] {
        answer(&world, name, verb).is_forbidden("not_a_party");
    }
    answer(&world, "kim", "accept").is_refused(404, "not_found");
    force(&world, "robin", "$robin").is_forbidden("owner_or_admin_only");
    for (name, count) in [("sam", 1), ("robin", 1), ("ada", 1), ("kim", 0)] {
        assert_eq!(world.by(name).get("/transfers").items().len(), count, "{name}");
    }
    world.by("kim").get("/agents/$scout/ownership/history").fails(404, "not_found");
}

#[test]
fn one_transfer_at_a_time_goes_to_another_active_person() {
    let world = company();
    world.has_left("kim");
    for recipient in ["$sam", "$kim", "$scout"] {
        offer(&world, "sam", to(recipient)).is_refused(409, "conflict");
        force(&world, "ada", recipient).is_refused(409, "conflict");
    }
    offer(&world, "sam", to("$robin")).is(201);
    offer(&world, "sam", to("$ada")).is_refused(409, "transfer_in_flight");
}

#[test]
fn a_rejected_or_cancelled_transfer_is_over_also_after_a_restart() {
    let mut world = company();
    for (name, verb, status) in [("robin", "reject", "rejected"), ("sam", "cancel", "cancelled")] {
        offer(&world, "sam", to("$robin")).is(201).named("transfer");
        answer(&world, name, verb).has(json!({"status": status})).announces("sam", &["transfer.resolved"]);
        world.restart();
        for (name, verb) in [("robin", "accept"), ("robin", "reject"), ("sam", "cancel")] {
            answer(&world, name, verb).is_refused(409, "transfer_not_pending");
        }
        world.shows("/agents/$scout", json!({"owner_id": "$sam"}));
    }
}

#[test]
fn force_assigning_closes_the_transfer_in_flight() {
    let world = company();
    offer(&world, "sam", to("$robin")).is(201).named("transfer");
    force(&world, "ada", "$kim").is(201).has(json!({"status": "force_assigned", "from_owner_id": "$sam"}));
    answer(&world, "robin", "accept").is_refused(409, "transfer_not_pending");
    world
        .shows(TRANSFER, json!({"status": "force_assigned"}))
        .shows("/agents/$scout", json!({"owner_id": "$kim"}));
}

#[test]
fn when_acceptance_races_a_force_assignment_the_assignment_stands() {
    let world = company();
    for _ in 0..5 {
        offer(&world, "sam", to("$robin")).is(201).named("transfer");
        race(
            2,
            |runner| {
                if runner == 0 { answer(&world, "robin", "accept") } else { force(&world, "ada", "$kim") }
            },
        );
        force(&world, "ada", "$sam").has(json!({"from_owner_id": "$kim"}));
    }
}

#[test]
fn an_accepted_transfer_stays_in_flight_until_it_takes_effect() {
    let world = company();
    let accept_for_later = || {
        let later = json!({"effective_at": world.in_seconds(2 * WINDOW_SECONDS)});
        offer(&world, "sam", with(to("$robin"), later)).is(201).named("transfer");
        answer(&world, "robin", "accept").has(json!({"status": "accepted"}));
    };
    accept_for_later();
    offer(&world, "sam", to("$kim")).is_refused(409, "transfer_in_flight");
    answer(&world, "sam", "cancel").has(json!({"status": "cancelled"}));
    accept_for_later();
    force(&world, "ada", "$kim").is(201);
    world.shows(TRANSFER, json!({"status": "force_assigned"}));
    force(&world, "ada", "$sam").is(201);

    accept_for_later();
    world.pass_seconds(2 * WINDOW_SECONDS - 1);
    world.shows("/agents/$scout", json!({"owner_id": "$sam"}));
    world.pass_seconds(1);
    world.shows("/agents/$scout", json!({"owner_id": "$robin"}));
    answer(&world, "sam", "cancel").is_refused(409, "transfer_not_pending");
}

#[test]
fn a_transfer_expires_and_escalates_in_an_idle_company_after_a_restart() {
    let mut world = company();
    let after = offer(&world, "sam", to("$robin")).is(201).named("transfer").sequence();
    world.restart();

    world.pass_seconds(WINDOW_SECONDS);

    // Asked of the database, since any request would wake the company.
    eventually("it expires", || world.sql("SELECT status FROM view_transfers") == [["expired"]]);
    for name in ["ada", "morgan"] {
        let escalation = json!([{"type": "transfer.escalated", "resource": {"id": "$transfer"}}]);
        world.by(name).get(&format!("/events?after={after}")).lists(escalation);
    }
    answer(&world, "robin", "accept").is_refused(409, "transfer_not_pending");
    world.shows("/agents/$scout", json!({"owner_id": "$sam"}));
}
