//! Invitations, and enrolling, vouching for, revoking and signing in with a key.

use govledger_ledger::{Result, Session, SessionKind};
use govledger_model::{Digest, Signature, Statement};
use serde_json::{Value, json};

use crate::harness::{OWNER, OwnKey, Reply, TOKENS, World, because, block_on, with};

const MORGAN: (&str, &str) = (OWNER, "desk");

fn invite(world: &World, inviter: &str, person: &str) {
    world
        .by(inviter)
        .send("POST", &format!("/agents/${person}/invitation"), Value::Null)
        .is(201)
        .named("invitation");
}

/// The person has no token, and gets a passkey by invitation.
fn invited(world: &World, inviter: &str, (person, key): (&str, &str), role: &str) {
    world.by_owner().post("/agents", json!({"name": person, "role": role})).is(201).named(person);
    invite(world, inviter, person);
    world.by("invitation").post("/keys", world.enrolment(person, key)).is(201).named(key);
}

fn sign_in_statement(world: &World) -> Statement {
    Statement::sign_in().once_until(Digest(rand::random()), world.in_seconds(600))
}

fn sign_in_with(world: &World, (person, key): (&str, &str), signature: Signature) -> Result<Session> {
    let ids = (world.id("company").parse().unwrap(), world.id(person).parse().unwrap());
    let credential_id = OwnKey::named(key).public_key().passkey.unwrap().credential_id;
    block_on(world.ledger().sign_in(ids, &credential_id, (signature.statement, signature.webauthn.unwrap())))
}

fn sign_in(world: &World, held: (&str, &str)) -> Result<Session> {
    sign_in_with(world, held, OwnKey::named(held.1).sign(&sign_in_statement(world)))
}

fn is_live(world: &World, session: &Session) -> bool {
    let bearer = block_on(world.ledger().identify_session(&session.secret, SessionKind::Cookie));
    bearer.is_ok_and(|bearer| block_on(world.ledger().authenticate(&bearer)).is_ok())
}

fn step_up<'a>(world: &'a World, token: &str, (person, key): (&str, &str)) -> Reply<'a> {
    let id = world.by(token).get("/me")["credential"]["id"].clone();
    world
        .by(token)
        .post("/me/step-up/key", world.signed(person, key, json!({"action": "key.step_up", "subject": id})))
}

fn revoke<'a>(world: &'a World, by: (&str, &str), held: (&str, &str)) -> Reply<'a> {
    world.by(by.0).post(&format!("/keys/${}/revoke", held.1), world.about_key("key.revoke", by, held))
}

#[test]
fn an_invitation_enrols_one_key_and_can_do_nothing_else() {
    let world = World::new();
    world.by_owner().post("/agents", json!({"name": "Ana", "role": "admin"})).is(201).named("ana");
    invite(&world, OWNER, "ana");
    let invitation = world.by("invitation");
    invitation
        .get("/me")
        .is(200)
        .has(json!({"id": "$ana", "warnings": [], "credential": {"invitation": true}}));
    invitation.get("/agents").fails(403, "forbidden").has(json!({"reason": "invitation_only"}));
    invitation.post(TOKENS, json!({"principal_id": "$ana"})).is_forbidden("invitation_only");
    invitation.send("POST", "/me/totp", Value::Null).is_forbidden("invitation_only");

    let enrolled = invitation.post("/keys", world.enrolment("ana", "phone")).is(201);
    enrolled.has(json!({"name": "phone", "status": "active"})).records(&["key.add", "token.revoke"]);
    invitation.post("/keys", world.enrolment("ana", "phone-2")).fails(401, "unauthenticated");

    invite(&world, OWNER, "ana");
    world.pass_seconds(7 * 86_400);
    world.by("invitation").get("/me").fails(401, "unauthenticated");
    world
        .model("scout")
        .by_owner()
        .send("POST", "/agents/$scout/invitation", Value::Null)
        .is_refused(409, "conflict");
    world.passes_audit();
}

