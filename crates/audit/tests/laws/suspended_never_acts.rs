use govledger_audit::Law::SuspendedNeverActs as LAW;
use serde_json::json;

use crate::forge::*;

#[test]
fn a_flagged_model_only_settles_and_sends_heartbeats() {
    let log = Log::acme().by("scout", call()).by("sam", flag("scout", "flag"));
    log.by("scout", settlement(0, 5))
        .by("scout", step("agent.heartbeat", "scout", json!({"reported_billing_mode": "organization"})))
        .by("scout", refusal("tool.call", "agent_suspended"))
        .by("morgan", lift("scout", "flag"))
        .by("scout", call().named("next"))
        .is_lawful();
    log.by("scout", call()).breaks(LAW, "actor was suspended");
    log.by("scout", bare("run.event", "run")).breaks(LAW, "actor was suspended");
}

#[test]
fn a_vacancy_suspends_every_model() {
    let log = Log::acme().by("root", morgan_leaves());
    log.by("hr", api_token("hr", "morgan").named("second")).is_lawful();
    log.by("scout", call()).breaks(LAW, "actor was suspended");
}

#[test]
fn a_suspended_agent_is_not_dispatched() {
    let log = Log::acme().by("sam", flag("scout", "flag"));
    log.by("morgan", dispatch("pilot", "second")).is_lawful();
    log.by("morgan", dispatch("scout", "second")).breaks_at(log.size() + 1, LAW, "agent was suspended");
}

#[test]
fn the_emergency_stop_leaves_no_model_out() {
    let stop = |models: &[&str]| {
        let flags =
            models.iter().map(|model| flag(model, &format!("{model}-flag")).caused_by("emergency_stop"));
        Log::acme().by("sam", flags.chain(step("agent.flag_all", "", json!({"flagged_count": models.len()}))))
    };
    stop(&["scout", "pilot"]).is_lawful();
    stop(&["scout"]).breaks(LAW, "without a flag");
}
