//! The old master key confirms no guess at what is recorded after a rotation, and what came before is still recognized.

use serde_json::{Value, json};
use uuid::Uuid;

use super::{key_of, rotated, scene};
use crate::harness::{Database, OWNER, World, with};

const PASSWORD: &str = "correct-horse-battery";

/// What the holder of a master key computes.
struct Guesser([u8; 32]);

impl Guesser {
    fn with_key_of(world: &World) -> Self {
        let master: govledger_log::Hash = key_of(&world.database).lines().next().unwrap().parse().unwrap();
        let company: Uuid = world.id("company").parse().unwrap();
        Self(blake3::derive_key("govledger v1 digests", &[&master.0[..], company.as_bytes()].concat()))
    }

    fn digest(&self, purpose: &str, subject: Uuid, value: &str) -> blake3::Hash {
        blake3::keyed_hash(
            &self.0,
            &[purpose.as_bytes(), &[0], subject.as_bytes(), value.as_bytes()].concat(),
        )
    }

    /// Whether the export confirms this person's name, their external id, the resource of a request and a password.
    fn confirms(&self, world: &World, word: &str) -> [bool; 4] {
        let export = world.export();
        let read = |file| std::fs::read_to_string(export.path().join(file)).unwrap();
        let (all, id) = (read("events.jsonl") + &read("texts.jsonl"), |name| world.id(name).parse().unwrap());
        let masks = self.digest("secret", id("scout"), "");
        [
            self.digest("name", id(word), &json!(word).to_string()),
            self.digest("external_id", Uuid::nil(), &json!(word).to_string()),
            self.digest("approval subject", Uuid::nil(), &json!([world.id("scout"), word]).to_string()),
            blake3::keyed_hash(masks.as_bytes(), format!("{PASSWORD}-{word}").as_bytes()),
        ]
        .map(|digest| all.contains(&digest.to_hex()[..16]))
    }
}

fn sign_in(word: &str) -> Value {
    json!({"tool": "sign_in", "resource": word, "arguments": {"password": format!("{PASSWORD}-{word}")}})
}

fn with_paused_sign_ins() -> World {
    let world = scene(Database::new());
    world.policy(json!([{"action": "tool:sign_in", "class": "write", "mode": "approval"}]));
    world
}

#[test]
fn only_the_key_of_its_time_confirms_a_guess() {
    let mut world = with_paused_sign_ins();
    let record = |world: &World, word: &str| {
        world.by_owner().post("/agents", json!({"name": word, "external_id": word})).is(201).named(word);
        world.paused("scout", sign_in(word), "request");
        Guesser::with_key_of(world)
    };
    let old = record(&world, "before");
    rotated(&mut world);
    let new = record(&world, "after");
    assert_eq!([old.confirms(&world, "before"), new.confirms(&world, "after")], [[true; 4]; 2]);
    assert_eq!(old.confirms(&world, "after"), [false; 4]);
}

#[test]
fn approvals_of_calls_with_secrets_hold_across_rotations_and_for_no_other_secret() {
    let mut world = with_paused_sign_ins();
    let remember = |world: &World, name: &str| {
        let terms = json!({"remember": {"expires_at": world.in_seconds(3_600)}});
        let decision = with(world.decision(name, "approved"), terms);
        world.by_owner().post(&format!("/approvals/${name}/decision"), decision).is(200);
    };
    for name in ["once", "rejected", "standing", "standing-later"] {
        world.paused("scout", sign_in(name), name);
    }
    world.decide(OWNER, "once", "approved").is(200);
    world.decide(OWNER, "rejected", "rejected").is(200);
    remember(&world, "standing");
    rotated(&mut world);
    remember(&world, "standing-later");
    rotated(&mut world);

    let scout = world.by("scout");
    scout.call(sign_in("rejected")).fails(403, "approval_rejected");
    for name in ["once", "standing", "standing-later"] {
        let guess = json!({"arguments": {"password": format!("{PASSWORD}-{name}").to_uppercase()}});
        scout.call(with(sign_in(name), guess)).has(json!({"code": "approval_required"}));
        scout.call(sign_in(name)).is(201).has(json!({"approval_id": format!("${name}")}));
    }
    scout.call(sign_in("once")).has(json!({"code": "approval_required"}));
    scout.call(sign_in("standing")).is(201);
    scout.call(sign_in("standing-later")).is(201);
    world.passes_audit();
}
