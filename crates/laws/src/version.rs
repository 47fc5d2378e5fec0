//! The versions of the rules. Each event is judged by the one that was in force.

use govledger_model::Pattern;

use crate::{v1, v2};

/// The latest version of the rules that these laws restate. They know each one from 1 on.
pub const RULES_VERSION: u32 = 2;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Version {
    #[default]
    One,
    Two,
}

impl Version {
    pub(crate) fn numbered(number: u32) -> Option<Self> {
        match number {
            1 => Some(Self::One),
            2 => Some(Self::Two),
            _ => None,
        }
    }

    /// Whether a scope gives an action. If that is a pattern itself, its stars count as plain characters.
    pub(crate) fn gives(self, scope: &Pattern, action: &str) -> bool {
        match self {
            Self::One => v1::matches(scope, action),
            Self::Two => v2::matches_narrowly(scope, action),
        }
    }

    pub(crate) fn any_gives(self, scopes: &[Pattern], action: &str) -> bool {
        scopes.iter().any(|scope| self.gives(scope, action))
    }
}
