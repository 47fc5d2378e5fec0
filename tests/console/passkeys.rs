//! Passkeys: invitations, signing in, step-up, signed decisions, vouching and revocation.

use std::fs;

use govledger_audit::EVENTS_FILE;
use govledger_client::{Http, Transport};
use govledger_model::{Action, Statement};
use reqwest::{Method, Request};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{
    browser::{Browser, PHONE},
    device::Device,
    email, refund, with_scout,
};
use crate::harness::{Binary, Database, Ran, World, because, block_on, eventually};

const ES256: i32 = -7;
const EDDSA: i32 = -8;
const RS256: i32 = -257;

fn invitation(world: &World, by: &str, name: &str) -> String {
    let token = world.by(by).send_bytes("POST", &format!("/agents/${name}/invitation"), Vec::new()).is(201);
    format!("{}/console/invitation#{}", world.url, token.string("token"))
}

/// The page of a link sends itself once.
fn open_invitation<'a>(browser: &'a Browser<'a>, link: &str) -> &'a Browser<'a> {
    browser.driver.post("/url", json!({"url": "about:blank"}));
    browser.driver.post("/url", json!({"url": link}));
    let is_open = "return document.readyState === 'complete' && !document.getElementById('invitation')";
    eventually("the invitation is open", || {
        browser.driver.run(is_open, json!([])).is_ok_and(|it| it == true)
    });
    browser.is_sound()
}

/// The algorithm of each signed approval and lift in the export, once PyPI's `webauthn` has checked it.
fn verified_by_python(world: &World) -> Value {
    let (export, auditor) = (world.export(), Binary::new());
    let mut script = auditor.python("tests/console/verify_assertions.py");
    Ran::of(script.arg(export.path().join(EVENTS_FILE)).arg(&world.url)).exits(0).json()
}

#[test]
#[ignore = "needs Chromium"]
fn a_person_is_invited_enrols_signs_in_and_approves_a_payment_with_one_touch() {
    let world = World::new().at_localhost();
    with_scout(&world);
    world.paused("scout", refund(12_500), "refund");
    let browser = Browser::of(&world, "morgan");
    let device = Device::of(browser.resize(PHONE));
    browser
        .open("/people")
        .unfold("Add a person")
        .fill("Name", "Kim")
        .choose("Role", "Admin")
        .press("Add them");
    let link = browser.shows("Morgan added Kim").value("The invitation link");
    browser.press("Sign out");

    open_invitation(&browser, &link).shows("as Kim").fill("Name for it", "Kim's phone");
    device.cancels_a_signature();
    browser.unfold("Make my passkey").comes_to_show("Press “Make my passkey” to go on");
    let made = device.passkeys()[0]["credentialId"].clone();
    browser.press("Make my passkey").shows("Needs attention").lacks("authenticator").lacks("Token expires");
    assert_eq!(device.passkeys()[0]["credentialId"], made);
    browser.press("Sign out");
    open_invitation(&browser, &link).shows("This link has been used");

    browser.open("/approvals/$refund").press("Sign in with a passkey").shows("Request for approval");
    world.pass_seconds(12 * 3_600);
    browser.fill("Reason", "As agreed").press("Approve").press("Sign in with a passkey");
    assert_eq!(browser.value("Reason"), "As agreed");
    let touches = device.touches();
    browser
        .press("Approve")
        .shows("Approved by Kim")
        .shows("Signed by Kim, with the passkey Kim's phone SHA256:");
    assert_eq!(device.touches(), touches + 1);
    browser.press("Receipt").shows("Signed by Kim, with the passkey");
    world.shows("/approvals/$refund", json!({"status": "approved"}));
    world.passes_audit();
    assert_eq!(verified_by_python(&world), json!([ES256]));
}

