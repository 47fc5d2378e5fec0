//! What matches what. Everything here is read in two ways: narrowly to permit, and widely to deny or pause.

pub(crate) mod argument;
pub(crate) mod condition;
mod glob;
mod hosts;
pub(crate) mod name;
pub(crate) mod normal;
pub(crate) mod pattern;
pub(crate) mod permit;
pub(crate) mod rule;
pub(crate) mod words;

/// How well something matches. What matches narrowly also matches widely.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    No,
    Wide,
    Narrow,
}

impl Fit {
    fn of(narrowly: bool, widely: impl FnOnce() -> bool) -> Self {
        match narrowly {
            true => Self::Narrow,
            false if widely() => Self::Wide,
            false => Self::No,
        }
    }
}
