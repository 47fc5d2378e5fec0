//! The same commands, put straight to the rules, so that the state can be examined after each.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::*;
use govledger_projections::{Record, State, apply_command};
use govledger_rules::{
    Changes, Context, Credential, Keys, Request, Secret, Supplied, calls_needed, decide, due, token_hash,
};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::RngExt;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    generator::{Generator, Move},
    naive,
    tally::Tally,
};

static KEYS: Keys = Keys { digests: [1; 32], earlier_digests: Vec::new(), totp: [2; 32] };

/// A command's events, and the state after them.
pub(super) struct Step {
    pub(super) events: Vec<Event>,
    pub(super) state: State,
}

struct Company<'a> {
    generator: Generator,
    clock: Timestamp,
    state: State,
    finished: Vec<Record>,
    presentations: BTreeMap<Seq, Presentation>,
    tally: &'a mut Tally,
    /// Sees the state before a command, what the command did, and its refusal.
    watch: &'a mut dyn FnMut(&State, &Step, Option<&Refusal>),
}

pub(super) fn play(
    mut generator: Generator,
    rounds: usize,
    tally: &mut Tally,
    mut watch: impl FnMut(&State, &Step, Option<&Refusal>),
) {
    let clock = "2030-01-01T00:00:00Z".parse().unwrap();
    let founding = generator.founding();
    let mut company = Company {
        generator,
        clock,
        state: State::default(),
        finished: Vec::new(),
        presentations: BTreeMap::new(),
        tally,
        watch: &mut watch,
    };
    company.send(&founding);
    for _ in 0..rounds {
        company.clock = company.generator.tick(company.clock);
        while let Some(changes) = {
            let context = company.context();
            due(&company.state, &context)
        } {
            company.keep(changes, None);
        }
        company.generator.round(&company.state, company.clock).iter().for_each(|sent| company.send(sent));
    }
}

impl Company<'_> {
    fn context(&mut self) -> Context<'static> {
        let (random, company) = (&mut self.generator.random, Uuid::from_u128(1).into());
        let correlation_id = Uuid::from_u128(random.random()).into();
        Context { company, clock: self.clock, correlation_id, keys: &KEYS, entropy: random.random() }
    }

    fn send(&mut self, sent: &Move) {
        let (command, if_match) = (&sent.submission.command, sent.submission.if_match);
        let credential = sent.secret.as_ref().map_or(Credential::Root, |secret| {
            serde_json::from_str(secret)
                .map_or_else(|_| Credential::Token(token_hash(secret)), Credential::Capability)
        });
        let recall = |id| self.finished.iter().rfind(|record| record.work_id() == Some(id)).cloned();
        let recalled = Vec::from_iter(command.names_work().filter_map(recall));
        let request = Request {
            if_match,
            recalled: &recalled,
            request_hash: Some(Digest::default()),
            ..Request::new(command, &credential)
        };
        let context = self.context();
        let supplied = supplied_for(command).unwrap_or_else(|| {
            let needed = calls_needed(&self.state, &request, &context).into_iter();
            Supplied::Calls(needed.map(|seq| (seq, self.presentations[&seq].clone())).collect())
        });
        let verdict = decide(&self.state, &Request { supplied: &supplied, ..request }, &context);
        if let Some(changes) = verdict.changes {
            self.keep(changes, verdict.outcome.as_ref().err());
        }
        let answer =
            verdict.outcome.map(|it| with_secret(it.answer, it.secret)).map_err(|refusal| refusal.problem());
        self.tally.count(sent, &answer);
        self.generator.hear(&self.state, sent, &answer);
    }

    fn keep(&mut self, changes: Changes, refusal: Option<&Refusal>) {
        for (event, text) in changes.events.iter().zip(&changes.texts) {
            self.presentations
                .extend(text.presentation.clone().map(|presentation| (event.seq, *presentation)));
        }
        let mut step = Step { events: changes.events.clone(), state: self.state.clone() };
        let records = changes.apply(&mut step.state);
        (self.watch)(&self.state, &step, refusal);
        self.tally.count_events(&step.events);
        self.generator.see(&records);
        self.finished.extend(records.into_iter().filter(Record::is_finished));
        self.state = step.state;
    }
}

