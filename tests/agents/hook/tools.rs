//! Each runtime's tools are judged by the files and addresses that they reach, under one set of names.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::{allows, at_once, blocks, world};
use crate::harness::World;

pub(super) fn world_that_denies(resource: &str) -> World {
    let world = world();
    world.policy(json!([
        {"action": "tool:*", "class": "read"},
        {"action": "tool:*", "class": "read", "mode": "deny", "resource": resource},
    ]));
    fs::create_dir_all(world.expand("$work/real/inner")).unwrap();
    fs::write(world.expand("$work/real/inner/key"), "").unwrap();
    world
}

fn patch(headers: &str) -> serde_json::Value {
    json!({"command": format!("*** Begin Patch\n{headers}\n@@\n+text\n*** End Patch")})
}

#[test]
fn a_rule_on_a_path_holds_in_every_runtime_and_through_a_link_either_way() {
    for (denied, typed) in [("real", "real"), ("real", "link"), ("link", "link")] {
        let world = world_that_denies(&format!("$work/{denied}/inner/*"));
        symlink(world.expand("$work/real"), world.expand("$work/link")).unwrap();
        let (folder, file) = (format!("{typed}/inner"), format!("{typed}/inner/key"));
        for (runtime, tool, input) in [
            ("claude", "Read", json!({"file_path": file})),
            ("claude", "Grep", json!({"pattern": "a", "path": typed})),
            ("claude", "Glob", json!({"pattern": "*", "path": folder})),
            ("claude", "Bash", json!({"command": format!("cat {file}")})),
            ("claude", "mcp__files__read", json!({"path": file})),
            ("claude", "mcp__files__copy", json!({"from": [file]})),
            ("codex", "view_image", json!({"path": file})),
            ("codex", "apply_patch", patch(&format!("*** Add File: a\n+a\n  *** Update File: {file}"))),
            ("codex", "apply_patch", patch(&format!("*** Update File: a\n*** Move to: {file}"))),
            ("gemini", "read_file", json!({"file_path": file})),
            ("gemini", "write_file", json!({"file_path": file, "content": "a"})),
            ("gemini", "replace", json!({"file_path": file, "old_string": "a", "new_string": "b"})),
            ("gemini", "read_many_files", json!({"include": ["a.md", format!("{typed}/**/*")]})),
            ("gemini", "list_directory", json!({"dir_path": folder})),
            ("gemini", "grep_search", json!({"pattern": "a", "dir_path": typed})),
            ("gemini", "run_shell_command", json!({"command": "cat ./key", "dir_path": folder})),
        ] {
            blocks(at_once(&world, runtime, tool, input), "policy_denied");
        }
    }
}

#[test]
fn tools_that_do_the_same_job_go_by_one_name() {
    let world = world_that_denies("https://other.example/*");
    allows(at_once(&world, "codex", "apply_patch", patch("*** Update File: a\n*** Delete File: b")));
    allows(at_once(&world, "gemini", "run_shell_command", json!({"command": "ls"})));
    allows(at_once(&world, "gemini", "web_fetch", json!({"prompt": "Sum up https://docs.example/a"})));
    let two = json!({"prompt": "Compare https://docs.example/a with https://other.example/b"});
    blocks(at_once(&world, "gemini", "web_fetch", two), "policy_denied");
    world.by_owner().get("/actions").lists(json!([
        {"action_type": "tool:Edit", "resources": ["$work/a", "$work/b"], "commands": ["rm $work/b"]},
        {"action_type": "tool:Bash", "commands": ["ls"]},
        {"action_type": "tool:WebFetch", "resource": "https://docs.example/a"},
    ]));
}

#[test]
fn a_path_that_the_runtime_would_take_for_another_is_blocked() {
    let world = world_that_denies("$work/real/*");
    for (tool, path, why) in [
        ("read_file", "@real/inner/key", "another file"),
        ("read_file", "%72eal/inner/key", "another file"),
        ("replace", "inner/key", "absolute path"),
    ] {
        blocks(at_once(&world, "gemini", tool, json!({"file_path": path})), why);
    }
    blocks(at_once(&world, "codex", "apply_patch", patch("*** Copy File: real/inner/key")), "not known");
    allows(at_once(&world, "codex", "apply_patch", patch("*** Update File: a\n@@\n *** Note: text")));
}
