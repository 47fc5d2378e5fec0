//! What a command prints, where that becomes words of another: in `$(…)`, or through `xargs` and `read`.

use super::{
    Reader,
    options::{Arguments, lists},
    search::Search,
    searchers::lists_files,
    words::Word,
};
use crate::git;

/// With these options, `grep -l` and `rg -l` still print nothing but names.
const NAMING_OPTIONS: &str = "-l -r -R -i -w -E -F -Z -t -g --files --files-with-matches --null --include --exclude \
                              --exclude-dir --type --glob";

#[derive(Clone, Default, PartialEq)]
pub(super) enum Output {
    /// No pipe stands there.
    #[default]
    Nothing,
    Text(String),
    /// Numbers, revisions, or the names of files in folders that have been mentioned. With a search, they are
    /// its findings.
    Names(Option<Search>),
    Unknown,
}

impl Output {
    /// What several commands print in turn.
    pub(super) fn of_all(mut outputs: Vec<Self>) -> Self {
        outputs.pop().filter(|_| outputs.is_empty()).unwrap_or(Self::Unknown)
    }

    /// As the value of a substitution that was `written` so.
    pub(super) fn into_word(self, written: &str) -> Word {
        match self {
            Self::Text(text) => Word::literal(text.trim_end_matches('\n')),
            Self::Names(search) => Word { searches: search.into_iter().collect(), ..Word::name(written) },
            Self::Nothing | Self::Unknown => Word::unknown(written),
        }
    }
}

impl Reader {
    /// `search` is the one that the program itself makes.
    pub(super) fn output_of(&mut self, program: &str, words: &[Word], search: Option<Search>) -> Output {
        let arguments = Arguments::of(words, |name| lists("head tail", program) && name == "-n");
        let only_has = |known| {
            arguments.options.iter().all(|(name, _)| lists(known, name) || name.ends_with(char::is_numeric))
        };
        let operands = Vec::from_iter(arguments.operands.iter().map(|word| word.text.as_str()));
        let names_if = |is_listing| if is_listing { Output::Names(None) } else { Output::Unknown };
        let folder = self.scope.folder();
        let text = |path: Option<&std::path::Path>| {
            path.map_or(Output::Unknown, |path| Output::Text(path.to_string_lossy().into_owned()))
        };
        match (program, operands.as_slice()) {
            ("cat", []) if words.is_empty() => self.input.clone(),
            ("pwd", []) if words.is_empty() => text(folder),
            ("nproc" | "seq", _) => names_if(only_has("")),
            ("sort" | "uniq" | "head" | "tail", []) if only_has("-n -r -u -z -V") => self.some_lines(),
            ("grep", [_]) if only_has("-v -i -E -F -z") => self.some_lines(),
            ("grep" | "rg", _)
                if (arguments.has("-l --files-with-matches") || lists_files(&arguments))
                    && only_has(NAMING_OPTIONS) =>
            {
                Output::Names(search.map(|search| Search { may_write: true, ..search }))
            }
            ("git", ["rev-parse"]) if arguments.has("--show-toplevel") && words.len() == 2 => {
                text(folder.and_then(git::top))
            }
            ("git", ["merge-base", ..] | ["rev-parse", "HEAD"]) => names_if(only_has("--short --abbrev-ref")),
            ("git", ["branch"]) => names_if(arguments.has("--show-current") && words.len() == 2),
            ("find", _) if !words.iter().any(|word| lists("-printf -fprintf -ls -fprint", &word.text)) => {
                Output::Names(Some(self.search_of_find(words)))
            }
            _ => Output::Unknown,
        }
    }

    /// The output of a filter that passes whole lines.
    fn some_lines(&self) -> Output {
        if matches!(self.input, Output::Names(_)) { self.input.clone() } else { Output::Unknown }
    }
}
