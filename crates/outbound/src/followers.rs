//! What a server runs beside its ledger.

use std::{collections::HashSet, time::Duration};

use anyhow::{Result, ensure};
use govledger_ledger::Ledger;
use tokio::task::JoinSet;

use crate::{
    lag::Lag,
    metrics::Metrics,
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
    ///
    /// A log that does not grow is cosigned again after each `refresh`.
    pub async fn start(
        ledger: &Ledger,
        webhooks: Vec<Webhook>,
        witnesses: Vec<RemoteWitness>,
        refresh: Duration,
    ) -> Result<Self> {
        let (mut tasks, mut names) = (JoinSet::new(), HashSet::new());
        for name in webhooks.iter().map(Webhook::name) {
            ensure!(names.insert(name), "two webhooks are named `{name}`: write each as NAME=URL");
        }
        let mut metrics = Metrics { clock: ledger.clock(), webhooks: Vec::new(), witnesses: Vec::new() };
        for webhook in webhooks {
            let (lag, cursors) = (Lag::new(webhook.name().to_owned()), webhook.cursors(ledger));
            tasks.spawn(webhook.open(ledger.clone()).await?);
            tasks.spawn(lag.clone().watch(ledger.clone(), cursors));
            metrics.webhooks.push(lag);
        }
        for remote in &witnesses {
            let label = remote.label();
            // One witness may have two addresses.
            if metrics.witnesses.iter().all(|lag| lag.label != label) {
                let lag = Lag::new(label);
                tasks.spawn(lag.clone().watch(ledger.clone(), witness::Cosignatures::of(remote, ledger)));
                metrics.witnesses.push(lag);
            }
        }
        if !witnesses.is_empty() {
            witness::compare_all(ledger, &witnesses).await;
            tasks.spawn(witness::collect(
                ledger.clone(),
                witnesses.into(),
                metrics.witnesses.clone().into(),
                refresh,
            ));
        }
        ledger.set_follower_metrics(metrics);
        Ok(Self { _tasks: tasks })
    }
}
