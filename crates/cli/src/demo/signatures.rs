//! The scene in which an owner signs with a key that the server never sees.

use anyhow::{Context, Error, Result};
use govledger_log::Hash;
use govledger_model::{
    Action, AddKey, ApprovalStatus, Digest, Fingerprint, KeyId, KeyStatus, RevokeKey, Ruling, Signature,
    Statement,
};
use govledger_signatures::{SshSigner, fingerprint};
use serde_json::json;

use super::{
    cast::{Cast, body},
    fact,
    oversight::decision,
    scene,
};
use crate::{ssh::SIGNING_SECONDS, times};

/// A new key, in memory.
pub(super) struct OwnKey {
    pub signer: SshSigner,
    pub fingerprint: Fingerprint,
}

impl OwnKey {
    pub(super) fn new() -> Result<Self> {
        let signer = SshSigner::from_seed(&random()?);
        let fingerprint = signer.public_key().and_then(|key| fingerprint(&key)).map_err(Error::msg)?;
        Ok(Self { signer, fingerprint })
    }

    fn sign_as_morgan(&self, cast: &Cast, statement: Statement) -> Result<Box<Signature>> {
        let statement = statement.by(cast.morgan.id, &cast.key.to_string());
        let statement = statement.once_until(Digest(random()?), times::now().plus_seconds(SIGNING_SECONDS));
        Ok(self.signer.sign(&statement).map_err(Error::msg)?.into())
    }
}

fn random() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::msg)?;
    Ok(bytes)
}

pub(super) async fn decide_payments(cast: &Cast, key: &OwnKey) -> Result<KeyId> {
    scene("An owner signs with a key of their own")?;
    let (morgan, assistant) = (&cast.morgan.client, &cast.assistant);
    let scopes = json!({"principal_id": assistant.id, "scopes": ["tool:pay"], "reason": "For the bills"});
    morgan.create_delegation(&body(scopes)?).await?;
    morgan.add_rule(&body(json!({"action": "tool:pay", "class": "payment", "mode": "approval"}))?).await?;
    let statement = Statement::about_key(Action::KeyAdd, cast.morgan.id, key.fingerprint.clone());
    let (public_key, signature) =
        (key.signer.public_key().map_err(Error::msg)?, key.sign_as_morgan(cast, statement)?);
    let added = morgan.add_key(&AddKey { name: "Demo".parse()?, public_key, signature }).await?.value;
    fact(
        added.status == KeyStatus::Active,
        "Morgan enrols an SSH key. The server gets only its public half.",
    )?;

    let mut statuses = Vec::new();
    for (invoice, amount, ruling) in
        [("invoice/7", 9_000, Ruling::Approved), ("invoice/8", 900_000, Ruling::Rejected)]
    {
        let call = json!({"session": "bills", "tool": "pay", "resource": invoice, "amount": amount});
        let paused = assistant.client.call_tool_in_session(&body(call)?).await.err();
        let id = paused.and_then(|it| it.problem()?.approval_id).context("the payment was not paused")?;
        let mut body = decision(&morgan.approval(id).await?.value, ruling);
        let hash = Digest(Hash::leaf(morgan.request_event(id).await?.event.as_bytes()).0);
        body.signature = Some(key.sign_as_morgan(cast, Statement::decision(id, &body, hash))?);
        statuses.push(morgan.decide_approval(id, &body).await?.value.status);
    }
    fact(
        statuses == [ApprovalStatus::Approved, ApprovalStatus::Rejected],
        "With it, Morgan approves a payment of 90.00 USD, and rejects one of 9,000.00 USD.",
    )?;
    Ok(added.id)
}

/// The key ends with this process, and whoever plays Morgan afterwards must be able to approve and lift.
pub(super) async fn retire(cast: &Cast, key: &OwnKey, id: KeyId) -> Result<()> {
    let statement = Statement::about_key(Action::KeyRevoke, cast.morgan.id, key.fingerprint.clone());
    let body = RevokeKey {
        reason: Some("The demo is over".parse()?),
        signature: Some(key.sign_as_morgan(cast, statement)?),
    };
    let revoked = cast.morgan.client.revoke_key(id, &body).await?.value;
    fact(
        revoked.status == KeyStatus::Revoked,
        "Morgan revokes the demo's key, so that you can go on without it.",
    )
}
