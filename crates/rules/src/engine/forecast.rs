//! What a command would do, for a page that must say so before its button. Nothing is recorded.
//!
//! A forecast runs the command's own rule. It leaves out the check of I1, whose conflicts a form can resolve.

use std::collections::BTreeSet;

use govledger_model::{Event, Fact, KeyStatus, PrincipalId, TokenKind, Validity};
use govledger_projections::{KeyRecord, State};

use crate::engine::changes::Trial;
use crate::engine::decide::{check_request, rule};
use crate::engine::draft::Draft;
use crate::topics::{approvals::standing, tokens};
use crate::{Caller, Context, Request, Ruled, Signing};

/// What ends or comes back with a command, beside the thing that it names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Consequences {
    /// Those who lose their last token.
    pub locked_out: Vec<PrincipalId>,
    /// Those who lose a token, and keep another.
    pub losing_a_token: Vec<PrincipalId>,
    /// Those who lose an authenticator or a key.
    pub losing_authenticator: Vec<PrincipalId>,
    /// Those whose permissions were passed on to them, and stop working.
    pub losing_permissions: Vec<PrincipalId>,
    /// The agents whose standing approvals stop working.
    pub losing_standing_approvals: Vec<PrincipalId>,
    /// Those whose passed-on permissions or standing approvals had stopped working, and work again.
    pub revived: Vec<PrincipalId>,
    /// The agents that move to company billing.
    pub switched: Vec<PrincipalId>,
}

/// Whether the caller could send this command, given a step-up where their token can make one.
pub fn would_allow(state: &State, request: &Request<'_>, context: &Context<'_>) -> Ruled<()> {
    events(&hopeful(state, request, context)?, request, context).map(drop)
}

/// Whether this command would be carried out with no step-up at all.
pub fn needs_no_step_up(state: &State, request: &Request<'_>, context: &Context<'_>) -> bool {
    Caller::of(state, request, context).and_then(|by| events(&by.without_step_up(), request, context)).is_ok()
}

/// What the caller can sign for this command, if its rule gets that far.
pub fn signing(state: &State, request: &Request<'_>, context: &Context<'_>) -> Option<Signing> {
    let by = hopeful(state, request, context).ok()?;
    let mut draft = Draft::new(state, context, by.actor(), by.now).answering(request);
    _ = check_request(&by, request.command).and_then(|()| rule(&by, &mut draft, request.command));
    draft.signing
}

/// Compares who can do what, before the command and after it.
pub fn consequences(state: &State, request: &Request<'_>, context: &Context<'_>) -> Ruled<Consequences> {
    let before = hopeful(state, request, context)?;
    let events = events(&before, request, context)?;
    let trial = Trial::of(state, &events);
    let after = before.within(&trial.state);
    let subjects = |is_it: fn(&Fact) -> bool| events.iter().filter(move |event| is_it(&event.fact));

    let revoked = subjects(|fact| matches!(fact, Fact::TokenRevoke(_)));
    let holders = distinct(revoked.filter_map(|it| Some(state.tokens.get(it.subject_as())?.principal_id)));
    // A person's api token does not sign them in.
    let strongest = |by: &Caller<'_>, holder| {
        let by_passkey = by.state.has_passkey(holder).then_some(TokenKind::Interactive);
        tokens::live(by, holder)
            .filter(|token| !token.invitation)
            .map(|token| token.kind)
            .chain(by_passkey)
            .max()
    };
    let (locked_out, losing_a_token) =
        holders.into_iter().partition(|holder| strongest(&after, *holder) < strongest(&before, *holder));
    // A page asks this for each of its rows, so the whole company is searched only where that can find something.
    let changes_a_principal = subjects(|fact| {
        matches!(
            fact,
            Fact::AgentUpdate(_) | Fact::AgentDeprovision(_) | Fact::AgentDelete(_) | Fact::OwnerAdd(_)
        )
    });
    let changes_a_principal = changes_a_principal.count() > 0;
    let cuts_a_chain =
        changes_a_principal || subjects(|fact| matches!(fact, Fact::DelegationRevoke(_))).count() > 0;
    let links = cuts_a_chain.then(|| state.delegations.after(None)).into_iter().flatten();
    let passed_on =
        links.filter(|link| link.parent_id.is_some() && link.status == Validity::Active).map(|link| {
            let works = |state: &State| {
                state.delegations.get(link.id).is_some_and(|it| state.is_in_force(it, before.now))
            };
            (link.principal_id, [works(state), works(&trial.state)])
        });
    let standing =
        changes_a_principal.then(|| state.standing_approvals.live()).into_iter().flatten().map(|(it, _)| {
            let works = |by: &Caller<'_>| {
                standing::is_upheld(by, it, &[]) && by.obstacle_to_principal(it.agent_id).is_none()
            };
            (it.agent_id, [works(&before), works(&after)])
        });
    let (passed_on, standing) = (Vec::from_iter(passed_on), Vec::from_iter(standing));
    let whose = |lists: &[&Vec<(PrincipalId, [bool; 2])>], change| {
        distinct(
            lists.iter().copied().flatten().filter(|(_, works)| *works == change).map(|(holder, _)| *holder),
        )
    };
    let is_personal =
        |state: &State, id| state.agents.get(id).is_some_and(|it| it.billing.holder().is_some());
    let has_ended = |key: &&KeyRecord| {
        let is_active = |state: &State| {
            state.keys.get(key.key.id).is_some_and(|it| state.key_status(it) == KeyStatus::Active)
        };
        is_active(state) && !is_active(&trial.state)
    };
    let keys = changes_a_principal.then(|| state.keys.after(None)).into_iter().flatten();
    let losing_a_key = keys.filter(has_ended).map(|it| it.key.principal_id);
    Ok(Consequences {
        locked_out,
        losing_a_token,
        losing_authenticator: distinct(
            subjects(|fact| matches!(fact, Fact::TotpReset(_))).map(Event::subject_as).chain(losing_a_key),
        ),
        losing_permissions: whose(&[&passed_on], [true, false]),
        losing_standing_approvals: whose(&[&standing], [true, false]),
        revived: whose(&[&passed_on, &standing], [false, true]),
        switched: distinct(
            state.agents.personal().map(|it| it.id).filter(|id| !is_personal(&trial.state, *id)),
        ),
    })
}

/// The caller, as it would be after a step-up if it can make one.
fn hopeful<'a>(state: &'a State, request: &Request<'a>, context: &Context<'_>) -> Ruled<Caller<'a>> {
    let by = Caller::of(state, request, context)?;
    let can_step_up = by.member().is_ok_and(|(_, token)| token.kind == TokenKind::Interactive);
    Ok(by.dry_run(can_step_up))
}

fn events(by: &Caller<'_>, request: &Request<'_>, context: &Context<'_>) -> Ruled<Vec<Event>> {
    let mut draft = Draft::new(by.state, context, by.actor(), by.now).answering(request);
    check_request(by, request.command)?;
    rule(by, &mut draft, request.command)?;
    Ok(draft.finish().map(|changes| changes.events).unwrap_or_default())
}

fn distinct(ids: impl Iterator<Item = PrincipalId>) -> Vec<PrincipalId> {
    Vec::from_iter(BTreeSet::from_iter(ids))
}
