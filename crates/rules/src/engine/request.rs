//! What goes into a decision, and what comes out.

use std::collections::BTreeMap;

use govledger_model::{
    AnyResource, CapabilityClaims, Command, CompanyId, CorrelationId, Digest, Event, LogResumed,
    Presentation, PrincipalId, Refusal, Seq, Signature, Timestamp,
};
use govledger_projections::Record;

use crate::Changes;

/// What a caller presented. Whether it is live is for the rules to say.
#[derive(Debug, Clone, PartialEq)]
pub enum Credential {
    /// The server's root token.
    Root,
    /// The hash of a token.
    Token(Digest),
    /// A run capability whose signature holds.
    Capability(CapabilityClaims),
    /// A passkey's signature of a sign-in. It gets a token, once, and can do nothing else.
    Passkey(Box<Signature>),
}

/// The company's keys that rules need.
#[derive(Clone)]
pub struct Keys {
    /// Every new digest is made with this one.
    pub digests: [u8; 32],
    /// Those from before each rotation, oldest first. They only recognize what was recorded then.
    pub earlier_digests: Vec<[u8; 32]>,
    pub totp: [u8; 32],
}

/// All that a pure function cannot find out for itself.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub company: CompanyId,
    /// What the clock shows. Rules go by the later of this and the last event's time.
    pub clock: Timestamp,
    pub correlation_id: CorrelationId,
    pub keys: &'a Keys,
    /// Fresh random bytes, from which a new token or TOTP secret is made.
    pub entropy: [u8; 32],
}

/// What only the ledger can supply, for the few commands that need it.
#[derive(Debug, Clone, Default)]
pub enum Supplied {
    #[default]
    Nothing,
    /// The key of a new company.
    VerifierKey(String),
    /// The next epoch of a resumed log.
    Resumption(LogResumed),
    /// The events by or about the person whose text is to be erased, or the other copies of the listed calls.
    Texts(Vec<Seq>),
    /// The people who have the name that a recovery gives, in any letter case.
    Namesakes(Vec<PrincipalId>),
    /// The unerased presentations of the events that [`calls_needed`](crate::calls_needed) lists.
    Calls(BTreeMap<Seq, Presentation>),
}

/// A command, as it was sent.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub command: &'a Command,
    pub credential: &'a Credential,
    /// Nothing will be recorded, so no step-up is needed.
    pub dry_run: bool,
    /// The token does not count as stepped up, whatever it says.
    pub ignores_step_up: bool,
    /// The version that the caller last read.
    pub if_match: Option<u64>,
    /// The finished work that the command names.
    pub recalled: &'a [Record],
    /// For a signed decision, the hash of the event that asked for the approval.
    pub request_hash: Option<Digest>,
    pub supplied: &'a Supplied,
}

impl<'a> Request<'a> {
    /// A request with nothing but a command and a credential.
    pub fn new(command: &'a Command, credential: &'a Credential) -> Self {
        const NOTHING: &Supplied = &Supplied::Nothing;
        Self {
            command,
            credential,
            dry_run: false,
            ignores_step_up: false,
            if_match: None,
            recalled: &[],
            request_hash: None,
            supplied: NOTHING,
        }
    }
}

/// A secret that an answer shows once, and that nothing stores.
#[derive(Clone)]
pub enum Secret {
    Token(String),
    Totp {
        secret: String,
        otpauth_uri: String,
    },
    /// Claims for the ledger to sign.
    Capability(CapabilityClaims),
}

impl Secret {
    /// Puts it into the member of `answer` that shows it. `sign` makes the JWT of a capability.
    /// Returns false if the answer has no such member, which is a bug in its rule.
    pub fn reveal<E>(
        self,
        answer: &mut AnyResource,
        sign: impl FnOnce(&CapabilityClaims) -> Result<String, E>,
    ) -> Result<bool, E> {
        match (self, answer) {
            (Self::Token(secret), AnyResource::Token(token)) => token.token = Some(secret),
            (Self::Token(secret), AnyResource::Agent(successor)) => successor.token = Some(secret),
            (Self::Token(secret), AnyResource::AgentSetup(setup)) => setup.token.token = Some(secret),
            (Self::Token(secret), AnyResource::NewCompany(company)) => company.token = Some(secret),
            (Self::Totp { secret, otpauth_uri }, AnyResource::Enrolment(enrolment)) => {
                (enrolment.secret, enrolment.otpauth_uri) = (Some(secret), Some(otpauth_uri));
            }
            (Self::Capability(claims), AnyResource::Capability(capability)) => {
                capability.capability = Some(sign(&claims)?)
            }

            (Self::Token(_) | Self::Totp { .. } | Self::Capability(_), _) => return Ok(false),
        }
        Ok(true)
    }
}

/// A command was carried out.
pub struct Success {
    /// The resource, with references in place of its text, and without its secret.
    pub answer: AnyResource,
    /// Whether the resource is new.
    pub created: bool,
    pub secret: Option<Secret>,
}

/// What the rules say to a command.
pub struct Verdict {
    /// What to record: the command's events, or its refusal. None where nothing is recorded.
    pub changes: Option<Changes>,
    pub outcome: Result<Success, Refusal>,
}

impl Verdict {
    /// The refusal's event, if it changes no state, so that a count could stand in for it.
    pub fn countable_refusal(&self) -> Option<&Event> {
        match (&self.outcome, self.changes.as_ref()?.events.as_slice()) {
            (Err(refusal), [event]) if *refusal != Refusal::StepUpFailed => Some(event),
            _ => None,
        }
    }
}
