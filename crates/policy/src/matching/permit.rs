//! The narrow reading of a pattern: the one that permits.

use govledger_model::Pattern;

use super::glob::{Crossing, Glob};
use super::name::{Kind, Name};
use super::normal::{self, climbs, is_rooted};

/// A pattern of resources and commands, prepared to be read narrowly.
#[derive(Debug)]
pub struct Permit {
    command: Glob,
    resource: Glob,
    is_only_stars: bool,
    /// It begins with `./*`, of which the normal form keeps no trace.
    is_local: bool,
    climbs: usize,
}

impl Permit {
    /// Prepares a pattern.
    pub fn new(pattern: &str) -> Self {
        let normal = normal::of_pattern(pattern);
        Self {
            command: Glob::new(pattern),
            resource: Glob::new(&normal),
            is_only_stars: pattern.bytes().all(|byte| byte == b'*'),
            is_local: pattern.starts_with("./*"),
            climbs: climbs(&normal),
        }
    }

    /// Whether it matches, however a program may read the name.
    pub fn matches(&self, name: &Name<'_>) -> bool {
        let as_command = || self.command.matches(name.written, Crossing::Word);
        let as_resource = || self.resource.matches(&name.normal, Crossing::Word);
        self.is_only_stars
            || match &name.kind {
                Kind::Command => as_command(),
                Kind::Url(address) => {
                    !self.is_local && address.as_ref().is_some_and(|it| !it.is_unclear) && as_resource()
                }
                Kind::Path { may_be_command } => {
                    as_resource()
                        && climbs(&name.normal) <= self.climbs
                        && !(self.is_local && is_rooted(&name.normal))
                        && (!may_be_command || as_command())
                }
            }
    }
}

/// The first of these scopes that permits an action.
pub fn first_permitting<'a>(scopes: &'a [Pattern], action: &str) -> Option<&'a Pattern> {
    scopes.iter().find(|scope| match scope.prefix() {
        Some(prefix) => action.starts_with(prefix),
        None if scope.contains('*') => Glob::new(scope).matches(action, Crossing::Word),
        None => ***scope == *action,
    })
}

/// Whether one of `wide` permits everything that `narrow` does.
pub fn cover(wide: &[Pattern], narrow: &Pattern) -> bool {
    // An inner `*` of `wide` crosses the inner ones of `narrow`, but not a NUL, which stands for the others.
    let includes = |wide: &str, narrow: &str| {
        let narrow = narrow.replace("**", "\0");
        let narrow = narrow.strip_suffix('*').map(|prefix| format!("{prefix}\0")).unwrap_or(narrow);
        Glob::new(wide).matches(&narrow, Crossing::WordOfPattern)
    };
    let normal = normal::of_pattern(narrow);
    wide.iter().any(|wide| {
        let wide_normal = normal::of_pattern(wide);
        let stays_inside = climbs(&normal) <= climbs(&wide_normal)
            && (!wide.starts_with("./*") || (narrow.starts_with("./") && !is_rooted(&normal)));
        wide == narrow || &**wide == "*" || (stays_inside && includes(&wide_normal, &normal))
    })
}
