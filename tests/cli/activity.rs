//! `activity`, and receipts from an export.

use std::{collections::BTreeSet, fs, process::Stdio};

use govledger_model::Action;
use serde_json::{Value, json};

use super::{User, row, typed};
use crate::{
    api::{activity::shop, conventions::catalogue},
    harness::{Binary, Company, Database, OWNER, Ran, TOKENS, World, because, eventually, in_checkout, with},
};

fn lines(ran: &Ran) -> Vec<Value> {
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A company that has sent every command.
fn after_every_command() -> World {
    let world = catalogue::furnished();
    catalogue::commands(&world).iter().for_each(|command| drop(command.succeeds()));
    let recover = with(because(), json!({"recover": {"principal_id": "$morgan"}}));
    world.hand_token(OWNER, &world.by_root().post(TOKENS, recover).is(201).string("token"));
    world
}

#[test]
fn a_table_of_calls_has_refusals_rules_and_approvers() {
    let world = shop();
    let morgan = User::new(&world, OWNER);
    morgan.does("export --out log");
    for source in ["", "--export log"] {
        let table = morgan.does(&format!("activity --agent scout --since 2020-01-01 {source}"));
        assert_eq!(row(&table, "SEQ"), "SEQ AT AGENT TOOL RESOURCE AMOUNT OUTCOME RULE APPROVER WHY");
        assert!(
            row(&table, "refused")
                .ends_with("Scout read_file secrets/key 0.07 USD refused no secrets policy_denied")
        );
        assert!(
            row(&table, "rejected")
                .ends_with("Scout refund order/7 90.00 USD rejected refunds Sam wrong account")
        );
        morgan
            .does(&format!("activity --approver sam --details {source}"))
            .says(r#"    arguments: {"to":"card"}"#);
        assert_eq!(lines(&morgan.does(&format!("activity --limit 2 --json {source}"))).len(), 2);
        morgan.does(&format!("activity --until 2020-01-01 {source}")).says("There are none.");
        morgan.types(&format!("activity --agent nobody {source}")).exits(1).says("`nobody`");
        morgan.types(&format!("activity --after 9999 {source}")).exits(1).says("has no event 9999");
        morgan.types(&format!("activity --since today --until yesterday {source}")).exits(2);
        let receipt = morgan.does(&format!("receipt show $refusal {source}"));
        for shown in ["text.resource secrets/key", "text.arguments.lines 20", "details.amount 7"] {
            assert_eq!(row(&receipt, shown.split(' ').next().unwrap()), shown);
        }
        morgan
            .does(&format!("receipt list --outcome rejected {source}"))
            .says("Sam rejected Scout's refund of 90.00 USD");
    }
    morgan.does("export --out redacted --redact");
    morgan.does("activity --export redacted --resource order/*").says("7 more calls may match");
    morgan.does("activity --export log --since 2999-01-01").says("The export ends at");
    world.by_owner().delete("/agents/$scout");
    morgan.does("activity --agent scout").says("order/7");
}

#[test]
fn a_server_and_its_export_say_the_same_of_every_command() {
    let world = after_every_command();
    let morgan = User::new(&world, OWNER);
    morgan.does("export --out log");
    let size = world.log_size();
    for question in [
        "activity --format jsonl",
        "activity --format ocsf",
        "activity --all --agent $scout --format csv",
        "receipt list --format jsonl",
        "receipt list --order desc --limit 7 --actor $morgan --family governance --json",
        &format!("receipt show {size} --json"),
        "receipt proof 1",
        &format!("receipt proof {size}"),
    ] {
        let (online, offline) =
            (morgan.does(question).stdout, morgan.does(&format!("{question} --export log")).stdout);
        assert!(!online.is_empty(), "{question}");
        assert_eq!(Vec::from_iter(online.lines()), Vec::from_iter(offline.lines()), "{question}");
    }
}

#[test]
fn an_old_export_has_a_sentence_and_a_proof_for_each_event() {
    let (export, auditor) = (in_checkout("tests/fixtures/format-1/export"), Binary::new());
    let events = lines(&typed(&auditor, &format!("activity --all --json --export {export}")).exits(0));
    let first = fs::read_to_string(format!("{export}/events.jsonl")).unwrap();
    assert_eq!(events.len(), first.lines().count());
    for event in &events {
        let sentence = event["sentence"].as_str().unwrap();
        assert!(
            sentence.split(' ').count() > 2 && !sentence.contains("{}") && !sentence.contains("  "),
            "{event}"
        );
    }
    let calls = events.iter().filter(|it| it["action"] == "tool.call" && it["outcome"] == "allowed");
    assert!(calls.clone().count() > 0 && calls.clone().any(|it| it["call"]["rules"][0]["name"].is_string()));

    // This export is long enough for its proofs to need inner nodes.
    let resumed = events.iter().rfind(|it| it["action"] == "log.resume").unwrap();
    for sequence in [1, 256, 257, events.len()] {
        let proof = typed(&auditor, &format!("receipt proof {sequence} --export {export}")).exits(0).stdout;
        let key = resumed["details"]["verifier_key"].as_str().unwrap();
        let verified = auditor.run_with_input(&["receipt", "verify", "--proof=-", "--key", key], &proof);
        verified.exits(0).says(&format!("verified: event {sequence} "));
    }
}

#[test]
#[ignore = "needs Python"]
fn every_action_and_outcome_is_valid_ocsf_of_the_newest_version() {
    let (commands, calls, auditor) = (after_every_command(), shop(), Binary::new());
    calls.by("scout").post("/actions/$paid/settle", json!({"outcome": "failed"})).is(200);
    calls.by("kim").post("/agents", json!({"name": "Mine"})).is(403);
    calls.by("kim").post("/groups", json!({"name": "Mine"})).is(403);
    calls
        .has_left("alex")
        .by_owner()
        .post("/erasures", json!({"principal_id": "$alex", "reason": "Asked"}))
        .is(201);
    calls.pass_seconds(4 * 86_400);
    calls.awaits("agent.custody_lapse", "$scout");
    let mut stream =
        [&commands, &calls].map(|it| User::new(it, OWNER).does("activity --format ocsf").stdout).concat();
    for fixture in ["format-1", "rules-1"] {
        let export = in_checkout(&format!("tests/fixtures/{fixture}/export"));
        stream += &typed(&auditor, &format!("activity --format ocsf --export {export}")).exits(0).stdout;
    }
    let codes = BTreeSet::from_iter(stream.lines().map(|line| {
        serde_json::from_str::<Value>(line).unwrap()["metadata"]["event_code"]
            .as_str()
            .unwrap()
            .parse::<Action>()
            .unwrap()
    }));
    let unseen = Vec::from_iter(Action::ALL.iter().filter(|action| !codes.contains(action)));
    assert_eq!(unseen, [&Action::LogRotate, &Action::LogUpgrade], "they are written like `log.clock_reset`");

    let validate = |stream: &str| {
        fs::write(auditor.home().join("stream"), stream).unwrap();
        Ran::of(auditor.python("tests/cli/ocsf.py").arg("stream"))
    };
    assert_eq!(validate(&stream).exits(0).stdout.trim(), stream.lines().count().to_string());
    validate(&stream.replacen(r#""severity_id":1"#, r#""severity_id":11"#, 1)).exits(1).says("severity_id");
}

#[test]
fn a_follower_misses_and_repeats_nothing_across_a_restart() {
    let (database, binary) = (Database::new(), Binary::new());
    let mut server = binary.serve(&database, &[]);
    let company =
        Company::found(&server.url, &database.root_token(), json!({"step_up_required": false}), None);
    let (morgan, after) = (Binary::by(&company, OWNER), company.log_size());
    let out = morgan.home().join("stream");
    let mut follow =
        morgan.command(&["activity", "--format=ocsf", "--follow", "--limit=4", &format!("--after={after}")]);
    let mut follower = follow.stdout(fs::File::create(&out).unwrap()).stderr(Stdio::null()).spawn().unwrap();
    let sequences = || {
        let stream = fs::read_to_string(&out).unwrap();
        Vec::from_iter(
            stream
                .lines()
                .filter_map(|it| serde_json::from_str::<Value>(it).ok()?["metadata"]["sequence"].as_u64()),
        )
    };
    company.model("scout");
    eventually("the first events are printed", || sequences().len() == 2);
    server.kill();
    let mut again = binary.command(&["serve", "--listen", server.url.trim_start_matches("http://")]);
    again.args(database.arguments());
    let _server = crate::harness::Served::spawn(again);
    company.model("writer");
    assert!(follower.wait().unwrap().success());
    assert_eq!(sequences(), Vec::from_iter(after + 1..=after + 4));
}

#[test]
fn a_spreadsheet_gets_a_byte_order_mark_and_no_formula() {
    let world = shop();
    world.by_owner().patch("/agents/$sam", json!({"name": "Zoë Müller"})).is(200);
    world.by("scout").call(json!({"tool": "read_file", "resource": "=1+1", "note": "a\u{1b}[2J\nb"})).is(201);
    let morgan = User::new(&world, OWNER);
    for command in ["activity", "receipt list"] {
        let csv = morgan.does(&format!("{command} --format csv")).says("Zoë Müller").stdout;
        assert!(
            csv.starts_with("\u{feff}\"sequence\",")
                && !csv.contains("\"=1+1\",\"")
                && !csv.contains('\u{1b}')
        );
    }
    morgan
        .does("activity --format csv")
        .says(r#""refund","order/7","90.00","USD","payment","rejected""#)
        .says("\"'=1+1\"");
    morgan.does("activity --details").says(r"own words: a\u001b[2J\nb");
}

#[test]
fn nothing_is_shown_of_an_export_that_is_changed_or_that_fails_its_key() {
    let world = shop();
    let morgan = User::new(&world, OWNER);
    morgan.does("export --out log");
    morgan.does(&format!("activity --export log --key {}", world.verifier_key)).says("verified");
    let other_key = world.another_company().verifier_key;
    assert_eq!(morgan.types(&format!("activity --export log --key {other_key}")).exits(3).stdout, "");
    let (events, texts) = (morgan.opens("log/events.jsonl"), morgan.opens("log/texts.jsonl"));
    let without_a_text =
        String::from_iter(texts.split_inclusive('\n').filter(|line| !line.contains("secrets/key")));
    for (events, texts) in [
        (events.replace("\"amount\":1250", "\"amount\":125"), texts.clone()),
        (events.clone(), texts.replace("order/8", "order/9")),
        (events.clone(), without_a_text),
    ] {
        morgan.saves("log/events.jsonl", events).saves("log/texts.jsonl", texts);
        for command in [
            "activity --export log",
            "receipt list --export log",
            "receipt proof 1 --export log",
            "replay log",
        ] {
            assert_eq!(morgan.types(command).exits(1).says("broken").stdout, "", "{command}");
        }
    }
    let from_windows = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    morgan.saves("log/events.jsonl", from_windows(&events)).saves("log/texts.jsonl", from_windows(&texts));
    assert_eq!(
        morgan.does("activity --all --json --export log").stdout,
        morgan.does("activity --all --json").stdout
    );
}

#[test]
fn a_payments_rows_add_up_to_its_corrected_cost_and_its_page_has_the_correction() {
    let world = shop();
    world.by("scout").post("/actions/$paid/settle", json!({"outcome": "succeeded"})).is(200);
    world.by_owner().post("/actions/$paid/correct", json!({"amount": 1_000, "reason": "A discount"})).is(200);
    let morgan = User::logged_in(&world, OWNER);
    let csv = morgan.does("activity --class payment --format csv").stdout;
    let charged = csv.lines().map(|line| line.rsplit('"').nth(1).unwrap()).filter(|cell| !cell.is_empty());
    assert_eq!(Vec::from_iter(charged), ["charged", "12.50", "-2.50"]);
    assert_eq!(lines(&morgan.does("activity --min-amount 9000 --json")).len(), 2);

    morgan.does("export --out log");
    for source in ["", "--export log"] {
        morgan.does(&format!("receipt proof $payment --html page.html {source}"));
        morgan
            .does("receipt verify --proof page.html")
            .says("succeeded")
            .says("from 12.50 USD to 10.00 USD: A discount");
    }
    morgan.does("report log");
    assert!(
        ["−2.50 USD", "those changes: <b>10.00 USD"]
            .iter()
            .all(|words| morgan.opens("report.html").contains(words))
    );
}
