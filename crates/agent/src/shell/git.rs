//! What git's arguments mean, where their spelling hides it from a rule.

use super::{
    Reader,
    options::{Arguments, lists},
    output::Output,
    search::{Links, Search, TRACKED},
    words::{Certainty, Word, spelled},
};

/// Rules that stop a command ignore letter case, so they cannot tell these from their harmless twins.
const LONG_FORMS: [(&str, &str, &str); 4] = [
    ("switch", "-C", "--force-create"),
    ("checkout", "-B", "--force"),
    ("branch", "-C", "--force"),
    ("grep", "-O", "--open-files-in-pager"),
];
/// With these, git says which files differ, and not how.
const SUMMARIES: &str = "--stat --shortstat --numstat --name-only --name-status -s --no-patch --quiet";
const PATCHES: &str = "-p -u --patch -U --unified --word-diff";

impl Reader {
    /// Mentions the command in plainer words, and records the files that it takes in or shows. If it prints their
    /// names, it gives those.
    pub(super) fn git_subcommand(&mut self, words: &[Word]) -> Option<Output> {
        let (subcommand, rest) = words.split_first()?;
        let subcommand = subcommand.text.as_str();
        self.mention_with_options_apart(words);
        let valued = match subcommand {
            "checkout" => "-b -B --orphan",
            "switch" => "-c",
            "grep" => "-e -f -A -B -C -m",
            "log" | "show" | "diff" => "-n -S -G --grep --author --since --until --max-count",
            _ => "-m --message",
        };
        let arguments = Arguments::of(rest, |name| lists(valued, name));
        let has = |names| arguments.options.iter().any(|(name, _)| lists(names, name));
        let only_has = |names| arguments.options.iter().all(|(name, _)| lists(names, name));
        for (_, _, long) in LONG_FORMS.iter().filter(|it| it.0 == subcommand && has(it.1)) {
            self.reading.add_mention(format!("git {subcommand} {long}"));
        }
        let (untracked, operands) = ("--others --exclude-standard", &arguments.operands[..]);
        let (search, is_read, prints_names) = match subcommand {
            "checkout" if self.checks_out_files(rest, &arguments) => {
                self.reading.add_mention(format!("git restore {}", spelled(operands)));
                return None;
            }
            "add" if !has("-u --update") => (self.listed(untracked, operands, ":/"), true, false),
            "stash" if operands.first().is_some_and(|it| it.text == "show") && has(PATCHES) => {
                (self.changed("stash show", &rest[1..], valued), true, false)
            }
            "stash" if arguments.has("-u --include-untracked") => {
                (self.listed(untracked, &[], ":/"), true, false)
            }
            "ls-files" => {
                (self.listed("--cached", operands, "."), false, only_has("-z -m --modified --cached"))
            }
            "grep" => {
                let paths =
                    self.paths_of_grep(rest, &operands[operands.len().min(usize::from(!has("-e -f")))..]);
                let prints_names = has("-l --name-only") && only_has("-l --name-only -z -e -i -w -E -F");
                (self.listed("--cached", &paths, "."), true, prints_names)
            }
            // `REVISION:FILE` names its file.
            "show" if operands.iter().any(|it| it.text.find(':').is_some_and(|at| at > 0)) => return None,
            "diff" | "show" | "log" => {
                let is_read = has(PATCHES) || (subcommand != "log" && !has(SUMMARIES));
                let prints_names = subcommand == "diff"
                    && has("--name-only")
                    && only_has("-z --name-only --cached --staged --diff-filter --relative");
                (self.changed(subcommand, rest, valued), is_read, prints_names)
            }
            _ => return None,
        };
        if is_read {
            self.reading.add_search(search.clone());
        }
        prints_names.then_some(Output::Names(Some(Search {
            links: Links::Opened,
            may_write: true,
            ..search
        })))
    }

    /// The files that `git ls-files` lists with these options, for these paths or else for the default.
    fn listed(&self, options: &str, paths: &[Word], default: &str) -> Search {
        let paths =
            texts(paths).filter(|paths| !paths.is_empty()).unwrap_or_else(|| vec![default.to_owned()]);
        self.search_by_git(&format!("ls-files -z --full-name {options} --"), paths)
    }

