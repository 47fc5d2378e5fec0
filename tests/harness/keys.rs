//! Keys that people hold, and the steps that need one. A key follows from its name.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use govledger_model::{Digest, Fingerprint, PublicKey, Signature, Statement};
use govledger_signatures::{SshSigner, challenge, fingerprint};
use p256::{
    ecdsa::{SigningKey, signature::Signer},
    pkcs8::EncodePublicKey,
};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::{Company, Reply, with};

/// A key whose name begins so is a passkey for `localhost`. Any other is an SSH key.
const PASSKEY_PREFIX: &str = "phone";

pub(crate) enum OwnKey {
    Ssh(Box<SshSigner>),
    Passkey(SigningKey, String),
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

impl OwnKey {
    pub(crate) fn named(name: &str) -> Self {
        let seed: [u8; 32] = Sha256::digest(name).into();
        match name.starts_with(PASSKEY_PREFIX) {
            true => Self::Passkey(SigningKey::from_slice(&seed).unwrap(), base64(name)),
            false => Self::Ssh(SshSigner::from_seed(&seed).into()),
        }
    }

    pub(crate) fn public_key(&self) -> PublicKey {
        match self {
            Self::Ssh(signer) => signer.public_key().unwrap(),
            Self::Passkey(secret, id) => {
                let der = secret.verifying_key().to_public_key_der().unwrap();
                let passkey = json!({"credential_id": id, "public_key": base64(der), "rp_id": "localhost"});
                serde_json::from_value(json!({"passkey": passkey})).unwrap()
            }
        }
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        fingerprint(&self.public_key()).unwrap()
    }

    pub(crate) fn sign(&self, statement: &Statement) -> Signature {
        self.sign_counting(statement, 0)
    }

    pub(crate) fn sign_counting(&self, statement: &Statement, counter: u32) -> Signature {
        let (secret, text) = match self {
            Self::Ssh(signer) => return signer.sign(statement).unwrap(),
            Self::Passkey(secret, _) => (secret, statement.to_text().unwrap()),
        };
        let client =
            json!({"type": "webauthn.get", "challenge": challenge(&text), "origin": "http://localhost"});
        let data = [&Sha256::digest("localhost")[..], &[0x05], &counter.to_be_bytes()].concat();
        let signed: p256::ecdsa::Signature =
            secret.sign(&[&data[..], &Sha256::digest(client.to_string())].concat());
        let assertion = json!({
            "authenticator_data": base64(data), "client_data_json": base64(client.to_string()),
            "signature": base64(signed.to_der()),
        });
        serde_json::from_value(json!({"key": self.fingerprint(), "statement": text, "webauthn": assertion}))
            .unwrap()
    }
}

impl Company {
    /// A fresh statement of the person with this name, which also has these members.
    pub(crate) fn statement(&self, person: &str, members: Value) -> Statement {
        let common = json!({
            "origin": self.checkpoint().lines().next(), "signer_id": self.id(person),
            "nonce": Digest(rand::random()), "expires_at": self.in_seconds(600),
        });
        serde_json::from_str(&self.expand(&with(common, members).to_string())).unwrap()
    }

    /// A body with nothing but the signature of such a statement.
    pub(crate) fn signed(&self, person: &str, key: &str, members: Value) -> Value {
        json!({"signature": OwnKey::named(key).sign(&self.statement(person, members))})
    }

    /// The body that enrols a key.
    pub(crate) fn enrolment(&self, person: &str, key: &str) -> Value {
        let named = json!({"name": key, "public_key": OwnKey::named(key).public_key()});
        with(named, self.about_key("key.add", (person, key), (person, key)))
    }

    /// A body in which the first person, with their key, signs an action on the key of the second.
    pub(crate) fn about_key(
        &self,
        action: &str,
        (person, with_key): (&str, &str),
        (holder, key): (&str, &str),
    ) -> Value {
        let of_owner =
            action == "key.vouch" && self.by_owner().get(&format!("/agents/${holder}"))["role"] == "owner";
        let members = json!({"action": action, "subject": self.id(holder), "key": OwnKey::named(key).fingerprint(), "of_owner": of_owner});
        self.signed(person, with_key, members)
    }

    /// The person enrols a key, whose id is then `$key`.
    #[track_caller]
    pub(crate) fn has_key(&self, person: &str, key: &str) -> &Self {
        self.by(person).post("/keys", self.enrolment(person, key)).is(201).named(key);
        self
    }

    #[track_caller]
    pub(crate) fn vouch(&self, voucher: (&str, &str), held: (&str, &str)) -> Reply<'_> {
        self.by(voucher.0)
            .post(&format!("/keys/${}/vouch", held.1), self.about_key("key.vouch", voucher, held))
    }

    /// What a person says who approves the request with this name.
    pub(crate) fn approving(&self, approval: &str) -> Value {
        let event = self.by_owner().get(&format!("/approvals/${approval}/event")).is(200).string("event");
        let hash = govledger_log::Hash::leaf(event.as_bytes());
        json!({"action": "approval.decide", "subject": self.id(approval), "decision": "approved", "request_hash": hash})
    }

    #[track_caller]
    pub(crate) fn approve_with(&self, (person, key): (&str, &str), approval: &str) -> Reply<'_> {
        let body =
            with(self.decision(approval, "approved"), self.signed(person, key, self.approving(approval)));
        self.by(person).post(&format!("/approvals/${approval}/decision"), body)
    }
}
