//! Activity as a table, CSV, JSON Lines or OCSF.

use anyhow::Result;
use govledger_describe::{
    Ocsf, handle,
    quantities::{decimal, money, shortened},
};
use govledger_model::{Activity, ActivityCall, CompanyId, Currency};
use uuid::Uuid;

use crate::{
    output::{listed, to_the_second},
    spreadsheet,
    stream::Item,
};

const CALL_COLUMNS: [&str; 10] =
    ["SEQ", "AT", "AGENT", "TOOL", "RESOURCE", "AMOUNT", "OUTCOME", "RULE", "APPROVER", "WHY"];
const EVENT_COLUMNS: [&str; 3] = ["SEQ", "AT", "WHAT HAPPENED"];
#[rustfmt::skip]
const CSV_COLUMNS: [&str; 24] = [
    "sequence", "at", "agent", "tool", "resources", "amount", "currency", "class", "outcome", "rules", "approvers",
    "deny_reason", "reason", "arguments", "note", "sentence", "action", "actor_id", "agent_id", "receipt_id",
    "approval_id", "action_id", "overrun", "charged",
];

/// One long cell would widen every row of a table. `--details` and the other formats have all of it.
const CELL_CHARS: usize = 48;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    Table,
    Csv,
    Jsonl,
    Ocsf,
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub format: Format,
    /// The rows are of any event, so a table has only their sentences.
    pub all: bool,
    pub details: bool,
    pub company: CompanyId,
}

impl Layout {
    pub(super) fn heading(self) -> Result<Option<Item>> {
        let columns = if self.all { &EVENT_COLUMNS[..] } else { &CALL_COLUMNS };
        Ok(match self.format {
            Format::Table => Some(Item::row(columns.iter().map(ToString::to_string), Vec::new())),
            Format::Csv => Some(Item::Lines(spreadsheet::header(&CSV_COLUMNS)?)),
            Format::Jsonl | Format::Ocsf => None,
        })
    }

    pub(super) fn item(self, activity: &Activity) -> Result<Item> {
        match self.format {
            Format::Table => {
                let place = [activity.sequence.to_string(), to_the_second(activity.at)].into_iter();
                let details = if self.details { details(activity) } else { Vec::new() };
                Ok(match self.all {
                    true => Item::row(place.chain([activity.sentence.clone()]), details),
                    false => Item::row(place.chain(cells(activity)), details),
                })
            }
            Format::Csv => {
                Ok(Item::Lines(spreadsheet::line_and_number(csv_cells(activity), charged(activity))?))
            }
            Format::Jsonl => Item::json(activity),
            Format::Ocsf => Item::json(&Ocsf { company: self.company, activity }),
        }
    }
}

fn name(id: impl Into<Uuid>, name: &Option<String>) -> String {
    name.clone().unwrap_or_else(|| handle(id))
}

fn rules(call: &ActivityCall) -> String {
    match call.would_deny {
        true => "none: observed".to_owned(),
        false => listed(call.rules.iter().map(|rule| name(rule.id, &rule.name))),
    }
}

fn approvers(call: &ActivityCall) -> String {
    listed(
        call.approvers.iter().map(|it| name(it.id, &it.name) + if it.standing { " (standing)" } else { "" }),
    )
}

fn is_signed(call: &ActivityCall) -> bool {
    !call.approvers.is_empty() && call.approvers.iter().all(|it| it.key.is_some())
}

fn amount(call: &ActivityCall, write: fn(u64, &Currency) -> String) -> String {
    call.amount
        .zip(call.currency.as_ref())
        .map(|(amount, currency)| write(amount, currency))
        .unwrap_or_default()
}

