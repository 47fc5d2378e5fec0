//! The OpenID AuthZEN Authorization API 1.0: would this tool call be allowed now? Nothing is recorded.

mod batch;

use axum::{http::StatusCode, response::Response};
use govledger_ledger::Reading;
use govledger_model::{
    CallTool, FieldError, Flaw, PrincipalId, Problem, Refusal,
    authzen::{
        AccessAction, AccessActionProperties, AccessDecision, AccessDecisions, AccessEntity,
        AccessEvaluation, AccessEvaluations, Discovery, EvaluationsSemantic, PartialEvaluation,
    },
    limits::REASON_CHARS,
    operations,
};

use crate::{
    failure::{Failure, Result},
    request::{ApiRequest, Id},
    response::json,
};

const SPELLED_OUT_BYTES: usize = 16 << 20;

pub(crate) async fn evaluation(request: ApiRequest) -> Result<Response> {
    let reading = request.reading().await?;
    require_json(&request)?;
    let AccessEvaluation { subject, action, resource } = request.body(REASON_CHARS)?;
    json(&decide(&reading, &subject, &action, &resource).await?)
}

pub(crate) async fn evaluations(request: ApiRequest) -> Result<Response> {
    let reading = request.reading().await?;
    require_json(&request)?;
    let (AccessEvaluations { subject, action, resource, options, .. }, questions) = batch::read(&request)?;
    let defaults = PartialEvaluation { subject, action, resource };
    if questions.is_empty() {
        return json(&AccessDecisions::One(decide_with(&reading, &defaults, &defaults).await?));
    }
    let last = match options.and_then(|options| options.evaluations_semantic) {
        None | Some(EvaluationsSemantic::ExecuteAll) => None,
        Some(EvaluationsSemantic::DenyOnFirstDeny) => Some(false),
        Some(EvaluationsSemantic::PermitOnFirstPermit) => Some(true),
    };
    // Each question that takes the defaults costs as much as if it had spelled them out.
    if serde_json::to_vec(&defaults)?.len() * questions.len() > SPELLED_OUT_BYTES {
        let detail =
            "With their defaults spelled out, the questions would take more than 16 MiB. Ask fewer at once.";
        return Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "payload_too_large", detail));
    }
    reading.require_able_to_evaluate()?;
    let mut evaluations: Vec<AccessDecision> = Vec::with_capacity(questions.len());
    for question in questions {
        // The standard makes an error in one question a denial of that one alone.
        let answer = match question {
            Ok(question) => decide_with(&reading, &question, &defaults).await.unwrap_or_else(batch::error),
            Err(error) => *error,
        };
        // A thousand questions can each take a while, and other requests share this thread.
        tokio::task::yield_now().await;
        let is_last = last == Some(answer.decision);
        evaluations.push(answer);
        if is_last {
            break;
        }
    }
    json(&AccessDecisions::Many { evaluations })
}

/// It is made from the configured address and never from `Host`, which a caller can choose.
pub(crate) async fn authzen_configuration(request: ApiRequest) -> Result<Response> {
    let unset = "This server does not know its own address. The operator must give it a base URL.";
    let unset = || Failure::new(StatusCode::NOT_FOUND, Refusal::NotFound.code(), unset);
    let base = request.server.options.base_url.as_deref().ok_or_else(unset)?.trim_end_matches('/');
    // The bare path is answered too: it is what arrives from a proxy that strips the base URL's own.
    let well_known = request.route.operation.path;
    let own = base.splitn(4, '/').nth(3).map(|path| format!("/{path}")).unwrap_or_default();
    if !["", &own].contains(&request.path().trim_end_matches('/').strip_prefix(well_known).unwrap_or("/")) {
        let detail = format!("There is no such decision point. This server's is at {well_known}{own}.");
        return Err(Failure::new(StatusCode::NOT_FOUND, Refusal::NotFound.code(), &detail));
    }
    json(&Discovery {
        policy_decision_point: base.to_owned(),
        access_evaluation_endpoint: format!("{base}{}", operations::evaluation().path),
        access_evaluations_endpoint: format!("{base}{}", operations::evaluations().path),
    })
}

fn require_json(request: &ApiRequest) -> Result<()> {
    if request.declares_other_than_json() {
        let failure = Failure::from(Refusal::invalid("/Content-Type", Flaw::Invalid));
        return Err(failure.because("AuthZEN requires the header `Content-Type: application/json`."));
    }
    Ok(())
}

/// Decides a question whose missing parts are those of `defaults`.
async fn decide_with(
    reading: &Reading,
    own: &PartialEvaluation,
    defaults: &PartialEvaluation,
) -> Result<AccessDecision> {
    let subject = own.subject.as_ref().or(defaults.subject.as_ref());
    let action = own.action.as_ref().or(defaults.action.as_ref());
    let resource = own.resource.as_ref().or(defaults.resource.as_ref());
    if let (Some(subject), Some(action), Some(resource)) = (subject, action, resource) {
        return decide(reading, subject, action, resource).await;
    }
    let parts =
        [("/subject", subject.is_none()), ("/action", action.is_none()), ("/resource", resource.is_none())];
    let missing = parts.into_iter().filter(|(_, is_missing)| *is_missing);
    Err(Refusal::Invalid(missing.map(|(pointer, _)| FieldError::new(pointer, Flaw::Required)).collect())
        .into())
}

/// It fails if the caller may not ask about this subject.
async fn decide(
    reading: &Reading,
    subject: &AccessEntity,
    action: &AccessAction,
    resource: &AccessEntity,
) -> Result<AccessDecision> {
    let Some(tool) = action.name.strip_prefix("tool:").and_then(|name| name.parse().ok()) else {
        return Ok((&Problem::new(400, "unknown_action", "An action's name must be `tool:<name>`.")).into());
    };
    let resource = Some(&resource.id).filter(|id| !id.is_empty()).map(|id| id.parse()).transpose();
    let resource = resource.map_err(|flaw| Refusal::invalid("/resource/id", flaw))?;
    let AccessActionProperties { amount, arguments, resources, commands, mentions, opaque } =
        action.properties.clone().unwrap_or_default();
    let call =
        CallTool { resource, resources, commands, mentions, opaque, arguments, amount, ..CallTool::of(tool) };
    // A subject of any other type is as unknown as a wrong id.
    let agent = PrincipalId::parse(if subject.r#type == "agent" { &subject.id } else { "" });
    let problem = reading.evaluate(agent, &call).await?;
    Ok(problem.as_ref().map_or(AccessDecision { decision: true, context: None }, Into::into))
}
