//! Every key, derived from the master key per company and purpose.

use govledger_log::{Origin, Signer};
use govledger_model::CompanyId;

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

/// The content of `secret.key`.
#[derive(Clone)]
pub(crate) struct MasterKey([u8; 32]);

impl MasterKey {
    pub(crate) fn new(key: [u8; 32]) -> Self {
        Self(key)
    }

    fn derive(&self, purpose: &str, scope: &[u8]) -> [u8; 32] {
        blake3::derive_key(&format!("govledger v1 {purpose}"), &[&self.0, scope].concat())
    }

    pub(crate) fn fingerprint(&self) -> String {
        hex::encode(self.derive("fingerprint", b""))
    }

    pub(crate) fn for_root_token(&self) -> [u8; 32] {
        self.derive("root token", b"")
    }

    pub(crate) fn for_server(&self, purpose: &str) -> [u8; 32] {
        self.derive("server", purpose.as_bytes())
    }

    pub(crate) fn for_company(&self, company: CompanyId) -> Keys {
        let derive = |purpose| self.derive(purpose, company.0.as_bytes());
        Keys {
            company,
            checkpoints: derive("checkpoints"),
            seals: derive("seals"),
            digests: derive("digests"),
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
    digests: [u8; 32],
    totp: [u8; 32],
    pub(crate) capabilities: [u8; 32],
    pub(crate) webhooks: [u8; 32],
}

impl Keys {
    pub(crate) fn for_rules(&self) -> govledger_rules::Keys {
        govledger_rules::Keys { digests: self.digests, totp: self.totp }
    }

    /// The signer of one epoch's checkpoints.
    pub(crate) fn signer(&self, origin: &Origin) -> Result<Signer> {
        let seed = blake3::keyed_hash(&self.checkpoints, &origin.epoch.to_be_bytes());
        Ok(Signer::new(origin, seed.as_bytes())?)
    }

    /// A seal over some parts, which holds for no other kind of thing, company or division into parts.
    /// Comparing it takes constant time.
    pub(crate) fn seal(&self, kind: &str, parts: &[&[u8]]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new_keyed(&self.seals);
        for part in [kind.as_bytes()].iter().chain(parts) {
            hasher.update(&(part.len() as u64).to_be_bytes()).update(part);
        }
        hasher.finalize()
    }
}
