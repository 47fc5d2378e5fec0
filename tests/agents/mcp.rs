//! `govledger mcp`, driven by the official Python client.

mod gateway;
mod official;

use serde_json::{Value, json};

use self::official::Official;
use crate::harness::{OWNER, World};

fn world() -> World {
    let world = World::without_step_up();
    world.model("scout").delegate("scout", &["task.write", "approval.request"]);
    world
}

impl Official {
    #[track_caller]
    fn envelope(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments);
        let envelope = result["structuredContent"].clone();
        assert_eq!(
            (&envelope["schema"], &envelope["tool"]),
            (&json!("hsm.company_os.result.v1"), &json!(tool)),
            "{result}"
        );
        assert_eq!(envelope["ok"] == false, result["isError"] == true, "{result}");
        assert_eq!(
            serde_json::from_str::<Value>(result["content"][0]["text"].as_str().unwrap()).unwrap(),
            envelope
        );
        envelope
    }

    #[track_caller]
    fn succeeds(&mut self, tool: &str, arguments: Value) -> Value {
        let envelope = self.envelope(tool, arguments);
        assert_eq!(envelope["ok"], true, "{envelope}");
        envelope["data"].clone()
    }

    #[track_caller]
    fn fails(&mut self, tool: &str, arguments: Value, code: &str) -> Value {
        let envelope = self.envelope(tool, arguments);
        assert_eq!(
            (&envelope["error"]["code"], &envelope["verification"]),
            (&json!(code), &json!("not_available")),
            "{envelope}"
        );
        envelope["error"].clone()
    }

    /// Asks for the approval of a new task, and names it.
    fn proposes(&mut self, world: &World, title: &str, name: &str) -> Value {
        let asked = self.fails("create_task", json!({"title": title, "confirm": true}), "approval_required");
        world.name(name, asked["approval_id"].as_str().unwrap());
        json!({"title": title, "approval_id": world.id(name)})
    }
}

#[test]
#[ignore = "needs Python"]
fn strict_mode_changes_nothing_without_confirm() {
    let world = world();
    let mut client = Official::negotiating("legacy", &world, "scout", &[]);
    for confirm in [Value::Null, json!(false), json!("true"), json!(1)] {
        client.fails("create_task", json!({"title": "Sort", "confirm": confirm}), "approval_required");
    }
    assert_eq!(client.succeeds("list_tasks", json!({}))["items"], json!([]));

    let task = client.succeeds("create_task", json!({"title": "Sort", "confirm": true}));
    client.succeeds("update_task", json!({"id": task["id"], "state": "done", "confirm": true}));
    world.by_owner().get("/tasks").lists(json!([{"title": "Sort", "state": "done"}]));
}

#[test]
#[ignore = "needs Python"]
fn confirm_is_no_approval_and_no_authority() {
    let world = world();
    let mut client = Official::connect(&world, "scout", &[]);
    let request = json!({
        "action_type": "deploy", "subject": "site", "risk_domain": "ops", "risk_level": "low",
        "request_payload": {"confirm": true}, "confirm": true,
    });
    let approval = client.succeeds("request_approval", request);
    world.name("deploy", approval["id"].as_str().unwrap());
    let mut decision = world.decision("deploy", "approved");
    (decision["id"], decision["confirm"]) = (approval["id"].clone(), true.into());
    let permissive = |name| Official::connect(&world, name, &["--mode=permissive"]);
    permissive("scout").fails("decide_approval", decision.clone(), "self_approval");
    let mut in_owners_name = Official::connect(&world, OWNER, &[]);
    assert_eq!(
        in_owners_name.call("decide_approval", decision.clone())["protocol_error"],
        "there is no tool `decide_approval`"
    );
    let withdrawal = json!({"id": approval["id"], "confirm": true});
    assert_eq!(in_owners_name.fails("withdraw_approval", withdrawal, "forbidden")["reason"], "not_a_party");
    assert!(!in_owners_name.tools().contains(&"decide_approval".into()));
    assert_eq!(
        client.succeeds("get_approval", json!({"id": approval["id"], "wait": 0}))["status"],
        "pending"
    );

    permissive(OWNER).succeeds("decide_approval", decision);
    let approved = client.succeeds("list_approvals", json!({"status": "approved"}));
    assert_eq!(approved["items"][0]["id"], approval["id"]);
}

#[test]
#[ignore = "needs Python"]
fn confirm_is_not_the_consent_of_a_personal_agents_holder() {
    let world = world();
    let mut client = Official::connect(&world, OWNER, &[]);
    let task = client
        .succeeds("create_task", json!({"title": "Sort", "agent_id": world.id("scout"), "confirm": true}));
    let dispatch = json!({"id": task["id"], "confirm": true});
    assert_eq!(client.succeeds("dispatch_task", dispatch.clone())["billing_mode"], "organization");

    let personal =
        json!({"billing_mode": "personal", "credential_holder_id": "$morgan", "reason": "My plan"});
    world.by_owner().put("/agents/$scout/billing-mode", personal).is(200);
    client.fails("dispatch_task", dispatch.clone(), "approval_required");
    world.by_owner().get("/runs").lists(json!([{"billing_mode": "organization"}]));
    let run = Official::connect(&world, OWNER, &["--mode=permissive"]).succeeds("dispatch_task", dispatch);
    assert_eq!(run["billing_mode"], "personal");
}

