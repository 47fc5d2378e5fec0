//! Creates a company. It has no writer yet, so its first batch is decided and committed here.

use govledger_model::CompanyId;
use govledger_rules::Supplied;
use govledger_store::Access;
use uuid::Uuid;

use crate::integrity::chain::Chain;
use crate::integrity::feed_seals::FeedSealer;
use crate::shared::Shared;
use crate::write::batch::{Batch, QueuedCommand};
use crate::write::commit::has_committed;
use crate::write::idempotency::{IdempotencyKey, StoredAnswers};
use crate::{Answer, Bearer, Error, Result, Submission};

/// Carries out `Command::CreateCompany` as root. The caller has checked the root token.
pub(crate) async fn create_company(shared: &Shared, submission: Submission) -> Result<Answer> {
    let queued = QueuedCommand::new(submission, Bearer::root(Uuid::now_v7().into()));
    // No company exists yet to hold the idempotency record, so it is kept under the nil id.
    shared.clock.read().require_certain()?;
    let (nobody, now) = (shared.master.for_company(CompanyId::default()), shared.now());
    let key = IdempotencyKey::of(&queued.submission, None, &nobody)?;
    let stored = async || {
        let mut answers = StoredAnswers::default();
        answers.read(&shared.store, &nobody, key.as_slice(), now).await?;
        key.and_then(|key| answers.replay(key, &queued.submission.command)).transpose()
    };
    if let Some(answer) = stored().await? {
        return Ok(answer);
    }

    let company = queued.bearer.company();
    let (keys, origin) = (shared.master.for_company(company), shared.config.first_origin(company));
    let supplied = Supplied::VerifierKey(keys.signer(&origin)?.verifier_key().to_string());
    let mut batch = Batch::new(Chain::default(), &keys, now)?;
    let outcome = batch.decide(&queued, &[], &supplied)?;
    if batch.is_empty() {
        return outcome.answer.with_secret(outcome.secret, &keys);
    }
    let mut answers = StoredAnswers::default();
    key.map(|key| answers.add(key, &outcome.answer, &nobody, now)).transpose()?;

    let (store, tip) = (&shared.store, batch.extension.chain.seal(origin, &keys));
    let transaction = store.begin(Access::Write).await?;
    if let Some(record) = answers.added.pop()
        && !transaction.claim_idempotency_record(nobody.company.0, record, now.micros()).await?
    {
        transaction.commit().await?;
        return stored().await?.ok_or_else(|| Error::internal("an idempotency record has no valid seal"));
    }
    if !transaction.create_head(company.0, tip.row.clone()).await? {
        return Err(Error::CompanyExists(company));
    }
    transaction.write(&batch.extension.rows.seal(FeedSealer::new(&keys, &tip.chain))).await?;
    if let Err(error) = transaction.commit().await
        && !has_committed(store, company.0, &tip).await?
    {
        return Err(error.into());
    }
    shared.anchors.note(company, &tip.head);
    shared.metrics.count_batch(1, &batch.extension.kinds);
    outcome.answer.with_secret(outcome.secret, &keys)
}
