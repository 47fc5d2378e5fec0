//! Commands about spaces, groups, grants, billing and delegations.

use govledger_model::*;
use govledger_projections::Principal;
use serde_json::{Value, json};

use super::{Choice, Dice, Sender, Weighted, because, body};

pub(super) const KINDS: &[Weighted] = &[
    (3, |dice| Some((dice.owner()?, Command::CreateSpace(named())))),
    (6, |dice| {
        Some((
            manager(dice)?,
            Command::CreateChannel(dice.pick(dice.state.access.spaces_after(None))?.id, named()),
        ))
    }),
    (3, |dice| Some((dice.owner()?, Command::CreateGroup(named())))),
    (24, set_operator),
    (18, change_members),
    (36, grant),
    (14, revoke_grant),
    (30, switch_billing),
    (8, heartbeat),
    (30, delegate),
    (26, carve),
    (9, revoke_delegation),
];

const SCOPES: [&str; 14] = [
    "tool:*",
    "tool:*",
    "tool:*",
    "tool:read_*",
    "tool:pay",
    "*",
    "task.write",
    "run.write",
    "approval.request",
    "spend.record",
    "ledger.read",
    "agent.*",
    "agent.flag",
    "token.issue",
];

fn named() -> Named {
    body(json!({"name": "Support"}))
}

pub(super) fn resolve_i1(dice: &Dice<'_>) -> Option<Value> {
    let personal = dice.state.agents.personal().filter(|_| dice.chance(80)).map(|agent| agent.id);
    let agents: Vec<_> = personal.chain(dice.model().filter(|_| dice.chance(10))).collect();
    (!agents.is_empty() && dice.chance(25))
        .then(|| json!({"switch_to_organization": agents, "reason": "Shared now"}))
}

/// Someone whom a grant with `manage` names, live or not, or else an owner.
fn manager(dice: &Dice<'_>) -> Option<Sender> {
    let grant =
        dice.pick(dice.state.access.grants_after(None).filter(|grant| !grant.capabilities.is_empty()));
    let person =
        grant.and_then(|grant| dice.pick(dice.state.grantees(grant, dice.now))).filter(|_| dice.chance(35));
    person.map(|person| Sender::Principal(person.id)).or_else(|| dice.owner())
}

fn set_operator(dice: &Dice<'_>) -> Choice {
    let mode = dice.one([
        OperatorMode::Agent,
        OperatorMode::Agent,
        OperatorMode::Agent,
        OperatorMode::None,
        OperatorMode::Inherit,
    ]);
    let agent = dice.pick(dice.state.agents.personal().map(|agent| agent.id).chain(dice.model()));
    let agent = agent.filter(|_| mode == OperatorMode::Agent);
    let set =
        body(json!({"mode": mode, "agent_id": agent, "reason": "Staffing", "resolve_i1": resolve_i1(dice)}));
    let command = match dice.pick(dice.state.access.targets())? {
        Target::Channel(id) => Command::SetChannelOperator(id, set),
        space => Command::SetSpaceOperator(space.id()?.into(), set),
    };
    Some((dice.owner()?, command))
}

fn change_members(dice: &Dice<'_>) -> Choice {
    let (group, person) = (dice.pick(dice.state.access.groups_after(None))?, dice.person()?);
    let member = json!({"user_id": person, "expires_at": dice.maybe(40, dice.expiry()), "resolve_i1": resolve_i1(dice)});
    let command = match dice.below(3) {
        0 => Command::RemoveMember(
            group.id,
            dice.pick(group.members(Timestamp::MIN).map(|it| it.user_id).chain([person]))?,
        ),
        _ => Command::AddMember(group.id, body(member)),
    };
    Some((dice.owner()?, command))
}

