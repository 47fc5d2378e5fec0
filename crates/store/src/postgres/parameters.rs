//! The parameters of a connection, from the URL and else from the `PG*` variables, as libpq reads them.
//!
//! sqlx passes over what it does not know, and logs its value. Here anything unknown is an error, because it might
//! have asked for a check. No error repeats a value, which might be a password.

use std::collections::BTreeMap;
use std::env::{self, VarError};

use percent_encoding::percent_decode_str;
use url::Url;

use crate::{Error, Result};

/// The values of a parameter that govledger can honour.
#[derive(Clone, Copy)]
enum Takes {
    Anything,
    OneOf(&'static [&'static str]),
    Port,
    Address,
    Nothing,
}

use Takes::{Address, Anything, Nothing, OneOf, Port};

const SSL_MODES: &[&str] = &["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

/// Each parameter of libpq, and its variable if it has one.
const PARAMETERS: &[(&str, &str, Takes)] = &[
    ("host", "PGHOST", Anything),
    ("hostaddr", "PGHOSTADDR", Address),
    ("port", "PGPORT", Port),
    ("dbname", "PGDATABASE", Anything),
    ("user", "PGUSER", Anything),
    ("password", "PGPASSWORD", Anything),
    ("application_name", "PGAPPNAME", Anything),
    // sqlx reads `PGOPTIONS` and `PGPASSFILE` itself.
    ("options", "", Anything),
    ("passfile", "", Nothing),
    ("sslmode", "PGSSLMODE", OneOf(SSL_MODES)),
    ("sslrootcert", "PGSSLROOTCERT", Anything),
    ("sslcert", "PGSSLCERT", Anything),
    ("sslkey", "PGSSLKEY", Anything),
    ("target_session_attrs", "PGTARGETSESSIONATTRS", OneOf(&["any", "primary", "read-write"])),
    // Any other value of these asks for a check or a protocol that the driver lacks.
    ("channel_binding", "PGCHANNELBINDING", OneOf(&["disable", "prefer"])),
    ("gssencmode", "PGGSSENCMODE", OneOf(&["disable", "prefer"])),
    ("sslnegotiation", "PGSSLNEGOTIATION", OneOf(&["postgres"])),
    ("sslcertmode", "PGSSLCERTMODE", OneOf(&["allow"])),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", OneOf(&["TLSv1", "TLSv1.1", "TLSv1.2"])),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", OneOf(&["TLSv1.3"])),
    ("min_protocol_version", "PGMINPROTOCOLVERSION", OneOf(&["3.0"])),
    ("require_auth", "PGREQUIREAUTH", Nothing),
    ("requirepeer", "PGREQUIREPEER", Nothing),
    ("requiressl", "PGREQUIRESSL", OneOf(&["0"])),
    ("sslcrl", "PGSSLCRL", Nothing),
    ("sslcrldir", "PGSSLCRLDIR", Nothing),
    ("sslpassword", "", Nothing),
    ("service", "PGSERVICE", Nothing),
    ("replication", "", Nothing),
    // These check nothing, and have no effect. The store has its own deadlines.
    ("connect_timeout", "", Anything),
    ("keepalives", "", Anything),
    ("keepalives_idle", "", Anything),
    ("keepalives_interval", "", Anything),
    ("keepalives_count", "", Anything),
    ("tcp_user_timeout", "", Anything),
    ("client_encoding", "", Anything),
    ("fallback_application_name", "", Anything),
    ("load_balance_hosts", "", Anything),
    ("max_protocol_version", "", Anything),
    ("sslcompression", "", Anything),
    ("sslsni", "", Anything),
];

/// The parameters that have a value, each of which can be honoured.
pub(super) struct Parameters(BTreeMap<&'static str, String>);

impl Parameters {
    pub(super) fn read(url: &str) -> Result<Self> {
        let (mut given, mut checked) = (of_url(url)?, BTreeMap::new());
        for &(name, variable, takes) in PARAMETERS {
            let (source, value) = match given.remove(name) {
                Some(value) => (name, value),
                None => match env::var(variable) {
                    Ok(value) => (variable, value),
                    Err(VarError::NotPresent) => continue,
                    Err(VarError::NotUnicode(_)) => return Err(refused(variable, "it is not UTF-8")),
                },
            };
            // An empty `sslmode` is most likely a variable that was not set, and must not pass for the default.
            if !value.is_empty() || matches!(takes, OneOf(_)) {
                takes.check(source, &value)?;
                checked.insert(name, value);
            }
        }
        Ok(Self(checked))
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }
}

impl Takes {
    fn check(self, source: &'static str, value: &str) -> Result<()> {
        let cause = match self {
            OneOf(values) if !values.contains(&value) => {
                format!("govledger can honour only `{}`", values.join("`, `"))
            }
            Port if value.parse::<u16>().is_err() => "it is not one port".into(),
            Address if value.parse::<std::net::IpAddr>().is_err() => "it is not one IP address".into(),
            Nothing => "govledger cannot honour it".into(),
            Anything | OneOf(_) | Port | Address => return Ok(()),
        };
        let next = "change or remove it. `sslmode=verify-full` with `sslrootcert` checks who the server is";
        Err(refused(source, format!("{cause}; {next}")))
    }
}

pub(super) fn refused(name: &'static str, cause: impl ToString) -> Error {
    Error::Parameter { name, cause: cause.to_string() }
}

fn of_url(url: &str) -> Result<BTreeMap<&'static str, String>> {
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(Error::Url("it must start with `postgres://`; leave it out to use SQLite".into()));
    }
    let url = Url::parse(url).map_err(|error| Error::Url(error.to_string()))?;
    if url.fragment().is_some() {
        return Err(Error::Url("all that follows its `#` would be lost; write that as `%23`".into()));
    }
    let (port, mut given) = (url.port().map(|port| port.to_string()), BTreeMap::new());
    for (name, part) in [
        ("host", url.host_str()),
        ("port", port.as_deref()),
        ("user", Some(url.username())),
        ("password", url.password()),
        ("dbname", url.path().strip_prefix('/')),
    ] {
        if let Some(part) = part.filter(|part| !part.is_empty()) {
            let decoded =
                percent_decode_str(part).decode_utf8().map_err(|_| refused(name, "it is not UTF-8"))?;
            given.insert(name, decoded.into_owned());
        }
    }
    for (place, (name, value)) in (1..).zip(url.query_pairs()) {
        // libpq takes JDBC's spelling too.
        let (name, value) =
            if name == "ssl" && value == "true" { ("sslmode", "require") } else { (&*name, &*value) };
        let (known, ..) = PARAMETERS.iter().find(|it| it.0 == name).ok_or_else(|| unknown(place, name))?;
        given.insert(known, value.to_owned());
    }
    Ok(given)
}

/// Even the name may be a piece of a password with `?` or `&` in it, so it is repeated only if it is a near miss.
fn unknown(place: usize, name: &str) -> Error {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    Error::Url(match PARAMETERS.iter().find(|it| plain(it.0) == plain(name)) {
        Some((meant, ..)) => format!("there is no parameter `{name}`; write `{meant}`"),
        None => format!("parameter {place} after its `?` is unknown; check its spelling, or remove it"),
    })
}
