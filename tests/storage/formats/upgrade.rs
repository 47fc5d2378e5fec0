//! A company of rules version 1 moves to version 2 with its first new command.

use std::fs;

use serde_json::{Value, json};

use super::{Fixture, People, import, maintain};
use crate::harness::{Company, Database, OWNER, Server, in_checkout, race, with};

fn upgrades(company: &Company) -> Vec<Value> {
    company.by_root().get("/receipts?action=log.upgrade").items()
}

/// Takes away what the release's folder and database did not know of each other.
fn as_released(database: Database) -> Database {
    database.sql("DELETE FROM properties WHERE name = 'database_id'");
    fs::remove_file(database.data_dir().join("state.json")).unwrap();
    database
}

/// The company of the fixture `rules-1`.
fn old_company() -> (Server, Company, Database) {
    let path = |name| in_checkout(&format!("tests/fixtures/rules-1/{name}"));
    let people: People = serde_json::from_slice(&fs::read(path("held.json")).unwrap()).unwrap();
    let database = as_released(import(&path("export"), &path("secret.key"), &people));
    let (server, company, _) = people.serve(&database);
    (server, company, database)
}

fn pay(resource: &str) -> Value {
    json!({"tool": "pay", "resource": resource, "amount": 40, "arguments": {"to": "kim"}})
}

#[test]
fn the_first_command_upgrades_the_log_once_and_open_approvals_carry_over() {
    let fixture = Fixture::all().next().unwrap();
    let database = as_released(fixture.imported());
    let (server, company, _) = fixture.held.people.serve(&database);
    let (before, read) = (company.log_size(), json!({"tool": "read_file", "session": "session"}));
    company.by("clerk").post("/tool-calls?dry_run=true", read.clone()).is(201);
    assert_eq!(company.log_size(), before);

    race(8, |_| company.by("clerk").call(read.clone()).is(201).status);
    let upgrade = json!([{"sequence": before + 1, "actor_id": null, "details": {"rules_version": 2}}]);
    assert!(company.matches(&upgrades(&company).into(), &upgrade), "{:?}", upgrades(&company));
    fixture.honours_what_is_held(&company);
    fixture.is_extended_by(company.export().path().to_str().unwrap());
    server.stop();
    maintain(&database, &["drift"]);
}

#[test]
fn what_was_usable_stays_so_and_what_version_1_had_outdated_ends() {
    let (server, company, database) = old_company();
    let scout = company.by("scout");
    let named = with(pay("old"), json!({"approval_id": "$stale"}));
    scout.call(named).is_refused(409, "approval_not_usable").has(json!({"reason": "policy_changed"}));
    let ended = json!({"status": "expired", "expiry_reason": "policy_changed"});
    company.shows("/approvals/$stale", ended.clone()).shows("/standing-approvals/$stale-standing", ended);

    company
        .by_owner()
        .post("/policies/rules", json!({"action": "tool:mail", "class": "write"}))
        .records(&["policy.set"]);
    scout.call(pay("rent")).is(201).has(json!({"approval_id": "$approved"}));
    company.decide(OWNER, "pending", "approved").is(200);
    scout.call(pay("wages")).is(201).has(json!({"approval_id": "$pending"}));
    scout
        .call(pay("fine"))
        .is_refused(403, "approval_rejected")
        .has(json!({"decision_reason": "Not ours to pay"}));

    scout
        .call(with(pay("power"), json!({"amount": 50})))
        .is(201)
        .has(json!({"standing_approval_id": "$standing"}));
    company.paused("scout", with(pay("power"), json!({"arguments": {"to": "lee"}})), "other");
    scout.post("/actions/$reserved/settle", json!({"outcome": "succeeded", "amount": 45})).is(200);
    company.shows("/delegations/$scout-delegation", json!({"budget_used": 45 + 40 + 40 + 40 + 50}));
    company.passes_audit();
    server.stop();
    maintain(&database, &["drift"]);
}

#[test]
fn calls_that_version_1_allowed_by_mistake_are_stopped_and_its_log_still_verifies() {
    let (_server, company, _database) = old_company();
    company.passes_audit();
    let call = |agent, tool, resource| company.by(agent).call(json!({"tool": tool, "resource": resource}));
    call("scout", "read_file", "/secrets/key").is_refused(403, "policy_denied");
    call("scout", "Write", "/prod/app.conf").fails(403, "approval_required");
    call("pilot", "read_file", "docs/../keys").is_refused(403, "delegation_required");
    call("scout", "read_file", "/docs/plan").is(201);

    // A spelling that a new rule may not have is listed, and does not stand in the way of other changes.
    let policy = json!({"rules": company.by_owner().get("/policies")["rules"]});
    let check = company.by_owner().post("/policies/check", policy.clone()).is(200);
    let found = |kind, rule| {
        check["findings"].as_array().unwrap().iter().any(|it| it["kind"] == kind && it["rule"] == rule)
    };
    assert!(found("overruled", 0) && found("overruled", 4) && found("dead", 5), "{check:?}");
    company.by_owner().put("/policies", policy).is_no_change();
    assert_eq!(upgrades(&company).len(), 1);
    company.passes_audit();
}
