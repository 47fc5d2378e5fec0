//! Plain words for what the ledger says in codes.

mod refusals;

pub(crate) use govledger_describe::{
    action_in_words as action,
    quantities::{capitalized, count, decimal, duration, minor_units, moment, money, number, relative},
    tool,
};
use govledger_model::{Class, Level, RiskLevel};

pub(crate) use self::refusals::{PARTLY_DONE, flaw, problem, problem_title, refused_because};

/// `Old billing mode` for `old_billing_mode`. An id is shown as a name, so `_id` goes.
pub(crate) fn member(name: &str) -> String {
    capitalized(&name.trim_end_matches("_ids").trim_end_matches("_id").replace('_', " "))
}

pub(crate) fn class(class: Class) -> &'static str {
    match class {
        Class::Read => "Reads data",
        Class::Write => "Changes data",
        Class::Delete => "Deletes data",
        Class::BulkUpdate => "Changes many records",
        Class::Payment => "Makes a payment",
        Class::CustomerMessage => "Writes to a customer",
        Class::PermissionChange => "Changes permissions",
        Class::CrossTenant => "Reaches another tenant",
    }
}

pub(crate) fn level(level: Level) -> &'static str {
    match level {
        Level::Read => "Can read",
        Level::Write => "Can write",
        Level::Trigger => "Can trigger",
    }
}

pub(crate) fn risk(level: RiskLevel) -> String {
    format!("{} risk", member(level.as_str()))
}
