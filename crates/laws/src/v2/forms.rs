//! A resource or mention, with every form that a pattern is held against.

use std::sync::OnceLock;

use super::{
    names::{Address, Path, as_url, decode, is_rooted},
    stars::fold,
};

pub(crate) struct Name {
    pub(super) written: String,

    /// Absent for a URL that matches nothing narrowly.
    pub(super) normal: Option<String>,
    pub(super) is_url: bool,
    pub(super) is_folder: bool,
    /// To match narrowly, it must match as a command too.
    pub(super) lost_words: bool,
    /// To match widely, it is enough that it matches as a command.
    pub(super) may_be_command: bool,
    wide: OnceLock<Wide>,
}

/// What only a wide match needs, and most names never meet one.
pub(super) struct Wide {
    pub(super) folded: String,
    pub(super) forms: Vec<Form>,
    pub(super) hosts: Vec<String>,
}

/// One folded spelling of a name.
#[derive(PartialEq)]
pub(super) struct Form {
    pub(super) text: String,
    /// The same without its last `/`, or with one.
    pub(super) twin: String,
    pub(super) is_rooted_path: bool,
}

impl Name {
    pub(crate) fn of(written: &str) -> Self {
        let name = Self {
            written: written.to_owned(),
            normal: None,
            is_url: false,
            is_folder: false,
            lost_words: false,
            may_be_command: written.contains(char::is_whitespace),
            wide: OnceLock::new(),
        };
        let Some(url) = as_url(written) else {
            let Path { normal, lost_words } = Path::of(written);
            return Self {
                is_folder: normal.ends_with(['/', '\\']),
                normal: Some(normal),
                lost_words,
                ..name
            };
        };
        let address = Address::parse(&url);
        let may_be_command = name.may_be_command || address.is_none();
        let normal = address.filter(|address| !address.is_ambiguous(written)).map(|address| address.normal());
        Self { is_url: true, is_folder: url.ends_with('/'), normal, may_be_command, ..name }
    }

    pub(super) fn wide(&self) -> &Wide {
        self.wide.get_or_init(|| Wide::of(&self.written))
    }

    /// Every folded text that a pattern is held against.
    pub(super) fn spellings(&self) -> impl Iterator<Item = &str> {
        let Wide { folded, forms, .. } = self.wide();
        forms.iter().map(|form| &*form.text).chain([&**folded])
    }
}

impl Wide {
    fn of(written: &str) -> Self {
        let mut wide = Self { folded: fold(written), forms: Vec::new(), hosts: Vec::new() };
        match as_url(written) {
            None => wide.add_path(written),
            Some(url) => {
                wide.add_url(&url, written);
                if url.contains('\\') {
                    wide.add_url(&url.replace('\\', "%5C"), &written.replace('\\', "%5C"));
                }
            }
        }
        wide
    }

    fn add_path(&mut self, path: &str) {
        for normal in [Path::of(path).normal, Path::of(&fold(path)).normal] {
            self.add(&normal, true);
        }
    }

    fn add_url(&mut self, url: &str, written: &str) {
        let Some(address) = Address::parse(url) else {
            return self.add_path(written);
        };
        let Address { scheme, user, host, port, path, rest } = &address;
        let sibling = match &**scheme {
            "http" => "https",
            "ws" => "wss",
            other => other,
        };
        let path = decode(path);
        let tidied = if path.is_empty() { String::new() } else { Path::of(&fold(&path)).normal };
        let tails = [path.clone() + &decode(rest), path.clone(), tidied];
        let in_unicode = url::quirks::domain_to_unicode(host);
        for start in [format!("{scheme}://"), format!("{sibling}://"), String::new()] {
            for authority in
                [format!("{user}{host}{port}"), format!("{host}{port}"), host.clone(), in_unicode.clone()]
            {
                tails.iter().for_each(|tail| self.add(&format!("{start}{authority}{tail}"), false));
            }
        }
        if scheme == "file" {
            self.add_path(&path);
        }
        self.hosts.extend([fold(host), fold(&in_unicode)]);
    }

    fn add(&mut self, form: &str, is_path: bool) {
        let text = fold(form);
        let twin = text.strip_suffix('/').map_or_else(|| format!("{text}/"), str::to_owned);
        let form = Form { is_rooted_path: is_path && is_rooted(&text), text, twin };
        if !self.forms.contains(&form) {
            self.forms.push(form);
        }
    }
}
