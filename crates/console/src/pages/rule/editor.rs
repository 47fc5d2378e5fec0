//! The form of a rule.

use super::{
    ANEW, INTENT, NEEDED_BY, NEW_PATH, NOT_SENT, clauses, edit, has_conflict, preview, terms, values,
};
use crate::pages::{policy, prelude::*};

pub(super) async fn card(visit: &Visit, existing: Option<&PolicyRule>) -> Result<Markup> {
    let attempt = visit.attempt.as_ref().filter(|attempt| attempt.fields.action() == "save");
    // A form that was not meant to be sent has no refusal to show.
    let unsent = attempt.filter(|attempt| attempt.problem.code == NOT_SENT && attempt.claim());
    let preview = match unsent.filter(|attempt| attempt.fields.get(INTENT) == Some("preview")) {
        Some(attempt) => Some(async { preview::of(visit, &edit(visit, &attempt.fields).await?).await }.await),
        None => None,
    };
    let problem = match &preview {
        Some(Err(failure)) => Some(&*failure.0),
        _ => attempt.map(|attempt| &attempt.problem),
    };
    let problem = problem.zip(attempt).map(|(problem, attempt)| clauses::by_rows(problem, &attempt.fields));
    let start = existing.map_or_else(|| visit.query.clone(), |rule| values::of(visit, rule));
    let form = visit.form("save").starting_with(start).flawed_by(problem.as_ref());
    let (agents, groups) = (visit.choices(&[Among::Models]).await?, visit.choices(&[Among::Groups]).await?);
    let (names, asked_for) = (visit.names(&existing).await?, unsent.and_then(|it| it.fields.get(INTENT)));
    let back = visit.query.optional(NEEDED_BY)?.map_or(policy::PATH.to_owned(), policy::observed::address);
    let controls = html! {
        (form.then(&back))
        @if let Some(rule) = existing { (form.version(rule.version.unwrap_or_default())) }
        // Enter in a field presses a form's first button, which must not be one that adds a row.
        button.unseen tabindex="-1" aria-hidden="true" {}
        (main_part(visit, &form, &agents))
        (clauses::conditions(visit, &form, asked_for))
        (clauses::limits(visit, &form, asked_for))
        (approvers(&form, &groups))
        @match &preview {
            Some(Ok(preview)) => div.outlook tabindex="-1" autofocus { (preview) },
            Some(Err(_)) => @if let Some(problem) = &problem {
                (refusal(&Problem { errors: problem.errors.iter().filter(|it| it.pointer.is_empty()).cloned().collect(), ..problem.clone() }))
            },
            None => {}
        }
        @if let Some(rule) = existing.filter(|_| has_conflict(visit)) {
            div.notice.warn {
                p { strong { "This is what they saved." } " Saving again replaces it with what your form says." }
                (terms::summary(visit, rule, &names, false))
            }
        } @else if existing.is_none() && visit.path != NEW_PATH {
            (form.hidden(ANEW, "yes"))
            p.notice.warn { "This rule has been removed. Saving adds it as a new one." }
        }
    };
    let buttons = html! {
        (primary("Save the rule"))
        button name=(INTENT) value="preview" formnovalidate { "Preview" }
        a.button href=(back) { "Cancel" }
    };
    Ok(html! {
        div.card { (form.render(controls, buttons)) }
        @if existing.is_some() { p.links { a href={ (visit.path) "?remove=yes" } { "Remove this rule…" } } }
    })
}

fn main_part(visit: &Visit, form: &Form<'_>, agents: &Choices) -> Markup {
    let modes = [
        (Mode::Approval, "A person must approve"),
        (Mode::Allow, "It goes ahead"),
        (Mode::Deny, "It is refused"),
    ];
    let classes =
        [("", "Choose one")].into_iter().chain(Class::ALL.iter().map(|it| (it.as_str(), words::class(*it))));
    html! {
        (form.text("name", "Name (optional)").hint("Refusals call the rule so. It cannot be erased, so keep personal data out."))
        (form.text("tool", "Tool").standing_for("action").required().hint("Its name. A last * stands for any text, as in read_*."))
        div.pair {
            (form.select("class", "What it does", classes).required())
            (form.select("mode", "When an agent calls it", modes).hint("Only reading and changing data can go ahead without approval. So to let small refunds go ahead, choose “Changes data”, and fill in “Ask above”."))
        }
        div.pair {
            (form.amount("approval_above", &format!("Ask above, in {} (optional)", visit.settings.currency))
                .hint("A call that would go ahead pauses if its amount is higher, or missing."))
            (form.text("amount_from", "The amount is in the argument (optional)")
                .hint("Such as cents, for callers that send no amount. It must count in the currency's smallest unit."))
        }
        div.pair {
            (form.picker("agent_id", "Only for", agents, "Any agent"))
            (form.text("resource", "Only on (optional)").hint("A path, URL or command. A last * stands for any text, as in docs/*."))
        }
        (form.checkbox("final", "Final: no narrower rule makes an exception to it", "yes"))
    }
}

fn approvers(form: &Form<'_>, groups: &Choices) -> Markup {
    let is_set = ["group_id", "accountable_owner", "count", "signed", "required_authority", "risk_level"]
        .iter()
        .any(|it| form.value(it).is_some());
    let counts = [(String::new(), "One".to_owned())]
        .into_iter()
        .chain((2..=limits::APPROVERS).map(|it| (it.to_string(), format!("{it} different people"))));
    let risks = [("", "As usual for its kind".to_owned())]
        .into_iter()
        .chain(RiskLevel::ALL.iter().map(|it| (it.as_str(), words::risk(*it))));
    html! {
        details.part open[is_set] {
            summary { "Approvers" span.quiet { " · who decides the calls that it pauses" } }
            div {
                div.pair {
                    (form.picker("group_id", "Members of the group", groups, "No group").standing_for("approvers")
                        .hint("If nobody is named here, owners and admins decide."))
                    (form.select("count", "How many must approve", counts))
                }
                (form.checkbox("accountable_owner", "The person who answers for the agent may approve", "yes"))
                (form.checkbox("required_authority", "Only an owner may approve", Authority::Owner.as_str()))
                (form.checkbox("signed", "Each approval must be signed", "yes").hint("With a passkey or an SSH key. People without one cannot approve."))
                (form.select("risk_level", "Risk shown to the approver", risks))
            }
        }
    }
}
