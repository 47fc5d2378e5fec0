//! The govledger command line.
//!
//! `commands` lists the commands, and each has its own module there. The other modules are what they share:
//!
//! | To | See |
//! |---|---|
//! | read what the user gave | `options`, `arguments`, `times`, `input`, `profile` |
//! | talk to a server | `session`, `lookup`, `handles`, `guided`, `download`, `invitation` |
//! | sign as a person | `signing`, `ssh` |
//! | read an export | `offline` |
//! | be one, or work on its data | `server`, `daemon`, `storage` |
//! | print and end | `help`, `output`, `stream`, `spreadsheet`, `terminal`, `exit` |

mod arguments;
mod commands;
mod daemon;
mod demo;
mod download;
mod exit;
mod guided;
mod handles;
mod help;
mod input;
mod invitation;
mod lookup;
mod offline;
mod options;
mod output;
mod profile;
mod server;
mod session;
mod signing;
mod spreadsheet;
mod ssh;
mod storage;
mod stream;
mod terminal;
mod times;

use std::process::ExitCode;

use clap::{ArgMatches, Args, FromArgMatches, Parser};
use tokio::runtime;

use crate::{
    commands::{Command, hook::Hook},
    options::Options,
};

/// A governance ledger for AI agents that proves, offline, that every action was allowed.
#[derive(Parser)]
#[command(name = "govledger", version, after_help = help::AFTERWORD, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let matches = matches_of_hook().unwrap_or_else(|| help::command().get_matches());
    let arguments = Arguments::from_arg_matches(&matches);
    let Arguments { command, options } = arguments.unwrap_or_else(|error| error.exit());
    let run = || {
        let runtime = match command {
            Command::Hook(_) => runtime::Builder::new_current_thread().enable_all().build()?,
            _ => runtime::Runtime::new()?,
        };
        let outcome = runtime.block_on(command.run(&options));
        // A task that still waits for standard input must not keep the process alive.
        runtime.shutdown_background();
        outcome
    };
    run().map_or_else(|error| exit::report(&error, &options).into(), |()| ExitCode::SUCCESS)
}

/// The hook starts twice for each tool call, so it spares itself the other commands. Help and errors come from the whole.
fn matches_of_hook() -> Option<ArgMatches> {
    std::env::args_os().nth(1).filter(|first| first == "hook")?;
    let hook = Hook::augment_args(clap::Command::new("hook"));
    Options::augment_args(clap::Command::new("govledger")).subcommand(hook).try_get_matches().ok()
}
