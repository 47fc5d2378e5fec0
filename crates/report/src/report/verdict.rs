//! What the audit found, and what it rests on.

use govledger_audit::{Check, Report, Verdict};
use govledger_describe::{
    markup::exact,
    quantities::{capitalized, count, moment, number},
};
use govledger_model::Timestamp;
use maud::{Markup, html};

use crate::Signers;

/// A sentence of ours, in which backticks mark code.
pub(super) fn with_code(sentence: &str) -> Markup {
    html! { @for (index, part) in sentence.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

pub(super) fn failed(audit: &Report) -> Markup {
    let is_broken = audit.verdict == Verdict::Broken;
    html! {
        div.verdict.(if is_broken { "bad" } else { "warn" }) {
            strong { (if is_broken { "Broken. " } else { "Cannot verify. " }) }
            @if is_broken { "The export was changed, or records something that was not allowed. Keep it: it is the evidence." }
            @else { "This is not a pass." }
            p { (exact(&capitalized(&audit.to_string()))) }
            @match Signers::of(audit).map(|it| it.advice()) {
                Some(advice) => ul { @for line in advice { li { (with_code(line)) } } },
                None => p { "No figure is drawn from an export that is not verified." },
            }
        }
    }
}

pub(super) fn verified(audit: &Report, ends_at: Timestamp) -> Markup {
    html! {
        div.verdict.good {
            strong { "Verified. " }
            "All " (number(audit.checked_count)) " events are as the company's key signed them, and each was allowed when it happened. "
            "The export ends on " (moment(ends_at)) "."
        }
        div.verdict.warn {
            b { "Not checked" }
            ul {
                @for gap in &audit.not_checked {
                    li { @if let Check::Law(law) = gap.check { "For the law " code { (law.name()) } ", " (gap.detail) } @else { (capitalized(&gap.detail)) } "." }
                }
                li { "The log knows only what agents asked for. It cannot show a call that went around it, or that a tool did what it was allowed." }
                li { "Whoever holds the server's master key could write a lawful event in anyone's name" @if !audit.signed_decisions.is_empty() { ", but no decision that leads to a pinned key without that person signing. A signature does not show what their screen said" } "." }
            }
        }
    }
}

pub(super) fn basis(audit: &Report) -> Markup {
    let names = Vec::from_iter(audit.checked.iter().map(|check| check.name()));
    html! {
        h2 { "What this report rests on" }
        p { "This page is not signed. Anyone with the export and the key can write it again with " code { "govledger report" } "." }
        dl.facts.quiet {
            @if let Some(log) = &audit.checkpoint {
                dt { "Log" } dd { code { (exact(&log.origin)) } ", " (count(log.size as usize, "event")) }
                dt { "Root" } dd { code { (log.root.to_base64()) } }
            }
            @if let Some(key) = &audit.key { dt { "Key" } dd { code { (exact(key)) } } }
            @if let Some(anchor) = &audit.anchor { dt { "Held against" } dd { "the checkpoint of event " (number(anchor.size)) } }
            @for seen in &audit.witnesses {
                dt { "Witness" } dd { (exact(&seen.witness)) ", up to event " (number(seen.up_to_sequence)) }
            }
            dt { "Texts" }
            dd { (number(audit.texts.checked_count)) " checked, " (number(audit.texts.erased_count)) " erased, " (number(audit.texts.unchecked_count)) " redacted" }
            dt { "Checks and laws" } dd { (names.join(", ")) }
        }
        br;
    }
}
