//! `govledger hook`. A runtime blocks a call on exit status 2, and on no other.

mod commands;
mod preset;
mod rules;
mod searches;
mod settings;
mod settlement;
mod tools;

use std::{fs, net::TcpListener, os::unix::fs::symlink, thread};

use serde_json::{Value, json};

use crate::harness::{Binary, OWNER, Ran, Served, World};

fn world() -> World {
    let world = World::without_step_up();
    let work = world.database.scratch().canonicalize().unwrap().join("work");
    fs::create_dir(&work).unwrap();
    world.name("work", work.to_str().unwrap());
    world.model("scout").delegate("scout", &["tool:*"]).policy(json!([
        {"action": "tool:Read", "resource": "$work/*", "class": "read"},
        {"action": "tool:Grep", "resource": "$work/*", "class": "read"},
        {"action": "tool:WebFetch", "resource": "https://docs.example/*", "class": "read"},
        {"action": "tool:Bash", "resource": "git status*", "class": "read"},
        {"action": "tool:TodoWrite", "class": "write", "mode": "allow"},
        {"action": "tool:Write", "class": "write"},
    ]));
    world
}

fn input(world: &World, tool: &str, tool_input: Value) -> String {
    let input = json!({
        "session_id": "c0ffee", "transcript_path": "$work/transcript.jsonl", "cwd": "$work",
        "permission_mode": "default", "hook_event_name": "PreToolUse", "tool_use_id": "toolu_1",
        "tool_name": tool, "tool_input": tool_input,
    });
    world.expand(&input.to_string())
}

fn hook(world: &World, tool: &str, tool_input: Value) -> Ran {
    Binary::by(world, "scout").run_with_input(&["hook"], &input(world, tool, tool_input))
}

fn add(world: &World, rule: Value) {
    world.by_owner().post("/policies/rules", rule).is(201).named("rule");
}

/// Runs the hook without waiting for a person.
fn at_once(world: &World, runtime: &str, tool: &str, tool_input: Value) -> Ran {
    let mut input = input(world, tool, tool_input);
    if runtime == "gemini" {
        input = input.replace("PreToolUse", "BeforeTool");
    }
    Binary::by(world, "scout").run_with_input(&["hook", "--wait=0", "--runtime", runtime], &input)
}

#[track_caller]
fn allows(ran: Ran) {
    let ran = ran.exits(0);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("", ""));
}

#[track_caller]
fn blocks(ran: Ran, why: &str) {
    assert_eq!(ran.exits(2).says(why).stdout, "");
}

#[test]
fn an_allowed_call_is_recorded_and_the_hook_says_nothing() {
    let world = world();
    allows(hook(&world, "Read", json!({"file_path": "notes.md"})));
    allows(hook(&world, "Grep", json!({"pattern": "TODO"})));
    allows(hook(&world, "WebFetch", json!({"url": "https://DOCS.example/a", "prompt": "Sum up"})));
    allows(hook(&world, "Bash", json!({"command": "git status --short"})));
    let as_windows_saves_it = format!("\u{feff}{}\r\n", input(&world, "TodoWrite", json!({"todos": []})));
    allows(Binary::by(&world, "scout").run_with_input(&["hook"], &as_windows_saves_it));
    world.by_owner().get("/actions").lists(json!([
        {"action_type": "tool:Read", "resource": "$work/notes.md"},
        {"action_type": "tool:Grep", "resource": "$work/"},
        {"action_type": "tool:WebFetch", "resource": "https://docs.example/a"},
        {"action_type": "tool:Bash", "commands": ["git status --short"]},
        {"action_type": "tool:TodoWrite", "resource": null},
    ]));
    assert_eq!(world.by_owner().get("/runs").items().len(), 1);
}

#[test]
fn a_resource_cannot_pass_for_another() {
    let world = world();
    symlink(world.database.scratch(), world.expand("$work/link")).unwrap();
    for (tool, tool_input) in [
        ("Read", json!({"file_path": "$work/../secret"})),
        ("Read", json!({"file_path": "$work/link/secret"})),
        ("Grep", json!({"pattern": "key", "path": "..", "file_path": "$work/decoy"})),
        ("WebFetch", json!({"url": "https://docs.example@other.example/"})),
        ("Bash", json!({"command": "git status; echo more"})),
        ("Bash", json!({"command": "echo more; echo a/../git status"})),
    ] {
        blocks(hook(&world, tool, tool_input), "no_mutation_policy");
    }
    world.by_owner().get("/actions").lists(json!([]));
}

