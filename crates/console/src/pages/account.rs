//! The person's own sign-in, their keys, and their authenticator.

use govledger_model::KeyStatus;
use maud::PreEscaped;
use qrcode::{EcLevel, QrCode, render::svg};

use super::{keys, people, prelude::*};
use crate::{
    passkeys::{enrolment, signing},
    visit::Secret,
};

/// The action of a form that only steps up. Every page takes it.
pub(crate) const STEP_UP: &str = "step-up";

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let (me, confirming) = (&visit.me, visit.form(STEP_UP));
    // The secret is given once, so it travels with the form until a code has confirmed it.
    let unconfirmed = if let Some(Secret::OtpauthUri(uri)) = &visit.secret {
        Some(uri.as_str())
    } else {
        confirming.value("otpauth_uri")
    };
    let sign_in = html! {
        dl.facts {
            (fact("Signed in as", html! { a href={ "/console/people/" (me.principal.id) } { (shown(&me.principal.name)) } }))
            (fact(if visit.is_by_passkey(&me.credential)? { "It ends" } else { "Your token ends" }, visit.relative(me.credential.expires_at)))
            @if let Some(until) = me.step_up_fresh_until { (fact("Confirmed until", moment(until))) }
        }
        @if me.credential.kind == TokenKind::Api {
            p.notice.warn { "Your token is meant for programs. It can neither decide requests nor confirm with a code." }
        }
    };
    let authenticator = match unconfirmed {
        Some(uri) => scan(&confirming, uri),
        None => authenticator(visit)?,
    };
    let keys = html! {
        (keys::list(visit, me.principal.id).await?)
        // The page has one field for a code.
        @if unconfirmed.is_none() { (adding(visit, &confirming)) }
    };
    let body = html! {
        div.narrow {
            @if unconfirmed.is_some() { (card("Authenticator app", authenticator.clone())) }
            (card("Your keys", keys))
            (for_auditors(visit))
            @if unconfirmed.is_none() { (card("Authenticator app", authenticator)) }
            (card("This sign-in", sign_in))
        }
    };
    Ok(View::new("Your account", people::badges(&me.principal), body))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    match fields.action() {
        "enrol" => Ok(Command::EnrolTotp),
        enrolment::ADD => enrolment::body(&visit.site, fields).map(Command::AddKey),
        _ => keys::act(fields),
    }
}

/// In place of every page, while a token that someone else minted has not stepped up.
pub(crate) fn unlock(visit: &Visit) -> View {
    let form = visit.form(STEP_UP);
    let body =
        html! { div.narrow { div.card { (form.render(form.ways_to_confirm(), primary("Confirm"))) } } };
    View::new(
        "Confirm that it is you",
        "Someone else made this token for you, so it works only once you have confirmed.",
        body,
    )
}

fn adding(visit: &Visit, confirming: &Form<'_>) -> Markup {
    let (me, form) = (&visit.me, visit.form(enrolment::ADD));
    let controls = html! {
        p {
            "With a passkey you sign in and approve by fingerprint, face or PIN. "
            "Your device asks twice: to make it, and to prove that it works."
            @if signing::has_key(me) { " It works once you have confirmed it here with your earlier key." }
            @else { " From then on, it signs your approvals and lifts." }
        }
        (form.text("name", "Name for it (optional)").hint("Such as “My phone”."))
    };
    html! {
        @if me.credential.kind == TokenKind::Api || me.keys.len() >= limits::LIVE_KEYS {
        } @else if !visit.site.is_here {
            (visit.site.directions(&visit.path))
        } @else if enrolment::needs_code(me, &visit.settings) {
            @let controls = html! { p { "First confirm that it is you. Then you can make the passkey." } (confirming.code()) };
            (confirming.drawer("Add a passkey", controls, primary("Confirm")))
        } @else {
            (form.drawer("Add a passkey", controls, primary("Make the passkey")))
        }
    }
}

/// Trust passes from a key to those that it vouches for, so the oldest covers most.
fn for_auditors(visit: &Visit) -> Markup {
    let oldest = visit.me.keys.iter().find(|key| key.status == KeyStatus::Active);
    html! {
        @if let Some(key) = oldest.filter(|_| visit.is_owner()) {
            (card("For your auditor", html! {
                p { (fingerprint(&key.fingerprint)) }
                p.quiet {
                    "Give them this fingerprint yourself, and not through whoever runs this server. With it, "
                    code { "govledger audit --trust" } " shows which decisions you, and those whom you vouched for, have signed."
                }
            }))
        }
    }
}

fn authenticator(visit: &Visit) -> Result<Markup> {
    let form = visit.form("enrol");
    Ok(html! {
        @if visit.has_passkey() {
            p.quiet { "Your passkey confirms changes of rights, so you need no app. A code from one does that too, but signs nothing." }
        } @else {
            p.quiet { "Without a passkey, changes of rights and risky approvals ask for a six-digit code from an app on your phone." }
        }
        @if !visit.may(Command::EnrolTotp)? {
            p { "To set one up, sign in with a token that is meant for a person." }
        } @else if visit.me.totp_enrolled {
            p { (badge(Tone::Good, "Set up")) }
            (form.drawer("Move to a new phone", html! { p { "The codes of your present app will stop working once you have entered one of the new." } }, danger("Replace it")))
        } @else if visit.has_passkey() {
            (form.drawer("Add an app all the same", html! { p { "Have it open. The next page shows a QR code for it, only once." } }, primary("Set up an authenticator")))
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
