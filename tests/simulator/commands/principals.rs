//! Commands about the company and its log, principals, tokens, flags and custody.

use govledger_model::*;
use govledger_projections::Principal;
use serde_json::json;

use super::{Choice, Dice, Sender, Weighted, because, body};

pub(super) const KINDS: &[Weighted] = &[
    (1, |_| {
        Some((Sender::Root, Command::CreateCompany(body(json!({"name": "Again", "owner": {"name": "Sam"}})))))
    }),
    (4, settings),
    (24, create),
    (24, update),
    (3, |dice| Some((dice.owner_or_admin()?, Command::DeleteAgent(dice.principal(|_| true)?.id)))),
    (5, deprovision),
    (4, add_owner),
    (2, recovery),
    (30, issue_token),
    (7, revoke_token),
    (3, revoke_all_tokens),
    (5, |dice| Some((Sender::Principal(dice.person()?), Command::EnrolTotp))),
    (20, |dice| step_up_of(dice, dice.person()?)),
    (3, |dice| Some((dice.owner()?, Command::ResetTotp(dice.person()?)))),
    (10, |dice| Some((dice.holder_of(Scope::AgentFlag)?, Command::Flag(dice.model()?, because())))),
    (30, lift),
    (3, |dice| {
        Some((
            if dice.chance(20) { Sender::Root } else { dice.owner_or_admin()? },
            Command::FlagAll(because()),
        ))
    }),
    (3, |dice| Some((dice.owner_or_admin()?, Command::LiftAll(because())))),
    (16, request_transfer),
    (36, answer_transfer),
    (6, force_assign),
    (4, erase),
    (2, |dice| {
        Some((if dice.chance(20) { Sender::Root } else { dice.owner()? }, Command::ResumeLog(because())))
    }),
    (1, |_| Some((Sender::Root, Command::ResetClock(because())))),
    (1, |_| Some((Sender::Root, Command::AcceptLog(because())))),
];

fn settings(dice: &Dice<'_>) -> Choice {
    let settings = json!({
        "step_up_required": dice.maybe(40, dice.chance(75)), "step_up_max_age_seconds": dice.maybe(40, dice.one([60, 300, 3_600])),
        "transfer_window_seconds": dice.maybe(40, dice.one([60, 3_600])), "approval_ttl_seconds": dice.maybe(40, dice.one([120, 86_400])),
        "currency": dice.maybe(50, dice.one(["JPY", "EUR", "USD"])),
    });
    Some((dice.owner()?, Command::UpdateSettings(body(settings))))
}

