//! A rule as the fields of its form, and back.

use govledger_policy::own_mode;
use serde_json::json;

use super::clauses;
use crate::{
    fields::flawed,
    pages::{patterns, prelude::*},
};

pub(super) fn of(visit: &Visit, rule: &PolicyRule) -> Fields {
    let threshold = rule.approval_above.map(|amount| words::decimal(amount, &visit.settings.currency));
    let approvers = rule.approvers.clone().unwrap_or_default();
    let fields = Fields::default()
        .with("name", rule.name.as_deref())
        .with("final", (rule.is_final == Some(true)).then_some("yes"))
        .with("tool", Some(words::tool(&rule.action)))
        .with("class", Some(rule.class.as_str()))
        .with("mode", Some(own_mode(rule).as_str()))
        .with("approval_above", threshold.as_deref())
        .with("amount_from", rule.amount_from.as_deref())
        .with("risk_level", rule.risk_level.map(RiskLevel::as_str))
        .with("agent_id", rule.agent_id.map(|id| id.to_string()).as_deref())
        .with("resource", rule.resource.as_deref())
        .with("group_id", approvers.group_id.map(|id| id.to_string()).as_deref())
        .with("accountable_owner", (approvers.accountable_owner == Some(true)).then_some("yes"))
        .with("signed", (approvers.signed == Some(true)).then_some("yes"))
        .with("count", approvers.count.filter(|count| *count > 1).map(|count| count.to_string()).as_deref())
        .with("required_authority", rule.required_authority.map(Authority::as_str));
    clauses::write(visit, rule, fields)
}

/// The rule that a form describes. What was left as the form showed it stays exactly as it was: otherwise a new name
/// could count as a change of the rule, end its approvals and ask for a code.
pub(super) async fn read(visit: &Visit, fields: &Fields, before: Option<PolicyRule>) -> Result<PolicyRule> {
    let shown = before.as_ref().map(|rule| of(visit, rule)).unwrap_or_default();
    let kept = |names: &[&str]| {
        before.as_ref().filter(|_| names.iter().all(|name| fields.get(name) == shown.get(name)))
    };
    let action = match (kept(&["tool"]), fields.get("tool")) {
        (Some(before), _) => before.action.clone(),
        (None, tool) => patterns::tool("tool", tool.ok_or_else(|| flawed("tool", Flaw::Required))?)?,
    };
    let resource = match kept(&["resource"]) {
        Some(before) => before.resource.clone(),
        None => fields.get("resource").map(|typed| patterns::pattern("resource", typed)).transpose()?,
    };
    let permits = fields.get("mode") == Some(Mode::Allow.as_str());
    if let Some(target) = resource.as_ref().filter(|_| permits && kept(&["resource", "mode"]).is_none()) {
        patterns::require_plain_permit("resource", target)?;
    }
    let amount_from = match kept(&["amount_from"]) {
        Some(before) => before.amount_from.clone(),
        None => {
            fields.get("amount_from").map(|typed| patterns::argument("amount_from", typed)).transpose()?
        }
    };
    let approvers = match kept(&["group_id", "accountable_owner", "count", "signed"]) {
        Some(before) => json!(before.approvers),
        None => {
            let (group, count) =
                (visit.chosen(fields, "group_id", &[Among::Groups]).await?, fields.optional::<u32>("count")?);
            let owner = fields.has("accountable_owner").then_some(true);
            let signed = fields.has("signed").then_some(true);
            let is_named = group.is_some() || count.is_some() || owner.is_some() || signed.is_some();
            json!(is_named.then(
                || json!({"group_id": group, "accountable_owner": owner, "count": count, "signed": signed})
            ))
        }
    };
    let more = json!({
        "action": action,
        "resource": resource,
        "final": fields.has("final").then_some(true),
        "amount_from": amount_from,
        "approval_above": visit.amount_in(fields, "approval_above")?,
        "agent_id": visit.chosen(fields, "agent_id", &[Among::Models]).await?,
        "approvers": approvers,
        "when": clauses::read_conditions(fields, &shown, before.as_ref(), permits)?,
        "limits": clauses::read_limits(visit, fields, &shown, before.as_ref())?,
    });
    let sent: PolicyRule =
        fields.body_with(&["name", "class", "mode", "risk_level", "required_authority"], more)?;
    let by_default = own_mode(&PolicyRule { mode: None, ..sent.clone() });
    let had_no_mode = before.is_some_and(|before| before.mode.is_none());
    Ok(PolicyRule { mode: sent.mode.filter(|mode| !had_no_mode || *mode != by_default), ..sent })
}
