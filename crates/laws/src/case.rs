//! One event, with all that a law needs to judge it.

use govledger_model::{
    Actor, ActorKind, ApprovalKind, Event, Fact, Kind, PrincipalId, Rank, Status, Timestamp, TokenId,
    TokenKind,
};

use crate::{
    Call, Entry, Holds, Text,
    actions::{Owners, Policy, Profile, profile},
    state::{Minters, Principal, State, Token},
    v2::{Decision, Question},
    version::Version,
};

/// The actor as it was when its command began. A command may end the very rights that allowed it.
pub(crate) struct Caller {
    pub(crate) actor: Actor,
    pub(crate) principal: Option<Principal>,
    /// Absent for root and the system, and when the credential is a run capability or a passkey.
    pub(crate) token: Option<Token>,
    /// Those of the token, run capability or passkey.
    pub(crate) minters: Minters,
    pub(crate) is_suspended: bool,
    pub(crate) needs_step_up: bool,
}

impl Caller {
    pub(crate) fn at_start_of(first: &Event, state: &State) -> Self {
        let principal = first.actor.id.and_then(|id| state.principals.get(id)).copied();
        let (credentials, used) = (&state.credentials, first.actor.token_id.unwrap_or_default());
        let token = credentials.token(used.into());
        let minters = (token.map(|token| &token.minters))
            .or_else(|| credentials.capabilities.get(&used.into()).map(|it| &it.terms.minters))
            .or_else(|| state.keys.live.get(&used.into()).map(|it| &it.minters));
        Self {
            actor: first.actor,
            principal,
            token: token.cloned(),
            minters: minters.cloned().unwrap_or_default(),
            is_suspended: principal.is_some_and(|principal| state.is_suspended(&principal, first.at)),
            needs_step_up: first.actor.kind == ActorKind::Principal && state.settings.step_up_required,
        }
    }

    pub(crate) fn is(&self, principal: impl Into<Option<PrincipalId>>) -> bool {
        self.actor.id.is_some() && self.actor.id == principal.into()
    }

    pub(crate) fn is_root(&self) -> bool {
        self.actor.kind == ActorKind::Root
    }

    pub(crate) fn is_a(&self, kind: Kind) -> bool {
        self.principal.is_some_and(|principal| principal.kind == kind)
    }

    pub(crate) fn is_owner(&self) -> bool {
        self.principal.is_some_and(|principal| principal.effective_rank() == Rank::Owner)
    }

    pub(crate) fn is_owner_or_admin(&self) -> bool {
        self.principal.is_some_and(|principal| principal.is_owner_or_admin())
    }

    pub(crate) fn is_interactive(&self) -> bool {
        self.token.as_ref().is_some_and(|token| token.kind == TokenKind::Interactive)
    }

    /// The token that it used. For root and the system it is the nil id, which names no token.
    pub(crate) fn token_id(&self) -> TokenId {
        self.actor.token_id.unwrap_or_default().into()
    }

    /// The minters of a credential that the caller mints for `holder`.
    pub(crate) fn minters_for(&self, holder: PrincipalId) -> Minters {
        match self.actor.id {
            Some(minter) if minter != holder => self.minters.passed_on_by(minter, self.is_owner()),
            Some(_) | None => self.minters.clone(),
        }
    }
}

/// An event in its context.
pub(crate) struct Case<'a> {
    /// The company just before this event, and so after the earlier events of its command.
    pub(crate) state: &'a State,
    pub(crate) caller: &'a Caller,
    pub(crate) event: &'a Event,
    pub(crate) profile: Profile<'a>,
    /// Absent if the record is erased or redacted.
    pub(crate) text: Option<&'a Text>,
    /// The call that the policy and the delegations judged. Absent also if a mask hides what they went by.
    pub(crate) call: Option<&'a Call>,
    pub(crate) now: Timestamp,
    /// The events of the command before this one.
    pub(crate) earlier: &'a [Entry],
    /// The events of the command after this one.
    pub(crate) later: &'a [Entry],
    /// The event of the action that was asked for. The command's cascades borrow its authority.
    pub(crate) main_event: &'a Event,
    /// The answer to its [question](Self::question), unless that depends on a text that is hidden.
    pub(crate) decision: Option<Decision<'a>>,
}

impl<'a> Case<'a> {
    pub(crate) fn new(state: &'a State, caller: &'a Caller, command: &'a [Entry], index: usize) -> Self {
        let Entry { event, text, .. } = &command[index];
        let profile = profile(&event.fact);
        let case = Self {
            state,
            caller,
            event,
            text: text.as_ref(),
            call: text.as_ref().filter(|_| !profile.decided_on_secret).map(|text| &*text.call),
            profile,
            now: event.at,
            earlier: &command[..index],
            later: &command[index + 1..],
            main_event: main_event(command).unwrap_or(event),
            decision: None,
        };
        Self { decision: case.decide(), ..case }
    }