#[test]
fn a_passkey_signs_in_once_for_each_signature_until_it_is_revoked() {
    let (world, ana) = (World::new(), ("ana", "phone"));
    invited(&world, OWNER, ana, "admin");
    let signature = OwnKey::named("phone").sign(&sign_in_statement(&world));
    let session = sign_in_with(&world, ana, signature.clone()).unwrap();
    assert!(is_live(&world, &session));
    world.shows("/agents/$ana", json!({"warnings": []}));

    let size = world.log_size();
    let of_another_key = OwnKey::named("phone-2").sign(&sign_in_statement(&world));
    let for_a_lift =
        OwnKey::named("phone").sign(&world.statement("ana", json!({"action": "agent.lift_all"})));
    for wrong in [signature, of_another_key, for_a_lift] {
        assert_eq!(sign_in_with(&world, ana, wrong).err().unwrap().problem().code, "unauthenticated");
    }
    assert_eq!(world.log_size(), size);

    world.by_owner().post("/keys/$phone/revoke", because()).is(200).records(&["token.revoke", "key.revoke"]);
    assert!(!is_live(&world, &session) && sign_in(&world, ana).is_err());
    world.passes_audit();
}

#[test]
fn a_counter_must_rise_unless_it_is_always_zero() {
    let (world, ana) = (World::new(), ("ana", "phone"));
    invited(&world, OWNER, ana, "member");
    let accepts = |counter| {
        sign_in_with(&world, ana, OwnKey::named("phone").sign_counting(&sign_in_statement(&world), counter))
            .is_ok()
    };
    assert_eq!([0, 0, 5, 5, 4, 0, 6].map(accepts), [true, true, true, false, false, false, true]);
}

#[test]
fn erasing_a_person_takes_what_others_wrote_about_their_keys() {
    let world = World::new();
    world.person("ana").has_key("ana", "phone");
    world.by_owner().post("/keys/$phone/revoke", json!({"reason": "Ana Lima's phone was stolen"})).is(200);
    let is_told =
        || std::fs::read_to_string(world.export().path().join("texts.jsonl")).unwrap().contains("Lima");
    assert!(is_told());
    world.by_owner().post("/erasures", with(because(), json!({"principal_id": "$ana"}))).is(201);
    assert!(!is_told());
    world.passes_audit();
}

#[test]
fn an_inviter_who_kept_the_link_gets_no_key_in_behind_the_persons_code() {
    let world = World::new();
    world.admin("sam").step_up("sam");
    world.pass_seconds(3_600);
    invite(&world, OWNER, "sam");
    let (invitation, code) = (world.by("invitation"), json!({"code": world.code("sam")}));
    let for_phone = with(code.clone(), json!({"key": OwnKey::named("phone").fingerprint()}));
    invitation.post("/me/step-up", code).is(400);
    world.by("sam").post("/me/step-up", for_phone.clone()).is(400);
    invitation.post("/me/step-up", for_phone).is(200);
    invitation.post("/keys", world.enrolment("sam", "inviters")).is_refused(401, "step_up_required");
    invitation.post("/keys", world.enrolment("sam", "phone")).is(201).has(json!({"status": "active"}));
    world.passes_audit();
}

#[test]
fn a_token_alone_gets_no_key_past_an_authenticator_or_another_key() {
    let world = World::new();
    world.admin("sam").step_up("sam").person("ana").has_key("ana", "laptop");
    world.pass_seconds(3_600);
    world.by("sam").post("/keys", world.enrolment("sam", "thief")).is_refused(401, "step_up_required");
    world.by("ana").send("POST", "/me/totp", Value::Null).is_refused(401, "step_up_required");

    world.mint("sam", "ana", "copy").by("copy").get("/agents").fails(401, "step_up_required");
    let second = world.by("copy").post("/keys", world.enrolment("ana", "thief")).is(201);
    second.has(json!({"status": "pending"})).named("thief");
    step_up(&world, "copy", ("ana", "thief")).is_refused(403, "signature_invalid");
    world.vouch(("ana", "thief"), ("ana", "thief")).is_refused(403, "signature_invalid");
    world.by("ana").post("/keys/$laptop/revoke", json!({})).is_refused(403, "signature_required");
    world.by("sam").post("/keys/$laptop/revoke", json!({})).is_forbidden("owner_only");
    world.by("ana").post("/keys/$thief/revoke", json!({})).is(200);

    step_up(&world, "copy", ("ana", "laptop")).is(200).has(json!({"locked": false}));
    world.passes_audit();
}

