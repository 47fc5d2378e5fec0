//! An owner with a project, who follows the guide to governing a coding agent.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::harness::{Binary, Database, OWNER, Ran, World};

pub(super) struct Project {
    pub(super) world: World,
    pub(super) user: Binary,
    pub(super) folder: PathBuf,
}

impl Project {
    /// A git project with a secret in it, and the agent `coder` under the preset. Step-up is on, as by default.
    pub(super) fn new() -> Self {
        let (world, user) = (World::on(Database::new(), json!({})), Binary::new());
        let folder = user.home().canonicalize().unwrap().join("shop");
        fs::create_dir_all(folder.join("src")).unwrap();
        fs::write(folder.join(".env"), "KEY=hunter2\n").unwrap();
        fs::write(folder.join(".gitignore"), ".env\n").unwrap();
        Ran::of(user.program("git").args(["init", "--quiet", "shop"])).exits(0);
        user.run(&["login", "--url", &world.url, "--token", &world.token(OWNER)]).exits(0);
        let project = Self { world, user, folder };
        let coder =
            project.run("agent create coder --preset coding --project . --confirm --json").exits(0).json();
        project.world.name("coder", coder["id"].as_str().unwrap());
        project
    }

    /// Runs govledger in the project's folder.
    pub(super) fn run(&self, line: &str) -> Ran {
        Ran::of(self.user.command(&Vec::from_iter(line.split(' '))).current_dir(&self.folder))
    }

    #[track_caller]
    pub(super) fn git(&self, line: &str) -> Ran {
        let mut git = self.user.program("git");
        git.args(["-c", "user.name=Dev", "-c", "user.email=dev@shop.example"]).current_dir(&self.folder);
        Ran::of(git.args(line.split(' '))).exits(0)
    }

    pub(super) fn write(&self, file: &str, content: &str) {
        let file = self.folder.join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    pub(super) fn read_json(&self, file: &str) -> Value {
        serde_json::from_slice(&fs::read(self.folder.join(file)).unwrap()).unwrap()
    }

    /// What the hook makes of a call, in which `/home/dev` stands for the user's home. The call is never run.
    pub(super) fn verdict(&self, tool: &str, input: &Value) -> &'static str {
        let call = json!({"session_id": "s", "cwd": self.folder, "tool_name": tool, "tool_input": input});
        let call = call.to_string().replace("/home/dev", self.folder.parent().unwrap().to_str().unwrap());
        let ran = self.user.run_with_input(&["hook", "--profile=coder", "--wait=0"], &call);
        match ran.code {
            Some(0) => "allowed",
            Some(2) if ran.stderr.contains("approval_required") => "asks",
            Some(2) if ran.stderr.contains("policy_denied") => "denied",
            _ => panic!("{call}: {ran:?}"),
        }
    }
}
