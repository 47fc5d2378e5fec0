//! What a principal has been permitted to do, whether that is in effect, and how much of each budget is used.

use govledger_ledger::Obstacle;

use crate::pages::prelude::*;

pub(crate) async fn card(visit: &Visit, holder: PrincipalId) -> Result<Markup> {
    let filter = DelegationFilter { principal_id: Some(holder), ..Default::default() };
    let page = visit.reading.delegations(&visit.paging("delegations", Order::Desc), &filter).await?;
    let (names, mut entries) = (visit.names(&page).await?, Vec::new());
    for delegation in &page.items {
        let is_live = delegation.status == Validity::Active;
        let obstacle = visit.reading.rules()?.obstacle_to_delegation(delegation).filter(|_| is_live);
        let revocation = if is_live {
            revocation(visit, delegation).await?
        } else {
            html! {}
        };
        entries.push(html! { (entry(visit, delegation, obstacle, &names)) (revocation) });
    }
    let rules = visit.reading.rules()?;
    let (sees_all, is_observed) = (rules.sees_permissions_of(holder), rules.state.policy.is_observed(holder));
    let if_none = if sees_all { "Nothing has been delegated." } else { "These are not yours to see." };
    let body = html! {
        @if sees_all && is_observed { p.notice.warn { "It is observed: within these, a call that no rule covers goes ahead." } }
        (visit.list("delegations", entries, &page.next_cursor, if_none))
        @if !page.items.is_empty() { p.hint { a href="/console/policy" { "The policy" } " can pause, limit or forbid calls within these." } }
    };
    Ok(crate::ui::card("Delegated permissions", body))
}

fn patterns(patterns: &[Pattern]) -> Markup {
    html! { @for pattern in patterns { code { (exact(pattern)) } " " } }
}

/// A delegation on one line.
pub(crate) fn brief(visit: &Visit, delegation: &Delegation) -> Markup {
    html! {
        (patterns(&delegation.scopes))
        @if let Some(resources) = &delegation.resources { "on " (patterns(resources)) }
        @match delegation.budget {
            Some(budget) => { "with a budget of " (visit.money(budget)) }
            None => "with no budget",
        }
    }
}

fn entry(visit: &Visit, delegation: &Delegation, obstacle: Option<Obstacle>, names: &Names) -> Markup {
    let works = delegation.status == Validity::Active && obstacle.is_none();
    let detail = html! {
        @if let Some(resources) = &delegation.resources { div { "Only on " (patterns(resources)) } }
        @if delegation.parent_id.is_some() { "Passed on by " } @else { "Given by " }
        (names.actor(delegation.created_by))
        @if delegation.reason.is_some() { ": " q { (shown(&delegation.reason)) } }
        @if let Some(at) = delegation.expires_at.filter(|_| works) { " · ends " (visit.relative(at)) }
        @if let Some(obstacle) = obstacle { div.obstacle { (obstacle_in_words(obstacle, names)) } }
    };
    let used = delegation.budget_used;
    html! {
        (row(patterns(&delegation.scopes), detail, obstacle.map_or_else(|| validity(delegation.status), obstacle_badge)))
        @if let Some(budget) = delegation.budget {
            label.budget {
                (visit.money(used)) " of " (visit.money(budget)) " used"
                progress.spent[used >= budget] max=(budget.max(1)) value=(used) {}
            }
        } @else if used > 0 {
            p.budget { (visit.money(used)) " used, with no budget" }
        }
        @if let Some(overrun) = delegation.overrun {
            p.notice.warn { "It reported " (visit.money(overrun)) " more than was left. That is not counted above." }
        }
    }
}

async fn revocation(visit: &Visit, delegation: &Delegation) -> Result<Markup> {
    let Some(ending) = visit.consequences(Command::RevokeDelegation(delegation.id, because()?))? else {
        return Ok(html! {});
    };
    let ending = consequences(visit, "If you revoke it", &ending, Some(delegation.principal_id)).await?;
    let form = visit.form_for("revoke-delegation", delegation.id);
    Ok(form.drawer("Revoke", html! { (ending) (form.reason()) }, danger("Revoke these permissions")))
}
