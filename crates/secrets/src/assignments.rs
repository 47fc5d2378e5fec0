//! A credential's name and its value in text. The same spelling serves for settings, code and prose, so the less a
//! place looks like a setting, the more its value must look like a secret.

use std::ops::Range;

use crate::{
    mask::Secret,
    names::Credential,
    quotes::Quotes,
    values::{self, bare_word, delimited, is_reference, looks_generated},
};

/// After a longer value that is no secret, names inside it are not tried, or `token=token=…` would be read many times.
const REREAD: usize = 128;
const DECLARATIONS: [&str; 9] = ["", "export", "set", "const", "let", "var", "ENV", "-", "+"];
const TYPES: [&str; 12] = [
    "str", "string", "bytes", "int", "bool", "boolean", "number", "any", "text", "required", "optional",
    "write",
];
const PROSE: [&str; 16] =
    ["a", "an", "and", "as", "for", "from", "if", "in", "is", "not", "of", "or", "the", "to", "with", "your"];

#[derive(Clone, Copy, PartialEq)]
enum Separator {
    /// `NAME=value`
    Equals,
    /// `name = value`, `name := value`, `"name" => value`
    SpacedEquals,
    /// `name: value`
    Colon,
    /// `--name value`, `PASSWORD 'value'`
    Space,
}

struct Assignment<'a> {
    before: &'a str,
    name: &'a str,
    credential: Credential,
    separator: Separator,
    /// The text from the value on, and where that starts.
    rest: &'a str,
    start: usize,
}

pub(crate) struct Assignments<'a> {
    text: &'a str,
    quotes: Quotes<'a>,
    resume: usize,
}

impl<'a> Assignments<'a> {
    pub(crate) fn new(text: &'a str) -> Assignments<'a> {
        Assignments { text, quotes: Quotes::new(text), resume: 0 }
    }

    /// The secret that is assigned to the word at `name`.
    pub(crate) fn after(&mut self, name: Range<usize>) -> Option<Secret> {
        if name.start < self.resume {
            return None;
        }
        let assignment = Assignment::read(self.text, name)?;
        let mark = ["\"", "'", "\\\"", "\\'"].into_iter().find(|mark| assignment.rest.starts_with(mark));
        let start = assignment.start + mark.map_or(0, str::len);
        let scheme = values::scheme_length(&self.text[start..], assignment.credential);
        let (start, rest) = (start + scheme, &self.text[start + scheme..]);
        if values::starts_reference(rest) {
            return None;
        }
        let word = if assignment.is_query() { values::query_word(rest) } else { bare_word(rest) };
        let value = match mark {
            // Prose has "Authorization: Bearer tokens" and "Bearer TOKEN".
            _ if scheme > 0 => {
                let is_prose = rest[word.len()..].starts_with(' ') || is_label(word) || word == "token";
                (!is_identifier(word) || has_digit(word) || !is_prose).then_some(word)
            }
            Some(mark) => self.quoted(&assignment, mark, word),
            None => assignment.unquoted(word),
        };
        let is_certain = assignment.credential.is_certain || scheme > 0;
        let secret = value.and_then(|value| {
            values::secret(start, value, Credential { is_certain, ..assignment.credential })
        });
        if secret.is_none() && word.len() > REREAD {
            self.resume = start + word.len();
        }
        secret
    }

    fn quoted(&mut self, assignment: &Assignment<'a>, mark: &str, word: &'a str) -> Option<&'a str> {
        let rest = &assignment.rest[mark.len()..];
        let length = rest.find(['"', '\'', '\\', '\n']).unwrap_or(rest.len());
        let (value, is_closed) = (&rest[..length], rest[length..].starts_with(mark));
        let has_spaces = value.contains(' ');
        if is_reference(value) || is_key_type(value) || value.starts_with("%s") {
            return None;
        }
        let is_prose = has_spaces && (!assignment.credential.may_be_phrase() || is_about_credential(value));
        if is_prose && !looks_generated(word) && !assignment.is_variable() {
            return None;
        }
        if word == value || !is_closed || mark.len() > 1 || !self.quotes.opens(assignment.start) {
            return Some(word);
        }
        // `ssh host TOKEN="a;reboot"` and `ssh host TOKEN="a reboot"` lose their quotes and run. A line that starts
        // with the name is no argument of such a command.
        let is_whole = if self.quotes.is_json() {
            true
        } else if has_spaces {
            is_words(value) && (assignment.separator != Separator::Equals || assignment.leads_line())
        } else {
            assignment.leads_line() && (mark == "'" || !rest[word.len()..].starts_with('$'))
        };
        Some(if is_whole { delimited(value) } else { word })
    }
}

