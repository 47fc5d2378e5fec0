//! Which token is a copy of which. A copy is a token that its holder minted for itself, and it stays one after
//! the tokens in between have ended.

use std::collections::BTreeMap;

use govledger_model::{PrincipalId, TokenId};

/// Renewals make long lines of copies. So besides its parent each token names a farther ancestor, spaced as
/// the digits of a skew binary number are, and a search takes logarithmic time.
#[derive(Clone, Copy)]
struct Node {
    holder: PrincipalId,
    depth: usize,
    parent: usize,
    shortcut: usize,
}

/// Every token that was ever issued.
#[derive(Default)]
pub(crate) struct Copies {
    indexes: BTreeMap<TokenId, usize>,
    nodes: Vec<Node>,
}

impl Copies {
    /// Who holds a token, or held it.
    pub(crate) fn holder_of(&self, id: TokenId) -> Option<PrincipalId> {
        self.indexes.get(&id).map(|index| self.nodes[*index].holder)
    }

    pub(crate) fn is_copy(&self, copy: TokenId, original: TokenId) -> bool {
        let (Some(&(mut index)), Some(&wanted)) = (self.indexes.get(&copy), self.indexes.get(&original))
        else {
            return false;
        };
        let depth = self.nodes[wanted].depth;
        while self.nodes[index].depth > depth {
            let Node { parent, shortcut, .. } = self.nodes[index];
            index = if self.nodes[shortcut].depth >= depth { shortcut } else { parent };
        }
        index == wanted && copy != original
    }

    pub(super) fn add(&mut self, id: TokenId, holder: PrincipalId, copy_of: Option<TokenId>) {
        let own = self.nodes.len();
        let node = match copy_of.and_then(|parent| self.indexes.get(&parent)) {
            Some(&parent) => {
                let (near, far) = (self.nodes[parent], self.nodes[self.nodes[parent].shortcut]);
                let are_even = near.depth - far.depth == far.depth - self.nodes[far.shortcut].depth;
                Node {
                    holder,
                    depth: near.depth + 1,
                    parent,
                    shortcut: if are_even { far.shortcut } else { parent },
                }
            }
            None => Node { holder, depth: 0, parent: own, shortcut: own },
        };
        self.indexes.insert(id, own);
        self.nodes.push(node);
    }
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;

    #[test]
    fn a_token_is_a_copy_of_exactly_those_before_it_in_its_line() {
        let (mut copies, id) = (Copies::default(), |number| TokenId(Uuid::from_u128(number)));
        // The even and the odd numbers are two lines, which part at 0.
        for number in 0..100_u128 {
            copies.add(
                id(number),
                PrincipalId::default(),
                (number > 0).then(|| id(number.saturating_sub(2))),
            );
        }
        for (copy, original) in (0..100).flat_map(|copy| (0..100).map(move |original| (copy, original))) {
            let expected = original < copy && (original == 0 || original % 2 == copy % 2);
            assert_eq!(copies.is_copy(id(copy), id(original)), expected, "{copy} of {original}");
        }
    }
}
