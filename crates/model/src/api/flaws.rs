//! Collects the flaws that a body's schema cannot express.

use std::collections::BTreeSet;

use crate::{
    BillingMode, Body, FieldError, Flaw, Pattern, PrincipalId, Reason, Scope, Settings, Timestamp,
    has_at_most,
};

/// The flaws found so far in members that depend on each other, on the time or on the settings.
pub struct FlawCheck {
    pub(super) now: Timestamp,
    reason_max_chars: usize,
    errors: Vec<FieldError>,
}

impl FlawCheck {
    pub(super) fn new(now: Timestamp, settings: &Settings) -> Self {
        Self { now, reason_max_chars: settings.reason_max_chars, errors: Vec::new() }
    }

    pub(super) fn into_errors(self) -> Vec<FieldError> {
        self.errors
    }

    /// The body's own reason, and its `resolve_i1` with that one's reason.
    pub(super) fn reasons(&mut self, body: &dyn Body) {
        self.reason("/reason", body.reason());
        if let Some(resolve) = body.resolve_i1() {
            self.reason("/resolve_i1/reason", Some(&resolve.reason));
            self.distinct("/resolve_i1/switch_to_organization", &resolve.switch_to_organization);
        }
    }

    /// Notes the flaws of a body that stands inside another, at `pointer`.
    pub(super) fn nested(&mut self, pointer: &str, body: &dyn Body) {
        let known = self.errors.len();
        body.check(self);
        self.errors[known..].iter_mut().for_each(|error| error.pointer.insert_str(0, pointer));
    }

    /// A scope that can match no action is a typo, which would otherwise show only at use.
    pub(super) fn scopes(&mut self, scopes: &[Pattern]) {
        for (index, scope) in scopes.iter().enumerate() {
            let is_built_in = match scope.prefix() {
                Some(prefix) => Scope::ALL.iter().any(|known| known.as_str().starts_with(prefix)),
                None => scope.parse::<Scope>().is_ok(),
            };
            self.flaw_if(!is_built_in && !scope.can_name_a_tool(), format!("/scopes/{index}"), Flaw::Invalid);
        }
    }

    /// A holder goes with personal billing, and only with that.
    pub(super) fn holder(&mut self, mode: BillingMode, holder: Option<PrincipalId>) {
        self.exactly_if(mode == BillingMode::Personal, "/credential_holder_id", &holder);
    }

    fn reason(&mut self, pointer: &str, reason: Option<&Reason>) {
        let is_too_long = reason.is_some_and(|reason| !has_at_most(self.reason_max_chars, reason));
        self.flaw_if(is_too_long, pointer, Flaw::TooLong);
    }

    pub(super) fn future(&mut self, pointer: &str, time: Option<Timestamp>) {
        self.flaw_if(time.is_some_and(|time| time <= self.now), pointer, Flaw::OutOfRange);
    }

    pub(super) fn distinct<T: Ord>(&mut self, pointer: &str, items: &[T]) {
        let mut seen = BTreeSet::new();
        for (index, _) in items.iter().enumerate().filter(|(_, item)| !seen.insert(*item)) {
            self.errors.push(FieldError::new(format!("{pointer}/{index}"), Flaw::Duplicate));
        }
    }

    /// The member must be present if it is `needed`, and absent if not.
    pub(super) fn exactly_if<T>(&mut self, needed: bool, pointer: &str, member: &Option<T>) {
        self.flaw_if(
            needed != member.is_some(),
            pointer,
            if needed { Flaw::Required } else { Flaw::Invalid },
        );
    }

    pub(super) fn flaw_if(&mut self, is_flawed: bool, pointer: impl Into<String>, flaw: Flaw) {
        if is_flawed {
            self.errors.push(FieldError::new(pointer, flaw));
        }
    }
}
