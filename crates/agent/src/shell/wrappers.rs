//! Programs that run another. Both the wrapper and what it runs are commands, so a policy must permit both.

use std::mem;

use super::{
    Reader,
    files::Access,
    options::{Arguments, lists},
    output::Output,
    words::{Certainty, Word, spelled},
};

/// A program that takes options, and then a command.
struct Wrapper {
    /// With its subcommand, if it has one.
    name: &'static str,
    /// Its options without a value, and with one. With any other, it is not known where the command begins.
    flags: &'static str,
    valued: &'static str,
    /// How many operands come before the command.
    operands: usize,
}

const fn wrapper(name: &'static str, flags: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { name, flags, valued, operands: 0 }
}

const WRAPPERS: [Wrapper; 27] = [
    Wrapper {
        operands: 1,
        ..wrapper("timeout", "-v --foreground --preserve-status", "-k -s --kill-after --signal")
    },
    Wrapper { operands: 1, ..wrapper("flock", "-n -s -x", "-w") },
    Wrapper { operands: 1, ..wrapper("taskset", "-c", "") },
    wrapper("env", "-i --ignore-environment", "-u --unset -C --chdir"),
    wrapper("xargs", "-0 -r -t -x --null --no-run-if-empty", "-I -n -L -P --max-args --max-procs"),
    wrapper("sudo", "-E -H -n -k -b", "-u -g"),
    wrapper("doas", "-n", "-u"),
    wrapper("command", "-p", ""),
    wrapper("builtin", "", ""),
    wrapper("exec", "-c -l", "-a"),
    wrapper("time", "-p -v -l", "-f"),
    wrapper("nice", "", "-n --adjustment"),
    wrapper("ionice", "-t", "-c -n"),
    wrapper("nohup", "", ""),
    wrapper("setsid", "-c -f -w", ""),
    wrapper("stdbuf", "", "-i -o -e"),
    wrapper("busybox", "", ""),
    wrapper("watch", "-d -t -e -g", "-n --interval"),
    wrapper("eval", "", ""),
    wrapper("npx", "-y --yes --no --no-install --offline", ""),
    wrapper("npm exec", "-y --yes --no --offline", ""),
    wrapper("pnpm exec", "", ""),
    wrapper("yarn exec", "", ""),
    wrapper(
        "uv run",
        "-q --quiet --frozen --locked --no-sync --offline --dev --all-extras",
        "--extra --group",
    ),
    wrapper("poetry run", "", ""),
    wrapper("pipenv run", "", ""),
    wrapper("bundle exec", "", ""),
];

/// Reads what a program runs. It gives `None` if that cannot be known.
type Read<'a> = Box<dyn FnOnce(&mut Reader) -> Option<Output> + 'a>;

const NPM_FOLDERS: &str = "--prefix -w --workspace";
const SHELLS: &str = "sh bash zsh dash ksh ash";
/// Programs that run a command, in a way that is not followed here.
const UNFOLLOWED: &str =
    "su runuser pkexec chroot nsenter unshare parallel script strace ltrace fish csh tcsh pwsh";

