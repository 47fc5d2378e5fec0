//! Judges recorded calls anew, in their order, and keeps the counts that their limits would have had.

pub(crate) mod report;

use std::collections::{HashMap, VecDeque};

use govledger_model::{
    Action, ActionId, ApprovalId, CallTool, Currency, Event, Fact, PolicyOutcome, PrincipalId, Quorum,
    RuleId, Ruling, Seq, Timestamp, limits,
};
use govledger_policy::{Call, PolicyState, Verdict};

use self::report::{Difference, Direction, Example, GroupIndex, Kind, Report};
use crate::recorded::{Recorded, aggregated};

/// The start of the longest period that holds `time`, among the policy's limits. Earlier calls do not bear on it.
pub fn counted_since(policy: &PolicyState, time: Timestamp) -> Timestamp {
    let limits = policy.rules.iter().flat_map(|rule| rule.limits.iter().flatten());
    limits.map(|limit| time.period(limit.per).start).min().unwrap_or(time)
}

/// Its memory follows the open approvals and the last day's counted calls, and not the length of the log.
pub struct Backtest {
    /// What it has found so far.
    pub report: Report,
    currency: Currency,
    policy: PolicyState,
    /// The same test of the policy in force, if another is tested.
    in_force: Option<Box<Self>>,
    /// How it has judged the call of the latest event.
    judged: Option<Judgement>,
    /// Whether a call differs also where only the policy in force would have ended it otherwise than it did end.
    reports_reversals: bool,
    /// Calls before this only fill the counts.
    since: Timestamp,
    upgraded_at: Seq,
    paused: HashMap<ApprovalId, Paused>,
    charges: HashMap<ActionId, Charge>,
    /// The keys of `charges`, oldest first, each with the time from which it can no longer be settled.
    deadlines: VecDeque<(Timestamp, ActionId)>,
}

#[derive(Clone, PartialEq)]
struct Judgement {
    outcome: PolicyOutcome,
    quorums: Vec<Quorum>,
    needs_own_approval: bool,
}

impl Judgement {
    fn of(verdict: &Verdict<'_>) -> Self {
        Self {
            outcome: verdict.outcome,
            quorums: verdict.quorums.clone(),
            needs_own_approval: verdict.needs_own_approval(),
        }
    }
}

/// What a call takes of limits if it goes ahead.
struct Charge {
    rules: Vec<RuleId>,
    agent: PrincipalId,
    amount: Option<u64>,
    /// When it was counted, if it has been.
    counted_at: Option<Timestamp>,
}

/// A call that was really paused, and has been judged anew already.
struct Paused {
    charge: Option<Charge>,
    differs: bool,
    group: Option<GroupIndex>,
}

impl Backtest {
    /// The events before `upgraded_at` are of rules version 1, whose refusals do not record an amount.
    pub fn new(
        policy: PolicyState,
        in_force: Option<PolicyState>,
        since: Timestamp,
        upgraded_at: Seq,
        currency: Currency,
    ) -> Self {
        let (report, paused, charges, deadlines) = Default::default();
        let in_force = in_force.map(|it| Box::new(Self::new(it, None, since, upgraded_at, currency.clone())));
        let (policy, judged, reports_reversals) = (policy.uncounted(), None, false);
        Self {
            report,
            currency,
            policy,
            in_force,
            judged,
            reports_reversals,
            since,
            upgraded_at,
            paused,
            charges,
            deadlines,
        }
    }

    /// For the preview of an edit, which must also show that it undoes a rule that is newer than a call.
    pub fn reporting_reversals(self) -> Self {
        Self { reports_reversals: true, ..self }
    }

    /// The time of the first event that it needs.
    pub fn begins_at(&self) -> Timestamp {
        let own = counted_since(&self.policy, self.since);
        self.in_force.as_ref().map_or(own, |in_force| in_force.begins_at().min(own))
    }

    fn present(&self) -> Option<&Judgement> {
        self.in_force.as_ref()?.judged.as_ref()
    }

