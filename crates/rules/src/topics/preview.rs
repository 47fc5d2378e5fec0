//! What a grant would do, as data and in sentences.

use std::collections::BTreeMap;

use govledger_model::{
    Billing, Command, CreateGrant, Effect, GrantPreview, I1Conflicts, Level, PrincipalId, Refusal, Target,
    limits,
};
use govledger_projections::{Principal, State};
use uuid::Uuid;

use crate::engine::changes::Trial;
use crate::engine::decide;
use crate::engine::draft::Draft;
use crate::topics::{grants, i1};
use crate::{Caller, Context, Credential, Request};

/// A preview has a sentence for so many effects, and for so many conflicts. One more counts the rest.
const SENTENCES: usize = 100;

/// The language of a preview's sentences.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    German,
}

/// A grant's effects. State holds no names, so they come in with [`Preview::render`].
pub struct Preview {
    target: Target,
    effects: Vec<Effect>,
    effect_count: usize,
    conflicts: I1Conflicts,
    /// Each agent that would be switched, and whether its adapter supports that.
    switched: Vec<(PrincipalId, bool)>,
}

/// Runs the rule of a grant, and keeps nothing. It refuses as the grant would, but for step-up and I1.
pub fn preview(
    state: &State,
    credential: &Credential,
    grant: &CreateGrant,
    context: &Context<'_>,
) -> Result<Preview, Refusal> {
    let command = Command::CreateGrant(grant.clone());
    let request = Request { dry_run: true, ..Request::new(&command, credential) };
    let by = Caller::of(state, &request, context)?;
    decide::check_request(&by, &command)?;
    let mut draft = Draft::new(state, context, by.actor(), by.now).answering(&request);
    grants::create(&by, &mut draft, grant)?;
    let changes = draft.finish().ok_or(Refusal::NotFound)?;
    let (after, target) =
        (&Trial::of(state, &changes.events).state, Target::new(grant.target_kind, grant.target_id));
    let effect = |principal: &Principal| {
        let old_level = state.level_on(principal, target, by.now);
        (old_level < Some(grant.level)).then_some(Effect {
            principal_id: principal.id,
            old_level,
            new_level: grant.level,
        })
    };
    let made = changes.events.last().and_then(|event| after.access.grant(event.subject_as()));
    let named = grant.resolve_i1.iter().flat_map(|resolve| &resolve.switch_to_organization);
    let switched =
        named.filter_map(|id| state.agents.get(*id)).filter(|agent| agent.billing != Billing::Organization);
    let mut all_effects = made.into_iter().flat_map(|made| after.grantees(made, by.now)).filter_map(effect);
    let effects = Vec::from_iter(all_effects.by_ref().take(limits::LISTED_ITEMS));
    Ok(Preview {
        target,
        effect_count: effects.len() + all_effects.count(),
        effects,
        conflicts: i1::conflicts(after, &changes.events, by.now),
        switched: switched.map(|agent| (agent.id, agent.is_organization_ready())).collect(),
    })
}

impl Preview {
    /// The principals, spaces and channels that its sentences name.
    pub fn mentions(&self) -> Vec<Uuid> {
        let effects = self.effects.iter().take(SENTENCES).map(|effect| effect.principal_id);
        let conflicts = self
            .conflicts
            .listed
            .iter()
            .take(SENTENCES)
            .flat_map(|it| it.principal_ids.iter().copied().chain([it.agent_id]));
        let principals = effects.chain(conflicts).chain(self.switched.iter().map(|(agent, _)| *agent));
        principals.map(Uuid::from).chain(self.target.id()).collect()
    }

