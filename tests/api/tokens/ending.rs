//! How tokens end: with their original, with their minter, and with time.

use serde_json::{Value, json};

use super::DAY;
use crate::harness::{TOKENS, World, because, with};

impl World {
    #[track_caller]
    fn has_live(&self, live: &[&str], dead: &[&str]) -> &Self {
        let works = |name: &&str| self.by(name).get("/me").status == 200;
        let working: Vec<_> = [live, dead].concat().into_iter().filter(works).collect();
        assert_eq!(working, live);
        self
    }
}

/// The admin Ada has minted for a colleague and an agent, and gone on with what she minted.
fn minted_by_an_admin() -> World {
    let world = World::without_step_up();
    world.admin("ada").admin("ben").person("sam").model("scout").model("pilot");
    world.mint("ada", "ben", "as-ben").mint("ada", "scout", "as-scout").step_up("as-ben");
    world.mint("as-ben", "pilot", "as-pilot").mint("as-scout", "scout", "copy");
    world
}

const MINTED: [&str; 4] = ["as-ben", "as-scout", "as-pilot", "copy"];
const OWNERS: [&str; 3] = ["ben", "scout", "pilot"];

#[test]
fn what_an_admin_minted_ends_however_they_leave() {
    for (method, path, body) in [
        ("POST", "/agents/$ada/deprovision", because()),
        ("PATCH", "/agents/$ada", json!({"status": "disabled"})),
        ("DELETE", "/agents/$ada", Value::Null),
    ] {
        let world = minted_by_an_admin();
        world.by_owner().send(method, path, body).is(200);
        world.has_live(&OWNERS, &MINTED).by("ben").get("/me").has(json!({"totp_enrolled": false}));
        world.passes_audit();
    }
}

#[test]
fn only_an_owner_can_keep_it_and_is_then_reminded() {
    let (world, keep) = (minted_by_an_admin(), with(because(), json!({"revoke_minted": false})));
    for name in ["ada", "ben"] {
        world.by(name).post("/agents/$ada/deprovision", keep.clone()).is_forbidden("owner_only");
    }
    world.by_owner().post("/agents/$ada/deprovision", keep).is(200).has(json!({"revoked_token_ids": []}));
    world.has_live(&MINTED, &["ada"]).shows("/agents/$scout", json!({"warnings": ["token_minter_left"]}));
    let again = world.by_owner().post("/agents/$ada/deprovision", because());
    again.has(json!({"revoked_token_ids": ["$as-ben", "$as-scout", "$as-pilot", "$copy"]}));
    world.shows("/agents/$scout", json!({"warnings": []})).passes_audit();
}

#[test]
fn a_demoted_admin_loses_the_tokens_of_people_and_those_of_agents_are_marked() {
    let world = minted_by_an_admin();
    world.by_owner().patch("/agents/$ada", json!({"role": "analyst"})).is(200);
    world.has_live(&["ada", "ben", "as-scout"], &["as-ben"]);
    world.shows("/agents/$scout", json!({"warnings": ["token_minter_left"]})).passes_audit();
}

#[test]
fn what_a_leaving_owner_minted_stays_and_is_marked_until_it_is_replaced() {
    let world = World::without_step_up();
    world.owner("olga").model("scout").mint("olga", "scout", "from-olga");
    let left = world.by_owner().post("/agents/$olga/deprovision", because());
    left.has(json!({"minted_token_ids": ["$from-olga"], "revoked_token_ids": []}));
    world
        .has_live(&["from-olga"], &["olga"])
        .shows("/agents/$scout", json!({"warnings": ["token_minter_left"]}));
    world.by_owner().delete(&format!("{TOKENS}/$from-olga")).is(200);
    world.shows("/agents/$scout", json!({"warnings": []}));
}

#[test]
fn revoking_all_that_an_owner_minted_reaches_what_was_minted_with_it_and_takes_an_owner() {
    let (world, all) = (World::without_step_up(), with(because(), json!({"revoke_minted": true})));
    world.owner("olga").owner("kim").admin("ben").model("scout");
    world.mint("olga", "kim", "as-kim").mint("as-kim", "scout", "laundered");
    world.by_owner().patch("/agents/$olga", json!({"role": "analyst"})).is(200);
    world.by("ben").post("/agents/$olga/deprovision", all.clone()).is_forbidden("owner_only");
    world.by_owner().post("/agents/$olga/deprovision", all).is(200);
    world.has_live(&["kim", "scout"], &["as-kim", "laundered"]).passes_audit();
}

#[test]
fn an_owner_cannot_lock_themselves_out_by_demoting_the_admin_who_named_them() {
    let world = World::without_step_up();
    world.admin("ada").has_left("morgan");
    world.by("ada").post("/agents", json!({"name": "Kim", "role": "owner"})).is(201).named("kim");
    for (method, body) in [
        ("PATCH", json!({"role": "analyst"})),
        ("PATCH", json!({"status": "disabled"})),
        ("DELETE", Value::Null),
    ] {
        world.by("kim").send(method, "/agents/$ada", body).is_refused(409, "conflict");
    }
    let recover = with(because(), json!({"recover": {"name": "Kim"}, "revoke_existing": true}));
    world.by_root().post(TOKENS, recover).is(201).named("recovered");
    world.by("recovered").patch("/agents/$ada", json!({"role": "analyst"})).is(200);
}

