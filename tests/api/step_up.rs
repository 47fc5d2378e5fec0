//! Step-up: a TOTP code, usable once, that marks one token as fresh.

use serde_json::{Value, json};
use totp_rs::Totp;

use crate::harness::{Reply, TOKENS, World, because, grant, operator, personal, race, with};

fn step_up<'a>(world: &'a World, name: &str, code: &str) -> Reply<'a> {
    world.by(name).post("/me/step-up", json!({"code": code}))
}

#[test]
fn these_actions_need_a_fresh_interactive_token() {
    let world = World::example();
    world.group("team", &["sam"]);
    world.admin("ada").has_left("ada").policy(json!([{"action": "tool:pay", "class": "payment"}]));
    world.by_owner().post(TOKENS, json!({"principal_id": "$morgan", "kind": "api"})).is(201).named("script");
    world.pass_seconds(300);
    for (method, path, body) in [
        ("PATCH", "/settings", json!({"step_up_required": false})),
        ("POST", "/owners", with(because(), json!({"user_id": "$sam"}))),
        ("POST", "/agents", json!({"name": "Kim", "role": "owner"})),
        ("PATCH", "/agents/$sam", json!({"role": "owner"})),
        ("POST", "/agents", json!({"name": "Kim", "role": "admin"})),
        ("PATCH", "/agents/$sam", json!({"role": "admin"})),
        ("PATCH", "/agents/$ada", json!({"status": "active"})),
        ("PUT", "/policies", json!({"rules": [{"action": "tool:pay", "class": "read"}]})),
        ("POST", "/me/totp", Value::Null),
        ("DELETE", "/agents/$sam/totp", Value::Null),
        ("POST", "/groups/$team/members", json!({"user_id": "$alex"})),
        ("DELETE", "/groups/$team/members/$sam", Value::Null),
        ("POST", "/grants", grant("user $sam", "read", "instance")),
        ("POST", "/grants/$sam-grant/revoke", because()),
        ("PUT", "/spaces/$support/operator", operator("$writer")),
        ("PUT", "/channels/$general/operator", operator("$writer")),
        ("PUT", "/agents/$pilot/billing-mode", personal()),
        (
            "PUT",
            "/agents/$assistant/credential-holder",
            with(because(), json!({"credential_holder_id": "$morgan"})),
        ),
        ("PUT", "/instance/agent-billing-mode", with(because(), json!({"billing_mode": "organization"}))),
        ("POST", "/erasures", with(because(), json!({"principal_id": "$sam"}))),
    ] {
        world.by_owner().send(method, path, body.clone()).is_refused(401, "step_up_required");
        world.by("script").send(method, path, body).is_forbidden("step_up_not_possible");
    }
    world.space("sales", &["leads"]).group("sellers", &[]).flagged("pilot");
}

#[test]
fn one_token_stays_fresh_for_the_set_time() {
    let world = World::new();
    let change = |name| world.by(name).patch("/settings", json!({"step_up_max_age_seconds": 60}));
    change("morgan").is(200);
    world.mint("morgan", "morgan", "laptop");
    change("laptop").is_refused(401, "step_up_required");
    world.pass_seconds(59);
    change("morgan").is(200);
    world.pass_seconds(1);
    change("morgan").is_refused(401, "step_up_required");
    world.step_up("morgan");
    change("morgan").is(200);
}

#[test]
fn with_the_setting_off_nothing_needs_it() {
    let world = World::without_step_up();
    world.owner("olga").granted("grant", grant("user $olga", "read", "instance"));
    world.by_owner().patch("/settings", json!({"step_up_required": true})).is(200);
    world.by_owner().post("/grants/$grant/revoke", because()).is_refused(401, "step_up_required");
}

#[test]
fn a_code_works_once_even_in_a_race_and_after_a_restart() {
    let mut world = World::new();
    let code = world.person("sam").enrol("sam").mint("sam", "sam", "laptop").code("sam");
    let mut statuses = race(4, |_| step_up(&world, "sam", &code).status);
    statuses.sort();
    assert_eq!(statuses, [200, 401, 401, 401]);
    world.restart();
    step_up(&world, "laptop", &code).is_refused(401, "step_up_failed");
}

#[test]
fn a_code_of_a_neighbouring_step_is_accepted() {
    let world = World::new();
    let enrolment = world.person("sam").by("sam").post("/me/totp", json!({})).is(201);
    let uri = enrolment.string("otpauth_uri");
    assert!(
        uri.starts_with("otpauth://totp/govledger:")
            && uri.contains("%20at%20")
            && uri.contains(&enrolment.string("secret"))
    );
    let phone = Totp::from_url(uri).unwrap();
    for (offset, status) in [(-60, 401), (60, 401), (-30, 200), (30, 200)] {
        let code = phone.generate(world.now().seconds().strict_add_signed(offset)).to_string();
        step_up(&world, "sam", &code).is(status);
    }
}

#[test]
fn five_wrong_codes_lock_the_person_out_for_fifteen_minutes() {
    let mut world = World::new();
    world.person("sam").enrol("sam").mint("sam", "sam", "laptop");
    for _ in 0..5 {
        step_up(&world, "sam", "wrong").is_refused(401, "step_up_failed");
    }
    world.pass_seconds(899);
    world.restart();
    let locked = step_up(&world, "laptop", &world.code("sam")).fails(429, "too_many_attempts");
    assert!(locked.header("retry-after").is_some());
    world.pass_seconds(1);
    world.step_up("sam");
}

#[test]
fn replacing_an_authenticator_needs_the_old_one_or_an_owner() {
    let world = World::new();
    world.admin("ada").person("sam").step_up("sam");
    world.pass_seconds(300);
    world.by("sam").post("/me/totp", json!({})).is_refused(401, "step_up_required");
    let old_code = world.step_up("sam").code("sam");
    world.enrol("sam").step_up("sam");
    step_up(&world, "sam", &old_code).is_refused(401, "step_up_failed");

    world.by("ada").delete("/agents/$sam/totp").is_forbidden("owner_only");
    world.step_up("morgan").by_owner().delete("/agents/$sam/totp").is(200);
    world.by("sam").get("/me").has(json!({"totp_enrolled": false}));
}

#[test]
fn a_model_can_neither_enrol_nor_step_up() {
    let world = World::new();
    world.model("scout").by("scout").post("/me/totp", json!({})).is_forbidden("step_up_not_possible");
    step_up(&world, "scout", "123456").is_forbidden("step_up_not_possible");
}

#[test]
fn an_enrolment_that_no_code_confirms_locks_nobody_out_and_leaves_the_older_one_working() {
    let world = World::new();
    let begin = |name| world.by(name).post("/me/totp", json!({})).is(201);
    world.person("sam");
    begin("sam");
    world.by("sam").get("/me").has(json!({"totp_enrolled": false, "totp_unconfirmed": true}));
    world.mint("morgan", "sam", "second").by("second").get("/agents").is(200);
    world.step_up("sam").by("sam").get("/me").has(json!({"totp_enrolled": true, "totp_unconfirmed": null}));

    begin("morgan");
    world.pass_seconds(300);
    world
        .step_up("morgan")
        .shows("/me", json!({"totp_enrolled": true, "totp_unconfirmed": true}))
        .passes_audit();
}
