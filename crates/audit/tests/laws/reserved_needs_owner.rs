use govledger_audit::Law::ReservedNeedsOwner as LAW;
use serde_json::json;

use crate::forge::*;

#[test]
fn an_admin_does_nothing_that_is_reserved() {
    let log = (Log::acme().by("sam", flag("scout", "flag")).by("morgan", person("dana", "owner")))
        .stepped_up("sam");
    let reserved = |minter| {
        [
            person("kim", "admin"),
            step("agent.update", "alex", json!({"rank": "admin"})),
            step("agent.update", "dana", json!({"rank": "member"})),
            step("agent.update", "dana", json!({"status": "disabled"})),
            bare("agent.update", "scout").setting(json!({"adapter_config": {}})),
            step("owner.add", "alex", json!({"old_rank": "member"})),
            bare("agent.delete", "dana"),
            bare("agent.deprovision", "dana"),
            delegation("more", "pilot", &["tool:*"]),
            token("dana", Some(minter)),
            lift("scout", "flag"),
        ]
    };
    for (by_owner, by_admin) in reserved("morgan").into_iter().zip(reserved("sam")) {
        log.by("morgan", by_owner).is_lawful();
        log.by("sam", by_admin).breaks(LAW, "reserved");
    }
}

#[test]
fn succession_names_one_owner_during_a_vacancy() {
    let log = Log::acme().stepped_up("sam");
    let successor =
        |name| [person(name, "owner"), token(name, Some("sam"))].map(|step| step.caused_by("succession"));
    log.by("sam", successor("dana")).breaks_at(log.size() + 1, LAW, "during a vacancy");

    let vacant = log.by("root", morgan_leaves());
    let filled = vacant.by("sam", successor("dana"));
    filled.is_lawful().by("sam", successor("kim")).breaks_at(filled.size() + 1, LAW, "during a vacancy");
    vacant.by("sam", person("kim", "admin").caused_by("succession")).breaks(LAW, "one owner");
    vacant.by("alex", person("dana", "owner").caused_by("succession")).breaks(LAW, "an admin's");
}

#[test]
fn root_recovers_an_owner_only_when_nobody_can_act_or_on_purpose() {
    let recovery = |revoke_existing| {
        let recovered = step("owner.recover", "dana", json!({"revoke_existing": revoke_existing}));
        [person("dana", "member").caused_by("recovery"), recovered, token("dana", None).caused_by("recovery")]
    };
    let log = Log::acme();
    log.by("root", recovery(true)).is_lawful();
    log.by("root", recovery(false)).breaks_at(log.size() + 1, LAW, "still had a live token");
}

#[test]
fn a_new_owner_keeps_no_token_that_an_admin_minted() {
    let log = Log::acme().by("sam", token("alex", Some("sam")).named("kept"));
    let promotion = step("owner.add", "alex", json!({"old_rank": "member"}));
    log.by("morgan", [bare("token.revoke", "kept").caused_by("promotion"), promotion.clone()]).is_lawful();
    log.by("morgan", promotion).breaks(LAW, "keeps a credential");
}

#[test]
fn the_last_owner_stays() {
    let (log, demotion) = (Log::acme(), || step("agent.update", "morgan", json!({"rank": "member"})));
    log.by("morgan", person("dana", "owner")).by("morgan", demotion()).is_lawful();
    log.by("morgan", demotion()).breaks(LAW, "last owner");
}
