//! `log` and `erase`: commands about the log itself.

mod anchor;

use anyhow::{Result, ensure};
use govledger_log::SignedCheckpoint;
use govledger_model::Seq;
use serde_json::json;

use crate::{
    arguments::{Because, MaybeBecause, unless_empty},
    exit::usage,
    options::{LONG_TIMEOUT, Options},
    output::{self, counted},
    session::{Limit, Session},
    storage::DataDir,
    terminal::say,
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the latest signed checkpoint, to keep for `audit --since`
    Checkpoint,
    /// Print the pinned key, for an auditor
    Key,
    /// List erasures
    Erasures(Limit),
    /// Give a restored company the last checkpoint that was kept of it, on the server's host
    Anchor(anchor::Anchor),
    /// Serve a restored company as it is, with the root token; records that its end could not be checked
    Accept {
        #[command(flatten)]
        because: Because,
        #[command(flatten)]
        folder: DataDir,
    },
    /// Give up a lost history and go on, with the root token; flags every model and voids every token
    Resume {
        /// Also if the company is served, and so has no loss that the server knows of
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        because: Because,
        #[command(flatten)]
        folder: DataDir,
    },
    /// Let the log's time go back to the clock's, with the root token
    ClockReset {
        #[command(flatten)]
        because: MaybeBecause,
        #[command(flatten)]
        folder: DataDir,
    },
}

#[derive(clap::Args)]
pub(crate) struct Erase {
    /// The text of these events
    #[arg(long, value_name = "SEQ", value_delimiter = ',', required_unless_present = "principal")]
    sequences: Vec<Seq>,
    /// The text of every event by or about this person
    #[arg(long, value_name = "PERSON", conflicts_with = "sequences")]
    principal: Option<String>,
    #[command(flatten)]
    because: Because,
}

impl Command {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        match self {
            Self::Checkpoint => {
                let checkpoint = SignedCheckpoint::parse(&options.client()?.checkpoint().bytes().await?)?;
                output::document(options, "checkpoint", &checkpoint.to_string())
            }
            Self::Key => {
                let key =
                    options.pinned_key()?.ok_or_else(|| usage("no key is pinned: run `govledger login`"))?;
                // It prints the pin also where no server answers.
                if let Ok(client) = options.client()
                    && let Ok(me) = client.me().timeout(std::time::Duration::from_secs(2)).await
                {
                    super::login::warn_if_outdated(&key.to_string(), &me);
                }
                if options.json {
                    output::json(&json!({"verifier_key": key.to_string()}))
                } else {
                    say!("{key}")
                }
            }
            Self::Erasures(limit) => {
                let session = Session::open(options).await?;
                let columns = ["erased_at", "erased_by", "principal_id", "sequences", "reason"];
                session.list(session.client.erasures(), limit, &columns).await
            }
            Self::Anchor(anchor) => anchor.run(options).await,
            Self::Accept { because, folder } => {
                let root = folder.as_root_in_company(options).await?;
                ensure!(
                    !is_served(&root).await?,
                    "the company is served, so there is nothing to accept, and nothing was changed"
                );
                let sentence =
                    "The log goes on as it is. Repeat any flag or revocation that it may have lost.";
                root.change(root.client.accept_log(&because.body()), |_| sentence.into()).await
            }
            Self::Resume { force, because, folder } => {
                let root = folder.as_root_in_company(options).await?;
                // Typed a second time, it would void the tokens that were minted since the first.
                ensure!(
                    force || !is_served(&root).await?,
                    "the company is served, so there is nothing to resume, and nothing was changed. If it has lost \
                     events all the same, add `--force`"
                );
                let sentence = |company: &govledger_model::Company| {
                    let key = &company.verifier_key;
                    format!(
                        "The log goes on under the key {key}. Every token is void: see `govledger token recover`. Budgets have forgotten what the lost events spent."
                    )
                };
                root.change(root.client.resume_log(&because.body()), sentence).await
            }
            Self::ClockReset { because, folder } => {
                let root = folder.as_root_in_company(options).await?;
                root.change(root.client.reset_clock(&because.body()), |_| {
                    "The log's time is the clock's.".into()
                })
                .await
            }
        }
    }
}

/// A server has no state of a damaged company.
async fn is_served(root: &Session<'_>) -> Result<bool> {
    match root.client.state_digest().timeout(LONG_TIMEOUT).await {
        Ok(_) => Ok(true),
        Err(error) if error.problem().is_some_and(|problem| problem.code.starts_with("ledger_")) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

impl Erase {
    pub(crate) async fn run(self, session: &Session<'_>) -> Result<()> {
        let call = session.client.erase(&govledger_model::Erase {
            sequences: unless_empty(self.sequences),
            principal_id: session.principal_if(&self.principal).await?,
            reason: self.because.reason,
        });
        session
            .change(call, |erasure| {
                format!("Erased the text of {}.", counted(erasure.sequences.len(), "event"))
            })
            .await
    }
}
