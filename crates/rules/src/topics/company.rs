//! Founding a company, and its settings.

use govledger_model::{
    Cause, Class, CompanyCreated, CreateAgent, CreateCompany, Fact, Pattern, PolicyRule, RULES_VERSION,
    Refusal, Settings, SettingsUpdated, TextRecord, UpdateSettings, Validity,
};
use govledger_projections::State;

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::topics::{principals, tokens};
use crate::{Caller, Ruled, Supplied, require};

/// Creates a company with its first owner and that owner's token. Its agents start in shadow: they may only read.
pub(crate) fn create(by: &Caller<'_>, draft: &mut Draft<'_>, body: &CreateCompany) -> Ruled {
    let (0, Some(Supplied::VerifierKey(verifier_key))) = (by.state.seq, draft.supplied()) else {
        return Err(Refusal::Conflict("This company exists already."));
    };
    let created = CompanyCreated {
        rules_version: RULES_VERSION,
        verifier_key: verifier_key.clone(),
        settings: Settings::default().with(&body.settings.clone().unwrap_or_default()),
        policy_rules: vec![PolicyRule::new(Pattern::reading_tools(), Class::Read)],
    };
    let text = TextRecord { name: Some(body.name.clone()), ..TextRecord::default() };
    draft.record_with(draft.context.company, Fact::CompanyCreate(created), text);
    let owner = CreateAgent { role: principals::owner_role(), ..CreateAgent::named(body.owner.name.clone()) };
    let owner = principals::record_creation(by, draft, &owner, None, Some(Cause::Founding), Vec::new());
    tokens::mint(draft, tokens::first_token(by, owner, Cause::Founding));
    Ok(Reply::Founding(owner).created())
}

/// Changes settings. Turning step-up off itself needs step-up.
pub(crate) fn update_settings(by: &Caller<'_>, draft: &mut Draft<'_>, body: &UpdateSettings) -> Ruled {
    by.require_owner()?;
    let settings = by.state.settings().with(body);
    if settings.currency != by.state.settings().currency {
        require_no_amounts(by.state)?;
    }
    by.require_step_up()?;
    let no_change = settings == *by.state.settings();
    draft.record(draft.context.company, Fact::SettingsUpdate(SettingsUpdated { settings, no_change }));
    Ok(Reply::Settings)
}

/// Amounts are bare minor units, so under another currency 90.00 USD would become 9,000 JPY.
fn require_no_amounts(state: &State) -> Ruled<()> {
    let has_amount = |rule: &PolicyRule| {
        rule.approval_above.is_some() || rule.limits.iter().flatten().any(|limit| limit.amount.is_some())
    };
    let holders = [
        (
            state.policy.rules.iter().any(|rule| has_amount(rule)),
            "The currency cannot change while a rule has `approval_above` or a limit on the amount. Remove those first.",
        ),
        (
            state.delegations.after(None).any(|it| it.status == Validity::Active && it.budget.is_some()),
            "The currency cannot change while a delegation has a budget. Revoke those first.",
        ),
        (
            state.standing_approvals.live().any(|(it, _)| it.max_amount.is_some()),
            "The currency cannot change while a standing approval has an amount. Revoke those first.",
        ),
        (
            state.approvals.open().any(|it| it.amount.is_some()),
            "The currency cannot change while a request with an amount is pending, or approved and unused. Wait until those end.",
        ),
    ];
    let found = holders.into_iter().find(|(is_in_force, _)| *is_in_force);
    require(found.is_none(), Refusal::Conflict(found.map_or("", |(_, words)| words)))
}
