//! Browser sessions: secrets that stand for a person's token in the console, for a short time.
//!
//! A session is no new token. Whoever shows its secret acts with the very token that it was made from, so that
//! token's kind, original minter, step-up, expiry and revocation all hold. The store has only a digest of the
//! secret, under a seal: neither reading nor writing the database yields a session.

use govledger_model::{CompanyId, Digest, Refusal, Timestamp};
use govledger_rules::Credential;
use govledger_store::{SessionRow, Store};
use uuid::Uuid;

use crate::Result;
use crate::auth::bearer::Bearer;
use crate::auth::keys::{MasterKey, random};

/// A new session ends the oldest of its token's beyond so many.
const EARLIER_SESSIONS_KEPT: u64 = 31;

/// Where a session's secret travels. One kind never serves as the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionKind {
    /// In a sign-in link, which works once.
    Link,
    /// In a cookie.
    Cookie,
}

impl SessionKind {
    /// How long it lasts.
    pub const fn seconds(self) -> u64 {
        match self {
            Self::Link => 300,
            Self::Cookie => 12 * 3_600,
        }
    }

    fn purpose(self) -> &'static str {
        match self {
            Self::Link => "console link",
            Self::Cookie => "console session",
        }
    }
}

/// A session that has just begun.
pub struct Session {
    /// `<company id>.<256 random bits>`. It is shown only this once.
    pub secret: String,
    /// When it stops working.
    pub expires_at: Timestamp,
}

/// The stored sessions of one kind.
pub(crate) struct Sessions<'a> {
    pub(crate) store: &'a Store,
    pub(crate) master: &'a MasterKey,
    pub(crate) kind: SessionKind,
    pub(crate) now: Timestamp,
}

impl Sessions<'_> {
    /// Begins a session for the token with this hash. The caller has checked that it is a person's, and live.
    pub(crate) async fn begin(&self, company: CompanyId, token_hash: Digest) -> Result<Session> {
        let secret = format!("{company}.{}", hex::encode(random::<32>()?));
        let expires_at = self.now.plus_seconds(self.kind.seconds());
        let mut row = SessionRow {
            id: self.id(&secret),
            token_hash: token_hash.0.to_vec(),
            expires_at: expires_at.micros(),
            seal: Vec::new(),
        };
        row.seal = self.seal(company, &secret, &row).as_bytes().to_vec();
        self.store.add_session(company.0, row, self.now.micros(), EARLIER_SESSIONS_KEPT).await?;
        Ok(Session { secret, expires_at })
    }

    /// The token that a live session stands for. A link is used up by this.
    pub(crate) async fn identify(&self, secret: &str) -> Result<Bearer> {
        let (company, id) = (company_of(secret)?, self.id(secret));
        let is_live = |row: &SessionRow| {
            self.seal(company, secret, row) == row.seal[..] && self.now.micros() < row.expires_at
        };
        let row = self.store.session(company.0, id).await?.filter(is_live);
        let token_hash =
            row.and_then(|row| row.token_hash.try_into().ok()).ok_or(Refusal::Unauthenticated)?;
        if self.kind == SessionKind::Link && !self.store.remove_session(company.0, id).await? {
            return Err(Refusal::Unauthenticated.into());
        }
        Ok(Bearer::new(company, Credential::Token(Digest(token_hash))))
    }

    pub(crate) async fn end(&self, secret: &str) -> Result<()> {
        self.store.remove_session(company_of(secret)?.0, self.id(secret)).await?;
        Ok(())
    }

    fn id(&self, secret: &str) -> Uuid {
        let mut id = [0; 16];
        let mut hasher = blake3::Hasher::new_keyed(&self.master.for_server(self.kind.purpose()));
        hasher.update(secret.as_bytes()).finalize_xof().fill(&mut id);
        Uuid::from_bytes(id)
    }

    fn seal(&self, company: CompanyId, secret: &str, row: &SessionRow) -> blake3::Hash {
        let parts = [secret.as_bytes(), &row.token_hash, &row.expires_at.to_be_bytes()];
        self.master.for_company(company).seal(self.kind.purpose(), &parts)
    }
}

fn company_of(secret: &str) -> Result<CompanyId> {
    Ok(secret.split_once('.').and_then(|(id, _)| id.parse().ok()).ok_or(Refusal::Unauthenticated)?)
}
