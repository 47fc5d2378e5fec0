//! Replays the events of one task or run, and compares the result with its row in the view.

use std::collections::BTreeMap;

use govledger_model::view::{Cell, ColumnKind, RUNS, TASKS, Table};
use govledger_model::{
    AggregateVersions, CompanyId, DriftKind, PartEvidence, Refusal, RunId, RunVerification, TaskId,
    TaskVerification,
};
use govledger_projections::Record;
use govledger_store::{Access, Reader, Value as Stored, ViewQuery, view_columns, view_values};
use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::integrity::head::Head;
use crate::integrity::merkle::StoredTree;
use crate::read::Reading;
use crate::{Damage, Error, Result};

/// The parts of a task, in order, with their columns. Each also has its member of `aggregate_versions`.
const TASK_PARTS: [(DriftKind, &[&str]); 5] = [
    (DriftKind::State, &["state", "terminal_generation"]),
    (
        DriftKind::Metadata,
        &["title_seq", "title", "priority", "created_by", "created_at", "version", "updated_at"],
    ),
    (DriftKind::Context, &["context_seq", "context"]),
    (DriftKind::Operational, &["agent_id"]),
    (DriftKind::RunSnapshot, &["run_count"]),
];

/// A row, by the names of its SQL columns.
type Columns = Map<String, Value>;

/// A task or run, from both sources and as of one moment.
struct Sides {
    /// The failure to replay it, if there is one.
    replayed: Result<(Record, Columns), DriftKind>,
    stored: Option<Columns>,
}

impl Reading {
    /// Whether a task's view agrees with its history.
    pub async fn verify_task(&self, id: TaskId) -> Result<TaskVerification> {
        let viewer = self.viewer()?;
        let sides = self.sides(&TASKS, id.0).await?;
        let aggregate_versions = match &sides.replayed {
            Ok((Record::Task(task), _)) if viewer.sees_task(&task.task()) => task.latest.aggregate_versions,
            Err(_) if viewer.sees_everything() => AggregateVersions::default(),
            _ => return Err(Refusal::NotFound.into()),
        };
        let parts = TASK_PARTS.map(|(kind, names)| {
            let part = |row: &Columns| {
                let versions = row.get("aggregate_versions").and_then(Value::as_str);
                let versions: Value =
                    versions.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
                let columns = row.clone().into_iter().filter(|(name, _)| names.contains(&name.as_str()));
                columns.chain([("aggregate_version".to_owned(), versions[kind.as_str()].clone())]).collect()
            };
            (kind, sides.compare(&TASKS, part))
        });
        let (drift_kind, evidence) = sides.first_drift(parts);
        let (schema, has_drift) = (TaskVerification::SCHEMA.to_owned(), drift_kind.is_some());
        Ok(TaskVerification {
            schema,
            verified: !has_drift,
            has_drift,
            drift_kind,
            aggregate_versions,
            evidence,
        })
    }

    /// Whether a run's view agrees with its history.
    pub async fn verify_run(&self, id: RunId) -> Result<RunVerification> {
        let viewer = self.viewer()?;
        let sides = self.sides(&RUNS, id.0).await?;
        let aggregate_version = match &sides.replayed {
            Ok((Record::Run(run), _)) if viewer.sees_run(run) => run.aggregate_version,
            Err(_) if viewer.sees_everything() => 0,
            _ => return Err(Refusal::NotFound.into()),
        };
        let (drift_kind, evidence) =
            sides.first_drift([(DriftKind::Lifecycle, sides.compare(&RUNS, Columns::clone))]);
        let (schema, has_drift) = (RunVerification::SCHEMA.to_owned(), drift_kind.is_some());
        Ok(RunVerification {
            schema,
            verified: !has_drift,
            has_drift,
            drift_kind,
            aggregate_version,
            evidence,
        })
    }