fn grant(dice: &Dice<'_>) -> Choice {
    let (subject_kind, subject) = match dice.below(6) {
        0 => (SubjectKind::Agent, dice.model()?.0),
        1 | 2 => (SubjectKind::Group, dice.pick(dice.state.access.groups_after(None))?.id.0),
        _ => (SubjectKind::User, dice.person()?.0),
    };
    let target = dice.pick(dice.state.access.targets()).filter(|_| dice.chance(92)).unwrap_or_default();
    let grant = json!({
        "subject_kind": subject_kind, "subject_id": subject, "target_kind": json!(target)["kind"], "target_id": target.id(),
        "level": dice.one([Level::Read, Level::Write, Level::Trigger, Level::Trigger]), "capabilities": dice.maybe(30, ["manage"]),
        "expires_at": dice.maybe(50, dice.expiry()), "reason": "Needed", "resolve_i1": resolve_i1(dice),
    });
    Some((manager(dice)?, Command::CreateGrant(body(grant))))
}

fn revoke_grant(dice: &Dice<'_>) -> Choice {
    let grant =
        dice.mostly(dice.state.access.grants_after(None), |grant| grant.status == Validity::Active)?;
    Some((manager(dice)?, Command::RevokeGrant(grant.id, because())))
}

fn switch_billing(dice: &Dice<'_>) -> Choice {
    let (agent, owner) = (dice.model()?, dice.principal(Principal::is_owner)?.id);
    let holder = dice.maybe(70, owner);
    let mut switch = json!({"billing_mode": Billing::held_by(holder).mode(), "credential_holder_id": holder, "reason": "Costs"});
    let command = match dice.below(6) {
        0 => {
            let personal = dice.principal(|agent| agent.billing.holder().is_some())?.id;
            Command::SetCredentialHolder(
                personal,
                body(json!({"credential_holder_id": owner, "reason": "Costs"})),
            )
        }
        1 => {
            switch["agent_ids"] = json!(dice.maybe(80, [agent, dice.model()?]));
            Command::SetAllBillingModes(body(switch))
        }
        _ => Command::SetBillingMode(agent, body(switch)),
    };
    Some((dice.owner()?, command))
}

fn heartbeat(dice: &Dice<'_>) -> Choice {
    let report = json!({"reported_billing_mode": dice.pick(BillingMode::ALL), "billing_modes_supported": dice.maybe(30, BillingMode::ALL)});
    Some((Sender::Principal(dice.model()?), Command::Heartbeat(body(report))))
}

fn limited(dice: &Dice<'_>, holder: PrincipalId, scopes: Value, parent: Option<DelegationId>) -> Command {
    Command::CreateDelegation(body(json!({
        "principal_id": holder, "scopes": scopes, "parent_id": parent, "reason": "Its job",
        "resources": dice.maybe(25, [dice.one(["docs/*", "docs/*", "docs/a", "*"])]),
        "budget": dice.maybe(50, dice.one([10, 50, 200, 1_000])), "expires_at": dice.maybe(25, dice.expiry()),
    })))
}

fn delegate(dice: &Dice<'_>) -> Choice {
    let holder = if dice.chance(60) { dice.model()? } else { dice.principal(Principal::is_active)?.id };
    Some((dice.owner()?, limited(dice, holder, json!([dice.one(SCOPES), dice.one(SCOPES)]), None)))
}

fn carve(dice: &Dice<'_>) -> Choice {
    let live = dice.mostly(dice.state.delegations.after(None), |link| link.status == Validity::Active);
    let parent = if dice.chance(40) { dice.state.delegations.after(None).next_back()? } else { live? };
    let scopes = if dice.chance(70) { json!(parent.scopes) } else { json!([dice.one(SCOPES)]) };
    let holder = dice.principal(|it| it.is_active() && it.kind != Kind::Human)?.id;
    Some((Sender::Principal(parent.principal_id), limited(dice, holder, scopes, Some(parent.id))))
}

fn revoke_delegation(dice: &Dice<'_>) -> Choice {
    let link = dice.mostly(dice.state.delegations.after(None), |link| link.status == Validity::Active)?;
    let above = dice.pick(dice.state.delegations.links(link))?.principal_id;
    Some((
        dice.one([Sender::Principal(above), dice.owner_or_admin()?]),
        Command::RevokeDelegation(link.id, because()),
    ))
}
