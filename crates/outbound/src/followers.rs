//! What a server runs beside its ledger.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use govledger_ledger::Ledger;
use tokio::task::JoinSet;

use crate::{
    webhooks::Webhook,
    witness::{self, RemoteWitness},
};

/// The tasks that deliver webhooks and collect cosignatures. Dropping this ends them.
#[must_use = "the followers end when this is dropped"]
pub struct Followers {
    _tasks: JoinSet<()>,
}

impl Followers {
    /// Call it before the server takes commands: a new webhook is sent all that happens from now on, and a
    /// company that a witness shows to have lost events must not be served first.
    pub async fn start(
        ledger: &Ledger,
        webhooks: Vec<Webhook>,
        witnesses: Vec<RemoteWitness>,
    ) -> Result<Self> {
        let (mut tasks, mut names) = (JoinSet::new(), HashSet::new());
        for name in webhooks.iter().map(Webhook::name) {
            ensure!(names.insert(name), "two webhooks are named `{name}`: write each as NAME=URL");
        }
        for webhook in webhooks {
            tasks.spawn(webhook.open(ledger.clone()).await?);
        }
        if !witnesses.is_empty() {
            witness::compare_all(ledger, &witnesses).await;
            tasks.spawn(witness::collect(ledger.clone(), witnesses.into()));
        }
        Ok(Self { _tasks: tasks })
    }
}
