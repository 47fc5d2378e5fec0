//! Forms. One that was refused comes back as it was filled in, with the refusal inside it.

mod controls;
mod step_up;
mod ticks;

use std::sync::atomic::{AtomicBool, Ordering};

use govledger_model::{FieldError, Problem, Refusal};
use maud::{Markup, html};
use uuid::Uuid;

use super::refusal_with;
use crate::{
    fields::Fields,
    guard::FORM_KEY,
    passkeys::enrolment,
    visit::{Attempt, Visit},
};

pub(crate) struct Form<'a> {
    visit: &'a Visit,
    action: &'static str,
    /// What it acts on, where a page has one form of a kind for each row.
    item: Option<Uuid>,
    /// What its controls start with.
    values: Fields,
    pub(super) attempt: Option<&'a Attempt>,
    /// What its controls are marked with, and whether one has been.
    errors: Vec<(&'a FieldError, AtomicBool)>,
}

impl Visit {
    pub(crate) fn form(&self, action: &'static str) -> Form<'_> {
        Form::new(self, action, None)
    }

    /// Its `act` finds the id in the field `item`.
    pub(crate) fn form_for(&self, action: &'static str, item: impl Into<Uuid>) -> Form<'_> {
        Form::new(self, action, Some(item.into()))
    }

    /// The controls of a form that only fills the query string.
    pub(crate) fn query_form(&self) -> Form<'_> {
        Form::new(self, "query", None).starting_with(self.query.clone())
    }
}

impl<'a> Form<'a> {
    fn new(visit: &'a Visit, action: &'static str, item: Option<Uuid>) -> Self {
        let is_of_this_form = |attempt: &&Attempt| {
            attempt.fields.action() == action && attempt.fields.optional("item").ok() == Some(item)
        };
        let attempt = visit.attempt.as_ref().filter(is_of_this_form);
        let errors = unmarked(attempt.map(|attempt| &attempt.problem));
        Self {
            visit,
            action,
            item,
            attempt,
            errors,
            values: attempt.map(|it| it.fields.clone()).unwrap_or_default(),
        }
    }

    pub(crate) fn starting_with(self, values: Fields) -> Self {
        if self.attempt.is_some() { self } else { Self { values, ..self } }
    }

    pub(crate) fn flawed_by(self, problem: Option<&'a Problem>) -> Self {
        Self { errors: unmarked(problem), ..self }
    }

    pub(crate) fn value(&self, name: &str) -> Option<&str> {
        self.values.get(name)
    }

    pub(crate) fn render(&self, controls: Markup, buttons: Markup) -> Markup {
        let attempt = self.attempt.filter(|attempt| attempt.claim());
        html! {
            form method="post" action=(self.visit.address()) data-action=(self.action)
                data-passkey[self.visit.can_sign_here() || self.action == enrolment::ADD] {
                (self.hidden(FORM_KEY, &self.visit.form_key))
                (self.hidden("action", self.action))
                // One that comes back stays the same form, since it may have been carried out with its answer lost.
                (self.hidden("once", self.attempt.and_then(|it| it.fields.optional("once").ok()?).unwrap_or_else(Uuid::now_v7)))
                @if let Some(item) = self.item { (self.hidden("item", item)) }
                (controls)
                @if let Some(attempt) = attempt.filter(|_| self.asks_for_a_code()) {
                    (self.step_up(attempt))
                } @else if let Some(attempt) = attempt {
                    (refusal_with(&attempt.problem, self.flaws_without_control()))
                    @if attempt.problem.code == Refusal::SignatureRequired.code() && self.visit.has_passkey() {
                        (self.visit.site.directions(&self.visit.address()))
                    }
                }
                div.buttons { (buttons) }
            }
        }
    }

    /// The form, folded away behind its title until it is wanted.
    pub(crate) fn drawer(&self, title: &str, controls: Markup, buttons: Markup) -> Markup {
        html! {
            details.drawer open[self.attempt.is_some()] {
                summary { (title) }
                (self.render(controls, buttons))
            }
        }
    }

    /// Where it leads once it is carried out. `{id}` stands for what it made.
    pub(crate) fn then(&self, address: &str) -> Markup {
        self.hidden("then", address)
    }

    /// Binds it to the version that the page showed. A form that comes back keeps its own, until it has been told of
    /// the conflict.
    pub(crate) fn version(&self, version: u64) -> Markup {
        let unwarned = self.attempt.filter(|attempt| attempt.problem.code != Refusal::VersionConflict.code());
        let sent = unwarned.and_then(|attempt| attempt.fields.optional("version").ok()?);
        self.hidden("version", sent.unwrap_or(version))
    }

    pub(crate) fn hidden(&self, name: &str, value: impl ToString) -> Markup {
        html! { input type="hidden" name=(name) value=(value.to_string()); }
    }

    /// For a form with opposite buttons. Enter in a field presses a form's first button, so this one comes
    /// first. It chooses nothing, except that after a code it repeats what the person chose.
    pub(crate) fn no_default(&self, name: &str) -> Markup {
        let chosen = self.value(name).filter(|_| self.asks_for_a_code());
        html! { button.unseen name=(name) value=[chosen] disabled[chosen.is_none()] tabindex="-1" aria-hidden="true" {} }
    }

    fn asks_for_a_code(&self) -> bool {
        let codes = [Refusal::StepUpRequired.code(), Refusal::STEP_UP_FAILED];
        self.action != crate::pages::account::STEP_UP
            && self.attempt.is_some_and(|attempt| codes.contains(&attempt.problem.code.as_str()))
    }

    /// The flaw that the control for this member must show.
    fn flaw(&self, member: &str) -> Option<&'a FieldError> {
        let (error, is_marked) =
            self.errors.iter().find(|(error, _)| error.pointer.split('/').any(|part| part == member))?;
        is_marked.store(true, Ordering::Relaxed);
        Some(error)
    }

    fn flaws_without_control(&self) -> impl Iterator<Item = &FieldError> {
        self.errors
            .iter()
            .filter(|(_, is_marked)| !is_marked.load(Ordering::Relaxed))
            .map(|(error, _)| *error)
    }
}

fn unmarked(problem: Option<&Problem>) -> Vec<(&FieldError, AtomicBool)> {
    problem.into_iter().flat_map(|problem| &problem.errors).map(|error| (error, false.into())).collect()
}

pub(crate) fn primary(label: &str) -> Markup {
    html! { button.primary { (label) } }
}

pub(crate) fn danger(label: &str) -> Markup {
    html! { button.danger { (label) } }
}

pub(crate) fn plain(label: &str) -> Markup {
    html! { button { (label) } }
}
