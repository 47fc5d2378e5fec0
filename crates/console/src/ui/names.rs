//! Names in place of ids.

use std::collections::{BTreeMap, BTreeSet};

use govledger_describe::handle;
use govledger_model::{PrincipalId, Text};
use maud::{Markup, html};
use serde::Serialize;
use serde_json::Value;
use uuid::Uuid;

use super::exact;
use crate::{failure::Result, visit::Visit};

/// How many a list names.
pub(crate) const LISTED: usize = 8;

#[derive(Default)]
pub(crate) struct Names(BTreeMap<Uuid, String>);

impl Visit {
    /// The names behind all the ids in some resources, as far as the caller may see them.
    pub(crate) async fn names(&self, resources: &(impl Serialize + Sync)) -> Result<Names> {
        let mut ids = BTreeSet::new();
        collect(&serde_json::to_value(resources)?, &mut ids);
        Ok(if ids.is_empty() {
            Names::default()
        } else {
            Names(self.reading.names(&Vec::from_iter(ids)).await?)
        })
    }
}

fn collect(value: &Value, ids: &mut BTreeSet<Uuid>) {
    match value {
        Value::String(text) => ids.extend(Uuid::try_parse(text)),
        Value::Array(items) => items.iter().for_each(|item| collect(item, ids)),
        Value::Object(members) => members.values().for_each(|member| collect(member, ids)),
        _ => {}
    }
}

/// A name's first letter on a colour of its own, to help the eye along a list. It is no part of the text.
pub(crate) fn avatar(id: PrincipalId, name: Option<impl ToString>) -> Markup {
    let initial = name.and_then(|name| name.to_string().chars().find(|letter| letter.is_alphanumeric()));
    html! { span.avatar data-initial=[initial] data-hue=(id.0.as_u128() % 5) aria-hidden="true" {} }
}

impl Names {
    /// Adds a name that came with a resource.
    pub(crate) fn learn(&mut self, id: PrincipalId, name: &Option<Text>) {
        self.0.extend(name.as_ref().map(|name| (id.0, name.to_string())));
    }

    pub(crate) fn avatar(&self, id: PrincipalId) -> Markup {
        avatar(id, self.0.get(&id.0))
    }
    pub(crate) fn has(&self, id: Uuid) -> bool {
        self.0.contains_key(&id)
    }

    /// A name that is erased, or not the caller's to see, gives way to a piece of the id.
    pub(crate) fn of(&self, id: impl Into<Uuid>) -> Markup {
        let id = id.into();
        self.0.get(&id).map_or_else(|| html! { i title=(id) { "unnamed " (handle(id)) } }, |name| exact(name))
    }

    /// The same for a sentence that is put together as plain text.
    pub(crate) fn text(&self, id: Uuid) -> String {
        self.0.get(&id).cloned().unwrap_or_else(|| format!("unnamed {}", handle(id)))
    }

    /// Whoever acted. Timers and the root token are nobody in the company.
    pub(crate) fn actor(&self, id: Option<PrincipalId>) -> Markup {
        id.map_or_else(|| html! { "The system" }, |id| self.of(id))
    }

    /// The name, as a link to the page of that person or agent.
    pub(crate) fn link(&self, id: PrincipalId) -> Markup {
        html! {
            @if self.has(id.0) { a href={ "/console/agents/" (id) } { (self.of(id)) } } @else { (self.of(id)) }
        }
    }

    /// As in "Alex, Sam and 3 more".
    pub(crate) fn list(&self, ids: &[PrincipalId]) -> Markup {
        self.list_of(ids, LISTED, 0)
    }

    /// The same for a list that lacks so many.
    pub(crate) fn list_and_more(&self, ids: &[PrincipalId], unlisted_count: usize) -> Markup {
        self.list_of(ids, LISTED, unlisted_count)
    }

    pub(super) fn list_of(&self, ids: &[PrincipalId], most: usize, unlisted_count: usize) -> Markup {
        let (named, rest) = ids.split_at(ids.len().min(most));
        html! {
            @for (index, id) in named.iter().enumerate() {
                @if index + 1 == ids.len() && index > 0 { " and " } @else if index > 0 { ", " }
                (self.of(*id))
            }
            @if !rest.is_empty() { " and " (rest.len() + unlisted_count) " more" }
        }
    }
}