    /// Reads in one transaction, since a row that is newer than the history would look like drift.
    async fn sides(&self, table: &'static Table, id: Uuid) -> Result<Sides> {
        let (company, moment) = (self.company_id(), self.company.shared.store.begin(Access::Inspect).await?);
        let row = moment.head(company.0).await?.ok_or(Damage::Unsealed)?;
        let head = Head::unseal(&row, &self.company.keys)?;
        let mut stored =
            moment.stored_rows(company.0, table, &[id]).await?.pop().map(|row| columns(table, row.values));
        let mut replayed = match replay(StoredTree { reader: &moment, company, head: &head }, table, id).await
        {
            Ok(Some(replayed)) => Ok(replayed),
            Ok(None) if stored.is_none() => return Err(Refusal::NotFound.into()),
            Ok(None) => Err(DriftKind::MissingHistory),
            Err(Error::Damaged(_)) => Err(DriftKind::ReplayFailed),
            Err(error) => return Err(error),
        };
        if let (Ok((Record::Task(task), replayed)), Some(stored)) = (&mut replayed, &mut stored) {
            let runs = task.latest.aggregate_versions.run_snapshot;
            replayed.insert("run_count".to_owned(), runs.into());
            stored.insert("run_count".to_owned(), count_runs(&moment, company, id, runs).await?.into());
        }
        moment.commit().await?;
        Ok(Sides { replayed, stored })
    }
}

async fn replay(tree: StoredTree<'_>, table: &'static Table, id: Uuid) -> Result<Option<(Record, Columns)>> {
    let Some(record) = govledger_projections::recall(&tree.history(id).await?) else { return Ok(None) };
    let row = record.row().map_err(Error::internal)?;
    if row.table.name != table.name {
        return Ok(None);
    }
    let mut sequences: Vec<_> = row
        .cells
        .iter()
        .filter_map(|cell| if let Cell::Text(seq) = cell { Some(*seq) } else { None })
        .collect();
    sequences.sort_unstable();
    let texts = tree.texts(&sequences, |_| false).await?;
    Ok(Some((record, columns(table, view_values(row, &|seq, name| texts.copy(seq, name)).collect()))))
}

async fn count_runs(reader: &Reader, company: CompanyId, task: Uuid, expected: u64) -> Result<usize> {
    let query = ViewQuery {
        all_of: vec![("task_id", Cell::Id(task))],
        ..ViewQuery::new(&RUNS, expected as usize + 1)
    };
    Ok(reader.view_rows(company.0, &query).await?.len())
}

fn columns(table: &Table, values: Vec<Stored>) -> Columns {
    let named = view_columns(table).into_iter().zip(values).filter_map(|((name, _), value)| match value {
        Stored::Null => None,
        Stored::Integer(integer) => Some((name, json!(integer))),
        Stored::Id(_) | Stored::Flag(_) | Stored::Text(_) | Stored::Bytes(_) | Stored::List(..) => {
            Some((name, json!(value.to_string())))
        }
    });
    named.collect()
}

impl Sides {
    /// Compares one part. Free text counts, but is not shown.
    fn compare(&self, table: &Table, part: impl Fn(&Columns) -> Columns) -> PartEvidence {
        let (replayed, stored) =
            (self.replayed.as_ref().ok().map(|(_, row)| part(row)), self.stored.as_ref().map(&part));
        let redact = |mut part: Columns| {
            let is_text =
                |name: &str| table.columns.iter().any(|it| it.name == name && it.kind == ColumnKind::Text);
            part.retain(|name, value| !is_text(name) && !value.is_null());
            Value::Object(part)
        };
        PartEvidence {
            matches: replayed.is_some() && replayed == stored,
            replayed: replayed.map(redact),
            stored: stored.map(redact),
        }
    }

    fn first_drift<const N: usize>(
        &self,
        parts: [(DriftKind, PartEvidence); N],
    ) -> (Option<DriftKind>, BTreeMap<String, PartEvidence>) {
        let first = parts.iter().find(|(_, part)| !part.matches).map(|(kind, _)| *kind);
        let evidence = parts.into_iter().map(|(kind, part)| (kind.to_string(), part));
        (self.replayed.as_ref().err().copied().or(first), evidence.collect())
    }
}
