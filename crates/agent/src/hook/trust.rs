//! Codex and Gemini CLI pass over a project's hooks, without a word, until the user has trusted them.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Runtime, codex::Codex, settings};

/// Whether the runtime runs the project's hook before each call.
pub(super) async fn is_given(runtime: Runtime, project: &Path) -> Result<bool> {
    match runtime {
        // It does not start in a folder that the user refuses to trust.
        Runtime::Claude => Ok(true),
        Runtime::Codex => {
            let mut codex = Codex::start().await?;
            let hooks = codex.hooks(project).await;
            codex.stop().await;
            Ok(hooks?.iter().any(|hook| hook.event_name == "preToolUse" && hook.runs()))
        }
        Runtime::Gemini => gemini_trusts(project),
    }
}

/// Records, in the user's own settings, that they trust the project and govledger's hooks in it.
pub async fn give(runtime: Runtime, project: &Path) -> Result<()> {
    let name = project.to_string_lossy().into_owned();
    match runtime {
        Runtime::Claude => {}
        Runtime::Codex => {
            let mut codex = Codex::start().await?;
            codex.configure("projects", json!({ name: { "trust_level": "trusted" } })).await?;
            for hook in codex.hooks(project).await? {
                let state = json!({ hook.key: { "enabled": true, "trusted_hash": hook.current_hash } });
                codex.configure("hooks.state", state).await?;
            }
            codex.stop().await;
        }
        Runtime::Gemini => {
            let file = gemini_folders_file()?;
            let mut folders = settings::read(&file)?;
            folders.insert(name, "TRUST_FOLDER".into());
            settings::write(&file, &folders.into())?;
        }
    }
    Ok(())
}

fn gemini_folders_file() -> Result<PathBuf> {
    match env::var_os("GEMINI_CLI_TRUSTED_FOLDERS_PATH") {
        Some(file) => Ok(file.into()),
        None => Ok(Runtime::Gemini.user_folder()?.join("trustedFolders.json")),
    }
}

/// Of the entries for the project and the folders above it, the longest decides.
fn gemini_trusts(project: &Path) -> Result<bool> {
    let own = Value::from(settings::read(&Runtime::Gemini.user_folder()?.join("settings.json"))?);
    if own["security"]["folderTrust"]["enabled"] == false {
        return Ok(true);
    }
    let covers = |(folder, level): &(String, Value)| {
        let folder = Path::new(folder).ancestors().nth(usize::from(level == "TRUST_PARENT"));
        folder.and_then(|folder| folder.canonicalize().ok()).is_some_and(|folder| project.starts_with(folder))
    };
    let entries = settings::read(&gemini_folders_file()?)?.into_iter().filter(covers);
    Ok(entries.max_by_key(|(folder, _)| folder.len()).is_some_and(|(_, level)| level != "DO_NOT_TRUST"))
}
