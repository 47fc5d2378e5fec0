//! What git's arguments mean, where their spelling hides it from a rule.

use super::{
    Reader,
    options::{Arguments, lists},
    search::{Links, Search},
    words::{Certainty, Word, spelled},
};

/// Rules that stop a command ignore letter case, so they cannot tell these from their harmless twins.
const LONG_FORMS: [(&str, &str, &str); 4] = [
    ("switch", "-C", "--force-create"),
    ("checkout", "-B", "--force"),
    ("branch", "-C", "--force"),
    ("grep", "-O", "--open-files-in-pager"),
];

impl Reader {
    /// Mentions the command in plainer words, and records the files that it takes in.
    pub(super) fn git_subcommand(&mut self, words: &[Word]) {
        let Some((subcommand, rest)) = words.split_first() else { return };
        let subcommand = subcommand.text.as_str();
        self.mention_with_options_apart(words);
        let valued = match subcommand {
            "checkout" => "-b -B --orphan",
            "switch" => "-c",
            "grep" => "-e",
            _ => "-m --message",
        };
        let arguments = Arguments::of(rest, |name| lists(valued, name));
        for (_, _, long) in LONG_FORMS.iter().filter(|it| it.0 == subcommand && arguments.has(it.1)) {
            self.reading.add_mention(format!("git {subcommand} {long}"));
        }
        let untracked = "--others --exclude-standard";
        let search = match subcommand {
            "checkout" if self.checks_out_files(rest, &arguments) => {
                return self.reading.add_mention(format!("git restore {}", spelled(&arguments.operands)));
            }
            "add" if !arguments.has("-u --update") => {
                self.listed_by_git(untracked, &arguments.operands, ":/")
            }
            "stash" if arguments.has("-u --include-untracked") => self.listed_by_git(untracked, &[], ":/"),
            _ => return,
        };
        self.reading.add_search(Search { links: Links::Skipped, ..search });
    }

    /// The files that `git ls-files` lists with these options, for these paths or else for the default.
    pub(super) fn listed_by_git(&self, options: &str, paths: &[Word], default: &str) -> Search {
        let mut arguments = Vec::from_iter(options.split(' ').chain(["--"]).map(ToOwned::to_owned));
        match !paths.is_empty() && paths.iter().all(|path| path.certainty == Certainty::Exact) {
            true => arguments.extend(paths.iter().map(|path| path.text.clone())),
            false => arguments.push(default.to_owned()),
        }
        let roots = self.scope.folders.iter().cloned().collect();
        Search { roots, listed_by_git: Some(arguments), links: Links::Opened, ..Search::default() }
    }

    /// Whether it discards changes to files, and does not just go to a branch.
    fn checks_out_files(&mut self, words: &[Word], arguments: &Arguments) -> bool {
        let is_path = |word: &Word| {
            word.text.contains(['*', '?', '[', ':'])
                || self.paths(word).iter().any(|path| path.symlink_metadata().is_ok())
        };
        words.iter().any(|word| word.text == "--" || word.certainty != Certainty::Exact)
            || arguments
                .options
                .iter()
                .any(|(name, _)| !lists("-b -q -t --quiet --track --no-track --detach", name))
            || arguments.operands.len() > 1
            || (!arguments.has("-b") && arguments.operands.iter().any(is_path))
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