impl<'a> Assignment<'a> {
    fn read(text: &'a str, name: Range<usize>) -> Option<Assignment<'a>> {
        let (before, after, name) = (&text[..name.start], &text[name.end..], &text[name]);
        if !matches!(after.as_bytes(), [b'"' | b'\'' | b'\\' | b' ' | b'\t' | b'=' | b':', ..]) {
            return None;
        }
        let is_option = before.ends_with("--");
        let closed = ["\"]", "']", "\"", "'", "\\\""].into_iter().find_map(|end| after.strip_prefix(end));
        let sign = closed.unwrap_or(after).trim_start_matches([' ', '\t']);
        let is_spaced = after.starts_with([' ', '\t']);
        let (separator, rest) = match sign.as_bytes() {
            [b'=', b'=' | b'~', ..] | [b':', b':' | b'-' | b'?' | b'+', ..] => return None,
            // A folder of a path, as in `/srv/secret=1/customers`.
            [b'=', ..] if before.ends_with('/') => return None,
            [b'=', b'>', ..] => (closed.map(|_| Separator::SpacedEquals)?, &sign[2..]),
            [b':' | b'?', b'=', ..] => (Separator::SpacedEquals, &sign[2..]),
            [b'=', ..] if is_spaced || closed.is_some() => (Separator::SpacedEquals, &sign[1..]),
            [b'=', ..] => (Separator::Equals, &sign[1..]),
            // Not a part of a path or an ARN, nor a branch of `x ? "password" : "text"`.
            [b':', ..]
                if before.ends_with([':', '/']) || before.ends_with("? \"") || before.ends_with("? '") =>
            {
                return None;
            }
            [b':', ..] => (Separator::Colon, &sign[1..]),
            [first, ..]
                if is_spaced && (is_option && *first != b'-' || name == "PASSWORD" && *first == b'\'') =>
            {
                (Separator::Space, sign)
            }
            _ => return None,
        };
        let credential = if is_option { Credential::of_option(name) } else { Credential::named(name) }?;
        // After `TOKEN= ` comes a command, and no value.
        let rest = if separator == Separator::Equals { rest } else { rest.trim_start_matches([' ', '\t']) };
        let rest = if separator == Separator::Colon { after_type(rest).unwrap_or(rest) } else { rest };
        Some(Assignment { before, name, credential, separator, rest, start: text.len() - rest.len() })
    }

    fn is_variable(&self) -> bool {
        self.separator == Separator::Equals && !self.name.contains(|letter: char| letter.is_ascii_lowercase())
    }

    fn is_query(&self) -> bool {
        self.separator == Separator::Equals && self.before.ends_with(['?', '&', '#'])
    }

    /// Whether only indentation, a declaration or the first parts of a dotted name stand before the name.
    fn leads_line(&self) -> bool {
        let near = &self.before[self.before.ceil_char_boundary(self.before.len().saturating_sub(REREAD))..];
        let line = match near.rsplit_once('\n') {
            Some((above, line)) if !above.trim_end().ends_with('\\') => line,
            None if near.len() == self.before.len() => near,
            _ => return false,
        };
        let line =
            line.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || "._\"'".contains(letter));
        line.split([' ', '\t']).all(|word| DECLARATIONS.contains(&word))
    }