#[test]
fn a_further_key_counts_on_its_holders_vouch_and_on_an_owners_only_in_place_of_the_others() {
    let world = World::new();
    world.has_key(OWNER, "desk").admin("sam").has_key("sam", "sams").person("ana");
    world.has_key("ana", "laptop").has_key("ana", "phone").has_key("ana", "spare");
    world.vouch(("sam", "sams"), ("ana", "phone")).is_forbidden("owner_only");
    world
        .vouch(("ana", "laptop"), ("ana", "phone"))
        .is(200)
        .has(json!({"status": "active", "vouched_by": "$ana"}));
    world.vouch(MORGAN, ("ana", "spare")).is(200).has(json!({"status": "pending", "vouched_by": "$morgan"}));
    step_up(&world, "ana", ("ana", "spare")).is_refused(403, "signature_invalid");

    world.by_owner().post("/keys/$laptop/revoke", json!({})).is_refused(403, "signature_required");
    revoke(&world, ("ana", "phone"), ("ana", "laptop")).is(200);
    world.by("ana").post("/keys", world.enrolment("ana", "laptop")).is_refused(409, "conflict");
    world.by("sam").post("/keys", world.enrolment("sam", "spare")).is_refused(409, "conflict");
    world.by("ana").get("/keys?status=active").lists(json!([{"id": "$phone"}]));
    revoke(&world, MORGAN, ("ana", "phone")).is(200);
    step_up(&world, "ana", ("ana", "spare")).is(200);
    world.by("ana").get("/keys/$desk").fails(404, "not_found");
    world.passes_audit();
}

#[test]
fn a_key_that_came_through_an_admin_lapses_with_them_until_an_owner_vouches() {
    let (world, ana) = (World::new(), ("ana", "phone"));
    world.has_key(OWNER, "desk").admin("sam");
    invited(&world, "sam", ana, "admin");
    let session = sign_in(&world, ana).unwrap();
    world.has_left("sam").shows("/keys/$phone", json!({"status": "lapsed"}));
    assert!(!is_live(&world, &session) && sign_in(&world, ana).is_err());

    world.vouch(MORGAN, ana).is(200).has(json!({"status": "active"}));
    assert!(is_live(&world, &sign_in(&world, ana).unwrap()));
    world.passes_audit();
}

#[test]
fn a_recovery_a_resumption_and_revoke_minted_end_keys_and_those_can_be_added_again() {
    let world = World::new();
    world.has_key(OWNER, "desk").owner("kim");
    invited(&world, "kim", ("ana", "phone"), "member");
    world
        .by_owner()
        .post("/agents/$kim/deprovision", with(because(), json!({"revoke_minted": true})))
        .is(200);
    world.shows("/keys/$phone", json!({"status": "revoked"}));

    let recover = || {
        let body = with(because(), json!({"recover": {"principal_id": "$morgan"}, "revoke_existing": true}));
        world.hand_token(OWNER, &world.by_root().post(TOKENS, body).is(201).string("token"));
        world.shows("/keys/$desk", json!({"status": "revoked"})).has_key(OWNER, "desk");
    };
    recover();
    world.by_root().post("/log/resume", because()).is(200);
    recover();
    step_up(&world, OWNER, MORGAN).is(200);
    world.passes_audit();
}

#[test]
fn root_recovers_nobody_unasked_while_an_owner_has_a_passkey() {
    let world = World::new();
    world.has_key(OWNER, "phone");
    world.pass_seconds(100 * 86_400);
    let body = with(because(), json!({"recover": {"name": "Someone"}}));
    world.by_root().post(TOKENS, body).is_refused(409, "recovery_not_needed");
    assert!(is_live(&world, &sign_in(&world, (OWNER, "phone")).unwrap()));
    world.passes_audit();
}