    /// Takes the next event, with its text record. Gives its call if that would have ended otherwise.
    pub fn step(&mut self, event: &Event, text: Option<&[u8]>) -> Option<(Kind, Example)> {
        self.in_force.iter_mut().for_each(|in_force| _ = in_force.step(event, text));
        self.judged = None;
        match &event.fact {
            Fact::ToolCall(called) => {
                let charge = match called.approval_id.and_then(|id| self.paused.remove(&id)) {
                    Some(paused) => self.use_approval(event, text, paused),
                    None => self.judge(event, text).charge,
                };
                charge.into_iter().for_each(|charge| self.go_ahead(event, charge));
            }
            Fact::ApprovalRequest(_) => {
                let paused = self.judge(event, text);
                self.paused.insert(event.subject_as(), paused);
            }
            Fact::Refused(Action::ToolCall, _) => _ = self.judge(event, text),
            Fact::ApprovalDecide(decided) if decided.decision == Ruling::Rejected => {
                let group = self.paused.remove(&event.subject_as()).and_then(|paused| paused.group);
                group.into_iter().for_each(|group| self.report.count_rejection(group));
            }
            Fact::ApprovalExpire(_) | Fact::ApprovalWithdraw(_) => {
                _ = self.paused.remove(&event.subject_as())
            }
            Fact::ActionSettle(settled) | Fact::ActionCorrect(settled) => {
                let cost = settled.amount.map(|amount| amount + settled.overrun.unwrap_or(0));
                // A settlement that kept the reservation says nothing of the amount that this policy finds.
                let is_news = cost != settled.reserved || settled.cleared_overrun.is_some();
                if let Some(it) = self.charges.get_mut(&event.subject_as()).filter(|_| is_news) {
                    let at = it.counted_at.unwrap_or(settled.authorized_at);
                    self.policy.settle(
                        &it.rules,
                        it.agent,
                        std::mem::replace(&mut it.amount, cost),
                        cost,
                        at,
                    );
                }
            }
            _ if event.at < self.since => {}
            _ => self.report.not_replayed.aggregated += aggregated(event).map(|it| it.count).sum::<u64>(),
        }
        self.report.latest.take()
    }

    /// Judges the event's call, if it has one. One that would be allowed is counted at once.
    fn judge(&mut self, event: &Event, text: Option<&[u8]>) -> Paused {
        let (mut judged, is_reported) =
            (Paused { charge: None, differs: false, group: None }, event.at >= self.since);
        let Some(was) = Recorded::of(event, text) else { return judged };
        let Some(sent) = &was.call else {
            self.report.not_replayed.text_missing += u64::from(is_reported);
            return judged;
        };
        let call = Call::new(was.agent, sent);
        let verdict = self.policy.judge(&call, event.at);
        if self.turns_on_a_lost_amount(event, &was, sent, &verdict) {
            self.report.not_replayed.amount_missing += u64::from(is_reported);
            return judged;
        }
        self.report.replayed += u64::from(is_reported);
        let present = self.present().cloned();
        self.judged = Some(Judgement::of(&verdict));
        let has_stood =
            matches!(&event.fact, Fact::ToolCall(called) if called.standing_approval_id.is_some());
        // The event of a call under a standing approval does not say who could approve it. The policy in force does.
        let needs_more = has_stood
            && (verdict.needs_own_approval()
                || present.as_ref().is_some_and(|it| it.quorums != verdict.quorums));
        let from_the_past = direction(&was, &verdict).or(needs_more.then_some(Direction::OtherApprovers));
        let as_now = present
            .as_ref()
            .filter(|_| self.reports_reversals && from_the_past.is_none())
            .map(|now| Recorded { outcome: now.outcome, quorums: now.quorums.clone(), call: None, ..was });
        let from_now = || direction(as_now.as_ref()?, &verdict);
        if let Some(direction) = from_the_past.or_else(from_now).filter(|_| is_reported) {
            let is_so_already = present == self.judged;
            judged.differs = true;
            judged.group = self.report.add(&Difference {
                event,
                was: as_now.as_ref().unwrap_or(&was),
                call: &call,
                verdict: &verdict,
                direction,
                is_so_already,
                currency: &self.currency,
            });
        }
        let (outcome, rules, amount) = (verdict.outcome, verdict.counted_by(), verdict.amount);
        if outcome <= PolicyOutcome::Approval && !rules.is_empty() {
            let counted_at = (outcome == PolicyOutcome::Allow).then_some(event.at);
            counted_at.into_iter().for_each(|at| self.policy.count(&rules, was.agent, amount, at));
            judged.charge = Some(Charge { rules, agent: was.agent, amount, counted_at });
        }
        judged
    }

