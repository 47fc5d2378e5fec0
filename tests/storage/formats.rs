//! What an earlier version wrote still opens, audits and extends. See `tests/fixtures/README.md`.

mod history;
mod upgrade;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use govledger_ledger::{Config, ManualClock};
use govledger_model::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use totp_rs::Totp;

use crate::harness::{Binary, Company, Database, OWNER, Server, because, in_checkout};

/// The releases after the first, each with a fixture for each database. The last is this one.
const LATER: [&str; 1] = ["schema-4"];
const DUMP: &str = "dump.sql";

/// What the company's people and agents held, outside the database, when the fixture was made.
#[derive(Serialize, Deserialize)]
struct Held {
    #[serde(flatten)]
    people: People,
    last_key: String,
    otpauth_uri: String,
    /// The answer to [`history::keyed_task`].
    keyed_answer: Value,
    /// Of every event, in order: its receipt's id and hash.
    receipts: Vec<String>,
}

/// What it takes to act in a fixture's company.
#[derive(Serialize, Deserialize)]
struct People {
    /// The tests set their clock to this, so that nothing has expired.
    made_at: Timestamp,
    first_key: String,
    ids: BTreeMap<String, String>,
    tokens: BTreeMap<String, String>,
}

impl People {
    fn serve(&self, database: &Database) -> (Server, Company, ManualClock) {
        let clock = ManualClock::at(self.made_at);
        let server = Server::start(Config { clock: Arc::new(clock.clone()), ..database.config() });
        // A new company is founded beside the old one, whose names then replace its own.
        let mut company = Company::found(&server.url, &database.root_token(), json!({}), Some(clock.clone()));
        company.verifier_key.clone_from(&self.first_key);
        self.ids.iter().for_each(|(name, id)| company.name(name, id));
        self.tokens.iter().for_each(|(name, token)| company.hand_token(name, token));
        (server, company, clock)
    }
}

/// Imports an export into the database that this run of the tests is for.
fn import(export: &str, master_key: &str, people: &People) -> Database {
    let database = Database::new();
    fs::create_dir(database.data_dir()).unwrap();
    fs::copy(master_key, database.data_dir().join("secret.key")).unwrap();
    maintain(&database, &["import", export, "--key", &people.first_key]);
    database
}

pub(super) struct Fixture {
    folder: PathBuf,
    held: Held,
}

impl Fixture {
    fn folder_of(name: &str) -> PathBuf {
        in_checkout(&format!("tests/fixtures/{name}")).into()
    }

    fn named(name: &str) -> Self {
        let folder = Self::folder_of(name);
        let held = fs::read(folder.join("held.json")).expect("see tests/fixtures/README.md");
        Self { held: serde_json::from_slice(&held).unwrap(), folder }
    }

    /// That of the first release.
    pub(super) fn first() -> Self {
        Self::named("format-1")
    }

    /// One of each release, for the database that this run of the tests is for.
    fn all() -> impl Iterator<Item = Self> {
        let later = LATER.iter().map(|release| Self::named(&format!("{release}/{}", Database::kind())));
        [Self::first()].into_iter().chain(later)
    }

    fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    /// A copy of its data folder. An empty PostgreSQL database gets the released schema, and the same rows.
    pub(super) fn released(&self, database: Database) -> Database {
        copy(&self.folder.join("data"), &database.data_dir());
        if let Ok(dump) = fs::read_to_string(self.folder.join(DUMP)) {
            database.sql(&dump);
        } else if database.is_postgres() {
            let source = Database::sqlite();
            copy(&self.folder.join("data"), &source.data_dir());
            fs::remove_file(database.data_dir().join("ledger.db")).unwrap();
            copy_to_postgres(&source, &database);
        }
        database
    }

    /// The same on the database that this run of the tests is for, with the schema brought up to date.
    fn database(&self) -> Database {
        let database = self.released(Database::new());
        maintain(&database, &["migrate"]);
        database
    }

    pub(super) fn serve(&self, database: &Database) -> (Server, Company, ManualClock) {
        self.held.people.serve(database)
    }

    fn imported(&self) -> Database {
        import(&self.path("export"), &self.path("data/secret.key"), &self.held.people)
    }

    /// The export verifies from the first key, and contains what was signed in each epoch.
    #[track_caller]
    fn is_extended_by(&self, export: &str) {
        for earlier in ["first-epoch.proof", "last-epoch.proof", "export/checkpoint"] {
            let since = self.path(earlier);
            Binary::new()
                .run(&["audit", export, "--key", &self.held.people.first_key, "--since", &since])
                .exits(0);
        }
    }

