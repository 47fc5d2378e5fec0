//! `receipt list`: as a table, or streamed for a spreadsheet or a log collector.

use anyhow::Result;
use csv::{QuoteStyle, WriterBuilder};
use govledger_model::{Action, CorrelationId, Decision, Family, Order, ReceiptFilter, TaskId, Timestamp};
use serde_json::Value;

use crate::{
    arguments::{earlier, one_of},
    output::Names,
    session::{Limit, Session},
    terminal::{self, printable, say},
};

const TABLE_COLUMNS: &[&str] =
    &["sequence", "at", "action", "decision", "deny_reason", "actor_id", "subject_id", "id"];
const CSV_COLUMNS: [&str; 15] = [
    "sequence",
    "at",
    "id",
    "action",
    "decision",
    "refusal",
    "deny_reason",
    "actor_id",
    "actor_name",
    "subject_id",
    "subject_name",
    "reason",
    "correlation_id",
    "receipt_hash",
    "details",
];

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    Jsonl,
}

#[derive(clap::Args)]
pub(crate) struct List {
    /// Such as `agent.flag`
    #[arg(long, hide_possible_values = true, value_parser = one_of!(Action))]
    action: Option<Action>,
    #[arg(long, value_parser = one_of!(Decision))]
    decision: Option<Decision>,
    #[arg(long, value_parser = one_of!(Family))]
    family: Option<Family>,
    /// Only what this principal did
    #[arg(long, value_name = "PRINCIPAL")]
    actor: Option<String>,
    /// Only what was done to this principal, or to the thing with this id
    #[arg(long)]
    subject: Option<String>,
    /// Only the trail of this task: what was done to it and in its runs, refused calls included
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
    /// Only the events of one command
    #[arg(long, value_name = "ID")]
    correlation_id: Option<CorrelationId>,
    /// A time, or a span before now such as 24h
    #[arg(long, value_name = "TIME", value_parser = earlier)]
    since: Option<Timestamp>,
    /// Likewise
    #[arg(long, value_name = "TIME", value_parser = earlier)]
    until: Option<Timestamp>,
    /// `desc` is newest first
    #[arg(long, default_value = "asc", value_parser = one_of!(Order))]
    order: Order,
    #[command(flatten)]
    limit: Limit,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

impl List {
    pub(super) async fn run(self, session: &Session<'_>) -> Result<()> {
        let Self { action, decision, family, correlation_id, since, until, order, limit, .. } = self;
        let actor_id = session.principal_if(&self.actor).await?;
        let subject_id = session.principal_if(&self.subject).await?.map(Into::into);
        let filter = ReceiptFilter {
            action,
            decision,
            actor_id,
            subject_id,
            task_id: self.task,
            correlation_id,
            family,
            since,
            until,
        };
        let call = session.client.receipts().filter(&filter).query("order", order);
        match self.format {
            Format::Table => session.list(call, limit, TABLE_COLUMNS).await,
            Format::Jsonl => {
                session.each_page(call, limit, |page| page.iter().try_for_each(|item| say!("{item}"))).await
            }
            Format::Csv => {
                let (names, mut header) = (session.names().await, Some(CSV_COLUMNS.map(str::to_owned)));
                let write_page = |page: Vec<Value>| {
                    let mut writer =
                        WriterBuilder::new().quote_style(QuoteStyle::Always).from_writer(Vec::new());
                    for row in
                        header.take().into_iter().chain(page.iter().map(|receipt| row(receipt, &names)))
                    {
                        writer.write_record(row)?;
                    }
                    terminal::write(&writer.into_inner()?)
                };
                session.each_page(call, limit, write_page).await
            }
        }
    }
}

fn row(receipt: &Value, names: &Names) -> [String; CSV_COLUMNS.len()] {
    let text = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let name = |member| names.0.get(&text(&receipt[member])).cloned().unwrap_or_default();
    CSV_COLUMNS.map(|column| {
        inert(&match column {
            "actor_name" => name("actor_id"),
            "subject_name" => name("subject_id"),
            "reason" => text(&receipt["details"]["reason"]),
            member => text(&receipt[member]),
        })
    })
}

/// A spreadsheet runs a cell that begins like a formula. Where `;` divides cells, one also begins after each.
fn inert(text: &str) -> String {
    let begins_formula = |part: &str| {
        let start = part.trim_start_matches(|character: char| character.is_whitespace() || character == '"');
        start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    let defuse = |part: &str| if begins_formula(part) { format!("'{part}") } else { part.to_owned() };
    printable(text).split(';').map(defuse).collect::<Vec<_>>().join(";")
}
