//! What is not in effect, and what a form would end, in words.

use govledger_ledger::{Consequences, Obstacle};
use govledger_model::PrincipalId;
use maud::{Markup, html};

use super::{Names, Tone, badge};
use crate::{failure::Result, visit::Visit};

/// How many are named for each consequence.
const NAMED: usize = 100;

/// "On hold" is for what will work again as it is, once something else is put right.
pub(crate) fn obstacle_badge(obstacle: Obstacle) -> Markup {
    match obstacle {
        Obstacle::Suspended(_) | Obstacle::NoPermission | Obstacle::NoBudget => badge(Tone::Warn, "On hold"),
        Obstacle::Inactive(_)
        | Obstacle::Deleted(_)
        | Obstacle::ParentEnded
        | Obstacle::Outdated
        | Obstacle::Erased
        | Obstacle::MakerUnfit(_) => badge(Tone::Plain, "Ended"),
    }
}

pub(crate) fn obstacle_in_words(obstacle: Obstacle, names: &Names) -> Markup {
    let who = |id: PrincipalId| html! { @if names.has(id.0) { (names.of(id)) } @else { "Someone whom it depends on" } };
    html! {
        @match obstacle {
            Obstacle::Inactive(id) => { (who(id)) " is no longer active." }
            Obstacle::Deleted(id) => { (who(id)) " has been deleted." }
            Obstacle::Suspended(id) => { (who(id)) " is suspended." }
            Obstacle::ParentEnded => "The permission that it was passed on from has ended.",
            Obstacle::NoPermission => "The agent no longer has permission to use this tool.",
            Obstacle::NoBudget => "The amount is more than is left of the agent's budget.",
            Obstacle::Outdated => "The policy has changed since, so the agent must ask again.",
            Obstacle::Erased => "What was asked has been erased.",
            Obstacle::MakerUnfit(id) => { (who(id)) " gave it, and is no longer an owner who can approve this alone." }
        }
    }
}

/// What would end, to stand above a form's button. Nothing if there is nothing to say. `obvious` is left out.
pub(crate) async fn consequences(
    visit: &Visit,
    title: &str,
    it: &Consequences,
    obvious: Option<PrincipalId>,
) -> Result<Markup> {
    let kinds = [
        ("Locked out until they get a new token", &it.locked_out),
        ("Left with one token fewer", &it.losing_a_token),
        ("Left without their authenticator or a key", &it.losing_authenticator),
        ("Left without permissions that were passed on to them", &it.losing_permissions),
        ("Left without standing approvals", &it.losing_standing_approvals),
        ("Given back permissions or standing approvals that had ended", &it.revived),
        ("Moved to company billing", &it.switched),
    ];
    let others = |ids: &[PrincipalId]| Vec::from_iter(ids.iter().copied().filter(|id| Some(*id) != obvious));
    let kinds = Vec::from_iter(
        kinds.into_iter().map(|(label, ids)| (label, others(ids))).filter(|(_, ids)| !ids.is_empty()),
    );
    let names =
        visit.names(&Vec::from_iter(kinds.iter().flat_map(|(_, ids)| ids.iter().take(NAMED)))).await?;
    Ok(html! {
        @if !kinds.is_empty() {
            div.notice.warn {
                strong { (title) }
                @for (label, ids) in &kinds { p { (label) ": " (names.list_of(ids, NAMED, 0)) "." } }
            }
        }
    })
}
