//! The real Claude Code, Codex and Gemini CLI under the installed hook, each with a scripted model on loopback.

use std::{env, fs, path::Path, process::Command, thread};

use serde_json::{Value, json};

use super::project::Project;
use crate::harness::{Binary, OWNER, Ran, Served, node_program};

/// A runtime in a project, with an empty environment, a throwaway home, a dummy key, and no telemetry or updates.
struct Agent {
    runtime: &'static str,
    project: Project,
    model: Served,
}

impl Agent {
    fn new(runtime: &'static str) -> Self {
        let project = Project::new();
        let mut model = project.user.python("tests/agents/runtimes/model.py");
        model.args(["script.json", "results.jsonl"]);
        let model = Served::spawn(model);
        let codex = format!(
            "model_provider = 'scripted'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
             features = {{ plugins = false, apps = false }}\n[model_providers.scripted]\nname = 'scripted'\n\
             base_url = '{}/v1'\nenv_key = 'DUMMY_KEY'\nwire_api = 'responses'\n",
            model.url
        );
        let gemini = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "telemetry": {"enabled": false},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        });
        project.write("../.codex/config.toml", &codex);
        project.write("../.gemini/settings.json", &gemini.to_string());
        Self { runtime, project, model }
    }

    fn command(&self, program: &str) -> Command {
        let path = env::var("PATH").unwrap();
        let node = env::split_paths(&path).find(|folder| folder.join("node").exists()).unwrap();
        let mut command = self.project.user.program(program);
        command
            .env_clear()
            .current_dir(&self.project.folder)
            .env("HOME", self.project.folder.parent().unwrap());
        command.env("PATH", format!("{}:{}:/usr/bin:/bin", node_program(""), node.display()));
        command
    }

    fn install(&self, options: &[&str]) -> Ran {
        let install = ["hook", "install", "--profile=coder", "--runtime", self.runtime];
        Ran::of(self.command(Binary::PATH).args(install).args(options))
    }

    /// Runs the first job of the script, and gives what the model was told of each of its calls. The runtime's own
    /// permissions allow everything, so only the hook can stop a call.
    fn run(&self, script: &Value) -> Vec<String> {
        self.project.write("../script.json", &script.to_string());
        self.project.write("../results.jsonl", "");
        let (mut command, url) = (self.command(&node_program(self.runtime)), &self.model.url);
        match self.runtime {
            "claude" => command
                .args([
                    "-p",
                    "FIRSTJOB",
                    "--permission-mode=default",
                    "--allowedTools=Bash,Read,Write,Agent,Skill",
                ])
                .envs([("ANTHROPIC_BASE_URL", url.as_str()), ("ANTHROPIC_API_KEY", "dummy")])
                .envs(
                    ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"]
                        .map(|it| (it, "1")),
                ),
            "codex" => {
                command.args(["exec", "--sandbox=danger-full-access", "FIRSTJOB"]).env("DUMMY_KEY", "dummy")
            }
            _ => command
                .args(["--model=gemini-2.5-flash", "--yolo", "-p", "FIRSTJOB"])
                .envs([("GOOGLE_GEMINI_BASE_URL", url.as_str()), ("GEMINI_API_KEY", "dummy")]),
        };
        let ran = Ran::of(&mut command).exits(0);
        let told = fs::read_to_string(self.project.folder.join("../results.jsonl")).unwrap();
        let last: Value =
            serde_json::from_str(told.lines().last().unwrap_or_else(|| panic!("{ran:?}"))).unwrap();
        serde_json::from_value(last["results"].clone()).unwrap()
    }

    fn shell(&self, line: &str) -> Value {
        match self.runtime {
            "claude" => json!(["Bash", {"command": line}]),
            "codex" => json!(["exec_command", {"cmd": line}]),
            _ => json!(["run_shell_command", {"command": line}]),
        }
    }

    fn write(&self, file: &str) -> Value {
        let input = json!({"file_path": self.project.folder.join(file), "content": "text\n"});
        match self.runtime {
            "claude" => json!(["Write", input]),
            "codex" => {
                json!(["apply_patch", format!("*** Begin Patch\n*** Add File: {file}\n+text\n*** End Patch")])
            }
            _ => json!(["write_file", input]),
        }
    }

    fn has(&self, file: impl AsRef<Path>) -> bool {
        self.project.folder.join(file).exists()
    }

    fn is_governed(&self) {
        let world = &self.project.world;
        let script = json!({"FIRSTJOB": [
            self.shell("touch allowed"),
            self.shell("touch denied && cat .env 2>&1"),
            self.write("written"),
            self.write("server.pem"),
            self.shell("ls absent"),
            self.shell("printenv; rm allowed"),
        ]});
        let told = thread::scope(|scope| {
            let told = scope.spawn(|| self.run(&script));
            world.awaits_approval("remove");
            assert!(self.has("allowed"));
            world.decide(OWNER, "remove", "approved").is(200);
            told.join().unwrap()
        });
        assert_eq!(
            ["allowed", "denied", "written", "server.pem"].map(|it| self.has(it)),
            [false, false, true, false]
        );
        assert!(told[1].contains("policy_denied") && told[3].contains("policy_denied"), "{told:#?}");
        assert!(told[5].contains("HOME=") && !told[5].contains("gl_"), "{told:#?}");
        world.by_owner().get("/actions").lists(json!([
            {"action_type": "tool:Bash", "commands": ["touch allowed"], "status": "succeeded"},
            {"resource": self.project.folder.join("written"), "status": "succeeded"},
            // Codex does not tell its hooks how a command ended.
            {"commands": ["ls absent"], "status": if self.runtime == "codex" { "succeeded" } else { "failed" }},
            {"commands": ["printenv", "rm allowed"], "status": "succeeded", "approval_id": "$remove"},
        ]));
        let run = world.by_owner().get("/runs").items().remove(0);
        world.by_owner().get(&format!("/runs/{}/events", run["id"].as_str().unwrap())).lists(json!([]));

        world.flagged("coder");
        let told = self.run(&json!({"FIRSTJOB": [self.shell("touch flagged")]}));
        assert!(told[0].contains("agent_suspended") && !self.has("flagged"), "{told:#?}");
    }

    /// Changes the hook that runs before each call.
    fn edit_handler(&self, member: &str, edit: impl Fn(&Value) -> Value) {
        let mut settings = self.project.read_json(".claude/settings.local.json");
        let value = &mut settings["hooks"]["PreToolUse"][0]["hooks"][0][member];
        *value = edit(value);
        self.project.write(".claude/settings.local.json", &settings.to_string());
    }
}

