//! The certificates in `sslrootcert`, as OpenSSL takes them for `psql`: a chain must end in one that is its own issuer
//! and is valid now. rustls alone would trust each of them, and for ever.

use std::ops::RangeInclusive;
use std::time::Duration;

use rustls::RootCertStore;
use rustls::pki_types::{CertificateDer, TrustAnchor, UnixTime};
use x509_cert::Certificate;
use x509_cert::der::Decode;

use super::parameters::refused;
use crate::Result;

#[derive(Debug, Default)]
pub(super) struct Authorities {
    /// Each with the time in which it is valid, since 1970.
    roots: Vec<(TrustAnchor<'static>, RangeInclusive<Duration>)>,
    /// The others, which can only lead to a root.
    pub(super) intermediates: Vec<CertificateDer<'static>>,
}

impl Authorities {
    pub(super) fn new(certificates: Vec<CertificateDer<'static>>) -> Result<Self> {
        let mut authorities = Self::default();
        for certificate in certificates {
            let mut parsed = RootCertStore::empty();
            parsed.add(certificate.clone()).map_err(|error| refused("sslrootcert", error))?;
            match validity_as_root(&certificate) {
                Some(validity) => authorities.roots.extend(parsed.roots.pop().map(|root| (root, validity))),
                None => authorities.intermediates.push(certificate),
            }
        }
        Ok(authorities)
    }

    /// Asked for each connection, since a root can expire while a server runs.
    pub(super) fn roots_at(&self, now: UnixTime) -> Result<RootCertStore, rustls::Error> {
        let valid = self.roots.iter().filter(|(_, time)| time.contains(&Duration::from_secs(now.as_secs())));
        let roots = RootCertStore::from_iter(valid.map(|(root, _)| root.clone()));
        let cause = "no certificate in the file of roots is self-signed and valid now";
        if roots.is_empty() { Err(rustls::Error::General(cause.into())) } else { Ok(roots) }
    }
}

fn validity_as_root(certificate: &[u8]) -> Option<RangeInclusive<Duration>> {
    let certificate = Certificate::from_der(certificate).ok()?;
    let (content, validity) = (certificate.tbs_certificate(), certificate.tbs_certificate().validity());
    (content.subject() == content.issuer())
        .then(|| validity.not_before.to_unix_duration()..=validity.not_after.to_unix_duration())
}
