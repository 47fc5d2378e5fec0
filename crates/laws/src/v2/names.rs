//! The normal form of paths and URLs.

use percent_encoding::percent_decode_str;
use url::{Position, Url};

/// The schemes that make a URL even without `//`.
const SPECIAL_SCHEMES: [&str; 6] = ["http", "https", "ws", "wss", "ftp", "file"];

/// A URL in normal form.
pub(super) struct Address {
    pub(super) scheme: String,
    /// With its `@`.
    pub(super) user: String,
    pub(super) host: String,
    /// With its `:`.
    pub(super) port: String,
    pub(super) path: String,
    /// The query and the fragment.
    pub(super) rest: String,
}

impl Address {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        let mut path: Vec<char> = url.path().chars().collect();
        path.dedup_by(|next, previous| (*previous, *next) == ('/', '/'));
        Some(Self {
            scheme: url.scheme().to_owned(),
            user: normal_escapes(&url[Position::BeforeUsername..Position::BeforeHost]),
            host: normal_escapes(url.host_str().unwrap_or_default())
                .to_lowercase()
                .trim_end_matches('.')
                .into(),
            port: url.port().map(|port| format!(":{port}")).unwrap_or_default(),
            path: normal_escapes(&String::from_iter(path)),
            rest: normal_escapes(&url[Position::AfterPath..]),
        })
    }

    pub(super) fn normal(&self) -> String {
        let Self { scheme, user, host, port, path, rest } = self;
        format!("{scheme}://{user}{host}{port}{path}{rest}")
    }

    /// Whether programs could disagree on where it leads, given the text that it was parsed from.
    pub(super) fn is_ambiguous(&self, written: &str) -> bool {
        written.contains(|it: char| it == '\\' || it.is_control()) || steps_up(&decode(&self.path)) > 0
    }
}

/// The text without what a URL's parser takes out first, if it is a URL.
pub(super) fn as_url(text: &str) -> Option<String> {
    let (scheme, _) = text.split_once(':')?;
    let clean = |text: &str| text.replace(['\t', '\n', '\r'], "");
    let is_blank = |it: char| it == ' ' || it.is_control();
    let scheme = clean(scheme.trim_start_matches(is_blank)).to_ascii_lowercase();
    let is_scheme = scheme.len() >= 2
        && scheme.starts_with(|it: char| it.is_ascii_alphabetic())
        && scheme.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it));
    let url = is_scheme.then(|| clean(text.trim_matches(is_blank)))?;
    (SPECIAL_SCHEMES.contains(&&*scheme) || url[scheme.len()..].starts_with("://")).then_some(url)
}

/// The normal form of a pattern that is a URL.
pub(super) fn normal_url_pattern(url: &str) -> String {
    let parsed = Address::parse(url).map(|address| address.normal());
    parsed.filter(|normal| normal.ends_with('*') || !url.ends_with('*')).unwrap_or_else(|| {
        let authority = url.split_once(':').map_or("", |(_, rest)| rest.trim_start_matches('/'));
        let tail = authority.find(['/', '?', '#']).map_or("", |at| &authority[at..]);
        url[..url.len() - tail.len()].to_lowercase() + tail
    })
}

/// A path in normal form.
pub(super) struct Path {
    pub(super) normal: String,
    /// A `..` removed a segment that has white space.
    pub(super) lost_words: bool,
}

impl Path {
    pub(super) fn of(text: &str) -> Self {
        let could_shrink = |pair: &[u8]| matches!(pair, b"//" | b"/.");
        if !text.is_empty() && !text.starts_with('.') && !text.as_bytes().windows(2).any(could_shrink) {
            return Self { normal: text.to_owned(), lost_words: false };
        }
        let is_absolute = text.starts_with('/');
        let (mut kept, mut lost_words) = (Vec::<&str>::new(), false);
        for segment in text.split('/') {
            match (segment, &kept[..]) {
                ("" | ".", _) => {}
                ("..", []) if is_absolute => {}
                ("..", [] | [.., ".."]) => kept.push(segment),
                ("..", [first])
                    if !is_absolute && (first.starts_with('~') || after_drive(first) == Some("")) =>
                {
                    kept.push(segment);
                }
                ("..", _) => lost_words |= kept.pop().is_some_and(|lost| lost.contains(char::is_whitespace)),
                _ => kept.push(segment),
            }
        }
        let is_folder = matches!(text.rsplit('/').next(), Some("" | "." | ".."));
        let (start, end) = match (is_absolute, kept.is_empty()) {
            (true, true) => ("/", ""),
            (false, true) => ("./", ""),
            (_, false) => (if is_absolute { "/" } else { "" }, if is_folder { "/" } else { "" }),
        };
        Self { normal: [start, &kept.join("/"), end].concat(), lost_words }
    }
}

