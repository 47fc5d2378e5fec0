//! The name that the operator gives a receiver, the companies whose logs go there, and its place in each.

use anyhow::{Result, anyhow, ensure};
use govledger_ledger::Ledger;
use govledger_model::CompanyId;

use crate::lag::{Place, Places};

const NAME_CHARS: usize = 64;

/// Written `NAME[@COMPANY_ID]`.
#[derive(Clone)]
pub(crate) struct Subscription {
    /// What receives, such as `webhook`.
    kind: &'static str,
    pub(crate) name: String,
    /// Absent for every company.
    pub(crate) company: Option<CompanyId>,
}

impl Subscription {
    /// No error repeats the text, which may be a part of a mistyped URL.
    pub(crate) fn parse(kind: &'static str, text: &str) -> Result<Self> {
        let (name, company) = text.split_once('@').map_or((text, None), |(name, id)| (name, Some(id)));
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte);
        let is_name = (1..=NAME_CHARS).contains(&name.len()) && name.bytes().all(is_plain);
        ensure!(is_name, "a {kind}'s name is 1 to {NAME_CHARS} of a-z, 0-9, `-` and `_`");
        let company =
            company.map(str::parse).transpose().map_err(|_| anyhow!("expected a company's id after `@`"))?;
        Ok(Self { kind, name: name.to_owned(), company })
    }

    pub(crate) fn follows(&self, company: CompanyId) -> bool {
        self.company.is_none_or(|only| only == company)
    }

    /// The name of its cursors.
    pub(crate) fn cursor(&self) -> String {
        let company = self.company.map(|company| format!("@{company}")).unwrap_or_default();
        format!("{} {}{company}", self.kind, self.name)
    }

    pub(crate) fn places(&self, ledger: &Ledger) -> impl Places + use<> {
        Cursors { ledger: ledger.clone(), subscription: self.clone() }
    }
}

/// A receiver's cursors, as its lag is measured by.
struct Cursors {
    ledger: Ledger,
    subscription: Subscription,
}

impl Places for Cursors {
    fn follows(&self, company: CompanyId) -> bool {
        self.subscription.follows(company)
    }

    async fn place(&self, company: CompanyId) -> Result<Place> {
        let seq = self.ledger.cursors(&self.subscription.cursor()).peek(company).await?;
        Ok(Place { seq, cosigned_at: None })
    }
}
