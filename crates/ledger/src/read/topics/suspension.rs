//! Who is suspended, and the flags that were raised.

use govledger_model::{Flag, FlagFilter, FlagId, Page, Paging, PrincipalId, Status, Suspension};
use govledger_projections::State;

use crate::Result;
use crate::read::paging::{Window, passes};
use crate::read::views::Listing;
use crate::read::{Reading, visible};

impl Reading {
    /// Whether a principal is suspended, and why.
    pub async fn suspension(&self, id: PrincipalId) -> Result<Suspension> {
        let viewer = self.viewer()?;
        self.fill(viewer.state.suspension(viewer.agent(id)?)).await
    }

    /// The models that are suspended now.
    pub async fn suspensions(&self, paging: &Paging) -> Result<Page<Suspension>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let suspended = viewer.state.agents.after(window.start()).filter(|agent| {
            agent.status != Status::Deleted && viewer.state.is_suspended(agent) && viewer.sees_agent(agent)
        });
        let selection = window.select(suspended.map(|agent| (agent.id, agent)));
        self.fill_page(selection.map(|agent| viewer.state.suspension(agent))).await
    }

    /// A flag, open or lifted.
    pub async fn flag_by_id(&self, id: FlagId) -> Result<Flag> {
        let viewer = self.viewer()?;
        let mut found =
            self.list(Listing::<Flag>::new().id("id", Some(id)), &Paging::default(), |_| true).await?;
        let flag = visible(found.items.pop().map(|(_, flag)| flag), |flag| viewer.sees_flag(flag))?;
        self.fill(with_reasons(viewer.state, flag)).await
    }

    /// The flags, open and lifted.
    pub async fn flags(&self, paging: &Paging, filter: &FlagFilter) -> Result<Page<Flag>> {
        let viewer = self.viewer()?;
        let listing = Listing::<Flag>::new().id("agent_id", filter.agent_id);
        let keep = |flag: &Flag| passes(filter.open, flag.lifted_at.is_none()) && viewer.sees_flag(flag);
        self.fill_page(self.list(listing, paging, keep).await?.map(|flag| with_reasons(viewer.state, flag)))
            .await
    }
}

/// A flag's row has only its first reason. State has them all, while it is open.
fn with_reasons(state: &State, row: Flag) -> Flag {
    let open = state.agents.get(row.agent_id).and_then(|agent| agent.flag.as_deref());
    open.filter(|open| open.id == row.id).cloned().unwrap_or(row)
}
