//! What shows only at a terminal: progress bars, questions, and the QR code.

use serde_json::json;

use super::User;
use crate::harness::{Binary, OWNER, Ran, World};

const NO_QUESTION: [&str; 2] = ["", ""];

/// Runs a command on a pseudo-terminal, with the answer to a question that it may ask.
fn at_a_terminal(binary: &Binary, line: &str, question_and_answer: [&str; 2]) -> Ran {
    let mut command = binary.python("tests/cli/terminal.py");
    Ran::of(command.args(question_and_answer).arg(Binary::PATH).args(line.split(' ')).env("TERM", "xterm"))
}

#[test]
#[ignore = "needs Python"]
fn long_work_shows_a_bar_at_a_terminal_and_nowhere_else() {
    let mut world = World::without_step_up();
    let storage = world.database.arguments().join(" ");
    let shows = |user: &User, line: &str, doing: &str| {
        at_a_terminal(&user.binary, line, NO_QUESTION).exits(0).says(doing).says(" events, ");
        assert_eq!(user.does(&line.replace("--out log", "--out again")).stderr, "", "{line}");
    };
    let morgan = User::logged_in(&world, OWNER);
    shows(&morgan, "export --out log", "Fetching events");
    shows(&morgan, "audit log", "Auditing");
    shows(&morgan, "replay log", "Replaying");
    shows(&morgan, &format!("drift {storage}"), "Replaying");
    world.stop();
    shows(&User::new(&world, OWNER), &format!("rebuild {storage}"), "Rebuilding");
}

#[test]
#[ignore = "needs Python"]
fn a_terminal_is_asked_for_the_code() {
    let world = World::new();
    world.pass_seconds(600);
    let (morgan, change) = (Binary::by(&world, OWNER), "settings set approval_ttl_seconds=600 --confirm");
    let answer = |code: &str| at_a_terminal(&morgan, change, ["Code from your authenticator", code]);
    answer("").exits(1).says("step_up_required");
    let code = world.code(OWNER);
    answer(&format!("{} {}", &code[..3], &code[3..])).exits(0);
    world.shows("/settings", json!({"approval_ttl_seconds": 600}));
}

#[test]
#[ignore = "needs Python"]
fn an_authenticator_is_enrolled_by_a_qr_code() {
    let world = World::without_step_up();
    world.person("alex");
    let ran = at_a_terminal(
        &Binary::by(&world, "alex"),
        "totp enrol --confirm",
        ["A code from it, or Enter for later", ""],
    );
    ran.exits(0).says("█▀▀▀▀▀█").says("totp step-up");
}

#[test]
#[ignore = "needs Python"]
fn a_token_that_is_typed_stays_off_the_screen() {
    let world = World::without_step_up();
    let (login, token) = (format!("login --url {}", world.url), world.token(OWNER));
    let ran = at_a_terminal(&Binary::new(), &login, ["Token", &token]).exits(0).says("Logged in");
    assert!(!ran.stdout.contains(&token));
}
