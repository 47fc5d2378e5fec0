//! Delegations: root and carved out, their limits, and the scopes of services and auditors.

use serde_json::{Value, json};

use crate::harness::{Reply, TOKENS, World, because, race, with};

fn delegate<'a>(world: &'a World, name: &str, to: &str, terms: Value) -> Reply<'a> {
    let body = with(because(), json!({"principal_id": to, "scopes": ["tool:read_*"]}));
    world.by(name).post("/delegations", with(body, terms))
}

fn read<'a>(world: &'a World, name: &str, amount: u64) -> Reply<'a> {
    world.by(name).call(json!({"tool": "read_file", "resource": "docs/plan", "amount": amount}))
}

/// `$root` is Lead's, with every limit. `$middle` is Scout's, and `$leaf` Pilot's, with none of their own.
fn chain() -> World {
    let world = World::new();
    world.model("lead").model("scout").model("pilot");
    let limits = json!({"resources": ["docs/*"], "budget": 250, "expires_at": world.in_seconds(1_000)});
    delegate(&world, "morgan", "$lead", limits).is(201).named("root");
    delegate(&world, "lead", "$scout", json!({"parent_id": "$root"})).is(201).named("middle");
    delegate(&world, "scout", "$pilot", json!({"parent_id": "$middle"})).is(201).named("leaf");
    world
}

#[test]
fn a_live_token_alone_is_no_authority() {
    let world = World::new();
    let scout = world.model("scout").running("scout", "run").by("scout");
    for (scope, path, body) in [
        ("tool:read_file", "/runs/$run/tool-calls", json!({"tool": "read_file"})),
        ("task.*", "/tasks", json!({"title": "Plan"})),
        ("run.write", "/tasks/$run-task/dispatch", json!({})),
        ("spend.record", "/spend", json!({"amount": 1})),
    ] {
        scout.post(path, body.clone()).is_refused(403, "delegation_required");
        world.delegate("scout", &[scope]);
        scout.post(path, body).is(201).with_receipt(json!({"actor_id": "$scout"}));
    }
    scout.ask(json!({})).is_refused(403, "delegation_required");
    scout.call(json!({"tool": "read_files"})).is_refused(403, "delegation_required");
    delegate(&world, "morgan", "$scout", json!({"scopes": ["task.wirte"]}))
        .is_invalid("/scopes/0", "invalid");
}

#[test]
fn a_call_records_its_chain_and_must_name_a_resource_inside_it() {
    let world = chain();
    let details = json!({"delegation_chain": ["$root", "$middle", "$leaf"], "scope": "tool:read_*",
        "resource_pattern": "docs/*", "policy_revision": 1});
    read(&world, "pilot", 1).is(201).with_receipt(json!({"details": details}));
    for call in [json!({"tool": "read_file"}), json!({"tool": "read_file", "resource": "mail/docs/plan"})] {
        world.by("pilot").call(call).is_refused(403, "delegation_required");
    }
}

#[test]
fn an_omitted_limit_is_inherited_and_a_wider_one_refused() {
    let world = chain();
    let wide = json!({"resources": ["docs/*"], "budget": 250, "expires_at": world.in_seconds(1_000)});
    let narrow = json!({"resources": ["docs/a*"], "budget": 9, "expires_at": world.in_seconds(9), "parent_id": "$leaf"});
    for omitted in ["resources", "budget", "expires_at"] {
        let mut terms = narrow.clone();
        terms.as_object_mut().unwrap().remove(omitted);
        delegate(&world, "pilot", "$lead", terms.clone())
            .is(201)
            .has(terms)
            .has(json!({omitted: wide[omitted]}));
    }
    for wider in [
        json!({"scopes": ["tool:*"]}),
        json!({"scopes": ["tool:read_file", "task.write"]}),
        json!({"resources": ["doc*"]}),
        json!({"budget": 251}),
        json!({"expires_at": world.in_seconds(1_001)}),
    ] {
        delegate(&world, "pilot", "$lead", with(narrow.clone(), wider))
            .is_refused(403, "delegation_exceeds_parent");
    }
    delegate(&world, "morgan", "$lead", narrow).is_forbidden("not_a_party");
}

#[test]
fn any_dead_link_stops_the_grandchild_at_once() {
    let breaks: [fn(&World); 5] = [
        |world| drop(world.by_owner().post("/delegations/$root/revoke", because()).is(200)),
        |world| drop(world.by("lead").post("/delegations/$middle/revoke", because()).is(200)),
        |world| drop(world.by_owner().post("/agents/$scout/suspension", because()).is(201)),
        |world| drop(world.by_owner().patch("/agents/$lead", json!({"status": "disabled"})).is(200)),
        |world| world.pass_seconds(1_000),
    ];
    for break_link in breaks {
        let world = chain();
        read(&world, "pilot", 1).is(201);
        break_link(&world);
        read(&world, "pilot", 1).is_refused(403, "delegation_required");
        delegate(&world, "pilot", "$pilot", json!({"parent_id": "$leaf"}))
            .is_refused(403, "delegation_required");
    }
}

