//! The command line as `--help` and completions show it.

use clap::{Arg, Command, CommandFactory};

use crate::Arguments;

pub(crate) const AFTERWORD: &str = "New here? `govledger demo` needs no set-up.\n\
    People, agents, groups, spaces and channels are given by name or by id; any id also by the 8 digits in a table.\n\
    Exit status: 0 done or verified, 1 refused or broken, 2 wrong usage, 3 cannot verify.";

/// The commands that change nothing through a server, with the client options that bear on each.
const OPTIONS_IN_USE: &[(&str, &[&str])] = &[
    ("demo", &[]),
    ("serve", &[]),
    ("witness", &[]),
    ("completions", &[]),
    ("migrate", &["json"]),
    ("backup", &["json"]),
    ("restore", &["json"]),
    ("import", &["json"]),
    ("rotate", &["json", "confirm"]),
    ("replay", &["json"]),
    ("audit", &["json", "profile"]),
    ("report", &["json", "profile"]),
    ("rebuild", &["json", "company_id"]),
    ("drift", &["json", "company_id", "url", "token"]),
];

/// Every command accepts every client option, but shows only those that it uses.
pub(crate) fn command() -> Command {
    let root = Arguments::command();
    let options: Vec<Arg> = root.get_arguments().filter(|option| option.is_global_set()).cloned().collect();
    root.mut_subcommands(|command| {
        let Some((_, in_use)) = OPTIONS_IN_USE.iter().find(|(name, _)| *name == command.get_name()) else {
            return command;
        };
        let unused = options.iter().filter(|option| !in_use.contains(&option.get_id().as_str()));
        command.args(unused.map(|option| option.clone().hide(true)))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_options_collide() {
        super::command().debug_assert();
    }
}
