//! Pages that do one thing for many agents: a list to tick, one reason, and a command for each.

pub(crate) mod flags;
pub(crate) mod handovers;
pub(crate) mod reassign;

use super::prelude::*;

/// How many one form lists.
const MOST: usize = 500;

/// The form, or why there is nothing to do.
fn page(
    form: &Form<'_>,
    ticks: Vec<Markup>,
    has_more: bool,
    if_none: &str,
    controls: Markup,
    buttons: Markup,
) -> Markup {
    let (is_empty, listed) = (ticks.is_empty(), ticks.len());
    let list = html! {
        (rows(ticks, if_none))
        @if has_more { p.hint { "These are the first " (listed) ". The rest are listed once these are done." } }
    };
    html! { div.narrow { div.card { @if is_empty { (list) } @else { (form.render(html! { (list) (controls) }, buttons)) } } } }
}
