//! What applying a command changed.

use std::sync::Arc;

use govledger_model::{
    Approval, Capability, Channel, Delegation, Erasure, FeedItem, Flag, Grant, ReviewDelivery, Run, RunEvent,
    RunStatus, Space, Spend, StandingApproval, TaskId, Token, Transfer, Validity,
    view::{CellError, Row, TokenRow, Viewed},
};
use uuid::Uuid;

use crate::{ActionRecord, GroupState, Principal, TaskRecord};

/// The whole new value of something that changed, whether or not it stays in memory.
#[derive(Debug, Clone, PartialEq)]
pub enum Record {
    Agent(Arc<Principal>),
    Token(Arc<Token>),
    Flag(Arc<Flag>),
    Transfer(Arc<Transfer>),
    Space(Arc<Space>),
    Channel(Arc<Channel>),
    Group(Arc<GroupState>),
    Grant(Arc<Grant>),
    Delegation(Arc<Delegation>),
    Approval(Arc<Approval>),
    StandingApproval(Arc<StandingApproval>),
    Task(Arc<TaskRecord>),
    ReviewDelivery(Arc<ReviewDelivery>),
    Run(Arc<Run>),
    RunEvent(Arc<RunEvent>),
    Capability(Arc<Capability>),
    Action(Arc<ActionRecord>),
    Spend(Arc<Spend>),
    Erasure(Arc<Erasure>),
    Feed(Arc<FeedItem>),
}

impl Record {
    /// Its row in its view. Of several rows with one key, the last counts.
    pub fn row(&self) -> Result<Row, CellError> {
        match self {
            Self::Agent(agent) => agent.row().to_row(),
            Self::Token(token) => TokenRow::from(&**token).to_row(),
            Self::Flag(flag) => flag.to_row(),
            Self::Transfer(transfer) => transfer.to_row(),
            Self::Space(space) => space.to_row(),
            Self::Channel(channel) => channel.to_row(),
            Self::Group(group) => group.row().to_row(),
            Self::Grant(grant) => grant.to_row(),
            Self::Delegation(delegation) => delegation.to_row(),
            Self::Approval(approval) => approval.to_row(),
            Self::StandingApproval(standing) => standing.to_row(),
            Self::Task(task) => task.task().to_row(),
            Self::ReviewDelivery(delivery) => delivery.to_row(),
            Self::Run(run) => run.to_row(),
            Self::RunEvent(event) => event.to_row(),
            Self::Capability(capability) => capability.to_row(),
            Self::Action(call) => call.action.to_row(),
            Self::Spend(spend) => spend.to_row(),
            Self::Erasure(erasure) => erasure.to_row(),
            Self::Feed(item) => item.to_row(),
        }
    }

    /// Its id, if it is a transfer, approval, task, run, action or token.
    pub fn work_id(&self) -> Option<Uuid> {
        self.as_work().map(|(id, _)| id)
    }

    /// Whether it is work that memory does not hold.
    pub fn is_finished(&self) -> bool {
        self.as_work().is_some_and(|(_, is_open)| !is_open)
    }

    /// If it is work, which leaves memory when it ends: its id, and whether it is still open.
    fn as_work(&self) -> Option<(Uuid, bool)> {
        match self {
            Self::Transfer(transfer) => Some((transfer.id.0, crate::ownership::is_in_flight(transfer))),
            Self::Approval(approval) => Some((approval.id.0, crate::approvals::is_open(approval))),
            Self::Task(task) => Some((task.id.0, !task.latest.state.is_terminal())),
            Self::Run(run) => Some((run.id.0, run.status == RunStatus::Running)),
            Self::Action(call) => Some((call.action.id.0, call.is_reservation())),
            Self::Token(token) => Some((token.id.0, token.status == Validity::Active)),
            Self::Agent(_)
            | Self::Flag(_)
            | Self::Space(_)
            | Self::Channel(_)
            | Self::Group(_)
            | Self::Grant(_)
            | Self::Delegation(_)
            | Self::StandingApproval(_)
            | Self::ReviewDelivery(_)
            | Self::RunEvent(_)
            | Self::Capability(_)
            | Self::Spend(_)
            | Self::Erasure(_)
            | Self::Feed(_) => None,
        }
    }
}

impl crate::State {
    /// The open transfer, approval, task, run, reservation or token with this id.
    pub fn open_work(&self, id: Uuid) -> Option<Record> {
        let run = self.runs.get(id.into()).cloned().map(Record::Run);
        run.or_else(|| self.reservations.get(id.into()).cloned().map(Record::Action))
            .or_else(|| self.approvals.get(id.into()).cloned().map(Record::Approval))
            .or_else(|| self.tasks.get(&TaskId(id)).cloned().map(Record::Task))
            .or_else(|| self.ownership.transfer(id.into()).cloned().map(Record::Transfer))
            .or_else(|| self.tokens.record(id.into()))
    }
}