fn role(dice: &Dice<'_>) -> &'static str {
    dice.one(["owner", "admin", "admin", "admin", "engineer", "engineer", "analyst"])
}

fn create(dice: &Dice<'_>) -> Choice {
    let kind = dice.one([Kind::Human, Kind::Human, Kind::Model, Kind::Model, Kind::Service]);
    let is_human = kind == Kind::Human;
    let new = json!({
        "name": "Somebody", "kind": kind, "adapter_type": (kind == Kind::Model).then_some("http"),
        "role": dice.maybe(if is_human { 80 } else { 15 }, role(dice)),
        "owner_id": dice.person().filter(|_| !is_human && dice.chance(40)),
        "external_id": dice.maybe(15, dice.one(["a", "b", "c"])),
    });
    Some((dice.holder_of(Scope::AgentCreate)?, Command::CreateAgent(body(new))))
}

fn update(dice: &Dice<'_>) -> Choice {
    let any = dice.principal(|it| it.status != Status::Deleted)?;
    let (target, change) = match dice.below(8) {
        0 if dice.chance(50) => (dice.principal(Principal::is_owner)?, json!({"role": "admin"})),
        0 => (dice.principal(Principal::is_admin)?, json!({"role": "engineer"})),
        1 => (
            dice.principal(|it| it.kind == Kind::Human)?,
            json!({"role": role(dice), "status": dice.maybe(20, "active")}),
        ),
        2 => (any, json!({"status": "disabled", "role": dice.maybe(15, role(dice))})),
        3 | 4 => (dice.principal(|it| it.status == Status::Disabled)?, json!({"status": "active"})),
        5 => {
            (dice.principal(|it| it.kind == Kind::Model)?, json!({"adapter_config": {"seed": dice.below(2)}}))
        }
        6 => (any, json!({"adapter_type": dice.one([None, Some("http"), Some("shell")])})),
        _ => (any, json!({"name": dice.one(["Somebody", "Zoë"]), "skills": dice.maybe(50, ["search"])})),
    };
    Some((dice.owner_or_admin()?, Command::UpdateAgent(target.id, body(change))))
}

fn deprovision(dice: &Dice<'_>) -> Choice {
    let leaving = match dice.below(8) {
        0 | 1 => dice.principal(Principal::is_owner)?.id,
        2 | 3 => dice.principal(Principal::is_admin)?.id,
        4 => dice.principal(|it| it.kind == Kind::Service)?.id,
        _ => dice.person()?,
    };
    let sender =
        dice.one([Sender::Root, Sender::Principal(leaving), dice.holder_of(Scope::AgentDeprovision)?]);
    let left = json!({"reason": "Left", "successor_id": dice.maybe(30, dice.person()), "revoke_minted": dice.maybe(35, dice.chance(50))});
    Some((sender, Command::Deprovision(leaving, body(left))))
}

fn add_owner(dice: &Dice<'_>) -> Choice {
    let added = json!({"user_id": dice.person()?, "reason": "Trusted", "resolve_i1": super::access::resolve_i1(dice)});
    Some((dice.owner()?, Command::AddOwner(body(added))))
}

pub(super) fn succession(dice: &Dice<'_>) -> Choice {
    let admin = dice.pick(
        dice.state.agents.admins().filter(|it| dice.state.is_vacant() && dice.best_token(it.id).is_some()),
    )?;
    let heir = dice.one([admin.id, dice.person()?]);
    let command = match dice.below(3) {
        0 => Command::CreateAgent(body(json!({"name": "Heir", "role": "owner"}))),
        1 => Command::UpdateAgent(heir, body(json!({"role": "owner"}))),
        _ => Command::AddOwner(body(json!({"user_id": heir, "reason": "Vacancy"}))),
    };
    Some((Sender::Principal(admin.id), command))
}

pub(super) fn recovery(dice: &Dice<'_>) -> Choice {
    let former =
        dice.principal(|it| it.kind == Kind::Human && it.rank == Rank::Owner).filter(|_| dice.chance(80));
    let whom = former.map_or(
        json!({"name": dice.one(["Morgan", "Somebody", &format!("Rescuer {}", dice.state.seq)])}),
        |person| json!({"principal_id": person.id}),
    );
    let recovery = json!({"recover": whom, "reason": "Locked out", "revoke_existing": dice.chance(60)});
    Some((Sender::Root, Command::IssueToken(body(recovery))))
}

/// An owner mints a token for someone who has none.
pub(super) fn equip(dice: &Dice<'_>) -> Choice {
    let lacking =
        dice.state.agents.after(None).filter(|it| it.is_active() && dice.best_token(it.id).is_none());
    let holder = dice.pick(lacking).filter(|_| dice.chance(50))?;
    let owner = dice.pick(dice.state.agents.owners().filter(|it| dice.best_token(it.id).is_some()))?;
    Some((Sender::Principal(owner.id), Command::IssueToken(body(json!({"principal_id": holder.id})))))
}

/// An owner gets the agents back to work, and the operator helps one whose token came from an admin.
pub(super) fn upkeep(dice: &Dice<'_>) -> Choice {
    let (state, owner) = (dice.state, dice.pick(dice.state.agents.owners())?.id);
    let is_from_an_admin = dice
        .best_token(owner)
        .is_some_and(|(token, _)| state.tokens.minters(token.id).non_owners().any(|minter| minter != owner));
    if is_from_an_admin && dice.chance(10) {
        let recovery =
            json!({"recover": {"principal_id": owner}, "reason": "Their own", "revoke_existing": true});
        return Some((Sender::Root, Command::IssueToken(body(recovery))));
    }
    let stopped =
        dice.pick(state.agents.models().filter(|model| model.is_active() && state.is_suspended(model)))?;
    let command = match stopped.flag {
        _ if state.company.emergency_stop_at.is_some() => Command::LiftAll(because()),
        Some(_) => Command::Lift(stopped.id, because()),
        None => Command::ForceAssign(stopped.id, body(json!({"to_owner_id": owner, "reason": "Unattended"}))),
    };
    dice.maybe(50, (Sender::Principal(owner), command))
}

fn issue_token(dice: &Dice<'_>) -> Choice {
    let lacking = dice.principal(|it| it.is_active() && dice.best_token(it.id).is_none());
    let holder = lacking.or_else(|| dice.principal(Principal::is_active).filter(|_| dice.chance(40)))?.id;
    let is_own = dice.best_token(holder).is_some() && dice.chance(50);
    let sender = if is_own { Sender::Principal(holder) } else { dice.holder_of(Scope::TokenIssue)? };
    let token = json!({
        "principal_id": holder, "kind": dice.maybe(25, dice.pick(TokenKind::ALL)), "expires_at": dice.maybe(20, dice.expiry()),
    });
    Some((sender, Command::IssueToken(body(token))))
}

fn revoke_token(dice: &Dice<'_>) -> Choice {
    // State has forgotten the tokens that have ended, whose copies a revocation must still reach.
    let known =
        || dice.memory.tokens.iter().flat_map(|(holder, held)| held.iter().map(|(id, _)| (*holder, *id)));
    let copied = dice.pick(known().filter(|(_, id)| dice.state.tokens.copies_of(*id).next().is_some()));
    let (holder, id) = copied
        .filter(|_| dice.chance(40))
        .or_else(|| dice.mostly(known(), |(_, id)| dice.state.tokens.get(*id).is_some()))?;
    Some((dice.one([Sender::Principal(holder), dice.owner_or_admin()?]), Command::RevokeToken(id)))
}

fn revoke_all_tokens(dice: &Dice<'_>) -> Choice {
    let holder = dice.principal(Principal::is_active)?.id;
    Some((
        dice.one([Sender::Principal(holder), dice.owner_or_admin()?]),
        Command::RevokeAllTokens(holder, because()),
    ))
}

pub(super) fn step_up_of(dice: &Dice<'_>, person: PrincipalId) -> Choice {
    let Some(phone) =
        dice.memory.phones.get(&person).filter(|_| dice.state.authenticators.of(person).next().is_some())
    else {
        return Some((Sender::Principal(person), Command::EnrolTotp));
    };
    let skew_seconds = if dice.chance(75) { 0 } else { dice.one([-60, -30, 30, 60]) };
    let code = phone.generate(dice.now.seconds().saturating_add_signed(skew_seconds)).to_string();
    Some((Sender::Principal(person), Command::StepUp(body(json!({"code": code})))))
}

fn lift(dice: &Dice<'_>) -> Choice {
    let agent = dice.principal(|it| it.flag.is_some() && it.is_active())?;
    let named = dice
        .pick(dice.state.agents.models().filter_map(|model| model.flag.as_ref()))
        .filter(|_| dice.chance(25));
    Some((
        dice.owner()?,
        Command::Lift(agent.id, body(json!({"reason": "Mended", "flag_id": named.map(|flag| flag.id)}))),
    ))
}

fn request_transfer(dice: &Dice<'_>) -> Choice {
    let agent = dice.principal(|it| it.owner_id.is_some())?;
    let effective_at = dice.maybe(50, dice.one([dice.now.plus_seconds(300), dice.expiry()]));
    let offer = json!({"to_owner_id": dice.person()?, "reason": "Yours", "effective_at": effective_at});
    Some((
        Sender::Principal(agent.owner_id.unwrap_or(agent.id)),
        Command::RequestTransfer(agent.id, body(offer)),
    ))
}

fn answer_transfer(dice: &Dice<'_>) -> Choice {
    let transfer =
        dice.mostly(&dice.memory.transfers.0, |it| dice.state.ownership.transfer(it.id).is_some())?;
    let (agent, id) = (transfer.agent_id, transfer.id);
    let (party, command) = match dice.below(4) {
        0 => (transfer.initiated_by?, Command::CancelTransfer(agent, id, because())),
        1 => (transfer.to_owner_id, Command::RejectTransfer(agent, id, because())),
        _ => (transfer.to_owner_id, Command::AcceptTransfer(agent, id, because())),
    };
    Some((Sender::Principal(party), command))
}

fn force_assign(dice: &Dice<'_>) -> Choice {
    let forced = body(json!({"to_owner_id": dice.person()?, "reason": "Reorganized"}));
    Some((
        dice.owner_or_admin()?,
        Command::ForceAssign(dice.principal(|it| it.owner_id.is_some())?.id, forced),
    ))
}

fn erase(dice: &Dice<'_>) -> Choice {
    let erasure = match dice.below(3) {
        0 => json!({"principal_id": dice.principal(|_| true)?.id, "reason": "Asked"}),
        _ => {
            json!({"sequences": Vec::from_iter((0..20).map(|_| dice.state.seq.saturating_sub(dice.below(100)))), "reason": "Leak"})
        }
    };
    Some((dice.owner()?, Command::Erase(body(erasure))))
}
