//! Spaces, channels, groups, grants and operators.

use serde_json::json;

use crate::harness::{World, because, grant, operator, with};

#[test]
fn the_highest_level_wins_and_the_access_list_says_why() {
    let world = World::new();
    world.admin("ada").person("sam").model("scout").space("support", &["general"]).group("team", &["sam"]);
    world.granted("everywhere", grant("user $sam", "read", "instance"));
    world.granted("by-group", grant("group $team", "trigger", "channel $general"));
    world.granted("direct", grant("agent $scout", "write", "channel $general"));
    let morgan = json!({"principal_id": "$morgan", "level": "trigger", "sources": [{"kind": "owner"}]});
    let inherited = json!({"kind": "inherited", "grant_id": "$everywhere"});

    world.by_owner().get("/channels/$general/access").lists(json!([
        morgan,
        {"principal_id": "$sam", "level": "trigger",
            "sources": [{"kind": "group", "grant_id": "$by-group", "group_id": "$team"}, inherited]},
        {"principal_id": "$scout", "level": "write", "sources": [{"kind": "direct", "grant_id": "$direct"}]},
    ]));
    let sam = json!({"principal_id": "$sam", "level": "read", "sources": [inherited]});
    world.by_owner().get("/spaces/$support/access").lists(json!([morgan, sam]));
}

#[test]
fn each_caller_sees_only_what_it_may() {
    let world = World::example();
    world.admin("ada").service("auditor").delegate("auditor", &["ledger.read"]).group("team", &["alex"]);
    let everything = [
        "/spaces/$research",
        "/channels/$notes",
        "/agents/$assistant",
        "/groups/$team",
        "/grants/$sam-grant",
    ];
    let alexs =
        ["/spaces/$support", "/channels/$general", "/agents/$pilot", "/groups/$team", "/grants/$alex-grant"];
    for (name, paths, status) in [
        ("ada", everything, 200),
        ("auditor", everything, 200),
        ("robin", everything, 404),
        ("alex", alexs, 200),
        ("sam", alexs, 404),
    ] {
        paths.iter().for_each(|path| drop(world.by(name).get(path).is(status)));
    }
    let alex = world.by("alex");
    alex.get("/spaces").lists(json!([{"id": "$support"}]));
    alex.get("/channels").lists(json!([{"id": "$general"}, {"id": "$escalation"}]));
    alex.get("/agents?kind=model").lists(json!([{"id": "$pilot"}]));
    alex.get("/grants").lists(json!([{"id": "$alex-grant"}]));
    alex.get("/channels/$notes/access").fails(404, "not_found");
    assert_eq!(alex.get("/agents?kind=human").items().len(), 5);
}

#[test]
fn an_agents_configuration_is_hidden_from_those_who_only_share_a_channel() {
    let world = World::example();
    let config = json!({"adapter_config": {"key": "sk-1"}});
    world.by_owner().patch("/agents/$pilot", config.clone()).is(200);
    world.by("pilot").get("/agents/$pilot").has(config);
    for path in ["/agents/$pilot", "/agents", "/events"] {
        assert!(!world.by("alex").get(path).is(200).text.contains("sk-1"));
    }
}

#[test]
fn an_admin_has_no_say_over_access() {
    let world = World::example();
    let ada = world.admin("ada").step_up("ada").group("team", &["sam"]).by("ada").if_match(1);
    let organization = with(because(), json!({"billing_mode": "organization"}));
    for (method, path, body) in [
        ("POST", "/spaces", json!({"name": "Sales"})),
        ("POST", "/spaces/$support/channels", json!({"name": "Leads"})),
        ("POST", "/groups", json!({"name": "Sellers"})),
        ("POST", "/groups/$team/members", json!({"user_id": "$ada"})),
        ("DELETE", "/groups/$team/members/$sam", json!({})),
        ("POST", "/grants", grant("user $ada", "read", "space $support")),
        ("POST", "/grants/$sam-grant/revoke", because()),
        ("PUT", "/spaces/$support/operator", operator("$writer")),
        ("PUT", "/channels/$general/operator", operator("$writer")),
        ("PUT", "/agents/$assistant/billing-mode", organization.clone()),
        (
            "PUT",
            "/agents/$assistant/credential-holder",
            with(because(), json!({"credential_holder_id": "$ada"})),
        ),
        ("PUT", "/instance/agent-billing-mode", organization),
    ] {
        world.changes_nothing(|| ada.send(method, path, body)).is_forbidden("owner_only");
    }
}

