//! Fills a batch, and fetches for each command what the rules cannot find in the state.

use std::{collections::BTreeMap, sync::Arc};

use govledger_log::Origin;
use govledger_model::{Command, IssueToken, Label, LogResumed, PrincipalId, Recover, Seq, TextField};
use govledger_projections::Record;
use govledger_rules::Supplied;
use govledger_store::Reader;

use crate::integrity::anchors::Anchor;
use crate::integrity::chain::Tip;
use crate::integrity::merkle::StoredTree;
use crate::read::loaded::LoadedCompany;
use crate::write::batch::{Batch, Outcome, QueuedCommand};
use crate::write::follower::Follower;
use crate::write::refusals::RefusalLimiter;
use crate::{Error, Result};

/// The writer reads no more presentations for one command. An approval beyond that counts as unreadable, and so ends.
const PRESENTATION_BYTES: usize = 64 << 20;
const TEXTS_PER_READ: usize = 64;

/// A batch that waits for its commit.
pub(crate) struct Decided {
    /// The commit that it follows.
    pub(crate) base: Arc<Tip>,
    pub(crate) batch: Batch,
    /// One for each of the first commands: as many as fitted.
    pub(crate) outcomes: Vec<Result<Outcome>>,
}

impl Decided {
    /// An empty batch.
    pub(crate) fn after(base: Arc<Tip>, company: &LoadedCompany, refusals: &RefusalLimiter) -> Result<Self> {
        let mut batch = Batch::new(base.chain.clone(), &company.keys, company.shared.now())?;
        batch.refusals = refusals.clone();
        batch.set_clock(company.shared.clock.read());
        Ok(Self { base, batch, outcomes: Vec::new() })
    }

    /// Reads the reason that the flags of a large stop copy into their view. They must not fail for a damaged text.
    async fn read_reason_of_stop(&mut self, company: &LoadedCompany, reader: &Reader) -> Result<()> {
        let state = &self.base.chain.state;
        let Some(stop) = state.unfinished_stop() else { return Ok(()) };
        let tree = StoredTree { reader, company: company.id(), head: &self.base.head };
        match tree.texts(&[stop], |seq| state.is_erased(seq)).await {
            Err(Error::Damaged(damage)) => tracing::error!(%damage, "the flags of a stop lack its reason"),
            texts => self.batch.extension.rows.texts.extend(&texts?),
        }
        Ok(())
    }

    /// Reads the stored answers of some commands, moves the batch on to the present, and records what has come due.
    pub(crate) async fn prepare_for(
        &mut self,
        commands: &[&QueuedCommand],
        company: &LoadedCompany,
        reader: &Reader,
    ) -> Result<()> {
        let idempotency_keys = Vec::from_iter(commands.iter().filter_map(|queued| queued.idempotency_key));
        self.batch.answers.read(reader, &company.keys, &idempotency_keys, company.shared.now()).await?;
        self.batch.set_clock(company.shared.clock.read());
        self.batch.record_due()
    }

    /// Decides a command, unless that takes something from the store. Then it returns what.
    pub(crate) fn try_decide<'a>(
        &mut self,
        company: &LoadedCompany,
        queued: &'a QueuedCommand,
    ) -> Option<Pending<'a>> {
        let recalled = self.batch.upgrade_for(queued).and_then(|()| recall(company, &self.batch, queued));
        let outcome = match recalled.map(|recalled| (Need::of(&self.batch, queued, &recalled), recalled)) {
            Ok((Some(need), recalled)) => return Some(Pending { need, recalled }),
            Ok((None, recalled)) => self.batch.decide(queued, &recalled, &Supplied::Nothing),
            Err(error) => Err(error),
        };
        self.outcomes.push(outcome);
        None
    }
}

