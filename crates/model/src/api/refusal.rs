//! Every way in which the rules can say no.

use crate::{
    ApprovalId, FieldError, Flaw, I1Conflicts, PrincipalId, Problem, RuleId, SuspensionReason, Timestamp,
    words,
};

words! {
    /// Why a caller lacks authority: the `reason` of a 403 `forbidden`.
    Forbidden {
        OwnerOnly = "owner_only",
        OwnerOrAdminOnly = "owner_or_admin_only",
        RootOnly = "root_only",
        ModelOnly = "model_only",
        RootNotAllowed = "root_not_allowed",
        NotAParty = "not_a_party",
        StepUpNotPossible = "step_up_not_possible",
        InteractiveTokenRequired = "interactive_token_required",
        ApiTokenSelfOnly = "api_token_self_only",
        TokenExceedsParent = "token_exceeds_parent",
        ExceedsOwnLevel = "delegation_exceeds_own_level",
        OutsideCapability = "outside_capability",
        NotAnApprover = "not_an_approver",
        TokenFromAdmin = "token_from_admin",
        TokenFromFormerOwner = "token_from_former_owner",
        InvitationOnly = "invitation_only",
        KeyRequired = "key_required",
    }
}

impl Forbidden {
    fn detail(self) -> &'static str {
        match self {
            Self::OwnerOnly => "Only an owner may do this. Ask one.",
            Self::OwnerOrAdminOnly => "Only an owner or an admin may do this. Ask one.",
            Self::RootOnly => "Only the server's root token may do this.",
            Self::ModelOnly => "Only a model calls tools. Use the agent's token.",
            Self::RootNotAllowed => "The root token has no authority for this. Use a principal's token.",
            Self::NotAParty => "This is someone else's to do. Read the resource to see whose.",
            Self::NotAnApprover => {
                "The policy names who approves this, and you are not among them. See its `approvers`."
            }
            Self::TokenFromAdmin => {
                "This token or key came through an admin, who may have kept it, so it cannot decide in your name. Ask an owner for a token, or to vouch for your key (with a passkey, sign in again after that); or ask the operator for `govledger token recover`."
            }
            Self::TokenFromFormerOwner => {
                "A former owner minted both your token and the one that asked, and may have kept them. Ask an owner for a new token."
            }
            Self::InvitationOnly => {
                "This is an invitation, which can only enrol a key. Open its link in a browser."
            }
            Self::KeyRequired => {
                "The rule asks for a signed approval, and you have no key. Add a passkey in the console, or run `govledger key add`."
            }
            Self::StepUpNotPossible => {
                "This needs step-up, which an api token cannot do. Use an interactive token."
            }
            Self::InteractiveTokenRequired => "A person must do this themselves. Use an interactive token.",
            Self::ApiTokenSelfOnly => {
                "Only a person themselves can mint their api token. Mint an interactive one for them."
            }
            Self::TokenExceedsParent => {
                "A token cannot mint one that is stronger or outlives it. Ask for less."
            }
            Self::ExceedsOwnLevel => "You can grant and revoke only up to your own level here. Ask an owner.",
            Self::OutsideCapability => {
                "This is outside the run capability. Use one with that scope, or the agent's token."
            }
        }
    }
}

words! {
    /// Why an approval cannot be used or decided: the `reason` of a 409 `approval_not_usable`.
    Unusable {
        Pending = "pending",
        AlreadyDecided = "already_decided",
        Rejected = "rejected",
        Expired = "expired",
        Consumed = "consumed",
        Withdrawn = "withdrawn",
        /// It is for another requester, action, resource, amount or arguments.
        RequestMismatch = "request_mismatch",
        PolicyChanged = "policy_changed",
        /// Its presentation is gone, so nobody can know what they would approve.
        Erased = "erased",
    }
}

/// Which rules stopped a call.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Grounds {
    pub rule_ids: Vec<RuleId>,
    /// A sentence that names a rule and what it stopped.
    pub words: String,
}

