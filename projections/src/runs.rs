//! Open runs, with their sessions and capabilities.

use std::sync::Arc;

use govledger_model::{
    Capability, CapabilityId, CapabilityIssued, Digest, Event, PrincipalId, Run, RunEvent, RunFinished,
    RunId, RunStarted, RunStatus, Spend, SpendRecorded, Text, Timestamp,
};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::{
    Minters, Record, State, Timer,
    feed::Changes,
    index::{self, Index},
};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Session {
    digest: Digest,
    idle_seconds: u64,
    /// When its timer is armed for.
    closes_at: Timestamp,
}

/// So many sessions may have had a call since their timers were last armed.
const POSTPONED_SESSIONS: usize = 32;

/// The runs that have not finished.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Runs {
    open: OrdMap<RunId, Arc<Run>>,
    by_agent: Index<PrincipalId, RunId>,
    sessions: OrdMap<RunId, Session>,
    by_session: OrdMap<Digest, RunId>,
    /// When each of those really closes, earliest first. To move a timer copies three paths of shared trees, which
    /// costs little more for many timers at once than for one.
    pub(crate) postponed: Arc<Vec<(Timestamp, RunId)>>,
    capabilities: OrdMap<CapabilityId, (Arc<Capability>, Minters)>,
    capabilities_by_run: Index<RunId, CapabilityId>,
}

impl Runs {
    /// The open run with this id.
    pub fn get(&self, id: RunId) -> Option<&Arc<Run>> {
        self.open.get(&id)
    }

    /// Every open run.
    pub fn open(&self) -> impl DoubleEndedIterator<Item = &Run> {
        index::after(&self.open, None)
    }

    /// How many runs an agent has open.
    pub fn count_of(&self, agent: PrincipalId) -> usize {
        self.by_agent.count(agent)
    }

    /// The open run of the session with this digest.
    pub fn of_session(&self, digest: Digest) -> Option<RunId> {
        self.by_session.get(&digest).copied()
    }

    /// The capability with this id, while its run is open.
    pub fn capability(&self, id: CapabilityId) -> Option<&Capability> {
        self.capabilities.get(&id).map(|(capability, _)| &**capability)
    }

    pub(crate) fn capability_minters(&self, id: CapabilityId) -> Option<Minters> {
        self.capabilities.get(&id).map(|(_, minters)| minters.clone())
    }

    /// How many capabilities a run has.
    pub fn capability_count(&self, run: RunId) -> usize {
        self.capabilities_by_run.count(run)
    }
}

pub(crate) fn start(state: &mut State, event: &Event, started: &RunStarted, out: &mut Changes<'_>) {
    let run = Arc::new(Run {
        id: event.subject_as(),
        agent_id: started.agent_id,
        task_id: started.task_id,
        channel_id: started.channel_id,
        session: started.session_digest.map(|_| Text::at(event.seq)),
        status: RunStatus::Running,
        billing_mode: started.billing_mode,
        credential_holder_id: started.credential_holder_id,
        aggregate_version: 1,
        started_by: event.actor.id,
        started_at: event.at,
        finished_at: None,
    });
    state.runs.open.insert(run.id, run.clone());
    state.runs.by_agent.set(run.agent_id, run.id, true);
    if let (Some(digest), Some(idle_seconds)) = (started.session_digest, started.idle_seconds) {
        state.runs.by_session.insert(digest, run.id);
        let closes_at = event.at.plus_seconds(idle_seconds);
        state.runs.sessions.insert(run.id, Session { digest, idle_seconds, closes_at });
        state.timers.set(closes_at, Timer::IdleSession(run.id), true);
    }
    out.record(Record::Run(run));
}

/// Restarts the idle timer of a run that belongs to a session.
pub(crate) fn keep_open(state: &mut State, run: RunId, at: Timestamp) {
    let Some(session) = state.runs.sessions.get(&run) else { return };
    let (closing, postponed) =
        ((at.plus_seconds(session.idle_seconds), run), Arc::make_mut(&mut state.runs.postponed));
    postponed.retain(|(_, other)| *other != run);
    postponed.insert(postponed.partition_point(|other| *other < closing), closing);
    if postponed.len() > POSTPONED_SESSIONS {
        for (closes_at, run) in postponed.drain(..) {
            let Some(session) = state.runs.sessions.get_mut(&run) else { continue };
            state.timers.set(
                std::mem::replace(&mut session.closes_at, closes_at),
                Timer::IdleSession(run),
                false,
            );
            state.timers.set(closes_at, Timer::IdleSession(run), true);
        }
    }
}

pub(crate) fn finish(state: &mut State, event: &Event, finished: &RunFinished, out: &mut Changes<'_>) {
    let runs = &mut state.runs;
    let Some(run) = runs.open.remove(&event.subject_as::<RunId>()).map(Arc::unwrap_or_clone) else { return };
    runs.by_agent.set(run.agent_id, run.id, false);
    if let Some(session) = runs.sessions.remove(&run.id) {
        runs.by_session.remove(&session.digest);
        Arc::make_mut(&mut runs.postponed).retain(|(_, other)| *other != run.id);
        state.timers.set(session.closes_at, Timer::IdleSession(run.id), false);
    }
    for capability in runs.capabilities_by_run.get(run.id).collect::<Vec<_>>() {
        runs.capabilities.remove(&capability);
        runs.capabilities_by_run.set(run.id, capability, false);
    }
    let run = Run {
        status: finished.status,
        finished_at: Some(event.at),
        aggregate_version: run.aggregate_version + 1,
        ..run
    };
    out.record(Record::Run(Arc::new(run)));
}

pub(crate) fn issue_capability(
    state: &mut State,
    event: &Event,
    issued: &CapabilityIssued,
    out: &mut Changes<'_>,
) {
    let capability = Arc::new(Capability {
        id: event.subject_as(),
        run_id: issued.run_id,
        agent_id: issued.agent_id,
        scopes: issued.scopes.clone(),
        created_at: event.at,
        expires_at: issued.expires_at,
        capability: None,
    });
    let minters = state.minters_of_new(event.actor, issued.agent_id);
    state.runs.capabilities.insert(capability.id, (capability.clone(), minters));
    state.runs.capabilities_by_run.set(capability.run_id, capability.id, true);
    out.record(Record::Capability(capability));
}

pub(crate) fn record_event(event: &Event, out: &mut Changes<'_>) {
    out.record(Record::RunEvent(Arc::new(RunEvent {
        id: event.id,
        run_id: event.subject_as(),
        r#type: Some(Text::at(event.seq)),
        payload: Some(Text::at(event.seq)),
        recorded_by: event.actor.id,
        recorded_at: event.at,
    })));
}

pub(crate) fn record_spend(event: &Event, spent: &SpendRecorded, out: &mut Changes<'_>) {
    out.record(Record::Spend(Arc::new(Spend {
        id: event.id,
        amount: spent.amount,
        agent_id: spent.agent_id,
        run_id: spent.run_id,
        recorded_by: event.actor.id,
        recorded_at: event.at,
    })));
}
