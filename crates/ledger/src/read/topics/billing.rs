//! Who can start an agent, and who can trigger each personal one.

use govledger_model::{I1Entry, Page, Paging, PrincipalId, Starter};

use crate::Result;
use crate::read::Reading;
use crate::read::paging::Window;

impl Reading {
    /// Who can start an agent, and by what right.
    pub async fn starters(&self, id: PrincipalId, paging: &Paging) -> Result<Page<Starter>> {
        let starters = self.viewer()?.starters(id)?.into_iter();
        Ok(Window::new(paging)?.select(starters.map(|it| (it.principal_id, it))).into_page())
    }

    /// Each personal agent, with its targets and triggerers.
    pub async fn i1(&self, paging: &Paging) -> Result<Page<I1Entry>> {
        let viewer = self.viewer()?;
        let agents = viewer.state.agents.personal().filter(|agent| viewer.sees_agent(agent));
        let agents = Vec::from_iter(agents.map(|agent| (agent.id, agent)));
        Ok(Window::new(paging)?.select(agents.into_iter()).show(|agent| viewer.i1_entry(agent)))
    }
}
