//! A settlement or a correction refunds what it says had counted. So it must restate its call exactly, or it
//! could refund what was never reserved, or refund twice.

use govledger_model::{ActionSettled, Kind};

use crate::{Holds, case::Case, require, state::Stage, v1, v2, version::Version};

pub(super) fn check_settlement(case: &Case<'_>, settled: &ActionSettled) -> Holds {
    let (reserved, amount) = (settled.reserved.unwrap_or(0), settled.amount.unwrap_or(0));
    let is_open = case.state.calls.is_at(case.event.subject_as(), settled, Stage::Open { reserved });
    require(is_open && settled.cleared_overrun.is_none(), "no such call was open")?;
    require(case.now < settled.authorized_at.plus_seconds(v1::SETTLEMENT_SECONDS), "it came too late")?;
    require(amount >= reserved || !case.caller.is_a(Kind::Model), "a model can only raise its reservation")?;
    let overrun = settled.overrun.unwrap_or(0);
    if case.state.version == Version::One || !case.caller.is(settled.agent_id) {
        return require(overrun == 0, "only the agent's own settlement has an overrun");
    }
    // Siblings may together hold more than their parent, so the tightest link need not be the agent's own.
    let rooms = settled.delegation_chain.iter().map(|link| case.state.delegations.left_of(*link));
    let (room, raise) = (rooms.min().unwrap_or(0), amount.saturating_sub(reserved));
    require(raise <= room, "the agent raised its reservation by more than was left of a budget")?;
    let is_true = match overrun {
        0 => settled.reported_amount.is_none_or(|reported| reported <= amount),
        _ => amount == reserved + room && settled.reported_amount == amount.checked_add(overrun),
    };
    require(is_true, "it misstates the overrun")
}

pub(super) fn check_correction(case: &Case<'_>, corrected: &ActionSettled) -> Holds {
    let before = Stage::Closed {
        amount: corrected.reserved.unwrap_or(0),
        overrun: corrected.cleared_overrun.unwrap_or(0),
    };
    let is_closed = case.state.calls.is_at(case.event.subject_as(), corrected, before);
    require(is_closed, "no such call had been settled or had expired")?;
    require(case.now < corrected.authorized_at.plus_seconds(v2::CORRECTION_SECONDS), "it came too late")?;
    require(corrected.overrun.is_none(), "a correction has no overrun")
}
