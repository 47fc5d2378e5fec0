//! When a decision needs a signature, and what that must say.

use govledger_audit::{Options, Verdict, audit_folder};
use serde_json::{Value, json};

use crate::harness::{OWNER, OwnKey, World, because, with};

const MORGAN: (&str, &str) = (OWNER, "desk");
const SAM: (&str, &str) = ("sam", "phone");

fn payment(amount: u64) -> Value {
    json!({"tool": "pay", "resource": "invoice/7", "amount": amount})
}

/// The payment `$payment` waits. `sam` has a passkey, and has never stepped up.
fn scene() -> World {
    let world = World::new();
    world.admin("sam").admin("lee").model("scout").delegate("scout", &["tool:*"]).policy(json!([
        {"action": "tool:pay", "class": "payment", "mode": "approval"},
        {"action": "tool:edit", "class": "write"},
        {"action": "tool:publish", "class": "write", "approvers": {"signed": true}},
    ]));
    world.has_key(OWNER, "desk").has_key("sam", "phone").paused("scout", payment(90), "payment");
    world
}

#[test]
fn a_person_with_a_key_signs_for_a_payment_and_needs_no_code() {
    let world = scene();
    world.decide(OWNER, "payment", "approved").is_refused(403, "signature_required");
    world.approve_with(SAM, "payment").is(200).with_receipt(json!({"details": {"signature": {}}}));
    world.by("scout").call(payment(90)).is(201);

    world.paused("scout", payment(1), "unwanted").decide("sam", "unwanted", "rejected").is(200);
    world.paused("scout", json!({"tool": "edit"}), "edit").decide("sam", "edit", "approved").is(200);
    world
        .paused("scout", payment(2), "keyless")
        .decide("lee", "keyless", "approved")
        .is_refused(401, "step_up_required");
    world.step_up("lee").decide("lee", "keyless", "approved").is(200);
    world.passes_audit();
}

#[test]
fn a_signature_counts_only_for_exactly_what_it_says() {
    let world = scene();
    world.paused("scout", payment(9_000), "other");
    let (said, other) = (world.approving("payment"), world.approving("other"));
    let send = |signed: Value| {
        world
            .by_owner()
            .post("/approvals/$payment/decision", with(world.decision("payment", "approved"), signed))
    };
    for change in [
        json!({"decision": "rejected"}),
        json!({"subject": "$other"}),
        json!({"request_hash": other["request_hash"]}),
        json!({"origin": "govledger/another/1"}),
        json!({"signer_id": "$sam"}),
        json!({"remember": {"expires_at": world.in_seconds(60)}}),
        json!({"expires_at": world.now()}),
        json!({"expires_at": world.in_seconds(1_201)}),
    ] {
        send(world.signed(OWNER, "desk", with(said.clone(), change))).is_refused(403, "signature_invalid");
    }
    for key in ["phone", "unknown"] {
        send(world.signed(OWNER, key, said.clone())).is_refused(403, "signature_invalid");
    }
    let mut swapped = world.signed(OWNER, "desk", said.clone());
    swapped["signature"]["ssh"] = world.signed(OWNER, "desk", other)["signature"]["ssh"].clone();
    send(swapped).is_refused(403, "signature_invalid");

    let remember = json!({"remember": {"max_amount": 500, "expires_at": world.in_seconds(60)}});
    send(with(world.signed(OWNER, "desk", said.clone()), remember.clone()))
        .is_refused(403, "signature_invalid");
    let remembered = send(with(world.signed(OWNER, "desk", with(said, remember.clone())), remember));
    remembered.is(200).records(&["standing_approval.create", "approval.decide"]);
    world.passes_audit();
}

#[test]
fn a_rule_can_demand_a_signature_for_each_call() {
    let world = scene();
    world.paused("scout", json!({"tool": "publish"}), "post");
    world.shows("/approvals/$post", json!({"approvers": [{"count": 1, "signed": true}]}));
    world.decide("lee", "post", "approved").is_forbidden("key_required");
    world.decide("sam", "post", "approved").is_refused(403, "signature_required");
    let remember = json!({"remember": {"expires_at": world.in_seconds(60)}});
    let signed = world.signed(OWNER, "desk", with(world.approving("post"), remember.clone()));
    let body = with(with(world.decision("post", "approved"), remember), signed);
    world.by_owner().post("/approvals/$post/decision", body).is(200).records(&["approval.decide"]);
    world.by("scout").call(json!({"tool": "publish"})).is(201);
    world.passes_audit();
}

