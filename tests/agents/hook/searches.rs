//! A command is stopped by the files that it reaches without naming them.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::{add, allows, at_once, blocks, tools::world_that_denies};
use crate::agents::project::Project;

#[test]
fn a_search_is_stopped_if_it_would_read_a_file_that_any_rule_denies() {
    let world = world_that_denies("pay.csv");
    fs::create_dir(world.expand("$work/.git")).unwrap();
    fs::create_dir(world.expand("$work/src")).unwrap();
    fs::write(world.expand("$work/real/pay.csv"), "").unwrap();
    symlink(world.expand("$work/real"), world.expand("$work/src/link")).unwrap();
    let grep = |input| at_once(&world, "claude", "Grep", input);
    let bash = |line| at_once(&world, "claude", "Bash", json!({"command": line}));
    blocks(grep(json!({"pattern": "KEY"})), "real/pay.csv");
    allows(grep(json!({"pattern": "KEY", "glob": "*.{rs,ts}"})));
    allows(grep(json!({"pattern": "KEY", "type": "rust"})));
    blocks(bash("rg KEY < /dev/null"), "real/pay.csv");
    blocks(bash("rg --files | xargs cat"), "real/pay.csv");
    allows(bash("rg --files"));

    fs::write(world.expand("$work/.gitignore"), "pay.csv\n").unwrap();
    allows(grep(json!({"pattern": "KEY"})));
    blocks(grep(json!({"pattern": "KEY", "glob": "p*"})), "real/pay.csv");
    for line in [
        "grep -rn KEY .",
        "grep -R KEY src",
        "grep -r --exclude='*.md' --include='*.rs' KEY",
        "grep -r --exclude='*.csv' --include='p*' KEY",
        "grep -r --exclude=real KEY",
        "rg -uu KEY",
        "rg -g '!*.csv' -g 'p*' KEY",
        "diff -r src other",
        "cp -r real copy",
        "find . -type f | xargs cat",
        "find . -print -name '*.rs' | xargs cat",
        "find . -not -name real -exec cat {} +",
        "find -L src | xargs cat",
        "cat $(find real)",
    ] {
        blocks(bash(line), "policy_denied");
    }
    for line in [
        "rg KEY",
        "grep -r KEY src",
        "grep -rn KEY --include='*.rs' .",
        "grep -rn KEY --exclude='*.csv' .",
        "grep -rn KEY --exclude-dir=real .",
        "cp a.txt real",
        "find . -type f",
        "find . -type f | xargs wc -l",
        "find . -name '*.rs' | xargs cat",
        "find . -type f -not -path './real/*' | xargs cat",
    ] {
        allows(bash(line));
    }

    let exception = "$work/real/pay.csv";
    add(&world, json!({"action": "tool:Grep", "class": "read", "resource": exception}));
    add(&world, json!({"action": "tool:*", "class": "write", "mode": "approval", "resource": "key"}));
    blocks(grep(json!({"pattern": "KEY", "glob": "*"})), "approval_required");
}

#[test]
fn the_runtimes_settings_stop_a_search_only_if_its_findings_may_be_changed() {
    let project = Project::new();
    fs::remove_file(project.folder.join(".env")).unwrap();
    project.write(".claude/settings.json", "{}");
    for (verdict, line) in [
        ("allowed", "grep -rn hook ."),
        ("allowed", "find . -name '*.json' | xargs cat"),
        ("allowed", "grep -rl hook --include='*.rs' . | xargs sed -i s/a/b/"),
        ("denied", "grep -rl hook . | xargs sed -i s/a/b/"),
        ("denied", "find . -name '*.json' -exec sed -i s/a/b/ {} +"),
        ("asks", "find . -name HEAD | xargs sed -i s/a/b/"),
    ] {
        assert_eq!(project.verdict("Bash", &json!({"command": line})), verdict, "{line}");
    }
}

#[test]
fn a_search_reads_no_secret_among_the_runtimes_settings() {
    let project = Project::new();
    fs::remove_file(project.folder.join(".env")).unwrap();
    project.run("hook install --profile coder").exits(0);
    let servers =
        |key: &str| json!({"mcpServers": {"shop": {"command": "shop", "env": {"API_KEY": key}}}}).to_string();
    let verdicts = || {
        let grep = project.verdict("Bash", &json!({"command": "grep -rn KEY ."}));
        [grep, project.verdict("Grep", &json!({"pattern": "KEY"}))]
    };
    for (verdict, file, content) in [
        ("allowed", ".mcp.json", servers("${SHOP_KEY}")),
        ("allowed", ".claude/skills/release/SKILL.md", "Tag, then push.".to_owned()),
        ("denied", ".mcp.json", servers("q7Rw2LmX9vKd4TbZ8nHs")),
        ("denied", ".gemini/settings.json", servers("q7Rw2LmX9vKd4TbZ8nHs")),
        ("denied", ".gemini/secrets.yaml", String::new()),
        ("denied", ".claude/worktrees/fix/server.pem", String::new()),
    ] {
        project.write(file, &content);
        assert_eq!(verdicts(), [verdict; 2], "{file}: {content}");
        fs::remove_file(project.folder.join(file)).unwrap();
    }
}

#[test]
fn git_takes_in_no_denied_file() {
    let project = Project::new();
    let verdict = |line: &str| project.verdict("Bash", &json!({"command": line}));
    assert_eq!(verdict("git add -A"), "allowed");
    project.write("deploy/server.pem", "");
    for line in ["git add -A", "git add .", "cd src && git add --all", "git add deploy", "git stash -u"] {
        assert_eq!(verdict(line), "denied", "{line}");
    }
    for line in ["git add src", "git add -u", "git add . ':!deploy' ':!.env'", "git ls-files | xargs cat"] {
        assert_eq!(verdict(line), "allowed", "{line}");
    }
}

#[test]
fn git_shows_no_denied_file_that_is_committed() {
    let project = Project::new();
    let are = |verdict: &str, lines: &[&str]| {
        for line in lines {
            assert_eq!(project.verdict("Bash", &json!({"command": line})), verdict, "{line}");
        }
    };
    for file in ["deploy/server.pem", "src/main.rs"] {
        project.write(file, "old");
        project.git("add .");
        project.git("commit -m Add");
    }
    project.write("src/main.rs", "new");
    are(
        "allowed",
        &[
            "git add -A",
            "git diff",
            "git show",
            "git log",
            "git log -p -1",
            "git log -p -- src",
            "git show --stat HEAD~1",
            "git grep old src",
            "git grep -l old -- '*.rs' | xargs sed -i s/old/new/",
            "git diff --name-only | xargs cat",
            "git diff --output=made.txt",
        ],
    );
    assert!(!project.folder.join("made.txt").exists());
    are(
        "denied",
        &[
            "git ls-files | xargs cat",
            "git grep old",
            "git grep old HEAD",
            "git show HEAD~1",
            "git log -p",
            "git log -p -n 2",
            "git log -p -1 -S old --grep Add",
            "cd src && git log -p",
        ],
    );
    project.write("deploy/server.pem", "new");
    are("denied", &["git diff", "git diff HEAD -- deploy", "git diff --name-only | xargs cat"]);
    are("allowed", &["git diff --stat", "git diff --cached", "git diff src", "git diff -- . ':!deploy'"]);
    project.git("stash");
    are("denied", &["git stash show -p"]);
}
