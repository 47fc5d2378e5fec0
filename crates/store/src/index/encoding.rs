//! The bytes of the index's rows. Reading never fails: it ends where the bytes make no sense, and `drift` finds the gap.
//!
//! | Column | Holds |
//! |---|---|
//! | `index_tail.terms` | for each of some consecutive events: the number of its terms, and six bytes for each |
//! | `index_pages.entries` | sorted entries as varints. An even one is twice the step to the next sequence of the same term. An odd one is twice the step to the next term, plus one, and is followed by a whole sequence |
//! | `index_pages.last_entry` | the page's last term and sequence, in 11 bytes that sort as entries do |

use super::terms::{Entry, EventIndex, SEQ_BYTES, TERM_BYTES};
use crate::log_table::LAST_SEQ;

/// Two pages of the index fit in one of SQLite's, and PostgreSQL keeps each in its row.
const PAGE_BYTES: usize = 1_900;
/// A row of the tail fits in a page of either database.
const TAIL_ROW_BYTES: usize = 3_900;

/// Adds an event to some rows of the tail, each of which is its last sequence and its terms.
pub(crate) fn push_tail(rows: &mut Vec<(u64, Vec<u8>)>, seq: u64, index: &EventIndex) {
    let open = rows.pop_if(|(last, terms)| *last + 1 == seq && terms.len() < TAIL_ROW_BYTES);
    let mut terms = open.map(|(_, terms)| terms).unwrap_or_default();
    terms.push(index.hashes().len() as u8);
    index.hashes().iter().for_each(|hash| terms.extend_from_slice(&term_bytes(*hash)));
    rows.push((seq, terms));
}

/// A term as the tail has it.
pub(super) fn term_bytes(hash: u64) -> [u8; TERM_BYTES] {
    let [_, _, bytes @ ..] = hash.to_be_bytes();
    bytes
}

fn from_bytes(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// The entries of a row of the tail, in no order.
pub(super) fn tail_entries(last_seq: u64, mut terms: &[u8]) -> impl Iterator<Item = Entry> {
    let events = Vec::from_iter(std::iter::from_fn(|| {
        let (count, rest) = terms.split_first()?;
        let event;
        (event, terms) = rest.split_at_checked(usize::from(*count) * TERM_BYTES)?;
        Some(event)
    }));
    (1..=last_seq).rev().zip(events.into_iter().rev()).flat_map(|(seq, event)| {
        event.chunks_exact(TERM_BYTES).map(move |term| Entry { term: from_bytes(term), seq })
    })
}

impl Entry {
    pub(super) const LAST: Self = Self { term: (1 << (8 * TERM_BYTES)) - 1, seq: LAST_SEQ };

    /// It, as a value of `last_entry`.
    pub(super) fn key(self) -> Vec<u8> {
        [&term_bytes(self.term), &self.seq.to_be_bytes()[8 - SEQ_BYTES..]].concat()
    }

    pub(super) fn of_key(key: &[u8]) -> Option<Self> {
        let (term, seq) = key.split_at_checked(TERM_BYTES).filter(|(_, seq)| seq.len() == SEQ_BYTES)?;
        Some(Self { term: from_bytes(term), seq: from_bytes(seq) })
    }
}

/// Sorted entries as pages, each with its last entry.
pub(super) fn pages(entries: &[Entry]) -> Vec<(Entry, Vec<u8>)> {
    let mut pages: Vec<(Entry, Vec<u8>)> = Vec::new();
    for &entry in entries {
        if pages.last().is_none_or(|(_, page)| page.len() >= PAGE_BYTES) {
            pages.push((Entry::default(), Vec::with_capacity(PAGE_BYTES + 16)));
        }
        let Some((last, page)) = pages.last_mut() else { continue };
        if entry.term == last.term {
            write_varint(page, (entry.seq - last.seq) << 1);
        } else {
            write_varint(page, (entry.term - last.term) << 1 | 1);
            write_varint(page, entry.seq);
        }
        *last = entry;
    }
    pages
}

/// The entries of a page, in order.
pub(super) fn page_entries(mut page: &[u8]) -> impl Iterator<Item = Entry> {
    let mut last = Entry::default();
    std::iter::from_fn(move || {
        let step = read_varint(&mut page)?;
        last = match step & 1 {
            0 => Entry { seq: last.seq + (step >> 1), ..last },
            _ => Entry { term: last.term + (step >> 1), seq: read_varint(&mut page)? },
        };
        (step != 1 && last.term <= Entry::LAST.term && last.seq <= LAST_SEQ).then_some(last)
    })
    .fuse()
}

fn write_varint(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// No number here has more than 49 bits.
fn read_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..49).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Term;

    #[test]
    fn pages_give_their_entries_back_up_to_the_ends_of_both_ranges() {
        let terms = [0, 1, 1 << 20, Entry::LAST.term];
        let sequences = || (1..2_000).chain([LAST_SEQ]);
        let entries =
            Vec::from_iter(terms.iter().flat_map(|&term| sequences().map(move |seq| Entry { term, seq })));
        let pages = pages(&entries);
        assert!(pages.len() > 3 && pages.is_sorted_by_key(|(last, _)| last.key()));
        assert_eq!(Vec::from_iter(pages.iter().flat_map(|(_, page)| page_entries(page))), entries);
        assert_eq!(Entry::of_key(&Entry::LAST.key()), Some(Entry::LAST));
    }

    #[test]
    fn the_bytes_of_the_tail_never_change_and_a_gap_begins_a_row() {
        let (index, mut rows) = (EventIndex::new(0, [Some(Term::Action("tool.call"))]), Vec::new());
        [1, 2, 4].into_iter().for_each(|seq| push_tail(&mut rows, seq, &index));
        assert_eq!(hex::encode(&rows[1].1), "012ea9b5ba611f");
        let entries = rows.iter().flat_map(|(last, terms)| tail_entries(*last, terms));
        assert_eq!(Vec::from_iter(entries.map(|entry| entry.seq)), [2, 1, 4]);
    }
}
