//! What holds for every policy and every call.

use std::collections::BTreeMap;

use govledger_model::{CallTool, Mode, PolicyOutcome, PolicyRule, Quorum, RuleId, SetPolicy, Timestamp};
use govledger_policy::{Call, Change, PolicyState, Verdict};
use rand::seq::SliceRandom;
use serde_json::json;

use crate::generator::{AGENT, Generator};

const CALLS_PER_POLICY: usize = 25;

/// Runs a check on random policies, each with random calls. `GOVLEDGER_TEST_POLICIES` sets how many.
fn for_random_policies(mut check: impl FnMut(&mut Generator, &[PolicyRule], &[CallTool])) {
    let count = std::env::var("GOVLEDGER_TEST_POLICIES").map_or(160, |count| count.parse().unwrap());
    for seed in 0..count {
        let mut generator = Generator::new(seed);
        let (rules, calls) =
            (generator.rules(), Vec::from_iter((0..CALLS_PER_POLICY).map(|_| generator.call())));
        check(&mut generator, &rules, &calls);
    }
}

fn judge<'p>(policy: &'p PolicyState, call: &CallTool) -> Verdict<'p> {
    policy.judge(&Call::new(AGENT, call), Timestamp::MIN)
}

/// All that a verdict says, with its rules by their content.
fn summary(verdict: &Verdict<'_>) -> (PolicyOutcome, Option<u64>, Vec<Quorum>, Vec<String>) {
    let content = |rule: &PolicyRule| {
        json!(PolicyRule {
            id: None,
            version: None,
            is_final: rule.is_final.filter(|it| *it),
            when: rule.when.clone().filter(|it| !it.is_empty()),
            ..rule.clone()
        })
        .to_string()
    };
    let mut deciders = Vec::from_iter(verdict.deciders.iter().map(|rule| content(rule)));
    deciders.sort();
    (verdict.outcome, verdict.amount, verdict.quorums.clone(), deciders)
}

#[test]
fn the_order_of_rules_never_matters() {
    for_random_policies(|generator, rules, calls| {
        let mut shuffled = rules.to_vec();
        shuffled.shuffle(&mut generator.0);
        let (one, other) = (PolicyState::new(1, rules, &[]), PolicyState::new(1, &shuffled, &[]));
        for call in calls {
            assert_eq!(
                summary(&judge(&one, call)),
                summary(&judge(&other, call)),
                "{}",
                json!([rules, call])
            );
        }
    });
}

#[test]
fn a_policy_that_was_reached_by_edits_or_from_a_snapshot_judges_like_a_new_one() {
    for_random_policies(|generator, rules, calls| {
        let earlier = [&generator.rules(), &rules[..rules.len() / 2]].concat();
        let (mut edited, mut made) = (PolicyState::new(1, &earlier, &[]), 0);
        let (change, _) =
            Change::to(&edited, &SetPolicy { rules: rules.to_vec(), observe_agent_ids: None }, || {
                made += 1;
                RuleId::of_position(2, made)
            });
        change.events(1).iter().for_each(|set| edited.apply(set));
        let restored: PolicyState = serde_json::from_value(json!(edited)).unwrap();
        assert_eq!(restored, edited);

        let new = PolicyState::new(1, rules, &[]);
        for (call, policy) in calls.iter().zip([&edited, &restored].into_iter().cycle()) {
            assert_eq!(
                summary(&judge(policy, call)),
                summary(&judge(&new, call)),
                "{}",
                json!([earlier, rules, call])
            );
        }
    });
}