    fn unquoted(&self, word: &'a str) -> Option<&'a str> {
        let after = &self.rest[word.len()..];
        let is_setting = self.is_variable() || self.is_query() || self.before.ends_with("--");
        let is_call = after.starts_with(['(', '[', '<', '{']) || word.contains("::");
        if is_call && !(self.is_variable() && looks_generated(word) && !is_identifier(word)) {
            return None;
        }
        if self.separator == Separator::Space {
            // Prose about an option, as in "pass --password to log in" and "--password PASSWORD".
            let is_noun = ["option", "options", "flag", "argument"].contains(&word.trim_end_matches('.'));
            return (!is_label(word) && !is_noun && !has_filler(word)).then_some(word);
        }
        if is_setting {
            let is_env_line = self.is_variable() && self.leads_line();
            return Some(if is_env_line { values::env_value(self.rest).unwrap_or(word) } else { word });
        }
        let is_name = is_identifier(word) && (word.contains('.') || Credential::named(word).is_some());
        if self.separator == Separator::Equals {
            let is_argument = after.starts_with([',', ')']) && is_identifier(word);
            return (!is_name && !is_argument).then_some(word);
        }
        let is_code = word.starts_with(['*', '!', '#', '@']) || word.ends_with(['?', ':']);
        if is_code || is_name || is_key_type(word) {
            return None;
        }
        if looks_generated(word) && !is_identifier(word) {
            return Some(word);
        }
        let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
        if is_number && self.before.ends_with('"') {
            return Some(word);
        }
        // `secret:8080` is a host and its port.
        if !self.leads_line() || !self.is_spaced() {
            return None;
        }
        let near = &self.rest[..self.rest.floor_char_boundary(REREAD)];
        let line = near.split(['\n', '\r']).next()?.split(" #").next()?.trim_end();
        if line != word {
            let is_phrase = self.separator == Separator::Colon && self.credential.may_be_phrase();
            let is_plain = line.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b' '));
            return (is_phrase && is_plain && line.len() < REREAD && !has_filler(line)).then_some(line);
        }
        let has_digit = has_digit(word);
        let is_type =
            TYPES.contains(&word) || word.len() < 4 || word.starts_with(char::is_uppercase) && !has_digit;
        let is_literal = !is_identifier(word)
            || !is_type
                && (has_digit
                    || self.separator == Separator::Colon
                    || is_label(self.name) && word.len() >= 8 && !word.contains('_'));
        (is_literal && word.len() > 3).then_some(word)
    }

    fn is_spaced(&self) -> bool {
        self.start > self.before.len() + self.name.len() + 1
    }
}

/// The literal of a typed declaration, given `&str = "x"`.
fn after_type(rest: &str) -> Option<&str> {
    let value = ["&str", "&'static str", "str", "string", "String"]
        .iter()
        .find_map(|name| rest.strip_prefix(name)?.strip_prefix(" = "))?;
    value.starts_with(['"', '\'']).then_some(value)
}

/// Whether a word is in capitals, as the usage of a program writes what is to be filled in.
fn is_label(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// Names of types such as `Ed25519PrivateKey` have digits enough to look generated.
fn is_key_type(word: &str) -> bool {
    word.contains("PrivateKey")
}

fn has_digit(word: &str) -> bool {
    word.contains(|letter: char| letter.is_ascii_digit())
}

/// Whether a programmer could have named something so: words, with at most one group of digits in each.
fn is_identifier(word: &str) -> bool {
    let is_word = |part: &str| {
        let numbers = part.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty());
        let capitals = part.bytes().filter(u8::is_ascii_uppercase).count();
        let is_jumbled = part.len() >= 16 && capitals * 3 >= part.len();
        part.bytes().all(|byte| byte.is_ascii_alphanumeric()) && numbers.count() <= 1 && !is_jumbled
    };
    !word.starts_with(|letter: char| letter.is_ascii_digit()) && word.split(['_', '.']).all(is_word)
}

fn has_filler(phrase: &str) -> bool {
    phrase.split(' ').any(|word| PROSE.iter().any(|filler| filler.eq_ignore_ascii_case(word)))
}

/// Whether a phrase reads like a label or a message, such as "Enter your password".
fn is_about_credential(phrase: &str) -> bool {
    (has_filler(phrase) || phrase.starts_with(char::is_uppercase))
        && phrase.split([' ', '.', ':']).any(|word| Credential::named(word).is_some())
}

/// Whether no word of a phrase could be an option, a path, a host or a pattern.
fn is_words(value: &str) -> bool {
    !value.contains(['/', '*', '$', '~'])
        && value.split(' ').all(|word| !word.starts_with('-') && !word.trim_end_matches('.').contains('.'))
}