impl Reader {
    /// If the program runs another, reads that, and gives what they print. `path` is how it was written.
    pub(super) fn wrapped(&mut self, path: &str, program: &str, words: &[Word]) -> Option<Output> {
        let code = || format!("{program} {}", spelled(words));
        let first = words.first().map_or("", |word| word.text.as_str());
        let has_action = || words.iter().any(|word| lists("-exec -execdir -ok -okdir", &word.text));
        let read: Read<'_> = match program {
            "command" if lists("-v -V", first) => return Some(Output::Unknown),
            "git" if first.starts_with('-') && !lists("--version --help", first) => {
                Box::new(|it| it.git(words))
            }
            "pnpm" if lists("-r --recursive -w -F --filter", first) => {
                Box::new(|it| it.workspace("pnpm", "-F --filter", words))
            }
            "npm" if lists(NPM_FOLDERS, first) => Box::new(|it| it.workspace("npm", NPM_FOLDERS, words)),
            "make" if !words.is_empty() => Box::new(|it| it.make(words)),
            "mvn" | "mvnw" => Box::new(|it| it.goals(path, "-pl -f -P -T -s -rf --projects --file", words)),
            "gradle" | "gradlew" => {
                Box::new(|it| it.goals(path, "--tests -x -p --exclude-task --console", words))
            }
            "find" if has_action() => Box::new(|it| it.find(words)),
            _ if lists(SHELLS, program) => Box::new(|it| it.shell(words)),
            _ if lists(UNFOLLOWED, program) => Box::new(|_| None),
            _ => {
                let with_subcommand = format!("{program} {first}");
                let wrapper = WRAPPERS.iter().find(|it| it.name == program || it.name == with_subcommand)?;
                Box::new(move |it| it.unwrap(wrapper, &words[usize::from(wrapper.name != program)..]))
            }
        };
        let read_or_give_up = |reader: &mut Self| {
            read(reader).unwrap_or_else(|| {
                reader.reading.add_unreadable(&code());
                words.iter().for_each(|word| reader.mention(word, Access::Read));
                Output::Unknown
            })
        };
        // These run their command in the shell itself.
        Some(self.nested(&code(), |reader| match lists("command builtin eval time", program) {
            true => reader.perhaps(read_or_give_up),
            false => reader.apart(read_or_give_up),
        }))
    }

    fn unwrap(&mut self, wrapper: &Wrapper, words: &[Word]) -> Option<Output> {
        let arguments = Arguments::up_to_operand(words, |name| lists(wrapper.valued, name));
        let is_known = |name: &str| lists(wrapper.flags, name) || lists(wrapper.valued, name);
        let (own, mut command) = arguments.operands.split_at_checked(wrapper.operands)?;
        let mut own_words = own.iter().chain(arguments.options.iter().flat_map(|(_, value)| value));
        if !arguments.options.iter().all(|(name, _)| is_known(name))
            || own_words.any(|word| word.certainty == Certainty::Unknown || word.is_glob)
        {
            return None;
        }
        own.iter().for_each(|word| self.mention(word, Access::Read));
        match wrapper.name {
            "xargs" => return Some(self.xargs(&arguments)),
            "eval" | "watch" => {
                let code = Vec::from_iter(command.iter().map(|word| word.text.as_str())).join(" ");
                return command.iter().all(Word::is_literal).then(|| self.script(&code));
            }
            "env" | "sudo" => {
                arguments.values("-C --chdir").for_each(|folder| self.enter(folder));
                command = &command[command.iter().take_while(|word| self.export(word)).count()..];
            }
            _ => {}
        }
        // Without a command `env` prints every secret, and `exec` redirects the rest of the line.
        command.first().filter(|program| !program.text.starts_with('-'))?;
        Some(self.run(command))
    }

    fn xargs(&mut self, arguments: &Arguments) -> Output {
        let mut command = arguments.operands.clone();
        command.extend(command.is_empty().then(|| Word::literal("echo")));
        let marker = arguments.values("-I").last().map(|marker| marker.text.as_str());
        let item = match mem::replace(&mut self.input, Output::Nothing) {
            names @ Output::Names(_) => names.into_word(marker.unwrap_or("{}")),
            _ => Word::unknown(marker.unwrap_or("{}")),
        };
        match marker {
            Some(marker) => command = with_item(&command, marker, &item),
            None => command.push(item),
        }
        self.run(&command)
    }

    fn shell(&mut self, words: &[Word]) -> Option<Output> {
        let arguments = Arguments::up_to_operand(words, |name| name == "-o");
        let known = "-c -e -u -x -v -n -l -o --login --norc --noprofile --version";
        let is_known = arguments.options.iter().all(|(name, _)| lists(known, name));
        let first = arguments.operands.first();
        if !is_known
            || first.is_some_and(|word| word.text.starts_with(['+', '-']) || word.text.starts_with("/dev/"))
        {
            return None;
        }
        // Of the line's variables it has only the exported ones, so none is certain.
        self.scope.variables.values_mut().for_each(|value| value.certainty = Certainty::Unknown);
        let code = match (first, &self.input) {
            (Some(code), _) if arguments.has("-c") => {
                Some(code).filter(|code| code.is_literal())?.text.clone()
            }
            (None, Output::Text(code)) => code.clone(),
            (None, _) if !arguments.has("--version") => return None,
            _ => String::new(),
        };
        let files = &arguments.operands[usize::from(arguments.has("-c")).min(arguments.operands.len())..];
        files.iter().for_each(|word| self.mention(word, Access::Read));
        Some(self.script(&code))
    }

    /// Takes off one option that stands before the subcommand, so that `git -C a push` is also `git push`.
    fn git(&mut self, words: &[Word]) -> Option<Output> {
        let (option, mut rest) = words.split_first().filter(|(option, _)| option.is_literal())?;
        if lists("-C -c --git-dir --work-tree --namespace --config-env", &option.text) {
            let value;
            (value, rest) = rest.split_first()?;
            if option.text == "-C" { self.enter(value) } else { self.mention(value, Access::Read) }
        } else {
            self.operands("", std::slice::from_ref(option));
        }
        // A setting can name a program, or make an alias of any command.
        self.reading.opaque |=
            ["-c", "--config-env", "--exec-path"].iter().any(|it| option.text.starts_with(it));
        Some(self.run(&[&[Word::literal("git")], rest].concat()))
    }

    /// Takes off one option that chooses the packages of a workspace.
    fn workspace(&mut self, program: &str, valued: &str, words: &[Word]) -> Option<Output> {
        let (own, rest) = words.split_at_checked(if lists(valued, &words.first()?.text) { 2 } else { 1 })?;
        own[1..].iter().for_each(|value| self.mention(value, Access::Read));
        own.iter()
            .all(|word| word.certainty == Certainty::Exact)
            .then(|| self.run(&[&[Word::literal(program)], rest].concat()))
    }

    /// Each target is a command of its own, so that a rule on `make test*` does not permit `make test deploy`.
    fn make(&mut self, words: &[Word]) -> Option<Output> {
        self.operands("make", words);
        let arguments = Arguments::of(words, |name| lists("-C -f -I --directory --file", name));
        let is_target = |word: &&Word| !self.export(word) && word.text.parse::<u32>().is_err();
        let targets = Vec::from_iter(arguments.operands.iter().filter(is_target));
        for target in &targets {
            self.reading.add_command(format!("make {}", spelled(std::slice::from_ref(target))));
        }
        targets.iter().all(|target| target.is_literal()).then_some(Output::Unknown)
    }

    /// The same for Maven's goals and Gradle's tasks. `valued` lists the options that are followed by their value.
    fn goals(&mut self, program: &str, valued: &str, words: &[Word]) -> Option<Output> {
        self.operands(program, words);
        for (index, word) in words.iter().enumerate() {
            if !word.text.starts_with('-') && (index == 0 || !lists(valued, &words[index - 1].text)) {
                self.reading.add_command(spelled(&[Word::literal(program), word.clone()]));
                word.is_literal().then_some(())?;
            }
        }
        Some(Output::Unknown)
    }

    fn find(&mut self, words: &[Word]) -> Option<Output> {
        let (mut tests, mut actions, mut rest) = (Vec::new(), Vec::new(), words);
        while let Some((word, after)) = rest.split_first() {
            rest = after;
            if !lists("-exec -execdir -ok -okdir", &word.text) {
                tests.push(word.clone());
                continue;
            }
            let is_end = |index: &usize| {
                after[*index].text == ";" || (after[*index].text == "+" && after[index - 1].text == "{}")
            };
            let end = (1..after.len()).find(is_end)?;
            // These run in the folder of each file.
            self.reading.opaque |= word.text.ends_with("dir");
            // Only the tests before an action choose its files.
            actions.push((&after[..end], self.search_of_find(&tests)));
            rest = &after[end + 1..];
        }
        self.operands("find", &tests);
        for (action, search) in actions {
            self.run(&with_item(action, "{}", &Output::Names(Some(search)).into_word("{}")));
        }
        Some(Output::Unknown)
    }
}

/// The words with `item` in the place of each `marker`.
fn with_item(words: &[Word], marker: &str, item: &Word) -> Vec<Word> {
    let replace = |word: &Word| {
        let Some((start, end)) = word.text.split_once(marker) else { return word.clone() };
        if !word.is_literal() || end.contains(marker) {
            return Word::unknown(&word.text);
        }
        let mut replaced = Word::literal(start);
        replaced.push(item);
        replaced.push(&Word::literal(end));
        replaced
    };
    words.iter().map(replace).collect()
}