#[test]
fn copies_end_with_their_original_except_the_one_that_asks() {
    let world = World::new();
    world.admin("ada").model("scout").mint("morgan", "ada", "other").mint("ada", "scout", "for-scout");
    world.mint("ada", "ada", "thief").mint("thief", "ada", "deeper").mint("ada", "ada", "laptop");
    world.shows(&format!("{TOKENS}?minted_with=$thief"), json!({"items": [{"id": "$deeper"}]}));
    world.by("laptop").delete(&format!("{TOKENS}/$ada-token")).is(200).records(&["token.revoke"; 3]);
    world.has_live(&["laptop", "other", "for-scout"], &["ada", "thief", "deeper"]).passes_audit();
}

#[test]
fn a_copy_that_has_outlived_its_original_still_ends_with_it() {
    let world = World::new();
    world.person("sam");
    world
        .by_owner()
        .post(TOKENS, json!({"principal_id": "$sam", "expires_at": world.in_seconds(60)}))
        .named("brief");
    world.mint("brief", "sam", "thief");
    world.pass_seconds(60);
    world.by_owner().delete(&format!("{TOKENS}/$brief")).is(200);
    world.has_live(&["sam"], &["brief", "thief"]).passes_audit();
}

#[test]
fn all_tokens_of_a_principal_end_in_one_command() {
    let world = World::new();
    world.admin("ada").person("sam").person("robin").mint("morgan", "sam", "second");
    let revoke = |name, whose| world.by(name).post(&format!("/agents/${whose}/tokens/revoke"), json!({}));
    revoke("robin", "sam").is_forbidden("owner_or_admin_only");
    revoke("ada", "morgan").is_forbidden("owner_only");
    revoke("ada", "sam").is(200).has(json!({"revoked_token_ids": ["$sam-token", "$second"]}));
    revoke("robin", "robin").is(200).records(&["token.revoke", "token.revoke_all"]);
    world.has_live(&["ada", "morgan"], &["sam", "second", "robin"]).passes_audit();
}

#[test]
fn expiry_is_announced_for_14_days_and_then_named_and_root_can_still_stop() {
    let world = World::without_step_up();
    let expires_at = world.model("scout").person("sam").in_seconds(90 * DAY);
    world.by_owner().delete(&format!("{TOKENS}/$sam-token")).is(200);
    world.pass_seconds(76 * DAY - 1);
    world.shows("/me", json!({"warnings": []}));
    world.pass_seconds(1);
    for path in ["/me", "/agents/$scout"] {
        world.shows(path, json!({"warnings": ["token_expiring"]}));
    }
    world.mint("morgan", "scout", "renewed").shows("/agents/$scout", json!({"warnings": []}));

    world.pass_seconds(14 * DAY);
    let expired =
        world.by_owner().get("/me").fails(401, "unauthenticated").has(json!({"reason": "token_expired"}));
    assert!(expired.string("detail").contains(&format!("expired at {expires_at}")));
    world.by("sam").get("/me").fails(401, "unauthenticated").has(json!({"reason": null}));
    world.by_root().post("/suspensions", because()).is(201);
    world.by_root().post("/agents/$scout/suspension", because()).is(200);
    world.by("renewed").call(json!({"tool": "read_file"})).is_refused(423, "agent_suspended");
    world.by_root().post("/suspensions/lift", because()).is_forbidden("root_not_allowed");
    world.passes_audit();
}

#[test]
fn a_recovery_by_name_means_the_owner_of_that_name_and_never_makes_a_second_one() {
    let world = World::without_step_up();
    let recover = |name: &str| {
        world
            .by_root()
            .post(TOKENS, with(because(), json!({"recover": {"name": name}, "revoke_existing": true})))
    };
    world.person("sam");
    recover("morgan ").is(201).has(json!({"principal_id": "$morgan"})).named("recovered");
    world.has_live(&["recovered"], &["morgan"]).hand_token("morgan", &world.token("recovered"));
    let taken = recover("SAM").is_refused(409, "conflict");
    assert!(taken.string("detail").contains(&world.id("sam")));
    world.by_owner().patch("/agents/$sam", json!({"name": "Morgan"})).is(200);
    recover("Morgan").is_refused(409, "conflict");
    recover("Kim").is(201);
    world.shows("/owners", json!({"items": [{"id": "$morgan"}, {"name": "Kim"}]})).passes_audit();
}

#[test]
fn an_admin_who_names_themselves_owner_keeps_the_token_and_the_phone_that_they_used() {
    let world = World::new();
    world.admin("ada").mint("morgan", "ada", "spare").step_up("ada").has_left("morgan");
    let named = world.by("ada").post("/owners", with(because(), json!({"user_id": "$ada"}))).is(201);
    named.named("first");
    world
        .has_live(&["ada"], &["spare"])
        .by("ada")
        .get("/me")
        .has(json!({"role": "owner", "totp_enrolled": true, "warnings": ["token_minter_left"]}));
    let old = world.by("ada").get("/me")["credential"]["id"].as_str().unwrap().to_owned();
    world.by("first").delete(&format!("{TOKENS}/{old}")).is(200);
    world.by("first").get("/me").has(json!({"warnings": []}));
    world.passes_audit();
}
