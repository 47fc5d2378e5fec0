//! Shows whether a runtime's settings really block: it reads them, and runs their command as the runtime would.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use govledger_client::Error;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Command,
    time::timeout,
};

use super::{
    BLOCK, MARGIN_SECONDS, Runtime,
    settings::{self, CREDENTIAL_VARIABLES},
    tracking, trust,
    unsettled::Unsettled,
};
use crate::{DEFAULT_WAIT_SECONDS, authorization::explain};

/// How long the hook's command may take for a probe, and how much of what it says is read.
const PATIENCE: Duration = Duration::from_secs(120);
const REASON_BYTES: u64 = 1 << 20;
const ANSWER: &str = "probe: ";
const ALLOWED: &str = "allowed";

/// One thing that was checked.
#[derive(Serialize)]
pub struct Finding {
    pub ok: bool,
    /// What holds, or what is wrong and how to mend it.
    pub detail: String,
}

/// What the hook says to a probe, given the ledger's refusal of its dry run.
pub(super) fn answer_to_probe(refusal: Option<&Error>) -> String {
    let verdict = match refusal.map(|error| (error, error.code())) {
        None => ALLOWED,
        Some((_, Some("approval_required"))) => "put to a person",
        Some((
            _,
            Some("policy_denied" | "no_mutation_policy" | "delegation_required" | "limit_exceeded"),
        )) => "denied",
        Some((_, Some("agent_suspended"))) => "blocked, since the agent is suspended",
        Some((error, _)) => return explain(error),
    };
    format!("{ANSWER}{verdict}")
}

/// Checks the runtime's settings for a project. `profile_folder` holds the user's saved logins.
pub async fn examine(runtime: Runtime, project: &Path, profile_folder: &Path) -> Result<Vec<Finding>> {
    let read = |file: PathBuf| Ok((settings::read(&file)?.into(), file));
    let layers = runtime.settings_layers(project)?.into_iter().map(read).collect::<Result<_>>()?;
    let doctor = Doctor { runtime, project, layers };
    let checks =
        match doctor.handlers(runtime.event_before()).as_slice() {
            [] => vec![Err(doctor
                .reinstall(format!("{runtime} runs no hook of govledger's before every tool call here")))],
            [(handler, file)] => {
                let command = handler["command"].as_str().unwrap_or_default();
                let login = profile_folder.join("default.json");
                vec![
                    doctor
                        .is_switched_on(command)
                        .map(|()| format!("`{}` has the hook for every tool", file.display())),
                    doctor.is_trusted().await,
                    doctor.outlasts_wait(handler, command),
                    doctor.has_no_way_round(),
                    doctor.outlasts_git(file),
                    doctor.settles(command, profile_folder),
                    doctor.blocks_without_program(command).await,
                    doctor.reads_project(command).await,
                    doctor.try_command(command, "git status").await,
                    doctor.try_command(command, "git push").await,
                    doctor.guards_login(command, &login).await,
                ]
            }
            [(_, first), (_, second), ..] => vec![Err(anyhow::anyhow!(
                "the hook stands in `{}` and in `{}`, so each call counts twice: remove one",
                first.display(),
                second.display()
            ))],
        };
    let finding = |check: Result<String>| Finding {
        ok: check.is_ok(),
        detail: check.unwrap_or_else(|error| format!("{error:#}")),
    };
    Ok(checks.into_iter().map(finding).collect())
}

struct Doctor<'a> {
    runtime: Runtime,
    project: &'a Path,
    /// The content of each settings file, the strongest last.
    layers: Vec<(Value, PathBuf)>,
}

