//! Before a rule is saved or removed: what it would say, and which of last week's calls would have ended otherwise.

use govledger_describe::quantities::shortened;
use govledger_ledger::EditPreview;
use govledger_model::Quorum;
use govledger_policy::quorum_in_words;
use govledger_policy_tools::{Direction, Group};
use govledger_rules::RuleEdit;

use super::{
    remarks::{Remarks, sentence},
    terms,
};
use crate::{pages::prelude::*, visit::ROWS};

const WEEK_SECONDS: u64 = 7 * 86_400;
const TARGET_CHARS: usize = 200;

pub(super) async fn of(visit: &Visit, edit: &RuleEdit) -> Result<Markup> {
    let since = Timestamp::MIN.plus_seconds(visit.now.seconds().saturating_sub(WEEK_SECONDS));
    let EditPreview { trial, report, only_from, only_until } =
        visit.reading.preview_edit(edit, since).await?;
    let rule = trial.policy.rules.get(trial.rule_id).map(|rule| PolicyRule::clone(rule));
    let groups =
        Vec::from_iter(report.groups().into_iter().filter(|group| !group.kind.already_in_force).take(ROWS));
    let names = visit.names(&(&rule, Vec::from_iter(groups.iter().map(|group| &group.kind)))).await?;
    let changed = report.differing.total - report.already_in_force;
    let unlisted = changed - groups.iter().map(|group| group.count).sum::<u64>();
    let calls = |count: u64| words::count(count as usize, "call");
    Ok(html! {
        @if let Some(rule) = &rule {
            h2 { "It would say" }
            div { (terms::summary(visit, rule, &names, false)) div.under-rule { (Remarks(trial.remarks).of(rule.id)) } }
            @if trial.changes_nothing { p.notice { "The policy says just this already, so saving changes nothing." } }
        }
        h2 { "Last week's calls, judged anew" }
        @if let Some(from) = only_from {
            p.notice.warn {
                "This covers only a part of the log: "
                (if from > since { "the calls since " } else { "limits are counted only since " }) (moment(from)) ". "
                code { "govledger policy test" } " reads all of it."
            }
        }
        @if let Some(until) = only_until {
            p.notice.warn {
                "This covers only a part of the log: the calls before " (moment(until)) ". " code { "govledger policy test" } " reads all of it."
            }
        }
        p role="status" {
            @if report.replayed == 0 { "There is no call to judge." }
            @else if changed == 0 { "Of " (calls(report.replayed)) ", none would have ended otherwise because of this change." }
            @else { strong { "Of " (calls(report.replayed)) ", " (words::number(changed)) " would have ended otherwise." } }
        }
        @if !groups.is_empty() { (rows(groups.iter().map(|group| entry(visit, group, &names)), "")) }
        @if unlisted > 0 { p.quiet { "And " (calls(unlisted)) " more." } }
        @if report.already_in_force > 0 {
            p.hint { "Earlier changes of the policy already give " (calls(report.already_in_force)) " another end. Those are not listed." }
        }
        @if report.not_replayed.total() > 0 { p.hint { "Not judged: " (report.not_replayed) "." } }
    })
}

fn entry(visit: &Visit, Group { kind, count, rejected, examples, .. }: &Group, names: &Names) -> Markup {
    let approvers = |quorums: &[Quorum]| {
        Vec::from_iter(quorums.iter().map(|quorum| quorum_in_words(quorum, &|group| names.text(group))))
            .join(", and ")
    };
    let title = html! { (words::count(*count as usize, "call")) " of " code { (exact(&kind.tool)) } " by " (names.of(kind.agent_id)) };
    let detail = html! {
        div { (sentence(&words::capitalized(&kind.in_words(&approvers)))) }
        @for example in examples {
            div {
                (moment(example.at))
                @if !example.resources.is_empty() { " · " code { (exact(&shortened(&example.resources.join(", "), TARGET_CHARS))) } }
                @if let Some(amount) = example.amount { " · " (visit.money(amount)) }
            }
        }
        @if *rejected > 0 { div { "A person rejected " (words::number(*rejected)) " of them." } }
    };
    let direction = match kind.direction {
        Direction::Looser => badge(Tone::Bad, "Looser"),
        Direction::Stricter => badge(Tone::Warn, "Stricter"),
        Direction::OtherApprovers => badge(Tone::Plain, "Other approvers"),
    };
    row(title, detail, direction)
}
