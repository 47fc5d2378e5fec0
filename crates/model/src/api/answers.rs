//! Answers that are no resource of their own.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{CompanyId, Digest, ReceiptRef, Seq};

/// A command's answer: the resource, and beside its members the receipt.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipted<T> {
    #[serde(flatten)]
    pub resource: T,
    /// Absent where nothing was recorded: in a dry run, and for a heartbeat that reports nothing new.
    pub receipt: Option<ReceiptRef>,
}

/// An RFC 6962 proof that the log at one size is a prefix of the log at another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ConsistencyProof {
    pub from: Seq,
    pub to: Seq,
    pub hashes: Vec<Digest>,
}

/// A digest of the state that a server decides by. A replay of the log up to `sequence` must give the same.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StateDigest {
    pub sequence: Seq,
    pub digest: Digest,
}

/// That a server is alive, or ready.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Health {
    /// Always `ok`: anything else is a problem.
    pub status: String,
    pub version: String,
}

/// One page of a list.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` for the next page. Absent on the last.
    pub next_cursor: Option<String>,
}

/// The public keys that sign a company's run capabilities, as RFC 7517 writes them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct KeySet {
    #[schema(value_type = Vec<Value>)]
    pub keys: Vec<JsonWebKey>,
}

/// An Ed25519 public key, with the members of RFC 7517 and RFC 8037.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JsonWebKey {
    pub kty: String,
    pub crv: String,
    pub alg: String,
    pub r#use: String,
    pub kid: CompanyId,
    /// The key, in base64url.
    pub x: String,
}

/// An OpenAPI 3.1 document.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OpenApi {}
