//! What happens around every page: the session, the checks of a post, and the page that follows it.

use axum::{
    extract::Request,
    http::{Method, StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use futures_util::future::BoxFuture;
use govledger_ledger::{Bearer, Ledger, SessionKind};
use govledger_model::Refusal;

use crate::{
    failure::{Failure, Result},
    fields::Fields,
    guard, live,
    pages::account,
    passkeys,
    posting::{Act, Outcome, Posting},
    router::HOME,
    sign_in, step_up,
    ui::{View, frame, news, switch},
    visit::{Attempt, Visit},
};

type Show = for<'a> fn(&'a Visit) -> BoxFuture<'a, Result<View>>;

/// A page's two functions.
#[derive(Clone, Copy)]
pub(crate) struct Handlers {
    pub(crate) show: Show,
    pub(crate) act: Act,
}

pub(crate) async fn handle(ledger: Ledger, handlers: Handlers, request: Request) -> Response {
    let (mut request, body) = request.into_parts();
    let posted = match request.method {
        Method::POST => match Fields::receive(body).await {
            Ok(fields) => Some(fields),
            Err(failure) => return frame::failed(&failure),
        },
        _ => None,
    };
    let answer = match &posted {
        Some(fields) => post(&ledger, handlers, &mut request, fields).await,
        None => get(&ledger, handlers.show, &mut request).await,
    };
    match answer {
        Ok(response) => response,
        Err(failure) if failure.is(&Refusal::Unauthenticated) => sign_in::ask(&request, posted.as_ref()),
        Err(failure) => frame::failed(&failure),
    }
}

async fn identify(ledger: &Ledger, request: &Parts) -> Result<Bearer> {
    Ok(ledger.identify_session(guard::session(&request.headers), SessionKind::Cookie).await?)
}

async fn get(ledger: &Ledger, show: Show, request: &mut Parts) -> Result<Response> {
    if let Some(follower) = live::Follower::of(&request.headers) {
        follower.wait(ledger, &identify(ledger, request).await?).await?;
    }
    let (bearer, stepped_up_at) = (identify(ledger, request).await?, step_up::time(ledger, &request.headers));
    page(&Visit::begin(ledger, &bearer, request, stepped_up_at).await?, StatusCode::OK, show).await
}

async fn post(ledger: &Ledger, handlers: Handlers, request: &mut Parts, fields: &Fields) -> Result<Response> {
    guard::require_same_origin(&request.headers)?;
    let (bearer, earlier) = (identify(ledger, request).await?, step_up::time(ledger, &request.headers));
    let before = Visit::begin(ledger, &bearer, request, earlier).await?;
    let mut posting = Posting { ledger, bearer: &bearer, visit: &before, fields, stepped_up_at: None };
    let has_form_key = guard::has_form_key(ledger, &request.headers, fields);
    if passkeys::is_asked(&request.headers) {
        // A form that will be refused needs no touch. It learns why when it is sent.
        let prompts = if has_form_key { posting.prompts(handlers.act).await.ok() } else { None };
        return Ok(prompts.unwrap_or_default().into_response());
    }
    let outcome = match has_form_key {
        true => posting.carry_out(handlers.act).await,
        false => Err(guard::earlier_sign_in(&before.me)),
    };
    let stepped_up_at = posting.stepped_up_at;
    let after = Visit::begin(ledger, &bearer, request, stepped_up_at.or(earlier)).await;
    let response = match (outcome, after) {
        (Ok(outcome), Err(failure)) if failure.is(&Refusal::Unauthenticated) => {
            news::farewell(ledger, &bearer, &outcome).await
        }
        (Ok(outcome @ Outcome { secret: None, .. }), _) => {
            Redirect::to(&outcome.onward(&before, fields)).into_response()
        }
        (Ok(Outcome { secret, receipt, .. }), after) => {
            // The secret is given only this once, so it is shown even if the ledger cannot be read again.
            let mut visit = after.unwrap_or(before);
            visit.query = visit.query.with(news::DONE, receipt.map(|id| id.to_string()).as_deref());
            visit.secret = secret;
            page(&visit, StatusCode::OK, handlers.show).await?
        }
        (Err(failure), after) => {
            let (mut visit, status) = (after.unwrap_or(before), failure.status());
            let names = visit.names(&(&failure.0.conflicts, switch::ticked(fields))).await?;
            visit.attempt = Some(Attempt::new(fields.clone(), *failure.0, names));
            page(&visit, status, handlers.show).await?
        }
    };
    Ok((stepped_up_at.map(|at| step_up::cookie(ledger, &request.headers, at)), response).into_response())
}

async fn page(visit: &Visit, status: StatusCode, show: Show) -> Result<Response> {
    let view = if visit.overview.is_some() { show(visit).await } else { Ok(account::unlock(visit)) };
    let go =
        |path: &str, query: Fields| Ok(Redirect::to(&(path.to_owned() + &query.encode())).into_response());
    let is_hidden = |failure: &Failure| matches!(failure.0.status, 403 | 404);
    match (view, visit.emptied_cursor.get()) {
        (Ok(_), Some(cursor)) if !visit.answers_a_post() => {
            go(&visit.path, visit.query.clone().with(cursor, None))
        }
        (Ok(view), _) => frame::around(visit, status, view).await,
        // What the person has just done has taken the page from them, as when they decline an agent.
        (Err(failure), _)
            if is_hidden(&failure)
                && news::is_in(&visit.query)
                && !visit.answers_a_post()
                && visit.path != HOME =>
        {
            go(HOME, news::only(&visit.query))
        }
        (Err(failure), _) => frame::around(visit, failure.status(), frame::sorry(&failure)).await,
    }
}
