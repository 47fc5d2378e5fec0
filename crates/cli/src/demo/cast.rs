//! The demo's company, and who is in it.

use anyhow::{Context, Result};
use govledger_client::Client;
use govledger_log::VerifierKey;
use govledger_model::{CompanyId, IssueToken, Kind, PrincipalId, StepUp, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use totp_rs::Totp;

use super::{fact, scene};

pub(super) struct Cast {
    pub company: CompanyId,
    pub key: VerifierKey,
    /// Morgan's authenticator.
    pub otpauth_uri: String,
    pub morgan: Member,
    pub sam: Member,
    pub alex: Member,
    pub scout: Member,
    pub assistant: Member,
}

pub(super) struct Member {
    pub id: PrincipalId,
    pub token: String,
    pub client: Client,
}

impl Cast {
    pub(super) async fn gather(url: &str, root_token: &str, now: Timestamp) -> Result<Self> {
        scene("A company")?;
        let root = Client::new(url)?.with_token(root_token);
        let company =
            root.create_company(&body(json!({"name": "Acme", "owner": {"name": "Morgan"}}))?).await?.value;
        let morgan = Member::with(&root, company.owner_id, company.token)?;
        let otpauth_uri =
            morgan.client.enrol_totp().await?.value.otpauth_uri.context("there is no secret")?;
        let code = Totp::from_url(&otpauth_uri)?.generate(now.seconds()).to_string().parse()?;
        morgan.client.step_up(&StepUp { code, key: None }).await?;
        let cast = Self {
            company: company.id,
            key: company.verifier_key.parse()?,
            otpauth_uri,
            sam: morgan.adds(json!({"name": "Sam", "role": "admin"})).await?,
            alex: morgan.adds(json!({"name": "Alex"})).await?,
            scout: morgan.adds(json!({"name": "Scout", "adapter_type": "http"})).await?,
            assistant: morgan.adds(json!({"name": "Assistant", "adapter_type": "http"})).await?,
            morgan,
        };
        let principals = cast.morgan.client.agents().all().await?;
        let model_count = principals.iter().filter(|principal| principal.kind == Kind::Model).count();
        let line =
            "Morgan owns Acme, Sam is an admin, and Alex works there. Scout and Assistant are AI agents.";
        fact((principals.len(), model_count) == (5, 2), line)?;
        Ok(cast)
    }
}

impl Member {
    fn with(server: &Client, id: PrincipalId, token: Option<String>) -> Result<Self> {
        let token = token.context("there is no token")?;
        Ok(Self { id, client: server.with_token(&token), token })
    }

    pub(super) async fn adds(&self, principal: Value) -> Result<Self> {
        let id = self.client.create_agent(&body(principal)?).await?.id;
        let token =
            self.client.issue_token(&IssueToken { principal_id: Some(id), ..Default::default() }).await?;
        Self::with(&self.client, id, token.value.token)
    }
}

/// A request's body, written as it goes over the wire.
pub(super) fn body<T: DeserializeOwned>(json: Value) -> Result<T> {
    Ok(serde_json::from_value(json)?)
}
