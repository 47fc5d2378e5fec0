//! What the policy makes of the hook's calls, and what the model is told.

use std::{os::unix::fs::symlink, thread};

use serde_json::json;

use super::{add, allows, blocks, hook, world};
use crate::harness::{OWNER, Ran, World, with};

/// Runs the hook for a call that pauses as `$write`, and acts while it waits.
fn waiting(world: &World, meanwhile: impl FnOnce()) -> Ran {
    thread::scope(|scope| {
        let ran = scope.spawn(|| hook(world, "Write", json!({"file_path": "a", "content": "b"})));
        world.awaits_approval("write");
        meanwhile();
        ran.join().unwrap()
    })
}

#[test]
fn a_deny_for_every_tool_holds_however_a_call_reaches_the_folder() {
    let world = world();
    let deny = json!({"action": "tool:*", "class": "read", "mode": "deny", "resource": "$work/secrets/*"});
    add(&world, with(deny, json!({"name": "no secrets"})));
    add(&world, json!({"action": "tool:mcp__*", "class": "read"}));
    symlink(world.expand("$work"), world.expand("$work/link")).unwrap();
    for (tool, tool_input) in [
        ("Read", json!({"file_path": "secrets/key"})),
        ("Read", json!({"file_path": "SECRETS/key"})),
        ("Read", json!({"file_path": "link/secrets/key"})),
        ("Grep", json!({"pattern": "key"})),
        ("mcp__files__read", json!({"paths": ["/"]})),
        ("mcp__files__read", json!({"paths": ["$work/docs/../secrets/key"]})),
    ] {
        blocks(hook(&world, tool, tool_input).says("policy_denied"), "rule \"no secrets\" denies");
    }
    allows(hook(&world, "Read", json!({"file_path": "notes.md"})));
    allows(hook(&world, "Grep", json!({"pattern": "key", "path": "src"})));
    allows(hook(&world, "mcp__files__read", json!({"paths": ["$work/notes.md"]})));
    allows(hook(&world, "mcp__text__split", json!({"path": "$work/notes.md", "separator": "/"})));
}

#[test]
fn only_a_tool_that_touches_nothing_passes_a_rule_on_resources_without_naming_one() {
    let world = world();
    add(&world, json!({"action": "tool:T*", "class": "read"}));
    add(&world, json!({"action": "tool:T*", "class": "read", "mode": "deny", "resource": "/etc/*"}));
    allows(hook(&world, "TodoWrite", json!({"todos": []})));
    blocks(hook(&world, "Teleport", json!({"to": "elsewhere"})), "because the call names no resource");
}

#[test]
fn the_model_reads_when_a_limit_begins_anew() {
    let world = world();
    let limits = json!([{"calls": 1, "per": "month"}]);
    add(&world, json!({"name": "few", "action": "tool:WebSearch", "class": "read", "limits": limits}));
    allows(hook(&world, "WebSearch", json!({"query": "a"})));
    let resets_at =
        world.by("scout").call(json!({"tool": "WebSearch"})).fails(403, "limit_exceeded").string("resets_at");
    blocks(hook(&world, "WebSearch", json!({"query": "b"})).says("rule \"few\""), &resets_at);
}

#[test]
fn the_model_reads_why_a_person_rejected_its_call() {
    let world = world();
    let ran = waiting(&world, || {
        let rejection = with(world.decision("write", "rejected"), json!({"reason": "Use the staging file"}));
        world.by_owner().post("/approvals/$write/decision", rejection).is(200);
    });
    blocks(ran, "Their reason: \"Use the staging file\"");
}

#[test]
fn a_request_that_is_withdrawn_or_runs_out_blocks_the_call_and_is_not_put_again() {
    let world = world();
    let withdraw = || drop(world.by("scout").post("/approvals/$write/withdraw", json!({})).is(200));
    blocks(waiting(&world, withdraw), "reason: withdrawn");
    blocks(waiting(&world, || world.pass_seconds(86_400)), "reason: expired");
    world.by_owner().get("/approvals").lists(json!([{"status": "withdrawn"}, {"status": "expired"}]));
}

#[test]
fn a_change_of_the_policy_during_the_wait_decides_the_call_anew() {
    let world = world();
    allows(waiting(&world, || {
        add(
            &world,
            json!({"action": "tool:Write", "resource": "$work/*", "class": "write", "risk_level": "high"}),
        );
        world.shows("/approvals/$write", json!({"status": "expired"}));
        world.awaits_approval("again").decide(OWNER, "again", "approved").is(200);
    }));
    allows(waiting(&world, || {
        let rule = json!({"action": "tool:Write", "resource": "$work/*", "class": "write", "mode": "allow"});
        world.by_owner().put("/policies/rules/$rule", rule).is(200);
    }));
}
