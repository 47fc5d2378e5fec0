//! What the ledger and the server must know of each resource: its members to fill, and its version.

use serde::Serialize;

#[allow(clippy::wildcard_imports, reason = "it lists most of the model")]
use crate::*;

/// Something that the API answers with.
pub trait ApiResource {
    /// Calls `filler` with each member that state cannot hold.
    fn fill(&mut self, filler: &mut impl Filler);

    /// The version that `If-Match` compares, and that the answer carries as its `ETag`.
    fn version(&self) -> Option<u64> {
        None
    }
}

/// For each resource its members of the type [`Text`], and the member that is its version. The harness of
/// the tests fails on any answer that holds a reference, or that lacks its `ETag`.
macro_rules! resources {
    ($($Resource:ident { $($text:ident),* } $(tagged by $version:ident)?,)+) => {$(
        impl ApiResource for $Resource {
            fn fill(&mut self, _filler: &mut impl Filler) {
                $(_filler.text(stringify!($text).trim_start_matches("r#"), &mut self.$text);)*
            }

            $(fn version(&self) -> Option<u64> {
                Some(self.$version)
            })?
        }
    )+};
}

resources! {
    BillingModesSet {},
    Capability {},
    Channel { name } tagged by version,
    Company { name },
    ConsistencyProof {},
    Delegation { reason },
    EmergencyStop {},
    Enrolment {},
    Erasure { reason },
    FeedItem {},
    ActivityPage {},
    FlagReason { reason },
    Grant { reason },
    Group { name },
    Holding { reason },
    Key { name },
    NewCompany {},
    Policy {},
    Receipt {},
    RequestEvent {},
    ReviewDelivery { summary },
    Run { session },
    RunEvent { r#type, payload },
    RunVerification {},
    Settings {},
    Space { name } tagged by version,
    Spend {},
    StandingApproval {},
    StateDigest {},
    StopLifted {},
    Task { title, context } tagged by version,
    TaskVerification {},
    Token {},
    TokensRevoked {},
}

impl ApiResource for AuthorizedAction {
    fn fill(&mut self, filler: &mut impl Filler) {
        // A row holds one reference, to the text that has all three.
        if let Some(seq) = self.resource.as_ref().and_then(Text::seq) {
            (self.resources, self.commands) = (Some(Text::at(seq)), Some(Text::at(seq)));
        }
        filler.text("resource", &mut self.resource);
        filler.text("resources", &mut self.resources);
        filler.text("commands", &mut self.commands);
    }
}

impl ApiResource for Agent {
    fn fill(&mut self, filler: &mut impl Filler) {
        filler.text("name", &mut self.name);
        filler.text("role", &mut self.role);
        filler.text("adapter_type", &mut self.adapter_type);
        filler.text("adapter_config", &mut self.adapter_config);
        filler.text("skills", &mut self.skills);
        filler.text("external_id", &mut self.external_id);
        if let Some(presence) = &mut self.presence {
            filler.presence(self.id, &mut presence.state);
        }
    }

    fn version(&self) -> Option<u64> {
        Some(self.version)
    }
}

impl ApiResource for AgentSetup {
    fn fill(&mut self, filler: &mut impl Filler) {
        self.agent.fill(filler);
        self.delegation.fill(filler);
    }
}

impl ApiResource for Approval {
    fn fill(&mut self, filler: &mut impl Filler) {
        filler.text("risk_domain", &mut self.risk_domain);
        filler.text("subject", &mut self.subject);
        filler.text("presentation", &mut self.presentation);
        filler.text("reason", &mut self.reason);
        filler.text("name", &mut self.requester_name);
        self.describe_request();
    }
}

impl ApiResource for Rule {
    fn fill(&mut self, _: &mut impl Filler) {}

    fn version(&self) -> Option<u64> {
        self.rule.version
    }
}

impl ApiResource for Me {
    fn fill(&mut self, filler: &mut impl Filler) {
        self.principal.fill(filler);
        self.company.fill(filler);
        self.keys.fill(filler);
    }

    fn version(&self) -> Option<u64> {
        self.principal.version()
    }
}

impl ApiResource for HeartbeatAnswer {
    fn fill(&mut self, filler: &mut impl Filler) {
        filler.presence(self.id, &mut self.presence.state);
    }
}

impl ApiResource for Flag {
    fn fill(&mut self, filler: &mut impl Filler) {
        filler.text("reason", &mut self.reason);
        self.reasons.fill(filler);
    }
}

impl ApiResource for Suspension {
    fn fill(&mut self, filler: &mut impl Filler) {
        self.flag.iter_mut().for_each(|flag| flag.fill(filler));
    }
}

impl ApiResource for Transfer {
    fn fill(&mut self, filler: &mut impl Filler) {
        filler.text("reason", &mut self.reason);
        filler.hash(&mut self.audit_hash);
    }
}

impl<T: ApiResource> ApiResource for Vec<T> {
    fn fill(&mut self, filler: &mut impl Filler) {
        self.iter_mut().for_each(|item| item.fill(filler));
    }
}

impl<T: ApiResource> ApiResource for Page<T> {
    fn fill(&mut self, filler: &mut impl Filler) {
        self.items.fill(filler);
    }
}

macro_rules! any_resource {
    ($($Resource:ident),+ $(,)?) => {
        /// The resource that a command answers with. It serializes as that resource alone.
        #[derive(Debug, Clone, PartialEq, Serialize)]
        #[serde(untagged)]
        pub enum AnyResource {
            $($Resource(Box<$Resource>),)+
        }

        $(impl From<$Resource> for AnyResource {
            fn from(resource: $Resource) -> Self {
                Self::$Resource(resource.into())
            }
        })+

        impl ApiResource for AnyResource {
            fn fill(&mut self, filler: &mut impl Filler) {
                match self {
                    $(Self::$Resource(resource) => resource.fill(filler),)+
                }
            }

            fn version(&self) -> Option<u64> {
                match self {
                    $(Self::$Resource(resource) => resource.version(),)+
                }
            }
        }
    };
}

any_resource! {
    Agent, AgentSetup, Approval, AuthorizedAction, BillingModesSet, Capability, Channel, Company, Delegation, EmergencyStop,
    Enrolment, Erasure, Grant, Group, HeartbeatAnswer, Key, NewCompany, Policy, ReviewDelivery, Rule, Run, RunEvent,
    Settings, Space, Spend, StandingApproval, StopLifted, Suspension, Task, Token, TokensRevoked, Transfer,
}
