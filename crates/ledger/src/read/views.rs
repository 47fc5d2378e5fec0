//! Lists of finished work, which only the `view_*` tables hold.

use std::marker::PhantomData;

use govledger_model::view::{Cell, Row, Table, Viewed};
use govledger_model::{Paging, Problem};
use govledger_store::{ViewQuery, row_key};
use uuid::Uuid;

use super::Reading;
use super::paging::{Selection, Window};
use crate::{Error, Result};

/// A page ends early once so many rows were not the caller's to see. Its cursor goes on from there.
pub(super) const HIDDEN_ROWS: usize = 20_000;
/// The rows to read at once, when the first read did not fill a page.
pub(super) const CHUNK_ROWS: usize = 2_000;

/// The view of the resource `T`, with conditions on its rows. Add the rarest first: its index is the one used.
pub(super) struct Listing<T>(ViewQuery, PhantomData<T>);

impl<T: Viewed> Listing<T> {
    pub(super) fn new() -> Self {
        Self(ViewQuery::new(T::TABLE, 0), PhantomData)
    }

    pub(super) fn id(mut self, column: &'static str, id: Option<impl Into<Uuid>>) -> Self {
        self.0.all_of.extend(id.map(|id| (column, Cell::Id(id.into()))));
        self
    }

    pub(super) fn word(mut self, column: &'static str, word: Option<impl ToString>) -> Self {
        self.0.all_of.extend(word.map(|word| (column, Cell::Word(word.to_string()))));
        self
    }
}

/// The resource that a row was made from.
pub(super) fn resource<T: Viewed>(row: Row) -> Result<T> {
    T::from_row(row).map_err(|_| drifted(T::TABLE))
}

pub(super) fn drifted(table: &Table) -> Error {
    let detail = format!(
        "A row of `{}` is not as the ledger wrote it. The operator must run `govledger rebuild`.",
        table.name
    );
    Problem::new(503, "view_drifted", detail).into()
}

impl Reading {
    /// A page of the rows that `keep` accepts.
    pub(super) async fn list<T: Viewed>(
        &self,
        listing: Listing<T>,
        paging: &Paging,
        mut keep: impl FnMut(&T) -> bool,
    ) -> Result<Selection<Uuid, T>> {
        self.list_skipping(listing, paging, 0, |item| keep(&item).then_some(item)).await
    }

    /// A page of what `show` makes of the rows, after the first `offset` that it accepts.
    pub(super) async fn list_skipping<T: Viewed>(
        &self,
        Listing(query, _): Listing<T>,
        paging: &Paging,
        mut offset: usize,
        mut show: impl FnMut(T) -> Option<T>,
    ) -> Result<Selection<Uuid, T>> {
        let window = Window::new(paging)?;
        let Window { after, descending, limit } = window;
        let mut query = ViewQuery { after, descending, limit: limit + 1, ..query };
        let (mut items, mut hidden) = (Vec::new(), 0);
        loop {
            let rows = self.reader().view_rows(self.company_id().0, &query).await?;
            let (is_last_chunk, last_id) = (rows.len() < query.limit, rows.last().map(row_key));
            for row in rows {
                let key = row_key(&row);
                match show(resource(row)?) {
                    None => hidden += 1,
                    Some(_) if offset > 0 => offset -= 1,
                    Some(item) => items.push((key, item)),
                }
            }
            if items.len() > limit || is_last_chunk {
                return Ok(window.cut(items));
            }
            (query.after, query.limit) = (last_id, CHUNK_ROWS);
            // A cursor cannot carry the rest of an offset.
            if hidden >= HIDDEN_ROWS && offset == 0 {
                return Ok(Selection { items, next: query.after });
            }
        }
    }
}
