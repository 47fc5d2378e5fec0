//! The index of events against a plain walk through them, at every stage of its merges.

use std::collections::BTreeSet;

use govledger_model::view::{ACTIONS, Cell, Row};
use govledger_model::{Action, Actor, ClockReset, Decision, Event, Fact, Timestamp};
use govledger_store::*;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{from_value, json};
use uuid::Uuid;

use crate::{COMPANY, add, event, found, with_events, write};

/// Enough for two levels of merges, the second of several steps.
const EVENTS: u64 = 28_000;
const TAIL_EVENTS: u64 = 300;

/// 1 is half of all values, 2 a quarter, and so on.
fn skewed(random: &mut StdRng) -> Uuid {
    Uuid::from_u128((random.random::<u16>().leading_zeros() + 1).into())
}

fn any_event(random: &mut StdRng, last: &Event) -> Event {
    let call = json!({"run_id": skewed(random), "action_type": "tool:read", "delegation_chain": [], "scope": "*", "policy_revision": 1});
    let (fact, at) = match random.random_range(0..5_000) {
        0 => (Fact::LogClockReset(ClockReset { previous_at: last.at }), last.at.micros() / 2),
        1..100 => (
            Fact::Refused(
                Action::ToolCall,
                from_value(json!({"code": "policy_denied", "refusal": "dispatch_refused"})).unwrap(),
            ),
            last.at.micros(),
        ),
        _ => (Fact::ToolCall(from_value(call).unwrap()), last.at.micros() + random.random_range(0..3)),
    };
    let (actor, subject) = (Actor::principal(skewed(random).into(), COMPANY), Some(skewed(random)));
    let correlation_id = Uuid::from_u128((last.seq / 3).into()).into();
    Event {
        fact,
        at: Timestamp::from_micros(at),
        actor,
        subject,
        correlation_id,
        ..event(COMPANY, last.seq + 1)
    }
}

fn status_of(event: &Event) -> &'static str {
    if event.seq.is_multiple_of(700) { "failed" } else { "authorized" }
}

fn call_row(event: &Event) -> Option<Row> {
    let Fact::ToolCall(call) = &event.fact else { return None };
    let cells = ACTIONS.columns.iter().map(|column| match column.name {
        "agent_id" => Cell::Id(event.actor.id.unwrap().0),
        "run_id" => Cell::Id(call.run_id.0),
        "resource" => Cell::Text(event.seq),
        "status" => Cell::Word(status_of(event).into()),
        _ => Cell::Null,
    });
    Some(Row { table: &ACTIONS, id: event.id.0, cells: cells.collect() })
}

/// The sequences of the first events that pass a test.
fn walk(log: &[Event], descending: bool, limit: usize, test: impl Fn(&Event) -> bool) -> Vec<u64> {
    let found = log.iter().filter(|event| test(event)).map(|event| event.seq);
    if descending { found.rev().take(limit).collect() } else { found.take(limit).collect() }
}

async fn check_lookups(store: &Store, log: &[Event], random: &mut StdRng) {
    let size = log.len() as u64;
    let (descending, limit, one) =
        (random.random(), [1, 7, 60][random.random_range(0..3)], &log[random.random_range(0..log.len())]);
    let after = random.random_range(0..size);
    let through = if random.random() { size } else { random.random_range(after..=size) };
    let mut some = |chance| random.random_bool(chance).then(|| Uuid::from_u128(random.random_range(1..16)));
    let (actor_id, subject_id, run_id) = (some(0.6), some(0.4), some(0.5));
    let (decision, id) = (some(0.3).map(|_| Decision::Deny), some(0.1).map(|_| one.id.0));
    let (correlation_id, status) = (
        some(0.1).map(|_| one.correlation_id.0),
        some(0.5).map(|it| ["failed", "authorized"][it.as_u128() as usize % 2]),
    );

    let filter = EventFilter {
        after,
        through,
        descending,
        actor_id,
        subject_id,
        decision,
        id,
        correlation_id,
        ..Default::default()
    };
    let expected = walk(&log[after as usize..through as usize], descending, limit, |event| {
        actor_id.is_none_or(|id| event.actor.id == Some(id.into()))
            && subject_id.is_none_or(|id| event.subject == Some(id))
            && decision.is_none_or(|it| event.decision() == it)
            && id.is_none_or(|id| event.id.0 == id)
            && correlation_id.is_none_or(|id| event.correlation_id.0 == id)
    });
    let lines = store.find(COMPANY, &filter, limit).await.unwrap();
    assert_eq!(Vec::from_iter(lines.iter().map(|line| line.seq)), expected, "{filter:?}");

    let all_of = [
        run_id.map(|id| ("run_id", Cell::Id(id))),
        actor_id.map(|id| ("agent_id", Cell::Id(id))),
        status.map(|it| ("status", Cell::Word(it.into()))),
    ];
    let cursor = Some(Uuid::from_u128(after.into()));
    let view = ViewQuery {
        all_of: all_of.into_iter().flatten().collect(),
        after: cursor,
        descending,
        ..ViewQuery::new(&ACTIONS, limit)
    };
    let expected = walk(log, descending, limit, |event| {
        matches!(&event.fact, Fact::ToolCall(call) if run_id.is_none_or(|id| call.run_id.0 == id))
            && (if descending { event.seq < after } else { event.seq > after })
            && actor_id.is_none_or(|id| event.actor.id == Some(id.into()))
            && status.is_none_or(|it| status_of(event) == it)
    });
    let rows = store.view_rows(COMPANY, &view).await.unwrap();
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| row_key(row).as_u128() as u64)),
        expected,
        "{:?}",
        view.all_of
    );

    let is_alike = |event: &&Event| event.action() == one.action();
    let alike = log[after as usize..through as usize].iter().filter(is_alike).count() as u64;
    assert_eq!(store.count_of_action(COMPANY, one.action(), after, through).await.unwrap(), alike);

    let times = one.at.micros()..one.at.micros() + 40;
    let ranges =
        store.timeline(COMPANY, size).await.unwrap().between(Some(times.start), Some(times.end)).await;
    let expected = walk(log, false, usize::MAX, |event| times.contains(&event.at.micros()));
    assert_eq!(
        Vec::from_iter(ranges.unwrap().into_iter().flat_map(|(after, through)| after + 1..=through)),
        expected
    );
}

