//! The policy, and questions about it.

use govledger_model::{ExplainCall, Explanation, Policy, PolicyCheck, Rule, RuleId, SetPolicy, ToolNames};
use govledger_rules::{LimitUsage, Remark};

use crate::Result;
use crate::read::Reading;

impl Reading {
    /// The policy.
    pub async fn policy(&self) -> Result<Policy> {
        Ok(self.member()?.policy())
    }

    /// One of its rules.
    pub async fn rule(&self, id: RuleId) -> Result<Rule> {
        Ok(self.member()?.rule(id)?)
    }

    /// What replacing the policy would do. A large one takes a while, so it keeps off the threads that serve.
    pub async fn check_policy(&self, wanted: SetPolicy) -> Result<PolicyCheck> {
        let reading = self.clone();
        tokio::task::spawn_blocking(move || Ok(reading.member()?.check_policy(&wanted)?)).await?
    }

    /// What is worth knowing about these rules, and about those that match all that one of them does.
    pub async fn rule_remarks(&self, ids: Vec<RuleId>) -> Result<Vec<Remark>> {
        let reading = self.clone();
        tokio::task::spawn_blocking(move || Ok(reading.member()?.remarks(&ids))).await?
    }

    /// What is used of each of a rule's limits.
    pub fn limit_usage(&self, id: RuleId) -> Result<Vec<LimitUsage>> {
        Ok(self.member()?.limit_usage(id)?)
    }

    /// Which rules match a call, and which decide it.
    pub async fn explain_call(&self, asked: ExplainCall) -> Result<Explanation> {
        let (reading, keys) = (self.clone(), self.company.keys.for_rules());
        tokio::task::spawn_blocking(move || Ok(reading.member()?.explain_call(&keys, &asked)?)).await?
    }

    /// Those of these tools that the caller could ever call.
    pub async fn callable_tools(&self, asked: ToolNames) -> Result<ToolNames> {
        let reading = self.clone();
        tokio::task::spawn_blocking(move || Ok(reading.member()?.callable_tools(asked))).await?
    }
}
