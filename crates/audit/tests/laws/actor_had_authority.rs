use govledger_audit::Law::ActorHadAuthority as LAW;
use serde_json::json;

use crate::forge::*;

#[test]
fn a_token_must_be_live_and_the_actors_own() {
    let (log, flag) = (Log::acme(), || flag("scout", "flag"));
    log.at(90 * DAY - 1).by("sam", flag()).is_lawful();
    log.at(90 * DAY).by("sam", flag()).breaks(LAW, "expired");
    log.using("sam", "alex-token", flag()).breaks(LAW, "another's");
    log.using("sam", "invented", flag()).breaks(LAW, "never issued");
    log.by("morgan", bare("token.revoke", "sam-token")).by("sam", flag()).breaks(LAW, "revoked");
    log.by("morgan", disabling("sam")).by("sam", flag()).breaks(LAW, "not an active principal");
}

#[test]
fn a_role_empowers_only_an_active_human() {
    let log = Log::acme().by("morgan", step("agent.update", "hr", json!({"rank": "admin"})));
    log.by("sam", flag("scout", "flag")).is_lawful();
    log.by("alex", flag("scout", "flag")).breaks(LAW, "lacked");
    log.by("hr", flag("scout", "flag")).breaks(LAW, "lacked");
    log.by("sam", policy(json!([]))).breaks(LAW, "lacked");
    log.by("sam", bare("token.revoke", "alex-token")).is_lawful();
    log.by("sam", bare("token.revoke", "morgan-token")).breaks(LAW, "lacked");
}

#[test]
fn root_and_the_system_do_only_what_is_theirs() {
    let log = Log::acme();
    log.by("root", [revocation("alex"), bare("agent.deprovision", "alex")]).is_lawful();
    log.by("root", bare("token.revoke", "sam-token")).breaks(LAW, "root has no authority");
    log.by("system", flag("scout", "flag")).breaks(LAW, "system has no authority");
    log.at(90 * DAY).by("system", bare("token.expire", "sam-token")).is_lawful();
    log.at(90 * DAY - 1).by("system", bare("token.expire", "sam-token")).breaks(LAW, "not due");
    log.by("morgan", step("log.clock_reset", "", json!({"previous_at": time(0)}))).breaks(LAW, "lacked");
}

#[test]
fn a_manager_grants_up_to_their_own_level_on_their_own_space() {
    let log = (Log::acme()
        .by("morgan", bare("space.create", "support"))
        .by("morgan", bare("space.create", "sales")))
    .by("morgan", grant("manage", "alex", "write", "support").with(json!({"capabilities": ["manage"]})))
    .stepped_up("alex");
    log.by("alex", grant("new", "robin", "write", "support")).is_lawful();
    log.by("alex", grant("new", "robin", "trigger", "support")).breaks(LAW, "lacked");
    log.by("alex", grant("new", "robin", "read", "sales")).breaks(LAW, "lacked");
    let revoked = log.by("morgan", bare("grant.revoke", "manage"));
    revoked.by("alex", grant("new", "robin", "read", "support")).breaks(LAW, "lacked");
}

#[test]
fn trigger_on_a_channel_dispatches_only_its_operator() {
    let log = (Log::acme().by("morgan", bare("space.create", "support")))
        .by("morgan", step("channel.create", "general", json!({"space_id": "$support"})))
        .by("morgan", operator("support", "pilot"))
        .by("morgan", grant("trigger", "alex", "trigger", "support"));
    let on_channel =
        |agent| dispatch(agent, "second").map(|step| step.with(json!({"channel_id": "$general"})));
    log.by("alex", on_channel("pilot")).is_lawful();
    log.by("alex", on_channel("scout")).breaks_at(log.size() + 1, LAW, "lacked");
    log.by("robin", on_channel("pilot")).breaks_at(log.size() + 1, LAW, "lacked");
}

#[test]
fn an_operator_is_an_agent_that_has_not_been_deleted() {
    let log = Log::acme().by("morgan", bare("space.create", "support"));
    log.by("morgan", operator("support", "pilot")).is_lawful();
    log.by("morgan", operator("support", "alex")).breaks(LAW, "is a person");
    log.by("morgan", [revocation("pilot"), bare("agent.delete", "pilot")])
        .by("morgan", operator("support", "pilot"))
        .breaks(LAW, "was deleted");
}

