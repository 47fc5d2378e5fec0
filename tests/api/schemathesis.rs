//! Schemathesis against a server's own `/openapi.json`.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
};

use serde_json::{Value, json};

use crate::{
    api::conventions::catalogue,
    harness::{Binary, OWNER, Ran, TOKENS, World, because, in_checkout, python, with},
};

const CHECKS: &str = "not_a_server_error,status_code_conformance,content_type_conformance,\
                      response_headers_conformance,response_schema_conformance";
/// The second prefix serves the same table, so only what root uses is tried there too.
const SECOND_PREFIX: &str = r"\{company_id\}/(?!log/)";
/// `GOVLEDGER_TEST_SCHEMATHESIS` replaces these, as with `--seed=2 --max-examples=100`.
const BOUNDS: &str = "--seed=1 --phases=fuzzing --max-examples=14";

/// One or more of everything, so that every read has something to show.
fn furnished() -> World {
    let world = catalogue::furnished();
    let (owner, scout) = (world.by_owner(), world.by("scout"));
    world.running("scout", "other");
    scout.post("/runs/$run/events", json!({"type": "note"})).is(201);
    owner.post("/spend", json!({"amount": 7, "run_id": "$run"})).is(201);
    owner.post("/tasks/$run-task/review-deliveries", json!({"reviewer_id": "$sam"})).is(201);
    owner.post("/erasures", with(because(), json!({"principal_id": "$leaver"}))).is(201);
    world.policy(json!([{"action": "tool:*", "class": "read"}, {"action": "tool:0*", "class": "write"}]));
    world
}

/// What `aim.py` needs: the callers' tokens, and what must stay as it is for them to go on.
fn scene(world: &World) -> String {
    let own_token = world.by_owner().get(TOKENS).items().remove(0)["id"].take();
    let scene = json!({
        "url": world.url,
        "spared": ["$morgan", own_token, "$scout", "$scout-token", "$scout-delegation", "$sam", "$sam-token"],
        "tokens": {
            "root": world.root_token, OWNER: world.token(OWNER), "sam": world.token("sam"),
            "scout": world.token("scout"), "capability": world.token("capability"),
        },
    });
    world.expand(&scene.to_string())
}

#[test]
#[ignore = "needs Python"]
fn no_answer_is_a_server_error_or_departs_from_the_schema() {
    let (world, user) = (furnished(), Binary::new());
    let bounds = env::var("GOVLEDGER_TEST_SCHEMATHESIS").unwrap_or(BOUNDS.into());
    let mut command = user.program(&python());
    command
        .env("SCENE", scene(&world))
        .env("SCHEMATHESIS_HOOKS", in_checkout("tests/api/schemathesis/aim.py"));
    command.env("PYTHONDONTWRITEBYTECODE", "1").env("PYTHONHASHSEED", "0");
    command.args(["-m", "schemathesis.cli", "run", &format!("{}/openapi.json", world.url), "--no-color"]);
    command.args(["--checks", CHECKS, "--exclude-path-regex", SECOND_PREFIX, "--suppress-health-check=all"]);
    command.arg("--generation-with-security-parameters=false");
    let ran = Ran::of(command.args(["--no-shrink", "--max-redirects=0"]).args(bounds.split(' ')));

    let mut statuses = BTreeMap::<String, BTreeSet<u64>>::new();
    for line in fs::read_to_string(user.home().join("answers.jsonl")).unwrap_or_default().lines() {
        let (operation, status): (String, Value) = serde_json::from_str(line).unwrap();
        statuses.entry(operation).or_default().extend(status.as_u64());
    }
    let unmet: Vec<_> = statuses.iter().filter(|(_, seen)| seen.range(200..300).next().is_none()).collect();
    println!("{}\n{} operations; these never succeeded: {unmet:?}", ran.stdout, statuses.len());
    ran.exits(0);
    assert!(statuses.len() > 100 && unmet.len() * 6 < statuses.len(), "too few requests reach the rules");
    world.by_owner().get("/me").is(200);
    world.passes_audit();
}
