//! Whose approval the rules ask for.

use std::collections::BTreeMap;

use govledger_model::{ApprovalRequested, GroupId, Quorum};

use super::rule::Rule;

/// Who belongs to a quorum, and whether they sign. Events list quorums in this order.
type People = (Option<GroupId>, bool, bool, bool);

const OWNERS_OR_ADMINS: People = (None, false, false, false);
const OWNERS: People = (None, false, true, false);

fn people(quorum: &Quorum) -> People {
    (quorum.group_id, quorum.accountable_owner, quorum.owners_only, quorum.signed)
}

fn quorum((group_id, accountable_owner, owners_only, signed): People, count: u32) -> Quorum {
    Quorum { group_id, accountable_owner, owners_only, signed, count }
}

/// Whether it has a group or the accountable owner in place of owners and admins.
pub(crate) fn names_people(quorum: &Quorum) -> bool {
    quorum.group_id.is_some() || quorum.accountable_owner
}

pub(crate) fn of_rule(rule: &Rule) -> Quorum {
    let named = rule.terms.approvers.clone().unwrap_or_default();
    let people = (
        named.group_id,
        named.accountable_owner == Some(true),
        rule.terms.required_authority.is_some(),
        named.signed == Some(true),
    );
    quorum(people, named.count.unwrap_or(1))
}

/// Whether a narrower rule may name the approvers in its place.
pub(crate) fn leaves_the_choice(rule: &Rule) -> bool {
    rule.terms.approvers.is_none() && rule.terms.required_authority.is_none() && !rule.is_final()
}

/// What an approval had to satisfy, with the default spelled out.
pub(crate) fn of_request(asked: &ApprovalRequested) -> Vec<Quorum> {
    let default = if asked.required_authority.is_some() { OWNERS } else { OWNERS_OR_ADMINS };
    if asked.approvers.is_empty() { vec![quorum(default, 1)] } else { asked.approvers.clone() }
}

/// Whether an approval that satisfied `terms` has thereby satisfied `needed`.
pub(crate) fn is_met_by(needed: &Quorum, terms: &[Quorum]) -> bool {
    terms.iter().any(|term| {
        let are_fit = (term.group_id, term.accountable_owner) == (needed.group_id, needed.accountable_owner)
            && (term.owners_only || !needed.owners_only);
        are_fit && (term.signed || !needed.signed) && term.count >= needed.count
    })
}

/// The quorums as a request lists them: merged, sorted, and without what goes without saying.
pub(crate) fn as_listed(quorums: &[Quorum]) -> Vec<Quorum> {
    let mut counts = BTreeMap::<People, u32>::new();
    for quorum in quorums {
        let count = counts.entry(people(quorum)).or_default();
        *count = quorum.count.max(*count);
    }
    if quorums.iter().any(|quorum| people(quorum) == OWNERS) {
        counts.retain(|people, count| (*people, *count) != (OWNERS_OR_ADMINS, 1));
    }
    let listed: Vec<_> = counts.into_iter().map(|(people, count)| quorum(people, count)).collect();
    if matches!(&listed[..], [only] if only.count == 1 && !only.signed && !names_people(only)) {
        Vec::new()
    } else {
        listed
    }
}
