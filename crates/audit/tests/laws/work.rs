//! Tasks, dispatches, reviews and costs, in either version.

use govledger_audit::Law::ActorHadAuthority as LAW;
use serde_json::json;

use crate::forge::*;

#[track_caller]
fn cannot_dispatch(log: &Log, command: [Step; 2], why: &str) {
    log.by("morgan", command).breaks_at(log.size() + 1, LAW, why);
}

#[test]
fn a_dispatch_starts_the_agent_of_an_unfinished_task() {
    let (log, [task_of_pilot, run]) = (Log::acme(), dispatch("pilot", "second"));
    let naming = |task: &str| {
        [task_of_pilot.clone().named(task), run.clone().with(json!({"task_id": format!("${task}")}))]
    };
    log.by("morgan", naming("pilot-task")).is_lawful();
    cannot_dispatch(&log, naming("hr-task"), "another agent");
    cannot_dispatch(&log, naming("invented"), "does not exist");
    for state in ["done", "failed", "cancelled"] {
        let finished = log.by("sam", task("task.update", "pilot", state));
        cannot_dispatch(&finished, naming("pilot-task"), "was finished");
        finished
            .by("sam", task("task.update", "pilot", "open"))
            .by("morgan", naming("pilot-task"))
            .is_lawful();
    }
    log.by("morgan", task_of_pilot.clone()).breaks(LAW, "in a run");
    for other in [json!({"agent_id": "$scout"}), json!({"task_id": "$hr-task"}), json!({"idle_seconds": 5})] {
        log.by("morgan", [task_of_pilot.clone(), run.clone().with(other)]).breaks(LAW, "does not follow");
    }
}

#[test]
fn its_channel_is_one_that_the_agent_operates() {
    let log = (Log::acme().by("morgan", bare("space.create", "support")))
        .by("morgan", step("channel.create", "general", json!({"space_id": "$support"})))
        .by("morgan", operator("support", "pilot"));
    let on_channel =
        |agent| dispatch(agent, "second").map(|step| step.with(json!({"channel_id": "$general"})));
    log.by("morgan", on_channel("pilot")).is_lawful();
    cannot_dispatch(&log, on_channel("scout"), "does not operate");
}

#[test]
fn a_task_is_assigned_to_an_agent_that_is_there() {
    let log = Log::acme().by("morgan", [revocation("pilot"), bare("agent.delete", "pilot")]);
    log.by("sam", task("task.update", "pilot", "cancelled")).is_lawful();
    for event in [task("task.create", "hr", "open").named("new"), task("task.update", "scout", "open")] {
        let assigning = |agent| log.by("sam", event.clone().with(json!({"agent_id": agent})));
        assigning("$hr").is_lawful();
        assigning("$alex").breaks(LAW, "to a person");
        assigning("$pilot").breaks(LAW, "was deleted");
    }
    log.by("sam", task("task.update", "scout", "done").with(json!({"old_state": null})))
        .breaks(LAW, "misstates");
}

#[test]
fn a_reviewer_is_active() {
    let review = |task| step("review.deliver", task, json!({"reviewer_id": "$alex"}));
    let log = Log::acme();
    log.by("sam", review("scout-task")).is_lawful();
    log.by("sam", review("invented")).breaks(LAW, "does not exist");
    log.by("sam", disabling("alex")).by("sam", review("scout-task")).breaks(LAW, "not active");
}

#[test]
fn a_cost_is_on_the_run_of_its_own_agent() {
    let spend = |agent, run: &str| {
        step("spend.record", run, json!({"amount": 5, "agent_id": agent, "run_id": format!("${run}")}))
    };
    for log in [Log::acme(), Log::acme().by("scout", step("run.finish", "run", json!({"status": "success"})))]
    {
        log.by("sam", spend("$scout", "run")).is_lawful();
        log.by("sam", spend("$pilot", "run")).breaks(LAW, "another agent's");
        log.by("sam", spend("$scout", "invented")).breaks(LAW, "does not exist");
        log.by("sam", spend("$scout", "run").named("pilot")).breaks(LAW, "its subject");
    }
}
