//! One rule of the policy: a new one, or the one whose id is in the path.

pub(super) mod terms;

use govledger_policy::own_mode;
use serde_json::json;

use super::{policy, prelude::*};
use crate::fields::flawed;

pub(super) const NEW_PATH: &str = "/console/policy/rule";

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let existing = existing(visit).await?;
    let (names, existing) = (visit.names(&existing).await?, existing.as_ref());
    let agents = visit.choices(&[Among::Models]).await?;
    let form = visit.form("save").starting_with(existing.map(|rule| values(visit, rule)).unwrap_or_default());
    let modes = [
        (Mode::Approval, "A person must approve"),
        (Mode::Allow, "It goes ahead"),
        (Mode::Deny, "It is refused"),
    ];
    let classes =
        [("", "Choose one")].into_iter().chain(Class::ALL.iter().map(|it| (it.as_str(), words::class(*it))));
    let risks = [("", "As usual for its kind".to_owned())]
        .into_iter()
        .chain(RiskLevel::ALL.iter().map(|it| (it.as_str(), words::risk(*it))));
    let bound = |form: &Form<'_>| {
        html! {
            @if let Some(version) = existing.and_then(|rule| rule.version) { (form.version(version)) }
            (form.then(policy::PATH))
        }
    };
    let controls = html! {
        (bound(&form))
        (form.text("name", "Name (optional)").hint("Refusals call the rule so. It cannot be erased, so keep personal data out."))
        (form.text("tool", "Tool").standing_for("action").required().hint("Its name. A last * stands for any text, as in read_*."))
        div.pair {
            (form.select("class", "What it does", classes).required())
            (form.select("mode", "When an agent calls it", modes).hint("Only reading and changing data can go ahead without approval."))
        }
        div.pair {
            (form.amount("approval_above", &format!("Ask above, in {} (optional)", visit.settings.currency))
                .hint("A call that would go ahead pauses if its amount is higher, or missing."))
            (form.select("risk_level", "Risk shown to the approver", risks))
        }
        div.pair {
            (form.picker("agent_id", "Only for", &agents, "Any agent"))
            (form.text("resource", "Only on (optional)").hint("A path, URL or command. A last * stands for any text, as in docs/*."))
        }
        (form.checkbox("required_authority", "Only an owner may approve", Authority::Owner.as_str()))
        (form.checkbox("final", "Final: no narrower rule makes an exception to it", "yes"))
        p.hint {
            "Conditions, limits, approvers and the argument that holds the amount are set with the command line "
            "or the API. Saving here keeps them."
        }
    };
    let removal = visit.form("remove");
    let body = html! {
        div.narrow {
            @if let Some(rule) = existing { (card("It says now", terms::summary(visit, rule, &names, false))) }
            div.card { (form.render(controls, html! { (primary("Save the rule")) a.button href=(policy::PATH) { "Cancel" } })) }
            @if existing.is_some() { div.alarming { (removal.drawer("Remove this rule", bound(&removal), danger("Remove it"))) } }
        }
    };
    let lead = "A change applies at once. It ends the approvals, standing ones too, of the calls that it decides anew.";
    Ok(View::new(if existing.is_some() { "Edit a rule" } else { "Add a rule" }, lead, body))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    if visit.path != NEW_PATH {
        // The form must name the version that it showed, or it could undo a change that its sender never saw.
        fields.required::<u64>("version")?;
    }
    match fields.action() {
        "save" => Ok(match existing(visit).await? {
            Some(before) => Command::SetRule(visit.id()?, edited(read(visit, fields).await?, before)),
            None => Command::AddRule(read(visit, fields).await?),
        }),
        "remove" => Ok(Command::RemoveRule(visit.id()?)),
        _ => no_such_form(),
    }
}

async fn existing(visit: &Visit) -> Result<Option<PolicyRule>> {
    Ok(if visit.path == NEW_PATH { None } else { Some(visit.reading.rule(visit.id()?).await?.rule) })
}

fn values(visit: &Visit, rule: &PolicyRule) -> Fields {
    let threshold = rule.approval_above.map(|amount| words::decimal(amount, &visit.settings.currency));
    Fields::default()
        .with("name", rule.name.as_deref())
        .with("final", (rule.is_final == Some(true)).then_some("yes"))
        .with("tool", Some(words::tool(&rule.action)))
        .with("class", Some(rule.class.as_str()))
        .with("mode", Some(own_mode(rule).as_str()))
        .with("approval_above", threshold.as_deref())
        .with("risk_level", rule.risk_level.map(RiskLevel::as_str))
        .with("agent_id", rule.agent_id.map(|id| id.to_string()).as_deref())
        .with("resource", rule.resource.as_deref())
        .with("required_authority", rule.required_authority.map(Authority::as_str))
}

async fn read(visit: &Visit, fields: &Fields) -> Result<PolicyRule> {
    let tool = fields.get("tool").ok_or_else(|| flawed("tool", Flaw::Required))?;
    let more = json!({
        "action": format!("tool:{}", words::tool(tool)),
        "final": fields.has("final").then_some(true),
        "approval_above": visit.amount_in(fields, "approval_above")?,
        "agent_id": visit.chosen(fields, "agent_id", &[Among::Models]).await?,
    });
    fields.body_with(&["name", "class", "mode", "risk_level", "resource", "required_authority"], more)
}

/// What the form says, with the members that it does not show. What it only spells differently stays as it was:
/// otherwise a new name would count as a change of the rule, end its approvals and ask for a code.
fn edited(sent: PolicyRule, before: PolicyRule) -> PolicyRule {
    let by_default = own_mode(&PolicyRule { mode: None, ..sent.clone() });
    let has_same_tool = words::tool(&before.action).trim() == words::tool(&sent.action);
    let has_same_resource = before.resource.as_deref().map(str::trim) == sent.resource.as_deref();
    PolicyRule {
        mode: sent.mode.filter(|mode| before.mode.is_some() || *mode != by_default),
        action: if has_same_tool { before.action } else { sent.action },
        resource: if has_same_resource { before.resource } else { sent.resource },
        when: before.when,
        amount_from: before.amount_from,
        limits: before.limits,
        approvers: before.approvers,
        ..sent
    }
}
