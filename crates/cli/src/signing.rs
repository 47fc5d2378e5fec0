//! Signing as the caller: with which key, and in whose name.

use anyhow::{Error, Result, anyhow, bail, ensure};
use govledger_log::VerifierKey;
use govledger_model::{
    CompanyId, Digest, Key, KeyStatus, Me, Signature, Statement, Verbatim, company_of_token,
};

use crate::{
    exit::Exit,
    profile::Profile,
    session::Session,
    ssh::{SIGNING_SECONDS, SshKey},
    terminal::note,
    times,
};

/// One of the caller's keys, ready to sign.
pub(crate) struct Signer<'a> {
    session: &'a Session<'a>,
    pub key: SshKey,
    me: Me,
}

impl Session<'_> {
    /// The key of `--sign-with`, which must count, or else the one that the profile remembers, if that does.
    pub(crate) async fn signer(&self) -> Result<Option<Signer<'_>>> {
        let is_remembered = self.options.saved()?.is_some_and(|profile| profile.sign_with.is_some());
        if self.options.sign_with.is_none() && !is_remembered {
            return Ok(None);
        }
        match self.client.me().await {
            Ok(me) => self.signer_of(&me).await,
            // Root and run capabilities have no `/me`, and the profile's key is not theirs.
            Err(error) if self.options.sign_with.is_none() && error.problem().is_some() => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub(crate) async fn signer_of(&self, me: &Me) -> Result<Option<Signer<'_>>> {
        let remembered = self.profile_of(me)?.and_then(|profile| profile.sign_with);
        let Some(path) = self.options.sign_with.clone().or(remembered) else { return Ok(None) };
        if me.keys.is_empty() && self.options.sign_with.is_none() {
            note!(
                "warning: nothing is signed, since the server says that you have no key: see `govledger key list`."
            );
            return Ok(None);
        }
        let key = SshKey::open(&path).await?;
        let why = match me.keys.iter().find(|it| it.fingerprint == key.fingerprint).map(|it| it.status) {
            Some(KeyStatus::Active) => return Ok(Some(self.signing_with(key, me))),
            Some(KeyStatus::Pending) => {
                "is pending: vouch for it with your earlier key, or if that is lost have an owner revoke it and vouch"
            }
            Some(KeyStatus::Lapsed) => "has lapsed: ask an owner to vouch for it",
            Some(KeyStatus::Revoked) | None => {
                "is not among your keys: see `govledger key list` and `key add`"
            }
        };
        ensure!(self.options.sign_with.is_none(), "the key `{}` {why}", path.display());
        note!("warning: nothing is signed, since the key `{}` {why}.", path.display());
        Ok(None)
    }

    /// A signer for any key, enrolled or not.
    pub(crate) fn signing_with(&self, key: SshKey, me: &Me) -> Signer<'_> {
        Signer { session: self, key, me: me.clone() }
    }

    /// The signature for a command that may go without one.
    pub(crate) async fn sign_if_able(&self, statement: Statement) -> Result<Option<Box<Signature>>> {
        match self.signer().await? {
            Some(signer) => signer.sign(statement).await.map(Some),
            None => Ok(None),
        }
    }

    /// For what only says no: a remembered key that is not at hand must not stand in its way.
    pub(crate) fn or_unsigned<T>(&self, signed: Result<Option<T>>) -> Result<Option<T>> {
        match signed {
            Err(error) if self.options.sign_with.is_none() && !error.is::<Exit>() => {
                note!("warning: this goes without a signature: {error:#}");
                Ok(None)
            }
            signed => signed,
        }
    }

    /// The profile in use, if it is this person's.
    pub(crate) fn profile_of(&self, me: &Me) -> Result<Option<Profile>> {
        Ok(self.options.saved()?.filter(|profile| profile.principal_id == me.principal.id))
    }

    /// Makes the person's profile sign with this key from now on, or with none. Without a profile it gives false.
    pub(crate) fn remember(&self, me: &Me, key: Option<&SshKey>) -> Result<bool> {
        let (Some(profile), sign_with) = (self.profile_of(me)?, key.map(|key| key.path.clone())) else {
            return Ok(false);
        };
        if profile.sign_with != sign_with {
            let name = self.options.profile_name();
            key.iter().for_each(|key| note!("The profile `{name}` now signs with `{}`.", key.path.display()));
            Profile { sign_with, ..profile }.save(name)?;
        }
        Ok(true)
    }
}

impl Signer<'_> {
    /// Signs, if the command is confirmed. A dry run gives the statement, with nothing under it.
    pub(crate) async fn sign(&self, statement: Statement) -> Result<Box<Signature>> {
        if self.session.options.dry_run {
            let (key, statement) = (self.key.fingerprint.clone(), self.complete(statement)?);
            return Ok(Signature { key, statement, ssh: None, webauthn: None }.into());
        }
        self.session.require_confirm()?;
        self.sign_unconfirmed(statement).await
    }

    /// Signs what changes nothing, as a step-up.
    pub(crate) async fn sign_unconfirmed(&self, statement: Statement) -> Result<Box<Signature>> {
        let signature = self.key.sign(self.complete(statement)?).await?;
        if self
            .me
            .keys
            .iter()
            .any(|it| it.fingerprint == self.key.fingerprint && it.status == KeyStatus::Active)
        {
            self.session.remember(&self.me, Some(&self.key))?;
        }
        Ok(signature.into())
    }

    /// The company that the token itself names.
    pub(crate) fn company(&self) -> Result<CompanyId> {
        self.session
            .client
            .credential()
            .and_then(company_of_token)
            .ok_or_else(|| anyhow!("only a person's own token can sign"))
    }

    /// Adds who signs, and in which log. Only the log's epoch is taken from the server, and never an earlier one.
    fn complete(&self, statement: Statement) -> Result<Verbatim> {
        let (me, options) = (&self.me, self.session.options);
        let (named, company) = (me.company.verifier_key.parse::<VerifierKey>()?.origin()?, self.company()?);
        let mut is_as_known = named.company == company.to_string();
        if let Some(profile) = options.saved()?.filter(|profile| profile.company_id == company) {
            let pinned = profile.verifier_key.parse::<VerifierKey>()?.origin()?;
            is_as_known &= named.log_name == pinned.log_name && named.epoch >= pinned.epoch;
            is_as_known &= profile.principal_id == me.principal.id
                || Some(&*profile.token) != self.session.client.credential();
        }
        if !is_as_known {
            bail!("the server names another log or person than your login does; nothing was signed");
        }
        let mut nonce = Digest::default();
        getrandom::fill(&mut nonce.0).map_err(Error::msg)?;
        let statement = statement.by(me.principal.id, &me.company.verifier_key);
        let text = statement.once_until(nonce, times::now().plus_seconds(SIGNING_SECONDS)).to_text();
        text.map_err(|_| anyhow!("what would be signed is too long"))
    }
}

/// The caller's keys that count.
pub(crate) fn active_keys(me: &Me) -> impl Iterator<Item = &Key> {
    me.keys.iter().filter(|key| key.status == KeyStatus::Active)
}

/// What to tell someone who must sign, and has named no key.
pub(crate) fn advice(me: &Me) -> &'static str {
    if active_keys(me).any(|key| key.public_key.ssh.is_some()) {
        "this needs your SSH key: pass `--sign-with PATH`, which your profile then remembers"
    } else if active_keys(me).next().is_some() {
        "this needs your passkey: do it in the console, or add an SSH key with `govledger key add --ssh PATH`"
    } else {
        "this needs a key of your own, and none counts: see `govledger key list` and `key add --ssh PATH`"
    }
}
