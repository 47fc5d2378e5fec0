//! Turns a runtime's tool call into a question for the ledger.
//!
//! Tools that do the same job go by one name, Claude Code's, so that one rule holds in every runtime. The tool's name
//! picks the members that are judged, so that the model cannot add a harmless one as a decoy.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use govledger_model::{CallTool, Note, Resource, limits};
use serde_json::{Map, Value};

use super::{input::Input, runtime::Runtime};
use crate::{
    resource,
    shell::{self, Reading, Search},
};

/// These keep the model's notes, talk to the user, or start and watch work whose own calls are judged.
#[rustfmt::skip]
const TOUCHING_NOTHING: &[&str] = &[
    // Claude Code
    "Agent", "AskUserQuestion", "BashOutput", "EnterPlanMode", "ExitPlanMode", "KillShell", "ListAgents",
    "ReportFindings", "ScheduleWakeup", "Skill", "Task", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop",
    "TaskUpdate", "TodoRead", "TodoWrite", "ToolSearch",
    // Codex
    "close_agent", "followup_task", "interrupt_agent", "list_agents", "request_user_input", "send_input",
    "send_message", "spawn_agent", "update_plan", "wait_agent",
    // Gemini CLI
    "activate_skill", "ask_user", "complete_task", "enter_plan_mode", "exit_plan_mode", "get_internal_docs",
    "invoke_agent", "list_background_processes", "read_background_output", "update_topic", "write_todos",
];
const NOTE_CHARS: usize = 4_000;

pub(super) fn touches_nothing(tool: &str) -> bool {
    TOUCHING_NOTHING.contains(&tool)
}

/// The call, and the searches that it makes.
pub(super) fn call(input: &Input, runtime: Runtime) -> Result<(CallTool, Vec<Search>)> {
    let mut question = Question {
        input,
        runtime,
        arguments: input.tool_input.clone(),
        note: None,
        resources: Vec::new(),
        reading: Reading::default(),
    };
    let known = question.read_tool()?;
    let tool = known.unwrap_or(&input.tool_name);
    let Question { mut arguments, note, resources, reading, .. } = question;
    if tool != &*input.tool_name {
        arguments.insert("runtime_tool".to_owned(), input.tool_name.to_string().into());
    }
    let mentions = reading.mentions.into_iter().filter(|mention| !resources.contains(mention));
    let mut call = CallTool {
        mentions: recordable(mentions.collect())?,
        commands: recordable(reading.commands)?,
        opaque: reading.opaque.then_some(true),
        note,
        arguments: Some(arguments.into()),
        ..CallTool::of(tool.parse()?)
    };
    match recordable(resources)? {
        Some(mut one) if one.len() == 1 => call.resource = one.pop(),
        None if call.commands.is_none() && (tool == "Bash" || touches_nothing(tool)) => {
            call.resources = Some(Vec::new())
        }
        resources => call.resources = resources,
    }
    Ok((call, reading.searches))
}

fn recordable(names: Vec<String>) -> Result<Option<Vec<Resource>>> {
    ensure!(names.len() <= limits::LIST_ITEMS, "it names more than 1,000 files");
    let names: Result<Vec<_>, _> = names.iter().map(|name| name.parse()).collect();
    Ok(Some(names.context("its path, URL or command cannot be recorded")?).filter(|names| !names.is_empty()))
}

struct Question<'a> {
    input: &'a Input,
    runtime: Runtime,
    arguments: Map<String, Value>,
    note: Option<Note>,
    resources: Vec<String>,
    reading: Reading,
}

