//! The options of `serve` that name other services.

use std::{ffi::OsStr, str::FromStr, time::Duration};

use anyhow::Result;
use clap::{Arg, Command, builder::TypedValueParser, error::ErrorKind};
use govledger_ledger::Ledger;
use govledger_outbound::{
    Followers,
    notices::{NoticeReceiver, Notices},
    webhooks::{Webhook, WebhookTypes},
    witness::RemoteWitness,
};

#[derive(clap::Args)]
pub(super) struct FollowerOptions {
    /// Send the feed there, as Standard Webhooks. Repeat it with another NAME for another receiver
    #[arg(long, value_name = "[NAME[@COMPANY_ID]=]URL", value_delimiter = ' ')]
    #[arg(env = "GOVLEDGER_WEBHOOK", hide_env_values = true, value_parser = SecretParser(Webhook::from_str))]
    webhook: Vec<Webhook>,
    /// Send that webhook only these types, such as `approval.*`, or with `ocsf.*` every event for a SIEM
    #[arg(long, value_name = "NAME=TYPE,...", value_delimiter = ' ', env = "GOVLEDGER_WEBHOOK_TYPES")]
    webhook_types: Vec<WebhookTypes>,
    /// Tell people of approvals, suspensions, handovers and expiring tokens. FORMAT is `slack`, also for Mattermost, or
    /// `ntfy`. Repeat it for another receiver
    #[arg(long, value_name = "FORMAT[-NAME][@COMPANY_ID]=URL", value_delimiter = ' ')]
    #[arg(env = "GOVLEDGER_NOTIFY", hide_env_values = true, value_parser = SecretParser(NoticeReceiver::from_str))]
    notify: Vec<NoticeReceiver>,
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
struct SecretParser<T>(fn(&str) -> Result<T>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for SecretParser<T> {
    type Value = T;

    fn parse_ref(&self, command: &Command, option: Option<&Arg>, value: &OsStr) -> Result<T, clap::Error> {
        let option = option.and_then(Arg::get_long).unwrap_or_default();
        let refuse =
            |cause| command.clone().error(ErrorKind::ValueValidation, format!("`--{option}`: {cause}"));
        self.0(&value.to_string_lossy()).map_err(refuse)
    }
}

impl FollowerOptions {
    pub(super) async fn start(&self, ledger: &Ledger, base_url: Option<&str>) -> Result<Followers> {
        let mut webhooks = self.webhook.clone();
        Webhook::set_types(&mut webhooks, &self.webhook_types).map_err(crate::exit::usage)?;
        let notices = Notices::new(self.notify.clone(), base_url)
            .map_err(|error| crate::exit::usage(format_args!("{error:#}")))?;
        let refresh = Duration::from_secs(self.witness_refresh);
        Followers::start(ledger, webhooks, notices, self.witness.clone(), refresh).await
    }
}
