//! The table of operations: one row for each route of the API.
//!
//! The server's routes, the OpenAPI document, the client's methods and what a `Command` knows about itself
//! all come from it. This module has a function for each row, which gives its [`Operation`](crate::Operation).
//!
//! ```text
//! /// List flags, open and lifted                   the summary
//! list flags()                                      how it is served, the client's method, the ids in the path
//!     -> Page<Flag> where FlagFilter                the answer, and the query string if it takes one
//!     = get("/flags");                              the route, with any flags of `Operation`
//!
//! /// Lift the open flag on a model
//! command lift(id: PrincipalId) body: Lift -> Suspension
//!     = post("/agents/{id}/suspension/lift").honours_if_match()
//!     => Lift(id, body) as AgentLift of id;         the `Command`, its `Action`, and the id that is its subject
//! ```
//!
//! | A row that begins with | Is served by |
//! |---|---|
//! | `read`, `list`, `download` | the method of that name of the ledger's `Reading`: JSON, a page of it, or text |
//! | `command` | `Ledger::execute` |
//! | `custom` | the function of that name in the server's `handlers` |
//!
//! Two marks only add an argument to the client's method: `where Query { name: Type }` for a query parameter,
//! and `[version]` for `If-Match`.

mod generated;

pub use self::generated::*;

