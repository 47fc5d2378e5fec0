//! What will come due, and when.

use govledger_model::{
    ActionId, ApprovalId, DelegationId, GrantId, GroupId, PrincipalId, RunId, StandingApprovalId, Timestamp,
    TokenId, TransferId,
};
use imbl::OrdSet;
use serde::{Deserialize, Serialize};

use crate::{State, index};

/// Something that the ledger records by itself once its time has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Timer {
    Token(TokenId),
    /// A pending transfer expires, or an accepted one takes effect.
    Transfer(TransferId),
    Member(GroupId, PrincipalId),
    Grant(GrantId),
    Delegation(DelegationId),
    Approval(ApprovalId),
    StandingApproval(StandingApprovalId),
    IdleSession(RunId),
    Reservation(ActionId),
    /// Nobody has taken over this model from a person who left.
    Custody(PrincipalId),
    /// A large emergency stop has yet to flag this model.
    FlagAfterStop(PrincipalId),
    /// The end of one has yet to lift its flag.
    LiftAfterStop(PrincipalId),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timers(OrdSet<(Timestamp, Timer)>);

impl Timers {
    /// Arms or disarms a timer, if it has a time.
    pub(crate) fn set(&mut self, at: impl Into<Option<Timestamp>>, timer: Timer, armed: bool) {
        if let Some(at) = at.into() {
            index::set(&mut self.0, (at, timer), armed);
        }
    }
}

impl State {
    /// When the next timer comes due.
    pub fn next_due(&self) -> Option<Timestamp> {
        self.timers().next().map(|(at, _)| at)
    }

    /// The timers that are due, earliest first.
    pub fn due(&self, now: Timestamp) -> impl Iterator<Item = Timer> + '_ {
        self.timers().take_while(move |(at, _)| *at <= now).map(|(_, timer)| timer)
    }

    /// Every timer in order, with each session's at the time that its latest call has put it off to.
    fn timers(&self) -> impl Iterator<Item = (Timestamp, Timer)> + '_ {
        let postponed = || self.runs.postponed.iter().map(|&(at, run)| (at, Timer::IdleSession(run)));
        let is_current = move |(_, timer): &(Timestamp, Timer)| postponed().all(|(_, other)| other != *timer);
        let (mut armed, mut postponed) =
            (self.timers.0.iter().copied().filter(is_current).peekable(), postponed().peekable());
        let timed = std::iter::from_fn(move || {
            postponed.next_if(|it| armed.peek().is_none_or(|other| it < other)).or_else(|| armed.next())
        });
        self.sweep_timers().map(|timer| (Timestamp::MIN, timer)).chain(timed)
    }
}
