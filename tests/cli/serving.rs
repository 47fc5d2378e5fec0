//! `demo`, `serve` and `init`.

use std::{fs, net::TcpListener, os::unix::fs::PermissionsExt};

use totp_rs::Totp;

use super::{row, typed};
use crate::harness::{Binary, Database, Served, eventually};

#[test]
fn the_demo_tells_its_story_and_leaves_data_that_serves_and_audits() {
    let binary = Binary::new();
    let demo = typed(&binary, "demo --dir story").exits(0);
    let story = [
        "403 approval_required",
        "423 agent_suspended",
        "403 member_reserved_owner_required",
        "Alex accepts",
    ];
    let ending = [
        "409 i1_violation",
        "verifies offline",
        "broken at seq",
        "cannot verify (trust)",
        "view_agents.role",
        "serve --data-dir story/data",
    ];
    let places = story.iter().chain(&ending).map(|words| demo.stdout.find(words).expect(words));
    assert!(places.is_sorted(), "{}", demo.stdout);
    assert!(!binary.home().join(".config").exists(), "the user's own profiles are left alone");

    let morgan = binary.env("GOVLEDGER_CONFIG_DIR", "story");
    typed(&morgan, "audit story/export").exits(0);
    typed(&morgan, "audit story/tampered-export").exits(1);
    typed(&morgan, "audit story/forged-export").exits(0);
    let advised = demo.stdout.lines().find_map(|line| line.split_once("See for yourself: ")).unwrap().1;
    typed(&morgan, advised.strip_prefix(Binary::PATH).unwrap())
        .exits(3)
        .says("900000 minor units, in the name of Morgan");
    let token = typed(&morgan, "token print").exits(0).stdout;
    let server = Served::spawn(morgan.command(&["serve", "--data-dir=story/data", "--listen=127.0.0.1:0"]));
    let pending =
        typed(&morgan, &format!("approvals --status pending --url {} --token {token}", server.url)).exits(0);
    assert!(row(&pending, "pending").contains("Scout tool:send_email dana@example.com"));
    for line in ["agent flag Scout", "agent lift Scout"] {
        typed(&morgan, &format!("{line} --reason Trial --confirm --url {} --token {token}", server.url))
            .exits(0);
    }
    typed(&morgan, "demo --dir story").exits(1).says("is not empty");
}

#[test]
fn the_demo_needs_no_option() {
    let binary = Binary::new();
    let temporary = binary.home().to_str().unwrap().to_owned();
    binary
        .env("TMPDIR", &temporary)
        .run(&["demo"])
        .exits(0)
        .says(&format!("--data-dir {temporary}/govledger-demo-"));
}

#[test]
fn serve_on_an_empty_folder_prints_the_command_to_run_next() {
    let (binary, database) = (Binary::new(), Database::new());
    let mut server = binary.serve(&database, &["--log=debug"]);
    eventually("it says what to do next", || {
        server.output().contains(" init ") && server.output().ends_with('\n')
    });
    let output = server.output();
    let next = output.lines().find_map(|line| line.trim().strip_prefix(Binary::PATH)).unwrap();
    let init = typed(&binary, next).exits(0).says("You are logged in as Your Name").says("otpauth://");
    let next = init.stdout.lines().last().unwrap().trim().strip_prefix(Binary::PATH).unwrap();
    assert!(include_str!("../../README.md").contains(next), "it leads on as the README does: {next}");
    typed(&binary, next).exits(0).says("Created the model scout");
    assert_eq!(row(&typed(&binary, "whoami").exits(0), "role"), "role owner");
    for secret in
        [database.data_dir().join("secret.key"), binary.home().join(".config/govledger/default.json")]
    {
        assert_eq!(fs::metadata(secret).unwrap().permissions().mode() & 0o777, 0o600);
    }
    let token = typed(&binary, "token print").exits(0).stdout;
    assert_eq!(server.terminate(), Some(0));
    assert!(server.output().contains("correlation_id"));
    assert!(![token.trim(), &database.root_token()].iter().any(|secret| server.output().contains(secret)));

    let mut again = binary.serve(&database, &[]);
    assert_eq!(again.terminate(), Some(0));
    assert!(!again.output().contains("init"));
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let (binary, taken) = (Binary::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    typed(&binary, &format!("serve --listen {}", taken.local_addr().unwrap()))
        .exits(1)
        .says("cannot listen on");
    typed(&binary, "serve --listen 127.0.0.1:0 --dry-run").exits(2);
    assert_eq!(fs::read_dir(binary.home()).unwrap().count(), 0);

    let database = Database::sqlite();
    let mut first = binary.serve(&database, &[]);
    let serve = format!("serve --listen 127.0.0.1:0 {}", database.arguments()[0]);
    typed(&binary, &serve).exits(1).says("ledger.db");
    first.terminate();
    fs::write(database.data_dir().join("secret.key"), "11".repeat(32)).unwrap();
    typed(&binary, &serve).exits(1).says("another master key");
}

#[test]
fn init_enrols_an_authenticator_whose_code_steps_up() {
    let (binary, database) = (Binary::new(), Database::new());
    let server = binary.serve(&database, &[]);
    let init = format!("init --name Acme --owner Morgan --currency EUR --url {}", server.url);
    typed(&binary, &format!("{init} --confirm")).exits(1).says("this needs the root token");
    let init = format!("{init} --token {}", database.root_token());
    typed(&binary, &init).exits(2).says("--confirm");
    let company = typed(&binary, &format!("{init} --confirm --json")).exits(0).json();
    assert_eq!(typed(&binary, "log key").exits(0).stdout.trim(), company["verifier_key"]);

    let change = "settings set approval_ttl_seconds=600 --confirm";
    typed(&binary, change).exits(1).says("pass `--totp CODE`");
    typed(&binary, &format!("{change} --totp wrong")).exits(1).says("step_up_failed");
    let code = Totp::from_url(company["totp"]["otpauth_uri"].as_str().unwrap()).unwrap().generate_current();
    typed(&binary, &format!("{change} --totp {code}")).exits(0);
    let settings = typed(&binary, "settings show").exits(0);
    assert_eq!(
        [row(&settings, "approval_ttl"), row(&settings, "currency")],
        ["approval_ttl_seconds 600", "currency EUR"]
    );
    typed(&binary, "settings set colour=red --confirm").exits(2).says("unknown field `colour`");

    // The first owner's only token survives a second company.
    typed(&binary, &format!("{init} --confirm")).exits(0).says("is now `--profile");
    let first = typed(&binary, &format!("whoami --json --profile {}", company["owner_id"].as_str().unwrap()));
    assert_eq!(first.exits(0).json()["company_id"], company["id"]);
    let companies =
        typed(&binary, &format!("companies --json --url {} {}", server.url, database.arguments()[0]));
    assert_eq!(companies.exits(0).json()["items"].as_array().unwrap().len(), 2);
}
