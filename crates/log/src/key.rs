//! A log's name and its Ed25519 keys (C2SP `signed-note`).

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD};
use ed25519_dalek::SigningKey;
use signed_note::{Signer as _, StandardSigner, StandardVerifier, Verifier as _};

use crate::{Checkpoint, Error, Hash, SignedCheckpoint, lines};

/// The signature type of a log's key.
const ED25519: u8 = 0x01;

/// The name of one history of one company: `<log name>/<company id>/<epoch>`. It also names the key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    /// The operator's name for the service. It may contain slashes.
    pub log_name: String,
    /// The company's id.
    pub company: String,
    /// Rises each time that the log is resumed after a loss, or its master key is replaced.
    pub epoch: u64,
}

impl Origin {
    /// Puts the three parts together.
    pub fn new(log_name: &str, company: impl fmt::Display, epoch: u64) -> Self {
        Self { log_name: log_name.to_owned(), company: company.to_string(), epoch }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}", self.log_name, self.company, self.epoch)
    }
}

impl FromStr for Origin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut parts = text.rsplitn(3, '/').filter(|part| !part.is_empty());
        match (parts.next().and_then(lines::decimal), parts.next(), parts.next()) {
            (Some(epoch), Some(company), Some(log_name)) => Ok(Self::new(log_name, company, epoch)),
            _ => Err(Error::Malformed("origin")),
        }
    }
}

/// Signs the checkpoints of one origin.
#[derive(Clone)]
pub struct Signer {
    inner: StandardSigner,
    verifier_key: VerifierKey,
}

impl Signer {
    /// Makes the key pair that `seed` determines.
    pub fn new(origin: &Origin, seed: &[u8; 32]) -> Result<Self, Error> {
        let name = origin.to_string();
        check_name(&name)?;
        let public = typed(ED25519, SigningKey::from_bytes(seed).verifying_key().as_bytes());
        let prefix = format!("{name}+{:08x}", signed_note::key_id(&name, &public));
        let secret = format!("PRIVATE+KEY+{prefix}+{}", BASE64_STANDARD.encode(typed(ED25519, seed)));
        Ok(Self {
            inner: StandardSigner::new(&secret).map_err(|_| Error::Malformed("signing key"))?,
            verifier_key: format!("{prefix}+{}", BASE64_STANDARD.encode(public)).parse()?,
        })
    }

    /// The public half.
    pub fn verifier_key(&self) -> &VerifierKey {
        &self.verifier_key
    }

    /// Signs the statement that the log has `size` entries and this `root`.
    pub fn sign(&self, size: u64, root: Hash) -> Result<SignedCheckpoint, Error> {
        let checkpoint = Checkpoint { origin: self.inner.name().to_owned(), size, root };
        let malformed = |_| Error::Malformed("checkpoint");
        let mut note = signed_note::Note::new(checkpoint.to_string().as_bytes(), &[]).map_err(malformed)?;
        note.add_sigs(&[&self.inner]).map_err(malformed)?;
        SignedCheckpoint::parse(&note.to_bytes())
    }

    /// Vouches for the key of a later epoch, so that whoever trusts this key can go on to trust that one.
    /// Returns the signature in base64.
    pub fn hand_over(&self, next: &VerifierKey) -> Result<String, Error> {
        let signature = self.inner.sign(handover(&self.verifier_key, next).as_bytes());
        signature.map(|bytes| BASE64_STANDARD.encode(bytes)).map_err(|_| Error::Malformed("signing key"))
    }
}

impl fmt::Debug for Signer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Signer({})", self.verifier_key)
    }
}

/// A log's public key, written `<origin>+<key id>+<base64>`.
#[derive(Clone)]
pub struct VerifierKey {
    inner: StandardVerifier,
    text: String,
}

impl VerifierKey {
    /// The origin whose checkpoints it signs.
    pub fn name(&self) -> &str {
        self.inner.name()
    }

    /// Its name in parts. This fails for the key of a log that is not a govledger log.
    pub fn origin(&self) -> Result<Origin, Error> {
        self.name().parse()
    }

    /// Whether `signature` is this key's [handover](Signer::hand_over) to `next`.
    pub fn handed_over(&self, next: &Self, signature: &str) -> bool {
        BASE64_STANDARD
            .decode(signature)
            .is_ok_and(|bytes| self.verifies(handover(self, next).as_bytes(), &bytes))
    }

    pub(crate) fn id(&self) -> u32 {
        self.inner.key_id()
    }

    pub(crate) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        self.inner.verify(message, signature)
    }
}

impl FromStr for VerifierKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let inner = StandardVerifier::new(text).map_err(|_| Error::Malformed("verifier key"))?;
        check_name(inner.name())?;
        Ok(Self { inner, text: text.to_owned() })
    }
}

impl PartialEq for VerifierKey {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for VerifierKey {}

impl fmt::Display for VerifierKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl fmt::Debug for VerifierKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// Its second line is no number, so this can never pass for a checkpoint.
fn handover(from: &VerifierKey, to: &VerifierKey) -> String {
    format!("govledger/handover/v1\n{from}\n{to}\n")
}

pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    // A checkpoint begins with its name, and a reader drops a byte order mark in that place.
    let valid = signed_note::is_key_name_valid(name)
        && !name.chars().any(char::is_control)
        && !name.starts_with(lines::BYTE_ORDER_MARK);
    if valid { Ok(()) } else { Err(Error::KeyName(name.to_owned())) }
}

/// Key material as it is encoded and hashed: its signature type, then the key.
pub(crate) fn typed(signature_type: u8, key: &[u8; 32]) -> Vec<u8> {
    [&[signature_type], key.as_slice()].concat()
}