    fn keeps_its_receipts(&self, company: &Company) {
        assert_eq!(receipts(company)[..self.held.receipts.len()], self.held.receipts);
        for (sequence, receipt) in (1..).zip(&self.held.receipts).step_by(17) {
            let path = format!("/receipts/{}", receipt.split_once(' ').unwrap().0);
            company.shows(
                &format!("{path}/verify"),
                json!({"verified": true, "evidence": {"sequence": sequence}}),
            );
            let proof = company.by_owner().get(&format!("{path}/proof")).is(200).text;
            let checked =
                govledger_audit::verify_proof(proof.as_bytes(), Some(&self.held.last_key.parse().unwrap()));
            assert_eq!(
                (checked.report.verdict, checked.sequence),
                (govledger_audit::Verdict::Verified, Some(sequence))
            );
        }
    }

    /// Each of these needs a key that is derived from the master key just as it was.
    fn honours_what_is_held(&self, company: &Company) {
        let code =
            Totp::from_url(&self.held.otpauth_uri).unwrap().generate(company.now().seconds()).to_string();
        company.by_owner().post("/me/step-up", json!({"code": code})).is(200);
        company.by("capability").post("/run-capabilities/authorize", json!({"tool": "read_file"})).is(201);
        company.by("clerk").call(json!({"tool": "read_file"})).is(201).has(json!({"run_id": "$session"}));
        company.by("clerk").call(history::payment("rent")).is(201).has(json!({"approval_id": "$approved"}));
        company.decide(OWNER, "pending", "approved").is(200);
        if self.held.people.ids.contains_key("signer") {
            company.approve_with(("signer", "phone-of-signer"), "to-sign").is(200);
        }
        company.by_owner().post("/agents", history::clerk()).is(200).has(json!({"id": "$clerk"}));
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn copy_to_postgres(source: &Database, target: &Database) {
    target.sql("CREATE TABLE schema_versions (version BIGINT PRIMARY KEY)");
    for migration in ["0001_log.sql", "0002_views.sql"] {
        target.sql(&fs::read_to_string(in_checkout(&format!("migrations/postgres/{migration}"))).unwrap());
    }
    for table in source.sql("SELECT name FROM sqlite_schema WHERE type = 'table'").concat() {
        let columns = source.sql(&format!("SELECT name FROM pragma_table_info('{table}')")).concat();
        let literal = |column: &String| {
            format!(
                "iif(typeof({column}) = 'blob', quote('\\x' || hex({column})), quote(CAST({column} AS TEXT)))"
            )
        };
        let rows = source
            .sql(&format!("SELECT {} FROM {table}", Vec::from_iter(columns.iter().map(literal)).join(", ")));
        let insert = |row: Vec<String>| {
            format!("INSERT INTO {table} ({}) VALUES ({});", columns.join(", "), row.join(", "))
        };
        target.sql(&rows.into_iter().map(insert).collect::<String>());
    }
}

#[track_caller]
fn maintain(database: &Database, arguments: &[&str]) {
    crate::harness::Ran::of(Binary::new().command(arguments).args(database.arguments())).exits(0);
}

fn receipts(company: &Company) -> Vec<String> {
    let receipts =
        company.by_root().get("/receipts?limit=1000").is(200).has(json!({"next_cursor": null})).items();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    receipts.iter().map(|receipt| text(&receipt["id"]) + " " + &text(&receipt["receipt_hash"])).collect()
}

#[test]
fn an_old_export_and_old_proofs_verify() {
    for fixture in Fixture::all() {
        let (auditor, export, held) = (Binary::new(), fixture.path("export"), &fixture.held);
        let report =
            auditor.run(&["audit", &export, "--key", &held.people.first_key, "--json"]).exits(0).json();
        assert_eq!(report["checked_count"], held.receipts.len(), "{report}");
        fixture.is_extended_by(&export);
        for (proof, key) in
            [("first-epoch.proof", &held.people.first_key), ("last-epoch.proof", &held.last_key)]
        {
            auditor.run(&["receipt", "verify", "--proof", &fixture.path(proof), "--key", key]).exits(0);
        }
        let (proof, first_key) = (fixture.path("last-epoch.proof"), &held.people.first_key);
        let verified = auditor.run(&["receipt", "verify", "--proof", &proof, "--key", first_key]);
        verified.exits(3).says("`govledger audit` of an export");
        auditor.run(&["audit", &export, "--key", first_key]).exits(0).says(&held.last_key);
    }
}

#[test]
fn an_old_database_has_no_drift_and_goes_on() {
    for fixture in Fixture::all() {
        let database = fixture.database();
        maintain(&database, &["drift"]);
        let (server, company, clock) = fixture.held.people.serve(&database);
        for file in ["events.jsonl", "texts.jsonl"] {
            let (now, then) = (company.export(), fixture.folder.join("export"));
            assert!(fs::read(now.path().join(file)).unwrap() == fs::read(then.join(file)).unwrap(), "{file}");
        }
        fixture.keeps_its_receipts(&company);
        history::keyed_task(&company).is(201).records(&[]).has(fixture.held.keyed_answer.clone());
        company.by("voided").get("/me").fails(401, "unauthenticated");
        company.by("scout").call(json!({"tool": "read_file"})).is_refused(423, "agent_suspended");
        fixture.honours_what_is_held(&company);
        company.by_owner().post("/agents/$scout/suspension/lift", because()).is(200);
        company.by("scout").call(json!({"tool": "read_file"})).is(201);

        clock.advance_seconds(366 * 86_400);
        company.awaits("token.expire", "$clerk-token");
        fixture.is_extended_by(company.export().path().to_str().unwrap());
        server.stop();
        maintain(&database, &["drift"]);
    }
}

#[test]
fn an_old_database_goes_on_under_a_new_master_key() {
    for fixture in Fixture::all() {
        let database = fixture.database();
        let clock = std::sync::Arc::new(ManualClock::at(fixture.held.people.made_at));
        let config = govledger_ledger::Config { clock, ..database.config() };
        crate::harness::block_on(govledger_ledger::rotate(&config, None, drop)).unwrap();
        let (server, company, _) = fixture.held.people.serve(&database);
        history::keyed_task(&company).fails(409, "idempotency_answer_void").records(&[]);
        company.by("clerk").call(history::payment("rent")).is(201).has(json!({"approval_id": "$approved"}));
        company
            .step_up(OWNER)
            .by_owner()
            .post("/agents", history::clerk())
            .is(200)
            .has(json!({"id": "$clerk"}));
        fixture.is_extended_by(company.export().path().to_str().unwrap());
        server.stop();
        maintain(&database, &["drift"]);
    }
}

#[test]
fn an_old_export_can_be_imported_and_goes_on() {
    for fixture in Fixture::all() {
        let database = fixture.imported();
        let (server, company, _) = fixture.held.people.serve(&database);
        fixture.keeps_its_receipts(&company);
        fixture.honours_what_is_held(&company);
        fixture.is_extended_by(company.export().path().to_str().unwrap());
        server.stop();
        maintain(&database, &["drift"]);
    }
}

#[test]
fn an_old_feed_is_served_whole_and_a_row_that_was_changed_before_the_upgrade_is_not() {
    for fixture in Fixture::all() {
        let (old, changed) = (fixture.database(), fixture.database());
        let (imported, feed) = (fixture.imported(), "/events?limit=1000");
        let items = |database: &Database| {
            let (_server, company, _) = fixture.held.people.serve(database);
            company.by_owner().get(feed).items()
        };
        let served = items(&old);
        assert!(served.len() > 20 && served == items(&imported));

        changed.sql("UPDATE view_feed SET type = 'agent.resumed' WHERE type = 'agent.suspended'");
        let (_server, company, _) = fixture.held.people.serve(&changed);
        company.by_owner().get(feed).fails(503, "view_drifted");
    }
}

#[test]
fn an_old_folder_keeps_its_root_token_and_a_new_folder_does_not_get_it() {
    let fixture = Fixture::first();
    let (database, token) =
        (fixture.database(), fs::read_to_string(fixture.path("data/root-token")).unwrap());
    Server::start(database.config()).stop();
    fs::remove_file(database.data_dir().join("root-token")).unwrap();
    Server::start(database.config()).stop();
    assert_eq!(database.root_token(), token.trim(), "it is known never to have been replaced");

    let restored = fixture.database();
    fs::remove_dir_all(restored.data_dir().join("anchors")).unwrap();
    fs::remove_file(restored.data_dir().join("root-token")).unwrap();
    let (_server, company, _) = fixture.held.people.serve(&restored);
    assert_ne!(restored.root_token(), token.trim());
    company.by_owner().get("/me").fails(503, "ledger_unanchored");
}
