//! A PostgreSQL cluster whose administrator is no superuser, set up by the operator's guide.

use std::process::Command;

use reqwest::Url;

use super::operator::{GUIDE, Operator};
use crate::{
    harness::{Database, Ran, in_checkout},
    storage::rig::{Cluster, operate},
};

pub(super) struct Provider {
    pub(super) operator: Operator,
    cluster: Cluster,
    database_count: usize,
    owner_url: String,
}

fn new_cluster() -> Cluster {
    let mut cluster = Cluster::create();
    cluster.configure("fsync = off");
    cluster.start();
    cluster.add_admin();
    cluster
}

impl Provider {
    pub(super) fn new() -> Self {
        let cluster = new_cluster();
        let operator = Operator::of(GUIDE, &cluster.as_superuser());
        Self { operator, cluster, database_count: 0, owner_url: String::new() }
    }

    /// Its successor has none of govledger's roles.
    pub(super) fn loses_the_cluster(&mut self) {
        self.cluster = new_cluster();
    }

    pub(super) fn owner_url(&self) -> String {
        self.owner_url.clone()
    }

    fn name(&self) -> String {
        format!("ledger{}", self.database_count)
    }

    /// Gives a shell the guide's variables, and sets `psql` to connect as this user.
    fn as_user(&self, mut shell: Command, user: &str, password: &str) -> Command {
        let port = self.cluster.front.port.to_string();
        shell.env("DB_HOST", format!("127.0.0.1:{port}")).env("DB_NAME", self.name());
        shell.envs([("OWNER_PASSWORD", "first"), ("PASSWORD", "second"), ("OWNER_URL", &self.owner_url)]);
        shell.envs([("PGHOST", "127.0.0.1"), ("PGPORT", &port), ("PGDATABASE", "postgres")]);
        shell.envs([("PGUSER", user), ("PGPASSWORD", password)]);
        shell
    }

    #[track_caller]
    fn twice(mut shell: Command) -> Ran {
        Ran::of(&mut shell).exits(0);
        Ran::of(&mut shell).exits(0)
    }

    /// Makes an empty one, and returns the servers' URL of it.
    pub(super) fn new_database(&mut self) -> String {
        self.database_count += 1;
        let block = self.operator.block("PostgreSQL", "CREATE ROLE");
        let shell = self.operator.script(&format!("{block}echo \"$OWNER_URL\" \"$GOVLEDGER_DATABASE_URL\""));
        let ran = Self::twice(self.as_user(shell, "admin", "admin"));
        let (owner_url, url) = ran.stdout.lines().last().unwrap().split_once(' ').unwrap();
        self.owner_url = owner_url.to_owned();
        url.to_owned()
    }

    pub(super) fn migrates(&self) {
        let shell = self.operator.shell("PostgreSQL", "govledger migrate");
        Self::twice(self.as_user(shell, "admin", "admin")).says("has its rights");
    }

    /// In a cluster that lacks the runtime role, and whose administrator is no member of the owner's.
    pub(super) fn gives_rights_by_hand(&mut self) {
        self.loses_the_cluster();
        let (name, superuser, mut database) = (self.name(), self.cluster.as_superuser(), Database::sqlite());
        superuser.sql("CREATE ROLE other LOGIN PASSWORD 'other'");
        database.url = Some(self.cluster.url("admin", "admin", "postgres"));
        database.sql("CREATE ROLE owner LOGIN PASSWORD 'owner'; GRANT owner TO admin");
        database.sql(&format!("CREATE DATABASE {name} OWNER owner"));
        database.sql("REVOKE owner FROM admin");
        let by = |user: &str| {
            let mut shell = self.as_user(self.operator.shell("PostgreSQL", "runtime_role.sql"), user, user);
            shell.current_dir(in_checkout(""));
            shell
        };
        Ran::of(&mut by("admin")).exits(3).says("run `govledger migrate` first");
        database.url = Some(self.cluster.url("owner", "owner", &name));
        operate(&database, &["migrate"]).exits(0);
        Ran::of(&mut by("owner")).exits(3).says("have an administrator run");

        let may_append = "SELECT has_table_privilege('govledger_runtime', 'events', 'INSERT')";
        for user in ["admin", "owner"] {
            Self::twice(by(user));
            assert_eq!(database.sql(may_append), [["t"]]);
            database.sql("REVOKE ALL ON events FROM govledger_runtime");
        }
        assert_eq!(superuser.sql("SELECT pg_has_role('admin', 'owner', 'USAGE')"), [["f"]]);
        Ran::of(&mut by("other")).exits(3).says("run this as their owner");
    }

    /// The one step that takes a superuser.
    pub(super) fn makes_commits_synchronous(&self) {
        let heading = "Synchronous replication";
        let superuser = Url::parse(self.cluster.as_superuser().url.as_ref().unwrap()).unwrap();
        let alter = self.operator.shell(heading, "ALTER SYSTEM");
        Self::twice(self.as_user(alter, superuser.username(), superuser.password().unwrap()));
        Self::twice(self.as_user(self.operator.shell(heading, "SHOW"), "admin", "admin")).says(" *\n");
    }
}
