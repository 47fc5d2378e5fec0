//! The messages of the OpenID AuthZEN Authorization API 1.0.
//!
//! Unlike all other bodies they are open: the standard says to ignore unknown members.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::bodies::is_amount;
use crate::{Body, Problem, Resource, RuleId, SuspensionReason, Timestamp, has_at_most};

/// A subject, which is `{type: "agent", id}`, or a resource, of any type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccessEntity {
    pub r#type: String,
    /// The agent's id, or the call's resource, which is empty if it has none.
    #[schema(max_length = 65_536)]
    pub id: String,
}

/// The call of a tool.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccessAction {
    /// `tool:<name>`.
    #[schema(max_length = 1_000)]
    pub name: String,
    pub properties: Option<AccessActionProperties>,
}

/// What else the rules ask about a call.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccessActionProperties {
    /// What it may cost. Nothing is reserved.
    #[schema(maximum = 9_007_199_254_740_991_u64)]
    pub amount: Option<u64>,
    /// Conditions, `amount_from` and approvals go by them.
    pub arguments: Option<serde_json::Value>,
    /// These four are as in a tool call.
    pub resources: Option<Vec<Resource>>,
    pub commands: Option<Vec<Resource>>,
    pub mentions: Option<Vec<Resource>>,
    pub opaque: Option<bool>,
}

/// One question.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccessEvaluation {
    pub subject: AccessEntity,
    pub action: AccessAction,
    pub resource: AccessEntity,
}

/// One question of several. What it leaves out is taken from the top of the request.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PartialEvaluation {
    pub subject: Option<AccessEntity>,
    pub action: Option<AccessAction>,
    pub resource: Option<AccessEntity>,
}

/// Several questions and their defaults. With no `evaluations`, the defaults are the one question.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccessEvaluations {
    pub subject: Option<AccessEntity>,
    pub action: Option<AccessAction>,
    pub resource: Option<AccessEntity>,
    pub evaluations: Option<Vec<PartialEvaluation>>,
    pub options: Option<EvaluationsOptions>,
}

/// How to go through the questions.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EvaluationsOptions {
    pub evaluations_semantic: Option<EvaluationsSemantic>,
}

/// Where the answers end: by default with the last question.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvaluationsSemantic {
    ExecuteAll,
    DenyOnFirstDeny,
    PermitOnFirstPermit,
}

/// Whether the call would be allowed.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccessDecision {
    pub decision: bool,
    pub context: Option<AccessDenial>,
}

/// Why not, in the words of the problem that the call would get.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccessDenial {
    pub code: String,
    pub reason: Option<String>,
    pub reason_code: Option<SuspensionReason>,
    pub detail: String,
    /// The rules that decided, or the first 16 of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rule_ids: Vec<RuleId>,
    /// When the limit that refused the call begins anew.
    pub resets_at: Option<Timestamp>,
    /// The reason that a person gave for rejecting the call.
    pub decision_reason: Option<String>,
    /// Only in a batch: the question was not decided.
    pub error: Option<AccessError>,
}

/// What a question of a batch would have got if it had been asked alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccessError {
    pub status: u16,
    pub message: String,
}

impl From<&Problem> for AccessDecision {
    fn from(problem: &Problem) -> Self {
        let Problem { code, reason, reason_code, detail, rule_ids, resets_at, decision_reason, .. } =
            problem.clone();
        let denial = AccessDenial {
            code,
            reason,
            reason_code,
            detail,
            rule_ids,
            resets_at,
            decision_reason,
            error: None,
        };
        Self { decision: false, context: Some(denial) }
    }
}

/// The answers in the order of the questions, or the one answer to a request that has no list of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum AccessDecisions {
    Many { evaluations: Vec<AccessDecision> },
    One(AccessDecision),
}

/// This decision point's metadata.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Discovery {
    pub policy_decision_point: String,
    pub access_evaluation_endpoint: String,
    pub access_evaluations_endpoint: String,
}

impl Body for AccessEvaluation {
    fn fits_schema(&self) -> bool {
        parts_fit(Some(&self.subject), Some(&self.action), Some(&self.resource))
    }
}

impl Body for AccessEvaluations {
    fn fits_schema(&self) -> bool {
        let fits =
            |it: &PartialEvaluation| parts_fit(it.subject.as_ref(), it.action.as_ref(), it.resource.as_ref());
        parts_fit(self.subject.as_ref(), self.action.as_ref(), self.resource.as_ref())
            && self.evaluations.iter().flatten().all(fits)
    }
}

fn parts_fit(
    subject: Option<&AccessEntity>,
    action: Option<&AccessAction>,
    resource: Option<&AccessEntity>,
) -> bool {
    let action_fits = |action: &AccessAction| {
        has_at_most(1_000, &action.name) && is_amount(action.properties.as_ref().and_then(|it| it.amount))
    };
    subject.into_iter().chain(resource).all(|entity| has_at_most(65_536, &entity.id))
        && action.is_none_or(action_fits)
}