    /// An approved call meets its limits once more when it is used, and others may have used them up meanwhile.
    fn use_approval(&mut self, event: &Event, text: Option<&[u8]>, paused: Paused) -> Option<Charge> {
        let is_uncounted = paused.charge.as_ref().is_some_and(|charge| charge.counted_at.is_none());
        let Some(was @ Recorded { call: Some(sent), .. }) =
            &Recorded::of(event, text).filter(|_| is_uncounted)
        else {
            return paused.charge;
        };
        let call = Call::new(was.agent, sent);
        let verdict = self.policy.judge(&call, event.at);
        if verdict.outcome != PolicyOutcome::LimitExceeded {
            return paused.charge;
        }
        self.judged = Some(Judgement::of(&verdict));
        if !paused.differs && event.at >= self.since {
            let is_so_already = self.present() == self.judged.as_ref();
            self.report.add(&Difference {
                event,
                was,
                call: &call,
                verdict: &verdict,
                direction: Direction::Stricter,
                is_so_already,
                currency: &self.currency,
            });
        }
        None
    }

    /// Whether the call's amount was not recorded, and the verdict would be another with a small one.
    fn turns_on_a_lost_amount(
        &self,
        event: &Event,
        was: &Recorded,
        sent: &CallTool,
        verdict: &Verdict<'_>,
    ) -> bool {
        event.seq < self.upgraded_at && matches!(event.fact, Fact::Refused(..)) && {
            let small = CallTool { amount: Some(0), ..sent.clone() };
            self.policy.judge(&Call::new(was.agent, &small), event.at).outcome != verdict.outcome
        }
    }

    /// The call really went ahead. If it would have been paused, it is taken to have been approved.
    fn go_ahead(&mut self, event: &Event, mut charge: Charge) {
        if charge.counted_at.is_none() {
            self.policy.count(&charge.rules, charge.agent, charge.amount, event.at);
            charge.counted_at = Some(event.at);
        }
        while let Some((_, action)) = self.deadlines.pop_front_if(|(deadline, _)| *deadline < event.at) {
            self.charges.remove(&action);
        }
        self.deadlines.push_back((event.at.plus_seconds(limits::SETTLEMENT_SECONDS), event.subject_as()));
        self.charges.insert(event.subject_as(), charge);
    }
}

/// How the verdict differs from what happened. One refusal is as good as another.
fn direction(was: &Recorded, verdict: &Verdict<'_>) -> Option<Direction> {
    let [before, after] = [was.outcome, verdict.outcome].map(|it| it.min(PolicyOutcome::LimitExceeded));
    let has_other_approvers =
        after == PolicyOutcome::Approval && !was.quorums.is_empty() && was.quorums != verdict.quorums;
    match after.cmp(&before) {
        std::cmp::Ordering::Greater => Some(Direction::Stricter),
        std::cmp::Ordering::Less => Some(Direction::Looser),
        std::cmp::Ordering::Equal => has_other_approvers.then_some(Direction::OtherApprovers),
    }
}

#[cfg(test)]
mod tests {
    use govledger_model::{Action, Actor, Digest};
    use serde_json::{from_value, json};
    use uuid::Uuid;

    use super::*;

    fn refusal(seq: Seq, action: &str) -> Event {
        let data = json!({"code": "no_mutation_policy", "refusal": "tool_denied", "action_type": action});
        Event {
            company: Default::default(),
            id: Default::default(),
            correlation_id: Default::default(),
            end: true,
            seq,
            prev: Digest([0; 32]),
            at: Timestamp::MIN,
            actor: Actor::principal(PrincipalId::default(), Uuid::nil()),
            subject: None,
            fact: Fact::Refused(Action::ToolCall, from_value(data).unwrap()),
            text: None,
        }
    }

    #[test]
    fn a_refusal_of_version_1_is_left_out_only_where_its_amount_matters() {
        let rules = json!([
            {"action": "tool:pay", "class": "write", "approval_above": 5}, {"action": "tool:get", "class": "read"},
        ]);
        let policy = PolicyState::new(1, &from_value::<Vec<_>>(rules).unwrap(), &[]);
        let mut backtest = Backtest::new(policy, None, Timestamp::MIN, 3, Currency::default());
        for event in [refusal(1, "tool:pay"), refusal(2, "tool:get"), refusal(4, "tool:pay")] {
            backtest.step(&event, None);
        }
        let report = backtest.report;
        assert_eq!((report.not_replayed.amount_missing, report.replayed, report.differing.total), (1, 2, 2));
    }
}
