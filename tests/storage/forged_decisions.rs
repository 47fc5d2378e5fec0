//! The holder of the master key forges decisions and signs the log again. `audit --trust` exposes each.

use std::fs;

use govledger_log::{Frontier, Hash, Origin, Signer};
use govledger_model::{Event, Fact};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::harness::{Binary, OWNER, OwnKey, Ran, TOKENS, World, because, with};

const SAM: (&str, &str) = ("sam", "phone");

fn payment(amount: u64) -> Value {
    json!({"tool": "pay", "resource": "invoice/7", "amount": amount})
}

/// The owner's key is `desk`, and has vouched for Sam's. Sam has approved `$small`, and `$large` waits.
fn scene() -> World {
    let world = World::without_step_up();
    world.admin("sam").admin("lee").model("scout").delegate("scout", &["tool:*"]);
    world.policy(json!([{"action": "tool:pay", "class": "payment", "mode": "approval"}]));
    world.has_key(OWNER, "desk").has_key("sam", "phone").vouch((OWNER, "desk"), SAM).is(200);
    world.paused("scout", payment(90), "small").approve_with(SAM, "small").is(200);
    world.paused("scout", payment(900_000), "large");
    world
}

fn checkpoint_signer(world: &World) -> Signer {
    let master: Hash =
        fs::read_to_string(world.database.data_dir().join("secret.key")).unwrap().trim().parse().unwrap();
    let company: Uuid = world.id("company").parse().unwrap();
    let key = blake3::derive_key("govledger v1 checkpoints", &[&master.0[..], company.as_bytes()].concat());
    let origin: Origin = world.checkpoint().lines().next().unwrap().parse().unwrap();
    Signer::new(&origin, blake3::keyed_hash(&key, &origin.epoch.to_be_bytes()).as_bytes()).unwrap()
}

/// Edits the events and their texts, mends every hash, signs the result, and audits it with the owner's key pinned.
fn audit_forged(world: &World, forge: impl FnOnce(&mut Vec<Event>, &mut String)) -> Ran {
    let export = world.export();
    let read = |file| fs::read_to_string(export.path().join(file)).unwrap();
    let mut events =
        Vec::from_iter(read("events.jsonl").lines().map(|line| Event::parse(line.as_bytes()).unwrap()));
    let (mut texts, mut tree, mut lines, mut prev) =
        (read("texts.jsonl"), Frontier::default(), Vec::new(), Hash::ZERO);
    forge(&mut events, &mut texts);
    for (mut event, seq) in events.into_iter().zip(1..) {
        let text = texts.lines().find(|line| line.starts_with(&format!("{{\"seq\":{seq},")));
        (event.seq, event.prev.0, event.text) =
            (seq, prev.0, text.map(|text| Hash::of(text.as_bytes()).0.into()));
        let line = event.to_line().unwrap();
        prev = Hash::leaf(&line);
        tree.append(prev);
        lines.extend(line.into_iter().chain(*b"\n"));
    }
    let checkpoint = checkpoint_signer(world).sign(tree.size(), tree.root()).unwrap().to_string();
    for (file, bytes) in
        [("events.jsonl", lines), ("texts.jsonl", texts.into()), ("checkpoint", checkpoint.into())]
    {
        fs::write(export.path().join(file), bytes).unwrap();
    }
    let (folder, pinned) = (export.path().to_str().unwrap(), OwnKey::named("desk").fingerprint());
    Binary::new().run(&["audit", folder, "--key", &world.verifier_key, "--trust", &pinned, "--json"])
}

