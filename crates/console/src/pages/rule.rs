//! One rule of the policy: a new one, or the one whose id is in the path.

mod clauses;
mod editor;
mod preview;
pub(super) mod remarks;
pub(super) mod terms;
pub(super) mod usage;
mod values;

use axum::http::StatusCode;
use govledger_model::RuleId;
use govledger_rules::RuleEdit;

use self::remarks::Remarks;
use super::{policy, prelude::*};
use crate::failure::{Failure, if_permitted};

pub(super) const NEW_PATH: &str = "/console/policy/rule";

/// The button that was pressed, if it only asks for the form again: with a preview, or with more rows.
const INTENT: &str = "intent";
/// The code with which such a form comes back.
const NOT_SENT: &str = "not_sent";
/// The form was shown after its rule had been removed, so it adds one.
const ANEW: &str = "anew";
/// In the query: the observed agent whose page to go back to.
const NEEDED_BY: &str = "needed_by";
/// Of how many agents the page shows what they have used of a limit.
const METERS: usize = 10;

pub(super) fn address(id: RuleId) -> String {
    format!("/console/policy/rules/{id}")
}

/// The form of a new rule, filled in for an observed agent.
pub(super) fn address_of_draft(visit: &Visit, draft: &PolicyRule, agent: PrincipalId) -> String {
    NEW_PATH.to_owned() + &values::of(visit, draft).with(NEEDED_BY, Some(&agent.to_string())).encode()
}

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let existing = existing(visit).await?;
    let is_saving = visit.attempt.as_ref().is_some_and(|attempt| attempt.fields.action() == "save");
    let standing = match &existing {
        Some(rule) => standing(visit, rule).await?,
        None if visit.path == NEW_PATH || is_saving => html! {},
        None => return Err(Refusal::NotFound.into()),
    };
    let lead = "A change applies at once. It ends the approvals, standing ones too, of the calls that it decides anew.";
    let (title, lead, rest) = match &existing {
        _ if !visit.is_owner() => ("Rule", "Only an owner can change the policy.", html! {}),
        Some(rule) if visit.query.has("remove") => ("Remove a rule", lead, removal(visit, rule).await?),
        Some(rule) => ("Edit a rule", lead, editor::card(visit, Some(rule)).await?),
        None => ("Add a rule", lead, editor::card(visit, None).await?),
    };
    Ok(View::new(title, lead, html! { div.narrow { (standing) (rest) } }))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    if visit.path != NEW_PATH && !fields.has(ANEW) {
        // The form must name the version that it showed, or it could undo a change that its sender never saw.
        fields.required::<u64>("version")?;
    }
    let edit = match fields.action() {
        "save" if fields.has(INTENT) => {
            return Err(Failure::new(StatusCode::OK, NOT_SENT, "Nothing is saved yet."));
        }
        "save" => edit(visit, fields).await?,
        "remove" => RuleEdit::Remove(visit.id()?),
        _ => return no_such_form(),
    };
    Ok(match edit {
        RuleEdit::Add(rule) => Command::AddRule(rule),
        RuleEdit::Set(id, rule) => Command::SetRule(id, rule),
        RuleEdit::Remove(id) => Command::RemoveRule(id),
    })
}

/// What the editor's form asks for.
async fn edit(visit: &Visit, fields: &Fields) -> Result<RuleEdit> {
    match existing(visit).await? {
        Some(before) => Ok(RuleEdit::Set(visit.id()?, values::read(visit, fields, Some(before)).await?)),
        None if visit.path == NEW_PATH || fields.has(ANEW) => {
            Ok(RuleEdit::Add(values::read(visit, fields, None).await?))
        }
        None => Err(Failure::new(
            StatusCode::CONFLICT,
            "rule_removed",
            "Someone else removed this rule meanwhile.",
        )),
    }
}

async fn existing(visit: &Visit) -> Result<Option<PolicyRule>> {
    if visit.path == NEW_PATH {
        return Ok(None);
    }
    Ok(if_permitted(visit.reading.rule(visit.id()?).await)?.map(|found| found.rule))
}

/// The rule as it is in force.
async fn standing(visit: &Visit, rule: &PolicyRule) -> Result<Markup> {
    let (names, usage) = (visit.names(rule).await?, usage::meters(visit, rule, METERS).await?);
    let remarks = Remarks::on(visit, Vec::from_iter(rule.id)).await?;
    Ok(card(
        "It says now",
        html! { div { (terms::summary(visit, rule, &names, false)) div.under-rule { (remarks.of(rule.id)) (usage) } } },
    ))
}

fn has_conflict(visit: &Visit) -> bool {
    visit.attempt.as_ref().is_some_and(|attempt| attempt.problem.code == "version_conflict")
}

async fn removal(visit: &Visit, rule: &PolicyRule) -> Result<Markup> {
    let (form, preview) = (visit.form("remove"), preview::of(visit, &RuleEdit::Remove(visit.id()?)).await?);
    let controls = html! { (form.version(rule.version.unwrap_or_default())) (form.then(policy::PATH)) };
    let buttons = html! { (danger("Remove it")) a.button href=(visit.path) { "Keep it" } };
    Ok(html! { div.card { div.outlook { (preview) } (form.render(controls, buttons)) } })
}
