//! TLS that trusts only the roots in `sslrootcert`.
//!
//! sqlx always adds the system's roots to those, and takes neither a verifier nor a socket from its caller. So the
//! TLS connection is made here, and sqlx reaches it through a Unix socket in a private folder, which is removed as soon
//! as the two are joined.

use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, SignatureScheme};
use sqlx::PgConnection;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::authorities::Authorities;
use super::options::read;
use super::parameters::refused;
use crate::{Error, Result};

/// PostgreSQL's `SSLRequest`: its length, and the code 1234.5679.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

/// A client's certificates and key, in PEM.
pub(super) struct Identity {
    pub(super) certificates: Vec<u8>,
    pub(super) key: Vec<u8>,
}

pub(super) struct Tunnel {
    address: (String, u16),
    name: ServerName<'static>,
    connector: TlsConnector,
    may_be_plain: bool,
}

impl Tunnel {
    pub(super) fn new(
        driver: &PgConnectOptions,
        address: Option<IpAddr>,
        mode: PgSslMode,
        roots: &Path,
        identity: Option<Identity>,
    ) -> Result<Self> {
        let host = driver.get_host().trim_matches(['[', ']']);
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is what sqlx uses too")]
        let provider = crypto::ring::default_provider();
        let verifier = Verifier {
            authorities: Authorities::new(parse_certificates("sslrootcert", &read("sslrootcert", roots)?)?)?,
            checks_name: matches!(mode, PgSslMode::VerifyFull),
            algorithms: provider.signature_verification_algorithms,
        };
        let config = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .map_err(|error| refused("sslmode", error))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let config = match identity {
            Some(Identity { certificates, key }) => {
                let key = PrivateKeyDer::from_pem_slice(&key)
                    .map_err(|_| refused("sslkey", "its file must hold an unencrypted key in PEM"))?;
                let config = config.with_client_auth_cert(parse_certificates("sslcert", &certificates)?, key);
                config.map_err(|error| refused("sslcert", error))?
            }
            None => config.with_no_client_auth(),
        };
        Ok(Self {
            address: (address.map_or(host.to_owned(), |address| address.to_string()), driver.get_port()),
            name: host.to_owned().try_into().map_err(|_| refused("host", "it is not one name or address"))?,
            connector: Arc::new(config).into(),
            may_be_plain: matches!(mode, PgSslMode::Prefer),
        })
    }

    pub(super) async fn connect(&self, driver: &PgConnectOptions) -> Result<PgConnection> {
        let lost = |error: io::Error| Error::Disconnected(error.to_string());
        let mut server = TcpStream::connect(self.address.clone()).await.map_err(lost)?;
        server.set_nodelay(true).map_err(lost)?;
        server.write_all(&SSL_REQUEST).await.map_err(lost)?;
        match server.read_u8().await.map_err(lost)? {
            b'S' => {
                let server = self.connector.connect(self.name.clone(), server).await.map_err(|error| {
                    let next = "check the host's name, and `sslrootcert` or else `~/.postgresql/root.crt`";
                    Error::Disconnected(format!("TLS failed: {error}; {next}"))
                })?;
                join(driver, server).await
            }
            b'N' if self.may_be_plain => join(driver, server).await,
            _ => Err(Error::Disconnected("it does not offer TLS, which `sslmode` demands".into())),
        }
    }
}

/// Has sqlx connect to a socket whose bytes go to and from `server`, until either side closes.
#[cfg(unix)]
async fn join(
    driver: &PgConnectOptions,
    server: impl AsyncRead + AsyncWrite + Send + 'static,
) -> Result<PgConnection> {
    use std::os::unix::fs::PermissionsExt;

    use sqlx::ConnectOptions;
    use tokio::io::{copy, split};

    let failed = |error: io::Error| {
        let next = "set `TMPDIR` to a short path that is writable";
        Error::Disconnected(format!("`sslrootcert` needs a socket in a temporary folder: {error}; {next}"))
    };
    let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir();
    let folder = folder.map_err(failed)?;
    let socket = folder.path().join(format!(".s.PGSQL.{}", driver.get_port()));
    let listener = tokio::net::UnixListener::bind(socket).map_err(failed)?;
    let relay = async {
        let (client, _) = listener.accept().await.map_err(failed)?;
        tokio::spawn(async move {
            let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
                (client.into_split(), split(server));
            tokio::select! {
                _ = copy(&mut from_client, &mut to_server) => {}
                _ = copy(&mut from_server, &mut to_client) => {}
            }
        });
        Ok(())
    };
    let driver = driver.clone().socket(folder.path());
    let connect = async { driver.connect().await.map_err(super::classify) };
    Ok(tokio::try_join!(connect, relay)?.0)
}

#[cfg(not(unix))]
async fn join(_: &PgConnectOptions, _: impl AsyncRead + AsyncWrite) -> Result<PgConnection> {
    Err(refused(
        "sslrootcert",
        "a file of roots needs Unix sockets; add them to the system's, and give `system`",
    ))
}

fn parse_certificates(parameter: &'static str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let certificates = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok();
    let certificates = certificates.filter(|certificates| !certificates.is_empty());
    certificates.ok_or_else(|| refused(parameter, "its file must hold certificates in PEM"))
}

/// rustls's own checks, of which only `verify-full` wants that of the name.
#[derive(Debug)]
struct Verifier {
    authorities: Authorities,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &self.authorities.roots_at(now)?,
            &[intermediates, &self.authorities.intermediates].concat(),
            now,
            self.algorithms.all,
        )?;
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
