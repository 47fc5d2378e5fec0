//! Whether what a call acts on lies inside the `resources` of a delegation.

use govledger_model::Pattern;

use crate::{
    Holds,
    case::Case,
    require,
    state::Link,
    v1,
    v2::{self, Name},
    version::Version,
};

/// What a call acts on, in order.
pub(super) enum Targets<'a> {
    Unnamed,
    Named(Vec<Target<'a>>),
    /// Its text is hidden. In version 2 no pattern can stand in for it.
    Hidden,
}

pub(super) enum Target<'a> {
    /// A resource in version 1, which is matched as it is written.
    Plain(&'a str),
    Resource(Name),
    Command(&'a str),
}

impl Target<'_> {
    fn is_inside(&self, pattern: &Pattern) -> bool {
        match self {
            Self::Plain(resource) => v1::matches(pattern, resource),
            Self::Resource(name) => v2::permits(pattern, name),
            Self::Command(command) => v2::matches_narrowly(pattern, command),
        }
    }
}

impl<'a> Targets<'a> {
    /// In version 1, `fallback` stands in for a hidden resource.
    pub(super) fn of(case: &Case<'a>, fallback: Option<&'a str>) -> Self {
        match (case.state.version, case.call) {
            (Version::One, _) => {
                case.resource_or(fallback).map_or(Self::Unnamed, |it| Self::Named(vec![Target::Plain(it)]))
            }
            (Version::Two, None) => Self::Hidden,
            (Version::Two, Some(call)) if call.is_unnamed() => Self::Unnamed,
            (Version::Two, Some(call)) => {
                let resources = call.resources().map(|it| Target::Resource(Name::of(it)));
                Self::Named(resources.chain(call.commands().map(Target::Command)).collect())
            }
        }
    }

    pub(super) fn check_inside(&self, link: &Link) -> Holds {
        let Some(patterns) = &link.terms.resources else { return Ok(()) };
        let is_inside = match self {
            Self::Unnamed => false,
            Self::Named(targets) => {
                targets.iter().all(|it| patterns.iter().any(|pattern| it.is_inside(pattern)))
            }
            Self::Hidden => true,
        };
        require(is_inside, "its resource lies outside a link")
    }

    /// Whether `stated` is a pattern of the link that matches the first target, or there is none to state.
    pub(super) fn matched_first(&self, link: &Link, stated: Option<&Pattern>) -> bool {
        let Some(patterns) = &link.terms.resources else { return stated.is_none() };
        stated.is_none_or(|stated| patterns.contains(stated))
            && match self {
                Self::Unnamed => false,
                Self::Named(targets) => match targets.first() {
                    Some(first) => stated.is_some_and(|stated| first.is_inside(stated)),
                    None => stated.is_none(),
                },
                Self::Hidden => true,
            }
    }
}

/// Whether a delegation's resources may be carved out of its parent's. In version 2 this lets some wider ones
/// pass, which gain nothing by it: every link is checked again at each use.
pub(super) fn may_contain(version: Version, wide: &[Pattern], narrow: &[Pattern]) -> bool {
    narrow.iter().all(|narrow| match version {
        Version::One => v1::any_matches(wide, narrow),
        Version::Two => {
            let narrow = v2::Pattern::of(narrow);
            wide.iter().any(|wide| v2::Pattern::of(wide).may_contain(&narrow))
        }
    })
}
