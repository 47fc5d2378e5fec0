//! The news in words: a line for each kind, however many there are of it.
//!
//! Of users' text it reads only names. An event's own sentence would not do, since that has resources and reasons.

use std::collections::BTreeSet;

use anyhow::Result;
use govledger_describe::{
    Directory,
    quantities::{LISTED_ITEMS, count, listed, moment, money},
    tool,
};
use govledger_ledger::{News, Reading, SuspendedBy};
use govledger_model::{PrincipalId, Token, TokenKind};

use super::formats::{Format, Line};

pub(super) struct Sentences<'a> {
    pub(super) reading: &'a Reading,
    pub(super) format: Format,
    pub(super) console: Option<&'a str>,
}

impl Sentences<'_> {
    /// The most urgent comes first, after the company's name.
    pub(super) async fn of(&self, news: &News) -> Result<Vec<Line>> {
        let mut lines = Vec::from_iter(self.approvals(news).await?);
        for (by, models) in &news.suspended {
            lines.push(self.suspensions(*by, models).await?);
        }
        lines.extend(self.offers(news).await?);
        lines.extend(self.escalations(&news.escalated).await?);
        lines.extend(self.tokens(&news.tokens).await?);
        if let Some(first) = lines.first_mut() {
            let company = self.names([self.reading.company_id().0.into()]).await?;
            first.sentence = format!("{company}: {}", first.sentence);
        }
        Ok(lines)
    }

    async fn approvals(&self, News { approvals, .. }: &News) -> Result<Option<Line>> {
        let Some(first) = approvals.values().next() else { return Ok(None) };
        let who = self.names(BTreeSet::from_iter(approvals.values().map(|it| it.requested_by))).await?;
        Ok(Some(if approvals.len() == 1 {
            let (what, amount) =
                (self.format.quote(tool(&first.action_type)), self.reading.amount_asked(first).await?);
            let amount = amount.map(|(amount, currency)| format!(", for {}", money(amount, &currency)));
            let sentence = format!("{who} waits for approval of {what}{}.", amount.unwrap_or_default());
            self.line(sentence, &format!("/approvals/{}", first.id))
        } else {
            let requests = count(approvals.len(), "request");
            self.line(format!("{requests} wait for approval, from {who}."), "/approvals")
        }))
    }

    async fn suspensions(&self, by: SuspendedBy, models: &BTreeSet<PrincipalId>) -> Result<Line> {
        let (who, is_one) = (self.names(models.iter().copied()).await?, models.len() == 1);
        let why = match by {
            SuspendedBy::EmergencyStop => "by an emergency stop",
            SuspendedBy::VacantOversight => "because the company has no active owner",
            SuspendedBy::Flag if is_one => "by a flag",
            SuspendedBy::Flag => "by flags",
            SuspendedBy::VacantCustody if is_one => "because nobody answers for it",
            SuspendedBy::VacantCustody => "because nobody answers for them",
        };
        let sentence = if is_one {
            format!("{who} is suspended {why}.")
        } else {
            format!("{} are suspended {why}: {who}.", count(models.len(), "agent"))
        };
        Ok(self.line(sentence, &page_of(models)))
    }

    async fn offers(&self, News { offers, .. }: &News) -> Result<Option<Line>> {
        let Some(first) = offers.values().next() else { return Ok(None) };
        let to = self.names(BTreeSet::from_iter(offers.values().map(|it| it.to_owner_id))).await?;
        Ok(Some(if offers.len() == 1 {
            let sentence = format!(
                "The handover of {} waits for {to} to accept it.",
                self.names([first.agent_id]).await?
            );
            self.line(sentence, &format!("/agents/{}", first.agent_id))
        } else {
            // The overview lists the offers to whoever opens it.
            self.line(format!("{} wait for {to} to accept them.", count(offers.len(), "handover")), "")
        }))
    }

    async fn escalations(&self, agents: &BTreeSet<PrincipalId>) -> Result<Option<Line>> {
        if agents.is_empty() {
            return Ok(None);
        }
        let who = self.names(agents.iter().copied()).await?;
        Ok(Some(self.line(format!("Nobody has accepted a handover of {who}."), &page_of(agents))))
    }

    async fn tokens(&self, tokens: &[Token]) -> Result<Option<Line>> {
        let Some(first) = tokens.iter().min_by_key(|token| token.expires_at) else { return Ok(None) };
        let who = self.names(BTreeSet::from_iter(tokens.iter().map(|it| it.principal_id))).await?;
        let when = moment(first.expires_at);
        Ok(Some(if tokens.len() == 1 {
            // A person may hold an api token too, and the console then redirects to their page.
            let folder = if first.kind == TokenKind::Interactive { "people" } else { "agents" };
            let sentence = format!("The last {} token of {who} expires on {when}.", first.kind);
            self.line(sentence, &format!("/{folder}/{}", first.principal_id))
        } else {
            let tokens = count(tokens.len(), "token");
            self.line(format!("{tokens} expire soon, the first on {when}: those of {who}."), "")
        }))
    }

    /// The first few by name, and a count of the rest.
    async fn names(&self, ids: impl IntoIterator<Item = PrincipalId>) -> Result<String> {
        let (ids, mut directory) = (Vec::from_iter(ids.into_iter().map(|id| id.0)), Directory::default());
        directory.names.extend(self.reading.names(&ids[..ids.len().min(LISTED_ITEMS)]).await?);
        Ok(listed(ids.into_iter().map(|id| self.format.quote(&directory.label(id)))))
    }

    fn line(&self, sentence: String, page: &str) -> Line {
        Line { sentence, link: self.console.map(|console| format!("{console}{page}")) }
    }
}

fn page_of(agents: &BTreeSet<PrincipalId>) -> String {
    agents.first().filter(|_| agents.len() == 1).map_or("/agents".to_owned(), |id| format!("/agents/{id}"))
}
