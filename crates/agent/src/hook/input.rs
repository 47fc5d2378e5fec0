//! What a runtime sends to its hook.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use govledger_model::{Label, Name, Outcome};
use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};

use super::runtime::{Moment, Runtime};

#[derive(Deserialize)]
pub(super) struct Input {
    hook_event_name: Option<String>,
    session_id: Label,
    /// Set for a subagent's calls.
    agent_id: Option<String>,
    agent_type: Option<String>,
    #[serde(default)]
    pub(super) cwd: PathBuf,
    pub(super) tool_name: Name,
    pub(super) tool_input: Map<String, Value>,
    /// Gemini CLI sends none.
    pub(super) tool_use_id: Option<String>,
    /// Raw, since a result that was cut inside a character is no valid string.
    tool_response: Option<Box<RawValue>>,
    /// From `hook doctor`: the call is decided, and neither recorded nor let through.
    #[serde(default, rename = "govledger_probe")]
    pub(super) is_probe: bool,
}

/// The part of a result that tells how a call of Gemini CLI's went.
#[derive(Deserialize)]
struct GeminiResponse {
    error: Option<Box<RawValue>>,
    #[serde(rename = "llmContent")]
    content: Option<Box<RawValue>>,
}

impl Input {
    pub(super) fn parse(bytes: &[u8], runtime: Runtime) -> Result<Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        serde_json::from_slice(bytes)
            .with_context(|| format!("the input is not that of a {} hook", runtime.event_before()))
    }

    pub(super) fn moment(&self, runtime: Runtime) -> Result<Moment> {
        let before = runtime.event_before();
        let event = self.hook_event_name.as_deref().unwrap_or(before);
        if event == before {
            return Ok(Moment::Before);
        }
        ensure!(
            runtime.events_after().contains(&event),
            "with `--runtime {}` this is a hook for {before} and {}, not for `{event}`",
            runtime.program(),
            runtime.events_after().join(" and ")
        );
        let has_failed = match runtime {
            Runtime::Claude => event == "PostToolUseFailure",
            // It does not tell a command's exit status.
            Runtime::Codex => false,
            Runtime::Gemini => self.gemini_has_failed(),
        };
        Ok(Moment::After(if has_failed { Outcome::Failed } else { Outcome::Succeeded }))
    }

    /// A command that fails is no error there, but the text for the model then has its status after the output.
    fn gemini_has_failed(&self) -> bool {
        let response = self.tool_response.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok());
        response.is_some_and(|GeminiResponse { error, content }| {
            let has_status = content.is_some_and(|content| ends_with_a_failure(content.get()));
            error.is_some() || (&*self.tool_name == "run_shell_command" && has_status)
        })
    }

    /// The name of the run. A subagent has one of its own: `SESSION/TYPE/ID`.
    pub(super) fn session(&self) -> Result<Label> {
        let Some(id) = &self.agent_id else { return Ok(self.session_id.clone()) };
        let kind = self.agent_type.as_deref().unwrap_or("subagent");
        format!("{}/{kind}/{id}", self.session_id).parse().context("the subagent's name cannot be recorded")
    }

    pub(super) fn text(&self, member: &str) -> Result<&str> {
        let text = self.tool_input.get(member).and_then(Value::as_str);
        text.with_context(|| format!("the input of `{}` has no text `{member}`", self.tool_name))
    }

    pub(super) fn optional_text(&self, member: &str) -> Result<Option<&str>> {
        self.tool_input.get(member).filter(|value| !value.is_null()).map(|_| self.text(member)).transpose()
    }
}

/// Reads a text as JSON spells it.
fn ends_with_a_failure(json: &str) -> bool {
    let follows_status = |line: &&str| {
        ["</untrusted_context>", "Process Group PGID: ", "Background PIDs: "]
            .iter()
            .any(|it| line.starts_with(it))
    };
    let last = json.trim_matches('"').rsplit(r"\n").find(|line| !follows_status(line)).unwrap_or_default();
    last.starts_with("Signal: ") || last.strip_prefix("Exit Code: ").is_some_and(|code| code != "0")
}
