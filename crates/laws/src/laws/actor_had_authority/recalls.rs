//! When someone leaves or is demoted, the credentials that they minted for others are recalled, because they
//! may have kept a copy. The same [`Recall`] says what a cascade may end, and what must not be left.

use govledger_model::{Cause, Fact, Kind, PrincipalId, Rank};

use crate::{
    Holds,
    actions::profile,
    case::Case,
    require,
    state::{Key, Minters, State, Token},
    version::Version,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// Version 1 recalls only on request, only tokens, and only from their original minter.
    OriginalMinter,
    /// What they minted while they were no owner.
    Relay,
    AnyMinter,
}

pub(super) struct Recall<'a> {
    case: &'a Case<'a>,
    minter: PrincipalId,
    reach: Reach,
    spares_agents: bool,
}

impl<'a> Recall<'a> {
    /// What the command's main event recalls for this cause, if anything.
    pub(super) fn of(case: &'a Case<'a>, cause: Cause) -> Option<Self> {
        let (fact, minter) = (&case.main_event.fact, case.main_event.subject_as());
        let left = if let Fact::AgentDeprovision(left) = fact { Some(left) } else { None };
        let (revokes, keeps) = left.map_or((false, false), |it| (it.revoke_minted, it.keep_minted));
        let is_demotion = || {
            matches!(fact, Fact::AgentUpdate(it) if it.rank == Some(Rank::Member) && !it.no_change)
                && case.principal(minter).is_ok_and(|old| old.rank != Rank::Member)
        };
        let departs = cause == Cause::Departure && profile(fact).is_departure && !keeps;
        let reach = match case.state.version {
            Version::One if departs && revokes => Reach::OriginalMinter,
            Version::Two if departs && revokes => Reach::AnyMinter,
            Version::Two if departs || (cause == Cause::Demotion && is_demotion()) => Reach::Relay,
            Version::One | Version::Two => return None,
        };
        Some(Self { case, minter, reach, spares_agents: cause == Cause::Demotion })
    }

    pub(super) fn takes_token(&self, token: &Token) -> bool {
        let is_agents = || self.case.principal(token.holder).is_ok_and(|holder| holder.kind != Kind::Human);
        token.holder != self.minter && self.reaches(&token.minters) && !(self.spares_agents && is_agents())
    }

    pub(super) fn takes_authenticators_of(&self, person: PrincipalId) -> bool {
        self.reach != Reach::OriginalMinter
            && person != self.minter
            && self.case.state.authenticators.of(person).any(|it| self.reaches(&it.minters))
    }

    /// A key that came through a relay needs no event: it stops counting.
    pub(super) fn takes_key(&self, key: &Key) -> bool {
        self.reach == Reach::AnyMinter && key.holder != self.minter && self.reaches(&key.minters)
    }

    fn reaches(&self, minters: &Minters) -> bool {
        match self.reach {
            Reach::OriginalMinter => minters.original() == Some(self.minter),
            Reach::Relay => minters.relays().contains(&self.minter),
            Reach::AnyMinter => minters.ever().contains(&self.minter),
        }
    }

    fn reaches_an_owner(&self) -> bool {
        let State { principals, credentials, .. } = self.case.state;
        principals.owners.iter().any(|owner| {
            let mut live = credentials.held_by(*owner).filter(|(_, token)| self.case.now < token.expires_at);
            live.any(|(_, token)| self.takes_token(token))
                || self.takes_authenticators_of(*owner)
                || self.case.state.keys.held_by(*owner).any(|key| self.takes_key(key))
        })
    }

    fn check_nothing_is_left(&self) -> Holds {
        let Case { state, now, .. } = self.case;
        let mut live = state.credentials.minted_by(self.minter).filter(|token| *now < token.expires_at);
        require(!live.any(|token| self.takes_token(token)), "a token that they minted survives")?;
        let mut keys =
            (self.reach == Reach::AnyMinter).then(|| state.keys.live.values()).into_iter().flatten();
        require(!keys.any(|key| self.takes_key(key)), "a key survives that came through them")?;
        let mut people = state.authenticators.enrolled_through(self.minter);
        require(
            !people.any(|person| self.takes_authenticators_of(person)),
            "an authenticator survives that came through a token which they minted",
        )
    }
}

pub(super) fn check(case: &Case<'_>) -> Holds {
    let fact = &case.event.fact;
    if let Fact::AgentDeprovision(left) = fact
        && left.keep_minted
    {
        let is_another_owner = case.caller.is_owner() && !case.caller.is(case.subject()?.id);
        require(
            is_another_owner || case.caller.is_root(),
            "only another owner or root keeps what they minted",
        )?;
        require(!left.revoke_minted, "it both keeps and revokes what they minted")?;
    }
    if let Some(recall) = Recall::of(case, Cause::Departure).filter(|it| it.reach == Reach::AnyMinter)
        && case.earlier.is_empty()
    {
        require(
            case.caller.is_owner() || case.caller.is_root() || !recall.reaches_an_owner(),
            "only an owner or root revokes what an owner holds",
        )?;
    }
    let is_demotion = matches!(fact, Fact::AgentUpdate(it) if it.rank == Some(Rank::Member))
        && case.subject()?.is_owner_or_admin();
    for (applies, cause) in [(case.profile.is_departure, Cause::Departure), (is_demotion, Cause::Demotion)] {
        if applies {
            require(case.later.is_empty(), "it is not the action of its command")?;
            Recall::of(case, cause).map_or(Ok(()), |recall| recall.check_nothing_is_left())?;
        }
    }
    Ok(())
}
