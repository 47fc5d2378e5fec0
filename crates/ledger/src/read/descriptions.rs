//! Fetches all that it takes to put events into words: their texts, the earlier events that they refer to, and names.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use govledger_describe::{Description, Directory, Entry, Lookup, Reference, is_referred_to, rules_set_by};
use govledger_model::{
    Action, Currency, Decision, Digest, Event, Fact, PolicyRule, PrincipalId, RuleId, Seq,
};
use govledger_projections::Record;
use govledger_store::{EventFilter, Line, Parts};
use uuid::Uuid;

use crate::integrity::hash_chain::{check_text, parse_event};
use crate::read::Reading;
use crate::{Error, Result};

/// Texts can be large, so events are described so many at a time.
const CHUNK_EVENTS: usize = 32;
/// More than a request with all its decisions and its use.
const EARLIER_EVENTS: usize = 100;
/// A removed rule is looked for among so many changes of the policy, newest first.
const POLICY_EVENTS: usize = 256;

/// What to do about a stored text that is not the one which its event names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnChangedText {
    Fail,
    /// The receipt of a damaged event is the one most worth verifying, so it must still open.
    Omit,
}

/// Notes what descriptions look up, and knows none of it.
#[derive(Default)]
struct Wanted {
    names: RefCell<BTreeSet<Uuid>>,
    rules: RefCell<BTreeSet<RuleId>>,
    currencies: RefCell<BTreeSet<Seq>>,
    tokens: RefCell<BTreeSet<Uuid>>,
}

impl Lookup for Wanted {
    fn name(&self, id: Uuid) -> Option<&str> {
        self.names.borrow_mut().insert(id);
        None
    }

    fn rule(&self, id: RuleId) -> Option<&PolicyRule> {
        self.rules.borrow_mut().insert(id);
        None
    }

    fn currency(&self, seq: Seq) -> Option<&Currency> {
        self.currencies.borrow_mut().insert(seq);
        None
    }

    fn minter(&self, token: Uuid) -> Option<PrincipalId> {
        self.tokens.borrow_mut().insert(token);
        None
    }
}

