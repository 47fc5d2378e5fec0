//! A drill of `docs/guides/recovery-runbook.md` and the operator's guide: each of their commands as typed, twice in a row.

use std::fs;

use serde_json::json;

use self::{
    operator::{Operator, RUNBOOK, on_the_host},
    provider::Provider,
};
use super::rig::*;
use crate::harness::{Database, Ran, World};

mod credentials;
mod operator;
mod provider;

/// The sections on the database, and those on credentials.
fn parts() -> (&'static str, &'static str) {
    RUNBOOK.split_at(RUNBOOK.find("## A lost phone\n").unwrap())
}

fn token_in(ran: &Ran) -> &str {
    ran.stdout.split_whitespace().find(|word| word.starts_with("gl_")).unwrap()
}

struct Drill {
    world: World,
    operator: Operator,
    provider: Option<Provider>,
}

impl Drill {
    fn types_once(&self, heading: &str, words: &str) -> Ran {
        let mut shell = self.operator.shell(heading, words);
        shell.envs(self.provider.iter().map(|provider| ("OWNER_URL", provider.owner_url())));
        Ran::of(on_the_host(&mut shell, &self.world))
    }

    /// Twice, with this exit status each time. Returns the second.
    #[track_caller]
    fn types(&self, heading: &str, words: &str, status: i32) -> Ran {
        self.types_once(heading, words).exits(status);
        self.types_once(heading, words).exits(status)
    }

    /// A step that is needed once. The second time, it says this and leaves the log as it is.
    #[track_caller]
    fn takes_step(&self, heading: &str, words: &str, refusal: &str) {
        self.types_once(heading, words).exits(0);
        let heads = self.world.sql("SELECT origin, size FROM heads");
        self.types_once(heading, words).exits(1).says(refusal);
        assert_eq!(self.world.sql("SELECT origin, size FROM heads"), heads);
    }

    /// On PostgreSQL, points the stopped server at a new database.
    fn sets_up_a_database(&mut self) {
        if let Some(provider) = &mut self.provider {
            self.world.database.url = Some(provider.new_database());
            self.world.config.database_url.clone_from(&self.world.database.url);
        }
    }

    /// Stops the server, and restores the backup.
    fn restores(&mut self, status: i32) -> Ran {
        self.world.stop();
        self.sets_up_a_database();
        self.types("Restore", "restore", status).says("already")
    }

    fn mends_a_broken_log(&mut self) {
        self.types("Back up", "", 0);
        self.world.flagged("scout");
        self.types("Export and check", "", 0).says("no drift");

        let mut as_owner = Database::sqlite();
        as_owner.url = self.provider.as_ref().map(Provider::owner_url);
        let as_owner = if as_owner.is_postgres() { &as_owner } else { &self.world.database };
        as_owner.drop_guards();
        as_owner.sql("DELETE FROM events WHERE seq = 3");
        self.world.restart();
        self.types("A broken log", "", 1).says("broken at seq 3");
        let loss = "its 6 events do not extend the 7 that this server has anchored";
        self.restores(1).says(loss);
        self.types("Restore", "drift", 1).says(loss);
        assert!(RUNBOOK.contains(loss));

        self.sets_up_a_database();
        match &self.provider {
            Some(provider) => provider.migrates(),
            None => ["ledger.db", "ledger.db-wal", "ledger.db-shm"].iter().for_each(|name| {
                fs::remove_file(self.world.database.data_dir().join(name)).ok();
            }),
        }
        self.takes_step("Import", "", "already has the company");
        self.types("Restore", "drift", 0);
        self.world.sql("DELETE FROM view_agents");
        self.types("Drift", "", 0);
        self.world.start();
        self.world.shows("/agents/$scout/suspension", json!({"suspended": true}));
        is_sound(&self.world.database, &self.world);
    }

    fn resumes(&mut self) {
        self.restores(1);
        self.world.start();
        let world = &self.world;
        self.takes_step("Resume", "log resume", "nothing to resume");
        self.types("Resume", "replay", 0).says("gave up a history").says(&world.id("morgan")[28..]);
        world.hand_token("morgan", token_in(&self.types_once("Resume", "recover").exits(0)));
        self.types_once("Resume", "recover").exits(1).says("still has a live token");
        world.shows("/agents/$scout/suspension", json!({"suspended": true}));
        self.types("A clock that ran ahead", "", 0);
        assert_eq!(world.passes_audit().clock_resets.len(), 2);
    }

    /// Twice: with an export of the very last event, and with nothing to check the backup against.
    fn loses_the_disk(&mut self) {
        let folder = self.world.database.data_dir();
        self.types("Back up", "", 0);
        self.types_once("Export and check", "").exits(0);
        fs::copy(folder.join("secret.key"), self.operator.binary.home().join("secret.key")).unwrap();
        for (way_out, refusal) in [("log anchor", "nothing was changed"), ("log accept", "nothing to accept")]
        {
            self.world.stop();
            fs::remove_dir_all(&folder).unwrap();
            self.provider.iter_mut().for_each(Provider::loses_the_cluster);
            self.sets_up_a_database();
            self.types("A lost disk", "secret.key", 0);
            self.types("Restore", "restore", 3).says("unanchored");
            self.world.start();
            self.world.by_owner().get("/me").fails(503, "ledger_unanchored");
            self.takes_step("A lost disk", way_out, refusal);
            self.world.by_owner().get("/me").is(200);
            self.types_once("Restore", "drift").exits(0);
        }
        self.types_once("Back up", "").exits(0);
    }

    fn replaces_the_key(&mut self) {
        self.world.stop();
        self.types("A leaked master key", "rotate", 0).says("totp enrol");
        self.world.start();
        self.types("A leaked master key", "audit", 0).says("replaced the master key");
        self.world.by_owner().get("/me").is(200);
    }

    fn run(database: Database, provider: Option<Provider>) {
        let operator = Operator::of(parts().0, &database);
        let mut drill = Self { world: scene(database), operator, provider };
        drill.mends_a_broken_log();
        drill.resumes();
        drill.loses_the_disk();
        drill.replaces_the_key();
        drill.operator.has_typed_everything();
    }
}

#[test]
fn on_sqlite() {
    Drill::run(Database::sqlite(), None);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_without_a_superuser() {
    let (mut provider, mut database) = (Provider::new(), Database::sqlite());
    database.url = Some(provider.new_database());
    provider.migrates();
    Drill::run(database, Some(provider));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_operators_guide_leads_from_sqlite_to_postgresql() {
    let (mut provider, mut world) = (Provider::new(), scene(Database::sqlite()));
    let moves = |provider: &Provider, world: &World, words| {
        Ran::of(on_the_host(&mut provider.operator.shell("Moving from SQLite", words), world))
    };
    moves(&provider, &world, "export").exits(0);
    moves(&provider, &world, "export").exits(0);
    world.stop();
    world.database.url = Some(provider.new_database());
    world.config.database_url.clone_from(&world.database.url);
    provider.migrates();
    moves(&provider, &world, "import").exits(0);
    moves(&provider, &world, "import").exits(1).says("already has the company");
    world.start();
    read_file(world.by("scout")).is(201);
    is_sound(&world.database, &world);
    world.stop();

    provider.gives_rights_by_hand();
    provider.makes_commits_synchronous();
    provider.operator.has_typed_everything();
}
