//! A pattern, read narrowly to permit and widely to deny or pause.

use super::{
    Fit,
    forms::{Form, Name},
    names::{Path, as_url, decode, is_rooted, normal_url_pattern, steps_up},
    stars::{fold, lies_below, matches_an_end, matches_narrowly, matches_widely},
};

pub(crate) struct Pattern {
    pub(super) written: String,
    pub(super) folded: String,
    normal: String,
    /// What the forms of a name are held against.
    wide: String,
    /// It is no URL and is not rooted.
    is_relative: bool,
}

impl Pattern {
    pub(crate) fn of(written: &str) -> Self {
        let url = as_url(written);
        let normal = normal_of(written);
        let mut wide = if url.is_some() { fold(&decode(&normal)) } else { fold(&normal) };
        for (plain, secure) in [("http://", "https://"), ("ws://", "wss://")] {
            let names_a_host = |rest: &&str| rest.chars().take_while(|it| *it != '/').any(|it| it != '*');
            if let Some(rest) = wide.strip_prefix(plain).filter(names_a_host) {
                wide = format!("{secure}{rest}");
            }
        }
        if wide.ends_with('/') {
            wide.push('*');
        }
        let is_relative = url.is_none() && !is_rooted(&wide);
        Self { written: written.to_owned(), folded: fold(written), normal, wide, is_relative }
    }

    /// How it matches an action or a command, which is given as written and folded.
    pub(super) fn fit_text(&self, written: &str, folded: &str) -> Fit {
        Fit::of(matches_narrowly(&self.written, written), || matches_widely(&self.folded, folded))
    }

    /// How it matches a resource or a mention.
    pub(super) fn fit(&self, name: &Name) -> Fit {
        Fit::of(self.permits(name), || self.catches(name) || self.lies_in(name))
    }

    /// Words of which a name must have every one to match, unless it is a folder.
    pub(super) fn needed_words(&self) -> impl Iterator<Item = &str> {
        let whole = |text| words_of(text).filter(|word: &&str| !word.contains('*'));
        whole(&self.wide).filter(move |word| whole(&self.folded).any(|other| other == *word))
    }

    /// If a folder can hold its matches: its text before the first star, and whether more folders follow that.
    pub(super) fn anchor(&self) -> Option<(&str, bool)> {
        let (start, rest) = self.wide.split_once('*').unwrap_or((&self.wide, ""));
        (self.wide.contains('/') && !start.is_empty()).then(|| (start, rest.contains('/')))
    }

    /// Whether it matches a resource narrowly.
    fn permits(&self, name: &Name) -> bool {
        permits_in_normal_form(&self.written, &self.normal, name)
    }

    /// Whether it matches another pattern narrowly, with that one's stars as plain characters. This holds
    /// whenever the other is no wider, and now and then when it is.
    pub(crate) fn may_contain(&self, other: &Self) -> bool {
        matches_narrowly(&self.written, &other.written) || matches_narrowly(&self.normal, &other.normal)
    }

    /// Whether it matches a resource widely, folders aside.
    pub(super) fn covers(&self, name: &Name) -> bool {
        self.permits(name) || self.catches(name)
    }

    fn catches(&self, name: &Name) -> bool {
        let (wide, has_slash) = (&*self.wide, self.wide.contains('/'));
        let below = (!wide.ends_with('*')).then(|| format!("{wide}/*"));
        let is_inside = |form: &Form, text: &str| {
            below.as_deref().is_some_and(|below| {
                matches_widely(below, text)
                    || ((!has_slash || (self.is_relative && form.is_rooted_path))
                        && matches_an_end(below, text))
            })
        };
        let catches_form = |form: &Form| {
            [&form.text, &form.twin].into_iter().any(|text| {
                matches_widely(wide, text)
                    || is_inside(form, text)
                    || if has_slash {
                        self.is_relative && form.is_rooted_path && matches_an_end(wide, text)
                    } else {
                        text.rsplit_once('/').is_some_and(|(_, last)| matches_widely(wide, last))
                    }
            })
        };
        name.wide().forms.iter().any(catches_form)
            || (name.may_be_command && matches_widely(&self.folded, &name.wide().folded))
            || (!has_slash && name.wide().hosts.iter().any(|host| matches_widely(wide, host)))
    }

    /// Whether the name is a folder that could hold something which the pattern matches.
    fn lies_in(&self, name: &Name) -> bool {
        let holds = |folder: &str| {
            folder.ends_with('/') && ((self.is_relative && folder == "./") || lies_below(&self.wide, folder))
        };
        name.is_folder
            && self.wide.contains('/')
            && !self.wide.starts_with('*')
            && name.wide().forms.iter().any(|form| holds(&form.text))
    }
}

