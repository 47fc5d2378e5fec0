//! No form is offered that must be refused.

use serde_json::json;

use super::{browser::Browser, refund, with_scout};
use crate::harness::{World, grant};

const SETTINGS: &str = "approval_ttl_seconds currency mismatch_alert_after_seconds presence_timeout_seconds \
                        reason_max_chars step_up_max_age_seconds step_up_required transfer_window_seconds";

/// The forms that each person is offered on each page, by their actions.
#[test]
#[ignore = "needs Chromium"]
fn each_role_is_offered_only_what_it_can_do() {
    let world = World::new().at_localhost();
    world.person("alex").model("pilot");
    with_scout(world.admin("kim").person("noor").delegate("noor", &["ledger.read"]).owner("lee"));
    world.group("team", &["alex"]).granted("wide", grant("group $team", "read", "instance"));
    world.paused("scout", refund(100), "refund").flagged("pilot");
    world
        .by_owner()
        .post("/work-packages/principal-tokens", json!({"principal_id": "$morgan", "kind": "api"}))
        .is(201)
        .named("program");
    let pages = [
        ("", ["stop", "stop", "", "stop"]),
        ("/approvals/$refund", ["decide", "decide", "", ""]),
        (
            "/agents/$scout",
            [
                "billing flag reassign revoke-delegation transfer",
                "flag reassign revoke-delegation",
                "",
                "flag reassign revoke-delegation transfer",
            ],
        ),
        ("/agents/flags", ["lift", "", "", "lift"]),
        ("/access", ["group revoke space", "", "", "group space"]),
        ("/access/groups/$team", ["add remove", "", "", ""]),
        (
            "/people/$lee",
            [
                "deprovision erase invite rename revoke-token role token",
                "rename",
                "",
                "deprovision rename revoke-token role",
            ],
        ),
        ("/settings", [SETTINGS, "", "", ""]),
        ("/account", ["add-passkey enrol", "add-passkey enrol", "add-passkey enrol", ""]),
    ];
    let browser = Browser::new(&world);
    let forms = "return [...new Set([...document.querySelectorAll('main [data-action]')].map((it) => it.dataset.action))].sort().join(' ')";
    for (index, person) in ["morgan", "kim", "noor", "program"].into_iter().enumerate() {
        browser.open("").sign_in(person);
        for (page, offered) in pages {
            assert_eq!(browser.open(page).run(forms), offered[index], "{person} on `{page}`");
        }
        browser.press("Sign out");
    }
}
