//! The files that a word reaches: by its name, or by a glob.

use std::{
    collections::VecDeque,
    fs,
    path::{Component, Path, PathBuf},
};

use glob::{MatchOptions, Pattern};

use super::{
    Reader,
    options::lists,
    words::{Certainty, Word},
};
use crate::resource::{self, without_dots};

/// No system opens a longer path.
const PATH_BYTES: usize = 4_096;
/// How many entries of folders a glob looks at.
const ENTRIES: usize = 20_000;
const DEVICES: &str = "/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/fd/63 -";

/// What a program does with a file that it is given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// It may read all below a folder. A plain word that names no file is taken for text.
    Read,
    /// It may create the file.
    Write,
    /// It may put another file in its place, even a device's.
    Replace,
    /// It reads no file below a folder.
    List,
    /// It opens no file, so one that is no folder counts as the folder that holds it.
    Look,
    /// It is the program. Where its link leads says nothing: `.venv/bin/python` is a link to the system's.
    Run,
}

impl Reader {
    /// Mentions whatever an argument may name.
    pub(super) fn mention(&mut self, word: &Word, access: Access) {
        word.searches.iter().for_each(|search| self.reading.add_search(search.clone()));
        self.reading.opaque |= match word.certainty {
            Certainty::Exact => false,
            Certainty::Name => word.known.split('/').any(|part| part == ".."),
            Certainty::Unknown => true,
        };
        let text = word.known.as_str();
        if text.is_empty() || text.len() > PATH_BYTES || (lists(DEVICES, text) && access != Access::Replace) {
            return;
        }
        if let Some(url) = text.contains("://").then(|| resource::url(text).ok()).flatten() {
            return self.reading.add_mention(url);
        }
        let is_plain = !text.contains(['/', '.']) && !word.is_glob;
        for path in self.paths(word) {
            if !is_plain || access != Access::Read || path.symlink_metadata().is_ok() {
                self.mention_path(&path, access);
            }
        }
        // As in `of=FILE`, `HEAD:FILE` and `@FILE`.
        let inner = text.rsplit_once(['=', ':', '@']).filter(|_| !text.contains(char::is_whitespace));
        if let Some((_, inner)) = inner.filter(|_| !matches!(access, Access::Run | Access::Look)) {
            let home = self.variable("HOME", "~").known;
            let inner = inner.strip_prefix("~/").map_or(inner.to_owned(), |rest| format!("{home}/{rest}"));
            self.mention(&Word::literal(&inner), Access::Read);
        }
    }

    fn mention_path(&mut self, path: &Path, access: Access) {
        if access == Access::Look {
            return self.mention_path(path.parent().filter(|_| !path.is_dir()).unwrap_or(path), Access::List);
        }
        let typed = without_dots(path).to_string_lossy().into_owned();
        let resolved = match access {
            Access::Run if !path.components().any(|part| part == Component::ParentDir) => Ok(typed.clone()),
            _ => resource::path(&path.to_string_lossy(), path),
        };
        self.reading.opaque |= resolved.is_err();
        let resolved = resolved.unwrap_or_else(|_| typed.clone());
        let is_whole_folder = resolved.ends_with('/') && access != Access::List;
        for name in [typed, resolved] {
            let name = name.trim_end_matches('/');
            self.reading
                .add_mention(format!("{name}{}", if is_whole_folder || name.is_empty() { "/" } else { "" }));
        }
    }

    /// The absolute paths that a word stands for, in each folder that the shell may be in.
    pub(super) fn paths(&mut self, word: &Word) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for folder in &self.scope.folders {
            let matches = if word.is_glob { expand(&word.pattern, folder) } else { Some(Vec::new()) };
            self.reading.opaque |= matches.is_none();
            // A glob that matches nothing stays as it is.
            paths.extend(
                matches.filter(|it| !it.is_empty()).unwrap_or_else(|| vec![folder.join(&word.known)]),
            );
        }
        paths
    }
}

/// A glob for one name. `None` for one that the library would read otherwise than a shell does.
fn name_pattern(glob: &str) -> Option<Pattern> {
    let is_foreign = ["[:", "[^", "[="].iter().any(|it| glob.contains(it));
    Pattern::new(glob).ok().filter(|_| !is_foreign)
}

/// The files that a glob matches. `None` if they cannot be known, or are too many.
fn expand(pattern: &str, folder: &Path) -> Option<Vec<PathBuf>> {
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut paths = vec![if pattern.starts_with('/') { PathBuf::from("/") } else { folder.to_owned() }];
    let mut left = ENTRIES;
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        if !part.contains(['*', '?', '[']) {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        // In zsh `**` is any number of folders.
        let is_recursive = part == "**";
        let glob = name_pattern(if is_recursive { "*" } else { part })?;
        let mut folders = VecDeque::from(paths.clone());
        paths.retain(|_| is_recursive);
        while let Some(folder) = folders.pop_front() {
            // Before version 5.2, bash lets `.*` match `..`.
            paths.extend(glob.matches_with("..", options).then(|| folder.join("..")));
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                left = left.checked_sub(1)?;
                if glob.matches_with(&entry.file_name().to_string_lossy(), options) {
                    paths.push(entry.path());
                    folders.extend(
                        entry.file_type().is_ok_and(|it| it.is_dir() && is_recursive).then(|| entry.path()),
                    );
                }
            }
        }
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    Some(paths)
}