impl Question<'_> {
    /// Finds what the call reaches. Gives the name that the tool goes by, if that may be another than its own.
    fn read_tool(&mut self) -> Result<Option<&'static str>> {
        let (input, is_gemini) = (self.input, self.runtime == Runtime::Gemini);
        let folder = if is_gemini { "dir_path" } else { "path" };
        let (name, read) = match &*input.tool_name {
            "Bash" => (Some("Bash"), self.shell(None)),
            "Monitor" if input.tool_input.get("ws").is_none_or(Value::is_null) => {
                (Some("Bash"), self.shell(None))
            }
            "PowerShell" => (None, self.powershell()),
            "Read" | "Write" | "Edit" | "MultiEdit" => (None, self.file("file_path")),
            "NotebookRead" | "NotebookEdit" => (None, self.file("notebook_path")),
            "LS" => (None, self.folder(folder).map(drop)),
            "Grep" => (None, self.search(folder, "glob")),
            "Glob" => (None, self.glob(folder, input.text("pattern")?)),
            "WebFetch" => (None, resource::url(input.text("url")?).map(|url| self.resources.push(url))),
            "apply_patch" => (Some("Edit"), self.patch()),
            "view_image" => (Some("Read"), self.file("path")),
            "run_shell_command" if is_gemini => (Some("Bash"), self.shell(input.optional_text(folder)?)),
            "read_file" if is_gemini => (Some("Read"), self.file("file_path")),
            "read_many_files" if is_gemini => (Some("Read"), self.many_files()),
            "write_file" if is_gemini => (Some("Write"), self.file("file_path")),
            "replace" if is_gemini => (Some("Edit"), self.replace()),
            "list_directory" if is_gemini => (Some("LS"), self.folder(folder).map(drop)),
            "grep_search" | "search_file_content" if is_gemini => {
                (Some("Grep"), self.search(folder, "include_pattern"))
            }
            "glob" if is_gemini => (Some("Glob"), self.glob(folder, input.text("pattern")?)),
            "web_fetch" if is_gemini => (Some("WebFetch"), self.urls()),
            "google_web_search" if is_gemini => (Some("WebSearch"), Ok(())),
            own if touches_nothing(own) => (None, Ok(())),
            _ => {
                input.tool_input.iter().for_each(|(name, value)| self.mention_paths(name, value));
                (None, Ok(()))
            }
        };
        read.map(|()| name)
    }

    fn shell(&mut self, folder: Option<&str>) -> Result<()> {
        let folder = self.command_folder(folder)?;
        self.reading = shell::read(self.input.text("command")?, &folder);
        Ok(())
    }

    /// No parser reads its lines, so only one that plainly runs a single program counts as a command.
    fn powershell(&mut self) -> Result<()> {
        self.command_folder(None)?;
        let line = self.input.text("command")?.trim();
        self.reading = match line.contains([';', '&', '|', '<', '>', '`', '$', '(', '{', '\n', '\r']) {
            true => Reading::unreadable(line),
            false => Reading { commands: vec![line.to_owned()], ..Reading::default() },
        };
        Ok(())
    }

    /// The folder that a command runs in. It becomes an argument, so that an approver sees it and an approval binds
    /// it. The description ceases to be one, since the model words it anew each time.
    fn command_folder(&mut self, named: Option<&str>) -> Result<PathBuf> {
        let typed = resource::as_typed(named.unwrap_or("."), &self.input.cwd)?;
        let real = resource::path(&typed, &self.input.cwd)?;
        let real: PathBuf = Path::new(&real).components().collect();
        self.arguments.insert("cwd".to_owned(), real.to_string_lossy().into());
        let description = self.arguments.remove("description");
        let description = description.as_ref().and_then(Value::as_str).unwrap_or_default();
        self.note = String::from_iter(description.chars().take(NOTE_CHARS)).parse().ok();
        Ok(Path::new(&typed).components().collect())
    }

    fn file(&mut self, member: &str) -> Result<()> {
        self.path(self.input.text(member)?).map(drop)
    }

    fn folder(&mut self, member: &str) -> Result<String> {
        self.path(self.input.optional_text(member)?.unwrap_or("."))
    }

    /// The file is judged where it really is. A rule may name a link on the way to it, so that is mentioned.
    fn path(&mut self, text: &str) -> Result<String> {
        // Gemini CLI takes these out of a path before it opens it.
        let is_rewritten = text.starts_with('@')
            || text.starts_with("file:")
            || percent_encoding::percent_decode_str(text).decode_utf8_lossy() != text;
        ensure!(
            self.runtime != Runtime::Gemini || !is_rewritten,
            "`{text}` may stand for another file; give its absolute path, with no `%` escape"
        );
        let real = resource::path(text, &self.input.cwd)?;
        let typed: PathBuf = Path::new(&resource::as_typed(text, &self.input.cwd)?).components().collect();
        self.reading
            .mentions
            .insert(if real.ends_with('/') { typed.join("") } else { typed }.to_string_lossy().into());
        self.resources.push(real.clone());
        Ok(real)
    }

    /// For a relative path that names no file, Gemini CLI looks for one of that name anywhere in the project.
    fn replace(&mut self) -> Result<()> {
        let text = self.input.text("file_path")?;
        let real = self.path(text)?;
        ensure!(
            Path::new(text).is_absolute() || Path::new(&real).exists(),
            "there is no `{real}`; give the absolute path"
        );
        Ok(())
    }

    fn search(&mut self, folder: &str, glob: &str) -> Result<()> {
        let roots = vec![self.folder(folder)?.into()];
        let mut search = Search { roots, ..Search::default() };
        search.skips_ignored = self.input.tool_input.get("no_ignore") != Some(&Value::Bool(true));
        search.types.extend(self.input.optional_text("type")?.map(ToOwned::to_owned));
        for globs in self.input.optional_text(glob)?.unwrap_or_default().split_whitespace() {
            let each = globs.split(|letter| letter == ',' && !globs.contains('{'));
            search.globs.extend(each.filter(|glob| !glob.is_empty()).map(ToOwned::to_owned));
        }
        self.reading.add_search(search);
        Ok(())
    }

    /// The pattern as a path, since it may lead out of the folder that is searched.
    fn glob(&mut self, folder: &str, pattern: &str) -> Result<()> {
        let climbs = pattern.split(['/', '{', ',', '}']).any(|part| part == "..");
        let branches_out = pattern.starts_with('{') && (pattern.contains("{/") || pattern.contains(",/"));
        ensure!(!climbs && !branches_out, "`{pattern}` may leave its folder; name the folder in `{folder}`");
        let base = resource::as_typed(self.input.optional_text(folder)?.unwrap_or("."), &self.input.cwd)?;
        self.path(&resource::as_typed(pattern, Path::new(&base))?).map(drop)
    }

    /// Each glob reads whatever it matches, so the folder that it starts from is read whole.
    fn many_files(&mut self) -> Result<()> {
        let globs = self.input.tool_input.get("include").and_then(Value::as_array);
        for glob in globs.context("the input of `read_many_files` has no list `include`")? {
            let glob = glob.as_str().context("an item of `include` is no text")?;
            ensure!(!glob.contains("..") && !glob.starts_with('{'), "`{glob}` may leave its folder");
            let fixed = glob
                .find(['*', '?', '[', '{', '('])
                .map_or(glob.len(), |at| glob[..at].rfind('/').map_or(0, |it| it + 1));
            let roots = vec![self.path(&glob[..fixed])?.into()];
            let globs = Vec::from_iter(
                glob[fixed..]
                    .rsplit('/')
                    .next()
                    .filter(|it| !it.is_empty() && !it.contains(['(', '!']))
                    .map(ToOwned::to_owned),
            );
            self.reading.add_search(Search { roots, globs, ..Search::default() });
        }
        Ok(())
    }

    /// Gemini CLI fetches each URL that stands in a prompt.
    fn urls(&mut self) -> Result<()> {
        for member in ["prompt", "url"] {
            let words = self.input.optional_text(member)?.unwrap_or_default().split_whitespace();
            for word in words.filter(|word| word.contains("://")) {
                self.resources.push(resource::url(word)?);
            }
        }
        Ok(())
    }

    /// Codex names the files inside the patch. One that is deleted also counts as the command `rm`.
    fn patch(&mut self) -> Result<()> {
        for line in self.input.text("command")?.lines() {
            let Some((verb, file)) =
                line.trim().strip_prefix("*** ").and_then(|header| header.split_once(':'))
            else {
                continue;
            };
            if !["Add File", "Update File", "Delete File", "Move to"].contains(&verb) {
                // A line of the file that stays as it is begins with a space.
                ensure!(line.starts_with(' '), "the patch has the header `{verb}`, which is not known");
                continue;
            }
            let real = self.path(file)?;
            self.reading.commands.extend((verb == "Delete File").then(|| format!("rm {real}")));
        }
        ensure!(!self.resources.is_empty(), "the patch names no file");
        Ok(())
    }

    /// For a tool that is not known, such as an MCP server's. The ledger finds the absolute paths in its arguments,
    /// but knows neither the working folder nor links.
    fn mention_paths(&mut self, name: &str, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.mention_paths(name, item)),
            Value::Object(members) => {
                members.iter().for_each(|(name, member)| self.mention_paths(name, member))
            }
            Value::String(text)
                if !text.is_empty() && text.len() < 4_096 && !text.contains(char::is_control) =>
            {
                let is_named_so =
                    ["path", "file", "dir", "folder"].iter().any(|it| name.to_lowercase().contains(it));
                if is_named_so || (text.contains('/') && self.input.cwd.join(text).exists()) {
                    let real = resource::path(text, &self.input.cwd);
                    self.reading.opaque |= real.is_err();
                    let names = [real, resource::as_typed(text, &self.input.cwd)].into_iter().flatten();
                    self.reading.mentions.extend(names.filter(|name| name != text));
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {}
        }
    }
}
