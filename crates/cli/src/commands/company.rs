//! `settings` and `companies`.

use anyhow::Result;
use govledger_model::{CompanyPage, DamagedCompany, UpdateSettings, limits};
use serde_json::{Value, json};

use crate::{
    exit::{Exit, FAILED, usage},
    options::Options,
    output::{self, WHOLE_ID},
    session::{Limit, Session},
    storage::DataDir,
    terminal::note,
};

#[derive(clap::Subcommand)]
pub(crate) enum SettingsCommand {
    /// Show every setting
    Show,
    /// Change settings, by the names that `show` prints
    Set {
        #[arg(required = true, value_name = "NAME=VALUE", value_parser = assignment)]
        settings: Vec<(String, Value)>,
    },
}

impl SettingsCommand {
    pub(crate) async fn run(self, session: &Session<'_>) -> Result<()> {
        match self {
            Self::Show => session.show(session.client.settings()).await,
            Self::Set { settings } => {
                let body: UpdateSettings =
                    serde_json::from_value(settings.into_iter().collect()).map_err(usage)?;
                session
                    .change(session.client.update_settings(&body), |_| "The settings are changed.".into())
                    .await
            }
        }
    }
}

fn assignment(argument: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = argument.split_once('=').ok_or("write it as in `approval_ttl_seconds=3600`")?;
    Ok((name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

#[derive(clap::Args)]
pub(crate) struct Companies {
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    folder: DataDir,
}

impl Companies {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        let root = self.folder.as_root(options)?;
        let CompanyPage { items, damaged, .. } = self.read(&root).await?;
        let items = Vec::from_iter(items.iter().map(|company| json!(company)));
        if options.json {
            output::json(&json!({"items": items, "damaged": damaged}))?;
        } else if !items.is_empty() {
            // `--company-id` is used where nothing can be listed, so the ids are whole.
            root.names().await.table(&items, &[WHOLE_ID, "name", "created_at", "oversight_vacant"])?;
        } else if damaged.is_empty() {
            note!("There are none.");
        }
        for DamagedCompany { id, code, detail } in &damaged {
            note!("{id} is not served: {detail} ({code})");
        }
        if damaged.is_empty() { Ok(()) } else { Err(Exit::Quietly(FAILED).into()) }
    }

    /// The pages as one.
    async fn read(&self, root: &Session<'_>) -> Result<CompanyPage> {
        let (mut call, mut all) = (root.client.companies(), CompanyPage::default());
        let mut wanted = self.limit.limit.map_or(usize::MAX, |limit| limit as usize);
        loop {
            let page = root.send(&call.clone().query("limit", wanted.min(limits::PAGE_ITEMS))).await?.value;
            wanted = wanted.saturating_sub(page.items.len() + page.damaged.len());
            all.items.extend(page.items);
            all.damaged.extend(page.damaged);
            match page.next_cursor.filter(|_| wanted > 0) {
                Some(cursor) => call = call.query("cursor", cursor),
                None => return Ok(all),
            }
        }
    }
}
