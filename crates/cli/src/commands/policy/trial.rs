//! A policy that is judged here, and not by a server.

use govledger_model::{Policy, PolicySet, Refusal, RuleId};
use govledger_policy::{Change, PolicyState, flaws};

use super::file::PolicyFile;

/// The policy with the ids that its rules have, and with nothing counted yet.
pub(super) fn in_force(policy: Policy) -> PolicyState {
    let Policy { revision, rules, observe_agent_ids, .. } = policy;
    let mut state = PolicyState::default();
    state.apply(&PolicySet { revision, put: rules, observed: observe_agent_ids, ..PolicySet::default() });
    state
}

/// The policy as it would be after `policy set`. As there, a rule that stays as it is needs no check.
pub(super) fn after(mut state: PolicyState, file: &PolicyFile) -> anyhow::Result<PolicyState> {
    let (revision, mut made) = (state.revision, 0);
    let (change, _) = Change::to(&state, &file.policy, || {
        made += 1;
        RuleId::of_position(revision + 1, made)
    });
    let mut errors = Vec::new();
    for (index, rule) in &change.put {
        for mut flaw in flaws(rule) {
            flaw.pointer.insert_str(0, &format!("/rules/{index}"));
            errors.push(flaw);
        }
    }
    if !errors.is_empty() {
        return Err(file.flawed(Refusal::Invalid(errors).problem()));
    }
    change.events(revision).iter().for_each(|set| state.apply(set));
    Ok(state)
}
