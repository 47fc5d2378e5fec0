//! What a policy file may hold: the API's members, with names allowed where that has ids.

use std::fmt;

use anyhow::{Error, anyhow};
use govledger_model::{
    Approvers, ArgumentPointer, Authority, Class, Condition, Label, Limit, Mode, Pattern, PolicyRule,
    RiskLevel, RuleId, limits,
};
use serde::{Deserialize, de};
use uuid::Uuid;

/// A policy file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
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
pub struct WrittenRule {
    name: Option<Label>,
    action: OneOrMore,
    class: Class,
    mode: Option<Mode>,
    #[serde(alias = "agent_id")]
    agent: Option<String>,
    resource: Option<OneOrMore>,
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
#[serde(deny_unknown_fields, expecting = "a table with `group`, `accountable_owner`, `count` or `signed`")]
struct WrittenApprovers {
    #[serde(alias = "group_id")]
    group: Option<String>,
    accountable_owner: Option<bool>,
    count: Option<u32>,
    signed: Option<bool>,
}

/// A pattern, or a list of them, which stands for a rule with each.
struct OneOrMore(Vec<Pattern>);

/// By hand, since an untagged enum would not say what is wrong with a pattern.
impl<'de> Deserialize<'de> for OneOrMore {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Vec<Pattern>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a pattern, or a list of one or more")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(vec![Pattern::deserialize(de::value::StrDeserializer::new(text))?])
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                let patterns = Self::Value::deserialize(de::value::SeqAccessDeserializer::new(items))?;
                if patterns.is_empty() { Err(de::Error::invalid_length(0, &self)) } else { Ok(patterns) }
            }
        }
        deserializer.deserialize_any(Visitor).map(Self)
    }
}

impl WrittenRule {
    /// A rule for each action and resource, with ids in place of names. An error comes with its member.
    pub fn resolved(
        self,
        find_agent: impl Fn(&str) -> Result<Uuid, Error>,
        find_group: impl Fn(&str) -> Result<Uuid, Error>,
    ) -> Result<Vec<PolicyRule>, (&'static str, Error)> {
        let agent = self.agent.map(|name| find_agent(&name)).transpose();
        let approvers = self.approvers.map(|WrittenApprovers { group, accountable_owner, count, signed }| {
            let group = group.map(|name| find_group(&name)).transpose();
            group.map(|group| Approvers { group_id: group.map(Into::into), accountable_owner, count, signed })
        });
        let actions = self.action.0;
        let resources = self.resource.map_or(vec![None], |list| list.0.into_iter().map(Some).collect());
        let count = actions.len() * resources.len();
        let own =
            [("name", self.name.is_some()), ("id", self.id.is_some()), ("limits", self.limits.is_some())];
        if let Some((member, _)) = own.into_iter().find(|(_, is_set)| *is_set && count > 1) {
            return Err((
                member,
                anyhow!("a list stands for several rules, and they cannot share `{member}`"),
            ));
        }
        if count > limits::RULES {
            return Err(("resource", anyhow!("its lists stand for more than 20,000 rules")));
        }
        let (agent, approvers) =
            (agent.map_err(|it| ("agent", it))?, approvers.transpose().map_err(|it| ("approvers", it))?);
        let rule = |action: &Pattern, resource: &Option<Pattern>| PolicyRule {
            id: self.id,
            version: self.version,
            name: self.name.clone(),
            action: action.clone(),
            class: self.class,
            mode: self.mode,
            agent_id: agent.map(Into::into),
            resource: resource.clone(),
            when: self.when.clone(),
            is_final: self.is_final,
            amount_from: self.amount_from.clone(),
            approval_above: self.approval_above,
            limits: self.limits.clone(),
            approvers: approvers.clone(),
            risk_level: self.risk_level,
            required_authority: self.required_authority,
        };
        Ok(actions
            .iter()
            .flat_map(|action| resources.iter().map(|resource| rule(action, resource)))
            .collect())
    }
}
