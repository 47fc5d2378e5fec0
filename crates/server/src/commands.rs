//! What all commands share: the order of their checks, dry runs, idempotency keys and versions.

use axum::response::Response;
use govledger_ledger::{Bearer, Submission};
use govledger_model::{Body, Command, DryRun, Refusal, limits::REASON_CHARS};
use serde::Deserialize;

use crate::{
    failure::{Failure, Result},
    request::ApiRequest,
    response,
};

/// The body of a command that has none: nothing, or `{}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoBody {}

impl Body for NoBody {}

/// Reads a request's command, in which a reason may have so many characters.
type Parse = fn(&ApiRequest, usize) -> Result<Command>;

/// Hands a request's command to its company's ledger.
pub(crate) async fn execute(request: ApiRequest, parse: Parse) -> Result<Response> {
    let bearer = request.bearer()?;
    match parse(&request, REASON_CHARS).and_then(|command| submission(&request, command)) {
        Ok(submission) => response::answer(&request.ledger().execute(&bearer, submission).await?),
        Err(failure) => Err(refuse(&request, &bearer, parse, failure).await?),
    }
}

/// The command, with what the query and the headers say about it.
pub(crate) fn submission(request: &ApiRequest, command: Command) -> Result<Submission> {
    if request.route.body.is_none() {
        let NoBody {} = request.body(REASON_CHARS)?;
    }
    Ok(Submission {
        command,
        correlation_id: request.correlation_id,
        idempotency_key: request.idempotency_key()?,
        if_match: request.if_match(),
        dry_run: request.query()?.parse::<DryRun>()?.dry_run == Some(true),
    })
}

/// The answer to a flawed request. The token comes first, and a reason that is too long for this company
/// is listed with the other flaws. A sound request leaves both to the ledger, and so pays for neither twice.
async fn refuse(request: &ApiRequest, bearer: &Bearer, parse: Parse, failure: Failure) -> Result<Failure> {
    request.ledger().authenticate(bearer).await?;
    if failure.problem().code != Refusal::Invalid(Vec::new()).code() {
        return Ok(failure);
    }
    // Root, a capability and a locked token cannot read the settings.
    let Ok(settings) = async { request.ledger().read(bearer).await?.settings().await }.await else {
        return Ok(failure);
    };
    Ok(parse(request, settings.reason_max_chars).err().unwrap_or(failure))
}
