//! Digests that stand in for secrets and text. Those of text are keyed, so that erased text cannot be guessed.

use govledger_model::{Digest, Flaw, Label, PrincipalId, Refusal, TextField};
use govledger_secrets::Masker;
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest as _, Sha256};
use uuid::Uuid;

use crate::{Keys, Ruled, require};

/// The last integer that RFC 8785 can tell from the next.
const EXACT_INTEGER: u64 = 1 << 53;

/// What the log holds of a token.
pub fn token_hash(token: &str) -> Digest {
    Digest(Sha256::digest(token).into())
}

/// A value in the canonical form of RFC 8785, which is what an approval's digests are over.
pub fn canonical_json(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    serde_json_canonicalizer::to_vec(value)
}

impl Keys {
    /// These keys, and then those of each earlier master key, newest first.
    pub(crate) fn generations(&self) -> impl Iterator<Item = Self> {
        let all = [&self.digests].into_iter().chain(self.earlier_digests.iter().rev());
        all.map(|digests| Self { digests: *digests, earlier_digests: Vec::new(), totp: self.totp })
    }

    fn digest(&self, purpose: &str, subject: Uuid, bytes: &[u8]) -> Digest {
        let mut hasher = blake3::Hasher::new_keyed(&self.digests);
        hasher.update(purpose.as_bytes()).update(&[0]).update(subject.as_bytes()).update(bytes);
        Digest(hasher.finalize().into())
    }

    /// The digest of one member of one subject. Equal text elsewhere has another digest, so it betrays nothing.
    pub(crate) fn member(&self, subject: impl Into<Uuid>, member: &str, value: &impl Serialize) -> Digest {
        self.digest(member, subject.into(), serde_json::json!(value).to_string().as_bytes())
    }

    /// Whether a recorded digest is that of this member, whenever it was made.
    pub(crate) fn is_member(
        &self,
        recorded: Digest,
        subject: Uuid,
        member: &str,
        value: &impl Serialize,
    ) -> bool {
        self.generations().any(|keys| keys.member(subject, member, value) == recorded)
    }

    /// The digest of an `external_id`. It does not depend on the principal, so that the principal can be found by
    /// it.
    pub(crate) fn external_id(&self, external_id: &Label) -> Digest {
        self.member(Uuid::nil(), TextField::ExternalId.as_str(), external_id)
    }

    /// What masks the secrets in one sender's text. A mask names its secret by a digest, and each sender has its own, so
    /// that nobody can test a guess at another's secret by sending it.
    pub(crate) fn masker(&self, sender: PrincipalId) -> Masker {
        Masker::new(self.digest("secret", sender.0, &[]).0)
    }

    /// The digest of one part of an approval's envelope.
    pub(crate) fn envelope(&self, part: &str, value: &impl Serialize) -> Ruled<Digest> {
        let canonical = canonical_json(value).map_err(|_| Refusal::invalid("", Flaw::Invalid))?;
        Ok(self.digest(part, Uuid::nil(), &canonical))
    }
}

/// Refuses a value that an approval could not bind exactly.
pub(crate) fn require_exact(pointer: &str, value: &Value) -> Ruled<()> {
    let within = |key: &str| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
    match value {
        Value::Number(number) => {
            let is_exact = match number.as_i128() {
                Some(integer) => integer.unsigned_abs() <= u128::from(EXACT_INTEGER),
                None => number.as_f64().is_some_and(|float| float.abs() < EXACT_INTEGER as f64),
            };
            require(is_exact, Refusal::invalid(pointer, Flaw::InexactNumber))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| require_exact(&within(&index.to_string()), item)),
        Value::Object(members) => {
            members.iter().try_for_each(|(key, member)| require_exact(&within(key), member))
        }
        Value::Null | Value::Bool(_) | Value::String(_) => Ok(()),
    }
}
