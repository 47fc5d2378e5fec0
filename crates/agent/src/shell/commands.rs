//! One simple command, and the builtins that change the folder or a variable.

use std::path::PathBuf;

use brush_parser::ast::{Assignment, AssignmentName, AssignmentValue};

use super::{
    Reader,
    files::Access,
    output::Output,
    words::{Certainty, Word, spelled},
};
use crate::resource::without_dots;

/// Builtins that keep code for later, or change how the rest of the line is read.
const UNFOLLOWED: [&str; 13] = [
    "alias",
    "trap",
    "shopt",
    "setopt",
    "enable",
    "hash",
    "bind",
    "let",
    "mapfile",
    "readarray",
    "getopts",
    "popd",
    "unset",
];

impl Reader {
    /// Records a command, and all that it runs and names. Gives what it prints.
    pub(super) fn run(&mut self, words: &[Word]) -> Output {
        let Some((program, arguments)) = words.split_first() else { return Output::Unknown };
        if !program.is_literal() {
            self.reading.add_unreadable(&spelled(words));
            arguments.iter().for_each(|word| self.mention(word, Access::Read));
            return Output::Unknown;
        }
        self.reading.add_command(spelled(words));
        let name = program.text.rsplit('/').next().unwrap_or_default();
        if name != program.text {
            // As a mention, a rule on `git push` stops `/usr/bin/git push`, and one on `git` permits no `bin/git`.
            if self.may_be_installed(program) {
                self.reading.add_mention(spelled(&[&[Word::literal(name)], arguments].concat()));
            }
            self.mention(program, Access::Run);
        }
        let git_names = (name == "git").then(|| self.git_subcommand(arguments)).flatten();
        match program.text.as_str() {
            "cd" | "pushd" => self.change_folder(arguments),
            "export" | "declare" | "typeset" | "local" | "readonly" => self.declare(arguments),
            "read" => self.read_variables(arguments),
            "break" | "continue" => self.jumps.push(self.scope.clone()),
            builtin if UNFOLLOWED.contains(&builtin) => self.reading.opaque = true,
            _ => {
                if let Some(output) = self.wrapped(&program.text, name, arguments) {
                    return output;
                }
                let search = self.operands(name, arguments);
                return git_names.unwrap_or_else(|| self.output_of(&program.text, arguments, search));
            }
        }
        Output::Unknown
    }

    /// Whether a program that is named by its path may be a well-known one, and not a script of the project's.
    fn may_be_installed(&mut self, program: &Word) -> bool {
        let is_in_bin = |path: &PathBuf| {
            without_dots(path).parent().is_some_and(|it| it.to_string_lossy().ends_with("bin"))
        };
        program.text.starts_with('/') || self.paths(program).iter().any(is_in_bin)
    }

    fn change_folder(&mut self, arguments: &[Word]) {
        match arguments {
            [] => {
                let home = self.variable("HOME", "~");
                self.enter(&home);
            }
            [folder] if !folder.text.starts_with(['-', '+']) => self.enter(folder),
            _ => self.reading.opaque = true,
        }
    }

    /// Makes a folder the working one.
    pub(super) fn enter(&mut self, folder: &Word) {
        self.mention(folder, Access::List);
        if folder.certainty != Certainty::Exact || self.scope.variables.contains_key("CDPATH") {
            self.reading.opaque = true;
            return;
        }
        let (before, paths) = (self.scope.clone(), self.paths(folder));
        self.scope.folders = paths.iter().map(|path| without_dots(path)).collect();
        self.scope.variables.remove("PWD");
        // An earlier command may take the folder away.
        if self.steps > 1 || !paths.iter().all(|path| path.is_dir()) {
            self.if_failed = Some(before);
        }
    }

    pub(super) fn assignment(&mut self, assignment: &Assignment, is_exported: bool) {
        let mut value = Word::unknown("(…)");
        match &assignment.value {
            AssignmentValue::Scalar(word) => value = self.word(&word.value),
            AssignmentValue::Array(items) => {
                for (index, item) in items {
                    index.iter().for_each(|index| self.arithmetic(&index.value));
                    self.word(&item.value);
                }
            }
        }
        let name = match &assignment.name {
            AssignmentName::VariableName(name) => name,
            AssignmentName::ArrayElementName(name, index) => {
                self.arithmetic(index);
                value.certainty = Certainty::Unknown;
                name
            }
        };
        if assignment.append || value.is_glob {
            value.certainty = Certainty::Unknown;
        }
        self.assign(name, value, is_exported);
    }

    /// A variable that programs may read, such as `PATH` or `GIT_DIR`, changes what they do. So setting one is a
    /// command of its own, `NAME=value`, and the policy decides it.
    pub(super) fn assign(&mut self, name: &str, value: Word, is_exported: bool) {
        let is_private = name.contains(|letter: char| letter.is_lowercase())
            && !["path", "cdpath", "fpath"].contains(&name)
            && !name.ends_with("_proxy")
            && !name.starts_with("npm_");
        if is_exported || !is_private {
            self.reading.add_command(format!("{name}={}", spelled(std::slice::from_ref(&value))));
            self.mention(&value, Access::List);
        }
        self.scope.variables.insert(name.to_owned(), value);
    }

    /// If the word is `NAME=value`, exports that.
    pub(super) fn export(&mut self, word: &Word) -> bool {
        let name = word.text.split_once('=').map(|(name, _)| name).filter(|name| is_variable(name));
        name.map(|name| self.assign(name, word.after(name.len() + 1), true)).is_some()
    }

    fn declare(&mut self, arguments: &[Word]) {
        // Without arguments these print every variable, and their options can make one variable stand for another.
        let unread = arguments.iter().filter(|word| !self.export(word)).count();
        self.reading.opaque |= unread > 0 || arguments.is_empty();
    }

    fn read_variables(&mut self, arguments: &[Word]) {
        let names: Vec<_> = arguments.iter().filter(|word| word.text != "-r").collect();
        self.reading.opaque |= !names.iter().all(|word| is_variable(&word.text));
        for name in names.iter().filter(|word| is_variable(&word.text)) {
            let written = format!("${}", name.text);
            let value = match &self.input {
                input @ Output::Names(_) if names.len() == 1 => input.clone().into_word(&written),
                _ => Word::unknown(&written),
            };
            self.assign(&name.text, value, false);
        }
    }
}

fn is_variable(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
