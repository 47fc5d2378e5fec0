//! Calls that do not simply return: those that wait, ask for input, become a task, or are cancelled.

use serde_json::{Value, json};

use super::{
    bench::{Bench, Puppet, Wrapper, call, notification, request, response, stateless},
    has_actions, has_no_result, is_blocked,
    relay::Relay,
    usual_world, world,
};
use crate::harness::{Binary, OWNER, World, eventually};

fn cancel(id: u64) -> Value {
    notification("notifications/cancelled", json!({"requestId": id}))
}

fn asks_for_input(state: &str) -> Value {
    let question = json!({"method": "elicitation/create", "params": {"message": "Where to?"}});
    json!({"resultType": "input_required", "requestState": state, "inputRequests": {"q": question}})
}

fn answers(content: Value) -> Value {
    json!({"q": {"action": "accept", "content": content}})
}

fn next_round(id: u64, tool: &str, state: &str, content: Value) -> Value {
    let params =
        json!({"name": tool, "arguments": {}, "requestState": state, "inputResponses": answers(content)});
    stateless(request(id, "tools/call", params))
}

#[track_caller]
fn has_inputs(world: &World, payloads: &[Value]) {
    let run = world.by_owner().get("/actions").items()[0]["run_id"].clone();
    let events = payloads.iter().map(|payload| json!({"type": "mcp.input", "payload": payload}));
    world.by_owner().get(&format!("/runs/{}/events", run.as_str().unwrap())).lists(events.collect());
}

#[test]
fn a_call_that_waits_for_a_person_reports_progress_that_only_rises() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    bench.client().say(request(1, "tools/call", json!({"name": "write", "_meta": {"progressToken": 7}})));
    world.awaits_approval("write");
    let mut reports = vec![bench.client().hear(), bench.client().hear()];
    assert!(reports[1]["params"]["message"].to_string().contains(&world.id("write")), "{reports:?}");

    world.decide(OWNER, "write", "approved").is(200);
    let token = bench.server().hear()["params"]["_meta"]["progressToken"].clone();
    let own = json!({"progressToken": token, "progress": 0, "total": 3, "message": "its own"});
    bench.server().say(notification("notifications/progress", own));
    while reports.last().unwrap()["params"]["message"] != "its own" {
        reports.push(bench.client().hear());
    }
    let number = |report: &Value, name| report["params"][name].as_f64().unwrap();
    assert!(
        reports
            .iter()
            .all(|it| it["method"] == "notifications/progress" && it["params"]["progressToken"] == 7)
    );
    assert!(
        reports.is_sorted_by(|one, next| number(one, "progress") < number(next, "progress")),
        "{reports:?}"
    );
    let last = reports.last().unwrap();
    assert_eq!(number(last, "total") - number(last, "progress"), 3.0);
}

#[test]
fn a_call_that_is_cancelled_while_it_waits_is_withdrawn_and_never_forwarded() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    bench.client().say(call(1, "write", json!({})));
    world.awaits_approval("write");
    bench.client().say(cancel(1));
    eventually("it is withdrawn", || world.by_owner().get("/approvals/$write")["status"] == "withdrawn");
    bench.is_quiet();
    has_actions(&world, json!([]));
}

#[test]
fn a_call_that_is_cancelled_while_it_runs_is_settled_even_for_a_flagged_agent() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    let running = [1, 2].map(|id| {
        bench.client().say(call(id, "read_a", json!({})));
        bench.server().hear()
    });
    world.flagged("scout");
    for (id, running) in [1, 2].into_iter().zip(&running) {
        bench.client().say(cancel(id));
        assert_eq!(
            bench.server().hear(),
            notification("notifications/cancelled", json!({"requestId": running["id"]}))
        );
    }
    bench.server().say(response(&running[1], json!({"content": []})));
    has_actions(&world, json!([{"status": "failed"}, {"status": "succeeded"}]));
    bench.is_quiet();
}

#[test]
fn the_run_says_that_a_cancelled_call_may_have_run() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    bench.client().say(call(1, "read_a", json!({})));
    bench.server().hear();
    bench.client().say(cancel(1));
    let action = &has_actions(&world, json!([{"status": "failed"}]))[0];
    has_no_result(&world, action, true, "cancelled");
}

