//! The emergency stop of version 2: it lasts, covers new models, and has an end.

use govledger_audit::Law::{ActorHadAuthority, FlagLiftsOnce, ReservedNeedsOwner, SuspendedNeverActs as LAW};
use serde_json::json;

use crate::forge::*;

fn repeat(model: &str) -> Step {
    flag(model, &format!("{model}-flag")).with(json!({"no_change": true}))
}

fn stop(new: &[&str], open: &[&str]) -> Vec<Step> {
    let flags =
        new.iter().map(|model| flag(model, &format!("{model}-flag"))).chain(open.iter().map(|it| repeat(it)));
    let main = step("agent.flag_all", "", json!({"flagged_count": new.len()}));
    flags.map(|flag| flag.caused_by("emergency_stop")).chain(main).collect()
}

fn end_of_stop(models: &[&str]) -> Vec<Step> {
    let lifts = models.iter().map(|model| lift(model, &format!("{model}-flag")).caused_by("stop_lifted"));
    lifts.chain(step("agent.lift_all", "", json!({"lifted_count": models.len()}))).collect()
}

fn stopped(version: u32) -> Log {
    Log::acme_under(version).by("sam", stop(&["scout", "pilot"], &[]))
}

fn born_flagged() -> Step {
    agent("new", "model").with(json!({"flag_id": "$new-flag"}))
}

#[test]
fn root_stops_and_flags_from_version_2_on() {
    for command in [stop(&["scout", "pilot"], &[]), vec![flag("scout", "flag")]] {
        Log::acme_under(2).by("root", command.clone()).is_lawful();
        Log::acme_under(1).by("root", command).breaks(ActorHadAuthority, "root has no authority");
    }
}

#[test]
fn a_stop_or_a_resumption_adds_its_reason_to_an_open_flag() {
    let flagged = |version| Log::acme_under(version).by("sam", flag("scout", "scout-flag"));
    flagged(1).by("sam", stop(&["pilot"], &[])).is_lawful();
    flagged(2).by("sam", stop(&["pilot"], &["scout"])).is_lawful();
    flagged(2).by("sam", stop(&["pilot"], &[])).breaks(LAW, "adds no reason");
    let mut miscounted = stop(&["pilot"], &["scout"]);
    miscounted[2] = step("agent.flag_all", "", json!({"flagged_count": 2}));
    flagged(2).by("sam", miscounted).breaks(LAW, "misstates how many");

    let (old, new) = (signer("acme", 1, 1), signer("acme", 2, 2));
    let resuming = |reason: Option<Step>| {
        let mut log = flagged(2).by("root", reason.into_iter().chain(resumption(&old, &new).split_off(1)));
        log.signer = new.clone();
        log
    };
    resuming(Some(repeat("scout").caused_by("resumption"))).is_lawful();
    resuming(None).breaks(LAW, "adds no reason");
}

#[test]
fn a_model_is_flagged_from_birth_exactly_during_a_stop() {
    for log in [
        stopped(2),
        stopped(2).by("morgan", lift("scout", "scout-flag")),
        stopped(1).by("system", upgrade(2)),
    ] {
        let born = log.by("sam", born_flagged()).by("morgan", api_token("new", "morgan"));
        born.by("sam", agent("mailer", "service")).is_lawful();
        born.by("new", api_token("new", "morgan").named("copy")).breaks(LAW, "actor was suspended");
        log.by("sam", agent("new", "model")).breaks(LAW, "has no flag");
        log.by("sam", born_flagged().with(json!({"kind": "service"}))).breaks(FlagLiftsOnce, "only a model");
    }
    stopped(1).by("sam", agent("new", "model")).is_lawful();
    for log in [
        Log::acme_under(2),
        stopped(2).by("morgan", end_of_stop(&["scout", "pilot"])),
        stopped(1).by("morgan", lift("scout", "scout-flag")).by("system", upgrade(2)),
        stopped(1).by("sam", agent("running", "model")).by("system", upgrade(2)),
    ] {
        log.by("sam", agent("new", "model")).is_lawful();
        log.by("sam", born_flagged()).breaks(LAW, "no stop was open");
    }
}

