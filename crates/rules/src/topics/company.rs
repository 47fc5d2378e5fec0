//! Founding a company, and its settings.

use govledger_model::{
    Cause, Class, CompanyCreated, CreateAgent, CreateCompany, Fact, Pattern, PolicyRule, RULES_VERSION,
    Refusal, Settings, SettingsUpdated, TextRecord, UpdateSettings,
};

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::topics::{principals, tokens};
use crate::{Caller, Ruled, Supplied};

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
    by.require_step_up()?;
    let settings = by.state.settings().with(body);
    let no_change = settings == *by.state.settings();
    draft.record(draft.context.company, Fact::SettingsUpdate(SettingsUpdated { settings, no_change }));
    Ok(Reply::Settings)
}
