//! Signatures in the format of `ssh-keygen -Y sign`.

use govledger_model::{PublicKey, Signature, Statement};
use ssh_key::{HashAlg, LineEnding, PrivateKey, SshSig, private::Ed25519Keypair, public::KeyData};

use crate::{Checked, RSA_BITS, WRONG, fingerprint, require};

/// What `ssh-keygen -n` must be given, so that a signature made for anything else never counts here.
pub const NAMESPACE: &str = "govledger";

const NO_KEY: &str = "This is not an SSH public key, such as the line in `id_ed25519.pub`.";
/// The signature of a security key ends in a byte of flags and four of a counter.
const TRAILER_BYTES: usize = 5;
const USER_PRESENT: u8 = 0x01;

/// The key in a line of a `.pub` file, without its comment, which often names a person and could never be erased.
pub fn ssh_public_key(line: &str) -> Checked<PublicKey> {
    let bare = ssh_key::PublicKey::from(parse(line)?.key_data().clone()).to_openssh().map_err(|_| NO_KEY)?;
    Ok(PublicKey { ssh: Some(bare.parse().map_err(|_| NO_KEY)?), passkey: None })
}

fn parse(line: &str) -> Checked<ssh_key::PublicKey> {
    let key = ssh_key::PublicKey::from_openssh(line.trim()).map_err(|_| NO_KEY)?;
    let is_strong =
        |point: &[u8; 32]| ed25519_dalek::VerifyingKey::from_bytes(point).is_ok_and(|it| !it.is_weak());
    let is_fit = match key.key_data() {
        KeyData::Ed25519(point) => is_strong(&point.0),
        KeyData::SkEd25519(held) => is_strong(&held.public_key().0),
        KeyData::Ecdsa(_) | KeyData::SkEcdsaSha2NistP256(_) => true,
        KeyData::Rsa(rsa) => RSA_BITS.contains(&rsa.key_size()),
        _ => false,
    };
    require(
        is_fit,
        "Use an Ed25519 or ECDSA key, or an RSA key of 2,048 to 8,192 bits, and no certificate.",
    )?;
    Ok(key)
}

pub(crate) fn encoded(line: &str) -> Checked<Vec<u8>> {
    parse(line)?.to_bytes().map_err(|_| NO_KEY)
}

pub(crate) fn verify(line: &str, statement: &str, armored: &str) -> Checked<()> {
    let key = parse(line)?;
    let signature = SshSig::from_pem(armored)
        .ok()
        .filter(|it| it.version() == SshSig::VERSION && it.reserved().is_empty());
    let signature = signature.ok_or("This is not what `ssh-keygen -Y sign` writes.")?;
    require(signature.namespace() == NAMESPACE, "The signature's namespace must be `govledger`.")?;
    key.verify(NAMESPACE, statement.as_bytes(), &signature).map_err(|_| WRONG)?;
    // The library checks that the flags are signed, and not what they say.
    let is_security_key = key.key_data().is_sk_ed25519() || key.key_data().is_sk_ecdsa_p256();
    let trailer = signature.signature_bytes().last_chunk::<TRAILER_BYTES>();
    require(
        !is_security_key || trailer.is_some_and(|[flags, ..]| flags & USER_PRESENT != 0),
        "The security key signed without being touched.",
    )
}

/// An Ed25519 key in memory. A person's own key is better left to `ssh-keygen`.
#[derive(Clone)]
pub struct SshSigner(PrivateKey);

impl SshSigner {
    /// The key with this secret.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(Ed25519Keypair::from_seed(seed).into())
    }

    /// Its public half.
    pub fn public_key(&self) -> Checked<PublicKey> {
        ssh_public_key(&self.0.public_key().to_openssh().map_err(|_| NO_KEY)?)
    }

    /// Signs as `ssh-keygen -Y sign -n govledger` would.
    pub fn sign(&self, statement: &Statement) -> Checked<Signature> {
        const FAILED: &str = "The statement could not be signed.";
        let text = statement.to_text().map_err(|_| FAILED)?;
        let signed = self.0.sign(NAMESPACE, HashAlg::Sha512, text.as_bytes());
        let armored = signed.and_then(|it| it.to_pem(LineEnding::LF)).map_err(|_| FAILED)?;
        let (key, ssh) = (fingerprint(&self.public_key()?)?, armored.parse().map_err(|_| FAILED)?);
        Ok(Signature { key, statement: text, ssh: Some(ssh), webauthn: None })
    }
}

#[cfg(test)]
mod tests {
    use ed25519_dalek::{Signer, SigningKey};
    use sha2::{Digest, Sha256};
    use ssh_key::{
        Algorithm,
        public::{Ed25519PublicKey, SkEd25519},
    };

    use super::*;

    /// Signs as a security key does, by OpenSSH's PROTOCOL.u2f.
    fn checked_with_flags(flags: u8, namespace: &str) -> Checked<()> {
        let secret = SigningKey::from_bytes(&[7; 32]);
        let key =
            KeyData::SkEd25519(SkEd25519::new(Ed25519PublicKey(secret.verifying_key().to_bytes()), "ssh:"));
        let message = SshSig::signed_data(namespace, HashAlg::Sha512, b"yes").unwrap();
        let trailer = [flags, 0, 0, 0, 1];
        let signed = secret.sign(&[&Sha256::digest("ssh:")[..], &trailer, &Sha256::digest(message)].concat());
        let signature =
            ssh_key::Signature::new(Algorithm::SkEd25519, [&signed.to_bytes()[..], &trailer].concat());
        let armored = SshSig::new(key.clone(), namespace, HashAlg::Sha512, signature.unwrap()).unwrap();
        verify(
            &ssh_key::PublicKey::from(key).to_openssh().unwrap(),
            "yes",
            &armored.to_pem(LineEnding::LF).unwrap(),
        )
    }

    #[test]
    fn a_security_key_must_have_been_touched() {
        assert_eq!(checked_with_flags(USER_PRESENT, NAMESPACE), Ok(()));
        assert_eq!(
            checked_with_flags(0x04, NAMESPACE),
            Err("The security key signed without being touched.")
        );
    }

    #[test]
    fn a_signature_made_for_git_does_not_count() {
        assert_eq!(
            checked_with_flags(USER_PRESENT, "git"),
            Err("The signature's namespace must be `govledger`.")
        );
    }

    #[test]
    fn a_key_for_which_anyone_can_sign_is_refused() {
        let neutral = Ed25519PublicKey(std::array::from_fn(|index| u8::from(index == 0)));
        assert!(parse(&ssh_key::PublicKey::from(KeyData::Ed25519(neutral)).to_openssh().unwrap()).is_err());
    }
}