#[test]
fn a_call_goes_on_waiting_for_a_person_while_the_ledger_restarts() {
    let mut world = usual_world();
    let (ledger, mut puppet) = (Relay::to(&world.url), Puppet::new(&[]));
    let user = Binary::by(&world, "scout").env("GOVLEDGER_URL", &ledger.url);
    let mut gateway = Wrapper::start(user, &[vec!["--wait=600".to_owned()], puppet.command()].concat());
    gateway.end.say(request(1, "tools/call", json!({"name": "write", "_meta": {"progressToken": 1}})));
    assert_eq!(gateway.end.hear()["method"], "notifications/progress");
    world.awaits_approval("write");
    ledger.leads_to(None);
    world.restart();
    ledger.leads_to(Some(&world.url));
    world.decide(OWNER, "write", "approved").is(200);
    puppet.end.answers(json!({}));
    has_actions(&world, json!([{"status": "succeeded", "approval_id": "$write"}]));
}

#[test]
fn all_rounds_of_a_call_share_one_approval_and_each_round_is_answered_once() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &["--wait=0"], &[]);
    bench.blocks("write", json!({}), "approval_required");
    world.awaits_approval("write").decide(OWNER, "write", "approved").is(200);
    bench.passes(stateless(call(1, "write", json!({}))), asks_for_input("one"));
    bench.passes(next_round(2, "write", "one", json!({"to": "kim"})), asks_for_input("two"));

    let mut other_arguments = next_round(3, "write", "two", json!({"to": "lee"}));
    other_arguments["params"]["arguments"] = json!({"all": true});
    for unknown in [other_arguments, next_round(3, "write", "one", json!({"to": "lee"}))] {
        is_blocked(bench.client().ask(unknown)["result"].clone(), "approval_required");
    }
    let shown = json!({"request_payload": {"mcp:inputResponses": answers(json!({"to": "lee"}))}});
    world.by_owner().get("/approvals?status=pending").lists(json!([shown, shown]));

    bench.passes(next_round(4, "write", "two", json!({"to": "max"})), json!({"content": []}));
    has_actions(&world, json!([{"status": "succeeded", "approval_id": "$write"}]));
    let asked = &asks_for_input("")["inputRequests"];
    has_inputs(
        &world,
        &["kim", "max"].map(|to| json!({"questions": asked, "answers": answers(json!({"to": to}))})),
    );
    let run = world.by_owner().get("/runs").items()[0]["id"].clone();
    Binary::by(&world, OWNER)
        .run(&["run", "events", run.as_str().unwrap()])
        .exits(0)
        .says("Where to?")
        .says("max");
    world.passes_audit();
}

#[test]
fn an_answer_gets_past_neither_a_rule_nor_a_flag() {
    let world = world(json!([
        {"action": "tool:read_*", "class": "read"},
        {"action": "tool:*", "resource": "/absent/secrets/*", "class": "read", "mode": "deny"},
        {"action": "tool:*", "resource": "/absent/prod/*", "class": "write"},
    ]));
    let mut bench = Bench::new(&world, &[], &[]);
    for (content, why) in [
        (json!({"to": "/absent/secrets/key"}), "policy_denied"),
        (json!({"path": "secrets/key"}), "policy_denied"),
        (json!({"where": "/absent/prod/app"}), "needs an approval"),
        (json!({"to": "kim"}), "agent_suspended"),
    ] {
        bench.passes(stateless(call(1, "read_a", json!({}))), asks_for_input("one"));
        if why == "agent_suspended" {
            world.flagged("scout");
        }
        is_blocked(bench.client().ask(next_round(2, "read_a", "one", content))["result"].clone(), why);
    }
    bench.is_quiet();
    has_actions(&world, vec![json!({"status": "failed"}); 4].into());
}