/// Adds an approval of `$large` in Sam's name, which is a copy of their real one.
fn approve_large(world: &World, events: &mut Vec<Event>, keeps_signature: bool) {
    let mut copy = events.iter().find(|it| matches!(it.fact, Fact::ApprovalDecide(_))).unwrap().clone();
    let (Fact::ApprovalDecide(decided), asked) = (&mut copy.fact, world.decision("large", "approved")) else {
        panic!()
    };
    let digest = |name: &str| asked[name].as_str().unwrap().parse().unwrap();
    (decided.request_digest, decided.presentation_digest) =
        (digest("request_digest"), digest("presentation_digest"));
    decided.signature.take_if(|_| !keeps_signature);
    (copy.id, copy.subject, copy.at) =
        (Uuid::now_v7().into(), world.id("large").parse().ok(), events.last().unwrap().at);
    events.push(copy);
}

#[track_caller]
fn is_broken(audit: Ran, why: &str) {
    let report = audit.exits(1).json();
    assert!(
        report["check"] == "signed_by_person" && report["detail"].as_str().unwrap().contains(why),
        "{report}"
    );
}

#[test]
fn a_forged_approval_a_changed_amount_and_a_reused_signature_break_the_law() {
    let world = scene();
    let honest = audit_forged(&world, |_, _| {}).exits(0).json();
    let signed =
        json!({"signed_decisions": [{"subject": "$small", "amount": 90, "person": {"name": "Sam"}}]});
    assert!(
        world.matches(&honest, &with(signed, json!({"unsigned_decisions": [], "trust_breaks": []}))),
        "{honest}"
    );

    is_broken(audit_forged(&world, |events, _| approve_large(&world, events, false)), "has none");
    is_broken(audit_forged(&world, |events, _| approve_large(&world, events, true)), "used before");
    let raise_the_amount = |events: &mut Vec<Event>, texts: &mut String| {
        *texts = texts.replace("\"amount\":90,", "\"amount\":9000,");
        for event in events {
            if let Fact::ApprovalRequest(asked) = &mut event.fact {
                asked.amount = asked.amount.map(|amount| if amount == 90 { 9_000 } else { amount });
            }
        }
    };
    is_broken(audit_forged(&world, raise_the_amount), "not the one that the person signed for");
}

#[test]
fn a_key_that_the_operator_enrols_in_someones_name_leads_nowhere() {
    let world = scene();
    // Whatever a token can do, the master key can write.
    world.has_key("lee", "operator").approve_with(("lee", "operator"), "large").is(200);
    let report = audit_forged(&world, |_, _| {}).exits(3).json();
    let exposed = json!({
        "check": "trust", "signed_decisions": [{"subject": "$small"}],
        "unsigned_decisions": [{"subject": "$large", "reason": "untrusted_key", "person": {"name": "Lee"}}],
        "trust_breaks": [{"kind": "unvouched_key", "key": OwnKey::named("operator").fingerprint()}],
    });
    assert!(world.matches(&report, &exposed), "{report}");

    world.has_key("sam", "operators-second");
    let count_at_once = |events: &mut Vec<Event>, _: &mut String| {
        let Fact::KeyAdd(added) = &mut events.last_mut().unwrap().fact else { panic!() };
        added.pending = false;
    };
    is_broken(audit_forged(&world, count_at_once), "only once someone has vouched");
}

#[test]
fn taking_a_persons_key_away_to_decide_without_it_shows_as_a_break() {
    let world = scene();
    let recovery = with(because(), json!({"recover": {"principal_id": "$sam"}, "revoke_existing": true}));
    world.hand_token("sam", &world.by_root().post(TOKENS, recovery).is(201).string("token"));
    world.decide("sam", "large", "approved").is(200);
    let report = audit_forged(&world, |_, _| {}).exits(3).json();
    let exposed = json!({
        "check": "trust", "unsigned_decisions": [{"subject": "$large", "reason": "key_removed"}],
        "trust_breaks": [{"kind": "unsigned_revocation"}, {"kind": "recovery", "person": {"id": "$sam"}}],
    });
    assert!(world.matches(&report, &exposed), "{report}");
}

