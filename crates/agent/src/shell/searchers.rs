//! The programs that go through folders, and how each chooses its files.

use super::{
    Reader,
    files::Access,
    options::{Arguments, lists},
    output::Output,
    search::{Links, Search},
    words::Word,
};

/// Programs that show nothing of what is in a file.
const NOT_READING: &str = "ls wc stat du file realpath readlink";
/// Programs that change no file.
const ONLY_READING: &str =
    "cat head tail nl tac od grep egrep fgrep rg diff cmp cut jq md5sum sha256sum shasum";

/// A word that may name the findings of a search, as this program uses it.
pub(super) fn as_used_by(program: &str, word: &Word) -> Word {
    let mut word = word.clone();
    word.searches.retain(|_| !lists(NOT_READING, program));
    word.searches.iter_mut().for_each(|search| search.may_write = !lists(ONLY_READING, program));
    word
}

impl Reader {
    /// Records what a program reaches below the folders that it is given, and gives that search.
    pub(super) fn searched(&mut self, program: &str, arguments: &Arguments) -> Option<Search> {
        let followed_if = |options| if arguments.has(options) { Links::Followed } else { Links::Skipped };
        let mut roots = &arguments.operands[..];
        let mut search = match program {
            "grep" | "egrep" | "fgrep"
                if arguments.has("-r -R -d --recursive --dereference-recursive --directories") =>
            {
                let links = followed_if("-R --dereference-recursive");
                Search { globs: globs_of_grep(arguments), links, ..Search::default() }
            }
            "diff" => Search { links: Links::Followed, ..Search::default() },
            "cp" | "mv" => {
                if !arguments.has("-t --target-directory") {
                    roots = roots.split_last().filter(|(_, sources)| !sources.is_empty())?.1;
                }
                Search {
                    links: followed_if("-L --dereference"),
                    may_write: program == "mv",
                    ..Search::default()
                }
            }
            "rg" if roots.is_empty() && self.input != Output::Nothing && !lists_files(arguments) => {
                return None;
            }
            "rg" => Search { links: followed_if("-L --follow"), ..search_of_ripgrep(arguments) },
            _ => return None,
        };
        let here = [Word::literal(".")];
        for root in if roots.is_empty() { &here[..] } else { roots } {
            self.mention(&as_used_by(program, root), Access::Read);
            search.roots.extend(self.paths(root));
        }
        if program != "rg" || !lists_files(arguments) {
            self.reading.add_search(search.clone());
        }
        Some(search)
    }

    /// At least what `find` finds: only `-name` and `-not -path` are followed, and only where nothing undoes them.
    pub(super) fn search_of_find(&mut self, words: &[Word]) -> Search {
        let mut roots = find_roots(words);
        roots.extend(roots.is_empty().then(|| Word::literal(".")));
        let starts_here = roots.iter().all(|root| root.text == ".");
        let texts =
            Vec::from_iter(words.iter().map(|word| word.text.as_str()).filter(|it| !lists("( )", it)));
        let (mut only, mut except, mut is_narrowed) = (Vec::new(), Vec::new(), true);
        let alternatives = Vec::from_iter(texts.split(|text| lists("-o -or ,", text)));
        for tests in &alternatives {
            // A test that follows it does not choose what is printed.
            let tests = tests.split(|text| lists("-print -print0", text)).next().unwrap_or_default();
            let count = only.len();
            for (index, pair) in tests.windows(2).enumerate() {
                match (index > 0 && lists("! -not", tests[index - 1]), pair) {
                    (false, ["-name" | "-iname", name]) if !name.starts_with('!') => {
                        only.push((*name).to_owned())
                    }
                    // It still enters a folder of that name.
                    (true, ["-name", name]) => except.extend([format!("!{name}"), format!("{name}/")]),
                    (true, ["-path", path]) => except.extend(folder_left_out(path, starts_here)),
                    _ => {}
                }
            }
            is_narrowed &= only.len() > count;
        }
        let negates_a_group =
            words.windows(2).any(|it| lists("! -not", &it[0].text) && lists("( ! -not", &it[1].text));
        if !is_narrowed || negates_a_group {
            only = vec!["*".to_owned()];
        }
        except.retain(|_| !negates_a_group && alternatives.len() == 1);
        let roots = roots.iter().flat_map(|root| self.paths(root)).collect();
        let links =
            if texts.iter().any(|it| lists("-L -follow", it)) { Links::Followed } else { Links::Opened };
        Search { roots, globs: [only, except].concat(), links, may_write: true, ..Search::default() }
    }
}

/// The folders that `find` starts from.
pub(super) fn find_roots(words: &[Word]) -> Vec<Word> {
    let words = words.iter().skip_while(|word| lists("-H -L -P", &word.text));
    words.take_while(|word| !word.text.starts_with(['-', '(', '!'])).cloned().collect()
}

/// The glob for `-not -path '*/NAME/*'`, or for `'./NAME/*'`.
fn folder_left_out(path: &str, starts_here: bool) -> Option<String> {
    let folder = path.strip_suffix("/*")?;
    let anywhere = folder.strip_prefix("*/").map(|name| format!("!**/{name}/"));
    anywhere.or_else(|| folder.strip_prefix("./").filter(|_| starts_here).map(|name| format!("!/{name}/")))
}

/// `has` would take it for the beginning of `--files-with-matches`, and the other way round.
pub(super) fn lists_files(arguments: &Arguments) -> bool {
    arguments.options.iter().any(|(name, _)| name == "--files")
}

/// Grep matches these against names, and takes a file that none matches unless the first is an `--include`.
fn globs_of_grep(arguments: &Arguments) -> Vec<String> {
    let mut globs = Vec::new();
    for (name, value) in &arguments.options {
        match (name.as_str(), value.as_ref().map(|value| value.text.trim_end_matches('/'))) {
            ("--include", Some(glob)) => {
                globs.push(if glob.contains(['/', '!']) { "*" } else { glob }.to_owned())
            }
            ("--exclude", Some(glob)) if !glob.contains(['/', '{']) => {
                globs.extend(globs.is_empty().then(|| "*".to_owned()));
                globs.extend([format!("!{glob}"), format!("{glob}/")]);
            }
            _ => {}
        }
    }
    let folders = arguments.options.iter().filter(|(name, _)| name == "--exclude-dir").flat_map(|it| &it.1);
    let folders = folders.map(|word| word.text.trim_end_matches('/')).filter(|it| !it.contains(['/', '{']));
    globs.extend(folders.map(|folder| format!("!{folder}/")));
    globs
}

fn search_of_ripgrep(arguments: &Arguments) -> Search {
    let values = |names| {
        let options = arguments.options.iter().filter(move |(name, _)| lists(names, name));
        Vec::from_iter(options.flat_map(|(_, value)| value).map(|value| value.text.clone()))
    };
    let has_start = |start| arguments.options.iter().any(|(name, _)| name.starts_with(start));
    Search {
        globs: values("-g --glob --iglob"),
        types: if has_start("--type-add") { Vec::new() } else { values("-t --type") },
        skips_ignored: !arguments.has("-u --unrestricted") && !has_start("--no-ignore"),
        // `-` stands for an option that is no letter, such as `-.`.
        skips_hidden: !arguments.has("-u --unrestricted --hidden -"),
        ..Search::default()
    }
}
