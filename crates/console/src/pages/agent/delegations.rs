//! What a principal has been permitted to do, and how much of each budget is used.

use crate::pages::prelude::*;

pub(crate) async fn card(visit: &Visit, holder: PrincipalId) -> Result<Markup> {
    let filter = DelegationFilter { principal_id: Some(holder), ..Default::default() };
    let page = visit.reading.delegations(&visit.paging("delegations", Order::Desc), &filter).await?;
    let names = visit.names(&page).await?;
    let body = html! {
        (rows(page.items.iter().map(|it| entry(visit, it, &names)), "Nothing has been delegated."))
        (visit.pager("delegations", &page.next_cursor))
    };
    Ok(crate::ui::card("Delegated permissions", body))
}

fn entry(visit: &Visit, delegation: &Delegation, names: &Names) -> Markup {
    let patterns =
        |patterns: &[Pattern]| html! { @for pattern in patterns { code { (exact(pattern)) } " " } };
    let is_live = delegation.status == Validity::Active;
    let detail = html! {
        @if let Some(resources) = &delegation.resources { div { "Only on " (patterns(resources)) } }
        @if delegation.parent_id.is_some() { "Passed on by " } @else { "Given by " }
        (names.actor(delegation.created_by))
        @if delegation.reason.is_some() { ": " q { (shown(&delegation.reason)) } }
        @if let Some(at) = delegation.expires_at.filter(|_| is_live) { " · ends " (visit.relative(at)) }
    };
    let (form, used) = (visit.form_for("revoke-delegation", delegation.id), delegation.budget_used);
    html! {
        (row(patterns(&delegation.scopes), detail, validity(delegation.status)))
        @if let Some(budget) = delegation.budget {
            label.budget {
                (visit.money(used)) " of " (visit.money(budget)) " used"
                progress.spent[used >= budget] max=(budget.max(1)) value=(used) {}
            }
        } @else if used > 0 {
            p.budget { (visit.money(used)) " used, with no limit" }
        }
        @if let Some(overrun) = delegation.overrun {
            p.notice.warn { "It reported " (visit.money(overrun)) " more than was left. That is not counted above." }
        }
        @if is_live && (visit.is_owner_or_admin() || visit.is(delegation.created_by)) {
            (form.drawer("Revoke", html! { (form.reason()) }, danger("Revoke these permissions")))
        }
    }
}
