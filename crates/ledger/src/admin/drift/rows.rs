//! Looks at the rows whose digests differ, and names the columns.

use std::collections::HashMap;

use govledger_model::view::Row;
use govledger_projections::State;
use govledger_store::{Access, StoredRow, Value, row_key, view_columns, view_values};
use uuid::Uuid;

use super::Drift;
use super::pass::Pass;
use super::report::{LISTED, WHOLE_ROW};
use super::views::{Suspect, copy_places, place_of, source_of};
use crate::Result;
use crate::read::texts::Texts;

const ROWS_PER_READ: usize = 64;

/// A view's place, and a row's key.
type Key = (usize, Uuid);

impl Suspect {
    fn place(&self) -> Key {
        (place_of(self.table), self.key)
    }
}

/// Some rows as a replay has them: the id and the stored columns of each, once it has come to them.
pub(super) struct ExpectedRows(HashMap<Key, Option<(Value, Vec<Value>)>>);

impl ExpectedRows {
    /// Takes a row's latest version, if it is one of them. `texts` are those of its command.
    pub(super) fn put(&mut self, row: Row, texts: &Texts) {
        let (table, id) = (row.table, row.id.into());
        let Some(kept) = self.0.get_mut(&(place_of(table), row_key(&row))) else { return };
        let mut values = Vec::from_iter(view_values(row, &|seq, name| texts.copy(seq, name)));
        if let Some((_, mut before)) = kept.take() {
            for place in copy_places(table) {
                if source_of(&before, place) == source_of(&values, place) {
                    values[place] = std::mem::take(&mut before[place]);
                }
            }
        }
        *kept = Some((id, values));
    }

    fn compare(&mut self, suspect: Suspect, found: Option<StoredRow>, state: &State, drift: &mut Drift) {
        let name = suspect.table.name;
        match (self.0.remove(&suspect.place()).flatten(), found) {
            (Some((id, mut expected)), Some(found)) => {
                for place in copy_places(suspect.table) {
                    if state.is_erased(source_of(&expected, place)) {
                        expected[place] = Value::Null;
                    }
                }
                drift.compare(name, &id, "id", &id, &found.id);
                for (((column, _), expected), found) in
                    view_columns(suspect.table).iter().zip(expected).zip(found.values)
                {
                    drift.compare(name, &id, column, expected, found);
                }
            }
            (Some((id, _)), None) => drift.compare(name, id, WHOLE_ROW, "a row", "no row"),
            (None, Some(found)) => drift.compare(name, found.id, WHOLE_ROW, "no row", "a row"),
            (None, None) => {}
        }
    }
}

/// Reads the suspects again, together with the head, and reports those that differ from a replay up to that head.
/// `pass` has caught up with all that was committed while the views were read.
pub(super) async fn compare(mut suspects: Vec<Suspect>, mut pass: Pass<'_>, drift: &mut Drift) -> Result<()> {
    let expected = |pass: &Pass<'_>, it: &Suspect| pass.views.expected(it.table, it.key, &pass.chain().state);
    // A row that was made meanwhile is for the next search to check.
    suspects.retain(|suspect| suspect.was_expected || expected(&pass, suspect).is_none());
    if suspects.is_empty() {
        return Ok(());
    }
    let (store, keys) = (pass.store, pass.keys);
    let moment = store.begin(Access::Inspect).await?;
    let (head, mut digests, mut whole) = (pass.head(&moment).await?, HashMap::new(), HashMap::new());
    let of_one_view = suspects.chunk_by(|one, other| one.table.name == other.table.name);
    for some in Vec::from_iter(of_one_view.flat_map(|suspects| suspects.chunks(ROWS_PER_READ))) {
        let keys_of_rows = Vec::from_iter(some.iter().map(|suspect| suspect.key));
        for row in moment.stored_rows(keys.company.0, some[0].table, &keys_of_rows).await? {
            let suspect = Suspect { key: row.key.unwrap_or_default(), ..some[0] };
            let digest = pass.views.of_row(suspect.table, &row);
            digests.insert(suspect.place(), digest);
            // Most of those that a server has changed agree by now, and need no room.
            if whole.len() < 2 * LISTED && expected(&pass, &suspect) != Some(digest) {
                whole.insert(suspect.place(), row);
            }
        }
    }
    moment.commit().await?;
    pass.reach(&head).await?;
    suspects.retain(|suspect| expected(&pass, suspect) != digests.get(&suspect.place()).copied());
    // The replay cannot know a text that is new since the search began, and was erased after this head.
    let is_unknown = |seq| pass.absent_texts.contains(seq) && !pass.chain().state.is_erased(seq);
    suspects.retain(|suspect| !pass.views.sources(suspect.table, suspect.key).any(is_unknown));
    drop(pass);

    let is_known = |it: &&Suspect| whole.contains_key(&it.place()) || !digests.contains_key(&it.place());
    let listed = Vec::from_iter(suspects.iter().filter(is_known).take(LISTED).copied());
    drift.difference_count += (suspects.len() - listed.len()) as u64;
    if listed.is_empty() {
        return Ok(());
    }
    let mut second = Pass::new(store, keys, 0);
    second.rows = Some(ExpectedRows(listed.iter().map(|suspect| (suspect.place(), None)).collect()));
    second.reach(&head).await?;
    let state = second.chain().state.clone();
    if let Some(rows) = &mut second.rows {
        listed
            .into_iter()
            .for_each(|suspect| rows.compare(suspect, whole.remove(&suspect.place()), &state, drift));
    }
    Ok(())
}
