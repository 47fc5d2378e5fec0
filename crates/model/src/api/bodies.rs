//! What the shared code asks of each request body: its reason, its subject, and its flaws.

use std::collections::BTreeSet;

use uuid::Uuid;

use crate::{
    AddKey, AddMember, AddOwner, ArgumentPointer, BillingMode, CallTool, CallToolInSession, ConsumeApproval,
    CorrectSettlement, CreateAgent, CreateCompany, CreateDelegation, CreateGrant, CreateTask, DecideApproval,
    DeliverReview, Deprovision, Dispatch, Erase, ExplainCall, FinishRun, Flaw, FlawCheck, ForceAssign,
    Heartbeat, IssueCapability, IssueToken, Kind, Level, Lift, LiftAll, Named, OperatorMode, PolicyRule,
    PrincipalId, Reason, RecordRunEvent, RecordSpend, RequestApproval, RequestTransfer, ResolveI1, RevokeKey,
    Ruling, RunStatus, SetAllBillingModes, SetBillingMode, SetCredentialHolder, SetOperator, SetPolicy,
    SetUpAgent, Settle, Status, StepUp, SubjectKind, TargetKind, TokenKind, ToolNames, UpdateAgent,
    UpdateSettings, UpdateTask, WithOptionalReason, WithReason, WithSignature, has_at_most, limits,
};

/// The JSON body of a request.
pub trait Body {
    /// The reason that the caller gave, which becomes the text of the command's event.
    fn reason(&self) -> Option<&Reason> {
        None
    }

    /// The agents to switch to company billing in the same command.
    fn resolve_i1(&self) -> Option<&ResolveI1> {
        None
    }

    /// The subject of its command, where the path names none.
    fn subject(&self) -> Option<Uuid> {
        None
    }

    /// Whether it keeps the limits of its `#[schema]` attributes, which serde does not enforce. A test of the
    /// server holds every body against its schema, so a limit that is missing here fails there.
    fn fits_schema(&self) -> bool {
        true
    }

    /// Notes the flaws that no schema can express.
    fn check(&self, _check: &mut FlawCheck) {}

    /// Whether it keeps all published limits, in a company whose reasons may have so many characters.
    fn is_within_limits(&self, reason_max_chars: usize) -> bool {
        let is_short = |reason: &Reason| has_at_most(reason_max_chars, reason);
        let can_resolve = |ResolveI1 { switch_to_organization: agents, reason }: &ResolveI1| {
            !agents.is_empty() && are_distinct(agents) && is_short(reason)
        };
        self.fits_schema() && self.reason().is_none_or(is_short) && self.resolve_i1().is_none_or(can_resolve)
    }
}

pub(super) fn is_amount(amount: Option<u64>) -> bool {
    amount <= Some(limits::AMOUNT)
}

fn are_distinct(ids: &[PrincipalId]) -> bool {
    BTreeSet::from_iter(ids).len() == ids.len()
}

impl Body for WithReason {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }
}

impl Body for WithOptionalReason {
    fn reason(&self) -> Option<&Reason> {
        self.reason.as_ref()
    }
}

impl Body for CreateCompany {
    fn fits_schema(&self) -> bool {
        self.settings.as_ref().is_none_or(Body::fits_schema)
    }
}

impl Body for UpdateSettings {
    fn fits_schema(&self) -> bool {
        let windows = [
            self.transfer_window_seconds,
            self.approval_ttl_seconds,
            self.mismatch_alert_after_seconds,
            self.presence_timeout_seconds,
        ];
        windows.into_iter().flatten().all(|seconds| (1..=315_360_000).contains(&seconds))
            && self.step_up_max_age_seconds.is_none_or(|seconds| (60..=3_600).contains(&seconds))
            && self.reason_max_chars.is_none_or(|chars| (100..=limits::REASON_CHARS).contains(&chars))
    }
}

impl Body for CreateAgent {
    fn check(&self, check: &mut FlawCheck) {
        let kind = self.kind();
        check.exactly_if(kind == Kind::Model, "/adapter_type", &self.adapter_type);
        check.flaw_if(kind != Kind::Model && self.adapter_config.is_some(), "/adapter_config", Flaw::Invalid);
        check.flaw_if(kind == Kind::Human && self.owner_id.is_some(), "/owner_id", Flaw::Invalid);
    }
}

impl Body for SetUpAgent {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }

    fn fits_schema(&self) -> bool {
        !self.scopes.is_empty()
            && self.resources.as_ref().is_none_or(|resources| !resources.is_empty())
            && is_amount(self.budget)
            && self.rules.as_ref().is_none_or(|rules| rules.len() <= limits::LIST_ITEMS)
            && self.rules.iter().flatten().all(Body::fits_schema)
    }

    fn check(&self, check: &mut FlawCheck) {
        check.nested("/agent", &self.agent);
        check.scopes(&self.scopes);
    }
}

