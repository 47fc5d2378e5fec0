//! Which arguments of a program name files. Any argument does, unless it is known here to be text or a script.

use super::{
    Reader,
    files::Access,
    options::{Arguments, lists},
    scripts,
    search::Search,
    searchers::{as_used_by, find_roots},
    words::{Certainty, Word},
};

/// Programs that open no file, whatever their arguments are.
const ONLY_TEXT: &str =
    "echo printf test [ tr seq sleep expr basename dirname which type true false : exit return";
/// Programs whose first operand says what to do.
const WITH_SUBCOMMAND: &str =
    "git cargo go npm pnpm yarn bun deno uv poetry pip pip3 bundle dotnet docker kubectl gh";
/// The options of `find` whose value is a pattern or a format.
const FIND_TEXT: &str = "-name -iname -path -ipath -wholename -regex -iregex -lname -printf -perm -type";

/// How a program reads its arguments. Each member is a list with spaces between.
#[derive(Default)]
struct Syntax {
    /// The options whose value is no file.
    text: &'static str,
    /// Other options that take a value, where that decides which word is the first operand.
    valued: &'static str,
    /// For a program whose first operand is a pattern or a script: the options that give it in that one's place.
    script: Option<&'static str>,
}

fn syntax(program: &str, subcommand: &str) -> Syntax {
    let text = |text| Syntax { text, ..Syntax::default() };
    match (program, subcommand) {
        ("grep" | "egrep" | "fgrep", _) | ("git", "grep") => Syntax {
            text: "-e --regexp -A -B -C -m -d --max-count --include --exclude --exclude-dir --color --label",
            valued: "-f --file --exclude-from",
            script: Some("-e --regexp -f --file"),
        },
        ("rg", _) => Syntax {
            text: "-e --regexp -A -B -C -m -M -j -d -t -T -r -g --glob --iglob --type --type-not --type-add --replace \
                   --max-count --max-depth --context --color --sort",
            valued: "-f --file --ignore-file",
            script: Some("-e --regexp -f --file --files"),
        },
        ("sed", _) => Syntax {
            text: "-e --expression -l",
            valued: "-f --file",
            script: Some("-e --expression -f --file"),
        },
        ("awk" | "gawk" | "mawk", _) => {
            Syntax { text: "-F -v -e --source", valued: "-f --file", script: Some("-e --source -f --file") }
        }
        ("jq", _) => Syntax { text: "--indent", valued: "-f --from-file", script: Some("-f --from-file") },
        ("git", "commit" | "tag" | "stash" | "merge") => {
            Syntax { valued: "-F -C -c -t", ..text("-m --message --author --date --trailer") }
        }
        ("git", "log" | "show" | "diff") => text("-S -G --grep --author --format --pretty --since --until"),
        ("cut" | "paste", _) => text("-d --delimiter"),
        ("sort", _) => Syntax { valued: "-o -T", ..text("-t -k") },
        ("eslint", _) => text("--ignore-pattern"),
        ("ruff" | "mypy" | "black" | "flake8" | "pytest", _) => text("--exclude --extend-exclude --ignore"),
        ("tree", _) => text("-I -P"),
        ("date", _) => text("-d --date"),
        _ => Syntax::default(),
    }
}

