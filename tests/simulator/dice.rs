//! Random choices that lean towards what would work, so that a run gets far and still tries what must not.

use std::cell::RefCell;

use govledger_ledger::Submission;
use govledger_model::{TokenId, *};
use govledger_projections::{Minters, Principal, State};
use rand::{RngExt, rngs::StdRng, seq::IteratorRandom};

use super::{
    commands,
    generator::{Memory, Move},
};

/// So many commands are chosen from one state, and sent together.
pub(super) const ROUND_COMMANDS: usize = 25;

/// More than the refusals that are recorded singly.
const FLOOD_COMMANDS: usize = 80;

/// Who would rightly send a command.
pub(super) enum Sender {
    Root,
    Principal(PrincipalId),
    Secret(PrincipalId, String),
}

/// One moment's choices.
pub(super) struct Dice<'a> {
    pub(super) state: &'a State,
    pub(super) now: Timestamp,
    pub(super) memory: &'a Memory,
    random: RefCell<&'a mut StdRng>,
}

impl<'a> Dice<'a> {
    pub(super) fn new(
        state: &'a State,
        clock: Timestamp,
        memory: &'a Memory,
        random: &'a mut StdRng,
    ) -> Self {
        Self { state, now: clock.max(state.at), memory, random: random.into() }
    }

    pub(super) fn round(&self, clock: Timestamp) -> Vec<Move> {
        let upkeep = commands::upkeep(self, clock).into_iter();
        let mut moves: Vec<_> = upkeep.map(|(sender, command)| self.send(sender, command)).collect();
        while moves.len() < ROUND_COMMANDS {
            // A dead credential is refused before any rule, so a few of those are enough.
            moves.extend(self.random_move().filter(|sent| self.is_live(sent) || self.chance(6)));
        }
        if self.chance(1) {
            let looping = (0..FLOOD_COMMANDS).zip(std::iter::repeat(commands::forbidden_call(self)));
            moves.extend(
                looping.filter_map(|(_, call)| call).map(|(id, it)| self.send(Sender::Principal(id), it)),
            );
        }
        moves
    }

    pub(super) fn below(&self, limit: u64) -> u64 {
        self.random.borrow_mut().random_range(0..limit)
    }

    pub(super) fn chance(&self, percent: u32) -> bool {
        self.random.borrow_mut().random_ratio(percent, 100)
    }

    pub(super) fn pick<T>(&self, among: impl IntoIterator<Item = T>) -> Option<T> {
        Vec::from_iter(among).into_iter().choose(&mut **self.random.borrow_mut())
    }

    pub(super) fn one<T, const N: usize>(&self, among: [T; N]) -> T {
        self.pick(among).unwrap()
    }

    pub(super) fn maybe<T>(&self, percent: u32, value: T) -> Option<T> {
        self.chance(percent).then_some(value)
    }

    /// Usually one that fits, and otherwise any.
    pub(super) fn mostly<T>(
        &self,
        among: impl IntoIterator<Item = T>,
        fits: impl Fn(&T) -> bool,
    ) -> Option<T> {
        let is_choosy = self.chance(88);
        self.pick(among.into_iter().filter(|item| !is_choosy || fits(item)))
    }

