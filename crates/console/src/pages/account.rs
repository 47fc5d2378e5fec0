//! The person's own sign-in, and their authenticator.

use maud::PreEscaped;
use qrcode::{EcLevel, QrCode, render::svg};

use super::{people, prelude::*};
use crate::visit::Secret;

/// The action of a form that only steps up. Every page takes it.
pub(crate) const STEP_UP: &str = "step-up";

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let (me, confirming) = (&visit.me, visit.form(STEP_UP));
    // The secret is given once, so it travels with the form until a code has confirmed it.
    let enrolment = if let Some(Secret::OtpauthUri(uri)) = &visit.secret {
        Some(uri.as_str())
    } else {
        confirming.value("otpauth_uri")
    };
    let sign_in = html! {
        dl.facts {
            (fact("Signed in as", html! { a href={ "/console/people/" (me.principal.id) } { (shown(&me.principal.name)) } }))
            (fact("Your token ends", visit.relative(me.credential.expires_at)))
            @if let Some(until) = me.step_up_fresh_until { (fact("No code needed until", moment(until))) }
        }
        @if me.credential.kind == TokenKind::Api {
            p.notice.warn { "Your token is meant for programs. It can neither decide requests nor confirm with a code." }
        }
    };
    let authenticator = match enrolment {
        Some(uri) => scan(&confirming, uri),
        None => authenticator(visit)?,
    };
    let body =
        html! { div.narrow { (card("Authenticator app", authenticator)) (card("This sign-in", sign_in)) } };
    Ok(View::new("Your account", people::badges(&me.principal), body))
}

pub(crate) async fn act(_: &Visit, fields: &Fields) -> Result<Command> {
    match fields.action() {
        "enrol" => Ok(Command::EnrolTotp),
        _ => no_such_form(),
    }
}

/// In place of every page, while a token that someone else minted has not stepped up.
pub(crate) fn unlock(visit: &Visit) -> View {
    let form = visit.form(STEP_UP);
    let body = html! { div.narrow { div.card { (form.render(form.code(), primary("Confirm"))) } } };
    View::new(
        "Confirm that it is you",
        "Someone else made this token for you, so it works only once you have entered a code.",
        body,
    )
}

fn authenticator(visit: &Visit) -> Result<Markup> {
    let form = visit.form("enrol");
    Ok(html! {
        p.quiet { "Changes of rights and risky approvals ask for a six-digit code from an app on your phone." }
        @if !visit.may(Command::EnrolTotp)? {
            p { "To set one up, sign in with a token that is meant for a person." }
        } @else if visit.me.totp_enrolled {
            p { (badge(Tone::Good, "Set up")) }
            (form.drawer("Move to a new phone", html! { p { "The codes of your present app will stop working once you have entered one of the new." } }, danger("Replace it")))
        } @else {
            p { "Have the app open before you go on. The next page shows a QR code for it, only once." }
            (form.render(html! {}, primary("Set up an authenticator")))
        }
    })
}

fn scan(form: &Form<'_>, uri: &str) -> Markup {
    let secret = uri.split(['?', '&']).find_map(|part| part.strip_prefix("secret=")).unwrap_or_default();
    let code = QrCode::with_error_correction_level(uri, EcLevel::M)
        .map(|code| code.render::<svg::Color<'_>>().build());
    let picture = code.as_ref().ok().and_then(|document| document.get(document.find("<svg")?..));
    html! {
        p { "Scan this with your authenticator app " strong { "before you leave this page" } ". It is shown only this once." }
        @if let Some(picture) = picture { div.qr role="img" aria-label="QR code of your secret key" { (PreEscaped(picture)) } }
        (copyable("Or type this key into the app", secret))
        (form.render(html! { (form.hidden("otpauth_uri", uri)) (form.code()) }, primary("Confirm")))
    }
}
