//! Checks a bearer token, and turns it into a credential for one company. There is no I/O here.

use std::sync::Arc;

use govledger_model::{CompanyId, Problem, Refusal, company_of_token};
use govledger_rules::{Credential, token_hash};

use crate::auth::capabilities;
use crate::auth::keys::MasterKey;
use crate::{Error, Result};

/// A credential whose form is right, and its company. Whether it is live is decided with each call.
#[derive(Clone)]
pub struct Bearer {
    company: CompanyId,
    pub(crate) credential: Arc<Credential>,
}

impl Bearer {
    pub(crate) fn new(company: CompanyId, credential: Credential) -> Self {
        Self { company, credential: credential.into() }
    }

    pub(crate) fn root(company: CompanyId) -> Self {
        Self::new(company, Credential::Root)
    }

    /// The company that it is for.
    pub fn company(&self) -> CompanyId {
        self.company
    }

    /// Whether it is the root token.
    pub fn is_root(&self) -> bool {
        matches!(*self.credential, Credential::Root)
    }

    /// Answers a token of a company that does not exist like any other wrong token, so that ids cannot be probed.
    pub(crate) fn hide_company(&self, error: Error) -> Error {
        let is_hidden = matches!(error, Error::UnknownCompany(_)) && !self.is_root();
        if is_hidden { Refusal::Unauthenticated.into() } else { error }
    }
}

/// Tells the root token, principals' tokens and run capabilities apart.
pub(crate) struct Authenticator {
    master: MasterKey,
    /// Comparing two of these takes constant time.
    root_token_hash: blake3::Hash,
}

impl Authenticator {
    pub(crate) fn new(master: MasterKey, root_token: &str) -> Self {
        Self { master, root_token_hash: blake3::hash(root_token.as_bytes()) }
    }

    /// The credential that a token stands for. `company` is the one that the request names, if it names one.
    pub(crate) fn identify(&self, token: &str, company: Option<CompanyId>) -> Result<Bearer> {
        if self.is_root_token(token) {
            let detail = "The root token belongs to no company. Use a principal's token or, for what root may do, \
                          name the company: `--company-id`, or a path under /api/company/companies/{company_id}.";
            return Ok(Bearer::root(company.ok_or_else(|| Problem::new(400, "company_required", detail))?));
        }
        let (own, credential) = self.recognize(token).ok_or(Refusal::Unauthenticated)?;
        if company.is_some_and(|named| named != own) {
            return Err(Refusal::NotFound.into());
        }
        Ok(Bearer::new(own, credential))
    }

    fn recognize(&self, token: &str) -> Option<(CompanyId, Credential)> {
        match company_of_token(token) {
            Some(company) => Some((company, Credential::Token(token_hash(token)))),
            None => capabilities::verify(token, &self.master)
                .map(|claims| (claims.iss, Credential::Capability(claims))),
        }
    }

    fn is_root_token(&self, token: &str) -> bool {
        blake3::hash(token.as_bytes()) == self.root_token_hash
    }

    /// Refuses any token but root's.
    pub(crate) fn require_root(&self, token: &str) -> Result<()> {
        if self.is_root_token(token) { Ok(()) } else { Err(Refusal::Unauthenticated.into()) }
    }
}
