//! A command's way to its company's writer, and its answer's way back.

use std::sync::Arc;

use govledger_model::{Command, DecideApproval, Kind, Refusal};
use govledger_rules::Supplied;
use tokio::sync::oneshot;

use crate::integrity::chain::Tip;
use crate::read::current::Current;
use crate::read::loaded::{ConfirmTip, LoadedCompany};
use crate::write::batch::{Batch, Outcome, QueuedCommand};
use crate::write::erasure::TextSearch;
use crate::write::idempotency::IdempotencyKey;
use crate::write::queue::{Lane, Queue};
use crate::{Answer, Bearer, Error, Result, Submission};

type Reply<T> = oneshot::Sender<Result<T>>;

/// How often a command looks up its finished work. Only a queue of thousands outdates that more than once.
const LOOKUPS: u32 = 3;

/// A command comes back with its outcome, and with the commit that made that durable.
type Returned = (Box<QueuedCommand>, Result<(Outcome, Arc<Tip>)>);

/// What waits in a writer's queue.
pub(crate) enum Job {
    Command(Box<QueuedCommand>, oneshot::Sender<Returned>),
    /// A reader's call of [`ConfirmTip::confirm_tip`].
    Confirm(Reply<Arc<Tip>>),
}

impl Job {
    pub(crate) fn command(&self) -> Option<&QueuedCommand> {
        if let Self::Command(queued, _) = self { Some(queued) } else { None }
    }
}

impl ConfirmTip for Queue<Job> {
    fn confirm_tip(&self, reply: Reply<Arc<Tip>>) -> Result<()> {
        self.push(Lane::LEDGER, Job::Confirm(reply))
    }
}

/// Queues a command for the company's writer, and returns its whole answer once that is durable.
pub(crate) async fn submit(
    company: Arc<LoadedCompany>,
    queue: &Queue<Job>,
    bearer: &Bearer,
    submission: Submission,
) -> Result<Answer> {
    let is_heartbeat = matches!(submission.command, Command::Heartbeat(_)) && !submission.dry_run;
    let mut queued = Box::new(QueuedCommand::new(submission, bearer.clone()));
    let (is_repair, mut lookups) = (queued.resumes() || queued.accepts(), 0);
    let (lane, decided) = loop {
        let lane = prepare(&company, &mut queued).await?;
        let (reply, decided) = oneshot::channel();
        queue
            .push(lane, Job::Command(queued, reply))
            .inspect_err(|_| _ = company.shared.metrics.shed_commands.inc())?;
        lookups += 1;
        match decided.await.map_err(|_| Error::Closing)? {
            (again, Err(Error::StaleLookup)) if lookups < LOOKUPS => queued = again,
            (_, decided) => break (lane, decided),
        }
    };
    let must_outlast_a_restore = lane.urgent || is_repair;
    let (Outcome { mut answer, secret, texts }, tip) = match decided {
        Err(Error::Refused(problem)) if problem.code == Refusal::APPROVAL_REJECTED => {
            return Err(company.current().await?.with_decision_reason(*problem).await?.into());
        }
        decided => decided?,
    };
    // A crash must not take the anchor of a flag with it, or a restore could undo the flag unnoticed.
    if must_outlast_a_restore && let Err(error) = company.shared.anchors.write_of(company.id()).await {
        tracing::error!(%error, "the command is in force, but its anchor is not written yet");
    }
    if let Some(agent) = lane.caller.filter(|_| is_heartbeat) {
        company.note_heartbeat(agent);
    }
    // Another server may have stored the answer, and it may refer to events beyond this tip.
    let current = if answer.replayed { company.current().await? } else { Current { company, tip } };
    answer.body.resource = current.fill(answer.body.resource, texts).await?;
    answer.with_secret(secret, current.keys())
}

/// Does the reading that would otherwise hold up the writer, and finds the command's lane. A credential that
/// is not live gets no place in the queue. The writer authenticates again, as of the command's own moment.
async fn prepare(company: &Arc<LoadedCompany>, queued: &mut QueuedCommand) -> Result<Lane> {
    let (bearer, command) = (&queued.bearer, &queued.submission.command);
    let published = company.latest().map(|tip| Current { company: Arc::clone(company), tip });
    let confirmed;
    let (current, by) = match published.as_ref().map(|published| (published, published.caller(bearer))) {
        Some((published, Ok(by))) => (published, by),
        _ => match Arc::clone(company).current().await {
            Err(Error::Damaged(_)) if queued.resumes() || queued.accepts() => {
                queued.idempotency_key = IdempotencyKey::of(&queued.submission, None, &company.keys)?;
                return Ok(Lane::LEDGER);
            }
            current => {
                confirmed = current?;
                (&confirmed, confirmed.caller(bearer)?)
            }
        },
    };
    queued.recalled.clear();
    for id in command.names_work().filter(|id| current.state().open_work(*id).is_none()) {
        queued.recalled.extend(current.work(id).await?);
    }
    if let Command::Erase(erase) = command
        && Batch::new(current.tip.chain.clone(), &company.keys, company.shared.now())?
            .would_allow(queued, &Supplied::Texts(Vec::new()))
    {
        queued.text_search = Some(TextSearch::begin(erase, current.tree(), current.state()).await?);
    }
    if let Command::DecideApproval(id, DecideApproval { signature: Some(_), .. }) = command {
        // Another server may have recorded the request a moment ago.
        queued.request_hash = Arc::clone(company).current().await?.request_hash(*id).await?;
    }
    queued.recalled_at = current.head().size;
    queued.idempotency_key = IdempotencyKey::of(&queued.submission, Some(&by), &company.keys)?;
    let is_model = by.principal().is_some_and(|caller| caller.kind == Kind::Model);
    Ok(Lane { caller: by.id(), urgent: command.operation().only_restricts && !is_model })
}