    pub(super) fn principal(&self, fits: impl Fn(&Principal) -> bool) -> Option<&'a Principal> {
        self.mostly(self.state.agents.after(None), |principal| fits(principal))
    }

    pub(super) fn person(&self) -> Option<PrincipalId> {
        Some(self.principal(Principal::is_active_person)?.id)
    }

    pub(super) fn model(&self) -> Option<PrincipalId> {
        Some(self.principal(|it| it.kind == Kind::Model && it.is_active())?.id)
    }

    pub(super) fn owner(&self) -> Option<Sender> {
        Some(Sender::Principal(self.pick(self.state.agents.owners())?.id))
    }

    pub(super) fn owner_or_admin(&self) -> Option<Sender> {
        Some(Sender::Principal(self.pick(self.state.agents.owners().chain(self.state.agents.admins()))?.id))
    }

    /// A holder of a delegation that names this scope, live or not, or else an owner or admin.
    pub(super) fn holder_of(&self, scope: Scope) -> Option<Sender> {
        let names_it = |link: &&Delegation| {
            link.scopes.iter().any(|it| scope.as_str().starts_with(it.prefix().unwrap_or(it)))
        };
        let holder =
            self.pick(self.state.delegations.after(None).filter(names_it)).filter(|_| self.chance(50));
        holder.map(|link| Sender::Principal(link.principal_id)).or_else(|| self.owner_or_admin())
    }

    pub(super) fn expiry(&self) -> Timestamp {
        self.now.plus_seconds(self.one([
            0,
            10,
            60,
            60,
            600,
            3_600,
            86_400,
            30 * 86_400,
            30 * 86_400,
            400 * 86_400,
        ]))
    }

    /// The token that this principal would reach for: a live one, and of those the one that stepped up last.
    pub(super) fn best_token(&self, holder: PrincipalId) -> Option<(&'a Token, &'a String)> {
        let held = self
            .memory
            .tokens
            .get(&holder)?
            .iter()
            .filter_map(|(id, secret)| Some((self.state.tokens.get(*id)?, secret)));
        let live = held.filter(|(token, _)| token.status == Validity::Active && self.now < token.expires_at);
        live.filter(|(token, _)| !token.invitation)
            .max_by_key(|(token, _)| (token.kind, token.stepped_up_at, !token.locked, token.expires_at))
    }

    /// A live token of this holder that fits, as the sender of a command.
    pub(super) fn with_token(&self, holder: PrincipalId, fits: impl Fn(&Minters) -> bool) -> Option<Sender> {
        let is_live = |id: TokenId| self.state.tokens.get(id).is_some_and(|it| it.status == Validity::Active);
        let held = self
            .memory
            .tokens
            .get(&holder)?
            .iter()
            .filter(|(id, _)| is_live(*id) && fits(&self.state.tokens.minters(*id)));
        Some(Sender::Secret(holder, self.pick(held)?.1.clone()))
    }

    fn is_live(&self, sent: &Move) -> bool {
        let Some(secret) = &sent.secret else { return true };
        let token = self.state.tokens.with_hash(govledger_rules::token_hash(secret));
        let mut capabilities = self.memory.capabilities.0.iter();
        token.is_some_and(|it| it.status == Validity::Active && self.now < it.expires_at)
            || capabilities.any(|it| it.capability == sent.secret && self.now < it.expires_at)
    }

    fn send(&self, sender: Sender, mut command: Command) -> Move {
        let (actor, secret) = match sender {
            Sender::Root => (None, None),
            Sender::Secret(id, secret) => (Some(id), Some(secret)),
            Sender::Principal(id) => {
                let any =
                    self.memory.tokens.get(&id).and_then(|held| self.pick(held)).map(|(_, secret)| secret);
                let best = self.best_token(id).map(|(_, secret)| secret).filter(|_| self.chance(88));
                (
                    Some(id),
                    Some(
                        best.or(any).map_or_else(|| format!("gl_{}_00", self.state.company.id), Clone::clone),
                    ),
                )
            }
        };
        actor.and_then(|person| commands::add_signature(self, person, &mut command));
        let if_match = match &command {
            _ if self.chance(3) => self.maybe(70, self.one([1, 2])),
            Command::SetSpaceOperator(id, _) => self.state.access.space(*id).map(|space| space.version),
            Command::SetChannelOperator(id, _) => {
                self.state.access.channel(*id).map(|channel| channel.version)
            }
            Command::SetRule(id, _) | Command::RemoveRule(id) => {
                self.state.policy.rules.get(*id).and_then(|rule| rule.version)
            }
            _ => None,
        };
        Move { submission: Submission { if_match, ..command.into() }, actor, secret }
    }

    /// One in four comes from someone who may have no business with it.
    fn random_move(&self) -> Option<Move> {
        if self.chance(2) {
            let earlier = self.pick(&self.memory.sent.0)?.clone();
            let correlation_id = uuid::Uuid::now_v7().into();
            return Some(Move { submission: Submission { correlation_id, ..earlier.submission }, ..earlier });
        }
        let (rightful, command) = commands::any(self)?;
        let sender = match self.one([0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 3]) {
            _ if self.chance(75) => rightful,
            0 => Sender::Root,
            1 => Sender::Principal(self.pick(self.state.agents.admins())?.id),
            2 => Sender::Principal(self.principal(|it| self.best_token(it.id).is_some())?.id),
            _ => self.pick(&self.memory.capabilities.0).map(Sender::from)?,
        };
        let mut sent = self.send(sender, command);
        sent.submission.dry_run =
            self.chance(2) && !matches!(sent.submission.command, Command::EnrolTotp | Command::StepUp(_));
        sent.submission.idempotency_key = self.maybe(8, self.below(50).to_string());
        Some(sent)
    }
}

impl From<&Capability> for Sender {
    fn from(capability: &Capability) -> Self {
        Self::Secret(capability.agent_id, capability.capability.clone().unwrap())
    }
}