#[test]
#[ignore = "needs Chromium"]
fn a_passkey_steps_up_and_signs_lifts_and_a_flawed_form_costs_no_touch() {
    let world = World::new().at_localhost();
    with_scout(&world);
    world.person("alex").model("writer").paused("scout", email("Hello"), "email");
    let browser = Browser::new(&world);
    let device = Device::of(&browser);
    browser.open("/account").sign_in_afresh("morgan").unfold("Add a passkey").enter_code("morgan").enter();
    device.prefers(RS256);
    browser.unfold("Add a passkey").press("Make the passkey").shows("Works").shows("For your auditor");

    let touches = device.touches();
    browser.open("/approvals/$email").unfold("Approve calls like this").tick("Also with any other");
    browser.press("Approve").shows("Give a last day");
    assert_eq!(device.touches(), touches);
    browser
        .fill("Last day", &browser.day(3))
        .press("Approve")
        .shows("A standing approval")
        .shows("Signed by");

    world.flagged("scout").flagged("writer");
    browser
        .open("/agents/flags")
        .fill("Reason", "All is well")
        .press("Lift the ticked")
        .shows("1 more like it");
    world.by_owner().post("/suspensions", because()).is(201);
    browser.open("").unfold("End the stop").fill("Reason", "All is well").press("Let them work again");
    world.by_owner().get("/agents?suspended=true").lists(json!([]));
    assert_eq!(device.touches(), touches + 4);

    // Whoever cancels the prompt of a step-up, and has an app, may give a code instead.
    world.pass_seconds(600);
    device.confirms(false);
    browser.open("/people/$alex").unfold("Make them an owner").fill("Reason", "The board chose Alex");
    browser.press("Make owner").shows("Or leave the code empty");
    device.confirms(true);
    browser.press("Make owner");
    world.shows("/agents/$alex", json!({"role": "owner"})).passes_audit();
    assert_eq!(verified_by_python(&world), json!([RS256, RS256, RS256]));
}

#[test]
#[ignore = "needs Chromium"]
fn a_further_passkey_waits_for_a_vouch_and_a_revoked_one_signs_in_no_more() {
    let world = World::without_step_up().at_localhost();
    with_scout(&world);
    world.admin("sam").paused("scout", refund(100), "refund");
    let browser = Browser::new(&world);
    let device = Device::of(browser.resize(PHONE));
    open_invitation(&browser, &invitation(&world, "morgan", "sam")).fill("Name for it", "Phone");
    browser.press("Make my passkey").open("/account").unfold("Add a passkey").unfold("Make the passkey");
    browser.comes_to_show("This device has a passkey of yours already");

    let phone = device.swap(Vec::new());
    open_invitation(&browser, &invitation(&world, "morgan", "sam")).shows("You have a key already");
    device.prefers(EDDSA);
    browser.fill("Name for it", "Laptop").press("Make my passkey").shows("An owner of");
    browser
        .press("Go to the sign-in")
        .press("Sign in with a passkey")
        .shows("That passkey does not work here");
    let laptop = device.swap(phone);
    browser.open("").press("A further key was added in your name").shows("Does not work yet");
    browser.unfold("Confirm it").press("It is mine").shows("confirmed with an earlier key");

    let phone = device.swap(Vec::new());
    browser.switch_to("morgan").open("/account").unfold("Add a passkey").press("Make the passkey");
    browser.open("").press("A key of Sam waits for your vouch").unfold("Vouch for it");
    browser.press("The fingerprints match").shows("Morgan vouched for it");
    // The phone's is the second in the list.
    browser.unfold("Revoke the key").fill("Reason", "Not this one").unfold("Revoke the key");
    browser.press("Revoke this key").shows("Morgan revoked a key of Sam");
    world.by_owner().get("/keys?status=revoked").lists(json!([{"name": "Phone"}]));

    device.swap(phone);
    browser.press("Sign out").press("Sign in with a passkey").shows("That passkey does not work here");
    device.swap(laptop);
    device.answers_for("http://localhost:1");
    browser.press("Sign in with a passkey").shows("The passkey was used on another page");
    browser
        .press("Sign in with a passkey")
        .open("/approvals/$refund")
        .press("Approve")
        .shows("Approved by Sam");
    world.passes_audit();
    assert_eq!(verified_by_python(&world), json!([EDDSA]));
}

