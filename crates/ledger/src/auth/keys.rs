//! Every key, derived from the master key per company and purpose.

use std::collections::BTreeMap;
use std::sync::Arc;

use govledger_log::{Origin, Signer};
use govledger_model::{CompanyId, Digest};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Error, Result};

/// Bytes from the operating system's generator.
pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(bytes)
}

/// Random bytes for a whole batch, from one call to the operating system.
pub(crate) struct Entropy(blake3::OutputReader);

impl Entropy {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self(blake3::Hasher::new_keyed(&random()?).finalize_xof()))
    }

    pub(crate) fn draw<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.0.fill(&mut bytes);
        bytes
    }
}

/// The content of `secret.key`: the key in hex, and after a rotation a second line with what it has inherited.
#[derive(Clone)]
pub(crate) struct MasterKey {
    key: [u8; 32],
    inherited: Option<Arc<Inherited>>,
}

/// What a master key keeps of those that it has replaced. None of it signs, seals or authenticates anything.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Inherited {
    /// Their fingerprints, oldest first.
    retired_keys: Vec<String>,
    /// The hashes of their root tokens.
    retired_root_tokens: Vec<Digest>,
    /// Oldest first.
    companies: BTreeMap<CompanyId, Vec<DigestKeys>>,
}

/// The keys of the digests by which a company finds and compares things. Retired ones are kept, to recognize what was
/// recorded under them: what those digests are of is not kept, or may be erased.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct DigestKeys {
    texts: Digest,
    requests: Digest,
}

impl DigestKeys {
    fn id_of(&self, parts: &[&[u8]]) -> Uuid {
        let digest = Keys::hash(&self.requests.0, "idempotency key", parts);
        Uuid::from_bytes(std::array::from_fn(|index| digest.as_bytes()[index]))
    }
}

impl MasterKey {
    pub(crate) fn generate() -> Result<Self> {
        Ok(Self { key: random()?, inherited: None })
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (digits, rest) =
            text.split_once('\n').map_or((text, None), |(digits, rest)| (digits, Some(rest)));
        let mut key = [0; 32];
        hex::decode_to_slice(digits.trim(), &mut key).ok()?;
        Some(Self { key, inherited: rest.map(serde_json::from_str).transpose().ok()?.map(Arc::new) })
    }

    /// What [`Self::parse`] reads.
    pub(crate) fn to_text(&self) -> String {
        format!("{}\n{}", hex::encode(self.key), self.second_line()).trim_end().to_owned()
    }

    fn second_line(&self) -> String {
        self.inherited.as_deref().map(|it| serde_json::json!(it).to_string()).unwrap_or_default()
    }

    /// A new key to take the place of this one, for these companies.
    pub(crate) fn successor(&self, companies: &[CompanyId], root_token: Option<&str>) -> Result<Self> {
        let mut inherited = self.inherited.as_deref().cloned().unwrap_or_default();
        inherited.retired_keys.push(self.fingerprint());
        inherited.retired_root_tokens.extend(root_token.map(govledger_rules::token_hash));
        companies
            .iter()
            .for_each(|id| inherited.companies.entry(*id).or_default().push(self.digest_keys(*id)));
        Ok(Self { key: random()?, inherited: Some(inherited.into()) })
    }

    /// Whether it has replaced another key.
    pub(crate) fn is_successor(&self) -> bool {
        self.inherited.is_some()
    }

    pub(crate) fn has_retired_key(&self, fingerprint: &str) -> bool {
        self.inherited.as_ref().is_some_and(|it| it.retired_keys.iter().any(|retired| retired == fingerprint))
    }

    pub(crate) fn has_retired_root_token(&self, token: &str) -> bool {
        let hash = govledger_rules::token_hash(token);
        self.inherited.as_ref().is_some_and(|it| it.retired_root_tokens.contains(&hash))
    }

    /// The fingerprint of the key that it has replaced.
    pub(crate) fn predecessor(&self) -> Option<&str> {
        self.inherited.as_ref()?.retired_keys.last().map(String::as_str)
    }

    fn derive(&self, purpose: &str, scope: &[u8]) -> [u8; 32] {
        blake3::derive_key(&format!("govledger v1 {purpose}"), &[&self.key, scope].concat())
    }

