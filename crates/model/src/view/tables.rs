//! Each view: its table, the resource that a row holds, and its columns.

use super::{
    Cell, CellError, Column, Row, Table, Viewed,
    columns::{Holds, Id, Integer, Json, JsonOrNull, Text, Time, TrueOrFalse, TrueOrNull, Word, kind},
};
use crate::{
    Approval, AuthorizedAction, BillingMode, Capability, Channel, Delegation, Erasure, FeedItem, Flag,
    FlagId, Grant, GroupId, Kind, Member, PrincipalId, Rank, ReviewDelivery, Run, RunEvent, Space, Spend,
    StandingApproval, Status, Task, Timestamp, Token, TokenId, TokenKind, Transfer, Validity,
};

/// Every member of a resource must be a column or be named after `without`, so a new one cannot be forgotten.
macro_rules! views {
    ($(
        $TABLE:ident = $name:literal of $Resource:ident { $($column:ident: $Column:ty,)+ } $(without $($absent:ident),+)?;
    )+) => {
        /// Every view.
        pub static TABLES: &[&Table] = &[$(&$TABLE),+];

        $(
            #[doc = concat!("`", $name, "`.")]
            pub static $TABLE: Table = Table {
                name: $name,
                columns: &[$(Column {
                    name: column_name(stringify!($column)),
                    kind: kind::<$Column, _, _>(|resource: &$Resource| &resource.$column),
                }),+],
            };

            impl Viewed for $Resource {
                const TABLE: &'static Table = &$TABLE;

                fn to_row(&self) -> Result<Row, CellError> {
                    let cells = vec![$(
                        <$Column>::encode(&self.$column).ok_or(misfit($name, stringify!($column)))?
                    ),+];
                    Ok(Row { table: Self::TABLE, id: self.id.into(), cells })
                }

                fn from_row(row: Row) -> Result<Self, CellError> {
                    let mut cells = row.cells.into_iter();
                    let mut next = || cells.next().unwrap_or(Cell::Null);
                    Ok(Self {
                        id: row.id.into(),
                        $($column: <$Column>::decode(next()).ok_or(misfit($name, stringify!($column)))?,)+
                        $($($absent: Default::default(),)+)?
                    })
                }
            }
        )+
    };
}

