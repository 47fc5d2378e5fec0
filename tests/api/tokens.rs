//! Minting, using and revoking tokens.

mod ending;

use serde_json::json;

use crate::harness::{TOKENS, World};

const DAY: u64 = 86_400;

#[test]
fn a_secret_is_shown_once_and_is_not_in_the_log() {
    let world = World::new();
    let token = world.person("sam").token("sam");
    let random = token.strip_prefix(&format!("gl_{}_", world.id("company"))).unwrap();
    assert_eq!(random.len(), 64);
    world.shows(
        &format!("{TOKENS}/$sam-token"),
        json!({"principal_id": "$sam", "status": "active", "token": null}),
    );
    for path in [TOKENS, "/log/events", "/log/texts", "/receipts"] {
        assert!(!world.by_owner().get(path).is(200).text.contains(random), "{path}");
    }
}

#[test]
fn a_token_lasts_ninety_days_by_default_and_a_year_at_most() {
    let world = World::new();
    let mint = |seconds| {
        world
            .by_owner()
            .post(TOKENS, json!({"principal_id": "$sam", "expires_at": world.in_seconds(seconds)}))
    };
    world.person("sam");
    mint(0).is_invalid("/expires_at", "out_of_range");
    mint(365 * DAY + 1).is_invalid("/expires_at", "out_of_range");
    mint(365 * DAY).is(201).named("long");

    world.pass_seconds(90 * DAY - 1);
    world.by("sam").get("/me").is(200);
    world.pass_seconds(1);
    world.by("sam").get("/me").fails(401, "unauthenticated");
    world.by("long").get(&format!("{TOKENS}/$sam-token")).has(json!({"status": "expired"}));
    world.awaits("token.expire", "$sam-token");
}

#[test]
fn only_people_get_interactive_tokens_and_only_they_mint_their_api_tokens() {
    let world = World::new();
    let mint =
        |name, holder, kind| world.by(name).post(TOKENS, json!({"principal_id": holder, "kind": kind}));
    world.person("sam").model("scout").shows(&format!("{TOKENS}/$sam-token"), json!({"kind": "interactive"}));
    mint("morgan", "$scout", "interactive").is(201).has(json!({"kind": "api"}));
    mint("scout", "$scout", "interactive").is(201).has(json!({"kind": "api"}));
    mint("morgan", "$sam", "api").is_forbidden("api_token_self_only");
    mint("sam", "$sam", "api")
        .is(201)
        .has(json!({"kind": "api", "original_minter_id": "$morgan"}))
        .named("script");
    mint("script", "$sam", "interactive").is_forbidden("token_exceeds_parent");
}

#[test]
fn only_an_interactive_token_may_outlive_the_one_that_minted_it() {
    let world = World::new();
    let (end, later) = (world.in_seconds(90 * DAY), world.in_seconds(91 * DAY));
    world.person("sam").model("scout");
    world.pass_seconds(DAY);
    let mint = |name, body| world.by(name).post(TOKENS, body);

    mint("scout", json!({"principal_id": "$scout"})).is(201).has(json!({"expires_at": end}));
    mint("scout", json!({"principal_id": "$scout", "expires_at": later}))
        .is_forbidden("token_exceeds_parent");
    mint("sam", json!({"principal_id": "$sam", "kind": "api", "expires_at": later}))
        .is_forbidden("token_exceeds_parent");
    mint("sam", json!({"principal_id": "$sam"})).is(201).has(json!({"expires_at": later}));
}

#[test]
fn a_member_mints_and_sees_only_their_own_tokens() {
    let world = World::new();
    let sam = world.person("sam").person("robin").by("sam");
    sam.post(TOKENS, json!({"principal_id": "$robin"})).is_refused(403, "delegation_required");
    sam.get(TOKENS).lists(json!([{"id": "$sam-token"}]));
    sam.delete(&format!("{TOKENS}/$robin-token")).is_refused(404, "not_found");
}

#[test]
fn its_holder_an_owner_or_an_admin_revokes_a_token_but_an_admin_not_an_owners() {
    let world = World::new();
    world.admin("ada").owner("olga").person("sam").person("robin");
    let revoke = |name, holder| world.by(name).delete(&format!("{TOKENS}/${holder}-token"));
    revoke("ada", "olga").is_forbidden("owner_only");
    for (name, holder) in [("sam", "sam"), ("ada", "robin"), ("morgan", "olga")] {
        revoke(name, holder).is(200).has(json!({"status": "revoked"}));
        world.by(holder).get("/me").fails(401, "unauthenticated");
    }
    revoke("morgan", "sam").is_no_change();
}

#[test]
fn a_token_minted_for_someone_with_totp_does_nothing_until_it_has_stepped_up() {
    let world = World::new();
    world.admin("ada").step_up("ada").mint("morgan", "ada", "locked").mint("ada", "ada", "own");
    let locked = world.by("locked");
    locked.get("/me").has(json!({"credential": {"locked": true}}));
    for path in ["/agents", "/receipts", "/events", "/log/events", "/settings"] {
        locked.get(path).fails(401, "step_up_required");
    }
    locked.post(TOKENS, json!({"principal_id": "$ada"})).is_refused(401, "step_up_required");
    locked.post("/me/totp", json!({})).is_refused(401, "step_up_required");
    world.by("own").get("/agents").is(200);

    world.step_up("locked");
    world.pass_seconds(DAY);
    locked.post("/tasks", json!({"title": "Plan"})).is(201);
}