/// Whether a path begins somewhere else than in the working folder.
pub(super) fn is_rooted(path: &str) -> bool {
    path.starts_with(['/', '\\', '~'])
        || path.starts_with("../")
        || after_drive(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
}

/// What follows a first letter and colon.
pub(super) fn after_drive(text: &str) -> Option<&str> {
    text.strip_prefix(|it: char| it.is_ascii_alphabetic())?.strip_prefix(':')
}

/// How many `..` stand between `/` or `\`.
pub(super) fn steps_up(path: &str) -> usize {
    path.split(['/', '\\']).filter(|segment| *segment == "..").count()
}

pub(super) fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Decodes the escapes of letters, digits and `-._~`, and puts the others in upper case.
fn normal_escapes(text: &str) -> String {
    let mut parts = text.split('%');
    let mut normal = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let digits = part.get(..2).filter(|digits| digits.bytes().all(|it| it.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => normal.push(byte.into()),
            Some(byte) => normal.push_str(&format!("%{byte:02X}")),
            None => normal.push('%'),
        }
        normal.push_str(&part[digits.map_or(0, str::len)..]);
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If an update of `url` fails this, it would change verdicts on old logs. Keep the old behaviour.
    #[test]
    fn urls_keep_the_normal_form_that_version_2_gave_them() {
        let frozen = [
            ("HTTPS://api.Example.com.:443/v1", Some("https://api.example.com/v1")),
            (" ht\ttps://a.example\n", Some("https://a.example/")),
            ("http:a.example:8080//x///y/../z", Some("http://a.example:8080/x/z")),
            ("https://a.example/%7e%41%2f%zz/%2E%2e/b", Some("https://a.example/b")),
            ("https://a.example/%7e%41%2f%zz?%61=//#%c3", Some("https://a.example/~A%2F%zz?a=//#%C3")),
            ("https://a.example/é \"<>`{}|[]'", Some("https://a.example/%C3%A9%20%22%3C%3E%60%7B%7D|[]'")),
            ("https://a.example/a^b?'^{}#`^", Some("https://a.example/a%5Eb?%27^{}#%60^")),
            ("https://Kim:p@ss@a.example", Some("https://Kim:p%40ss@a.example/")),
            ("https://a.example\\@b.example/", Some("https://a.example/@b.example/")),
            ("https://Bücher.example/", Some("https://xn--bcher-kva.example/")),
            ("https://faß。ＥＸＡＭＰＬＥ/", Some("https://xn--fa-hia.example/")),
            ("https://%61.example/", Some("https://a.example/")),
            ("https://*.example.com/*", Some("https://*.example.com/*")),
            ("http://0x7f.1/", Some("http://127.0.0.1/")),
            ("ws://[0:0:0:0:0:0:0:1]:80/", Some("ws://[::1]/")),
            ("file://localhost/etc/../x", Some("file:///x")),
            ("file:C|\\a\\..\\..\\b", Some("file:///C:/b")),
            ("S3://Bucket./a/./b", Some("s3://bucket/a/b")),
            ("s3://bucket", Some("s3://bucket")),
            ("https://a.example:*/", None),
            ("https://a b/", None),
            ("https://1.2.3.4.5/", None),
            ("https://", None),
        ];
        for (written, normal) in frozen {
            let found = Address::parse(&as_url(written).unwrap()).map(|address| address.normal());
            assert_eq!(found.as_deref(), normal, "{written}");
        }
    }

    #[test]
    fn paths_lose_dots_but_not_their_root() {
        let paths = [
            ("a//b/./c", "a/b/c"),
            ("a/b/..", "a/"),
            ("a/../../b", "../b"),
            ("/../a", "/a"),
            ("~kim/../a", "~kim/../a"),
            ("C:/../a", "C:/../a"),
            ("a/..", "./"),
            ("c://a", "c:/a"),
        ];
        for (written, normal) in paths {
            assert_eq!((as_url(written), &*Path::of(written).normal), (None, normal));
        }
    }
}
