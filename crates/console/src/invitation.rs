//! The page of an invitation link, where a person makes their passkey and is signed in with it.
//!
//! The link's token is in its fragment, which a browser sends to no server or proxy. The script posts it, and from then
//! on each of the page's forms carries it. No session stands for it.

use axum::{
    extract::{Request, State},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use govledger_ledger::{Bearer, Ledger, SessionKind};
use govledger_model::{AnyResource, Command, Key, KeyStatus, Me, Refusal};
use maud::{Markup, html};
use serde_json::json;

use crate::{
    failure::{Failure, Result},
    fields::Fields,
    guard,
    passkeys::{self, Answers, Site, enrolment, signing},
    router::HOME,
    sign_in,
    ui::{code_field, fingerprint, frame, named_flaw, shown},
    words,
};

pub(crate) const PATH: &str = "/console/invitation";
const TITLE: &str = "Your invitation";

pub(crate) fn link(site: &Site, token: &str) -> String {
    format!("{}{PATH}#{token}", site.origin)
}

pub(crate) async fn show() -> Response {
    let body = html! {
        form #invitation method="post" action=(PATH) {
            input type="hidden" name="secret";
            p { "Open the whole link that you were sent, in a browser with JavaScript." }
        }
    };
    frame::bare(StatusCode::OK, TITLE, &body)
}

pub(crate) async fn submit(State(ledger): State<Ledger>, request: Request) -> Response {
    let (request, body) = request.into_parts();
    match async { answer(&ledger, &request, &Fields::receive(body).await?).await }.await {
        Ok(response) => response,
        Err(failure) if failure.is(&Refusal::Unauthenticated) => spent(),
        Err(failure) => frame::failed(&failure),
    }
}

async fn answer(ledger: &Ledger, request: &Parts, fields: &Fields) -> Result<Response> {
    guard::require_same_origin(&request.headers)?;
    let (site, secret) = (Site::of(request), fields.get("secret").unwrap_or_default());
    let bearer = ledger.identify(secret, None).map_err(|_| Refusal::Unauthenticated)?;
    let me = invited(ledger, &bearer).await?;
    if passkeys::is_asked(&request.headers) {
        return Ok(enrolment::prompts(&site, &me, fields, ledger.now()).unwrap_or_default().into_response());
    }
    // An invitation can read nothing but who it is for.
    let settings = ledger.read(&ledger.root(me.company_id)).await?.rules()?.state.settings().clone();
    let needs_code = settings.step_up_required && me.totp_enrolled && !signing::has_key(&me);
    let is_made = fields.action() == enrolment::ADD && fields.has(passkeys::FIELD);
    let failure = match fields.action() {
        enrolment::ADD if is_made && needs_code && !fields.has("code") => None,
        enrolment::ADD => match enrol(ledger, &bearer, &site, fields).await {
            Ok(key) if key.status == KeyStatus::Pending => return Ok(pending(&me, &key)),
            Ok(_) => return Ok(welcome(ledger, request, &me, &Answers::of(fields, &site)?).await),
            Err(failure) => Some(failure),
        },
        _ => None,
    };
    let lacks_only_code = is_made && failure.as_ref().is_none_or(|it| it.0.code == Refusal::STEP_UP_FAILED);
    let body = html! {
        p { "You are invited to " strong { (shown(&me.company.name)) } " as " strong { (shown(&me.principal.name)) } "." }
        @if let Some(Failure(problem)) = &failure {
            p.notice.bad role="alert" { (words::problem(problem)) @for error in &problem.errors { " " (named_flaw(error)) } }
        }
        @if !site.is_here {
            (site.directions(&format!("{PATH}#{secret}")))
        } @else if lacks_only_code {
            (code_form(fields))
        } @else {
            (offer(&me, secret, fields, needs_code))
        }
    };
    Ok(frame::bare(failure.map_or(StatusCode::OK, |it| it.status()), TITLE, &body))
}

/// Any other token is as good as none here.
async fn invited(ledger: &Ledger, bearer: &Bearer) -> Result<Me> {
    let me = if bearer.is_root() { None } else { Some(ledger.read(bearer).await?.me().await?) };
    Ok(me.filter(|me| me.credential.invitation).ok_or(Refusal::Unauthenticated)?)
}

