//! The table of routes: tokens, prefixes, lists and pages.

use serde_json::{Value, json};

use super::catalogue::{commands, furnished};
use crate::harness::{OPENAPI, TOKENS, World};

const PUBLIC: [&str; 6] = [
    "/healthz",
    "/readyz",
    "/metrics",
    "/openapi.json",
    "/.well-known/authzen-configuration",
    "/api/company/companies/{company_id}/run-capabilities/keys",
];

#[test]
fn no_route_has_a_default_identity() {
    let world = World::new();
    let short = json!({"principal_id": "$morgan", "expires_at": world.in_seconds(10)});
    world.by_owner().post(TOKENS, short).is(201).named("expired");
    world.pass_seconds(10);
    let (token, foreign) = (world.token("morgan"), world.another_company().token("morgan"));
    let strangers = [
        world.without_token(),
        world.by("expired"),
        world.with_token("gl_"),
        world.with_token(&token[..token.len() - 1]),
        world.without_token().header("authorization", &format!("Basic {token}")),
    ];
    for (template, item) in
        OPENAPI["paths"].as_object().unwrap().iter().filter(|(it, _)| !PUBLIC.contains(&&***it))
    {
        let fill = |part| match part {
            "{company_id}" => "$company",
            _ if part.starts_with('{') => "$nobody",
            _ => part,
        };
        let path = template.split('/').map(fill).collect::<Vec<_>>().join("/");
        for method in item.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            for stranger in &strangers {
                let refused = stranger.clone().under("").send(&method, &path, Value::Null);
                assert!(refused.fails(401, "unauthenticated").header("www-authenticate").is_some());
            }
            if path.contains("$company") {
                world
                    .with_token(&foreign)
                    .under("")
                    .send(&method, &path, Value::Null)
                    .fails(404, "not_found");
            }
        }
    }
    world.by_owner().get("/receipts?decision=deny").lists(json!([]));
}

#[test]
fn both_prefixes_serve_the_same_routes() {
    let paths = OPENAPI["paths"].as_object().unwrap();
    let methods = |path: &str| paths[path].as_object().unwrap().keys().collect::<Vec<_>>();
    for path in paths.keys().filter(|path| path.starts_with("/api/") && !path.starts_with("/api/company/")) {
        assert_eq!(methods(path), methods(&path.replacen("/api", "/api/company/companies/{company_id}", 1)));
    }
    let world = World::new();
    world.by_owner().in_company().post("/spaces", json!({"name": "Support"})).is(201).named("support");
    let named = world.by_owner().in_company().get("/spaces/$support").is(200);
    assert_eq!(world.by_owner().get("/spaces/$support").text, named.text);
    world.with_token(&world.root_token).get("/receipts").fails(400, "company_required");
}

#[test]
fn whatever_can_be_created_can_be_listed_paged_and_read_after_a_restart() {
    let mut world = furnished();
    for command in commands(&world).iter().filter(|command| !command.is_for_root()) {
        command.succeeds();
    }
    world.restart();
    let lists = "agents flags transfers spaces channels groups grants delegations approvals standing-approvals \
        tasks review-deliveries runs actions spend erasures receipts work-packages/principal-tokens";
    for list in lists.split(' ') {
        let whole = world.by_owner().get(&format!("/{list}?limit=1000")).has(json!({"next_cursor": null}));
        assert!(!whole.items().is_empty() && !whole.text.contains(":null"), "{whole:?}");
        for item in whole.items() {
            let read = world.by_owner().get(&format!("/{list}/{}", item["id"].as_str().unwrap())).is(200);
            assert_eq!(read.body, item, "{read:?}");
        }
        assert_eq!(paged(&world, "morgan", &format!("/{list}?limit=2")), whole.items(), "{list}");
        let newest_first = paged(&world, "morgan", &format!("/{list}?limit=3&order=desc"));
        assert!(newest_first.iter().rev().eq(&whole.items()), "{list}");
    }
}

#[test]
fn a_page_has_a_hundred_items_and_skips_only_what_is_hidden() {
    let world = World::new();
    world.person("sam");
    for index in 0..102 {
        let body = json!({"name": "Worker", "adapter_type": "http", "owner_id": if index % 50 == 0 { "$sam" } else { "$morgan" }});
        world.by_owner().post("/agents", body).is(201);
    }
    assert_eq!(world.by_owner().get("/agents").items().len(), 100);
    assert_eq!(paged(&world, "morgan", "/agents?kind=model").len(), 102);
    assert_eq!(paged(&world, "sam", "/agents?kind=model&limit=2").len(), 3);
}

#[test]
fn queries_are_closed() {
    let world = World::new();
    for (query, pointer, code) in [
        ("limit=0", "/limit", "out_of_range"),
        ("limit=1001", "/limit", "out_of_range"),
        ("limit=many", "/limit", "invalid"),
        ("limit=1&limit=2", "/limit", "duplicate"),
        ("cursor=made-up", "/cursor", "invalid"),
        ("kind=robot", "/kind", "invalid"),
        ("q=%00", "/q", "invalid"),
        ("colour=red", "/colour", "unknown"),
    ] {
        world.by_owner().get(&format!("/agents?{query}")).is_invalid(pointer, code);
    }
}

/// All items of a list, page by page.
fn paged(world: &World, name: &str, path: &str) -> Vec<Value> {
    let mut page = world.by(name).get(path);
    let mut items = page.items();
    while let Some(cursor) = page["next_cursor"].as_str() {
        page = world.by(name).get(&format!("{path}&cursor={cursor}"));
        items.extend(page.items());
    }
    items
}