#[test]
fn a_flag_blocks_the_next_call() {
    let world = world();
    world.flagged("scout");
    blocks(hook(&world, "Read", json!({"file_path": "a"})).says("Receipt: governance:"), "agent_suspended");
}

#[test]
fn a_paused_call_goes_on_as_a_person_decides() {
    let world = world();
    let decided = |decision| {
        thread::scope(|scope| {
            let ran = scope.spawn(|| hook(&world, "Write", json!({"file_path": "a", "content": "b"})));
            world.awaits_approval("write").decide(OWNER, "write", decision).is(200);
            ran.join().unwrap()
        })
    };
    allows(decided("approved"));
    blocks(decided("rejected"), "approval_rejected");
}

#[test]
fn a_wait_outlasts_a_restart_of_the_server() {
    let mut world = world();
    let (user, write) = (Binary::by(&world, "scout"), input(&world, "Write", json!({"file_path": "a"})));
    thread::scope(|scope| {
        let ran = scope.spawn(|| user.run_with_input(&["hook"], &write));
        world.awaits_approval("write");
        world.stop();
        let mut serve = user.command(&["serve", "--listen", world.url.trim_start_matches("http://")]);
        serve.args(world.database.arguments());
        let _served = Served::spawn(serve);
        world.decide(OWNER, "write", "approved").is(200);
        allows(ran.join().unwrap());
    });
}

#[test]
fn a_call_that_nobody_decides_in_time_is_blocked_and_can_be_repeated() {
    let world = world();
    let write = input(&world, "Write", json!({"file_path": "a", "content": "b"}));
    let attempt = || Binary::by(&world, "scout").run_with_input(&["hook", "--wait=0"], &write);
    blocks(attempt(), &world.awaits_approval("write").id("write"));
    world.decide(OWNER, "write", "approved").is(200);
    allows(attempt());
    blocks(attempt(), "approval_required");
}

#[test]
fn a_server_that_is_gone_or_silent_blocks_the_call() {
    let mut world = world();
    let read = input(&world, "Read", json!({"file_path": "a"}));
    world.stop();
    blocks(Binary::by(&world, "scout").run_with_input(&["hook"], &read), "could not authorize");

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let binary =
        Binary::by(&world, "scout").env("GOVLEDGER_URL", &format!("http://{}", silent.local_addr().unwrap()));
    blocks(binary.run_with_input(&["hook", "--wait=0"], &read), "no decision within 10 seconds");
}

#[test]
fn bad_input_and_bad_settings_block_the_call() {
    let world = world();
    let read = input(&world, "Read", json!({"file_path": "a"}));
    let binary = || Binary::by(&world, "scout");
    for (text, why) in [
        (String::new(), "not that of a PreToolUse hook"),
        (read[..read.len() - 1].to_owned(), "not that of a PreToolUse hook"),
        (read.replace("PreToolUse", "Stop"), "not for `Stop`"),
        (input(&world, "Read", json!({"file_path": 7})), "no text `file_path`"),
        (input(&world, "WebFetch", json!({"url": "docs"})), "not a URL"),
        (input(&world, "Write", json!({"file_path": "a", "content": "b".repeat(1 << 20)})), "over 1 MiB"),
    ] {
        blocks(binary().run_with_input(&["hook"], &text), why);
    }
    blocks(binary().run_with_input(&["hook", "--dry-run", "--json"], &read), "no dry run");
    blocks(binary().run_with_input(&["hook", "--wait=soon"], &read), "soon");
    blocks(binary().env("GOVLEDGER_TOKEN", "wrong").run_with_input(&["hook"], &read), "401");
    blocks(binary().env("GOVLEDGER_PROFILE", "other").run_with_input(&["hook"], &read), "both a token and");
    blocks(binary().env("GOVLEDGER_URL", "nowhere").run_with_input(&["hook"], &read), "nowhere");
    blocks(Binary::new().env("GOVLEDGER_URL", &world.url).run_with_input(&["hook"], &read), "not logged in");
    world.by_owner().get("/actions").lists(json!([]));
}
