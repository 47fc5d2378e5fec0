//! What is known of the shell's state at one point of a line.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use super::{Reader, words::Word};

/// More working folders than this are not followed.
const FOLDERS: usize = 16;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Scope {
    /// Each folder that the shell may be in. After `test -d a && cd a` there are two.
    pub(super) folders: BTreeSet<PathBuf>,
    /// The variables that the line itself has set.
    pub(super) variables: BTreeMap<String, Word>,
}

impl Scope {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self { folders: [folder.to_owned()].into(), ..Self::default() }
    }

    /// The working folder, if there can be only one.
    pub(super) fn folder(&self) -> Option<&Path> {
        self.folders.first().filter(|_| self.folders.len() == 1).map(PathBuf::as_path)
    }
}

impl Reader {
    /// Goes on from a point that the shell may also have reached with the `other` scope.
    pub(super) fn merge(&mut self, other: &Scope) {
        let Scope { folders, variables } = &mut self.scope;
        folders.extend(other.folders.iter().cloned());
        while folders.len() > FOLDERS {
            folders.pop_last();
            self.reading.opaque = true;
        }
        // A variable that only one way sets may still have its value from the environment.
        let names: BTreeSet<_> = variables.keys().chain(other.variables.keys()).cloned().collect();
        for name in names {
            if variables.get(&name) != other.variables.get(&name) {
                variables.insert(name.clone(), Word::unknown(&format!("${name}")));
            }
        }
    }

    /// Reads a part that may or may not run.
    pub(super) fn perhaps<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.scope.clone();
        let result = read(self);
        self.merge(&before);
        result
    }

    /// Reads a part whose changes end with it, as in a subshell.
    pub(super) fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let (before, if_failed) = (self.scope.clone(), self.if_failed.take());
        let result = read(self);
        (self.scope, self.if_failed) = (before, if_failed);
        result
    }

    /// Reads one round of a loop.
    pub(super) fn round(&mut self, read: impl FnOnce(&mut Self)) {
        self.perhaps(read);
        // They stay, since `break 2` also ends a round of the loop around this one.
        for scope in self.jumps.clone() {
            self.merge(&scope);
        }
    }

    /// Reads a loop that runs any number of times, until another round would show nothing new.
    pub(super) fn repeatedly(&mut self, read: impl Fn(&mut Self)) {
        for _ in 0..3 {
            let before = self.scope.clone();
            self.round(&read);
            if self.scope == before {
                return;
            }
        }
        self.reading.opaque = true;
    }
}
