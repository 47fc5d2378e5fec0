//! A rule's patterns, which are read both narrowly and widely.

use super::Fit;
use super::glob::{Crossing, Glob};
use super::name::{Form, Name};
use super::normal::{self, decode, fold, is_rooted, is_url};
use super::permit::Permit;

/// A pattern of actions.
#[derive(Debug)]
pub(crate) struct ActionPattern {
    narrow: Glob,
    wide: Glob,
    pub(crate) folded: String,
}

impl ActionPattern {
    pub(super) fn new(pattern: &str) -> Self {
        let folded = fold(pattern);
        Self { narrow: Glob::new(pattern), wide: Glob::new(&folded), folded }
    }

    pub(crate) fn fit(&self, action: &str, folded: &str) -> Fit {
        Fit::of(self.narrow.matches(action, Crossing::Word), || self.wide.matches(folded, Crossing::Anything))
    }

    /// Whether it widely matches all that `other` can.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.wide.matches(&other.folded, Crossing::Anything)
    }
}

/// A pattern of resources, commands and mentions.
#[derive(Debug)]
pub(crate) struct ResourcePattern {
    pub(crate) written: String,
    /// What the wide reading matches against a path or a URL.
    pub(crate) folded: String,
    narrow: Permit,
    command: Glob,
    wide: Glob,
    /// For a relative pattern with a `/`: the same below any folder.
    anywhere: Option<Glob>,
    /// For a pattern that does not end in a star, and so may name a folder: the same two for all that lies in that.
    contents: Option<(Glob, Option<Glob>)>,
}

impl ResourcePattern {
    pub(super) fn new(pattern: &str) -> Self {
        let normal = normal::of_pattern(pattern);
        let mut folded = secured(if is_url(pattern) { fold(&decode(&normal)) } else { fold(&normal) });
        folded.extend(folded.ends_with('/').then_some('*'));
        let is_relative = folded.contains('/') && !is_url(pattern) && !is_rooted(&folded);
        let anywhere = |pattern: &str| is_relative.then(|| Glob::new(&format!("**/{pattern}")));
        let contents = (!folded.ends_with('*'))
            .then(|| format!("{}{folded}/*", if folded.contains('/') { "" } else { "**/" }));
        Self {
            written: pattern.to_owned(),
            narrow: Permit::new(pattern),
            command: Glob::new(&fold(pattern)),
            wide: Glob::new(&folded),
            anywhere: anywhere(&folded),
            contents: contents.map(|contents| (Glob::new(&contents), anywhere(&contents))),
            folded,
        }
    }

    pub(crate) fn fit(&self, name: &Name<'_>) -> Fit {
        Fit::of(self.narrow.matches(name), || self.matches_widely(name) || self.lies_below(name))
    }

    /// Whether it widely matches the text of the pattern `other`, and so all that this can match.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let name = Name::resource(&other.written);
        self.narrow.matches(&name) || self.matches_widely(&name)
    }

    /// Whether it says where its matches lie, so that a folder can hold them.
    pub(crate) fn is_anchored(&self) -> bool {
        self.folded.contains('/') && !self.folded.starts_with('*')
    }

    fn matches_widely(&self, name: &Name<'_>) -> bool {
        let (wide, is_bare) = (name.wide(), !self.folded.contains('/'));
        let matches = |glob: &Glob, text: &str| glob.matches(text, Crossing::Anything);
        let matches_path = |here: &Glob, anywhere: &Option<Glob>, form: &Form| {
            let matches_whole = |glob: &Glob| matches(glob, form.unslashed()) || matches(glob, &form.slashed);
            matches_whole(here) || (form.is_rooted_path && anywhere.as_ref().is_some_and(matches_whole))
        };
        let matches_form = |form: &Form| {
            matches_path(&self.wide, &self.anywhere, form)
                || self.contents.as_ref().is_some_and(|(here, anywhere)| matches_path(here, anywhere, form))
                || (is_bare
                    && form.unslashed().rsplit('/').next().is_some_and(|last| matches(&self.wide, last)))
        };
        wide.forms.iter().any(matches_form)
            || (is_bare && wide.hosts.iter().any(|host| matches(&self.wide, host)))
            || wide.command.as_ref().is_some_and(|command| matches(&self.command, command))
    }

    fn lies_below(&self, name: &Name<'_>) -> bool {
        let holds_it = |form: &Form| {
            form.had_slash
                && (self.wide.lies_below(&form.slashed) || (form.slashed == "./" && self.anywhere.is_some()))
        };
        name.is_folder() && self.is_anchored() && name.wide().forms.iter().any(holds_it)
    }
}

/// A pattern for a site means it under either scheme, and each plain URL has a secure form too. Only a pattern for
/// every host can be about the scheme itself.
fn secured(pattern: String) -> String {
    match pattern.split_once("://") {
        Some((scheme @ ("http" | "ws"), rest))
            if !rest.split('/').next().unwrap_or_default().bytes().all(|it| it == b'*') =>
        {
            format!("{scheme}s://{rest}")
        }
        _ => pattern,
    }
}