#[test]
fn a_cascade_reaches_no_further_than_its_deed() {
    let log = Log::acme();
    log.by("sam", disabling("alex")).is_lawful();
    log.by("sam", revocation("morgan")).breaks(LAW, "does not follow");
    let overreach = revocation("morgan").into_iter().chain(disabling("alex"));
    log.by("sam", overreach).breaks_at(log.size() + 1, LAW, "does not follow");
    log.by("alex", token("morgan", Some("alex")).named("stolen").caused_by("recovery"))
        .breaks(LAW, "does not follow");
    log.by("sam", step("agent.update", "alex", json!({"status": "disabled"}))).breaks(LAW, "keeps a token");
}

#[test]
fn a_token_is_no_stronger_than_the_one_that_minted_it() {
    let (log, own) = (Log::acme(), |holder| api_token(holder, "morgan").named("second"));
    log.by("scout", own("scout")).is_lawful();
    log.by("scout", own("scout").with(json!({"expires_at": time(91 * DAY)}))).breaks(LAW, "outlives");
    log.by("scout", own("scout").with(json!({"original_minter_id": "$scout"}))).breaks(LAW, "hides");
    log.by("morgan", own("alex")).breaks(LAW, "minted by that person");
    let log = log.by("alex", own("alex"));
    log.using("alex", "second", token("alex", Some("morgan")).named("third")).breaks(LAW, "stronger");
}

#[test]
fn nothing_is_replaced_by_making_it_anew() {
    let log = Log::acme();
    log.by("sam", person("dana", "member")).is_lawful();
    log.by("sam", person("morgan", "member")).breaks(LAW, "in use");
}

#[test]
fn a_call_needs_its_agents_open_run() {
    let log = Log::acme();
    log.by("scout", call()).is_lawful();
    log.by("pilot", call()).breaks(LAW, "lacked");
    log.by("scout", step("run.finish", "run", json!({"status": "success"})))
        .by("scout", call())
        .breaks(LAW, "not open");
}

#[test]
fn a_capability_calls_only_its_tools_and_settles_after_its_run() {
    let issued =
        json!({"run_id": "$run", "agent_id": "$scout", "scopes": ["tool:read_f*"], "expires_at": time(60)});
    let log = Log::acme().by("scout", step("capability.issue", "key", issued));
    let finished =
        log.using("scout", "key", call()).by("scout", step("run.finish", "run", json!({"status": "error"})));
    finished.using("scout", "key", settlement(0, 5)).is_lawful();
    log.at(60).using("scout", "key", call()).breaks(LAW, "expired");
    log.by("morgan", bare("token.revoke", "scout-token"))
        .using("scout", "key", call())
        .breaks(LAW, "had ended");
    log.using("scout", "key", call().with(json!({"action_type": "tool:read_mail"}))).breaks(LAW, "outside");
    log.using("scout", "key", bare("run.event", "run")).breaks(LAW, "outside");
}

#[test]
fn only_what_has_ended_is_revoked_without_a_change() {
    let member = |action| step(action, "team", json!({"user_id": "$alex"}));
    let log = (Log::acme().by("morgan", bare("space.create", "support")))
        .by("morgan", grant("reading", "alex", "read", "support"))
        .by("morgan", bare("group.create", "team"))
        .by("morgan", member("group.member.add"));
    for end in [
        bare("token.revoke", "sam-token"),
        bare("grant.revoke", "reading"),
        bare("delegation.revoke", "tools"),
        member("group.member.remove"),
    ] {
        let unchanged = end.clone().with(json!({"no_change": true}));
        log.by("morgan", end).by("morgan", unchanged.clone()).is_lawful();
        log.by("morgan", unchanged).breaks(LAW, "nothing was left to end");
    }
    let unchanged = || step("agent.deprovision", "alex", json!({"no_change": true}));
    log.by("morgan", disabling("alex")).by("morgan", unchanged()).is_lawful();
    log.by("morgan", [revocation("alex"), unchanged()]).breaks(LAW, "nothing was left to end");
}

#[test]
fn a_clock_reset_revives_a_capability_but_no_revoked_token() {
    let capability =
        |name, until| capability(name, "scout", "second").with(json!({"expires_at": time(until)}));
    let log = (Log::acme().by("morgan", dispatch("scout", "second")))
        .by("morgan", capability("old", 60))
        .at(100)
        .by("morgan", capability("new", 160))
        .by("morgan", bare("token.revoke", "scout-token"))
        .at(10)
        .by("root", step("log.clock_reset", "", json!({"previous_at": time(100)})));
    log.using("scout", "old", call().with(json!({"run_id": "$second"}))).is_lawful();
    log.by("scout", call()).breaks(LAW, "revoked");
    log.by("scout", call().with(json!({"run_id": "$second"}))).breaks(LAW, "revoked");
    log.using("scout", "old", call()).breaks(LAW, "outside the run capability");
}
