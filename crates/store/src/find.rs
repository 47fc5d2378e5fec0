//! Finds events by what they say, through the index.

use govledger_log::Hash;
use govledger_model::{Action, Decision, Event, EventOutcome, Family};
use uuid::Uuid;

use crate::index::{Search, Source, Term, is_change};
use crate::log_table::LogTable;
use crate::packing::Packer;
use crate::{Line, Parts, Reader, Result};

/// Candidates are read at least so many at a time.
pub(crate) const LEAST_CANDIDATES: usize = 16;

/// Which events to find. Every member that is present must match.
#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    /// Only sequences above this one.
    pub after: u64,
    /// Only sequences up to this one.
    pub through: u64,
    /// Newest first.
    pub descending: bool,
    /// The event's id.
    pub id: Option<Uuid>,
    /// Its action.
    pub action: Option<Action>,
    /// Its decision.
    pub decision: Option<Decision>,
    /// Its outcome.
    pub outcome: Option<EventOutcome>,
    /// Its receipt's family.
    pub family: Option<Family>,
    /// The principal who acted.
    pub actor_id: Option<Uuid>,
    /// The thing acted on.
    pub subject_id: Option<Uuid>,
    /// The thing that it changed. Refusals, run events, costs and deliveries for review only name theirs.
    pub changed_id: Option<Uuid>,
    /// Its command.
    pub correlation_id: Option<Uuid>,
}

impl EventFilter {
    fn sources(&self) -> Vec<Source<'static>> {
        let sources = [
            self.id.map(|id| Term::Id(id).into()),
            self.correlation_id.map(|id| Term::Correlation(id).into()),
            self.changed_id.map(|id| Term::Changed(id).into()),
            self.subject_id.map(|id| Source::AnyOf(vec![Term::Changed(id), Term::Named(id)])),
            self.actor_id.map(|id| Term::Actor(id).into()),
            self.action
                .or(self.outcome.and_then(EventOutcome::action))
                .map(|action| Term::Action(action.as_str()).into()),
            self.family.map(|family| Term::Family(family.as_str()).into()),
            self.decision.map(|decision| Term::Decision(decision.as_str()).into()),
            // Rules version 1 recorded counted refusals as allowed.
            self.outcome.filter(|it| matches!(it, EventOutcome::Paused | EventOutcome::Refused)).map(|_| {
                Source::AnyOf(vec![
                    Term::Decision(Decision::Deny.as_str()),
                    Term::Action(Action::RefusalAggregate.as_str()),
                ])
            }),
            self.outcome
                .filter(|it| *it == EventOutcome::Allowed)
                .map(|_| Term::Decision(Decision::Allow.as_str()).into()),
        ];
        sources.into_iter().flatten().collect()
    }

    /// Whether a candidate is one. A damaged event cannot say, and must not drop out of sight.
    fn takes(&self, line: &Line) -> bool {
        let Ok(event) = Event::parse(&line.body) else { return true };
        let matches = self.id.is_none_or(|id| id == event.id.0)
            && self.correlation_id.is_none_or(|id| id == event.correlation_id.0)
            && self.changed_id.is_none_or(|id| Some(id) == event.subject && is_change(&event))
            && self.subject_id.is_none_or(|id| Some(id) == event.subject)
            && self.actor_id.is_none_or(|id| Some(id.into()) == event.actor.id)
            && self.action.is_none_or(|action| action == event.action())
            && self.outcome.is_none_or(|outcome| event.has_outcome(outcome))
            && self.family.is_none_or(|family| family == event.family())
            && self.decision.is_none_or(|decision| decision == event.decision());
        matches || event.seq != line.seq || line.hash != Hash::leaf(&line.body).0
    }
}

impl Reader {
    /// The hashes and bodies of the first `limit` events that match.
    pub async fn find(&self, company: Uuid, filter: &EventFilter, limit: usize) -> Result<Vec<Line>> {
        let (sources, mut lines) = (filter.sources(), Vec::new());
        if sources.is_empty() {
            let (events, packer) = (LogTable::events(self.dialect), Packer::new(company));
            let query = events.range(&events.select("hash, body"), company, filter.after, filter.through);
            let query = query.then(&events.order_by(filter.descending)).limit(limit);
            return self.all(query, |row| Ok(Line::read(row)?.unpacked(&packer))).await;
        }
        let mut search =
            Search::new(self, company, &sources, (filter.after, filter.through), filter.descending);
        'search: while let Some(mut candidates) = search.next().await? {
            for some in candidates.chunks_mut(limit.max(LEAST_CANDIDATES)) {
                some.sort_unstable();
                self.visit(company, some, Parts::Body, |line| {
                    lines.extend(filter.takes(&line).then_some(line))
                })
                .await?;
                if lines.len() >= limit {
                    break 'search;
                }
            }
        }
        lines.sort_unstable_by_key(|line| if filter.descending { u64::MAX - line.seq } else { line.seq });
        lines.truncate(limit);
        Ok(lines)
    }

    /// How many events with `after < seq <= through` have this action, by the index alone. That is exact only for a
    /// single term: a search for several gives candidates.
    pub async fn count_of_action(
        &self,
        company: Uuid,
        action: Action,
        after: u64,
        through: u64,
    ) -> Result<u64> {
        let sources = [Term::Action(action.as_str()).into()];
        let (mut search, mut count) = (Search::new(self, company, &sources, (after, through), false), 0);
        while let Some(found) = search.next().await? {
            count += found.len() as u64;
        }
        Ok(count)
    }
}
