//! `delegation`, `task`, `run`, `action` and `verify`.

use serde_json::json;

use super::{User, row};
use crate::harness::{OWNER, World};

#[test]
fn a_delegation_is_carved_up_spent_and_revoked() {
    let world = World::without_step_up();
    world.model("scout").model("helper");
    let [morgan, scout, helper] = [OWNER, "scout", "helper"].map(|name| User::new(&world, name));
    morgan.makes("root", "delegation create scout --scopes tool:read_*,task.write --resources docs/* --budget 100 --expires 30d --reason Work");
    let carve = "delegation create $helper --parent $root --reason Help --scopes";
    scout.types(&format!("{carve} tool:* --confirm")).exits(1).says("delegation_exceeds_parent");
    scout.makes("part", &format!("{carve} tool:read_file"));
    let read = "call read_file --resource docs/a --amount 60";
    helper.makes("action", read);
    helper.types(&format!("{read} --confirm")).exits(1).says("budget_exceeded");
    helper.does("action settle $action --outcome succeeded --amount 70 --confirm");
    assert!(
        row(&morgan.does("action list --agent helper"), "Helper")
            .contains("tool:read_file docs/a succeeded 70")
    );
    assert_eq!(morgan.json("action show $action")["amount"], 70);
    assert!(row(&morgan.does("delegation list --principal scout"), "Scout").contains("docs/* 100 70"));
    morgan.does("delegation revoke $root --reason Done --confirm");
    assert_eq!(morgan.json("delegation show $root")["status"], "revoked");
    helper.types("call read_file --resource docs/a --confirm").exits(1).says("delegation_required");
}

#[test]
fn a_task_is_run_and_verified_until_its_view_is_edited() {
    let world = World::without_step_up();
    world.model("scout").person("alex").delegate("scout", &["tool:read_*"]);
    let (morgan, scout) = (User::new(&world, OWNER), User::new(&world, "scout"));
    morgan.makes("task", r#"task create 'Sort the inbox' --agent scout --priority -1 --context {"box":3}"#);
    morgan.makes("run", "task dispatch $task");
    scout.does("call read_file --run $run --confirm");
    scout.does("run finish $run --status success --confirm");
    scout.types("call read_file --run $run --confirm").exits(1).says("run_finished");
    morgan.does("task deliver $task --to alex --summary Sorted --confirm");
    assert!(
        row(&morgan.does("task list --agent scout"), "Sort").contains("Sort the inbox in_progress Scout -1")
    );
    assert!(row(&morgan.does("run list --task $task"), "Scout").contains("Scout success"));
    assert_eq!(morgan.json("run show $run")["task_id"], world.id("task"));
    morgan.does("task update $task --state done --unassign --confirm").says("Receipt terminal:");
    let task = morgan.json("task show $task");
    assert_eq!((&task["context"], task.get("agent_id")), (&json!({"box": 3}), None));

    morgan.does("verify task $task").says("verified");
    morgan.does("verify run $run").says("verified");
    morgan.types("verify task $nobody").exits(3).says("cannot verify");
    world.sql("UPDATE view_tasks SET state = 'failed'; UPDATE view_runs SET status = 'error'");
    morgan.types("verify task $task").exits(1).says("broken (state)").says("failed");
    assert_eq!(morgan.types("verify run $run --json").exits(1).json()["drift_kind"], "lifecycle");
}
