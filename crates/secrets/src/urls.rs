//! The password of a URL, and the parts of it that always stay visible.

use std::ops::Range;

use crate::{mask::Secret, names::Credential, values};

/// The password in `user:password`, which starts at `start` of its text.
pub(crate) fn password(start: usize, login: &str) -> Option<Secret> {
    let (user, password) = login.split_once(':')?;
    let word = values::bare_word(password);
    // In `http://host:80;mail x@y` the digits are a port.
    let is_port = word != password && word.bytes().all(|byte| byte.is_ascii_digit());
    values::secret(start + user.len() + 1, word, Credential::PASSWORD).filter(|_| !is_port)
}

/// For the URL whose `://` ends at `start`: its password, and where its host and path are.
pub(crate) fn read(text: &str, start: usize) -> (Option<Secret>, Range<usize>) {
    let rest = &text[start..];
    let ends = |letter: char| letter.is_whitespace() || "/?#\\\"'`[".contains(letter);
    let login = rest[..rest.find(ends).unwrap_or(rest.len())].rsplit_once('@').map(|(login, _)| login);
    let host = start + login.map_or(0, |login| login.len() + 1);
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._~/%:@+=".contains(byte);
    let end = host + text[host..].bytes().take_while(is_plain).count();
    (login.and_then(|login| password(start, login)), host..end)
}
