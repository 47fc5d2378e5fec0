//! What `psql` refuses to connect to, govledger refuses too.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
};

use reqwest::Url;

use crate::{
    harness::{Binary, Database, Ran},
    storage::rig::*,
};

const SECRET: &str = "hunter2";

/// A server that takes only TLS, with a certificate for 127.0.0.1 from the authority `ours`. `stranger` is another.
struct Secured {
    database: Database,
    cluster: Cluster,
}

impl Secured {
    fn new() -> Self {
        let mut cluster = Cluster::create();
        let signed = "-CA ours.crt -CAkey ours.key -addext basicConstraints=CA:FALSE";
        for (name, rest) in [
            ("ours", "-subj /CN=ours".to_owned()),
            ("stranger", "-subj /CN=stranger".to_owned()),
            ("data/server", format!("-subj /CN=ledger {signed} -addext subjectAltName=IP:127.0.0.1")),
            ("client", format!("-subj /CN=certified {signed}")),
        ] {
            let key = format!("-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key");
            Ran::of(&mut cluster.command("openssl", &format!("req -x509 {key} -out {name}.crt {rest}")))
                .exits(0);
        }
        cluster.configure("ssl = on\nssl_ca_file = '../ours.crt'");
        let rules = "hostssl all certified 127.0.0.1/32 cert\nhostssl all all 127.0.0.1/32 md5\n";
        fs::write(cluster.path("data/pg_hba.conf"), rules).unwrap();
        cluster.start();
        Self { database: cluster.database(), cluster }
    }

    /// In `query`, `@` stands for the folder of the certificates.
    fn url(&self, query: &str) -> String {
        format!("{}?{}", self.database.url.as_ref().unwrap(), self.expand(query))
    }

    fn expand(&self, text: &str) -> String {
        text.replace('@', self.cluster.path("").to_str().unwrap())
    }

    /// A user who has these variables.
    fn user(&self, variables: &str) -> Binary {
        let pairs = variables.split_whitespace().map(|pair| pair.split_once('=').unwrap());
        pairs.fold(Binary::new(), |user, (name, value)| user.env(name, &self.expand(value)))
    }

    /// What govledger does, and whether `psql` connects.
    fn tries(&self, user: &Binary, query: &str) -> (Ran, bool) {
        let url = self.url(query);
        let ran = Ran::of(user.command(&["migrate"]).env("GOVLEDGER_DATABASE_URL", &url));
        assert!(!ran.stderr.contains(Url::parse(&url).unwrap().password().unwrap()), "{}", ran.stderr);
        let mut psql = user.program(Cluster::program("psql").to_str().unwrap());
        (ran, Ran::of(psql.args(["--no-password", "-c", "SELECT 1", &url])).code == Some(0))
    }

    #[track_caller]
    fn both_refuse(&self, user: &Binary, query: &str, cause: &str) {
        let (ran, psql_connects) = self.tries(user, query);
        assert!(ran.code == Some(1) && ran.stderr.contains(cause) && !psql_connects, "{query}: {ran:?}");
    }

    #[track_caller]
    fn both_connect(&self, user: &Binary, query: &str) {
        let (ran, psql_connects) = self.tries(user, query);
        assert!(ran.code == Some(0) && psql_connects, "{query}: {ran:?}");
    }

