//! Pages of lists. A cursor is the key of the last item looked at, so it stays good while a list grows.

use std::fmt::Display;
use std::str::FromStr;

use govledger_model::{Flaw, Order, Page, Paging, Refusal, limits};

use serde::Serialize;

use crate::Result;

/// Whether a value passes a filter that may be absent.
pub(super) fn passes<T: PartialEq>(filter: Option<T>, value: impl Into<Option<T>>) -> bool {
    filter.is_none() || filter == value.into()
}

/// The size of a page.
pub(super) fn limit(asked: Option<usize>) -> Result<usize> {
    match asked.unwrap_or(limits::PAGE_DEFAULT_ITEMS) {
        limit @ 1..=limits::PAGE_ITEMS => Ok(limit),
        _ => Err(Refusal::invalid("/limit", Flaw::Invalid).into()),
    }
}

/// The key that a cursor spells.
pub(super) fn cursor<Key: FromStr>(text: Option<&str>) -> Result<Option<Key>> {
    Ok(text.map(str::parse).transpose().map_err(|_| Refusal::invalid("/cursor", Flaw::Invalid))?)
}

/// The part of a list that a caller asked for.
#[derive(Clone, Copy)]
pub(crate) struct Window<Key> {
    pub(super) after: Option<Key>,
    pub(super) descending: bool,
    pub(super) limit: usize,
}

/// Unfilled items with their keys, and where the list goes on.
pub(crate) struct Selection<Key, T> {
    pub(super) items: Vec<(Key, T)>,
    pub(super) next: Option<Key>,
}

impl<Key: Copy + Ord + FromStr> Window<Key> {
    pub(crate) fn new(paging: &Paging) -> Result<Self> {
        let descending = paging.order == Some(Order::Desc);
        Ok(Self { after: cursor(paging.cursor.as_deref())?, descending, limit: limit(paging.limit)? })
    }

    /// The items up to this key can be left out of what [`Self::select`] gets.
    pub(super) fn start(self) -> Option<Key> {
        self.after.filter(|_| !self.descending)
    }

    /// This window's items, out of a list in ascending order.
    pub(crate) fn select<T>(self, list: impl DoubleEndedIterator<Item = (Key, T)>) -> Selection<Key, T> {
        let is_ahead = |(key, _): &(Key, T)| {
            self.after.is_none_or(|after| if self.descending { *key < after } else { *key > after })
        };
        self.cut(if self.descending {
            list.rev().filter(is_ahead).take(self.limit + 1).collect()
        } else {
            list.filter(is_ahead).take(self.limit + 1).collect()
        })
    }

    /// Keeps a page of items. Any beyond it show that the list goes on.
    pub(super) fn cut<T>(self, mut items: Vec<(Key, T)>) -> Selection<Key, T> {
        let goes_on = items.len() > self.limit;
        items.truncate(self.limit);
        Selection { next: items.last().map(|(key, _)| *key).filter(|_| goes_on), items }
    }
}

impl<Key: Display + Copy, T> Selection<Key, T> {
    pub(super) fn map<U>(self, mut change: impl FnMut(T) -> U) -> Selection<Key, U> {
        let items = self.items.into_iter().map(|(key, item)| (key, change(item))).collect();
        Selection { items, next: self.next }
    }

    /// Keeps so many items. The list goes on after the last of them.
    pub(super) fn truncate(&mut self, count: usize) {
        if count < self.items.len() {
            self.items.truncate(count);
            self.next = self.items.last().map(|(key, _)| *key);
        }
    }

    /// The page with all of its items, which must be small.
    pub(crate) fn into_whole_page(self) -> Page<T> {
        let items = self.items.into_iter().map(|(_, item)| item).collect();
        Page { items, next_cursor: self.next.map(|key| key.to_string()) }
    }

    /// The page of what `show` makes of the items. It ends with the one that fills it, and makes no more.
    pub(super) fn show<U: Serialize>(self, mut show: impl FnMut(T) -> Option<U>) -> Page<U> {
        let (mut shown, mut size, mut last) = (Vec::new(), Size(0), None);
        for (key, item) in self.items {
            if size.0 >= limits::PAGE_BYTES {
                return Page { items: shown, next_cursor: last.map(|key: Key| key.to_string()) };
            }
            last = Some(key);
            shown.extend(show(item).inspect(|item| drop(serde_json::to_writer(&mut size, item))));
        }
        Page { items: shown, next_cursor: self.next.map(|key| key.to_string()) }
    }

    /// The page, for items that hold no text. It ends early if they are large.
    pub(super) fn into_page(self) -> Page<T>
    where
        T: Serialize,
    {
        self.show(Some)
    }
}

/// Counts what is written to it.
struct Size(usize);

impl std::io::Write for Size {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl<Key: Display + Copy, T: Clone> Selection<Key, &T> {
    pub(super) fn cloned(self) -> Selection<Key, T> {
        self.map(T::clone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cursors_visit_every_item_once_in_either_order() {
        for (order, expected) in [(Order::Asc, [1, 2, 3, 4]), (Order::Desc, [4, 3, 2, 1])] {
            let mut paging = Paging { limit: Some(2), cursor: None, order: Some(order) };
            let mut next = || {
                let page = Window::new(&paging).unwrap().select((1..=4).map(|key| (key, key))).into_page();
                paging.cursor = page.next_cursor;
                page.items
            };
            assert_eq!([next(), next()].concat(), expected);
            assert_eq!(paging.cursor, None);
        }
    }
}
