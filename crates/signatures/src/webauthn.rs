//! The assertions of passkeys, checked by section 7.2 of Web Authentication, level 3.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use govledger_model::{Assertion, Passkey};
use p256::{ecdsa::signature::Verifier, pkcs8::DecodePublicKey};
use rsa::traits::PublicKeyParts;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use crate::{Checked, RSA_BITS, WRONG, require};

const USER_PRESENT: u8 = 0x01;
const USER_VERIFIED: u8 = 0x04;
const BACKUP_ELIGIBLE: u8 = 0x08;
const BACKED_UP: u8 = 0x10;

/// The challenge with which a passkey signs a statement, in base64url.
pub fn challenge(statement: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(statement))
}

/// The origin of the page that asked for an assertion, as the browser recorded it.
pub fn client_origin(assertion: &Assertion) -> Checked<String> {
    Ok(ClientData::parse(&decode(&assertion.client_data_json)?)?.origin)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClientData {
    r#type: String,
    challenge: String,
    origin: String,
    #[serde(default)]
    cross_origin: bool,
    top_origin: Option<String>,
}

impl ClientData {
    fn parse(json: &[u8]) -> Checked<Self> {
        serde_json::from_slice(json).map_err(|_| "`client_data_json` is not what a browser writes.")
    }

    fn check(&self, rp_id: &str, statement: &str) -> Checked<()> {
        require(self.r#type == "webauthn.get", "This is not an assertion.")?;
        require(self.challenge == challenge(statement), "The passkey signed another statement.")?;
        let is_local = rp_id.rsplit('.').next() == Some("localhost");
        let is_ours = |page: Url| {
            page.domain() == Some(rp_id)
                && (page.scheme() == "https" || (is_local && page.scheme() == "http"))
        };
        require(self.origin.parse().is_ok_and(is_ours), "The passkey signed for a page of another site.")?;
        require(
            !self.cross_origin && self.top_origin.is_none(),
            "The passkey signed inside another site's frame.",
        )
    }
}

/// ES256, EdDSA or RS256.
enum Key {
    P256(p256::ecdsa::VerifyingKey),
    Ed25519(ed25519_dalek::VerifyingKey),
    Rsa(rsa::PublicKey),
}

impl Key {
    fn parse(der: &[u8]) -> Checked<Self> {
        let p256 = || p256::ecdsa::VerifyingKey::from_public_key_der(der).ok();
        let ed25519 =
            || ed25519_dalek::VerifyingKey::from_public_key_der(der).ok().filter(|it| !it.is_weak());
        let rsa = || {
            rsa::PublicKey::from_public_key_der(der).ok().filter(|it| RSA_BITS.contains(&it.n().bit_width()))
        };
        (p256().map(Self::P256).or_else(|| ed25519().map(Self::Ed25519)).or_else(|| rsa().map(Self::Rsa)))
            .ok_or("A passkey must be of ES256, EdDSA, or RS256 with 2,048 to 8,192 bits.")
    }

    fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        match self {
            Self::P256(key) => {
                p256::ecdsa::Signature::from_der(signature).is_ok_and(|it| key.verify(message, &it).is_ok())
            }
            Self::Ed25519(key) => ed25519_dalek::Signature::from_slice(signature)
                .is_ok_and(|it| key.verify_strict(message, &it).is_ok()),
            Self::Rsa(key) => rsa::pkcs1v15::Signature::try_from(signature).is_ok_and(|it| {
                rsa::pkcs1v15::VerifyingKey::<Sha256>::new(key.clone()).verify(message, &it).is_ok()
            }),
        }
    }
}

fn decode(text: &str) -> Checked<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text).map_err(|_| "A passkey's values are in base64url, without padding.")
}

pub(crate) fn encoded(passkey: &Passkey) -> Checked<Vec<u8>> {
    require(decode(&passkey.credential_id)?.len() < 1_024, "A credential's id has at most 1,023 bytes.")?;
    let der = decode(&passkey.public_key)?;
    Key::parse(&der).map(|_| der)
}