    /// It covers what is inherited, so that a copy without that opens nothing.
    pub(crate) fn fingerprint(&self) -> String {
        let mut scope = Vec::new();
        if let Some(Inherited { retired_keys, retired_root_tokens, companies }) = self.inherited.as_deref() {
            scope.extend(retired_keys.iter().flat_map(|it| it.bytes()));
            scope.extend(retired_root_tokens.iter().flat_map(|it| it.0));
            for (company, retired) in companies {
                for keys in retired {
                    scope.extend([&company.0.as_bytes()[..], &keys.texts.0, &keys.requests.0].concat());
                }
            }
        }
        hex::encode(self.derive("fingerprint", &scope))
    }

    fn digest_keys(&self, company: CompanyId) -> DigestKeys {
        let derive = |purpose| Digest(self.derive(purpose, company.0.as_bytes()));
        // The stored answers of govledger 0.1.0 are found by the key of its seals.
        DigestKeys { texts: derive("digests"), requests: derive("seals") }
    }

    pub(crate) fn for_root_token(&self) -> [u8; 32] {
        self.derive("root token", b"")
    }

    pub(crate) fn for_server(&self, purpose: &str) -> [u8; 32] {
        self.derive("server", purpose.as_bytes())
    }

    pub(crate) fn for_company(&self, company: CompanyId) -> Keys {
        let derive = |purpose| self.derive(purpose, company.0.as_bytes());
        let retired = self.inherited.as_ref().and_then(|it| it.companies.get(&company));
        Keys {
            company,
            checkpoints: derive("checkpoints"),
            seals: derive("seals"),
            digests: self.digest_keys(company),
            retired_digests: retired.cloned().unwrap_or_default(),
            totp: derive("totp"),
            capabilities: derive("capabilities"),
            webhooks: derive("webhooks"),
        }
    }
}

/// One company's keys.
#[derive(Clone)]
pub(crate) struct Keys {
    pub(crate) company: CompanyId,
    checkpoints: [u8; 32],
    seals: [u8; 32],
    digests: DigestKeys,
    retired_digests: Vec<DigestKeys>,
    totp: [u8; 32],
    pub(crate) capabilities: [u8; 32],
    pub(crate) webhooks: [u8; 32],
}

impl Keys {
    pub(crate) fn for_rules(&self) -> govledger_rules::Keys {
        let earlier_digests = self.retired_digests.iter().map(|keys| keys.texts.0).collect();
        govledger_rules::Keys { digests: self.digests.texts.0, earlier_digests, totp: self.totp }
    }

    /// The signer of one epoch's checkpoints.
    pub(crate) fn signer(&self, origin: &Origin) -> Result<Signer> {
        let seed = blake3::keyed_hash(&self.checkpoints, &origin.epoch.to_be_bytes());
        Ok(Signer::new(origin, seed.as_bytes())?)
    }

    /// A seal over some parts, which holds for no other kind of thing, company or division into parts.
    /// Comparing it takes constant time.
    pub(crate) fn seal(&self, kind: &str, parts: &[&[u8]]) -> blake3::Hash {
        Self::hash(&self.seals, kind, parts)
    }

    /// What the stored answer to a caller's idempotency key is found by. It passes through the key of each rotation in
    /// turn, as the records did.
    pub(crate) fn answer_id(&self, caller: Uuid, idempotency_key: &str) -> Uuid {
        let mut keys = self.retired_digests.iter().chain([&self.digests]);
        let first =
            keys.next().unwrap_or(&self.digests).id_of(&[caller.as_bytes(), idempotency_key.as_bytes()]);
        keys.fold(first, |id, keys| keys.id_of(&[id.as_bytes()]))
    }

    /// The id that a rotation to this key gives to a stored answer.
    pub(crate) fn next_answer_id(&self, id: Uuid) -> Uuid {
        self.digests.id_of(&[id.as_bytes()])
    }

    fn hash(key: &[u8; 32], kind: &str, parts: &[&[u8]]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new_keyed(key);
        for part in [kind.as_bytes()].iter().chain(parts) {
            hasher.update(&(part.len() as u64).to_be_bytes()).update(part);
        }
        hasher.finalize()
    }
}
