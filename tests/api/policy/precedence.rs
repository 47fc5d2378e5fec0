//! Which rule decides.

use serde_json::{Value, json};

use super::{ALLOWED, DENIED, NO_RULE, PAUSED, call, company, expect, name_rules, rule};
use crate::harness::with;

fn for_scout(words: &str) -> Value {
    with(rule(words), json!({"agent_id": "$scout"}))
}

fn final_rule(words: &str) -> Value {
    with(rule(words), json!({"final": true}))
}

#[test]
fn the_strictest_wins_and_gives_way_only_to_a_narrower_rule_in_any_order() {
    let (world, secrets) = (company(), || rule("deny * on /secrets/*"));
    let public = || rule("allow Read on /secrets/public/*");
    for (mut rules, words, expected) in [
        (vec![secrets(), rule("allow read_*")], "read_file /secrets/key", DENIED),
        (vec![secrets(), rule("allow read_*")], "read_file /docs/a", ALLOWED),
        (
            vec![secrets(), rule("allow read_*"), for_scout("allow read_file")],
            "read_file /secrets/key",
            DENIED,
        ),
        (vec![rule("approval * on /prod/*"), rule("allow Write")], "Write /prod/app.conf", PAUSED),
        (vec![rule("approval mail"), rule("allow mail on staff/*")], "mail staff/kim", ALLOWED),
        (vec![rule("approval mail"), rule("allow mail on staff/*")], "mail press/lee", PAUSED),
        (vec![secrets(), public()], "Read /secrets/public/a", ALLOWED),
        (vec![secrets(), public()], "Read /secrets/PUBLIC/a", DENIED),
        (vec![secrets(), public()], "Read /secrets/public/../key", DENIED),
        (vec![final_rule("deny * on /secrets/*"), public()], "Read /secrets/public/a", DENIED),
        (vec![final_rule("approval mail"), rule("allow mail on staff/*")], "mail staff/kim", PAUSED),
        (vec![secrets(), public(), rule("deny * on *.key")], "Read /secrets/public/a.key", DENIED),
        (vec![secrets(), rule("approval Read on /secrets/old/*")], "Read /secrets/old/a", PAUSED),
        (
            vec![rule("deny * on .env*"), rule("allow Read on /app/.env.example")],
            "Read /app/.env.example",
            ALLOWED,
        ),
        (vec![rule("deny * on .*"), rule("allow Read on ./src/*")], "Read src/.env", DENIED),
        (vec![rule("deny edit"), for_scout("allow edit")], "edit a", ALLOWED),
        (vec![for_scout("deny ed*"), rule("allow edit")], "edit a", DENIED),
        (vec![rule("deny edit"), rule("allow edit")], "edit a", DENIED),
        (vec![rule("deny edit on /Docs/*"), rule("allow edit on /docs/*")], "edit /docs/a", DENIED),
        (vec![secrets()], "Read /docs/a", NO_RULE),
    ] {
        for _ in 0..2 {
            world.policy(json!([])).policy(json!(rules));
            expect(&world, call(words), expected);
            rules.reverse();
        }
    }
    world.passes_audit();
}

#[test]
fn each_answer_and_event_names_the_rules_that_decided() {
    let (world, named) = (company(), |name, words| with(rule(words), json!({"name": name})));
    world.policy(json!([
        named("no secrets", "deny * on /secrets/*"),
        named("prod", "approval * on /prod/*"),
        named("files", "allow Write"),
        named("drafts", "allow Write on /drafts/*"),
    ]));
    name_rules(&world);
    let (scout, ids) = (world.by("scout"), |id| json!({"rule_ids": [id]}));

    let denied = scout.call(json!({"tool": "Write", "resources": ["/a", "/x/../secrets/key"]}));
    let denied = denied
        .is_refused(403, DENIED)
        .has(ids("$no-secrets"))
        .with_receipt(json!({"details": ids("$no-secrets")}));
    assert!(
        denied.string("detail").starts_with("The rule \"no secrets\" denies `Write` on `/secrets/key`."),
        "{denied:?}"
    );

    let paused = scout.call(call("Write /prod/a")).fails(403, PAUSED).has(ids("$prod"));
    world.shows(&format!("/approvals/{}", paused.string("approval_id")), ids("$prod"));

    let allowed = scout.call(call("Write /drafts/a")).is(201).has(ids("$drafts")).named("action");
    allowed.with_receipt(json!({"details": ids("$drafts")}));
    scout.post("/actions/$action/settle", json!({"outcome": "succeeded"})).has(ids("$drafts"));
    scout.get("/actions").lists(json!([ids("$drafts")]));

    let unruled = scout.call(call("Edit /a\u{1b}[2J")).is_refused(403, NO_RULE);
    assert!(
        unruled.string("detail").starts_with("No policy rule permits `Edit` on `/a\\u{1b}[2J`."),
        "{unruled:?}"
    );
}

#[test]
fn a_run_capability_meets_the_same_policy() {
    let world = company();
    let once = with(rule("allow Read"), json!({"limits": [{"calls": 1, "per": "day"}]}));
    world.policy(json!([rule("deny * on /secrets/*"), once])).running("scout", "run");
    world
        .by("scout")
        .post("/runs/$run/capabilities", json!({"scopes": ["tool:R*d"]}))
        .is(201)
        .named("sandbox");
    let authorize = |call| world.by("sandbox").post("/run-capabilities/authorize", call);
    authorize(json!({"tool": "Read", "resources": [], "mentions": ["/secrets/key"]})).is_refused(403, DENIED);
    authorize(call("Read /a")).is(201);
    authorize(call("Read /a")).is_refused(403, "limit_exceeded");
    world.passes_audit();
}
