//! Checks the signatures that people make with SSH keys and passkeys.
//!
//! This crate knows only whether a key signed a text. What the text must say, and whose key counts, is for the
//! rules and the laws, each by itself.

mod ssh;
mod webauthn;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use govledger_model::{Fingerprint, PublicKey, Signature};
use sha2::{Digest, Sha256};

pub use self::{
    ssh::{NAMESPACE, SshSigner, ssh_public_key},
    webauthn::{challenge, client_origin},
};

/// An outcome, or in a sentence why there is none.
pub type Checked<T> = Result<T, &'static str>;

const WRONG: &str = "The signature is not this key's over this statement.";
const RSA_BITS: std::ops::RangeInclusive<u32> = 2_048..=8_192;

/// Checks that a key is of a supported kind and strength, and names it. For an SSH key that is what `ssh-keygen -l` shows.
pub fn fingerprint(key: &PublicKey) -> Checked<Fingerprint> {
    let encoded = match (&key.ssh, &key.passkey) {
        (Some(line), None) => ssh::encoded(line)?,
        (None, Some(passkey)) => webauthn::encoded(passkey)?,
        (Some(_), Some(_)) | (None, None) => return Err("A key has either `ssh` or `passkey`."),
    };
    let text = format!("SHA256:{}", BASE64_STANDARD_NO_PAD.encode(Sha256::digest(encoded)));
    text.parse().map_err(|_| "The key has no fingerprint.")
}

/// Checks that `key` signed the statement.
pub fn verify(key: &PublicKey, signature: &Signature) -> Checked<()> {
    require(fingerprint(key)? == signature.key, "The signature names another key.")?;
    match ((&key.ssh, &signature.ssh), (&key.passkey, &signature.webauthn)) {
        ((Some(line), Some(armored)), (None, None)) => ssh::verify(line, &signature.statement, armored),
        ((None, None), (Some(passkey), Some(assertion))) => {
            webauthn::verify(passkey, &signature.statement, assertion)
        }
        _ => Err("The signature of an SSH key has `ssh`, and that of a passkey `webauthn`."),
    }
}

fn require(holds: bool, otherwise: &'static str) -> Checked<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}