pub(crate) fn verify(passkey: &Passkey, statement: &str, assertion: &Assertion) -> Checked<()> {
    let (client_data, data) = (decode(&assertion.client_data_json)?, decode(&assertion.authenticator_data)?);
    ClientData::parse(&client_data)?.check(&passkey.rp_id, statement)?;
    let Some((rp_id_hash, &[flags, _, _, _, _, ..])) = data.split_first_chunk::<32>() else {
        return Err("`authenticator_data` is too short.");
    };
    require(rp_id_hash[..] == Sha256::digest(&*passkey.rp_id)[..], "The passkey signed for another site.")?;
    let has = |flag| flags & flag != 0;
    require(has(USER_PRESENT), "The passkey signed without being touched.")?;
    require(has(USER_VERIFIED), "The passkey signed without a PIN, fingerprint or face.")?;
    require(has(BACKUP_ELIGIBLE) || !has(BACKED_UP), "The passkey's flags contradict each other.")?;
    let message = [&data[..], &Sha256::digest(&client_data)].concat();
    require(
        Key::parse(&decode(&passkey.public_key)?)?.has_signed(&message, &decode(&assertion.signature)?),
        WRONG,
    )
}

#[cfg(test)]
mod tests {
    use p256::{
        ecdsa::{SigningKey, signature::Signer},
        pkcs8::EncodePublicKey,
    };
    use serde_json::{Value, json};

    use super::*;

    const SITE: &str = "ledger.example";

    /// Checks an assertion that is rightly signed, and differs from a good one as given.
    fn checked(site: &str, flags: u8, client_changes: &Value) -> Checked<()> {
        let text = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes).parse().unwrap();
        let secret = SigningKey::from_slice(&[7; 32]).unwrap();
        let mut client = json!({"type": "webauthn.get", "challenge": challenge("yes"), "origin": "https://ledger.example"});
        client.as_object_mut().unwrap().extend(client_changes.as_object().unwrap().clone());
        let (client, data) = (client.to_string(), [&Sha256::digest(site)[..], &[flags, 0, 0, 1, 2]].concat());
        let signature: p256::ecdsa::Signature = secret.sign(&[&data[..], &Sha256::digest(&client)].concat());
        let passkey = Passkey {
            credential_id: text(b"id"),
            public_key: text(secret.verifying_key().to_public_key_der().unwrap().as_bytes()),
            rp_id: SITE.parse().unwrap(),
        };
        let assertion = Assertion {
            authenticator_data: text(&data),
            client_data_json: text(client.as_bytes()),
            signature: text(signature.to_der().as_bytes()),
        };
        assert_eq!(assertion.counter(), 258);
        verify(&passkey, "yes", &assertion)
    }

    #[test]
    fn each_step_refuses_what_it_is_there_for() {
        let good = USER_PRESENT | USER_VERIFIED;
        assert_eq!(checked(SITE, good, &json!({})), Ok(()));
        assert_eq!(checked(SITE, good | BACKUP_ELIGIBLE | BACKED_UP, &json!({"added_later": 1})), Ok(()));
        for (site, flags, client, cause) in [
            (SITE, good, json!({"type": "webauthn.create"}), "not an assertion"),
            (SITE, good, json!({"challenge": challenge("no")}), "another statement"),
            (SITE, good, json!({"origin": "https://evil.ledger.example"}), "a page of another site"),
            (SITE, good, json!({"origin": "http://ledger.example"}), "a page of another site"),
            (SITE, good, json!({"crossOrigin": true}), "frame"),
            (SITE, good, json!({"topOrigin": "https://evil.example"}), "frame"),
            ("example", good, json!({}), "for another site"),
            (SITE, USER_VERIFIED, json!({}), "touched"),
            (SITE, USER_PRESENT, json!({}), "PIN"),
            (SITE, good | BACKED_UP, json!({}), "contradict"),
        ] {
            assert!(checked(site, flags, &client).unwrap_err().contains(cause), "{cause}");
        }
    }
}
