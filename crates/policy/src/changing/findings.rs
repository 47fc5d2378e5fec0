//! What is worth knowing about a valid policy: dead rules, exceptions, and rules that others overrule.

use std::collections::BTreeMap;

use govledger_model::{Beyond, Finding, FindingKind, Mode, Pattern, RuleId};

use super::flaws::flaws;
use super::loosening::{is_exception, loosens};
use crate::judging::index::Index;
use crate::judging::rule_set::RuleSet;
use crate::matching::Fit;
use crate::matching::normal::is_url;
use crate::matching::rule::{Rule, meaning, own_mode, rule_mode};
use crate::matching::words::{capitalized, quoted, rule_label};

/// The findings on the rules with these ids, in their order. A finding names rules by their place in `ids`.
pub fn findings(rules: &RuleSet, ids: &[RuleId]) -> Vec<Finding> {
    let places: BTreeMap<_, _> = ids.iter().copied().zip(0..).collect();
    // A rule for every agent can meet a stricter one for any single agent.
    let mut of_any_agent = Index::default();
    rules
        .shared()
        .filter(|rule| own_mode(rule) != Mode::Allow)
        .for_each(|rule| of_any_agent.insert(rule, None));
    let of_rule = |(place, rule): (usize, &Rule)| {
        let label = capitalized(&rule_label(rule));
        let found = remarks(rule).into_iter().map(|(kind, detail)| (kind, None, detail));
        let found = found.chain(
            relations(rule, rules, &of_any_agent)
                .into_iter()
                .map(|(kind, other, detail)| (kind, places.get(&other.id()).copied(), detail)),
        );
        Vec::from_iter(found.map(|(kind, other, detail)| Finding {
            kind,
            rule: place,
            other,
            detail: format!("{label} {detail}"),
        }))
    };
    let listed = ids.iter().enumerate().filter_map(|(place, id)| Some((place, rules.get(*id)?)));
    listed.flat_map(of_rule).collect()
}

/// What can be said of a rule alone.
fn remarks(rule: &Rule) -> Vec<(FindingKind, String)> {
    // Only a rule of an earlier release can have a flaw.
    let flawed = flaws(rule)
        .into_iter()
        .filter_map(|flaw| Some((FindingKind::Dead, format!("has a flaw. {}", flaw.hint?))));
    let mut remarks = Vec::from_iter(flawed);
    if own_mode(rule) == Mode::Approval && rule.approval_above.is_some() {
        let detail = "pauses every call, so its `approval_above` does nothing.";
        remarks.push((FindingKind::Dead, detail.to_owned()));
    }
    let is_for_everything = rule.action.is_every_tool() && rule.resource.is_none();
    if own_mode(rule) == Mode::Allow && is_for_everything && !rule.limits().is_empty() {
        let detail = "does not only limit: it also allows every tool that has no stricter rule. With the mode `approval`, it would count all calls and allow none by itself.";
        remarks.push((FindingKind::Doubtful, detail.to_owned()));
    }
    if let Some(folder) =
        rule.resource.as_ref().filter(|it| own_mode(rule) == Mode::Allow && it.ends_with('/'))
    {
        let meant = quoted(&format!("{folder}*"));
        remarks.push((
            FindingKind::Doubtful,
            format!("allows nothing that lies below it. For that, write {meant}."),
        ));
    }
    let is_one_command = |it: &&Pattern| {
        it.split_once(' ').is_some_and(|(program, _)| !program.contains('/')) && !it.ends_with('*')
    };
    let stops_commands =
        own_mode(rule) != Mode::Allow && rule.actions.fit("tool:Bash", "tool:bash") > Fit::No;
    if let Some(command) = rule.resource.as_ref().filter(|it| stops_commands && is_one_command(it)) {
        let meant = quoted(&format!("{command} *"));
        remarks.push((
            FindingKind::Doubtful,
            format!("does not stop that command with one more argument. For that, write {meant}."),
        ));
    }
    let fetches = ["fetch", "http", "url", "browse"].iter().any(|word| rule.actions.folded.contains(word));
    let is_host = |it: &&Pattern| it.contains('.') && !it.contains([':', ' ']) && !it.starts_with(['/', '.']);
    if let Some(host) =
        rule.resource.as_ref().filter(|it| own_mode(rule) == Mode::Allow && fetches && is_host(it))
    {
        let meant = quoted(&format!("https://{host}{}", if host.contains('/') { "" } else { "/*" }));
        remarks.push((
            FindingKind::Doubtful,
            format!("allows no URL, since it has no scheme. For a site, write {meant}."),
        ));
    }
    let site = rule
        .resource
        .as_ref()
        .and_then(|it| it.strip_suffix('*'))
        .filter(|it| is_url(it) && it.matches('/').count() == 2);
    if let Some(site) = site.filter(|site| own_mode(rule) == Mode::Allow && !site.ends_with(['/', '.'])) {
        let (other, meant) = (quoted(&format!("{site}.other.test")), quoted(&format!("{site}/*")));
        remarks.push((FindingKind::Doubtful, format!("also allows {other}. For one site, write {meant}.")));
    }
    remarks
}

