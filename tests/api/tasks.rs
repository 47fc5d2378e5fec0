//! Tasks, their dispatch, and the replay of a task or run against its view.

use serde_json::json;

use crate::harness::{World, because, grant, with};

const TASK: &str = "/tasks/$run-task";

#[test]
fn a_task_counts_the_changes_of_each_part() {
    let world = World::new();
    let owner = world.model("scout").by_owner();
    let task = json!({"title": "Plan", "context": {"goal": "Q3"}, "priority": 2});
    owner.post("/tasks", task.clone()).is(201).has(task).has(json!({"state": "open"})).named("task");
    let versions =
        || owner.get("/tasks/$task/verify").has(json!({"verified": true}))["aggregate_versions"].clone();
    for (part, change) in [
        ("state", json!({"state": "blocked"})),
        ("metadata", json!({"title": "Plan again"})),
        ("metadata", json!({"priority": 3})),
        ("context", json!({"context": {"goal": "Q4"}})),
        ("operational", json!({"agent_id": "$scout"})),
    ] {
        let before = versions();
        owner.patch("/tasks/$task", change.clone()).has(change);
        assert_eq!(versions(), with(before.clone(), json!({part: before[part].as_u64().unwrap() + 1})));
    }
    owner
        .post("/tasks/$task/dispatch", json!({}))
        .is(201)
        .has(json!({"agent_id": "$scout", "status": "running"}));
    world.shows("/tasks/$task", json!({"state": "in_progress", "aggregate_versions": {"run_snapshot": 1}}));
}

#[test]
fn reopening_raises_the_generation_of_its_outcome() {
    let mut world = World::new();
    world.model("scout").running("scout", "run");
    for (generation, state) in [(1, "done"), (2, "failed"), (3, "cancelled")] {
        let ended = world.by_owner().patch(TASK, json!({"state": state}));
        assert!(
            ended
                .with_receipt(json!({"terminal_generation": generation}))
                .receipt_path()
                .contains("/terminal:")
        );
        world.restart();
        world.by_owner().post("/tasks/$run-task/dispatch", json!({})).is_refused(409, "conflict");
        let reopened = world.by_owner().patch(TASK, json!({"state": "open"}));
        reopened.has(json!({"title": "Sort the inbox", "terminal_generation": generation + 1}));
    }
}

#[test]
fn trigger_on_a_channel_that_its_agent_operates_is_enough_to_dispatch() {
    let world = World::example();
    world.running("pilot", "run").operates("$writer", "/channels/$escalation");
    let dispatch = |name, body| world.by(name).post("/tasks/$run-task/dispatch", body);

    let run = dispatch("alex", json!({"channel_id": "$general"})).is(201);
    run.has(json!({"channel_id": "$general", "started_by": "$alex"}))
        .records(&["task.dispatch", "run.start"]);

    dispatch("alex", json!({})).is_refused(403, "delegation_required").at("dispatch_refused");
    dispatch("alex", json!({"channel_id": "$escalation"})).is_refused(403, "delegation_required");
    dispatch("sam", json!({"channel_id": "$general"})).is_refused(404, "not_found");
    world.granted("writing", grant("user $robin", "write", "channel $general"));
    dispatch("robin", json!({"channel_id": "$general"})).is_refused(404, "not_found");
}

#[test]
fn a_personal_agent_is_dispatched_only_by_its_holder_and_its_run_keeps_that_mode() {
    let world = World::example();
    world.running("assistant", "run").admin("ada").delegate("writer", &["run.write"]);
    for name in ["ada", "writer"] {
        world
            .by(name)
            .post("/tasks/$run-task/dispatch", json!({}))
            .is_refused(403, "billing_mode_personal_not_holder");
    }
    world
        .by_owner()
        .put("/agents/$assistant/billing-mode", with(because(), json!({"billing_mode": "organization"})))
        .is(200);
    world
        .by("ada")
        .post("/tasks/$run-task/dispatch", json!({}))
        .is(201)
        .has(json!({"billing_mode": "organization"}));
    world.shows("/runs/$run", json!({"billing_mode": "personal", "credential_holder_id": "$morgan"}));
}

