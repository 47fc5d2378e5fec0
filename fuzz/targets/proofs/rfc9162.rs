//! Where a Merkle path leads, by the loops of RFC 9162. The product recurses instead, so the two check each other.

use govledger_log::Hash;

/// The root of a tree of `size` leaves, if `path` has the right length for `index` (section 2.1.3.2).
pub fn root_by_inclusion(path: &[Hash], index: u64, leaf: Hash, size: u64) -> Option<Hash> {
    (index < size).then(|| climb(path, index, size - 1, leaf))?.map(|(_, root)| root)
}

/// The old root and the new (section 2.1.4.2). An old tree that is a whole subtree is not in the path: it is `whole`.
pub fn roots_by_consistency(path: &[Hash], old_size: u64, whole: Hash, size: u64) -> Option<(Hash, Hash)> {
    if old_size == 0 || old_size >= size {
        return (old_size > 0 && old_size == size && path.is_empty()).then_some((whole, whole));
    }
    let (start, path) = if old_size.is_power_of_two() { (&whole, path) } else { path.split_first()? };
    let level = (old_size - 1).trailing_ones();
    climb(path, (old_size - 1) >> level, (size - 1) >> level, *start)
}

/// The hash of `start` with all that lies to its left, and with all on both sides.
fn climb(path: &[Hash], mut index: u64, mut last: u64, start: Hash) -> Option<(Hash, Hash)> {
    let (mut left, mut all) = (start, start);
    for &hash in path {
        if last == 0 {
            return None;
        }
        if index % 2 == 1 || index == last {
            (left, all) = (Hash::node(hash, left), Hash::node(hash, all));
            let level = index.trailing_zeros();
            (index, last) = (index >> level, last >> level);
        } else {
            all = Hash::node(all, hash);
        }
        (index, last) = (index >> 1, last >> 1);
    }
    (last == 0).then_some((left, all))
}
