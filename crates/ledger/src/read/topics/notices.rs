//! What people should be told of, for the operator's notices. The feed finds it, and state says whether it is still so.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use govledger_model::{
    Action, Approval, ApprovalId, ApprovalStatus, Currency, Decision, Fact, FeedItem, FeedType, PrincipalId,
    Seq, Status, SuspensionReason, Timestamp, Token, TokenKind, Transfer, TransferId, TransferStatus, limits,
};
use govledger_projections::{Principal, Record, State};
use govledger_store::EventFilter;

use crate::Result;
use crate::integrity::hash_chain::parse_event;
use crate::read::Reading;
use crate::read::views::{CHUNK_ROWS, resource};

/// A token that is minted for no longer than this is meant to end soon.
const SHORT_LIFE_SECONDS: u64 = 86_400;

/// Each active holder's last live token of each kind, with the time from which it is near its expiry.
type LastTokens<'a> = BTreeMap<(PrincipalId, TokenKind), (Timestamp, &'a Token)>;

/// What has come to need a person since some event, and still does. It holds no more than state does.
#[derive(Clone, Debug, Default)]
pub struct News {
    /// The event of the oldest of it.
    pub first: Option<Seq>,
    /// The approvals that wait.
    pub approvals: BTreeMap<ApprovalId, Arc<Approval>>,
    /// The models that are suspended.
    pub suspended: BTreeMap<SuspendedBy, BTreeSet<PrincipalId>>,
    /// The transfers that wait for their recipients.
    pub offers: BTreeMap<TransferId, Arc<Transfer>>,
    /// The agents that nobody has taken over.
    pub escalated: BTreeSet<PrincipalId>,
    /// Tokens near expiry, whose replacements have been revoked.
    pub tokens: Vec<Token>,
}

/// How far the feed has been read, and its items that were still news. A receiver can fail for weeks, and each retry
/// then reads only what is new.
#[derive(Default)]
pub struct FeedScan {
    after: Seq,
    through: Seq,
    /// The latest of each type, resource and reason.
    items: BTreeMap<(&'static str, uuid::Uuid, String), FeedItem>,
}

/// A reason for a suspension, with the emergency stop apart from other flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SuspendedBy {
    EmergencyStop,
    VacantOversight,
    Flag,
    VacantCustody,
}

/// The tokens that have come near their expiry since some time, and whose holders have no later one of their kind.
#[derive(Clone, Debug, Default)]
pub struct ExpiringTokens {
    pub tokens: Vec<Token>,
    /// When the last of them came near.
    pub latest: Option<Timestamp>,
    /// When the next one will.
    pub next: Option<Timestamp>,
}

impl Reading {
    /// The news after an event. `tokens_after` is the time that [`Self::expiring_tokens`] is asked from.
    pub async fn news(&self, after: Seq, tokens_after: Timestamp, scan: &mut FeedScan) -> Result<News> {
        self.require_log_reader()?;
        if !(scan.after..=scan.through).contains(&after) || scan.through > self.sequence() {
            *scan = FeedScan { after, through: after, ..FeedScan::default() };
        }
        let (state, mut last_id) = (self.state()?, FeedItem::id(scan.through, u64::MAX));
        let mut goes_on = scan.through < self.sequence();
        while goes_on {
            let rows = self.current()?.feed_rows(last_id, CHUNK_ROWS).await?;
            goes_on = rows.len() == CHUNK_ROWS;
            for row in rows {
                let item: FeedItem = resource(row)?;
                last_id = item.id;
                if News::default().add(&item, state, self.now).is_some() {
                    scan.items.insert(
                        (item.r#type.as_str(), item.resource.id, item.payload["reason_code"].to_string()),
                        item,
                    );
                }
            }
        }
        let mut news = News::default();
        (scan.after, scan.through) = (after, self.sequence());
        scan.items.retain(|_, item| item.sequence > after && news.add(item, state, self.now).is_some());
        news.first = scan.items.values().map(|item| item.sequence).min();
        for (seq, token) in self.tokens_left_by_revocation(after, tokens_after).await? {
            news.first = Some(news.first.map_or(seq, |first| first.min(seq)));
            news.tokens.push(token);
        }
        Ok(news)
    }

    /// The tokens that have come near their expiry after a time.
    pub fn expiring_tokens(&self, after: Timestamp) -> Result<ExpiringTokens> {
        self.require_log_reader()?;
        let mut expiring = ExpiringTokens::default();
        for (near_at, token) in self.last_tokens()?.into_values().filter(|(near_at, _)| *near_at > after) {
            if near_at <= self.now {
                expiring.tokens.push(token.clone());
                expiring.latest = expiring.latest.max(Some(near_at));
            } else {
                expiring.next = Some(expiring.next.map_or(near_at, |next| next.min(near_at)));
            }
        }
        Ok(expiring)
    }

    /// The amount that an open approval asks for, in the currency of its request, unless it is one of the arguments.
    pub async fn amount_asked(&self, approval: &Approval) -> Result<Option<(u64, Currency)>> {
        self.require_log_reader()?;
        let requested = approval.presentation.as_ref().and_then(|text| text.seq());
        let Some((amount, seq)) = approval.amount.zip(requested) else { return Ok(None) };
        let presentation = self.fill(approval.clone()).await?.presentation;
        if presentation.as_ref().and_then(|it| it.shown()).is_none_or(|it| it.amount_from_arguments) {
            return Ok(None);
        }
        Ok(self.currency_at(seq).await?.map(|currency| (amount, currency)))
    }

    fn last_tokens(&self) -> Result<LastTokens<'_>> {
        let (state, mut last) = (self.state()?, BTreeMap::<_, &Token>::new());
        for token in
            state.tokens.after(None).filter(|token| !token.invitation && self.now.is_before(token.expires_at))
        {
            let known = last.entry((token.principal_id, token.kind)).or_insert(token);
            if token.expires_at > known.expires_at {
                *known = token;
            }
        }
        last.retain(|(holder, kind), _| *kind == TokenKind::Api || !state.has_passkey(*holder));
        last.retain(|(holder, _), _| state.agents.get(*holder).is_some_and(Principal::is_active));
        Ok(last.into_iter().filter_map(|(key, token)| Some((key, (near_expiry_at(token)?, token)))).collect())
    }