    /// What its text record says of a call, masks and all.
    pub(crate) fn stored_call(&self) -> Option<&'a Call> {
        self.text.map(|text| &*text.call)
    }

    pub(crate) fn is_owner(&self, id: PrincipalId) -> bool {
        self.state.principals.owners.contains(&id)
    }

    /// The one resource of a call in version 1, or `fallback` if its text is hidden.
    pub(crate) fn resource_or(&self, fallback: Option<&'a str>) -> Option<&'a str> {
        self.call.map_or(fallback, |call| call.resource.as_deref())
    }

    /// What was put to the policy of version 2, if the event is a tool call, allowed or paused.
    pub(crate) fn question(&self) -> Option<Question<'a>> {
        let (action, sent_amount) =
            match self.profile.policy.filter(|_| self.state.version == Version::Two)? {
                Policy::ToolCall(it) => {
                    (&it.action_type, if it.amount_from_arguments { it.sent_amount } else { it.amount })
                }
                Policy::RequestApproval(it) if it.kind == ApprovalKind::ToolCall => {
                    (&it.action_type, if it.amount_from_arguments { it.sent_amount } else { it.amount })
                }
                Policy::RequestApproval(_) | Policy::Set(_) => return None,
            };
        Some(Question { agent: self.caller.actor.id.unwrap_or_default(), action, sent_amount, now: self.now })
    }

    fn decide(&self) -> Option<Decision<'a>> {
        let (book, question) = (&self.state.rulebook, self.question()?);
        let is_text_idle = || {
            let rules = book.rules_for(question.agent, question.action);
            rules.iter().all(|rule| rule.is_unconditional() && rule.terms.amount_from.is_none())
        };
        match self.call {
            Some(call) => Some(Decision::of(book, question, call)),
            None => is_text_idle().then(|| Decision::of(book, question, &Call::default())),
        }
    }

    pub(crate) fn principal(&self, id: PrincipalId) -> Holds<&'a Principal> {
        self.state.principals.get(id).ok_or("it names a principal that does not exist")
    }

    /// The principal that the event is about.
    pub(crate) fn subject(&self) -> Holds<&'a Principal> {
        self.principal(self.event.subject_as())
    }

    /// The principal that the event disables, deletes or deprovisions.
    pub(crate) fn departing(&self) -> Option<PrincipalId> {
        self.profile.is_departure.then(|| self.event.subject_as())
    }

    /// The person whom the main event makes active, if it makes one so.
    pub(crate) fn returning(&self) -> Option<PrincipalId> {
        let fact = &self.main_event.fact;
        let enables =
            matches!(fact, Fact::AgentUpdate(it) if it.status == Some(Status::Active) && !it.no_change);
        (enables || matches!(fact, Fact::OwnerRecover(_))).then(|| self.main_event.subject_as())
    }

    /// Whether the main event is a succession in which the admin names themself. From version 2 on they keep
    /// the token that they used and their authenticators, or the company could be left with nobody signed in.
    pub(crate) fn is_own_succession(&self) -> bool {
        self.state.version == Version::Two
            && profile(&self.main_event.fact).succession.is_some()
            && self.caller.is(self.main_event.subject_as::<PrincipalId>())
    }

    /// Whether the event makes its subject a human owner, or such an owner active again.
    pub(crate) fn is_promotion(&self) -> bool {
        self.promotes(self.profile.owners, self.event.subject_as())
    }

    /// Whether `change` would promote `subject`, as the company is just before this event.
    pub(crate) fn promotes(&self, change: Option<Owners<'_>>, subject: PrincipalId) -> bool {
        match change {
            Some(Owners::Add) => true,
            Some(Owners::Update(change)) => self.principal(subject).is_ok_and(|old| {
                let becomes_owner =
                    old.effective_rank() != Rank::Owner && old.after(change).effective_rank() == Rank::Owner;
                old.kind == Kind::Human && (change.rank == Some(Rank::Owner) || becomes_owner)
            }),
            Some(Owners::Remove) | None => false,
        }
    }
}

/// A command's main event is its last, unless a token or a run follows that needs what the main event makes.
/// `company.create` comes first, because nothing can precede it in a log.
fn main_event(command: &[Entry]) -> Option<&Event> {
    match command {
        [first, ..] if matches!(first.event.fact, Fact::CompanyCreate(_)) => Some(&first.event),
        [.., main, last] if profile(&last.event.fact).follows_main_event => Some(&main.event),
        _ => command.last().map(|last| &last.event),
    }
}
