//! The tokens and authenticators that end with another token, or with their minter's rights, from version 2 on.

use govledger_audit::Law::{ActorHadAuthority as LAW, ReservedNeedsOwner};
use serde_json::{Value, json};

use crate::forge::*;

/// `sam` has minted `of-scout` and `of-alex`, and `alex` has enrolled with that.
fn minted(version: u32) -> Log {
    let enrolment =
        step("totp.enrol", "alex", json!({"nonce": digest("nonce"), "original_minter_id": "$sam"}));
    (Log::acme_under(version).by("sam", api_token("scout", "sam").named("of-scout")))
        .by("sam", token("alex", Some("sam")).named("of-alex"))
        .using("alex", "of-alex", enrolment)
}

fn revoking(tokens: &[&str], cause: &str) -> Vec<Step> {
    tokens.iter().map(|token| bare("token.revoke", token).caused_by(cause)).collect()
}

fn reset(person: &str, cause: &str) -> Vec<Step> {
    vec![bare("totp.reset", person).caused_by(cause)]
}

#[test]
fn what_an_admin_minted_ends_however_they_leave() {
    let leaving = [
        update("sam", json!({"status": "disabled"})),
        bare("agent.delete", "sam"),
        bare("agent.deprovision", "sam"),
    ];
    for main in leaving.map(|main| vec![revocation("sam"), main]) {
        minted(1).by("morgan", main.clone()).is_lawful();
        for log in [minted(2), minted(1).by("system", upgrade(2))] {
            // No step-up is fresh by now, and these cascades need none.
            let with = |tokens, resets: Vec<Step>| {
                log.at(DAY).by("morgan", [revoking(tokens, "departure"), resets, main.clone()].concat())
            };
            with(&["of-scout", "of-alex"], reset("alex", "departure")).is_lawful();
            with(&["of-alex"], reset("alex", "departure")).breaks(LAW, "a token that they minted survives");
            with(&["of-scout", "of-alex"], vec![]).breaks(LAW, "an authenticator survives");
            with(&["scout-token"], vec![]).breaks_at(log.size() + 1, LAW, "does not follow");
            with(&[], reset("morgan", "departure")).breaks_at(log.size() + 1, LAW, "does not follow");
        }
    }
}

#[test]
fn only_another_owner_or_root_keeps_it() {
    let keeping = |name| [revocation(name), step("agent.deprovision", name, json!({"keep_minted": true}))];
    let log = minted(2);
    log.by("morgan", keeping("sam")).is_lawful();
    log.by("root", keeping("sam")).is_lawful();
    log.by("sam", keeping("sam")).breaks(LAW, "only another owner");
    log.by("sam", keeping("robin")).breaks(LAW, "only another owner");
    let both = step("agent.deprovision", "sam", json!({"keep_minted": true, "revoke_minted": true}));
    log.by("morgan", [revocation("sam"), both]).breaks(LAW, "both keeps and revokes");
    let regardless = revoking(&["of-alex"], "departure").into_iter().chain(keeping("sam"));
    log.by("morgan", regardless).breaks_at(log.size() + 1, LAW, "does not follow");
}

#[test]
fn what_an_owner_minted_ends_only_on_request() {
    let log = (Log::acme_under(2)
        .by("morgan", person("dana", "owner"))
        .by("morgan", token("dana", Some("morgan"))))
    .by("dana", token("sam", Some("dana")).named("direct"))
    .using("sam", "direct", api_token("scout", "sam").named("passed-on"));
    let leaving = |tokens, data: Value| {
        log.by(
            "morgan",
            [
                revoking(tokens, "departure"),
                vec![revocation("dana"), step("agent.deprovision", "dana", data)],
            ]
            .concat(),
        )
    };
    leaving(&[], json!({})).is_lawful();
    leaving(&["direct"], json!({})).breaks_at(log.size() + 1, LAW, "does not follow");
    leaving(&["direct", "passed-on"], json!({"revoke_minted": true})).is_lawful();
    leaving(&["direct"], json!({"revoke_minted": true})).breaks(LAW, "survives");
}

#[test]
fn the_request_reaches_through_another_owners_token_and_then_takes_an_owner() {
    let log = (Log::acme_under(2)
        .by("morgan", person("dana", "owner"))
        .by("morgan", token("dana", Some("morgan"))))
    .by("morgan", person("kim", "owner"))
    .by("dana", token("kim", Some("dana")).named("direct"))
    .using("kim", "direct", api_token("scout", "kim").named("laundered"))
    .by("morgan", update("dana", json!({"rank": "member"})));
    let main = vec![revocation("dana"), step("agent.deprovision", "dana", json!({"revoke_minted": true}))];
    let leaving = |name, tokens| log.by(name, [revoking(tokens, "departure"), main.clone()].concat());
    leaving("morgan", &["direct", "laundered"]).is_lawful();
    leaving("morgan", &["direct"]).breaks(LAW, "survives");
    leaving("sam", &["direct", "laundered"]).breaks_at(log.size() + 1, LAW, "only an owner or root");
}

