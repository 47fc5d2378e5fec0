//! Keeps git's hands off a settings file while it holds the hook.

use std::{fs, io::Write, path::Path};

use anyhow::Result;
use serde_json::Value;

use crate::git;

/// The settings name paths of this machine, and `git stash` would take them away from a running agent.
pub(super) fn keep_out_of_git(project: &Path, file: &Path) -> Result<()> {
    let _ = git_on(project, "update-index --skip-worktree", file);
    let Some(places) = git::output(project, ["rev-parse", "--git-path", "info/exclude", "--show-prefix"])
    else {
        return Ok(());
    };
    let (list, prefix) = places.split_once('\n').unwrap_or_default();
    let (list, line) =
        (project.join(list), format!("/{}{}", prefix.trim_end(), file.strip_prefix(project)?.display()));
    if !fs::read_to_string(&list).unwrap_or_default().lines().any(|listed| listed == line) {
        fs::create_dir_all(list.parent().unwrap_or(project))?;
        writeln!(fs::File::options().create(true).append(true).open(list)?, "\n{line}")?;
    }
    Ok(())
}

/// Lets git see the file again, which now holds these settings.
pub(super) fn give_back(project: &Path, file: &Path, settings: &Value) -> Result<()> {
    // These fail for a file that git does not track. One that says the same again gets its layout back.
    let _ = git_on(project, "update-index --no-skip-worktree", file);
    let tracked = git::output(project, ["show", &format!(":./{}", file.strip_prefix(project)?.display())]);
    if tracked
        .is_some_and(|text| serde_json::from_str(&text).is_ok_and(|tracked: Value| tracked == *settings))
    {
        let _ = git_on(project, "restore", file);
    }
    Ok(())
}

/// Whether git tracks the file.
pub fn is_committed(project: &Path, file: &Path) -> bool {
    git_on(project, "ls-files --error-unmatch", file).is_some()
}

/// Whether git sees the file as new or changed.
pub(super) fn can_be_stashed(project: &Path, file: &Path) -> bool {
    git_on(project, "status --porcelain --untracked-files=all", file).is_some_and(|status| !status.is_empty())
}

fn git_on(project: &Path, command: &str, file: &Path) -> Option<String> {
    git::output(project, command.split(' ').chain(["--", file.to_str()?]))
}