async fn check_entries(store: &Store, log: &[Event]) {
    let (mut scan, mut stored) = (IndexScan::new(store, COMPANY), Vec::new());
    while let Some(entries) = scan.next().await.unwrap() {
        stored.extend(entries);
    }
    let mut expected = Vec::new();
    log.iter().for_each(|event| expected.extend(EventIndex::of(event).entries(event.seq)));
    expected.sort_unstable();
    stored.sort_unstable();
    assert!(stored == expected, "{} entries are stored, and {} expected", stored.len(), expected.len());
}

#[tokio::test]
async fn every_lookup_agrees_with_a_walk_while_merges_lag_and_are_abandoned() {
    let (place, store) = with_events(1).await;
    found(&store, Uuid::max(), 5).await;
    let (mut random, mut log) = (StdRng::seed_from_u64(1), vec![event(COMPANY, 1)]);
    let mut levels_seen_merging = BTreeSet::new();
    while (log.len() as u64) < EVENTS || store.next_merge_step(COMPANY, TAIL_EVENTS).await.unwrap().is_due {
        let mut rows = Rows::new(COMPANY);
        for _ in 0..random.random_range(1..200).min(EVENTS - log.len() as u64) {
            let event = any_event(&mut random, log.last().unwrap());
            add(&mut rows, &event, None);
            call_row(&event).into_iter().for_each(|row| rows.add_view(row, &|_, _| None));
            log.push(event);
        }
        write(&store, &rows).await;
        let step = store.begin(Access::Write).await.unwrap();
        step.merge_index(COMPANY, TAIL_EVENTS).await.unwrap();
        if random.random_bool(0.9) {
            step.commit().await.unwrap()
        } else {
            drop(step)
        }
        check_lookups(&store, &log, &mut random).await;
        if let Some(level) = place.number("SELECT max(level) FROM index_runs WHERE target IS NOT NULL").await
            && levels_seen_merging.insert(level)
        {
            check_entries(&store, &log).await;
        }
    }
    check_entries(&store, &log).await;
    assert!(levels_seen_merging.contains(&1), "no merge took several steps");
    assert!(place.number("SELECT count(*) FROM index_runs").await < Some(16));
}

/// A store with one run of several pages, and what counts the entries that a scan finds.
async fn with_a_run() -> (crate::Place, Store, impl AsyncFn(&Store) -> usize) {
    let (place, store) = with_events(600).await;
    let transaction = store.begin(Access::Write).await.unwrap();
    assert!(transaction.merge_index(COMPANY, 1).await.unwrap());
    transaction.commit().await.unwrap();
    (place, store, async |store: &Store| IndexScan::new(store, COMPANY).next().await.unwrap().unwrap().len())
}

#[tokio::test]
async fn entries_that_no_key_leads_to_count_as_missing() {
    let (place, store, count) = with_a_run().await;
    assert_eq!(count(&store).await, 600 * 6);
    let swap = "CREATE TABLE kept AS SELECT * FROM index_pages ORDER BY last_entry LIMIT 2;
                UPDATE index_pages SET entries = (SELECT entries FROM kept WHERE last_entry <> index_pages.last_entry)
                WHERE last_entry IN (SELECT last_entry FROM kept)";
    place.run(swap).await.unwrap();
    assert!(count(&store).await < 600 * 6);
}

#[tokio::test]
async fn a_log_that_was_cut_short_by_hand_goes_on_with_a_true_index() {
    let (place, store, _) = with_a_run().await;
    let table = if store.dialect() == Dialect::Sqlite { "" } else { "ON events" };
    place
        .run(&format!("DROP TRIGGER events_refuse_delete {table}; DELETE FROM events WHERE seq > 300"))
        .await
        .unwrap();
    let mut log = Vec::from_iter((1..=300).map(|seq| event(COMPANY, seq)));
    log.push(Event { id: Uuid::max().into(), ..event(COMPANY, 301) });
    let mut rows = Rows::new(COMPANY);
    add(&mut rows, &log[300], None);
    rows.follows_a_loss = true;
    write(&store, &rows).await;
    check_entries(&store, &log).await;
}
