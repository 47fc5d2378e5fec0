//! Removes the text of events, and its copies in the views.

use govledger_model::view::{ACTIONS, ColumnKind, TABLES};
use govledger_model::{Event, Fact};
use uuid::Uuid;

use crate::log_table::LogTable;
use crate::{Line, Parts, Query, Result, Transaction};

/// The ids of the rows that can have a copy of an event's text.
pub(crate) fn holders(line: &Line) -> Vec<Uuid> {
    let Ok(event) = Event::parse(&line.body) else { return Vec::new() };
    let flag = match &event.fact {
        Fact::AgentFlag(flagged) => Some(flagged.flag_id.0),
        Fact::AgentCreate(created) => created.flag_id.map(Uuid::from),
        _ => None,
    };
    [Some(event.id.0), event.subject, flag].into_iter().flatten().collect()
}

impl Transaction {
    pub(crate) async fn erase(&self, company: Uuid, sequences: &[u64]) -> Result<()> {
        let (mut sequences, mut ids) = (sequences.to_vec(), Vec::new());
        sequences.sort_unstable();
        self.visit(company, &sequences, Parts::Body, |line| ids.extend(holders(&line))).await?;
        let (events, actions) = (LogTable::events(self.dialect), LogTable::actions(self.dialect));
        self.change(events.among("UPDATE events SET text = NULL", company, &sequences)).await?;
        let of_calls = format!("UPDATE {} SET resource = NULL", actions.name);
        self.change(actions.among(&of_calls, company, &sequences)).await?;
        for table in TABLES.iter().filter(|table| table.name != ACTIONS.name) {
            for column in table.columns.iter().filter(|column| column.kind == ColumnKind::Text) {
                let (view, name) = (table.name, column.name);
                let query = Query::new(format!("UPDATE {view} SET {name} = NULL WHERE company_id = $1"));
                let query = query.bind(company).and_among(self.dialect, "id", &ids[..]);
                self.change(query.and_among(self.dialect, &format!("{name}_seq"), &sequences[..])).await?;
            }
        }
        Ok(())
    }
}
