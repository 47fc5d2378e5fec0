//! The chart of tool calls: allowed, paused and refused.

use govledger_ledger::{Tally, Volume};
use maud::{Markup, html};

use super::moment;
use crate::words;

/// The chart's own units. It is stretched to the width that it gets.
const HEIGHT: u64 = 1_000;
const SLOT: usize = 10;
/// One call among millions still shows.
const LEAST_HEIGHT: u64 = 12;

/// From the foot of a bar upwards.
fn parts(calls: Tally) -> [(&'static str, u64); 3] {
    [("refused", calls.refused), ("paused", calls.paused), ("allowed", calls.allowed)]
}

pub(crate) fn calls(stretches: &[Volume]) -> Markup {
    let sum = |it: &Volume| parts(it.calls).iter().map(|(_, count)| count).sum();
    let top = round_up(stretches.iter().map(sum).max().unwrap_or_default());
    let height = |count: u64| if count == 0 { 0 } else { (count * HEIGHT / top).max(LEAST_HEIGHT) };
    let mut total = Tally::default();
    stretches.iter().for_each(|it| total += it.calls);
    let bar = |index: usize, calls: Tally| {
        let stacked = parts(calls).into_iter().scan(HEIGHT, |foot, (outcome, count)| {
            let height = height(count).min(*foot);
            *foot -= height;
            Some((outcome, *foot, height))
        });
        html! {
            g {
                title { (calls.allowed) " allowed, " (calls.paused) " paused, " (calls.refused) " refused" }
                @for (outcome, y, height) in stacked { rect.(outcome) x=(index * SLOT + 1) width=(SLOT - 2) y=(y) height=(height) {} }
            }
        }
    };
    html! {
        p.legend {
            @for (outcome, count) in parts(total).into_iter().rev() { span.(outcome) { strong { (words::number(count)) } " " (outcome) } }
        }
        div.chart aria-hidden="true" {
            div.scale { @for count in [top, top / 2, 0] { span { (words::number(count)) } } }
            svg viewBox={ "0 0 " (stretches.len() * SLOT) " " (HEIGHT) } preserveAspectRatio="none" {
                @for y in [0, HEIGHT / 2, HEIGHT] { line x1="0" x2="100%" y1=(y) y2=(y) {} }
                @for (index, it) in stretches.iter().enumerate() { (bar(index, it.calls)) }
            }
            div.span { @if let Some(first) = stretches.first() { (moment(first.from)) } span { "now" } }
        }
        details.more {
            summary { "Show as a table" }
            table {
                thead { tr { th { "From" } th { "Allowed" } th { "Paused" } th { "Refused" } } }
                tbody {
                    @for it in stretches.iter().rev() {
                        tr { td { (moment(it.from)) } @for (_, count) in parts(it.calls).into_iter().rev() { td { (words::number(count)) } } }
                    }
                }
            }
        }
    }
}

/// The next number that is round, and whose half is too.
fn round_up(count: u64) -> u64 {
    let step = 2 * 10_u64.pow(count.max(1).ilog10());
    count.max(1).div_ceil(step) * step
}
