//! The digests that bind an approval to its request, and to what the person was shown.

use govledger_model::{
    ApprovalKind, ApprovalRequested, CallTool, Digest, PRESENTATION_REVISION, Presentation, PrincipalId,
    Refusal, RiskLevel, TextRecord, Timestamp, limits,
};
use govledger_policy::Call;
use serde_json::{Value, json};

use crate::engine::digests;
use crate::{Caller, Keys, Ruled, require};

/// What approval is asked for.
#[derive(Clone)]
pub(crate) struct ApprovalRequest<'a> {
    pub(crate) kind: ApprovalKind,
    pub(crate) requester: PrincipalId,
    pub(crate) action: &'a str,
    pub(crate) resource: Option<Value>,
    pub(crate) arguments: Option<&'a Value>,
    pub(crate) amount: Option<u64>,
    /// For a tool call, all that it says.
    pub(crate) call: Option<&'a CallTool>,
}

/// The digests by which a request finds its approvals.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub(crate) subject: Digest,
    pub(crate) request: Digest,
}

impl<'a> ApprovalRequest<'a> {
    /// A call, with the amount that the policy finds in it.
    pub(crate) fn of_call(call: &'a Call<'a>, amount: Option<u64>) -> Ruled<Self> {
        let (resource, arguments) =
            (call.sent.resource.as_ref().map(|it| json!(it)), call.sent.arguments.as_ref());
        arguments.map(|arguments| digests::require_exact("/arguments", arguments)).transpose()?;
        let (kind, requester, action) = (ApprovalKind::ToolCall, call.agent, &call.action);
        Ok(Self { kind, requester, action, resource, arguments, amount, call: Some(call.sent) })
    }

    pub(crate) fn binding(&self, keys: &Keys) -> Ruled<Binding> {
        let more = self
            .call
            .map(|call| (&call.resources, &call.commands, &call.mentions, call.opaque == Some(true)));
        // A call with one resource or none has the same digest under both rules versions, so its approval carries over.
        let subject = match more {
            None | Some((None, None, None, false)) => {
                keys.envelope("approval subject", &(self.requester, &self.resource))
            }
            Some(more) => keys.envelope("approval subject", &(self.requester, &self.resource, more)),
        }?;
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
        let amount_from_arguments = self.call.is_some_and(|call| call.amount != self.amount);
        let sent_amount = self.call.and_then(|call| call.amount).filter(|_| amount_from_arguments);
        let presentation = Presentation {
            agent: self.requester,
            action: self.action.to_owned(),
            resource: self.resource.clone(),
            resources: self.call.and_then(|call| call.resources.clone()),
            commands: self.call.and_then(|call| call.commands.clone()),
            mentions: self.call.and_then(|call| call.mentions.clone()),
            opaque: self.call.is_some_and(|call| call.opaque == Some(true)),
            note: self.call.and_then(|call| call.note.clone()),
            arguments: self.arguments.cloned(),
            amount: self.amount,
            amount_from_arguments,
            sent_amount,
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
            amount_from_arguments,
            sent_amount,
            approvers: Vec::new(),
            rule_ids: Vec::new(),
            has_resource: self.resource.is_some()
                || [&presentation.resources, &presentation.commands]
                    .into_iter()
                    .flatten()
                    .any(|it| !it.is_empty()),
            run_id: None,
            policy_revision: by.state.policy.revision,
            expires_at,
            subject_digest: binding.subject,
            request_digest: binding.request,
            presentation_digest: keys.envelope("approval presentation", &presentation)?,
            presentation_revision: PRESENTATION_REVISION,
            delegation_chain: Vec::new(),
            decided_on_secret: false,
        };
        Ok((requested, TextRecord { presentation: Some(presentation.into()), ..TextRecord::default() }))
    }
}