#[test]
fn adding_a_rule_never_lets_through_a_call_that_a_final_rule_stops() {
    let mut stopped_count = 0;
    for_random_policies(|generator, rules, calls| {
        let before = PolicyState::new(1, rules, &[]);
        let added = Vec::from_iter((0..8).map(|_| generator.rule()));
        let after = PolicyState::new(1, &[rules, &added].concat(), &[]);
        for call in calls {
            let (old, new) = (judge(&before, call), judge(&after, call));
            let is_stopped =
                old.outcome > PolicyOutcome::Allow && old.deciders.iter().any(|it| it.is_final == Some(true));
            // A rule can tell where the amount is. A final threshold or limit then goes by that amount.
            let rests_on_amount = old
                .deciders
                .iter()
                .all(|it| it.is_final != Some(true) || govledger_policy::own_mode(it) == Mode::Allow);
            if is_stopped
                && !(rests_on_amount
                    && call.amount.is_none()
                    && added.iter().any(|it| it.amount_from.is_some()))
            {
                assert!(new.outcome >= old.outcome, "{}", json!([rules, added, call]));
                stopped_count += 1;
            }
        }
    });
    assert!(stopped_count > 200, "only {stopped_count} calls met a final rule");
}

#[test]
fn adding_a_resource_command_or_mention_never_loosens_a_call() {
    let mut tightened_count = 0;
    for_random_policies(|generator, rules, calls| {
        let policy = PolicyState::new(1, rules, &[]);
        for (index, call) in calls.iter().enumerate() {
            let mut longer = call.clone();
            // A call's first resource says what it acts on, where before that could be anything.
            let list = match index % 3 {
                0 if !Call::new(AGENT, call).names.is_empty() => &mut longer.resources,
                1 if !Call::new(AGENT, call).names.is_empty() => &mut longer.commands,
                _ => &mut longer.mentions,
            };
            list.get_or_insert_default()
                .extend([generator.name(), generator.name()].map(|it| it.parse().unwrap()));
            let (old, new) = (judge(&policy, call), judge(&policy, &longer));
            assert!(
                new.outcome >= old.outcome && new.amount >= old.amount,
                "{}",
                json!([rules, call, longer])
            );
            tightened_count += usize::from(new.outcome > old.outcome);
        }
    });
    assert!(tightened_count > 100, "only {tightened_count} calls became stricter");
}

#[test]
fn the_rules_and_the_laws_agree() {
    let mut counts = BTreeMap::<_, usize>::new();
    for_random_policies(|_, rules, calls| {
        let policy = PolicyState::new(1, rules, &[]);
        let rules = policy.to_policy().rules;
        let disagreement = |policy: &PolicyState, call: &CallTool| {
            let verdict = judge(policy, call);
            let approvers =
                if verdict.outcome == PolicyOutcome::Approval { verdict.approvers() } else { Vec::new() };
            let own = (
                verdict.outcome,
                Vec::from_iter(verdict.deciders.iter().map(|it| it.id())),
                verdict.amount,
                approvers,
            );
            let lawful = govledger_laws::outcome_of(&policy.to_policy().rules, AGENT, call);
            (own != lawful).then_some((own, lawful))
        };
        for call in calls {
            *counts.entry(judge(&policy, call).outcome).or_default() += 1;
            if disagreement(&policy, call).is_some() {
                let mut needed = rules.clone();
                for rule in &rules {
                    let fewer = Vec::from_iter(needed.iter().filter(|it| *it != rule).cloned());
                    needed = if disagreement(&PolicyState::new(1, &fewer, &[]), call).is_some() {
                        fewer
                    } else {
                        needed
                    };
                }
                panic!(
                    "{}\n{:?}",
                    json!([needed, call]),
                    disagreement(&PolicyState::new(1, &needed, &[]), call)
                );
            }
        }
    });
    assert!(PolicyOutcome::ALL.iter().all(|outcome| counts[outcome] > 5), "{counts:?}");
}

#[test]
fn the_index_finds_every_rule_that_another_is_narrower_than() {
    let mut pair_count = 0;
    for_random_policies(|_, rules, _| {
        let policy = PolicyState::new(1, rules, &[]);
        for rule in policy.rules.iter().take(20) {
            let around = policy.rules.around(rule);
            for wider in policy.rules.iter().filter(|other| rule.is_narrower_than(other)) {
                assert!(around.contains(&wider), "{}", json!([**rule, **wider]));
                pair_count += 1;
            }
        }
    });
    assert!(pair_count > 1_000, "{pair_count}");
}
