//! What the log keeps of refusals, and what receipts and resources tell of what happened.

use govledger_log::Hash;
use serde_json::{Value, json};

use crate::harness::{World, because, with};

fn scene() -> World {
    let world = World::without_step_up();
    world.admin("ada").person("sam").model("scout").delegate("scout", &["tool:*"]);
    world.policy(json!([
        {"action": "tool:pay", "class": "payment", "mode": "approval", "amount_from": "/cents"},
        {"action": "tool:read_*", "class": "read"},
    ]));
    world
}

fn text_of(world: &World, seq: u64) -> String {
    world.by_root().get(&format!("/log/texts?after={}&size={seq}", seq - 1)).is(200).text
}

#[test]
fn a_refusal_keeps_4_kib_of_arguments_with_the_length_and_digest_of_the_whole() {
    let world = scene();
    world.flagged("scout");
    let many = Value::from_iter((0..20_000).map(|index| (format!("é{index}"), json!("\"\n"))));
    for large in [json!("x".repeat(900_000)), json!(vec!["😀".repeat(400); 400]), many] {
        let text =
            json!({"resource": "a".repeat(60_000), "arguments": {"content": large, "path": "/etc/hosts"}});
        let refused = world.by("scout").call(with(text.clone(), json!({"tool": "write"}))).is(423);
        let kept: Value = serde_json::from_str(&text_of(&world, refused.sequence())).unwrap();
        assert!((3_000..=4_096).contains(&kept["arguments"].to_string().len()), "{kept}");
        assert!(kept["resource"].as_str().unwrap().len() < 4_096);
        assert_eq!(kept["arguments"]["path"], "/etc/hosts");
        let whole = text.to_string();
        assert_eq!(
            kept["truncated"],
            json!({"bytes": whole.len(), "sha256": Hash::of(whole.as_bytes()).to_string()})
        );
    }
    let small = world.by("scout").call(json!({"tool": "write", "arguments": {"content": "x".repeat(4_000)}}));
    assert!(!text_of(&world, small.sequence()).contains("truncated"));
    world.passes_audit();
}

#[test]
fn a_refused_payment_keeps_its_amount_wherever_the_call_has_it() {
    let world = scene();
    world.flagged("scout");
    for call in [json!({"amount": 9_000}), json!({"arguments": {"cents": 9_000}})] {
        let refused = world.by("scout").call(with(call, json!({"tool": "pay"}))).is(423);
        refused.with_receipt(json!({"details": {"amount": 9_000}}));
    }
}

#[test]
fn refusals_that_come_too_fast_are_counted_by_tool_among_that_agents_refusals() {
    let world = scene();
    for (tool, count) in [("drop", 90), ("wire", 10)] {
        (0..count).for_each(|_| drop(world.by("scout").call(json!({"tool": tool, "amount": 7})).is(403)));
    }
    world.by_owner().post("/agents/$scout/tokens/revoke", json!({})).is(200);
    world.pass_seconds(60);
    world.person("kim");
    let counts = json!([
        {"action_type": "tool:drop", "code": "no_mutation_policy", "count": 30, "amount": 210},
        {"action_type": "tool:wire", "code": "no_mutation_policy", "count": 10, "amount": 70},
    ]);
    let counted =
        json!({"action": "refusal.aggregate", "refusal": "tool_denied", "details": {"counts": counts}});
    world
        .by_owner()
        .get("/receipts?actor_id=$scout&decision=deny&order=desc&limit=1")
        .lists(json!([counted]));
    world.passes_audit();
}

#[test]
fn the_reason_for_an_erasure_cannot_be_erased() {
    let world = scene();
    let erase = |what| world.by_owner().post("/erasures", with(what, json!({"reason": "It was private"})));
    let first = erase(json!({"principal_id": "$sam"})).is(201);
    erase(json!({"sequences": [2, first.sequence()]})).is_invalid("/sequences/1", "invalid");
    for person in ["$sam", "$morgan"] {
        erase(json!({"principal_id": person})).is(201);
    }
    world.shows(&first.receipt_path(), json!({"details": {"reason": "It was private"}})).passes_audit();
}