#[test]
fn a_manager_grants_and_revokes_there_to_people_up_to_their_own_level() {
    let world = World::example();
    world.granted(
        "manage",
        with(grant("user $robin", "write", "space $support"), json!({"capabilities": ["manage"]})),
    );
    world.granted("visit", grant("user $robin", "write", "space $marketing"));
    let robin = world.by("robin");
    robin.post("/grants", grant("user $sam", "read", "space $support")).is_refused(401, "step_up_required");
    world.step_up("robin");

    robin.post("/spaces/$support/channels", json!({"name": "Night"})).is(201).named("night");
    robin.post("/grants", grant("user $sam", "write", "channel $night")).is(201).named("made");
    robin.post("/grants/$made/revoke", because()).has(json!({"status": "revoked"}));

    robin
        .post("/grants", grant("user $sam", "trigger", "channel $night"))
        .is_forbidden("delegation_exceeds_own_level");
    robin.post("/grants/$alex-grant/revoke", because()).is_forbidden("delegation_exceeds_own_level");
    robin.post("/grants", grant("agent $pilot", "read", "channel $night")).is_forbidden("owner_only");
    robin.post("/grants", grant("user $alex", "read", "space $marketing")).is_forbidden("owner_only");
    robin.post("/grants", grant("user $alex", "read", "instance")).is_forbidden("owner_only");
}

#[test]
fn agents_get_write_at_most_and_groups_hold_active_people_once() {
    let world = World::example();
    let owner = world.group("team", &["sam"]).has_left("robin").by_owner();
    owner.post("/grants", grant("agent $pilot", "trigger", "space $support")).is_invalid("/level", "invalid");
    owner.post("/grants", grant("user $pilot", "trigger", "space $support")).is_refused(404, "not_found");
    for user in ["$sam", "$pilot", "$robin"] {
        owner.post("/groups/$team/members", json!({"user_id": user})).is_refused(409, "conflict");
    }
}

#[test]
fn access_ends_with_its_grant_or_membership() {
    let world = World::example();
    let (owner, expiry) = (world.group("team", &[]).by_owner(), json!({"expires_at": world.in_seconds(100)}));
    world.granted("by-group", grant("group $team", "read", "space $research"));
    world.granted("short", with(grant("user $alex", "read", "space $research"), expiry.clone()));
    owner.post("/groups/$team/members", with(json!({"user_id": "$sam"}), expiry)).is(201);
    owner.post("/groups/$team/members", json!({"user_id": "$robin"})).is(201);
    let reading = || ["alex", "sam", "robin"].map(|name| world.by(name).get("/channels/$notes").status);

    world.pass_seconds(99);
    assert_eq!(reading(), [200, 200, 200]);
    world.pass_seconds(1);
    assert_eq!(reading(), [404, 404, 200]);
    owner.delete("/groups/$team/members/$robin").is(200).has(json!({"members": []}));
    assert_eq!(reading(), [404, 404, 404]);
    owner.delete("/groups/$team/members/$robin").is_no_change();
    world.shows("/grants/$short", json!({"status": "expired"}));
}

#[test]
fn a_channel_inherits_its_operator_names_its_own_or_has_none() {
    let world = World::example();
    let shows = |mode, own: Option<&str>, effective: Option<&str>| {
        let operator = json!({"mode": mode, "agent_id": own, "effective_agent_id": effective});
        world.shows("/channels/$general", json!({"operator": operator}));
    };
    let set = |target, mode| world.set_operator(target, with(because(), json!({"mode": mode})));
    shows("inherit", None, Some("$pilot"));
    world.operates("$writer", "/channels/$general");
    shows("agent", Some("$writer"), Some("$writer"));
    set("/channels/$general", "none").is(200);
    shows("none", None, None);
    set("/channels/$general", "inherit").is(200);
    world.operates("$writer", "/spaces/$support");
    shows("inherit", None, Some("$writer"));

    set("/spaces/$support", "inherit").is_invalid("/mode", "invalid");
    set("/channels/$general", "agent").is_invalid("/agent_id", "required");
    world.set_operator("/channels/$general", operator("$sam")).is_refused(409, "not_model_backed");
}

#[test]
fn the_access_list_names_only_the_grants_and_groups_that_its_reader_sees() {
    let world = World::new();
    world.person("sam").person("robin").space("support", &[]).group("team", &["sam"]);
    world.granted("by-group", grant("group $team", "write", "space $support"));
    world.granted("direct", grant("user $robin", "read", "space $support"));
    world.by("robin").get("/spaces/$support/access").lists(json!([
        {"principal_id": "$morgan"},
        {"principal_id": "$sam", "level": "write", "sources": [{"kind": "group", "grant_id": null, "group_id": null}]},
        {"principal_id": "$robin", "sources": [{"kind": "direct", "grant_id": "$direct"}]},
    ]));
}