#[test]
fn the_comment_of_an_ssh_key_stays_off_the_chain() {
    let world = World::new();
    let mut body = world.enrolment(OWNER, "desk");
    let line = body["public_key"]["ssh"].as_str().unwrap().to_owned();
    body["public_key"]["ssh"] = json!("ssh-ed25519 AAAA");
    world.by_owner().post("/keys", body.clone()).is_invalid("/public_key", "invalid");
    body["public_key"]["ssh"] = json!(format!("{line} morgan@laptop\r\n"));
    world.by_owner().post("/keys", body).is(201).has(json!({"public_key": {"ssh": line}}));
    assert!(!world.by_root().get("/log/events").text.contains("morgan@"));
}

#[test]
fn a_new_owner_loses_a_key_that_a_former_owner_may_hold() {
    let (world, bob) = (World::new(), ("bob", "phone"));
    world.owner("kim");
    invited(&world, "kim", bob, "member");
    world.has_left("kim");
    assert!(sign_in(&world, bob).is_ok());
    world.by_owner().post("/owners", with(because(), json!({"user_id": "$bob"}))).is(201);
    assert!(sign_in(&world, bob).is_err());
    world.passes_audit();
}

#[test]
fn an_owner_who_revokes_all_tokens_of_another_ends_the_passkey_that_a_thief_enrolled() {
    let world = World::new();
    world.has_key(OWNER, "desk").admin("sam").person("ana").has_key("ana", "phone");
    let revoke_all = |by| world.by(by).post("/agents/$ana/tokens/revoke", because()).is(200);
    revoke_all("sam").has(json!({"passkey_ids": ["$phone"]}));
    revoke_all(OWNER).has(json!({"passkey_ids": null}));
    assert!(sign_in(&world, ("ana", "phone")).is_err());

    world.mint(OWNER, "ana", "ana").name("ana", &world.by("ana").get("/me").string("id"));
    world.has_key("ana", "phone-2").vouch(MORGAN, ("ana", "phone-2")).is(200);
    revoke_all(OWNER).has(json!({"passkey_ids": ["$phone-2"]}));
    world.passes_audit();
}

#[test]
fn an_invitation_works_after_the_lost_key_is_revoked() {
    let world = World::new();
    invited(&world, OWNER, ("ana", "phone"), "member");
    invite(&world, OWNER, "ana");
    world.by_owner().post("/keys/$phone/revoke", because()).is(200);
    world
        .by("invitation")
        .post("/keys", world.enrolment("ana", "phone-2"))
        .is(201)
        .has(json!({"status": "active"}));
    world.passes_audit();
}

#[test]
fn keys_outlast_a_rotation_and_go_on_locking_tokens() {
    let mut world = World::new();
    invited(&world, OWNER, ("ana", "phone"), "member");
    world.mint(OWNER, "ana", "copy");
    world.stop();
    block_on(govledger_ledger::rotate(&world.config, None, drop)).unwrap();
    world.start();
    world.by("copy").get("/agents").fails(401, "step_up_required");
    step_up(&world, "copy", ("ana", "phone")).is(200);
    assert!(is_live(&world, &sign_in(&world, ("ana", "phone")).unwrap()));
    world.passes_audit();
}

#[test]
fn invitations_and_sign_ins_are_no_tokens_that_anyone_must_renew_or_could_act_with() {
    let world = World::new();
    invited(&world, OWNER, ("ana", "phone"), "member");
    sign_in(&world, ("ana", "phone")).unwrap();
    world.by_owner().post("/agents", json!({"name": "Bo", "role": "admin"})).is(201).named("bo");
    invite(&world, OWNER, "bo");
    assert_eq!(world.metric("expiring_tokens"), Some(0));

    world.by_owner().post("/agents/$morgan/tokens/revoke", because()).is(200);
    world.by_root().post(TOKENS, with(because(), json!({"recover": {"principal_id": "$morgan"}}))).is(201);
    world.passes_audit();
}
