//! The digests that bind an approval to its request, and to what the person was shown.

use govledger_model::{
    ApprovalKind, ApprovalRequested, CallTool, Digest, PRESENTATION_REVISION, Presentation, PrincipalId,
    Refusal, RiskLevel, TextRecord, Timestamp, limits,
};
use serde_json::{Value, json};

use crate::engine::digests;
use crate::{Caller, Keys, Ruled, require};

/// What approval is asked for.
pub(crate) struct ApprovalRequest<'a> {
    pub(crate) kind: ApprovalKind,
    pub(crate) requester: PrincipalId,
    pub(crate) action: &'a str,
    pub(crate) resource: Option<Value>,
    pub(crate) arguments: Option<&'a Value>,
    pub(crate) amount: Option<u64>,
}

/// The digests by which a request finds its approvals.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub(crate) subject: Digest,
    pub(crate) request: Digest,
}

impl<'a> ApprovalRequest<'a> {
    pub(crate) fn of_call(requester: PrincipalId, action: &'a str, call: &'a CallTool) -> Ruled<Self> {
        let (resource, arguments) = (call.resource.as_ref().map(|it| json!(it)), call.arguments.as_ref());
        arguments.map(|arguments| digests::require_exact("/arguments", arguments)).transpose()?;
        Ok(Self { kind: ApprovalKind::ToolCall, requester, action, resource, arguments, amount: call.amount })
    }

    pub(crate) fn binding(&self, keys: &Keys) -> Ruled<Binding> {
        let subject = keys.envelope("approval subject", &(self.requester, &self.resource))?;
        Ok(Binding { subject, request: self.request_digest(keys, subject)? })
    }

    pub(crate) fn request_digest(&self, keys: &Keys, subject: Digest) -> Ruled<Digest> {
        keys.envelope(
            "approval request",
            &(self.kind, self.requester, self.action, subject, self.arguments, self.amount),
        )
    }

    /// The event and the text of a new approval.
    pub(crate) fn open(
        &self,
        by: &Caller<'_>,
        keys: &Keys,
        risk_level: RiskLevel,
        expires_at: Option<Timestamp>,
    ) -> Ruled<(ApprovalRequested, TextRecord)> {
        let has_room = by.state.approvals.count_of(self.requester) < limits::OPEN_APPROVALS;
        require(
            has_room,
            Refusal::LimitReached("You have 1,000 open approvals. Wait for decisions, or use them."),
        )?;
        let settings = by.state.settings();
        let expires_at =
            by.now.plus_seconds(settings.approval_ttl_seconds).min(expires_at.unwrap_or(Timestamp::MAX));
        let presentation = Presentation {
            agent: self.requester,
            action: self.action.to_owned(),
            resource: self.resource.clone(),
            arguments: self.arguments.cloned(),
            amount: self.amount,
            currency: self.amount.map(|_| settings.currency.clone()),
            expires_at,
        };
        let binding = self.binding(keys)?;
        let requested = ApprovalRequested {
            kind: self.kind,
            action_type: self.action.to_owned(),
            class: None,
            risk_level,
            required_authority: None,
            amount: self.amount,
            has_resource: self.resource.is_some(),
            run_id: None,
            policy_revision: by.state.policy.revision,
            expires_at,
            subject_digest: binding.subject,
            request_digest: binding.request,
            presentation_digest: keys.envelope("approval presentation", &presentation)?,
            presentation_revision: PRESENTATION_REVISION,
            delegation_chain: Vec::new(),
        };
        Ok((requested, TextRecord { presentation: Some(presentation.into()), ..TextRecord::default() }))
    }
}