#[test]
fn a_demotion_ends_what_they_minted_for_people() {
    let (log, demotion) = (minted(2), || vec![update("sam", json!({"rank": "member"}))]);
    let with = |tokens, resets| log.by("morgan", [revoking(tokens, "demotion"), resets, demotion()].concat());
    with(&["of-alex"], reset("alex", "demotion")).is_lawful();
    with(&[], reset("alex", "demotion")).breaks(LAW, "a token that they minted survives");
    with(&["of-alex"], vec![]).breaks(LAW, "an authenticator survives");
    with(&["of-scout"], vec![]).breaks_at(log.size() + 1, LAW, "does not follow");
    minted(1).by("morgan", demotion()).is_lawful();
}

/// `first` is a copy of `sam-token`, and `second` of `first`. `other` is no copy.
fn copied(version: u32) -> Log {
    let own = |name| token("sam", Some("morgan")).named(name);
    Log::acme_under(version)
        .by("sam", own("first"))
        .using("sam", "first", own("second"))
        .by("morgan", own("other"))
}

#[test]
fn copies_end_with_their_token_apart_from_the_one_that_asks() {
    let revoke = |copies| [revoking(copies, "revocation"), vec![bare("token.revoke", "sam-token")]].concat();
    let log = copied(2);
    log.by("morgan", revoke(&["first", "second"])).is_lawful();
    log.by("morgan", revoke(&["first"])).breaks(LAW, "a copy of the token survives");
    log.by("morgan", revoke(&["other"])).breaks_at(log.size() + 1, LAW, "does not follow");
    log.using("sam", "first", revoke(&["second"])).is_lawful();
    log.using("sam", "first", revoke(&["first", "second"])).breaks_at(log.size() + 1, LAW, "does not follow");
}

#[test]
fn so_they_do_through_tokens_that_had_ended() {
    let log = (copied(1)
        .by("morgan", bare("token.revoke", "first"))
        .by("morgan", bare("token.revoke", "sam-token")))
    .by("system", upgrade(2));
    let again = |copies| {
        [revoking(copies, "revocation"), vec![step("token.revoke", "sam-token", json!({"no_change": true}))]]
            .concat()
    };
    log.by("morgan", again(&["second"])).is_lawful();
    log.by("morgan", again(&[])).breaks(LAW, "a copy of the token survives");
    log.by("alex", again(&["second"])).breaks(LAW, "lacked");
}

#[test]
fn revoking_all_leaves_none() {
    let all =
        |holder, tokens| [revoking(tokens, "revocation"), vec![bare("token.revoke_all", holder)]].concat();
    let log = copied(2);
    log.by("sam", all("sam", &["sam-token", "first", "second", "other"])).is_lawful();
    log.by("sam", all("sam", &["first", "second", "other"])).breaks(LAW, "a token of theirs survives");
    log.by("sam", all("alex", &["alex-token"])).is_lawful();
    log.by("sam", all("alex", &["robin-token", "alex-token"])).breaks_at(
        log.size() + 1,
        LAW,
        "does not follow",
    );
    log.by("robin", all("alex", &["alex-token"])).breaks(LAW, "lacked");
    log.by("sam", all("morgan", &["morgan-token"])).breaks(LAW, "lacked");
}

#[test]
fn an_admin_who_names_themself_owner_stays_signed_in() {
    let vacant = |version| {
        let log = Log::acme_under(version).by("morgan", token("sam", Some("morgan")).named("other"));
        log.stepped_up("sam").by("root", morgan_leaves())
    };
    let succeeding = |cascades: Vec<Step>| {
        let named = [
            step("owner.add", "sam", json!({"old_rank": "admin"})),
            token("sam", Some("morgan")).named("new"),
        ];
        [cascades, named.map(|step| step.caused_by("succession")).to_vec()].concat()
    };
    let (log, only_other) = (vacant(2), || succeeding(revoking(&["other"], "promotion")));
    log.by("sam", only_other()).by("sam", erasure(&[])).is_lawful();
    log.by("sam", succeeding(vec![])).breaks_at(log.size() + 1, ReservedNeedsOwner, "keeps a credential");
    for signing_out in [revoking(&["sam-token"], "promotion"), reset("sam", "promotion")] {
        log.by("sam", succeeding(signing_out)).breaks_at(log.size() + 1, LAW, "does not follow");
    }
    vacant(1).by("sam", only_other()).breaks_at(log.size() + 2, ReservedNeedsOwner, "keeps a credential");
}
