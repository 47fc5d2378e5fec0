//! Questions that the rules answer about the present state: what a command would do, and what is in effect.

use govledger_model::{Command, CorrelationId, Refusal};
use govledger_projections::State;
use govledger_rules::{Caller, Consequences, Context, Request};

use crate::Result;
use crate::read::Reading;
use crate::sync::aside;

impl Reading {
    /// The caller as the rules see them, for questions on who sees, who decides, and what is in effect.
    pub fn rules(&self) -> Result<Caller<'_>> {
        self.viewer()
    }

    /// Whether the caller could send a command, a step-up aside. One that names finished work is not found.
    pub fn would_allow(&self, command: &Command) -> Result<Result<(), Refusal>> {
        self.forecast(command, None, govledger_rules::would_allow)
    }

    /// Whether a command would be carried out with no step-up at all.
    pub fn needs_no_step_up(&self, command: &Command, if_match: Option<u64>) -> Result<bool> {
        self.forecast(command, if_match, govledger_rules::needs_no_step_up)
    }

    /// What else would end with a command, or how it would be refused.
    pub fn consequences(&self, command: &Command) -> Result<Result<Consequences, Refusal>> {
        aside(|| self.forecast(command, None, govledger_rules::consequences))
    }

    pub(super) fn forecast<T>(
        &self,
        command: &Command,
        if_match: Option<u64>,
        ask: fn(&State, &Request<'_>, &Context<'_>) -> T,
    ) -> Result<T> {
        let (state, keys) = (self.state()?, self.company.keys.for_rules());
        let (company, correlation_id) = (self.company_id(), CorrelationId::default());
        // No secret that is made here leaves the rules.
        let context = Context { company, clock: self.now, correlation_id, keys: &keys, entropy: [0; 32] };
        let ask =
            || ask(state, &Request { if_match, ..Request::new(command, &self.bearer.credential) }, &context);
        Ok(if command.operation().may_be_large { aside(ask) } else { ask() })
    }
}
