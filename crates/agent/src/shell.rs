//! Reads a shell line without running it: which simple commands it has, and which files they name.
//!
//! It errs in one direction. What it cannot read for certain makes the line `opaque`, and code that it cannot read at
//! all also becomes a command that begins with `opaque: `, so that no rule for a program permits it.
//!
//! | Module | Knows |
//! |---|---|
//! | `parsing`, `grammar` | lists, pipelines, loops and redirections |
//! | `scope` | the working folder and the variables, along each way through the line |
//! | `words` | quotes, braces, variables and substitutions |
//! | `commands` | one simple command, and the builtins that change the scope |
//! | `wrappers` | programs that run another: `env`, `xargs`, `sh -c`, `find -exec` |
//! | `operands`, `options`, `scripts` | which words of a program are files, and which are text or code |
//! | `output` | what a command prints, where that becomes a word of another |
//! | `files`, `search` | the files that a word, a glob or a recursive search reaches |
//! | `searchers`, `git` | how `grep`, `find` and their like choose files; git's options and paths |

mod commands;
mod files;
mod git;
mod grammar;
mod operands;
mod options;
mod output;
mod parsing;
mod scope;
mod scripts;
mod search;
mod searchers;
mod words;
mod wrappers;

use std::{collections::BTreeSet, path::Path, sync::mpsc, thread, time::Duration};

use govledger_model::limits;

pub(crate) use self::search::Search;
use self::{output::Output, scope::Scope};

/// The parser recurses and backtracks, so a deeply nested line could exhaust a usual stack, or take for ever.
const STACK_BYTES: usize = 256 << 20;
const PATIENCE: Duration = Duration::from_secs(3);
/// What is kept of one command or mention. The ledger takes 65,536 characters, and a mask can lengthen a text.
const NAME_BYTES: usize = 32 << 10;

/// What a shell line would do, as far as its text tells.
#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    /// Its simple commands in order, each once, without their redirections and with plain quoting.
    pub commands: Vec<String>,
    /// The files and URLs that it names, and commands without the folder of their program.
    pub mentions: BTreeSet<String>,
    /// It may do more than these say.
    pub opaque: bool,
    /// What it reaches without naming it.
    pub(crate) searches: Vec<Search>,
}

/// Reads a line that would run in `folder`.
pub fn read(line: &str, folder: &Path) -> Reading {
    let (sender, receiver) = mpsc::channel();
    let (text, scope) = (line.to_owned(), Scope::in_folder(folder));
    // If the thread cannot start or the parser panics, the channel closes.
    let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let mut reader = Reader { scope, ..Reader::default() };
        reader.script(&text);
        sender.send(reader.reading).ok()
    });
    receiver.recv_timeout(PATIENCE).unwrap_or_else(|_| Reading::unreadable(line))
}

impl Reading {
    /// The reading of a line that cannot be read.
    pub(crate) fn unreadable(line: &str) -> Self {
        let mut reading = Self::default();
        reading.add_unreadable(line);
        reading
    }

    fn add_unreadable(&mut self, code: &str) {
        self.opaque = true;
        self.add_command(format!("opaque: {}", code.trim()));
    }

    fn add_command(&mut self, command: String) {
        let command = self.within_limit(command);
        match self.commands.len() {
            _ if self.commands.contains(&command) => {}
            count if count + 1 < limits::LIST_ITEMS => self.commands.push(command),
            count if count + 1 == limits::LIST_ITEMS => {
                self.opaque = true;
                self.commands.push("opaque: more commands than can be judged".to_owned());
            }
            _ => {}
        }
    }

    fn add_mention(&mut self, mention: String) {
        let mention = self.within_limit(mention);
        if self.mentions.len() < limits::LIST_ITEMS {
            self.mentions.insert(mention);
        } else {
            self.opaque = true;
        }
    }

    pub(crate) fn add_search(&mut self, search: Search) {
        if !self.searches.contains(&search) && search.roots.iter().any(|root| root.is_dir()) {
            self.searches.push(search);
        }
    }

    fn within_limit(&mut self, mut name: String) -> String {
        self.opaque |= name.len() > NAME_BYTES;
        name.truncate(name.floor_char_boundary(NAME_BYTES));
        name
    }
}

/// The state of the walk through one line.
#[derive(Default)]
struct Reader {
    reading: Reading,
    scope: Scope,
    /// What the present command has on standard input.
    input: Output,
    /// The scope that remains if the present command, a `cd`, fails.
    if_failed: Option<Scope>,
    /// The scopes at each `break` and `continue` so far.
    jumps: Vec<Scope>,
    /// How many scripts and wrappers the present command lies in.
    depth: usize,
    /// How many commands have been looked at. A loop's body counts each time.
    steps: usize,
    /// How many bytes the words so far have gained by expansion.
    growth: usize,
}
