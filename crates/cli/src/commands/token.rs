//! `token`: minting, renewing, revoking, and root's recovery of an owner.

use anyhow::{Context, Result, bail};
use govledger_model::{
    IssueToken, Label, PrincipalId, Reason, Recover, Timestamp, TokenFilter, TokenId, TokenKind, Validity,
    WithOptionalReason,
};

use crate::{
    arguments::{Because, checked, one_of},
    handles::{IdOrHandle, id_if},
    options::Options,
    output::{counted, to_the_second},
    profile::{Profile, SaveAs},
    session::{Limit, Session},
    storage::DataDir,
    terminal::{note, say},
    times::later,
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List tokens, without their secrets
    List {
        /// Only this principal's
        #[arg(long)]
        principal: Option<String>,
        /// Only those that this principal minted for others, and their copies
        #[arg(long, value_name = "PRINCIPAL")]
        minted_by: Option<String>,
        #[arg(long, value_parser = one_of!(Validity))]
        status: Option<Validity>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Mint a token
    #[command(alias = "issue")]
    Create(Create),
    /// Mint a token that follows one which is about to expire, and save it wherever that one is saved
    Renew {
        /// Whose
        #[arg(default_value = "me")]
        principal: String,
        /// A time, or a span such as 30d [default: 90d]
        #[arg(long, value_name = "TIME", value_parser = later)]
        expires: Option<Timestamp>,
    },
    /// Revoke a token, with the copies that its holder minted with it
    Revoke {
        #[arg(required_unless_present = "all")]
        id: Option<IdOrHandle<TokenId>>,
        /// Revoke every token of this principal instead
        #[arg(long, value_name = "PRINCIPAL", conflicts_with = "id")]
        all: Option<String>,
        /// With --all: why, for the record
        #[arg(long, conflicts_with = "id", value_parser = checked::<Reason>)]
        reason: Option<Reason>,
    },
    /// Print the token in use, for scripts
    Print,
    /// Make a person an owner and mint their token, with the root token
    Recover(RecoverOwner),
}

#[derive(clap::Args)]
pub(crate) struct Create {
    /// Whose
    #[arg(default_value = "me")]
    principal: String,
    /// [default: interactive for a person, else api]
    #[arg(long, value_parser = one_of!(TokenKind))]
    kind: Option<TokenKind>,
    /// A time, or a span such as 30d [default: 90d]
    #[arg(long, value_name = "TIME", value_parser = later)]
    expires: Option<Timestamp>,
    #[command(flatten)]
    save_as: SaveAs,
}

#[derive(clap::Args)]
pub(crate) struct RecoverOwner {
    /// The id of a person whom the company has
    #[arg(long, value_name = "ID", required_unless_present = "name", conflicts_with = "name")]
    principal: Option<IdOrHandle<PrincipalId>>,
    /// The name of an owner, or of a new person
    #[arg(long, value_parser = checked::<Label>)]
    name: Option<Label>,
    /// Recover although an owner or admin has a live token, and revoke this person's
    #[arg(long)]
    revoke_existing: bool,
    #[command(flatten)]
    because: Because,
    #[command(flatten)]
    folder: DataDir,
}

impl Command {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        match self {
            Self::List { principal, minted_by, status, limit } => {
                let session = Session::open(options).await?;
                let principal_id = session.principal_if(&principal).await?;
                let original_minter_id = session.principal_if(&minted_by).await?;
                let call = session.client.tokens().filter(&TokenFilter {
                    principal_id,
                    original_minter_id,
                    status,
                    ..Default::default()
                });
                session
                    .list(
                        call,
                        limit,
                        &[
                            "id",
                            "principal_id",
                            "kind",
                            "status",
                            "created_at",
                            "expires_at",
                            "original_minter_id",
                        ],
                    )
                    .await
            }
            Self::Create(command) => command.run(&Session::open(options).await?).await,
            Self::Renew { principal, expires } => {
                renew(&Session::open(options).await?, &principal, expires).await
            }
            Self::Revoke { id: Some(id), .. } => {
                let session = Session::open(options).await?;
                let id = id.id(&session.client).await?;
                session
                    .change(session.client.revoke_token(id), |_| {
                        format!("Revoked the token {id}, and any copy of it but the one in use.")
                    })
                    .await
            }
            Self::Revoke { all, reason, .. } => {
                let (session, whose) = (Session::open(options).await?, all.unwrap_or_default());
                let call = session
                    .client
                    .revoke_all_tokens(session.principal(&whose).await?, &WithOptionalReason { reason });
                session
                    .change(call, |it| {
                        let done =
                            format!("Revoked {} of {whose}.", counted(it.revoked_token_ids.len(), "token"));
                        match it.passkey_ids.len() {
                            0 => done,
                            left => format!(
                                "{done} They can still sign in with {}: see `govledger key list`.",
                                counted(left, "passkey")
                            ),
                        }
                    })
                    .await
            }
            Self::Print => say!("{}", options.credential()?),
            Self::Recover(command) => command.run(options).await,
        }
    }
}

impl Create {
    async fn run(self, session: &Session<'_>) -> Result<()> {
        self.save_as.check(session.options)?;
        let principal_id = Some(session.principal(&self.principal).await?);
        let body =
            IssueToken { principal_id, kind: self.kind, expires_at: self.expires, ..Default::default() };
        let Some(token) = session.submit(session.client.issue_token(&body)).await? else { return Ok(()) };
        let minted = format!("Minted the {} token {} for {}.", token.kind, token.id, self.principal);
        // The secret comes only once, so it is saved even if nobody reads the output.
        let printed = session.announce(&token, &minted);
        self.save_as.save(session, &token).await.and(printed)
    }
}

/// The old token is left to expire, because a program may still be running on it.
async fn renew(session: &Session<'_>, whose: &str, expires_at: Option<Timestamp>) -> Result<()> {
    let (me, holder) = (session.client.me().await?, session.principal(whose).await?);
    let is_own = holder == me.principal.id;
    if is_own && me.credential.kind == TokenKind::Api {
        bail!(
            "an api token cannot renew itself, or a stolen one would never end. An owner or admin renews an agent's, and a person mints their own with their interactive token"
        );
    }
    // A person may have saved an api token too, so of their own profiles only those with the token in use are renewed.
    let used = session.options.credential()?;
    let mut profiles = Profile::all()?;
    profiles.retain(|(_, it)| {
        it.principal_id == holder && it.url == session.client.server() && (!is_own || it.token == used)
    });
    let body = IssueToken { principal_id: Some(holder), expires_at, ..Default::default() };
    let Some(token) = session.submit(session.client.issue_token(&body)).await? else { return Ok(()) };
    let until = to_the_second(token.expires_at);
    let printed = session.announce(
        &token,
        &format!("Minted the token {} for {whose}, until {until}. No older token was revoked.", token.id),
    );
    for (name, profile) in profiles {
        Profile { token: token.token.clone().context("the server's answer has no token")?, ..profile }
            .save(&name)?;
        note!("Saved it in the profile `{name}`.");
    }
    printed
}

impl RecoverOwner {
    async fn run(self, options: &Options) -> Result<()> {
        let root = self.folder.as_root_in_company(options).await?;
        let body = IssueToken {
            recover: Some(Recover {
                principal_id: id_if(&self.principal, &root.client).await?,
                name: self.name,
            }),
            reason: Some(self.because.reason),
            revoke_existing: self.revoke_existing.then_some(true),
            ..Default::default()
        };
        let call = root.client.issue_token(&body);
        root.change(call, |token| {
            format!("{} is an owner, and can use `govledger login`.", token.principal_id)
        })
        .await
    }
}
