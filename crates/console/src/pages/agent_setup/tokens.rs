//! An agent's tokens.

use crate::pages::prelude::*;

/// A token that has just been made.
pub(in crate::pages) fn notice(token: &str) -> Markup {
    html! {
        div.notice.good role="status" tabindex="-1" autofocus {
            (copyable("The agent's token", token))
            p { "It is shown only this once. Keep it out of prompts and repositories: whoever has it can act as this agent." }
        }
    }
}

pub(super) async fn card(visit: &Visit, agent: &Agent) -> Result<Markup> {
    let filter =
        TokenFilter { principal_id: Some(agent.id), status: Some(Validity::Active), ..Default::default() };
    let page = visit.reading.tokens(&visit.paging("tokens", Order::Desc), &filter).await?;
    let names = visit.names(&(&page, agent.credential_holder_id)).await?;
    // A personal agent's calls are refused unless its token came from the holder of the subscription.
    let other_holder = agent.credential_holder_id.filter(|holder| !visit.is(*holder));
    let may_give = visit.is_owner_or_admin() && agent.status == Status::Active && other_holder.is_none();
    let expiry = |form: &Form<'_>| html! { (form.date("expires_at", "Last day (optional)").hint("If blank, 90 days from now. At most a year.")) };
    let entry = |token: &Token| {
        let (renewal, revocation) =
            (visit.form_for("renew", token.id), visit.form_for("revoke-token", token.id));
        let detail =
            html! { (names.actor(token.original_minter_id)) " gave it " (visit.relative(token.created_at)) };
        let renewing = html! {
            p { "This makes a new token. The old one works until it ends, so revoke it once the agent has the new one." }
            (expiry(&renewal))
        };
        html! {
            (row(html! { "Ends " (visit.relative(token.expires_at)) }, detail, ""))
            div.under-rule { div.drawers {
                @if may_give { (renewal.drawer("Renew", renewing, primary("Make the new token"))) }
                @if visit.is_owner_or_admin() {
                    (revocation.drawer("Revoke", html! { p { "Whatever uses this token is refused from then on." } }, danger("Revoke this token")))
                }
            } }
        }
    };
    let form = visit.form("token");
    let none = if visit.sees_log() || visit.is(agent.owner_id) {
        "It has no token, so it cannot connect."
    } else {
        "None that you can see."
    };
    let body = html! {
        (visit.list("tokens", page.items.iter().map(entry), &page.next_cursor, none))
        @if may_give {
            (form.drawer("Give a token", expiry(&form), primary("Make the token")))
        } @else if let Some(holder) = other_holder {
            p.hint { "It runs on the subscription of " (names.of(holder)) ", so only a token from them works." }
        } @else if !visit.is_owner_or_admin() {
            p.hint { "An owner or an admin can give it a token." }
        }
    };
    Ok(crate::ui::card("Tokens", body))
}