/// Records what is due, and then decides the commands in turn. `early` has decided the first of them, and counts only
/// if the commit that it follows is still the latest.
pub(crate) async fn decide(
    follower: &Follower,
    reader: &Reader,
    refusals: &RefusalLimiter,
    commands: &[&QueuedCommand],
    early: Option<Decided>,
) -> Result<Decided> {
    let loss = commands.first().and_then(|queued| follower.loss_ended_by(queued));
    let (base, commands) = match loss {
        Some(loss) => (Arc::clone(&loss.tip), &commands[..1]),
        None => (follower.tip()?, commands),
    };
    let company = &*follower.company;
    let mut decided = match early.filter(|early| Arc::ptr_eq(&early.base, &base)) {
        Some(early) => early,
        None => Decided::after(Arc::clone(&base), company, refusals)?,
    };
    let commands = &commands[decided.outcomes.len()..];
    decided.batch.extension.rows.stored.follows_a_loss = loss.is_some();
    // After a loss, a stored answer can only be that of an earlier resumption, and would not end this one.
    if loss.is_none() {
        decided.read_reason_of_stop(company, reader).await?;
        decided.prepare_for(commands, company, reader).await?;
    }
    let sources =
        Sources { company, reader, base: &base, abandoned: loss.and_then(|loss| loss.anchor.as_ref()) };
    for queued in commands {
        if decided.batch.is_full() {
            break;
        }
        if let Some(Pending { need, recalled }) = decided.try_decide(company, queued) {
            decided.outcomes.push(match sources.fetch(&decided.batch, queued, need).await {
                Ok(supplied) => decided.batch.decide(queued, &recalled, &supplied),
                Err(error @ Error::Store(_)) => return Err(error),
                Err(error) => Err(error),
            });
        }
    }
    decided.batch.extension.require_whole()?;
    Ok(decided)
}

/// The latest version of the finished work that a command names. It may have changed since the command looked it up.
/// If memory cannot tell, the command must look again: a search here would hold up all that wait behind it.
fn recall(company: &LoadedCompany, batch: &Batch, queued: &QueuedCommand) -> Result<Vec<Record>> {
    let (mut recalled, state) = (Vec::new(), &batch.extension.chain.state);
    for id in queued.submission.command.names_work().filter(|id| state.open_work(*id).is_none()) {
        let is_it = |record: &&Record| record.work_id() == Some(id);
        let in_batch = batch.extension.finished.iter().map(|(_, record)| record).rfind(is_it).cloned();
        let recent = company.recent.lock();
        match in_batch.or_else(|| recent.get(id).map(|(_, record)| record)) {
            Some(record) => recalled.push(record),
            None if recent.covers(queued.recalled_at) => {
                recalled.extend(queued.recalled.iter().find(is_it).cloned())
            }
            None => return Err(Error::StaleLookup),
        }
    }
    Ok(recalled)
}

/// A command that waits for something from the store.
pub(crate) struct Pending<'a> {
    need: Need<'a>,
    recalled: Vec<Record>,
}

enum Need<'a> {
    /// Those that an erasure removes without listing them.
    Texts,
    Namesakes(&'a Label),
    NextEpoch,
    Presentations(Vec<Seq>),
}

impl<'a> Need<'a> {
    #[expect(clippy::wildcard_enum_match_arm, reason = "a rule that is not supplied what it needs refuses")]
    fn of(batch: &Batch, queued: &'a QueuedCommand, recalled: &[Record]) -> Option<Self> {
        match &queued.submission.command {
            Command::Erase(_) => Some(Self::Texts),
            Command::IssueToken(IssueToken { recover: Some(Recover { name: Some(name), .. }), .. })
                if queued.bearer.is_root() =>
            {
                Some(Self::Namesakes(name))
            }
            Command::ResumeLog(_) if queued.resumes() => Some(Self::NextEpoch),
            _ => Some(batch.calls_needed(queued, recalled))
                .filter(|it| !it.is_empty())
                .map(Self::Presentations),
        }
    }
}

/// Where the rest of a decision's input comes from.
struct Sources<'a> {
    company: &'a LoadedCompany,
    reader: &'a Reader,
    base: &'a Tip,
    /// The checkpoint that the log no longer reaches.
    abandoned: Option<&'a Anchor>,
}

