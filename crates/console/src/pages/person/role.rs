//! A person's role, and what a change of it would end.

use serde_json::json;

use crate::pages::{people, prelude::*};

pub(super) async fn card(visit: &Visit, person: &Agent) -> Result<Markup> {
    let rank = people::rank(person);
    let body = match person.status {
        Status::Active => html! {
            p.quiet { @for (_, meaning) in people::ROLES.iter().filter(|(it, _)| *it == rank) { (meaning) "." } }
            (change(visit, person).await?)
            (promotion(visit, person).await?)
        },
        Status::Disabled | Status::Deleted => {
            html! { p.quiet { "They cannot sign in or act." } (comeback(visit, person).await?) }
        }
    };
    Ok(crate::ui::card("Role", body))
}

/// It opens on the present role, in the person's own words for it, and offers only what could be saved.
async fn change(visit: &Visit, person: &Agent) -> Result<Markup> {
    let rank = people::rank(person);
    let present = person.role.as_ref().map_or_else(|| rank.to_string(), Text::to_string);
    let (mut options, mut warnings) = (Vec::new(), Vec::new());
    for (other, meaning) in people::ROLES {
        if other == rank {
            options.push((present.clone(), meaning));
        } else if other != Rank::Owner
            && let Some(ending) =
                visit.consequences(Command::UpdateAgent(person.id, sample(json!({"role": other}))?))?
        {
            options.push((other.to_string(), meaning));
            let title =
                if other == Rank::Admin { "If they become an admin" } else { "If they become a member" };
            warnings.push(consequences(visit, title, &ending, None).await?);
        }
    }
    let form = visit.form("role").starting_with(Fields::default().with("role", Some(&present)));
    Ok(html! {
        @if options.len() > 1 {
            (form.drawer("Change the role", html! {
                (form.version(person.version))
                (form.select("role", "Role", options))
                @for warning in warnings { (warning) }
            }, primary("Change it")))
        }
    })
}

async fn promotion(visit: &Visit, person: &Agent) -> Result<Markup> {
    let Some(ending) = visit.consequences(Command::AddOwner(reasoned(json!({"user_id": person.id}))?))?
    else {
        return Ok(html! {});
    };
    let title = "If you make them an owner";
    let (ending, form) = (consequences(visit, title, &ending, None).await?, visit.form("owner"));
    let controls = html! {
        (ending)
        (form.reason().hint("An owner can do everything, and can trigger every agent."))
        (form.offer_switch())
    };
    Ok(form.drawer("Make them an owner", controls, primary("Make owner")))
}

async fn comeback(visit: &Visit, person: &Agent) -> Result<Markup> {
    let command = Command::UpdateAgent(person.id, sample(json!({"status": Status::Active}))?);
    let Some(effects) = visit.consequences(command)? else { return Ok(html! {}) };
    let form = visit.form("enable");
    let controls = html! {
        p { "They get back their role, and the groups, grants and permissions that are not revoked. Their keys work again. Without a passkey, they will need a new invitation or token." }
        (consequences(visit, "If they are back", &effects, Some(person.id)).await?)
        (form.conflicts())
    };
    Ok(form.drawer("They are back", controls, primary("Make them active")))
}
