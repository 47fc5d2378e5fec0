//! Stored answers, so that a request that is sent again is not carried out again.

use std::collections::HashMap;

use govledger_model::{Command, Digest, Problem, ReceiptId, Timestamp};
use govledger_rules::Caller;
use govledger_store::{IdempotencyRow, Reader, Transaction};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};
use uuid::Uuid;

use crate::auth::keys::{Keys, MasterKey};
use crate::{Answer, Result, Submission};

const KEPT_SECONDS: u64 = 86_400;
const CLOCKS_APART_SECONDS: u64 = 3_600;

/// A request's `Idempotency-Key`, as two keyed digests, so that a record betrays neither the key nor any text.
#[derive(Clone, Copy)]
pub(crate) struct IdempotencyKey {
    /// Of the caller and the key.
    pub(crate) id: Uuid,
    request: Digest,
}

/// The answer holds references in place of text, so an erasure has nothing to remove here.
#[derive(Serialize, Deserialize)]
struct Stored<Body> {
    request: Digest,
    created: bool,
    answer: Body,
}

/// What a rotation leaves of an answer.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Void {
    named_receipt: Option<ReceiptId>,
}

impl Void {
    fn of(body: &[u8]) -> Self {
        serde_json::from_slice(body).unwrap_or_else(|_| {
            let stored = serde_json::from_slice::<Value>(body).unwrap_or_default();
            Self { named_receipt: ReceiptId::deserialize(&stored["answer"]["receipt"]["id"]).ok() }
        })
    }

    fn problem(&self) -> Problem {
        let hint = self.named_receipt.map_or("Look for it in the receipts".into(), |id| {
            format!("The answer named the receipt {id}: see whether that is of this request")
        });
        let detail = format!(
            "This Idempotency-Key was used before the master key was replaced, so its stored answer no longer counts. \
             Nothing was done now. {hint}. Send the request with a new key only if it never took effect."
        );
        Problem::new(409, "idempotency_answer_void", &detail)
    }
}

impl IdempotencyKey {
    /// A dry run has none: it neither stores an answer nor gets a stored one.
    pub(crate) fn of(submission: &Submission, by: Option<&Caller<'_>>, keys: &Keys) -> Result<Option<Self>> {
        let Some(key) = submission.idempotency_key.as_ref().filter(|_| !submission.dry_run) else {
            return Ok(None);
        };
        // A capability names its run as a path would, so the same body under another is another request.
        let (caller, run) = (by.and_then(Caller::id), by.and_then(Caller::capability).map(|it| it.run_id));
        let id = keys.answer_id(caller.unwrap_or_default().0, key);
        let request = serde_json::to_vec(&(&submission.command, submission.if_match, run))?;
        Ok(Some(Self {
            id,
            request: Digest(keys.seal("idempotent request", &[id.as_bytes(), &request]).into()),
        }))
    }
}

/// The live records that one batch asks for, and those that it adds.
#[derive(Default)]
pub(crate) struct StoredAnswers {
    known: HashMap<Uuid, Vec<u8>>,
    pub(crate) added: Vec<IdempotencyRow>,
}

impl StoredAnswers {
    /// Reads those of these keys, with one query. One whose seal does not hold counts as absent.
    pub(crate) async fn read(
        &mut self,
        reader: &Reader,
        keys: &Keys,
        idempotency_keys: &[IdempotencyKey],
        now: Timestamp,
    ) -> Result<()> {
        let ids = Vec::from_iter(
            idempotency_keys.iter().map(|key| key.id).filter(|id| !self.known.contains_key(id)),
        );
        if !ids.is_empty() {
            let rows = reader.idempotency_records(keys.company.0, &ids).await?.into_iter();
            let live = rows.filter(|row| now.micros() < row.expires_at && seal_of(row, keys) == *row.seal);
            self.known.extend(live.map(|row| (row.id, row.body)));
        }
        Ok(())
    }

    /// The answer that this key already has, or the refusal of another request under it.
    pub(crate) fn replay(&self, key: IdempotencyKey, command: &Command) -> Option<Result<Answer>> {
        let read = |body: &Vec<u8>| {
            if let Ok(void) = serde_json::from_slice::<Void>(body) {
                return Err(void.problem().into());
            }
            let stored: Stored<&RawValue> = serde_json::from_slice(body)?;
            if stored.request != key.request {
                let detail = "This Idempotency-Key was used for another request. Send a new key with each new request.";
                return Err(Problem::new(422, "idempotency_key_reuse", detail).into());
            }
            Ok(Answer { body: command.parse_answer(stored.answer)?, created: stored.created, replayed: true })
        };
        self.known.get(&key.id).map(read)
    }

    pub(crate) fn add(
        &mut self,
        key: IdempotencyKey,
        answer: &Answer,
        keys: &Keys,
        now: Timestamp,
    ) -> Result<()> {
        let stored = Stored { request: key.request, created: answer.created, answer: &answer.body };
        let (expires_at, mut body) = (now.plus_seconds(KEPT_SECONDS).micros(), Vec::with_capacity(1_024));
        serde_json::to_writer(&mut body, &stored)?;
        let row = sealed(key.id, expires_at, body, keys);
        self.known.insert(row.id, row.body.clone());
        self.added.push(row);
        Ok(())
    }
}

/// Whether an answer would come back unchanged from the store, where it is read as the type of its command's row.
pub(super) fn can_be_replayed(answer: &Answer, command: &Command) -> bool {
    let replayed = serde_json::value::to_raw_value(&answer.body).and_then(|json| command.parse_answer(&json));
    replayed.is_ok_and(|body| body == answer.body)
}

/// Puts the records that the old key has sealed under the new one, without their answers, which that key's thief could
/// have planted. So a retry is neither carried out again, nor told that it was allowed. A record that lasts longer than
/// any server makes them is the thief's for sure.
pub(crate) async fn void(
    transaction: &Transaction,
    old: &MasterKey,
    new: &MasterKey,
    now: Timestamp,
) -> Result<()> {
    let latest = now.plus_seconds(KEPT_SECONDS + CLOCKS_APART_SECONDS).micros();
    let renew = |company: Uuid, row: &IdempotencyRow| {
        let (old, new) = (old.for_company(company.into()), new.for_company(company.into()));
        (row.expires_at <= latest && seal_of(row, &old) == *row.seal).then(|| {
            let body = json!(Void::of(&row.body)).to_string().into_bytes();
            sealed(new.next_answer_id(row.id), row.expires_at, body, &new)
        })
    };
    Ok(transaction.replace_idempotency_records(renew).await?)
}

fn sealed(id: Uuid, expires_at: i64, body: Vec<u8>, keys: &Keys) -> IdempotencyRow {
    let row = IdempotencyRow { id, expires_at, seal: Vec::new(), body };
    IdempotencyRow { seal: seal_of(&row, keys).as_bytes().to_vec(), ..row }
}

fn seal_of(row: &IdempotencyRow, keys: &Keys) -> blake3::Hash {
    keys.seal("idempotency record", &[row.id.as_bytes(), &row.expires_at.to_be_bytes(), &row.body])
}