impl Reader {
    /// Mentions the files that a program's arguments name, and gives the search that it makes.
    pub(super) fn operands(&mut self, program: &str, mut words: &[Word]) -> Option<Search> {
        if lists(ONLY_TEXT, program) {
            // With `-v` these take a variable's name, and evaluate the index in it.
            if lists("printf test [", program) && words.iter().any(|word| word.text.starts_with("-v")) {
                self.reading.add_unreadable(&format!("{program} -v"));
            }
            return None;
        }
        self.reading.opaque |= words.iter().any(may_become_an_option);
        let mut subcommand = "";
        if let Some((first, rest)) = words.split_first()
            && lists(WITH_SUBCOMMAND, program)
            && !first.text.contains(['/', '.'])
            && !first.text.starts_with('-')
        {
            self.reading.opaque |= !first.is_literal();
            (subcommand, words) = (&first.text, rest);
        }
        if program == "find" {
            self.find_operands(words);
            return None;
        }
        let syntax = syntax(program, subcommand);
        let words = &without_named_values(program, words);
        let mut arguments =
            Arguments::of(words, |name| lists(syntax.text, name) || lists(syntax.valued, name));
        // On macOS an empty word follows `-i`. Elsewhere it is a script that does nothing.
        if program == "sed"
            && arguments.has("-i")
            && arguments.operands.first().is_some_and(|it| it.text.is_empty())
        {
            arguments.operands.remove(0);
        }
        if program == "git" {
            // Such paths are only tested, unstaged or left out.
            let is_left_out =
                |word: &Word| [":!", ":^", ":(exclude)"].iter().any(|it| word.text.starts_with(it));
            let unstages =
                subcommand == "restore" && arguments.options.iter().map(|it| &it.0).eq(["--staged"]);
            let is_text = |word: &Word| subcommand == "check-ignore" || unstages || is_left_out(word);
            arguments.operands.retain(|word| !word.is_literal() || !is_text(word));
        }
        let mut first = None;
        if syntax.script.is_some_and(|options| !arguments.has(options)) && !arguments.operands.is_empty() {
            first = Some(arguments.operands.remove(0));
        }
        self.reading.opaque |=
            first.as_ref().is_some_and(|word| word.certainty == Certainty::Unknown || word.is_glob)
                || scripts::may_do_more(program, first.as_ref(), &arguments);

        let access = match program {
            "ls" | "du" | "stat" if !arguments.has("-X --exclude-from --files0-from") => Access::Look,
            "mkdir" => Access::List,
            "git" if subcommand == "add" => Access::List,
            "cp" | "mv" | "ln" | "install" => Access::Replace,
            "touch" | "tee" => Access::Write,
            _ => Access::Read,
        };
        let (texts, files): (Vec<_>, Vec<_>) =
            arguments.options.iter().partition(|it| lists(syntax.text, &it.0));
        // A value that the shell splits goes on as operands.
        self.reading.opaque |=
            texts.iter().flat_map(|(_, value)| value).any(|value| value.certainty == Certainty::Unknown);
        for word in files.into_iter().flat_map(|(_, value)| value).chain(&arguments.operands) {
            self.mention(&as_used_by(program, word), access);
        }
        self.searched(program, &arguments)
    }

    fn find_operands(&mut self, words: &[Word]) {
        if find_roots(words).is_empty() {
            self.mention(&Word::literal("."), Access::Read);
        }
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if lists(FIND_TEXT, &word.text) {
                self.reading.opaque |=
                    words.next().is_some_and(|value| value.certainty == Certainty::Unknown);
            } else if !word.text.starts_with('-') {
                self.mention(word, Access::Read);
            }
        }
    }
}

/// Whether the shell may turn the word into an option that a rule would have caught.
fn may_become_an_option(word: &Word) -> bool {
    let name = word.text.split_once('=').map_or(word.text.as_str(), |(name, _)| name);
    let is_plain = word.known.starts_with(name) && !name.contains(['*', '?', '[']);
    let is_job_count = word.known == "-j" && word.text.starts_with("-j") && word.certainty == Certainty::Name;
    !word.is_literal() && word.known.starts_with('-') && !is_plain && !is_job_count
}

/// `jq --arg NAME VALUE` takes two words that are neither its script nor files. With `--rawfile`, the second is one.
fn without_named_values(program: &str, words: &[Word]) -> Vec<Word> {
    let (mut kept, mut files, mut rest) = (Vec::new(), Vec::new(), words);
    while let Some((word, after)) = rest.split_first() {
        rest = match after {
            [_, value, after @ ..]
                if program == "jq" && lists("--arg --argjson --rawfile --slurpfile", &word.text) =>
            {
                files.extend((word.text.ends_with("file") || !value.is_literal()).then(|| value.clone()));
                after
            }
            _ => {
                kept.push(word.clone());
                after
            }
        };
    }
    [kept, files].concat()
}
