//! `agent create`.

use anyhow::Result;
use govledger_model::{Agent, CreateAgent, Kind, Label, Rank};
use serde_json::Value;

use super::equipment::Equipment;
use crate::{
    arguments::{self, checked, one_of, unless_empty},
    exit::usage,
    invitation::Invitation,
    session::Session,
    terminal::note,
};

const DEFAULT_ADAPTER: &str = "http";

#[derive(clap::Args)]
pub(crate) struct Create {
    #[arg(value_parser = checked::<Label>)]
    name: Label,
    /// [default: human for the roles `owner` and `admin`, else model]
    #[arg(long, value_parser = one_of!(Kind))]
    kind: Option<Kind>,
    /// Free text; `owner` and `admin` empower a person
    #[arg(long, value_parser = checked::<Label>)]
    role: Option<Label>,
    /// What runs a model [default: http]
    #[arg(long, value_name = "TYPE", value_parser = checked::<Label>)]
    adapter_type: Option<Label>,
    /// JSON, or @FILE
    #[arg(long, value_name = "JSON", value_parser = arguments::json)]
    adapter_config: Option<Value>,
    /// What it can do, with commas between
    #[arg(long, value_delimiter = ',', value_parser = checked::<Label>)]
    skills: Vec<Label>,
    /// The person who answers for it [default: you]
    #[arg(long, value_name = "PERSON")]
    owner: Option<String>,
    /// Your own id for it; a repeat gives the principal that has it
    #[arg(long, value_name = "ID", value_parser = checked::<Label>)]
    external_id: Option<Label>,
    /// Give a person no link with which to enrol a key
    #[arg(long)]
    no_invite: bool,
    #[command(flatten)]
    equipment: Equipment,
}

impl Create {
    pub(super) async fn run(self, session: &Session<'_>) -> Result<()> {
        let is_manager = self.role.as_ref().is_some_and(|role| Rank::of(role) != Rank::Member);
        let kind = self.kind.unwrap_or(if is_manager && self.adapter_type.is_none() {
            Kind::Human
        } else {
            Kind::Model
        });
        let body = CreateAgent {
            name: self.name,
            role: self.role,
            kind: Some(kind),
            adapter_type: self.adapter_type.or(DEFAULT_ADAPTER.parse().ok().filter(|_| kind == Kind::Model)),
            adapter_config: self.adapter_config,
            skills: unless_empty(self.skills),
            owner_id: session.principal_if(&self.owner).await?,
            external_id: self.external_id,
        };
        if self.equipment.is_wanted() {
            return self.equipment.create(session, body).await;
        }
        if self.equipment.save_as.is_wanted() {
            return Err(usage("`--save-as` needs `--tools`; otherwise use `govledger token create`"));
        }
        let Some(mut agent) = session.submit(session.client.create_agent(&body)).await? else {
            return Ok(());
        };
        let mut token = None;
        if kind == Kind::Human && agent.status == 201 && !self.no_invite {
            // The person exists either way, and whoever may create one need not be allowed to invite them.
            match session.client.invite(agent.id).await {
                Ok(invited) => token = Some(invited.value),
                Err(error) => note!("There is no invitation, which `govledger key invite` makes: {error}"),
            }
        }
        let invitation = token.as_ref().map(|token| Invitation::new(session, token)).transpose()?;
        if let Some(invitation) = &invitation {
            agent.json["invitation"] = invitation.json();
        }
        session.announce(&agent, &created(&agent, agent.status, &body))?;
        invitation.iter().filter(|_| !session.options.json).try_for_each(|it| it.print(&body.name))?;
        session.warn_if_shared(&body.name).await;
        Ok(())
    }
}

pub(super) fn created(agent: &Agent, status: u16, body: &CreateAgent) -> String {
    match status {
        201 if agent.suspended => format!(
            "Created the {} {} ({}). It is suspended: see `govledger agent show`.",
            agent.kind, body.name, agent.id
        ),
        201 => format!("Created the {} {} ({}).", agent.kind, body.name, agent.id),
        _ => format!("The {} {} has that external id already.", agent.kind, agent.id),
    }
}
