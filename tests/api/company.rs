//! Companies, their settings, and what an operator's tools ask of the server.

use serde_json::json;

use crate::harness::{OPENAPI, World, because};

#[test]
fn only_root_creates_and_lists_companies() {
    let world = World::new();
    let body = json!({"name": "Second Works", "owner": {"name": "Kim"}, "settings": {"currency": "EUR"}});
    world.by_owner().under("/api/company").post("/companies", body.clone()).fails(401, "unauthenticated");

    let root = world.by_root().under("/api/company");
    root.post("/companies?dry_run=true", body.clone()).is(201).has(json!({"token": null, "receipt": null}));
    let new = root.post("/companies", body).is(201).named("second");
    let kim = json!({"id": new["owner_id"], "name": "Kim", "kind": "human", "role": "owner", "company_id": "$second"});
    world.by("second").get("/me").has(kim);
    world.by("second").get("/settings").has(json!({"currency": "EUR", "step_up_required": true}));
    let first_event = json!([{"action": "company.create", "details": {"verifier_key": new["verifier_key"]}}]);
    world.by("second").get("/receipts?limit=1").lists(first_event);
    root.get("/companies")
        .lists(json!([{"name": "Example Works"}, {"id": "$second", "name": "Second Works"}]));
}

#[test]
fn settings_start_at_their_defaults_and_are_an_owners_to_change() {
    let mut world = World::new();
    let defaults = json!({"step_up_required": true, "step_up_max_age_seconds": 300, "transfer_window_seconds": 259_200,
        "approval_ttl_seconds": 86_400, "reason_max_chars": 500, "mismatch_alert_after_seconds": 300,
        "presence_timeout_seconds": 90, "currency": "USD"});
    world.shows("/settings", defaults).admin("ada");
    let change = json!({"reason_max_chars": 100});

    world.by("ada").patch("/settings", change.clone()).is_forbidden("owner_only");
    world.by_owner().patch("/settings", change.clone()).has(change.clone()).records(&["settings.update"]);
    world.by_owner().patch("/settings", change).is_no_change();
    world.restart();
    world
        .by_owner()
        .post("/suspensions", json!({"reason": "x".repeat(101)}))
        .is_invalid("/reason", "too_long");
}

#[test]
fn bounds_on_settings_keep_owners_from_locking_themselves_out() {
    let world = World::new();
    for (setting, value) in [
        ("step_up_max_age_seconds", 59),
        ("step_up_max_age_seconds", 3_601),
        ("reason_max_chars", 99),
        ("reason_max_chars", 4_001),
        ("transfer_window_seconds", 0),
        ("approval_ttl_seconds", 0),
        ("mismatch_alert_after_seconds", 0),
        ("presence_timeout_seconds", 0),
    ] {
        world
            .by_owner()
            .patch("/settings", json!({setting: value}))
            .is_invalid(&format!("/{setting}"), "out_of_range");
    }
    world.by_owner().patch("/settings", json!({"currency": "eur"})).is_invalid("/currency", "invalid");
}

#[test]
fn health_and_the_openapi_document_need_no_token() {
    let world = World::new();
    let anyone = world.without_token().under("");
    anyone.get("/healthz").is(200).has(json!({"status": "ok"}));
    anyone.get("/readyz").is(200).has(json!({"status": "ok"}));
    assert!(anyone.get("/openapi.json").is(200).body == *OPENAPI);
}

#[test]
fn metrics_count_requests_and_events_and_name_nobody() {
    let world = World::new();
    world
        .model("scout")
        .flagged("scout")
        .by("scout")
        .post("/agents/$scout/suspension/lift", because())
        .is(423);

    let metrics = world.without_token().under("").get("/metrics").is(200).text;
    for line in [
        r#"govledger_http_requests_total{operation="lift",status="423"} 1"#,
        r#"govledger_http_request_duration_seconds_count{operation="flag_agent"} 1"#,
        r#"govledger_events_total{action="agent.flag",decision="allow"} 1"#,
        r#"govledger_events_total{action="agent.lift",decision="deny"} 1"#,
        "govledger_loaded_companies 1",
        "# EOF",
    ] {
        assert!(metrics.lines().any(|it| it == line), "no `{line}` in {metrics}");
    }
    assert_eq!(world.abbreviate(&metrics), metrics);
}

#[test]
fn the_currency_cannot_change_while_amounts_are_in_force() {
    let world = World::without_step_up();
    let (owner, yen) = (world.by_owner(), || json!({"currency": "JPY"}));
    let is_kept_by = |cause: &str| {
        let detail = owner.patch("/settings", yen()).fails(409, "conflict").string("detail");
        assert!(detail.contains(cause), "{detail}");
        owner.patch("/settings", json!({"currency": "USD", "presence_timeout_seconds": 120})).is(200);
    };
    let rule =
        |members| json!([crate::harness::with(json!({"action": "tool:refund", "class": "write"}), members)]);
    world.model("scout").policy(rule(json!({"approval_above": 9_000})));
    is_kept_by("a rule");
    world.policy(rule(json!({"limits": [{"amount": 9_000, "per": "day"}]})));
    is_kept_by("a rule");
    world.policy(rule(json!({"limits": [{"calls": 9, "per": "day"}]})));

    let budget = json!({"principal_id": "$scout", "scopes": ["tool:*"], "budget": 9_000, "reason": "Work"});
    owner.post("/delegations", budget).is(201).named("budget");
    is_kept_by("a delegation");
    owner.post("/delegations/$budget/revoke", json!({"reason": "We move to Japan"})).is(200);

    let call = json!({"tool": "refund", "resource": "order/1", "amount": 9_000});
    world.delegate("scout", &["tool:*"]).paused("scout", call.clone(), "refund");
    is_kept_by("a request");
    let remember = json!({"remember": {"expires_at": world.in_seconds(600)}});
    owner
        .post(
            "/approvals/$refund/decision",
            crate::harness::with(world.decision("refund", "approved"), remember),
        )
        .is(200);
    world.by("scout").call(call).is(201);
    is_kept_by("a standing approval");
    world.pass_seconds(601);
    owner.patch("/settings", yen()).is(200).has(yen());

    // The 90.00 USD that the rule has counted are no 9,000 JPY.
    let mut limited = owner.get("/policies")["rules"][0].clone();
    (limited["limits"], limited["mode"]) = (json!([{"amount": 5_000, "per": "month"}]), json!("allow"));
    world.policy(json!([limited])).by("scout").call(json!({"tool": "refund", "amount": 5_000})).is(201);
}