views! {
    AGENTS = "view_agents" of AgentRow {
        kind: Word, status: Word, rank: Word, version: Integer, name: Option<Text>, role: Option<Text>,
        adapter_type: Option<Text>, external_id: Option<Text>, owner_id: Option<Id>,
        billing_mode: Option<Word>, credential_holder_id: Option<Id>, flag_id: Option<Id>,
        created_by: Option<Id>, created_at: Time,
    };
    TOKENS = "view_tokens" of TokenRow {
        principal_id: Id, kind: Word, status: Word, original_minter_id: Option<Id>, created_at: Time,
        expires_at: Time, invitation: TrueOrNull, sign_in: TrueOrNull,
    };
    FLAGS = "view_flags" of Flag {
        agent_id: Id, reason: Option<Text>, flagged_by: Option<Id>, flagged_at: Time, lifted_by: Option<Id>,
        lifted_at: Option<Time>,
    } without reasons;
    TRANSFERS = "view_transfers" of Transfer {
        agent_id: Id, from_owner_id: Id, to_owner_id: Id, status: Word, reason: Option<Text>,
        initiated_by: Option<Id>, initiated_at: Time, expires_at: Option<Time>, effective_at: Option<Time>,
        resolved_at: Option<Time>, resolved_by: Option<Id>, completed_at: Option<Time>, audit_hash: Json,
    };
    SPACES = "view_spaces" of Space {
        name: Option<Text>, version: Integer, operator: Json,
    };
    CHANNELS = "view_channels" of Channel {
        space_id: Id, name: Option<Text>, version: Integer, operator: Json,
    };
    GROUPS = "view_groups" of GroupRow {
        name: Option<Text>, members: Option<Json>,
    };
    GRANTS = "view_grants" of Grant {
        subject_kind: Word, subject_id: Id, target_kind: Word, target_id: Option<Id>, level: Word,
        capabilities: Json, status: Word, expires_at: Option<Time>, reason: Option<Text>,
        created_by: Option<Id>, created_at: Time,
    };
    DELEGATIONS = "view_delegations" of Delegation {
        principal_id: Id, parent_id: Option<Id>, scopes: Json, resources: Option<Json>,
        budget: Option<Integer>, budget_used: Integer,
        status: Word,
        expires_at: Option<Time>,
        reason: Option<Text>,
        created_by: Option<Id>,
        created_at: Time,
        overrun: Option<Integer>,
    };
    APPROVALS = "view_approvals" of Approval {
        kind: Word, status: Word, action_type: Word, class: Option<Word>, risk_level: Word,
        risk_domain: Option<Text>, subject: Option<Text>, required_authority: Option<Word>,
        amount: Option<Integer>, has_resource: TrueOrFalse, run_id: Option<Id>, policy_revision: Integer,
        requested_by: Id, requested_at: Time, expires_at: Time, subject_digest: Word, request_digest: Word,
        presentation_digest: Word, presentation_revision: Integer, presentation: Option<Text>,
        decision_contract: Json, decided_by: Option<Id>, decided_at: Option<Time>, reason: Option<Text>,
        consumed_at: Option<Time>,
        standing_approval_id: Option<Id>,
        rule_ids: JsonOrNull,
        approvers: JsonOrNull,
        approved_by: JsonOrNull,
        expiry_reason: Option<Word>,
    } without requester_name, request_payload;
    STANDING_APPROVALS = "view_standing_approvals" of StandingApproval {
        approval_id: Id, agent_id: Id, action_type: Word, subject_digest: Word, policy_revision: Integer,
        max_amount: Option<Integer>, risk_level: Word, status: Word, expires_at: Time,
        created_by: Id,
        created_at: Time,
        free_arguments: JsonOrNull,
        expiry_reason: Option<Word>,
    };
    TASKS = "view_tasks" of Task {
        title: Option<Text>, context: Option<Text>, state: Word, agent_id: Option<Id>, priority: Integer,
        version: Integer, aggregate_versions: Json, terminal_generation: Integer, created_by: Id,
        created_at: Time, updated_at: Time,
    };
    REVIEW_DELIVERIES = "view_review_deliveries" of ReviewDelivery {
        task_id: Id, reviewer_id: Id, summary: Option<Text>, delivered_by: Option<Id>, delivered_at: Time,
    };
    RUNS = "view_runs" of Run {
        agent_id: Id, task_id: Option<Id>, channel_id: Option<Id>, session: Option<Text>, status: Word,
        billing_mode: Word, credential_holder_id: Option<Id>, aggregate_version: Integer,
        started_by: Option<Id>, started_at: Time, finished_at: Option<Time>,
    };
    RUN_EVENTS = "view_run_events" of RunEvent {
        run_id: Id, r#type: Option<Text>, payload: Option<Text>, recorded_by: Option<Id>, recorded_at: Time,
    };
    CAPABILITIES = "view_capabilities" of Capability {
        run_id: Id, agent_id: Id, scopes: Json, created_at: Time, expires_at: Time,
    } without capability;
    ACTIONS = "view_actions" of AuthorizedAction {
        agent_id: Id, run_id: Id, action_type: Word, resource: Option<Text>, class: Option<Word>,
        status: Word, amount: Option<Integer>, delegation_chain: Json, policy_revision: Integer,
        would_deny: TrueOrNull, approval_id: Option<Id>, standing_approval_id: Option<Id>,
        authorized_at: Time, settled_at: Option<Time>,
        rule_ids: JsonOrNull,
        overrun: Option<Integer>,
    } without resources, commands;
    SPEND = "view_spend" of Spend {
        amount: Integer, agent_id: Option<Id>, run_id: Option<Id>, recorded_by: Option<Id>, recorded_at: Time,
    };
    ERASURES = "view_erasures" of Erasure {
        sequences: Json, principal_id: Option<Id>, reason: Option<Text>, erased_by: Option<Id>,
        erased_at: Time,
    };
    FEED = "view_feed" of FeedItem {
        sequence: Integer, r#type: Word, correlation_id: Id, permission_version: Integer, resource: Json,
        payload: Json,
    };
}

/// The name of a member, without the `r#` that a keyword needs in Rust.
const fn column_name(member: &'static str) -> &'static str {
    if let [b'r', b'#', ..] = member.as_bytes() { member.split_at(2).1 } else { member }
}

fn misfit(table: &'static str, member: &'static str) -> CellError {
    CellError { table, column: column_name(member) }
}

/// A principal as its view has it.
#[derive(Debug, Clone, PartialEq)]
pub struct AgentRow {
    pub id: PrincipalId,
    pub kind: Kind,
    pub status: Status,
    pub rank: Rank,
    pub version: u64,
    pub name: Option<crate::Text>,
    pub role: Option<crate::Text>,
    pub adapter_type: Option<crate::Text>,
    pub external_id: Option<crate::Text>,
    pub owner_id: Option<PrincipalId>,
    pub billing_mode: Option<BillingMode>,
    pub credential_holder_id: Option<PrincipalId>,
    /// The open flag.
    pub flag_id: Option<FlagId>,
    pub created_by: Option<PrincipalId>,
    pub created_at: Timestamp,
}

/// A group as its view has it.
#[derive(Debug, Clone, PartialEq)]
pub struct GroupRow {
    pub id: GroupId,
    pub name: Option<crate::Text>,
    /// Absent if they are too many to be written again with each change. A part could be taken for the whole.
    pub members: Option<Vec<Member>>,
}

/// A token as its view has it: without the state of its step-up.
#[derive(Debug, Clone, PartialEq)]
pub struct TokenRow {
    pub id: TokenId,
    pub principal_id: PrincipalId,
    pub kind: TokenKind,
    pub status: Validity,
    pub original_minter_id: Option<PrincipalId>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub invitation: bool,
    pub sign_in: bool,
}

impl From<&Token> for TokenRow {
    fn from(token: &Token) -> Self {
        let Token { id, principal_id, kind, status, original_minter_id, created_at, expires_at, .. } = *token;
        let (invitation, sign_in) = (token.invitation, token.sign_in);
        Self {
            id,
            principal_id,
            kind,
            status,
            original_minter_id,
            created_at,
            expires_at,
            invitation,
            sign_in,
        }
    }
}
