//! The OpenID AuthZEN decision API.

use serde_json::{Value, json};

use crate::harness::{Binary, Company, Database, Reply, World, because, with};

fn company() -> World {
    let world = World::new();
    let terms =
        json!({"principal_id": "$scout", "scopes": ["tool:*"], "resources": ["docs/*"], "budget": 10});
    world.model("scout").by_owner().post("/delegations", with(because(), terms)).is(201);
    world.policy(json!([
        {"action": "tool:read", "class": "read"},
        {"action": "tool:edit", "class": "write"},
        {"action": "tool:drop", "class": "delete"},
    ]));
    world
}

fn action(tool: &str) -> Value {
    json!({"action": {"name": format!("tool:{tool}")}})
}

fn question(tool: &str, resource: &str) -> Value {
    with(
        action(tool),
        json!({"subject": {"type": "agent", "id": "$scout"}, "resource": {"type": "file", "id": resource}}),
    )
}

fn ask<'a>(world: &'a World, name: &str, question: Value) -> Reply<'a> {
    world.by(name).under("/access/v1").post("/evaluation", question)
}

#[test]
fn it_decides_as_the_tool_call_does_and_records_nothing() {
    let world = company();
    let agrees = |tool, resource, amount, code: Option<&str>| {
        let action = json!({"action": {"name": format!("tool:{tool}"), "properties": {"amount": amount}}});
        let answer = world.changes_nothing(|| ask(&world, "scout", with(question(tool, resource), action)));
        answer
            .is(200)
            .has(json!({"decision": code.is_none(), "context": code.map(|it| json!({"code": it}))}))
            .records(&[]);
        world
            .by("scout")
            .call(json!({"tool": tool, "resource": resource, "amount": amount}))
            .has(json!({"code": code}))
    };
    agrees("read", "docs/a", 5, None);
    agrees("read", "docs/a", 6, Some("budget_exceeded"));
    agrees("read", "mail/a", 0, Some("delegation_required"));
    agrees("drop", "docs/a", 0, Some("policy_denied"));
    agrees("move", "docs/a", 0, Some("no_mutation_policy"));
    world.name("approval", &agrees("edit", "docs/a", 0, Some("approval_required")).string("approval_id"));
    world.decide("morgan", "approval", "approved").is(200);
    agrees("edit", "docs/a", 0, None);
    world.flagged("scout");
    agrees("read", "docs/a", 0, Some("agent_suspended"));
}

#[test]
fn an_agent_asks_about_itself_and_owners_admins_and_auditors_about_any() {
    let world = company();
    world.admin("ada").service("gateway").delegate("gateway", &["ledger.read"]).model("pilot");
    for name in ["scout", "morgan", "ada", "gateway"] {
        ask(&world, name, question("read", "docs/a")).is(200).has(json!({"decision": true}));
    }
    ask(&world, "pilot", question("read", "docs/a")).fails(403, "forbidden");
    for subject in [json!({"type": "agent", "id": "$nobody"}), json!({"type": "user", "id": "$scout"})] {
        let unknown = with(question("read", "docs/a"), json!({"subject": subject}));
        ask(&world, "ada", unknown).is(200).has(json!({"decision": false}));
    }
}

#[test]
fn unknown_members_are_ignored_and_missing_ones_refused() {
    let world = company();
    let extended = with(
        question("read", "docs/a"),
        json!({"context": {"time": "noon"}, "future": 1,
        "subject": {"type": "agent", "id": "$scout", "properties": {"team": "a"}}}),
    );
    let answer =
        world.by("scout").header("x-request-id", "r-17").under("/access/v1").post("/evaluation", extended);
    assert_eq!(answer.has(json!({"decision": true})).header("x-request-id"), Some("r-17"));

    ask(&world, "scout", with(question("read", "docs/a"), json!({"resource": {"id": "a"}})))
        .is_invalid("/resource/type", "required");
    let as_text = world.by("scout").header("content-type", "text/plain").under("/access/v1");
    as_text.post("/evaluation", question("read", "docs/a")).is(400);
}

#[test]
fn a_batch_takes_its_defaults_from_the_top_and_stops_as_its_semantic_says() {
    let world = company();
    let batch = |members| {
        world.by("scout").under("/access/v1").post("/evaluations", with(question("read", "docs/a"), members))
    };
    let foreign = json!({"subject": {"type": "agent", "id": "$morgan"}});
    for (semantic, decisions) in [
        ("execute_all", &[true, false, false, true][..]),
        ("deny_on_first_deny", &[true, false]),
        ("permit_on_first_permit", &[true]),
    ] {
        let questions = json!({"evaluations": [{}, action("drop"), foreign, action("read")], "options": {"evaluations_semantic": semantic}});
        let expected: Vec<_> = decisions.iter().map(|decision| json!({"decision": decision})).collect();
        batch(questions).is(200).has(json!({"evaluations": expected}));
    }
    batch(json!({"evaluations": []})).has(json!({"decision": true, "evaluations": null}));
}

#[test]
fn the_discovery_document_comes_from_the_configured_address_alone() {
    const PATH: &str = "/.well-known/authzen-configuration";
    World::new().without_token().under("").get(PATH).fails(404, "not_found");

    let database = Database::new();
    let served = Binary::new().serve(&database, &["--base-url=https://ledger.example/"]);
    let company = Company::found(&served.url, &database.root_token(), json!({}), None);
    company.without_token().under("").header("host", "other.example").get(PATH).is(200).has(json!({
        "policy_decision_point": "https://ledger.example",
        "access_evaluation_endpoint": "https://ledger.example/access/v1/evaluation",
        "access_evaluations_endpoint": "https://ledger.example/access/v1/evaluations",
    }));
}