/// How a rule stands to others: the first of each kind.
fn relations<'a>(
    rule: &Rule,
    rules: &'a RuleSet,
    of_any_agent: &'a Index,
) -> Vec<(FindingKind, &'a Rule, String)> {
    let (around, mut found) = (rules.around(rule), Vec::new());
    let is_stricter = |other: &Rule| own_mode(other) > own_mode(rule);
    let does_more = !rule.limits().is_empty() || rule.amount_from.is_some() || rule.approvers.is_some();
    if let Some(twin) = around.iter().find(|other| other.id() < rule.id() && meaning(other) == meaning(rule))
    {
        return vec![(FindingKind::Dead, twin, format!("says the same as {}.", rule_label(twin)))];
    }
    if let Some(wide) = around.iter().find(|other| is_stricter(other) && !is_exception(rule, other)) {
        let why = if wide.is_final() { "is final" } else { "matches the same calls" };
        let (kind, effect) = if does_more {
            (FindingKind::Overruled, "loosens nothing")
        } else {
            (FindingKind::Dead, "has no effect")
        };
        return vec![(kind, wide, format!("{effect}: {} is stricter, and {why}.", rule_label(wide)))];
    }
    if let Some(other) = around.iter().find(|other| !does_more && asks_sooner(other, rule)) {
        let detail = format!(
            "has no effect: {} matches the same calls, and asks from a lower amount.",
            rule_label(other)
        );
        return vec![(FindingKind::Dead, other, detail)];
    }
    for wide in around.iter().filter(|wide| loosens(rule, wide)).take(3) {
        found.push((FindingKind::Exception, *wide, format!("is an exception to {}.", rule_label(wide))));
    }
    let can_pause = rule_mode(rule, None) == Mode::Approval
        || rule.amount_from.is_some()
        || rule.limits().iter().any(|it| it.beyond == Some(Beyond::Approval));
    let names_nobody = rule.approvers.is_none() && rule.required_authority.is_none();
    let with_people = around.iter().find(|other| can_pause && names_nobody && other.quorum().names_people());
    if let Some(other) = with_people {
        let detail = format!(
            "names no approvers, so any owner or admin decides what it alone pauses, and not those of {}.",
            rule_label(other)
        );
        found.push((FindingKind::Doubtful, other, detail));
    }
    let lookup =
        if rule.agent_id.is_some() { rules.index.lookup(rule.agent_id) } else { of_any_agent.lookup(None) };
    // Whoever makes a rule final expects it to win.
    let crosses = |other: &&Rule| {
        is_stricter(other)
            && !other.is_final()
            && overlap(rule, other)
            && !rule.lies_within(other)
            && !other.lies_within(rule)
    };
    let mut nearby = lookup.around(rule).chain(lookup.guards(&rule.actions.folded, true));
    if let Some(other) = (own_mode(rule) != Mode::Deny).then(|| nearby.find(crosses)).flatten() {
        let detail = format!(
            "makes no exception to {}, which is stricter and wins where both match.",
            rule_label(other)
        );
        found.push((FindingKind::Overruled, other, detail));
    }
    found
}

/// Whether both allow the same calls, and `one` pauses all that `other` does, for the same people.
fn asks_sooner(one: &Rule, other: &Rule) -> bool {
    let is_lower = one.approval_above.is_some_and(|own| other.approval_above.is_none_or(|above| own < above));
    (one.agent_id, &one.action, &one.resource, &one.when)
        == (other.agent_id, &other.action, &other.resource, &other.when)
        && [one, other].iter().all(|rule| own_mode(rule) == Mode::Allow)
        && is_lower
        && !other.is_final()
        && (other.approval_above.is_none() || (one.quorum() == other.quorum() && one.risk() >= other.risk()))
}

/// Whether some call matches both, as far as one's patterns cover the other's. Conditions are taken to hold.
fn overlap(one: &Rule, other: &Rule) -> bool {
    let resources = one.resources.as_ref().zip(other.resources.as_ref());
    one.agent_id.zip(other.agent_id).is_none_or(|(one, other)| one == other)
        && (one.actions.covers(&other.actions) || other.actions.covers(&one.actions))
        && resources.is_none_or(|(one, other)| {
            // The beginnings of two anchored patterns tell most of them apart, without preparing a name.
            let [start, other_start] = [one, other].map(|it| it.folded.split('*').next().unwrap_or_default());
            let may_meet = !(start.starts_with('/') && other_start.starts_with('/'))
                || start.starts_with(other_start.trim_end_matches('/'))
                || other_start.starts_with(start.trim_end_matches('/'));
            may_meet && (one.covers(other) || other.covers(one))
        })
}