#[test]
#[ignore = "needs Python"]
fn permissive_mode_acts_at_once_within_the_tokens_authority() {
    let mut world = world();
    let mut client = Official::connect(&world, "scout", &["--mode=permissive"]);
    let task = client.succeeds("create_task", json!({"title": "Sort", "agent_id": world.id("scout")}));
    client.succeeds("deliver_review", json!({"id": task["id"], "reviewer_id": world.id(OWNER)}));
    client.fails("dispatch_task", json!({"id": task["id"]}), "delegation_required");
    client.fails("create_task", json!({"title": "Sort", "colour": "red"}), "validation_failed");
    client.fails("get_task", json!({"id": "../me"}), "validation_failed");
    world.flagged("scout");
    client.fails("create_task", json!({"title": "More"}), "agent_suspended");
    world.stop();
    client.fails("list_tasks", json!({}), "unavailable");
}

#[test]
#[ignore = "needs Python"]
fn only_a_verification_is_verified() {
    let world = world();
    world.running("scout", "run");
    let mut client = Official::connect(&world, OWNER, &[]);
    let receipt =
        client.succeeds("list_receipts", json!({"action": "task.create"}))["items"][0]["id"].clone();
    let task = json!({"id": world.id("run-task")});
    let mut verdict =
        |tool, arguments: &Value| client.envelope(tool, arguments.clone())["verification"].clone();
    assert_eq!(verdict("get_task", &task), "not_available");
    assert_eq!(verdict("get_receipt", &json!({"id": receipt})), "not_available");
    assert_eq!(verdict("verify_receipt", &json!({"id": receipt})), "verified");
    assert_eq!(verdict("verify_run", &json!({"id": world.id("run")})), "verified");
    assert_eq!(verdict("verify_task", &task), "verified");
    world.sql("UPDATE view_tasks SET state = 'done'");
    assert_eq!(verdict("verify_task", &task), "failed");
}

#[test]
#[ignore = "needs Python"]
fn bound_mode_spends_one_approval_on_one_mutation() {
    let world = world();
    let mut client = Official::connect(&world, "scout", &["--mode=bound"]);
    let call = client.proposes(&world, "Sort", "sort");
    assert_eq!(client.fails("create_task", call.clone(), "approval_not_usable")["reason"], "pending");

    world.decide(OWNER, "sort", "approved").is(200);
    let other = json!({"title": "Shred", "approval_id": world.id("sort")});
    assert_eq!(client.fails("create_task", other, "approval_not_usable")["reason"], "request_mismatch");
    client.succeeds("create_task", call.clone());
    assert_eq!(client.fails("create_task", call, "approval_not_usable")["reason"], "consumed");

    let (rejected, late) = (client.proposes(&world, "No", "no"), client.proposes(&world, "Late", "late"));
    world.decide(OWNER, "no", "rejected").is(200);
    world.decide(OWNER, "late", "approved").is(200);
    assert_eq!(client.fails("create_task", rejected, "approval_not_usable")["reason"], "rejected");
    world.pass_seconds(86_400);
    assert_eq!(client.fails("create_task", late, "approval_not_usable")["reason"], "expired");

    world.by_owner().get("/tasks").lists(json!([{"title": "Sort"}]));
    world.passes_audit();
}

#[test]
#[ignore = "needs Python"]
fn in_bound_mode_not_even_an_owner_approves_their_own_call() {
    let world = world();
    let mut client = Official::connect(&world, OWNER, &["--mode=bound"]);
    let tools = client.tools();
    assert!(
        tools.contains(&"get_approval".into()) && !tools.contains(&"decide_approval".into()),
        "{tools:?}"
    );

    client.proposes(&world, "Sort", "sort");
    let mut decision = world.decision("sort", "approved");
    decision["id"] = world.id("sort").into();
    assert_eq!(
        client.call("decide_approval", decision)["protocol_error"],
        "there is no tool `decide_approval`"
    );
    world.decide(OWNER, "sort", "approved").fails(403, "self_approval");
    world.by_owner().get("/tasks").lists(json!([]));
}

#[test]
#[ignore = "needs Python"]
fn every_tool_has_a_schema_that_stands_alone() {
    let listed = Official::connect(&world(), "scout", &[]).ask(json!(["list_tools"]));
    assert!(!listed.to_string().contains("$ref"), "{listed}");
    for tool in listed["tools"].as_array().unwrap() {
        jsonschema::meta::validate(&tool["inputSchema"]).unwrap();
        let takes_confirm = tool["inputSchema"]["properties"]["confirm"].is_object();
        assert_eq!(tool["annotations"]["readOnlyHint"], !takes_confirm, "{tool}");
    }
}

#[test]
#[ignore = "needs Python"]
fn in_bound_mode_a_request_is_withdrawn_without_asking_anyone() {
    let world = world();
    let mut client = Official::connect(&world, "scout", &["--mode=bound"]);
    let call = client.proposes(&world, "Sort", "sort");
    client.succeeds("withdraw_approval", json!({"id": world.id("sort"), "reason": "Done by hand"}));
    assert_eq!(client.fails("create_task", call, "approval_not_usable")["reason"], "withdrawn");
    world.by_owner().get("/approvals").lists(json!([{"status": "withdrawn"}]));
}

#[test]
#[ignore = "needs Python"]
fn even_with_an_owners_token_no_tool_changes_the_policy_or_an_agent() {
    let listed = Official::connect(&world(), OWNER, &["--mode=permissive"]).ask(json!(["list_tools"]));
    let tools = listed["tools"].as_array().unwrap().iter();
    let changing = tools.filter(|tool| tool["annotations"]["readOnlyHint"] != true).map(|tool| &tool["name"]);
    let work = ["create_task", "update_task", "dispatch_task", "deliver_review"];
    let approvals = ["request_approval", "decide_approval", "withdraw_approval"];
    assert_eq!(Vec::from_iter(changing), [&work[..], &approvals].concat());
}
