//! Appends of several companies at once, and the records of idempotency keys.

use futures_util::future::join_all;
use govledger_store::*;
use uuid::Uuid;

use crate::{COMPANY, add, event, found, head, with_events, write};

fn append(company: Uuid, after: u64) -> Append {
    let mut rows = Rows::new(company);
    add(&mut rows, &event(company, after + 1), None);
    Append { expected: head(after), head: head(after + 1), rows }
}

#[tokio::test]
async fn one_companys_trouble_fails_no_other_of_its_commit() {
    let (_place, store) = with_events(1).await;
    let companies = [1, 2, 3, 4, 5].map(Uuid::from_u128);
    for company in companies {
        found(&store, company, 0).await;
    }
    let commits = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let (counter, taken) = (commits.clone(), append(companies[1], 2));
    let store = store.with_faults(move |statement| {
        counter.fetch_add(
            matches!(statement, Statement::Script("COMMIT")).into(),
            std::sync::atomic::Ordering::SeqCst,
        );
        None
    });
    for company in companies {
        store.append(append(company, 0)).await.unwrap();
    }
    commits.store(0, std::sync::atomic::Ordering::SeqCst);
    // Nothing else runs on this thread before the first of them is awaited, so all wait together.
    let together = async |appends: [Append; 5]| {
        let outcomes = join_all(appends.map(|append| store.append(append))).await;
        Vec::from_iter(
            outcomes.iter().map(|it| format!("{it:?}").split(['(', ')']).nth(1).unwrap().to_owned()),
        )
    };
    assert_eq!(together(companies.map(|company| append(company, 1))).await, ["Committed"; 5]);
    let expected_commits = if store.dialect() == Dialect::Sqlite { 1 } else { 5 };
    assert_eq!(commits.load(std::sync::atomic::Ordering::SeqCst), expected_commits);

    write(&store, &taken.rows).await;
    let mut appends = companies.map(|company| append(company, 2));
    appends[3].expected = head(9);
    assert_eq!(together(appends).await, ["Committed", "Rejected", "Committed", "HeadMoved", "Committed"]);
    assert!(!store.is_failing());
    for (company, size) in companies.into_iter().zip([3, 2, 3, 2, 3]) {
        assert_eq!(store.head(company).await.unwrap(), Some(head(size)));
    }
    assert_eq!(store.chunk(companies[3], 0, 9, Parts::Hash).await.unwrap().len(), 2);
}

#[tokio::test]
async fn a_shared_commit_whose_reply_is_lost_is_not_made_twice() {
    let (_place, store) = with_events(1).await;
    found(&store, Uuid::max(), 1).await;
    let store = store
        .with_faults(|statement| matches!(statement, Statement::Script("COMMIT")).then_some(Fault::After));
    for size in [1, 2] {
        for outcome in
            join_all([COMPANY, Uuid::max()].map(|company| store.append(append(company, size)))).await
        {
            assert!(matches!(outcome, Ok(Appended::Unknown(_))), "{outcome:?}");
        }
    }
    assert_eq!(store.companies().await.unwrap(), [(COMPANY, 3), (Uuid::max(), 3)]);
}

#[tokio::test]
async fn an_idempotency_record_is_found_before_and_after_it_is_indexed_until_it_is_pruned() {
    let (place, mut store) = with_events(1).await;
    let ids = Vec::from_iter(
        (1..=3_000_u128).map(|n| Uuid::from_u128(n.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835))),
    );
    let record = |(place, id): (usize, &Uuid)| IdempotencyRow {
        id: *id,
        expires_at: place as i64,
        seal: vec![],
        body: vec![],
    };
    let count = async |store: &Store, company| store.idempotency_records(company, &ids).await.unwrap().len();
    let mut records = ids.iter().enumerate().map(record);
    for round in 1..=3 {
        let mut rows = Rows::new(COMPANY);
        rows.answers.extend(records.by_ref().take(1_000));
        write(&store, &rows).await;
        store.index_idempotency_records(1_500).await.unwrap();
        assert_eq!(count(&store, COMPANY).await, round * 1_000);
        store.close().await;
        store = place.store();
        assert_eq!(count(&store, COMPANY).await, round * 1_000);
    }
    store.index_idempotency_records(1_500).await.unwrap();
    assert_eq!(count(&store, COMPANY).await, 3_000);
    assert_eq!(count(&store, Uuid::max()).await, 0);
    store.prune_idempotency_records(2_499).await.unwrap();
    assert_eq!(count(&store, COMPANY).await, 500);
}
