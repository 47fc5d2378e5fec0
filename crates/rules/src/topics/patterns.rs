//! Patterns: an exact name, or a prefix followed by `*`.

use govledger_model::Pattern;

pub(crate) fn matches(pattern: &Pattern, name: &str) -> bool {
    pattern.prefix().map_or(**pattern == *name, |prefix| name.starts_with(prefix))
}

/// The first of the patterns that matches.
pub(crate) fn first_match<'a>(patterns: &'a [Pattern], name: &str) -> Option<&'a Pattern> {
    patterns.iter().find(|pattern| matches(pattern, name))
}

/// Whether everything that `narrow` matches is matched by one of `wide`.
pub(crate) fn cover(wide: &[Pattern], narrow: &Pattern) -> bool {
    // A `*` can only end a pattern, so only a prefix of what stands before it can match it as a name.
    wide.iter().any(|wide| wide == narrow || (wide.prefix().is_some() && matches(wide, narrow)))
}

/// How specific a pattern is. An exact one beats a prefix of the same length.
pub(crate) fn specificity(pattern: &Pattern) -> (usize, bool) {
    (pattern.prefix().unwrap_or(pattern).chars().count(), pattern.prefix().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_only_what_is_no_wider() {
        let covers = |wide: &str, narrow: &str| cover(&[wide.parse().unwrap()], &narrow.parse().unwrap());
        assert!(covers("tool:*", "tool:read_*") && covers("tool:*", "tool:*") && covers("tool:a*", "tool:a"));
        assert!(
            !covers("tool:read_*", "tool:*") && !covers("tool:a", "tool:a*") && !covers("tool:a", "tool:ab")
        );
    }
}
