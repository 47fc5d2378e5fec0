//! Choosing a person, group or agent: from a list while that is short, and else by typing the name.

use govledger_model::{AgentFilter, Flaw, GroupFilter, Kind, Label, Page, PrincipalId, Status, Text, limits};
use uuid::Uuid;

use crate::{
    failure::Result,
    fields::{Fields, flawed},
    visit::{Visit, first},
};
use govledger_describe::handle;

/// The most of one kind that a list offers.
const LISTED: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Among {
    People,
    Groups,
    Models,
    Services,
    /// People and agents who have left or are disabled.
    Inactive,
    Deleted,
}

impl Among {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::People => "People",
            Self::Groups => "Groups",
            Self::Models => "AI agents",
            Self::Services => "Services",
            Self::Inactive => "No longer active",
            Self::Deleted => "Deleted",
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Choices {
    /// Each kind in the order of its names.
    pub(super) kinds: Vec<(Among, Vec<(Uuid, String)>)>,
    pub(super) is_partial: bool,
}

impl Choices {
    pub(crate) fn without(mut self, id: impl Into<Option<PrincipalId>>) -> Self {
        let id = id.into().map(Uuid::from);
        self.kinds.iter_mut().for_each(|(_, items)| items.retain(|(other, _)| Some(*other) != id));
        self
    }

    pub(super) fn offers(&self, value: &str) -> bool {
        self.kinds.iter().flat_map(|(_, items)| items).any(|(id, _)| id.to_string() == value)
    }

    /// Any one of them, to ask the rules about.
    pub(crate) fn any(&self) -> Option<Uuid> {
        self.kinds.iter().flat_map(|(_, items)| items).map(|(id, _)| *id).next()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.kinds.iter().all(|(_, items)| items.is_empty())
    }
}

impl Visit {
    pub(crate) async fn choices(&self, among: &[Among]) -> Result<Choices> {
        let mut choices = Choices::default();
        for &kind in among {
            let Page { mut items, next_cursor } = self.candidates(kind, None, LISTED).await?;
            items.sort_by_cached_key(|(_, name)| name.to_lowercase());
            for namesakes in items.chunk_by_mut(|(_, a), (_, b)| a == b).filter(|same| same.len() > 1) {
                namesakes.iter_mut().for_each(|(id, name)| *name = format!("{name} ({})", handle(*id)));
            }
            choices.is_partial |= next_cursor.is_some();
            choices.kinds.push((kind, items));
        }
        Ok(choices)
    }

    /// The one whom a field names, by id or by name. A name that several share names nobody.
    pub(crate) async fn chosen(&self, fields: &Fields, field: &str, among: &[Among]) -> Result<Option<Uuid>> {
        if let Ok(id) = fields.optional(field) {
            return Ok(id);
        }
        let typed = fields.get(field).unwrap_or_default();
        let plain: Label = typed
            .rsplit_once(" (")
            .map_or(typed, |(name, _)| name)
            .parse()
            .map_err(|flaw| flawed(field, flaw))?;
        let is_meant = |(id, name): &(Uuid, String)| {
            name.to_lowercase() == typed.to_lowercase() || format!("{name} ({})", handle(*id)) == typed
        };
        let mut found = Vec::new();
        for &kind in among {
            found.extend(
                self.candidates(kind, Some(&plain), limits::PAGE_ITEMS)
                    .await?
                    .items
                    .into_iter()
                    .filter(is_meant),
            );
        }
        match found[..] {
            [(id, _)] => Ok(Some(id)),
            [] => Err(flawed(field, Flaw::Unknown)),
            _ => Err(flawed(field, Flaw::Duplicate)),
        }
    }

    async fn candidates(
        &self,
        among: Among,
        part: Option<&Label>,
        limit: usize,
    ) -> Result<Page<(Uuid, String)>> {
        let named =
            |id: Uuid, name: Option<Text>| (id, name.map_or_else(|| handle(id), |name| name.to_string()));
        let (kind, status) = match among {
            Among::People => (Some(Kind::Human), Status::Active),
            Among::Models => (Some(Kind::Model), Status::Active),
            Among::Services => (Some(Kind::Service), Status::Active),
            Among::Inactive => (None, Status::Disabled),
            Among::Deleted => (None, Status::Deleted),
            Among::Groups => {
                let Page { items, next_cursor } =
                    self.reading.groups(&first(limit), &GroupFilter::default()).await?;
                return Ok(Page {
                    items: items.into_iter().map(|it| named(it.id.0, it.name)).collect(),
                    next_cursor,
                });
            }
        };
        let filter = AgentFilter { kind, status: Some(status), q: part.cloned(), ..Default::default() };
        let Page { items, next_cursor } = self.reading.agents(&first(limit), &filter).await?;
        Ok(Page { items: items.into_iter().map(|it| named(it.id.0, it.name)).collect(), next_cursor })
    }
}
