//! `stop`: the emergency stop, and its end.

use anyhow::Result;
use govledger_model::{EmergencyStop, LiftAll, Statement, StopLifted};

use crate::arguments::Because;
use crate::options::Options;
use crate::output::counted;
use crate::session::Session;
use crate::storage::DataDir;

#[derive(clap::Args)]
pub(crate) struct Stop {
    /// End the stop, as an owner. Flags that have another reason stay
    #[arg(long)]
    lift: bool,
    /// Stop with the root token, when no owner or admin can
    #[arg(long, conflicts_with = "lift")]
    root: bool,
    #[command(flatten)]
    because: Because,
    #[command(flatten)]
    folder: DataDir,
}

impl Stop {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        let session = if self.root {
            self.folder.as_root_in_company(options).await?
        } else {
            Session::open(options).await?
        };
        let body = self.because.body();
        match self.lift {
            true => {
                let began = match self.root {
                    true => None,
                    false => session.client.me().await?.company.emergency_stop_at,
                };
                let signature = session.sign_if_able(Statement::lift_all(began)).await?;
                session
                    .change(session.client.lift_all(&LiftAll { reason: body.reason, signature }), lifted)
                    .await
            }
            false => session.change(session.client.flag_all(&body), stopped).await,
        }
    }
}

fn stopped(stop: &EmergencyStop) -> String {
    let models = counted(stop.flagged_agent_ids.len(), "model");
    format!("Stopped {models}, and any new one. An owner ends this with `govledger stop --lift`.")
}

fn lifted(end: &StopLifted) -> String {
    let sentence =
        format!("The stop has ended, and with it {}.", counted(end.lifted_agent_ids.len(), "flag"));
    match end.flagged_agent_ids.len() {
        0 => sentence,
        kept => format!(
            "{sentence} Still flagged for other reasons: {}. See `govledger agent list --suspended`.",
            counted(kept, "model")
        ),
    }
}
