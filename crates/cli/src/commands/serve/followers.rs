//! The options of `serve` that name other services.

use std::{ffi::OsStr, time::Duration};

use anyhow::Result;
use clap::{Arg, Command, builder::TypedValueParser, error::ErrorKind};
use govledger_ledger::Ledger;
use govledger_outbound::{
    Followers,
    webhooks::{Webhook, WebhookTypes},
    witness::RemoteWitness,
};

#[derive(clap::Args)]
pub(super) struct FollowerOptions {
    /// Send the feed there, as Standard Webhooks. Repeat it with another NAME for another receiver
    #[arg(long, value_name = "[NAME[@COMPANY_ID]=]URL", value_delimiter = ' ')]
    #[arg(env = "GOVLEDGER_WEBHOOK", hide_env_values = true, value_parser = WebhookParser)]
    webhook: Vec<Webhook>,
    /// Send that webhook only these types, such as `approval.*`, or with `ocsf.*` every event for a SIEM
    #[arg(long, value_name = "NAME=TYPE,...", value_delimiter = ' ', env = "GOVLEDGER_WEBHOOK_TYPES")]
    webhook_types: Vec<WebhookTypes>,
    /// Have this witness cosign checkpoints. Repeat it for another witness
    #[arg(long, value_name = "KEY@URL", value_delimiter = ' ', env = "GOVLEDGER_WITNESS")]
    witness: Vec<RemoteWitness>,
    /// How often a log that has not grown is cosigned again
    #[arg(long, value_name = "SECONDS", env = "GOVLEDGER_WITNESS_REFRESH", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    witness_refresh: u64,
}

/// Unlike clap's own, it does not repeat a wrong value: the URL may hold a secret.
#[derive(Clone)]
struct WebhookParser;

impl TypedValueParser for WebhookParser {
    type Value = Webhook;

    fn parse_ref(&self, command: &Command, _: Option<&Arg>, value: &OsStr) -> Result<Webhook, clap::Error> {
        let refuse =
            |cause| command.clone().error(ErrorKind::ValueValidation, format!("`--webhook`: {cause}"));
        value.to_string_lossy().parse::<Webhook>().map_err(refuse)
    }
}

impl FollowerOptions {
    pub(super) async fn start(&self, ledger: &Ledger) -> Result<Followers> {
        let mut webhooks = self.webhook.clone();
        Webhook::set_types(&mut webhooks, &self.webhook_types).map_err(crate::exit::usage)?;
        Followers::start(ledger, webhooks, self.witness.clone(), Duration::from_secs(self.witness_refresh))
            .await
    }
}
