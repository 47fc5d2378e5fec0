//! Every page, for each kind of person, at both widths.

use serde_json::json;

use super::{
    browser::{Browser, DESKTOP, PHONE},
    email, refund, with_scout,
};
use crate::harness::{Binary, Company, Database, Served, World, eventually, grant, race};

const PAGES: [(&str, &str); 25] = [
    ("", "Overview"),
    ("/approvals", "Approvals"),
    ("/approvals/$refund", "Request for approval"),
    ("/agents", "Agents"),
    ("/agents/$scout", "Scout"),
    ("/agents/new", "Add an agent"),
    ("/agents/new?kind=coding", "Add an agent"),
    ("/agents/$scout/setup", "Set up Scout"),
    ("/policy/try", "Try a call"),
    ("/agents/flags", "Lift flags"),
    ("/agents/handovers", "Handovers"),
    ("/people/$morgan/agents", "Reassign agents"),
    ("/access", "Access"),
    ("/access/grant", "Grant access"),
    ("/access/spaces/$support", "Support"),
    ("/access/channels/$general", "General"),
    ("/access/groups/$team", "Team"),
    ("/people", "People"),
    ("/people/$alex", "Alex"),
    ("/policy", "Policy"),
    ("/policy/rule", "Add a rule"),
    ("/receipts", "Receipts"),
    ("/settings", "Settings"),
    ("/account", "Your account"),
    ("/nowhere", "Not found"),
];

#[test]
#[ignore = "needs Chromium"]
fn every_page_is_sound_with_all_its_forms_unfolded() {
    let world = World::example();
    with_scout(
        world.group("team", &["alex"]).granted("team-grant", grant("group $team", "read", "instance")),
    );
    world.paused("scout", refund(100), "refund");
    let browser = Browser::of(&world, "morgan");
    for (page, title) in PAGES {
        browser
            .resize(DESKTOP)
            .open(page)
            .run("document.querySelectorAll('details').forEach((it) => it.open = true)");
        assert_eq!(
            browser.is_sound().resize(PHONE).is_sound().run("return document.querySelector('h1').innerText"),
            title
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_member_sees_only_what_the_api_shows_them() {
    let world = World::example();
    with_scout(&world);
    world.paused("scout", refund(100), "refund");
    let browser = Browser::of(&world, "alex");
    browser.lacks("Emergency stop").lacks("Scout").lacks("checkpoint");
    browser
        .open("/agents")
        .shows("Pilot")
        .lacks("Assistant")
        .open("/access")
        .shows("Support")
        .lacks("Research");
    for page in ["/approvals/$refund", "/agents/$assistant", "/access/spaces/$research"] {
        browser.open(page).shows("There is no such thing, or it is not yours to see");
    }
    browser.open("/receipts").lacks("Morgan");
}

#[test]
#[ignore = "needs Chromium"]
fn the_chart_counts_calls_in_their_own_stretch_and_no_other_event() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]).policy(json!([
        {"action": "tool:send_email", "class": "write"},
        {"action": "tool:search", "class": "read"},
    ]));
    let call = |tool: &str| world.by("scout").call(json!({"tool": tool}));
    call("search").is(201);
    world.pass_seconds(7_200);
    call("search").is(201);
    world.paused("scout", email("One"), "one").paused("scout", email("Two"), "two");
    world.by("scout").post("/spaces", json!({"name": "Mine"})).is(403);
    let browser = Browser::of(&world, "morgan");
    browser.press("Hour").shows("1 allowed 2 paused 0 refused");
    // So many that most are only counted.
    (0..150).for_each(|_| _ = call("wipe").is(403));
    world.pass_seconds(120);
    browser.comes_to_show("1 allowed 2 paused 150 refused");
    browser.press("Day").shows("2 allowed 2 paused 150 refused");
}

#[test]
#[ignore = "needs Chromium"]
fn among_many_agents_lists_have_pages_and_one_is_chosen_by_its_name() {
    let world = World::new();
    race(7, |racer| {
        for number in racer * 45..(racer + 1) * 45 {
            world
                .by_owner()
                .post("/agents", json!({"name": format!("Bot {number}"), "adapter_type": "http"}))
                .is(201);
        }
    });
    world.model("scout");
    let browser = Browser::of(&world, "morgan");
    let first_page = browser.shows("316 AI agents").open("/agents").text();
    assert_ne!(browser.press("Next page").shows("First page").text(), first_page);
    browser.open("/policy").unfold("Observe an agent").fill("Agent", "Scou").press("Observe it");
    browser.shows("Nobody has exactly this name").fill("Agent", "scout").press("Observe it");
    world.shows("/policies", json!({"observe_agent_ids": ["$scout"]}));
}

#[test]
#[ignore = "needs Chromium"]
fn the_overview_names_the_witness_once_it_has_signed() {
    let (database, user) = (Database::new(), Binary::new());
    let server = user.serve(&database, &[]);
    let mut company = Company::found(&server.url, &database.root_token(), json!({}), None);
    drop(server);
    let arguments =
        ["witness", "--listen=127.0.0.1:0", "--name=notary.example", "--log", &company.verifier_key];
    let witness = Served::spawn(user.command(&arguments));
    let key = witness.output().split("Witness key: ").nth(1).unwrap().lines().next().unwrap().to_owned();
    let server = user.serve(&database, &["--witness", &format!("{key}@{}", witness.url)]);
    company.url = server.url.clone();
    eventually("the witness has signed", || company.by_owner().get("/log/witnessed").status == 200);
    let browser = Browser::of(&company, "morgan");
    browser.shows("Witness notary.example Up to date");
    drop(witness);
    company.by_owner().post("/spaces", json!({"name": "Sales"})).is(201);
    browser.open("").shows("Witness notary.example 1 event behind");
}
