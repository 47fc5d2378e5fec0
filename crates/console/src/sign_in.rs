//! Signing in with a passkey, a token or a link, and signing out.

use axum::{
    Json,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use govledger_ledger::{Ledger, Session, SessionKind};
use govledger_model::{Refusal, Statement, Timestamp};
use maud::html;
use serde::{Deserialize, Serialize};

use crate::{
    failure::{Failure, Result},
    fields::Fields,
    guard,
    passkeys::{self, Answers, Prompt, Prompts, Purpose, Site},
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
    /// Where passkeys work, if the server has a public address.
    pub origin: Option<String>,
    /// When it stops working.
    pub expires_at: Timestamp,
}

pub(crate) async fn issue_link(State(ledger): State<Ledger>, request: Parts) -> Response {
    let credentials = guard::text(&request.headers, "authorization").and_then(|text| text.split_once(' '));
    let token = credentials
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or("", |(_, token)| token);
    match session_for_token(&ledger, token.trim(), SessionKind::Link).await {
        Ok(Session { secret, expires_at }) => {
            let origin = Some(Site::of(&request)).filter(|site| !site.is_local()).map(|site| site.origin);
            (StatusCode::CREATED, Json(Link { path: format!("{PATH}#{secret}"), origin, expires_at }))
                .into_response()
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

pub(crate) async fn show(request: Parts) -> Response {
    page(&Site::of(&request), StatusCode::OK, HOME, &Fields::default(), None)
}

/// In place of a page that needs a session. Signing in leads back to it, and to the form that was `posted`.
pub(crate) fn ask(request: &Parts, posted: Option<&Fields>) -> Response {
    let address = request.uri.path_and_query().map_or(HOME, |address| address.as_str());
    match posted {
        Some(fields) => {
            let why = "You are no longer signed in, so nothing was changed. Sign in to get your form back.";
            page(&Site::of(request), StatusCode::FORBIDDEN, address, fields, Some(why))
        }
        None => page(&Site::of(request), StatusCode::OK, address, &Fields::default(), None),
    }
}

pub(crate) async fn submit(State(ledger): State<Ledger>, request: Request) -> Response {
    let (request, body) = request.into_parts();
    let (site, headers) = (Site::of(&request), &request.headers);
    let fields = match Fields::receive(body).await {
        Ok(fields) => fields,
        Err(failure) => return frame::failed(&failure),
    };
    if passkeys::is_asked(headers) {
        let prompt = Prompt::new(Purpose::SignIn, Statement::sign_in(), (&site, ledger.now()), []);
        return Prompts::to_sign(prompt.into_iter().collect()).into_response();
    }
    let (then, secret) =
        (guard::local(fields.get(ONWARD)).unwrap_or(HOME), fields.get("secret").unwrap_or_default());
    match begin_session(&ledger, headers, &site, &fields).await {
        Ok(session) => {
            // A 307 posts the kept form again. It has no key of the new session, so it comes back filled in.
            let onward = if fields.has("action") { Redirect::temporary(then) } else { Redirect::to(then) };
            (guard::cookie(headers, &session.secret, SessionKind::Cookie.seconds()), onward).into_response()
        }
        Err(failure) if failure.0.reason.as_deref() == Some(Refusal::TOKEN_EXPIRED) => {
            page(&site, failure.status(), then, &fields, Some(&failure.0.detail))
        }
        Err(failure) if failure.is(&Refusal::Unauthenticated) => {
            let why = match secret.contains('#') {
                _ if fields.has(passkeys::FIELD) => {
                    "That passkey does not work here. It may be revoked, or still wait to be confirmed with your earlier key, or to take its place."
                }
                _ if secret.is_empty() => "Signing in with a passkey needs JavaScript.",
                true => "That link has been used, or has expired. Run “govledger console” for a new one.",
                false => "That token does not work. It may be mistyped, revoked or expired.",
            };
            page(&site, failure.status(), then, &fields, Some(why))
        }
        Err(failure) => page(&site, failure.status(), then, &fields, Some(words::problem(&failure.0))),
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

/// The form has a passkey's answer, or in `secret` a token or a whole link.
async fn begin_session(
    ledger: &Ledger,
    headers: &HeaderMap,
    site: &Site,
    fields: &Fields,
) -> Result<Session> {
    guard::require_same_origin(headers)?;
    if fields.has(passkeys::FIELD) {
        return Answers::of(fields, site)?.sign_in(ledger).await;
    }
    let secret = fields.get("secret").unwrap_or_default();
    match secret.split_once('#') {
        Some((page, _)) if page.ends_with(crate::invitation::PATH) => Err(only_an_invitation()),
        Some((_, link)) => Ok(ledger
            .begin_session(&ledger.identify_session(link, SessionKind::Link).await?, SessionKind::Cookie)
            .await?),
        None => session_for_token(ledger, secret, SessionKind::Cookie).await,
    }
}

async fn session_for_token(ledger: &Ledger, token: &str, kind: SessionKind) -> Result<Session> {
    let session = async {
        let bearer = ledger.identify(token, None)?;
        match ledger.read(&bearer).await?.me().await?.credential.invitation {
            true => Err(only_an_invitation()),
            false => Ok(ledger.begin_session(&bearer, kind).await?),
        }
    };
    match session.await {
        Err(Failure(problem)) if matches!(problem.status, 400 | 403) => {
            let detail =
                "The console is for people. Use a person's token: not an agent's, and not the root token.";
            Err(Failure::new(StatusCode::FORBIDDEN, "people_only", detail))
        }
        session => session,
    }
}

fn only_an_invitation() -> Failure {
    let detail =
        "That is an invitation. Open its link in the browser's address bar, and make your passkey there.";
    Failure::new(StatusCode::CONFLICT, "invitation_only", detail)
}

fn page(site: &Site, status: StatusCode, then: &str, kept: &Fields, problem: Option<&str>) -> Response {
    let is_kept = |(name, _): &(&str, &str)| {
        ![ONWARD, "secret", "code", passkeys::FIELD, guard::FORM_KEY].contains(name)
    };
    let onward = html! {
        input type="hidden" name=(ONWARD) value=(then);
        @for (name, value) in kept.iter().filter(is_kept) { input type="hidden" name=(name) value=(value); }
    };
    let body = html! {
        @if let Some(problem) = problem {
            p.notice.bad role="alert" { (problem) }
        }
        @if site.is_here {
            form #by-passkey method="post" action=(PATH) data-passkey {
                (onward)
                div.buttons { button.primary.large { "Sign in with a passkey" } }
            }
        } @else {
            div #by-passkey { (site.directions(then)) }
        }
        form #sign-in method="post" action=(PATH) {
            (onward)
            p #by-link hidden { "You have opened a sign-in link. Go on only if you asked for it yourself." }
            div #by-token .field {
                label for="secret" { "Your token" @if site.is_here { ", if you have no passkey" } }
                input #secret type="password" name="secret" required autofocus[!site.is_here] autocomplete="current-password"
                    aria-describedby="secret-hint";
                p #secret-hint .hint {
                    "An owner or admin can invite you, or give you a token. Or run " code { "govledger console" } " for a link that signs you in."
                }
            }
            button.primary[!site.is_here] { "Sign in" }
        }
    };
    frame::bare(status, "Sign in", &body)
}
