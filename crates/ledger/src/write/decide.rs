//! Fills a batch, and fetches for each command what the rules cannot find in the state.

use std::{collections::BTreeMap, sync::Arc};

use govledger_log::Origin;
use govledger_model::{Command, Erase, IssueToken, LogResumed, PrincipalId, Recover, Seq, TextField};
use govledger_projections::Record;
use govledger_rules::Supplied;
use govledger_store::Reader;
use uuid::Uuid;

use crate::integrity::anchors::Anchor;

use crate::integrity::chain::Tip;
use crate::integrity::merkle::StoredTree;
use crate::read::loaded::LoadedCompany;
use crate::write::batch::{Batch, Outcome, QueuedCommand};
use crate::write::erasure::TextSearch;
use crate::write::follower::Follower;
use crate::write::idempotency::StoredAnswers;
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

/// Records what is due, and then decides the commands in turn.
pub(crate) async fn decide(
    follower: &Follower,
    reader: &Reader,
    refusals: &RefusalLimiter,
    commands: &[&QueuedCommand],
) -> Result<Decided> {
    let loss = commands.first().and_then(|queued| follower.loss_ended_by(queued));
    let (base, commands) = match loss {
        Some(loss) => (Arc::clone(&loss.tip), &commands[..1]),
        None => (follower.tip()?, commands),
    };
    let (company, clock) = (&*follower.company, follower.company.shared.now());
    let mut batch = Batch::new(base.chain.clone(), &company.keys, clock)?;
    batch.refusals = refusals.clone();
    // After a loss, a stored answer can only be that of an earlier resumption, and would not end this one.
    if loss.is_none() {
        let idempotency_keys: Vec<_> = commands.iter().filter_map(|queued| queued.idempotency_key).collect();
        batch.answers = StoredAnswers::read(reader, &company.keys, &idempotency_keys, clock).await?;
        batch.record_due()?;
    }
    let sources =
        Sources { company, reader, base: &base, abandoned: loss.and_then(|loss| loss.anchor.as_ref()) };
    let mut outcomes = Vec::with_capacity(commands.len());
    for queued in commands {
        if batch.is_full() {
            break;
        }
        let fetched = match batch.upgrade_for(queued) {
            Ok(()) => sources.fetch(&batch, queued).await,
            Err(error) => Err(error),
        };
        outcomes.push(match fetched {
            Ok((recalled, supplied)) => batch.decide(queued, &recalled, &supplied),
            Err(error @ Error::Store(_)) => return Err(error),
            Err(error) => Err(error),
        });
    }
    Ok(Decided { base, batch, outcomes })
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
    async fn fetch(&self, batch: &Batch, queued: &QueuedCommand) -> Result<(Vec<Record>, Supplied)> {
        let (command, state) = (&queued.submission.command, &batch.extension.chain.state);
        let mut recalled = Vec::new();
        for id in command.names_work().filter(|id| state.open_work(*id).is_none()) {
            recalled.extend(self.finished_work(batch, queued, id).await?);
        }
        #[expect(
            clippy::wildcard_enum_match_arm,
            reason = "a rule that is not supplied what it needs refuses"
        )]
        let supplied =
            match command {
                Command::Erase(Erase { principal_id: Some(person), .. }) => {
                    self.texts_of(batch, queued, *person).await?
                }
                Command::IssueToken(IssueToken {
                    recover: Some(Recover { name: Some(name), .. }), ..
                }) if queued.bearer.is_root() => Supplied::Namesakes(self.namesakes(batch, name).await?),
                Command::ResumeLog(_) if queued.resumes() => Supplied::Resumption(self.next_epoch(batch)?),
                _ => self.presentations(batch, &batch.calls_needed(queued, &recalled)).await?,
            };
        Ok((recalled, supplied))
    }

    /// The latest version of finished work. It may have changed since the command looked it up.
    async fn finished_work(&self, batch: &Batch, queued: &QueuedCommand, id: Uuid) -> Result<Option<Record>> {
        let is_it = |record: &&Record| record.work_id() == Some(id);
        if let Some(record) = batch.extension.finished.iter().map(|(_, record)| record).rfind(is_it) {
            return Ok(Some(record.clone()));
        }
        {
            let recent = self.company.recent.lock();
            match recent.get(id) {
                Some((_, record)) => return Ok(Some(record)),
                None if recent.covers(queued.recalled_at) => {
                    return Ok(queued.recalled.iter().find(is_it).cloned());
                }
                None => {}
            }
        }
        StoredTree { reader: self.reader, company: self.company.id(), head: &self.base.head }.recall(id).await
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

    /// The search can be long, so only a caller who may erase can cause it.
    async fn texts_of(&self, batch: &Batch, queued: &QueuedCommand, person: PrincipalId) -> Result<Supplied> {
        let nothing = Supplied::Texts(Vec::new());
        if !batch.would_allow(queued, &nothing) {
            return Ok(nothing);
        }
        let tree = StoredTree { reader: self.reader, company: self.company.id(), head: &self.base.head };
        let search = queued.text_search.clone().unwrap_or_else(|| TextSearch::new(person));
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