    /// The tokens that were passed over until `near_by` for a later one, which an event after `after` has revoked.
    async fn tokens_left_by_revocation(&self, after: Seq, near_by: Timestamp) -> Result<Vec<(Seq, Token)>> {
        let (action, decision) = (Some(Action::TokenRevoke), Some(Decision::Allow));
        let mut filter =
            EventFilter { action, decision, after, through: self.sequence(), ..EventFilter::default() };
        let mut lines = self.reader().find(self.company_id().0, &filter, limits::PAGE_ITEMS).await?;
        let mut near = if lines.is_empty() { BTreeMap::new() } else { self.last_tokens()? };
        near.retain(|_, (near_at, _)| *near_at <= near_by);
        let mut left = Vec::new();
        while let Some(last) = lines.last().filter(|_| !near.is_empty()) {
            filter.after = last.seq;
            for line in &lines {
                let event = parse_event(line.seq, &line.body)?;
                if matches!(&event.fact, Fact::TokenRevoke(ended) if !ended.no_change)
                    && let Some(Record::Token(revoked)) = self.work(event.subject_as()).await?
                    && let key = (revoked.principal_id, revoked.kind)
                    && near.get(&key).is_some_and(|(_, last)| last.expires_at < revoked.expires_at)
                {
                    left.extend(near.remove(&key).map(|(_, last)| (line.seq, last.clone())));
                }
            }
            lines = self.reader().find(self.company_id().0, &filter, limits::PAGE_ITEMS).await?;
        }
        Ok(left)
    }
}

/// Not before half of its life has passed, since whoever has just minted it knows when it ends.
fn near_expiry_at(token: &Token) -> Option<Timestamp> {
    let life_seconds = token.expires_at.seconds().saturating_sub(token.created_at.seconds());
    let quiet_seconds = life_seconds.saturating_sub(limits::TOKEN_WARNING_SECONDS).max(life_seconds / 2);
    (life_seconds > SHORT_LIFE_SECONDS).then(|| token.created_at.plus_seconds(quiet_seconds))
}

impl News {
    /// Adds what an item tells of. None if that needs nobody, or no longer does.
    fn add(&mut self, item: &FeedItem, state: &State, now: Timestamp) -> Option<()> {
        let present = |id| state.agents.get(id).filter(|agent| agent.status != Status::Deleted);
        match item.r#type {
            FeedType::ApprovalRequested => {
                let approval = state.approvals.get(item.resource.id.into())?;
                (approval.status_at(now) == ApprovalStatus::Pending)
                    .then(|| _ = self.approvals.insert(approval.id, Arc::clone(approval)))
            }
            FeedType::AgentSuspended => {
                let model = present(item.resource.id.into())?;
                let reason =
                    state.suspension_reasons(model).find(|it| item.payload["reason_code"] == it.as_str());
                let by = match reason? {
                    SuspensionReason::Flagged if model.has_flag_of_stop() => SuspendedBy::EmergencyStop,
                    SuspensionReason::Flagged => SuspendedBy::Flag,
                    SuspensionReason::OversightVacant => SuspendedBy::VacantOversight,
                    SuspensionReason::CustodyVacant => SuspendedBy::VacantCustody,
                };
                self.suspended.entry(by).or_default().insert(model.id);
                Some(())
            }
            FeedType::TransferRequested => {
                let offer = state.ownership.transfer(item.resource.id.into())?;
                (offer.status == TransferStatus::Pending)
                    .then(|| _ = self.offers.insert(offer.id, Arc::clone(offer)))
            }
            FeedType::TransferEscalated => {
                let parties = item.parties();
                let agent = present(parties.agent_id?)?;
                let owner = state.agents.get(agent.owner_id?)?;
                let is_as_it_was = !owner.is_active() || parties.from_owner_id == Some(owner.id);
                (is_as_it_was && state.ownership.transfer_of(agent.id).is_none())
                    .then(|| _ = self.escalated.insert(agent.id))
            }
            FeedType::AgentUpdated
            | FeedType::AgentResumed
            | FeedType::UserUpdated
            | FeedType::GrantChanged
            | FeedType::GroupChanged
            | FeedType::SpaceUpdated
            | FeedType::ChannelUpdated
            | FeedType::AccessChanged
            | FeedType::TransferResolved
            | FeedType::ApprovalDecided
            | FeedType::ApprovalPartlyApproved
            | FeedType::ApprovalEnded => None,
        }
    }
}