/// Why a command or a read was refused.
#[derive(Debug, Clone, PartialEq)]
pub enum Refusal {
    Invalid(Vec<FieldError>),
    Unauthenticated,
    /// The token was right, and expired then.
    TokenExpired(Timestamp),
    StepUpRequired,
    StepUpFailed,
    StepUpLocked {
        retry_after_seconds: u64,
    },
    /// The caller has a key, and must sign this with it.
    SignatureRequired,
    /// The signature does not count, for the reason given.
    SignatureInvalid(&'static str),
    Suspended(SuspensionReason),
    /// Unknown, or not the caller's to see. The two must never be told apart.
    NotFound,
    Forbidden(Forbidden),
    /// An admin tried a reserved action.
    OwnerRequired,
    DelegationRequired,
    DelegationExceedsParent,
    BudgetExceeded,
    NoMutationPolicy(Grounds),
    PolicyDenied(Grounds),
    /// A limit of the policy is used up until then.
    LimitExceeded(Grounds, Timestamp),
    ApprovalRequired(ApprovalId, Grounds),
    ApprovalRejected(ApprovalId),
    ApprovalAuthorityUnknown,
    SelfApproval,
    NotHolder,
    /// The state does not allow it, for the reason given.
    Conflict(&'static str),
    KindImmutable,
    LastOwner,
    RecoveryNotNeeded,
    /// These people have the name under which root would make a new owner.
    NameTaken(Vec<PrincipalId>),
    TotpNotEnrolled,
    NotModelBacked,
    FlagNotOpen,
    StopNotOpen,
    TransferInFlight,
    TransferNotPending,
    I1Violation(I1Conflicts),
    DelegationTooDeep,
    ApprovalDigestMismatch,
    ApprovalNotUsable(Unusable),
    RunFinished,
    AlreadySettled,
    /// A cap was reached, as the text says.
    LimitReached(&'static str),
    VersionConflict,
    PreconditionRequired,
}

impl From<Forbidden> for Refusal {
    fn from(reason: Forbidden) -> Self {
        Self::Forbidden(reason)
    }
}

impl Refusal {
    /// The code of a wrong step-up code.
    pub const STEP_UP_FAILED: &str = "step_up_failed";

    /// The `reason` of a 401 for a token that has expired.
    pub const TOKEN_EXPIRED: &str = "token_expired";
    /// The code of a call that waits for a person.
    pub const APPROVAL_REQUIRED: &str = "approval_required";
    /// The code of a call that a person has rejected.
    pub const APPROVAL_REJECTED: &str = "approval_rejected";

    /// A request with one flawed member.
    pub fn invalid(pointer: impl Into<String>, flaw: Flaw) -> Self {
        Self::Invalid(vec![FieldError::new(pointer, flaw)])
    }

    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.describe().0
    }

    /// The problem's `code`.
    pub fn code(&self) -> &'static str {
        self.describe().1
    }

    /// Whether a command that is refused for this appends an event.
    pub fn is_recorded(&self) -> bool {
        matches!(self, Self::StepUpRequired | Self::StepUpFailed | Self::StepUpLocked { .. })
            || matches!(self.status(), 403 | 404 | 409 | 423)
    }

    /// The problem to answer with, less its receipt.
    #[expect(
        clippy::wildcard_enum_match_arm,
        reason = "most refusals have no members beyond the usual three"
    )]
    pub fn problem(&self) -> Problem {
        let (status, code, detail) = self.describe();
        let mut problem = Problem::new(status, code, detail);
        match self {
            Self::Invalid(errors) => {
                problem.errors = errors.clone();
                let is_inexact = errors.iter().any(|error| error.code == Flaw::InexactNumber);
                problem.hint = is_inexact.then(|| INEXACT_HINT.to_owned());
                problem.detail.extend(problem.hint.iter().map(|hint| format!(" {hint}")));
            }
            Self::TokenExpired(at) => {
                problem.reason = Some(Self::TOKEN_EXPIRED.to_owned());
                problem.detail = format!("This token expired at {at}. {detail}");
            }
            Self::NameTaken(people) => problem.detail.extend(people.iter().map(|id| format!(" {id}"))),
            Self::Suspended(reason) => problem.reason_code = Some(*reason),
            Self::Forbidden(reason) => problem.reason = Some(reason.to_string()),
            Self::ApprovalNotUsable(reason) => problem.reason = Some(reason.to_string()),
            Self::NoMutationPolicy(grounds) | Self::PolicyDenied(grounds) => grounds.explain(&mut problem),
            Self::LimitExceeded(grounds, resets_at) => {
                grounds.explain(&mut problem);
                problem.resets_at = Some(*resets_at);
            }
            Self::ApprovalRequired(id, grounds) => {
                grounds.explain(&mut problem);
                problem.approval_id = Some(*id);
            }
            Self::ApprovalRejected(id) => problem.approval_id = Some(*id),
            Self::I1Violation(conflicts) => {
                problem.conflicts = conflicts.listed.clone();
                problem.conflict_count = Some(conflicts.count);
                problem.hint = Some(I1_HINT.to_owned());
            }
            _ => {}
        }
        problem
    }

    #[rustfmt::skip]
    fn describe(&self) -> (u16, &'static str, &'static str) {
        use SuspensionReason::{CustodyVacant, Flagged, OversightVacant};
        match self {
            Self::Invalid(_) => (400, "validation_failed", "The request is not valid. Correct what `errors` lists."),
            Self::Unauthenticated => (401, "unauthenticated", "Send a live token as `Authorization: Bearer <token>`. If yours was revoked, ask an owner for a new one."),
            Self::TokenExpired(_) => (401, "unauthenticated", "Ask an owner for a new one. If no owner has a token, the operator runs `govledger token recover`."),
            Self::StepUpRequired => (401, "step_up_required", "Post a code from your authenticator to /me/step-up, then repeat this. Enrol at /me/totp if you have none."),
            Self::StepUpFailed => (401, Self::STEP_UP_FAILED, "That code is wrong or already used. Wait for the next one."),
            Self::StepUpLocked { .. } => (429, "too_many_attempts", "Too many wrong codes. Try again in up to 15 minutes."),
            Self::SignatureRequired => (403, "signature_required", "This must be signed with your key. Use the console with your passkey, or the command line with `--sign-with`."),
            Self::SignatureInvalid(detail) => (403, "signature_invalid", detail),
            Self::Suspended(OversightVacant) => (423, "agent_suspended", "The company has no active human owner, so its models are suspended. An admin can name one."),
            Self::Suspended(Flagged) => (423, "agent_suspended", "The agent is flagged. An owner must lift the flag."),
            Self::Suspended(CustodyVacant) => (423, "agent_suspended", "The person who answered for this agent has left. An owner or admin must assign it to someone."),
            Self::NotFound => (404, "not_found", "There is no such thing that you may see. Check the id and the token."),
            Self::Forbidden(reason) => (403, "forbidden", reason.detail()),
            Self::OwnerRequired => (403, "member_reserved_owner_required", "This is reserved to owners, and an admin cannot do it. Ask an owner."),
            Self::DelegationRequired => (403, "delegation_required", "No live delegation covers this. Ask an owner for one."),
            Self::DelegationExceedsParent => (403, "delegation_exceeds_parent", "This asks for more than the delegation that it comes from. Narrow it."),
            Self::BudgetExceeded => (403, "budget_exceeded", "The amount is more than is left of the delegation's budget. Ask an owner for more."),
            Self::NoMutationPolicy(_) => (403, "no_mutation_policy", "An owner can add one."),
            Self::PolicyDenied(_) => (403, "policy_denied", "Only an owner can change the policy."),
            Self::LimitExceeded(..) => (403, "limit_exceeded", "Wait until then, or ask an owner to raise the limit."),
            Self::ApprovalRequired(..) => (403, Self::APPROVAL_REQUIRED, "A person must approve this call. Wait for the approval, then repeat the same call."),
            Self::ApprovalRejected(_) => (403, Self::APPROVAL_REJECTED, "A person rejected this call. Do not repeat it."),
            Self::ApprovalAuthorityUnknown => (403, "approval_authority_unknown", "`required_authority` can only be `owner`. Correct it or leave it out."),
            Self::SelfApproval => (403, "self_approval", "This takes a second person: you made the request, or minted the token that made it, or have your token from the requester. Ask someone else, or have an owner replace that token."),
            Self::NotHolder => (403, "billing_mode_personal_not_holder", "This agent runs on a personal subscription, and only its holder may start it. An owner can switch it to `organization`."),
            Self::Conflict(detail) => (409, "conflict", detail),
            Self::KindImmutable => (409, "kind_immutable", "A principal can neither gain nor lose an adapter. Create a new one."),
            Self::LastOwner => (409, "last_owner", "This would leave the company without an owner. Add another first."),
            Self::RecoveryNotNeeded => (409, "recovery_not_needed", "An owner or admin still has a live token. Use it, or send `revoke_existing: true`."),
            Self::NameTaken(_) => (409, "conflict", "Someone has this name already. Recover them by their id, or choose another name for a new person. Their ids:"),
            Self::TotpNotEnrolled => (409, "totp_not_enrolled", "You have no authenticator yet. Enrol one at /me/totp."),
            Self::NotModelBacked => (409, "not_model_backed", "This applies only to models. Check the id."),
            Self::FlagNotOpen => (409, "flag_not_open", "That flag is not open. Read the agent's suspension to see why it is held: for `custody_vacant`, assign it to a person."),
            Self::StopNotOpen => (409, "stop_not_open", "No emergency stop is in force. Lift any other flag on its agent."),
            Self::TransferInFlight => (409, "transfer_in_flight", "This agent has a transfer in flight. Cancel it, or wait for it to end."),
            Self::TransferNotPending => (409, "transfer_not_pending", "This transfer is no longer pending. Read it to see how it ended."),
            Self::I1Violation(_) => (409, "i1_violation", "Only its credential holder may be able to trigger a personal agent. See `conflicts` and `hint`."),
            Self::DelegationTooDeep => (409, "delegation_too_deep", "A chain has at most 8 links. Carve from one nearer the root."),
            Self::ApprovalDigestMismatch => (409, "approval_digest_mismatch", "These are not this approval's digests. Read it again, then decide."),
            Self::ApprovalNotUsable(_) => (409, "approval_not_usable", "The approval cannot serve for this; `reason` says why. Ask for a new one."),
            Self::RunFinished => (409, "run_finished", "This run has finished. Start another."),
            Self::AlreadySettled => (409, "already_settled", "This action is settled, or its 24 hours have passed. Record any further cost at /spend, or ask an owner to correct it."),
            Self::LimitReached(detail) => (409, "limit_reached", detail),
            Self::VersionConflict => (412, "version_conflict", "It has changed since you read it. Read it again, and send its new ETag."),
            Self::PreconditionRequired => (428, "precondition_required", "Send the ETag that you read as `If-Match`."),
        }
    }
}

impl Grounds {
    fn explain(&self, problem: &mut Problem) {
        problem.rule_ids.clone_from(&self.rule_ids);
        problem.detail = format!("{} {}", self.words, problem.detail).trim_start().to_owned();
    }
}

const INEXACT_HINT: &str = "An approval cannot bind an integer beyond 2^53: send it as a string.";

/// How to get past a violation of I1.
pub const I1_HINT: &str = "Switch the agents in `conflicts` to `organization`, in one step with \
    `resolve_i1.switch_to_organization` where the body has it, or take the other people's access away.";
