//! The newest tool calls, each with what became of it.

use govledger_model::{
    Action, ActionStatus, Activity, ApprovalStatus, Event, EventOutcome, Page, Paging, PrincipalId, Refusal,
    Seq,
};
use govledger_projections::Record;
use govledger_store::EventFilter;

use crate::read::Reading;
use crate::read::descriptions::OnChangedText;
use crate::read::paging::Window;
use crate::{Error, Result};

/// A tool call.
pub struct LatestCall {
    /// As it was recorded.
    pub activity: Activity,
    /// What has happened to it since.
    pub sequel: Option<Sequel>,
}

impl LatestCall {
    /// Someone who does not see the log gets the calls of the newest so many agents that they answer for.
    pub const OWN_AGENTS: usize = 25;
}

/// Where a call stands now.
#[derive(Clone, Copy)]
pub enum Sequel {
    /// It was paused, and its request has this status.
    Request(ApprovalStatus),
    /// It was authorized, and its action has this status.
    Action(ActionStatus),
}

impl Reading {
    /// The calls of one agent, or of all that the caller sees, newest first. An unreadable event is left out: the
    /// receipts show it.
    pub async fn latest_calls(
        &self,
        agent: Option<PrincipalId>,
        paging: &Paging,
    ) -> Result<Page<LatestCall>> {
        let (viewer, window) = (self.viewer()?, Window::<Seq>::new(paging)?);
        let actors = match agent {
            Some(agent) if !viewer.sees_calls_of(agent) => return Err(Refusal::NotFound.into()),
            None if !viewer.sees_log() => {
                let own =
                    Vec::from_iter(viewer.id().into_iter().flat_map(|id| viewer.state.agents.owned_by(id)));
                Vec::from_iter(own.iter().rev().take(LatestCall::OWN_AGENTS).map(|agent| Some(agent.id)))
            }
            agent => vec![agent],
        };
        let through = window.after.map_or(Seq::MAX, |cursor| cursor.saturating_sub(1)).min(self.sequence());
        let mut lines = Vec::new();
        for actor in actors {
            let (action, actor_id) = (Some(Action::ToolCall), actor.map(Into::into));
            let filter =
                EventFilter { action, actor_id, through, descending: true, ..EventFilter::default() };
            lines.extend(self.reader().find(self.company_id().0, &filter, window.limit + 1).await?);
        }
        lines.sort_by_key(|line| Seq::MAX - line.seq);
        let mut page = window.cut(lines.into_iter().map(|line| (line.seq, line)).collect()).into_whole_page();
        page.items.retain(|line| {
            Event::parse(&line.body)
                .is_ok_and(|it| it.action() == Action::ToolCall && viewer.may_see_activity(&it))
        });
        let found = self.describe(&page.items, OnChangedText::Omit, |_, _| true, |it| it.activity()).await?;
        let cut_at =
            found.last().filter(|_| found.len() < page.items.len()).map(|last| last.sequence.to_string());
        let mut items = Vec::new();
        for activity in found {
            items.push(LatestCall { sequel: self.sequel(&activity).await?, activity });
        }
        Ok(Page { items, next_cursor: cut_at.or(page.next_cursor) })
    }

    async fn sequel(&self, activity: &Activity) -> Result<Option<Sequel>> {
        let id = activity.call.as_ref().and_then(|call| match activity.outcome == EventOutcome::Paused {
            true => call.approval_id.map(|id| id.0),
            false => call.action_id.map(|id| id.0),
        });
        let Some(id) = id else { return Ok(None) };
        match self.work(id).await {
            Ok(Some(Record::Approval(approval))) => Ok(Some(Sequel::Request(approval.status_at(self.now)))),
            Ok(Some(Record::Action(call))) => Ok(Some(Sequel::Action(call.action.status))),
            Ok(_) | Err(Error::Damaged(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
