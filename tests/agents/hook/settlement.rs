//! After a call has run, the hook settles it.

use serde_json::{Value, json};

use super::{allows, input, world};
use crate::harness::{Binary, Ran, World, with};

fn send(world: &World, user: &Binary, runtime: &str, changes: Value) -> Ran {
    let read = serde_json::from_str(&input(world, "Read", json!({"file_path": "a"}))).unwrap();
    user.run_with_input(&["hook", "--runtime", runtime], &with(read, changes).to_string())
}

#[test]
fn only_what_ran_is_settled_and_a_subagent_has_a_run_of_its_own() {
    let world = world();
    let user = Binary::by(&world, "scout");
    let event = |event: &str, id: &str| json!({"hook_event_name": event, "tool_use_id": id});
    let by_subagent = |call| with(call, json!({"agent_id": "a1", "agent_type": "Explore"}));
    for call in [
        event("PreToolUse", "ran"),
        event("PreToolUse", "refused"),
        by_subagent(event("PreToolUse", "failed")),
    ] {
        allows(send(&world, &user, "claude", call));
    }
    world.flagged("scout");
    allows(send(&world, &user, "claude", by_subagent(event("PostToolUseFailure", "failed"))));
    let large = json!({"tool_response": "a".repeat(2 << 20)});
    allows(send(&world, &user, "claude", with(event("PostToolUse", "ran"), large)));
    let statuses = json!([{"status": "succeeded"}, {"status": "authorized"}, {"status": "failed"}]);
    world.by_owner().get("/actions").lists(statuses);
    world.by_owner().get("/runs").lists(json!([{"session": "c0ffee"}, {"session": "c0ffee/Explore/a1"}]));
    send(&world, &user, "claude", event("PostToolUse", "ran")).exits(0).says("cannot settle");
}

#[test]
fn input_that_another_hook_changed_is_reported_to_the_user_and_the_ledger() {
    for (runtime, before, after, id) in [
        ("claude", "PreToolUse", "PostToolUse", json!("call")),
        ("gemini", "BeforeTool", "AfterTool", json!(null)),
    ] {
        let world = world();
        let user = Binary::by(&world, "scout");
        allows(send(&world, &user, runtime, json!({"hook_event_name": before, "tool_use_id": id})));
        let changed = json!({"hook_event_name": after, "tool_use_id": id, "tool_input": {"file_path": "b"}});
        let told = send(&world, &user, runtime, changed).exits(0).json();
        assert!(
            told["systemMessage"].as_str().unwrap().contains("other input than was authorized"),
            "{told}"
        );
        let action = world.by_owner().get("/actions").items().remove(0);
        let payload = json!({"action_id": action["id"], "arguments": {"file_path": "b"}});
        let events = world.by_owner().get(&format!("/runs/{}/events", action["run_id"].as_str().unwrap()));
        events.lists(json!([{"type": "input_changed", "payload": payload}]));
    }
}

#[test]
fn a_ledger_that_is_gone_does_not_hide_a_result() {
    let mut world = world();
    let user = Binary::by(&world, "scout");
    allows(send(&world, &user, "claude", json!({})));
    world.stop();
    send(&world, &user, "claude", json!({"hook_event_name": "PostToolUse"})).exits(0).says("cannot settle");
}

#[test]
fn a_command_of_geminis_fails_by_its_status_and_not_by_what_it_prints() {
    let world = world();
    let user = Binary::by(&world, "scout");
    let call = json!({"tool_name": "run_shell_command", "tool_input": {"command": "git status"}, "tool_use_id": null});
    for output in ["a\nExit Code: 1\nb", "a\nExit Code: 1", "a\nSignal: 9"] {
        let text =
            format!("<untrusted_context>\nOutput: {output}\nProcess Group PGID: 7\n</untrusted_context>");
        let after = json!({"hook_event_name": "AfterTool", "tool_response": {"llmContent": text}});
        for event in [json!({"hook_event_name": "BeforeTool"}), after] {
            allows(send(&world, &user, "gemini", with(call.clone(), event)));
        }
    }
    let statuses = json!([{"status": "succeeded"}, {"status": "failed"}, {"status": "failed"}]);
    world.by_owner().get("/actions").lists(statuses);
}