#[test]
#[ignore = "needs Chromium"]
fn an_owner_who_has_only_a_passkey_changes_a_setting_and_erases_a_person() {
    let world = World::new().at_localhost();
    world.by_owner().post("/agents", json!({"name": "Ana", "role": "owner"})).is(201).named("ana");
    let browser = Browser::new(&world);
    let _device = Device::of(browser.resize(PHONE));
    open_invitation(&browser, &invitation(&world, "morgan", "ana")).press("Make my passkey");
    world.pass_seconds(3_600);
    browser.press("Settings").unfold("Change").choose("A request lasts", "4 h").press("Save");
    world.shows("/settings", json!({"approval_ttl_seconds": 14_400, "step_up_required": true}));

    world.person("kim");
    world.pass_seconds(3_600);
    browser.open("/people/$kim").unfold("Erase their personal data").fill("Reason", "On request");
    browser.tick("I know that this cannot be undone").press("Erase it").lacks("Kim");
    world.passes_audit();
}

#[test]
#[ignore = "needs Chromium"]
fn no_standing_approval_is_offered_where_each_must_be_signed() {
    let world = World::without_step_up();
    with_scout(&world);
    let browser = Browser::of(&world, "morgan");
    for signed in [false, true] {
        let approvers = json!({"count": 1, "signed": signed});
        world.policy(
            json!([{"action": "tool:refund", "class": "write", "mode": "approval", "approvers": approvers}]),
        );
        world.paused("scout", refund(100), "refund");
        assert_eq!(browser.open("/approvals/$refund").text().contains("for a while"), !signed);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_person_is_asked_about_a_further_key_that_an_owner_added_and_vouched_for() {
    let world = World::without_step_up().at_localhost();
    world.has_key("morgan", "desk").admin("sam").has_key("sam", "laptop");
    let browser = Browser::new(&world);
    browser.open("").sign_in("sam").shows("An owner will ask for your key's fingerprint");
    world.has_key("sam", "morgans").vouch(("morgan", "desk"), ("sam", "morgans")).is(200);
    browser.open("").press("A further key was added in your name").shows("Does not work yet");
    browser.run("document.querySelectorAll('details').forEach((it) => it.open = true)");
    browser.shows("Morgan vouched for the key SHA256:").lacks("This is your only key");
}

#[test]
#[ignore = "needs Chromium"]
fn another_host_says_where_passkeys_work_and_a_rule_can_ask_for_a_signature() {
    let world = World::new();
    with_scout(&world);
    world.admin("sam").step_up("sam");
    let localhost = world.url.replace("127.0.0.1", "localhost");
    let browser = Browser::new(&world);
    let device = Device::of(&browser);
    browser.open("/policy").shows(&format!("Passkeys work only at {localhost}")).sign_in("morgan");
    browser.press("refund").unfold("Approvers").tick("Each approval must be signed").press("Save the rule");
    browser.press("refund").choose("How many must approve", "2").press("Save the rule");
    let policy = world.by_owner().get("/policies").is(200);
    let rule = policy["rules"].as_array().unwrap().iter().find(|it| it["action"] == "tool:refund").unwrap();
    assert_eq!(rule["approvers"], json!({"count": 2, "signed": true}), "{}", browser.text());
    world.paused("scout", refund(100), "refund");
    browser.open("/approvals/$refund").shows("must be signed, and you have no key");

    // Sam has an authenticator app, so the link alone is not enough.
    open_invitation(&browser, &invitation(&world, "morgan", "sam")).shows("Passkeys work only at");
    let link = browser.run("return document.querySelector('.notice a').href");
    open_invitation(&browser, link.as_str().unwrap()).press("Make my passkey");
    let touches = device.touches();
    browser
        .fill("Code from your authenticator app", "000000")
        .enter()
        .shows("The code was wrong")
        .enter_code("sam")
        .enter();
    assert_eq!(device.touches(), touches);
    assert_eq!(device.passkeys().len(), 1);

    // So does a token from someone else wait for the passkey.
    world.mint("morgan", "sam", "handed");
    browser.press("Sign out").sign_in_afresh("handed").shows("Someone else made this token for you");
    browser.press("Confirm").shows("Needs attention");
    browser.open("/approvals/$refund").switch_to("handed").open("/approvals/$refund");
    browser.press("Approve").shows("does not work at this address");
    browser.press(&localhost).press("Approve").shows("You have approved");
    world.passes_audit();
}

#[test]
#[ignore = "needs Chromium"]
fn a_person_with_only_an_ssh_key_is_told_the_command() {
    let (world, user) = (World::without_step_up(), Binary::new());
    with_scout(&world);
    world.paused("scout", refund(100), "refund");
    let keygen = |arguments: &[&str]| Ran::of(user.program("ssh-keygen").args(arguments)).exits(0).stdout;
    let read = |name| fs::read_to_string(user.home().join(name)).unwrap();
    keygen(&["-t", "ed25519", "-N", "", "-f", "key"]);
    let key = keygen(&["-lf", "key"]).split(' ').nth(1).unwrap().to_owned();
    let morgan = world.id("morgan").parse().unwrap();
    let statement =
        Statement::about_key(Action::KeyAdd, morgan, key.parse().unwrap()).by(morgan, &world.verifier_key);
    let statement = statement.once_until([1; 32].into(), world.in_seconds(600)).to_text().unwrap();
    fs::write(user.home().join("statement"), &*statement).unwrap();
    keygen(&["-Y", "sign", "-n", "govledger", "-f", "key", "statement"]);
    let signature = json!({"key": key, "statement": statement, "ssh": read("statement.sig")});
    let body =
        json!({"name": "Laptop", "public_key": {"ssh": read("key.pub").trim()}, "signature": signature});
    world.by_owner().post("/keys", body).is(201);

    let browser = Browser::of(&world, "morgan");
    browser.open("/account").shows("Laptop SSH key").shows(&key).open("/approvals/$refund");
    let command = world.expand("govledger approval approve $refund --sign-with");
    world.changes_nothing(|| browser.press("Approve")).shows(&command);
    browser.press("Reject").shows("Rejected by Morgan");
}

/// Where the sign-in page sends a browser that came by this host for its passkey, if not to itself.
async fn directions(server: &str, host: &str) -> Option<String> {
    let mut request = Request::new(Method::GET, format!("{server}/console/sign-in").parse().unwrap());
    request.headers_mut().insert("host", host.parse().unwrap());
    let page = Http::new(request.url()).unwrap().send(request).await.unwrap().text().await.unwrap();
    let named = page.split_once("Passkeys work only at ").map(|(_, rest)| rest.split("</p>").next().unwrap());
    assert_eq!(named.is_none(), page.contains("Sign in with a passkey"));
    let (is_link, named) =
        (named?.starts_with("<a "), named?.split_once('>').map_or(named?, |(_, text)| text));
    // A visitor from elsewhere gets no link to their own machine.
    assert_eq!(
        is_link,
        !named.contains("localhost") || host.starts_with("localhost") || host.starts_with("127.")
    );
    named.split(['<', ',']).next().map(str::to_owned)
}

#[test]
fn passkeys_work_at_the_base_url_if_it_can_have_them_and_else_at_localhost() {
    let world = World::new();
    for (base_url, host, elsewhere) in [
        (None, "localhost:9", None),
        (None, "127.0.0.1:9", Some("http://localhost:9")),
        (None, "localhost:8", Some("http://localhost:9")),
        (None, "ledger.example", Some("http://localhost:9")),
        (Some("https://Ledger.example:443/"), "ledger.example", None),
        (Some("https://ledger.example"), "ledger.example:9", Some("https://ledger.example")),
        (Some("http://[::1]:8"), "localhost:9", Some("http://localhost:8")),
        (Some("http://ledger.example:9"), "ledger.example:9", Some("http://localhost:9")),
        (Some("https://192.0.2.1:9"), "192.0.2.1:9", Some("http://localhost:9")),
    ] {
        let said = block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let server = format!("http://{}", listener.local_addr().unwrap());
            let console = govledger_console::router(world.ledger().clone(), base_url, 9);
            let serving = tokio::spawn(axum::serve(listener, console).into_future());
            let said = directions(&server, host).await;
            serving.abort();
            said
        });
        assert_eq!(said.as_deref(), elsewhere, "{base_url:?} {host}");
    }
    let (user, database) = (Binary::new(), Database::new());
    let server = user.serve(&database, &["--base-url", "https://ledger.example"]);
    assert_eq!(block_on(directions(&server.url, "localhost:9")).unwrap(), "https://ledger.example");
    let init = ["init", "--name=Acme", "--owner=Morgan", "--confirm", "--url", &server.url];
    user.run(&[&init[..], &["--token", &database.root_token()]].concat()).exits(0);
    user.run(&["console"]).exits(0).says("https://ledger.example/console/sign-in#");
}
