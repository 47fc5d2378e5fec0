//! Signing in with a token or a link, and signing out.

use axum::{
    Json,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use govledger_ledger::{Ledger, Session, SessionKind};
use govledger_model::{Refusal, Timestamp};
use maud::html;
use serde::{Deserialize, Serialize};

use crate::{
    failure::{Failure, Result},
    fields::Fields,
    guard,
    router::HOME,
    ui::frame,
    words,
};

pub(crate) const PATH: &str = "/console/sign-in";
pub(crate) const SIGN_OUT_PATH: &str = "/console/sign-out";
/// A POST to this path, with a person's token as its bearer, answers with a [`Link`].
pub const LINKS_PATH: &str = "/console/links";

/// A link that signs in once.
#[derive(Serialize, Deserialize)]
pub struct Link {
    /// Relative to the server. Its secret is in the fragment, which a browser sends to no server or proxy.
    pub path: String,
    /// When it stops working.
    pub expires_at: Timestamp,
}

pub(crate) async fn issue_link(State(ledger): State<Ledger>, headers: HeaderMap) -> Response {
    let credentials = guard::text(&headers, "authorization").and_then(|text| text.split_once(' '));
    let token = credentials
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or("", |(_, token)| token);
    match session_for_token(&ledger, token.trim(), SessionKind::Link).await {
        Ok(Session { secret, expires_at }) => {
            (StatusCode::CREATED, Json(Link { path: format!("{PATH}#{secret}"), expires_at })).into_response()
        }
        Err(Failure(problem)) => {
            let status = StatusCode::from_u16(problem.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
            let headers =
                [(header::CONTENT_TYPE, "application/problem+json"), (header::WWW_AUTHENTICATE, "Bearer")];
            (status, headers, Json(problem)).into_response()
        }
    }
}

/// The field that says where signing in leads.
const ONWARD: &str = "onward";

pub(crate) async fn show() -> Response {
    page(StatusCode::OK, HOME, &Fields::default(), None)
}

/// In place of a page that needs a session. Signing in leads back to it, and to the form that was `posted`.
pub(crate) fn ask(request: &Parts, posted: Option<&Fields>) -> Response {
    let address = request.uri.path_and_query().map_or(HOME, |address| address.as_str());
    match posted {
        Some(fields) => {
            let why = "You are no longer signed in, so nothing was changed. Sign in to get your form back.";
            page(StatusCode::FORBIDDEN, address, fields, Some(why))
        }
        None => page(StatusCode::OK, address, &Fields::default(), None),
    }
}

pub(crate) async fn submit(State(ledger): State<Ledger>, headers: HeaderMap, body: Body) -> Response {
    let fields = match Fields::receive(body).await {
        Ok(fields) => fields,
        Err(failure) => return frame::failed(&failure),
    };
    let (then, secret) =
        (guard::local(fields.get(ONWARD)).unwrap_or(HOME), fields.get("secret").unwrap_or_default());
    match begin_session(&ledger, &headers, secret).await {
        Ok(session) => {
            // A 307 posts the kept form again. It has no key of the new session, so it comes back filled in.
            let onward = if fields.has("action") { Redirect::temporary(then) } else { Redirect::to(then) };
            (guard::cookie(&headers, &session.secret, SessionKind::Cookie.seconds()), onward).into_response()
        }
        Err(failure) if failure.0.reason.as_deref() == Some(Refusal::TOKEN_EXPIRED) => {
            page(failure.status(), then, &fields, Some(&failure.0.detail))
        }
        Err(failure) if failure.is(&Refusal::Unauthenticated) => {
            let why = match secret.contains('#') {
                true => "That link has been used, or has expired. Run “govledger console” for a new one.",
                false => "That token does not work. It may be mistyped, revoked or expired.",
            };
            page(failure.status(), then, &fields, Some(why))
        }
        Err(failure) => page(failure.status(), then, &fields, Some(words::problem(&failure.0))),
    }
}

/// It needs no form key, so that it also works from a tab that is older than the sign-in.
pub(crate) async fn sign_out(State(ledger): State<Ledger>, headers: HeaderMap) -> Response {
    let ended = async {
        guard::require_same_origin(&headers)?;
        if !guard::session(&headers).is_empty() {
            ledger.end_session(guard::session(&headers)).await?;
        }
        Ok((guard::cookie(&headers, "", 0), Redirect::to(PATH)).into_response())
    };
    ended.await.unwrap_or_else(|failure| frame::failed(&failure))
}

/// `secret` is a token, or a whole link.
async fn begin_session(ledger: &Ledger, headers: &HeaderMap, secret: &str) -> Result<Session> {
    guard::require_same_origin(headers)?;
    match secret.split_once('#') {
        Some((_, link)) => Ok(ledger
            .begin_session(&ledger.identify_session(link, SessionKind::Link).await?, SessionKind::Cookie)
            .await?),
        None => session_for_token(ledger, secret, SessionKind::Cookie).await,
    }
}

async fn session_for_token(ledger: &Ledger, token: &str, kind: SessionKind) -> Result<Session> {
    match async { ledger.begin_session(&ledger.identify(token, None)?, kind).await }
        .await
        .map_err(Failure::from)
    {
        Err(Failure(problem)) if matches!(problem.status, 400 | 403) => {
            let detail =
                "The console is for people. Use a person's token: not an agent's, and not the root token.";
            Err(Failure::new(StatusCode::FORBIDDEN, "people_only", detail))
        }
        session => session,
    }
}

fn page(status: StatusCode, then: &str, kept: &Fields, problem: Option<&str>) -> Response {
    let is_kept = |(name, _): &(&str, &str)| ![ONWARD, "secret", "code", guard::FORM_KEY].contains(name);
    let body = html! {
        @if let Some(problem) = problem {
            p.notice.bad role="alert" { (problem) }
        }
        form #sign-in method="post" action=(PATH) {
            input type="hidden" name=(ONWARD) value=(then);
            @for (name, value) in kept.iter().filter(is_kept) { input type="hidden" name=(name) value=(value); }
            p #by-link hidden { "You have opened a sign-in link. Go on only if you asked for it yourself." }
            div #by-token .field {
                label for="secret" { "Your token" }
                input #secret type="password" name="secret" required autofocus autocomplete="current-password"
                    aria-describedby="secret-hint";
                p #secret-hint .hint {
                    "An owner or admin can give you one. Or run " code { "govledger console" } " for a link that signs you in."
                }
            }
            button.primary { "Sign in" }
        }
    };
    frame::bare(status, "Sign in", &body)
}