/// A code counts for this passkey alone.
async fn enrol(ledger: &Ledger, bearer: &Bearer, site: &Site, fields: &Fields) -> Result<Key> {
    let body = enrolment::body(site, fields)?;
    if fields.has("code") {
        let step_up = fields.body_with(&["code"], json!({"key": body.signature.key}))?;
        ledger.execute(bearer, Command::StepUp(step_up).into()).await?;
    }
    let answer = ledger.execute(bearer, Command::AddKey(body).into()).await?;
    let AnyResource::Key(key) = answer.body.resource else { return Err(Refusal::NotFound.into()) };
    Ok(Key::clone(&key))
}

fn offer(me: &Me, secret: &str, fields: &Fields, needs_code: bool) -> Markup {
    let has_key = signing::has_key(me);
    html! {
        form method="post" action=(PATH) data-passkey {
            input type="hidden" name="action" value=(enrolment::ADD);
            input type="hidden" name="secret" value=(secret);
            p {
                "Make a passkey, and you sign in and approve with your fingerprint, face or PIN. "
                "It stays with you: nobody else gets a copy."
            }
            @if has_key {
                p.notice.warn { "You have a key already. The new one works only once you confirm it with that key. If that is lost, an owner revokes it and vouches for the new one." }
            }
            div.field {
                label for="name" { "Name for it (optional)" }
                input #name name="name" value=[fields.get("name")] placeholder="My phone" autocomplete="off";
            }
            p.hint {
                @if has_key { "Your device asks twice: to make the passkey, and to prove that it works." }
                @else { "Your device asks three times: to make the passkey, to prove that it works, and to sign you in." }
                @if needs_code { " Then you enter a code from your authenticator app." }
            }
            div.buttons { button.primary.large { "Make my passkey" } }
        }
    }
}

/// It carries the passkey and its signatures, so that a wrong code costs no further touch.
fn code_form(fields: &Fields) -> Markup {
    html! {
        form method="post" action=(PATH) {
            @for name in ["action", "secret", "name", passkeys::FIELD] { input type="hidden" name=(name) value=[fields.get(name)]; }
            p { "Your passkey is made. To make it count, confirm with your authenticator app that this is you." }
            (code_field(true, true))
            button.primary { "Confirm" }
        }
    }
}

/// The key is enrolled and the link used, so a sign-in that fails is only to be tried again.
async fn welcome(ledger: &Ledger, request: &Parts, me: &Me, answers: &Answers) -> Response {
    match answers.sign_in_as(ledger, me).await {
        Ok(session) => {
            let cookie = guard::cookie(&request.headers, &session.secret, SessionKind::Cookie.seconds());
            (cookie, Redirect::to(HOME)).into_response()
        }
        Err(_) => frame::bare(StatusCode::OK, "Your passkey is ready", &to_sign_in("Sign in with it")),
    }
}

fn pending(me: &Me, key: &Key) -> Response {
    let body = html! {
        p { "Your new passkey is made. Since you had a key already, it works only after one of these:" }
        p { strong { "You confirm it. " } "Sign in with your earlier key, and open your account." }
        p {
            strong { "An owner of " (shown(&me.company.name)) " revokes your lost key, and vouches for this one. " }
            "Call them or meet them, and read them this fingerprint. Keep a picture of it, since you cannot sign in until then:"
        }
        p { (fingerprint(&key.fingerprint)) }
        (to_sign_in("Go to the sign-in"))
    };
    frame::bare(StatusCode::OK, "One more step", &body)
}

fn spent() -> Response {
    let body = html! {
        p role="alert" { "This link has been used, has expired, or is not whole." }
        p { "If you made a passkey with it, sign in with that. If you did not, tell whoever invited you, and ask for a new link." }
        (to_sign_in("Go to the sign-in"))
    };
    frame::bare(StatusCode::FORBIDDEN, TITLE, &body)
}

fn to_sign_in(label: &str) -> Markup {
    html! { div.buttons { a.button.primary href=(sign_in::PATH) { (label) } } }
}
