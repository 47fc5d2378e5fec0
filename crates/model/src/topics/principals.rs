//! Principals: the people, models and services of a company.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    ArgumentPointer, BillingMode, Company, CompanyId, Delegation, Digest, Finding, Label, Pattern,
    PolicyRule, Presence, PrincipalId, Reason, ResolveI1, RuleId, Text, Timestamp, Token, TokenId,
    TransferId, words,
};

words! {
    /// What a principal is. It is fixed for life.
    Kind {
        Human = "human",
        Model = "model",
        Service = "service",
    }
}

words! {
    /// What the rules read in a principal's free-text role. It empowers only an active human.
    Rank {
        /// Any other role, or none.
        Member = "member",
        Admin = "admin",
        Owner = "owner",
    }
}

impl Rank {
    /// The rank that a role gives.
    pub fn of(role: &str) -> Self {
        role.parse().unwrap_or(Self::Member)
    }
}

words! {
    /// Whether a principal can act. Suspension is separate, and leaves this untouched.
    Status {
        Active = "active",
        Disabled = "disabled",
        Deleted = "deleted",
    }
}

words! {
    /// The members of a principal that are free text.
    TextField {
        Name = "name",
        Role = "role",
        AdapterType = "adapter_type",
        AdapterConfig = "adapter_config",
        Skills = "skills",
        ExternalId = "external_id",
    }
}

words! {
    /// Something about a principal that needs a person's attention.
    Warning {
        /// The person who answers for it is no longer active.
        OwnerInactive = "owner_inactive",
        /// Its adapter has long reported another billing mode than the configured one.
        BillingModeMismatch = "billing_mode_mismatch",
        /// Its last token expires within 14 days.
        TokenExpiring = "token_expiring",
        /// It has a token that someone may have kept who has left, or may no longer mint one.
        TokenMinterLeft = "token_minter_left",
        /// It has settled for more than was left of a budget, and no owner has corrected that.
        BudgetOverrun = "budget_overrun",
    }
}

/// A keyed digest of each member that the event's text record sets. They let a rule see that a value is
/// unchanged without state holding it.
pub type FieldDigests = BTreeMap<TextField, Digest>;

/// Creates a principal.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateAgent {
    pub name: Label,
    pub role: Option<Label>,
    /// By default `model` if there is an `adapter_type`, and `human` if not.
    pub kind: Option<Kind>,
    pub adapter_type: Option<Label>,
    pub adapter_config: Option<Value>,
    pub skills: Option<Vec<Label>>,
    /// The person who answers for a model or service; by default its creator.
    pub owner_id: Option<PrincipalId>,
    /// The caller's own name for it. A repeat returns the principal that has it.
    pub external_id: Option<Label>,
}

impl CreateAgent {
    /// A body with nothing but a name, which makes a person.
    pub fn named(name: Label) -> Self {
        Self {
            name,
            role: None,
            kind: None,
            adapter_type: None,
            adapter_config: None,
            skills: None,
            owner_id: None,
            external_id: None,
        }
    }

    /// The kind that it asks for.
    pub fn kind(&self) -> Kind {
        self.kind.unwrap_or(if self.adapter_type.is_some() { Kind::Model } else { Kind::Human })
    }
}

/// Creates an agent with its delegation, its rules and a token, all or nothing.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetUpAgent {
    pub agent: CreateAgent,
    /// The scopes, resources and budget of its delegation.
    #[schema(min_items = 1)]
    pub scopes: Vec<Pattern>,
    #[schema(min_items = 1)]
    pub resources: Option<Vec<Pattern>>,
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub budget: Option<u64>,
    /// Actions that get a rule that allows them to this agent. It keeps the class of the rule that it narrows.
    pub allow: Option<Vec<Pattern>>,
    /// Actions that get a rule that pauses them for this agent.
    pub ask: Option<Vec<Pattern>>,
    /// More rules for this agent. They name no `agent_id`, `id` or `version`, and loosen no rule of the company's.
    pub rules: Option<Vec<PolicyRule>>,
    /// Where the amounts of its calls come from.
    pub amounts: Option<Vec<AmountSource>>,
    /// Adds the agent to `observe_agent_ids`.
    pub observe: Option<bool>,
    pub reason: Reason,
}

