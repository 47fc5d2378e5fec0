//! The columns of the table of actions. The laws match on these, and not on lists of actions.

use govledger_model::{
    ActionSettled, AgentCreated, AgentFlagged, AgentUpdated, AllFlagged, AllLifted, ApprovalConsumed,
    ApprovalDecided, ApprovalRequested, BillingSet, CapabilityIssued, Cause, DelegationCreated, DelegationId,
    Event, FlagId, FlagLifted, ForceAssigned, GrantCreated, KeyAdded, Kind, PolicySet, PrincipalId, Rank,
    Refused, RunId, RunStarted, Settings, SpaceId, SpendRecorded, StandingApprovalCreated, SteppedUp,
    TaskChanged, TokenIssued, ToolCalled, TotpEnrolled, TransferAccepted, TransferCompleted,
    TransferRequested,
};
use uuid::Uuid;

use crate::{v1::Scope, version::Version};

/// What the laws need to know about one event's action. By default nobody may take the action.
#[derive(Default)]
pub(crate) struct Profile<'a> {
    // For `actor_had_authority`
    pub(crate) who: Who<'a>,
    /// The first version of the rules in which root may take the action, if any.
    pub(crate) root_since: Option<Version>,
    /// Present if the system may record the event.
    pub(crate) timer: Option<Timer>,
    /// Present if the event claims the authority of its command's main event, in place of `who`.
    pub(crate) cascade: Option<Cascade<'a>>,
    /// Whether the event may come after the main event, which is otherwise the last of its command.
    pub(crate) follows_main_event: bool,
    /// Present if a run capability may be the credential, in place of a token.
    pub(crate) capability: Option<CapabilityUse<'a>>,
    /// Whether the subject is something new, so that its id must be new too.
    pub(crate) creates: bool,
    pub(crate) new_flag: Option<FlagId>,
    pub(crate) already_ended: Option<AlreadyEnded>,
    pub(crate) precondition: Option<Precondition<'a>>,
    pub(crate) credential: Option<Credential<'a>>,
    pub(crate) work: Option<Work<'a>>,

    // For `signed_by_person`
    pub(crate) signed: Option<Signed<'a>>,

    // For `step_up_was_fresh`
    pub(crate) step_up: StepUp<'a>,

    // For `reserved_needs_owner`
    pub(crate) reserved: Reserved<'a>,
    pub(crate) succession: Option<Succession>,
    pub(crate) owners: Option<Owners<'a>>,

    // For `suspended_never_acts` and `flag_lifts_once`
    pub(crate) allowed_while_suspended: bool,
    pub(crate) suspension: Option<Suspension<'a>>,
    pub(crate) flag: Option<Flag<'a>>,

    // For `always_owned`
    pub(crate) custody: Option<Custody<'a>>,
    /// Whether the subject stops being active. Its tokens must have ended, and its agents be handed over.
    pub(crate) is_departure: bool,

    // For `i1`
    /// Whether the event could give someone the right to trigger a personal agent, or change the owners.
    pub(crate) could_break_i1: bool,
    pub(crate) personal_agent: Option<PersonalAgent<'a>>,

    // For `within_delegation`, `policy_was_followed` and `approval_binds`
    pub(crate) delegation: Delegation<'a>,
    pub(crate) policy: Option<Policy<'a>>,
    pub(crate) approval: Option<Approval<'a>>,
    /// Whether the stored text hides, behind a mask, what the policy or a delegation went by.
    pub(crate) decided_on_secret: bool,
}

impl Profile<'_> {
    /// The ids that the event gives out, besides its own.
    pub(crate) fn new_ids(&self, event: &Event) -> [Option<Uuid>; 2] {
        [self.creates.then(|| event.subject_as()), self.new_flag.map(Uuid::from)]
    }
}

