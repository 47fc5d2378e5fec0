//! Ids that are given out twice, settings beyond their bounds, and rights that are given twice, in either version.

use govledger_audit::Law::ActorHadAuthority as LAW;
use serde_json::json;

use crate::forge::*;

#[test]
fn no_two_events_share_an_id() {
    let with_id = |name| Log::acme().by("sam", flag("scout", "flag").enveloped(json!({"id": id(name)})));
    with_id("fresh").is_lawful();
    for used in ["event 1", "event 9", "scout", "flag"] {
        with_id(used).breaks_even_redacted(LAW, "its own id is in use");
    }
}

#[test]
fn no_two_calls_share_an_id() {
    let log = Log::acme().by("scout", call());
    log.by("scout", call().named("next")).is_lawful();
    log.by("scout", call()).breaks(LAW, "in use");
    log.by("scout", settlement(0, 0)).by("scout", call()).breaks(LAW, "in use");
}

#[test]
fn an_id_stays_in_use_after_its_bearer_has_ended_and_for_every_kind() {
    let log = (Log::acme().by("morgan", bare("token.revoke", "alex-token")))
        .by("morgan", step("run.finish", "run", json!({"status": "success"})))
        .by("sam", flag("scout", "flag"))
        .by("morgan", lift("scout", "flag"));
    let forced = json!({"agent_id": "$scout", "from_owner_id": "$morgan", "to_owner_id": "$alex"});
    let making = |name: &str| {
        [
            token("alex", Some("morgan")).named(name),
            flag("pilot", name),
            bare("group.create", name),
            task("task.create", "pilot", "open").named(name),
            delegation(name, "pilot", &["tool:*"]),
            step("transfer.force_assign", name, forced.clone()),
        ]
    };
    making("fresh").into_iter().for_each(|event| _ = log.by("morgan", event).is_lawful());
    for event in ["alex-token", "run", "flag", "acme", "event 2"].into_iter().flat_map(making) {
        log.by("morgan", event).breaks(LAW, "in use");
    }
}

#[test]
fn each_setting_lies_within_its_bounds() {
    let log = Log::acme();
    for (name, least, most) in [
        ("step_up_max_age_seconds", 60, 3_600),
        ("reason_max_chars", 100, 4_000),
        ("transfer_window_seconds", 1, 315_360_000),
        ("approval_ttl_seconds", 1, 315_360_000),
        ("mismatch_alert_after_seconds", 1, 315_360_000),
        ("presence_timeout_seconds", 1, 315_360_000),
    ] {
        let set_to = |value: u64| log.by("morgan", settings(json!({name: value})));
        [least, most].into_iter().for_each(|value| _ = set_to(value).is_lawful());
        [least - 1, most + 1].into_iter().for_each(|value| set_to(value).breaks(LAW, "out of its bounds"));
    }
    let unchanged = |changes| log.by("morgan", settings(changes).with(json!({"no_change": true})));
    unchanged(json!({})).is_lawful();
    unchanged(json!({"approval_ttl_seconds": 5})).breaks(LAW, "other settings");
}

#[test]
fn a_company_is_founded_within_the_bounds() {
    let settings = govledger_model::Settings { step_up_max_age_seconds: 3_601, ..Default::default() };
    for version in [1, 2] {
        Log::founded_with(version, "acme", signer("acme", 1, 1), &settings).breaks_at(
            1,
            LAW,
            "out of its bounds",
        );
    }
}

#[test]
fn nobody_joins_a_group_or_the_owners_twice() {
    let joining =
        |group| step("group.member.add", group, json!({"user_id": "$alex", "expires_at": time(60)}));
    let log = Log::acme().by("morgan", bare("group.create", "team")).by("morgan", joining("team"));
    log.at(60).by("morgan", joining("team").with(json!({"expires_at": null}))).is_lawful();
    log.at(59).by("morgan", joining("team")).breaks(LAW, "in the group already");
    log.by("morgan", joining("invented")).breaks(LAW, "does not exist");

    let adding = |old_rank| step("owner.add", "alex", json!({"old_rank": old_rank}));
    log.by("morgan", adding("member"))
        .is_lawful()
        .by("morgan", adding("owner"))
        .breaks(LAW, "an owner already");
    log.by("morgan", adding("admin")).breaks(LAW, "misstates the rank");
    log.by("morgan", disabling("alex")).by("morgan", adding("member")).breaks(LAW, "only an active person");
}
