//! How much of a named value is the secret.

use crate::{mask::Secret, names::Credential, shapes};

/// The most bytes of one named value that are masked. A cloud's session tokens reach half of it.
const LONGEST: usize = 4096;
const LONGEST_PHRASE: usize = 256;
const OPERATORS: [char; 7] = [';', '&', '|', '<', '>', '(', ')'];
const SCHEMES: [&str; 7] = ["bearer ", "basic ", "token ", "bot ", "apikey ", "negotiate ", "ntlm "];
const NOTHING: [&str; 11] =
    ["true", "false", "null", "none", "nil", "undefined", "yes", "no", "on", "off", "~"];

/// The start of `text` up to the first character at which `ends` holds, given the text from there on. White space,
/// a substitution and a step to a parent folder always end a word.
fn word_until(text: &str, ends: impl Fn(char, &str) -> bool) -> &str {
    let end = text.char_indices().find(|&(index, letter)| {
        let rest = &text[index..];
        index >= LONGEST
            || letter.is_whitespace()
            || letter.is_control()
            || starts_substitution(rest)
            || rest.starts_with("/..")
            || ends(letter, rest)
    });
    end.map_or(text, |(index, _)| &text[..index])
}

fn starts_substitution(text: &str) -> bool {
    matches!(text.as_bytes(), [b'`', ..] | [b'$', b'(' | b'{', ..] | [b'{', b'{', ..])
}

fn starts_variable(text: &str) -> bool {
    matches!(text.as_bytes(), [b'$', b'A'..=b'Z' | b'a'..=b'z' | b'_', ..])
}

/// Whether `text` starts like `@example.org`.
fn starts_host(text: &str) -> bool {
    let Some(host) = text.strip_prefix('@') else { return false };
    let mut rest = host.bytes().skip_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
    rest.next() == Some(b'.') && rest.next().is_some_and(|byte| byte.is_ascii_alphanumeric())
}

/// The start of `text` that a shell, a URL or a list would take as one literal word.
pub(crate) fn bare_word(text: &str) -> &str {
    word_until(text, ends_bare_word)
}

/// The whole value on a line of a `.env` file, unless a shell would find in it something that could be a command.
pub(crate) fn env_value(text: &str) -> Option<&str> {
    let value = word_until(text, |letter, rest| !",;&|".contains(letter) && ends_bare_word(letter, rest));
    let is_no_command = |part: &str| {
        let has = |class: fn(&u8) -> bool| part.as_bytes().iter().any(class);
        has(u8::is_ascii_digit)
            && has(u8::is_ascii_uppercase)
            && !part.contains(['/', '=', '*', '?', '~', '.'])
    };
    let ends_line = matches!(text.as_bytes().get(value.len()), None | Some(b'\n' | b'\r'));
    (ends_line && value.split([';', '&', '|']).skip(1).all(is_no_command)).then_some(value)
}

/// The same in a query string, which a fragment may follow.
pub(crate) fn query_word(text: &str) -> &str {
    word_until(text, |letter, rest| letter == '#' || ends_bare_word(letter, rest))
}

fn ends_bare_word(letter: char, rest: &str) -> bool {
    OPERATORS.contains(&letter)
        || matches!(letter, '"' | '\'' | '\\' | ',' | '[' | ']' | '{' | '}')
        || starts_variable(rest)
        || starts_host(rest)
}

/// The secret at the start of a value whose two ends are known: all of it, unless it may be a command.
pub(crate) fn delimited(value: &str) -> &str {
    let value = value.trim_end();
    if !value.contains(char::is_whitespace) {
        return word_until(value, |_, _| false);
    }
    let is_phrase = value.len() <= LONGEST_PHRASE
        && !value.contains(OPERATORS)
        && !value.split(' ').any(starts_variable)
        && value.split(' ').all(|word| word_until(word, |_, _| false) == word && !word.contains("://"));
    if is_phrase { value } else { bare_word(value) }
}

/// Whether a value has letters and digits, or both cases, and is too long to be a word or a symbol.
pub(crate) fn looks_generated(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let is_mixed = value.len() >= 16 && has(u8::is_ascii_lowercase) && capitals * 3 >= value.len();
    // `0x…` is the address of an account or a contract, which an approver must see.
    (is_mixed || (value.len() >= 8 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)))
        && !value.starts_with("0x")
        && !value.contains(' ')
}

/// Whether `text` starts like a variable, a URL or a path, or like something that has a rule of its own.
pub(crate) fn starts_reference(text: &str) -> bool {
    let after_scheme = text.bytes().take(32).take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'+');
    starts_variable(text)
        || text[after_scheme.count()..].starts_with("://")
        || ["./", "../", "~/", "-----BEGIN", "[masked ", "arn:"].iter().any(|start| text.starts_with(start))
}

/// Whether a value says where the secret is, or stands in for one.
pub(crate) fn is_reference(value: &str) -> bool {
    // A key in base64 can start with a slash too.
    let is_path = value.starts_with('/')
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte))
        && (value.contains('.') || !value.contains(|letter: char| letter.is_ascii_uppercase()));
    let is_between = |(open, close)| value.starts_with(open) && value.ends_with(close);
    is_path
        || starts_reference(value)
        || [('<', '>'), ('{', '}'), ('%', '%')].into_iter().any(is_between)
        || NOTHING.iter().any(|word| word.eq_ignore_ascii_case(value))
        || matches!(value.as_bytes(), [b'$' | b'%', _])
        || !value.contains(char::is_alphanumeric)
}

/// The length of `Bearer ` or the like at the start of a header's value.
pub(crate) fn scheme_length(value: &str, credential: Credential) -> usize {
    let is_there =
        |scheme: &&str| value.get(..scheme.len()).is_some_and(|head| head.eq_ignore_ascii_case(scheme));
    SCHEMES.into_iter().find(is_there).filter(|_| !credential.may_be_phrase()).map_or(0, str::len)
}

/// `value`, which starts at `start` of its text, as a secret. A known shape gives the better name.
pub(crate) fn secret(start: usize, value: &str, credential: Credential) -> Option<Secret> {
    let shape = shapes::at_start(value).filter(|(_, length)| *length == value.len());
    let is_secret = !is_reference(value) && (credential.is_certain || looks_generated(value));
    let kind = shape.map_or(credential.kind, |(kind, _)| kind);
    is_secret.then(|| Secret { kind, range: start..start + value.len() })
}

/// The secret in the string that is the value of a JSON member.
pub(crate) fn of_member(text: &str, credential: Credential) -> Option<Secret> {
    let value = text.trim_start();
    let scheme = scheme_length(value, credential);
    let (start, value) = (text.len() - value.len() + scheme, &value[scheme..]);
    // No shell reads a member, so a password may start like a variable.
    if starts_variable(value)
        && value.contains(|letter: char| letter.is_ascii_punctuation() && !"$_/.-".contains(letter))
    {
        let value = delimited(value);
        let is_secret = !value.is_empty() && (credential.is_certain || looks_generated(value));
        return is_secret.then(|| Secret { kind: credential.kind, range: start..start + value.len() });
    }
    if is_reference(value) {
        return None;
    }
    if scheme > 0 {
        return secret(start, bare_word(value), Credential { is_certain: true, ..credential });
    }
    secret(start, delimited(value), credential)
}