    fn checks_the_server(&self) {
        for (variables, query, cause) in [
            ("", "sslmode=disable", "no encryption"),
            ("", "sslmode=require&sslrootcert=@stranger.crt", "certificate"),
            ("", "sslrootcert=@stranger.crt", "certificate"),
            ("PGSSLROOTCERT=@stranger.crt", "sslmode=require", "certificate"),
            ("SSL_CERT_FILE=@ours.crt", "sslmode=verify-full&sslrootcert=@stranger.crt", "certificate"),
            ("SSL_CERT_FILE=@ours.crt", "sslmode=verify-ca&sslrootcert=@stranger.crt", "certificate"),
            ("SSL_CERT_FILE=@ours.crt", "sslmode=verify-full", "no roots are given"),
            ("SSL_CERT_FILE=@stranger.crt", "sslmode=verify-full&sslrootcert=system", "certificate"),
            ("", "sslmode=verify-full&sslrootcert=@ours.crt&host=localhost", "certificate"),
            (
                "",
                "sslmode=verify-full&sslrootcert=@ours.crt&host=localhost&hostaddr=127.0.0.1",
                "certificate",
            ),
            ("", "sslmode=verify-full&sslrootcert=@absent.crt", "cannot be read"),
            ("", "sslmode=require&sslrootcert=@password", "certificates in PEM"),
            ("PGSSLMODE=verify_full", "", "PGSSLMODE"),
            ("", "target_session_attrs=read-write&options=-cdefault_transaction_read_only%3Don", "read-only"),
        ] {
            self.both_refuse(&self.user(variables), query, cause);
        }
        for (variables, query) in [
            ("", "sslmode=require&channel_binding=prefer&connect_timeout=5&target_session_attrs=read-write"),
            ("", "sslmode=require&sslrootcert=@ours.crt&host=localhost"),
            ("", "sslmode=verify-ca&sslrootcert=@ours.crt&host=localhost"),
            ("PGSSLMODE=verify-full PGSSLROOTCERT=@ours.crt", ""),
            ("PGSSLMODE=disable PGSSLROOTCERT=@stranger.crt", "sslmode=verify-full&sslrootcert=@ours.crt"),
        ] {
            self.both_connect(&self.user(variables), query);
        }
        // `psql` knows this word only from version 16.
        self.tries(&self.user("SSL_CERT_FILE=@ours.crt PGSSLROOTCERT=system"), "").0.exits(0);

        let user = Binary::new();
        fs::create_dir(user.home().join(".postgresql")).unwrap();
        fs::copy(self.cluster.path("stranger.crt"), user.home().join(".postgresql/root.crt")).unwrap();
        self.both_refuse(&user, "sslmode=require", "certificate");
    }

    /// `expired` and `middle` have the name and the key of `ours`. `stranger` has signed the second.
    fn trusts_only_roots_that_are_valid(&self) {
        for arguments in [
            "x509 -in ours.crt -signkey ours.key -days -1 -out expired.crt",
            "req -x509 -key ours.key -subj /CN=ours -CA stranger.crt -CAkey stranger.key -out middle.crt",
        ] {
            Ran::of(&mut self.cluster.command("openssl", arguments)).exits(0);
        }
        let trusting = |names: &[&str]| {
            let read = |name| fs::read_to_string(self.cluster.path(&format!("{name}.crt"))).unwrap();
            fs::write(self.cluster.path("roots.crt"), String::from_iter(names.iter().map(read))).unwrap();
            "sslmode=verify-full&sslrootcert=@roots.crt"
        };
        for names in [&["expired"][..], &["middle"], &["expired", "stranger"]] {
            self.both_refuse(&Binary::new(), trusting(names), "certificate");
        }
        for names in [["middle", "stranger"], ["expired", "ours"]] {
            self.both_connect(&Binary::new(), trusting(&names));
        }
    }

