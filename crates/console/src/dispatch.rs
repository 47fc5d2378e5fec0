//! What happens around every page: the session, the checks of a post, step-up, and the way back to the form.

use axum::{
    extract::Request,
    http::{Method, StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use futures_util::future::BoxFuture;
use govledger_ledger::{Answer, Bearer, Ledger, SessionKind, Submission};
use govledger_model::{AnyResource, Command, Refusal};

use crate::{
    failure::{Failure, Result},
    fields::Fields,
    guard,
    pages::account,
    sign_in,
    ui::{View, frame},
    visit::{Attempt, Secret, Visit},
};

type Show = for<'a> fn(&'a Visit) -> BoxFuture<'a, Result<View>>;
type Act = for<'a> fn(&'a Visit, &'a Fields) -> BoxFuture<'a, Result<Command>>;

/// A page's two functions.
#[derive(Clone, Copy)]
pub(crate) struct Handlers {
    pub(crate) show: Show,
    pub(crate) act: Act,
}

pub(crate) async fn handle(ledger: Ledger, handlers: Handlers, request: Request) -> Response {
    let (mut request, body) = request.into_parts();
    let answer = async {
        let posted = match request.method {
            Method::POST => Some(Fields::receive(body).await?),
            _ => None,
        };
        respond(&ledger, handlers, &mut request, posted).await
    };
    match answer.await {
        Ok(response) => response,
        Err(failure) if failure.is(&Refusal::Unauthenticated) => sign_in::ask(&request),
        Err(failure) => frame::failed(&failure),
    }
}

async fn respond(
    ledger: &Ledger,
    handlers: Handlers,
    request: &mut Parts,
    posted: Option<Fields>,
) -> Result<Response> {
    if posted.is_some() {
        guard::require_same_origin(&request.headers)?;
    }
    let bearer = ledger.identify_session(guard::session(&request.headers), SessionKind::Cookie).await?;
    let mut visit = Visit::begin(ledger, &bearer, request).await?;
    let mut status = StatusCode::OK;
    if let Some(fields) = posted {
        guard::require_form_key(ledger, &request.headers, &fields)?;
        let outcome = carry_out(ledger, &bearer, &visit, &fields, handlers.act).await;
        if let Ok(answer) = &outcome
            && Secret::of(&answer.body.resource).is_none()
        {
            return Ok(Redirect::to(&onward(&visit, &fields, answer)).into_response());
        }
        visit = Visit::begin(ledger, &bearer, request).await?;
        match outcome {
            Ok(answer) => visit.secret = Secret::of(&answer.body.resource),
            Err(failure) => {
                status = failure.status();
                let names = visit.names(&failure.0.conflicts).await?;
                visit.attempt = Some(Attempt::new(fields, *failure.0, names));
            }
        }
    }
    let view =
        if visit.overview.is_some() { (handlers.show)(&visit).await } else { Ok(account::unlock(&visit)) };
    match view {
        Ok(view) => frame::around(&visit, status, view).await,
        Err(failure) => frame::around(&visit, failure.status(), frame::sorry(&failure)).await,
    }
}

/// Steps up if the form has a code, and then submits the form's own command.
async fn carry_out(
    ledger: &Ledger,
    bearer: &Bearer,
    visit: &Visit,
    fields: &Fields,
    act: Act,
) -> Result<Answer> {
    let step_up =
        async || Ok(ledger.execute(bearer, Command::StepUp(fields.body(&["code"])?).into()).await?);
    if fields.action() == account::STEP_UP {
        return step_up().await;
    }
    // First, so that a flaw in the form does not cost a code.
    let command = act(visit, fields).await?;
    if fields.has("code") && visit.me.step_up_fresh_until.is_none() {
        step_up().await?;
    }
    let submission = Submission {
        // A form that is sent twice takes effect once.
        idempotency_key: fields.optional::<uuid::Uuid>("once")?.map(|once| format!("console-{once}")),
        if_match: fields.optional("version")?,
        ..command.into()
    };
    ledger.execute(bearer, submission).await.map_err(Failure::from)
}

/// Where the form leads, with the receipt that the next page will announce. `{id}` is the new principal's.
fn onward(visit: &Visit, fields: &Fields, answer: &Answer) -> String {
    let receipt = answer.body.receipt.map(|receipt| receipt.id.to_string());
    let id = if let AnyResource::Agent(agent) = &answer.body.resource {
        agent.id.to_string()
    } else {
        String::new()
    };
    match guard::local(fields.get("then")) {
        Some(then) => {
            then.replace("{id}", &id) + &Fields::default().with("done", receipt.as_deref()).encode()
        }
        None => visit.address_with("done", receipt.as_deref()),
    }
}