/// Whether a pattern that is not kept matches a resource narrowly.
pub(crate) fn permits(pattern: &str, name: &Name) -> bool {
    permits_in_normal_form(pattern, &normal_of(pattern), name)
}

fn permits_in_normal_form(written: &str, pattern: &str, name: &Name) -> bool {
    if written.bytes().all(|it| it == b'*') {
        return true;
    }
    let Some(normal) = &name.normal else { return false };
    matches_narrowly(pattern, normal)
        && (name.is_url || !normal.contains("..") || steps_up(normal) <= steps_up(pattern))
        && (!name.lost_words || matches_narrowly(written, &name.written))
        && !(written.starts_with("./*") && (name.is_url || is_rooted(normal)))
}

fn normal_of(pattern: &str) -> String {
    as_url(pattern).map_or_else(|| Path::of(pattern).normal, |url| normal_url_pattern(&url))
}

/// The words of a name, in which a star is a character like any other.
pub(super) fn words_in(text: &str) -> impl Iterator<Item = &str> {
    words_of(text).flat_map(|word| word.split('*'))
}

/// The runs of ASCII letters, digits and stars.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '*').filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_fits(table: &[(&str, &str, Fit)]) {
        for (pattern, name, fit) in table {
            assert_eq!(Pattern::of(pattern).fit(&Name::of(name)), *fit, "{pattern} on {name}");
        }
    }

    #[test]
    fn the_table_in_the_manual_holds() {
        assert_fits(&[
            ("docs/*", "docs/a/b.md", Fit::Narrow),
            ("docs/*", "docs/../keys", Fit::None),
            ("docs/*.md", "docs/a/b.md", Fit::Wide),
            ("docs/**/*.md", "docs/b.md", Fit::Narrow),
            ("/secrets/*", "/Secrets/key", Fit::Wide),
            ("/secrets/*", "/secrets", Fit::Wide),
            ("/secrets/*", "/", Fit::Wide),
            (".env*", "/app/.env.local", Fit::Wide),
            ("https://*.example.com/*", "HTTPS://api.Example.com.:443/v1", Fit::Narrow),
            ("https://*.example.com/*", "https://other.test/.example.com/", Fit::Wide),
            ("https://a.example/*", "http://kim@a.example:8080/", Fit::Wide),
            ("git push *", "git push", Fit::Narrow),
        ]);
    }

    #[test]
    fn a_name_that_could_lead_elsewhere_is_not_permitted() {
        assert_fits(&[
            ("https://a.example/docs/*", "https://a.example/docs/..%2Fkeys", Fit::Wide),
            ("https://a.example/*", "https://a.example\\@b.example/", Fit::Wide),
            ("docs/*", "docs/..\\keys", Fit::Wide),
            ("**/*.md", "../a.md", Fit::Wide),
            ("docs/*", "rm -rf x/../docs/a", Fit::Wide),
            ("./*", "/etc/passwd", Fit::Wide),
            ("./*", "src/main.rs", Fit::Narrow),
            ("*", "https://a b/", Fit::Narrow),
            ("git push *", "git pushy", Fit::None),
        ]);
    }

    #[test]
    fn other_spellings_are_caught() {
        assert_fits(&[
            ("https://b.example/*", "https://a.example\\@b.example/", Fit::Wide),
            ("https://a.example/keys", "https://a.example/docs/..%2Fkeys?x", Fit::Wide),
            ("/secrets/*", "file:///%73ecrets/key", Fit::Wide),
            ("c:/secrets/*", "C:\\x\\..\\Secrets\\key", Fit::Wide),
            (".ssh/*", "/home/kim/.ssh", Fit::Wide),
            (".ssh/*", "copy/.ssh/key", Fit::None),
            ("*.example", "https://a.example/x", Fit::Wide),
            ("/home/*/.ssh/*", "/home/kim/", Fit::Wide),
            ("/home/*/.ssh/*", "/home/kim/src/", Fit::None),
            ("secrets/*", ".", Fit::Wide),
            ("**/.ssh/*", "/home/", Fit::None),
            ("https://*", "https://a.example/x", Fit::Narrow),
        ]);
    }

    #[test]
    fn many_stars_on_a_long_name_take_no_time() {
        let name = "a".repeat(20_000);
        assert_fits(&[(&format!("{}b", "*a".repeat(20)), &format!("ab{name}"), Fit::None)]);
    }
}
