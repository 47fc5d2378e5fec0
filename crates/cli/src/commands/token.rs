//! `token`: minting, revoking, and root's recovery of an owner.

use anyhow::Result;
use govledger_model::{
    IssueToken, Label, PrincipalId, Recover, Timestamp, TokenFilter, TokenId, TokenKind, Validity,
};

use crate::{
    arguments::{Because, checked, later, one_of},
    options::Options,
    profile::SaveAs,
    session::{Limit, Session},
    storage::DataDir,
    terminal::say,
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List tokens, without their secrets
    List {
        /// Only this principal's
        #[arg(long)]
        principal: Option<String>,
        #[arg(long, value_parser = one_of!(Validity))]
        status: Option<Validity>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Mint a token
    #[command(alias = "issue")]
    Create(Create),
    /// Revoke a token
    Revoke { id: TokenId },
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
    principal: Option<PrincipalId>,
    /// The name of a new person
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
            Self::List { principal, status, limit } => {
                let session = Session::open(options).await?;
                let principal_id = session.principal_if(&principal).await?;
                let call = session.client.tokens().filter(&TokenFilter {
                    principal_id,
                    status,
                    ..Default::default()
                });
                session
                    .list(
                        call,
                        limit,
                        &["id", "principal_id", "kind", "status", "expires_at", "original_minter_id"],
                    )
                    .await
            }
            Self::Create(command) => command.run(&Session::open(options).await?).await,
            Self::Revoke { id } => {
                let session = Session::open(options).await?;
                session.change(session.client.revoke_token(id), |_| format!("Revoked the token {id}.")).await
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

impl RecoverOwner {
    async fn run(self, options: &Options) -> Result<()> {
        let root = self.folder.as_root_in_company(options).await?;
        let body = IssueToken {
            recover: Some(Recover { principal_id: self.principal, name: self.name }),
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
