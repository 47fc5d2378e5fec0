//! The feed, or every event as OCSF, as Standard Webhooks 1.0: per company in order, and at least once.

mod courier;
mod secrets;
mod types;

use std::{str::FromStr, sync::Arc};

use anyhow::{Context, Result, ensure};
use govledger_ledger::Ledger;
use govledger_model::CompanyId;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub use self::types::WebhookTypes;
use self::{courier::Courier, secrets::Secrets, types::Types};
use crate::{
    following::follow,
    lag::{Place, Places},
    peer::Peer,
};

const NAME_CHARS: usize = 64;

/// Where to send the feed, written `[NAME[@COMPANY_ID]=]URL`.
///
/// The secret and the cursor belong to the name, so the URL can change and nothing is lost or repeated.
#[derive(Clone)]
pub struct Webhook {
    name: String,
    /// Absent for every company.
    company: Option<CompanyId>,
    receiver: Peer,
    types: Types,
}

impl FromStr for Webhook {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (label, url) =
            text.split_once('=').filter(|(label, _)| !label.contains(':')).unwrap_or(("default", text));
        let (name, company) = label.split_once('@').map_or((label, None), |(name, id)| (name, Some(id)));
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte);
        let is_name = (1..=NAME_CHARS).contains(&name.len()) && name.bytes().all(is_plain);
        ensure!(is_name, "a webhook's name is 1 to {NAME_CHARS} of a-z, 0-9, `-` and `_`");
        let company = company
            .map(str::parse)
            .transpose()
            .map_err(|_| anyhow::anyhow!("expected a company's id after `@`"))?;
        Ok(Self { name: name.to_owned(), company, receiver: url.parse()?, types: Types::default() })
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

/// A webhook's cursors, as its lag is measured by.
pub(crate) struct Cursors {
    ledger: Ledger,
    name: String,
    only: Option<CompanyId>,
}

impl Places for Cursors {
    fn follows(&self, company: CompanyId) -> bool {
        self.only.is_none_or(|only| only == company)
    }

    async fn place(&self, company: CompanyId) -> Result<Place> {
        Ok(Place { seq: self.ledger.cursors(&self.name).peek(company).await?, cosigned_at: None })
    }
}

impl Webhook {
    /// Gives these webhooks the types that name them. Any other takes the whole feed.
    pub fn set_types(webhooks: &mut [Self], wanted: &[WebhookTypes]) -> Result<()> {
        for (index, WebhookTypes { name, types }) in wanted.iter().enumerate() {
            ensure!(
                wanted[..index].iter().all(|it| it.name != *name),
                "the types of `{name}` are given twice: list them with commas"
            );
            let webhook = webhooks.iter_mut().find(|webhook| webhook.name == *name);
            webhook
                .with_context(|| format!("there are types for `{name}`, and no webhook of that name"))?
                .types = types.clone();
        }
        Ok(())
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn cursors(&self, ledger: &Ledger) -> Cursors {
        let company = self.company.map(|company| format!("@{company}")).unwrap_or_default();
        Cursors {
            ledger: ledger.clone(),
            name: format!("webhook {}{company}", self.name),
            only: self.company,
        }
    }

    /// Opens the secret and the cursors, and gives the work of delivering.
    pub(crate) async fn open(self, ledger: Ledger) -> Result<impl Future<Output = ()>> {
        let cursor = self.cursors(&ledger).name;
        let Self { name, company: only, receiver, types } = self;
        let (secrets, path) = Secrets::open(&ledger, &name, only).await?;
        let is_wanted = move |company| only.is_none_or(|only| only == company);
        ledger.cursors(&cursor).open(is_wanted).await?;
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
        let couriers =
            follow(ledger, move |company| is_wanted(company).then(|| Courier::new(&endpoint, company)));
        let deliveries = async move {
            gone.run_until_cancelled(couriers).await;
            tracing::error!(
                "the receiver answered 410 Gone, so nothing more is sent until the server restarts"
            );
        };
        Ok(deliveries.instrument(tracing::warn_span!("webhook", name)))
    }
}