#[test]
fn a_colleague_whom_the_operator_makes_an_owner_passes_no_trust_on() {
    let world = scene();
    world.by_owner().post("/owners", with(because(), json!({"user_id": "$sam"}))).is(201);
    world.has_key("lee", "operator").vouch(SAM, ("lee", "operator")).is(200);
    world.approve_with(("lee", "operator"), "large").is(200);
    assert_eq!(
        audit_forged(&world, |_, _| {}).exits(3).json()["unsigned_decisions"][0]["reason"],
        "untrusted_key"
    );

    world.vouch((OWNER, "desk"), SAM).is(200);
    assert_eq!(audit_forged(&world, |_, _| {}).exits(0).json()["unsigned_decisions"], json!([]));
}

#[test]
fn a_vouch_for_a_key_that_was_lost_before_covers_its_decisions_and_revives_nothing() {
    let (world, lost) = (scene(), ("lee", "lost"));
    world.has_key("lee", "lost").approve_with(lost, "large").is(200);
    world.by_owner().post("/keys/$lost/revoke", world.about_key("key.revoke", (OWNER, "desk"), lost)).is(200);
    audit_forged(&world, |_, _| {}).exits(3);
    world.vouch((OWNER, "desk"), lost).is(200).has(json!({"status": "revoked"}));
    let report = audit_forged(&world, |_, _| {}).exits(0).json();
    assert!(world.matches(&report, &json!({"unsigned_decisions": [], "trust_breaks": []})), "{report}");
    world
        .paused("scout", payment(7), "later")
        .approve_with(lost, "later")
        .is_refused(403, "signature_invalid");
}

#[test]
fn nor_can_such_a_colleague_take_a_key_away_unnoticed() {
    let world = scene();
    world.by_owner().post("/owners", with(because(), json!({"user_id": "$sam"}))).is(201);
    world.by("sam").post("/keys/$desk/revoke", world.about_key("key.revoke", SAM, (OWNER, "desk"))).is(200);
    world.decide(OWNER, "large", "approved").is(200);
    assert_eq!(
        audit_forged(&world, |_, _| {}).exits(3).json()["unsigned_decisions"][0]["reason"],
        "key_removed"
    );
}

#[test]
fn the_one_key_that_waits_on_an_owners_word_replaces_a_lost_one_without_a_break() {
    let (world, owner) = (scene(), (OWNER, "desk"));
    let breaks = || audit_forged(&world, |_, _| {}).exits(0).json()["trust_breaks"].clone();
    for key in ["owners", "new-phone"] {
        world.has_key("sam", key).vouch(owner, ("sam", key)).is(200);
    }
    world.by_owner().post("/keys/$phone/revoke", world.about_key("key.revoke", owner, SAM)).is(200);
    // Neither takes its place while both wait, and one that never counted binds nobody.
    world.by("sam").get("/keys?principal_id=$sam&status=active").lists(json!([]));
    assert_eq!(breaks(), json!([]));
    world.by("sam").post("/keys/$owners/revoke", json!({})).is(200);
    world.has_key("sam", "laptop").vouch(("sam", "new-phone"), ("sam", "laptop")).is(200);
    world.approve_with(("sam", "laptop"), "large").is(200);
    assert_eq!(breaks(), json!([]));
}

#[test]
fn an_owner_decides_nothing_with_their_own_key_in_the_name_of_a_colleague_who_has_one() {
    let (world, further) = (scene(), ("sam", "further"));
    world.has_key("sam", "further").vouch((OWNER, "desk"), further).is(200);
    world.approve_with(further, "large").is_refused(403, "signature_invalid");

    // With the master key, they write what the server has refused.
    let decision = world.signed("sam", "further", world.approving("large"));
    let forged = audit_forged(&world, |events, _| {
        approve_large(&world, events, true);
        let Fact::ApprovalDecide(decided) = &mut events.last_mut().unwrap().fact else { panic!() };
        decided.signature = serde_json::from_value(decision["signature"].clone()).unwrap();
    });
    is_broken(forged, "did not count");
}
