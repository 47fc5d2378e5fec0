//! All printing goes through here, so that nobody's text can steer a terminal or disguise itself on one.

use std::{
    env,
    fmt::{self, Write as _},
    io::{self, IsTerminal, Write},
};

use anyhow::Result;
use govledger_model::hidden_characters;
use indicatif::{ProgressBar, ProgressStyle};

/// Prints one line of a command's result.
macro_rules! say {
    () => { $crate::terminal::write(b"\n") };
    ($($format:tt)+) => {
        $crate::terminal::write(($crate::terminal::printable(format_args!($($format)+)) + "\n").as_bytes())
    };
}

/// Prints one line for the person, beside the result. Nothing depends on its arrival.
macro_rules! note {
    ($($format:tt)+) => { $crate::terminal::write_note(format_args!($($format)+)) };
}

pub(crate) use {note, say};

/// Prints bytes that are known to be harmless. Unlike `print!`, it does not panic at a closed pipe.
pub(crate) fn write(bytes: &[u8]) -> Result<()> {
    Ok(io::stdout().write_all(bytes)?)
}

pub(crate) fn write_note(line: fmt::Arguments) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// The text on one line, with control, bidi and invisible characters spelled out as JSON would.
pub(crate) fn printable(text: impl fmt::Display) -> String {
    let (text, mut safe) = (text.to_string(), String::new());
    // Without an early exit, the compiler checks many bytes at once.
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return text;
    }
    let mut hidden = hidden_characters(&text).peekable();
    for (offset, character) in text.char_indices() {
        let is_hidden = hidden.next_if_eq(&(offset, character)).is_some();
        match character {
            '\n' => safe.push_str("\\n"),
            _ if is_hidden => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    let _ = write!(safe, "\\u{unit:04x}");
                }
            }
            _ => safe.push(character),
        }
    }
    safe
}

/// The word as a POSIX shell needs it, for commands that are printed to be pasted.
pub(crate) fn quoted(word: impl fmt::Display) -> String {
    let word = word.to_string();
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_./:,=@+".contains(character);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word,
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// This program as it was called, for the same purpose: under `cargo run` it is not on the path.
pub(crate) fn program() -> String {
    quoted(env::args_os().next().unwrap_or_else(|| "govledger".into()).display())
}

/// Asks the person at the terminal, if there is one. What they type stays off the screen.
pub(crate) fn ask(question: &str) -> Result<Option<String>> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(None);
    }
    write!(io::stderr(), "{question}: ")?;
    let answer = console::Term::stderr().read_secure_line()?;
    Ok(Some(answer.trim().to_owned()).filter(|answer| !answer.is_empty()))
}

/// Asks the person at the terminal for a yes or a no, if there is one.
pub(crate) fn agrees(question: &str) -> Result<Option<bool>> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(None);
    }
    write!(io::stderr(), "{question} (y/N): ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(Some(["y", "yes"].contains(&answer.trim().to_lowercase().as_str())))
}

/// A bar that counts events, shows only at a terminal, and goes away when dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn new(doing: &'static str) -> Self {
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len} events, {eta} left");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(ProgressBar::no_length().with_style(style).with_message(doing))
    }

    /// The callback that audits, replays and maintenance take.
    pub(crate) fn follower(&self) -> impl FnMut(govledger_audit::Progress) + Send {
        |progress| self.show(progress.done_count, progress.total_count)
    }

    pub(crate) fn show(&self, done: u64, total: u64) {
        self.0.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// Progress as a line for each tenth, for work that is as often watched in a deployment's log as on a terminal.
pub(crate) struct Steps {
    doing: &'static str,
    shown_tenths: Option<u64>,
}

impl Steps {
    pub(crate) fn new(doing: &'static str) -> Self {
        Self { doing, shown_tenths: None }
    }

    pub(crate) fn show(&mut self, done: u64, total: u64) {
        let tenths = done * 10 / total.max(1);
        if self.shown_tenths.replace(tenths) != Some(tenths) {
            note!("{}: {}%", self.doing, tenths * 10);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printable_json_means_the_same_and_holds_nothing_hidden() {
        let value = serde_json::json!("é\u{1b}[2J\u{9b}\u{7f}\u{202e}\u{e0041}\n");
        let safe = printable(&value);
        assert_eq!(safe, r#""é\u001b[2J\u009b\u007f\u202e\udb40\udc41\n""#);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&safe).unwrap(), value);
    }

    #[test]
    fn a_shell_reads_a_quoted_word_back() {
        for word in ["plain", "", "it's $HOME; `id` *"] {
            let script = format!("printf %s {}", quoted(word));
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(output.stdout, word.as_bytes());
        }
    }
}
