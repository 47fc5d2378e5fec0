//! A PostgreSQL server of a test's own, which it may therefore crash.

use std::{
    env, fs,
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;
use uuid::Uuid;

use super::Relay;
use crate::harness::{Database, Ran};

/// PostgreSQL refuses to run as root, so root runs it as this user.
const NOBODY: u32 = 65_534;

/// It is stopped and removed when this is dropped.
pub(crate) struct Cluster {
    /// Its address for clients, which outlasts a restart.
    pub(crate) front: Relay,
    /// Where it listens at present.
    pub(crate) port: u16,
    password: String,
    user: Option<u32>,
    folder: TempDir,
}

impl Cluster {
    /// A new one that is not running yet.
    pub(crate) fn create() -> Self {
        let cluster = Self::empty(Uuid::now_v7().simple().to_string());
        fs::write(cluster.path("password"), &cluster.password).unwrap();
        let options = "-D data -U postgres --auth=md5 --pwfile=password -E UTF8 --locale=C --no-sync";
        cluster.run("initdb", options);
        cluster
            .configure("listen_addresses = '127.0.0.1'\nunix_socket_directories = ''\nshared_buffers = 32MB");
        cluster
    }

    /// A running one, and a data folder whose database is there.
    pub(crate) fn with_database() -> (Self, Database) {
        let mut cluster = Self::create();
        cluster.start();
        let database = cluster.database();
        (cluster, database)
    }

    fn empty(password: String) -> Self {
        let folder = TempDir::new().unwrap();
        let user = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        chown(folder.path(), user, user).unwrap();
        Self { front: Relay::new(), port: 0, password, user, folder }
    }

    /// Creates its one database.
    pub(crate) fn database(&self) -> Database {
        let server = format!("postgres://postgres:{}@127.0.0.1:{}", self.password, self.front.port);
        self.run("createdb", &format!("--maintenance-db={server}/postgres ledger"));
        let mut database = Database::sqlite();
        database.url = Some(format!("{server}/ledger"));
        database
    }

    /// Adds `admin`, whose password is its name: an administrator as a managed provider gives one.
    pub(crate) fn add_admin(&self) {
        self.as_superuser().sql("CREATE ROLE admin LOGIN CREATEROLE CREATEDB PASSWORD 'admin'");
    }

    /// The database `postgres`.
    pub(crate) fn as_superuser(&self) -> Database {
        let mut database = Database::sqlite();
        database.url = Some(self.url("postgres", &self.password, "postgres"));
        database
    }

    pub(crate) fn url(&self, user: &str, password: &str, database: &str) -> String {
        format!("postgres://{user}:{password}@127.0.0.1:{}/{database}", self.front.port)
    }

    /// A running standby, which follows this one through `link`.
    pub(crate) fn standby(&self, link: &Relay) -> Self {
        link.lead_to(Some(self.port));
        let mut standby = Self::empty(self.password.clone());
        let primary = format!("postgres://postgres:{}@127.0.0.1:{}", self.password, link.port);
        standby.run("pg_basebackup", &format!("-D data -R --checkpoint=fast --no-sync -d {primary}"));
        standby.start();
        standby
    }

    pub(crate) fn configure(&self, settings: &str) {
        let path = self.path("data/postgresql.conf");
        fs::write(&path, format!("{}{settings}\n", fs::read_to_string(&path).unwrap())).unwrap();
    }

    pub(crate) fn start(&mut self) {
        self.port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        self.configure(&format!("port = {}", self.port));
        self.run("pg_ctl", "-D data --log=log start");
        self.front.lead_to(Some(self.port));
    }

    /// Stops it in immediate mode: no checkpoint, and recovery at the next start.
    pub(crate) fn crash(&self) {
        self.run("pg_ctl", "-D data --mode=immediate stop");
        self.front.lead_to(None);
    }

    pub(crate) fn promote(&self) {
        self.run("pg_ctl", "-D data promote");
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A program, run in its folder by its user.
    pub(crate) fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split(' ')).current_dir(self.folder.path()).env("HOME", self.folder.path());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    #[track_caller]
    fn run(&self, program: &str, arguments: &str) {
        Ran::of(&mut self.command(Self::program(program), arguments)).exits(0);
    }

    /// One of PostgreSQL's programs.
    pub(crate) fn program(name: &str) -> PathBuf {
        let folder = env::var("GOVLEDGER_TEST_POSTGRES_BIN");
        Path::new(&folder.expect("GOVLEDGER_TEST_POSTGRES_BIN is set, as by tests/run")).join(name)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.command(Self::program("pg_ctl"), "-D data --mode=immediate stop").output().ok();
    }
}
