//! Run capabilities: JWTs, signed with a company's own Ed25519 key.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ed25519_dalek::SigningKey;
use ed25519_dalek::pkcs8::EncodePrivateKey;
use govledger_model::{CapabilityClaims, JsonWebKey, KeySet};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};

use crate::auth::keys::{Keys, MasterKey};
use crate::{Error, Result};

fn public_key(keys: &Keys) -> [u8; 32] {
    SigningKey::from_bytes(&keys.capabilities).verifying_key().to_bytes()
}

pub(crate) fn sign(claims: &CapabilityClaims, keys: &Keys) -> Result<String> {
    let key = SigningKey::from_bytes(&keys.capabilities).to_pkcs8_der().map_err(Error::internal)?;
    let header = Header { kid: Some(keys.company.to_string()), ..Header::new(Algorithm::EdDSA) };
    jsonwebtoken::encode(&header, claims, &EncodingKey::from_ed_der(key.as_bytes())).map_err(Error::internal)
}

/// The claims of a capability that the company which it names has signed.
pub(crate) fn verify(token: &str, master: &MasterKey) -> Option<CapabilityClaims> {
    let company = jsonwebtoken::decode_header(token).ok()?.kid?.parse().ok()?;
    let key = DecodingKey::from_ed_der(&public_key(&master.for_company(company)));
    // The rules check its expiry, by the log's time.
    let mut validation = Validation::new(Algorithm::EdDSA);
    validation.validate_exp = false;
    let claims: CapabilityClaims = jsonwebtoken::decode(token, &key, &validation).ok()?.claims;
    (claims.iss == company).then_some(claims)
}

/// The public key of a company's run capabilities, as a JWK set (RFC 7517 and RFC 8037).
pub(crate) fn key_set(keys: &Keys) -> KeySet {
    let key = JsonWebKey {
        kty: "OKP".into(),
        crv: "Ed25519".into(),
        alg: "EdDSA".into(),
        r#use: "sig".into(),
        kid: keys.company,
        x: BASE64_URL_SAFE_NO_PAD.encode(public_key(keys)),
    };
    KeySet { keys: vec![key] }
}
