//! How much of a rule's limits is used.

use govledger_model::Limit;
use govledger_policy::{limit_in_words, usage_in_words};

use crate::pages::prelude::*;

/// For each limit, so many of the agents that have used the most.
pub(in crate::pages) async fn meters(visit: &Visit, rule: &PolicyRule, most: usize) -> Result<Markup> {
    let Some(id) = rule.id.filter(|_| rule.limits.is_some()) else { return Ok(html! {}) };
    let usages = visit.reading.limit_usage(id)?;
    let shown = Vec::from_iter(usages.iter().flat_map(|usage| usage.agents.iter().take(most)));
    let names = visit.names(&shown).await?;
    Ok(html! {
        @for usage in &usages {
            @for (agent, used) in usage.agents.iter().take(most) { (meter(visit, names.of(*agent), &usage.limit, *used, usage.resets_at)) }
            @if usage.agents.len() > most {
                p.quiet { "And " (words::count(usage.agents.len() - most, "other agent")) ", with no more than that." }
            } @else if usage.agents.is_empty() && visit.sees_log() {
                p.quiet { "Nothing of " (limit_in_words(&usage.limit, &visit.settings.currency)) " is used." }
            }
        }
    })
}

pub(in crate::pages) fn meter(
    visit: &Visit,
    whose: Markup,
    limit: &Limit,
    used: u64,
    resets_at: Timestamp,
) -> Markup {
    let (most, currency) = (limit.calls.or(limit.amount).unwrap_or_default(), &visit.settings.currency);
    html! {
        label.budget {
            span {
                (whose) ": " (usage_in_words(limit, used, currency)) " of " (limit_in_words(limit, currency)) " used"
                span.quiet { " · begins anew " (visit.relative(resets_at)) }
            }
            progress.spent[used >= most] max=(most.max(1)) value=(used) {}
        }
    }
}
