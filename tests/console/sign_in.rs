//! Signing in, and setting up an authenticator.

use std::fs;

use serde_json::json;
use totp_rs::Totp;

use super::{browser::Browser, refund, with_scout};
use crate::harness::{Binary, Served, World};

#[test]
#[ignore = "needs Chromium"]
fn the_demo_says_how_to_open_its_company_and_that_link_works_once() {
    let (world, user) = (World::new(), Binary::new());
    let folder = user.home().join("demo").display().to_string();
    let demo = user.run(&["demo", "--dir", &folder]).exits(0);
    demo.says(&format!("serve --data-dir {folder}/data")).says(&format!("GOVLEDGER_CONFIG_DIR={folder}"));
    let server = Served::spawn(user.command(&["serve", "--listen=127.0.0.1:0", "--data-dir", "demo/data"]));
    // The demo's login is for the usual port, which a test cannot count on.
    let profile = user.home().join("demo/default.json");
    let login = fs::read_to_string(&profile).unwrap();
    fs::write(&profile, login.replace("http://127.0.0.1:3847", &server.url)).unwrap();
    let morgan = Binary::new().env("GOVLEDGER_CONFIG_DIR", &folder);
    let link = morgan.run(&["console"]).exits(0).stdout;

    let browser = Browser::new(&world);
    browser.visit(link.trim()).shows("You have opened a sign-in link");
    assert_eq!(browser.run("return location.hash"), "");
    browser.press("Sign in").shows("Acme").shows("Scout asks to use send_email");
    assert_eq!(browser.run("return document.cookie"), "");
    browser.press("Sign out").visit(link.trim()).press("Sign in").shows("That link has been used");
}

#[test]
#[ignore = "needs Chromium"]
fn signing_in_leads_back_to_the_page_that_was_asked_for() {
    let world = World::new();
    world.model("scout").mint("morgan", "morgan", "second");
    let browser = Browser::new(&world);
    browser.open("/agents/$scout").lacks("Scout").fill("Your token", "gl_wrong").press("Sign in");
    browser.shows("That token does not work").sign_in("scout").shows("The console is for people");
    browser.sign_in("second").shows("Who answers for it");
    browser
        .open("/people/$morgan")
        .unfold("Revoke")
        .press("Revoke this token")
        .shows("You are signed out Done.");
    world.by("second").get("/me").is(401);
}

#[test]
#[ignore = "needs Chromium"]
fn an_authenticator_is_set_up_by_qr_code_and_then_guards_tokens_from_others() {
    let world = World::new();
    world.admin("sam");
    let browser = Browser::of(&world, "sam");
    browser.press("Your account").press("Set up an authenticator");
    let uri = browser.run("return document.querySelector('[name=otpauth_uri]').value");
    let phone = Totp::from_url(uri.as_str().unwrap()).unwrap();
    assert!(phone.account_name().starts_with("Sam at "), "{uri}");
    assert_eq!(browser.value("Or type this key into the app"), phone.secret().to_base32());
    assert_eq!(browser.run("return document.querySelector('[role=img] svg').clientWidth > 150"), true);
    let type_code = || {
        browser.fill("Code from your authenticator app", &phone.generate(world.now().seconds()).to_string())
    };

    browser.fill("Code from your authenticator app", "000000").press("Confirm").shows("The code was wrong");
    type_code().press("Confirm").shows("Set up").lacks("Scan this");
    world.by("sam").get("/me").has(json!({"totp_enrolled": true}));

    world.mint("morgan", "sam", "handed");
    world.pass_seconds(60);
    browser.switch_to("handed").shows("Someone else made this token for you").lacks("Needs attention");
    type_code().press("Confirm").shows("Needs attention");
}

#[test]
fn only_a_persons_token_gets_a_link() {
    let world = World::new();
    world.model("scout");
    let link = Binary::by(&world, "morgan").run(&["console", "--json"]).exits(0).json();
    assert!(
        link["url"]
            .as_str()
            .unwrap()
            .starts_with(&format!("{}/console/sign-in#", world.url.replace("127.0.0.1", "localhost")))
    );
    Binary::by(&world, "scout").run(&["console"]).exits(1).says("The console is for people");
    world.hand_token("root", &world.root_token);
    Binary::by(&world, "root").run(&["console"]).exits(1).says("not the root token");
}

#[test]
#[ignore = "needs Chromium"]
fn a_code_counts_only_for_the_sign_in_that_gave_it() {
    let world = World::new();
    with_scout(&world);
    for (amount, name) in [(1, "first"), (2, "second"), (3, "third")] {
        world.paused("scout", refund(amount), name);
    }
    world.pass_seconds(600);
    let (laptop, phone) = (Browser::of(&world, "morgan"), Browser::of(&world, "morgan"));
    laptop
        .open("/approvals/$first")
        .press("Approve")
        .enter_code("morgan")
        .enter()
        .shows("Approved by Morgan");
    laptop.open("/approvals/$second").press("Approve").shows("Approved by Morgan");

    phone.open("/approvals/$third").press("Approve").shows("Confirm that it is you");
    laptop.press("Sign out").sign_in_afresh("morgan").open("/approvals/$third");
    laptop.press("Approve").shows("Confirm that it is you");
    world.shows("/approvals/$third", json!({"status": "pending"}));
}