#[test]
fn a_change_of_custody_says_from_whom_why_and_by_whom() {
    let world = scene();
    let offer = |from, to, effective_at: Value| {
        let body = json!({"to_owner_id": world.id(to), "reason": "A new team", "effective_at": effective_at});
        world.by(from).post("/agents/$scout/ownership/transfer", body).is(201).named("offer");
        world.by(to).post("/agents/$scout/ownership/transfer/$offer/accept", json!({})).is(200)
    };
    let details = |from| json!({"details": {"from_owner_id": from, "reason": "A new team"}});
    offer("morgan", "sam", json!(world.now())).with_receipt(details("$morgan"));
    offer("sam", "ada", json!(world.in_seconds(60)));
    world.pass_seconds(60);
    world.by_owner().get("/receipts?action=transfer.complete").lists(json!([details("$sam")]));
    let forced = with(because(), json!({"to_owner_id": "$sam"}));
    let forced = world.by("ada").post("/agents/$scout/ownership/force-assign", forced);
    forced.with_receipt(json!({"details": {"from_owner_id": "$ada", "reason": "As agreed"}}));
    let history = json!([{"assigned_by": "$morgan"}, {"accepted_by": "$sam", "assigned_by": null}, {}, {"assigned_by": "$ada"}]);
    world.by_owner().get("/agents/$scout/ownership/history").lists(history);
    world.passes_audit();
}

#[test]
fn a_tool_calls_approval_has_the_members_of_a_native_one() {
    let world = scene();
    world.paused("scout", json!({"tool": "pay", "resource": "order/7", "arguments": {"cents": 5}}), "one");
    world.paused("scout", json!({"tool": "pay", "resources": ["a", "b"]}), "two").paused(
        "scout",
        json!({"tool": "pay"}),
        "none",
    );
    world.by("ada").ask(json!({"n": 1})).is(201);
    world.by_owner().get("/approvals").lists(json!([
        {"risk_domain": "payment", "subject": "order/7", "request_payload": {"cents": 5}},
        {"subject": ["a", "b"], "request_payload": {}},
        {"subject": "tool:pay"},
        {"risk_domain": "release", "subject": {"site": "shop"}, "request_payload": {"n": 1}},
    ]));
}

#[test]
fn a_tasks_trail_has_the_calls_that_were_refused_in_its_runs_and_each_end_its_generation() {
    let world = scene();
    world.running("scout", "run").running("scout", "other");
    world
        .by("scout")
        .post("/runs/$run/capabilities", json!({"scopes": ["tool:*"]}))
        .is(201)
        .named("capability");
    for (name, path) in [
        ("scout", "/runs/$run/tool-calls"),
        ("scout", "/runs/$other/tool-calls"),
        ("capability", "/run-capabilities/authorize"),
    ] {
        world.by(name).post(path, json!({"tool": "drop"})).is(403);
    }
    let finished = world.by("scout").post("/runs/$run/finish", json!({"status": "error"}));
    finished.with_receipt(json!({"terminal_generation": 1}));
    world.by_owner().get("/receipts?task_id=$run-task").lists(json!([
        {"action": "task.create"}, {"action": "task.dispatch"}, {"action": "run.start"},
        {"refusal": "tool_denied"}, {"refusal": "run_capability_action_refused"}, {"action": "run.finish"},
    ]));
    let last = world.by_owner().get("/receipts?task_id=$run-task&order=desc&limit=2");
    let next =
        format!("/receipts?task_id=$run-task&order=desc&limit=2&cursor={}", last.string("next_cursor"));
    world.by_owner().get(&next).lists(json!([{"refusal": "tool_denied"}, {"action": "run.start"}]));
}

#[test]
fn the_feed_has_an_agents_billing_and_presence_after_each_change() {
    let world = scene();
    world.by("scout").post("/agents/me/heartbeat", json!({"reported_billing_mode": "organization"})).is(200);
    world.made_personal("scout");
    let renamed = world.by_owner().patch("/agents/$scout", json!({"name": "Ranger"}));
    let presence = json!({"reported_billing_mode": "organization", "billing_mode_matches": false});
    let payload = json!({"changed": ["name"], "billing_mode": "personal", "credential_holder_id": "$morgan", "presence": presence});
    world
        .by_owner()
        .get(&format!("/events?after={}", renamed.sequence() - 1))
        .lists(json!([{"payload": payload}]));
}
