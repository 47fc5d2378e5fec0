//! Becoming an owner: by promotion, succession or recovery.

use serde_json::{Value, json};

use crate::harness::{TOKENS, World, because, race, with};

/// The two ways to make Sam an owner.
fn promotions() -> [(&'static str, &'static str, Value); 2] {
    [
        ("POST", "/owners", with(because(), json!({"user_id": "$sam"}))),
        ("PATCH", "/agents/$sam", json!({"role": "owner"})),
    ]
}

#[test]
fn promotion_voids_the_tokens_and_the_totp_that_an_admin_could_have_kept() {
    for (method, path, body) in promotions() {
        let world = World::new();
        world
            .admin("ada")
            .person("sam")
            .mint("ada", "sam", "kept")
            .step_up("kept")
            .mint("kept", "sam", "derived");
        world.shows(&format!("{TOKENS}/$derived"), json!({"original_minter_id": "$ada"}));

        world.by_owner().send(method, path, body).has(json!({"role": "owner", "token": null}));

        world.by("kept").get("/me").fails(401, "unauthenticated");
        world.by("derived").get("/me").fails(401, "unauthenticated");
        world.by("sam").get("/me").has(json!({"role": "owner", "totp_enrolled": false}));
        world
            .by("sam")
            .post("/me/step-up", json!({"code": world.code("sam")}))
            .is_refused(409, "totp_not_enrolled");
    }
}

#[test]
fn only_an_active_person_who_is_no_owner_can_be_added() {
    let world = World::new();
    world.model("scout").person("gone").has_left("gone");
    for user in ["$morgan", "$scout", "$gone"] {
        world
            .by_owner()
            .post("/owners", with(because(), json!({"user_id": user})))
            .is_refused(409, "conflict");
    }
}

#[test]
fn during_a_vacancy_an_admin_names_one_owner_who_gets_a_token() {
    let creation = ("POST", "/agents", json!({"name": "Kim", "role": "owner"}));
    for (method, path, body) in promotions().into_iter().chain([creation]) {
        let world = World::new();
        world.admin("ada").person("sam").person("robin").has_left("morgan");
        let send = |name| world.by(name).send(method, path, body.clone());
        send("robin").is_forbidden("owner_only");
        send("ada").is_refused(401, "step_up_required");

        world.step_up("ada");
        send("ada").has(json!({"role": "owner"})).named("heir");

        world.by("heir").post("/spaces", json!({"name": "Fresh start"})).is(201);
        let second = world.by("ada").patch("/agents/$robin", json!({"role": "owner"}));
        second.is_refused(403, "member_reserved_owner_required");
    }
}

#[test]
fn a_vacancy_opens_no_other_reserved_action() {
    let world = World::without_step_up();
    world.admin("ada").person("sam").model("scout").flagged("scout").has_left("morgan");
    for (method, path, body) in [
        ("POST", "/agents/$scout/suspension/lift", because()),
        ("PATCH", "/agents/$sam", json!({"role": "admin"})),
        ("PATCH", "/agents/$scout", json!({"role": "owner"})),
        ("PATCH", "/agents/$scout", json!({"adapter_type": "shell"})),
        ("POST", "/agents", json!({"name": "Boss", "role": "owner", "adapter_type": "http"})),
        ("POST", "/delegations", with(because(), json!({"principal_id": "$ada", "scopes": ["*"]}))),
        ("POST", TOKENS, json!({"principal_id": "$morgan"})),
        ("DELETE", "/agents/$morgan", Value::Null),
    ] {
        world.by("ada").send(method, path, body).is_refused(403, "member_reserved_owner_required");
    }
}

#[test]
fn of_admins_who_race_to_fill_a_vacancy_one_succeeds() {
    let world = World::without_step_up();
    let admins = ["ada", "bea", "cem"];
    admins.iter().fold(&*world, |company, name| company.admin(name)).has_left("morgan");
    let mut statuses =
        race(3, |at| world.by(admins[at]).post("/agents", json!({"name": "Kim", "role": "owner"})).status);
    statuses.sort();
    assert_eq!(statuses, [201, 403, 403]);
}

#[test]
fn root_recovers_an_owner_once_nobody_in_charge_has_a_live_token() {
    let world = World::new();
    let recover = with(because(), json!({"recover": {"principal_id": "$morgan"}}));
    world.admin("ada").by("ada").post(TOKENS, recover.clone()).is_forbidden("root_only");
    world.by_root().post(TOKENS, recover.clone()).is_refused(409, "recovery_not_needed");

    world.pass_seconds(90 * 86_400);
    world.by_root().post(TOKENS, recover).is(201).named("recovered");

    world.by("recovered").get("/me").has(json!({"id": "$morgan", "role": "owner", "totp_enrolled": false}));
}

#[test]
fn recovery_that_insists_revokes_that_persons_old_tokens() {
    let world = World::new();
    let body = with(because(), json!({"recover": {"principal_id": "$morgan"}, "revoke_existing": true}));
    let recovery = world.admin("ada").by_root().post(TOKENS, body).is(201).named("recovered");
    recovery.records(&["token.revoke", "totp.reset", "owner.recover", "token.issue"]);
    world.by("morgan").get("/me").fails(401, "unauthenticated");
    world.by("ada").get("/me").is(200);
    world.step_up("recovered");
}

#[test]
fn recovery_can_create_the_owner_or_bring_one_back() {
    for whom in [json!({"name": "Kim"}), json!({"principal_id": "$morgan"})] {
        let world = World::new();
        world.model("scout").has_left("morgan");
        let recover = |whom| world.by_root().post(TOKENS, with(because(), json!({"recover": whom})));
        recover(json!({"principal_id": "$scout"})).is_refused(409, "conflict");
        recover(whom).is(201).named("recovered");
        world.by("recovered").get("/me").has(json!({"kind": "human", "role": "owner", "status": "active"}));
        world.by("scout").get("/agents/$scout/suspension").has(json!({"suspended": false}));
    }
}

#[test]
fn promotion_also_voids_what_an_admin_minted_in_the_name_of_someone_who_is_an_owner_now() {
    let world = World::new();
    world.admin("ada").admin("bea").person("sam").mint("ada", "bea", "kept").mint("kept", "sam", "relayed");
    world.mint("bea", "sam", "honest").enrol("relayed");
    for person in ["$bea", "$sam"] {
        world.by_owner().post("/owners", with(because(), json!({"user_id": person}))).is(201);
    }
    world.by("relayed").get("/me").fails(401, "unauthenticated");
    world.by("honest").get("/me").has(json!({"role": "owner", "totp_enrolled": false}));
    world.passes_audit();
}

#[test]
fn promoting_and_disabling_at_once_ends_each_credential_once() {
    let world = World::new();
    world.admin("ada").person("sam").mint("ada", "sam", "kept").enrol("kept");
    world.by_owner().patch("/agents/$sam", json!({"role": "owner", "status": "disabled"})).is(200);
    for (action, count) in [("token.revoke", 2), ("totp.reset", 1)] {
        let receipts = world.by_owner().get(&format!("/receipts?action={action}")).is(200).body;
        assert_eq!(receipts["items"].as_array().unwrap().len(), count, "{action}");
    }
    world.passes_audit();
}
