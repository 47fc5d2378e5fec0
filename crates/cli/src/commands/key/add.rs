//! `key add`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use govledger_client::Answer;
use govledger_model::{Action, AddKey, Fingerprint, Key, KeyStatus, Label, Me, Statement, WithSignature};

use super::vouch;
use crate::{
    arguments::checked,
    session::Session,
    signing::active_keys,
    ssh::SshKey,
    terminal::{note, quoted},
};

#[derive(clap::Args)]
pub(crate) struct Add {
    /// The private key, or the .pub of one in ssh-agent
    #[arg(long, value_name = "PATH")]
    ssh: PathBuf,
    /// What to call it [default: the file's name]
    #[arg(long, value_parser = checked::<Label>)]
    name: Option<Label>,
}

impl Add {
    pub(super) async fn run(self, session: &Session<'_>) -> Result<()> {
        let (key, me) = (SshKey::open(&self.ssh).await?, session.client.me().await?.value);
        let name = self.name.or_else(|| key.path.file_stem()?.to_str()?.parse().ok());
        let name = name.context("the file's name will not do for the key: give `--name`")?;
        let signer = session.signing_with(key, &me);
        let (key, fingerprint) = (&signer.key, &signer.key.fingerprint);
        let statement = Statement::about_key(Action::KeyAdd, me.principal.id, fingerprint.clone());
        let body =
            AddKey { name, public_key: key.public_key.clone(), signature: signer.sign(statement).await? };
        let adding = session.adding(&me, fingerprint).await?;
        let Some(mut added) = adding.submit(session.client.add_key(&body)).await? else { return Ok(()) };

        // The key is enrolled, whatever becomes of the rest.
        if added.value.status == KeyStatus::Pending && !me.credential.invitation {
            match vouch_with_earlier(session, &me, &added, fingerprint).await {
                Ok(vouched) => added = vouched.unwrap_or(added),
                Err(error) => note!("warning: your earlier key did not vouch for it: {error:#}"),
            }
        }
        let is_remembered = has_working_key(session, &me).await? || session.remember(&me, Some(key))?;
        session
            .announce(&added, &format!("Added the key {fingerprint}, which is {}.", added.value.status))?;
        if added.value.status == KeyStatus::Pending {
            let how = match active_keys(&me).any(|it| it.public_key.passkey.is_some()) {
                true => "Confirm it with your passkey in the console".to_owned(),
                false => format!(
                    "Where your earlier key is, run `govledger key vouch {fingerprint} --mine --confirm`"
                ),
            };
            note!(
                "It does not count yet. {how}. If your earlier key is lost, an owner revokes that, and vouches for this fingerprint."
            );
        } else if added.vouched_by.is_none() {
            note!(
                "Your lifts, and approvals such as of payments, now need it. Give its fingerprint to an owner to vouch for, or as an owner to your auditor."
            );
        }
        let path = quoted(key.path.display());
        if me.credential.invitation {
            note!(
                "The invitation is used up, and an SSH key cannot sign in: you need a passkey or a token to go on. If you \
                 have no token, ask an owner or admin for one. Then run `govledger login --sign-with {path}`."
            );
        } else if !is_remembered {
            note!("You have no profile that could remember it, so pass `--sign-with {path}`.");
        }
        Ok(())
    }
}

async fn vouch_with_earlier(
    session: &Session<'_>,
    me: &Me,
    added: &Key,
    fingerprint: &Fingerprint,
) -> Result<Option<Answer<Key>>> {
    let Some(earlier) = session.signer_of(me).await? else { return Ok(None) };
    let signature = earlier.sign(vouch::statement(session, me.principal.id, fingerprint).await?).await?;
    session.submit(session.client.vouch_for_key(added.id, &WithSignature { signature })).await
}

async fn has_working_key(session: &Session<'_>, me: &Me) -> Result<bool> {
    let Some(path) = session.profile_of(me)?.and_then(|profile| profile.sign_with) else { return Ok(false) };
    let key = SshKey::open(&path).await;
    Ok(key.is_ok_and(|key| active_keys(me).any(|it| it.fingerprint == key.fingerprint)))
}