#[test]
fn a_call_whose_question_is_never_answered_is_settled_when_the_client_goes() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    bench.passes(stateless(call(1, "read_a", json!({}))), asks_for_input("one"));
    world.by_owner().get("/actions").lists(json!([{"status": "authorized"}]));
    bench.gateway.terminate();
    world.by_owner().get("/actions").lists(json!([{"status": "failed"}]));
}

#[test]
fn the_answer_to_a_request_of_the_server_is_recorded_and_stops_at_a_flag() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    bench.client().say(call(1, "read_a", json!({})));
    bench.server().hear();
    let (question, answer) =
        (json!({"message": "Sure?"}), json!({"action": "accept", "content": {"sure": true}}));
    bench.server().say(request(1, "elicitation/create", question.clone()));
    bench.client().answers(answer.clone());
    assert_eq!(bench.server().hear()["result"], answer);
    has_inputs(&world, &[json!({"questions": {"params": question}, "answers": answer})]);

    world.flagged("scout");
    bench.server().say(request(2, "elicitation/create", question));
    bench.client().answers(answer);
    assert!(bench.server().hear()["error"]["message"].to_string().contains("agent_suspended"));
}

#[test]
fn a_task_of_2025_follows_its_call() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    let state = |id, status| json!({"taskId": id, "status": status});
    let about = |method, id| request(2, method, json!({"taskId": id}));
    for id in ["fetched", "announced", "cancelled"] {
        let asked = request(1, "tools/call", json!({"name": "read_a", "task": {"ttl": 60_000}}));
        bench.passes(asked, json!({"task": state(id, "working")}));
    }
    bench.passes(about("tasks/get", "fetched"), state("fetched", "working"));
    world.by_owner().get("/actions").lists(vec![json!({"status": "authorized"}); 3].into());
    assert_eq!(bench.client().ask(about("tasks/result", "another's"))["error"]["code"], 403);
    bench.client().say(request(3, "tasks/list", json!({})));
    bench.server().answers(json!({"tasks": [state("another's", "working"), state("fetched", "working")]}));
    assert_eq!(bench.client().hear()["result"]["tasks"], json!([state("fetched", "working")]));

    bench.passes(about("tasks/result", "fetched"), json!({"content": [], "isError": true}));
    bench.server().say(notification("notifications/tasks/status", state("announced", "completed")));
    bench.client().hear();
    world.flagged("scout");
    bench.passes(about("tasks/cancel", "cancelled"), state("cancelled", "cancelled"));
    has_actions(&world, json!([{"status": "failed"}, {"status": "succeeded"}, {"status": "failed"}]));
    bench.passes(about("tasks/result", "announced"), json!({"content": []}));
}

#[test]
fn a_task_of_2026_follows_its_call() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    let about = |method, id| stateless(request(2, method, json!({"taskId": id})));
    let update = |id| {
        stateless(request(2, "tasks/update", json!({"taskId": id, "inputResponses": answers(json!({}))})))
    };
    for id in ["asking", "erring", "cancelled"] {
        bench.passes(
            stateless(call(1, "read_a", json!({}))),
            json!({"resultType": "task", "taskId": id, "status": "working"}),
        );
    }
    let asked = &asks_for_input("")["inputRequests"];
    bench.passes(about("tasks/get", "asking"), json!({"status": "input_required", "inputRequests": asked}));
    bench.passes(update("asking"), json!({}));
    has_inputs(&world, &[json!({"questions": asked, "answers": answers(json!({}))})]);
    bench.passes(about("tasks/get", "asking"), json!({"status": "completed", "result": {"content": []}}));
    bench.passes(about("tasks/get", "erring"), json!({"status": "completed", "result": {"isError": true}}));

    world.flagged("scout");
    assert!(
        bench.client().ask(update("cancelled"))["error"]["message"].to_string().contains("agent_suspended")
    );
    bench.passes(about("tasks/cancel", "cancelled"), json!({}));
    for status in ["working", "cancelled"] {
        assert_eq!(
            bench.server().answers(json!({"status": status}))["params"],
            about("", "cancelled")["params"]
        );
    }
    has_actions(&world, json!([{"status": "succeeded"}, {"status": "failed"}, {"status": "failed"}]));
}
