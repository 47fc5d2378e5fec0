//! Every kind of command, with how often it comes.

mod access;
mod approvals;
mod calls;
mod keys;
mod policy;
mod principals;
mod schemes;
mod work;

use govledger_model::*;
use serde_json::json;

pub(super) use self::keys::add_signature;
use super::{
    dice::{Dice, Sender},
    generator::body,
};

/// Nothing, where the company has nothing yet that the command could name.
type Choice = Option<(Sender, Command)>;
type Weighted = (u64, fn(&Dice<'_>) -> Choice);

pub(super) fn any(dice: &Dice<'_>) -> Choice {
    let is_scheming = dice.chance(dice.memory.scheming_percent);
    let kinds = || {
        let all = [
            schemes::KINDS,
            principals::KINDS,
            keys::KINDS,
            access::KINDS,
            policy::KINDS,
            approvals::KINDS,
            work::KINDS,
            calls::KINDS,
        ];
        all.into_iter().take(if is_scheming { 1 } else { all.len() }).flatten()
    };
    let mut left = dice.below(kinds().map(|(weight, _)| weight).sum());
    let (_, choose) =
        kinds().find(|(weight, _)| left.checked_sub(*weight).map(|rest| left = rest).is_none())?;
    choose(dice)
}

/// What people would do to keep a company going. Without it, most runs would soon be all refusals.
pub(super) fn upkeep(dice: &Dice<'_>, clock: Timestamp) -> Vec<(Sender, Command)> {
    let (state, mut chosen) = (dice.state, Vec::new());
    if clock.plus_seconds(100) < state.at && dice.chance(60) {
        chosen.push((Sender::Root, Command::ResetClock(body(json!({})))));
    }
    if state.agents.owners().all(|owner| dice.best_token(owner.id).is_none()) && dice.chance(70) {
        chosen.extend(
            principals::succession(dice).filter(|_| dice.chance(60)).or_else(|| principals::recovery(dice)),
        );
    }
    // Soon there are amounts in force for good, and those keep the currency.
    if state.policy.revision == 1 && dice.chance(60) {
        let to_yen = Command::UpdateSettings(body(json!({"currency": "JPY"})));
        chosen.extend(dice.owner().map(|owner| (owner, to_yen)));
    }
    chosen.extend((0..2).filter_map(|_| principals::equip(dice)));
    chosen.extend(principals::upkeep(dice));
    for person in state.agents.owners().chain(state.agents.admins()) {
        let stepped_up_at = dice.best_token(person.id).map(|(token, _)| token.stepped_up_at);
        let is_fresh = |at: Timestamp| {
            (at..at.plus_seconds(state.settings().step_up_max_age_seconds)).contains(&dice.now)
        };
        if stepped_up_at.is_some_and(|at| !at.is_some_and(is_fresh))
            && dice.chance(if person.is_owner() { 80 } else { 30 })
        {
            let by_key = dice.state.has_key(person.id).then(|| keys::step_up_of(dice, person.id)).flatten();
            chosen.extend(by_key.or_else(|| principals::step_up_of(dice, person.id)));
        }
    }
    chosen.extend(policy::upkeep(dice));
    let routine: Vec<_> = (0..8).filter_map(|_| calls::routine(dice)).collect();
    if routine.is_empty() && dice.chance(60) {
        chosen.extend(policy::set_up_agent(dice));
    }
    chosen.extend(routine);
    chosen
}

/// What an agent that has lost its way sends again and again.
pub(super) fn forbidden_call(dice: &Dice<'_>) -> Option<(PrincipalId, Command)> {
    let agent = dice.pick(dice.state.agents.models().filter(|it| dice.best_token(it.id).is_some()))?;
    Some((agent.id, Command::CallTool(Within::Run(RunId::default()), body(json!({"tool": "drop"})))))
}

fn because<T: serde::de::DeserializeOwned>() -> T {
    body(json!({"reason": "Because"}))
}
