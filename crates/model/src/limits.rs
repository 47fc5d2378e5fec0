//! Everything has a limit. These are the ones that more than one layer must know.

/// The size of a request body.
pub const BODY_BYTES: usize = 1 << 20;
/// The size of a body that holds a whole policy.
pub const POLICY_BODY_BYTES: usize = 16 << 20;
/// How deeply a request body may nest.
pub const BODY_DEPTH: usize = 32;
/// The length of one list in a request.
pub const LIST_ITEMS: usize = 1_000;
/// The longest reason that any company's settings allow.
pub const REASON_CHARS: usize = 4_000;
/// The size of an event's line.
pub const EVENT_BYTES: usize = 65_535;
/// The size of a serialized text record.
pub const TEXT_BYTES: usize = 1 << 20;
/// What a refusal keeps of a call's arguments, and again of what else the call says, as JSON.
pub const REFUSED_TEXT_BYTES: usize = 4 << 10;
/// The size of a page when the caller names none.
pub const PAGE_DEFAULT_ITEMS: usize = 100;
/// The largest page.
pub const PAGE_ITEMS: usize = 1_000;
/// A page ends early once its items, or the texts behind them, have this size.
pub const PAGE_BYTES: usize = 8 << 20;
/// A list inside an answer, such as a group's members, names so many. A count beside it says how many there are.
pub const LISTED_ITEMS: usize = 1_000;
/// The people whom one conflict with I1 names.
pub const CONFLICT_PEOPLE: usize = 30;
/// An emergency stop of more models than this, or its end, leaves their flags to the system.
pub const FLAGS_PER_COMMAND: usize = 1_000;
/// The links in a chain of delegations.
pub const CHAIN_LINKS: usize = 8;
/// The largest amount or sum: the last integer that every JSON parser reads exactly.
pub const AMOUNT: u64 = (1 << 53) - 1;

/// The rules of a policy, and the agents that it observes.
pub const RULES: usize = 20_000;
/// The size of one rule, as JSON.
pub const RULE_BYTES: usize = 32 << 10;
/// The size of all rules, as JSON. It leaves room for the policy to be sent back whole.
pub const POLICY_BYTES: usize = 12 << 20;
/// The rules that an answer or an event names, of those that decided a call.
pub const NAMED_RULES: usize = 16;
/// The different people that a rule can ask to approve.
pub const APPROVERS: u32 = 5;
/// Live tokens, per principal.
pub const LIVE_TOKENS: usize = 1_000;
/// Keys that are not revoked, per person.
pub const LIVE_KEYS: usize = 20;
/// Live root delegations, and live carved ones, per holder.
pub const LIVE_DELEGATIONS: usize = 1_000;
/// Open runs, per agent.
pub const OPEN_RUNS: usize = 10_000;
/// Unsettled calls with an amount, per agent.
pub const OPEN_RESERVATIONS: usize = 10_000;
/// Pending or approved approvals, per requester.
pub const OPEN_APPROVALS: usize = 1_000;
/// What a model may cause its company to hold in memory, by the delegations, agents and open tasks that it makes.
pub const MODEL_FOOTPRINT_BYTES: u64 = 64 << 20;
/// Capabilities, per run.
pub const RUN_CAPABILITIES: usize = 1_000;

/// How long a token lasts when its minter names no expiry.
pub const TOKEN_DEFAULT_SECONDS: u64 = 90 * DAY_SECONDS;
/// The longest life of a token.
pub const TOKEN_SECONDS: u64 = 365 * DAY_SECONDS;
/// How long an invitation lasts.
pub const INVITATION_SECONDS: u64 = 7 * DAY_SECONDS;
/// How long the token lasts that a passkey signs in with.
pub const SIGN_IN_SECONDS: u64 = 12 * 3_600;
/// How far off the expiry of a signed statement may be. Signers take half of it, so that clocks may differ either way.
pub const STATEMENT_SECONDS: u64 = 1_200;
/// How long before a token expires its holder is warned.
pub const TOKEN_WARNING_SECONDS: u64 = 14 * DAY_SECONDS;
/// How long a run capability lasts when no expiry is named.
pub const CAPABILITY_DEFAULT_SECONDS: u64 = 3_600;
/// How long an authorized action can be settled. After that its reservation stands.
pub const SETTLEMENT_SECONDS: u64 = DAY_SECONDS;
/// How long after its authorization an owner can correct a call's settlement.
pub const CORRECTION_SECONDS: u64 = 90 * DAY_SECONDS;
/// How long a session's run stays open without a tool call.
pub const SESSION_IDLE_SECONDS: u64 = 1_800;
/// Wrong step-up codes that lock a person out of step-up.
pub const WRONG_CODES: usize = 5;
/// The window in which [`WRONG_CODES`] are counted.
pub const WRONG_CODES_WINDOW_SECONDS: u64 = 900;

const DAY_SECONDS: u64 = 86_400;
