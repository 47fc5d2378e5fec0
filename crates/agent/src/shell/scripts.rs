//! Scripts in other languages that stand in a command. One that may run a program, or open a file that is no
//! argument, cannot be read for certain.

use super::{
    options::{Arguments, lists},
    words::Word,
};

/// Whether the program is given such a script: as its `first` operand, or by an option.
pub(super) fn may_do_more(program: &str, first: Option<&Word>, arguments: &Arguments) -> bool {
    let is_plain: fn(&str) -> bool = match program
        .trim_end_matches(|it: char| it.is_ascii_digit() || it == '.')
    {
        "sed" => |script| sed_only_edits(script).is_some(),
        "awk" | "gawk" | "mawk" if arguments.has("-i -l -E --include --load --exec") => return true,
        "awk" | "gawk" | "mawk" => awk_only_prints,
        "jq" => jq_only_filters,
        // After `-m`, options belong to the module.
        "python" => {
            return arguments.options.iter().find(|it| lists("-c -m", &it.0)).is_some_and(|it| it.0 == "-c");
        }
        "node" | "perl" | "ruby" => return arguments.has("-e -E -p --eval --print"),
        _ => return false,
    };
    let mut scripts = first.into_iter().chain(arguments.values("-e --expression --source"));
    arguments.has("-f --file --from-file")
        || !scripts.all(|script| script.is_literal() && is_plain(&script.text))
}

/// `None` for a script with `e`, `r` or `w`, or with anything that is not known here.
fn sed_only_edits(script: &str) -> Option<()> {
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches(|it: char| {
            it.is_whitespace() || it.is_ascii_digit() || ";{}!$,+~I".contains(it)
        });
        let mut letters = rest.chars();
        let Some(command) = letters.next() else { return Some(()) };
        rest = letters.as_str();
        rest = match command {
            '/' => after_delimiter(rest, '/', true)?,
            '\\' => after_delimiter(rest.get(1..)?, letters.next()?, true)?,
            's' | 'y' => {
                let delimiter = letters.next()?;
                let replacement = after_delimiter(letters.as_str(), delimiter, command == 's')?;
                let flags = after_delimiter(replacement, delimiter, false)?;
                // What follows these is read as a command, so the flags `e` and `w` are refused.
                flags.trim_start_matches(|it: char| it.is_ascii_digit() || "gpiImM".contains(it))
            }
            'a' | 'i' | 'c' => after_delimiter(rest, '\n', false).unwrap_or_default(),
            ':' | 'b' | 't' | 'T' => rest.trim_start_matches(' ').trim_start_matches(char::is_alphanumeric),
            _ if "pPdDnNgGhHxlqQz=".contains(command) => rest,
            _ => return None,
        };
    }
}

/// Versions of `sed` disagree on a delimiter between brackets, so there it is not known where a `regex` ends.
fn after_delimiter(text: &str, delimiter: char, is_regex: bool) -> Option<&str> {
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        match letter {
            _ if letter == delimiter => return Some(rest),
            '\\' => _ = letters.next(),
            '[' if is_regex => {
                let inside = rest.trim_start_matches('^');
                let end = inside.get(1..)?.find(']')? + 1;
                if inside[..end].contains(delimiter) {
                    return None;
                }
            }
            _ => {}
        }
    }
    None
}

fn awk_only_prints(script: &str) -> bool {
    let printed = script.split_once("print").map_or("", |(_, rest)| rest).replace("||", "");
    let may_redirect = printed.replace(" -> ", "").replace(">=", "").contains(['>', '|']);
    !may_redirect
        && !["system", "getline", "ENVIRON", "ARGV", "SYMTAB", "@"].iter().any(|word| script.contains(word))
}

fn jq_only_filters(script: &str) -> bool {
    let mut words = script.split(|it: char| !it.is_alphanumeric() && !"._".contains(it));
    !words.any(|word| lists("env ENV import include", word.split('.').next().unwrap_or_default()))
}