impl Body for UpdateAgent {
    fn check(&self, check: &mut FlawCheck) {
        check.flaw_if(self.status == Some(Status::Deleted), "/status", Flaw::Invalid);
    }
}

impl Body for Deprovision {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }
}

impl Body for AddOwner {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }

    fn resolve_i1(&self) -> Option<&ResolveI1> {
        self.resolve_i1.as_ref()
    }

    fn subject(&self) -> Option<Uuid> {
        Some(self.user_id.0)
    }
}

impl Body for IssueToken {
    fn reason(&self) -> Option<&Reason> {
        self.reason.as_ref()
    }

    fn subject(&self) -> Option<Uuid> {
        self.recover.as_ref().map_or(self.principal_id, |whom| whom.principal_id).map(Uuid::from)
    }

    fn check(&self, check: &mut FlawCheck) {
        check.exactly_if(self.recover.is_none(), "/principal_id", &self.principal_id);
        match &self.recover {
            Some(whom) => {
                check.exactly_if(whom.name.is_none(), "/recover/principal_id", &whom.principal_id);
                check.flaw_if(self.reason.is_none(), "/reason", Flaw::Required);
                check.flaw_if(self.kind == Some(TokenKind::Api), "/kind", Flaw::Invalid);
            }
            None => check.flaw_if(self.revoke_existing.is_some(), "/revoke_existing", Flaw::Invalid),
        }
        check.future("/expires_at", self.expires_at);
        let latest = check.now.plus_seconds(limits::TOKEN_SECONDS);
        check.flaw_if(self.expires_at > Some(latest), "/expires_at", Flaw::OutOfRange);
    }
}

impl Body for StepUp {}

impl Body for AddKey {
    fn check(&self, check: &mut FlawCheck) {
        check.exactly_if(self.public_key.passkey.is_none(), "/public_key/ssh", &self.public_key.ssh);
    }
}

impl Body for WithSignature {}

impl Body for RevokeKey {
    fn reason(&self) -> Option<&Reason> {
        self.reason.as_ref()
    }
}

impl Body for LiftAll {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }
}

impl Body for Lift {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }
}

impl Body for RequestTransfer {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }
}

impl Body for ForceAssign {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }
}

impl Body for Named {}

impl Body for SetOperator {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }

    fn resolve_i1(&self) -> Option<&ResolveI1> {
        self.resolve_i1.as_ref()
    }

    fn check(&self, check: &mut FlawCheck) {
        check.exactly_if(self.mode == OperatorMode::Agent, "/agent_id", &self.agent_id);
    }
}

impl Body for AddMember {
    fn resolve_i1(&self) -> Option<&ResolveI1> {
        self.resolve_i1.as_ref()
    }

    fn check(&self, check: &mut FlawCheck) {
        check.future("/expires_at", self.expires_at);
    }
}

impl Body for CreateGrant {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }

    fn resolve_i1(&self) -> Option<&ResolveI1> {
        self.resolve_i1.as_ref()
    }

    fn subject(&self) -> Option<Uuid> {
        Some(self.subject_id)
    }

    fn check(&self, check: &mut FlawCheck) {
        check.exactly_if(self.target_kind != TargetKind::Instance, "/target_id", &self.target_id);
        let capabilities = self.capabilities.as_deref().unwrap_or_default();
        check.distinct("/capabilities", capabilities);
        if self.subject_kind == SubjectKind::Agent {
            check.flaw_if(self.level > Level::Write, "/level", Flaw::Invalid);
            check.flaw_if(!capabilities.is_empty(), "/capabilities", Flaw::Invalid);
        }
        check.future("/expires_at", self.expires_at);
    }
}

impl Body for SetBillingMode {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }

    fn check(&self, check: &mut FlawCheck) {
        check.holder(self.billing_mode, self.credential_holder_id);
    }
}

impl Body for SetCredentialHolder {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }
}

impl Body for SetAllBillingModes {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }

    fn fits_schema(&self) -> bool {
        self.agent_ids.as_deref().is_none_or(|ids| !ids.is_empty() && are_distinct(ids))
    }

    fn check(&self, check: &mut FlawCheck) {
        check.holder(self.billing_mode, self.credential_holder_id);
        let needs_list = self.billing_mode == BillingMode::Personal;
        check.flaw_if(needs_list && self.agent_ids.is_none(), "/agent_ids", Flaw::Required);
        check.distinct("/agent_ids", self.agent_ids.as_deref().unwrap_or_default());
    }
}

impl Body for Heartbeat {}

