//! `group`.

use anyhow::Result;
use govledger_model::{AddMember, Label, Named, Timestamp};

use crate::{
    arguments::{MaybeBecause, checked},
    guided::Guided,
    session::{Limit, Session},
    times::later,
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List groups, with their members
    List(Limit),
    /// Create one
    Create {
        #[arg(value_parser = checked::<Label>)]
        name: Label,
    },
    /// Add a person to one
    Add {
        group: String,
        person: String,
        /// A time, or a span such as 30d
        #[arg(long, value_name = "TIME", value_parser = later)]
        expires: Option<Timestamp>,
        #[command(flatten)]
        guided: Guided,
        #[command(flatten)]
        because: MaybeBecause,
    },
    /// Remove a person from one
    Remove { group: String, person: String },
}

impl Command {
    pub(crate) async fn run(self, session: &Session<'_>) -> Result<()> {
        let client = &session.client;
        match self {
            Self::List(limit) => {
                session.list(client.groups(), limit, &["id", "name", "members", "member_count"]).await
            }
            Self::Create { name } => {
                let call = client.create_group(&Named { name: name.clone() });
                session.change(call, |group| format!("Created the group {name} ({}).", group.id)).await
            }
            Self::Add { group, person, expires, guided, because } => {
                let resolve_i1 = guided.body(session, because.reason.as_ref()).await?;
                let body =
                    AddMember { user_id: session.principal(&person).await?, expires_at: expires, resolve_i1 };
                let call = client.add_member(session.group(&group).await?, &body);
                session.change_guided(call, |_| format!("{person} is in {group}.")).await
            }
            Self::Remove { group, person } => {
                let call =
                    client.remove_member(session.group(&group).await?, session.principal(&person).await?);
                session.change(call, |_| format!("{person} is no longer in {group}.")).await
            }
        }
    }
}