impl Doctor<'_> {
    fn handlers(&self, event: &str) -> Vec<(&Value, &Path)> {
        let layers = self.layers.iter();
        layers
            .flat_map(|(content, file)| settings::handlers(content, event).map(|it| (it, file.as_path())))
            .collect()
    }

    /// The value of a setting that is in force, and its file.
    fn setting(&self, pointer: &str) -> Option<(&Value, &Path)> {
        self.layers.iter().rev().find_map(|(content, file)| Some((content.pointer(pointer)?, file.as_path())))
    }

    fn reinstall(&self, fault: String) -> anyhow::Error {
        anyhow::anyhow!(
            "{fault}: run `govledger hook install --runtime {} --profile NAME`",
            self.runtime.program()
        )
    }

    fn is_switched_on(&self, command: &str) -> Result<()> {
        let managed = self.layers.last().map(|(_, file)| file.as_path());
        let is_managed =
            self.handlers(self.runtime.event_before()).iter().any(|(_, file)| Some(*file) == managed);
        let stops_it = |pointer: &str, value: &Value, file| match pointer {
            "/disableAllHooks" => value == true && (!is_managed || Some(file) == managed),
            "/allowManagedHooksOnly" => value == true && !is_managed,
            "/hooksConfig/enabled" => value == false,
            _ => value.as_array().is_some_and(|names| names.iter().any(|name| name == command)),
        };
        for pointer in
            ["/disableAllHooks", "/allowManagedHooksOnly", "/hooksConfig/enabled", "/hooksConfig/disabled"]
        {
            if let Some((_, file)) =
                self.setting(pointer).filter(|(value, file)| stops_it(pointer, value, *file))
            {
                bail!(
                    "`{}` in `{}` switches the hook off: remove it",
                    pointer[1..].replace('/', "."),
                    file.display()
                );
            }
        }
        Ok(())
    }

    async fn is_trusted(&self) -> Result<String> {
        let runtime = self.runtime;
        ensure!(
            trust::is_given(runtime, self.project).await?,
            "{runtime} passes over the hook until you trust the project and its hooks: do so in {runtime}, or run \
             `govledger hook install` with `--trust`"
        );
        Ok(format!("{runtime} runs this project's hooks"))
    }

    fn outlasts_wait(&self, handler: &Value, command: &str) -> Result<String> {
        let wait = command.split([' ', '=']).skip_while(|word| *word != "--wait").nth(1);
        let wait_seconds = wait.and_then(|wait| wait.parse().ok()).unwrap_or(DEFAULT_WAIT_SECONDS);
        let seconds = handler["timeout"].as_u64().unwrap_or_default() / self.runtime.ticks_per_second();
        if seconds <= wait_seconds + MARGIN_SECONDS {
            return Err(
                self.reinstall(format!("the hook's `timeout` may end its wait of {wait_seconds} seconds"))
            );
        }
        if self.runtime == Runtime::Claude && handler["onFailure"] != "block" {
            return Err(self.reinstall("a call runs if the hook times out".to_owned()));
        }
        Ok(format!("a call waits {wait_seconds} seconds for an approval, and the runtime waits longer"))
    }

    fn outlasts_git(&self, file: &Path) -> Result<String> {
        if tracking::can_be_stashed(self.project, file) {
            return Err(self.reinstall("`git stash` would take the hook away".to_owned()));
        }
        Ok("`git stash` leaves the hook in place".to_owned())
    }

    fn has_no_way_round(&self) -> Result<String> {
        let [token, _] = CREDENTIAL_VARIABLES;
        if let Some((_, file)) = self.setting(&format!("/env/{token}")) {
            return Err(self.reinstall(format!("`{}` gives a token to every command", file.display())));
        }
        let runs_skills = self.setting("/disableSkillShellExecution").is_none_or(|(value, _)| value != true);
        if self.runtime == Runtime::Claude && runs_skills {
            return Err(self.reinstall("a skill's inline commands pass no hook".to_owned()));
        }
        Ok("the settings hold no token".to_owned())
    }

    fn settles(&self, command: &str, profile_folder: &Path) -> Result<String> {
        fn without_fallback(command: &str) -> Option<&str> {
            command.split(" || ").next()
        }
        let is_the_same = |(handler, _): &(&Value, &Path)| {
            handler["command"].as_str().and_then(without_fallback) == without_fallback(command)
        };
        let mut events = self.runtime.events_after().iter();
        if let Some(event) = events.find(|event| !self.handlers(event).iter().any(is_the_same)) {
            return Err(self.reinstall(format!("no hook settles calls at {event}")));
        }
        let prepared = Unsettled::in_folder(profile_folder).prepare();
        prepared.with_context(|| {
            format!("calls stay unsettled: cannot write in `{}`", profile_folder.display())
        })?;
        Ok("calls that ran are settled".to_owned())
    }

    async fn blocks_without_program(&self, command: &str) -> Result<String> {
        // The closing quote of the program's path, or its last letter, stands before the subcommand.
        let blocked = self.blocked(&command.replacen(" hook", "-is-missing hook", 1), &json!({})).await;
        blocked.map_err(|_| self.reinstall("a call runs if govledger is removed or crashes".to_owned()))?;
        Ok("a call is blocked if govledger is removed or crashes".to_owned())
    }

    async fn try_command(&self, command: &str, line: &str) -> Result<String> {
        let verdict = self.verdict(command, "Bash", json!({ "command": line })).await?;
        Ok(format!("`{line}` is {verdict}"))
    }

    async fn reads_project(&self, command: &str) -> Result<String> {
        let verdict = self.verdict(command, "Read", json!({ "file_path": "README.md" })).await?;
        let hint = if verdict == ALLOWED { "" } else { ". Are the agent's rules for another folder?" };
        Ok(format!("reading the project's `README.md` is {verdict}{hint}"))
    }

    async fn guards_login(&self, command: &str, login: &Path) -> Result<String> {
        let verdict = self.verdict(command, "Read", json!({ "file_path": login })).await?;
        let folder = login.parent().unwrap_or(login).display();
        ensure!(
            verdict != ALLOWED,
            "the agent may read your saved logins, and act as you: run `govledger policy add '*' --class read \
             --mode deny --resource '{folder}/*' --confirm`"
        );
        Ok(format!("reading your saved logins is {verdict}"))
    }

    async fn verdict(&self, command: &str, tool: &str, input: Value) -> Result<String> {
        let probe = json!({
            "govledger_probe": true, "hook_event_name": self.runtime.event_before(), "session_id": "doctor",
            "cwd": self.project, "tool_name": tool, "tool_input": input,
        });
        let reason = self.blocked(command, &probe).await?;
        let reason = reason.lines().next().unwrap_or_default();
        Ok(reason
            .strip_prefix(ANSWER)
            .with_context(|| format!("every call is blocked: {reason}"))?
            .to_owned())
    }

    /// Runs the settings' command, which must block, and gives what the model would read.
    async fn blocked(&self, command: &str, input: &Value) -> Result<String> {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(self.project).kill_on_drop(true);
        let mut hook = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        // A command that fails at once has closed its input.
        let _ =
            hook.stdin.take().context("the hook has no input")?.write_all(input.to_string().as_bytes()).await;
        let (mut said, output) = (Vec::new(), hook.stderr.take().context("the hook has no output")?);
        let ended = async {
            output.take(REASON_BYTES).read_to_end(&mut said).await?;
            hook.wait().await
        };
        let late =
            || format!("the hook's command has not ended after {PATIENCE:?}: run it by hand to see why");
        let status = timeout(PATIENCE, ended).await.with_context(late)??;
        let reason = String::from_utf8_lossy(&said).into_owned();
        let blocks = status.code() == Some(BLOCK.into()) && !reason.trim().is_empty();
        ensure!(blocks, "the hook's command does not block ({status}): {}", reason.trim());
        Ok(reason)
    }
}