#[test]
fn lifts_are_signed_and_a_signature_serves_once_even_after_a_restart_and_a_clock_reset() {
    let mut world = scene();
    let flag_id = world.by_owner().post("/agents/$scout/suspension", because()).is(201)["flag"]["id"].clone();
    let lift = |body| world.by_owner().post("/agents/$scout/suspension/lift", with(because(), body));
    lift(json!({})).is_refused(403, "signature_required");
    let said = json!({"action": "agent.lift", "subject": "$scout", "flag_id": flag_id});
    lift(world.signed(OWNER, "desk", said.clone())).is(200);
    world.flagged("scout");
    lift(world.signed(OWNER, "desk", said)).is_refused(403, "signature_invalid");

    let (signed_at, said) =
        (world.now(), json!({"action": "agent.lift_all", "emergency_stop_at": world.now()}));
    let [signed, withheld] = [(); 2].map(|()| with(because(), world.signed(OWNER, "desk", said.clone())));
    world.by_owner().post("/suspensions", because()).is(201);
    world.by_owner().post("/suspensions/lift", because()).is_refused(403, "signature_required");
    world.by_owner().post("/suspensions/lift", signed.clone()).is(200);
    world.pass_seconds(1);
    world.by_owner().post("/suspensions", because()).is(201);
    world.by_owner().post("/suspensions/lift", withheld).is_refused(403, "signature_invalid");
    world
        .by_owner()
        .post(
            "/suspensions/lift",
            with(
                because(),
                world.signed(OWNER, "desk", with(said, json!({"emergency_stop_at": world.now()}))),
            ),
        )
        .is(200);

    world.pass_seconds(3_600);
    world.by_owner().post("/spend", json!({"amount": 1})).is(201);
    world.clock.set(signed_at);
    world.restart();
    world.by_root().post("/log/clock-reset", because()).is(200);
    world.by_owner().post("/suspensions", because()).is(201);
    let again = world.by_owner().post("/suspensions/lift", signed).is_refused(403, "signature_invalid");
    assert!(again.string("detail").contains("has been used"), "{again:?}");
    world.passes_audit();
}

#[test]
fn a_vouch_links_earlier_decisions_to_the_pinned_key_and_erasure_leaves_them_so() {
    let world = scene();
    world.approve_with(SAM, "payment").is(200);
    let audit = || {
        let trust = vec![OwnKey::named("desk").fingerprint()];
        let options = Options { trust, ..Options::trusting(world.verifier_key.parse().unwrap()) };
        let report = audit_folder(world.export().path(), &options, |_| {});
        (
            report.verdict,
            report.signed_decisions.len(),
            report.unsigned_decisions.len(),
            report.trust_breaks.len(),
        )
    };
    assert_eq!(audit(), (Verdict::CannotVerify, 0, 1, 1));
    world.vouch(MORGAN, SAM).is(200);
    assert_eq!(audit(), (Verdict::Verified, 1, 0, 0));

    for person in ["$sam", "$scout"] {
        world.by_owner().post("/erasures", with(because(), json!({"principal_id": person}))).is(201);
    }
    world
        .shows("/approvals/$payment/event", json!({"text": null}))
        .shows("/keys/$phone", json!({"name": null}));
    assert_eq!(audit(), (Verdict::Verified, 1, 0, 0));
    world.person("ana").by("ana").get("/approvals/$payment/event").fails(404, "not_found");
}

#[test]
fn a_signature_shows_a_second_person_unless_an_admin_may_hold_the_key() {
    let world = scene();
    world.by_owner().ask(json!({})).is(201).named("owners");
    world.decide("sam", "owners", "approved").is_refused(403, "signature_required");
    world.approve_with(SAM, "owners").is(200);

    world
        .mint("sam", "lee", "kept")
        .by("kept")
        .post("/keys", world.enrolment("lee", "sams"))
        .is(201)
        .named("sams");
    world.approve_with(("lee", "sams"), "payment").is_forbidden("token_from_admin");
    world.vouch(MORGAN, ("lee", "sams")).is(200);
    world.approve_with(("lee", "sams"), "payment").is(200);
    world.passes_audit();
}

#[test]
fn the_audit_marks_an_approval_whose_use_is_hidden() {
    let world = scene();
    world.approve_with(MORGAN, "payment").is(200);
    let call = world.by("scout").call(payment(90)).is(201).sequence();
    assert!(!world.passes_audit().unsigned_decisions[0].use_not_compared);
    world.by_owner().post("/erasures", with(because(), json!({"sequences": [call]}))).is(201);
    assert!(world.passes_audit().unsigned_decisions[0].use_not_compared);
}
