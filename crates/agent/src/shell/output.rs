//! What a command prints, where that becomes words of another: in `$(…)`, or through `xargs` and `read`.

use super::{
    Reader,
    operands::find_roots,
    options::{Arguments, lists},
    search::Search,
    words::Word,
};

#[derive(Clone, Default, PartialEq)]
pub(super) enum Output {
    /// No pipe or file stands there.
    #[default]
    Nothing,
    Text(String),
    /// Numbers, revisions, or the names of files in folders that have been mentioned. With a search, they may be
    /// hidden files that it finds.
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
    pub(super) fn output_of(&mut self, program: &str, words: &[Word]) -> Output {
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
                if arguments.has("-l -L --files-with-matches")
                    || words.iter().any(|it| it.text == "--files") =>
            {
                // Their own search has mentioned the secret files that it meets.
                names_if(only_has(
                    "-l -L -r -R -i -w -E -F -Z -t -g --files --files-with-matches --null --include --exclude --exclude-dir --type --glob",
                ))
            }
            ("git", ["rev-parse"]) if arguments.has("--show-toplevel") && words.len() == 2 => {
                text(folder.and_then(|folder| folder.ancestors().find(|it| it.join(".git").exists())))
            }
            ("git", ["ls-files", ..]) => names_if(only_has("-z -m --modified --cached")),
            ("git", ["diff", ..]) if arguments.has("--name-only") => {
                names_if(only_has("-z --name-only --cached --staged --diff-filter --relative"))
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

    /// At least what `find` finds: only `-name` and `-not -path` are followed, and only where nothing undoes them.
    pub(super) fn search_of_find(&mut self, words: &[Word]) -> Search {
        let mut roots = find_roots(words);
        roots.extend(roots.is_empty().then(|| Word::literal(".")));
        let texts =
            Vec::from_iter(words.iter().map(|word| word.text.as_str()).filter(|it| !lists("( )", it)));
        let (mut only, mut except, mut is_narrowed) = (Vec::new(), Vec::new(), true);
        let alternatives = Vec::from_iter(texts.split(|text| lists("-o -or ,", text)));
        for tests in &alternatives {
            let count = only.len();
            for (index, pair) in tests.windows(2).enumerate() {
                match (index > 0 && lists("! -not", tests[index - 1]), pair) {
                    (false, ["-name" | "-iname", name]) => only.push((*name).to_owned()),
                    (true, ["-name" | "-path", name]) if alternatives.len() == 1 => {
                        except.push(
                            name.trim_start_matches("*/")
                                .trim_start_matches("./")
                                .trim_end_matches("/*")
                                .to_owned(),
                        );
                    }
                    _ => {}
                }
            }
            is_narrowed &= only.len() > count;
        }
        let negates_a_group =
            words.windows(2).any(|it| lists("! -not", &it[0].text) && lists("( ! -not", &it[1].text));
        only.retain(|_| is_narrowed && !negates_a_group);
        except.retain(|_| !negates_a_group);
        let roots = roots.iter().flat_map(|root| self.paths(root)).collect();
        Search { roots, only, except, may_write: true, ..Search::default() }
    }
}
