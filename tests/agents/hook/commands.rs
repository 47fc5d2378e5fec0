//! Rules on shell commands hold however a line is written.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use super::{add, allows, at_once, blocks, input, world};
use crate::harness::{Binary, OWNER, Ran, World};

fn bash(world: &World, line: &str) -> Ran {
    at_once(world, "claude", "Bash", json!({"command": line}))
}

fn rule(mode: &str, resource: &str) -> Value {
    json!({"action": "tool:Bash", "class": "write", "mode": mode, "resource": resource})
}

/// Every command is allowed, but for what this rule denies.
fn world_that_denies(resource: &str) -> World {
    let world = world();
    add(&world, json!({"action": "tool:Bash", "class": "read"}));
    add(&world, rule("deny", resource));
    world
}

#[test]
fn a_denied_command_is_found_wherever_it_stands() {
    let world = world_that_denies("git push*");
    for line in [
        "git push origin main 2>&1",
        "cd /repo && git push",
        "git push origin $BRANCH",
        "FOO=1 git push",
        "git -C /a push",
        "git -c a=b --no-pager push",
        "/usr/bin/git push",
        "cd /usr/bin && ./git push",
        r#"g"i"t 'push'"#,
        r"\git pu\sh",
        "{git,push}",
        "verb=push; git $verb",
        "for verb in status push; do git $verb; done",
        "echo $(git push)",
        "echo \"`git push`\"",
        "echo ${unset:-$(git push)}",
        "cat <(git push)",
        "cat <<END\n$(git push)\nEND",
        "cat <<'END' | wc\ntext\nEND\ngit push",
        "bash <<'END'\ngit push\nEND",
        "sudo -u kim env A=1 timeout 5 nice -n 1 git push",
        "bash -lc 'sh -c \"git push\"'",
        "eval git push",
        "echo origin | xargs -n 1 git push",
        r"find . -name .git -exec git push \;",
        "if true; then :; else git push & fi",
        "ship() { git push; }",
    ] {
        blocks(bash(&world, line), "policy_denied");
    }
    blocks(at_once(&world, "claude", "Monitor", json!({"command": "git push"})), "policy_denied");
    for line in [
        "cat <<'END'\nEND IF (a)\nEND",
        "echo git push",
        "git commit -m 'git push'",
        "cat <<'END'\n$(git push)\nEND",
        "ls # git push",
    ] {
        allows(bash(&world, line));
    }
}

#[test]
fn what_cannot_be_read_waits_for_a_person_if_a_rule_might_have_stopped_it() {
    let world = world_that_denies("git push*");
    let nested = format!("{}true{}", "( ".repeat(20_000), " )".repeat(20_000));
    for line in [
        "$GIT push",
        "git $VERB",
        "git pus[h]",
        r"$'\x67it' push",
        "git $(echo push)",
        "echo git push | sh",
        "eval \"$LINE\"",
        "env -S 'git push'",
        "git -c alias.p=push p",
        "alias p='git push'",
        "trap 'git push' EXIT",
        "python3 -c 'print(1)'",
        "awk 'BEGIN { system(\"git push\") }'",
        "sed '1e git push' notes",
        "n='a[$(git push)]'; echo $((n))",
        "git push 'unclosed",
        "cat <<END\nE\\\nND\ngit push\nEND",
        "echo \"$(cat <<END\nEND)\"; git push; \"\nEND\n)\"",
        "cat <<END && echo \"$(git push)\"\nEND",
        &nested,
    ] {
        blocks(bash(&world, line), "approval_required");
    }
}

#[test]
fn a_line_runs_if_each_of_its_commands_is_allowed() {
    let world = world();
    ["cargo test*", "tail*", "git commit*", "cat"].into_iter().for_each(|it| add(&world, rule("allow", it)));
    allows(bash(&world, "cargo test 2>&1 | tail"));
    allows(bash(&world, "git commit -m \"fix(ui): a thing\""));
    allows(bash(&world, "git commit -m \"$(cat <<'END'\nDon't (yet\n\n1) `a` \"b\nEND\n)\""));
    // No rule denies or pauses here, so `opaque` alone would stop nothing.
    for line in [
        "cargo test; rm x",
        "cargo test $(rm x)",
        "cargo test; (",
        "./cargo test",
        "PATH=. cargo test",
        "> x",
        "n='a[$(rm x)]'; cargo test $((n))",
        "( ( rm x ) ); cargo test",
    ] {
        blocks(bash(&world, line), "no_mutation_policy");
    }
    world.by_owner().get("/actions").lists(json!([
        {"commands": ["cargo test", "tail"]},
        {"commands": ["git commit -m 'fix(ui): a thing'"]},
        {"commands": ["cat", "git commit -m 'Don'\\''t (yet\n\n1) `a` \"b'"]},
    ]));
}

#[test]
fn a_rule_on_a_folder_sees_the_files_that_a_command_names() {
    let world = world_that_denies("$work/secrets/*");
    fs::create_dir_all(world.expand("$work/secrets")).unwrap();
    fs::create_dir_all(world.expand("$work/src")).unwrap();
    fs::write(world.expand("$work/secrets/key"), "").unwrap();
    symlink(world.expand("$work/secrets/key"), world.expand("$work/src/link")).unwrap();
    for line in [
        "head secrets/key",
        "cat < secrets/key",
        "echo x >> secrets/new",
        "cat sec*/k?y",
        "cat {src,secrets}/key",
        "cat src/link",
        "cd src && cat ../secrets/key",
        "cd absent/deep; cat secrets/key",
        "(cd src); cat secrets/key",
        "test -d x && cd src; cat secrets/key",
        "rmdir src; cd src; cat secrets/key",
        "cd absent/../src; cat secrets/key",
        "git -C src diff ../secrets/key",
        "dd if=secrets/key",
        "sort -osecrets/key",
        "grep -iesrc secrets/key",
        "grep -r password",
        "for file in src/a secrets/key; do cat \"$file\"; done",
    ] {
        blocks(bash(&world, line), "policy_denied");
    }
    for line in ["cd $work && cat src/a", "grep -r secrets/key src", "echo secrets/key", "ls"] {
        allows(bash(&world, line));
    }
}

#[test]
fn an_approval_binds_the_folder_and_not_the_description() {
    let world = world();
    add(&world, rule("approval", "git clean*"));
    let clean = |folder: &str, description: &str| {
        let input = input(&world, "Bash", json!({"command": "git clean -fd", "description": description}));
        let mut input: Value = serde_json::from_str(&input).unwrap();
        input["cwd"] = world.expand(folder).into();
        Binary::by(&world, "scout").run_with_input(&["hook", "--wait=0"], &input.to_string())
    };
    blocks(clean("$work/a", "Tidy up"), "approval_required");
    world.awaits_approval("clean");
    let shown = Binary::by(&world, OWNER).run(&["approval", "show", &world.id("clean")]).exits(0);
    shown.says(&world.expand("$work/a")).says("Tidy up");
    world.decide(OWNER, "clean", "approved").is(200);
    blocks(clean("$work/b", "Tidy up"), "approval_required");
    allows(clean("$work/a", "Remove untracked files"));
}