/// Which principals may take an action.
///
/// "Scoped" is an owner, an admin, or a principal whose event names a chain in [`Delegation::Scope`]. "Admin"
/// includes the owners. `no_change` says that the subject had ended, so nobody's right to end it is known.
#[derive(Clone, Copy, Default)]
pub(crate) enum Who<'a> {
    /// The action is root's, the system's, or only ever a cascade.
    #[default]
    Nobody,
    Anyone,
    /// Another law checks the one party who may, and gives the more exact message.
    NamedByAnotherLaw,
    Owner,
    OwnerOrAdmin,
    Scoped,
    Model,
    /// An admin, or a scoped principal that creates a model for its own custodian.
    CreatorOf(&'a AgentCreated),
    SubjectPersonOrScoped,
    SubjectCustodianOrScoped,
    SubjectAgent,
    SubjectOnInteractiveToken,
    OnInteractiveToken,
    /// That person or an owner, on an interactive token.
    KeyHolderOrOwner(PrincipalId),
    /// That principal, an admin, or if it is a model, its scoped creator.
    MinterFor(PrincipalId),
    /// The token's holder, an owner, or an admin if the holder is no owner.
    TokenHolderOrSuperior,
    /// The same, where the subject is the holder.
    SubjectOrSuperior,
    CustodianOf(PrincipalId),
    TransferRecipient,
    TransferInitiator,
    OwnerOrManagerOf(SpaceId),
    /// An owner, or a manager of the grant's target.
    GrantorOf(&'a GrantCreated),
    /// Whoever could create the grant that is the subject.
    GrantorOfSubject {
        no_change: bool,
    },
    /// The holder of the delegation or of one above it, or an admin.
    ChainHolderOrAdmin {
        no_change: bool,
    },
    /// Whoever has `trigger` on a channel that the task's agent operates, or a scoped principal.
    TriggererOrScoped(&'a TaskChanged),
    AgentOfRun(RunId),
    AgentOfSubjectRunOrScoped,
    CapabilityAgentOrAdmin(&'a CapabilityIssued),
    AgentOrAdmin(PrincipalId),
    /// The actor of a command whose main event is a tool call, or a scoped principal.
    ToolCallerOrScoped,
}

/// What must have come due for the system to record an event: mostly, the expiry of its subject.
#[derive(Clone, Copy)]
pub(crate) enum Timer {
    AnyTime,
    CheckedByAnotherLaw,
    Token,
    Grant,
    Membership(PrincipalId),
    Delegation,
    Approval,
    StandingApproval,
    Reservation,
    IdleRun,
    CustodyLapse,
    /// A large emergency stop, or its end, has left it to the system.
    OwedFlag,
    OwedLift,
    /// The log moves to this version of the rules.
    Upgrade(u32),
}

/// An event that happens as part of another action, which holds the authority for it.
#[derive(Clone, Copy)]
pub(crate) enum Cascade<'a> {
    StartRun(&'a RunStarted),
    /// Closes the open transfer of this agent.
    Supersede(PrincipalId),
    Escalate,
    /// The action can also stand alone, so the event names a cause when it is a cascade.
    Caused(Cause, Effect<'a>),
}

impl<'a> Cascade<'a> {
    pub(super) fn of(cause: Option<Cause>, effect: Effect<'a>) -> Option<Self> {
        cause.map(|cause| Self::Caused(cause, effect))
    }
}

/// What a cascade with a cause does.
#[derive(Clone, Copy)]
pub(crate) enum Effect<'a> {
    CreatePrincipal,
    IssueToken(PrincipalId),
    RevokeToken,
    ResetTotp,
    RevokeKey(PrincipalId),
    ExpireApproval,
    ExpireStandingApproval,
    RevokeStandingApproval,
    Flag,
    Lift,
    SetBilling(&'a BillingSet),
    RequestTransfer(&'a TransferRequested),
    CancelTransfer,
    FinishRun,
}

/// The run and the tool that an event names, which its run capability must cover.
#[derive(Clone, Copy)]
pub(crate) struct CapabilityUse<'a> {
    pub(crate) run: Option<RunId>,
    pub(crate) tool: Option<&'a str>,
}

impl<'a> CapabilityUse<'a> {
    pub(super) const ANY_RUN: Self = Self { run: None, tool: None };

    pub(super) fn run(run: RunId) -> Self {
        Self { run: Some(run), tool: None }
    }

    pub(super) fn tool(run: RunId, tool: &'a str) -> Self {
        Self { run: Some(run), tool: Some(tool) }
    }
}

/// What an event with `no_change` says had ended before, which must not be live.
#[derive(Clone, Copy)]
pub(crate) enum AlreadyEnded {
    Principal,
    Token,
    Authenticator,
    Grant,
    Membership(PrincipalId),
    Delegation,
    StandingApproval,
}

/// What must be true of the principals and targets that an event names, whoever acts.
#[derive(Clone, Copy)]
pub(crate) enum Precondition<'a> {
    SubjectNotDeleted,
    /// The subject is not deleted, before the update or by it.
    Updatable(&'a AgentUpdated),
    Active(PrincipalId),
    /// Only a model has an adapter.
    ValidPrincipal(&'a AgentCreated),
    /// The subject is an active person of this rank, which is not that of an owner.
    CanBecomeOwner(Rank),
    ValidSettings {
        settings: &'a Settings,
        no_change: bool,
    },
    /// Only a `refusal.aggregate` counts refusals, and only those of its actor.
    ValidRefusal {
        is_aggregate: bool,
        refused: &'a Refused,
    },
    CanJoinGroup(PrincipalId),
    CanOperate(PrincipalId),
    ValidGrant(&'a GrantCreated),
}

/// What an event does to credentials.
#[derive(Clone, Copy)]
pub(crate) enum Credential<'a> {
    Mint(&'a TokenIssued),
    Enrol(&'a TotpEnrolled),
    /// No copy of the subject may be left, apart from the token that asks.
    RevokeCopies,
    /// No token of the subject may be left.
    RevokeHeld,
    /// An invitation that enrols a key must end with that.
    AddKey,
    /// No token, key or capability may be left.
    RevokeAll,
    /// No authenticator may be left. Only a person who could not enrol another has tokens unlocked.
    VoidAuthenticators {
        unlocked: &'a [govledger_model::TokenId],
    },
}

/// What an event does with tasks and runs.
#[derive(Clone, Copy)]
pub(crate) enum Work<'a> {
    CreateTask(&'a TaskChanged),
    UpdateTask(&'a TaskChanged),
    Dispatch(&'a TaskChanged),
    /// The task goes to this reviewer.
    Review(PrincipalId),
    Spend(&'a SpendRecorded),
}

/// What the actor's signature on an event stands for.
#[derive(Clone, Copy)]
pub(crate) enum Signed<'a> {
    Decision(&'a ApprovalDecided),
    Lift(FlagId),
    EndOfStop,
    Enrolment(&'a KeyAdded),
    /// Of a key of this person, here and below.
    Vouch(PrincipalId),
    Revocation(PrincipalId),
    StepUp,
    SignIn,
    /// Its data has room for a signature, but it is a cascade.
    Never,
}

/// When an action needs a token that has stepped up recently. A promotion to owner always does.
#[derive(Clone, Copy, Default)]
pub(crate) enum StepUp<'a> {
    #[default]
    IfPromotion,
    Needed,
    IfPolicyIsLoosened(&'a PolicySet),
    IfSubjectHasAuthenticator,
    /// The class of the request is blocked, or a former owner may hold both its credential and the approver's.
    IfDecisionIsGrave(&'a ApprovalDecided),
    /// From version 2 on: a person becomes an active admin, and was neither that nor an active owner.
    IfUpdateMakesAdmin(&'a AgentUpdated),
    /// Needed from version 2 on.
    NeededSinceTwo,
    /// Not needed, but a token minted for another person who has TOTP must start locked.
    LocksTokenOfAnother(&'a TokenIssued),
    /// The event is the step-up.
    Code(&'a SteppedUp),
    /// The event is a step-up whose signature another law checks.
    Key,
    /// Needed for a first key from one who has an authenticator. Even a locked token may add a pending one.
    IfFirstKey {
        pending: bool,
    },
    /// Needed to revoke another's key that is not pending, without a signature.
    IfUnsignedRevocation(PrincipalId),
    /// Even a locked token may cause the event.
    Exempt,
}

/// When an action is reserved to an active human owner.
#[derive(Clone, Copy, Default)]
pub(crate) enum Reserved<'a> {
    #[default]
    Never,
    Always,
    /// Not if it is the system's, and the end of a stop has left it to the system.
    UnlessOwed,
    /// The new principal is an admin or an owner, and not the one with whom root founds the company.
    IfPrivilegedPrincipal(&'a AgentCreated),
    /// The update gives a rank, changes an owner's rank or status, or sets an adapter.
    IfPrivilegedUpdate(&'a AgentUpdated),
    IfSubjectIsOwner,
    /// The subject is an owner, and the actor is neither that person nor root.
    IfSubjectIsAnotherOwner,
    IfTokenOfAnotherOwner(&'a TokenIssued),
    IfRequestNeedsOwner,
}

/// An event's claim that an admin is naming an owner while the company has none.
#[derive(Clone, Copy)]
pub(crate) struct Succession {
    pub(crate) no_change: bool,
}

impl Succession {
    pub(super) fn of(cause: Option<Cause>, no_change: bool) -> Option<Self> {
        (cause == Some(Cause::Succession)).then_some(Self { no_change })
    }
}

/// Whether an event makes its subject an active human owner, or could remove it as the last one.
#[derive(Clone, Copy)]
pub(crate) enum Owners<'a> {
    Add,
    Remove,
    /// Either or neither, depending on what the subject was before.
    Update(&'a AgentUpdated),
}

/// What an event needs to be true of the suspension of models other than its actor.
#[derive(Clone, Copy)]
pub(crate) enum Suspension<'a> {
    /// This agent is given work, so it must not be suspended.
    Dispatch(PrincipalId),
    /// An emergency stop also says how many had no flag before.
    FlagEveryModel { flagged_count: Option<usize> },
    /// An emergency stop whose flags follow it.
    OweEveryModel(&'a AllFlagged),
    /// A new model is flagged exactly if a stop is open.
    Birth(&'a AgentCreated),
}

/// What an event does to the flag on its subject.
#[derive(Clone, Copy)]
pub(crate) enum Flag<'a> {
    Raise(&'a AgentFlagged),
    /// A new principal of this kind begins with a flag.
    RaiseAtBirth(Kind),
    Lift(&'a FlagLifted),
    /// The stop ends. The event has no subject.
    LiftAll(&'a AllLifted),
}

/// A step in the custody of an agent. An id is that of the agent whose transfer ends.
#[derive(Clone, Copy)]
pub(crate) enum Custody<'a> {
    Begin(&'a AgentCreated),
    Request(&'a TransferRequested),
    ForceAssign(&'a ForceAssigned),
    Accept(&'a TransferAccepted),
    Complete(&'a TransferCompleted),
    Reject(PrincipalId),
    Cancel(PrincipalId),
    Expire(PrincipalId),
    Supersede(PrincipalId),
}

/// How an event starts an agent that may be personal, or changes whose subscription an agent runs on.
#[derive(Clone, Copy)]
pub(crate) enum PersonalAgent<'a> {
    Dispatch(PrincipalId),
    StartRun(&'a RunStarted),
    SetHolder(&'a BillingSet),
    /// The same, for an agent that is personal and stays so.
    ChangeHolder(&'a BillingSet),
    /// A tool call, allowed or paused, in this run. A session's first call that is paused has none yet.
    Call(Option<RunId>),
}

/// How an event draws on delegations.
#[derive(Clone, Copy, Default)]
pub(crate) enum Delegation<'a> {
    #[default]
    None,
    /// The chain must give this scope. It is empty if the actor needed no delegation.
    Scope(Scope, &'a [DelegationId]),
    ToolCall(&'a ToolCalled),
    /// A tool call that waits for approval.
    PausedToolCall(&'a ApprovalRequested),
    Settlement(&'a ActionSettled),
    Correction(&'a ActionSettled),
    Capability(&'a CapabilityIssued),
    /// A new delegation is carved out of this parent.
    Carve(DelegationId, &'a DelegationCreated),
}

/// How an event changes the policy, or depends on it.
#[derive(Clone, Copy)]
pub(crate) enum Policy<'a> {
    Set(&'a PolicySet),
    ToolCall(&'a ToolCalled),
    RequestApproval(&'a ApprovalRequested),
}

/// What an event does with approvals.
#[derive(Clone, Copy)]
pub(crate) enum Approval<'a> {
    Request(&'a ApprovalRequested),
    Decide(&'a ApprovalDecided),
    Consume(&'a ApprovalConsumed),
    Withdraw,
    CreateStanding(&'a StandingApprovalCreated),
    ToolCall(&'a ToolCalled),
    /// No standing approval that the subject made may be left.
    EndStandingOfSubject,
    /// No approval or standing approval may be left.
    EndAll,
}
