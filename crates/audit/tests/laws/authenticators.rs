//! Unconfirmed authenticators, and what else needs a code from version 2 on.

use govledger_audit::Law::{ActorHadAuthority, ReservedNeedsOwner, StepUpWasFresh as LAW};
use serde_json::json;

use crate::forge::*;

fn enrolment() -> Step {
    step("totp.enrol", "sam", json!({"nonce": digest("new"), "original_minter_id": "$morgan"}))
}

fn code(of: u64, confirms: bool) -> Step {
    step_up("sam", of).with(json!({"confirms": confirms}))
}

#[test]
fn an_enrolment_counts_once_a_code_confirms_it() {
    let minted = |locked| token("sam", Some("morgan")).named("second").with(json!({"locked": locked}));
    for log in [
        Log::acme_under(2).by("sam", enrolment()),
        Log::acme_under(1).by("sam", enrolment()).by("system", upgrade(2)),
    ] {
        log.by("sam", enrolment()).by("morgan", minted(false)).is_lawful();
        log.by("morgan", minted(true)).breaks(LAW, "no confirmed authenticator");
        log.by("sam", code(0, false)).breaks(LAW, "no authenticator that was confirmed");
        let confirmed = log.by("sam", code(0, true));
        confirmed.by("sam", code(30, false)).is_lawful();
        confirmed.by("sam", code(0, false)).breaks(LAW, "had been used");
        confirmed.by("sam", code(30, true)).breaks(LAW, "no authenticator to confirm");
        confirmed.by("morgan", minted(false)).breaks(LAW, "must step up first");
        confirmed.at(300).by("sam", enrolment()).breaks(LAW, "too long ago");
    }
    let at_once = enrolment().with(json!({"unconfirmed": null}));
    Log::acme_under(2).by("sam", at_once).breaks(ActorHadAuthority, "no such event");
}

#[test]
fn the_older_one_works_until_then_and_a_reset_removes_both() {
    for log in
        [Log::acme_under(2).stepped_up("sam"), Log::acme_under(1).stepped_up("sam").by("system", upgrade(2))]
    {
        let log = log.by("sam", enrolment());
        log.by("sam", code(30, false)).by("sam", code(0, true)).is_lawful();
        for confirms in [false, true] {
            log.by("morgan", bare("totp.reset", "sam"))
                .by("sam", code(30, confirms))
                .breaks(LAW, "no authenticator");
        }
    }
    let unchanged = || step("totp.reset", "sam", json!({"no_change": true}));
    Log::acme().by("morgan", unchanged()).is_lawful();
    Log::acme()
        .by("sam", enrolment())
        .by("morgan", unchanged())
        .breaks(ActorHadAuthority, "nothing was left");
}

#[test]
fn a_new_owner_keeps_no_unconfirmed_one_that_came_through_an_admin() {
    let log = (Log::acme_under(2).by("sam", token("alex", Some("sam")).named("kept"))).using(
        "alex",
        "kept",
        enrolment().named("alex").with(json!({"original_minter_id": "$sam"})),
    );
    let promotion = [
        bare("token.revoke", "kept").caused_by("promotion"),
        step("owner.add", "alex", json!({"old_rank": "member"})),
    ];
    log.by("morgan", bare("totp.reset", "alex").caused_by("promotion").into_iter().chain(promotion.clone()))
        .is_lawful();
    log.by("morgan", promotion).breaks(ReservedNeedsOwner, "keeps a credential");
}

#[test]
fn making_an_admin_needs_a_code() {
    let company = |version| {
        Log::acme_under(version).by("morgan", person("dana", "owner")).by("morgan", disabling("sam"))
    };
    for making in [
        person("kim", "admin"),
        update("alex", json!({"rank": "admin"})),
        update("sam", json!({"status": "active"})),
    ] {
        company(1).at(300).by("morgan", making.clone()).is_lawful();
        company(2).at(299).by("morgan", making.clone()).is_lawful();
        company(2).at(300).by("morgan", making).breaks(LAW, "too long ago");
    }
    for other in [
        update("dana", json!({"rank": "admin"})),
        update("hr", json!({"rank": "admin"})),
        person("kim", "member"),
    ] {
        company(2).at(300).by("morgan", other).is_lawful();
    }
}
