//! A list in which things are ticked, so that one form acts on many, and on none that it did not show.

use std::str::FromStr;

use govledger_model::Flaw;
use maud::{Markup, html};
use uuid::Uuid;

use super::Form;
use crate::{
    failure::Result,
    fields::{Fields, flawed, flawed_because},
};

const PREFIX: &str = "tick-";

impl Form<'_> {
    /// A row that is ticked at first. It sends its thing's id, and one more value that the command needs.
    pub(crate) fn tick(&self, (id, other): (Uuid, impl ToString), title: Markup, detail: Markup) -> Markup {
        let (name, other) = (format!("{PREFIX}{id}"), other.to_string());
        let is_ticked = self.attempt.is_none() || self.value(&name) == Some(&other);
        html! {
            div.field.check.tick {
                label for=(name) { (title) }
                input id=(name) type="checkbox" name=(name) value=(other) checked[is_ticked];
                div.detail { (detail) }
            }
        }
    }
}

impl Fields {
    /// What each ticked row has sent.
    pub(crate) fn ticked<T: FromStr>(&self, most: usize) -> Result<Vec<(Uuid, T)>> {
        let rows = self.iter().filter_map(|(name, other)| Some((name.strip_prefix(PREFIX)?, other)));
        let ids: Option<Vec<_>> = rows.map(|(id, other)| id.parse().ok().zip(other.parse().ok())).collect();
        match ids.ok_or_else(|| flawed("", Flaw::Invalid))? {
            ids if ids.is_empty() => Err(flawed_because("", Flaw::Required, "Tick at least one.")),
            ids if ids.len() > most => Err(flawed("", Flaw::TooLong)),
            ids => Ok(ids),
        }
    }
}
