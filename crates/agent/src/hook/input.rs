//! Turns what Claude Code sends into a question for the ledger.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use govledger_model::{CallTool, CallToolInSession, Label, Name};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::resource;

/// These only keep the model's own notes or talk to the user. Any other tool without a resource may touch anything.
const TOUCHING_NOTHING: [&str; 4] = ["TodoRead", "TodoWrite", "AskUserQuestion", "EnterPlanMode"];

#[derive(Deserialize)]
struct Input {
    hook_event_name: Option<String>,
    session_id: Label,
    #[serde(default)]
    cwd: PathBuf,
    tool_name: Name,
    tool_input: Map<String, Value>,
}

pub(super) fn tool_call(bytes: &[u8]) -> Result<CallToolInSession> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let input: Input = serde_json::from_slice(bytes).context("the input is not that of a PreToolUse hook")?;
    let event = input.hook_event_name.as_deref().unwrap_or("PreToolUse");
    ensure!(event == "PreToolUse", "this is a hook for PreToolUse, not for `{event}`");

    let resource = input.resource()?.map(|text| text.parse()).transpose();
    let call = CallTool {
        resource: resource.context("its path, URL or command cannot be recorded")?,
        resources: TOUCHING_NOTHING.contains(&&*input.tool_name).then(Vec::new),
        arguments: Some(input.tool_input.into()),
        ..CallTool::of(input.tool_name)
    };
    Ok(call.in_session(input.session_id))
}

impl Input {
    /// The tool's name picks the member, so that the model cannot add a harmless one as a decoy.
    fn resource(&self) -> Result<Option<String>> {
        Ok(Some(match &*self.tool_name {
            "Read" | "Write" | "Edit" | "MultiEdit" => resource::path(self.text("file_path")?, &self.cwd)?,
            "NotebookRead" | "NotebookEdit" => resource::path(self.text("notebook_path")?, &self.cwd)?,
            "Grep" | "LS" => self.searched()?,
            "Glob" => self.globbed()?,
            "WebFetch" => resource::url(self.text("url")?)?,
            "Bash" | "PowerShell" => resource::command(self.text("command")?),
            _ => return Ok(None),
        }))
    }

    fn searched(&self) -> Result<String> {
        let is_named = self.tool_input.get("path").is_some_and(|path| !path.is_null());
        resource::path(if is_named { self.text("path")? } else { "." }, &self.cwd)
    }

    /// The pattern as a path, since it may lead out of the folder that is searched.
    fn globbed(&self) -> Result<String> {
        let pattern = self.text("pattern")?;
        let climbs = pattern.split(['/', '{', ',', '}']).any(|part| part == "..");
        let branches_out = pattern.starts_with('{') && (pattern.contains("{/") || pattern.contains(",/"));
        ensure!(!climbs && !branches_out, "`{pattern}` may leave its folder; name the folder in `path`");
        resource::path(pattern, Path::new(&self.searched()?))
    }

    fn text(&self, member: &str) -> Result<&str> {
        let text = self.tool_input.get(member).and_then(Value::as_str);
        text.with_context(|| format!("the input of `{}` has no text `{member}`", self.tool_name))
    }
}
