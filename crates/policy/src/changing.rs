//! What a new policy changes, and what is wrong with it.

pub(crate) mod change;
pub(crate) mod findings;
pub(crate) mod flaws;
pub(crate) mod loosening;