impl Sources<'_> {
    async fn fetch(&self, batch: &Batch, queued: &QueuedCommand, need: Need<'_>) -> Result<Supplied> {
        match need {
            Need::Texts => self.texts_of(batch, queued).await,
            Need::Namesakes(name) => self.namesakes(batch, name).await.map(Supplied::Namesakes),
            Need::NextEpoch => self.next_epoch(batch).map(Supplied::Resumption),
            Need::Presentations(sequences) => self.presentations(batch, &sequences).await,
        }
    }

    /// The presentations of these events, which are committed or earlier in the batch.
    async fn presentations(&self, batch: &Batch, sequences: &[Seq]) -> Result<Supplied> {
        let tree = StoredTree { reader: self.reader, company: self.company.id(), head: &self.base.head };
        let (mut calls, mut size_bytes) = (BTreeMap::new(), 0);
        for chunk in sequences.chunks(TEXTS_PER_READ) {
            if size_bytes >= PRESENTATION_BYTES {
                break;
            }
            let committed = tree.texts(chunk, |seq| batch.extension.chain.state.is_erased(seq)).await?;
            size_bytes += committed.size_bytes();
            let find = |seq| {
                [&committed, &batch.extension.rows.texts]
                    .iter()
                    .find_map(|texts| texts.member(seq, "presentation"))
            };
            calls.extend(chunk.iter().filter_map(|seq| Some((*seq, find(*seq)?))));
        }
        Ok(Supplied::Calls(calls))
    }

    /// The people who have this name, whatever its letter case and spacing.
    async fn namesakes(&self, batch: &Batch, name: &str) -> Result<Vec<PrincipalId>> {
        let plain = |name: &str| name.to_lowercase().split_whitespace().collect::<String>();
        let (state, wanted) = (&batch.extension.chain.state, plain(name));
        let tree = StoredTree { reader: self.reader, company: self.company.id(), head: &self.base.head };
        let people: BTreeMap<_, _> = state
            .agents
            .people()
            .filter_map(|person| Some((person.texts.get(&TextField::Name)?.0, person.id)))
            .collect();
        let mut namesakes = Vec::new();
        for chunk in Vec::from_iter(people.keys().copied()).chunks(TEXTS_PER_READ) {
            let mut texts = tree.texts(chunk, |seq| state.is_erased(seq)).await?;
            texts.extend(&batch.extension.rows.texts);
            let has_it =
                |seq: &&Seq| texts.member::<String>(**seq, "name").is_some_and(|own| plain(&own) == wanted);
            namesakes.extend(chunk.iter().filter(has_it).filter_map(|seq| people.get(seq)));
        }
        Ok(namesakes)
    }

    /// The search can be long, so only a caller who may erase can cause it, and before the command is queued.
    async fn texts_of(&self, batch: &Batch, queued: &QueuedCommand) -> Result<Supplied> {
        let nothing = Supplied::Texts(Vec::new());
        if !batch.would_allow(queued, &nothing) {
            return Ok(nothing);
        }
        let tree = StoredTree { reader: self.reader, company: self.company.id(), head: &self.base.head };
        let search = queued.text_search.clone().ok_or(Error::StaleLookup)?;
        Ok(Supplied::Texts(search.finish(tree, &batch.extension).await?))
    }

    /// An epoch beyond any that has signed, so that no origin ever signs two histories.
    fn next_epoch(&self, batch: &Batch) -> Result<LogResumed> {
        let (keys, origin) = (&self.company.keys, batch.extension.chain.origin()?);
        let epoch = origin.epoch.max(self.abandoned.map_or(0, |anchor| anchor.origin.epoch)) + 1;
        let next = keys.signer(&Origin { epoch, ..origin.clone() })?;
        let abandoned = self.abandoned.map(|anchor| anchor.checkpoint(keys)).transpose()?;
        Ok(LogResumed {
            abandoned_checkpoint: abandoned.map(|checkpoint| checkpoint.to_string()),
            epoch,
            verifier_key: next.verifier_key().to_string(),
            handover: keys.signer(&origin)?.hand_over(next.verifier_key())?,
        })
    }
}