/// Stands in for what the ledger looks up or signs, which no rule reads.
fn supplied_for(command: &Command) -> Option<Supplied> {
    Some(match command {
        Command::CreateCompany(_) => Supplied::VerifierKey("first".into()),
        Command::ResumeLog(_) => {
            let (verifier_key, handover) = ("next".into(), "signed".into());
            Supplied::Resumption(LogResumed { abandoned_checkpoint: None, epoch: 2, verifier_key, handover })
        }
        Command::Erase(_) => Supplied::Texts(vec![1]),
        _ => return None,
    })
}

fn with_secret(mut answer: AnyResource, secret: Option<Secret>) -> Value {
    if let Some(secret) = secret {
        assert!(secret.reveal(&mut answer, serde_json::to_string).unwrap());
    }
    json!(answer)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, max_shrink_iters: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_live_state_equals_a_replay_of_the_stored_lines(seed: u64, rounds in 1..80_usize) {
        let (mut lines, mut live) = (Vec::new(), State::default());
        play(Generator::new(seed), rounds, &mut Tally::default(), |_, changes, _| {
            lines.extend(changes.events.iter().map(|event| event.to_line().unwrap()));
            live = changes.state.clone();
        });
        let (events, mut replayed) = (Vec::from_iter(lines.iter().map(|line| Event::parse(line).unwrap())), State::default());
        for command in events.split_inclusive(|event| event.end) {
            apply_command(&mut replayed, command);
        }
        prop_assert!(replayed == live);
        prop_assert!(serde_json::from_str::<State>(&json!(live).to_string()).unwrap() == live, "as a snapshot");
    }

    #[test]
    fn after_each_command_i1_holds_every_agent_is_owned_and_a_refusal_changed_nothing(seed: u64, rounds in 1..80_usize) {
        play(Generator::new(seed), rounds, &mut Tally::default(), |before, changes, refusal| {
            naive::assert_i1(&changes.state);
            naive::assert_every_agent_is_owned(&changes.state);
            if let Some(refusal) = refusal {
                naive::assert_refusal_changed_nothing(before, &changes.state, &changes.events, refusal);
            }
        });
    }
}

#[test]
fn the_generator_starves_nothing_and_meets_step_up_just_where_the_manual_says() {
    let (mut tally, mut asked_for_a_code) = (Tally::default(), BTreeSet::new());
    let is_fed = (0..40).any(|seed| {
        play(Generator::new(seed), 100, &mut tally, |before, changes, refusal| {
            let event = &changes.events[0];
            let is_locked = event
                .actor
                .token_id
                .and_then(|id| before.tokens.get(id.into()))
                .is_some_and(|token| token.locked);
            if refusal == Some(&Refusal::StepUpRequired) && !is_locked {
                asked_for_a_code.insert(event.action().as_str());
            }
        });
        // Only a ledger counts refusals and has a key, and only an old company is upgraded. The runs on a ledger have those.
        tally.starved() == [Action::RefusalAggregate, Action::LogRotate, Action::LogUpgrade]
            && tally.unseen().is_empty()
            && asked_for_a_code == listed_as_needing_step_up()
    });
    assert_eq!(asked_for_a_code, listed_as_needing_step_up());
    assert!(is_fed, "{:?} and {:?} are starved:\n{tally}", tally.starved(), tally.unseen());
    assert!(tally.allowed_percent(Action::ToolCall) >= 50, "too few tool calls are allowed:\n{tally}");
}

/// The actions in the manual's table of what asks for a code.
fn listed_as_needing_step_up() -> BTreeSet<&'static str> {
    let page = include_str!("../../docs/reference/tokens-and-step-up.md");
    let table = page.split_once("| Asks for a code | Action |").unwrap().1.split("\n\n").next().unwrap();
    let cells = table.lines().filter_map(|row| row.split('|').nth(2));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}
