//! A digest of each row of the views: as a replay expects it, and as it is stored.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use govledger_model::CompanyId;
use govledger_model::view::{ColumnKind, Row, TABLES, Table};
use govledger_projections::State;
use govledger_store::{Store, StoredRow, Value, row_key, view_values};
use uuid::Uuid;

use super::Drift;
use super::report::WHOLE_ROW;
use crate::Result;
use crate::read::texts::Texts;

/// Where a view's copies of text stand among its stored columns. Each follows the sequence that it is from.
pub(super) fn copy_places(table: &Table) -> Vec<usize> {
    let texts = table.columns.iter().enumerate().filter(|(_, column)| column.kind == ColumnKind::Text);
    texts.enumerate().map(|(earlier_texts, (place, _))| place + earlier_texts + 1).collect()
}

/// The sequence that a copy is from, or 0.
pub(super) fn source_of(values: &[Value], copy_place: usize) -> u64 {
    if let Value::Integer(seq) = values[copy_place - 1] { seq.unsigned_abs() } else { 0 }
}

/// The place of a view in [`TABLES`].
pub(super) fn place_of(table: &Table) -> usize {
    TABLES.iter().position(|other| std::ptr::eq(*other, table)).unwrap_or_default()
}

/// Makes one view's digests, under a key that nobody else knows. A row's digest is the sum of one for its cells and
/// one for each copy of text, because a copy outlasts the changes of its row, and ends with its erasure.
#[derive(Clone)]
struct Digester {
    key: RandomState,
    copy_places: Vec<usize>,
}

impl Digester {
    fn of_cells(&self, id: &Value, values: &[Value]) -> u64 {
        let mut hasher = self.key.build_hasher();
        id.hash(&mut hasher);
        for (_, value) in values.iter().enumerate().filter(|(place, _)| !self.copy_places.contains(place)) {
            value.hash(&mut hasher);
        }
        hasher.finish()
    }

    fn of_copy(&self, values: &[Value], place: usize) -> u64 {
        if values[place] == Value::Null { 0 } else { self.key.hash_one((place, &values[place])) }
    }

    fn of_row(&self, row: &StoredRow) -> u64 {
        let copies = self.copy_places.iter().map(|place| self.of_copy(&row.values, *place));
        copies.fold(self.of_cells(&row.id, &row.values), u64::wrapping_add)
    }
}

/// What one view should hold.
struct Expected {
    digester: Digester,
    /// The number of each row, by its key.
    rows: HashMap<Uuid, u32>,
    /// For each row: the digest of its cells, and then the source and the digest of each copy.
    words: Vec<u64>,
}

impl Expected {
    fn words_of(&self, row: u32) -> std::ops::Range<usize> {
        let width = 1 + 2 * self.digester.copy_places.len();
        row as usize * width..(row as usize + 1) * width
    }
}

/// What one view does hold.
#[derive(Default)]
pub(super) struct Found {
    rows: Vec<(Uuid, u64)>,
    /// The ids of rows whose key is none that govledger makes.
    strays: Vec<Value>,
}

/// A row that differs from the replay, perhaps only because a server has changed it since.
#[derive(Clone, Copy)]
pub(super) struct Suspect {
    pub(super) table: &'static Table,
    pub(super) key: Uuid,
    pub(super) was_expected: bool,
}

/// What every view should hold, in the order of [`TABLES`].
pub(super) struct ViewDigests(Vec<Expected>);

impl ViewDigests {
    pub(super) fn new() -> Self {
        let digester = |table| Digester { key: RandomState::new(), copy_places: copy_places(table) };
        Self(
            TABLES
                .iter()
                .map(|it| Expected { digester: digester(it), rows: HashMap::new(), words: Vec::new() })
                .collect(),
        )
    }