    fn shows_a_client_certificate(&self) {
        let (user, identity) = (Binary::new(), "user=certified&sslcert=@client.crt&sslkey=@client.key");
        self.database.sql("CREATE ROLE certified LOGIN SUPERUSER");
        self.both_refuse(&user, "user=certified&sslmode=require", "certificate");
        self.both_connect(&user, &format!("{identity}&sslmode=require"));
        self.both_connect(&user, &format!("{identity}&sslmode=verify-full&sslrootcert=@ours.crt"));
        fs::set_permissions(self.cluster.path("client.key"), Permissions::from_mode(0o644)).unwrap();
        self.both_refuse(&user, &format!("{identity}&sslmode=require"), "0600");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_checked_as_psql_checks_it() {
    let mut secured = Secured::new();
    secured.checks_the_server();
    secured.trusts_only_roots_that_are_valid();
    secured.shows_a_client_certificate();

    secured.database.url = Some(secured.url("sslmode=verify-full&sslrootcert=@ours.crt"));
    let world = scene(secured.database);
    let send = |name: &str| try_command(&world, &world.url, name);
    holds_exactly(&world, &under_load(4, send, |load| load.goes_on_for(40)));
    secured.cluster.front.cut();
    crate::harness::eventually("the server has connected again", || {
        read_file(world.by("scout")).status == 201
    });
    operate(&world.database, &["backup", "--out=backups"]).exits(0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn only_prefer_goes_on_without_tls() {
    let mut database = Database::postgres();
    let (url, folder) = (database.url.clone().unwrap(), database.scratch().display().to_string());
    let make =
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ours -keyout key -out roots";
    Ran::of(Binary::new().program("openssl").args(make.split(' ')).current_dir(&folder)).exits(0);
    for (mode, status) in [("require", 1), ("verify-ca", 1), ("verify-full", 1), ("prefer", 0)] {
        database.url = Some(format!("{url}?sslmode={mode}&sslrootcert={folder}/roots"));
        operate(&database, &["migrate"]).exits(status).says(["schema is at", "offer TLS"][status as usize]);
    }
}

#[test]
fn a_parameter_that_is_unknown_or_cannot_be_honoured_is_refused_without_its_value() {
    let relay = Relay::new();
    for (variable, query, cause) in [
        ("", "sslMode=hunter2", "write `sslmode`"),
        ("", "ssl-root-cert=hunter2", "write `sslrootcert`"),
        ("", "sslmode=require&pasword=hunter2", "parameter 2 "),
        ("", "password=with&hunter2=in", "parameter 2 "),
        ("", "sslmode=hunter2", "`sslmode`"),
        ("", "sslmode=", "`sslmode`"),
        ("", "application_name=a#hunter2&sslmode=require", "%23"),
        ("", "channel_binding=require", "`channel_binding`"),
        ("", "gssencmode=require", "`gssencmode`"),
        ("", "sslpassword=hunter2", "`sslpassword`"),
        ("", "ssl_min_protocol_version=TLSv1.3", "`ssl_min_protocol_version`"),
        ("", "sslmode=require&sslrootcert=system", "use `verify-full`"),
        ("", "sslmode=require&sslrootcert=hunter2", "`sslrootcert`"),
        ("PGCHANNELBINDING=require", "", "`PGCHANNELBINDING`"),
        ("PGREQUIREAUTH=scram-sha-256", "", "`PGREQUIREAUTH`"),
        ("PGREQUIRESSL=1", "", "`PGREQUIRESSL`"),
        ("PGSSLCRL=hunter2", "", "`PGSSLCRL`"),
        ("PGSERVICE=hunter2", "", "`PGSERVICE`"),
        ("PGHOSTADDR=hunter2", "", "`PGHOSTADDR`"),
    ] {
        let url = format!("postgres://user:{SECRET}@127.0.0.1:{}/ledger?{query}", relay.port);
        let user = Binary::new().env("GOVLEDGER_DATABASE_URL", &url);
        let mut serve = user.command(&["serve", "--listen=127.0.0.1:0", "--log=trace"]);
        let ran = Ran::of(serve.envs(variable.split_once('='))).exits(1).says(cause);
        assert!(!ran.stderr.contains(SECRET), "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_password_file_is_read_and_none_of_it_is_logged() {
    let (mut database, user) = (Database::postgres(), Binary::new());
    let mut url = Url::parse(database.url.as_ref().unwrap()).unwrap();
    let (host, name, password) = (url.host_str().unwrap(), url.username(), url.password().unwrap());
    let file = user.home().join(".pgpass");
    fs::write(&file, format!("{SECRET}\n*:*:{SECRET}\n{host}:*:*:{name}:{password}\n")).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o600)).unwrap();
    url.set_password(None).unwrap();
    database.url = Some(url.into());
    let output = user.serve(&database, &["--log=debug"]).output();
    assert!(output.contains("is listening") && !output.contains(SECRET), "{output}");
}
