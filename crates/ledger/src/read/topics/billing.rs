//! Who can trigger each personal agent.

use govledger_model::{I1Entry, Page, Paging};

use crate::Result;
use crate::read::Reading;
use crate::read::paging::Window;

impl Reading {
    /// Each personal agent, with its targets and triggerers.
    pub async fn i1(&self, paging: &Paging) -> Result<Page<I1Entry>> {
        let entries = self.viewer()?.i1().into_iter();
        Ok(Window::new(paging)?.select(entries.map(|entry| (entry.agent_id, entry))).into_page())
    }
}