    /// Takes a row's latest version. `texts` are those of its command.
    pub(super) fn put(&mut self, row: Row, texts: &Texts) {
        let (view, key, id) = (&mut self.0[place_of(row.table)], row_key(&row), row.id.into());
        let values = Vec::from_iter(view_values(row, &|seq, name| texts.copy(seq, name)));
        let count = view.rows.len() as u32;
        let number = *view.rows.entry(key).or_insert(count);
        let range = view.words_of(number);
        view.words.resize(view.words.len().max(range.end), 0);
        let words = &mut view.words[range];
        words[0] = view.digester.of_cells(&id, &values);
        for (copy, &place) in words[1..].chunks_exact_mut(2).zip(&view.digester.copy_places) {
            if copy[0] != source_of(&values, place) {
                (copy[0], copy[1]) = (source_of(&values, place), view.digester.of_copy(&values, place));
            }
        }
    }

    /// The digest that a row should have, if it should be there.
    pub(super) fn expected(&self, table: &Table, key: Uuid, state: &State) -> Option<u64> {
        let view = &self.0[place_of(table)];
        let words = &view.words[view.words_of(*view.rows.get(&key)?)];
        let copies = words[1..].chunks_exact(2).filter(|copy| !state.is_erased(copy[0])).map(|copy| copy[1]);
        Some(copies.fold(words[0], u64::wrapping_add))
    }

    /// The events that a row's copies of text are from.
    pub(super) fn sources(&self, table: &Table, key: Uuid) -> impl Iterator<Item = u64> {
        let view = &self.0[place_of(table)];
        let words = view.rows.get(&key).map_or(&[][..], |row| &view.words[view.words_of(*row)]);
        words.iter().skip(1).step_by(2).copied()
    }

    pub(super) fn of_row(&self, table: &Table, row: &StoredRow) -> u64 {
        self.0[place_of(table)].digester.of_row(row)
    }

    /// Reads the digests of all stored rows, a chunk to a statement.
    pub(super) fn of_stored(
        &self,
        store: &Store,
        company: CompanyId,
    ) -> impl Future<Output = Result<Vec<Found>>> + use<> {
        let (store, digesters) =
            (store.clone(), Vec::from_iter(self.0.iter().map(|view| view.digester.clone())));
        async move {
            let mut views = Vec::new();
            for (table, digester) in TABLES.iter().zip(digesters) {
                let (mut found, mut last) = (Found::default(), None);
                loop {
                    let mut rows = store.scan_view(company.0, table, last.as_ref()).await?;
                    for row in &rows {
                        match row.key {
                            Some(key) => found.rows.push((key, digester.of_row(row))),
                            None => found.strays.push(row.id.clone()),
                        }
                    }
                    last = rows.pop();
                    if last.is_none() {
                        break;
                    }
                }
                views.push(found);
            }
            Ok(views)
        }
    }

    /// The rows whose digests differ, in order. Those without a key are drift at once.
    pub(super) fn differences(&self, found: Vec<Found>, state: &State, drift: &mut Drift) -> Vec<Suspect> {
        let mut suspects = Vec::new();
        for ((&table, view), Found { mut rows, strays }) in TABLES.iter().zip(&self.0).zip(found) {
            strays.iter().for_each(|id| drift.compare(table.name, id, WHOLE_ROW, "no row", "a row"));
            let (first, mut expected_count) = (suspects.len(), 0);
            for &(key, digest) in &rows {
                let expected = self.expected(table, key, state);
                expected_count += usize::from(expected.is_some());
                suspects.extend((expected != Some(digest)).then_some(Suspect {
                    table,
                    key,
                    was_expected: expected.is_some(),
                }));
            }
            if expected_count < view.rows.len() {
                rows.sort_unstable();
                let missing =
                    view.rows.keys().filter(|key| rows.binary_search_by_key(key, |(key, _)| key).is_err());
                suspects.extend(missing.map(|&key| Suspect { table, key, was_expected: true }));
            }
            suspects[first..].sort_unstable_by_key(|suspect| suspect.key);
        }
        suspects
    }
}