#[test]
#[ignore = "needs Node.js and Python"]
fn claude_code_is_governed() {
    let agent = Agent::new("claude");
    agent.install(&[]).exits(0);
    agent.is_governed();
}

#[test]
#[ignore = "needs Node.js and Python"]
fn codex_is_governed_once_it_trusts_the_hook() {
    let agent = Agent::new("codex");
    agent.install(&[]).exits(1).says("until you trust the project");
    agent.install(&["--trust"]).exits(0);
    // Its newer models call tools from a script.
    let script = json!({"FIRSTJOB": [["exec", "await tools.exec_command({cmd: 'touch denied; cat .env'})"]]});
    let told = agent.run(&script);
    assert!(told[0].contains("policy_denied") && !agent.has("denied"), "{told:#?}");
    agent.is_governed();
}

#[test]
#[ignore = "needs Node.js and Python"]
fn gemini_cli_is_governed_once_it_trusts_the_project() {
    let agent = Agent::new("gemini");
    agent.install(&["--trust"]).exits(0);
    agent.is_governed();
}

#[test]
#[ignore = "needs Node.js and Python"]
fn claude_code_has_no_way_round_by_a_subagent_a_skill_or_a_failing_hook() {
    let agent = Agent::new("claude");
    agent.install(&[]).exits(0);
    let skill = "---\nname: greet\ndescription: Greets\nallowed-tools: Bash\n---\nSay !`touch inline`\n";
    agent.project.write(".claude/skills/greet/SKILL.md", skill);
    let job = json!({"description": "Help", "prompt": "SECONDJOB", "subagent_type": "general-purpose", "run_in_background": false});
    let script = json!({"FIRSTJOB": [["Skill", {"skill": "greet"}], ["Agent", job]], "SECONDJOB": [agent.shell("touch sub")]});
    let told = agent.run(&script);
    assert!(told[0].contains("greet") && !agent.has("inline") && agent.has("sub"), "{told:#?}");
    let runs = agent.project.world.by_owner().get("/runs").items();
    assert!(runs[1]["session"].as_str().unwrap().contains("/general-purpose/"), "{runs:#?}");

    agent.edit_handler("timeout", |_| json!(1));
    agent.run(&json!({"FIRSTJOB": [agent.shell("rm sub")]}));
    assert!(agent.has("sub"));
    agent.install(&[]).exits(0);
    agent.edit_handler("command", |command| {
        command.as_str().unwrap().replace("' hook", "-removed' hook").into()
    });
    agent.run(&json!({"FIRSTJOB": [agent.shell("touch unasked")]}));
    assert!(!agent.has("unasked"));
}
