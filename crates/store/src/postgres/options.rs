//! Where to connect and what to check of the server, by libpq's rules: what `psql` refuses is refused here too.

use std::env;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, PgConnection};
use tracing::subscriber::{NoSubscriber, with_default};
use url::form_urlencoded;

use super::classify;
use super::parameters::{Parameters, refused};
use super::tunnel::{Identity, Tunnel};
use crate::{Error, Result};

/// The name by which the database knows govledger's sessions, unless the operator gives another.
const APPLICATION_NAME: &str = "govledger";
/// In place of a file in `sslrootcert`: the roots that the operating system trusts.
const SYSTEM_ROOTS: &str = "system";

pub(super) struct Options {
    driver: PgConnectOptions,
    /// Present where only the roots of one file may vouch for the server.
    tunnel: Option<Tunnel>,
    must_be_writable: bool,
}

impl Options {
    pub(super) fn new(url: &str) -> Result<Self> {
        let parameters = Parameters::read(url)?;
        let (driver, tunnel) = with_tls(driver_options(&parameters)?, &parameters)?;
        let must_be_writable = parameters.get("target_session_attrs") == Some("read-write");
        Ok(Self { driver, tunnel, must_be_writable })
    }

    pub(super) async fn connect(&self) -> Result<PgConnection> {
        let mut connection = match &self.tunnel {
            Some(tunnel) => tunnel.connect(&self.driver).await?,
            None => self.driver.connect().await.map_err(classify)?,
        };
        if self.must_be_writable {
            let read_only = sqlx::query_scalar("SELECT current_setting('transaction_read_only')::boolean");
            if read_only.fetch_one(&mut connection).await.map_err(classify)? {
                let cause = "its sessions are read-only, and `target_session_attrs` asks for `read-write`";
                return Err(Error::Disconnected(cause.into()));
            }
        }
        Ok(connection)
    }
}

/// All but TLS. sqlx takes `options`, and looks in `.pgpass` for the right host, only when it parses a URL.
fn driver_options(parameters: &Parameters) -> Result<PgConnectOptions> {
    let mut query = form_urlencoded::Serializer::new(String::new());
    query.append_pair("application_name", APPLICATION_NAME);
    for name in ["hostaddr", "port", "dbname", "user", "password", "application_name", "options"] {
        query.extend_pairs(parameters.get(name).map(|value| (name, value)));
    }
    // With an address, libpq never uses a Unix socket.
    let address = parameters.get("hostaddr");
    let host = parameters.get("host").filter(|host| address.is_none() || !host.starts_with('/'));
    query.extend_pairs(host.or(address).map(|host| ("host", host)));
    let url = format!("postgres://?{}", query.finish());
    // sqlx logs each line of `.pgpass` that it cannot read, password and all.
    let parsed = with_default(NoSubscriber::new(), || url.parse::<PgConnectOptions>());
    let driver = parsed.map_err(|error| Error::Url(error.to_string()))?;
    // PgBouncer refuses `extra_float_digits`, and no column holds a float.
    Ok(driver.extra_float_digits(None).disable_statement_logging())
}

fn with_tls(driver: PgConnectOptions, parameters: &Parameters) -> Result<(PgConnectOptions, Option<Tunnel>)> {
    let roots = file(parameters, "sslrootcert", "root.crt");
    let trusts_system = roots.as_deref() == Some(Path::new(SYSTEM_ROOTS));
    let mode = parameters.get("sslmode").unwrap_or(if trusts_system { "verify-full" } else { "prefer" });
    let mode: PgSslMode = mode.parse().map_err(|_| refused("sslmode", "it is unknown"))?;
    if trusts_system && !matches!(mode, PgSslMode::VerifyFull) {
        let cause = "anyone can get a certificate from the system's roots; use `verify-full` with them";
        return Err(refused("sslmode", cause));
    }
    let is_local = driver.get_socket().is_some() || driver.get_host().starts_with('/');
    if is_local || matches!(mode, PgSslMode::Disable | PgSslMode::Allow) {
        return Ok((driver.ssl_mode(PgSslMode::Disable), None));
    }
    let identity = identity(parameters)?;
    match roots {
        Some(roots) if !trusts_system => {
            if in_home("root.crl").is_some() {
                return Err(refused(
                    "sslcrl",
                    "govledger cannot honour `~/.postgresql/root.crl`; move it away",
                ));
            }
            let address = parameters.get("hostaddr").and_then(|address| address.parse::<IpAddr>().ok());
            let tunnel = Tunnel::new(&driver, address, mode, &roots, identity)?;
            Ok((driver.ssl_mode(PgSslMode::Disable), Some(tunnel)))
        }
        None if matches!(mode, PgSslMode::VerifyCa | PgSslMode::VerifyFull) => Err(refused(
            "sslrootcert",
            "`sslmode` asks for a check, and no roots are given; name their file, or `system` for a public authority",
        )),
        _ => {
            // Or sqlx would add the file that `PGSSLROOTCERT` names.
            let mut driver = driver.ssl_mode(mode).ssl_root_cert_from_pem(Vec::new());
            if let Some(Identity { certificates, key }) = identity {
                driver = driver.ssl_client_cert_from_pem(certificates).ssl_client_key_from_pem(key);
            }
            Ok((driver, None))
        }
    }
}

/// The client's own certificate and key, if it has them.
fn identity(parameters: &Parameters) -> Result<Option<Identity>> {
    let Some(certificates) = file(parameters, "sslcert", "postgresql.crt") else { return Ok(None) };
    let key = file(parameters, "sslkey", "postgresql.key")
        .ok_or_else(|| refused("sslkey", "there is a client certificate, and no key; name its file"))?;
    #[cfg(unix)]
    if let Ok(metadata) = key.metadata() {
        use std::os::unix::fs::MetadataExt;
        // Root may share its key with a group.
        if metadata.mode() & if metadata.uid() == 0 { 0o037 } else { 0o077 } != 0 {
            return Err(refused("sslkey", "others have access to its file; give that mode 0600"));
        }
    }
    Ok(Some(Identity { certificates: read("sslcert", &certificates)?, key: read("sslkey", &key)? }))
}

/// The file that a parameter names, or else libpq's default if that exists.
fn file(parameters: &Parameters, name: &str, default: &str) -> Option<PathBuf> {
    parameters.get(name).map(PathBuf::from).or_else(|| in_home(default))
}

fn in_home(name: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(".postgresql").join(name)).filter(|path| path.exists())
}

/// An error leaves the path out, since a key may have been given in its place.
pub(super) fn read(parameter: &'static str, path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| refused(parameter, format!("its file cannot be read: {error}")))
}