impl Body for CreateDelegation {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }

    fn subject(&self) -> Option<Uuid> {
        Some(self.principal_id.0)
    }

    fn fits_schema(&self) -> bool {
        !self.scopes.is_empty()
            && self.resources.as_ref().is_none_or(|resources| !resources.is_empty())
            && is_amount(self.budget)
    }

    fn check(&self, check: &mut FlawCheck) {
        check.scopes(&self.scopes);
        check.future("/expires_at", self.expires_at);
    }
}

impl Body for PolicyRule {
    fn fits_schema(&self) -> bool {
        let count = self.approvers.as_ref().and_then(|approvers| approvers.count);
        is_amount(self.approval_above)
            && self.limits.iter().flatten().all(|limit| is_amount(limit.calls.max(limit.amount)))
            && count.is_none_or(|count| (1..=limits::APPROVERS).contains(&count))
    }
}

impl Body for SetPolicy {
    fn fits_schema(&self) -> bool {
        self.rules.iter().all(Body::fits_schema) && self.observe_agent_ids.as_deref().is_none_or(are_distinct)
    }

    fn check(&self, check: &mut FlawCheck) {
        check.distinct("/observe_agent_ids", self.observe_agent_ids.as_deref().unwrap_or_default());
    }
}

impl Body for ExplainCall {
    fn fits_schema(&self) -> bool {
        self.call.fits_schema()
    }
}

impl Body for ToolNames {}

impl Body for RequestApproval {
    fn fits_schema(&self) -> bool {
        !self.subject.is_null() && !self.request_payload.is_null()
    }

    fn check(&self, check: &mut FlawCheck) {
        check.future("/expires_at", self.expires_at);
    }
}

impl Body for DecideApproval {
    fn reason(&self) -> Option<&Reason> {
        self.reason.as_ref()
    }

    fn fits_schema(&self) -> bool {
        i32::try_from(self.presentation_revision).is_ok()
            && self.remember.as_ref().is_none_or(|remember| is_amount(remember.max_amount))
    }

    fn check(&self, check: &mut FlawCheck) {
        if let Some(remember) = &self.remember {
            check.flaw_if(self.decision == Ruling::Rejected, "/remember", Flaw::Invalid);
            check.future("/remember/expires_at", Some(remember.expires_at));
            for (index, pointer) in remember.free_arguments.iter().flatten().enumerate() {
                let is_pointer = pointer.is_empty()
                    || (pointer.starts_with('/') && pointer.parse::<ArgumentPointer>().is_ok());
                check.flaw_if(!is_pointer, format!("/remember/free_arguments/{index}"), Flaw::Invalid);
            }
        }
    }
}

impl Body for ConsumeApproval {
    fn fits_schema(&self) -> bool {
        !self.request_payload.is_null()
    }
}

impl Body for CreateTask {}

impl Body for UpdateTask {}

impl Body for Dispatch {}

impl Body for DeliverReview {
    fn fits_schema(&self) -> bool {
        self.summary.as_deref().is_none_or(|summary| has_at_most(100_000, summary))
    }

    fn check(&self, check: &mut FlawCheck) {
        check.flaw_if(
            self.summary.as_ref().is_some_and(|summary| summary.contains('\0')),
            "/summary",
            Flaw::Invalid,
        );
    }
}

impl Body for RecordRunEvent {}

impl Body for FinishRun {
    fn check(&self, check: &mut FlawCheck) {
        check.flaw_if(self.status == RunStatus::Running, "/status", Flaw::Invalid);
    }
}

impl Body for IssueCapability {
    fn fits_schema(&self) -> bool {
        !self.scopes.is_empty()
    }

    fn check(&self, check: &mut FlawCheck) {
        check.scopes(&self.scopes);
        check.future("/expires_at", self.expires_at);
    }
}

impl Body for RecordSpend {
    fn subject(&self) -> Option<Uuid> {
        self.run_id.map(Uuid::from)
    }

    fn fits_schema(&self) -> bool {
        is_amount(Some(self.amount))
    }
}

impl Body for CallTool {
    fn fits_schema(&self) -> bool {
        is_amount(self.amount)
    }
}

impl Body for CallToolInSession {
    fn fits_schema(&self) -> bool {
        is_amount(self.amount)
    }
}

impl Body for Settle {
    fn fits_schema(&self) -> bool {
        is_amount(self.amount)
    }
}

impl Body for CorrectSettlement {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }

    fn fits_schema(&self) -> bool {
        is_amount(Some(self.amount))
    }
}

impl Body for Erase {
    fn reason(&self) -> Option<&Reason> {
        Some(&self.reason)
    }

    fn subject(&self) -> Option<Uuid> {
        self.principal_id.map(Uuid::from)
    }

    fn fits_schema(&self) -> bool {
        self.sequences.as_ref().is_none_or(|sequences| !sequences.is_empty())
    }

    fn check(&self, check: &mut FlawCheck) {
        check.exactly_if(self.principal_id.is_none(), "/sequences", &self.sequences);
    }
}
