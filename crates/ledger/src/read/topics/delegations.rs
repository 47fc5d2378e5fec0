//! Delegations.

use govledger_model::{Delegation, DelegationFilter, DelegationId, Page, Paging};

use crate::Result;
use crate::read::paging::{Window, passes};
use crate::read::{Reading, visible};

impl Reading {
    /// A delegation.
    pub async fn delegation(&self, id: DelegationId) -> Result<Delegation> {
        let viewer = self.viewer()?;
        let delegation = visible(viewer.state.delegations.get(id), |link| viewer.sees_delegation(link))?;
        self.fill(self.delegation_now(delegation)).await
    }

    /// The delegations.
    pub async fn delegations(&self, paging: &Paging, filter: &DelegationFilter) -> Result<Page<Delegation>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let delegations = viewer.state.delegations.after(window.start()).filter(|link| {
            passes(filter.principal_id, link.principal_id)
                && passes(filter.parent_id, link.parent_id)
                && passes(filter.status, self.validity(link.status, link.expires_at))
                && viewer.sees_delegation(link)
        });
        let selection = window.select(delegations.map(|link| (link.id, link)));
        self.fill_page(selection.map(|link| self.delegation_now(link))).await
    }

    fn delegation_now(&self, link: &Delegation) -> Delegation {
        Delegation { status: self.validity(link.status, link.expires_at), ..link.clone() }
    }
}
