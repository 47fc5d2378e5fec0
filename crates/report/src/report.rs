//! The report on an export, for a manager to read and print.

mod agents;
mod ai_act;
mod calls;
mod findings;
mod listings;
mod oversight;
mod signatures;
mod tally;
mod verdict;

use std::path::Path;

use govledger_audit::{Check, Company, Finding, History, Options, Progress, Report, Verdict, audit_folder};
use govledger_describe::{
    markup::exact,
    quantities::{date, moment, number},
};
use govledger_model::{PrincipalId, Timestamp};
use maud::{Markup, html};

use self::{listings::Listings, tally::Tally};
use crate::document::document;

const STYLE: &str = include_str!("../assets/report.css");

/// The time that a report covers. The audit always covers the whole log.
#[derive(Debug, Clone, Copy, Default)]
pub struct Scope {
    pub since: Option<Timestamp>,
    /// Up to and including this time.
    pub until: Option<Timestamp>,
}

impl Scope {
    fn covers(self, at: Timestamp) -> bool {
        self.since.is_none_or(|since| since <= at) && self.until.is_none_or(|until| at <= until)
    }

    /// As a command takes it, each option after a space.
    fn options(self) -> String {
        let times = [("since", self.since), ("until", self.until)];
        times.into_iter().filter_map(|(name, at)| Some(format!(" --{name} {}", at?))).collect()
    }

    /// Whether it shares any time with a stretch, which may not have ended.
    fn meets(self, from: Timestamp, until: Option<Timestamp>) -> bool {
        self.until.is_none_or(|end| from <= end)
            && self.since.zip(until).is_none_or(|(since, until)| since <= until)
    }
}

/// Audits the export in `folder`, and gives the audit's report and the page. Of an export that is not verified, the page
/// says only that, and who signed if that is all that is in doubt.
pub fn report(
    folder: &Path,
    trust: &Options,
    scope: Scope,
    mut progress: impl FnMut(Progress),
) -> (Report, String) {
    let audit = audit_folder(folder, trust, &mut progress);
    if audit.verdict != Verdict::Verified && audit.check != Some(Check::Trust) {
        return failed(audit);
    }
    match page(folder, &audit, scope, progress) {
        Ok(page) => (audit, page),
        Err(finding) => failed(finding.into()),
    }
}

fn failed(audit: Report) -> (Report, String) {
    let page = unverified_page(&audit, &html! {}, &html! {});
    (audit, page)
}

fn unverified_page(audit: &Report, sections: &Markup, listings: &Markup) -> String {
    let body = html! {
        main { header { p.kicker { "govledger" } h1 { "Audit report" } } (verdict::failed(audit)) (sections) }
        (listings)
    };
    document("Audit report: not verified", STYLE, None, &body)
}

fn page(
    folder: &Path,
    audit: &Report,
    scope: Scope,
    progress: impl FnMut(Progress),
) -> Result<String, Finding> {
    let (mut tally, mut company, mut at_the_end) = (Tally::default(), Company::without_calls(), None);
    let history = History::open(folder, progress, |event| {
        if scope.until.is_some_and(|until| until < event.at) {
            at_the_end.get_or_insert_with(|| company.clone());
        } else {
            // After a reset of the clock, time can come back into the scope.
            at_the_end = None;
        }
        tally.observe(&event, scope.covers(event.at));
        company.push(event);
    })?;
    let company = at_the_end.unwrap_or(company);
    if Some(history.checkpoint().unverified()) != audit.checkpoint.as_ref() {
        let detail = "the export changed while it was read".to_owned();
        return Err(Finding { verdict: Verdict::CannotVerify, check: Check::Input, sequence: None, detail });
    }
    let times = history.times();
    let (from, until) = (
        scope.since.map_or(times.start, |it| it.max(times.start)),
        scope.until.map_or(times.end, |it| it.min(times.end)),
    );
    let page = Page {
        history: &history,
        company: &company,
        tally: &tally,
        scope,
        until,
        listings: Listings::default(),
    };
    if audit.verdict != Verdict::Verified {
        return Ok(unverified_page(audit, &page.signatures(audit)?, &page.listings.markup(&history)?));
    }
    let name = history.directory().names.get(&history.company().0).map_or("the company", String::as_str);
    let period = if from <= until {
        format!("{} to {}", date(from), date(until))
    } else {
        "The export holds nothing of the time that was asked for".to_owned()
    };
    let body = html! {
        main {
            header {
                p.kicker { "Audit report · govledger" }
                h1 { "AI agents at " (exact(name)) }
                p.period { (period) }
            }
            (verdict::verified(audit, times.end))
            (page.overview())
            (page.findings(audit)?)
            (page.agents())
            (page.calls())
            (page.approvals())
            (page.signatures(audit)?)
            (page.suspensions()?)
            (page.changes()?)
            (page.ai_act())
            (verdict::basis(audit))
            p.quiet { "All times are UTC. The report covers " (moment(from)) " to " (moment(until)) ". Names are the latest that the export has." }
        }
        (page.listings.markup(&history)?)
    };
    Ok(document(&format!("Audit report: {name}, {period}"), STYLE, None, &body))
}

/// All that the sections are drawn from.
struct Page<'a> {
    history: &'a History,
    /// As of `until`.
    company: &'a Company,
    tally: &'a Tally,
    scope: Scope,
    /// The end of the scope or of the export, whichever is earlier.
    until: Timestamp,
    listings: Listings,
}

impl Page<'_> {
    fn label(&self, id: PrincipalId) -> String {
        self.history.directory().label(id)
    }

    fn name(&self, id: PrincipalId) -> Markup {
        exact(&self.label(id))
    }

    /// The command that lists the events with these options, within the scope.
    fn command(&self, options: &str) -> String {
        command(options, self.scope)
    }

    /// The command that lists the allowed events of one action, within the scope.
    fn receipts_command(&self, action: &str) -> String {
        format!(
            "govledger receipt list --export DIR --action {action} --decision allow{}",
            self.scope.options()
        )
    }

    fn overview(&self) -> Markup {
        let rejected =
            self.company.approvers(|at| self.scope.covers(at)).into_iter().flat_map(|it| it.rejected);
        let suspensions = self.suspension_periods().map(|period| period.began.0);
        let tiles = self.outcome_figures(&self.tally.calls, "All calls", "").into_iter().zip([
            "calls allowed",
            "paused for a person",
            "refused",
        ]);
        html! {
            div.tiles {
                @for (figure, what) in tiles { div { b { (figure) } (what) } }
                div { b { (self.listings.figure("Rejections", &rejected.collect(), self.command("--outcome rejected"))) } "rejected by a person" }
                div { b { (self.listings.figure("Suspensions", &suspensions.collect(), "govledger replay DIR --view suspensions".to_owned())) } "suspensions" }
                div { b { (self.listings.figure("Refused commands other than calls", &self.tally.refused_commands, self.command("--all --outcome refused"))) } "other commands refused" }
            }
            p.quiet.screen { "Each underlined figure and each bar leads to its events. " (number(self.tally.event_count)) " events fall in this time." }
        }
    }
}

fn command(options: &str, scope: Scope) -> String {
    format!("govledger activity --export DIR {options}{}", scope.options())
}