    /// The answer. What has no name here, because it is erased or hidden, goes by its id.
    pub fn render(self, language: Language, names: &BTreeMap<Uuid, String>) -> GrantPreview {
        let name = |id: Uuid| names.get(&id).cloned().unwrap_or_else(|| id.to_string());
        let place = self.target.id().map_or_else(|| language.whole_company().to_owned(), name);
        let mut lines: Vec<_> = self
            .effects
            .iter()
            .take(SENTENCES)
            .map(|it| language.effect(&name(it.principal_id.0), &place, it))
            .collect();
        lines.extend(beyond_sentences(self.effect_count).map(|count| language.more_effects(count)));
        if lines.is_empty() {
            lines.push(language.no_effect().to_owned());
        }
        lines.extend(self.switched.iter().map(|(agent, _)| language.switch(&name(agent.0))));
        let unready = self.switched.iter().filter(|(_, is_ready)| !is_ready);
        let warnings = unready.map(|(agent, _)| language.warning(&name(agent.0)));
        let conflicts = self.conflicts.listed.iter().take(SENTENCES).map(|conflict| {
            let mut people: Vec<_> = conflict.principal_ids.iter().map(|person| name(person.0)).collect();
            people.extend(conflict.principal_count.map(|_| language.more_people(conflict.unlisted_count())));
            language.conflict(&name(conflict.agent_id.0), &people.join(", "))
        });
        let more = beyond_sentences(self.conflicts.count).map(|count| language.more_conflicts(count));
        let hints: Vec<_> = warnings.chain(conflicts).chain(more).collect();
        lines.extend(hints.iter().cloned());
        GrantPreview {
            allowed: self.conflicts.count == 0,
            effects: self.effects,
            effect_count: self.effect_count,
            invariant_violations: self.conflicts.listed,
            violation_count: self.conflicts.count,
            hints,
            text: lines.join("\n"),
        }
    }
}

fn beyond_sentences(count: usize) -> Option<usize> {
    count.checked_sub(SENTENCES).filter(|rest| *rest > 0)
}

impl Language {
    fn more_effects(self, count: usize) -> String {
        match self {
            Self::English => format!("The same for {count} more."),
            Self::German => format!("Dasselbe für {count} weitere."),
        }
    }

    fn more_people(self, count: usize) -> String {
        match self {
            Self::English => format!("and {count} more"),
            Self::German => format!("und {count} weitere"),
        }
    }

    fn more_conflicts(self, count: usize) -> String {
        match self {
            Self::English => format!("Not allowed either for {count} more on personal subscriptions."),
            Self::German => format!("Ebenso wenig erlaubt für {count} weitere mit persönlichem Abonnement."),
        }
    }

    fn whole_company(self) -> &'static str {
        match self {
            Self::English => "the whole company",
            Self::German => "das ganze Unternehmen",
        }
    }

    fn no_effect(self) -> &'static str {
        match self {
            Self::English => "Nobody's level changes.",
            Self::German => "Niemand erhält eine höhere Stufe.",
        }
    }

    fn level(self, level: Level) -> &'static str {
        match (self, level) {
            (Self::English, level) => level.as_str(),
            (Self::German, Level::Read) => "Lesen",
            (Self::German, Level::Write) => "Schreiben",
            (Self::German, Level::Trigger) => "Auslösen",
        }
    }

    fn effect(self, who: &str, place: &str, effect: &Effect) -> String {
        let (old, new) = (effect.old_level.map(|level| self.level(level)), self.level(effect.new_level));
        match (self, old) {
            (Self::English, None) => format!("{who} gets {new} on {place}."),
            (Self::English, Some(old)) => format!("{who} gets {new} on {place}, up from {old}."),
            (Self::German, None) => format!("{who} erhält die Stufe {new} für {place}."),
            (Self::German, Some(old)) => format!("{who} erhält die Stufe {new} für {place}, bisher {old}."),
        }
    }

    fn switch(self, agent: &str) -> String {
        match self {
            Self::English => format!("{agent} leaves the personal subscription; the organization then pays."),
            Self::German => {
                format!("{agent} verlässt das persönliche Abonnement; danach zahlt die Organisation.")
            }
        }
    }

    fn warning(self, agent: &str) -> String {
        match self {
            Self::English => format!(
                "Warning: the adapter of {agent} has not reported that it supports organization billing."
            ),
            Self::German => format!(
                "Warnung: Der Adapter von {agent} hat nicht gemeldet, dass er über die Organisation abrechnen kann."
            ),
        }
    }

    fn conflict(self, agent: &str, people: &str) -> String {
        match self {
            Self::English => format!(
                "Not allowed: {people} could trigger {agent}, which runs on a personal subscription. Switch it to organization billing."
            ),
            Self::German => format!(
                "Nicht erlaubt: {agent} läuft über ein persönliches Abonnement und wäre durch {people} auslösbar. Stellen Sie auf Abrechnung über die Organisation um."
            ),
        }
    }
}
