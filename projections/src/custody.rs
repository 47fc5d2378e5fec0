//! Models whose accountable owner has left. Each is suspended once the transfer window has passed.

use govledger_model::{Event, FeedType, Kind, PrincipalId, Status, SuspensionReason, Timestamp};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::feed::Changes;
use crate::{State, Timer};

/// The models for which no active person answers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vacancies(OrdMap<PrincipalId, Vacancy>);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Vacancy {
    LapsesAt(Timestamp),
    Lapsed,
}

impl Vacancies {
    /// Nothing is decided or read while a timer is due, so this is true from the end of the window on.
    pub(crate) fn has_lapsed(&self, model: PrincipalId) -> bool {
        self.0.get(&model) == Some(&Vacancy::Lapsed)
    }
}

/// Begins or ends the vacancies that a change of this principal's status, or of its accountable owner, bears on.
pub(crate) fn review(state: &mut State, id: PrincipalId, event: &Event, out: &mut Changes<'_>) {
    let agents = state.agents.clone();
    for model in agents.owned_by(id).chain(agents.get(id)).filter(|agent| agent.kind == Kind::Model) {
        let is_present = model.status != Status::Deleted;
        let has_owner = model.owner_id.and_then(|id| agents.get(id)).is_some_and(|owner| owner.is_active());
        if is_present && !has_owner {
            if !state.vacancies.0.contains_key(&model.id) {
                let lapses_at = event.at.plus_seconds(state.settings().transfer_window_seconds);
                state.vacancies.0.insert(model.id, Vacancy::LapsesAt(lapses_at));
                state.timers.set(lapses_at, Timer::Custody(model.id), !state.company.is_of_version_1());
            }
            continue;
        }
        match state.vacancies.0.remove(&model.id) {
            Some(Vacancy::LapsesAt(at)) => state.timers.set(at, Timer::Custody(model.id), false),
            Some(Vacancy::Lapsed) if is_present && !state.is_suspended(model) => {
                out.announce_suspension(FeedType::AgentResumed, model, SuspensionReason::CustodyVacant);
            }
            Some(Vacancy::Lapsed) | None => {}
        }
    }
}

/// Under rules version 1 no vacancy lapsed, so those that it left have no timer yet.
pub(crate) fn arm_timers(state: &mut State) {
    for (model, vacancy) in &state.vacancies.0 {
        if let Vacancy::LapsesAt(at) = vacancy {
            state.timers.set(*at, Timer::Custody(*model), true);
        }
    }
}

pub(crate) fn lapse(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    let Some(model) = state.agents.get(event.subject_as()) else { return };
    if let Some(Vacancy::LapsesAt(at)) = state.vacancies.0.insert(model.id, Vacancy::Lapsed) {
        state.timers.set(at, Timer::Custody(model.id), false);
    }
    out.announce_suspension(FeedType::AgentSuspended, model, SuspensionReason::CustodyVacant);
}
