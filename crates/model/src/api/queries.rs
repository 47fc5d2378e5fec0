//! Query strings: how a list is paged, and the filters of each list.
//!
//! A list takes [`Paging`] and its own filter in one query string. A filter keeps the items whose member of
//! the same name has that value, unless its comment says more.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Action, ActionStatus, ApprovalKind, ApprovalStatus, BillingMode, Class, CorrelationId, Decision,
    DelegationId, EventOutcome, Family, Kind, Label, Level, Pattern, PrincipalId, RunId, RunStatus, Seq,
    SpaceId, Status, SubjectKind, TargetKind, TaskId, TaskState, Timestamp, TokenId, TokenKind,
    TransferStatus, Validity, words,
};

words! {
    /// The order of a list.
    Order {
        /// Oldest first.
        Asc = "asc",
        Desc = "desc",
    }
}

macro_rules! queries {
    ($($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $member:ident: $type:ty,)* })+) => {$(
        $(#[$doc])*
        #[skip_serializing_none]
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
        pub struct $name {
            $($(#[$meta])* pub $member: Option<$type>,)*
        }
    )+};
}

queries! {
    /// The query of a route that takes none, or the filter of a list that has none.
    NoQuery {}

    /// Which page of a list to answer with.
    Paging {
        /// The most items to answer with; 100 by default.
        #[schema(minimum = 1, maximum = 1_000)]
        limit: usize,
        /// The `next_cursor` of the page before.
        cursor: String,
        /// Oldest first by default.
        order: Order,
    }

    /// Tries a command out.
    DryRun {
        /// Run the real rules, but record nothing. It needs no step-up and shows no secret.
        dry_run: bool,
    }

    /// Filters principals.
    AgentFilter {
        kind: Kind,
        /// Deleted principals are listed only when this asks for them.
        status: Status,
        role: Label,
        owner_id: PrincipalId,
        external_id: Label,
        billing_mode: BillingMode,
        suspended: bool,
        /// A part of the name, in any letter case.
        q: Label,
    }

    /// Filters tokens.
    TokenFilter {
        principal_id: PrincipalId,
        original_minter_id: PrincipalId,
        minted_with: TokenId,
        kind: TokenKind,
        status: Validity,
    }

    /// Filters keys.
    KeyFilter {
        principal_id: PrincipalId,
        status: crate::KeyStatus,
    }

    /// Filters flags.
    FlagFilter {
        agent_id: PrincipalId,
        /// Only flags that are open, or only those that were lifted.
        open: bool,
    }

    /// Filters ownership transfers.
    TransferFilter {
        agent_id: PrincipalId,
        from_owner_id: PrincipalId,
        to_owner_id: PrincipalId,
        status: TransferStatus,
    }

    /// Filters channels.
    ChannelFilter {
        space_id: SpaceId,
    }

    /// Filters groups.
    GroupFilter {
        /// Only the groups that this person is in.
        user_id: PrincipalId,
    }

    /// Filters grants.
    GrantFilter {
        subject_kind: SubjectKind,
        subject_id: Uuid,
        target_kind: TargetKind,
        target_id: Uuid,
        level: Level,
        status: Validity,
    }

    /// Filters delegations.
    DelegationFilter {
        principal_id: PrincipalId,
        parent_id: DelegationId,
        status: Validity,
    }

    /// Filters approvals.
    ApprovalFilter {
        status: ApprovalStatus,
        kind: ApprovalKind,
        requested_by: PrincipalId,
        run_id: RunId,
        /// Skip so many items first.
        #[schema(maximum = 1_000_000)]
        offset: usize,
    }

    /// Waits for an approval to be decided.
    Wait {
        /// While it is pending, hold the answer for up to so many seconds.
        #[schema(maximum = 3_600)]
        wait: u64,
    }

    /// Filters standing approvals.
    StandingApprovalFilter {
        agent_id: PrincipalId,
        status: Validity,
    }

    /// Filters tasks.
    TaskFilter {
        state: TaskState,
        agent_id: PrincipalId,
        created_by: PrincipalId,
    }

    /// Filters deliveries for review.
    ReviewDeliveryFilter {
        task_id: TaskId,
        reviewer_id: PrincipalId,
    }

    /// Filters runs.
    RunFilter {
        agent_id: PrincipalId,
        task_id: TaskId,
        status: RunStatus,
    }

    /// Filters recorded costs.
    SpendFilter {
        agent_id: PrincipalId,
        run_id: RunId,
    }

    /// Filters authorized tool calls.
    ActionFilter {
        agent_id: PrincipalId,
        run_id: RunId,
        status: ActionStatus,
        class: Class,
        /// `tool:<name>`.
        action_type: Label,
    }

    /// Filters receipts.
    ReceiptFilter {
        action: Action,
        decision: Decision,
        outcome: EventOutcome,
        actor_id: PrincipalId,
        subject_id: Uuid,
        /// A task's trail: the receipts about it and about its runs, refused tool calls included.
        task_id: TaskId,
        correlation_id: CorrelationId,
        family: Family,
        /// From this time on.
        since: Timestamp,
        /// Up to and including this time.
        until: Timestamp,
    }

    /// Which activity to read.
    ActivityQuery {
        /// Begin after this sequence; 0 by default.
        after: Seq,
        /// Every event, and not only calls. It takes the right to read the log.
        all: bool,
        /// This agent's calls. With `all`, whatever this principal did, and what was done to it.
        agent_id: PrincipalId,
        /// A tool's name, in which `*` stands for any text.
        tool: Pattern,
        /// Likewise, any resource, command or mention of a call.
        resource: Pattern,
        class: Class,
        outcome: EventOutcome,
        /// Calls of at least this amount, in minor units.
        min_amount: u64,
        /// Who approved or rejected it.
        approver_id: PrincipalId,
        /// From this time on.
        since: Timestamp,
        /// Up to and including this time.
        until: Timestamp,
        /// The most items to answer with; 100 by default.
        #[schema(minimum = 1, maximum = 1_000)]
        limit: usize,
        /// While the log has nothing after `after`, hold the answer for up to so many seconds.
        #[schema(maximum = 3_600)]
        wait: u64,
    }

    /// How to verify a receipt.
    VerifyQuery {
        /// Check only the Merkle proof, not the whole chain.
        quick: bool,
    }

    /// A stretch of the log.
    LogRange {
        /// Begin after this sequence; 0 by default.
        after: Seq,
        /// End with this sequence, which is the size of a checkpoint; by default with the latest.
        size: Seq,
    }

    /// A place in the feed.
    FeedQuery {
        /// Answer with the items after this sequence; 0 by default.
        after: Seq,
        /// While there are none, hold the answer for up to so many seconds.
        #[schema(maximum = 3_600)]
        wait: u64,
        /// End the page with the command that reaches so many items; 100 by default.
        #[schema(minimum = 1, maximum = 1_000)]
        limit: usize,
        /// The `next_cursor` of the page before, in place of `after`.
        cursor: String,
    }
}

/// Two sizes of the log, of which the first should be a prefix of the second.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ConsistencyQuery {
    #[schema(minimum = 1)]
    pub from: Seq,
    /// By default the size now.
    #[schema(minimum = 1)]
    pub to: Option<Seq>,
}
