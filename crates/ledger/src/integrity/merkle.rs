//! Proofs from the stored Merkle hashes. Those are not trusted: whatever is made of them is checked against
//! a sealed root.

use std::collections::BTreeSet;

use govledger_log::{Fetched, Hash, Node, Plan, check_consistency, check_inclusion};
use govledger_model::{CompanyId, Seq};
use govledger_store::{Line, NodeRow, Parts, Reader};

use crate::integrity::head::Head;
use crate::{Damage, Result};

const UNPROVED: &str = "is not under the sealed root, by the stored hashes";

pub(crate) fn node_row((node, hash): (Node, Hash)) -> NodeRow {
    NodeRow { level: node.level.into(), position: node.index, hash: hash.0.to_vec() }
}

/// One company's stored tree, up to a head.
#[derive(Clone, Copy)]
pub(crate) struct StoredTree<'a> {
    pub(crate) reader: &'a Reader,
    pub(crate) company: CompanyId,
    pub(crate) head: &'a Head,
}

impl StoredTree<'_> {
    /// Proves that these bodies are the events at their sequences, and returns the path of each.
    pub(crate) async fn prove(self, lines: &[Line]) -> Result<Vec<Vec<Hash>>> {
        if lines.is_empty() {
            return Ok(Vec::new());
        }
        let Head { size, root, .. } = *self.head;
        let unproved = |line: &Line| Damage::Broken { seq: line.seq, check: UNPROVED };
        let plan = |line: &Line| Plan::inclusion(line.seq.wrapping_sub(1), size).map_err(|_| unproved(line));
        let plans = lines.iter().map(plan).collect::<Result<Vec<_>, _>>()?;
        let fetched = self.fetch(&plans).await?;
        let paths = lines.iter().zip(&plans).map(|(line, plan)| {
            let check = |path: Vec<_>| {
                check_inclusion(&path, line.seq - 1, Hash::leaf(&line.body), size, root).map(|()| path)
            };
            plan.prove(&fetched).and_then(check).map_err(|_| unproved(line).into())
        });
        paths.collect()
    }

    /// The proof that the tree of `size` events extends that of `old_size`. Its receiver checks it.
    pub(crate) async fn consistency(self, old_size: Seq, size: Seq) -> Result<Vec<Hash>> {
        let plan = [Plan::consistency(old_size, size)?];
        let path = plan[0].prove(&self.fetch(&plan).await?);
        Ok(path.map_err(|_| Damage::Broken { seq: old_size, check: UNPROVED })?)
    }

    /// Whether the stored hashes prove that the head extends an earlier tree.
    pub(crate) async fn extends(self, old_size: Seq, old_root: Hash) -> Result<bool> {
        let plan = [Plan::consistency(old_size, self.head.size)?];
        let path = plan[0].prove(&self.fetch(&plan).await?);
        Ok(path
            .and_then(|path| check_consistency(&path, old_size, old_root, self.head.size, self.head.root))
            .is_ok())
    }

    async fn fetch(self, plans: &[Plan]) -> Result<Fetched> {
        let mut fetched = Fetched::default();
        let nodes: BTreeSet<_> =
            plans.iter().flat_map(Plan::nodes).map(|node| (node.level.into(), node.index)).collect();
        for row in self.reader.nodes(self.company.0, &Vec::from_iter(nodes)).await? {
            if let (Ok(level), Ok(hash)) = (row.level.try_into(), row.hash.as_slice().try_into()) {
                fetched.add_node(Node { level, index: row.position }, hash);
            }
        }
        let leaves: BTreeSet<Seq> =
            plans.iter().flat_map(Plan::leaves).flatten().map(|index| index + 1).collect();
        let add_leaf = |line: Line| fetched.add_leaves(line.seq - 1, Hash::try_from(line.hash.as_slice()));
        self.reader.visit(self.company.0, &Vec::from_iter(leaves), Parts::Hash, add_leaf).await?;
        Ok(fetched)
    }
}
