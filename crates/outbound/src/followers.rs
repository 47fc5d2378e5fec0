//! What a server runs beside its ledger.

use std::{collections::HashSet, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use govledger_ledger::Ledger;
use tokio::task::JoinSet;

use crate::{
    lag::Lag,
    metrics::Metrics,
    notices::Notices,
    subscription::Subscription,
    webhooks::Webhook,
    witness::{self, RemoteWitness},
};

/// The tasks that deliver webhooks and notices, and collect cosignatures. Dropping this ends them.
#[must_use = "the followers end when this is dropped"]
pub struct Followers {
    _tasks: JoinSet<()>,
}

impl Followers {
    /// Call it before the server takes commands: a new receiver is sent all that happens from now on, and a
    /// company that a witness shows to have lost events must not be served first.
    ///
    /// A log that does not grow is cosigned again after each `refresh`.
    pub async fn start(
        ledger: &Ledger,
        webhooks: Vec<Webhook>,
        notices: Notices,
        witnesses: Vec<RemoteWitness>,
        refresh: Duration,
    ) -> Result<Self> {
        let (mut tasks, mut names) = (JoinSet::new(), HashSet::new());
        for name in webhooks.iter().map(|webhook| &webhook.subscription.name) {
            ensure!(names.insert(name), "two webhooks are named `{name}`: write each as NAME=URL");
        }
        let mut metrics = Metrics {
            clock: ledger.clock(),
            webhooks: Vec::new(),
            notices: Vec::new(),
            witnesses: Vec::new(),
        };
        for webhook in webhooks {
            let subscription = webhook.subscription.clone();
            tasks.spawn(webhook.open(ledger.clone()).await?);
            metrics.webhooks.push(watch_lag(&mut tasks, ledger, &subscription));
        }
        for receiver in notices.receivers {
            let subscription = receiver.subscription.clone();
            tasks.spawn(receiver.open(ledger.clone(), notices.console.clone()).await?);
            metrics.notices.push(watch_lag(&mut tasks, ledger, &subscription));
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

fn watch_lag(tasks: &mut JoinSet<()>, ledger: &Ledger, subscription: &Subscription) -> Arc<Lag> {
    let lag = Lag::new(subscription.name.clone());
    tasks.spawn(lag.clone().watch(ledger.clone(), subscription.places(ledger)));
    lag
}