impl Reading {
    /// What `make` gives for each line, in order. It stops after fewer once their texts fill a page.
    pub(super) async fn describe<T>(
        &self,
        lines: &[Line],
        on_changed_text: OnChangedText,
        sees_earlier: impl Fn(&Entry, &Entry) -> bool,
        make: impl Fn(Description<'_>) -> T,
    ) -> Result<Vec<T>> {
        let (mut made, mut text_bytes, mut directory) = (Vec::new(), 0, Directory::default());
        let (mut has_old_rules, _turn) = (false, self.turn_to_read().await?);
        for lines in lines.chunks(CHUNK_EVENTS) {
            let entries = self.entries(lines, on_changed_text).await?;
            let found = self.earlier(&entries, on_changed_text).await?;
            let earlier = |entry: &Entry| {
                let all = entry.reference().and_then(|it| found.get(&it)).map_or(&[][..], Vec::as_slice);
                let before = &all[..all.partition_point(|it| it.event.seq < entry.event.seq)];
                if before.first().is_some_and(|origin| sees_earlier(entry, origin)) { before } else { &[] }
            };
            let wanted = Wanted::default();
            for entry in &entries {
                make(Description { entry, earlier: earlier(entry), lookup: &wanted });
            }
            let shown = entries.iter().filter_map(|entry| self.agent_shown_with(entry, earlier(entry)));
            match self.agents_names(&Vec::from_iter(shown)).await {
                Err(Error::Damaged(_)) => {}
                names => directory.names.extend(names?),
            }
            self.look_up(wanted, &mut directory, &mut has_old_rules).await?;
            for entry in &entries {
                let description = Description { entry, earlier: earlier(entry), lookup: &directory };
                text_bytes += description
                    .earlier
                    .iter()
                    .chain([entry])
                    .flat_map(|it| &it.record)
                    .map(Vec::len)
                    .sum::<usize>();
                made.push(make(description));
                if text_bytes > govledger_model::limits::PAGE_BYTES {
                    return Ok(made);
                }
            }
        }
        Ok(made)
    }

    /// The agent whose request or offer the caller answered with this event. They were shown its name then.
    #[expect(
        clippy::wildcard_enum_match_arm,
        reason = "no other event is an answer to an agent that may be hidden"
    )]
    fn agent_shown_with(&self, entry: &Entry, earlier: &[Entry]) -> Option<PrincipalId> {
        let agent = match &entry.event.fact {
            Fact::ApprovalDecide(_) => earlier.first()?.event.actor.id?,
            Fact::TransferReject(ended) => ended.agent_id,
            _ => return None,
        };
        (entry.event.actor.id == Some(self.caller().ok()?.id()?)).then_some(agent)
    }

    /// The company's currency at an event.
    pub(super) async fn currency_at(&self, seq: Seq) -> Result<Option<Currency>> {
        let (wanted, mut directory) = (Wanted::default(), Directory::default());
        wanted.currency(seq);
        self.look_up(wanted, &mut directory, &mut false).await?;
        Ok(directory.currency(seq).cloned())
    }

    /// The lines with their texts. An erased one is left out, even if the store has it back.
    async fn entries(&self, lines: &[Line], on_changed_text: OnChangedText) -> Result<Vec<Entry>> {
        let events =
            lines.iter().map(|line| parse_event(line.seq, &line.body)).collect::<Result<Vec<_>, _>>()?;
        let is_kept =
            |event: &&Event| event.text.is_some() && !self.state().is_ok_and(|it| it.is_erased(event.seq));
        let sequences =
            Vec::from_iter(BTreeSet::from_iter(events.iter().filter(is_kept).map(|event| event.seq)));
        let mut records = HashMap::new();
        let keep = |line: Line| records.extend(line.text.map(|text| (line.seq, text)));
        self.reader().visit(self.company_id().0, &sequences, Parts::Text, keep).await?;
        let entry = |(line, event): (&Line, Event)| {
            let mut record = records.remove(&line.seq);
            match check_text(line.seq, event.text, record.as_deref()) {
                Err(_) if on_changed_text == OnChangedText::Omit => record = None,
                checked => checked?,
            }
            Ok(Entry::new(event, Digest(line.hash.as_slice().try_into().unwrap_or_default()), record)?)
        };
        lines.iter().zip(events).map(entry).collect()
    }

    /// The events that these refer to. A damaged one is left out, and a description then says less.
    async fn earlier(
        &self,
        entries: &[Entry],
        on_changed_text: OnChangedText,
    ) -> Result<HashMap<Reference, Vec<Entry>>> {
        let (company, mut found) = (self.company_id().0, HashMap::new());
        for reference in entries.iter().filter_map(Entry::reference) {
            if found.contains_key(&reference) {
                continue;
            }
            let mut lines = Vec::new();
            match reference {
                Reference::Event(seq) => {
                    self.reader().visit(company, &[seq], Parts::Body, |it| lines.push(it)).await?
                }
                Reference::Subject(id) => {
                    let filter = EventFilter {
                        changed_id: Some(id),
                        through: self.last_shown(),
                        ..EventFilter::default()
                    };
                    lines = self.reader().find(company, &filter, EARLIER_EVENTS).await?;
                }
            }
            let is_named = matches!(reference, Reference::Event(_));
            lines.retain(|line| {
                parse_event(line.seq, &line.body).is_ok_and(|it| is_named || is_referred_to(&it))
            });
            found.insert(reference, self.entries(&lines, on_changed_text).await?);
        }
        Ok(found)
    }

    /// Adds what is wanted to the directory. A damaged company has only what its events say.
    async fn look_up(
        &self,
        wanted: Wanted,
        directory: &mut Directory,
        has_old_rules: &mut bool,
    ) -> Result<()> {
        let (mut names, rules) = (wanted.names.into_inner(), wanted.rules.into_inner());
        let (currencies, tokens) = (wanted.currencies.into_inner(), wanted.tokens.into_inner());
        let Ok(state) = self.state() else { return Ok(()) };
        names.retain(|id| !directory.names.contains_key(id));
        match self.names(&Vec::from_iter(names)).await {
            Err(Error::Damaged(_)) => {}
            names => directory.names.extend(names?),
        }
        for id in Vec::from_iter(tokens.into_iter().filter(|id| !directory.minters.contains_key(id))) {
            match self.work(id).await {
                Ok(Some(Record::Token(token))) => {
                    directory.minters.extend(token.original_minter_id.map(|it| (id, it)))
                }
                Ok(_) | Err(Error::Damaged(_)) => {}
                Err(error) => return Err(error),
            }
        }

        directory
            .rules
            .extend(rules.iter().filter_map(|id| Some((*id, (**state.policy.rules.get(*id)?).clone()))));
        if rules.iter().any(|id| !directory.rules.contains_key(id)) && !std::mem::replace(has_old_rules, true)
        {
            for event in self.latest(Action::PolicySet, POLICY_EVENTS).await? {
                for (id, rule) in rules_set_by(&event) {
                    directory.rules.entry(id).or_insert_with(|| rule.clone());
                }
            }
        }
        if !currencies.is_empty() && directory.currencies.is_empty() {
            let mut settings = Directory::default();
            self.latest(Action::SettingsUpdate, usize::MAX)
                .await?
                .iter()
                .for_each(|event| settings.observe(event));
            directory.currencies = settings.currencies;
        }
        Ok(())
    }

    /// The latest events of an action, newest first, and then the company's founding.
    async fn latest(&self, action: Action, most: usize) -> Result<Vec<Event>> {
        let (company, through) = (self.company_id().0, self.last_shown());
        let (action, decision) = (Some(action), Some(Decision::Allow));
        let filter = EventFilter { action, decision, through, descending: true, ..EventFilter::default() };
        let mut lines = self.reader().find(company, &filter, most).await?;
        self.reader().visit(company, &[1], Parts::Body, |line| lines.push(line)).await?;
        Ok(lines.iter().filter_map(|line| parse_event(line.seq, &line.body).ok()).collect())
    }
}
