//! What a recursive search reads without naming it.
//!
//! A rule on a name, such as `.env`, does not stop a search of the folder that holds such a file. So the search is
//! followed here, and the files that look as if a policy might guard them are mentioned. The policy still decides.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use ignore::{WalkBuilder, overrides::OverrideBuilder, types::TypesBuilder};

use super::options::lists;

/// How many files are looked at below each folder, beyond its first two levels.
const FILES: usize = 20_000;
/// Folders that tools fill. They are large, and hold nobody's secrets.
const GENERATED: &str =
    ".git node_modules target .venv venv __pycache__ .mypy_cache .pytest_cache .ruff_cache .next";
/// How the names of files that usually hold secrets begin or end.
const SECRET_STARTS: [&str; 8] =
    [".env", "id_", ".netrc", ".npmrc", ".pypirc", ".pgpass", "credentials", "secrets."];
const SECRET_ENDS: [&str; 8] = [".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".tfstate", "root-token"];

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Search {
    pub(crate) roots: Vec<PathBuf>,
    /// Globs for the files that it takes, if it does not take all. As in ripgrep, they override what it would skip.
    pub(crate) only: Vec<String>,
    pub(crate) except: Vec<String>,
    /// Ripgrep's names for types of files, if it takes only those.
    pub(crate) types: Vec<String>,
    pub(crate) skips_ignored: bool,
    pub(crate) skips_hidden: bool,
    /// What it finds may be changed, so hidden files count as guarded too: settings lie there.
    pub(crate) may_write: bool,
}

impl Search {
    pub(crate) fn guarded_files(&self) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        for root in self.roots.iter().filter(|root| root.is_dir()) {
            // A deep folder must not use up the limit before the top is seen.
            for depth in [Some(2), None] {
                let entries = self.walk(root).max_depth(depth).build().flatten().take(FILES);
                let files = entries.filter(|it| it.file_type().is_some_and(|kind| !kind.is_dir()));
                found.extend(
                    files.map(ignore::DirEntry::into_path).filter(|file| self.is_guarded(root, file)),
                );
            }
        }
        found
    }

    /// A filter that cannot be read is left out, so that more is found.
    fn walk(&self, root: &Path) -> WalkBuilder {
        let mut walk = WalkBuilder::new(root);
        walk.standard_filters(self.skips_ignored).hidden(self.skips_hidden);
        walk.filter_entry(|entry| !lists(GENERATED, &entry.file_name().to_string_lossy()));
        let globs = || {
            let mut globs = OverrideBuilder::new(root);
            self.only.iter().try_for_each(|glob| globs.case_insensitive(true)?.add(glob).map(drop))?;
            self.except
                .iter()
                .try_for_each(|glob| globs.case_insensitive(false)?.add(&format!("!{glob}")).map(drop))?;
            globs.build()
        };
        if let Ok(globs) = globs() {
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

    fn is_guarded(&self, root: &Path, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let mut parts = file.strip_prefix(root).unwrap_or(file).iter();
        SECRET_STARTS.iter().any(|start| name.starts_with(start))
            || SECRET_ENDS.iter().any(|end| name.ends_with(end))
            || (self.may_write && parts.any(|part| part.as_encoded_bytes().starts_with(b".")))
    }
}