#[test]
fn work_is_visible_to_its_parties() {
    let world = World::new();
    world.model("scout").model("pilot").person("sam").running("scout", "run");
    let delivery = json!({"reviewer_id": "$sam", "summary": "Two lines:\nboth fine"});
    world.by_owner().post("/tasks/$run-task/review-deliveries", delivery.clone()).is(201);
    for path in [TASK, "/tasks/$run-task/verify", "/runs/$run", "/runs/$run/verify", "/runs/$run/events"] {
        world.by("scout").get(path).is(200);
        world.by("pilot").get(path).fails(404, "not_found");
    }
    world.by("sam").get("/review-deliveries").lists(json!([delivery]));
    world.by("pilot").get("/review-deliveries").lists(json!([]));
}

#[test]
fn an_edited_task_row_is_drift_of_the_first_part_that_differs() {
    let world = World::new();
    world.model("scout").model("pilot").running("scout", "run");
    let verify = || world.by_owner().get("/tasks/$run-task/verify").is(200);
    let schema = "hsm.company_os.task_verification.v1";
    verify().has(json!({"schema": schema, "verified": true, "has_drift": false, "drift_kind": null}));
    let versions = with(verify()["aggregate_versions"].clone(), json!({"run_snapshot": 9}));

    for (edit, kind) in [
        (format!("aggregate_versions = '{versions}'"), "run_snapshot"),
        ("agent_id = '$pilot'".to_owned(), "operational"),
        (r#"context = '{"goal":"Forged"}'"#.to_owned(), "context"),
        ("title = 'Forged'".to_owned(), "metadata"),
        ("state = 'done'".to_owned(), "state"),
    ] {
        world.sql(&format!("UPDATE view_tasks SET {edit}"));
        let drift = verify().has(json!({"verified": false, "has_drift": true, "drift_kind": kind}));
        assert!(!drift.text.contains("Forged") && !drift.text.contains("inbox"), "{drift:?}");
    }
    world.by_owner().post("/tasks/$run-task/dispatch", json!({})).is(201).has(json!({"agent_id": "$scout"}));
}

#[test]
fn an_edited_run_row_is_drift_and_changes_no_decision() {
    let mut world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]).running("scout", "run").running("scout", "over");
    world.by("scout").post("/runs/$over/finish", json!({"status": "success"})).is(200);
    for path in ["/runs/$run/verify", "/runs/$over/verify"] {
        world.shows(
            path,
            json!({"schema": "hsm.company_os.run_verification.v1", "verified": true, "has_drift": false}),
        );
    }

    world.sql("UPDATE view_runs SET status = CASE status WHEN 'running' THEN 'error' ELSE 'running' END");
    world.restart();

    let drift =
        json!({"verified": false, "drift_kind": "lifecycle", "evidence": {"lifecycle": {"matches": false}}});
    world.shows("/runs/$run/verify", drift.clone()).shows("/runs/$over/verify", drift);
    world.by("scout").post("/runs/$run/tool-calls", json!({"tool": "read_file"})).is(201);
    world
        .by("scout")
        .post("/runs/$over/tool-calls", json!({"tool": "read_file"}))
        .is_refused(409, "run_finished");
}

#[test]
fn a_row_without_events_is_missing_history_and_events_without_a_row_are_drift() {
    let world = World::new();
    world.model("scout").running("scout", "run");
    for (things, id) in [("tasks", "$run-task"), ("runs", "$run")] {
        world.sql(&format!("UPDATE view_{things} SET id = '$nobody'"));
        world.shows(
            &format!("/{things}/$nobody/verify"),
            json!({"verified": false, "drift_kind": "missing_history"}),
        );
        world.shows(&format!("/{things}/{id}/verify"), json!({"verified": false, "has_drift": true}));
    }
    world.by_owner().post("/tasks/$nobody/dispatch", json!({})).is_refused(404, "not_found");
}
