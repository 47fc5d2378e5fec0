//! A witness's timestamped signature on a checkpoint (C2SP `tlog-cosignature`, v1 with Ed25519).

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD};
use ed25519_dalek::{Signer as _, SigningKey, VerifyingKey};
use signed_note::Signature;

use crate::{Error, SignedCheckpoint, key};

/// The signature type of a witness's key.
const COSIGNATURE_V1: u8 = 0x04;

/// How far a witness's clock may be ahead. A cosignature that is dated later would pass for fresh long after.
pub const CLOCK_SKEW_SECONDS: u64 = 300;

/// Signs as a witness.
pub struct Cosigner {
    secret: SigningKey,
    key: WitnessKey,
}

impl Cosigner {
    /// Makes the key pair that `seed` determines.
    pub fn new(name: &str, seed: &[u8; 32]) -> Result<Self, Error> {
        let secret = SigningKey::from_bytes(seed);
        Ok(Self { key: WitnessKey::new(name, secret.verifying_key())?, secret })
    }

    /// The public half.
    pub fn key(&self) -> &WitnessKey {
        &self.key
    }

    /// The signature line, newline included, which is also the whole body of a witness's answer.
    pub fn cosign(&self, checkpoint: &SignedCheckpoint, unix_seconds: u64) -> String {
        let signature = self.secret.sign(message(checkpoint, unix_seconds).as_bytes()).to_bytes();
        let bytes = [self.key.id.to_be_bytes().as_slice(), &unix_seconds.to_be_bytes(), &signature].concat();
        format!("\u{2014} {} {}\n", self.key.name, BASE64_STANDARD.encode(bytes))
    }
}

/// A witness's public key, written `<name>+<key id>+<base64>`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WitnessKey {
    name: String,
    id: u32,
    public: VerifyingKey,
}

impl WitnessKey {
    fn new(name: &str, public: VerifyingKey) -> Result<Self, Error> {
        key::check_name(name)?;
        let id = signed_note::key_id(name, &key::typed(COSIGNATURE_V1, public.as_bytes()));
        Ok(Self { name: name.to_owned(), id, public })
    }

    /// The witness's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What tells it from another key of that name.
    pub fn id(&self) -> u32 {
        self.id
    }
}

impl FromStr for WitnessKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let read = |text: &str| {
            let mut parts = text.splitn(3, '+');
            let (name, material) = (parts.next()?, BASE64_STANDARD.decode(parts.nth(1)?).ok()?);
            let public = VerifyingKey::try_from(material.get(1..)?).ok()?;
            // Writing it back checks the key id and the signature type.
            Self::new(name, public).ok().filter(|key| key.to_string() == text)
        };
        read(text.trim()).ok_or(Error::Malformed("witness key"))
    }
}

impl fmt::Display for WitnessKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let material = BASE64_STANDARD.encode(key::typed(COSIGNATURE_V1, self.public.as_bytes()));
        write!(formatter, "{}+{:08x}+{material}", self.name, self.id)
    }
}

impl SignedCheckpoint {
    /// When the witness cosigned this checkpoint, in seconds since 1970.
    pub fn cosigned_at(&self, witness: &WitnessKey) -> Result<u64, Error> {
        self.check_cosignature(self.signature(&witness.name, witness.id)?, witness)
    }

    /// Takes the cosignature of `witness` out of its answer, checks it, and adds it. Returns its time.
    pub fn add_cosignature(&mut self, answer: &[u8], witness: &WitnessKey) -> Result<u64, Error> {
        let answered = Self::parse(&[self.body().as_bytes(), b"\n", answer].concat())?;
        let signature = answered.signature(&witness.name, witness.id)?;
        let unix_seconds = self.check_cosignature(signature, witness)?;
        self.set_signature(signature.clone());
        Ok(unix_seconds)
    }

    fn check_cosignature(&self, line: &Signature, witness: &WitnessKey) -> Result<u64, Error> {
        let check = || {
            let (time, signature) = line.signature().split_first_chunk()?;
            let unix_seconds = u64::try_from(i64::from_be_bytes(*time)).ok()?;
            let signature = ed25519_dalek::Signature::from_slice(signature).ok()?;
            witness.public.verify_strict(message(self, unix_seconds).as_bytes(), &signature).ok()?;
            Some(unix_seconds)
        };
        check().ok_or_else(|| Error::BadSignature(witness.name.clone()))
    }
}

fn message(checkpoint: &SignedCheckpoint, unix_seconds: u64) -> String {
    format!("cosignature/v1\ntime {unix_seconds}\n{}", checkpoint.body())
}
