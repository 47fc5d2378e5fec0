//! A person's tokens, and their authenticator.

use serde_json::json;

use crate::pages::prelude::*;

pub(super) async fn card(visit: &Visit, person: &Agent) -> Result<Markup> {
    let filter =
        TokenFilter { principal_id: Some(person.id), status: Some(Validity::Active), ..Default::default() };
    let page = visit.reading.tokens(&visit.paging("tokens", Order::Desc), &filter).await?;
    let (names, mut entries) = (visit.names(&page).await?, Vec::new());
    for token in &page.items {
        entries.push(entry(visit, token, &names).await?);
    }
    let may_give = visit.may(Command::IssueToken(sample(json!({"principal_id": person.id}))?))?;
    let has_app = visit.reading.rules()?.state.authenticators.of(person.id).next().is_some();
    let may_reset = has_app && !visit.is(person.id) && visit.may(Command::ResetTotp(person.id))?;
    let (form, reset) = (visit.form("token"), visit.form("reset"));
    let expiry = html! { (form.date("expires_at", "Last day (optional)").hint("If blank, 90 days from now. At most a year.")) };
    let lost = html! {
        p { "Its codes stop working, and they can set up a new one." }
        p.notice.warn { "If their phone is lost, also revoke its passkey and its sign-ins on this page. Until then it can still approve." }
    };
    let if_none = match visit.reading.rules()?.state.has_passkey(person.id) {
        true => "None. They sign in with their passkey.",
        false => "They have no token, and no passkey that works yet.",
    };
    let body = html! {
        (visit.list("tokens", entries, &page.next_cursor, if_none))
        div.drawers {
            @if may_give { (form.drawer("Give a token", expiry, primary("Make the token"))) }
            @if may_reset { (reset.drawer("Their authenticator app is lost", lost, danger("Remove their authenticator"))) }
        }
    };
    Ok(crate::ui::card("Tokens", body))
}

async fn entry(visit: &Visit, token: &Token, names: &Names) -> Result<Markup> {
    let (form, is_in_use) = (visit.form_for("revoke-token", token.id), token.id == visit.me.credential.id);
    let is_by_passkey = visit.is_by_passkey(token)?;
    let title = match token.kind {
        TokenKind::Api => "For their programs",
        TokenKind::Interactive if token.invitation => "An invitation, not used yet",
        TokenKind::Interactive if is_by_passkey => "A sign-in with their passkey",
        TokenKind::Interactive => "For signing in",
    };
    let detail = html! {
        "Made " (visit.relative(token.created_at))
        @if !is_by_passkey { " · first given by " (names.actor(token.original_minter_id)) }
        " · ends " (visit.relative(token.expires_at))
    };
    let aside = html! {
        @if is_in_use { (badge(Tone::Good, "In use here")) }
        @if token.locked && !token.invitation && visit.settings.step_up_required { (badge(Tone::Plain, "Needs their code or key first")) }
    };
    let revocation = match visit.consequences(Command::RevokeToken(token.id))? {
        Some(mut ending) => {
            ending.losing_a_token.retain(|holder| *holder != token.principal_id);
            let warning = html! {
                @if is_in_use { p { "You are signed in with this token, and will be signed out." } }
                @if is_by_passkey { p { "This ends one sign-in. The passkey can sign in again, unless you revoke it too." } }
                (consequences(visit, "If you revoke it", &ending, None).await?)
            };
            form.drawer("Revoke", warning, danger("Revoke this token"))
        }
        None => html! {},
    };
    Ok(html! { (row(title, detail, aside)) (revocation) })
}
