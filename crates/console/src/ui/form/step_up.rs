//! The part of a form that asks a person to confirm that it is them.

use govledger_model::Refusal;
use maud::{Markup, html};

use super::Form;
use crate::{passkeys::signing, ui::code_field, visit::Attempt};

impl Form<'_> {
    pub(super) fn step_up(&self, attempt: &Attempt) -> Markup {
        let me = &self.visit.me;
        html! {
            div.notice.step-up tabindex="-1" autofocus[!me.totp_enrolled && !me.totp_unconfirmed] {
                p role="alert" { strong { "Confirm that it is you." } " Nothing has changed yet, and what you entered is kept." }
                @if attempt.problem.code == Refusal::STEP_UP_FAILED {
                    p.flaw role="alert" { "That code is wrong, or was used already. Wait for the next one." }
                }
                (self.ways_to_confirm())
            }
        }
    }

    /// A code, a passkey, or how to get one of them.
    pub(crate) fn ways_to_confirm(&self) -> Markup {
        let (visit, me) = (self.visit, &self.visit.me);
        let has_app = me.totp_enrolled || me.totp_unconfirmed;
        html! {
            @if has_app { (code_field(!visit.can_sign_here(), self.attempt.is_some())) }
            @if visit.can_sign_here() {
                p { @if has_app { "Or leave the code empty, and use your passkey." } @else { "The button below asks for your passkey." } }
            } @else if visit.has_passkey() {
                (visit.site.directions(&visit.address()))
            } @else if !me.totp_enrolled && signing::has_key(me) {
                p {
                    "This browser cannot use your key. Do this on the command line with " code { "--sign-with" } ", or "
                    a href="/console/account" target="_blank" { "add a passkey" } " and confirm it there."
                }
            } @else if !me.totp_enrolled {
                p {
                    (if has_app { "If no app of yours has this account: " } else { "This needs an authenticator app or a passkey, and you have none yet. " })
                    a href="/console/account" target="_blank" { "Set one up in a new tab" }
                    ", then come back and send this form again."
                }
            }
        }
    }
}
