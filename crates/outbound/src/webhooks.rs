//! The feed, or every event as OCSF, as Standard Webhooks 1.0: per company in order, and at least once.

mod courier;
mod secrets;
mod types;

use std::{str::FromStr, sync::Arc};

use anyhow::{Context, Result, ensure};
use govledger_ledger::Ledger;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub use self::types::WebhookTypes;
use self::{courier::Courier, secrets::Secrets, types::Types};
use crate::{following::follow, peer::Peer, subscription::Subscription};

/// Where to send the feed, written `[NAME[@COMPANY_ID]=]URL`.
///
/// The secret and the cursor belong to the name, so the URL can change and nothing is lost or repeated.
#[derive(Clone)]
pub struct Webhook {
    pub(crate) subscription: Subscription,
    receiver: Peer,
    types: Types,
}

impl FromStr for Webhook {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (label, url) =
            text.split_once('=').filter(|(label, _)| !label.contains(':')).unwrap_or(("default", text));
        let subscription = Subscription::parse("webhook", label)?;
        Ok(Self { subscription, receiver: url.parse()?, types: Types::default() })
    }
}

/// A webhook that is ready to send.
struct Endpoint {
    ledger: Ledger,
    receiver: Peer,
    types: Types,
    secrets: Secrets,
    cursor: String,
    /// The receiver has answered 410.
    gone: CancellationToken,
}

impl Webhook {
    /// Gives these webhooks the types that name them. Any other takes the whole feed.
    pub fn set_types(webhooks: &mut [Self], wanted: &[WebhookTypes]) -> Result<()> {
        for (index, WebhookTypes { name, types }) in wanted.iter().enumerate() {
            ensure!(
                wanted[..index].iter().all(|it| it.name != *name),
                "the types of `{name}` are given twice: list them with commas"
            );
            let webhook = webhooks.iter_mut().find(|webhook| webhook.subscription.name == *name);
            webhook
                .with_context(|| format!("there are types for `{name}`, and no webhook of that name"))?
                .types = types.clone();
        }
        Ok(())
    }

    /// Opens the secret and the cursors, and gives the work of delivering.
    pub(crate) async fn open(self, ledger: Ledger) -> Result<impl Future<Output = ()>> {
        let Self { subscription, receiver, types } = self;
        let (name, cursor) = (subscription.name.clone(), subscription.cursor());
        let (secrets, path) = Secrets::open(&ledger, &name, subscription.company).await?;
        ledger.cursors(&cursor).open(|company| subscription.follows(company)).await?;
        tracing::info!("webhook `{name}` goes to {receiver}; its secret is in {}", path.display());

        let gone = CancellationToken::new();
        let endpoint = Arc::new(Endpoint {
            ledger: ledger.clone(),
            receiver,
            types,
            secrets,
            cursor,
            gone: gone.clone(),
        });
        let couriers = follow(ledger, move |company| {
            subscription.follows(company).then(|| Courier::new(&endpoint, company))
        });
        let deliveries = async move {
            gone.run_until_cancelled(couriers).await;
            tracing::error!(
                "the receiver answered 410 Gone, so nothing more is sent until the server restarts"
            );
        };
        Ok(deliveries.instrument(tracing::warn_span!("webhook", name)))
    }
}
