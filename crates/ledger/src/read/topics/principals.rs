//! Principals, their presence, and their names.

use std::collections::BTreeMap;

use govledger_model::{
    Agent, AgentFilter, ApiResource, Filler, Kind, Label, Me, Page, Paging, PrincipalId, Rank, Status,
    Target, Text, TextField, limits,
};
use govledger_projections::Principal;

use uuid::Uuid;

use crate::Result;
use crate::read::Reading;
use crate::read::paging::{Selection, Window, passes};

/// The text by which something can be found.
struct Labels {
    name: Option<Text>,
    role: Option<Text>,
}

impl Labels {
    fn of(principal: &Principal) -> Self {
        Self { name: principal.text(TextField::Name), role: principal.role() }
    }

    fn matches(&self, filter: &AgentFilter) -> bool {
        let name = self.name.as_ref().map(Text::to_string).unwrap_or_default().to_lowercase();
        passes(filter.role.as_ref().map(Label::to_string), self.role.as_ref().map(Text::to_string))
            && filter.q.as_ref().is_none_or(|part| name.contains(&part.to_lowercase()))
    }
}

impl ApiResource for Labels {
    fn fill(&mut self, filler: &mut impl Filler) {
        filler.text("name", &mut self.name);
        filler.text("role", &mut self.role);
    }
}

impl Reading {
    /// The caller. This is all that a token can read before it has stepped up, if it must.
    pub async fn me(&self) -> Result<Me> {
        self.fill(self.caller()?.me()?).await
    }

    /// A principal.
    pub async fn agent(&self, id: PrincipalId) -> Result<Agent> {
        let viewer = self.viewer()?;
        self.fill(viewer.show(viewer.agent(id)?)).await
    }

    /// The principals.
    pub async fn agents(&self, paging: &Paging, filter: &AgentFilter) -> Result<Page<Agent>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let named =
            filter.external_id.as_ref().map(|id| viewer.with_external_id(&self.company.keys.for_rules(), id));
        let keep = |agent: &&Principal| {
            filter.status.map_or(agent.status != Status::Deleted, |status| status == agent.status)
                && named.is_none_or(|named| named.is_some_and(|named| named.id == agent.id))
                && passes(filter.kind, agent.kind)
                && passes(filter.role.as_deref().map(Rank::of), agent.rank)
                && passes(filter.owner_id, agent.owner_id)
                && passes(filter.billing_mode, (agent.kind == Kind::Model).then(|| agent.billing.mode()))
                && passes(filter.suspended, viewer.state.is_suspended(agent))
                && viewer.sees_agent(agent)
        };
        let candidates = |window: Window<PrincipalId>| {
            window
                .select(viewer.state.agents.after(window.start()).filter(keep).map(|agent| (agent.id, agent)))
        };
        if filter.role.is_none() && filter.q.is_none() {
            return self.show_agents(candidates(window)).await;
        }
        // State holds no text, so these two filters read the candidates' text, a stretch at a time.
        let (mut found, mut stretch) = (Vec::new(), Window { limit: limits::PAGE_ITEMS, ..window });
        loop {
            let Selection { items, next } = candidates(stretch);
            let labels: Vec<_> = items.iter().map(|(_, agent)| Labels::of(agent)).collect();
            let labelled = items.into_iter().zip(self.fill(labels).await?);
            found.extend(labelled.filter(|(_, labels)| labels.matches(filter)).map(|(item, _)| item));
            if next.is_none() || found.len() > window.limit {
                return self.show_agents(window.cut(found)).await;
            }
            stretch.after = next;
        }
    }

    /// The active human owners.
    pub async fn owners(&self, paging: &Paging) -> Result<Page<Agent>> {
        let viewer = self.viewer()?;
        let owners = viewer.state.agents.owners().filter(|owner| viewer.sees_agent(owner));
        let selection = Window::new(paging)?.select(owners.map(|owner| (owner.id, owner)));
        self.show_agents(selection).await
    }

    /// The names that the caller may see of the company, principals, spaces, channels and groups among `ids`.
    pub async fn names(&self, ids: &[Uuid]) -> Result<BTreeMap<Uuid, String>> {
        let viewer = self.viewer()?;
        let (state, access, reads_log) = (viewer.state, &viewer.state.access, viewer.sees_log());
        let name = |id: Uuid| {
            let agent = state.agents.get(id.into()).filter(|agent| reads_log || viewer.sees_agent(agent));
            let space =
                access.space(id.into()).filter(|it| reads_log || viewer.sees_target(Target::Space(it.id)));
            let channel = access
                .channel(id.into())
                .filter(|it| reads_log || viewer.sees_target(Target::Channel(it.id)));
            let group = access.group(id.into()).filter(|group| reads_log || viewer.sees_group(group));
            (agent.and_then(|agent| agent.text(TextField::Name)))
                .or_else(|| space?.name.clone())
                .or_else(|| channel?.name.clone())
                .or_else(|| group?.name.clone())
                .or_else(|| (id == state.company.id.0).then(|| Text::at(1)))
        };
        self.fill_names(ids.iter().map(|&id| (id, name(id))).collect()).await
    }

    /// The names of these principals, whether or not the caller sees them.
    pub(in crate::read) async fn agents_names(&self, ids: &[PrincipalId]) -> Result<BTreeMap<Uuid, String>> {
        if ids.is_empty() {
            return Ok(BTreeMap::new());
        }
        let agents = &self.state()?.agents;
        self.fill_names(
            ids.iter().map(|id| (id.0, agents.get(*id).and_then(|it| it.text(TextField::Name)))).collect(),
        )
        .await
    }

    /// The names that have not been erased, under their keys.
    async fn fill_names<Key: Ord>(&self, names: Vec<(Key, Option<Text>)>) -> Result<BTreeMap<Key, String>> {
        let (keys, labels): (Vec<_>, Vec<_>) =
            names.into_iter().map(|(key, name)| (key, Labels { name, role: None })).unzip();
        let filled = keys.into_iter().zip(self.fill(labels).await?);
        Ok(filled.filter_map(|(key, labels)| Some((key, labels.name?.to_string()))).collect())
    }

    async fn show_agents(&self, selection: Selection<PrincipalId, &Principal>) -> Result<Page<Agent>> {
        let viewer = self.viewer()?;
        self.fill_page(selection.map(|agent| viewer.show(agent))).await
    }
}
