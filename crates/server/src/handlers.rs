//! The routes that the table of operations calls `custom`. Each function has the name of its row.

mod authzen;
mod operations;

use std::time::Duration;

use axum::response::Response;
use govledger_model::{CallToolInSession, Command, Refusal, VerifyQuery, Wait, Within, limits::REASON_CHARS};

pub(crate) use self::{
    authzen::{authzen_configuration, evaluation, evaluations},
    operations::{alive, metrics, openapi, ready},
};
use crate::{commands, failure::Result, request::ApiRequest, response};

pub(crate) async fn create_company(request: ApiRequest) -> Result<Response> {
    let token = request.root_token()?;
    let submission = commands::submission(&request, Command::CreateCompany(request.body(REASON_CHARS)?))?;
    response::answer(&request.ledger().create_company(token, submission).await?)
}

pub(crate) async fn companies(request: ApiRequest) -> Result<Response> {
    response::json(&request.ledger().companies(request.root_token()?, &request.query()?.parse()?).await?)
}

pub(crate) async fn company(request: ApiRequest) -> Result<Response> {
    let (reading, _) = (request.reading().await?, request.query()?);
    response::resource(&reading.company().await?)
}

pub(crate) async fn preview_grant(request: ApiRequest) -> Result<Response> {
    let (reading, _) = (request.reading().await?, request.query()?);
    let grant = request.body(reading.settings().await?.reason_max_chars)?;
    response::json(&reading.preview_grant(&grant, request.language()).await?)
}

pub(crate) async fn check_policy(request: ApiRequest) -> Result<Response> {
    let (reading, _) = (request.reading().await?, request.query()?);
    response::json(&reading.check_policy(request.body(REASON_CHARS)?).await?)
}

pub(crate) async fn explain_call(request: ApiRequest) -> Result<Response> {
    let (reading, _) = (request.reading().await?, request.query()?);
    response::json(&reading.explain_call(request.body(REASON_CHARS)?).await?)
}

pub(crate) async fn callable_tools(request: ApiRequest) -> Result<Response> {
    let (reading, _) = (request.reading().await?, request.query()?);
    response::json(&reading.callable_tools(request.body(REASON_CHARS)?).await?)
}

pub(crate) async fn approval(request: ApiRequest) -> Result<Response> {
    let (reading, Wait { wait }, (id,)) =
        (request.reading().await?, request.query()?.parse()?, request.ids());
    response::resource(&match wait {
        Some(seconds) => reading.await_approval(id, Duration::from_secs(seconds)).await?,
        None => reading.approval(id).await?,
    })
}

/// The token is needed only to name the company.
pub(crate) async fn capability_keys(request: ApiRequest) -> Result<Response> {
    let bearer = request.bearer()?;
    request.ledger().authenticate(&bearer).await?;
    response::json(&request.ledger().capability_keys(bearer.company()).await?)
}

pub(crate) async fn capability_keys_of(request: ApiRequest) -> Result<Response> {
    response::json(&request.ledger().capability_keys(request.company().unwrap_or_default()).await?)
}

pub(crate) async fn call_tool_in_session(request: ApiRequest) -> Result<Response> {
    commands::execute(request, |request, check| {
        let (session, call) = check.read::<CallToolInSession>(request)?.split();
        Ok(Command::CallTool(Within::Session(session), call))
    })
    .await
}

pub(crate) async fn verify_receipt(request: ApiRequest) -> Result<Response> {
    let (reading, VerifyQuery { quick }, (id,)) =
        (request.reading().await?, request.query()?.parse()?, request.ids());
    response::json(&reading.verify_receipt(id, quick == Some(true)).await?)
}

pub(crate) async fn witnessed(request: ApiRequest) -> Result<Response> {
    let (reading, _) = (request.reading().await?, request.query()?);
    let checkpoint = reading.witnessed().await?.ok_or(Refusal::NotFound)?;
    Ok(response::download(request.route.operation, checkpoint.to_string()))
}

pub(crate) async fn all_witnessed(request: ApiRequest) -> Result<Response> {
    let (reading, _) = (request.reading().await?, request.query()?);
    let cosigned = reading.cosigned().await?;
    cosigned.latest().ok_or(Refusal::NotFound)?;
    Ok(response::download(request.route.operation, cosigned.to_string()))
}