#[test]
fn its_end_lifts_exactly_the_flags_that_have_no_other_reason() {
    for log in [
        stopped(2).by("sam", repeat("scout")),
        stopped(1).by("sam", repeat("scout")).by("system", upgrade(2)),
        Log::acme_under(2).by("sam", flag("scout", "scout-flag")).by("sam", stop(&["pilot"], &["scout"])),
    ] {
        let log = log.by("sam", born_flagged());
        log.by("morgan", end_of_stop(&["pilot", "new"])).is_lawful();
        log.by("morgan", end_of_stop(&["pilot"])).breaks(FlagLiftsOnce, "leaves a flag");
        log.by("morgan", end_of_stop(&["scout", "pilot", "new"])).breaks_at(
            log.size() + 1,
            FlagLiftsOnce,
            "not the stop's",
        );
        log.by("sam", repeat("new")).by("morgan", end_of_stop(&["pilot"])).is_lawful();
    }
}

#[test]
fn only_an_owner_ends_a_stop_and_only_one_that_is_open() {
    let log = stopped(2).by("morgan", lift("scout", "scout-flag")).by("morgan", lift("pilot", "pilot-flag"));
    log.by("morgan", end_of_stop(&[]))
        .is_lawful()
        .by("morgan", end_of_stop(&[]))
        .breaks(FlagLiftsOnce, "no stop to end");
    log.by("sam", end_of_stop(&[])).breaks(ReservedNeedsOwner, "reserved");
    log.by("morgan", step("agent.lift_all", "", json!({"lifted_count": 2})))
        .breaks(FlagLiftsOnce, "misstates");
    stopped(2)
        .by("morgan", lift("scout", "scout-flag").caused_by("stop_lifted"))
        .breaks(ActorHadAuthority, "does not follow");
    let half_lifted = stopped(1).by("morgan", lift("scout", "scout-flag")).by("system", upgrade(2));
    half_lifted.by("morgan", end_of_stop(&["pilot"])).is_lawful();
}

#[test]
fn the_system_carries_out_a_large_stop_and_its_end_before_anything_else_and_nothing_more() {
    let large_stop =
        |count| step("agent.flag_all", "", json!({"flagged_count": count, "flags_follow": true}));
    let large_end = |count| step("agent.lift_all", "", json!({"lifted_count": count, "lifts_follow": true}));
    let owed_flag = |model: &str| flag(model, &format!("{model}-flag")).caused_by("emergency_stop");
    let owed_lift = |model: &str| lift(model, &format!("{model}-flag")).caused_by("stop_lifted");

    Log::acme_under(1).by("sam", large_stop(2)).breaks(ActorHadAuthority, "no such event");
    Log::acme_under(2).by("sam", large_stop(1)).breaks(LAW, "misstates how many");
    Log::acme_under(2).by("system", owed_flag("scout")).breaks(ActorHadAuthority, "not due");
    let half = Log::acme_under(2).by("sam", large_stop(2)).by("system", owed_flag("scout"));
    half.by("sam", agent("mailer", "service")).breaks(LAW, "has reached every model");
    half.by("system", repeat("scout").caused_by("emergency_stop")).breaks(ActorHadAuthority, "not due");

    let whole = half.by("system", owed_flag("pilot")).by("sam", repeat("scout"));
    whole.by("system", owed_lift("pilot")).breaks(ReservedNeedsOwner, "reserved");
    whole.by("sam", large_end(1)).breaks(ReservedNeedsOwner, "reserved");
    whole.by("morgan", large_end(2)).breaks(FlagLiftsOnce, "misstates");
    let ending = whole.by("morgan", large_end(1));
    ending.by("sam", agent("mailer", "service")).breaks(LAW, "has reached every model");
    ending.by("system", owed_lift("scout")).breaks(ReservedNeedsOwner, "reserved");
    ending.by("system", owed_lift("pilot")).by("sam", agent("new", "model")).is_lawful();
}
