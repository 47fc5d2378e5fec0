//! Authorized calls, and the question whether a call would be authorized.

use govledger_model::{
    ActionFilter, ActionId, AuthorizedAction, CallTool, Flaw, Page, Paging, PrincipalId, Problem, Refusal,
};
use govledger_projections::Record;
use govledger_store::LAST_SEQ;
use uuid::Uuid;

use crate::Result;
use crate::read::Reading;
use crate::read::paging::Window;
use crate::read::views::Listing;

impl Reading {
    /// How an agent's call would be refused now, if it would. Nothing is recorded.
    pub async fn evaluate(&self, agent: PrincipalId, call: &CallTool) -> Result<Option<Problem>> {
        self.current()?.require_able_to_decide()?;
        let Err(refusal) = self.viewer()?.evaluate(&self.company.keys.for_rules(), agent, call)? else {
            return Ok(None);
        };
        self.current()?.with_decision_reason(refusal.problem()).await.map(Some)
    }

    /// Fails where no question at all could be answered, whatever it asks.
    pub fn require_able_to_evaluate(&self) -> Result<()> {
        self.current()?.require_able_to_decide()?;
        self.viewer().map(drop)
    }

    /// An authorized call.
    pub async fn action(&self, id: ActionId) -> Result<AuthorizedAction> {
        let viewer = self.viewer()?;
        match self.work(id.0).await? {
            Some(Record::Action(call)) if viewer.sees_action(&call.action) => {
                self.fill(call.action.clone()).await
            }
            _ => Err(Refusal::NotFound.into()),
        }
    }

    /// The authorized calls.
    pub async fn actions(&self, paging: &Paging, filter: &ActionFilter) -> Result<Page<AuthorizedAction>> {
        let viewer = self.viewer()?;
        let listing = Listing::<AuthorizedAction>::new()
            .id("run_id", filter.run_id)
            .id("agent_id", filter.agent_id)
            .word("action_type", filter.action_type.as_ref())
            .word("status", filter.status)
            .word("class", filter.class);
        if Window::<Uuid>::new(paging)?.after.is_some_and(|key| key.as_u128() > LAST_SEQ.into()) {
            return Err(Refusal::invalid("/cursor", Flaw::Invalid).into());
        }
        self.fill_page(self.list(listing, paging, |action| viewer.sees_action(action)).await?).await
    }
}
