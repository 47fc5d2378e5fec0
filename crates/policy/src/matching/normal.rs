//! The normal forms of paths and URLs, so that one thing has one spelling.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use url::Url;

/// The schemes that the WHATWG standard reads as a URL with a host even without `//`.
const SPECIAL_SCHEMES: [&str; 6] = ["http", "https", "ws", "wss", "ftp", "file"];

/// Takes out what a wide reading ignores: case, the kind of slash, and the kind and amount of white space.
pub(crate) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !folded.is_empty() {
            folded.push(' ');
        }
        // Character by character, since `str::to_lowercase` treats a sigma by its neighbours.
        folded.extend(word.chars().flat_map(char::to_lowercase).map(|it| if it == '\\' { '/' } else { it }));
    }
    folded
}

pub(crate) fn decode(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

/// How many `..` stand between slashes of either kind.
pub(super) fn climbs(path: &str) -> usize {
    path.split(['/', '\\']).filter(|segment| *segment == "..").count()
}

/// Whether it begins with a drive of Windows, as `C:/`.
pub(crate) fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Whether it may lie outside the current folder.
pub(super) fn is_rooted(path: &str) -> bool {
    path.starts_with(['/', '\\', '~']) || path.starts_with("../") || has_drive(path)
}

/// A path in normal form.
pub(super) struct Path {
    pub(super) text: String,
    /// A `..` removed a segment with white space, as it would in a command line that is no path at all.
    pub(super) may_be_command: bool,
}

impl Path {
    pub(super) fn new(written: &str) -> Self {
        let (is_absolute, mut kept, mut may_be_command) =
            (written.starts_with('/'), Vec::<&str>::new(), false);
        for segment in written.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
            let is_root = |first: &str| {
                !is_absolute && (first.starts_with('~') || (first.len() == 2 && has_drive(first)))
            };
            match (segment, kept.as_slice()) {
                ("..", []) if is_absolute => {}
                ("..", [] | [.., ".."]) => kept.push(segment),
                ("..", [first]) if is_root(first) => kept.push(segment),
                ("..", _) => {
                    may_be_command |= kept.pop().is_some_and(|gone| gone.contains(char::is_whitespace))
                }
                _ => kept.push(segment),
            }
        }
        let is_folder = matches!(written.rsplit('/').next(), Some("" | "." | ".."));
        let text = match (is_absolute, kept.is_empty()) {
            (true, true) => "/".to_owned(),
            (false, true) => "./".to_owned(),
            _ => [if is_absolute { "/" } else { "" }, &kept.join("/"), if is_folder { "/" } else { "" }]
                .concat(),
        };
        Self { text, may_be_command }
    }
}

/// What counts of a URL: nothing blank at its ends, and no tab or line break.
pub(super) fn url_characters(written: &str) -> impl DoubleEndedIterator<Item = char> {
    let trimmed = written.trim_matches(|it: char| it == ' ' || it.is_control());
    trimmed.chars().filter(|it| !matches!(it, '\t' | '\n' | '\r'))
}

/// Whether it is written as a URL, which does not mean that it can be parsed.
pub(crate) fn is_url(written: &str) -> bool {
    let mut characters = url_characters(written);
    let mut scheme = String::new();
    for character in characters.by_ref() {
        match character {
            ':' => {
                return SPECIAL_SCHEMES.contains(&scheme.as_str())
                    || (scheme.len() >= 2 && characters.take(2).eq(['/', '/']));
            }
            'a'..='z' | 'A'..='Z' => scheme.push(character.to_ascii_lowercase()),
            '0'..='9' | '+' | '-' | '.' if !scheme.is_empty() => scheme.push(character),
            _ => break,
        }
    }
    false
}

/// A URL in normal form, in its parts.
pub(super) struct Address {
    pub(super) scheme: String,
    /// With its `@`, as the port has its `:`.
    pub(super) user: String,
    pub(super) host: String,
    pub(super) port: String,
    pub(super) path: String,
    pub(super) query_and_fragment: String,
    /// Programs disagree about where it leads.
    pub(super) is_unclear: bool,
}

impl Address {
    pub(super) fn parse(written: &str) -> Option<Self> {
        let url = Url::parse(&String::from_iter(url_characters(written))).ok()?;
        let mut path = normal_escapes(url.path());
        let mut previous = None;
        path.retain(|character| previous.replace(character) != Some('/') || character != '/');
        Some(Self {
            scheme: url.scheme().to_owned(),
            user: normal_escapes(&url[url::Position::BeforeUsername..url::Position::BeforeHost]),
            host: normal_escapes(url.host_str().unwrap_or_default()).trim_end_matches('.').to_lowercase(),
            port: url.port().map(|port| format!(":{port}")).unwrap_or_default(),
            query_and_fragment: normal_escapes(&url[url::Position::AfterPath..]),
            is_unclear: written.contains(|it: char| it == '\\' || it.is_control())
                || climbs(&decode(&path)) > 0,
            path,
        })
    }

    pub(super) fn text(&self) -> String {
        let Self { scheme, user, host, port, path, query_and_fragment, .. } = self;
        format!("{scheme}://{user}{host}{port}{path}{query_and_fragment}")
    }
}

/// Decodes the escapes of what RFC 3986 calls unreserved, and puts the others in upper case.
fn normal_escapes(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut normal = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => normal.push(byte.into()),
            Some(byte) => normal += &format!("%{byte:02X}"),
            None => normal.push('%'),
        }
        normal += &piece[digits.map_or(0, str::len)..];
    }
    normal
}

/// The normal form of a pattern of resources.
pub(super) fn of_pattern(written: &str) -> String {
    if !is_url(written) {
        return Path::new(written).text;
    }
    let written = &String::from_iter(url_characters(written));
    let normal = Address::parse(written).map(|address| address.text());
    normal.filter(|normal| normal.ends_with('*') || !written.ends_with('*')).unwrap_or_else(|| {
        let (_, rest) = written.split_once(':').unwrap_or_default();
        let tail = rest.trim_start_matches('/').trim_start_matches(|it| !matches!(it, '/' | '?' | '#'));
        written[..written.len() - tail.len()].to_lowercase() + tail
    })
}