#[test]
fn a_token_that_may_not_ask_at_all_fails_the_whole_batch() {
    let world = company();
    world.admin("ada").step_up("ada").mint("morgan", "ada", "locked");
    let mut batch = with(question("read", "docs/a"), json!({"evaluations": [{}]}));
    let send = |name, batch| world.by(name).under("/access/v1").post("/evaluations", batch);
    send("locked", batch.clone()).fails(401, "step_up_required");

    batch.as_object_mut().unwrap().remove("resource");
    let incomplete = json!({"decision": false, "context": {"code": "validation_failed"}});
    send("scout", batch).is(200).has(json!({"evaluations": [incomplete]}));
}

#[test]
fn the_arguments_of_a_call_find_its_approval_or_its_rejection() {
    let world = company();
    for (line, ruling, code) in [(1, "approved", None), (2, "rejected", Some("approval_rejected"))] {
        let arguments = json!({"arguments": {"line": line}});
        world.paused("scout", with(arguments.clone(), json!({"tool": "edit", "resource": "docs/a"})), "edit");
        world.decide("morgan", "edit", ruling).is(200);
        let action = json!({"action": {"name": "tool:edit", "properties": arguments}});
        ask(&world, "scout", with(question("edit", "docs/a"), action))
            .has(json!({"decision": code.is_none(), "context": code.map(|it| json!({"code": it}))}));
    }
}

#[test]
fn large_defaults_cannot_be_multiplied_by_many_questions() {
    let world = World::new();
    let action = json!({"name": "tool:read_file", "properties": {"arguments": "a".repeat(20_000)}});
    let ask = |count| {
        let defaults = json!({"subject": {"type": "agent", "id": "$morgan"}, "action": action, "resource": {"type": "file", "id": "a"}});
        world
            .by_owner()
            .under("")
            .post("/access/v1/evaluations", with(defaults, json!({"evaluations": vec![json!({}); count]})))
    };
    ask(100).is(200);
    ask(1_000).fails(413, "payload_too_large");
}

#[test]
fn it_says_no_to_a_person_and_to_a_personal_agent_whose_token_is_not_the_holders() {
    let world = company();
    let of_a_person =
        with(question("read", "docs/a"), json!({"subject": {"type": "agent", "id": "$morgan"}}));
    ask(&world, "morgan", of_a_person).has(json!({"decision": false, "context": {"code": "forbidden"}}));
    world.step_up("morgan").admin("ada").mint("ada", "scout", "kept").made_personal("scout");
    ask(&world, "scout", question("read", "docs/a")).has(json!({"decision": true}));
    let refused = json!({"decision": false, "context": {"code": "billing_mode_personal_not_holder"}});
    ask(&world, "kept", question("read", "docs/a")).has(refused);
}

#[test]
fn the_path_of_a_base_url_follows_the_well_known_one() {
    let database = Database::sqlite();
    let served = Binary::new().serve(&database, &["--base-url=https://example.com/ledger/eu/"]);
    let company = Company::found(&served.url, &database.root_token(), json!({}), None);
    let get = |path: &str| company.without_token().under("/.well-known/authzen-configuration").get(path);
    for path in ["/ledger/eu", "/ledger/eu/", ""] {
        get(path).is(200).has(json!({
            "policy_decision_point": "https://example.com/ledger/eu",
            "access_evaluation_endpoint": "https://example.com/ledger/eu/access/v1/evaluation",
        }));
    }
    for path in ["/ledger", "/ledger/eu/more"] {
        get(path).fails(404, "not_found");
    }
}

#[test]
fn a_flaw_in_one_question_denies_that_one_and_any_other_fails_the_batch() {
    let world = company();
    let batch = |members| {
        world.by("scout").under("/access/v1").post("/evaluations", with(question("read", "docs/a"), members))
    };
    let flawed = [
        json!({"resource": {"id": "docs/a"}}),
        json!({"subject": "scout"}),
        json!({"action": {"name": "tool:read", "properties": {"amount": -1}}}),
        json!({"resource": {"type": "file", "id": "docs/\0"}}),
        json!(null),
    ];
    let questions = Vec::from_iter(flawed.iter().flat_map(|it| [it.clone(), json!({})]));
    let error =
        json!({"decision": false, "context": {"code": "validation_failed", "error": {"status": 400}}});
    let answers = Vec::from_iter(flawed.iter().flat_map(|_| [error.clone(), json!({"decision": true})]));
    let answer = batch(json!({"evaluations": questions})).is(200).has(json!({"evaluations": answers}));
    assert!(answer.text.contains("`/resource/type`: required"), "{}", answer.text);

    let options = json!({"evaluations_semantic": "deny_on_first_deny"});
    batch(json!({"evaluations": questions, "options": options})).has(json!({"evaluations": [error]}));
    batch(json!({"evaluations": questions, "resource": {"id": "a"}}))
        .is_invalid("/resource/type", "required");
    batch(json!({"evaluations": vec![1; 1_001]})).is_invalid("/evaluations", "too_long");
    batch(json!({"evaluations": {}})).is_invalid("/evaluations", "invalid");
}
