use govledger_audit::Law::I1 as LAW;
use serde_json::json;

use crate::forge::*;

/// `pilot` is personal, and operates `research` with its channel `notes`. `alex` has `trigger` on `support`.
fn company() -> Log {
    let steps = [
        bare("space.create", "research"),
        bare("space.create", "support"),
        step("channel.create", "notes", json!({"space_id": "$research"})),
        step("channel.create", "general", json!({"space_id": "$support"})),
        bare("group.create", "team"),
        grant("of-team", "team", "trigger", "research").with(json!({"subject_kind": "group"})),
        grant("of-alex", "alex", "trigger", "support"),
        operator("research", "pilot"),
        billing("pilot", None, Some("morgan")),
    ];
    steps.into_iter().fold(Log::acme(), |log, step| log.by("morgan", step))
}

#[test]
fn each_way_to_a_second_triggerer_needs_the_switch_in_the_same_command() {
    let ways = [
        grant("new", "robin", "trigger", "notes").with(json!({"target_kind": "channel"})),
        grant("new", "robin", "trigger", "").with(json!({"target_kind": "instance", "target_id": null})),
        step("group.member.add", "team", json!({"user_id": "$robin"})),
        step("owner.add", "alex", json!({"old_rank": "member"})),
        step("channel.operator.set", "general", json!({"mode": "agent", "agent_id": "$pilot"})),
        operator("support", "pilot"),
    ];
    let log = company();
    for way in ways {
        log.by("morgan", [billing("pilot", Some("morgan"), None), way.clone()]).is_lawful();
        log.by("morgan", way).breaks(LAW, "afterwards");
    }
}

#[test]
fn it_binds_only_active_people_and_agents_and_so_binds_enabling_them() {
    for disabled in ["robin", "pilot"] {
        let log = company()
            .by("morgan", disabling(disabled))
            .by("morgan", grant("new", "robin", "trigger", "research"));
        log.is_lawful()
            .by("morgan", step("agent.update", disabled, json!({"status": "active"})))
            .breaks(LAW, "afterwards");
    }
}

#[test]
fn a_channel_with_another_operator_and_an_expired_grant_do_not_count() {
    let on_notes = grant("new", "robin", "trigger", "notes").with(json!({"target_kind": "channel"}));
    let log = company().by("morgan", step("channel.operator.set", "notes", json!({"mode": "none"})));
    let log = log.by("morgan", on_notes.with(json!({"expires_at": time(60)})));
    let inherit = || step("channel.operator.set", "notes", json!({"mode": "inherit"}));
    log.at(60).by("morgan", inherit()).is_lawful();
    log.at(59).by("morgan", inherit()).breaks(LAW, "afterwards");
}

#[test]
fn the_holder_is_an_owner_and_takes_no_agent_along() {
    let log = company();
    log.by("morgan", billing("scout", None, Some("alex"))).breaks(LAW, "not an owner");
    let release = billing("pilot", Some("morgan"), None).caused_by("departure");
    log.by("root", release.into_iter().chain(morgan_leaves())).is_lawful();
    log.by("root", morgan_leaves()).breaks(LAW, "only owner");
}

#[test]
fn only_its_holder_dispatches_a_personal_agent() {
    let (log, [task, run]) = (company(), dispatch("pilot", "second"));
    let command = [task, run.with(json!({"billing_mode": "personal", "credential_holder_id": "$morgan"}))];
    log.by("morgan", command.clone()).is_lawful();
    log.by("sam", command).breaks_at(log.size() + 1, LAW, "someone else");
}

/// `pilot` has a delegation, the token `borrowed` from an admin, and the session `session`.
fn with_session(log: Log) -> Log {
    let personal = json!({"billing_mode": "personal", "credential_holder_id": "$morgan"});
    (log.by("morgan", delegation("own", "pilot", &["tool:*"])))
        .by("sam", api_token("pilot", "sam").named("borrowed"))
        .by("morgan", dispatch("pilot", "older"))
        .by("morgan", billing("pilot", None, Some("morgan")))
        .by("pilot", [session("pilot", "session").with(personal.clone()), call_in("session").named("first")])
        .by("morgan", {
            let [task, run] = dispatch("pilot", "dispatched");
            [task, run.with(personal)]
        })
}

fn call_in(run: &str) -> Step {
    call().with(json!({"run_id": format!("${run}"), "delegation_chain": ["$own"]}))
}

#[test]
fn a_session_of_a_personal_agent_begins_with_its_holders_token() {
    let log = with_session(Log::acme());
    let opening =
        session("pilot", "new").with(json!({"billing_mode": "personal", "credential_holder_id": "$morgan"}));
    log.using("pilot", "borrowed", [opening, call_in("new")]).breaks_at(log.size() + 1, LAW, "did not mint");

    let log =
        log.by("morgan", policy(json!([{"action": "tool:pay", "class": "payment", "mode": "approval"}])));
    let paused =
        || super::approval_binds::request().with(json!({"run_id": null, "delegation_chain": ["$own"]}));
    log.by("pilot", paused()).is_lawful();
    log.using("pilot", "borrowed", paused()).breaks(LAW, "did not mint");
}

#[test]
fn from_version_2_on_each_later_call_uses_the_holders_credential_too() {
    let (old, log) = (with_session(Log::acme_under(1)), with_session(Log::acme()).only_twin());
    let in_new = |run| {
        call_in(run)
            .with(json!({"policy_rule": null, "rule_ids": [govledger_model::RuleId::of_position(1, 0)]}))
    };
    log.using("pilot", "borrowed", in_new("older")).is_lawful();
    for run in ["session", "dispatched"] {
        // Version 1 let any token call in a run that it named.
        old.using("pilot", "borrowed", call_in(run)).is_lawful();
        for log in [&log, &old.by("system", upgrade(2))] {
            log.by("pilot", in_new(run)).is_lawful();
            log.using("pilot", "borrowed", in_new(run)).breaks(LAW, "did not mint");
        }
        let issued_by = |issuer, token| {
            log.using(issuer, token, capability("key", "pilot", run)).using("pilot", "key", in_new(run))
        };
        issued_by("morgan", "morgan-token").is_lawful();
        issued_by("pilot", "pilot-token").is_lawful();
        issued_by("sam", "sam-token").breaks(LAW, "did not mint");
        issued_by("pilot", "borrowed").breaks(LAW, "did not mint");
        log.by("morgan", billing("pilot", Some("morgan"), None))
            .using("pilot", "borrowed", in_new(run))
            .is_lawful();
    }
}

#[test]
fn only_a_personal_agent_has_a_holder_and_a_deleted_one_no_billing() {
    let holder = |agent, old: Option<&str>| {
        billing(agent, old, Some("morgan"))
            .with(json!({"no_change": old.is_some()}))
            .doing("agent.credential_holder.set")
    };
    let log = company();
    log.by("morgan", holder("pilot", Some("morgan"))).is_lawful();
    log.by("morgan", holder("scout", None)).breaks(LAW, "only a personal agent");
    let switch = || billing("scout", None, Some("morgan"));
    log.by("morgan", switch().with(json!({"new_billing_mode": "organization"})))
        .breaks(LAW, "do not go with");
    log.by("morgan", [revocation("scout"), bare("agent.delete", "scout")])
        .by("morgan", switch())
        .breaks(LAW, "deleted");
}
