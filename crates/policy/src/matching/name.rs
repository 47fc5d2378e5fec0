//! A name that patterns are matched against: an action, a command, a path or a URL.

use std::{borrow::Cow, cell::OnceCell};

use super::normal::{self, Address, Path, decode, fold};

/// A name, prepared once for all the patterns that it will meet.
pub struct Name<'a> {
    pub(super) written: &'a str,
    pub(super) normal: Cow<'a, str>,
    pub(super) kind: Kind,
    wide: OnceCell<WideForms>,
}

pub(super) enum Kind {
    /// An action or a command, which is never read as a path.
    Command,
    Path {
        may_be_command: bool,
    },
    /// Without an address, it cannot be parsed.
    Url(Option<Box<Address>>),
}

/// All that a name could stand for.
#[derive(Default)]
pub(crate) struct WideForms {
    pub(crate) forms: Vec<Form>,
    pub(super) hosts: Vec<String>,
    /// Its folded text, if it may be a command.
    pub(crate) command: Option<String>,
}

#[derive(PartialEq)]
pub(crate) struct Form {
    /// It always ends in `/`, so that it holds both spellings.
    pub(crate) slashed: String,
    pub(crate) had_slash: bool,
    pub(super) is_rooted_path: bool,
}

impl Form {
    pub(super) fn unslashed(&self) -> &str {
        &self.slashed[..self.slashed.len() - 1]
    }
}

impl<'a> Name<'a> {
    /// An action, or a simple command of a shell line.
    pub fn command(written: &'a str) -> Self {
        Self { written, normal: written.into(), kind: Kind::Command, wide: OnceCell::new() }
    }

    /// A resource or a mention: a URL, or else a path.
    pub fn resource(written: &'a str) -> Self {
        let (normal, kind) = if normal::is_url(written) {
            let address = Address::parse(written).map(Box::new);
            (address.as_ref().map_or(written.into(), |address| address.text().into()), Kind::Url(address))
        } else {
            let Path { text, may_be_command } = Path::new(written);
            (text.into(), Kind::Path { may_be_command })
        };
        Self { written, normal, kind, wide: OnceCell::new() }
    }

    pub(crate) fn written(&self) -> &str {
        self.written
    }

    /// Its normal form.
    pub fn normal(&self) -> &str {
        &self.normal
    }

    /// Whether it stands for all that lies below it.
    pub(crate) fn is_folder(&self) -> bool {
        match self.kind {
            Kind::Command => false,
            Kind::Path { .. } => self.normal.ends_with(['/', '\\']),
            Kind::Url(_) => normal::url_characters(self.written).next_back() == Some('/'),
        }
    }

    pub(crate) fn wide(&self) -> &WideForms {
        self.wide.get_or_init(|| {
            let mut wide = WideForms::default();
            match &self.kind {
                Kind::Command => {}
                Kind::Path { .. } => wide.add_path(self.written),
                Kind::Url(address) => {
                    wide.add_url_or_path(address.as_deref(), self.written);
                    // A browser reads a backslash as a slash, and curl as part of a name.
                    if self.written.contains('\\') {
                        let other = self.written.replace('\\', "%5C");
                        wide.add_url_or_path(Address::parse(&other).as_ref(), &other);
                    }
                }
            }
            let may_be_command = matches!(self.kind, Kind::Command | Kind::Url(None))
                || self.written.contains(char::is_whitespace);
            wide.command = may_be_command.then(|| fold(self.written));
            wide
        })
    }
}

impl WideForms {
    fn add(&mut self, mut text: String, is_path: bool) {
        let (had_slash, is_rooted_path) = (text.ends_with('/'), is_path && normal::is_rooted(&text));
        text.extend((!had_slash).then_some('/'));
        let form = Form { slashed: text, had_slash, is_rooted_path };
        if !self.forms.contains(&form) {
            self.forms.push(form);
        }
    }

    fn add_path(&mut self, written: &str) {
        let folded = fold(written);
        self.add(fold(&Path::new(written).text), true);
        if folded != written {
            self.add(fold(&Path::new(&folded).text), true);
        }
    }

    fn add_url_or_path(&mut self, address: Option<&Address>, written: &str) {
        match address {
            Some(address) => self.add_url(address),
            None => self.add_path(written),
        }
    }

    fn add_url(&mut self, address: &Address) {
        let Address { scheme, user, host, port, path, query_and_fragment, .. } = address;
        let secure = if matches!(scheme.as_str(), "http" | "ws") { "s" } else { "" };
        let readable_host = url::quirks::domain_to_unicode(host);
        let mut schemes = vec![format!("{scheme}://"), format!("{scheme}{secure}://"), String::new()];
        let mut authorities =
            vec![format!("{user}{host}{port}"), format!("{host}{port}"), host.clone(), readable_host.clone()];
        let decoded = decode(path);
        let mut tails =
            vec![decode(&format!("{path}{query_and_fragment}")).into_owned(), decoded.to_string()];
        tails.extend((!path.is_empty()).then(|| Path::new(&fold(&decoded)).text));
        [&mut schemes, &mut authorities, &mut tails].into_iter().for_each(Vec::dedup);
        for scheme in &schemes {
            for authority in &authorities {
                tails.iter().for_each(|tail| self.add(fold(&format!("{scheme}{authority}{tail}")), false));
            }
        }
        if scheme == "file" {
            self.add_path(&decoded);
        }
        self.hosts.extend([host.clone(), fold(&readable_host)]);
    }
}
