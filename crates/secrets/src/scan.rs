//! The one pass over a text, word by word. It yields secrets in order, and never looks inside one.

use std::ops::Range;

use crate::{
    assignments::Assignments,
    mask::{Secret, lookalike},
    names::Credential,
    pem, shapes, urls,
    values::{self, bare_word, looks_generated},
};

pub(crate) struct Scan<'a> {
    text: &'a str,
    position: usize,
    assignments: Assignments<'a>,
    /// A secret that starts further on. Up to there, only lookalikes and known shapes are sought.
    ahead: Option<Secret>,
    /// The host and path of the latest URL.
    visible: Range<usize>,
    /// Where the private key that is being read must end.
    key_end: usize,
    /// To other programs, `-u a:b` is a user and a group.
    has_curl: bool,
    /// Whether the latest program named takes its password after `-p`, and how: `mysql -pX`, `sshpass -p X`.
    password_option: Option<&'static str>,
}

impl<'a> Scan<'a> {
    /// `named` is a secret that is known from the name which the text has in JSON.
    pub(crate) fn new(text: &'a str, named: Option<Secret>) -> Scan<'a> {
        let assignments = Assignments::new(text);
        Scan {
            text,
            position: 0,
            assignments,
            ahead: named,
            visible: 0..0,
            key_end: 0,
            has_curl: false,
            password_option: None,
        }
    }

    /// Reads a word or a sign, and returns the secret that starts there.
    fn step(&mut self) -> Option<Secret> {
        let (start, bytes) = (self.position, &self.text.as_bytes()[self.position..]);
        self.position += 1;
        if bytes[0] == b'[' {
            return lookalike(&self.text[start..])
                .map(|length| Secret { kind: "lookalike", range: start..start + length });
        }
        if self.visible.contains(&start) {
            return None;
        }
        if let Some(ahead) = &self.ahead {
            // A key can be the user of a login, with a dummy for a password.
            let is_in_word = self.text.as_bytes()[..start].last().is_some_and(u8::is_ascii_alphanumeric);
            let rest = self.text.get(start..ahead.range.start).filter(|_| !is_in_word)?;
            return shapes::at_start(rest)
                .map(|(kind, length)| Secret { kind, range: start..start + length });
        }
        if start < self.key_end && pem::is_base64(bytes[0]) {
            let key = &self.text[..self.text.floor_char_boundary(self.key_end)];
            if let Some(range) = pem::lines(key, start) {
                return Some(Secret { kind: "private_key", range });
            }
            // So long a run is no key, and each word of it would read the rest again.
            let run = bytes.iter().take_while(|byte| pem::is_base64(**byte)).count();
            if run > 128 {
                self.key_end = 0;
            }
        }
        match bytes {
            [first, ..] if first.is_ascii_alphanumeric() || *first == b'_' => return self.word(start),
            [b':', b'/', b'/', ..] if start >= self.visible.end => {
                (self.ahead, self.visible) = urls::read(self.text, start + 3)
            }
            // An escape is no part of the word after it.
            [b'\\', b'n' | b'r' | b't', ..] => self.position += 1,
            [b'%', b'0'..=b'7', low, ..] if low.is_ascii_hexdigit() => self.position += 2,
            _ => {}
        }
        None
    }

    fn word(&mut self, start: usize) -> Option<Secret> {
        let (before, rest) = self.text.split_at(start);
        if let Some((kind, length)) = shapes::at_start(rest) {
            return Some(Secret { kind, range: start..start + length });
        }
        let length = rest
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
            .count();
        let (word, after) = rest.split_at(length);
        let end = start + length;
        self.position = end;
        match word {
            "BEGIN" if before.ends_with("-----") => {
                self.position += pem::marker_length(after)?;
                self.key_end = end + pem::LONGEST;
            }
            "END" if before.ends_with("-----") => self.key_end = 0,
            "curl" => self.has_curl = true,
            "mysql" | "mysqldump" | "mysqladmin" | "mariadb" => self.password_option = Some("p"),
            "sshpass" if after.starts_with(" -p") => self.password_option = Some("p "),
            _ if before.ends_with(" -") && self.password_option.is_some() && word.starts_with('p') => {
                let option =
                    self.password_option.take().filter(|option| rest.starts_with(option)).unwrap_or("p");
                let value = rest[option.len()..].trim_start_matches(['"', '\'']);
                // `find -print` and `mkdir -pv` may follow on the line.
                let credential = Credential { is_certain: option == "p ", ..Credential::PASSWORD };
                return values::secret(self.text.len() - value.len(), bare_word(value), credential);
            }
            "u" | "user" if self.has_curl && before.ends_with('-') && after.starts_with([' ', '=']) => {
                self.has_curl = false;
                let login = after[1..].trim_start_matches(['"', '\'']);
                self.ahead = urls::password(self.text.len() - login.len(), bare_word(login));
            }
            "Bearer" if after.starts_with(' ') => {
                let token = bare_word(&after[1..]);
                if token.len() >= 20
                    && looks_generated(token)
                    && !token.contains(':')
                    && shapes::at_start(token).is_none()
                {
                    self.ahead =
                        Some(Secret { kind: "authorization", range: end + 1..end + 1 + token.len() });
                }
            }
            _ => self.ahead = self.assignments.after(start..end),
        }
        None
    }
}

impl Iterator for Scan<'_> {
    type Item = Secret;

    fn next(&mut self) -> Option<Secret> {
        while self.position < self.text.len() {
            let position = self.position;
            let found = match self.ahead.take_if(|secret| secret.range.start <= position) {
                Some(secret) => Some(secret).filter(|secret| secret.range.start == position),
                None => self.step(),
            };
            if let Some(secret) = found {
                self.position = secret.range.end;
                return Some(secret);
            }
        }
        None
    }
}