fn cells(activity: &Activity) -> [String; CALL_COLUMNS.len() - 2] {
    let (outcome, cut) =
        (activity.outcome.to_string(), |cell: String| shortened(&cell, CELL_CHARS).into_owned());
    let Some(call) = &activity.call else {
        let mut cells: [String; CALL_COLUMNS.len() - 2] = Default::default();
        (cells[4], cells[7]) = (outcome, activity.sentence.clone());
        return cells;
    };
    let code =
        activity.deny_reason.as_ref().filter(|_| activity.outcome != govledger_model::EventOutcome::Paused);
    let is_told_best_in_words = !call.counts.is_empty() || call.overrun.is_some();
    let why =
        if is_told_best_in_words { Some(&activity.sentence) } else { activity.reason.as_ref().or(code) };
    [
        cut(name(call.agent_id, &call.agent_name)),
        cut(call.tool.clone().unwrap_or_default()),
        if call.text_missing { "(erased or redacted)".to_owned() } else { cut(listed(&call.resources)) },
        amount(call, money),
        outcome,
        cut(rules(call)),
        cut(approvers(call) + if is_signed(call) { " (signed)" } else { "" }),
        why.cloned().unwrap_or_default(),
    ]
}

/// What a row leaves out or cuts short. The model's note comes last, where it cannot pass for anything else.
pub(in crate::commands) fn details(activity: &Activity) -> Vec<String> {
    let of_call = activity.call.iter().flat_map(|call| &call.approvers);
    let of_call = of_call.filter_map(|it| Some((name(it.id, &it.name), it.key.as_deref()?)));
    let own = activity.details.as_ref().and_then(|data| data["signature"]["key"].as_str());
    let own = activity.actor_id.map(|id| name(id, &activity.actor_name)).zip(own);
    let signers = of_call.chain(own).map(|(person, key)| format!("signed: with {key}, as {person}"));
    signers.chain(activity.call.iter().flat_map(call_details)).collect()
}

fn call_details(call: &ActivityCall) -> Vec<String> {
    let is_cut = listed(&call.resources).chars().nth(CELL_CHARS).is_some();
    let resources = call
        .resources
        .iter()
        .filter(|_| is_cut || call.resources.len() > 1)
        .map(|it| format!("resource: {it}"));
    let others = [
        call.opaque.then(|| "opaque: the runtime could not read this call whole".to_owned()),
        call.text_truncated.then(|| "truncated: the log keeps only a part of this refused call".to_owned()),
        call.arguments.as_ref().map(|arguments| format!("arguments: {arguments}")),
        call.note.as_ref().map(|note| format!("in the model's own words: {note}")),
    ];
    resources
        .chain(call.mentions.iter().map(|it| format!("mention: {it}")))
        .chain(others.into_iter().flatten())
        .collect()
}

/// By how much the row changes what the agent has spent, so that the column adds up.
fn charged(activity: &Activity) -> Option<String> {
    let call = activity.call.as_ref().filter(|call| call.action_id.is_some())?;
    let (now, before) = (call.amount?, call.previous_amount.unwrap_or(0));
    Some(format!(
        "{}{}",
        if now < before { "-" } else { "" },
        decimal(now.abs_diff(before), call.currency.as_ref()?)
    ))
}

fn csv_cells(activity: &Activity) -> [String; CSV_COLUMNS.len() - 1] {
    let of_call =
        |cell: &dyn Fn(&ActivityCall) -> String| activity.call.as_ref().map(cell).unwrap_or_default();
    [
        activity.sequence.to_string(),
        activity.at.to_string(),
        of_call(&|call| name(call.agent_id, &call.agent_name)),
        of_call(&|call| listed(&call.tool)),
        of_call(&|call| listed(&call.resources)),
        of_call(&|call| amount(call, decimal)),
        of_call(&|call| listed(&call.currency)),
        of_call(&|call| listed(call.class)),
        activity.outcome.to_string(),
        of_call(&rules),
        of_call(&approvers),
        listed(&activity.deny_reason),
        listed(&activity.reason),
        of_call(&|call| listed(&call.arguments)),
        of_call(&|call| listed(&call.note)),
        activity.sentence.clone(),
        activity.action.to_string(),
        listed(activity.actor_id),
        of_call(&|call| call.agent_id.to_string()),
        activity.receipt_id.to_string(),
        of_call(&|call| listed(call.approval_id)),
        of_call(&|call| listed(call.action_id)),
        of_call(&|call| {
            listed(call.overrun.zip(call.currency.as_ref()).map(|(it, currency)| decimal(it, currency)))
        }),
    ]
}
