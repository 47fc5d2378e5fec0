//! `activity`: what agents did, from a server or an export.

mod formats;

use std::{
    ops::ControlFlow,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use anyhow::{Result, bail};
use govledger_client::Error;
use govledger_describe::ActivityFilter;
use govledger_model::{ActivityQuery, Class, EventOutcome, Pattern, Seq, company_of_token, limits};

pub(super) use self::formats::details;
use self::formats::{Format, Layout};
use crate::{
    arguments::{checked, one_of},
    offline::{self, Export, Source},
    options::Options,
    session::{Limit, Session},
    stream::Stream,
    terminal::note,
    times::Between,
};

const POLL_SECONDS: u64 = 30;
const RETRY_PAUSE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(crate) struct Activity {
    /// Only this agent's calls. With --all, whatever it did and what was done to it
    #[arg(long)]
    agent: Option<String>,
    /// Only this tool; `*` stands for any text
    #[arg(long, value_parser = checked::<Pattern>)]
    tool: Option<Pattern>,
    /// Only calls with such a resource, command or mention; `*` stands for any text
    #[arg(long, value_name = "PATTERN", value_parser = checked::<Pattern>)]
    resource: Option<Pattern>,
    /// Only calls of this class of the policy
    #[arg(long, value_parser = one_of!(Class))]
    class: Option<Class>,
    /// `refused` is by the ledger, and `rejected` by a person
    #[arg(long, value_parser = one_of!(EventOutcome))]
    outcome: Option<EventOutcome>,
    /// Only calls of at least this amount, in minor units
    #[arg(long, value_name = "AMOUNT", value_parser = crate::arguments::amount)]
    min_amount: Option<u64>,
    /// Only what this person approved or rejected
    #[arg(long, value_name = "PERSON")]
    approver: Option<String>,
    #[command(flatten)]
    between: Between,
    /// Begin after this event
    #[arg(long, value_name = "SEQ")]
    after: Option<Seq>,
    /// Every event, and not only calls
    #[arg(long)]
    all: bool,
    /// Under each row, all that the call said: for a decision, what the person was shown
    #[arg(long)]
    details: bool,
    /// Keep waiting for more
    #[arg(long, conflicts_with_all = ["export", "until"])]
    follow: bool,
    #[command(flatten)]
    limit: Limit,
    /// `ocsf` is for a SIEM, and implies --all
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    #[command(flatten)]
    source: Source,
}

impl Activity {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        let Between { since, until } = self.between.checked()?;
        let format = if options.json && self.format == Format::Table { Format::Jsonl } else { self.format };
        let all = self.all || format == Format::Ocsf;
        let query = ActivityQuery {
            after: self.after,
            all: all.then_some(true),
            tool: self.tool.clone(),
            resource: self.resource.clone(),
            class: self.class,
            min_amount: self.min_amount,
            outcome: self.outcome,
            since,
            until,
            ..ActivityQuery::default()
        };
        let layout = |company| Layout { format, all, details: self.details, company };
        match self.source.open(options, |_| {})? {
            Some(export) => self.read_export(&export, query, layout(export.history.company()), options),
            None => {
                let session = Session::open(options).await?;
                let company =
                    options.company_id.or(company_of_token(options.credential()?.trim())).unwrap_or_default();
                self.read_server(&session, query, layout(company)).await
            }
        }
    }

    fn wanted(&self, stream: &Stream) -> u64 {
        self.limit.limit.map_or(u64::MAX, u64::from) - stream.count()
    }

    fn read_export(
        &self,
        export: &Export,
        query: ActivityQuery,
        layout: Layout,
        options: &Options,
    ) -> Result<()> {
        let (agent_id, approver_id) =
            (export.principal_if(&self.agent)?, export.principal_if(&self.approver)?);
        let query = ActivityQuery { agent_id, approver_id, ..query };
        if let Some(after) = self.after.filter(|after| *after > export.history.size()) {
            bail!("the export has no event {after}");
        }
        let (filter, mut stream) = (ActivityFilter(&query), Stream::new(layout.heading()?)?);
        let undecided_count = AtomicU64::new(0);
        let scanned = export.history.scan(
            false,
            |event| filter.may_keep(event),
            |description| {
                let activity = description.activity();
                let is_kept = filter.keeps(&activity);
                undecided_count.fetch_add(is_kept.is_none().into(), Ordering::Relaxed);
                is_kept?.then(|| layout.item(&activity))
            },
            |item| match item.and_then(|item| stream.push(item)) {
                Ok(()) if self.wanted(&stream) > 0 => ControlFlow::Continue(()),
                ended => ControlFlow::Break(ended),
            },
        );
        scanned.map_err(|finding| offline::failure(finding, options))?.break_value().transpose()?;
        stream.finish()?;
        warn_of_undecided(undecided_count.into_inner());
        offline::warn_if_it_ends_before(export.history.times().end, query.until.or(query.since));
        Ok(())
    }

    async fn read_server(&self, session: &Session<'_>, query: ActivityQuery, layout: Layout) -> Result<()> {
        let (agent_id, approver_id) =
            (session.past_principal(&self.agent).await?, session.past_principal(&self.approver).await?);
        let (mut query, mut is_away) = (ActivityQuery { agent_id, approver_id, ..query }, false);
        let (mut stream, mut undecided_count) = (Stream::new(layout.heading()?)?, 0);
        loop {
            query.limit = Some(self.wanted(&stream).min(limits::PAGE_ITEMS as u64) as usize);
            let call = session.client.activity().filter(&query);
            let page = match call.wait_seconds(if self.follow { POLL_SECONDS } else { 0 }).await {
                Ok(page) => page.value,
                Err(error) if self.follow && may_pass(&error) => {
                    if !std::mem::replace(&mut is_away, true) {
                        note!(
                            "{error}; trying again, to go on after event {}",
                            query.after.unwrap_or_default()
                        );
                    }
                    tokio::time::sleep(RETRY_PAUSE).await;
                    continue;
                }
                Err(error) => {
                    stream.flush()?;
                    match (error.code(), query.after) {
                        (Some("validation_failed"), Some(after)) => bail!("the log has no event {after}"),
                        _ => return Err(error.into()),
                    }
                }
            };
            page.items.iter().try_for_each(|activity| stream.push(layout.item(activity)?))?;
            (query.after, is_away) = (Some(page.through), false);
            undecided_count += page.undecided_count;
            if self.wanted(&stream) == 0 || !(page.has_more || self.follow) {
                return stream.finish().map(|()| warn_of_undecided(undecided_count));
            }
            if self.follow {
                stream.flush()?;
                warn_of_undecided(std::mem::take(&mut undecided_count));
            }
        }
    }
}

fn warn_of_undecided(count: u64) {
    if count > 0 {
        let calls = crate::output::counted(count, "more call");
        note!(
            "{calls} may match. The log lacks their resource or class, as when text is erased or an agent is suspended."
        );
    }
}

/// Whether a follower should wait the error out, as while its server restarts.
fn may_pass(error: &Error) -> bool {
    match error {
        Error::Refused { problem, .. } => problem.status == 429 || problem.code == "unavailable",
        _ => true,
    }
}
