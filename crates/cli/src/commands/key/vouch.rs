//! `key vouch`.

use anyhow::{Result, bail};
use govledger_model::{Action, Fingerprint, Key, KeyStatus, PrincipalId, Statement, WithSignature};

use super::{find, in_words};
use crate::{
    exit::usage,
    session::Session,
    signing,
    terminal::{self, note},
};

#[derive(clap::Args)]
pub(crate) struct Vouch {
    /// The fingerprint that its holder gave you, or the key's id or name
    key: String,
    /// Its holder is another owner, so that those whom it vouches for are trusted too
    #[arg(long)]
    owner: bool,
    /// It is another key of your own, so that it speaks for you
    #[arg(long, conflicts_with = "owner")]
    mine: bool,
    /// Do not ask, and take the server's word for the key
    #[arg(long)]
    yes: bool,
}

impl Vouch {
    pub(super) async fn run(self, session: &Session<'_>) -> Result<()> {
        let (key, me) = (find(session, &self.key).await?, session.client.me().await?.value);
        let Some(signer) = session.signer_of(&me).await? else { bail!(signing::advice(&me)) };
        let statement = statement(session, key.principal_id, &key.fingerprint).await?;
        let is_own = key.principal_id == me.principal.id;
        let whose = match (is_own, statement.of_owner) {
            (true, _) => ", as your own: it will speak for you",
            (false, true) => ", as an owner's: those whom it vouches for will be trusted too",
            (false, false) => "",
        };
        note!("This vouches for {}{whose}.", in_words(session, &key).await);
        if self.owner && !statement.of_owner {
            bail!("its holder is no owner; nothing was signed");
        }
        if self.mine && !is_own {
            bail!("it is someone else's key; nothing was signed");
        }
        // The server could slip in a key of its own, call it the caller's, or call anyone an owner.
        let doubt = if self.key.trim() != &*key.fingerprint {
            Some("name the key by the fingerprint that its holder gave you, or add `--yes`")
        } else if is_own {
            (!self.mine).then_some("if you made this key yourself, add `--mine`")
        } else {
            (statement.of_owner && !self.owner).then_some("if its holder is an owner, add `--owner`")
        };
        if let Some(advice) = doubt.filter(|_| !self.yes && !session.options.dry_run) {
            session.require_confirm()?;
            match terminal::agrees("Is all of that so, and is this the fingerprint that its holder has?")? {
                Some(true) => {}
                Some(false) => bail!("nothing was signed"),
                None => return Err(usage(format_args!("nothing was signed: {advice}"))),
            }
        }
        let body = WithSignature { signature: signer.sign(statement).await? };
        let call = session.client.vouch_for_key(key.id, &body);
        let waits = " It stays pending until its holder confirms it with their earlier key. If that one is lost, revoke it, \
                     and this one takes its place.";
        let sentence = |vouched: &Key| {
            let rest = if vouched.status == KeyStatus::Pending { waits } else { "" };
            format!("Vouched for the key {}.{rest}", key.fingerprint)
        };
        session.change(call, sentence).await
    }
}

pub(super) async fn statement(
    session: &Session<'_>,
    holder: PrincipalId,
    key: &Fingerprint,
) -> Result<Statement> {
    let owners = session.client.owners().all().await?;
    let of_owner = owners.iter().any(|owner| owner.id == holder);
    Ok(Statement { of_owner, ..Statement::about_key(Action::KeyVouch, holder, key.clone()) })
}
