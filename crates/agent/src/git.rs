//! Asks git about a folder.

use std::{
    ffi::OsStr,
    path::Path,
    process::{Command, Stdio},
};

/// The top folder of the repository that holds this one.
pub(crate) fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// What git prints. `None` if it fails, as outside a repository.
pub(crate) fn output(folder: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Option<String> {
    let mut git = Command::new("git");
    // The repository's settings could name a program as its monitor.
    git.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(folder).stdin(Stdio::null());
    let ended = git.output().ok().filter(|ended| ended.status.success())?;
    Some(String::from_utf8_lossy(&ended.stdout).into_owned())
}
