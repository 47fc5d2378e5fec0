//! Delegations.

use std::collections::BTreeMap;

use govledger_model::{Delegation, DelegationFilter, DelegationId, Page, Paging, Validity};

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
        let keep = |link: &&Delegation| {
            passes(filter.principal_id, link.principal_id)
                && passes(filter.parent_id, link.parent_id)
                && passes(filter.status, self.validity(link.status, link.expires_at))
                && viewer.sees_delegation(link)
        };
        let all = &viewer.state.delegations;
        let selection = match filter.principal_id.filter(|_| filter.status == Some(Validity::Active)) {
            Some(holder) => {
                let held = BTreeMap::from_iter(all.held_by(holder).filter(keep).map(|link| (link.id, link)));
                window.select(held.into_iter())
            }
            None => window.select(all.after(window.start()).filter(keep).map(|link| (link.id, link))),
        };
        self.fill_page(selection.map(|link| self.delegation_now(link))).await
    }

    fn delegation_now(&self, link: &Delegation) -> Delegation {
        Delegation { status: self.validity(link.status, link.expires_at), ..link.clone() }
    }
}
