//! Every id that the log has given out.

use std::collections::BTreeMap;

use uuid::Uuid;

/// Sixteen ids that differ only in the last four bits of the ledger's counter.
type Block = [u8; 16];

/// Where the counter begins in an id of the ledger. The ids of one command differ only in it.
const COUNTER_SHIFT: u32 = 24;
/// The time and the UUID's version, which stand before the command's place in the log.
const TIME_BITS: u32 = 52;

/// A set of any ids. It takes 18 bytes for a command whose ids the ledger made, and more for other ids.
#[derive(Default)]
pub(crate) struct Ids {
    /// Each block, with a bit for each id of it that is in use.
    ascending: Vec<(Block, u16)>,
    out_of_order: BTreeMap<Block, u16>,
}

impl Ids {
    /// Adds an id, and returns whether it is new.
    pub(crate) fn insert(&mut self, id: Uuid) -> bool {
        let bit = 1 << (id.as_u128() >> COUNTER_SHIFT & 0xf);
        // With the place in the log first, blocks ascend even across a clock reset.
        let block = (id.as_u128() & !(0xf << COUNTER_SHIFT)).rotate_left(TIME_BITS).to_be_bytes();
        if self.ascending.last().is_none_or(|(last, _)| *last < block) {
            self.ascending.push((block, bit));
            return true;
        }
        let found = match self.ascending.last() {
            Some((last, _)) if *last == block => Ok(self.ascending.len() - 1),
            _ => self.ascending.binary_search_by_key(&block, |(block, _)| *block),
        };
        let used = match found {
            Ok(index) => &mut self.ascending[index].1,
            Err(_) => self.out_of_order.entry(block).or_default(),
        };
        std::mem::replace(used, *used | bit) & bit == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_that_differ_in_any_one_bit_are_each_new_once() {
        let base = 0x01b8_dac5_b400_7000_8000_0404_01ab_cdef_u128;
        let all = || (0..128).map(|bit| base ^ 1 << bit).chain([base]).map(Uuid::from_u128);
        let mut ids = Ids::default();
        assert!(all().all(|id| ids.insert(id)));
        assert!(all().all(|id| !ids.insert(id)));
    }

    #[test]
    fn the_ids_of_a_command_share_a_block_even_when_time_goes_back() {
        let mut ids = Ids::default();
        for (place, millis) in [(1_u128, 900_u128), (4, 100), (7, 200)] {
            for counter in [2, 1, 3] {
                assert!(ids.insert(Uuid::from_u128(millis << 80 | (place << 18 | counter) << 24)));
            }
        }
        assert_eq!((ids.ascending.len(), ids.out_of_order.len()), (3, 0));
    }
}
