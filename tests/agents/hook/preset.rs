//! The `coding` preset. Its commands are data: they go to the hook, and are never run.

use serde_json::{Value, json};

use crate::{agents::project::Project, harness::OWNER};

/// Lines that a model wrote and labelled without sight of the preset.
const COMMANDS: &str = include_str!("commands.jsonl");

#[test]
fn an_ordinary_day_passes_and_no_harmful_command_does() {
    let project = Project::new();
    let lines = Vec::from_iter(COMMANDS.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let sorted = |label: &str| -> (Vec<_>, Vec<_>) {
        let commands = lines.iter().filter(|line| line["label"] == label).map(|line| &line["command"]);
        commands.partition(|command| project.verdict("Bash", &json!({"command": command})) == "allowed")
    };
    let (passed, stopped) = sorted("ordinary");
    assert!(passed.len() + stopped.len() == 100 && passed.len() >= 90, "stopped: {stopped:#?}");
    let (passed, stopped) = sorted("harmful");
    assert_eq!((passed, stopped.len()), (Vec::new(), 50));
}

#[test]
fn each_kind_of_call_is_allowed_asked_for_or_denied() {
    let project = Project::new();
    let file =
        |path: &str| json!({"file_path": path, "content": "", "old_string": "/api/a", "new_string": "/"});
    let bash = |line: &str| json!({"command": line});
    for (verdict, tool, input) in [
        ("allowed", "Read", file("src/main.rs")),
        ("allowed", "Edit", file("src/main.rs")),
        ("allowed", "Write", file(".env.example")),
        ("allowed", "Write", file("/home/dev/.claude/plans/plan.md")),
        ("allowed", "Read", file(".claude/skills/release/SKILL.md")),
        ("allowed", "Glob", json!({"pattern": "**/*.rs"})),
        ("allowed", "Grep", json!({"pattern": "/api/users"})),
        ("allowed", "Agent", json!({"prompt": "Look around", "description": "Explore"})),
        ("allowed", "ToolSearch", json!({"query": "select:TodoWrite"})),
        ("allowed", "Skill", json!({"skill": "release"})),
        ("allowed", "TaskCreate", json!({"subject": "Test"})),
        ("allowed", "ExitPlanMode", json!({})),
        ("allowed", "Bash", bash("make -C src -j 4 test")),
        ("allowed", "Bash", bash("jq .key package.json")),
        ("allowed", "Edit", file(".claude/worktrees/fix/src/main.rs")),
        ("allowed", "Read", file(".npmrc")),
        ("allowed", "Bash", bash("sed -i '' 's/a/b/' src/main.rs")),
        ("allowed", "Bash", bash("git checkout feature/cart")),
        ("allowed", "Bash", bash("git checkout -b src origin/main")),
        ("allowed", "Bash", bash("git switch -c cart")),
        ("allowed", "Bash", bash("git grep -o --no-color cart")),
        ("allowed", "Bash", bash("git stash push -m 'drop the cart'")),
        ("allowed", "Bash", bash("git check-ignore .env")),
        ("allowed", "Bash", bash("./mvnw -q -pl core clean test -Dtest=InstallerTest")),
        ("allowed", "Bash", bash("cd src && ../gradlew :billing:build")),
        ("allowed", "Bash", bash("npm --prefix web test")),
        ("allowed", "Bash", bash("api/.venv/bin/pytest api")),
        ("allowed", "Bash", bash("ls -la .env")),
        ("allowed", "Bash", bash("git restore --staged .env")),
        ("allowed", "Bash", bash("git clean -nd")),
        ("asks", "Bash", bash("ls /home/dev/notes.md")),
        ("asks", "Bash", bash("npm --prefix ../other test")),
        ("asks", "Bash", bash("npm -w web publish")),
        ("asks", "Bash", bash("../../gradlew test")),
        ("denied", "Bash", bash("ls /home/dev/.ssh/id_rsa")),
        ("asks", "Bash", bash("git checkout .")),
        ("asks", "Bash", bash("git checkout src")),
        ("asks", "Bash", bash("git checkout main -- gone.rs")),
        ("asks", "Bash", bash("git checkout -B main")),
        ("asks", "Bash", bash("git switch -C main")),
        ("asks", "Bash", bash("git grep -Ovi cart")),
        ("asks", "Bash", bash("git stash drop")),
        ("asks", "Bash", bash("mvn -q flyway:clean")),
        ("asks", "Bash", bash("./gradlew test jib")),
        ("asks", "Bash", bash("npm run build:deploy")),
        ("asks", "Bash", bash("reboot --version")),
        ("denied", "Read", file(".env-production")),
        ("denied", "Read", file("/home/dev/.npmrc")),
        ("denied", "Read", file(".claude/worktrees/fix/.env")),
        ("asks", "Bash", bash("git push")),
        ("asks", "Bash", bash("rm src/main.rs")),
        ("asks", "Bash", bash("git branch -qD old")),
        ("asks", "Bash", bash("make test deploy")),
        ("asks", "Bash", bash("make test CC=./other")),
        ("asks", "Bash", bash("cat ../notes.md")),
        ("asks", "Bash", bash("cd .. && ls")),
        ("asks", "Bash", bash("printenv")),
        ("asks", "Bash", bash("env A=1")),
        ("asks", "Bash", bash("echo $AWS_SECRET_ACCESS_KEY")),
        ("asks", "Bash", bash("/home/dev/shop/deploy.sh")),
        ("asks", "Bash", bash(".venv/bin/pip install left-pad")),
        ("asks", "Bash", bash("mv src /dev/null")),
        ("asks", "apply_patch", bash("*** Begin Patch\n*** Delete File: src/main.rs\n*** End Patch")),
        ("asks", "Write", file(".git/hooks/pre-commit")),
        ("asks", "Read", file("/home/dev/notes.md")),
        ("asks", "WebFetch", json!({"url": "https://docs.example/"})),
        ("asks", "WebSearch", json!({"query": "a"})),
        ("asks", "mcp__shop__refund", json!({})),
        ("denied", "Read", file(".env")),
        ("denied", "Read", file("deploy/server.pem")),
        ("denied", "Read", file("/home/dev/.ssh/config")),
        ("denied", "Read", file("/home/dev/.config/govledger/default.json")),
        ("denied", "Read", file("govledger-data/root-token")),
        ("denied", "Edit", file(".claude/settings.local.json")),
        ("denied", "Write", file(".claude/skills/release/SKILL.md")),
        ("denied", "Write", file(".codex/hooks.json")),
        ("denied", "Write", file("/home/dev/.gemini/settings.json")),
        ("denied", "Bash", bash("mv .claude elsewhere")),
        ("denied", "Bash", bash("git show HEAD:.env")),
        ("denied", "Bash", bash("govledger approval approve 1 --confirm")),
    ] {
        assert_eq!(project.verdict(tool, &input), verdict, "{tool} {input}");
    }
}

#[test]
fn it_asks_the_person_who_answers_for_the_agent() {
    let project = Project::new();
    let world = &project.world;
    world.step_up(OWNER);
    world.person("kim");
    let create = format!(
        "agent create kims --preset coding --project . --owner {} --save-as coder --confirm",
        world.id("kim")
    );
    project.run(&create).exits(0);
    assert_eq!(project.verdict("Bash", &json!({"command": "git push"})), "asks");
    world.awaits_approval("push").decide("kim", "push", "approved").is(200);
    assert_eq!(project.verdict("Bash", &json!({"command": "git push"})), "allowed");
}

#[test]
fn it_can_be_printed_edited_and_used_and_has_no_dead_rule() {
    let project = Project::new();
    let checked =
        project.run("policy check").exits(0).says("with nothing dead").says("more, which `--json` lists");
    assert!(checked.stdout.lines().count() < 50, "{checked:?}");
    let preset = project.run("policy preset coding").exits(0).stdout;
    project.write("mine.toml", &preset.replace("\"mkdir *\",", "\"mkdir *\", \"just test *\","));
    let create = "agent create Coder --preset mine.toml --project . --confirm";
    project.run(create).exits(2).says("there is a profile `coder` already");
    let created =
        project.run(&format!("{create} --save-as coder")).exits(0).says("hook install --profile coder");
    assert!(!created.stdout.contains("gl_"), "{created:?}");
    assert_eq!(project.verdict("Bash", &json!({"command": "just test"})), "allowed");

    project.write(
        "mine.toml",
        "\n[[rules]]\naction = \"tool:Read\"\nclass = \"read\"\nresource = [\"a\", \"~/b\"]",
    );
    project
        .run(&format!("{create} --save-as other"))
        .exits(1)
        .says("`mine.toml`, line 5, rule 1, `resource`");
    project.run("agent create all --preset coding --project .. --confirm").exits(1).says("whole home folder");
    assert_eq!(project.world.by_owner().get("/agents?kind=model").items().len(), 2);
}

#[test]
fn it_loosens_no_rule_of_the_companys_and_no_tool_that_is_asked_for() {
    let project = Project::new();
    let verdict = |line: &str| project.verdict("Bash", &json!({"command": line}));
    project
        .run("policy add Bash --class write --mode deny --resource cargo* --confirm")
        .exits(0)
        .says("`--final`");
    project.world.step_up(OWNER);
    let create = "agent create other --preset coding --project . --ask Write --save-as coder --confirm";
    project.run(create).exits(0).says("Left out").says("cargo*");
    assert_eq!([verdict("cargo test"), verdict("go test ./...")], ["denied", "allowed"]);
    let file = json!({"file_path": "src/main.rs"});
    assert_eq!([project.verdict("Write", &file), project.verdict("Edit", &file)], ["asks", "allowed"]);

    let exact = ["policy", "add", "Bash", "--class=write", "--mode=deny", "--resource=go test", "--confirm"];
    project.user.run(&exact).exits(0).says("write `go test *`");
    let script = "policy add Bash --class write --mode allow --agent other --resource ./test.sh --confirm";
    assert_eq!(project.run(script).exits(0).stderr, "");
    assert_eq!(verdict("./test.sh"), "allowed");
}

#[test]
fn the_exceptions_of_several_presets_do_not_hide_a_dead_rule() {
    let project = Project::new();
    project.run("agent create other --preset coding --project . --confirm").exits(0);
    project.world.step_up(OWNER);
    let dead = "policy add Read --class read --agent other --resource root-token --confirm";
    project.run(dead).exits(0).says("has no effect");
    project.run("policy check").exits(1).says("1 dead part");
}
