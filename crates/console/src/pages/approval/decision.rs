//! Who must decide a request, the form for the reader's decision, and how the request ended.

use govledger_model::{ExpiryReason, Quorum};
use govledger_policy::rule_mode;

use crate::{
    pages::{approvals, prelude::*, rule::terms},
    passkeys::signing,
};

pub(super) const WITHDRAW: &str = "withdraw";
/// To fill in any of these asks for a standing approval.
pub(super) const STANDING_FIELDS: [&str; 3] = ["expires_at", "max_amount", "any_arguments"];

pub(super) struct Decision<'a> {
    pub(super) visit: &'a Visit,
    pub(super) approval: &'a Approval,
    pub(super) names: &'a Names,
    /// Those whose approval would count, and whether they are enough, if the reader may know.
    pub(super) possible: Option<(Vec<PrincipalId>, bool)>,
    /// The reasons that people gave with their decisions.
    pub(super) answers: Vec<(PrincipalId, String)>,
    /// Those who signed their decision, each with their key in words.
    pub(super) signers: Vec<(PrincipalId, Markup)>,
    /// Another request that waits for the reader.
    pub(super) next: Option<ApprovalId>,
}

impl Decision<'_> {
    /// What the reader can do about a pending request that these rules paused.
    pub(super) fn pending(&self, paused_by: &[PolicyRule]) -> Result<Markup> {
        let Self { visit, approval, .. } = *self;
        let rules = visit.reading.rules()?;
        let may_approve = rules.is_to_approve(approval);
        let may_reject = rules.require_decider(approval, Ruling::Rejected).is_ok();
        let may_remember = may_approve && can_stand(visit, approval, paused_by)?;
        // The form comes before all that other people's decisions change, so that its buttons stay where they are.
        let body = html! {
            @if approvals::has_approved(visit, approval) && !may_approve {
                p.notice { "You have approved. It waits until more people have." }
            } @else if let Err(refusal) = rules.require_decider(approval, Ruling::Approved) {
                p.notice { (words::problem(&refusal.problem())) @if may_reject { " You can reject it." } }
            }
            @if may_approve && !signing::has_key(&visit.me) && approval.approvers.iter().any(|it| it.signed) {
                p.notice.warn {
                    "An approval of this must be signed, and you have no key. "
                    a href="/console/account" { "Add a passkey" } ", then come back."
                }
            }
            @if may_approve && visit.has_passkey() { (visit.site.directions(&visit.path)) }
            @if may_reject { (self.form(may_approve, may_remember)) }
            dl.facts.stacked {
                (self.approvers())
                @if !approval.approved_by.is_empty() { (fact("Who has approved", self.names.list(&approval.approved_by))) }
                (self.signatures()) (self.reasons())
            }
            @if !may_approve && self.next.is_some() { div.buttons { (self.next_request()) } }
        };
        Ok(card(if may_reject { "Your decision" } else { "Decision" }, body))
    }

    pub(super) fn outcome(&self) -> Result<Markup> {
        let Self { visit, approval, names, .. } = *self;
        let may_withdraw = approval.status == ApprovalStatus::Approved
            && visit.may(Command::WithdrawApproval(approval.id, Default::default()))?;
        let form = visit.form(WITHDRAW);
        let withdrawal = html! {
            p {
                "It is not used yet. Once you take it back, the call needs a new approval."
                @if approval.standing_approval_id.is_some() { " Revoke its standing approval too, or that covers the call." }
            }
            (form.text("reason", "Reason (optional)"))
        };
        let rejecter = approval.decided_by.filter(|_| approval.status == ApprovalStatus::Rejected);
        let mut approvers = approval.approved_by.clone();
        approvers.extend(
            approval.decided_by.filter(|last| rejecter.is_none() && !approval.approved_by.contains(last)),
        );
        let body = html! {
            dl.facts {
                @if !approval.approvers.is_empty() { (self.approvers()) }
                @if !approvers.is_empty() { (fact("Approved by", names.list(&approvers))) }
                @if let Some(by) = rejecter { (fact("Rejected by", names.of(by))) }
                @if let Some(at) = approval.decided_at { (fact("Decided", moment(at))) }
                (self.signatures()) (self.reasons())
                @if approval.standing_approval_id.is_some() {
                    (fact("Also given", html! { a href="/console/approvals?show=standing" { "A standing approval" } }))
                }
                @if let Some(at) = approval.consumed_at { (fact("Used", moment(at))) }
                @match (approval.status, approval.expiry_reason) {
                    (_, Some(ExpiryReason::PolicyChanged)) => {
                        (fact("Expired", "The rules that decide this call have changed, so the agent must ask again."))
                    }
                    (ApprovalStatus::Expired, None) => (fact("Expired", moment(approval.expires_at))),
                    (ApprovalStatus::Withdrawn, None) => (fact("Withdrawn", "It was taken back before it was used.")),
                    _ => {}
                }
            }
            @if may_withdraw { (form.drawer("Take it back", withdrawal, danger("Withdraw the approval"))) }
            div.buttons {
                (self.next_request())
                @if visit.sees_log() { a.button href={ "/console/receipts?subject_id=" (approval.id) } { "Its receipts" } }
            }
        };
        Ok(html! { section.card.foremost { h2 { "Outcome" } (body) } })
    }

    fn signatures(&self) -> Markup {
        html! {
            @if !self.signers.is_empty() {
                (fact("Signed by", html! { @for (by, key) in &self.signers { div { (self.names.of(*by)) ", with " (key) } } }))
            }
        }
    }

    fn reasons(&self) -> Markup {
        html! {
            @if !self.answers.is_empty() {
                (fact("Reasons", html! { @for (by, reason) in &self.answers { div { (self.names.of(*by)) ": " q { (exact(reason)) } } } }))
            }
        }
    }

    fn next_request(&self) -> Markup {
        html! { @if let Some(next) = self.next { a.button.primary href=(approvals::address(next)) { "Next request" } } }
    }

    fn approvers(&self) -> Markup {
        let Self { approval, names, .. } = *self;
        let quorums = html! {
            @for (index, quorum) in approval.quorums().iter().enumerate() {
                @if index > 0 { ", and also " }
                (terms::quorum(quorum, names))
            }
        };
        html! {
            (fact("Who must approve", quorums))
            @if let Some((people, are_enough)) = &self.possible {
                (fact("Who may decide", html! {
                    (names.list(people))
                    @if !are_enough { p.flaw { "Too few people can approve, so this cannot pass as things stand." } }
                }))
            }
        }
    }

    fn form(&self, may_approve: bool, may_remember: bool) -> Markup {
        let Self { visit, approval, names, .. } = *self;
        let form = visit.form("decide");
        let target = approval.presentation.as_ref().and_then(|it| approvals::target(it.shown()?));
        let controls = html! {
            (form.no_default("decision"))
            (form.hidden("subject_digest", approval.subject_digest))
            (form.hidden("request_digest", approval.request_digest))
            (form.hidden("presentation_digest", approval.presentation_digest))
            (form.hidden("presentation_revision", approval.presentation_revision))
            (form.text("reason", "Reason (optional)").hint("The agent can read it."))
            @if may_approve {
                p.hint { "Approving lets exactly this call through, once" @if may_remember { ", unless you give a last day below" } "."
                    @if visit.can_sign_here() { " You sign it with your passkey." } }
            }
            @if may_remember {
                details.more open[STANDING_FIELDS.iter().any(|name| form.value(name).is_some())] {
                    summary { "Approve calls like this for a while" }
                    p {
                        "Until the last day, " (names.of(approval.requested_by)) " may then use "
                        code { (exact(words::tool(&approval.action_type))) }
                        @if let Some(target) = target { " on " strong { (exact(&target)) } }
                        " any number of times without asking, with these same arguments"
                        @if approval.amount.is_some() { " apart from the amount" } "."
                    }
                    div.pair {
                        (form.date("expires_at", "Last day"))
                        @if approval.amount.is_some() {
                            (form.amount("max_amount", &format!("Up to, in {}", visit.settings.currency))
                                .hint("For each call. If blank, this amount."))
                        }
                    }
                    (form.checkbox("any_arguments", "Also with any other arguments", "yes")
                        .hint("Such as another text in an email. Nobody reads those before they are used."))
                }
            }
        };
        let buttons = html! {
            @if may_approve { button.primary.large name="decision" value=(Ruling::Approved) { "Approve" } }
            // Saying no needs no code, even once the form asks for one.
            button.wary.large name="decision" value=(Ruling::Rejected) formnovalidate { "Reject" }
        };
        // Otherwise Reject would stand where Approve has just stood.
        match approvals::has_approved(visit, approval) && !may_approve {
            true => form.drawer("Change your mind", controls, buttons),
            false => form.render(controls, buttons),
        }
    }
}

/// Whether the reader's approval could become a standing one that covers the same call again.
fn can_stand(visit: &Visit, approval: &Approval, rules: &[PolicyRule]) -> Result<bool> {
    // If all its rules allow, a limit or `amount_from` paused it, and no standing approval lifts those.
    let is_usually_allowed = !rules.is_empty() && rules.iter().all(|it| rule_mode(it, None) == Mode::Allow);
    let can_recur = approval.kind == ApprovalKind::ToolCall
        && approval.required_authority.is_none()
        && approval.presentation.is_some()
        && !is_usually_allowed;
    if !can_recur || !visit.is_owner() {
        return Ok(false);
    }
    let mut with_one_quorum = approval.clone();
    for quorum @ Quorum { count, signed, .. } in approval.quorums() {
        with_one_quorum.approvers = vec![quorum];
        if count > 1
            || signed
            || visit.reading.rules()?.require_decider(&with_one_quorum, Ruling::Approved).is_err()
        {
            return Ok(false);
        }
    }
    Ok(true)
}
