//! Grants: an owner's to make and revoke, and within bounds a manager's.

use govledger_model::{
    CreateGrant, Ended, Fact, Forbidden, GrantCapability, GrantCreated, GrantId, Kind, Level, Refusal,
    SubjectKind, Target, Validity,
};

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::engine::visibility::visible;
use crate::topics::{billing, principals};
use crate::{Caller, Ruled, require};

/// Gives a person, group or agent a level on a target and all below it.
pub(crate) fn create(by: &Caller<'_>, draft: &mut Draft<'_>, body: &CreateGrant) -> Ruled {
    let target = Target::new(body.target_kind, body.target_id);
    require(target == Target::Instance || by.sees_target(target), Refusal::NotFound)?;
    let principal = match body.subject_kind {
        SubjectKind::Group => {
            visible(by.state.access.group(body.subject_id.into()), |it| by.sees_group(it)).map(|_| None)?
        }
        kind @ (SubjectKind::User | SubjectKind::Agent) => {
            let principal = by.agent(body.subject_id.into())?;
            require((principal.kind == Kind::Human) == (kind == SubjectKind::User), Refusal::NotFound)?;
            Some(principal)
        }
    };
    require_authority(by, target, body.subject_kind, body.level)?;
    principal.map(principals::require_present).transpose()?;
    billing::resolve_i1(by, draft, body.resolve_i1.as_ref())?;
    let created = GrantCreated {
        subject_kind: body.subject_kind,
        subject_id: body.subject_id,
        target_kind: body.target_kind,
        target_id: body.target_id,
        level: body.level,
        capabilities: body.capabilities.clone().unwrap_or_default(),
        expires_at: body.expires_at,
    };
    let id = draft.new_id();
    draft.record_reasoned(id, Fact::GrantCreate(created));
    Ok(Reply::Grant(id).created())
}

/// Whoever could make a grant can revoke it.
pub(crate) fn revoke(by: &Caller<'_>, draft: &mut Draft<'_>, id: GrantId) -> Ruled {
    let grant = visible(by.state.access.grant(id), |grant| by.sees_grant(grant))?;
    require_authority(by, grant.target(), grant.subject_kind, grant.level)?;
    draft.record_reasoned(
        id,
        Fact::GrantRevoke(Ended { cause: None, no_change: grant.status != Validity::Active }),
    );
    Ok(Reply::Grant(id))
}

/// With `manage`, a person may grant on that space or channel, to people and groups, up to their own level.
fn require_authority(by: &Caller<'_>, target: Target, subject: SubjectKind, level: Level) -> Ruled<()> {
    if !by.is_owner() {
        require(subject != SubjectKind::Agent && by.manages(target), Forbidden::OwnerOnly)?;
        require(
            by.state.level_on(by.member()?.0, target, by.now) >= Some(level),
            Forbidden::ExceedsOwnLevel,
        )?;
    }
    by.require_step_up()
}

impl Caller<'_> {
    /// Whether a grant with `manage` reaches the caller on this space or channel.
    pub(crate) fn manages(&self, target: Target) -> bool {
        let grants = self.id().into_iter().flat_map(|id| self.state.grants_for(id, target, self.now));
        target != Target::Instance
            && grants.flat_map(|grant| &grant.capabilities).any(|it| *it == GrantCapability::Manage)
    }
}
