//! The client against small servers that misbehave in ways that the real one does not.
#![cfg(test)]

use std::{collections::HashMap, time::Duration};

use axum::{
    Json, Router,
    extract::{Query, Request},
    http::StatusCode,
    response::Redirect,
    routing::{any, get},
};
use govledger_client::{
    Client, Download, Error, Method,
    model::{CompanyId, Page, Problem},
};
use serde_json::{Value, json};

async fn client_of(router: Router) -> Client {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/prefix/", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, Router::new().nest("/prefix", router)).await });
    Client::new(&url).unwrap()
}

#[tokio::test]
async fn options_become_headers_and_parameters() {
    let echo = |request: Request| async move {
        let header = |name: &str| request.headers()[name].to_str().unwrap().to_owned();
        let headers = ["authorization", "idempotency-key", "if-match"].map(header);
        Json(json!({"uri": request.uri().to_string(), "headers": headers}))
    };
    let client = client_of(Router::new().route("/{*any}", any(echo))).await;
    let client = client.with_token("secret\r\n").with_company(CompanyId::default());
    let call = client.call::<Value>(Method::POST, "/x").idempotency_key("k").if_match(3).dry_run();
    let answer = call.query("name", "a&b").await.unwrap();
    let uri = format!("/api/company/companies/{}/x?dry_run=true&name=a%26b", CompanyId::default());
    assert_eq!(answer.json, json!({"uri": uri, "headers": ["Bearer secret", "k", "\"3\""]}));
    assert!(!format!("{client:?}").contains("secret"));
}

#[tokio::test]
async fn all_follows_the_cursor_to_the_last_page() {
    let page = |Query(query): Query<HashMap<String, u64>>| async move {
        let at = query.get("cursor").copied().unwrap_or(0);
        Json(Page { items: vec![at], next_cursor: (at < 2).then(|| (at + 1).to_string()) })
    };
    let client = client_of(Router::new().route("/api/list", get(page))).await;
    assert_eq!(client.call::<Page<u64>>(Method::GET, "/list").all().await.unwrap(), [0, 1, 2]);
}

#[tokio::test]
async fn each_way_to_fail_has_its_own_error() {
    let busy =
        (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "2")], Json(Problem::new(429, "busy", "Wait.")));
    let router = Router::new()
        .route("/api/me", get(async move || busy))
        .route("/api/settings", get(async || Redirect::temporary("/prefix/api/me")))
        .route("/api/policies", get(std::future::pending::<()>));
    let client = client_of(router).await;

    let refused = client.me().await.unwrap_err();
    assert_eq!(refused.code(), Some("busy"));
    assert!(matches!(refused, Error::Refused { retry_after: Some(wait), .. } if wait.as_secs() == 2));
    assert!(matches!(client.settings().await, Err(Error::Unexpected { status: 307, .. })));
    assert!(matches!(client.policy().timeout(Duration::from_millis(20)).await, Err(Error::Timeout { .. })));
    assert!(matches!(client.with_token("a\nb").me().await, Err(Error::InvalidHeader("authorization"))));
    assert!(matches!(Client::new("localhost:3847"), Err(Error::InvalidUrl(_))));
}

#[tokio::test]
async fn an_answer_or_a_list_that_does_not_end_is_an_error() {
    let router = Router::new()
        .route("/api/long", get(async || Json("a".repeat(2_000))))
        .route("/api/refused", get(async || (StatusCode::BAD_GATEWAY, "a".repeat(2_000))))
        .route("/api/list", get(async || Json(Page::<u64> { items: vec![], next_cursor: Some("1".into()) })));
    let client = client_of(router).await.with_answer_limit(2_001);
    let call = |path| client.call::<Value>(Method::GET, path);
    let download = call("/long").read_as::<Download>().bytes().await.unwrap_err();
    let refused = client.with_answer_limit(100).call::<Value>(Method::GET, "/refused").await.unwrap_err();
    for error in [call("/long").await.unwrap_err(), download, refused] {
        assert!(error.to_string().contains("it has more than"), "{error}");
    }
    client.with_answer_limit(2_002).call::<Value>(Method::GET, "/long").await.unwrap();
    let endless = call("/list").read_as::<Page<u64>>().all().await.unwrap_err();
    assert!(endless.to_string().contains("has not ended"), "{endless}");
}
