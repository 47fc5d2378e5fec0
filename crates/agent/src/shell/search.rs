//! The files that a command reaches without naming them, as a recursive search does.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use ignore::{WalkBuilder, overrides::OverrideBuilder, types::TypesBuilder};

use super::options::lists;
use crate::git;

/// Folders that tools fill. They are large, and their keys are samples.
const GENERATED: &str =
    "node_modules target .venv venv __pycache__ .mypy_cache .pytest_cache .ruff_cache .next";
pub(super) const TRACKED: &str = "ls-files -z --full-name :/";

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Search {
    pub(crate) roots: Vec<PathBuf>,
    /// If git chooses the files: the arguments with which it lists their names from the repository's top,
    /// each before a NUL. If that fails, all that it tracks count.
    pub(crate) listed_by_git: Option<Vec<String>>,
    /// As ripgrep's `--glob`: one with `!` leaves files out, the last that matches wins, and they override what it
    /// would skip.
    pub(crate) globs: Vec<String>,
    /// Ripgrep's names for types of files, if it takes only those.
    pub(crate) types: Vec<String>,
    pub(crate) skips_ignored: bool,
    pub(crate) skips_hidden: bool,
    pub(crate) links: Links,
    /// What it finds may be changed.
    pub(crate) may_write: bool,
}

/// What it does with a symbolic link that it finds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Links {
    #[default]
    Skipped,
    /// It opens one to a file, and enters none to a folder.
    Opened,
    Followed,
}

impl Search {
    /// Each file as it is found, and where it really is. It gives up at the deadline.
    pub(crate) fn files(&self, deadline: Instant) -> impl Iterator<Item = PathBuf> {
        self.roots.iter().filter(|root| root.is_dir()).flat_map(move |root| {
            let real_root = root.canonicalize().unwrap_or_else(|_| root.clone());
            self.files_below(root, deadline).flat_map(move |file| {
                let real = match self.links {
                    Links::Skipped => file.strip_prefix(root).ok().map(|rest| real_root.join(rest)),
                    Links::Opened | Links::Followed => file.canonicalize().ok(),
                };
                real.filter(|real| *real != file).into_iter().chain([file])
            })
        })
    }

    fn files_below<'a>(
        &'a self,
        root: &'a Path,
        deadline: Instant,
    ) -> Box<dyn Iterator<Item = PathBuf> + 'a> {
        if let Some(arguments) = &self.listed_by_git {
            let listed = git::output(root, arguments).or_else(|| git::output(root, TRACKED.split(' ')));
            let (listed, real) = (listed.unwrap_or_default(), root.canonicalize().unwrap_or_default());
            let top = git::top(&real).unwrap_or(root);
            let files = listed.split_terminator('\0').map(|file| top.join(file));
            return Box::new(Vec::from_iter(files).into_iter());
        }
        let entries = self.walk(root, deadline).build().flatten().filter(|entry| {
            entry.file_type().is_some_and(|kind| !kind.is_dir())
                && (self.links != Links::Skipped || !entry.path_is_symlink())
        });
        Box::new(entries.map(ignore::DirEntry::into_path))
    }

    /// A filter that cannot be read is left out, so that more is found.
    fn walk(&self, root: &Path, deadline: Instant) -> WalkBuilder {
        let (mut walk, may_write) = (WalkBuilder::new(root), self.may_write);
        walk.standard_filters(self.skips_ignored).hidden(self.skips_hidden);
        walk.follow_links(self.links == Links::Followed).filter_entry(move |entry| {
            let name = entry.file_name().to_string_lossy();
            !lists(GENERATED, &name) && (may_write || name != ".git") && Instant::now() < deadline
        });
        let mut globs = OverrideBuilder::new(root);
        let add = |glob: &String| globs.case_insensitive(!glob.starts_with('!'))?.add(glob).map(drop);
        if let Ok(globs) = self.globs.iter().try_for_each(add).and_then(|()| globs.build()) {
            walk.overrides(globs);
        }
        if !self.types.is_empty() {
            let mut types = TypesBuilder::new();
            types.add_defaults();
            self.types.iter().for_each(|name| _ = types.select(name));
            types.build().into_iter().for_each(|types| _ = walk.types(types));
        }
        walk
    }
}
