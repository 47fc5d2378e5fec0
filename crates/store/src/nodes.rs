//! The `merkle_nodes` table: the hashes that make a proof cost O(log n).

use uuid::Uuid;

use crate::value::Columns;
use crate::{Insert, Kind, Query, Reader, Result, Transaction, Value};

const SELECT: &str = "SELECT level, position, hash FROM merkle_nodes WHERE company_id = $1";

/// The hash of a complete subtree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeRow {
    /// The subtree has 2^level leaves.
    pub level: u64,
    /// Its place among the subtrees of that level, from 0.
    pub position: u64,
    /// Its hash.
    pub hash: Vec<u8>,
}

impl NodeRow {
    fn read(row: &mut Columns) -> Result<Self> {
        Ok(Self { level: row.count()?, position: row.count()?, hash: row.bytes() })
    }
}

impl Reader {
    /// The nodes at these levels and positions, in no order.
    pub async fn nodes(&self, company: Uuid, wanted: &[(u64, u64)]) -> Result<Vec<NodeRow>> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        // Asking for every level at every position is one prepared statement, and finds few extra rows.
        let (levels, positions): (Vec<u64>, Vec<u64>) = wanted.iter().copied().unzip();
        let query = Query::new(SELECT).bind(company).and_among(self.dialect, "level", &levels[..]);
        let mut nodes =
            self.all(query.and_among(self.dialect, "position", &positions[..]), NodeRow::read).await?;
        nodes.retain(|node| wanted.contains(&(node.level, node.position)));
        Ok(nodes)
    }

    /// All of a company's nodes: one for every 128 events.
    pub async fn all_nodes(&self, company: Uuid) -> Result<Vec<NodeRow>> {
        self.all(Query::new(SELECT).bind(company), NodeRow::read).await
    }
}

/// Stores the nodes of some companies.
pub(crate) fn insert(nodes: &[(Uuid, &NodeRow)]) -> Insert {
    let row = |&(company, node): &(Uuid, &NodeRow)| -> [Value; 4] {
        [company.into(), node.level.into(), node.position.into(), node.hash.clone().into()]
    };
    Insert {
        into: "merkle_nodes (company_id, level, position, hash)".into(),
        kinds: [Kind::Id, Kind::Integer, Kind::Integer, Kind::Bytes][..].into(),
        on_conflict: "ON CONFLICT (company_id, level, position) DO UPDATE SET hash = excluded.hash".into(),
        values: nodes.iter().flat_map(row).collect(),
    }
}

impl Transaction {
    /// Deletes a company's nodes.
    pub async fn clear_nodes(&self, company: Uuid) -> Result<()> {
        self.change(Query::new("DELETE FROM merkle_nodes WHERE company_id = $1").bind(company))
            .await
            .map(drop)
    }
}
