//! What keeps other sites out, and how long a sign-in lasts.

use axum::{Router, response::Html, routing::get};
use govledger_client::{Http, Transport};
use reqwest::{Method, Request, StatusCode, header::HeaderMap};
use serde_json::json;
use tokio::net::TcpListener;

use super::browser::Browser;
use crate::harness::{Binary, World, block_on, race};

const OWN: (&str, &str) = ("sec-fetch-site", "same-origin");
const STOP: &str = "action=stop&reason=Because";

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    text: String,
}

/// A GET, or with a form a POST.
fn send(world: &World, path: &str, headers: &[(&'static str, &str)], form: Option<&str>) -> Answer {
    let method = if form.is_some() { Method::POST } else { Method::GET };
    let mut request = Request::new(method, format!("{}/console{path}", world.url).parse().unwrap());
    for (name, value) in headers {
        request.headers_mut().insert(*name, value.parse().unwrap());
    }
    *request.body_mut() = form.map(|form| form.to_owned().into());
    block_on(async {
        let response = Http::new(request.url()).unwrap().send(request).await.unwrap();
        Answer {
            status: response.status(),
            headers: response.headers().clone(),
            text: response.text().await.unwrap(),
        }
    })
}

/// The cookie that a token or a link yields.
fn sign_in(world: &World, secret: &str) -> Option<String> {
    let answer = send(world, "/sign-in", &[OWN], Some(&format!("secret={secret}")));
    Some(answer.headers.get("set-cookie")?.to_str().unwrap().split(';').next()?.to_owned())
}

/// The key in the forms of this session, if it is signed in.
fn form_key(world: &World, cookie: &str) -> Option<String> {
    let page = send(world, "/account", &[("cookie", cookie)], None).text;
    Some(format!("form_key={}", page.split_once(r#"name="form_key" value=""#)?.1.split_once('"')?.0))
}

#[test]
#[ignore = "needs Chromium"]
fn a_post_from_another_site_is_refused_even_with_the_right_form_key() {
    let world = World::new();
    world.model("scout");
    let browser = Browser::of(&world, "morgan");
    let key = browser.run("return document.querySelector('[name=form_key]').value");
    let page = format!(
        "<!doctype html><form method=post action={}/console><input type=hidden name=form_key value={key}>\
         <input type=hidden name=reason value=Because><button name=action value=stop>Win a prize</button></form>",
        world.url
    );
    let port = block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        tokio::spawn(axum::serve(listener, Router::new().route("/", get(Html(page)))).into_future());
        port
    });
    // Another port of one host is the same site, so that post even carries the cookie.
    for host in ["localhost", "127.0.0.1"] {
        browser.visit(&format!("http://{host}:{port}/"));
        world.changes_nothing(|| browser.press("Win a prize")).shows("This form came from another site");
    }
}

#[test]
fn a_post_needs_both_the_consoles_origin_and_its_sessions_form_key() {
    let world = World::new();
    world.model("scout");
    let [cookie, other] = [(); 2].map(|()| sign_in(&world, &world.token("morgan")).unwrap());
    let [key, others_key] = [&cookie, &other].map(|cookie| form_key(&world, cookie).unwrap());
    let stop = |header, key: &str| {
        send(&world, "", &[("cookie", &cookie), header], Some(&format!("{STOP}&{key}"))).status
    };
    let foreign = [
        ("sec-fetch-site", "same-site"),
        ("origin", "http://example.com"),
        ("origin", "null"),
        ("accept", "*/*"),
    ];
    world.changes_nothing(|| {
        assert_eq!(foreign.map(|header| stop(header, &key)), [403; 4]);
        assert_eq!([stop(OWN, ""), stop(OWN, &others_key)], [403; 2]);
        send(&world, &format!("?{STOP}&{key}"), &[("cookie", &cookie), OWN], None);
    });
    let token = format!("secret={}", world.token("morgan"));
    assert_eq!(send(&world, "/sign-in", &[foreign[1]], Some(&token)).status, 403);
    assert_eq!(stop(("origin", &world.url), &key), 303);
    world.shows("/agents/$scout", json!({"suspended": true}));
}

#[test]
fn every_answer_has_a_strict_policy_and_the_cookie_is_guarded() {
    let world = World::new();
    let form = format!("secret={}&onward=//example.com/console", world.token("morgan"));
    let signed_in = send(&world, "/sign-in", &[OWN, ("origin", "https://ledger.example")], Some(&form));
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap();
    assert!(cookie.ends_with("; HttpOnly; SameSite=Lax; Secure") && !cookie.contains(&world.token("morgan")));
    assert_eq!(signed_in.headers["location"], "/console");
    for path in ["", "/sign-in", "/nowhere", "/assets/icon.svg"] {
        let headers = send(&world, path, &[("cookie", cookie)], None).headers;
        let policy = headers["content-security-policy"].to_str().unwrap();
        assert!(
            policy.starts_with("default-src 'none';") && policy.contains("frame-ancestors 'none'"),
            "{path}"
        );
        assert!(!policy.contains("unsafe") && headers["x-content-type-options"] == "nosniff", "{path}");
    }
}

#[test]
fn a_link_serves_once_and_for_five_minutes() {
    let world = World::new();
    let link = || Binary::by(&world, "morgan").run(&["console"]).exits(0).stdout.trim().to_owned();
    let (raced, timely, late) = (link(), link(), link());
    assert_eq!(race(8, |_| sign_in(&world, &raced)).into_iter().flatten().count(), 1);
    assert_eq!(form_key(&world, &format!("govledger_session={}", late.split_once('#').unwrap().1)), None);
    world.pass_seconds(299);
    assert!(sign_in(&world, &timely).is_some());
    world.pass_seconds(1);
    assert_eq!(sign_in(&world, &late), None);
}

#[test]
fn a_session_outlives_a_restart_and_ends_with_sign_out_its_person_or_its_time() {
    let mut world = World::new();
    world.person("alex");
    let [left, kept, alexs] =
        ["morgan", "morgan", "alex"].map(|name| sign_in(&world, &world.token(name)).unwrap());
    world.restart();
    let signed_in = || [&left, &kept, &alexs].map(|cookie| form_key(&world, cookie).is_some());
    assert_eq!(signed_in(), [true; 3]);
    send(&world, "/sign-out", &[("cookie", &left), OWN], form_key(&world, &left).as_deref());
    world.has_left("alex");
    assert_eq!(signed_in(), [false, true, false]);
    world.pass_seconds(12 * 3_600);
    assert_eq!(signed_in(), [false; 3]);
}

#[test]
fn whoever_writes_to_the_database_cannot_lengthen_a_session() {
    let world = World::new();
    let cookie = sign_in(&world, &world.token("morgan")).unwrap();
    world.sql("UPDATE passes SET expires_at = expires_at + 1");
    assert_eq!(form_key(&world, &cookie), None);
}

#[test]
fn a_form_that_is_sent_twice_takes_effect_once() {
    let world = World::new();
    let cookie = sign_in(&world, &world.token("morgan")).unwrap();
    let form =
        format!("action=add&name=Kim&once={}&{}", world.id("nobody"), form_key(&world, &cookie).unwrap());
    assert_eq!(
        [(); 2].map(|()| send(&world, "/people", &[("cookie", &cookie), OWN], Some(&form)).status),
        [303; 2]
    );
    world.by_owner().get("/agents?q=Kim").lists(json!([{"name": "Kim"}]));
}
