//! What all commands share: the order of their checks, dry runs, idempotency keys and versions.

use axum::response::Response;
use govledger_ledger::Submission;
use govledger_model::{Body, Command, DryRun, Flaw, Refusal, limits::REASON_CHARS};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{failure::Result, input, request::ApiRequest, response};

/// The body of a command that has none: nothing, or `{}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoBody {}

impl Body for NoBody {}

/// How a command's body is read.
#[derive(Clone, Copy)]
pub(crate) enum BodyCheck {
    /// Only finds out whether it is sound.
    Quick,
    /// Lists every flaw, in a company whose reasons may have so many characters.
    Full { reason_max_chars: usize },
}

impl BodyCheck {
    pub(crate) fn read<T: Body + DeserializeOwned>(self, request: &ApiRequest) -> Result<T> {
        match self {
            Self::Quick => input::sound_body(request.bytes()?, REASON_CHARS)
                .ok_or_else(|| Refusal::invalid("", Flaw::Invalid).into()),
            Self::Full { reason_max_chars } => request.body(reason_max_chars),
        }
    }
}

/// Hands a request's command, which `parse` reads, to its company's ledger.
///
/// A sound request leaves its token and the company's limit on reasons to the ledger, and so pays for neither
/// twice. A flawed one is explained only once its token is known to be live.
pub(crate) async fn execute(
    request: ApiRequest,
    parse: fn(&ApiRequest, BodyCheck) -> Result<Command>,
) -> Result<Response> {
    let bearer = request.bearer()?;
    let read = |check: BodyCheck| {
        if request.route.body.is_none() {
            let NoBody {} = check.read(&request)?;
        }
        submission(&request, parse(&request, check)?)
    };
    let submission = match read(BodyCheck::Quick) {
        Ok(submission) => submission,
        Err(_) => {
            // Root, a capability and a locked token cannot read the settings.
            let settings = request.ledger().read(&bearer).await?.settings().await;
            read(BodyCheck::Full {
                reason_max_chars: settings.map_or(REASON_CHARS, |it| it.reason_max_chars),
            })?
        }
    };
    response::answer(&request.ledger().execute(&bearer, submission).await?)
}

/// The command, with what the query and the headers say about it.
pub(crate) fn submission(request: &ApiRequest, command: Command) -> Result<Submission> {
    Ok(Submission {
        ignores_step_up: false,
        command,
        correlation_id: request.correlation_id,
        idempotency_key: request.idempotency_key()?,
        if_match: request.if_match(),
        dry_run: request.query()?.parse::<DryRun>()?.dry_run == Some(true),
    })
}
