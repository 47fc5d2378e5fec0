//! One company on a server of its own.

use std::{ops::Deref, sync::Arc};

use govledger_ledger::{Clock, Config, Ledger, ManualClock, SystemClock};
use govledger_model::view::TABLES;
use govledger_store::Store;
use serde_json::{Value, json};

use super::{Company, Database, OWNER, Server};

/// A [`Company`], with the server, the clock and the database behind it.
pub(crate) struct World {
    company: Company,
    server: Option<Server>,
    /// It starts at the present, and stands still until it is moved.
    pub(crate) clock: ManualClock,
    /// What the next start uses.
    pub(crate) config: Config,
    pub(crate) database: Database,
}

impl World {
    /// A company with the default settings, whose owner has just stepped up.
    pub(crate) fn new() -> Self {
        let world = Self::on(Database::new(), json!({}));
        world.step_up(OWNER);
        world
    }

    /// A company in which nothing needs step-up.
    pub(crate) fn without_step_up() -> Self {
        Self::on(Database::new(), json!({"step_up_required": false}))
    }

    /// A company with these settings, whose owner has no TOTP yet.
    pub(crate) fn on(database: Database, settings: Value) -> Self {
        let clock = ManualClock::at(SystemClock.now());
        let config = Config { clock: Arc::new(clock.clone()), ..database.config() };
        let server = Server::start(config.clone());
        let company = Company::found(&server.url, &database.root_token(), settings, Some(clock.clone()));
        Self { company, server: Some(server), clock, config, database }
    }

    /// Reached by the name at which passkeys work.
    pub(crate) fn at_localhost(mut self) -> Self {
        self.company.url = self.url.replace("127.0.0.1", "localhost");
        self
    }

    /// A second company on the same server.
    pub(crate) fn another_company(&self) -> Company {
        Company::found(&self.url, &self.root_token, json!({}), Some(self.clock.clone()))
    }

    pub(crate) fn ledger(&self) -> &Ledger {
        &self.server.as_ref().expect("the server runs").ledger
    }

    pub(crate) fn pass_seconds(&self, seconds: u64) {
        self.clock.advance_seconds(seconds);
    }

    pub(crate) fn stop(&mut self) {
        self.server.take().expect("the server runs").stop();
    }

    /// Ends the server with no draining, anchor or snapshot.
    pub(crate) fn crash(&mut self) {
        self.server = None;
    }

    /// Starts the server again, on another port.
    pub(crate) fn start(&mut self) {
        self.start_with(|store| store);
    }

    /// Likewise, with a store that `wrap` may give faults.
    pub(crate) fn start_with(&mut self, wrap: impl FnOnce(Store) -> Store) {
        let server = Server::start_with(self.config.clone(), wrap).unwrap();
        self.company.url = server.url.clone();
        self.company.root_token = self.database.root_token();
        self.server = Some(server);
    }

    pub(crate) fn restart(&mut self) {
        self.stop();
        self.start();
    }

    /// Runs SQL, in which `'$name'` is an id.
    #[track_caller]
    pub(crate) fn sql(&self, sql: &str) -> Vec<Vec<String>> {
        self.database.sql(&self.expand(sql))
    }

    /// Checks that `attempt` leaves every row of every view as it is.
    #[track_caller]
    pub(crate) fn changes_nothing<T>(&self, attempt: impl FnOnce() -> T) -> T {
        let before = self.views();
        let outcome = attempt();
        assert_eq!(self.views(), before, "a view has changed");
        outcome
    }

    fn views(&self) -> Vec<Vec<String>> {
        let select = |table: &str| format!("SELECT '{table}', * FROM {table} ORDER BY company_id, id;");
        self.sql(&TABLES.iter().map(|table| select(table.name)).collect::<String>())
    }
}

impl Deref for World {
    type Target = Company;

    fn deref(&self) -> &Company {
        &self.company
    }
}
