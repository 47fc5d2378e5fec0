//! The table of pages.

use axum::{
    Extension, Router,
    extract::{Request, State},
    middleware::map_response,
    response::Redirect,
    routing::{MethodRouter, get, post},
};
use govledger_ledger::Ledger;

use crate::{
    assets,
    dispatch::{self, Handlers},
    guard, invitation, live,
    pages::{
        access, account, agent, agent_setup, agents, approval, approvals,
        bulk::{flags, handovers, reassign},
        grant, group, new_agent, no_such_form, overview, people, person, place,
        policy::{self, observed, try_call},
        proof, receipt, receipts, rule, settings, unknown,
    },
    passkeys::BaseUrl,
    posting::Plan,
    sign_in,
};

pub(crate) const HOME: &str = "/console";

macro_rules! page {
    ($module:ident) => {
        serve(Handlers {
            show: |visit| Box::pin($module::show(visit)),
            act: |visit, fields| Box::pin(async { $module::act(visit, fields).await.map(Plan::from) }),
        })
    };
    ($module:ident, without forms) => {
        serve(Handlers {
            show: |visit| Box::pin($module::show(visit)),
            act: |_, _| Box::pin(async { no_such_form().map(Plan::from) }),
        })
    };
}

/// The console, under `/console`. It has no fallback, so it can be merged with the API's router.
///
/// Passkeys work at `base_url`, and without one at this port of `localhost`.
pub fn router(ledger: Ledger, base_url: Option<&str>, port: u16) -> Router {
    Router::new()
        .route("/", get(Redirect::to(HOME)))
        .route("/console/", get(Redirect::to(HOME)))
        .route(HOME, page!(overview))
        .route("/console/approvals", page!(approvals))
        .route("/console/approvals/{id}", page!(approval))
        .route("/console/agents", page!(agents, without forms))
        .route("/console/agents/flags", page!(flags))
        .route("/console/agents/handovers", page!(handovers))
        .route("/console/agents/new", page!(new_agent))
        .route("/console/agents/{id}", page!(agent))
        .route("/console/agents/{id}/setup", page!(agent_setup))
        .route("/console/access", page!(access))
        .route("/console/access/grant", page!(grant))
        .route("/console/access/spaces/{id}", page!(place))
        .route("/console/access/channels/{id}", page!(place))
        .route("/console/access/groups/{id}", page!(group))
        .route("/console/people", page!(people))
        .route("/console/people/{id}", page!(person))
        .route("/console/people/{id}/agents", page!(reassign))
        .route("/console/policy", page!(policy))
        .route("/console/policy/observed/{id}", page!(observed))
        .route("/console/policy/try", page!(try_call, without forms))
        .route("/console/policy/rule", page!(rule))
        .route("/console/policy/rules/{id}", page!(rule))
        .route("/console/receipts", page!(receipts, without forms))
        .route("/console/receipts/{id}", page!(receipt, without forms))
        .route("/console/proofs/{id}", page!(proof, without forms))
        .route("/console/settings", page!(settings))
        .route("/console/account", page!(account))
        .route(live::FRAME_PATH, page!(live, without forms))
        .route("/console/{*unknown}", page!(unknown, without forms))
        .route(sign_in::PATH, get(sign_in::show).post(sign_in::submit))
        .route(sign_in::SIGN_OUT_PATH, post(sign_in::sign_out))
        .route(sign_in::LINKS_PATH, post(sign_in::issue_link))
        .route(invitation::PATH, get(invitation::show).post(invitation::submit))
        .merge(assets::router())
        .route_layer(map_response(guard::harden))
        .route_layer(Extension(BaseUrl::new(base_url, port)))
        .with_state(ledger)
}

fn serve(handlers: Handlers) -> MethodRouter<Ledger> {
    let handle =
        move |State(ledger): State<Ledger>, request: Request| dispatch::handle(ledger, handlers, request);
    get(handle).post(handle)
}
