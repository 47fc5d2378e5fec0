//! Finds the text that an erasure of a person removes.

use std::collections::BTreeSet;

use govledger_model::view::{Cell, TRANSFERS};
use govledger_model::{PrincipalId, Seq};
use govledger_projections::Record;
use govledger_store::{Reader, ViewQuery};
use uuid::Uuid;

use crate::Result;
use crate::write::encode::Extension;

const PAGE_ROWS: usize = 1_000;

/// The events with text that are by the person, or about them or one of their grants, delegations or
/// transfers. Those up to `committed` are in the store, and the rest in the extension.
pub(crate) async fn texts_of(
    reader: &Reader,
    extension: &Extension,
    committed: Seq,
    person: PrincipalId,
) -> Result<Vec<Seq>> {
    let state = &extension.chain.state;
    let company = state.company.id.0;
    let mut subjects = stored_transfers(reader, company, person).await?;
    subjects.insert(person.0);
    subjects.extend(state.access.grants_after(None).filter(|it| it.subject_id == person.0).map(|it| it.id.0));
    subjects.extend(state.delegations.after(None).filter(|it| it.principal_id == person).map(|it| it.id.0));
    subjects.extend(state.ownership.transfers_to(person).map(|it| it.id.0));
    let finished = extension
        .finished
        .iter()
        .filter_map(|(_, record)| if let Record::Transfer(it) = record { Some(it) } else { None });
    subjects
        .extend(finished.filter(|it| [it.from_owner_id, it.to_owner_id].contains(&person)).map(|it| it.id.0));

    let mut sequences = Vec::new();
    for subject in &subjects {
        sequences.extend(reader.texts_involving(company, *subject).await?);
    }
    sequences.retain(|seq| *seq <= committed);
    let uncommitted = extension.rows.events.iter().filter(|event| {
        let mut named = [event.index.actor_id, event.index.subject_id].into_iter().flatten();
        event.text.is_some() && named.any(|id| subjects.contains(&id))
    });
    sequences.extend(uncommitted.map(|event| event.seq));
    Ok(sequences)
}

/// State has forgotten the transfers that have ended, so only their view can list them.
async fn stored_transfers(reader: &Reader, company: Uuid, person: PrincipalId) -> Result<BTreeSet<Uuid>> {
    let any_of = ["from_owner_id", "to_owner_id"].map(|column| (column, Cell::Id(person.0))).into();
    let (mut query, mut ids) =
        (ViewQuery { any_of, ..ViewQuery::new(&TRANSFERS, PAGE_ROWS) }, BTreeSet::new());
    loop {
        let rows = reader.view_rows(company, &query).await?;
        ids.extend(rows.iter().map(|row| row.id));
        if rows.len() < PAGE_ROWS {
            return Ok(ids);
        }
        query.after = rows.last().map(|row| row.id);
    }
}
