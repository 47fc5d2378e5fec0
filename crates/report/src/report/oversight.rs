//! What people did: approvals, suspensions and changes of rights.

use govledger_audit::{Finding, Period, PeriodKind};
use govledger_describe::{
    handle,
    markup::exact,
    quantities::{duration, median, number},
};
use govledger_model::{ApprovalStatus, Seq};
use maud::{Markup, html};

use super::{
    Page,
    listings::{self, time},
    tally::Events,
};

/// An emergency stop suspends every model, so there can be very many.
const LISTED_SUSPENSIONS: usize = 300;

impl Page<'_> {
    /// The requests of this time whose fate passes a test.
    pub(super) fn requests(
        &self,
        passes: impl Fn(&govledger_audit::Request, ApprovalStatus) -> bool,
    ) -> Events {
        let requests = self.company.requests().iter().filter(|it| self.scope.covers(it.requested_at));
        requests.filter(|it| passes(it, it.status_at(self.until))).map(|it| it.sequence).collect()
    }

    pub(super) fn approvals(&self) -> Markup {
        let approvers = self.company.approvers(|at| self.scope.covers(at));
        let requests = |title, events| {
            self.listings.figure(title, &events, "govledger replay DIR --view approvals".to_owned())
        };
        html! {
            h2 #approvals { "Approvals, by person" }
            p {
                "Requests: " (requests("Requests for approval", self.requests(|_, _| true))) ". Expired unanswered: "
                (requests("Requests that expired unanswered", self.requests(|it, status| status == ApprovalStatus::Expired && !it.is_answered())))
                ". Still waiting at the end: " (requests("Requests that were still waiting", self.requests(|_, status| status == ApprovalStatus::Pending)))
                ". Times run from a request to the person's decision."
            }
            @if !approvers.is_empty() {
                div.wide { table {
                    thead { tr {
                        th { "Person" }
                        @for heading in ["Approved", "Rejected", "Rejection rate", "Median time", "Fastest", "Slowest", "Amount approved"] { th.number { (heading) } }
                    } }
                    @for person in &approvers {
                        @let label = self.label(person.id);
                        @let command = |outcome: &str| self.command(&format!("--approver {} --outcome {outcome} --details", handle(person.id)));
                        @let all = Events::from_iter(person.approved.iter().chain(&person.rejected).copied());
                        @let of_all = |shown: String| self.listings.link(shown, &format!("{label}: all decisions"), &all, "govledger replay DIR --view approvals".to_owned());
                        tr {
                            td.words { b { (exact(&label)) } }
                            @for (outcome, events) in [("approved", &person.approved), ("rejected", &person.rejected)] {
                                td.number { (self.listings.figure(&format!("{label}: {outcome}"), &events.iter().copied().collect(), command(outcome))) }
                            }
                            td.number { (of_all(format!("{}%", person.rejection_percent()))) }
                            @for seconds in [person.median_seconds, person.fastest_seconds, person.slowest_seconds] { td.number { (of_all(duration(seconds))) } }
                            td.number { @for amount in person.approved_amounts(self.history.directory()) { div { (of_all(amount)) } } }
                        }
                    }
                } }
            }
        }
    }

    /// The periods that share any time with the report's.
    pub(super) fn periods(&self) -> impl Iterator<Item = &Period> {
        self.company.periods().iter().filter(|it| self.scope.meets(it.began.1, it.ended.map(|(_, at)| at)))
    }

    pub(super) fn suspension_periods(&self) -> impl Iterator<Item = &Period> {
        self.periods().filter(|it| it.kind != PeriodKind::Unattended)
    }

    pub(super) fn suspensions(&self) -> Result<Markup, Finding> {
        let periods = Vec::from_iter(self.suspension_periods());
        let mut resolved =
            Vec::from_iter(periods.iter().filter(|it| it.ended.is_some()).map(|it| it.seconds(self.until)));
        resolved.sort_unstable();
        let event = |seq: Seq| {
            Ok::<_, Finding>(
                html! { div { (exact(&self.history.sentence(seq)?)) span.time { " · event " (seq) } } },
            )
        };
        Ok(html! {
            h2 #suspensions { "Suspensions" }
            @if periods.is_empty() { p { "No agent was suspended." } } @else {
                p {
                    "A suspended agent is refused every call."
                    @if let (Some(median), Some(longest)) = (median(&resolved), resolved.last()) {
                        " The median time to resolve one was " (duration(median)) ", and the longest " (duration(*longest)) "."
                    }
                }
                div.wide { table {
                    thead { tr { th { "Agent" } th { "From" } th.number { "Time to resolve" } th { "How it began and ended" } } }
                    @for period in periods.iter().take(LISTED_SUSPENSIONS) {
                        tr {
                            td { b { @match period.agent_id { Some(id) => (self.name(id)), None => "Every model, for want of an owner" } } }
                            td.time { (time(period.began.1)) }
                            td.number { (duration(period.seconds(self.until))) @if period.ended.is_none() { br; b { "and still open" } } }
                            td.words { (event(period.began.0)?) @if let Some((seq, _)) = period.ended { (event(seq)?) } }
                        }
                    }
                } }
                (rest(periods.len() as u64, LISTED_SUSPENSIONS, "govledger replay DIR --view suspensions"))
            }
        })
    }

    pub(super) fn changes(&self) -> Result<Markup, Finding> {
        let changes = Vec::from_iter(self.tally.changes.iter().rev().copied());
        let from = self.scope.since.map_or("0".to_owned(), |since| since.to_string());
        let to = self.scope.until.map(|until| format!(" --to {until}")).unwrap_or_default();
        let command = format!("govledger replay DIR --from {from}{to}");
        Ok(html! {
            h2 #changes { "Changes of rights" }
            p {
                @if changes.is_empty() { "No person, agent, delegation, grant, rule or setting was changed. " }
                @else { "People, agents, delegations, grants, the policy and the settings, newest first. " }
                "Changes of tokens and authenticators, which are not listed here: "
                (self.listings.figure("Changes of tokens and authenticators", &self.tally.credentials, command.clone())) "."
            }
            @if !changes.is_empty() { (listings::table(self.history, &changes)?) }
            (rest(self.tally.change_count, changes.len(), &command))
        })
    }
}

/// Says how many a table leaves out, and what lists them.
pub(super) fn rest(count: u64, listed: usize, command: &str) -> Markup {
    html! {
        @if let Some(rest @ 1..) = count.checked_sub(listed as u64) {
            p.quiet { "And " (number(rest)) " more. From the export: " code { (command) } }
        }
    }
}