/// Calls the macro `$reader` with the whole table. The names in the rows must be in scope there.
#[macro_export]
macro_rules! with_operations {
($reader:ident) => { $reader! {

company {
reads:
    /// List the companies, with the root token
    custom companies() -> CompanyPage where Paging = get("/api/company/companies").under(Mount::Server);
    /// Read a company
    custom company(id: CompanyId) -> Company = get("").under(Mount::Company);
    /// Read the settings
    read settings() -> Settings = get("/settings");
commands:
    /// Create a company and its first owner, with the root token
    custom create_company() body: CreateCompany -> NewCompany
        = post("/api/company/companies").under(Mount::Server).creates().sent_by(Senders::Root)
        => CreateCompany(body) as CompanyCreate;
    /// Change settings
    command update_settings() body: UpdateSettings -> Settings
        = patch("/settings")
        => UpdateSettings(body) as SettingsUpdate;
}

principals {
reads:
    /// Read the caller
    read me() -> Me = get("/me");
    /// List principals
    list agents() -> Page<Agent> where AgentFilter = get("/agents");
    /// Read a principal
    read agent(id: PrincipalId) -> Agent = get("/agents/{id}");
    /// List the owners
    list owners() -> Page<Agent> = get("/owners");
commands:
    /// Create a person, model or service
    command create_agent() body: CreateAgent -> Agent
        = post("/agents").creates().refused_as(RefusalKind::AgentCreate)
        => CreateAgent(body) as AgentCreate;
    /// Create an agent with its delegation, rules and token, all or nothing
    command set_up_agent() body: SetUpAgent -> AgentSetup
        = post("/agents/setup").creates().refused_as(RefusalKind::AgentCreate)
        => SetUpAgent(body) as AgentCreate;
    /// Change a principal
    command update_agent(id: PrincipalId) body: UpdateAgent -> Agent
        = patch("/agents/{id}").honours_if_match().refused_as(RefusalKind::AgentUpdate).may_be_large()
        => UpdateAgent(id, body) as AgentUpdate of id;
    /// Delete a principal, leaving a tombstone
    command delete_agent(id: PrincipalId) -> Agent
        = delete("/agents/{id}").honours_if_match().refused_as(RefusalKind::AgentDelete).may_be_large()
        => DeleteAgent(id) as AgentDelete of id;
    /// Record that a person has left
    command deprovision(id: PrincipalId) body: Deprovision -> Agent
        = post("/agents/{id}/deprovision").honours_if_match().sent_by(Senders::TokensAndRoot)
            .only_restricts().refused_as(RefusalKind::AgentUpdate).may_be_large()
        => Deprovision(id, body) as AgentDeprovision of id;
    /// Make a person an owner
    command add_owner() body: AddOwner -> Agent
        = post("/owners").creates().refused_as(RefusalKind::AgentUpdate).may_be_large()
        => AddOwner(body) as OwnerAdd;
}

tokens {
reads:
    /// List tokens, without their secrets
    list tokens() -> Page<Token> where TokenFilter = get("/work-packages/principal-tokens");
    /// Read a token, without its secret
    read token(id: TokenId) -> Token = get("/work-packages/principal-tokens/{id}");
commands:
    /// Mint a token, or with the root token recover an owner
    command issue_token() body: IssueToken -> Token
        = post("/work-packages/principal-tokens").creates().refused_as(RefusalKind::TokenIssue)
        => IssueToken(body) as TokenIssue;
    /// Revoke a token, and the copies that its holder minted with it
    command revoke_token(id: TokenId) -> Token
        = delete("/work-packages/principal-tokens/{id}").only_restricts().names_work()
        => RevokeToken(id) as TokenRevoke of id;
    /// Revoke every token of a principal
    command revoke_all_tokens(id: PrincipalId) body: WithOptionalReason -> TokensRevoked
        = post("/agents/{id}/tokens/revoke").only_restricts()
        => RevokeAllTokens(id, body) as TokenRevokeAll of id;
    /// Get a new TOTP secret
    command enrol_totp() -> Enrolment
        = post("/me/totp").creates().without_dry_run()
        => EnrolTotp as TotpEnrol;
    // A dry run would be a guess at a code that no lockout counts.
    /// Mark this token as fresh, with a TOTP code
    command step_up() body: StepUp -> Token
        = post("/me/step-up").without_dry_run().works_while_locked()
        => StepUp(body) as TokenStepUp;
    /// Remove a person's TOTP secret
    command reset_totp(id: PrincipalId) -> Agent
        = delete("/agents/{id}/totp").honours_if_match()
        => ResetTotp(id) as TotpReset of id;
}

keys {
reads:
    /// List people's SSH keys and passkeys
    list keys() -> Page<Key> where KeyFilter = get("/keys");
    /// Read a key
    read key(id: KeyId) -> Key = get("/keys/{id}");
commands:
    /// Mint the token of an invitation, with which a person enrols a key
    command invite(id: PrincipalId) -> Token
        = post("/agents/{id}/invitation").creates().refused_as(RefusalKind::TokenIssue)
        => Invite(id) as TokenIssue of id;
    /// Enrol a key of the caller
    command add_key() body: AddKey -> Key
        = post("/keys").creates().works_while_locked()
        => AddKey(body) as KeyAdd;
    /// Sign that a key is its holder's
    command vouch_for_key(id: KeyId) body: WithSignature -> Key
        = post("/keys/{id}/vouch")
        => VouchForKey(id, body) as KeyVouch of id;
    /// Revoke a key, and the tokens that it signed in with
    command revoke_key(id: KeyId) body: RevokeKey -> Key
        = post("/keys/{id}/revoke").only_restricts()
        => RevokeKey(id, body) as KeyRevoke of id;
    /// Mark this token as fresh, with a signature
    command step_up_by_key() body: WithSignature -> Token
        = post("/me/step-up/key").works_while_locked()
        => StepUpByKey(body) as KeyStepUp;
}

suspension {
reads:
    /// Read whether an agent is suspended
    read suspension(id: PrincipalId) -> Suspension = get("/agents/{id}/suspension");
    /// List the agents that are suspended now
    list suspensions() -> Page<Suspension> = get("/suspensions");
    /// List flags, open and lifted
    list flags() -> Page<Flag> where FlagFilter = get("/flags");
    /// Read a flag
    read flag_by_id(id: FlagId) -> Flag = get("/flags/{id}").id("flag");
commands:
    /// Flag a model, which suspends it
    command flag(id: PrincipalId) body: WithReason -> Suspension
        = post("/agents/{id}/suspension").id("flag_agent").honours_if_match().creates().only_restricts()
            .sent_by(Senders::TokensAndRoot)
        => Flag(id, body) as AgentFlag of id;
    /// Lift the open flag on a model
    command lift(id: PrincipalId) body: Lift -> Suspension
        = post("/agents/{id}/suspension/lift").honours_if_match().refused_as(RefusalKind::AgentUpdate)
        => Lift(id, body) as AgentLift of id;
    /// Flag every model: the emergency stop
    command flag_all() body: WithReason -> EmergencyStop
        = post("/suspensions").creates().only_restricts().sent_by(Senders::TokensAndRoot).may_be_large()
        => FlagAll(body) as AgentFlagAll;
    /// End the emergency stop, and lift the flags that only it has raised
    command lift_all() body: LiftAll -> StopLifted
        = post("/suspensions/lift").refused_as(RefusalKind::AgentUpdate).may_be_large()
        => LiftAll(body) as AgentLiftAll;
}

ownership {
reads:
    /// Read an agent's transfer
    read agent_transfer(agent: PrincipalId, id: TransferId) -> Transfer
        = get("/agents/{id}/ownership/transfer/{transfer_id}");
    /// List who has answered for an agent
    list ownership_history(agent: PrincipalId) -> Page<Holding> = get("/agents/{id}/ownership/history");
    /// List transfers
    list transfers() -> Page<Transfer> where TransferFilter = get("/transfers");
    /// Read a transfer
    read transfer(id: TransferId) -> Transfer = get("/transfers/{id}");
commands:
    /// Offer an agent to another person
    command request_transfer(agent: PrincipalId) body: RequestTransfer -> Transfer
        = post("/agents/{id}/ownership/transfer").honours_if_match().creates()
        => RequestTransfer(agent, body) as TransferRequest of agent;
    /// Accept a transfer
    command accept_transfer(agent: PrincipalId, id: TransferId) body: WithOptionalReason -> Transfer
        = post("/agents/{id}/ownership/transfer/{transfer_id}/accept").honours_if_match().names_work()
        => AcceptTransfer(agent, id, body) as TransferAccept of id;
    /// Reject a transfer
    command reject_transfer(agent: PrincipalId, id: TransferId) body: WithOptionalReason -> Transfer
        = post("/agents/{id}/ownership/transfer/{transfer_id}/reject").honours_if_match().names_work()
        => RejectTransfer(agent, id, body) as TransferReject of id;
    /// Cancel a transfer
    command cancel_transfer(agent: PrincipalId, id: TransferId) body: WithOptionalReason -> Transfer
        = post("/agents/{id}/ownership/transfer/{transfer_id}/cancel").honours_if_match().names_work()
        => CancelTransfer(agent, id, body) as TransferCancel of id;
    /// Give an agent to a person without asking
    command force_assign(agent: PrincipalId) body: ForceAssign -> Transfer
        = post("/agents/{id}/ownership/force-assign").honours_if_match().creates()
        => ForceAssign(agent, body) as TransferForceAssign of agent;
}

access {
reads:
    /// List spaces
    list spaces() -> Page<Space> = get("/spaces");
    /// Read a space
    read space(id: SpaceId) -> Space = get("/spaces/{id}");
    /// List who has which level on a space, and why
    list space_access(id: SpaceId) -> Page<Access> = get("/spaces/{id}/access");
    /// List a space's channels
    list space_channels(id: SpaceId) -> Page<Channel> = get("/spaces/{id}/channels");
    /// List channels
    list channels() -> Page<Channel> where ChannelFilter = get("/channels");
    /// Read a channel
    read channel(id: ChannelId) -> Channel = get("/channels/{id}");
    /// List who has which level on a channel, and why
    list channel_access(id: ChannelId) -> Page<Access> = get("/channels/{id}/access");
    /// List groups
    list groups() -> Page<Group> where GroupFilter = get("/groups");
    /// Read a group
    read group(id: GroupId) -> Group = get("/groups/{id}");
    /// List a group's members
    list members(id: GroupId) -> Page<Member> = get("/groups/{id}/members");
    /// List grants
    list grants() -> Page<Grant> where GrantFilter = get("/grants");
    /// Read a grant
    read grant(id: GrantId) -> Grant = get("/grants/{id}");
    /// Say what a grant would do, and record nothing
    custom preview_grant() body: CreateGrant -> GrantPreview = post("/grants/preview").translated();
commands:
    /// Create a space
    command create_space() body: Named -> Space
        = post("/spaces").creates()
        => CreateSpace(body) as SpaceCreate;
    /// Set a space's operator
    command set_space_operator(id: SpaceId) [version] body: SetOperator -> Space
        = put("/spaces/{id}/operator").requires_if_match().may_be_large()
        => SetSpaceOperator(id, body) as SpaceOperatorSet of id;
    /// Create a channel
    command create_channel(space: SpaceId) body: Named -> Channel
        = post("/spaces/{id}/channels").honours_if_match().creates().may_be_large()
        => CreateChannel(space, body) as ChannelCreate of space;
    /// Set a channel's operator
    command set_channel_operator(id: ChannelId) [version] body: SetOperator -> Channel
        = put("/channels/{id}/operator").requires_if_match()
        => SetChannelOperator(id, body) as ChannelOperatorSet of id;
    /// Create a group
    command create_group() body: Named -> Group
        = post("/groups").creates()
        => CreateGroup(body) as GroupCreate;
    /// Add a person to a group
    command add_member(id: GroupId) body: AddMember -> Group
        = post("/groups/{id}/members").creates()
        => AddMember(id, body) as GroupMemberAdd of id;
    /// Remove a person from a group
    command remove_member(id: GroupId, user: PrincipalId) -> Group
        = delete("/groups/{id}/members/{user_id}").only_restricts()
        => RemoveMember(id, user) as GroupMemberRemove of id;
    /// Grant a level on a target
    command create_grant() body: CreateGrant -> Grant
        = post("/grants").creates().may_be_large()
        => CreateGrant(body) as GrantCreate;
    /// Revoke a grant
    command revoke_grant(id: GrantId) body: WithReason -> Grant
        = post("/grants/{id}/revoke").only_restricts().may_be_large()
        => RevokeGrant(id, body) as GrantRevoke of id;
}

billing {
reads:
    /// List each personal agent, with who can trigger it
    list i1() -> Page<I1Entry> = get("/invariants/i1");
    /// List who can start an agent, and by what right
    list starters(id: PrincipalId) -> Page<Starter> = get("/agents/{id}/starters");
commands:
    /// Switch a model's billing mode
    command set_billing_mode(id: PrincipalId) body: SetBillingMode -> Agent
        = put("/agents/{id}/billing-mode").honours_if_match()
        => SetBillingMode(id, body) as AgentBillingModeSet of id;
    /// Change a personal agent's holder
    command set_credential_holder(id: PrincipalId) body: SetCredentialHolder -> Agent
        = put("/agents/{id}/credential-holder").honours_if_match()
        => SetCredentialHolder(id, body) as AgentCredentialHolderSet of id;
    /// Switch several models, all or none
    command set_all_billing_modes() body: SetAllBillingModes -> BillingModesSet
        = put("/instance/agent-billing-mode").may_be_large()
        => SetAllBillingModes(body) as AgentBillingModeSetAll;
    /// Report that the calling agent is there
    command heartbeat() body: Heartbeat -> HeartbeatAnswer
        = post("/agents/me/heartbeat").works_while_suspended()
        => Heartbeat(body) as AgentHeartbeat;
}

delegations {
reads:
    /// List delegations
    list delegations() -> Page<Delegation> where DelegationFilter = get("/delegations");
    /// Read a delegation
    read delegation(id: DelegationId) -> Delegation = get("/delegations/{id}");
commands:
    /// Delegate scopes
    command create_delegation() body: CreateDelegation -> Delegation
        = post("/delegations").creates().refused_as(RefusalKind::DelegationGrant)
        => CreateDelegation(body) as DelegationCreate;
    /// Revoke a delegation and all carved out of it
    command revoke_delegation(id: DelegationId) body: WithReason -> Delegation
        = post("/delegations/{id}/revoke").only_restricts()
        => RevokeDelegation(id, body) as DelegationRevoke of id;
}

policy {
reads:
    /// Read the policy
    read policy() -> Policy = get("/policies");
    /// Read a rule
    read rule(id: RuleId) -> Rule = get("/policies/rules/{id}");
    /// Validate a policy and compare it with the one in force, and record nothing
    custom check_policy() body: SetPolicy -> PolicyCheck
        = post("/policies/check").body_bytes(limits::POLICY_BODY_BYTES);
    /// Say which rules match a call and which decide it, and record nothing
    custom explain_call() body: ExplainCall -> Explanation = post("/policies/explain");
    /// Say which of these tools the caller could ever call, and record nothing
    custom callable_tools() body: ToolNames -> ToolNames = post("/policies/callable-tools");
commands:
    /// Replace the policy
    command set_policy() body: SetPolicy -> Policy
        = put("/policies").honours_if_match().body_bytes(limits::POLICY_BODY_BYTES).may_be_large()
        => SetPolicy(body) as PolicySet;
    /// Add a rule
    command add_rule() body: PolicyRule -> Rule
        = post("/policies/rules").creates()
        => AddRule(body) as PolicySet;
    /// Replace a rule
    command set_rule(id: RuleId) body: PolicyRule -> Rule
        = put("/policies/rules/{id}").honours_if_match()
        => SetRule(id, body) as PolicySet of id;
    /// Remove a rule
    command remove_rule(id: RuleId) -> Rule
        = delete("/policies/rules/{id}").honours_if_match()
        => RemoveRule(id) as PolicySet of id;
}

approvals {
reads:
    /// List approvals
    list approvals() -> Page<Approval> where ApprovalFilter = get("/approvals");
    /// Read an approval, or wait for its decision
    custom approval(id: ApprovalId) -> Approval where Wait = get("/approvals/{id}");
    /// Read the event that asked for an approval, to sign a decision on it
    read request_event(id: ApprovalId) -> RequestEvent = get("/approvals/{id}/event");
    /// List standing approvals
    list standing_approvals() -> Page<StandingApproval> where StandingApprovalFilter
        = get("/standing-approvals");
    /// Read a standing approval
    read standing_approval(id: StandingApprovalId) -> StandingApproval = get("/standing-approvals/{id}");
commands:
    /// Ask for approval of an action that is no tool call
    command request_approval() body: RequestApproval -> Approval
        = post("/approvals").creates()
        => RequestApproval(body) as ApprovalRequest;
    /// Approve or reject
    command decide_approval(id: ApprovalId) body: DecideApproval -> Approval
        = post("/approvals/{id}/decision").names_work()
        => DecideApproval(id, body) as ApprovalDecide of id;
    /// Use up the approval of a native action
    command consume_approval(id: ApprovalId) body: ConsumeApproval -> Approval
        = post("/approvals/{id}/consume").names_work()
        => ConsumeApproval(id, body) as ApprovalConsume of id;
    /// Take back a request, or an approval that is not used yet
    command withdraw_approval(id: ApprovalId) body: WithOptionalReason -> Approval
        = post("/approvals/{id}/withdraw").sent_by(Senders::TokensAndCapabilities).names_work()
            .only_restricts().works_while_suspended()
        => WithdrawApproval(id, body) as ApprovalWithdraw of id;
    /// Revoke a standing approval
    command revoke_standing_approval(id: StandingApprovalId) body: WithReason -> StandingApproval
        = post("/standing-approvals/{id}/revoke").only_restricts()
        => RevokeStandingApproval(id, body) as StandingApprovalRevoke of id;
}

tasks {
reads:
    /// List tasks
    list tasks() -> Page<Task> where TaskFilter = get("/tasks");
    /// Read a task
    read task(id: TaskId) -> Task = get("/tasks/{id}");
    /// Replay a task's events against its view
    read verify_task(id: TaskId) -> TaskVerification = get("/tasks/{id}/verify");
    /// List a task's deliveries for review
    list task_review_deliveries(id: TaskId) -> Page<ReviewDelivery> = get("/tasks/{id}/review-deliveries");
    /// List deliveries for review
    list review_deliveries() -> Page<ReviewDelivery> where ReviewDeliveryFilter = get("/review-deliveries");
    /// Read a delivery for review
    read review_delivery(id: EventId) -> ReviewDelivery = get("/review-deliveries/{id}");
commands:
    /// Create a task
    command create_task() body: CreateTask -> Task
        = post("/tasks").creates()
        => CreateTask(body) as TaskCreate;
    /// Change a task
    command update_task(id: TaskId) body: UpdateTask -> Task
        = patch("/tasks/{id}").honours_if_match().names_work()
        => UpdateTask(id, body) as TaskUpdate of id;
    /// Start a run of a task
    command dispatch(id: TaskId) body: Dispatch -> Run
        = post("/tasks/{id}/dispatch").honours_if_match().creates().names_work()
            .refused_as(RefusalKind::Dispatch)
        => Dispatch(id, body) as TaskDispatch of id;
    /// Hand a task's result to a reviewer
    command deliver_review(id: TaskId) body: DeliverReview -> ReviewDelivery
        = post("/tasks/{id}/review-deliveries").honours_if_match().creates().names_work()
        => DeliverReview(id, body) as ReviewDeliver of id;
}

runs {
reads:
    /// List runs
    list runs() -> Page<Run> where RunFilter = get("/runs");
    /// Read a run
    read run(id: RunId) -> Run = get("/runs/{id}");
    /// List what happened in a run
    list run_events(id: RunId) -> Page<RunEvent> = get("/runs/{id}/events");
    /// Replay a run's events against its view
    read verify_run(id: RunId) -> RunVerification = get("/runs/{id}/verify");
    /// List a run's capabilities, without their secrets
    list capabilities(id: RunId) -> Page<Capability> = get("/runs/{id}/capabilities");
    /// Read the keys that sign capabilities
    custom capability_keys() -> KeySet = get("/run-capabilities/keys").under(Mount::Token);
    // Whoever checks a capability has no token, so a path that names the company needs none.
    /// Read the keys that sign capabilities
    custom capability_keys_of(company: CompanyId) -> KeySet
        = get("/run-capabilities/keys").id("capability_keys").under(Mount::Company).public();
    /// List recorded costs
    list spend() -> Page<Spend> where SpendFilter = get("/spend");
    /// Read a recorded cost
    read spend_entry(id: EventId) -> Spend = get("/spend/{id}");
commands:
    /// Record something that happened in a run
    command record_run_event(id: RunId) body: RecordRunEvent -> RunEvent
        = post("/runs/{id}/events").creates().names_work()
        => RecordRunEvent(id, body) as RunEvent of id;
    /// End a run
    command finish_run(id: RunId) body: FinishRun -> Run
        = post("/runs/{id}/finish").names_work()
        => FinishRun(id, body) as RunFinish of id;
    /// Make a credential for one run
    command issue_capability(id: RunId) body: IssueCapability -> Capability
        = post("/runs/{id}/capabilities").creates().names_work()
        => IssueCapability(id, body) as CapabilityIssue of id;
    /// Record a cost
    command record_spend() body: RecordSpend -> Spend
        = post("/spend").creates().names_work()
        => RecordSpend(body) as SpendRecord;
}

tool_calls {
reads:
    /// List authorized calls
    list actions() -> Page<AuthorizedAction> where ActionFilter = get("/actions");
    /// Read an authorized call
    read action(id: ActionId) -> AuthorizedAction = get("/actions/{id}");
commands:
    /// Authorize a tool call in a run
    command call_tool(run: RunId) body: CallTool -> AuthorizedAction
        = post("/runs/{id}/tool-calls").creates().names_work().refused_as(RefusalKind::Tool)
        => CallTool(Within::Run(run), body) as ToolCall of run;
    /// Authorize a tool call in a run that the caller names
    custom call_tool_in_session() body: CallToolInSession -> AuthorizedAction
        = post("/tool-calls").creates().refused_as(RefusalKind::Tool)
        => CallTool(Within::Session(_), body) as ToolCall;
    /// Authorize a tool call under a capability
    command call_tool_by_capability() body: CallTool -> AuthorizedAction
        = post("/run-capabilities/authorize").creates().sent_by(Senders::Capabilities)
            .refused_as(RefusalKind::RunCapability)
        => CallTool(Within::Capability, body) as ToolCall;
    /// Say how an authorized call went
    command settle(id: ActionId) body: Settle -> AuthorizedAction
        = post("/actions/{id}/settle").sent_by(Senders::TokensAndCapabilities).names_work()
            .works_while_suspended()
        => Settle(id, body) as ActionSettle of id;
    /// Correct what a settled call cost
    command correct_settlement(id: ActionId) body: CorrectSettlement -> AuthorizedAction
        = post("/actions/{id}/correct").names_work()
        => CorrectSettlement(id, body) as ActionCorrect of id;
}

receipts {
reads:
    /// List receipts
    list receipts() -> Page<Receipt> where ReceiptFilter = get("/receipts");
    /// Read a receipt
    read receipt(id: ReceiptId) -> Receipt = get("/receipts/{id}");
    /// Fetch a receipt's `tlog-proof`
    download proof(id: ReceiptId) -> Download = get("/receipts/{id}/proof").media_type(PLAIN_TEXT);
    /// Verify a receipt against the stored log
    custom verify_receipt(id: ReceiptId) -> ReceiptVerification where VerifyQuery { quick: bool }
        = get("/receipts/{id}/verify");
    /// Read calls or all events in words, or wait for more
    read activity() -> ActivityPage where ActivityQuery = get("/activity");
commands:
}

log {
reads:
    /// Fetch the latest signed checkpoint
    download checkpoint() -> Download = get("/log/checkpoint").media_type(PLAIN_TEXT);
    /// Fetch the latest checkpoint that witnesses have cosigned
    custom witnessed() -> Download = get("/log/witnessed").media_type(PLAIN_TEXT);
    /// Fetch the checkpoints that hold each witness's latest cosignature
    custom all_witnessed() -> Download = get("/log/witnessed/all").media_type(PLAIN_TEXT);
    /// Stream the stored events, a line each
    download log_events() -> Download where LogRange { after: Seq, size: Seq }
        = get("/log/events").media_type(JSON_LINES);
    /// Stream the unerased text records, a line each
    download log_texts() -> Download where LogRange { after: Seq, size: Seq }
        = get("/log/texts").media_type(JSON_LINES);
    /// Prove that the log at one size extends the log at another
    read consistency() -> ConsistencyProof where ConsistencyQuery { from: Seq, to: Seq }
        = get("/log/consistency");
    /// Read a digest of the state that this server decides by
    read state_digest() -> StateDigest = get("/log/state-digest");
    /// List erasures
    list erasures() -> Page<Erasure> = get("/erasures");
    /// Read an erasure
    read erasure(id: EventId) -> Erasure = get("/erasures/{id}");
commands:
    /// Give up a lost history and go on, with the root token
    command resume_log() body: WithReason -> Company
        = post("/log/resume").sent_by(Senders::Root).may_be_large()
        => ResumeLog(body) as LogResume;
    /// Accept a database for which the server has no anchor, with the root token
    command accept_log() body: WithReason -> Company
        = post("/log/accept").sent_by(Senders::Root)
        => AcceptLog(body) as LogAccept;
    /// Let the log's time go back, with the root token
    command reset_clock() body: WithOptionalReason -> Company
        = post("/log/clock-reset").sent_by(Senders::Root)
        => ResetClock(body) as LogClockReset;
    /// Erase text for good
    command erase() body: Erase -> Erasure
        = post("/erasures").creates().may_be_large()
        => Erase(body) as ErasureCreate;
}

feed {
reads:
    /// Read what has changed, or wait until something does
    read feed() -> Page<FeedItem> where FeedQuery { after: Seq } = get("/events");
commands:
}

authzen {
reads:
    /// Ask whether an agent may call a tool
    custom evaluation() body: AccessEvaluation -> AccessDecision
        = post("/access/v1/evaluation").under(Mount::Server);
    /// Ask several such questions of one state
    custom evaluations() body: AccessEvaluations -> AccessDecisions
        = post("/access/v1/evaluations").under(Mount::Server);
    /// Find those two routes
    custom authzen_configuration() -> Discovery
        = get("/.well-known/authzen-configuration").under(Mount::Server).public();
commands:
}

operations {
reads:
    /// Ask whether the server runs
    custom alive() -> Health = get("/healthz").under(Mount::Server).public();
    /// Ask whether it reaches its store
    custom ready() -> Health = get("/readyz").under(Mount::Server).public();
    /// Read the metrics
    custom metrics() -> Download = get("/metrics").under(Mount::Server).public().media_type(OPEN_METRICS);
    /// Read the OpenAPI document
    custom openapi() -> OpenApi = get("/openapi.json").under(Mount::Server).public();
commands:
}

} };
}
