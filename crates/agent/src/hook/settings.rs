//! The settings that make a runtime run the hook, and the files that hold them.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use super::{BLOCK, MARGIN_SECONDS, Runtime, tracking};

/// Variables that settings must not hold: every command of the agent's could print them.
pub(super) const CREDENTIAL_VARIABLES: [&str; 2] = ["GOVLEDGER_TOKEN", "GOVLEDGER_URL"];

/// How a runtime is to run the hook.
pub struct Installation {
    pub runtime: Runtime,
    /// The agent's saved login, and the folder that holds it. A runtime need not pass the environment on.
    pub profile: String,
    pub profile_folder: PathBuf,
    pub wait_seconds: u64,
}

impl Installation {
    /// Puts the hook into these settings, in the place of any earlier one of govledger's. All else stays.
    pub fn merged_into(&self, mut settings: Map<String, Value>) -> Result<Value> {
        let (runtime, command) = (self.runtime, self.command()?);
        let handler = |command: String| {
            let timeout = (self.wait_seconds + 2 * MARGIN_SECONDS) * runtime.ticks_per_second();
            json!({ "type": "command", "command": command, "timeout": timeout })
        };
        // This blocks the call even if the program is gone or killed. Two of the runtimes need the text for that.
        let mut before =
            handler(format!("{command} || sh -c 'echo The call did not run. >&2; exit {BLOCK}'"));
        if runtime == Runtime::Claude {
            before["onFailure"] = "block".into();
            // A skill's inline commands pass no hook.
            settings.insert("disableSkillShellExecution".to_owned(), true.into());
        }
        if let Some(Value::Object(variables)) = settings.get_mut("env") {
            variables.retain(|name, _| !CREDENTIAL_VARIABLES.contains(&name.as_str()));
        }
        let hooks =
            settings.entry("hooks").or_insert(json!({})).as_object_mut().context("`hooks` is no object")?;
        let after = runtime.events_after().iter().map(|event| (*event, handler(command.clone())));
        for (event, handler) in [(runtime.event_before(), before)].into_iter().chain(after) {
            let groups = hooks.entry(event).or_insert(json!([])).as_array_mut();
            let groups = groups.with_context(|| format!("`hooks.{event}` is no list"))?;
            remove_ours(groups);
            groups.push(json!({ "matcher": "*", "hooks": [handler] }));
        }
        Ok(settings.into())
    }

    /// Merges the hook into the project's settings, and gives their file.
    pub fn install(&self, project: &Path) -> Result<PathBuf> {
        let file = self.runtime.settings_file(project);
        let settings =
            self.merged_into(read(&file)?).with_context(|| format!("cannot use `{}`", file.display()))?;
        write(&file, &settings)?;
        tracking::keep_out_of_git(project, &file).context("cannot keep the settings out of git")?;
        Ok(file)
    }

    fn command(&self) -> Result<String> {
        let quoted = |path: &Path| format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"));
        let program = std::env::current_exe().context("cannot find this program's own path")?;
        Ok(format!(
            "GOVLEDGER_CONFIG_DIR={} {} hook --runtime {} --profile={} --wait {}",
            quoted(&std::path::absolute(&self.profile_folder)?),
            quoted(&program),
            self.runtime.program(),
            self.profile,
            self.wait_seconds
        ))
    }
}

/// Takes the hook out of a project's settings, and gives their file. All else stays.
pub fn uninstall(runtime: Runtime, project: &Path) -> Result<PathBuf> {
    let file = runtime.settings_file(project);
    let mut settings = read(&file)?;
    ensure!(has_hook(runtime, project), "`{}` has no hook of govledger's", file.display());
    if let Some(Value::Object(events)) = settings.get_mut("hooks") {
        events.values_mut().filter_map(Value::as_array_mut).for_each(remove_ours);
        events.retain(|_, groups| *groups != json!([]));
    }
    settings.retain(|name, value| name != "hooks" || *value != json!({}));
    let settings = Value::from(settings);
    write(&file, &settings)?;
    tracking::give_back(project, &file, &settings)?;
    Ok(file)
}

fn remove_ours(groups: &mut Vec<Value>) {
    groups.retain_mut(|group| {
        let Some(Value::Array(handlers)) = group.get_mut("hooks") else { return true };
        handlers.retain(|handler| !is_ours(&handler["command"]));
        !handlers.is_empty()
    });
}

/// Whether the project's own settings for a runtime have the hook in any form, or cannot be read.
pub fn has_hook(runtime: Runtime, project: &Path) -> bool {
    fn holds_ours(value: &Value) -> bool {
        let members = value.as_object().into_iter().flat_map(Map::values);
        is_ours(&value["command"]) || members.chain(value.as_array().into_iter().flatten()).any(holds_ours)
    }
    read(&runtime.settings_file(project)).map_or(true, |content| content.get("hooks").is_some_and(holds_ours))
}

/// Govledger's handlers of an event that the runtime waits for, whatever the tool is.
pub(super) fn handlers<'a>(settings: &'a Value, event: &str) -> impl Iterator<Item = &'a Value> {
    let items = |list: &'a Value| list.as_array().into_iter().flatten();
    let is_for_all = |group: &&Value| matches!(group["matcher"].as_str(), None | Some("" | "*" | ".*"));
    let handlers =
        items(&settings["hooks"][event]).filter(is_for_all).flat_map(move |group| items(&group["hooks"]));
    // Any other member may narrow it, as `if` and `async` do.
    let is_known = |(name, value): (&String, &Value)| {
        ["type", "command", "timeout", "onFailure", "name", "description", "statusMessage"]
            .contains(&name.as_str())
            || value == false
    };
    handlers.filter(move |handler| {
        is_ours(&handler["command"])
            && handler["type"] == "command"
            && handler.as_object().into_iter().flatten().all(is_known)
    })
}

/// Whether a handler's command runs govledger's hook.
pub(super) fn is_ours(command: &Value) -> bool {
    let words = Vec::from_iter(command.as_str().unwrap_or_default().split_whitespace());
    let names_profile = words.first().is_some_and(|word| word.starts_with("GOVLEDGER_CONFIG_DIR="));
    let runs_it =
        |pair: &[&str]| names_profile || pair[0].trim_end_matches(['\'', '"']).ends_with("govledger");
    words.windows(2).any(|pair| pair[1] == "hook" && runs_it(pair))
}

/// The members of a JSON file. One that is missing or empty has none.
pub(super) fn read(file: &Path) -> Result<Map<String, Value>> {
    let text = match fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        text => text.with_context(|| format!("cannot read `{}`", file.display()))?,
    };
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Ok(Map::new()),
        text => serde_json::from_str(text)
            .with_context(|| format!("`{}` is not a JSON object without comments", file.display())),
    }
}

/// A link stays a link, and a full disk leaves the old file whole.
pub(super) fn write(file: &Path, content: &Value) -> Result<()> {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let replace = || -> Result<()> {
        let folder = file.parent().unwrap_or(&file);
        fs::create_dir_all(folder)?;
        let mut copy = NamedTempFile::new_in(folder)?;
        writeln!(copy, "{content:#}")?;
        if let Ok(old) = fs::metadata(&file) {
            copy.as_file().set_permissions(old.permissions())?;
        }
        copy.as_file().sync_all()?;
        Ok(copy.persist(&file).map(drop)?)
    };
    replace().with_context(|| format!("cannot write `{}`", file.display()))
}