/// The argument that holds the amount of an action. The agent's own rule for that action gets it as `amount_from`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AmountSource {
    pub action: Pattern,
    pub amount_from: ArgumentPointer,
}

/// An agent that is ready to work.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AgentSetup {
    pub agent: Agent,
    pub delegation: Delegation,
    pub token: Token,
    /// The rules for `rules`, `allow`, `ask` and `amounts`.
    pub rule_ids: Vec<RuleId>,
    /// Those of `rules` that would have loosened a rule of the company's, or an action of `ask`.
    pub rules_left_out: Vec<Finding>,
    /// The scopes of tools that no rule covers whole. A call without a rule is refused, unless it is observed.
    pub scopes_without_rule: Vec<Pattern>,
}

/// Changes the members of a principal that it names.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateAgent {
    pub name: Option<Label>,
    pub role: Option<Label>,
    /// `active` or `disabled`.
    pub status: Option<Status>,
    /// Null asks to remove the adapter, which is refused for a model.
    #[serde(default, with = "serde_with::rust::double_option")]
    #[schema(value_type = Option<Label>)]
    pub adapter_type: Option<Option<Label>>,
    pub adapter_config: Option<Value>,
    pub skills: Option<Vec<Label>>,
}

/// Records that a person has left.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Deprovision {
    pub reason: Reason,
    /// Who is offered their agents.
    pub successor_id: Option<PrincipalId>,
    /// Whether to revoke the tokens that they minted for others. By default those that they minted as an owner stay,
    /// and the rest are revoked. To keep those too takes an owner or root.
    pub revoke_minted: Option<bool>,
}

/// Makes a person an owner.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddOwner {
    pub user_id: PrincipalId,
    pub reason: Reason,
    pub resolve_i1: Option<ResolveI1>,
}

/// A principal: a person, model or service.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Agent {
    pub id: PrincipalId,
    pub kind: Kind,
    pub status: Status,
    pub version: u64,
    #[schema(value_type = Option<String>)]
    pub name: Option<Text>,
    #[schema(value_type = Option<String>)]
    pub role: Option<Text>,
    #[schema(value_type = Option<String>)]
    pub adapter_type: Option<Text>,
    /// Left out for those who only share a channel with it.
    #[schema(value_type = Option<Value>)]
    pub adapter_config: Option<Text<Value>>,
    #[schema(value_type = Option<Vec<String>>)]
    pub skills: Option<Text<Vec<String>>>,
    #[schema(value_type = Option<String>)]
    pub external_id: Option<Text>,
    /// The person who answers for it.
    pub owner_id: Option<PrincipalId>,
    /// The transfer in flight.
    pub transfer_id: Option<TransferId>,
    pub created_at: Timestamp,
    pub created_by: Option<PrincipalId>,
    pub billing_mode: Option<BillingMode>,
    pub credential_holder_id: Option<PrincipalId>,
    pub billing_mode_changed_at: Option<Timestamp>,
    pub billing_mode_changed_by: Option<PrincipalId>,
    pub suspended: bool,
    pub presence: Option<Presence>,
    pub warnings: Vec<Warning>,
    /// After a succession, the new owner's first token. It is shown only this once.
    pub token: Option<String>,
    /// After deprovisioning, the tokens that they had minted for others and that were still live.
    pub minted_token_ids: Option<Vec<TokenId>>,
    /// After a principal has left, the tokens of others that ended with that.
    pub revoked_token_ids: Option<Vec<TokenId>>,
    /// After a person has left, the transfers that were opened for their agents.
    pub transfer_ids: Option<Vec<TransferId>>,
}

/// The caller, as the ledger sees it.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Me {
    #[serde(flatten)]
    pub principal: Agent,
    pub company_id: CompanyId,
    pub company: Company,
    /// The token of this request.
    pub credential: Token,
    /// They have an authenticator that a code has confirmed.
    pub totp_enrolled: bool,
    /// They have begun to enrol one. A step-up with one of its codes confirms it.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub totp_unconfirmed: bool,
    /// Their keys that are not revoked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<crate::Key>,
    /// Until when this token counts as stepped up, if it does.
    pub step_up_fresh_until: Option<Timestamp>,
}
