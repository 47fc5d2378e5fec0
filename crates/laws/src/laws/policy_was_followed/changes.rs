//! A change of the policy follows on the one before, so that revisions and versions can be relied on.

use std::collections::BTreeSet;

use govledger_model::{Fact, PolicySet};

use crate::{Entry, Holds, case::Case, require, version::Version};

pub(super) fn check(case: &Case<'_>, set: &PolicySet) -> Holds {
    let is_next = !set.no_change && !is_continued(case);
    require(set.revision == case.state.policy.revision + u64::from(is_next), "its revision is not the next")?;
    let is_empty =
        set.put.is_empty() && set.removed.is_empty() && set.observed.is_empty() && set.unobserved.is_empty();
    require(is_empty || !set.no_change, "it says that nothing changed, and lists a change")?;

    let (book, mut seen) = (&case.state.rulebook, BTreeSet::new());
    for id in &set.removed {
        require(seen.insert(*id) && book.get(*id).is_some(), "it removes a rule that is not there")?;
    }
    for rule in &set.put {
        let id = rule.id.filter(|id| seen.insert(*id)).ok_or("a rule has no id of its own")?;
        let next = book.get(id).map_or(1, |old| old.version.saturating_add(1));
        require(rule.version == Some(next), "the version of a rule is not the next")?;
    }
    Ok(())
}

/// Whether the event before began the change that this one belongs to.
pub(crate) fn is_continued(case: &Case<'_>) -> bool {
    case.state.version == Version::Two && case.earlier.last().and_then(part_of).is_some()
}

/// The event, if it records a change or a part of one.
pub(crate) fn part_of(entry: &Entry) -> Option<&PolicySet> {
    let Fact::PolicySet(set) = &entry.event.fact else { return None };
    (!set.no_change).then_some(set)
}
