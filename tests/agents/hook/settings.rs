//! `hook install` and `hook doctor`. `runtimes.rs` has the real runtimes obey what is installed.

use std::fs;

use serde_json::{Value, json};

use crate::{agents::project::Project, harness::with};

const LOCAL: &str = ".claude/settings.local.json";
const INSTALL: &str = "hook install --profile coder";

#[test]
fn install_keeps_the_users_settings_and_replaces_a_hook_with_a_token() {
    let project = Project::new();
    let theirs = json!({"type": "command", "command": "./lint hook"});
    let earlier = json!({"type": "command", "command": "'/opt/govledger' hook || exit 2", "timeout": 65});
    let settings = json!({
        "permissions": {"allow": ["Bash(ls)"]},
        "env": {"GOVLEDGER_URL": "http://127.0.0.1:3847", "GOVLEDGER_TOKEN": "gl_old", "EDITOR": "vi"},
        "hooks": {"PreToolUse": [{"matcher": "Edit", "hooks": [theirs]}, {"matcher": "*", "hooks": [earlier]}]},
    });
    project.write(LOCAL, &format!("\u{feff}{settings:#}\r\n"));
    project.run("hook doctor").exits(1).says("gives a token to every command");

    project.run(INSTALL).exits(0).says("`git push` is put to a person").says("Claude Code is governed");
    let merged = project.read_json(LOCAL);
    assert_eq!(
        (&merged["permissions"], &merged["env"]),
        (&settings["permissions"], &json!({"EDITOR": "vi"}))
    );
    assert_eq!(merged["hooks"]["PreToolUse"][0], settings["hooks"]["PreToolUse"][0]);
    assert_eq!(merged["hooks"]["PreToolUse"].as_array().unwrap().len(), 2);
    assert!(!merged.to_string().contains("gl_"), "{merged}");
    project.run(INSTALL).exits(0);
    assert_eq!(project.read_json(LOCAL), merged);
    project.git(&format!("check-ignore {LOCAL}"));
    for list in ["/actions", "/approvals"] {
        project.world.by_owner().get(list).lists(json!([]));
    }
}

#[test]
fn install_changes_nothing_that_it_cannot_read_and_takes_no_persons_login() {
    let project = Project::new();
    project.run("hook install").exits(2).says("--profile NAME");
    project.run("hook install --profile default").exits(1).says("needs an agent's own");
    let printed = project.run(&format!("{INSTALL} --dry-run")).exits(0).json();
    assert_eq!(printed["hooks"]["PreToolUse"][0]["hooks"][0]["onFailure"], "block");
    assert!(!project.folder.join(LOCAL).exists());
    for (content, why) in [("{ // mine\n}", "without comments"), ("{\"hooks\": []}", "`hooks` is no object")]
    {
        project.write(LOCAL, content);
        project.run(INSTALL).exits(1).says(why);
        assert_eq!(fs::read_to_string(project.folder.join(LOCAL)).unwrap(), content);
    }
}

#[test]
fn the_doctor_names_each_way_in_which_settings_fail_to_block() {
    let mut project = Project::new();
    project.run("hook doctor").exits(1).says("runs no hook");
    project.run(INSTALL).exits(0);
    let sound = project.read_json(LOCAL);
    let handler = &sound["hooks"]["PreToolUse"][0]["hooks"][0];
    let command = handler["command"].as_str().unwrap();
    let (bare, _) = command.split_once(" ||").unwrap();
    for (pointer, value, why) in [
        ("/hooks/PreToolUse/0/matcher", json!("Bash"), "before every tool call"),
        ("/hooks/PreToolUse/0/hooks/0/timeout", json!(30), "may end its wait"),
        ("/hooks/PreToolUse/0/hooks/0/onFailure", Value::Null, "if the hook times out"),
        ("/hooks/PreToolUse/0/hooks/0/command", json!(bare), "if govledger is removed"),
        ("/hooks/PreToolUse/0/hooks/0/command", json!(format!("{bare} || true")), "does not block"),
        (
            "/hooks/PreToolUse/0/hooks/0/command",
            json!(command.replace("=coder", "=gone")),
            "no profile `gone`",
        ),
        ("/hooks/PostToolUse", json!([]), "no hook settles"),
        ("/hooks/PostToolUse/0/hooks/0/command", json!(bare.replace("=coder", "=gone")), "no hook settles"),
        ("/hooks/PreToolUse/0/hooks/0/type", json!("prompt"), "before every tool call"),
        (
            "/hooks/PreToolUse/0/hooks/0",
            with(handler.clone(), json!({"if": "Bash(rm *)"})),
            "before every tool call",
        ),
        ("/disableSkillShellExecution", json!(false), "inline commands"),
    ] {
        let mut settings = sound.clone();
        *settings.pointer_mut(pointer).unwrap() = value;
        project.write(LOCAL, &settings.to_string());
        project.run("hook doctor").exits(1).says(why);
    }
    project.write(LOCAL, &sound.to_string());
    for (content, why) in
        [(json!({"disableAllHooks": true}), "switches the hook off"), (sound, "counts twice")]
    {
        project.write("../.claude/settings.json", &content.to_string());
        project.run("hook doctor").exits(1).says(why);
    }
    project.write("../.claude/settings.json", "");
    assert_eq!(project.run("hook doctor --json").exits(0).json()["ok"], true);

    project.run("agent create reader --tools Read --allow Read --save-as reader --confirm").exits(0);
    project.run("hook install --profile reader").exits(1).says("may read your saved logins");
    project.world.stop();
    project.run("hook doctor").exits(1).says("every call is blocked");
}

#[test]
fn the_doctor_knows_which_folders_gemini_trusts() {
    let project = Project::new();
    project.run(&format!("{INSTALL} --runtime gemini")).exits(1).says("until you trust the project");
    let (shop, home) = (project.folder.to_str().unwrap(), project.folder.parent().unwrap().to_str().unwrap());
    for (folders, code) in [
        (json!({home: "TRUST_FOLDER"}), 0),
        (json!({format!("{shop}/src"): "TRUST_PARENT"}), 0),
        (json!({home: "TRUST_FOLDER", shop: "DO_NOT_TRUST"}), 1),
    ] {
        project.write("../.gemini/trustedFolders.json", &folders.to_string());
        project.run("hook doctor").exits(code).says("Gemini CLI");
    }
}

#[test]
fn git_does_not_take_the_hook_out_of_committed_settings_and_uninstall_does() {
    let project = Project::new();
    let git = |line: &str| project.git(line);
    let (file, theirs) = (".gemini/settings.json", json!({"ui": {"theme": "Dracula"}}));
    project.write(file, &theirs.to_string());
    git("add .");
    git("commit -m Start");
    project.run(&format!("{INSTALL} --runtime gemini --trust")).exits(0).says("That file is committed");
    project.write("notes.md", "");
    git("stash -u");
    project.run("hook doctor").exits(0).says("Gemini CLI is governed");
    git(&format!("update-index --no-skip-worktree {file}"));
    project.run("hook doctor").exits(1).says("`git stash` would take the hook away");

    project.run("hook uninstall").exits(0).says("Gemini CLI is no longer governed");
    assert_eq!((project.read_json(file), &*git("status --porcelain").stdout), (theirs, ""));
    project.run("hook uninstall").exits(1).says("No runtime has the hook");
}

#[test]
fn git_passes_over_a_data_folder_in_a_project() {
    let project = Project::new();
    project.run("migrate").exits(0);
    assert!(project.folder.join("govledger-data").read_dir().unwrap().count() > 1);
    assert_eq!(project.git("status --porcelain").stdout, "?? .gitignore\n");
}
