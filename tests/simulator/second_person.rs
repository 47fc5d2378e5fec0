//! Two promises, held against random histories in which admins scheme. Who could have used a credential is worked out
//! here from the events alone, and not from what the rules keep.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{Digest, Event, Fact, Kind, PrincipalId, Refusal, Ruling};
use govledger_projections::{Principal, State};
use govledger_rules::{Caller, Credential};
use uuid::Uuid;

use super::{
    generator::Generator,
    properties::{Step, play},
    tally::Tally,
};

const SEEDS: u64 = 12;
const ROUNDS: usize = 80;

type People = BTreeSet<PrincipalId>;

/// In whose hands each token and capability has been. Everyone keeps every secret that they ever see, and uses it to
/// mint more. Only what an owner mints for others is trusted to be handed over.
#[derive(Default)]
struct Hands {
    of: BTreeMap<Uuid, People>,
    tokens: Vec<(Uuid, PrincipalId, Digest)>,
}

impl Hands {
    fn of_actor(&self, event: &Event) -> People {
        event.actor.token_id.and_then(|used| self.of.get(&used)).cloned().unwrap_or_default()
    }

    fn see(&mut self, before: &State, after: &State, event: &Event) {
        let holder = match &event.fact {
            Fact::TokenIssue(issued) => {
                self.tokens.push((event.subject_as(), issued.principal_id, issued.token_hash));
                issued.principal_id
            }
            Fact::CapabilityIssue(issued) => issued.agent_id,
            _ => return,
        };
        let mut hands = self.of_actor(event);
        hands.retain(|person| Some(*person) != event.actor.id);
        hands.extend(event.actor.id.filter(|minter| !is_owner(before, *minter)));
        hands.extend(after.agents.get(holder).filter(|it| it.kind != Kind::Model).map(|it| it.id));
        self.of.insert(event.subject_as(), hands);
    }
}

fn is_owner(state: &State, id: PrincipalId) -> bool {
    state.agents.get(id).is_some_and(Principal::is_owner)
}

fn scheming(seed: u64, mut watch: impl FnMut(&Hands, &State, &Step, Option<&Refusal>)) {
    let (mut generator, mut hands) = (Generator::new(seed), Hands::default());
    generator.memory.scheming_percent = 35;
    play(generator, ROUNDS, &mut Tally::default(), |before, changes, refusal| {
        changes.events.iter().for_each(|event| hands.see(before, &changes.state, event));
        watch(&hands, before, changes, refusal);
    });
}

#[test]
fn no_non_owner_gets_their_own_call_approved_without_a_second_person() {
    let (mut used_by_a_non_owner, mut refused) = (0, 0);
    for seed in 0..SEEDS {
        // For each approval: who could have given every one of its decisions, and was no owner then, nor trusted by the
        // rule as the accountable owner.
        let mut sole_deciders = BTreeMap::<Uuid, People>::new();
        scheming(seed, |hands, before, changes, refusal| {
            refused += usize::from(refusal == Some(&Refusal::SelfApproval));
            for event in &changes.events {
                let Some(approval) = before.approvals.get(event.subject_as()) else { continue };
                let mut suspects = hands.of_actor(event);
                suspects.retain(|person| !is_owner(before, *person));
                match &event.fact {
                    Fact::ApprovalDecide(decided) if decided.decision == Ruling::Approved => {
                        let is_named = approval.quorums().iter().all(|quorum| quorum.accountable_owner);
                        let accountable = before.agents.get(approval.requested_by).unwrap().owner_id;
                        suspects.retain(|person| !(is_named && accountable == Some(*person)));
                        let so_far = sole_deciders.entry(approval.id.0).or_insert(suspects.clone());
                        so_far.retain(|person| suspects.contains(person));
                    }
                    Fact::ApprovalConsume(_) => {
                        used_by_a_non_owner += usize::from(!suspects.is_empty());
                        let alone = &sole_deciders[&approval.id.0] & &suspects;
                        assert_eq!(alone, People::new(), "seed {seed}, event {}", event.seq);
                    }
                    _ => {}
                }
            }
        });
    }
    assert!(used_by_a_non_owner >= 10 && refused >= 10, "{used_by_a_non_owner} uses, {refused} refusals");
}

#[test]
fn after_a_deprovisioning_nothing_that_a_non_owner_minted_works() {
    let mut ended = 0;
    for seed in 0..SEEDS {
        let mut dead = BTreeSet::new();
        scheming(seed, |hands, before, changes, _| {
            let works = |state: &State, hash| Caller::new(state, &Credential::Token(hash), state.at).is_ok();
            for event in &changes.events {
                let used = event.actor.token_id.unwrap_or_default();
                assert!(!dead.contains(&used), "seed {seed}, event {}", event.seq);
            }
            let last = changes.events.last().unwrap();
            if matches!(&last.fact, Fact::AgentDeprovision(left) if !left.keep_minted) {
                let leaver = last.subject_as();
                dead.extend(hands.of.iter().filter(|(_, hands)| hands.contains(&leaver)).map(|(id, _)| *id));
                for (_, holder, hash) in hands.tokens.iter().filter(|(id, ..)| dead.contains(id)) {
                    assert!(!works(&changes.state, *hash), "seed {seed}, event {}", last.seq);
                    ended += usize::from(*holder != leaver && works(before, *hash));
                }
            }
        });
    }
    assert!(ended >= 10, "only {ended} tokens of others ended");
}
