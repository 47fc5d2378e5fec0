//! `drift`, `rebuild`, `import`, `migrate`, and root's ways back.

use std::fs;

use serde_json::json;

use super::{User, row, typed};
use crate::harness::{Binary, Database, OWNER, Ran, World};

fn operate(database: &Database, line: &str) -> Ran {
    typed(&Binary::new(), &format!("{line} {}", database.arguments().join(" ")))
}

#[test]
fn drift_names_an_edited_field_and_rebuild_mends_it() {
    let mut world = World::without_step_up();
    world.admin("sam");
    world.another_company();
    let live = operate(&world.database, &format!("drift --live --url {}", world.url)).exits(0);
    assert_eq!(live.stdout.matches("in the database or the running server").count(), 2);
    world.sql("UPDATE view_agents SET role = 'owner' WHERE id = '$sam'");
    assert_eq!(
        row(&operate(&world.database, "drift").exits(1), "view_agents"),
        world.expand("view_agents $sam role admin owner")
    );
    let report =
        operate(&world.database, &world.expand("drift --json --company-id $company")).exits(1).json();
    assert_eq!(
        (&report["verdict"], &report["companies"][0]["differences"][0]["field"]),
        (&json!("broken"), &json!("role"))
    );
    if !world.database.is_postgres() {
        operate(&world.database, "rebuild").exits(1).says("ledger.db");
    }
    world.stop();
    operate(&world.database, &format!("drift --live --url {}", world.url)).exits(3).says("no answer from");
    operate(&world.database, "rebuild --dry-run").exits(2);
    operate(&world.database, "rebuild").exits(0).says("rebuilt from");
    operate(&world.database, "drift").exits(0).says("no drift");
}

#[test]
fn a_damaged_log_is_broken_and_root_can_still_export_it() {
    let mut world = World::without_step_up();
    world.person("alex");
    world.crash();
    world.database.drop_guards();
    world.sql("UPDATE events SET body = (SELECT body FROM events WHERE seq = 1) WHERE seq = 2");
    operate(&world.database, "drift").exits(1).says("the log does not verify: event 2");
    operate(&world.database, "rebuild").exits(1).says("is left as it was");
    world.start();
    let operator = User::new(&world, OWNER);
    operator.does(&format!("export --out log --company-id $company --token {}", world.root_token));
    operator.types(&format!("audit log --key {}", world.verifier_key)).exits(1).says("broken at seq 2");
}

#[test]
fn an_export_that_lacks_events_says_so() {
    let mut world = World::without_step_up();
    world.person("alex");
    world.crash();
    world.database.drop_guards();
    world.sql("DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)");
    let left = world.sql("SELECT count(*) FROM events").remove(0).remove(0);
    world.start();
    let export = format!("export --out log --company-id $company --token {}", world.root_token);
    let ran = User::new(&world, OWNER).types(&export).exits(0);
    ran.says(&format!("Exported {left} events")).says(&format!("damaged: it has {left} of the"));
}

#[test]
fn a_wrong_path_or_company_never_passes_and_creates_nothing() {
    let binary = Binary::new();
    typed(&binary, "drift").exits(3);
    typed(&binary, "rebuild").exits(1);
    assert_eq!(fs::read_dir(binary.home()).unwrap().count(), 0);
    let world = World::without_step_up();
    operate(&world.database, &world.expand("drift --company-id $nobody")).exits(3).says("has no company");
}

#[test]
fn an_export_is_imported_under_its_own_master_key() {
    let world = World::without_step_up();
    world.model("scout").flagged("scout");
    let (export, target) = (world.export(), Database::new());
    let import = |key: &str| operate(&target, &format!("import {} --key {key}", export.path().display()));
    operate(&target, "migrate").exits(0).says("The schema is at version");
    import(&world.verifier_key).exits(1).says("needs the `secret.key`");
    fs::create_dir_all(target.data_dir()).unwrap();
    fs::copy(world.database.data_dir().join("secret.key"), target.data_dir().join("secret.key")).unwrap();
    assert_ne!(import(&world.another_company().verifier_key).says("Nothing was imported.").code, Some(0));
    import(&world.verifier_key).exits(0).says("Imported.");
    import(&world.verifier_key).exits(1).says("already has the company");

    let morgan = User::new(&world, OWNER);
    let server = morgan.binary.serve(&target, &[]);
    assert_eq!(morgan.does(&format!("log checkpoint --url {}", server.url)).stdout, world.checkpoint());
}

#[test]
fn root_resumes_a_log_and_resets_its_clock() {
    let world = World::without_step_up();
    world.model("scout");
    let morgan = User::logged_in(&world, OWNER);
    let as_root = format!("--url {} {} --confirm", world.url, world.database.arguments()[0]);
    morgan.does(&format!("log clock-reset {as_root}"));
    morgan
        .does(&format!("log resume --force --reason 'The disk was lost' {as_root}"))
        .says("goes on under the key");
    morgan.types("whoami").exits(1);

    let token = morgan.json(&format!("token recover --principal $morgan --reason Resumed {as_root}"));
    let token = token["token"].as_str().unwrap();
    morgan.types(&format!("login --token {token}")).exits(1).says("If its log was resumed");
    morgan.does(&format!("export --out log --token {token}"));
    morgan.does("audit log").says("gave up a history");
    let key = morgan.json("audit log")["resumes"][0]["verifier_key"].as_str().unwrap().to_owned();
    morgan.does(&format!("login --token {token} --key {key}"));
    assert_eq!(morgan.json("agent show scout")["suspended"], true);
}
