//! The pages. Each has a `show`, and an `act` if it has forms.

pub(crate) mod access;
pub(crate) mod account;
pub(crate) mod agent;
pub(crate) mod agent_setup;
pub(crate) mod agents;
pub(crate) mod approval;
pub(crate) mod approvals;
pub(crate) mod bulk;
mod calls;
pub(crate) mod grant;
pub(crate) mod group;
mod keys;
pub(crate) mod new_agent;
pub(crate) mod overview;
mod patterns;
pub(crate) mod people;
pub(crate) mod person;
pub(crate) mod place;
pub(crate) mod policy;
pub(crate) mod proof;
pub(crate) mod receipt;
pub(crate) mod receipts;
pub(crate) mod rule;
pub(crate) mod settings;
pub(crate) mod unknown;

use govledger_model::{Command, Flaw};

use crate::{failure::Result, fields::flawed};

/// What every page is written with.
mod prelude {
    pub(super) use govledger_model::{
        Access, Action, Agent, AgentFilter, Approval, ApprovalFilter, ApprovalId, ApprovalKind,
        ApprovalStatus, Authority, BillingMode, ChannelFilter, Class, Command, CreateGrant, Delegation,
        DelegationFilter, Digest, Effect, Flag, Flaw, Grant, GrantCapability, GrantFilter, Group,
        GroupFilter, Holding, I1Entry, Kind, Level, Member, Mode, Operator, OperatorMode, Order, Page,
        Paging, Pattern, Policy, PolicyRule, PrincipalId, Problem, Rank, Receipt, ReceiptFilter, ReceiptId,
        ReceiptVerification, Refusal, RiskLevel, Ruling, Source, SourceKind, SpaceId, StandingApproval,
        StandingApprovalFilter, Status, SubjectKind, Suspension, SuspensionReason, Target, TargetKind, Text,
        Timestamp, Token, TokenFilter, TokenKind, Transfer, TransferStatus, Validity, Via, Warning, limits,
    };
    pub(super) use maud::{Markup, html};

    pub(super) use super::no_such_form;
    pub(super) use crate::{
        failure::Result,
        fields::Fields,
        live::{Follows, region},
        offers::{because, reasoned, sample},
        ui::*,
        visit::{Visit, first},
        words,
    };
}

/// The answer to a form that a page does not have.
pub(crate) fn no_such_form() -> Result<Command> {
    Err(flawed("action", Flaw::Invalid))
}