    /// At least the files that a command such as `git diff` shows. The hook runs this before the line is allowed, so
    /// it passes on no option but those that only choose commits.
    fn changed(&self, subcommand: &str, words: &[Word], valued: &str) -> Search {
        let (before, paths) =
            words.split_at(words.iter().position(|it| it.text == "--").unwrap_or(words.len()));
        let arguments = Arguments::of(before, |name| lists(valued, name));
        let Some(operands) = texts(&[&arguments.operands, paths].concat()) else {
            return self.search_by_git(TRACKED, Vec::new());
        };
        let is_count = |text: &str| text.parse::<u32>().is_ok();
        let mut options =
            vec!["--name-only -z --no-renames --no-relative --no-ext-diff --no-textconv".to_owned()];
        options.extend((subcommand != "stash show").then(|| "--format=".to_owned()));
        for (index, word) in before.iter().enumerate().filter(|(_, word)| word.is_literal()) {
            let is_value = index > 0 && lists(valued, &before[index - 1].text);
            let chooses = lists("--cached --staged --all --merge-base", &word.text);
            options.extend((chooses && !is_value).then(|| word.text.clone()));
        }
        // With another filter, the first commits would be others.
        let is_plain = arguments.options.iter().all(|(name, _)| {
            lists(PATCHES, name) || lists("-n --oneline --stat", name) || is_count(&name[1..])
        });
        let counts = before.iter().filter_map(|word| word.text.strip_prefix('-'));
        let counts = counts.chain(arguments.values("-n").map(|word| word.text.as_str()));
        let count = counts.filter_map(|text| text.parse::<u32>().ok()).max();
        options.extend(count.filter(|_| is_plain && subcommand != "diff").map(|count| format!("-{count}")));
        self.search_by_git(&format!("{subcommand} {}", options.join(" ")), operands)
    }

    fn search_by_git(&self, command: &str, operands: Vec<String>) -> Search {
        let arguments = command.split(' ').map(ToOwned::to_owned).chain(operands).collect();
        Search {
            roots: self.scope.folders.iter().cloned().collect(),
            listed_by_git: Some(arguments),
            ..Search::default()
        }
    }

    /// Those operands that are no revisions.
    fn paths_of_grep(&mut self, words: &[Word], operands: &[Word]) -> Vec<Word> {
        match words.iter().position(|word| word.text == "--") {
            Some(end) => operands[operands.len().saturating_sub(words.len() - end - 1)..].to_vec(),
            None => operands.iter().filter(|word| self.is_git_path(word)).cloned().collect(),
        }
    }

    fn is_git_path(&mut self, word: &Word) -> bool {
        word.text.contains(['*', '?', '['])
            || word.text.starts_with(':')
            || self.paths(word).iter().any(|path| path.symlink_metadata().is_ok())
    }

    /// Whether it discards changes to files, and does not just go to a branch.
    fn checks_out_files(&mut self, words: &[Word], arguments: &Arguments) -> bool {
        words.iter().any(|word| word.text == "--" || word.certainty != Certainty::Exact)
            || arguments
                .options
                .iter()
                .any(|(name, _)| !lists("-b -q -t --quiet --track --no-track --detach", name))
            || arguments.operands.len() > 1
            || (!arguments.has("-b") && arguments.operands.iter().any(|word| self.is_git_path(word)))
    }

    /// So that a rule on `git push* -f*` also stops `git push -uf`.
    fn mention_with_options_apart(&mut self, arguments: &[Word]) {
        let apart = |word: &Word| match word.text.strip_prefix('-') {
            Some(letters)
                if letters.len() > 1 && letters.chars().all(|letter| letter.is_ascii_alphabetic()) =>
            {
                letters.chars().map(|letter| Word::literal(&format!("-{letter}"))).collect()
            }
            _ => vec![word.clone()],
        };
        let words = Vec::from_iter(arguments.iter().flat_map(apart));
        if words.len() > arguments.len() {
            self.reading.add_mention(format!("git {}", spelled(&words)));
        }
    }
}

/// The words as git gets them, if that is known. It reads a glob as the shell does, and finds no less.
fn texts(words: &[Word]) -> Option<Vec<String>> {
    words.iter().map(|word| (word.certainty == Certainty::Exact).then(|| word.text.clone())).collect()
}
