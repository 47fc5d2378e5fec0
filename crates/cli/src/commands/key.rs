//! `key`: people's own SSH keys and passkeys, and invitations.

mod add;
mod vouch;

use anyhow::{Error, Result, bail, ensure};
use govledger_describe::handle;
use govledger_model::{Action, Key, KeyFilter, KeyStatus, RevokeKey, Statement, Text};
use govledger_signatures::fingerprint;

use crate::{
    arguments::{MaybeBecause, one_of},
    exit::{Exit, usage},
    invitation::Invitation,
    output::{self, listed},
    session::{Limit, Session},
    ssh::SshKey,
    terminal::note,
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Enrol an SSH key of your own; with an invitation's link as --token, your first
    Add(add::Add),
    /// List keys, with their fingerprints
    List {
        /// Only this person's; `me` is you
        person: Option<String>,
        #[arg(long, value_parser = one_of!(KeyStatus))]
        status: Option<KeyStatus>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Sign that a key is its holder's: another of yours, or as an owner anyone's
    Vouch(vouch::Vouch),
    /// Revoke a key for good: one of yours, or as an owner anyone's
    Revoke {
        /// Its fingerprint, id or name
        key: String,
        #[command(flatten)]
        because: MaybeBecause,
    },
    /// Make a one-time link with which a person enrols a key
    Invite { person: String },
}

impl Command {
    pub(crate) async fn run(self, session: &Session<'_>) -> Result<()> {
        let client = &session.client;
        match self {
            Self::Add(command) => command.run(session).await,
            Self::List { person, status, limit } => {
                let principal_id = session.principal_if(&person).await?;
                let call = client.keys().filter(&KeyFilter { principal_id, status });
                let columns =
                    ["id", "principal_id", "name", "fingerprint", "status", "vouched_by", "created_at"];
                session.list(call, limit, &columns).await
            }
            Self::Vouch(command) => command.run(session).await,
            Self::Revoke { key, because } => revoke(session, &key, because).await,
            Self::Invite { person } => {
                let call = client.invite(session.principal(&person).await?);
                let Some(mut token) = session.submit(call).await? else { return Ok(()) };
                let invitation = Invitation::new(session, &token.value)?;
                if !session.options.json {
                    return invitation.print(&person);
                }
                token.json["url"] = invitation.json()["url"].take();
                output::json(&token.json)
            }
        }
    }
}

async fn revoke(session: &Session<'_>, given: &str, because: MaybeBecause) -> Result<()> {
    let (key, me) = (find(session, given).await?, session.client.me().await?.value);
    ensure!(key.status != KeyStatus::Revoked, "the key {} is revoked already", key.fingerprint);
    note!("This revokes {}.", in_words(session, &key).await);
    let pending = KeyFilter { principal_id: Some(key.principal_id), status: Some(KeyStatus::Pending) };
    let pending = session.client.keys().filter(&pending).all().await?;
    for other in pending.iter().filter(|it| it.id != key.id && it.vouched_by.is_some()) {
        note!(
            "An owner vouched for the key {}, which starts to count once it is the only one left. Revoke it too if it is not the right one.",
            other.fingerprint
        );
    }
    let statement = Statement::about_key(Action::KeyRevoke, key.principal_id, key.fingerprint.clone());
    let signature = match session.sign_if_able(statement).await {
        signed if key.status != KeyStatus::Active => session.or_unsigned(signed)?,
        Err(error) if !error.is::<Exit>() => {
            note!("If your key is lost, revoke it with another of yours, or ask an owner to.");
            return Err(error);
        }
        signed => signed?,
    };
    let call = session.client.revoke_key(key.id, &RevokeKey { reason: because.reason, signature });
    let Some(revoked) = session.submit(call).await? else { return Ok(()) };
    if let Some(path) = session.profile_of(&me)?.and_then(|profile| profile.sign_with)
        && SshKey::open(&path).await.is_ok_and(|own| own.fingerprint == key.fingerprint)
    {
        session.remember(&me, None)?;
    }
    if key.public_key.ssh.is_some() && key.status == KeyStatus::Active {
        note!(
            "Tokens go on working. If its computer is lost, also run `govledger token revoke --all {}`.",
            key.principal_id
        );
    }
    if key.status == KeyStatus::Active {
        note!(
            "Approvals that it signed hold until they are used or withdrawn: see `govledger approvals --status approved`."
        );
    }
    session.announce(&revoked, &format!("Revoked the key {}.", key.fingerprint))
}

/// The key that has this fingerprint, id, handle or name: a revoked one only by its fingerprint, and if no other has it.
/// Its fingerprint is worked out here.
async fn find(session: &Session<'_>, given: &str) -> Result<Key> {
    let (given, mut keys) = (given.trim(), session.client.keys().all().await?);
    let wanted = given.to_lowercase();
    // Anyone names their own key, so a name must not take over what a fingerprint means.
    let is_meant = |key: &Key| match given.starts_with("SHA256:") {
        true => *key.fingerprint == *given,
        false => {
            let name = key.name.as_ref().and_then(Text::shown).map(|name| name.to_lowercase());
            [Some(key.id.to_string()), Some(handle(key.id)), name].contains(&Some(wanted.clone()))
        }
    };
    keys.retain(is_meant);
    let last_revoked = keys.last().filter(|_| given.starts_with("SHA256:")).cloned();
    keys.retain(|key| key.status != KeyStatus::Revoked);
    keys.extend(last_revoked.filter(|_| keys.is_empty()));
    let key = match keys.as_slice() {
        [] => bail!(
            "you can see no key `{given}`, or it is revoked. Give its fingerprint, as `govledger key list` shows it"
        ),
        [key] => key.clone(),
        several => {
            let fingerprints = listed(several.iter().map(|key| &key.fingerprint));
            return Err(usage(format_args!(
                "several keys could be `{given}`; give a fingerprint: {fingerprints}"
            )));
        }
    };
    let own = fingerprint(&key.public_key).map_err(Error::msg)?;
    ensure!(own == key.fingerprint, "the server calls the key {own} {}; nothing was signed", key.fingerprint);
    Ok(key)
}

async fn in_words(session: &Session<'_>, key: &Key) -> String {
    let kind = if key.public_key.passkey.is_some() { "passkey" } else { "SSH key" };
    format!("the {kind} {} of {}", key.fingerprint, session.names().await.describe(key.principal_id))
}
