//! What a policy file may hold: the API's members, with names allowed where that has ids.

use anyhow::Error;
use govledger_model::{
    Approvers, ArgumentPointer, Authority, Class, Condition, Label, Limit, Mode, Pattern, PolicyRule,
    RiskLevel, RuleId,
};
use serde::Deserialize;

use crate::commands::policy::directory::Directory;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Shape {
    pub revision: Option<u64>,
    #[serde(default)]
    pub partial: bool,
    #[serde(default, alias = "observe_agent_ids", deserialize_with = "list_or_null")]
    pub observe: Vec<String>,
    pub rules: Option<Vec<WrittenRule>>,
}

fn list_or_null<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// It repeats `PolicyRule`, since serde cannot refuse a misspelt key beside a flattened struct.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a rule")]
pub(super) struct WrittenRule {
    name: Option<Label>,
    action: Pattern,
    class: Class,
    mode: Option<Mode>,
    #[serde(alias = "agent_id")]
    agent: Option<String>,
    resource: Option<Pattern>,
    when: Option<Vec<Condition>>,
    #[serde(rename = "final")]
    is_final: Option<bool>,
    amount_from: Option<ArgumentPointer>,
    approval_above: Option<u64>,
    limits: Option<Vec<Limit>>,
    approvers: Option<WrittenApprovers>,
    risk_level: Option<RiskLevel>,
    required_authority: Option<Authority>,
    id: Option<RuleId>,
    version: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `group`, `accountable_owner` or `count`")]
struct WrittenApprovers {
    #[serde(alias = "group_id")]
    group: Option<String>,
    accountable_owner: Option<bool>,
    count: Option<u32>,
}

impl WrittenRule {
    /// The rule with ids in place of names. An error comes with the member that has the name.
    pub(super) fn resolved(self, directory: &Directory) -> Result<PolicyRule, (&'static str, Error)> {
        let agent = self.agent.map(|name| directory.agents.find(&name)).transpose();
        let approvers = self.approvers.map(|WrittenApprovers { group, accountable_owner, count }| {
            let group = group.map(|name| directory.groups.find(&name)).transpose();
            group.map(|group| Approvers { group_id: group.map(Into::into), accountable_owner, count })
        });
        Ok(PolicyRule {
            id: self.id,
            version: self.version,
            name: self.name,
            action: self.action,
            class: self.class,
            mode: self.mode,
            agent_id: agent.map_err(|error| ("agent", error))?.map(Into::into),
            resource: self.resource,
            when: self.when,
            is_final: self.is_final,
            amount_from: self.amount_from,
            approval_above: self.approval_above,
            limits: self.limits,
            approvers: approvers.transpose().map_err(|error| ("approvers", error))?,
            risk_level: self.risk_level,
            required_authority: self.required_authority,
        })
    }
}