#[test]
fn a_holder_neither_sees_nor_revokes_the_links_above_its_own() {
    let world = chain();
    world.by("scout").get("/delegations").lists(json!([{"id": "$middle"}, {"id": "$leaf"}]));
    world.by("scout").post("/delegations/$root/revoke", because()).is_refused(404, "not_found");
}

#[test]
fn a_chain_is_at_most_eight_deep() {
    let world = chain();
    let carve = || delegate(&world, "pilot", "$pilot", json!({"parent_id": "$leaf"}));
    (3..8).for_each(|_| drop(carve().is(201).named("leaf")));
    carve().is_refused(409, "delegation_too_deep");
}

#[test]
fn of_a_hundred_concurrent_reservations_of_ten_against_250_exactly_25_succeed() {
    let world = chain();
    let replies = race(100, |runner| read(&world, ["lead", "scout", "pilot"][runner % 3], 10));
    let refused: Vec<_> = replies.into_iter().filter(|reply| reply.status != 201).collect();
    assert_eq!(refused.len(), 75);
    for reply in refused {
        reply.fails(403, "budget_exceeded");
    }
    world.shows("/delegations/$root", json!({"budget_used": 250})).passes_audit();
}

#[test]
fn a_service_provisions_models_for_the_person_who_answers_for_it() {
    let world = World::new();
    world.person("sam").model("other").principal("hr", json!({"kind": "service", "owner_id": "$sam"}));
    let hr =
        world.delegate("hr", &["agent.create", "token.issue", "agent.flag", "agent.deprovision"]).by("hr");

    let model = json!({"name": "Scout", "adapter_type": "http"});
    hr.post("/agents", model.clone()).is(201).has(json!({"owner_id": "$sam"})).named("scout");
    hr.post(TOKENS, json!({"principal_id": "$scout"})).is(201);
    hr.post("/agents/$other/suspension", because()).is(201);

    hr.post("/agents", json!({"name": "Kim"})).is_forbidden("owner_or_admin_only");
    hr.post("/agents", with(model, json!({"role": "admin"}))).is_forbidden("owner_only");
    for holder in ["$other", "$sam"] {
        hr.post(TOKENS, json!({"principal_id": holder})).is_forbidden("owner_or_admin_only");
    }
    hr.post("/agents/$other/suspension/lift", because()).is_forbidden("owner_only");
    hr.post("/agents/$morgan/deprovision", because()).is_forbidden("owner_only");
    hr.post("/agents/$sam/deprovision", because()).is(200);
    world.passes_audit();
}

#[test]
fn only_a_service_holds_the_scopes_of_a_service() {
    let world = World::new();
    world.model("scout").delegate("scout", &["*"]).service("hr");
    delegate(&world, "morgan", "$scout", json!({"scopes": ["agent.create"]})).is_refused(409, "conflict");
    delegate(&world, "scout", "$hr", json!({"scopes": ["*"], "parent_id": "$scout-delegation"})).is(201);
    for name in ["scout", "hr"] {
        world
            .by(name)
            .post("/agents", json!({"name": "Copy", "adapter_type": "http"}))
            .is_refused(403, "delegation_required");
    }
}

#[test]
fn an_auditor_reads_everything_and_changes_nothing() {
    let world = chain();
    let auditor =
        world.person("auditor").delegate("auditor", &["ledger.read"]).running("scout", "run").by("auditor");
    for path in ["/agents", "/delegations", "/tasks", "/runs", "/receipts", "/log/events", TOKENS] {
        assert_eq!(auditor.get(path).text, world.by_owner().get(path).text, "{path}");
    }
    auditor.post("/delegations/$root/revoke", because()).is_forbidden("not_a_party");
    auditor.post("/runs/$run/finish", json!({"status": "error"})).is_refused(403, "delegation_required");
}

#[test]
fn the_scope_to_deprovision_sees_the_agents_that_it_acts_on() {
    let world = World::new();
    world.model("scout").service("hr").delegate("hr", &["agent.deprovision"]);
    let left = world.by("hr").post("/agents/$scout/deprovision", because());
    left.is(200).has(json!({"status": "disabled", "adapter_config": null}));
    world.passes_audit();
}

#[test]
fn an_agent_that_heaps_delegations_on_another_does_not_shut_the_owner_out() {
    let world = chain();
    let carve = || delegate(&world, "scout", "$pilot", json!({"parent_id": "$middle"}));
    race(9, |_| (0..111).for_each(|_| drop(carve().is(201))));
    carve().is_refused(409, "limit_reached");
    delegate(&world, "morgan", "$pilot", json!({})).is(201);
}
